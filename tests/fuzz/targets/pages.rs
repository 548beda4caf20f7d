//! The targets `layout` and `embedded`: what the layout engine draws. Only the built-in fonts are
//! used, so that an input does the same on every machine.

use std::path::PathBuf;
use std::sync::LazyLock;

use docx::Document;
use layout::fonts::Library;
use layout::pdf::{self, Archive};
use memchr::memmem;

use super::documents::{open_bundle, with_main};
use super::{bundle, has_ending, metafiles, read_all};

const OOXML: &str = "http://schemas.openxmlformats.org";
/// Small fonts of `fonts-noto-core` and `fonts-urw-base35`, with both kinds of outline.
const FONTS: [&str; 3] = [
    "/usr/share/fonts/truetype/noto/NotoSansOgham-Regular.ttf",
    "/usr/share/fonts/truetype/noto/NotoSansBuhid-Regular.ttf",
    "/usr/share/fonts/opentype/urw-base35/StandardSymbolsPS.otf",
];

/// A document is refused, or else it has pages that can be written or refused.
fn draw(document: &Document, choice: usize) -> bool {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::scan(&[]));
    let options = layout::Options {
        markup: choice.is_multiple_of(5),
        ..Default::default()
    };
    let Ok(pages) = layout::lay_out_with(document, &LIBRARY, options) else {
        return false;
    };
    let options = pdf::Options {
        archive: [None, Some(Archive::A1b), Some(Archive::A2b)][choice % 3],
        ..Default::default()
    };
    let picture = layout::raster::png(&pages.pages[choice % pages.pages.len()], 10);
    pdf::write(&pages, &options).is_ok() && picture.is_ok()
}

/// A bundle of parts.
pub fn document(bytes: &[u8]) -> bool {
    open_bundle(bytes).is_some_and(|(document, _)| draw(&document, bytes.len()))
}

/// A file within a document: a font, a chart, or else a picture of any kind.
pub fn embedded(file: &[u8]) -> bool {
    let drawing = |graphic: &str| {
        format!(
            "<w:drawing><wp:inline><wp:extent cx='3810000' cy='2540000'/><a:graphic>\
             <a:graphicData>{graphic}</a:graphicData></a:graphic></wp:inline></w:drawing>"
        )
    };
    let run = if file.starts_with(b"\0\x01\0\0") || file.starts_with(b"OTTO") {
        "<w:rPr><w:rFonts w:ascii='E' w:hAnsi='E' w:cs='E'/><w:kern w:val='2'/></w:rPr>\
         <w:t>ab 12 αβ ᚁᚂ ᝃᝒᝄᝓ</w:t>"
            .to_owned()
    } else if memmem::find(file, b"chartSpace").is_some() {
        drawing("<c:chart r:id='file'/>")
    } else {
        drawing("<pic:pic><pic:blipFill><a:blip r:embed='file'/></pic:blipFill></pic:pic>")
    };
    let namespaces = format!(
        "xmlns:w='{OOXML}/wordprocessingml/2006/main' xmlns:a='{OOXML}/drawingml/2006/main' \
         xmlns:r='{OOXML}/officeDocument/2006/relationships' xmlns:c='{OOXML}/drawingml/2006/chart' \
         xmlns:wp='{OOXML}/drawingml/2006/wordprocessingDrawing' \
         xmlns:pic='{OOXML}/drawingml/2006/picture'"
    );
    let fonts = format!(
        "<w:fonts {namespaces}><w:font w:name='E'><w:embedRegular r:id='file'/></w:font></w:fonts>"
    );
    let kinds = format!("{OOXML}/officeDocument/2006/relationships");
    let relationships = format!(
        "<Relationships xmlns='{OOXML}/package/2006/relationships'>\
         <Relationship Id='file' Type='{kinds}/image' Target='file'/>\
         <Relationship Id='fonts' Type='{kinds}/fontTable' Target='fonts.xml'/></Relationships>"
    );
    let parts = [
        ("word/file", file),
        ("word/fonts.xml", fonts.as_bytes()),
        ("word/_rels/document.xml.rels", relationships.as_bytes()),
        ("word/_rels/fonts.xml.rels", relationships.as_bytes()),
    ];
    let parts = parts.map(|(name, content)| (name.into(), content.into()));
    let main = format!(
        "<w:document {namespaces}><w:body><w:p><w:r>{run}</w:r></w:p></w:body></w:document>"
    );
    with_main(main, parts.into()).is_some_and(|document| draw(&document, file.len()))
}

pub fn embedded_files(files: &[PathBuf]) -> Vec<Vec<u8>> {
    let documents = read_all(files, "docx");
    let parts = documents
        .iter()
        .filter_map(|file| bundle::unzip(file))
        .flatten();
    let wanted =
        parts.filter(|(name, _)| name.contains("charts/chart") || has_ending(name, "emf wmf svg"));
    let mut seeds = Vec::from_iter(wanted.map(|(_, content)| content));
    seeds.extend(
        read_all(files, "png jpg")
            .into_iter()
            .filter(|file| file.len() < 1_500),
    );
    seeds.extend(read_all(files, "svg"));
    seeds.extend(FONTS.iter().filter_map(|path| std::fs::read(path).ok()));
    seeds.extend(metafiles::samples());
    let chart = include_str!("../seeds/chart.xml");
    for kind in "bar bar3D line area pie doughnut radar scatter bubble".split(' ') {
        let chart = chart.replace("barChart", &format!("{kind}Chart"));
        let across = if matches!(kind, "scatter" | "bubble") {
            "valAx"
        } else {
            "catAx"
        };
        seeds.push(chart.replace("catAx", across).into());
        seeds.push(
            chart
                .replace("catAx", "dateAx")
                .replace("clustered", "stacked")
                .into(),
        );
    }
    seeds
}
