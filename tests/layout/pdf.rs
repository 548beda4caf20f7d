//! The text, structure and navigation of PDFs.

use docx::wml::color::Rgb;
use image::ImageFormat;
use layout::Error;
use layout::page::{Fixed, Glyph, Item, Mark, Role, Size, Tag, Target};
use layout::pdf::{self, Options};

use crate::display::{Pdf, Sheets, Typeface, encoded, picture, quarters};

pub const SCRIPTS: [(&str, &str); 11] = [
    (
        "Carlito",
        "An official affix (fi) \\ na\u{ef}ve e\u{301}te\u{301}",
    ),
    ("Carlito", "Missing \u{4e2d} and \u{6587} glyphs"),
    ("DejaVu Sans", "Ωμέγα 𝔸"),
    ("Noto Sans CJK JP", "\u{2f47}\u{65e5}本語の文章"),
    ("Noto Sans CJK KR", "한국어 문장"),
    ("Noto Sans Devanagari", "हिन्दी किताब धर्म क्षत्रिय कार्यालय"),
    ("Noto Sans Tamil", "கொடு தமிழ் மொழி"),
    ("Noto Sans Thai", "น้ำที่ดื่มได้"),
    ("Noto Naskh Arabic", "السلام عليكم لا إله"),
    ("Noto Sans Arabic", "مَرْحَبًا بِكُمْ"),
    ("Noto Sans Hebrew", "שלום עולם"),
];

#[test]
fn text_in_every_script_copies_as_it_was_written() {
    let mut sheets = Sheets::new();
    for (family, text) in SCRIPTS {
        let Some(typeface) = Typeface::find(family) else {
            return;
        };
        sheets.paragraph(typeface.text(text));
        sheets.turn("");
    }
    let pdf = sheets.pdf();
    assert_eq!(pdf.lines(), SCRIPTS.map(|(_, text)| text));
    for font in pdf.table("pdffonts out.pdf") {
        assert_eq!(
            font[4..7],
            ["yes"; 3],
            "embedded, a subset, and with Unicode"
        );
    }
    assert!(pdf.bytes.len() < 40_000, "{}", pdf.bytes.len());
}

/// Where each word begins, in points.
fn word_starts(pdf: &Pdf) -> Vec<f32> {
    let boxes = pdf.ask("pdftotext -bbox out.pdf -");
    let starts = boxes.split("<word xMin=\"").skip(1);
    (starts.map(|rest| rest.split('"').next().unwrap().parse().unwrap())).collect()
}

#[test]
fn fitted_and_justified_glyphs_do_not_drift() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut random = fastrand::Rng::with_seed(1);
    let (mut sheets, mut expected) = (Sheets::new(), Vec::new());
    for line in 0..16 {
        let mut run = typeface.run(&"minimum width ".repeat(7), 9.37);
        let mut x = Sheets::LEFT;
        for glyph in &mut run.glyphs {
            let (before, rest) = run.text.split_at(glyph.text.start as usize);
            if before.is_empty() || before.ends_with(' ') {
                expected.push(x);
            }
            glyph.look.stretch = Fixed::new(1.07);
            glyph.advance *= 1.07 + random.f32() * 0.05 * (line % 2) as f32;
            if rest.starts_with(' ') {
                glyph.advance += line as f32 * 0.137;
            }
            x += glyph.advance;
        }
        sheets.paragraph(Item::Text(run));
    }
    let found = word_starts(&sheets.pdf());
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        assert!((found - expected).abs() < 0.04, "{found} for {expected}");
    }
}

#[test]
fn words_stay_whole_however_their_letters_are_spaced() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut sheets = Sheets::new();
    for spacing in [0.0, 0.1, 0.2, 0.3, 2.0, 5.0, 9.0] {
        let mut run = typeface.run("Spaced official words", 12.0);
        run.glyphs
            .iter_mut()
            .for_each(|glyph| glyph.advance += spacing);
        sheets.paragraph(Item::Text(run));
    }
    assert_eq!(sheets.pdf().lines(), ["Spaced official words"; 7]);
}

