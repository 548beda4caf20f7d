//! Styles, pictures, pages, properties, tables of contents and reference documents.

use std::collections::HashMap;

use docx::{Document, EditContext};
use serde_json::json;

use crate::files::*;

#[test]
fn the_built_in_style_of_a_table_of_figures_can_be_set_before_there_is_one() {
    let mut document = create("text");
    apply(
        &mut document,
        json!([{"op": "format", "block": "b1", "format": {"style": "Table of Figures"}}]),
    );
    assert!(xml(&document, "word/styles.xml").contains(r#"<w:name w:val="table of figures"/>"#));
}

#[test]
fn a_style_is_defined_applied_renamed_and_deleted() {
    let mut document = create("text");
    apply(
        &mut document,
        json!([
            {"op": "style", "name": "Call out", "based_on": "Heading 2", "format": {"color": "red", "size": 13}},
            {"op": "format", "block": "b1", "format": {"style": "call out"}},
            {"op": "style", "name": "Call out", "rename": "Notice", "format": {"space_after": "1cm"}},
        ]),
    );
    assert_eq!(listing(&document, "blocks")[0]["style"], "Notice");
    let styles = xml(&document, "word/styles.xml");
    assert!(
        ["FF0000", "w:val=\"26\"", "w:after=\"567\""]
            .iter()
            .all(|it| styles.contains(it))
    );
    assert!(
        refusal(
            &mut document,
            json!({"op": "style", "name": "Heading 2", "based_on": "Notice"}),
            None
        )
        .contains("itself")
    );
    apply(
        &mut document,
        json!({"op": "style", "name": "Notice", "delete": true}),
    );
    assert_eq!(listing(&document, "blocks")[0]["style"], "heading 2");
    assert!(!xml(&document, "word/styles.xml").contains("Notice"));
}

#[test]
fn a_picture_keeps_its_proportions() {
    let mut document = create("");
    apply(
        &mut document,
        json!({"op": "append", "markdown": "![Logo](logo.png){width=2in} after"}),
    );
    assert!(xml(&document, MAIN).contains(r#"cx="1828800" cy="914400""#));
    assert_eq!(text(&document).trim(), "after");
    apply(
        &mut document,
        json!({"op": "format", "block": "b1", "format": {"height": "2in", "alt": "Mark"}}),
    );
    assert_eq!(
        xml(&document, MAIN)
            .matches(r#"cx="3657600" cy="1828800""#)
            .count(),
        2
    );
    assert!(markdown(&document).starts_with("![Mark]("));
}

#[test]
fn a_header_for_one_section_changes_no_other() {
    let mut document = create("one\n\ntwo\n\nthree");
    apply(
        &mut document,
        json!([
            {"op": "page", "header": "Old", "footer": "{page} of {pages}"},
            {"op": "page", "block": "b2", "break": "next_page"},
            {"op": "page", "block": "b3", "break": "next_page"},
            {"op": "page", "block": "b2", "header": "Wide", "orientation": "landscape"},
        ]),
    );
    let sections = listing(&document, "sections");
    let wide: Vec<_> = sections
        .iter()
        .map(|it| ["Wide", "Old", "landscape"].map(|word| it.to_string().contains(word)))
        .collect();
    assert_eq!(
        wide,
        [
            [false, true, false],
            [true, false, true],
            [false, true, false]
        ],
        "{sections:?}"
    );
    assert!(xml(&document, "word/footer.xml").contains(" NUMPAGES "));
    apply(&mut document, json!({"op": "page", "header": "New"}));
    assert!(
        saved(&document)
            .values()
            .all(|it| !String::from_utf8_lossy(it).contains(">Old<"))
    );
    assert!(
        refusal(
            &mut document,
            json!({"op": "page", "margins": "15cm"}),
            None
        )
        .contains("no room")
    );
}

#[test]
fn a_reference_gives_its_look_and_none_of_its_content() {
    let mut reference = create("# secret[^1]\n\n[^1]: secret");
    apply(
        &mut reference,
        json!([
            {"op": "append", "markdown": "![secret](logo.png)"},
            {"op": "comment", "block": "b1", "text": "secret"},
            {"op": "properties", "title": "secret"},
            {"op": "style", "name": "Heading 1", "format": {"color": "#123456"}},
            {"op": "page", "size": "A5", "header": "Letterhead"},
        ]),
    );
    assert!(xml(&reference, "docProps/core.xml").contains(">secret</dc:title>"));
    let document =
        Document::from_reference(Some(reference), "# New", &EditContext::default()).unwrap();
    assert_eq!(text(&document), "New\n\n[header]\nLetterhead\n");
    assert!(
        xml(&document, "word/styles.xml").contains("123456")
            && xml(&document, MAIN).contains("8391")
    );
    for (name, part) in saved(&document) {
        assert!(
            !name.ends_with(".png") && !String::from_utf8_lossy(&part).contains("secret"),
            "{name}"
        );
    }
}

/// Stands in for a renderer: a bookmark's page is the number of paragraphs before it.
pub fn paragraph_numbers(document: &Document) -> Result<HashMap<String, String>, docx::Error> {
    let main = saved(document)
        .into_iter()
        .find(|(name, _)| name.starts_with("word/document"))
        .unwrap()
        .1;
    let main = String::from_utf8(main).unwrap();
    let marks = main.match_indices("\"_Toc").map(|(at, _)| {
        let name = main[at + 1..].split('"').next().unwrap();
        (
            name.to_owned(),
            main[..at].matches("</w:p>").count().to_string(),
        )
    });
    Ok(marks.collect())
}

#[test]
fn contents_are_counted_with_themselves_and_with_later_operations() {
    let mut document = create("# One\n\n## Two\n\n### Deep");
    apply(
        &mut document,
        json!([
            {"op": "toc", "block": "b1", "position": "before", "levels": 2},
            {"op": "append", "markdown": "# Three"},
        ]),
    );
    assert_eq!(
        text(&document),
        "One\t3\nTwo\t4\nThree\t6\nOne\nTwo\nDeep\nThree\n"
    );
    apply(
        &mut document,
        json!([{"op": "delete", "section": "Two"}, {"op": "toc"}]),
    );
    assert_eq!(text(&document), "One\t2\nThree\t3\nOne\nThree\n");
}

#[test]
fn the_showcase_is_valid() {
    let ops = include_str!("../../docs/examples/showcase.json").replace("orders.png", "logo.png");
    let mut document = create("");
    apply(&mut document, serde_json::from_str(&ops).unwrap());
    let folder = tempfile::tempdir().unwrap();
    crate::validity::keep(folder.path(), "showcase", None, &document);
    crate::validity::check(folder.path());
}

#[test]
fn the_manual_shows_every_operation_as_it_is_written() {
    let examples = concat!(
        include_str!("../../docs/editing.md"),
        include_str!("../../docs/review.md")
    )
    .lines()
    .filter(|it| it.starts_with("{\"op\""));
    let kinds =
        examples.map(|line| std::mem::discriminant(&ops(serde_json::from_str(line).unwrap())[0]));
    assert_eq!(kinds.collect::<std::collections::HashSet<_>>().len(), 20);
}

#[test]
fn the_tab_stops_of_a_footer_follow_the_margins_of_each_section() {
    let original = after(
        &create("one\n\ntwo\n\nthree"),
        json!({"op": "page", "footer": "Left\tMiddle\tRight"}),
    );
    let stops = |width: i64| {
        [("center", width / 2), ("right", width)]
            .map(|(kind, position)| format!(r#"<w:tab w:val="{kind}" w:pos="{position}"/>"#))
    };
    let has = |document: &Document, part: &str, width| {
        let footer = xml(document, part);
        let is_fitted = stops(width).iter().all(|stop| footer.contains(stop));
        is_fitted && footer.matches(r#"w:val="right""#).count() == 1
    };
    let turn = |orientation: &str| json!({"op": "page", "orientation": orientation});
    let wide = after(&original, turn("landscape"));
    assert!(has(&wide, "word/footer.xml", 13958));
    assert_eq!(listing(&wide, "blocks"), listing(&original, "blocks"));
    assert!(has(
        &after(&wide, turn("portrait")),
        "word/footer.xml",
        9026
    ));

    let mut mixed = original.clone();
    apply(
        &mut mixed,
        json!([
            {"op": "page", "block": "b3", "break": "next_page"},
            {"op": "page", "block": "b2", "break": "next_page", "orientation": "landscape"},
        ]),
    );
    assert!(has(&mixed, "word/footer.xml", 9026) && has(&mixed, "word/footer-1.xml", 13958));
    let sections = listing(&mixed, "sections");
    let footers = Vec::from_iter(sections.iter().map(|section| &section["footer"]));
    assert!(
        footers[0] == footers[2] && footers[0]["block"] != footers[1]["block"],
        "{footers:?}"
    );
    assert_eq!(footers[0]["text"], footers[1]["text"]);
    let folder = tempfile::tempdir().unwrap();
    crate::validity::keep(folder.path(), "mixed", None, &mixed);
    crate::validity::check(folder.path());
}
