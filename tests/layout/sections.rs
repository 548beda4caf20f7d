//! Sections: columns, headers and footers, page fields, and what else a page has.

use crate::laid::*;

fn field(code: &str) -> String {
    format!("<fldSimple instr=\"{code}\">{}</fldSimple>", r("", "?"))
}

fn ending(section: &str, text: &str) -> String {
    p(&format!("<sectPr>{section}{PAGE}</sectPr>"), text)
}

const COLUMNS: &str = "<cols num=2 space=481/>";

#[test]
fn text_fills_one_column_and_then_the_next() {
    let page =
        Draft::of(filler(5) + &p("", "a") + &p("", "<r><br type=column/></r>") + &p("", "b"))
            .section(COLUMNS)
            .laid();
    assert_eq!(
        (page.at("a"), page.at("b")),
        ((0, 72.1, 0.0), (1, 0.0, 12.0))
    );
}

#[test]
fn columns_are_balanced_before_a_continuous_break() {
    let body = filler(2) + &p("", "a") + &ending(COLUMNS, "b") + &p("", "after");
    let page = Draft::of(body).section("<type val=continuous/>").laid();
    assert_eq!(
        (page.at("a"), page.at("after")),
        ((0, 72.1, 0.0), (0, 0.0, 24.0))
    );
}

#[test]
fn an_empty_section_break_takes_no_line() {
    assert_eq!(
        laid(filler(5) + &ending("", "") + &p("", "a")).page_of("a"),
        1
    );
}

#[test]
fn a_section_for_an_odd_page_gets_a_blank_page_before_it() {
    let page = Draft::of(ending("", "a") + &p("", "b"))
        .section("<type val=oddPage/>")
        .laid();
    assert_eq!(page.lines(), [vec!["a"], vec![], vec!["b"]]);
}

#[test]
fn a_section_inherits_its_header_and_may_hide_it_on_its_first_page() {
    let body = ending("<headerReference type=default r:id=header/>", "a") + &filler(6);
    let page = Draft::of(body)
        .section("<titlePg/>")
        .part("header", &p("", "head"))
        .laid();
    assert_eq!(page.lines(), [vec!["head", "a"], vec![], vec!["head"]]);
}

#[test]
fn a_tall_header_pushes_the_text_down() {
    let draft = Draft::of(p("", "a")).section("<headerReference type=default r:id=header/>");
    assert_eq!(draft.part("header", &filler(3)).laid().y_of("a"), 12.0);
}

#[test]
fn page_fields_are_computed_for_the_pages_drawn() {
    let footer = p(
        "",
        &[
            field("PAGE"),
            r("", "/"),
            field("NUMPAGES"),
            r("", "/"),
            field("SECTIONPAGES \\* ALPHABETIC"),
        ]
        .concat(),
    );
    let first = ending(
        "<footerReference type=default r:id=footer/><pgNumType fmt=lowerRoman/>",
        &field("PAGEREF far"),
    );
    let body = first
        + &filler(5)
        + &p(
            "",
            &format!("<bookmarkStart id=1 name=far/>{}", r("", "far")),
        );
    let page = Draft::of(body)
        .section("<pgNumType start=7/>")
        .part("footer", &footer)
        .laid();
    assert_eq!(
        page.lines(),
        [vec!["8", "i/3/A"], vec!["7/3/B"], vec!["far", "8/3/B"]]
    );
    assert_eq!(
        Vec::from_iter(page.pages.pages.iter().map(|page| &*page.label)),
        ["i", "7", "8"]
    );
}

#[test]
fn a_locked_page_field_keeps_its_result() {
    assert_eq!(
        laid(p(
            "",
            &field("PAGE").replace("<fldSimple", "<fldSimple fldLock=1")
        ))
        .lines(),
        [["?"]]
    );
}

#[test]
fn mirrored_margins_put_the_gutter_inside() {
    let section = PAGE.replace("footer=240", "footer=240 gutter=200");
    let page = Draft::of(p("", "a") + &p("<pageBreakBefore/>", "b"))
        .section(&section)
        .settings("<mirrorMargins/>")
        .laid();
    assert_eq!((page.x_of("a"), page.x_of("b")), (10.0, 0.0));
}

#[test]
fn a_page_can_centre_its_text_and_number_its_lines() {
    assert_eq!(
        Draft::of(p("", "a"))
            .section("<vAlign val=center/>")
            .laid()
            .y_of("a"),
        24.0
    );
    let body = p("", "a") + &p("<suppressLineNumbers/>", "b") + &p("", "c\nd");
    assert_eq!(
        Draft::of(body)
            .section("<lnNumType countBy=2/>")
            .laid()
            .lines(),
        [["a", "b", "2c", "d"]]
    );
}

#[test]
fn a_page_border_is_measured_from_the_paper() {
    let section =
        "<pgBorders offsetFrom=page><left val=single sz=8 space=24 color=FF0000/></pgBorders>";
    assert_eq!(
        Draft::of(p("", "a"))
            .section(section)
            .laid()
            .rectangles([255, 0, 0]),
        [[-12.0, -36.0, 1.0, 132.0]]
    );
}
