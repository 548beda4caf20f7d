//! Applies a [`Format`] to runs, paragraphs, pictures and styles.

use super::{blocks, inline, restyle};
use crate::Error;
use crate::edit::content::lists::{self, Marker};
use crate::edit::content::pictures;
use crate::edit::content::styles::{Style, shading};
use crate::edit::op::{Align, Format, List, Reformat, Script, Side, StyleKind};
use crate::edit::place::split_runs::split_selected;
use crate::edit::place::{select, target};
use crate::edit::revisions::track::change_properties;
use crate::edit::transaction::Transaction;
use crate::wml::names::is_properties;
use crate::wml::numbering::LEVELS;
use crate::wml::revisions::is_removal;
use crate::xml::{Dialect, Xml, check_characters, w};

pub struct Formatter<'a> {
    format: &'a Format,
    tracked: bool,
    dialect: Dialect,
    style: Option<(StyleKind, String)>,
    /// The `w:numId`, and the style for an item that has none. A clause is spaced as other text.
    list: Option<(i64, Option<String>)>,
}

fn check(format: &Format) -> Result<(), Error> {
    [&format.font, &format.alt]
        .into_iter()
        .flatten()
        .try_for_each(|it| check_characters(it))?;
    let bounds = [
        ("size", &format.size, 20, "1pt"),
        ("space_before", &format.space_before, 0, "0"),
        ("space_after", &format.space_after, 0, "0"),
        ("width", &format.width, 20, "1pt"),
        ("height", &format.height, 20, "1pt"),
    ];
    let below = bounds
        .iter()
        .find(|(_, length, least, _)| length.as_ref().is_some_and(|it| it.0 < *least));
    let message = match below {
        Some((name, .., least)) => format!("\"{name}\" must be at least {least}"),
        None if format
            .level
            .is_some_and(|it| !(1..=LEVELS).contains(&it.into())) =>
        {
            format!("\"level\" is from 1 to {LEVELS}")
        }
        None if format
            .font
            .as_ref()
            .is_some_and(|it| !(1..=31).contains(&it.chars().count())) =>
        {
            "a font's name has 1 to 31 characters".to_owned()
        }
        None if format.borders.is_none()
            && (format.border_color.is_some() || format.border_width.is_some()) =>
        {
            "say which sides have a line, such as \"borders\": [\"all\"]".to_owned()
        }
        None => return Ok(()),
    };
    Err(Error::invalid_operation(message))
}

