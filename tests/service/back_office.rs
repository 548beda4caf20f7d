//! Labels, invoices and ordinary files, from the command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::cli::User;
use crate::installed::have_libreoffice;
use crate::packages::{unzip, zip};
use crate::parts::{case, case_path, have_command, have_verapdf};
use crate::pdf_options::{have_judges, judge};
use crate::service::{EXECUTABLE, Service, fails, ok};

/// With the files of `tests/cases/merge`, and these.
fn user_with(files: &[(&str, &[u8])]) -> User {
    let user = crate::batch::user_with(files);
    for entry in fs::read_dir(case_path("merge"))
        .unwrap()
        .map(Result::unwrap)
    {
        fs::copy(entry.path(), user.home.join(entry.file_name())).unwrap();
    }
    user
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// The lines that are not blank, from a command that writes text to standard output.
#[track_caller]
fn printed(user: &User, line: &str) -> Vec<String> {
    let text = user.run(&words(&format!("{line} - --format text")));
    (text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(str::to_owned))
    .collect()
}

fn have_scanner() -> bool {
    have_command("zbar-tools", &["zbarimg", "--version"]) && have_judges()
}

/// What a scanner reads from the first page of a PDF, as Poppler draws it.
fn scanned(folder: &Path, pdf: &str) -> String {
    judge(
        folder,
        &format!("pdftoppm -r 150 -gray -singlefile {pdf} page"),
    )
    .unwrap();
    judge(folder, "zbarimg -q --raw page.pgm").unwrap_or_default()
}

#[test]
fn labels_stay_on_whole_sheets_however_the_batch_is_spread() {
    let names = Vec::from_iter((1..=42).map(|number| format!("N{number}")));
    let data = format!("Name\n{}\n", names.join("\n"));
    let user = user_with(&[("many.csv", data.as_bytes())]);
    assert_eq!(
        printed(&user, "merge labels.docx people.csv"),
        ["Ada Oak\tBo Elm", "Cy Ash"]
    );
    let said = user.run(&words(
        "merge labels.docx many.csv out/{{record_number}}.txt",
    ));
    assert_eq!(said.trim(), "merged 42 of 42 records");
    for (sheet, names) in (1..).zip(names.chunks(4)) {
        let text = fs::read_to_string(user.home.join(format!("out/{sheet}.txt"))).unwrap();
        assert_eq!(Vec::from_iter(text.split_whitespace()), names);
    }
    user.run(&words("merge includepicture.docx people.csv photos.docx"));
    let html = user.run(&words("convert photos.docx - --format html"));
    let count = |name| html.matches(&BASE64_STANDARD.encode(case(name))).count();
    assert_eq!([count("merge/red.png"), count("merge/blue.png")], [2, 1]);
}

#[test]
fn a_bad_row_is_named_and_the_other_labels_of_its_sheet_are_made() {
    let line = |number| match number {
        1 | 7 => "{}\n".to_owned(),
        _ => format!("{{\"name\": \"N{number}\"}}\n"),
    };
    let user = user_with(&[
        ("two.jsonl", String::from_iter((1..=8).map(line)).as_bytes()),
        ("one.jsonl", String::from_iter((6..=8).map(line)).as_bytes()),
    ]);
    let labels = |name: &str| {
        let text = fs::read_to_string(user.home.join(name)).unwrap();
        Vec::from_iter(text.split_whitespace()).join(" ")
    };
    for output in ["out/{{record_number}}.txt", "all.txt", "all.pdf"] {
        let output = user.feed(&["merge", "labels.docx", "two.jsonl", output], b"");
        let said = String::from_utf8_lossy(&output.stderr);
        for expected in [
            "line 1: {MERGEFIELD",
            "line 7: {MERGEFIELD",
            "merged 6 of 8",
        ] {
            assert!(said.contains(expected), "{said}");
        }
    }
    assert_eq!(
        [labels("out/1.txt"), labels("out/2.txt")],
        ["N2 N3 N4", "N5 N6 N8"]
    );
    assert_eq!(labels("all.txt"), "N2 N3 N4 N5 N6 N8");
    user.fails(
        &words("merge labels.docx one.jsonl one.txt"),
        65,
        "line 2: ",
    );
    assert_eq!(labels("one.txt"), "N6 N8");
}

#[test]
fn a_filtered_row_gets_no_letter_and_the_user_is_told() {
    let user = user_with(&[("none.csv", b"name,line2,optout\nB,,yes\n")]);
    let output = user.feed(
        &words("merge filtered.docx optout.csv out/{{name}}.txt"),
        b"",
    );
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && said.contains("left out 1 record"),
        "{output:?}"
    );
    assert_eq!(crate::batch::listing(&user, "out"), ["A.txt"]);
    user.fails(
        &words("merge filtered.docx none.csv all.pdf"),
        65,
        "leaves out every record",
    );
    user.fails(
        &words("merge filtered.docx people.csv all.txt --blanks"),
        65,
        "by \"optout\"",
    );

    let service = Service::start("");
    let row = |name, optout| json!({"name": name, "line2": "", "optout": optout});
    let merge = |data| {
        let base64 = BASE64_STANDARD.encode(case("merge/filtered.docx"));
        let payload = json!({"base64": base64, "data": data, "format": "text", "inline": true});
        service.call(json!({"command": "merge", "payload": payload}))
    };
    let reply = merge(json!([row("B", "yes"), {"optout": "no"}, row("A", "no")]));
    assert_eq!(
        ok(&reply)["result"]["base64"],
        BASE64_STANDARD.encode("Dear A\n\nEnd\n")
    );
    assert_eq!(reply["result"]["failures"][0]["index"], 1);
    fails(&merge(json!([row("B", "yes")])), "invalid_operation");
}