#[test]
fn fitted_widths_cost_next_to_nothing() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let size = |fit: fn(&Glyph) -> f32| {
        let (mut sheets, mut random) = (Sheets::new(), fastrand::Rng::with_seed(2));
        for _ in 0..200 {
            let text: String = (0..80).map(|_| random.char('0'..='9')).collect();
            let mut run = typeface.run(&text, 11.0);
            run.glyphs
                .iter_mut()
                .for_each(|glyph| glyph.advance *= fit(glyph));
            sheets.paragraph(Item::Text(run));
        }
        sheets.pdf().bytes.len()
    };
    let (own, fitted) = (
        size(|_| 1.0),
        size(|glyph| 0.9 + f32::from(glyph.look.id % 7) / 31.0),
    );
    assert!(fitted < own * 11 / 10, "{fitted} against {own}");
}

#[test]
fn a_leader_of_one_cluster_keeps_its_length() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut run = typeface.run(&format!("Title{}7", ".".repeat(120)), 12.0);
    let (number, before) = run.glyphs.split_last_mut().unwrap();
    let end = Sheets::LEFT + before.iter().map(|glyph| glyph.advance).sum::<f32>();
    (before.iter_mut().filter(|glyph| glyph.text.start >= 5)).for_each(|glyph| glyph.text = 5..6);
    (run.text, number.text) = ("Title\t7".into(), 6..7);
    let mut sheets = Sheets::new();
    sheets.paragraph(Item::Text(run));
    let pdf = sheets.pdf();
    assert!((word_starts(&pdf)[1] - end).abs() < 0.04);
    let drawn = pdf.drawn(144);
    let is_inked = |x: &u32| drawn[(*x, 46)][0] < 200;
    let dots = (130..end as u32 * 2).filter(|x| is_inked(x) && !is_inked(&(x - 1)));
    assert!(dots.count() > 115);
}

#[test]
fn a_face_may_need_more_codes_than_one_font_has() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut run = typeface.run("o", 2.0);
    let glyph = run.glyphs.pop().unwrap();
    let glyph = |index: u16| Glyph {
        advance: 0.01,
        text: index * 4..index * 4 + 4,
        ..glyph
    };
    run.glyphs = (0..8_500).map(glyph).collect();
    let (mut sheets, mut characters) = (Sheets::new(), '\u{20000}'..);
    for _ in 0..4 {
        run.text = characters.by_ref().take(8_500).collect();
        sheets.paragraph(Item::Text(run.clone()));
    }
    let pdf = sheets.pdf();
    assert_eq!(pdf.table("pdffonts out.pdf").len(), 2);
    let mut text = pdf.ask("pdftotext -raw out.pdf -");
    text.retain(|character| !character.is_whitespace());
    assert!(text.chars().eq(('\u{20000}'..).take(34_000)));
}

