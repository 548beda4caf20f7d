//! `docworker merge` and `inspect`, and the commands behind them.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::batch::{listing, user_with};
use crate::cli::User;
use crate::packages::{Parts, zip};
use crate::parts::{case, have_command};
use crate::service::{Service, fails, ok};

const LETTERS: [&str; 8] = [
    "Dear ZOË,",
    "You owe 1,234.50 by 1 March 2027.",
    "Thank you for your membership.",
    "Postcode 01067",
    "Dear TAM,",
    "You owe 80.00 by 30 November 2027.",
    "Please join us.",
    "Postcode 00501",
];

fn lines(text: &str) -> Vec<&str> {
    text.lines()
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect()
}

fn read(user: &User, name: &str) -> String {
    fs::read_to_string(user.home.join(name)).unwrap()
}

fn stderr(user: &User, args: &[&str], code: i32) -> String {
    let output = user.feed(args, b"");
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{said}");
    said
}

#[test]
fn the_letters_are_the_same_from_every_kind_of_data_file() {
    let first = r#"{"first name":"Zoë","amount":1234.5,"due":"2027-03-01","member":"yes","postcode":"01067"}"#;
    let second =
        r#"{"FirstName":"Tam","Amount":80,"Due":"2027-11-30","Member":"no","Postcode":"00501"}"#;
    let saved = "\u{feff}Members, spring 2027\r\n\r\nFIRST NAME;amount;due;member;postcode;\r\n\
        Zoë;\"1.234,50\";1 March 2027;yes;01067;\r\n;;;;;\r\nTam; 80 ;30.11.2027;no;00501;";
    let files = [
        ("letter.docx", case("letter-fields.docx")),
        ("a.csv", case("letters.csv")),
        ("b.CSV", saved.into()),
        ("c.xlsx", case("letters.xlsx")),
        ("d.json", format!("[{first},\n{second}]").into()),
        ("e", format!("{first}\n\n{second}\n").into()),
    ];
    let user = user_with(&Vec::from_iter(files.iter().map(|it| (it.0, &it.1[..]))));
    for (data, _) in &files[1..] {
        let said = user.run(&["merge", "letter.docx", data, "out/{{ postcode }}.txt"]);
        assert_eq!(said.trim(), "merged 2 of 2 records");
        let both = read(&user, "out/01067.txt") + &read(&user, "out/00501.txt");
        assert_eq!(lines(&both), LETTERS, "{data}");
        fs::remove_dir_all(user.home.join("out")).unwrap();
    }
    user.run(&["merge", "letter.docx", "a.csv", "all.docx"]);
    assert_eq!(
        lines(&user.run(&["convert", "all.docx", "-", "--format", "text"])),
        LETTERS
    );
    user.run(&["merge", "letter.docx", "a.csv", "each/"]);
    assert_eq!(listing(&user, "each"), ["letter-1.docx", "letter-2.docx"]);
    user.fails(
        &["merge", "letter.docx", "a.csv", "letter.docx"],
        73,
        "is an input",
    );
    user.fails(
        &["merge", "letter.docx", "c.xlsx", "x.docx", "--sheet", "No"],
        65,
        "Notes, Members",
    );
}

