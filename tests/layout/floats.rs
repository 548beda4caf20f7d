//! How text goes round what floats.

use crate::laid::*;

/// An empty shape, by its left, top, width and height in points from the margins.
fn float([left, top, width, height]: [i64; 4], down_from: &str, wrap: &str) -> String {
    let [left, top, width, height] = [left, top, width, height].map(|points| points * 12_700);
    format!(
        r#"<r><drawing><wp:anchor xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing">
        <wp:positionH relativeFrom="margin"><wp:posOffset>{left}</wp:posOffset></wp:positionH>
        <wp:positionV relativeFrom="{down_from}"><wp:posOffset>{top}</wp:posOffset></wp:positionV>
        <wp:extent cx="{width}" cy="{height}"/>{wrap}
        <a:graphic xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><a:graphicData>
        <s:wsp xmlns:s="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"><s:spPr>
        <a:prstGeom prst="rect"/></s:spPr></s:wsp></a:graphicData></a:graphic></wp:anchor></drawing></r>"#
    )
}

fn square(side: &str) -> String {
    format!(r#"<wp:wrapSquare wrapText="{side}"/>"#)
}

fn beside(wrap: &str) -> Laid {
    laid(p(
        "",
        &(float([36, 0, 30, 12], "paragraph", wrap) + &r("", "aaaa bbbb cccc")),
    ))
}

#[test]
fn text_passes_an_object_on_the_sides_that_it_allows() {
    let places = |wrap: &str| {
        ["aaaa", "bbbb"]
            .map(|word| beside(wrap).at(word))
            .map(|(_, x, y)| (x, y))
    };
    assert_eq!(places(&square("bothSides")), [(0.0, 0.0), (66.0, 0.0)]);
    assert_eq!(places(&square("left")), [(0.0, 0.0), (0.0, 12.0)]);
    assert_eq!(places(&square("largest")), [(66.0, 0.0), (96.0, 0.0)]);
    assert_eq!(
        places("<wp:wrapTopAndBottom/>"),
        [(0.0, 12.0), (30.0, 12.0)]
    );
    assert_eq!(places("<wp:wrapNone/>"), [(0.0, 0.0), (30.0, 0.0)]);
}

#[test]
fn tight_wrapping_follows_the_outline() {
    let triangle = r#"<wp:wrapTight wrapText="right"><wp:wrapPolygon><wp:start x="0" y="0"/><wp:lineTo x="21600" y="21600"/>
        <wp:lineTo x="0" y="21600"/></wp:wrapPolygon></wp:wrapTight>"#;
    let page = laid(p(
        "",
        &(float([0, 0, 36, 36], "paragraph", triangle) + &r("", "a\nb\nc\nd")),
    ));
    assert_eq!(
        ["a", "b", "c", "d"].map(|line| page.x_of(line)),
        [12.0, 24.0, 36.0, 0.0]
    );
}

#[test]
fn an_object_displaces_text_that_comes_before_its_anchor() {
    let page =
        laid(p("", "a") + &filler(1) + &p("", &float([0, 0, 30, 12], "margin", &square("right"))));
    assert_eq!(page.at("a"), (0, 30.0, 0.0));
}

#[test]
fn an_object_goes_to_the_page_of_its_anchor() {
    let anchor = r("", "a\nb\nc\nd") + &float([0, 0, 30, 12], "margin", &square("right"));
    let page = laid(p("", "top") + &filler(2) + &p("", &anchor));
    assert_eq!(
        [page.at("top"), page.at("c")],
        [(0, 0.0, 0.0), (1, 30.0, 0.0)]
    );
}

#[test]
fn an_object_in_the_header_displaces_the_body() {
    let header = p("", &float([0, 0, 30, 12], "margin", &square("right")));
    let draft = Draft::of(p("", "a")).section("<headerReference type=default r:id=header/>");
    assert_eq!(draft.part("header", &header).laid().x_of("a"), 30.0);
}

#[test]
fn a_clearing_break_goes_under_the_object() {
    let content = float([0, 0, 30, 30], "paragraph", &square("right"))
        + "<r><t>a</t><br type=textWrapping clear=all/><t>b</t></r>";
    assert_eq!(laid(p("", &content)).at("b"), (0, 0.0, 30.0));
}

#[test]
fn a_drop_cap_indents_the_lines_beside_it() {
    let cap = p(
        "<framePr dropCap=drop lines=2 wrap=around vAnchor=text hAnchor=text/><spacing line=480 lineRule=exact/>",
        &r("<sz val=60/>", "W"),
    );
    let page = laid(cap + &p("", "a\nb\nc"));
    assert_eq!(
        ["a", "b", "c"].map(|line| page.x_of(line).round()),
        [18.0, 18.0, 0.0]
    );
}

#[test]
fn a_frame_stands_where_it_says() {
    let frame = p(
        "<framePr w=600 wrap=around hAnchor=margin x=1800 vAnchor=margin y=480/>",
        "note",
    );
    assert_eq!(laid(frame + &p("", "a")).at("note"), (0, 90.0, 24.0));
}

#[test]
fn text_leaves_a_narrow_gap_empty_and_keeps_its_space_under_the_object() {
    let with = |left| {
        laid(p(
            "<spacing before=100/>",
            &(float([left, 0, 120, 20], "paragraph", &square("left")) + &r("", "a")),
        ))
    };
    assert_eq!((with(18).y_of("a"), with(17).y_of("a")), (5.0, 25.0));
}

#[test]
fn an_object_displaces_text_in_an_earlier_column() {
    let body = p("", "a")
        + &filler(4)
        + &p(
            "",
            &float([0, 0, 48, 12], "margin", "<wp:wrapTopAndBottom/>"),
        );
    assert_eq!(
        Draft::of(body)
            .section("<cols num=2 space=481/>")
            .laid()
            .at("a"),
        (0, 0.0, 12.0)
    );
}

#[test]
fn an_object_that_fills_the_page_pushes_no_text_off_it() {
    let cover = float([-36, -36, 192, 132], "margin", &square("bothSides"));
    assert_eq!(
        laid(p("", &(cover.clone() + &r("", "a")))).at("a"),
        (0, 0.0, 0.0)
    );
    let draft =
        Draft::of(p("", "a") + &p("", "b")).section("<headerReference type=default r:id=header/>");
    assert_eq!(
        draft.part("header", &p("", &cover)).laid().lines(),
        [["a", "b"]]
    );
}

#[test]
fn an_object_that_would_pass_the_bottom_margin_takes_its_paragraph_to_the_next_page() {
    let page_of_anchor = |settings, height, down_from, wrap: &str| {
        let anchor = p(
            "",
            &(float([60, 0, 30, height], down_from, wrap) + &r("", "a")),
        );
        Draft::of(filler(3) + &anchor)
            .settings(settings)
            .laid()
            .page_of("a")
    };
    let wrap = square("left");
    assert_eq!(page_of_anchor(MODERN, 30, "paragraph", &wrap), 1);
    assert_eq!(page_of_anchor(MODERN, 24, "paragraph", &wrap), 0);
    assert_eq!(page_of_anchor(MODERN, 70, "margin", &wrap), 0);
    assert_eq!(page_of_anchor(MODERN, 30, "paragraph", "<wp:wrapNone/>"), 0);
    assert_eq!(page_of_anchor("", 30, "paragraph", &wrap), 0);
}
