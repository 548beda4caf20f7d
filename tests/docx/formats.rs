//! Files other than plain DOCX, coming in and going out.

use docx::{Document, Error, ErrorKind, FileType, Imported, Limits, View, WordType};

use crate::files::*;
use crate::parts::case;

fn import(
    bytes: impl Into<Vec<u8>>,
    name: &str,
    password: Option<&str>,
) -> Result<Imported, Error> {
    let bytes = bytes.into();
    let file_type = FileType::of(&bytes, name);
    Document::import(bytes, file_type, password, Limits::default())
}

fn refusal(bytes: impl Into<Vec<u8>>, name: &str, password: Option<&str>) -> ErrorKind {
    import(bytes, name, password).err().unwrap().kind
}

fn from_html(html: &str) -> String {
    markdown(&import(html, "page.html", None).unwrap().document)
}

fn html(document: &Document) -> String {
    String::from_utf8(document.to_html(View::Final).unwrap().bytes).unwrap()
}

#[test]
fn the_content_decides_the_type() {
    let odt = "application/vnd.oasis.opendocument.text";
    let flat = format!("<?xml version='1.0'?>\n<office:document office:mimetype='{odt}'>");
    let files: [(Vec<u8>, _); 6] = [
        (case("minimal.docx"), FileType::Docx),
        (case("encrypted.docx"), FileType::Encrypted),
        (
            zip(&[("mimetype".into(), odt.into())].into()),
            FileType::Odt,
        ),
        (flat.into(), FileType::FlatOdt),
        (r"{\rtf1 x}".into(), FileType::Rtf),
        (
            "\u{FEFF}<!-- x -->\n<!DOCTYPE html><p>x".into(),
            FileType::Html,
        ),
    ];
    for (bytes, expected) in files {
        for name in ["", "a.docx", "a.md", "a.txt"] {
            assert_eq!(FileType::of(&bytes, name), expected, "{name}");
        }
    }
    let kinds = ["", "a.MD", "a.txt"].map(|name| FileType::of(b"PKI notes", name));
    assert_eq!(
        kinds,
        [FileType::Markdown, FileType::Markdown, FileType::Text]
    );
}

#[test]
fn a_damaged_word_file_is_never_taken_for_text() {
    for whole in [case("minimal.docx"), case("encrypted.docx")] {
        for length in [0, 1, 2, 3, 4, 30, whole.len() / 2] {
            let kind = refusal(&whole[..length], "a.docx", Some("sesame"));
            assert_eq!(kind, ErrorKind::InvalidDocument, "{length}");
        }
    }
    assert_eq!(
        refusal("Not found", "a.DOCX", None),
        ErrorKind::InvalidDocument
    );
    assert_eq!(refusal([0; 64], "", None), ErrorKind::InvalidDocument);
}

#[test]
fn a_protected_file_opens_only_with_its_password() {
    for name in ["encrypted.docx", "encrypted-2007.docx"] {
        assert_eq!(refusal(case(name), name, None), ErrorKind::PasswordRequired);
        assert_eq!(
            refusal(case(name), name, Some("Sesame")),
            ErrorKind::WrongPassword
        );
        let opened = import(case(name), name, Some("sesame")).unwrap();
        assert_eq!(text(&opened.document), "One plain paragraph.\n");
    }
}

#[test]
fn a_protected_file_that_asks_for_endless_hashing_is_refused() {
    let mut bytes = case("encrypted.docx");
    let (old, new) = (
        br#"spinCount="100000" saltSize="16""#,
        br#"spinCount="4000000000"          "#,
    );
    let at = bytes.windows(old.len()).position(|it| it == old).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new);
    assert_eq!(refusal(bytes, "", Some("sesame")), ErrorKind::TooLarge);
}