#[test]
fn a_sorted_list_keeps_its_order_in_a_pdf_that_is_joined_from_pieces() {
    let sorted = reworded("merge/filtered.docx", "'no'", "'no' ORDER BY `name` DESC");
    // No font has the third name, so its record fails and parts the others into pieces.
    let data = "name,line2,optout\nA,,no\nD,,no\nC\u{e123},,no\nB,,no\nE,,no\nF,,yes\n";
    let user = user_with(&[("sorted.docx", &sorted), ("data.csv", data.as_bytes())]);
    user.fails(
        &words("merge sorted.docx data.csv all.pdf --renderer builtin"),
        65,
        "row 4",
    );
    if have_judges() {
        let text = judge(&user.home, "pdftotext all.pdf -").unwrap();
        let names = text.split("Dear ").skip(1).map(|rest| &rest[..1]);
        assert_eq!(String::from_iter(names), "EDBA");
    }
}

/// One of the cases, with a piece of its XML replaced.
fn reworded(name: &str, old: &str, new: &str) -> Vec<u8> {
    let mut parts = unzip(&case(name));
    for xml in parts.values_mut() {
        *xml = str::from_utf8(xml).unwrap().replace(old, new).into();
    }
    zip(&parts)
}

#[test]
fn a_barcode_field_is_drawn_when_a_file_is_converted() {
    if !have_scanner() {
        return;
    }
    let user = user_with(&[]);
    user.run(&words(
        "convert displaybarcode.docx own.pdf --renderer builtin",
    ));
    assert_eq!(scanned(&user.home, "own.pdf"), "PAY-TEST-1\n");
    user.run(&words(
        "convert displaybarcode.docx own.png --renderer builtin",
    ));
    assert_eq!(
        judge(&user.home, "zbarimg -q --raw own.png").unwrap(),
        "PAY-TEST-1\n"
    );
    if have_libreoffice() {
        user.run(&words(
            "convert displaybarcode.docx office.pdf --renderer libreoffice",
        ));
        assert_eq!(scanned(&user.home, "office.pdf"), "PAY-TEST-1\n");
    }

    let bars = reworded(
        "merge/greeting.docx",
        "MERGEFIELD Name",
        r"MERGEBARCODE ean EAN13 \t \r 1 \h 900 \s 150",
    );
    fs::write(user.home.join("bars.docx"), bars).unwrap();
    fs::write(
        user.home.join("ean.csv"),
        "First Name,ean\nAda,400638133393\n",
    )
    .unwrap();
    user.run(&words(
        "merge bars.docx ean.csv bars.pdf --renderer builtin",
    ));
    assert_eq!(scanned(&user.home, "bars.pdf"), "4006381333931\n");
    assert!(
        judge(&user.home, "pdftotext bars.pdf -")
            .unwrap()
            .contains("4006381333931")
    );
}

