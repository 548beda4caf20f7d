//! Templates: Word's fields, Jinja tags and controls, merged singly and combined.

use std::collections::HashSet;

use docworker::document::merge::{DateOrder, DecimalMark, MergeOptions, Template};
use docworker::document::{Document, EditContext, Error, ErrorKind};
use serde_json::{Value, json};

use crate::files::*;
use crate::parts::case;
use crate::validity::{check, keep};

fn try_with(template: &Document, data: &Value, options: MergeOptions) -> Result<Document, Error> {
    let images = &[("logo.png".to_owned(), png(40, 20))].into();
    let context = EditContext {
        images,
        ..EditContext::default()
    };
    Template::new(template.clone(), options)?.merge(data, &context)
}

#[track_caller]
fn merged(template: &Document, data: Value) -> Document {
    try_with(template, &data, MergeOptions::default()).unwrap()
}

#[track_caller]
fn failure(template: &Document, data: Value) -> Error {
    try_with(template, &data, MergeOptions::default())
        .err()
        .expect("it merged")
}

fn lines(document: &Document) -> Vec<String> {
    text(document)
        .lines()
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

fn typed(paragraphs: &[&str]) -> Document {
    let escaped = paragraphs
        .iter()
        .map(|it| paragraph(&it.replace('<', "&lt;")));
    with_body(&String::from_iter(escaped))
}

fn merge_field(code: &str) -> String {
    field(&format!("MERGEFIELD {code}"), "«field»")
}

fn p(content: &[&str]) -> String {
    format!("<w:p>{}</w:p>", content.concat())
}

/// A complex field. The pieces that are not XML are its own instruction.
fn nested(pieces: &[&str]) -> String {
    let code = pieces.iter().map(|it| match it.starts_with('<') {
        true => (*it).to_owned(),
        false => format!(r#"<w:r><w:instrText xml:space="preserve">{it}</w:instrText></w:r>"#),
    });
    field("@", "stale").replace(
        "<w:r><w:instrText>@</w:instrText></w:r>",
        &String::from_iter(code),
    )
}

fn table(rows: &[&[&str]]) -> String {
    let row = |cells: &&[&str]| {
        format!(
            "<w:tr>{}</w:tr>",
            String::from_iter(cells.iter().map(|it| format!("<w:tc>{it}</w:tc>")))
        )
    };
    let grid = r#"<w:gridCol w:w="2000"/>"#.repeat(rows[0].len());
    format!(
        "<w:tbl><w:tblPr/><w:tblGrid>{grid}</w:tblGrid>{}</w:tbl><w:p/>",
        String::from_iter(rows.iter().map(row))
    )
}

fn values_after(xml: &str, opening: &str) -> Vec<String> {
    let values = xml
        .split(opening)
        .skip(1)
        .map(|it| it.split('"').nth(1).unwrap().to_owned());
    values.collect()
}

fn invoice() -> Value {
    serde_json::from_slice(&case("invoice.json")).unwrap()
}

#[test]
fn the_invoice_keeps_values_as_text_and_repeats_with_fresh_ids() {
    let document = merged(&open_case("invoice-template.docx"), invoice());
    let shown = text(&document);
    assert_eq!(shown.matches("R&D <b>Labs</b>").count(), 2, "{shown}");
    assert!(xml(&document, "word/footer1.xml").contains("R&amp;D &lt;b&gt;Labs&lt;/b&gt;"));
    let body = xml(&document, MAIN);
    assert_eq!(body.matches("<w:tr>").count(), 3);
    assert!(body.contains("Bolts</w:t><w:br/>") && shown.contains("{{ not a tag }}"));
    assert_eq!(shown.matches("1. Unload\n2. Sign").count(), 2, "{shown}");
    assert_eq!(
        body.matches("South</w:t>").count(),
        3,
        "the line, and both copies of its box"
    );
    let ids = HashSet::<_>::from_iter(
        body.split("<wp:docPr")
            .skip(1)
            .map(|it| values_after(it, " id=").remove(0)),
    );
    assert_eq!(ids.len(), 2);
}

#[test]
fn parts_and_paragraphs_without_tags_keep_their_bytes() {
    let still = "<w:p  w:rsidR='00AA'><w:r><w:t>Still</w:t></w:r><!-- note --></w:p>";
    let template = open(zip(&package_with(
        &(paragraph("{{ a }}") + still),
        &[("styles", "")],
    )));
    let (before, after) = (
        saved(&template),
        saved(&merged(&template, json!({"a": "b"}))),
    );
    assert!(String::from_utf8_lossy(&after[MAIN]).contains(still));
    assert!(
        before
            .iter()
            .all(|(name, bytes)| name == MAIN || after[name] == *bytes)
    );
    for name in [
        "every-story.docx",
        "tracked.docx",
        "commented.docx",
        "clauses.docx",
    ] {
        let template = open_case(name);
        assert!(
            saved(&merged(&template, json!({}))) == saved(&template),
            "{name}"
        );
    }
}

#[test]
fn a_tag_works_wherever_word_has_split_it() {
    let source = "A {% if n > 1 %}{{ name|default(“none”)|upper }}{% endif %}{# no #} {_{ z";
    let characters = Vec::from_iter(source.chars());
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..50 {
        let mut body = String::new();
        let mut rest = &characters[..];
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(random.usize(1..=rest.len().min(7)));
            body += &run(&String::from_iter(piece));
            body += ["", r#"<w:proofErr w:type="spellStart"/>"#][random.usize(..2)];
        }
        assert_eq!(
            lines(&merged(&with_body(&p(&[&body])), json!({"n": 2}))),
            ["A NONE {{ z"]
        );
    }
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

fn orders() -> (Document, Value) {
    let mark = |code| merge_field(code);
    let tags = p(&[
        &mark("qty"),
        &run(":"),
        &mark("TableStart:Tags"),
        &run(" #"),
        &mark("tags"),
        &mark("TableEnd:Tags"),
        &mark("TableEnd:items"),
    ]);
    let body = [
        p(&[&mark("TableStart:Orders")]),
        p(&[
            &run("Order "),
            &mark("id"),
            &run(" of "),
            &mark("customer.name"),
        ]),
        table(&[
            &[&paragraph("What"), &paragraph("Count")],
            &[&p(&[&mark("TableStart:Items"), &mark("what")]), &tags],
        ]),
        p(&[&mark("TableEnd:Orders")]),
    ];
    let items = json!([{"what": "Nut", "qty": 2, "tags": ["a", "b"]}, {"what": "Bolt", "qty": 3, "tags": []}]);
    let data = json!({"customer": {"name": "Al"}, "orders": [{"id": 1, "items": items}, {"id": 2, "items": []}]});
    (with_body(&body.concat()), data)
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
fn a_missing_value_is_named_unless_blanks_are_chosen() {
    let blanks = MergeOptions {
        blanks: true,
        ..MergeOptions::default()
    };
    for (template, name) in [
        (typed(&["a{{ who.name }}"]), "who.name"),
        (typed(&["a{{ total|number('0.00') }}"]), "total"),
        (typed(&["a{% if paid %}b{% endif %}"]), "paid"),
        (typed(&["a{% for x in lines %}b{% endfor %}"]), "lines"),
        (with_body(&p(&[&run("a"), &merge_field("Town")])), "Town"),
    ] {
        let data = json!({"who": {}});
        let message = failure(&template, data.clone()).message;
        assert!(
            message.contains(&format!("no value for \"{name}\"")),
            "{message}"
        );
        assert_eq!(lines(&try_with(&template, &data, blanks).unwrap()), ["a"]);
    }
}

#[test]
fn what_could_be_read_two_ways_is_refused_until_an_option_settles_it() {
    let template = typed(&["{{ due|date('d MMMM') }}", "{{ sum|number('0.0') }}"]);
    let data = json!({"due": "01/02/2027", "sum": "1.250"});
    let mut options = MergeOptions::default();
    let message = |options| try_with(&template, &data, options).err().unwrap().message;
    assert!(message(options).starts_with("{{ due") && message(options).contains("date-order"));
    options.date_order = Some(DateOrder::Mdy);
    assert!(message(options).starts_with("{{ sum") && message(options).contains("decimal"));
    options.decimal = Some(DecimalMark::Comma);
    assert_eq!(
        lines(&try_with(&template, &data, options).unwrap()),
        ["2 January", "1250.0"]
    );
}

#[test]
fn cells_of_text_are_numbers_in_arithmetic_and_comparisons() {
    let template = typed(&[
        "{{ qty * price }} {{ qty + qty }} {{ qty > 100 }} {{ zip + ' ' + qty }} {{ zip == '01067' }}",
    ]);
    let data = json!({"qty": "20", "price": "1,5", "zip": "01067"});
    assert_eq!(
        lines(&merged(&template, data)),
        ["30.0 40 False 01067 20 True"]
    );
    assert!(
        failure(&typed(&["{{ qty > 1 }}"]), json!({"qty": "many"}))
            .message
            .contains("not a number")
    );
}

#[test]
fn a_cell_of_text_counts_as_what_excel_saved_it_from() {
    let data = json!({
        "a": "0,1", "b": 0.2, "qty": "3", "price": "19,99", "sum": "1,234.56", "rate": "19%", "blank": "",
        "paid": "FALSE", "off": "0.00", "member": "No", "due": "21.03.2027", "sent": "2027-02-28", "noise": 0.1 + 0.2,
    });
    for (tags, shown) in [
        (
            "{{ a + b }} {{ qty * price }} {{ 100.1 - 100 }}",
            "0.3 59.97 0.1",
        ),
        (
            "{{ qty|default(0) * 2 }} {{ qty|trim > 10 }} {{ 10 < qty|default(0) }}",
            "6 False False",
        ),
        (
            "{{ sum|float }} {{ price|round(1) }} {{ qty|string + qty|string }}",
            "1234.56 20.0 33",
        ),
        (
            "{{ rate }} {{ 200 * rate }} {{ rate|number('0.0 %') }} {{ b|number('0%') }}",
            "19% 38.0 19.0 % 20%",
        ),
        (
            "{% if paid or (off) %}1{% elif not paid and qty %}2{% endif %}",
            "2",
        ),
        (
            "{{ 1 if paid|default(true) else off }} {{ blank or paid }}",
            "0.00 FALSE",
        ),
        (
            "{{ due > sent }} {{ due < '2027-01-01' }} {{ due <= '21 March 2027' }}",
            "True False True",
        ),
        (
            "{{ '%.1f'|format(price) }} {{ '%s'|format(price) }} {{ [qty, 100]|max }}",
            "20.0 19,99 100",
        ),
        ("{{ blank < qty }} {{ sent >= '2027' }}", "True True"),
        (
            "{{ due|date('dd/mm/yyyy') }} {{ due|date('%a %B %%B', 'de') }}",
            "21/03/2027 Son März %B",
        ),
    ] {
        assert_eq!(lines(&merged(&typed(&[tags]), data.clone())), [shown]);
    }
    for (tags, cause) in [
        ("{% if member %}a{% endif %}", "add |yes"),
        ("{{ price|number('N2') }}", "no picture"),
    ] {
        let message = failure(&typed(&[tags]), data.clone()).message;
        assert!(message.contains(cause), "{message}");
    }
    let fields = ["noise", r"rate \# 0%"].map(|it| p(&[&merge_field(it)]));
    assert_eq!(
        lines(&merged(&with_body(&fields.concat()), data)),
        ["0.3", "19%"]
    );
}

#[test]
fn all_mistakes_are_reported_at_once_with_their_text() {
    let typed = [
        "One {{ a b }} here",
        "Two {{ a|nosuch }}",
        "Three {{ open",
        "{% endfor %} four",
        "{%tr if a %} five",
    ];
    let fields =
        ["TableStart:Lines", r"a \* Sideways"].map(|it| p(&[&run("Six "), &merge_field(it)]));
    let template = with_body(&(typed.map(paragraph).concat() + &fields.concat()));
    let mistakes = Vec::from_iter(
        template
            .inspect()
            .unwrap()
            .mistakes
            .iter()
            .map(ToString::to_string),
    );
    for (cause, near) in [
        ("{{ a b }}", "One"),
        ("no filter \"nosuch\"", "Two"),
        ("no }}", "Three"),
        ("no for", "four"),
        ("in a table", "five"),
        ("no endif", "five"),
        ("no TableEnd", "Six"),
        ("Sideways is not", "Six"),
    ] {
        assert!(
            mistakes
                .iter()
                .any(|it| it.contains(cause) && it.contains(near)),
            "{cause} in {mistakes:#?}"
        );
    }
    assert!(
        failure(&template, json!({}))
            .message
            .starts_with("the template has 8 mistakes")
    );
}

#[test]
fn a_tag_in_the_address_of_a_link_is_a_mistake() {
    let template = create("Pay [invoice {{ id }}](https://example.com/%7b%7bid%7d%7d) now");
    let message = failure(&template, json!({"id": 1})).message;
    assert!(
        message.contains("https://example.com/{{id}}: a link's address"),
        "{message}"
    );
}

#[test]
fn a_macro_writes_in_the_cell_that_calls_it() {
    let definition = p(&[
        &run("{% macro pair(a) %}("),
        &run("twice "),
        &run("{{ a }}){% endmacro %}"),
    ]);
    let template = with_body(
        &(definition + &table(&[&[&paragraph("{{ pair(1) }}!"), &paragraph("{{ pair(2) }}")]])),
    );
    assert_eq!(
        lines(&merged(&template, json!({}))),
        ["(twice 1)!\t(twice 2)"]
    );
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

#[test]
fn controls_around_blocks_repeat_or_keep_their_own_text() {
    let control = |properties: &str, content: &str| {
        format!(
            r#"<w:sdt xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml"><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"#
        )
    };
    let name = control(
        r#"<w:alias w:val="Name"/><w:showingPlcHdr/>"#,
        &(paragraph("Type") + &paragraph("here")),
    );
    let item = control("<w15:repeatingSectionItem/>", &name);
    let body = control(
        r#"<w:tag w:val="people"/><w15:repeatingSection/>"#,
        &item.repeat(2),
    ) + &control(r#"<w:tag w:val="terms"/>"#, &paragraph("Net 30"));
    let people = json!({"people": [{"name": "Al"}, {"name": "Bo"}, {"name": "Cy"}]});
    assert_eq!(
        lines(&merged(&with_body(&body), people)),
        ["Al", "Bo", "Cy", "Net 30"]
    );
    assert!(
        failure(&with_body(&body), json!({"people": [{}]}))
            .message
            .contains("\"Name\"")
    );
}

#[test]
fn evaluation_is_bounded() {
    for source in [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
    ] {
        assert_eq!(
            failure(&typed(&[source]), json!({})).kind,
            ErrorKind::TooLarge
        );
    }
}

#[test]
fn a_loop_that_makes_the_items_counts_on() {
    let template = create("{%p for x in xs %}\n\n1. {{ x }}\n\nAbout it\n\n{%p endfor %}");
    assert_eq!(
        lines(&merged(&template, json!({"xs": ["a", "b"]}))),
        ["1. a", "About it", "2. b", "About it"]
    );
}

/// A template that has everything which must be unique within a loop, and a header with a tag.
fn rich() -> (Document, Value) {
    let mut template = create(
        "{%p for x in xs %}\n\nPart {{ x }}[^1] [back](#part) {{ logo|image(width='1cm') }}\n\n1. One\n2. Two\n\n{%p endfor %}\n\n\
         Note: {{ note|markdown }}\n\n{{p more|markdown }}\n\n[^1]: On {{ x }}",
    );
    apply(
        &mut template,
        json!([
            {"op": "format", "find": "Part", "bookmark": "part"},
            {"op": "comment", "find": "One", "text": "Once", "author": "Editor"},
            {"op": "page", "header": "For {{ who }} {{ logo|image }}", "footer": "{page} of {pages}"},
            {"op": "properties", "title": "To {{ who }}"},
        ]),
    );
    (
        template,
        json!({"who": "Al", "xs": ["a", "b"], "logo": "logo.png", "note": "**bold**", "more": "# Title\n\n- {{ x }}"}),
    )
}

#[test]
fn repeated_notes_bookmarks_and_pictures_are_each_their_own() {
    let (template, data) = rich();
    let document = merged(&template, data);
    let shown = markdown(&document);
    for piece in [
        "Part b[^2]",
        "[^1]: On a",
        "[^2]: On b",
        "Note: **bold**\n\n# Title\n\n- {{ x }}",
    ] {
        assert!(shown.contains(piece), "{piece} in {shown}");
    }
    let body = xml(&document, MAIN);
    let names = Vec::from_iter(
        listing(&document, "bookmarks")
            .iter()
            .map(|it| it["name"].as_str().unwrap().to_owned()),
    );
    assert!(names.len() == 2 && names[0] != names[1]);
    assert_eq!(values_after(&body, "w:anchor="), names);
    assert_eq!(
        (
            body.matches("<w:drawing").count(),
            body.matches("<w:commentReference").count()
        ),
        (2, 1)
    );
    assert!(xml(&document, "docProps/core.xml").contains("To Al<"));
}

fn combined() -> Document {
    let (template, data) = rich();
    let record = |who: &str, logo: &str| {
        let mut record = data.clone();
        (record["who"], record["logo"]) = (who.into(), logo.into());
        record
    };
    let records = [
        json!({}),
        record("Al", "logo.png"),
        record("Bo", "absent.png"),
        record("Cy", "logo.png"),
        record("Al", "logo.png"),
    ];
    let images = &[("logo.png".to_owned(), png(4, 2))].into();
    let context = EditContext {
        images,
        ..EditContext::default()
    };
    let (document, rejected) = Template::new(template, MergeOptions::default())
        .unwrap()
        .combine(&records, &context, None)
        .unwrap();
    assert_eq!(Vec::from_iter(rejected.iter().map(|it| it.0)), [0, 2]);
    document.unwrap()
}

#[test]
fn combined_records_have_their_own_sections_headers_and_numbers() {
    let document = combined();
    let headers = values_after(
        &xml(&document, MAIN).replace("w:type=\"default\" ", ""),
        "<w:headerReference",
    );
    assert!(
        headers.len() == 3 && headers[0] == headers[2] && headers[0] != headers[1],
        "{headers:?}"
    );
    let shown = text(&document);
    assert!(shown.contains("For Al") && shown.contains("For Cy") && !shown.contains("Bo"));
    assert_eq!(shown.matches("1. One").count(), 6, "{shown}");
    assert_eq!(listing(&document, "footnotes").len(), 6);
}

fn form() -> (Document, Value) {
    let mut template = create(
        "Name: NAME\n\nPaid: PAID\n\nSize: SIZE\n\nDay: DAY\n\n| What | Sum |\n|-|-|\n| WHAT | SUM |\n\nSite SITE",
    );
    apply(
        &mut template,
        json!([
            {"op": "field", "find": "NAME", "name": "Full name", "kind": "text"},
            {"op": "field", "find": "PAID", "name": "paid", "kind": "checkbox"},
            {"op": "field", "find": "SIZE", "name": "size", "kind": "list", "choices": ["Small", "Large"]},
            {"op": "field", "find": "DAY", "name": "day", "kind": "date"},
            {"op": "field", "find": "WHAT", "name": "lines", "kind": "row"},
            {"op": "field", "find": "WHAT", "name": "what"},
            {"op": "field", "find": "SUM", "name": "sum", "switches": "\\# 0.00"},
            {"op": "field", "find": "SITE", "name": "sites", "kind": "region"},
            {"op": "field", "find": "SITE", "name": "sites"},
        ]),
    );
    let lines = json!([{"what": "Nut", "sum": 1}, {"what": "Bolt", "sum": 2.5}]);
    (
        template,
        json!({"full_name": "Al\nBo", "paid": "Yes", "size": "large", "day": "2027-03-01", "lines": lines, "sites": ["N", "S"]}),
    )
}

#[test]
fn a_template_is_built_and_merged_by_edits_which_can_be_taken_back() {
    let (mut document, mut data) = form();
    let before = saved(&document);
    let change = attempt(&mut document, json!({"op": "merge", "data": data}), None)
        .unwrap()
        .change;
    let expected = [
        "Name: Al",
        "Bo",
        "Paid: ☒",
        "Size: Large",
        "Day: 1 March 2027",
        "What\tSum",
        "Nut\t1.00",
        "Bolt\t2.50",
        "Site N",
        "Site S",
    ];
    assert_eq!(lines(&document), expected);
    assert!(!xml(&document, MAIN).contains("showingPlcHdr"));
    let ids = Vec::from_iter(
        listing(&document, "blocks")
            .iter()
            .map(|it| it["id"].to_string()),
    );
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len());
    document.replay(&change.inverse()).unwrap();
    assert!(saved(&document) == before);
    assert_eq!(
        listing(&document, "template")[2],
        json!({"name": "size", "kind": "text", "choices": ["Small", "Large"]})
    );

    data["size"] = "Huge".into();
    let message = refusal(&mut document, json!({"op": "merge", "data": data}), None);
    assert!(message.contains("Small, Large"), "{message}");
}

fn legacy() -> (Document, Value) {
    let form = |name: &str, data: &str, code: &str| {
        let begin =
            format!(r#""begin"><w:ffData><w:name w:val="{name}"/>{data}</w:ffData></w:fldChar>"#);
        field(code, if code == "FORMTEXT" { "\u{2002}" } else { "" }).replace("\"begin\"/>", &begin)
    };
    let body = p(&[
        &form("Town", "<w:textInput/>", "FORMTEXT"),
        &form(
            "Paid",
            "<w:checkBox><w:sizeAuto/></w:checkBox>",
            "FORMCHECKBOX",
        ),
        &form(
            "Size",
            r#"<w:ddList><w:listEntry w:val="S"/><w:listEntry w:val="L"/></w:ddList>"#,
            "FORMDROPDOWN",
        ),
    ]);
    (
        with_body(&body),
        json!({"town": "Bonn", "paid": true, "size": "L"}),
    )
}

#[test]
fn legacy_form_fields_are_filled_and_stay_fields() {
    let (template, data) = legacy();
    let body = xml(&merged(&template, data), MAIN);
    for piece in [
        ">Bonn<",
        r#"<w:checked w:val="1"/>"#,
        r#"<w:result w:val="1"/>"#,
        "FORMTEXT",
    ] {
        assert!(body.contains(piece), "{piece} in {body}");
    }
}

#[test]
fn tags_in_any_places_give_a_valid_file() {
    let folder = tempfile::tempdir().unwrap();
    let all = [
        orders(),
        rich(),
        form(),
        legacy(),
        (open_case("invoice-template.docx"), invoice()),
    ];
    for (index, (template, data)) in all.into_iter().enumerate() {
        keep(
            folder.path(),
            &format!("made-{index}"),
            Some(&template.to_docx().unwrap()),
            &merged(&template, data),
        );
    }
    keep(
        folder.path(),
        "combined",
        Some(&rich().0.to_docx().unwrap()),
        &combined(),
    );

    // A block that opens and closes anywhere: in cells, links, a nested table, between bookmarks.
    let linked = format!(
        r#"<w:bookmarkStart w:id="1" w:name="a"/><w:hyperlink w:anchor="a">{}</w:hyperlink>{}"#,
        run("@"),
        run("x@")
    );
    let inner = table(&[&[&paragraph("@")]]);
    let last = p(&[&run("@"), r#"<w:bookmarkEnd w:id="1"/>"#, &run("@")]);
    let body = [
        p(&[&linked]),
        table(&[
            &[&paragraph("@y"), &inner],
            &[&paragraph("@"), &paragraph("z@")],
        ]),
        last,
    ]
    .concat();
    let mut random = fastrand::Rng::with_seed(6);
    for index in 0..30 {
        let mut places = [0; 2].map(|_| random.usize(..body.matches('@').count()));
        places.sort_unstable();
        let form = ["", "p"][usize::from(places[1] > places[0] + 1 && random.bool())];
        let mut source = String::new();
        for (at, piece) in body.split('@').enumerate() {
            source += piece;
            source.extend(
                (at == places[0]).then(|| format!("{{%{form} for i in range({}) %}}", index % 3)),
            );
            source.extend((at == places[1]).then_some("{% endfor %}"));
        }
        keep(
            folder.path(),
            &format!("random-{index}"),
            Some(&case("minimal.docx")),
            &merged(&with_body(&source), json!({})),
        );
    }
    check(folder.path());
}