fn switch(properties: &mut Xml, tags: &[&'static str], value: Option<bool>) {
    for (tag, on) in tags.iter().filter_map(|tag| Some((*tag, value?))) {
        properties.put(if on { w(tag) } else { w(tag).val(0) });
    }
}

/// The line on one edge of a paragraph, cell or table, which the format has as `side`.
pub fn border(format: &Format, tag: &'static str, side: Side, space: u32) -> Xml {
    if !format
        .borders
        .iter()
        .flatten()
        .any(|it| *it == side || *it == Side::All)
    {
        return w(tag).val("nil");
    }
    let eighths = format
        .border_width
        .as_ref()
        .map_or(4, |it| (it.0 * 8 / 20).clamp(2, 96));
    let color = format
        .border_color
        .as_ref()
        .map_or("auto", |it| it.or_auto());
    w(tag)
        .val("single")
        .set("sz", eighths)
        .set("space", space)
        .set("color", color)
}

impl<'a> Formatter<'a> {
    /// `tracked` is for content that was there before this operation.
    pub fn new(
        transaction: &mut Transaction,
        format: &'a Format,
        tracked: bool,
    ) -> Result<Self, Error> {
        check(format)?;
        let style = format
            .style
            .as_ref()
            .map(|name| restyle::require(transaction, name));
        let style = style.transpose()?;
        let marker = match format.list {
            Some(List::Bullet) => Some(Marker::Bullet),
            Some(List::Number) => Some(Marker::Number { list: 0, start: 1 }),
            Some(List::Legal) => Some(Marker::Legal),
            Some(List::None) | None => None,
        };
        let mut list = None;
        if let Some(marker) = marker {
            let level = usize::from(format.level.unwrap_or(1)) - 1;
            let id = lists::define(transaction, &[(marker, level)])?[&marker];
            let style = (marker != Marker::Legal).then(|| Style::List.ensure(transaction));
            list = Some((id, style.transpose()?));
        }
        let dialect = transaction.document().dialect;
        Ok(Self {
            format,
            tracked,
            dialect,
            style,
            list,
        })
    }

    pub fn style(&self, kind: StyleKind) -> Option<&str> {
        (self.style.as_ref())
            .filter(|it| it.0 == kind)
            .map(|it| &*it.1)
    }

    fn changes(&self, apply: fn(&Self, &mut Xml)) -> bool {
        let mut probe = w("probe");
        apply(self, &mut probe);
        !probe.nodes().is_empty()
    }

    pub fn refuse_paragraph_format(&self) -> Result<(), Error> {
        if self.changes(Self::paragraph_properties) {
            let message = "this takes only the formatting of characters";
            return Err(
                Error::invalid_operation(message).with_hint("format the paragraph separately")
            );
        }
        Ok(())
    }

    fn run_properties(&self, properties: &mut Xml) {
        let format = self.format;
        switch(properties, &["b", "bCs"], format.bold);
        switch(properties, &["i", "iCs"], format.italic);
        switch(properties, &["strike"], format.strike);
        switch(properties, &["caps"], format.caps);
        let size = |tag| format.size.as_ref().map(|it| w(tag).val((it.0 + 5) / 10));
        let script = format.script.map(|script| match script {
            Script::Super => "superscript",
            Script::Sub => "subscript",
            Script::None => "baseline",
        });
        let highlight = format.highlight.as_ref();
        if highlight.is_some() {
            properties.remove("highlight");
        }
        let children = [
            self.style(StyleKind::Character)
                .map(|id| w("rStyle").val(id)),
            format
                .underline
                .map(|on| w("u").val(if on { "single" } else { "none" })),
            format.color.as_ref().map(|it| w("color").val(it.or_auto())),
            highlight.map(|it| shading(it.or_auto())),
            script.map(|it| w("vertAlign").val(it)),
            size("sz"),
            size("szCs"),
        ];
        for child in children.into_iter().flatten() {
            properties.put(child);
        }
        if let Some(font) = &format.font {
            // A theme's font would win over the name.
            let fonts = properties
                .ensure("rFonts")
                .unset(&["asciiTheme", "hAnsiTheme", "cstheme"]);
            fonts
                .assign("ascii", font)
                .assign("hAnsi", font)
                .assign("cs", font);
        }
    }

    fn paragraph_properties(&self, properties: &mut Xml) {
        let format = self.format;
        switch(properties, &["keepNext"], format.keep_with_next);
        switch(properties, &["pageBreakBefore"], format.page_break_before);
        let align = format.align.map(|align| match align {
            Align::Left => self.dialect.start(),
            Align::Center => "center",
            Align::Right => self.dialect.end(),
            Align::Justify => "both",
        });
        let sides = [
            ("top", Side::Top),
            ("left", Side::Left),
            ("bottom", Side::Bottom),
            ("right", Side::Right),
        ];
        let children = [
            self.style(StyleKind::Paragraph)
                .map(|id| w("pStyle").val(id)),
            align.map(|it| w("jc").val(it)),
            format.shading.as_ref().map(|it| shading(it.or_auto())),
            (format.borders.as_ref())
                .map(|_| w("pBdr").children(sides.map(|(tag, side)| border(format, tag, side, 4)))),
        ];
        for child in children.into_iter().flatten() {
            properties.put(child);
        }
        self.numbering(properties);

        // Each attribute, and the others that would override it.
        let first_line = format.first_line.as_ref().map(|it| it.0);
        let lengths: [(_, _, _, &[_]); 5] = [
            (
                "spacing",
                "before",
                format.space_before.as_ref().map(|it| it.0),
                &["beforeLines", "beforeAutospacing"],
            ),
            (
                "spacing",
                "after",
                format.space_after.as_ref().map(|it| it.0),
                &["afterLines", "afterAutospacing"],
            ),
            (
                "ind",
                self.dialect.start(),
                format.indent.as_ref().map(|it| it.0),
                &["left", "start", "leftChars", "startChars"],
            ),
            (
                "ind",
                "firstLine",
                first_line.filter(|it| *it >= 0),
                &["hanging", "hangingChars", "firstLineChars"],
            ),
            (
                "ind",
                "hanging",
                first_line.filter(|it| *it < 0).map(i64::abs),
                &["firstLine", "hangingChars", "firstLineChars"],
            ),
        ];
        for (tag, name, value, rivals) in lengths {
            if let Some(value) = value {
                properties.ensure(tag).unset(rivals).assign(name, value);
            }
        }
        if let Some((line, rule)) = format.line_spacing.as_ref().map(|it| it.0) {
            properties
                .ensure("spacing")
                .assign("line", line)
                .assign("lineRule", rule);
        }
    }

    fn numbering(&self, properties: &mut Xml) {
        let level = self.format.level.map(|level| w("ilvl").val(level - 1));
        if let Some((id, _)) = &self.list {
            let level = level.unwrap_or_else(|| w("ilvl").val(0));
            properties.put(w("numPr").children([level, w("numId").val(id)]));
        } else if self.format.list.is_some() {
            properties.put(w("numPr").child(w("numId").val(0)));
            properties.put(w("ind").set(self.dialect.start(), 0).set("firstLine", 0));
            return;
        } else if let Some(level) = level {
            properties.ensure("numPr").put(level);
        } else {
            return;
        }
        // The list's own indent applies.
        properties.remove("ind");
    }

    /// Formats a run, or the properties of a paragraph, whose mark is formatted as a run is.
    fn characters(&self, transaction: &mut Transaction, owner: &mut Xml) {
        if self.changes(Self::run_properties) {
            change_properties(transaction, owner, "rPr", self.tracked, |it| {
                self.run_properties(it)
            });
        }
    }

    fn paragraph(&self, transaction: &mut Transaction, paragraph: &mut Xml) {
        if self.changes(Self::paragraph_properties) {
            let keeps_level = self.format.list == Some(List::Legal) && self.format.level.is_none();
            let origin = paragraph.origin().filter(|_| keeps_level);
            let level = origin.and_then(|origin| lists::own_level(transaction, origin));
            change_properties(transaction, paragraph, "pPr", self.tracked, |properties| {
                self.paragraph_properties(properties);
                if let Some(level) = level {
                    properties.ensure("numPr").put(w("ilvl").val(level));
                }
                if let (Some((_, Some(style))), None) = (&self.list, properties.w("pStyle")) {
                    properties.add(w("pStyle").val(style));
                }
            });
        }
    }

    /// Formats the characters of the matches.
    pub fn matches(&self, transaction: &mut Transaction, hit: &select::Hit) -> Result<(), Error> {
        split_selected(
            transaction,
            hit,
            &hit.matches,
            false,
            &mut |transaction, mut run, _| {
                run.walk(&mut |node| {
                    let is_run = node.is("r");
                    if is_run {
                        self.characters(transaction, node);
                    }
                    !is_run
                });
                Ok(vec![run])
            },
        )
    }

    pub fn definition(&self, transaction: &mut Transaction, style: &mut Xml) {
        if self.changes(Self::paragraph_properties) {
            self.paragraph_properties(style.ensure("pPr"));
        }
        self.characters(transaction, style);
    }

    /// Formats every paragraph, run and picture in `nodes`, but not the text boxes that they anchor.
    pub fn blocks(&self, transaction: &mut Transaction, nodes: &mut [Xml]) -> Result<(), Error> {
        let table_style = self.style(StyleKind::Table);
        let (mut tables, characters) = (0, self.changes(Self::run_properties));
        for node in nodes.iter_mut() {
            node.walk(&mut |node| {
                match node.tag() {
                    "r" => self.characters(transaction, node),
                    "p" => {
                        self.paragraph(transaction, node);
                        if characters {
                            self.characters(transaction, node.ensure("pPr"));
                        }
                    }
                    "tblPr" => {
                        tables += 1;
                        if let Some(id) = table_style {
                            node.put(w("tblStyle").val(id));
                        }
                    }
                    _ => {}
                }
                !node.is("r") && !is_properties(node.tag()) && !is_removal(node.tag())
            });
        }
        if table_style.is_some() && tables == 0 {
            return Err(Error::invalid_operation("this is a table style")
                .with_hint("give the id of a table"));
        }
        if self.tracked && table_style.is_some() {
            transaction.refuse_tracked("a table's style")?;
        }
        self.pictures(transaction, nodes)
    }

    fn pictures(&self, transaction: &Transaction, nodes: &mut [Xml]) -> Result<(), Error> {
        let Format {
            width, height, alt, ..
        } = self.format;
        if width.is_none() && height.is_none() && alt.is_none() {
            return Ok(());
        }
        if self.tracked {
            transaction.refuse_tracked("a picture's size or description")?;
        }
        pictures::adjust(nodes, self.format)
    }
}

/// The `format` operation. Returns the number of matches or blocks.
pub fn format(transaction: &mut Transaction, op: &Reformat) -> Result<usize, Error> {
    let mut count = None;
    if op.format != Format::default() {
        count = Some(apply(transaction, op)?);
    }
    if let Some(address) = &op.link {
        count = Some(inline::link(transaction, &op.place, address)?);
    }
    if let Some(name) = &op.bookmark {
        count = Some(inline::bookmark(transaction, &op.place, name)?);
    }
    count.ok_or_else(|| Error::invalid_operation("give \"format\", \"link\" or \"bookmark\""))
}

fn apply(transaction: &mut Transaction, op: &Reformat) -> Result<usize, Error> {
    let formatter = Formatter::new(transaction, &op.format, transaction.is_tracked())?;
    if op.place.find.is_none() || formatter.style(StyleKind::Table).is_some() {
        let mut count = 0;
        for span in target::blocks(transaction, &op.place)?.iter().rev() {
            count += blocks::count(transaction, span)?;
            let mut drafts = transaction.drafts(span)?;
            formatter.blocks(transaction, &mut drafts)?;
            transaction.rewrite(span, drafts)?;
        }
        return Ok(count);
    }
    let hits = select::find(transaction, &op.place)?;
    for hit in hits.iter().rev() {
        if formatter.changes(Formatter::run_properties) {
            formatter.matches(transaction, hit)?;
        }
        for path in &hit.paths {
            transaction.modify(&hit.part, path, |transaction, paragraph| {
                formatter.paragraph(transaction, paragraph);
                formatter.pictures(transaction, std::slice::from_mut(paragraph))
            })?;
        }
    }
    Ok(select::count(&hits))
}
