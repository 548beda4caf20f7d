//! Reading a part of a document, and searching it.

use docx::{Content, Document, Error, ErrorKind, Excerpt};
use serde_json::{Value, json};

use crate::files::*;

pub fn excerpt(document: &Document, read: Value) -> Result<Excerpt, Error> {
    document.excerpt(&serde_json::from_value(read).unwrap())
}

pub fn content(document: &Document, read: Value) -> String {
    excerpt(document, read).unwrap().content.to_string()
}

pub fn items(document: &Document, read: Value) -> Vec<Value> {
    match excerpt(document, read).unwrap().content {
        Content::Items(items) => items,
        Content::Text(text) => panic!("{text}"),
    }
}

pub fn pages(document: &Document, mut read: Value) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let page = excerpt(document, read.clone()).unwrap();
        pages.push(page.content.to_string());
        let Some(next) = page.next else { return pages };
        assert_ne!(read["from"], next);
        read["from"] = next.into();
    }
}

const CONTRACT: &str = "# Terms\n\nIntro\n\n## Price\n\n1. One\n2. Two\n\n| A | B |\n| --- | --- |\n| c | d |\n\n## Term\n\nA year\n\n# Annex\n\n## Price\n";

#[test]
fn the_outline_leads_to_sections() {
    let document = create(CONTRACT);
    let outline = items(&document, json!({"format": "outline"}));
    let headings: Vec<_> = outline
        .iter()
        .map(|it| format!("{} {}", it["level"], it["text"]))
        .collect();
    assert_eq!(
        headings.join(" ").replace('"', ""),
        "1 Terms 2 Price 2 Term 1 Annex 2 Price"
    );
    let section = |name: &Value| content(&document, json!({"section": name}));
    assert_eq!(section(&"Term".into()), "## Term\n\nA year\n");
    assert_eq!(section(&"Annex".into()), "# Annex\n\n## Price\n");
    assert!(section(&outline[1]["id"]).ends_with("| c | d |\n"));
    let refusal = |name| excerpt(&document, json!({"section": name})).unwrap_err();
    assert_eq!(refusal("Nothing").kind, ErrorKind::NoMatch);
    assert_eq!(refusal("Price").kind, ErrorKind::AmbiguousMatch);
    assert!(
        refusal("Price")
            .message
            .contains(outline[4]["id"].as_str().unwrap())
    );
}

#[test]
fn a_range_keeps_the_labels_of_the_whole() {
    let document = open_case("clauses.docx");
    let range = json!({"format": "text", "block": "b4", "through": "b6"});
    let text = content(&document, range);
    let labels: Vec<_> = text
        .lines()
        .filter_map(|it| it.split_whitespace().next())
        .collect();
    assert_eq!(labels, ["(b)", "2.", "2.1"]);
    let backwards = excerpt(&document, json!({"block": "b4", "through": "b1"}));
    assert_eq!(backwards.unwrap_err().kind, ErrorKind::InvalidOperation);
}

#[test]
fn a_block_has_the_label_of_the_whole_whatever_was_read_or_edited_before() {
    let list = String::from_iter((1..=70).map(|n| format!("{n}. item[^{n}]\n")));
    let rows = String::from_iter((0..70).map(|row| format!("| r[^r{row}] |\n")));
    let notes = (1..=70).map(|n| format!("[^{n}]: a\n\n[^r{}]: b\n\n", n - 1));
    let notes = String::from_iter(notes);
    let mut document = create(&format!("| A |\n|-|\n{rows}\n{list}\n{notes}"));
    for _ in 0..2 {
        let mut whole = items(&document, json!({"format": "blocks"}));
        whole.retain(|block| block["story"].is_null() && block["type"] != "table");
        fastrand::Rng::with_seed(1).shuffle(&mut whole);
        for block in &whole {
            let alone = &items(&document, json!({"format": "blocks", "block": block["id"]}))[0];
            assert_eq!(alone["text"], block["text"]);
            assert_eq!(alone["label"], block["label"]);
        }
        let first = id_of(&document, "item");
        apply(&mut document, json!({"op": "delete", "block": first}));
    }
}

