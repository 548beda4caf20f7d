//! Templates as Word's mail merge wizard makes them.

use super::fields::nested;
use super::*;

fn people() -> Vec<Value> {
    let person = |name: &str, photo, id| json!({"Name": name, "First Name": name.split(' ').next(), "Photo": photo, "Id": id});
    vec![
        person("Ada Oak", "red.png", "1"),
        person("Bo Elm", "blue.png", "2"),
        person("Cy Ash", "red.png", "3"),
    ]
}

fn named(names: &str) -> Vec<Value> {
    names.split(' ').map(|name| json!({"name": name})).collect()
}

/// The combined file, and the index and message of each record that failed.
fn try_all(template: &Document, records: &[Value]) -> (Option<Document>, Vec<(usize, String)>) {
    let files =
        ["red.png", "blue.png"].map(|name| (name.to_owned(), case(&format!("merge/{name}"))));
    let context = EditContext {
        images: &files.into(),
        ..EditContext::default()
    };
    let template = Template::new(template.clone(), MergeOptions::default()).unwrap();
    let (document, rejected) = template.combine(records, &context, None).unwrap();
    (
        document,
        rejected
            .into_iter()
            .map(|(index, error)| (index, error.message))
            .collect(),
    )
}

#[track_caller]
fn all(template: &Document, records: &[Value]) -> Document {
    let (document, rejected) = try_all(template, records);
    assert_eq!(rejected, []);
    document.unwrap()
}

fn sections(document: &Document) -> usize {
    xml(document, MAIN).matches("<w:sectPr").count()
}

fn with_settings(body: &str, settings: &str) -> Document {
    let settings = format!("<w:mailMerge>{settings}</w:mailMerge>");
    open(zip(&package_with(body, &[("settings", &settings)])))
}

