//! Comparing, inserting and joining documents, from the command line.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::cli::User;
use crate::parts::{case, have_command};

fn with_versions() -> User {
    let user = User::new();
    fs::write(user.home.join("old.md"), "# Fees\n\nPay by July 2020.").unwrap();
    fs::write(user.home.join("new.md"), "# Fees\n\nPay by January 2027.").unwrap();
    user
}

fn replaced(list: &str) -> Vec<(Value, Value)> {
    let list: Vec<Value> = serde_json::from_str(list).unwrap();
    list.iter()
        .map(|it| (it["old"].clone(), it["new"].clone()))
        .collect()
}

#[test]
fn two_files_give_a_redline_its_pdf_or_a_list() {
    let user = with_versions();
    let list = user.run(&["compare", "old.md", "new.md", "-"]);
    assert_eq!(
        replaced(&list),
        [(json!("July 2020"), json!("January 2027"))]
    );
    assert!(list.contains(r#""heading": "Fees""#), "{list}");

    user.run(&[
        "compare",
        "old.md",
        "new.md",
        "redline.docx",
        "--author",
        "Legal",
    ]);
    let session = user.run(&["open", "redline.docx"]);
    let read = |more: &[&str]| user.run(&[&["read", session.trim()], more].concat());
    assert!(read(&["--view", "original"]).contains("July 2020"));
    assert_eq!(read(&["--format", "changes"]).matches("Legal").count(), 2);

    user.run(&["compare", "old.md", "new.md", "redline.pdf"]);
    user.run(&["compare", "old.md", "new.md", "clean.pdf", "--clean"]);
    let size = |name| fs::metadata(user.home.join(name)).unwrap().len();
    assert!(size("redline.pdf") > size("clean.pdf"));
    user.fails(
        &["compare", "old.md", "new.md", "new.md"],
        73,
        "is an input",
    );
    fs::write(user.home.join("bad.docx"), b"PK\x03\x04").unwrap();
    user.fails(&["compare", "old.md", "bad.docx", "-"], 65, "new: ");
}

#[test]
fn a_session_is_compared_with_its_past_and_with_a_file_and_stays_as_it_is() {
    let user = with_versions();
    let session = user.run(&["open", "old.md"]);
    let session = session.trim();
    user.run(&["edit", session, "--replace", "JULY", "May", "--ignore-case"]);
    let compare = |old, new| replaced(&user.run(&["compare", old, new, "-", "--session", session]));
    assert_eq!(compare("@1", "@"), [(json!("July"), json!("May"))]);
    assert_eq!(
        compare("@", "new.md"),
        [(json!("May 2020"), json!("January 2027"))]
    );
    assert_eq!(compare("@2", "@"), []);
    user.fails(
        &["compare", "@9", "@", "-", "--session", session],
        65,
        "revisions 1 to 2",
    );
    user.fails(&["compare", "@1", "@", "-"], 64, "--session");
    assert!(user.run(&["read", session]).contains("May 2020"));
}

#[test]
fn files_are_joined_and_an_edit_inserts_one_from_its_own_folder() {
    let user = with_versions();
    fs::create_dir(user.home.join("job")).unwrap();
    fs::write(user.home.join("job/piece.docx"), case("review/piece.docx")).unwrap();
    user.run(&["join", "old.md", "job/piece.docx", "new.md", "all.docx"]);
    user.fails(&["join", "old.md", "new.md", "all.docx"], 73, "--force");
    let session = user.run(&["open", "all.docx"]);
    let session = session.trim();
    assert_eq!(
        user.run(&["read", session, "--format", "sections"])
            .lines()
            .count(),
        3
    );

    let insert = |name| {
        let ops = json!([{"op": "insert", "story": "body", "document": name}]);
        fs::write(user.home.join("job/ops.json"), ops.to_string()).unwrap();
        ["edit", session, "--ops", "job/ops.json"]
    };
    user.run(&insert("piece.docx"));
    user.fails(&insert("../old.md"), 66, "--document");
    user.run(&[&insert("old.md")[..], &["--document", "old.md"]].concat());
    // The store has all that came along.
    user.run(&["stop"]);
    let text = user.run(&["read", session]);
    assert_eq!(
        [text.matches("![").count(), text.matches("July").count()],
        [2, 2]
    );
}

#[test]
fn pages_with_markup_do_not_count_a_moved_clause_twice() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let user = User::new();
    fs::write(user.home.join("supply.docx"), case("rules/supply.docx")).unwrap();
    let ops = json!([{"op": "move", "section": "2", "before": "b6"}]);
    fs::write(user.home.join("ops.json"), ops.to_string()).unwrap();
    let session = user.run(&["open", "supply.docx"]);
    let session = session.trim();
    user.run(&["edit", session, "--ops", "ops.json", "--track", "Legal"]);
    user.run(&["export", session, "moved.pdf", "--markup"]);
    user.run(&["compare", "@1", "@", "compared.pdf", "--session", session]);
    for name in ["moved.pdf", "compared.pdf"] {
        let mut read = Command::new("pdftotext");
        let output = read
            .arg("-layout")
            .arg(user.home.join(name))
            .arg("-")
            .output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(text.contains(" 3. Payment 3.1 Invoices"), "{text}");
    }
}

#[test]
fn pdfs_that_are_joined_into_a_pdf_keep_their_pages() {
    let user = with_versions();
    fs::write(user.home.join("long.md"), "One\n\n\\newpage\n\nTwo").unwrap();
    user.run(&["convert", "long.md", "long.pdf"]);
    user.run(&["convert", "new.md", "new.pdf"]);
    user.run(&["join", "long.pdf", "new.pdf", "all.pdf", "--title", "All"]);
    let contents = |name: &str| {
        let pdf = lopdf::Document::load(user.home.join(name)).unwrap();
        Vec::from_iter(
            pdf.page_iter()
                .map(|page| format!("{:?}", pdf.get_page_content(page))),
        )
    };
    assert_eq!(contents("all.pdf").len(), 3);
    assert_eq!(
        contents("all.pdf"),
        [contents("long.pdf"), contents("new.pdf")].concat()
    );

    user.fails(&["join", "long.pdf", "new.md", "a.pdf"], 65, "to PDF first");
    let marked = ["join", "long.pdf", "new.pdf", "a.pdf", "--watermark", "X"];
    user.fails(&marked, 65, "watermark");
    user.run(&["join", "new.pdf", "old.md", "all.txt"]);
    let text = fs::read_to_string(user.home.join("all.txt")).unwrap();
    assert!(text.contains("January") && text.contains("July"), "{text}");
}