/// Three pages with every role, and links of each kind.
pub fn report(typeface: &Typeface) -> Sheets {
    let mut sheets = Sheets::new();
    sheets.pages.title = Some("Année <2> & after".into());
    sheets.pages.language = Some("en-GB".into());
    sheets.pages.pages[0].label = "iv".into();
    let link = |target| Item::Link(Size::new(40.0, 12.0), target);
    let address = |address: &str| link(Target::Address(address.into()));

    sheets.put(300.0, 20.0, Tag::Inherited, typeface.text("Running head"));
    sheets.put(
        300.0,
        10.0,
        Tag::Artifact,
        address("mailto:ada@example.com"),
    );
    sheets.heading(typeface, 1, "Scope");
    sheets.node(None, Role::Paragraph);
    let paragraph = sheets.paragraph(typeface.text("Before"));
    let logo = Item::Picture(picture(&encoded(quarters(), ImageFormat::Png)));
    let figure = sheets.node(Some(paragraph), Role::Figure("Logo of Acme".into()));
    sheets.put(200.0, 40.0, Tag::Node(figure), logo);
    sheets.line(paragraph, address("https://example.com/a b/é"));
    sheets.line(paragraph, link(Target::Anchor("prices".into())));
    for unsafe_address in [
        "javascript:alert(1)",
        "file:///etc/passwd",
        "run.exe",
        "//host/a:b",
    ] {
        sheets.line(paragraph, address(unsafe_address));
    }
    sheets.line(paragraph, link(Target::Anchor("nowhere".into())));
    sheets.line(paragraph, typeface.text("after"));

    sheets.turn("1");
    sheets.line(paragraph, typeface.text("overleaf"));
    sheets.heading(typeface, 3, "Terms");
    let list = sheets.node(None, Role::List);
    let item = sheets.node(Some(list), Role::ListItem);
    sheets.add(Some(item), Role::Label, typeface.text("a."));
    let body = sheets.node(Some(item), Role::ListBody);
    let french = sheets.add(Some(body), Role::Paragraph, typeface.text("Bonjour"));
    sheets.pages.structure[french.0 as usize].language = Some("fr".into());
    let note = sheets.node(None, Role::Note);
    sheets.add(Some(note), Role::Paragraph, typeface.text("Note"));

    sheets.turn("2");
    let heading = sheets.heading(typeface, 1, "Prices");
    sheets.line(heading, Item::Mark(Mark::Anchor("prices".into())));
    let table = sheets.node(None, Role::Table);
    let cell = |is_heading, columns, rows| Role::Cell {
        is_heading,
        columns,
        rows,
    };
    let row = sheets.node(Some(table), Role::Row);
    let top = sheets.add(Some(row), cell(true, 2, 1), typeface.text("Item"));
    sheets.line(top, Item::Rectangle(Size::new(100.0, 1.0), Rgb::BLACK));
    let row = sheets.node(Some(table), Role::Row);
    sheets.node(Some(row), cell(false, 1, 1));
    sheets.add(Some(row), cell(false, 1, 1), typeface.text("Nine"));
    let text_box = sheets.node(None, Role::Division);
    sheets.add(Some(text_box), Role::Paragraph, typeface.text("Boxed"));
    sheets
}

/// The structure as poppler reads it, with a space for each level and no object numbers.
fn structure(pdf: &Pdf) -> Vec<String> {
    let lines = pdf.ask("pdfinfo -struct-text out.pdf");
    let shorten = |line: &str| {
        let line = line.replace(" (block)", "").replace(" (inline)", "");
        line.replace("  ", " ")
            .trim_end_matches([':', ' ', '0'])
            .to_string()
    };
    let is_kept = |line: &&str| !line.trim_start().starts_with("Object ");
    lines.lines().filter(is_kept).map(shorten).collect()
}

#[test]
fn the_structure_is_in_reading_order_without_artifacts_or_empty_nodes() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let pdf = report(&typeface).pdf();
    let expected = r#"Document
 Link
 H1
  "Scope"
 P
  "Before"
  Figure
   ""
  Link
  Link
  "after"
  "overleaf"
 H3
  "Terms"
 L
  LI
   Lbl
    "a."
   LBody
    P
     "Bonjour"
 Note
  P
   "Note"
 H1
  "Prices"
 Table
  TR
   TH
     /Scope /Column
     /ColSpan 2
    "Item"
  TR
   TD
   TD
    "Nine"
 Div
  P
   "Boxed""#;
    assert_eq!(structure(&pdf).join("\n"), expected);
    assert!(pdf.holds("/Lang(fr)") && pdf.holds("/Lang (en-GB)"));
    assert!(pdf.holds("/Alt(Logo of Acme)"));
    let information = pdf.ask("pdfinfo out.pdf");
    assert!(
        information.contains("Année <2> & after") && information.contains("Tagged:          yes")
    );
}

/// The outline's entries, each with its depth and page.
fn outline(pdf: &Pdf) -> Vec<String> {
    let xml = pdf.ask("pdftohtml -xml -i -stdout out.pdf");
    let mut depth = 0;
    let entry = |line: &str| {
        depth += i32::from(line == "<outline>") - i32::from(line == "</outline>");
        let entry = line
            .strip_prefix("<item page=\"")?
            .strip_suffix("</item>")?;
        let (page, title) = entry.split_once("\">")?;
        Some(format!("{depth} {title} {page}"))
    };
    xml.lines().filter_map(entry).collect()
}

#[test]
fn headings_make_the_outline_and_pages_keep_their_labels() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let pdf = report(&typeface).pdf();
    assert_eq!(outline(&pdf), ["1 Scope 1", "2 Terms 2", "1 Prices 3"]);
    let mut labels = String::from_utf8_lossy(&pdf.inflated()).into_owned();
    labels.retain(|character| !character.is_whitespace());
    assert!(labels.contains("/Nums[0<</Type/PageLabel/P(iv)>>1<</Type/PageLabel/S/D/St1>>]"));
}