/// The rows of each sheet. A cell's style is an index in `FORMATS`, from 1.
fn workbook(properties: &str, sheets: &[&[String]]) -> Vec<u8> {
    const FORMATS: [&str; 6] = [
        "0.0%",
        r"000\-00\-0000",
        "&quot;INV-&quot;000",
        "yyyy-mm-dd hh:mm",
        "[h]:mm",
        "&quot;$&quot;#,##0.00",
    ];
    let base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let each =
        |count: usize, item: &dyn Fn(usize) -> String| String::from_iter((0..count).map(item));
    let link = |id: usize, kind: &str, to: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{base}/{kind}" Target="{to}"/>"#)
    };
    let links = each(sheets.len(), &|it| {
        link(it, "worksheet", &format!("worksheets/{it}.xml"))
    });
    let names = each(sheets.len(), &|it| {
        format!(r#"<sheet name="S{it}" sheetId="1{it}" r:id="r{it}"/>"#)
    });
    let codes = each(FORMATS.len(), &|it| {
        format!(
            r#"<numFmt numFmtId="20{it}" formatCode="{}"/>"#,
            FORMATS[it]
        )
    });
    let styles = each(FORMATS.len(), &|it| format!(r#"<xf numFmtId="20{it}"/>"#));
    let mut parts = vec![
        (
            "_rels/.rels".to_owned(),
            format!(
                "<Relationships>{}</Relationships>",
                link(0, "officeDocument", "xl/workbook.xml")
            ),
        ),
        (
            "xl/_rels/workbook.xml.rels".to_owned(),
            format!("<Relationships>{links}</Relationships>"),
        ),
        (
            "xl/workbook.xml".to_owned(),
            format!(
                r#"<workbook xmlns:r="{base}"><workbookPr {properties}/><sheets>{names}</sheets></workbook>"#
            ),
        ),
        (
            "xl/styles.xml".to_owned(),
            format!(
                r#"<styleSheet><numFmts>{codes}</numFmts><cellXfs><xf numFmtId="0"/>{styles}</cellXfs></styleSheet>"#
            ),
        ),
    ];
    for (index, rows) in sheets.iter().enumerate() {
        let rows = each(rows.len(), &|it| format!("<row>{}</row>", rows[it]));
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        parts.push((format!("xl/worksheets/{index}.xml"), sheet));
    }
    zip(&Parts::from_iter(
        parts.into_iter().map(|(name, xml)| (name, xml.into())),
    ))
}

#[test]
fn a_workbook_gives_what_its_cells_say() {
    let text = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let number = |style: u8, value: &str| format!(r#"<c s="{style}"><v>{value}</v></c>"#);
    let cases = [
        (number(0, "2.9999999999999996"), "3"),
        (number(0, "9.9999999999994316E-2"), "0.1"),
        (number(0, "1.23456789012345E+17"), "123456789012345000"),
        (number(0, "1E+21"), "1000000000000000000000"),
        (number(1, "7.0000000000000007E-2"), "7%"),
        (number(2, "12345678"), "012-34-5678"),
        (number(3, "7"), "INV-007"),
        (number(3, "12345"), "INV-12345"),
        (number(4, "45005.41666666"), "2027-03-21 10:00:00"),
        (number(4, "45005.99999999999"), "2027-03-22"),
        (number(5, "-2.0833333333333332E-2"), "-00:30:00"),
        (number(6, "1234.5"), "1234.5"),
        (number(0, "1") + "<c><f>A1</f></c>" + &text("a note"), "1"),
    ];
    let mut rows = vec![text("v") + &text("unused")];
    rows.extend(cases.iter().map(|it| it.0.clone()));
    rows.push("<c><f>1+2</f><v/></c>".into());
    let user = user_with(&[
        ("t.md", b"{{ v }}"),
        (
            "one.xlsx",
            &workbook(r#"date1904="1""#, &[&rows[..1], &rows]),
        ),
        ("two.xlsx", &workbook("", &[&rows[..2], &rows[..3]])),
    ]);
    let said = stderr(&user, &["merge", "t.md", "one.xlsx", "all.txt"], 65);
    assert!(
        said.contains("row 15: the formula under \"v\" was never computed"),
        "{said}"
    );
    assert_eq!(lines(&read(&user, "all.txt")), cases.map(|it| it.1));
    user.fails(
        &["merge", "t.md", "two.xlsx", "all.txt"],
        65,
        "S0, S1 all have",
    );
}

#[test]
fn joined_exports_are_read_by_each_one_s_own_header() {
    let data = b"sep=;\r\nname;;town\r\nAl;x;\"Bonn;\r\nNord\"\r\nTOWN;Name;Age\r\nRome;Bo;40\r\n";
    let user = user_with(&[("t.md", b"{{ name }} in {{ town }}"), ("d.csv", data)]);
    user.run(&["merge", "t.md", "d.csv", "all.txt"]);
    assert_eq!(
        lines(&read(&user, "all.txt")),
        ["Al in Bonn;", "Nord", "Bo in Rome"]
    );
}

#[test]
fn a_stray_quotation_mark_swallows_no_row_in_silence() {
    let data = "id,name\n1,\"Al\n2,\"Éa\"\n3,\"\"\"Cy\"\"\n\"\"Di\"\"\" \n4,\"Big\" Ed 5\"\n";
    let user = user_with(&[("t.md", b"{{ name }}"), ("d.csv", data.as_bytes())]);
    let said = stderr(&user, &["merge", "t.md", "d.csv", "all.txt"], 65);
    assert!(
        said.contains("row 2: a quotation mark is not closed"),
        "{said}"
    );
    assert_eq!(
        lines(&read(&user, "all.txt")),
        ["\"Cy\"", "\"Di\"", "Big Ed 5\""]
    );
}

#[test]
fn a_small_file_of_records_that_would_fill_the_memory_is_refused() {
    let data = format!("a,{}\n{}", "b".repeat(60_000), "1,2\n".repeat(1_000_000));
    let user = user_with(&[("t.md", b"{{ a }}"), ("d.csv", data.as_bytes())]);
    user.fails(
        &["merge", "t.md", "d.csv", "all.docx"],
        65,
        "too many records",
    );
}

#[test]
fn a_combined_pdf_numbers_the_pages_of_each_record() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let ops = json!([{"op": "page", "footer": "{{ who }} {page} of {pages}"}]).to_string();
    let names = Vec::from_iter((0..12).map(|it| format!("N{it}")));
    let data = format!("who\nBad\x01\n{}", names.join("\n"));
    let user = user_with(&[
        ("t.md", b"Dear {{ who }}"),
        ("ops.json", ops.as_bytes()),
        ("d.csv", data.as_bytes()),
    ]);
    let session = user.run(&["open", "t.md"]);
    user.run(&["edit", session.trim(), "--ops", "ops.json"]);
    user.run(&["export", session.trim(), "t.docx"]);
    assert!(stderr(&user, &["merge", "t.docx", "d.csv", "all.pdf"], 65).contains("row 2: "));
    let expected = Vec::from_iter(
        names
            .iter()
            .flat_map(|it| [format!("Dear {it}"), format!("{it} 1 of 1")]),
    );
    let shown = |name| {
        let output = Command::new("pdftotext")
            .arg(user.home.join(name))
            .arg("-")
            .output()
            .unwrap();
        assert_eq!(output.stderr, b"");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(lines(&shown("all.pdf")), expected);

    // The same from one request, in which the records are sections.
    let records = Vec::from_iter(names.iter().map(|it| json!({"who": it})));
    let template = BASE64_STANDARD.encode(fs::read(user.home.join("t.docx")).unwrap());
    let request = json!({"command": "merge", "payload": {"base64": template, "data": records, "format": "pdf"}});
    let reply: Value =
        serde_json::from_slice(&user.feed(&["call"], request.to_string().as_bytes()).stdout)
            .unwrap();
    user.run(&[
        "fetch",
        ok(&reply)["result"]["export"].as_str().unwrap(),
        "one.pdf",
    ]);
    assert_eq!(lines(&shown("one.pdf")), expected);
}

#[test]
fn bad_records_are_named_by_row_and_the_rest_finish_inside_the_folder() {
    let mut data = "id,due\n../../up,2027-01-01\n\"two\nlines\",2027-01-01\n\nA,01/02/2027\nb,2027-01-01\nB,2027-01-02\n,2027-01-01\nc,1,2\nTotal,\n".to_owned();
    data.extend((0..600).map(|it| format!("n{it},2027-03-01\n")));
    let user = user_with(&[
        ("t.md", b"{{ id }} {{ due|date('d MMM') }}"),
        ("d.csv", data.as_bytes()),
    ]);
    let said = stderr(&user, &["merge", "t.md", "d.csv", "out/{{ id }}.txt"], 65);
    for piece in [
        "d.csv: row 5: {{ due|date('d MMM') }}: \"01/02/2027\" could be read two ways; set the option date-order",
        "row 7: row 6 already has the name \"B.txt\"",
        "row 8: the output's name would be \".txt\"",
        "row 9: it has more cells",
        "row 10: it looks like a row of totals",
        "merged 603 of 608 records; 5 failed",
    ] {
        assert!(said.contains(piece), "{piece} in {said}");
    }
    assert_eq!(listing(&user, "out").len(), 603);
    assert_eq!(read(&user, "out/_._.._up.txt").trim(), "../../up 1 Jan");
    assert_eq!(read(&user, "out/b.txt").trim(), "b 1 Jan");
    assert!(
        (0..600).all(|it| read(&user, &format!("out/n{it}.txt")).trim() == format!("n{it} 1 Mar"))
    );
}

#[test]
fn a_template_with_mistakes_is_refused_before_any_record() {
    let user = user_with(&[
        ("t.md", b"{{ a|date }} {{ b c }}\n\n{% if d %}"),
        ("d.csv", b"a\n1\n"),
    ]);
    let said = stderr(&user, &["merge", "t.md", "d.csv", "out/"], 65);
    assert!(
        said.contains("2 mistakes") && !user.home.join("out").exists(),
        "{said}"
    );
    let output = user.feed(&["inspect", "t.md"], b"");
    assert_eq!(
        lines(&String::from_utf8(output.stdout).unwrap()),
        ["a  date", "d  boolean"]
    );
    assert_eq!(
        (
            output.status.code(),
            output.stderr.split(|it| *it == b'\n').count()
        ),
        (Some(65), 3)
    );
}

#[test]
fn images_come_only_from_the_folder_of_the_data() {
    let png = include_bytes!("../../docs/examples/orders.png");
    let data = b"logo\nlogo.png\n../private.png\n";
    let user = user_with(&[
        ("t.md", b"{{ logo|image }}"),
        ("in/d.csv", data),
        ("in/logo.png", png),
        ("private.png", png),
    ]);
    assert!(
        stderr(&user, &["merge", "t.md", "in/d.csv", "out/"], 65)
            .contains("row 3: there is no image")
    );
    assert_eq!(listing(&user, "out"), ["t-1.docx"]);
    assert!(
        user.run(&["convert", "out/t-1.docx", "-", "--format", "md"])
            .contains("![](")
    );
}

#[test]
fn the_command_merges_one_record_or_reports_those_left_out() {
    let service = Service::start("");
    let merge = |data: Value, more: Value| {
        let payload = json!({"name": "t.md", "base64": BASE64_STANDARD.encode("Dear {{ who }}."), "data": data, "format": "text", "inline": true});
        service.call(json!({"command": "merge", "payload": crate::service::with(payload, more)}))
    };
    let text = |reply: &Value| {
        String::from_utf8(
            BASE64_STANDARD
                .decode(ok(reply)["result"]["base64"].as_str().unwrap())
                .unwrap(),
        )
        .unwrap()
    };
    assert_eq!(
        text(&merge(json!({"who": "Al"}), json!({}))).trim(),
        "Dear Al."
    );
    assert!(fails(&merge(json!({}), json!({})), "invalid_operation").contains("\"who\""));
    assert_eq!(
        text(&merge(json!({}), json!({"blanks": true}))).trim(),
        "Dear ."
    );
    assert!(fails(&merge(json!({}), json!({"blank": true})), "invalid_request").contains("blank"));

    let records = json!([{"who": "Al"}, {}, {"who": "Bo"}]);
    let combined = merge(records.clone(), json!({}));
    assert_eq!(lines(&text(&combined)), ["Dear Al.", "Dear Bo."]);
    assert_eq!(ok(&combined)["result"]["failures"][0]["index"], 1);
    let split = merge(records, json!({"split": true, "inline": false}));
    assert!(
        ok(&split)["result"]["files"] == 2
            && ok(&split)["result"]["export"]
                .as_str()
                .unwrap()
                .ends_with(".zip")
    );
}

/// The pages of a PDF, each as its words with single spaces between them.
fn pages(user: &User, name: &str) -> Vec<String> {
    let mut command = Command::new("pdftotext");
    command.args(["-layout", name, "-"]).current_dir(&user.home);
    let text = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let words = |page: &str| Vec::from_iter(page.split_whitespace()).join(" ");
    text.split_terminator('\u{C}').map(words).collect()
}

#[test]
fn a_pdf_has_the_computed_fields_and_each_letter_its_own_number_of_pages() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let rows = String::from_iter((0..40).map(|row| format!("c{row},c{row}\n")));
    let user = user_with(&[
        ("rows.csv", format!("n,name\n{rows}").as_bytes()),
        ("sites.json", &case("rules/sites.json")),
        ("sum.json", &case("rules/invoice-sum.json")),
    ]);
    let merged = |template: &str, data, output| {
        fs::write(
            user.home.join("t.docx"),
            case(&format!("rules/{template}.docx")),
        )
        .unwrap();
        user.run(&["merge", "t.docx", data, output]);
        if output == "all.docx" {
            user.run(&["convert", output, "all.pdf"]);
        }
        pages(&user, "all.pdf")
    };
    for output in ["all.pdf", "all.docx"] {
        let letters = (0..40).map(|row| format!("Dear c{row} Page 1 of 1"));
        assert_eq!(
            merged("numpages-split", "rows.csv", output),
            Vec::from_iter(letters)
        );
        assert!(
            merged("invoice-sum", "sum.json", output)[0]
                .replace(' ', "")
                .contains("Total30.00")
        );
        let report = merged("toc-loop", "sites.json", output);
        let listed = report[0].replace('.', "");
        let listed = Vec::from_iter(listed.split_whitespace()).join(" ");
        assert_eq!(listed, "Summary 1 Harbour 2 Mill 3 Quarry 4 Summary");
    }
}

#[test]
fn each_letter_of_several_sections_has_its_own_number_of_pages_in_a_word_file() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let user = user_with(&[("names.csv", b"name\nAl\nBo\n"), ("annex.md", b"Annex")]);
    let footer = r#"[{"op":"page","footer":"{page} of {pages}"}]"#;
    fs::write(user.home.join("ops.json"), footer).unwrap();
    user.run(&["join", "annex.md", "annex.md", "two.docx"]);
    let session = user.run(&["open", "two.docx"]);
    user.run(&["edit", session.trim(), "--ops", "ops.json"]);
    user.run(&["export", session.trim(), "t.docx"]);
    user.run(&["merge", "t.docx", "names.csv", "all.docx"]);
    user.run(&["convert", "all.docx", "all.pdf"]);
    assert_eq!(pages(&user, "all.pdf"), ["Annex 1 of 2"; 4]);
}

#[test]
fn a_heading_stands_as_high_in_each_record_and_joined_file_as_in_the_first() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let user = user_with(&[
        ("names.csv", b"name\nAl\nBo\n"),
        ("t.md", b"# Notice\n\nText"),
    ]);
    user.run(&["merge", "t.md", "names.csv", "merged.pdf"]);
    user.run(&["join", "t.md", "t.md", "joined.pdf"]);
    for name in ["merged.pdf", "joined.pdf"] {
        let mut command = Command::new("pdftotext");
        command.args(["-bbox", name, "-"]).current_dir(&user.home);
        let words = String::from_utf8(command.output().unwrap().stdout).unwrap();
        let headings = Vec::from_iter(words.lines().filter(|line| line.contains("Notice")));
        assert_eq!(headings, [headings[0]; 2]);
    }
}

#[test]
fn letters_with_endnotes_are_refused_where_libreoffice_would_give_the_last_one_them_all() {
    let user = user_with(&[
        ("t.docx", &case("rules/letter-endnote.docx")),
        ("d.csv", b"n\nAl\nBo\n"),
    ]);
    let output = user.feed(&["merge", "t.docx", "d.csv", "all.odt"], b"");
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && said.contains("a file for each record"),
        "{said}"
    );
}

