//! Word's rules for the columns, rows and borders of tables.

use crate::laid::*;

const NO_MARGINS: &str = "<tblCellMar><left w=0/><right w=0/></tblCellMar>";

fn cell(format: &str, content: &str) -> String {
    let content = if content.starts_with('<') {
        content.to_owned()
    } else {
        p("", content)
    };
    format!("<tc><tcPr>{format}</tcPr>{content}</tc>")
}

fn row(format: &str, cells: &[String]) -> String {
    format!("<tr><trPr>{format}</trPr>{}</tr>", cells.concat())
}

fn plain(texts: &[&str]) -> String {
    row("", &Vec::from_iter(texts.iter().map(|text| cell("", text))))
}

fn table(format: &str, rows: &str) -> String {
    format!("<tbl><tblPr>{NO_MARGINS}{format}</tblPr>{rows}</tbl>")
}

#[test]
fn automatic_columns_are_as_wide_as_their_text_until_the_page_is_full() {
    assert_eq!(
        laid(table(
            "",
            &(plain(&["aaaa", "b"]) + &plain(&["aaaaaa", "c"]))
        ))
        .x_of("b"),
        36.0
    );
    let crowded = laid(table("", &plain(&["aaaa aaaa aaaa aaaa aaaa", "bb"])));
    assert_eq!(crowded.x_of("bb"), 108.0);
}

#[test]
fn a_long_word_widens_its_column_unless_the_table_is_fixed() {
    let cells = row(
        "",
        &[cell("<tcW w=240/>", "aaaa"), cell("<tcW w=240/>", "b")],
    );
    assert_eq!(laid(table("", &cells)).x_of("b"), 24.0);
    assert_eq!(
        laid(table("<tblLayout type=fixed/>", &cells)).x_of("b"),
        12.0
    );
}

#[test]
fn shares_divide_the_width_of_the_text() {
    let cells = row(
        "",
        &[
            cell("<tcW w=1250 type=pct/>", "a"),
            cell("<tcW w=3750 type=pct/>", "b"),
        ],
    );
    assert_eq!(
        laid(table("<tblW w=5000 type=pct/>", &cells)).x_of("b"),
        30.0
    );
}

#[test]
fn before_word_2013_it_is_the_text_of_a_table_that_stands_at_the_margin() {
    let body = table("<tblCellMar><left w=120/></tblCellMar>", &plain(&["a"]));
    assert_eq!(
        (
            laid(&body).x_of("a"),
            Draft::of(body).settings(MODERN).laid().x_of("a")
        ),
        (0.0, 6.0)
    );
}

#[test]
fn a_right_to_left_table_begins_at_the_right() {
    let page = laid(table("<bidiVisual/>", &plain(&["a", "b"])));
    assert_eq!((page.x_of("a"), page.x_of("b")), (114.0, 108.0));
}

#[test]
fn a_row_is_as_tall_as_its_tallest_cell_or_as_it_says() {
    let second = |format, text| {
        laid(table(
            "",
            &(row(format, &[cell("", text)]) + &plain(&["z"])),
        ))
        .y_of("z")
    };
    assert_eq!(second("<trHeight val=400/>", "a"), 20.0);
    assert_eq!(second("<trHeight val=400/>", "a\nb"), 24.0);
    assert_eq!(second("<trHeight val=400 hRule=exact/>", "a\nb"), 20.0);
    assert_eq!(
        laid(table(
            "",
            &row(
                "",
                &[cell("", "a\nb\nc"), cell("<vAlign val=center/>", "z")]
            )
        ))
        .y_of("z"),
        12.0
    );
}

#[test]
fn merged_cells_span_their_columns_and_lengthen_their_last_row() {
    let rows = [
        row(
            "",
            &[cell("<vMerge val=restart/>", "a\nb\nc"), cell("", "x")],
        ),
        row("", &[cell("<vMerge/>", ""), cell("", "y")]),
        row("", &[cell("<gridSpan val=2/>", "wide")]),
    ];
    let page = laid(table("", &rows.concat()));
    assert_eq!(
        [page.at("y"), page.at("wide")],
        [(0, 12.0, 12.0), (0, 0.0, 36.0)]
    );
}

#[test]
fn a_row_splits_over_pages_unless_it_may_not() {
    let with = |format| {
        laid(filler(3) + &table("", &row(format, &[cell("", "a\nb\nc\nd"), cell("", "x")]))).lines()
    };
    assert_eq!(with(""), [["ax", "b"], ["c", "d"]]);
    assert_eq!(with("<cantSplit/>"), [vec![], vec!["ax", "b", "c", "d"]]);
}

