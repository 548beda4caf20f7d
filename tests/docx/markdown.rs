//! Markdown in and out.

use docx::{Document, ErrorKind, Limits};

use crate::files::*;

#[test]
fn what_was_created_reads_back_as_it_was_written() {
    for source in [
        REPORT,
        "- a\n\n- b\n",
        "1. a\n2. b\n\n1) c\n",
        "- a\n\n  3. b\n- c\n",
        "- a\n\n  > b\n\n> c\n",
        "> # a\n>\n> ```\n> b\n>\n> c\n> ```\n",
        "- # a\n-\n  ```\n  b\n  ```\n",
        "1. a\n\n   | b |\n   | --- |\n",
        "**a [b](u) *c*** [**d** `e`](#f)\n",
        "`` ` `` snake_case 1 < 2 R&D\n",
        "````\n```\n\ttab\n````\n",
    ] {
        let document = open(create(source).to_docx().unwrap());
        assert_eq!(markdown(&document), source);
    }
}

#[test]
fn nothing_is_dropped_silently() {
    for (source, expected) in [
        ("\u{FEFF}# a\r\n\r\nb\r\nc  \r\nd\r\n", "a\nb c\nd\n"),
        ("a <b>c</b><br>d", "a <b>c</b>\nd\n"),
        ("<div>\n<hr id=a>\n</div>", "<div>\n<hr id=a>\n</div>\n"),
        ("a[^1]\n\n[^1]: Note", "a[1]\n\n[1] Note\n"),
        ("a[^1]\n\n[^2]: Note", "a[^1]\n[^2]: Note\n"),
        (
            "![alt](https://a.example/b.png) [](https://a.example)",
            "alt https://a.example\n",
        ),
        ("1. [x] a", "1. ☒ a\n"),
        ("| a | b |\n|-|-|\n| c\n| d | e | |", "a\tb\nc\t\nd\te\n"),
    ] {
        assert_eq!(text(&create(source)), expected);
    }
    assert_eq!(markdown(&create("![alt](a.png)")), "[alt](a.png)\n");
    assert_eq!(
        markdown(&create("<a@example.com>")),
        "[a@example.com](mailto:a@example.com)\n"
    );
}

#[test]
fn what_word_cannot_hold_is_refused_with_the_reason() {
    let wide = format!("{}|\n{}|", "|a".repeat(64), "|-".repeat(64));
    for (source, kind, reason) in [
        ("a\u{7}b", ErrorKind::InvalidOperation, "U+0007"),
        ("a&#7;b", ErrorKind::InvalidOperation, "U+0007"),
        (
            "| a |\n|-|\n| b | c |",
            ErrorKind::InvalidOperation,
            "line 3: this table row has more",
        ),
        (&wide, ErrorKind::InvalidOperation, "63 columns"),
        (&">".repeat(100_000), ErrorKind::TooLarge, "nested"),
        (&("- ".repeat(10_000) + "a"), ErrorKind::TooLarge, "nested"),
    ] {
        let error = Document::from_markdown(source, Limits::default())
            .err()
            .unwrap();
        assert!(
            error.kind == kind && error.message.contains(reason),
            "{error:?}"
        );
    }
}

