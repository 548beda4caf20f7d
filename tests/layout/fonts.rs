//! Fonts that are missing, embedded or in another script.

use layout::Error;

use crate::laid::*;
use crate::packages::{open, unzip, zip};
use crate::parts::have;

fn named(family: &str, text: &str) -> Draft {
    let fonts = format!(
        "<rFonts ascii=\"{family}\" hAnsi=\"{family}\" eastAsia=\"{family}\" cs=\"{family}\"/>"
    );
    Draft::of(p("<spacing line=240 lineRule=auto/>", &r(&fonts, text)))
}

#[test]
fn a_missing_font_keeps_its_own_widths_whatever_stands_in() {
    for (family, width) in [
        ("Aptos", 53.4),
        ("Verdana", 63.6),
        ("Segoe UI", 53.9),
        ("Calibri", 50.7),
    ] {
        for library in [&BARE, &INSTALLED] {
            let page = Laid::new(&named(family, "0123456789").document(), library);
            assert_eq!(tenths(page.find("0123456789").right), width, "{family}");
        }
    }
}

#[test]
fn substitutes_are_named_for_the_fonts_that_draw_something() {
    let warning = "the font \"Verdana\" is not installed; DejaVu Sans Condensed was substituted, fitted to its widths";
    assert_eq!(named("Verdana", "a").laid().pages.warnings, [warning]);
    assert!(named("Verdana", " ").laid().pages.warnings.is_empty());
}

#[test]
fn a_character_without_a_font_is_refused_with_the_package_to_install() {
    let Err(Error::Undrawable(message)) = layout::lay_out(&named("SimSun", "梨").document(), &BARE)
    else {
        panic!("it was drawn");
    };
    assert_eq!(
        message,
        "no installed font has 梨 U+68A8 (install fonts-noto-cjk)"
    );
}

#[test]
fn a_symbol_font_copies_as_what_it_shows() {
    assert_eq!(named("Symbol", "m\u{F0B3}").laid().lines(), [["μ≥"]]);
    assert_eq!(named("Arial", "\u{F0B7}").laid().lines(), [["•"]]);
}

#[test]
fn an_embedded_font_is_used_and_only_by_its_own_document() {
    let table = "<font name=Orchard><embedRegular r:id=f fontKey={00112233-4455-6677-8899-AABBCCDDEEFF}/></font>";
    let mut parts = unzip(
        &named("Orchard", "iiii")
            .part("fontTable", table)
            .document()
            .to_docx()
            .unwrap(),
    );
    let (face, _) = BARE
        .family("DejaVu Sans Mono")
        .unwrap()
        .face(Default::default())
        .unwrap();
    let mut file = face.bytes().to_vec();
    for (index, byte) in file.iter_mut().take(32).enumerate() {
        *byte ^= 0x11 * (15 - index as u8 % 16);
    }
    let relationships = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
        <Relationship Id="f" Type="font" Target="font.odttf"/></Relationships>"#;
    parts.insert("word/font.odttf".into(), file);
    parts.insert("word/_rels/fontTable.xml.rels".into(), relationships.into());
    let page = Laid::new(&open(zip(&parts)), &BARE);
    assert_eq!(
        (tenths(page.find("iiii").right), page.pages.warnings.len()),
        (24.1, 0)
    );
    assert_eq!(named("Orchard", "iiii").laid().pages.warnings.len(), 1);
}

#[test]
fn kerning_is_applied_only_where_the_run_asks() {
    let width = |format| {
        laid(p(
            "",
            &r(&format!("<rFonts ascii=Aptos/>{format}"), ".C.G.O"),
        ))
        .find(".C.G.O")
        .right
    };
    assert!(width("<kern val=2/>") < width("") - 1.0);
    assert_eq!(width("<kern val=28/>"), width(""));
}

#[test]
fn arabic_letters_are_joined() {
    let glyphs = |text| {
        let mut ids = Vec::new();
        laid(p("<bidi/>", &r("<rtl/>", text))).pages.pages[0]
            .frame
            .visit(&mut |item, _, _| {
                if let layout::page::Item::Text(run) = item {
                    ids.extend(run.glyphs.iter().map(|glyph| glyph.look.id));
                }
            });
        ids
    };
    if have(
        "fonts-noto-core",
        INSTALLED.family("Noto Naskh Arabic").is_some(),
    ) {
        let (alone, joined) = (glyphs("ب"), glyphs("ببب"));
        assert!(joined.len() == 3 && !joined.contains(&alone[0]));
    }
}

#[test]
fn east_asian_lines_break_between_characters_but_not_before_closing_punctuation() {
    if !have(
        "fonts-noto-cjk",
        INSTALLED.family("Noto Serif CJK JP").is_some(),
    ) {
        return;
    }
    let with = |text: &str| Laid::new(&named("MS Mincho", text).document(), &INSTALLED);
    assert_eq!(
        with(&"あ".repeat(13)).lines().concat(),
        ["あ".repeat(12), "あ".into()]
    );
    assert_eq!(
        with(&("あ".repeat(12) + "」")).lines().concat(),
        ["あ".repeat(11), "あ」".into()]
    );
    assert_eq!(with("あa").x_of("a"), 12.5);
    let marked = r("", &"あ".repeat(12)) + &r("<vertAlign val=superscript/>", "1");
    let page = Laid::new(&Draft::of(p("", &marked)).document(), &INSTALLED);
    assert_eq!(page.lines()[0][0], "あ".repeat(11));
}

#[test]
fn thai_breaks_between_its_words() {
    if have(
        "fonts-noto-core",
        INSTALLED.family("Noto Sans Thai").is_some(),
    ) {
        let lines = Laid::new(&named("Tahoma", &"ภาษา".repeat(10)).document(), &INSTALLED)
            .lines()
            .concat();
        assert!(
            lines.len() > 1 && lines.iter().all(|line| line.replace("ภาษา", "").is_empty()),
            "{lines:?}"
        );
    }
}

#[test]
fn symbols_bullet_has_its_own_size_and_copies_as_a_bullet() {
    if !have(
        "fonts-urw-base35",
        INSTALLED.family("Standard Symbols PS").is_some(),
    ) {
        return;
    }
    let page = Laid::new(&named("Symbol", "\u{F0B7}").document(), &INSTALLED);
    assert_eq!(page.lines(), [["•"]]);
    // At this resolution an em has 100 pixels, and Symbol's bullet is 0.36 em across.
    let png = layout::raster::png(&page.pages.pages[0], 720).unwrap();
    let picture = image::load_from_memory(&png).unwrap().into_luma8();
    let inked = picture
        .rows()
        .map(|row| row.filter(|pixel| pixel[0] < 128).count());
    assert!((34..=38).contains(&inked.max().unwrap()));
}