#[test]
fn the_command_line_asks_for_markup_and_overrides_protection_only_when_told_to() {
    let user = user_with(&[
        ("t.docx", &case("rules/tmpl-comment.docx")),
        ("d.csv", b"n\nAl\n"),
        ("locked.docx", &case("rules/locked-tracking.docx")),
    ]);
    let shows_deletion = |flags: &[&str]| {
        user.run(&[&["merge", "t.docx", "d.csv", "out.docx"], flags].concat());
        let shown = user.run(&["convert", "out.docx", "-", "--format", "text", "--markup"]);
        shown.contains("SECRET_OLD")
    };
    assert!(!shows_deletion(&[]) && shows_deletion(&["--markup"]));

    let session = user.run(&["open", "locked.docx"]);
    let edit = ["edit", session.trim(), "--replace", "fixed", "free"];
    assert!(stderr(&user, &edit, 65).contains("--override-protection"));
    user.run(&[&edit[..], &["--override-protection"]].concat());
    assert!(user.run(&["read", session.trim()]).contains("Locked: free"));
}

#[cfg(debug_assertions)]
#[test]
fn a_batch_is_no_success_until_its_files_are_synced() {
    let service = Service::start("");
    let merge = || {
        let mut command = Command::new(crate::service::EXECUTABLE);
        command.args(["merge", "--socket"]).arg(service.socket());
        command.args(["letter-fields.docx", "letters.csv"].map(crate::parts::case_path));
        command.arg(service.path("out/"));
        let faults = command.env("DOCWORKER_FAULTS", service.path("faults"));
        faults.output().unwrap()
    };
    service.fault("syncfs@any", "fail once");
    let failed = merge();
    assert_eq!((failed.status.code(), failed.stdout), (Some(74), vec![]));
    assert!(merge().stdout.starts_with(b"merged"));
}
