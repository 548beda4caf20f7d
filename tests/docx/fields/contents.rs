//! Tables of contents and of figures.

use docx::EditContext;

use super::*;
use crate::validity::{check, keep};

/// The lines of the first table, without the numbers of their pages.
fn listed(document: &Document) -> Vec<String> {
    let mut tables = fields(document)
        .into_iter()
        .filter(|(code, _)| code.starts_with("TOC"));
    let result = tables.next().unwrap().1;
    let titles = result
        .lines()
        .map(|line| line.trim_end_matches(char::is_numeric).trim_end());
    titles.map(str::to_owned).collect()
}

fn refreshed(name: &str) -> Document {
    after(&rule(name), json!({"op": "toc"}))
}

#[test]
fn a_refresh_keeps_tc_entries_and_the_tabs_after_numbers() {
    let document = refreshed("supply");
    assert_eq!(
        listed(&document),
        ["1. Supply", "2. Samples", "3. Payment", "Schedule A Prices"]
    );
    assert!(
        text(&document).starts_with("1.\tSupply\t5\n2.\tSamples\t7\n"),
        "{}",
        text(&document)
    );
}

#[test]
fn switches_choose_a_bookmark_leave_out_pages_and_add_entries() {
    assert_eq!(listed(&refreshed("toc-b")), ["Annex A", "Annex sub"]);
    assert!(text(&refreshed("toc-n")).starts_with("Main\nAnnex A\nAnnex sub\nIn cell\nMain\n"));
    assert_eq!(
        listed(&refreshed("toc-f")),
        ["Main", "Annex A", "Annex sub", "Schedule One", "In cell"]
    );
}

