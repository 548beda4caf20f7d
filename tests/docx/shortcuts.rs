//! An operation that reads only a part of the document does what reading all of it would.

use docx::Document;
use fastrand::Rng;
use regex::Regex;
use serde_json::{Value, json};

use crate::files::*;
use crate::operations::{TRACKABLE, Targets, UNPROTECTING, any_of};
use crate::properties::starts;

/// The same document, without anything that it remembers.
fn cold(document: &Document) -> Document {
    Document::from_snapshot(document.to_snapshot().unwrap()).unwrap()
}

/// Long enough to be searched in stretches, with lines and fields that cross them.
fn long_document() -> Document {
    let mark = |kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#);
    let with_mark = |properties: &str, text: &str| {
        format!(
            "<w:p><w:pPr><w:rPr>{properties}</w:rPr></w:pPr>{}</w:p>",
            run(text)
        )
    };
    let plain = |name: &str, count| {
        String::from_iter((0..count).map(|n| paragraph(&format!("{name}\u{A0}{n} ‘Größe’"))))
    };
    let rows = (0..20).map(|n| {
        format!(
            "<w:tr><w:tc>{}</w:tc></w:tr>",
            paragraph(&format!("row {n} cell"))
        )
    });
    let joined = (0..10).map(|n| {
        with_mark(
            &format!(r#"<w:del w:id="{n}" w:author="Al"/>"#),
            &format!("half{n}"),
        )
    });
    let body = [
        plain("first", 7),
        String::from_iter(joined),
        format!(
            "<w:sdt><w:sdtContent>{}{}</w:sdtContent></w:sdt>",
            plain("inner", 11),
            with_mark("<w:vanish/>", "runs")
        ),
        plain("on", 5),
        format!(
            "<w:tbl><w:tblPr/><w:tblGrid/>{}</w:tbl>",
            String::from_iter(rows)
        ),
        format!(
            "<w:p>{}<w:r><w:instrText>IF 1 = 1 </w:instrText></w:r></w:p>",
            mark("begin")
        ),
        plain("code", 9),
        format!(
            "<w:p>{}{}{}</w:p>",
            mark("separate"),
            run("result"),
            mark("end")
        ),
        plain("last", 9),
    ];
    with_body(&body.concat())
}

fn outcome(document: &mut Document, op: &Value) -> Result<(usize, String), docx::ErrorKind> {
    let edited = attempt(document, op.clone(), None).map_err(|error| error.kind)?;
    let parts = saved(document).into_values();
    let all = String::from_iter(parts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    // The free numbers for changes may differ.
    let numbers = Regex::new(r#"id="\d+""#).unwrap();
    Ok((
        edited.results[0].count,
        numbers.replace_all(&all, "").into_owned(),
    ))
}

/// An expression is always looked for in the whole document.
#[test]
fn a_text_is_found_wherever_the_same_expression_is() {
    let mut found = 0;
    let documents = starts().into_iter().map(|(_, document)| document);
    for (seed, mut hot) in
        (0..).zip(documents.chain([long_document(), long_document(), long_document()]))
    {
        let mut random = Rng::with_seed(seed);
        for _ in 0..12 {
            let kind = any_of(UNPROTECTING, &mut random);
            let op = Targets::of(&hot).ops(&mut random, kind).into();
            // What fails is rolled back, which the index has to follow too.
            attempt(&mut hot, op, random.bool().then_some("Legal")).ok();

            let shown = text(&hot);
            let lines = Vec::from_iter(shown.split(['\n', '\t']).filter(|line| line.len() > 8));
            let Some(line) = random.choice(lines) else {
                continue;
            };
            let start = random.usize(..line.chars().count().saturating_sub(4).max(1));
            let find = String::from_iter(line.chars().skip(start).take(random.usize(4..12)));
            let (ignore_case, occurrence) =
                (random.bool(), random.bool().then(|| random.usize(1..3)));
            let find = if ignore_case {
                find.to_ascii_uppercase()
            } else {
                find
            };
            let op = |find: &str, regex| {
                json!({
                    "op": "format", "find": find, "regex": regex, "exact": true, "ignore_case": ignore_case,
                    "all": occurrence.is_none(), "occurrence": occurrence, "format": {"color": "red"},
                })
            };
            let expected = outcome(&mut cold(&hot), &op(&regex::escape(&find), true));
            assert!(
                outcome(&mut hot, &op(&find, false)) == expected,
                "seed {seed}: {find:?}"
            );
            found += usize::from(expected.is_ok());
        }
    }
    assert!(found > 50, "{found}");
}

#[test]
fn a_text_is_found_across_stretches_and_after_a_style_has_changed() {
    let mut document = long_document();
    for find in [
        "half0half1half2",
        "half9inner 0 'Größe'",
        "runson 0",
        "row 13 cell",
    ] {
        apply(
            &mut document,
            json!({"op": "format", "find": find, "format": {"bold": true}}),
        );
    }
    assert!(
        refusal(
            &mut document,
            json!({"op": "delete", "find": "code 4"}),
            None
        )
        .contains("does not occur")
    );

    let style = r#"<w:style w:type="paragraph" w:styleId="S"><w:name w:val="Secret"/><w:rPr><w:vanish/></w:rPr></w:style>
        <w:style w:type="paragraph" w:styleId="T"><w:name w:val="Child"/><w:basedOn w:val="S"/></w:style>"#;
    let body = format!(
        r#"<w:p><w:pPr><w:pStyle w:val="T"/></w:pPr>{}</w:p>"#,
        run("Hidden words")
    );
    let mut document = open(zip(&package_with(&body, &[("styles", style)])));
    let delete = json!({"op": "delete", "find": "Hidden "});
    refusal(&mut document, delete.clone(), None);
    apply(
        &mut document,
        json!([{"op": "style", "name": "Secret", "delete": true}, delete]),
    );
    assert_eq!(text(&document), "words\n");
}

/// The changes of an author are always looked for in the whole document.
#[test]
fn changes_named_by_id_are_resolved_as_those_named_by_author_are() {
    let own = Regex::new(r#"<w:\w+ [^>]*w:author="Sales"[^>]*>"#).unwrap();
    let number = Regex::new(r#"w:id="(\d+)""#).unwrap();
    let mut compared = 0;
    let documents = starts().into_iter().map(|(_, document)| document);
    let documents = Vec::from_iter(documents.chain([long_document()]));
    for (seed, mut document) in (0..).zip(vec![documents; 8].concat()) {
        let mut random = Rng::with_seed(seed);
        let targets = Targets::of(&document);
        for author in ["Legal", "Sales", "Sales", "Legal", "Sales"] {
            let kind = any_of(&[TRACKABLE, &["delete a range"]].concat(), &mut random);
            let ops = targets.ops(&mut random, kind).into();
            attempt(&mut document, ops, Some(author)).ok();
        }
        let all = crate::scrub::everything(&document);
        let changes = own.find_iter(&all).map(|found| found.as_str());
        let changes = changes.filter(|tag| !tag.contains("RangeStart"));
        let ids = Vec::from_iter(
            changes.map(|tag| number.captures(tag).unwrap()[1].parse::<i64>().unwrap()),
        );
        if ids.is_empty() {
            continue;
        }
        for op in ["accept", "reject"] {
            let by_id = after(&document, json!({"op": op, "ids": ids}));
            let by_author = after(&document, json!({"op": op, "author": "Sales"}));
            if all.contains("txbxContent") {
                // The second copy of a text box is written anew, with other numbers.
                assert_eq!(markdown(&by_id), markdown(&by_author), "seed {seed}: {op}");
            } else {
                assert_eq!(
                    crate::scrub::everything(&by_id),
                    crate::scrub::everything(&by_author),
                    "seed {seed}: {op}"
                );
            }
            compared += 1;
        }
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn a_picture_goes_at_the_end_of_the_batch_unless_it_is_used_again() {
    let mut document = create("Text");
    let made = apply(
        &mut document,
        json!({"op": "append", "markdown": "![](logo.png)"}),
    );
    let has_picture =
        |document: &Document| saved(document).keys().any(|name| name.ends_with(".png"));
    let delete = json!({"op": "delete", "block": made[0].blocks[0]});
    let again = json!({"op": "append", "markdown": markdown(&document)});
    assert!(has_picture(&after(&document, json!([delete, again]))));
    assert!(!has_picture(&after(
        &document,
        json!([delete, {"op": "append", "markdown": "End"}])
    )));
}