#[test]
fn plain_text_stays_as_typed() {
    let typed = "# not a heading\n\n  *two*\tspaces <b>é\n";
    let windows: Vec<u8> = (format!("\u{FEFF}{}", typed.replace('\n', "\r\n")).encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [typed.into(), windows] {
        assert_eq!(text(&import(bytes, "a.txt", None).unwrap().document), typed);
    }
    assert_eq!(
        refusal(*b"caf\xE9", "a.txt", None),
        ErrorKind::InvalidDocument
    );
}

#[test]
fn html_keeps_its_structure_and_its_text_stays_text() {
    let page = "<title>T</title><style>p{}</style><h2>A  <i>b</i></h2><p>1. *x* &lt;y&gt;<br>z<span hidden>no</span>
        <ol start=3><li>c<ul><li>d</ul><li><b>e</b></ol><ol><li>f</ol><blockquote>q</blockquote><pre>  g\n h</pre>
        <table><tr><th rowspan=2>i<th>j|<tr><td><p>k<p>l</table><a href='https://example.com/'>m</a> <a href='java\tscript:x'>n</a>";
    assert_eq!(
        from_html(page),
        "## A *b*\n\n1\\. \\*x\\* \\<y>\\\nz\n\n3. c\n   - d\n4. **e**\n\n1) f\n\n> q\n\n```\n  g\n h\n```\n\n\
         | i | j\\| |\n| --- | --- |\n|  | k<br>l |\n\n[m](https://example.com/) n\n"
    );
    let legacy = import(*b"<meta charset=windows-1252><p>caf\xE9", "", None).unwrap();
    assert_eq!(text(&legacy.document), "café\n");
}

#[test]
fn html_names_the_images_that_it_leaves_out() {
    let page = "<p>See <img src='chart.png' alt='the chart'><img src='https://example.com/a.png'>";
    let imported = import(page, "a.html", None).unwrap();
    assert_eq!(markdown(&imported.document), "See the chart\n");
    let expected =
        ["chart.png", "https://example.com/a.png"].map(|it| format!("left out the image {it}"));
    assert_eq!(imported.warnings, expected);
}

#[test]
fn html_past_the_limit_on_nesting_is_refused() {
    let check = || {
        assert_eq!(from_html(&("<div>".repeat(250) + "x")), "x\n");
        for tag in ["<div>", "<ul><li>", "<table><tr><td>", "<b>"] {
            assert_eq!(
                refusal(tag.repeat(200_000), "a.html", None),
                ErrorKind::TooLarge
            );
        }
    };
    // A worker has this much stack, and a test only a quarter of it.
    let worker = std::thread::Builder::new().stack_size(8 << 20);
    worker.spawn(check).unwrap().join().unwrap();
}

#[test]
fn html_out_is_escaped_and_has_no_active_links() {
    let page = html(&create(
        "\\<script>x\\</script> [a](javascript:x) [b](DATA:text/html,x) [c](<https://example.com/?a=1&b='>)",
    ));
    let expected = r#"<p>&lt;script&gt;x&lt;/script&gt; a b <a href="https://example.com/?a=1&amp;b=&apos;">c</a></p>"#;
    assert!(page.contains(expected), "{page}");
}

#[test]
fn html_out_comes_back_in_the_same() {
    let source = "# Title\n\nSome **bold** and `code`.\n\n1. One\n   - Inner\n2. Two\n\n> Quote\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n";
    assert_eq!(from_html(&html(&create(source))), source);
    let cell = |properties: &str| {
        format!(
            "<w:tc><w:tcPr>{properties}</w:tcPr>{}</w:tc>",
            paragraph("x")
        )
    };
    let (top, below, plain) = (
        cell(r#"<w:vMerge w:val="restart"/>"#),
        cell("<w:vMerge/>"),
        cell(""),
    );
    let merged = html(&with_body(&format!(
        "<w:tbl><w:tr>{top}{plain}</w:tr><w:tr>{below}{plain}</w:tr></w:tbl>"
    )));
    assert!(merged.contains(r#"<td rowspan="2">"#) && merged.matches("<td").count() == 3);
}

#[test]
fn macros_are_kept_by_the_types_that_can_hold_them() {
    let template = with_body(&paragraph("x")).to_word(WordType::Dotm).unwrap();
    let mut parts = unzip(&template.bytes);
    let kind = "http://schemas.microsoft.com/office/2006/relationships/vbaProject";
    let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
    let relationships = format!(
        r#"<Relationships xmlns="{namespace}"><Relationship Id="m" Type="{kind}" Target="vbaProject.bin"/></Relationships>"#
    );
    parts.insert("word/_rels/document.xml.rels".into(), relationships.into());
    parts.insert("word/vbaProject.bin".into(), b"macros".into());
    let mut document = open(zip(&parts));
    assert_eq!(document.word_type(), WordType::Dotm);
    edit(&mut document, append("y"));
    for (word_type, kept) in [
        (WordType::Docx, false),
        (WordType::Docm, true),
        (WordType::Dotx, false),
        (WordType::Dotm, true),
    ] {
        let written = document.to_word(word_type).unwrap();
        let reopened = open(written.bytes);
        assert_eq!(
            (reopened.word_type(), written.warnings.is_empty()),
            (word_type, kept)
        );
        assert_eq!(saved(&reopened).contains_key("word/vbaProject.bin"), kept);
        assert_eq!(
            xml(&reopened, "word/_rels/document.xml.rels").contains("vbaProject"),
            kept
        );
        assert_eq!(text(&reopened), "x\ny\n");
    }
}

#[test]
fn html_keeps_its_own_images_and_its_exponents() {
    let png = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let content =
        format!(r#"10<sup>3</sup> H<sub>2</sub>O <u>x</u> <img alt="Dot" width="40" src="{png}">"#);
    let imported = import(format!("<p>{content}"), "a.html", None).unwrap();
    assert!(imported.warnings.is_empty());
    assert!(markdown(&imported.document).starts_with("10<sup>3</sup> H<sub>2</sub>O x ![Dot]("));
    let page = html(&imported.document);
    assert!(page.contains(&content), "{page}");
}

#[test]
fn html_brings_its_title_its_language_and_every_picture_that_markdown_takes() {
    let gif = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let svg =
        "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/%3E";
    let page = format!(
        r#"<html lang="de-AT"><title> Der  Plan </title><img src="{gif}"><img src="{svg}">"#
    );
    let context = docx::EditContext {
        draw_svg: &|_, _| Ok(Some(png(9, 9))),
        ..Default::default()
    };
    let drawn = Document::import_styled(page.as_bytes(), FileType::Html, None, &context).unwrap();
    assert_eq!(listing(&drawn.document, "images").len(), 2);
    assert!(xml(&drawn.document, "word/styles.xml").contains(r#"<w:lang w:val="de-AT"/>"#));
    assert!(xml(&drawn.document, "docProps/core.xml").contains(">Der Plan<"));
    // Nothing draws the SVG file here.
    let plain = import(page, "a.html", None).unwrap();
    assert_eq!(listing(&plain.document, "images").len(), 1);
    assert_eq!(plain.warnings.len(), 1);
}

#[test]
fn pictures_of_one_name_in_a_web_archive_are_told_apart_by_their_folders() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let mut archive = String::from(
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n\
         Content-Type: text/html\n\n<img src='2/a.png'><img src='../1/a.png'><img src='a.png'>\n",
    );
    for width in [1, 2] {
        archive += &format!(
            "--b\nContent-Location: https://example.com/{width}/a.png\nContent-Type: image/png\n\
             Content-Transfer-Encoding: base64\n\n{}\n",
            BASE64_STANDARD.encode(png(width, 1))
        );
    }
    let imported = import(archive + "--b--\n", "a.mht", None).unwrap();
    let parts = saved(&imported.document);
    let images = listing(&imported.document, "images").into_iter();
    let shown = images.map(|image| parts[image["name"].as_str().unwrap()].clone());
    assert_eq!(Vec::from_iter(shown), [png(2, 1), png(1, 1)]);
    assert_eq!(imported.warnings, ["left out the image a.png"]);
}

#[test]
fn an_html_list_starts_at_its_first_items_own_number() {
    let page = br#"<ol><li value="4">Four</li><li>Five</li></ol>"#.to_vec();
    let file_type = docx::FileType::Html;
    let imported = Document::import(page, file_type, None, Default::default()).unwrap();
    assert_eq!(text(&imported.document), "4. Four\n5. Five\n");
}

#[test]
fn a_flat_package_has_every_part_of_the_zipped_one() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let original = open_case("merge/includepicture.docx");
    let mut flat = String::from(
        r#"<?mso-application progid="Word.Document"?><p:package xmlns:p="http://schemas.microsoft.com/office/2006/xmlPackage">"#,
    );
    let mut parts = saved(&original);
    parts.remove("[Content_Types].xml");
    for (name, bytes) in &parts {
        let content = match str::from_utf8(bytes) {
            Ok(xml) => format!(
                "<p:xmlData>{}</p:xmlData>",
                xml.rsplit("?>").next().unwrap()
            ),
            Err(_) => format!(
                "<p:binaryData>\n{}\n</p:binaryData>",
                BASE64_STANDARD.encode(bytes)
            ),
        };
        let kind = original.package.content_type(name).unwrap();
        flat += &format!(r#"<p:part p:name="/{name}" p:contentType="{kind}">{content}</p:part>"#);
    }
    assert_eq!(
        refusal(flat.clone(), "a.xml", None),
        ErrorKind::InvalidDocument
    );
    let opened = import(flat + "</p:package>", "a.doc", None)
        .unwrap()
        .document;
    assert_eq!(markdown(&opened), markdown(&original));
    assert_eq!(
        saved(&opened)["word/media/a.png"],
        parts["word/media/a.png"]
    );
    for name in parts.keys() {
        assert_eq!(
            opened.package.content_type(name),
            original.package.content_type(name)
        );
    }
}

#[test]
fn a_web_archive_brings_its_pictures_and_its_encoding() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let picture = |header: &str, width| {
        let content = BASE64_STANDARD.encode(png(width, 1));
        format!(
            "--b\r\n{header}\r\nContent-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\n{content}\r\n"
        )
    };
    let archive = format!(
        "MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary=\"b\"\r\n\r\n--b\r\n\
         Content-Transfer-Encoding: quoted-printable\r\nContent-Type: text/html; charset=\"us-ascii\"\r\n\r\n\
         <meta charset=3Dwindows-1252><p>Zo=EB<img src=3D'my%20files/a.png'><img src=3D'cid:b@c'><img src=3D'c.png'>\r\n{}{}--b--\r\n",
        picture("Content-Location: file:///C:/1/my files/a.png", 1),
        picture("Content-ID: <b@c>", 2),
    );
    let with_returns = import(archive.replace('\n', ""), "a.doc", None).unwrap();
    assert_eq!(text(&with_returns.document).trim(), "Zoë");
    let imported = import(archive, "a.mht", None).unwrap();
    assert_eq!(text(&imported.document).trim(), "Zoë");
    assert_eq!(listing(&imported.document, "images").len(), 2);
    assert_eq!(imported.warnings, ["left out the image c.png"]);
}

#[test]
fn text_is_decoded_across_the_pieces_in_which_it_is_read() {
    let text = "€é\n".repeat(40_000);
    let wide = ["\u{FEFF}", &text]
        .concat()
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect::<Vec<_>>();
    for bytes in [text.as_bytes(), &wide] {
        let reader =
            docx::Encoding::default().reader(std::io::BufReader::with_capacity(4099, bytes));
        assert!(std::io::read_to_string(reader).unwrap() == text);
    }
    let cut = docx::Encoding::default()
        .decode(&text.as_bytes()[..text.len() - 2])
        .unwrap_err();
    assert!(
        cut.message.starts_with("line 40000 is not valid UTF-8"),
        "{cut}"
    );
}