#[test]
fn only_safe_links_that_lead_somewhere_are_kept() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut sheets = report(&typeface);
    let pdf = sheets.pdf();
    let addresses = pdf.ask("pdfinfo -url out.pdf");
    let addresses: Vec<_> = (addresses.lines().skip(1))
        .filter_map(|line| line.split(' ').next_back())
        .collect();
    assert_eq!(
        addresses,
        ["mailto:ada@example.com", "https://example.com/a%20b/%C3%A9"]
    );
    assert!(!pdf.holds("javascript") && !pdf.holds("passwd") && !pdf.holds("run.exe"));

    sheets.turn("3");
    sheets.put(36.0, 50.0, Tag::Artifact, typeface.text("Back"));
    let link = Item::Link(Size::new(30.0, 14.0), Target::Anchor("prices".into()));
    sheets.put(36.0, 39.0, Tag::Artifact, link);
    let xml = sheets.pdf().ask("pdftohtml -xml -i -stdout out.pdf");
    assert!(xml.contains("out.html#3\">Back</a>"), "{xml}");
}

fn selection(pages: &[usize]) -> Options {
    Options {
        pages: Some(pages.into()),
        ..Options::default()
    }
}

#[test]
fn nothing_remains_of_pages_that_are_left_out() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut sheets = report(&typeface);
    let split = sheets.add(
        None,
        Role::Heading(1, "Secret plan".into()),
        typeface.text("Secret"),
    );
    sheets.turn("3");
    sheets.line(split, typeface.text("plan"));
    sheets.paragraph(Item::Link(
        Size::new(9.0, 9.0),
        Target::Anchor("prices".into()),
    ));
    let pdf = sheets.pdf_with(&selection(&[1, 3]));
    assert_eq!(
        pdf.lines(),
        ["overleaf", "Terms", "a.", "Bonjour", "Note", "plan"]
    );
    assert_eq!(outline(&pdf), ["1 Terms 1"]);
    // The last is the letter S, which the font has no use for.
    for trace in [
        "Scope",
        "Secret",
        "Logo",
        "example.com",
        "/Image",
        "/Table",
        "/Link",
        "<0053>\n",
    ] {
        assert!(sheets.pdf().holds(trace) && !pdf.holds(trace), "{trace}");
    }
}

#[test]
fn a_selection_must_name_pages_that_exist() {
    for (pages, message) in [(&[][..], "at least one page"), (&[0, 1], "no page 2")] {
        let error = pdf::write(&Sheets::new().pages, &selection(pages)).unwrap_err();
        assert!(matches!(error, Error::BadOptions(text) if text.contains(message)));
    }
}

#[test]
fn the_same_pages_give_the_same_bytes() {
    let (Some(first), Some(second)) = (Typeface::latin(), Typeface::latin()) else {
        return;
    };
    assert!(report(&first).pdf().bytes == report(&second).pdf().bytes);
}

#[test]
fn a_file_is_the_same_whatever_shared_its_conversions_before() {
    use crate::laid::{self, p, r};

    let formats = ["", "<b/>", "<i/>", "<w val=80/>"];
    let text = |format| laid::laid(p("", &r(format, &format!("Dear Ada {}", str::len(format)))));
    let picture = |name| laid::Laid::new(&crate::packages::open_case(name), &laid::BARE);
    let pictures = ["pages/crop.docx", "pages/letterhead.docx"].map(picture);
    let documents = Vec::from_iter(formats.map(text).into_iter().chain(pictures));
    let shared = Options::default();
    let mut remembered = Vec::new();
    for _ in 0..2 {
        for document in &documents {
            let write = |options: &Options| layout::pdf::write(&document.pages, options).unwrap();
            let fresh = Options::default();
            assert!(write(&shared) == write(&fresh));
        }
        remembered.push(shared.conversions.memory_bytes());
    }
    // The second round has converted nothing.
    assert!(remembered[0] > 0 && remembered[0] == remembered[1]);
}