#[test]
fn a_merged_cell_and_a_nested_table_go_on_over_the_page() {
    let continued = row("", &[cell("<vMerge/>", ""), cell("", "y")]);
    let rows = row(
        "",
        &[cell("<vMerge val=restart/>", "a\nb\nc\nd"), cell("", "x")],
    ) + &continued.repeat(3);
    assert_eq!(
        laid(filler(3) + &table("", &rows)).lines(),
        [["ax", "by"], ["cy", "dy"]]
    );
    let inner = table("", &["a", "b", "c"].map(|text| plain(&[text])).concat()) + &p("", "");
    assert_eq!(
        laid(filler(3) + &table("", &plain(&[&inner])) + &p("", "z")).lines(),
        [["a", "b"], ["c", "z"]]
    );
}

#[test]
fn a_heading_row_is_repeated_and_never_left_alone() {
    let rows = row("<tblHeader/>", &[cell("", "head")]) + &plain(&["a"]) + &plain(&["b"]);
    let page = laid(filler(3) + &table("", &rows));
    assert_eq!(page.lines(), [["head", "a"], ["head", "b"]]);
    assert_eq!(
        page.letters
            .iter()
            .filter(|letter| letter.tag == layout::page::Tag::Artifact)
            .count(),
        4
    );
    assert_eq!(laid(filler(4) + &table("", &rows)).page_of("head"), 1);
}

#[test]
fn a_row_is_kept_with_the_next_by_its_first_paragraph() {
    let rows = plain(&["a"]) + &plain(&[&p("<keepNext/>", "b")]) + &plain(&["c"]);
    assert_eq!(
        laid(filler(3) + &table("", &rows)).lines(),
        [vec!["a"], vec!["b", "c"]]
    );
}

#[test]
fn the_heavier_of_two_borders_wins_and_takes_room() {
    let above = cell(
        "<tcBorders><bottom val=single sz=16 color=FF0000/></tcBorders>",
        "a",
    );
    let below = cell(
        "<tcBorders><top val=single sz=4 color=0000FF/></tcBorders>",
        "b",
    );
    let page = laid(table("", &(row("", &[above]) + &row("", &[below]))));
    assert_eq!(
        (page.rectangles([255, 0, 0]), page.rectangles([0, 0, 255])),
        (vec![[0.0, 12.0, 6.0, 2.0]], vec![])
    );
    assert_eq!(page.y_of("b"), 14.0);
}

#[test]
fn a_style_formats_the_first_row_and_bands_the_others_as_the_table_asks() {
    let style = "<style type=table styleId=T><tblStylePr type=firstRow><rPr><color val=FF0000/></rPr></tblStylePr>\
        <tblStylePr type=band1Horz><tcPr><shd val=clear fill=00FF00/></tcPr></tblStylePr></style>";
    let with = |look| {
        let rows = ["a", "b", "c", "d"].map(|text| plain(&[text])).concat();
        let page = Draft::of(table(&format!("<tblStyle val=T/><tblLook {look}/>"), &rows))
            .styles(style)
            .laid();
        (
            page.find("a").color,
            Vec::from_iter(page.rectangles([0, 255, 0]).iter().map(|band| band[1])),
        )
    };
    assert_eq!(with("firstRow=1"), ([255, 0, 0], vec![12.0, 36.0]));
    assert_eq!(with("firstRow=0"), ([0, 0, 0], vec![0.0, 24.0]));
}

#[test]
fn text_flows_beside_a_floating_table() {
    let floating = table(
        "<tblpPr vertAnchor=text rightFromText=120/>",
        &plain(&["xxxx\nxxxx"]),
    );
    let page = laid(floating + &p("", "a\nb\nc"));
    assert_eq!(
        [page.at("b"), page.at("c")],
        [(0, 30.0, 12.0), (0, 0.0, 24.0)]
    );
}

#[test]
fn a_row_whose_text_and_marks_are_hidden_takes_no_room() {
    let hidden = p("<rPr><vanish/></rPr>", &r("<vanish/>", "secret"));
    assert_eq!(
        laid(
            table(
                "<tblBorders><top val=single sz=8/></tblBorders>",
                &plain(&[&hidden])
            ) + &p("", "a")
        )
        .y_of("a"),
        0.0
    );
}

#[test]
fn a_row_needs_room_for_a_line_of_each_cell_and_the_space_after_it() {
    let with = |second: &str| laid(filler(4) + &table("", &plain(&["a\nb", second]))).page_of("a");
    assert_eq!((with("x"), with(&p("<spacing after=100/>", "x"))), (0, 1));
}