#[test]
fn a_list_item_in_a_fields_instruction_is_never_counted() {
    let numbering = r#"<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>"#;
    let item = |content: &str| {
        format!(r#"<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{content}</w:p>"#)
    };
    let mark = |kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#);
    let plain = item(&run("Text"));
    let body = [
        plain.repeat(20),
        item(&mark("begin")),
        plain.repeat(50),
        item(&(mark("end") + &run("Text"))),
        plain.repeat(100),
    ];
    let package = package_with(&body.concat(), &[("numbering", numbering)]);
    let read = json!({"format": "text", "block": "b172"});
    assert_eq!(content(&open(zip(&package)), read), "121. Text\n");
}

#[test]
fn a_listing_in_pieces_can_be_repeated_and_shows_an_edit() {
    let mut document = create("# One\n\n# Two\n\n# Three");
    let second = json!({"format": "outline", "max_chars": 1, "from": "b2"});
    let first = excerpt(&document, json!({"format": "outline", "max_chars": 1}));
    assert_eq!(first.unwrap().next.as_deref(), Some("b2"));
    for _ in 0..2 {
        assert_eq!(items(&document, second.clone())[0]["text"], "Two");
    }
    edit(&mut document, replace("Three", "Four", false));
    let third = json!({"format": "outline", "from": "b3"});
    assert_eq!(items(&document, third)[0]["text"], "Four");
}

#[test]
fn every_block_of_every_story_can_be_read_by_its_id() {
    let document = open_case("every-story.docx");
    let blocks = items(&document, json!({"format": "blocks"}));
    let matches = document.find("Acme").unwrap().matches;
    assert_eq!(matches.len(), 8);
    for found in matches {
        let listed = blocks
            .iter()
            .find(|it| it["id"] == json!(found.block))
            .unwrap();
        let alone = content(&document, json!({"format": "text", "block": found.block}));
        assert!(listed["text"].as_str().unwrap().contains(&found.context));
        assert!(alone.contains(&found.context), "{alone}");
    }
}

#[test]
fn cells_say_where_they_are() {
    let document = create(CONTRACT);
    let table = &items(&document, json!({"format": "tables"}))[0];
    assert_eq!(table["first_row"], json!(["A", "B"]));
    let blocks = items(&document, json!({"format": "blocks", "block": table["id"]}));
    assert_eq!(blocks.len(), 5);
    let cell = ["text", "table", "row", "column"].map(|name| &blocks[3][name]);
    assert_eq!(json!(cell), json!(["c", table["id"], 2, 1]));
}

#[test]
fn pages_keep_to_their_budget_even_within_a_table() {
    let rows: String = (0..200).map(|row| format!("| r{row} | é |\n")).collect();
    let list: String = (1..200).map(|item| format!("{item}. item\n")).collect();
    let document = create(&format!("| A | B |\n|---|---|\n{rows}\n{list}"));
    for format in ["text", "markdown", "blocks"] {
        let pages = pages(&document, json!({"format": format, "max_chars": 500}));
        assert!(pages.len() > 5 && pages.iter().all(|page| page.chars().count() <= 500));
        if format == "text" {
            assert_eq!(pages.concat(), text(&document));
        }
    }
    let single = pages(&document, json!({"format": "text", "max_chars": 1}));
    assert_eq!(single.len(), 400);
    let styles = pages(&document, json!({"format": "styles", "max_chars": 1}));
    assert_eq!(
        styles.concat(),
        content(&document, json!({"format": "styles"}))
    );
}

#[test]
fn a_page_carries_its_own_notes_under_their_real_numbers() {
    let marked = |id| {
        format!(
            r#"<w:p>{}<w:r><w:footnoteReference w:id="{id}"/></w:r></w:p>"#,
            run("Text")
        )
    };
    let note = |id, text| {
        format!(
            r#"<w:footnote w:id="{id}">{}</w:footnote>"#,
            paragraph(text)
        )
    };
    let notes = note(5, "first") + &note(3, "second");
    let document = open(zip(&package_with(
        &(marked(5) + &marked(3)),
        &[("footnotes", &notes)],
    )));
    assert_eq!(
        content(&document, json!({"block": "b2"})),
        "Text[^2]\n\n[^2]: second\n"
    );
    assert_eq!(
        items(&document, json!({"format": "footnotes"}))[1],
        json!({"mark": "2", "story": "footnote", "marked_in": "b2", "block": "b4", "text": "second"})
    );
}

#[test]
fn a_regular_expression_matches_across_runs() {
    let document = create("Pay **1,2**00 euros by May.\n\nPay 80 EUROS.");
    let search = |find: Value| document.search(&serde_json::from_value(find).unwrap());
    let found = search(json!({"text": r"(?i)[\d,]+ euros", "regex": true, "context": 2})).unwrap();
    assert_eq!(
        json!(found.matches),
        json!([
            {"block": "b1", "text": "1,200 euros", "story": "body", "context": "…y 1,200 euros b…"},
            {"block": "b2", "text": "80 EUROS", "story": "body", "context": "…y 80 EUROS."},
        ])
    );
    assert_eq!(
        search(json!({"text": "z*", "regex": true})).unwrap().total,
        0
    );
    assert_eq!(search(json!({"text": "."})).unwrap().total, 2);
    for bad in ["(", "(a{1000}){1000}"] {
        let error = search(json!({"text": bad, "regex": true})).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidOperation);
    }
}