#[test]
fn captions_outline_levels_and_separators_are_listed_as_asked() {
    let caption = |title: &str| line(&[&run("Figure "), &stale("SEQ Figure"), &run(title)]);
    let outlined = format!(
        r#"<w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr>{}</w:p>"#,
        run("Aside")
    );
    for (code, start) in [
        (
            r#"TOC \c "Figure" \n"#,
            "Figure 1: Map\nFigure 2: Plan\nArticle",
        ),
        (r#"TOC \a Figure \n"#, "Map\nPlan\nArticle"),
        (
            r#"toc \o "1-2" \u \n 2-2 \p " - ""#,
            "Article I.\tScope - 2\nAside\nArticle",
        ),
        (
            r#"TOC \c Figure \s Figure \d :"#,
            "Figure 1: Map\t1:3\nFigure 2: Plan\t2:5\nArticle",
        ),
    ] {
        let simple = format!(
            r#"<w:fldSimple w:instr="{}"/>"#,
            code.replace('"', "&quot;")
        );
        for table in [stale(code), simple] {
            let body = [
                line(&[&table]),
                styled("H1", &run("Scope")),
                caption(": Map"),
                outlined.clone(),
                caption(": Plan"),
            ];
            let document = updated(&agreement(&body));
            assert!(
                text(&document).starts_with(start),
                "{table}: {}",
                text(&document)
            );
            assert!(saved(&updated(&document)) == saved(&document), "{table}");
        }
    }
}

#[test]
fn a_plain_text_control_gets_its_bookmark_around_it() {
    let document = after(
        &rule("heading-in-control"),
        json!({"op": "toc", "block": "b1"}),
    );
    assert_eq!(listed(&document), ["Scope"]);
    let main = xml(&document, MAIN);
    let control = &main[main.find("<w:text/>").unwrap()..];
    assert!(!control[..control.find("</w:sdt>").unwrap()].contains("bookmark"));
}

#[test]
fn contents_follow_their_headings_and_a_rejection_brings_them_back() {
    let folder = tempfile::tempdir().unwrap();
    let original = after(
        &create("Front\n\n# One\n\nText\n\n## Two\n\n# Three\n\nEnd"),
        json!({"op": "toc", "block": "b1"}),
    );
    let heading = |title| {
        original.find(title).unwrap().matches[1]
            .block
            .unwrap()
            .to_string()
    };
    let cases = [
        (
            json!({"op": "replace", "block": heading("Two"), "with": "Too"}),
            vec!["One", "Too", "Three"],
        ),
        (
            json!({"op": "delete", "block": heading("One")}),
            vec!["Two", "Three"],
        ),
        (
            json!({"op": "delete", "block": heading("Three")}),
            vec!["One", "Two"],
        ),
        (
            json!({"op": "append", "markdown": "## Four"}),
            vec!["One", "Two", "Three", "Four"],
        ),
        (
            json!({"op": "insert", "block": heading("One"), "position": "before", "markdown": "# Nil"}),
            vec!["Nil", "One", "Two", "Three"],
        ),
        (
            json!({"op": "move", "block": heading("Three"), "before": heading("Two")}),
            vec!["One", "Three", "Two"],
        ),
        (
            json!({"op": "delete", "block": heading("One"), "through": heading("Three")}),
            vec![],
        ),
    ];
    for (index, (op, expected)) in cases.into_iter().enumerate() {
        let (plain, mut tracked) = (after(&original, op.clone()), original.clone());
        track(&mut tracked, op.clone());
        keep(folder.path(), &format!("plain{index}"), None, &plain);
        keep(folder.path(), &format!("tracked{index}"), None, &tracked);
        assert_eq!(listed(&plain), expected, "{op}");
        assert_eq!(
            listed(&after(&tracked, json!({"op": "accept"}))),
            expected,
            "{op}"
        );
        let paragraphs = |document: &Document| xml(document, MAIN).matches("</w:p>").count();
        assert_eq!(
            paragraphs(&after(&tracked, json!({"op": "accept"}))),
            paragraphs(&plain),
            "{op}"
        );
        for author in [None, Some("Legal"), Some("Sales")] {
            let mut again = tracked.clone();
            attempt(
                &mut again,
                json!({"op": "append", "markdown": "# Last"}),
                author,
            )
            .unwrap();
            let accepted = after(&again, json!({"op": "accept"}));
            assert_eq!(
                listed(&accepted),
                [&expected[..], &["Last"]].concat(),
                "{op} {author:?}"
            );
        }
        let rejected = after(&tracked, json!({"op": "reject"}));
        assert_eq!(text(&rejected), text(&original), "{op}");
        assert_eq!(fields(&rejected), fields(&original), "{op}");
    }
    check(folder.path());
}

#[test]
fn an_edit_goes_on_with_a_warning_where_pages_cannot_be_counted() {
    let mut document = after(
        &create("Front\n\n# One"),
        json!({"op": "toc", "block": "b1"}),
    );
    let edited = document
        .edit(&[append("# Two")], &EditContext::default())
        .unwrap();
    assert!(edited.results[0].warnings[0].contains("could not be counted"));
    assert!(
        text(&document).starts_with("Front\nOne\t2\nTwo"),
        "{}",
        text(&document)
    );
}

#[test]
fn first_words_in_a_heading_style_and_headings_named_in_another_language_are_listed() {
    let styles = r#"<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>
        <w:style w:type="paragraph" w:styleId="S"><w:name w:val="heading 2"/></w:style>
        <w:style w:type="character" w:styleId="C"><w:name w:val="Sub"/><w:link w:val="S"/></w:style>"#;
    let body = [
        line(&[&stale(r#"TOC \o "2-3" \t "Überschrift 1;1" \n"#)]),
        styled("H", &run("Preise")),
        line(&[
            r#"<w:r><w:rPr><w:rStyle w:val="C"/></w:rPr><w:t>Rabatt</w:t></w:r>"#,
            &run(" gibt es nicht."),
        ]),
    ];
    let document = updated(&open(zip(&package_with(
        &body.concat(),
        &[("styles", styles)],
    ))));
    assert_eq!(listed(&document), ["Preise", "Rabatt"]);
    let op = json!({"op": "replace", "find": "Rabatt", "occurrence": 2, "with": "Skonto"});
    assert_eq!(listed(&after(&document, op)), ["Preise", "Skonto"]);
}

#[test]
fn a_table_that_was_partly_wrong_follows_an_edit_and_keeps_its_other_lines() {
    let mut original = after(
        &create("Front\n\n# One\n\n# Two\n\n# Three\n\n# Four"),
        json!({"op": "toc", "block": "b1"}),
    );
    let context = EditContext {
        fields: docx::OutdatedFields::Keep,
        ..EditContext::default()
    };
    let drift = json!([
        {"op": "replace", "block": "b3", "with": "Too"},
        {"op": "delete", "block": "b4"},
        {"op": "append", "markdown": "# Unlisted"},
    ]);
    original.edit(&ops(drift), &context).unwrap();
    for author in [None, Some("Legal")] {
        let mut document = original.clone();
        let batch = json!([{"op": "insert", "block": "b2", "markdown": "# New"}, {"op": "replace", "block": "b5", "with": "Fore"}]);
        attempt(&mut document, batch, author).unwrap();
        assert_eq!(listed(&document), ["One", "New", "Two", "Three", "Fore"]);
    }
}

#[test]
fn a_table_is_inserted_and_refreshed_as_a_tracked_change() {
    let folder = tempfile::tempdir().unwrap();
    let original = create("Front\n\n# One\n\n## Two\n\nFigure {#}: Map\n\nEnd");
    let insertions = [
        json!({"op": "toc", "block": "b1"}),
        json!({"op": "toc", "block": "b5"}),
        json!({"op": "toc", "block": "b1", "captions": "Figure"}),
        json!({"op": "toc", "block": "b5", "captions": "Figure"}),
        json!({"op": "insert", "block": "b1", "markdown": "[TOC]"}),
    ];
    for (index, op) in insertions.into_iter().enumerate() {
        let mut tracked = original.clone();
        assert!(!track(&mut tracked, op.clone())[0].changes.is_empty());
        keep(folder.path(), &index.to_string(), None, &tracked);
        assert_eq!(
            listed(&after(&tracked, json!({"op": "accept"}))),
            listed(&after(&original, op.clone())),
            "{op}"
        );
        let rejected = after(&tracked, json!({"op": "reject"}));
        assert_eq!(
            listing(&rejected, "blocks"),
            listing(&original, "blocks"),
            "{op}"
        );
        assert_eq!(fields(&rejected), fields(&original), "{op}");
    }
    check(folder.path());

    let mut tracked = original.clone();
    let ids = track(&mut tracked, json!({"op": "toc", "block": "b1"}))
        .remove(0)
        .changes;
    let accepted = after(&tracked, json!({"op": "accept", "ids": ids}));
    assert_eq!(listing(&accepted, "changes"), [""; 0]);

    let (stale, mut tracked) = (rule("toc-f"), rule("toc-f"));
    assert!(
        !track(&mut tracked, json!({"op": "toc"}))[0]
            .changes
            .is_empty()
    );
    assert_eq!(listed(&tracked), listed(&refreshed("toc-f")));
    assert_eq!(
        text(&after(&tracked, json!({"op": "reject"}))),
        text(&stale)
    );
}