#[test]
fn rows_that_share_a_value_are_one_record_wherever_they_stand() {
    let template = b"{{ invoice_no }} {{ item }}:{% for row in rows %} {{ row.item }}{% endfor %} {{ rows|sum(attribute='qty') }}";
    let user = user_with(&[
        ("t.md", template),
        (
            "apart.csv",
            b"Invoice No,item,qty\nR2,Washer,1\nR1,Nut,2\nR2 ,Pin,4\nTotal,,7\n",
        ),
        ("blank.csv", b"invoice_no,item,qty\nR1,Nut,2\n,Bolt,3\n"),
        (
            "broken.csv",
            b"invoice_no,item,qty\nR1,Nut,2\nR1,Bolt, M8,3\n",
        ),
    ]);
    let grouped = |data| format!("merge t.md {data} --group-by invoice_no");
    assert_eq!(
        printed(&user, &grouped("line-items.csv")),
        ["R1 Nut: Nut Bolt 5", "R2 Washer: Washer 1"]
    );
    user.fails(
        &words(&(grouped("apart.csv") + " all.txt")),
        65,
        "row 5: it looks like a row of totals",
    );
    let text = fs::read_to_string(user.home.join("all.txt")).unwrap();
    assert_eq!(
        Vec::from_iter(text.lines()),
        ["R2 Washer: Washer Pin 5", "R1 Nut: Nut 2"]
    );
    for (data, cause) in [
        ("blank.csv", "row 3: its \"invoice_no\" is blank"),
        ("broken.csv", "row 3: it has more cells"),
        ("people.csv", "no value for \"invoice_no\""),
    ] {
        user.fails(&words(&(grouped(data) + " out/")), 65, cause);
        assert!(
            !user.home.join("out").exists(),
            "an invoice may lack a line"
        );
    }
}

#[test]
fn each_record_s_pdf_has_its_own_attachment() {
    let user = user_with(&[
        ("t.md", b"For {{ id }}"),
        (
            "in/data.csv",
            b"id,file\n1,a.csv\n2,\n3,absent.csv\n4,../t.md\n",
        ),
        ("in/a.csv", b"8 hours"),
    ]);
    let merge = |output| format!("merge t.md in/data.csv {output} --attach-each {{{{file}}}}");
    user.fails(
        &words(&merge("out/{{id}}.pdf")),
        65,
        "row 4: there is no file \"absent.csv\"",
    );
    assert_eq!(crate::batch::listing(&user, "out"), ["1.pdf", "2.pdf"]);
    if have_judges() {
        assert_eq!(
            judge(&user.home, "qpdf --show-attachment=a.csv out/1.pdf").unwrap(),
            "8 hours"
        );
        assert!(
            judge(&user.home, "pdfdetach -list out/2.pdf")
                .unwrap()
                .starts_with("0 ")
        );
    }
    for (output, cause) in [
        ("all.pdf", "belongs to one record"),
        ("out/", "only for PDF"),
    ] {
        let output = user.feed(&words(&merge(output)), b"");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn the_example_s_invoices_have_their_totals_a_code_to_pay_by_and_their_data() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples");
    let service = Service::start("");
    let folder = service.path("");
    // The benchmark makes all 500.
    let items = fs::read_to_string(examples.join("invoice-items.csv")).unwrap();
    fs::write(
        folder.join("two.csv"),
        String::from_iter(items.split_inclusive('\n').take(7)),
    )
    .unwrap();
    let programs = Path::new(EXECUTABLE).parent().unwrap().display();
    let output = Command::new(examples.join("invoices.sh"))
        .arg("two.csv")
        .env(
            "PATH",
            format!("{programs}:{}", std::env::var("PATH").unwrap()),
        )
        .env("DOCWORKER_SOCKET", service.socket())
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stdout == b"merged 2 of 2 records\n",
        "{output:?}"
    );
    if !have_scanner() {
        return;
    }
    for (number, net, vat, total) in [
        ("R0001", "34.75", "6.60", "41.35"),
        ("R0002", "89.25", "16.96", "106.21"),
    ] {
        let file = format!("invoices/{number}.pdf");
        let text = judge(&folder, &format!("pdftotext {file} -")).unwrap();
        assert!(
            [net, vat, total].iter().all(|sum| text.contains(sum)),
            "{text}"
        );
        let payment = format!(
            "BCD\n002\n1\nSCT\n\nExample Fasteners\nDE89370400440532013000\nEUR{total}\n\n\nInvoice {number}\n"
        );
        assert_eq!(scanned(&folder, &file), payment);
        let xml = judge(
            &folder,
            &format!("qpdf --show-attachment=factur-x.xml {file}"),
        )
        .unwrap();
        assert!(
            xml.contains(number) && xml.contains(&format!("GrandTotalAmount>{total}<")),
            "{xml}"
        );
        let pictures = judge(&folder, &format!("pdfimages -list {file}")).unwrap();
        assert_eq!(pictures.lines().skip(2).count(), 2, "the logo and the code");
    }
    if have_verapdf() {
        let verdict = judge(
            &folder,
            "verapdf --flavour 3b --format text invoices/R0001.pdf",
        );
        assert!(verdict.is_some_and(|verdict| verdict.starts_with("PASS")));
    }
}