#[test]
fn any_text_in_any_formatting_survives_a_trip_through_markdown() {
    let mut random = fastrand::Rng::with_seed(7);
    let atoms: Vec<_> = r"a b 1 é . ) ( * _ ` ~ [ ] ! # - + = | : \ &lt; &gt; &amp; amp; “"
        .split(' ')
        .chain([" "; 4])
        .collect();
    let formats = ["", "", "<w:b/>", "<w:i/>", "<w:b/><w:i/>", "<w:strike/>"];
    for _ in 0..3_000 {
        let mut content = String::new();
        for _ in 0..random.usize(1..5) {
            let text: String = (0..random.usize(1..5))
                .map(|_| atoms[random.usize(..atoms.len())])
                .collect();
            let format = formats[random.usize(..formats.len())];
            let run = run(&text).replace("<w:r>", &format!("<w:r><w:rPr>{format}</w:rPr>"));
            content += &match random.u8(..8) {
                0 => format!(r#"<w:hyperlink w:anchor="a">{run}</w:hyperlink>"#),
                1 => run + "<w:r><w:br/></w:r>",
                _ => run,
            };
        }
        let document = with_body(&match random.u8(..4) {
            0 => format!("<w:tbl><w:tr><w:tc><w:p>{content}</w:p></w:tc></w:tr></w:tbl>"),
            1 => format!(r#"<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{content}</w:p>"#),
            _ => format!("<w:p>{content}</w:p>"),
        });
        let words = |document| {
            text(document)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        let read = markdown(&document);
        assert_eq!(words(&create(&read)), words(&document), "through {read:?}");
    }
}

#[test]
fn any_markdown_keeps_its_words_and_reads_stably() {
    let mut random = fastrand::Rng::with_seed(8);
    let starts = [
        "", "", "- ", "1. ", "3. ", "> ", "  ", "   ", "# ", "- [ ] ",
    ];
    for _ in 0..1_500 {
        let mut source = String::new();
        let lines = random.usize(1..7);
        for line in 0..lines {
            source.extend((0..random.usize(..3)).map(|_| starts[random.usize(..starts.len())]));
            source += &format!("word{line}{}", ["\n", "\n\n"][random.usize(..2)]);
        }
        let first = create(&source);
        let second = create(&markdown(&first));
        for text in [text(&first), text(&second)] {
            assert_eq!(text.matches("word").count(), lines, "{source:?}");
        }
        let marks = |document| text(document).matches(['>', '#', '`', '\\']).count();
        assert_eq!(
            marks(&first),
            marks(&second),
            "{source:?} read as {:?}",
            markdown(&first)
        );
    }
}

#[test]
fn front_matter_and_comments_are_not_printed() {
    let source = "---\ntitle: \"Q4: results\"\nlang: en-GB\ntags:\n  - a\n---\n\n<!-- to do\n\nlater -->\n\nText<!-- why? --> `<!-- code -->`";
    for line_end in ["\n", "\r\n", "\r"] {
        let document = create(&source.replace('\n', line_end));
        assert!(xml(&document, "word/styles.xml").contains(r#"<w:lang w:val="en-GB"/>"#));
        assert_eq!(text(&document), "Text <!-- code -->\n");
        let properties = listing(&document, "properties");
        assert!(
            properties
                .iter()
                .any(|it| it["name"] == "title" && it["value"] == "Q4: results")
        );
    }
    for kept in [
        "---\nA heading\n---",
        "---\nNote: this\nis prose\n---",
        "<!-- never closed",
    ] {
        let words = kept.trim_matches(['-', '\n']).replace('\n', " ");
        assert!(text(&create(kept)).contains(&words), "{kept}");
    }
}

#[test]
fn only_a_table_with_a_very_long_word_has_fixed_columns() {
    for (word, fixed) in [("word".to_owned(), false), ("long".repeat(30), true)] {
        let document = create(&format!("| Name | Path |\n|-|-|\n| Alpha | {word} |"));
        assert_eq!(xml(&document, MAIN).contains("tblLayout"), fixed);
    }
}

#[test]
fn a_gif_is_stored_as_it_is_and_a_webp_as_png() {
    use image::ImageFormat::{Gif, WebP};
    for (format, ending) in [(Gif, ".gif"), (WebP, ".png")] {
        let mut file = std::io::Cursor::new(Vec::new());
        let red = image::RgbaImage::from_pixel(40, 20, image::Rgba([255, 0, 0, 255]));
        red.write_to(&mut file, format).unwrap();
        let file = file.into_inner();
        let attempt = |bytes: &[u8]| {
            let context = docx::EditContext {
                images: &[("a".to_owned(), bytes.to_vec())].into(),
                ..Default::default()
            };
            docx::Document::from_reference(None, "![](a)", &context)
        };
        let document = attempt(&file).unwrap();
        let listed = listing(&document, "images").remove(0);
        let name = listed["name"].as_str().unwrap();
        let name = name.split('#').next().unwrap();
        assert!(
            name.ends_with(ending) && listed["width"] == "30pt",
            "{listed}"
        );
        let stored = image::load_from_memory(&saved(&document)[name]).unwrap();
        assert_eq!(stored.to_rgba8(), red);
        let error = attempt(&file[..12]).err().unwrap();
        assert!(error.message.contains("not a readable"), "{error}");
    }
}

#[test]
fn an_svg_picture_has_the_size_that_its_file_gives_and_a_bitmap_beside_it() {
    let context = |root: &str| {
        let svg = format!("\u{FEFF}<?xml version=\"1.0\"?>\n<!DOCTYPE svg>\n<svg {root}/>");
        let context = docx::EditContext {
            images: &[("a".to_owned(), svg.into_bytes())].into(),
            draw_svg: &|_, _| Ok(Some(png(2, 2))),
            ..Default::default()
        };
        docx::Document::from_reference(None, "![](a)", &context).unwrap()
    };
    for (root, width, height) in [
        (r#"width="40" height="1in""#, "30pt", "72pt"),
        (r#"width="100%" viewBox="0,0 80 40""#, "60pt", "30pt"),
        (r#"height="10pt" viewBox="0 0 80 40""#, "20pt", "10pt"),
        (r#"width="0" viewBox="0 0 0 0""#, "225pt", "112.5pt"),
    ] {
        let listed = listing(&context(root), "images").remove(0);
        assert!(
            listed["width"] == width && listed["height"] == height,
            "{root}: {listed}"
        );
    }
    let mut document = context("");
    let folder = tempfile::tempdir().unwrap();
    crate::validity::keep(folder.path(), "svg", None, &document);
    crate::validity::check(folder.path());
    let files = |document: &_| {
        saved(document)
            .keys()
            .filter(|it| it.contains("media"))
            .count()
    };
    assert_eq!(files(&document), 2);
    apply(
        &mut document,
        serde_json::json!({"op": "delete", "block": "b1"}),
    );
    assert_eq!(files(&document), 0);
}
