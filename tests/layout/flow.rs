//! Word's rules for the space between paragraphs, and for where a page ends.

use crate::laid::*;

const BREAK: &str = "<r><br type=page/></r>";

#[test]
fn the_larger_of_two_spaces_counts_unless_the_document_adds_them() {
    let body = p("<spacing after=200/>", "a") + &p("<spacing before=100/>", "b");
    assert_eq!(laid(&body).y_of("b"), 22.0);
    let adding = Draft::of(body).settings("<compat><doNotUseHTMLParagraphAutoSpacing/></compat>");
    assert_eq!(adding.laid().y_of("b"), 27.0);
}

#[test]
fn contextual_spacing_closes_up_paragraphs_of_one_style() {
    let close = "<spacing after=200/><contextualSpacing/>";
    let body = p(close, "a") + &p(close, "b") + &p("<pStyle val=Other/>", "c");
    let page = Draft::of(body)
        .styles("<style type=paragraph styleId=Other/>")
        .laid();
    assert_eq!((page.y_of("b"), page.y_of("c")), (12.0, 34.0));
}

#[test]
fn space_before_is_dropped_at_the_top_of_a_page_unless_a_section_begins_there() {
    let spaced = p("<spacing before=200/>", "top");
    assert_eq!(laid(&spaced).at("top"), (0, 0.0, 10.0));
    assert_eq!(laid(filler(5) + &spaced).at("top"), (1, 0.0, 0.0));
    assert_eq!(laid(p("", BREAK) + &spaced).at("top"), (1, 0.0, 0.0));
    assert_eq!(
        laid(p(&format!("<sectPr>{PAGE}</sectPr>"), "a") + &spaced).at("top"),
        (1, 0.0, 10.0)
    );
}

#[test]
fn no_line_is_left_alone_at_either_end_of_a_page() {
    assert_eq!(
        laid(filler(4) + &p("", "a\nb\nc")).lines(),
        [vec![], vec!["a", "b", "c"]]
    );
    assert_eq!(
        laid(filler(2) + &p("", "a\nb\nc\nd")).lines(),
        [["a", "b"], ["c", "d"]]
    );
    assert_eq!(
        laid(filler(4) + &p("<widowControl val=0/>", "a\nb")).lines(),
        [["a"], ["b"]]
    );
}

#[test]
fn kept_lines_and_kept_paragraphs_move_together() {
    assert_eq!(
        laid(filler(3) + &p("<keepLines/>", "a\nb\nc\nd")).page_of("a"),
        1
    );
    assert_eq!(
        laid(filler(3) + &p("<keepNext/>", "a") + &p("<keepNext/>", "b") + &p("", "c"))
            .page_of("a"),
        1
    );
    let long = laid(filler(1) + &p("<keepNext/>", "a\nb\nc\nd") + &p("", "e"));
    assert_eq!(long.lines(), [vec!["a", "b"], vec!["c", "d", "e"]]);
}

#[test]
fn a_page_break_makes_one_page_and_none_where_a_page_begins_anyway() {
    assert_eq!(
        laid(p("", BREAK) + &p("<pageBreakBefore/>", "a")).at("a"),
        (1, 0.0, 0.0)
    );
    assert_eq!(
        laid(filler(5) + &p("", &(BREAK.to_owned() + &r("", "a")))).at("a"),
        (1, 0.0, 0.0)
    );
    let in_cell = format!(
        "<tbl><tr><tc>{}</tc></tr></tbl>",
        p("", &(r("", "a") + BREAK + &r("", "b")))
    );
    assert_eq!(laid(in_cell).lines(), [["ab"]]);
}

#[test]
fn neighbours_with_the_same_borders_share_a_box() {
    let boxed = "<pBdr><top val=single sz=8 space=2 color=FF0000/><bottom val=single sz=8 space=2 color=FF0000/></pBdr>";
    let page = laid(p(boxed, "a") + &p(boxed, "b") + &p("", "c"));
    assert_eq!(
        ["a", "b", "c"].map(|text| page.y_of(text)),
        [3.0, 15.0, 30.0]
    );
    assert_eq!(
        Vec::from_iter(page.rectangles([255, 0, 0]).iter().map(|rule| rule[1])),
        [0.0, 29.0]
    );
}

fn with_notes(body: String, kind: &'static str, notes: &[&str]) -> Draft {
    let name = kind.trim_end_matches('s');
    let note = |(id, text): (usize, &&str)| {
        format!(
            "<{name} id={id}>{}</{name}>",
            p("", &format!("<r><{name}Ref/></r>{}", r("", text)))
        )
    };
    let separator = |id, kind| {
        format!(
            "<{name} id={id} type={kind}>{}</{name}>",
            p("", &format!("<r><{kind}/></r>"))
        )
    };
    let separators = separator(-1, "separator") + &separator(-2, "continuationSeparator");
    Draft::of(body).part(
        kind,
        &(separators + &notes.iter().enumerate().map(note).collect::<String>()),
    )
}

fn marked(text: &str, name: &str, id: usize) -> String {
    p(
        "",
        &format!("{}<r><{name}Reference id={id}/></r>", r("", text)),
    )
}

#[test]
fn a_footnote_stands_at_the_foot_of_the_page_of_its_mark() {
    let page = with_notes(
        marked("a", "footnote", 0) + &filler(2) + &p("", "b"),
        "footnotes",
        &["note"],
    )
    .laid();
    assert_eq!((page.at("1note"), page.page_of("b")), ((0, 0.0, 48.0), 1));
    let late = with_notes(
        filler(3) + &marked("a", "footnote", 0),
        "footnotes",
        &["note"],
    )
    .laid();
    assert_eq!(late.lines(), [vec![], vec!["a1", "1note"]]);
}

#[test]
fn a_long_footnote_goes_on_over_the_page() {
    let page = with_notes(
        marked("a", "footnote", 0) + &p("", "z"),
        "footnotes",
        &["b\nc\nd\ne\nf"],
    )
    .laid();
    assert_eq!(
        page.lines(),
        [vec!["a1", "1b", "c", "d"], vec!["z", "e", "f"]]
    );
}

#[test]
fn footnotes_can_be_counted_from_the_top_of_each_page() {
    let body = marked("a", "footnote", 0) + &p("", BREAK) + &marked("b", "footnote", 1);
    let draft = with_notes(body, "footnotes", &["x", "y"])
        .section("<footnotePr><numRestart val=eachPage/></footnotePr>");
    assert_eq!(draft.laid().lines(), [["a1", "1x"], ["b1", "1y"]]);
}

#[test]
fn endnotes_follow_the_text_in_roman_numerals() {
    let page = with_notes(
        marked("a", "endnote", 1) + &marked("b", "endnote", 0),
        "endnotes",
        &["x", "y"],
    )
    .laid();
    assert_eq!(page.lines(), [["ai", "bii", "iy", "iix"]]);
}