#[test]
fn every_kind_of_data_file_gives_the_same_bill() {
    let clean = "id,name,city,amount,due,note\n1,Zoë Müller,Köln,1234.5,2027-03-21,5 € off\n";
    let user = user_with(&[
        ("clean.csv", clean.as_bytes()),
        ("t.md", "Für {{ name }}".as_bytes()),
    ]);
    let expected = ["1|Zoë Müller|Köln|1,234.50|21 March 2027|5 € off"];
    for data in [
        "clean.csv",
        "excel-unicode.txt",
        "excel-ansi.csv --encoding windows-1252",
        "excel-unicode.txt --encoding windows-1252",
    ] {
        assert_eq!(
            printed(&user, &format!("merge bill.docx {data}")),
            expected,
            "{data}"
        );
    }
    for data in ["bill.xls", "bill.ods"] {
        let expected = [
            "1|Ada Oak|Leeds|1,234.50|21 March 2027|First order",
            "2|Bo Elm|York|80.25|5 April 2027|Paid in part",
            "3|Cy Ash|Hull|15.75|30 November 2027|New address",
        ];
        assert_eq!(
            printed(&user, &format!("merge bill.docx {data}")),
            expected,
            "{data}"
        );
    }
    user.fails(
        &words("merge bill.docx excel-ansi.csv all.txt"),
        65,
        "line 2 is not valid UTF-8",
    );
    user.fails(
        &words("merge bill.docx excel-ansi.csv out/"),
        65,
        "--encoding",
    );
    // The option is the data's, and not the template's.
    assert_eq!(
        printed(&user, "merge t.md excel-ansi.csv --encoding latin1"),
        ["Für Zoë Müller"]
    );
    user.fails(
        &words("merge bill-if.docx date-serial.csv all.txt"),
        65,
        "row 2: {IF «due»",
    );
}

#[test]
fn old_and_open_workbooks_give_what_their_cells_show() {
    let cell = |kind: &str, shown: &str| {
        format!(
            "<table:table-cell office:value-type={kind}><text:p>{shown}</text:p></table:table-cell>"
        )
    };
    let row = |cells: &[String]| {
        format!(
            "<table:table-row><table:table-cell/>{}</table:table-row>",
            cells.concat()
        )
    };
    let header =
        row(&["zip", "rate", "code", "due", "price", "paid"].map(|name| cell("'string'", name)));
    let first = row(&[
        cell("'float' office:value='1067'", "01067"),
        cell("'percentage' office:value='0.075'", "7,5 %"),
        cell("'float' office:value='7'", "INV-007").replace(
            "<text:p>",
            "<office:annotation><text:p>A note</text:p></office:annotation><text:p>",
        ),
        cell("'date' office:date-value='2027-03-21T10:00:00'", "21.03.27"),
        cell("'currency' office:value='1234.5'", "1.234,50 €"),
        cell("'boolean' office:boolean-value='true'", "WAHR"),
    ]);
    let second = row(&[
        cell(
            "'string' table:number-columns-repeated='2'",
            "a<text:s text:c='2'/>&amp;<text:span>b</text:span>",
        ),
        "<table:covered-table-cell/>".into(),
        cell("'time' office:time-value='PT36H05M00S'", "36:05"),
        "<table:table-cell table:number-columns-repeated='16000'/>".into(),
    ]);
    let twice = second.replace(
        "<table:table-row>",
        "<table:table-row table:number-rows-repeated='2'>",
    );
    let content = format!(
        "<office:document-content><style:style style:name='h'><style:table-properties table:display='false'/></style:style>\
         <table:table table:name='Old' table:style-name='h'>{header}{second}</table:table>\
         <table:table table:name='Data'><table:table-header-rows>{header}</table:table-header-rows>{first}{twice}\
         <table:table-row table:number-rows-repeated='1048000'><table:table-cell/></table:table-row></table:table></office:document-content>"
    );
    let user = user_with(&[
        (
            "t.txt",
            b"{{ zip }}|{{ rate }}|{{ code }}|{{ due }}|{{ price }}|{{ 'y' if paid else 'n' }}",
        ),
        (
            "formats.ods",
            &zip(&[("content.xml".into(), content.into())].into()),
        ),
        ("cut.xls", &case("merge/formats.xls")[..3000]),
    ]);
    let (first, twice) = (
        "01067|7.5%|INV-007|2027-03-21 10:00:00|1234.5|y",
        "a  &b|a  &b||36:05:00||n",
    );
    assert_eq!(
        printed(&user, "merge t.txt formats.xls"),
        [first, "00501|100%|INV-12345|2027-04-05|2|n"]
    );
    assert_eq!(
        printed(&user, "merge t.txt formats.ods"),
        [first, twice, twice]
    );
    user.fails(
        &words("merge t.txt cut.xls all.txt"),
        65,
        "no readable workbook",
    );
}

