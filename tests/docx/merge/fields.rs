//! Word's own fields and regions.

use super::*;

/// A complex field. The pieces that are not XML are its own instruction.
pub fn nested(pieces: &[&str]) -> String {
    let code = pieces.iter().map(|it| {
        if it.starts_with('<') {
            (*it).to_owned()
        } else {
            format!(r#"<w:r><w:instrText xml:space="preserve">{it}</w:instrText></w:r>"#)
        }
    });
    field("@", "stale").replace(
        "<w:r><w:instrText>@</w:instrText></w:r>",
        &String::from_iter(code),
    )
}

#[test]
fn merge_fields_follow_their_switches() {
    for (code, value, shown) in [
        (
            r"First_Name \* Caps",
            json!("anna-lena MAY"),
            "Anna-Lena May",
        ),
        (
            r#""FIRST NAME" \b "Dear " \f "," \* MERGEFORMAT"#,
            json!("Al"),
            "Dear Al,",
        ),
        (r#"firstname \b "Dear ""#, json!(null), ""),
        (r"FirstName \#$#,##0.00", json!(1234.005), "$1,234.01"),
        (
            r"FirstName \* DollarText \* FirstCap",
            json!("21.5"),
            "Twenty-one and 50/100",
        ),
        (r"FirstName \* ROMAN", json!(14), "XIV"),
        (
            r#"FirstName \@ "dddd, MMM d""#,
            json!("30.11.2027"),
            "Tuesday, Nov 30",
        ),
    ] {
        let template = with_body(&p(&[&run("["), &merge_field(code), &run("]")]));
        assert_eq!(
            lines(&merged(&template, json!({"First Name": value}))),
            [format!("[{shown}]")]
        );
    }
    let address = with_body(&[p(&[&merge_field("a")]), p(&[&merge_field("b")]), p(&[])].concat());
    let body = xml(&merged(&address, json!({"a": "", "b": "Town"})), MAIN);
    assert_eq!(
        body.matches("<w:p>").count(),
        2,
        "only the emptied line goes"
    );
}

#[test]
fn conditions_nest_compare_numbers_and_span_paragraphs() {
    let inner = nested(&[
        "IF ",
        &merge_field("city"),
        "=\"B*\" \"near\" \"far, ",
        &merge_field("city"),
        "\"",
    ]);
    let outer = nested(&[
        "IF ",
        &merge_field("sum"),
        " &gt;= 100 \"Big",
        "</w:p><w:p>",
        "and ",
        &inner,
        "\" \"Small\" \\* MERGEFORMAT",
    ]);
    let template = with_body(&p(&[&run("It is "), &outer, &run(".")]));
    let shown = |sum, city| lines(&merged(&template, json!({"sum": sum, "city": city})));
    assert_eq!(shown("99", "Bonn"), ["It is Small."]);
    assert_eq!(shown("", "Bonn"), ["It is Small."]);
    assert_eq!(shown("100.00", "Bonn"), ["It is Big", "and near."]);
    assert_eq!(shown("1000", "\" \"x"), ["It is Big", "and far, \" \"x."]);

    let link = nested(&["HYPERLINK \"https://example.com/", &merge_field("id"), "\""]);
    let document = merged(&with_body(&p(&[&link])), json!({"id": "7"}));
    assert_eq!(markdown(&document).trim(), "[stale](https://example.com/7)");
}

#[test]
fn a_condition_compares_what_its_texts_stand_for() {
    for (test, value, shown) in [
        (" = ”F” ”yes” ”no”", "F", "yes"),
        (
            " = 12345678901234567891 yes no",
            "12345678901234567890",
            "no",
        ),
        (" &lt; -1.5 yes no", "-10", "yes"),
        (" &lt; 0.5 yes no", "-0.25", "yes"),
        (" = 0 yes no", "-0.00", "yes"),
        (" = \"True\" yes no", "TRUE", "yes"),
        (" = \"3/21/2027\" yes no", "2027-03-21", "yes"),
        (" = \"1.2.10\" yes no", "1.2.11", "no"),
    ] {
        let template = with_body(&p(&[&nested(&["IF ", &merge_field("M_1st_value"), test])]));
        assert_eq!(
            lines(&merged(&template, json!({"1st value": value}))),
            [shown],
            "{test}"
        );
    }
}

#[test]
fn regions_repeat_blocks_rows_and_words() {
    let (template, data) = orders();
    let expected = [
        "Order 1 of Al",
        "What\tCount",
        "Nut\t2: #a #b",
        "Bolt\t3:",
        "Order 2 of Al",
        "What\tCount",
    ];
    assert_eq!(lines(&merged(&template, data)), expected);
    let names = template
        .inspect()
        .unwrap()
        .fields
        .into_iter()
        .map(|it| it.name);
    assert!(Vec::from_iter(names).contains(&"Orders[].Items[].what".to_owned()));
}

#[test]
fn months_are_named_in_the_language_of_the_field() {
    let german = merge_field(r#"day \@ "d. MMMM""#)
        .replace("<w:r>", r#"<w:r><w:rPr><w:lang w:val="de-AT"/></w:rPr>"#);
    let template = with_body(&p(&[&german, &run(" {{ day|date('dddd', 'fr') }}")]));
    assert_eq!(
        lines(&merged(&template, json!({"day": "2027-03-01"}))),
        ["1. März lundi"]
    );
}

#[test]
fn a_merged_file_forgets_the_list_of_addresses() {
    let settings = r#"<w:mailMerge><w:query w:val="SELECT * FROM members"/></w:mailMerge><w:evenAndOddHeaders/>"#;
    let template = open(zip(&package_with(
        &p(&[&merge_field("a")]),
        &[("settings", settings)],
    )));
    let settings = xml(&merged(&template, json!({"a": 1})), "word/settings.xml");
    assert!(!settings.contains("members") && settings.contains("evenAndOddHeaders"));
}