fn with_query(clauses: &str) -> Document {
    let query = format!("SELECT * FROM `Sheet1$` {clauses}").replace('<', "&lt;");
    with_settings(
        &p(&[&merge_field("name")]),
        &format!(r#"<w:query w:val="{query}"/>"#),
    )
}

#[test]
fn labels_fill_each_sheet_and_leave_the_rest_blank() {
    let template = open_case("merge/labels.docx");
    let sheet = all(&template, &people());
    assert_eq!(lines(&sheet), ["Ada Oak\tBo Elm", "Cy Ash\t"]);
    assert_eq!(sections(&sheet), 1);
    for (names, sheets) in [("a b c d", 1), ("a b c d e", 2), ("a b c d e f g h i", 3)] {
        let document = all(&template, &named(names));
        assert_eq!(
            Vec::from_iter(text(&document).split_whitespace()).join(" "),
            names
        );
        assert_eq!(sections(&document), sheets);
    }
}

#[test]
fn a_bad_record_costs_only_its_own_label() {
    let mut records = named("a b c d e f g h i j");
    for index in [0, 2, 8, 9] {
        records[index] = json!({});
    }
    let (document, rejected) = try_all(&open_case("merge/labels.docx"), &records);
    let document = document.unwrap();
    let labels = text(&document);
    assert_eq!(
        Vec::from_iter(labels.split_whitespace()).join(" "),
        "b d e f g h"
    );
    assert_eq!(sections(&document), 2);
    let indexes = Vec::from_iter(rejected.iter().map(|(index, _)| *index));
    assert_eq!(indexes, [0, 2, 8, 9]);
    assert!(
        rejected[0].1.starts_with("{MERGEFIELD Name}"),
        "{rejected:?}"
    );

    // A picture is missed only when the sheet is built.
    let label = run("{{ name }}{{ photo|image }}");
    let template = with_body(&p(&[&label, &field("NEXT", ""), &label]));
    let mut records = people();
    records[0]["Photo"] = "none.png".into();
    let (document, rejected) = try_all(&template, &records);
    assert_eq!(lines(&document.unwrap()), ["Bo Elm", "Cy Ash"]);
    assert!(matches!(rejected[..], [(0, _)]), "{rejected:?}");
}

#[test]
fn jinja_tags_follow_next_and_are_left_out_of_a_label_without_a_record() {
    let label = run("[{{ name }}{% if n * 2 > 2 %}!{% endif %}]");
    let next = field("NEXT", "");
    let template = with_body(&p(&[&label, &next, &label, &next, &label]));
    let records = [
        json!({"name": "a", "n": "1"}),
        json!({"name": "b", "n": "2"}),
    ];
    assert_eq!(lines(&all(&template, &records)), ["[a][b!][]"]);
}

#[test]
fn records_are_skipped_joined_and_numbered_as_in_word() {
    let name = merge_field("name");
    let skip = nested(&["SKIPIF ", &name, " = \"x*\""]);
    let numbers = [
        field("MERGEREC", "0"),
        run("/"),
        field(r"MERGESEQ \* ROMAN", "0"),
    ]
    .concat();
    let template = with_body(&p(&[&skip, &name, &run(" "), &numbers]));
    assert_eq!(
        lines(&all(&template, &named("a xb c"))),
        ["a 1/I", "c 3/II"]
    );
    assert!(
        failure(&template, json!({"name": "x"}))
            .message
            .contains("SKIPIF leaves out")
    );

    let next = nested(&["NEXTIF ", &name, " &lt; \"c\""]);
    let template = with_body(&p(&[&name, &next, &run("+"), &name]));
    assert_eq!(
        lines(&all(&template, &named("a b c d"))),
        ["a+b", "c+c", "d+d"]
    );

    let within_if = nested(&["IF ", &name, " = a \"", &field("NEXT", ""), "\""]);
    let within_loop = [
        run("{% for x in xs %}"),
        field("NEXT", ""),
        run("{% endfor %}"),
    ]
    .concat();
    for misplaced in [within_if, within_loop] {
        let message = failure(&with_body(&p(&[&misplaced])), json!({})).message;
        assert!(message.contains("{NEXT}: it cannot be in"), "{message}");
    }
}

#[test]
fn the_filter_of_the_recipient_list_is_applied_or_is_a_mistake() {
    let template = open_case("merge/filtered.docx");
    let row = |name, optout| json!({"name": name, "line2": "", "optout": optout});
    let document = all(&template, &[row("A", "no"), row("B", "yes")]);
    // The template also asks for its blank lines to be kept.
    assert_eq!(text(&document), "Dear A\n\nEnd\n");
    let blanks = MergeOptions {
        blanks: true,
        ..MergeOptions::default()
    };
    let refused = try_with(&template, &json!({"name": "B"}), blanks)
        .err()
        .unwrap();
    assert!(refused.message.contains("by \"optout\""), "{refused}");

    let rows = [
        ("Émile", "Bonn", "9"),
        ("ada", "bonn", "10"),
        ("Zoe", "O'Fallon", ""),
        ("Bo", "", "100"),
    ];
    let rows = rows.map(|(name, town, sum)| json!({"name": name, "Home Town": town, "sum": sum}));
    for (clauses, expected) in [
        ("", "Émile ada Zoe Bo"),
        ("WHERE `Home Town` = 'BONN'", "Émile ada"),
        (
            "WHERE `Home Town` = 'B*' OR [Home Town] = 'O''Fallon'",
            "Zoe",
        ),
        ("WHERE `sum` < 10.5", "Émile ada"),
        (
            "WHERE ((Home_Town IS NULL ) OR (sum >= '10')) And name <> 'Bo'",
            "ada",
        ),
        (
            "WHERE `name` NOT LIKE '%o%' AND `sum` IS NOT NULL ORDER BY `sum` DESC ",
            "ada Émile",
        ),
        ("ORDER BY `name` ASC", "ada Bo Émile Zoe"),
        ("ORDER BY `Home Town` DESC, `sum` DESC", "Zoe ada Émile Bo"),
    ] {
        assert_eq!(
            lines(&all(&with_query(clauses), &rows)).join(" "),
            expected,
            "{clauses}"
        );
    }
    for clauses in [
        "WHERE Year(`due`) = 2027",
        "WHERE `a` IN (1, 2)",
        "WHERE (`a` = 1",
        "WHERE `a` = `b`",
    ] {
        let message = failure(&with_query(clauses), json!({})).message;
        assert!(
            message.contains("has a mistake: the list of recipients"),
            "{message}"
        );
    }
}

#[test]
fn recipients_that_were_unticked_in_word_are_a_mistake() {
    let settings = r#"<w:mailMerge><w:odso><w:recipientData r:id="a"/></w:odso></w:mailMerge>"#;
    let mut parts = package_with(&p(&[&merge_field("name")]), &[("settings", settings)]);
    let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
    let link = format!(
        r#"<Relationships xmlns="{namespace}"><Relationship Id="a" Type="{R}/recipientData" Target="r.xml"/></Relationships>"#
    );
    parts.insert("word/_rels/settings.xml.rels".into(), link.into());
    for (tick, mistakes) in [(1, 0), (0, 1)] {
        let list = format!(
            r#"<e:recipients xmlns:e="http://schemas.microsoft.com/office/word/2006/wordml"><e:recipientData><e:active e:val="{tick}"/></e:recipientData></e:recipients>"#
        );
        parts.insert("word/r.xml".into(), list.into());
        assert_eq!(
            open(zip(&parts)).inspect().unwrap().mistakes.len(),
            mistakes
        );
    }
}

#[test]
fn a_directory_is_one_table_in_one_section() {
    let body = table(&[&[&p(&[&merge_field("name")])]]) + "<w:sectPr/>";
    let template = with_settings(&body, r#"<w:mainDocumentType w:val="catalog"/>"#);
    let document = all(&template, &named("a b c"));
    assert_eq!(lines(&document), ["a", "b", "c"]);
    assert_eq!(sections(&document), 1);
    assert_eq!(xml(&document, MAIN).matches("</w:tbl><w:tbl>").count(), 2);
}

#[test]
fn a_greeting_has_the_name_or_else_its_fallback() {
    let template = open_case("merge/greeting.docx");
    assert_eq!(
        lines(&merged(&template, people().remove(0))),
        ["Dear Ada,", "Ada Oak"]
    );
    let nameless = json!({"Name": "Acme", "First Name": ""});
    assert_eq!(lines(&merged(&template, nameless))[0], "Dear Sir or Madam,");
    assert!(
        failure(&template, json!({"Name": "A"}))
            .message
            .contains("no value for \"First Name\"")
    );

    let formal = with_body(&p(&[&field("GREETINGLINE", "")]));
    for (title, surname, expected) in [
        ("Dr", "Oak", "Dear Dr Oak,"),
        ("", "Oak", "Dear Oak,"),
        ("Dr", "", "Dear Sir or Madam,"),
    ] {
        assert_eq!(
            lines(&merged(
                &formal,
                json!({"title": title, "surname": surname})
            )),
            [expected]
        );
    }
}

#[test]
fn an_address_block_has_a_paragraph_for_each_line_that_is_not_blank() {
    let format = "&lt;&lt;_FIRST0_>>&lt;&lt; _LAST0_>>\n&lt;&lt;_COMPANY_\n>>&lt;&lt;_STREET1_\n>>\
        &lt;&lt;_CITY_>>&lt;&lt;, _STATE_>>&lt;&lt; _POSTAL_>>&lt;&lt;\n_COUNTRY_>>";
    let block = field(
        &format!(r#"ADDRESSBLOCK \f "{format}" \l 1033 \c 2 \e "United States" \d"#),
        "«AddressBlock»",
    );
    let body = p(&[r#"<w:pPr><w:ind w:left="95"/></w:pPr>"#, &block]);
    let mut record = json!({"First_Name": "Ada", "Surname": "Oak", "Company": "", "Address Line 1": "1 Main St",
        "City": "Salem", "State": "OR", "ZIP": "97301", "Country": "United States"});
    let document = merged(&with_body(&body), record.clone());
    assert_eq!(
        lines(&document),
        ["Ada Oak", "1 Main St", "Salem, OR 97301"]
    );
    assert_eq!(
        xml(&document, MAIN)
            .matches(r#"<w:ind w:left="95"/>"#)
            .count(),
        3
    );

    (record["Country"], record["City"], record["Firma"]) =
        ("Canada".into(), "".into(), "Acme".into());
    let matched = r#"<w:odso><w:fieldMapData><w:name w:val="Firma"/><w:mappedName w:val="Company"/></w:fieldMapData></w:odso>"#;
    let template = with_settings(
        &(body.clone() + &p(&[&merge_field(r"Company \m")])),
        matched,
    );
    assert_eq!(
        lines(&merged(&template, record.clone())),
        ["Ada Oak", "Acme", "1 Main St", "OR 97301", "Canada", "Acme"]
    );

    record.as_object_mut().unwrap().remove("ZIP");
    assert!(
        failure(&with_body(&body), record)
            .message
            .contains("no value for \"Postal Code\"")
    );
}

#[test]
fn questions_are_answered_from_the_data() {
    let reference = field(r"REF discount \# 0.0", "old");
    let body = [
        p(&[&field(r#"ASK discount "How much off?" \d "5" \o"#, "old")]),
        p(&[
            &reference,
            &run(" "),
            &nested(&["IF ", &field("discount", "old"), " > 9 big small"]),
        ]),
        p(&[&field(r#"FILLIN "Who signs?""#, "old")]),
    ];
    let template = with_body(&body.concat());
    let shown = |record| lines(&merged(&template, record));
    assert_eq!(
        shown(json!({"Discount": "10", "who signs": "Al"})),
        ["10.0 big", "Al"]
    );
    assert_eq!(shown(json!({"who_signs": "Al"})), ["5.0 small", "Al"]);
    assert!(
        failure(&template, json!({}))
            .message
            .contains("no value for \"Who signs?\"")
    );
}

#[test]
fn each_record_has_its_own_picture() {
    let template = open_case("merge/includepicture.docx");
    let document = all(&template, &people());
    let (parts, body) = (saved(&document), xml(&document, MAIN));
    let relations = document.package.relations(MAIN).unwrap();
    let file = |id: &String| parts[&format!("word/{}", relations.get(id).unwrap().target)].clone();
    let shown = Vec::from_iter(values_after(&body, "r:embed=").iter().map(file));
    assert_eq!(
        shown,
        ["red", "blue", "red"].map(|name| case(&format!("merge/{name}.png")))
    );
    assert!(!body.contains("INCLUDEPICTURE") && !parts.contains_key("word/media/a.png"));
    // The placeholder's width, to the nearest twip.
    assert_eq!(
        body.matches(r#"extent cx="719455""#).count()
            + body.matches(r#"extent cx="720090""#).count(),
        3
    );

    let path = nested(&[r#"IF TRUE "C:\\Photos\\"#, &merge_field("id"), ".png\""]);
    let template = with_body(&p(&[
        &run("x"),
        &nested(&["INCLUDEPICTURE ", &path, r" \d"]),
    ]));
    let pictures = |id| {
        xml(&merged(&template, json!({"id": id})), MAIN)
            .matches("<w:drawing")
            .count()
    };
    assert_eq!([pictures("logo"), pictures("")], [1, 0]);
    assert!(
        failure(&template, json!({"id": "none"}))
            .message
            .contains("no image \"none.png\"")
    );
}

#[test]
fn a_number_is_not_compared_with_a_date() {
    let record = |due| json!({"name": "Ada Oak", "amount": "5", "due": due});
    let template = open_case("merge/bill-if.docx");
    let message = failure(&template, record("46467")).message;
    assert!(
        message.contains("«due»") && message.contains("\"46467\" is not a date"),
        "{message}"
    );
    assert_eq!(
        lines(&merged(&template, record("2027-03-21"))),
        ["Ada Oak|small|late"]
    );
    for test in ["due < '2027-04-30'", "today > due"] {
        let message = failure(&typed(&[&format!("{{{{ {test} }}}}")]), record("46467")).message;
        assert!(message.contains("\"46467\" is not a date"), "{message}");
    }
}

#[test]
fn tags_fill_links_and_watermarks() {
    let addresses = |document: &Document| {
        let relations = document.package.relations(MAIN).unwrap();
        let ids = values_after(&xml(document, MAIN), "<w:hyperlink r:id=");
        Vec::from_iter(
            ids.iter()
                .map(|id| relations.get(id).unwrap().target.clone()),
        )
    };
    let document = all(
        &open_case("merge/link-tag.docx"),
        &[json!({"Id": "a/b ü&?#"}), json!({"Id": 2})],
    );
    assert_eq!(
        addresses(&document),
        [
            "https://pay.example/a%2Fb%20%C3%BC%26%3F%23",
            "https://pay.example/2"
        ]
    );
    assert!(!xml(&document, "word/_rels/document.xml.rels").contains("%7b"));

    let template = create(
        "{% for x in xs %}[a](mailto:{{x.mail}}?subject={{x.mail}}) [b]({{x.site}}/%2F){% endfor %}",
    );
    let record = |site| json!({"xs": [{"mail": "a@b.example", "site": site}]});
    let document = merged(&template, record("https://b.example/?a=1"));
    assert_eq!(
        addresses(&document),
        [
            "mailto:a@b.example?subject=a%40b.example",
            "https://b.example/?a=1/%2F"
        ]
    );
    assert!(
        failure(&template, record("javascript:x"))
            .message
            .contains("is no address")
    );

    let link = field(
        r#"HYPERLINK "https://pay.example/%7b%7b%20id%20%7d%7d""#,
        "Pay",
    );
    let document = merged(&with_body(&p(&[&link])), json!({"id": "a b"}));
    assert_eq!(
        markdown(&document).trim(),
        "[Pay](https://pay.example/a%20b)"
    );

    let records = [json!({"Name": "Ada & \"Oak\""}), json!({"Name": "Bo"})];
    let parts = saved(&all(&open_case("merge/watermark-tag.docx"), &records));
    let headers = parts
        .iter()
        .filter(|(name, _)| name.starts_with("word/header"));
    let mut marks = Vec::from_iter(
        headers.flat_map(|(_, xml)| values_after(str::from_utf8(xml).unwrap(), " string=")),
    );
    marks.sort();
    assert_eq!(marks, ["Ada &amp; &quot;Oak&quot;", "Bo"]);
}

#[test]
fn what_the_wizard_s_templates_give_is_valid() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "labels",
        "greeting",
        "includepicture",
        "link-tag",
        "watermark-tag",
    ] {
        let template = case(&format!("merge/{name}.docx"));
        keep(
            folder.path(),
            name,
            Some(&template),
            &all(&open(template.clone()), &people()),
        );
    }
    let codes = with_body(&p(&[
        &field(r"MERGEBARCODE Id CODE128 \t", ""),
        &run("{{ Name|qr }}"),
    ]));
    let document = all(&codes, &people());
    keep(
        folder.path(),
        "codes",
        Some(&case("minimal.docx")),
        &document.with_barcode_pictures().unwrap(),
    );
    check(folder.path());
}

#[test]
fn tags_fill_the_descriptions_of_pictures() {
    let red = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, case("merge/red.png"));
    let template = create(&format!(
        "![Seal of {{{{ name }}}}](data:image/png;base64,{red})"
    ));
    let main = xml(&all(&template, &named("A&B Cy")), MAIN);
    let mut descriptions = values_after(&main, " descr=");
    descriptions.dedup();
    assert_eq!(descriptions, ["Seal of A&amp;B", "Seal of Cy"]);
}
