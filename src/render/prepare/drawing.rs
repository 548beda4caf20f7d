//! What charts and diagrams should show, and which graphics the renderer has no drawing for.

use crate::document::xml::{Element, Ns};
use crate::render::refusal::Refusals;

/// The last word of the URI of each kind of graphic that the renderer knows.
const GRAPHICS: [&str; 6] = [
    "picture",
    "chart",
    "diagram",
    "wordprocessingShape",
    "wordprocessingGroup",
    "wordprocessingCanvas",
];
const PLOTS: [&str; 10] = [
    "barChart",
    "bar3DChart",
    "lineChart",
    "pieChart",
    "pie3DChart",
    "doughnutChart",
    "areaChart",
    "radarChart",
    "scatterChart",
    "bubbleChart",
];

/// The kind of graphic that `element` holds, if it is a `graphicData`.
pub fn kind(element: &Element) -> Option<String> {
    let uri = element
        .is(Ns::Drawing, "graphicData")
        .then(|| element.attribute(Ns::None, "uri"))??;
    uri.rsplit('/').next().map(str::to_owned)
}

pub fn is_unknown(element: &Element) -> bool {
    kind(element).is_some_and(|kind| !GRAPHICS.contains(&&*kind))
}

/// Appends the typed text below `root`, a paragraph to a line.
pub fn typed_text(root: &Element, out: &mut String) {
    for element in root.descendants() {
        match element.name() {
            (Ns::Drawing, "p") => out.push('\n'),
            (Ns::Drawing, "t") => out.push_str(&element.text()),
            _ => {}
        }
    }
    out.push('\n');
}

fn named<'a>(root: &'a Element, name: &'a str) -> impl Iterator<Item = &'a Element> {
    root.descendants()
        .filter(move |element| element.is(Ns::Chart, name))
}

fn value(parent: &Element, child: &str) -> Option<String> {
    let value = parent.child(Ns::Chart, child)?.attribute(Ns::None, "val");
    Some(value.unwrap_or("true".into()).into_owned())
}

fn is_on(parent: &Element, child: &str) -> bool {
    matches!(value(parent, child).as_deref(), Some("1" | "true"))
}

/// Appends the titles, legend and categories of the chart in `space`, and refuses a chart whose
/// numbers would be lost or misread.
pub fn chart(space: &Element, out: &mut String, refusals: &mut Refusals) {
    let Some(area) = named(space, "plotArea").next() else {
        return;
    };
    let mut plots = area
        .children()
        .iter()
        .filter(|plot| plot.local().ends_with("Chart"));
    let (Some(plot), None) = (plots.next(), plots.next()) else {
        return refusals.content("a chart that combines several plots");
    };
    let kind = plot.local();
    if !PLOTS.contains(&kind) {
        refusals.content(format!("a chart of the kind {kind}"));
    }
    let is_bar = kind.starts_with("bar");
    let is_stacked = matches!(
        value(plot, "grouping").as_deref(),
        Some("stacked" | "percentStacked")
    );
    if is_stacked && !is_bar {
        refusals.content("a stacked line or area chart");
    }
    if named(area, "logBase").next().is_some() {
        refusals.content("a chart with a logarithmic axis");
    }
    let draws_values = is_bar && !is_stacked && value(plot, "barDir").as_deref() == Some("col");
    let lacks_labels = |labels: &Element| {
        (is_on(labels, "showVal") && !draws_values)
            || ["showPercent", "showCatName", "showSerName"]
                .iter()
                .any(|part| is_on(labels, part))
    };
    if named(plot, "dLbls").any(lacks_labels) {
        refusals.content("the data labels of a chart");
    }

    let mut texts = Vec::new();
    for title in named(space, "title") {
        typed_text(title, out);
        texts.push(title);
    }
    let has_legend = named(space, "legend").next().is_some();
    let is_round = kind.starts_with("pie") || kind == "doughnutChart";
    if has_legend && !is_round {
        let series = plot.children_named(Ns::Chart, "ser");
        texts.extend(series.filter_map(|series| series.child(Ns::Chart, "tx")));
    }
    let mut axes = area
        .children()
        .iter()
        .filter(|axis| matches!(axis.local(), "catAx" | "dateAx"));
    if (has_legend && is_round) || axes.any(|axis| !is_on(axis, "delete")) {
        texts.extend(named(plot, "cat").next());
    }
    for value in texts.into_iter().flat_map(|holder| named(holder, "v")) {
        out.extend([&*value.text(), "\n"]);
    }
}