#[test]
fn json_lines_are_read_whatever_ends_them_and_a_stray_line_is_named() {
    let user = user_with(&[
        ("t.md", b"{{ a }}"),
        ("d.jsonl", b"// export\r{\"a\":1}\r\n{\"a\":2}\r"),
    ]);
    user.fails(
        &words("merge t.md d.jsonl all.txt"),
        65,
        "line 1: it is not valid JSON",
    );
    assert_eq!(
        fs::read_to_string(user.home.join("all.txt")).unwrap(),
        "1\n2\n"
    );
}

#[test]
fn a_column_s_other_numbers_settle_its_decimal_mark() {
    let user = user_with(&[
        ("t.md", b"{{ sum|number('0.0') }}"),
        ("point.csv", b"sum;x\n25,000;\n1,234.5;\n"),
        (
            "comma.csv",
            "sum;x\n25,000;\n1.234.000;\n１２;\n".as_bytes(),
        ),
        ("mixed.csv", b"sum;x\n25,000;\n1.5;\n1,5;\n"),
        ("other.csv", b"sum;x\n25,000;1.5\n"),
    ]);
    assert_eq!(
        printed(&user, "merge t.md point.csv"),
        ["25000.0", "1234.5"]
    );
    assert_eq!(
        printed(&user, "merge t.md comma.csv"),
        ["25.0", "1234000.0", "12.0"]
    );
    for data in ["mixed.csv", "other.csv"] {
        user.fails(
            &["merge", "t.md", data, "all.txt"],
            65,
            "could be read two ways",
        );
    }
}

#[test]
fn a_column_s_other_dates_settle_its_order() {
    let user = user_with(&[
        ("t.md", b"{{ due }} {{ due|date }}"),
        ("later.csv", b"due\n05.04.2027\n06.04.2027\n21.03.2027\n"),
        ("mixed.csv", b"due\n05/04/2027\n21/03/2027\n03/21/2027\n"),
        ("other.csv", b"due,sent\n05.04.2027,21.03.2027\n"),
    ]);
    assert_eq!(
        printed(&user, "merge bill.docx dates-de.csv"),
        [
            "1|Ada|Hull|5.00|21 March 2027|x",
            "2|Bo|Hull|5.00|5 April 2027|x"
        ]
    );
    assert_eq!(
        printed(&user, "merge t.md later.csv"),
        [
            "05.04.2027 2027-04-05",
            "06.04.2027 2027-04-06",
            "21.03.2027 2027-03-21"
        ]
    );
    user.run(&words("merge t.md later.csv out/{{due|date}}.txt"));
    assert_eq!(
        crate::batch::listing(&user, "out"),
        ["2027-03-21.txt", "2027-04-05.txt", "2027-04-06.txt"]
    );
    for data in ["mixed.csv", "other.csv"] {
        user.fails(
            &["merge", "t.md", data, "all.txt"],
            65,
            "could be read two ways",
        );
    }
}

#[test]
fn documents_open_as_xml_as_web_archives_and_in_any_encoding() {
    let user = user_with(&[
        ("a.txt", b"Zo\xEB"),
        ("a.md", b"*Zo\xEB*"),
        ("a.html", b"<p>Zo\xEB"),
        ("wide.txt", b"Z\0o\0\xEB\0"),
    ]);
    assert_eq!(
        printed(&user, "convert mhtml.doc"),
        ["Minutes", "Acme agreed."]
    );
    assert_eq!(printed(&user, "convert flat-opc.xml"), ["Acme agreed."]);
    if have_libreoffice() {
        assert_eq!(printed(&user, "convert word2003.doc"), ["Acme agreed."]);
    }
    for name in ["a.txt", "a.md", "a.html"] {
        user.fails(&["convert", name, "a.docx"], 65, "--encoding");
        assert_eq!(
            printed(&user, &format!("convert --encoding windows-1252 {name}")),
            ["Zoë"]
        );
    }
    assert_eq!(
        printed(&user, "convert --encoding utf-16le wide.txt"),
        ["Zoë"]
    );
    let session = user.run(&words("create a.md --encoding windows-1252"));
    assert_eq!(user.run(&["read", session.trim()]).trim(), "*Zoë*");
    let output = user.feed(&words("convert a.txt a.docx --encoding klingon"), b"");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("is no encoding"),
        "{output:?}"
    );
}
