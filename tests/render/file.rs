//! Word files written out by hand, so that a test can hold what the engine would never write.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const NAMESPACES: &str = r#"
    xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"
    xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"
    xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
    xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"
    xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture"
    xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
    xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    xmlns:v="urn:schemas-microsoft-com:vml""#;

pub const PAGE_BREAK: &str = r#"<w:p><w:r><w:br w:type="page"/></w:r></w:p>"#;
pub const IN_LIST: &str =
    r#"<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>"#;

/// A file whose parts have none of the names that Word gives them.
/// The id of each relationship is its kind.
#[derive(Default)]
pub struct File {
    body: String,
    section: String,
    relationships: String,
    parts: Vec<(String, Vec<u8>)>,
}

impl File {
    pub fn new(body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn section(mut self, properties: &str) -> Self {
        self.section.push_str(properties);
        self
    }

    pub fn bytes_part(mut self, kind: &str, bytes: Vec<u8>) -> Self {
        self.relationships += &relationship(kind, &format!("../other/{kind}.bin"), "Internal");
        self.parts.push((format!("other/{kind}.bin"), bytes));
        self
    }

    pub fn part(self, kind: &str, root: &str, content: &str) -> Self {
        self.bytes_part(kind, xml(root, content).into_bytes())
    }

    pub fn link(mut self, kind: &str, address: &str) -> Self {
        self.relationships += &relationship(kind, address, "External");
        self
    }

    pub fn header(self, content: &str) -> Self {
        self.section(r#"<w:headerReference w:type="default" r:id="header"/>"#)
            .part("header", "w:hdr", content)
    }

    /// Adds a paragraph that refers to a footnote or an endnote with this content.
    pub fn note(mut self, kind: &str, content: &str) -> Self {
        self.body += &format!(r#"<w:p><w:r><w:{kind}Reference w:id="1"/></w:r></w:p>"#);
        let note = format!(r#"<w:{kind} w:id="1">{content}</w:{kind}>"#);
        self.part(&format!("{kind}s"), &format!("w:{kind}s"), &note)
    }

    /// Defines the list of [`IN_LIST`].
    pub fn list(self, format: &str, label: &str, font: &str) -> Self {
        let font = fonts(font);
        let list = format!(
            r#"<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>
                 <w:numFmt w:val="{format}"/><w:lvlText w:val="{label}"/>
                 <w:pPr><w:ind w:left="720" w:hanging="360"/></w:pPr><w:rPr>{font}</w:rPr>
               </w:lvl></w:abstractNum>
               <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#
        );
        self.part("numbering", "w:numbering", &list)
    }

    pub fn bytes(self) -> Vec<u8> {
        self.transformed(String::into_bytes)
    }

    /// The file with each XML part passed through `encode`.
    pub fn transformed(mut self, encode: impl Fn(String) -> Vec<u8>) -> Vec<u8> {
        let Self { body, section, .. } = &self;
        let body = format!(
            r#"<w:body>{body}<w:sectPr>{section}<w:pgSz w:w="11906" w:h="16838"/>
               <w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="708" w:footer="708"/>
               </w:sectPr></w:body>"#
        );
        let list = |entries: &str| {
            let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
            format!(r#"<Relationships xmlns="{namespace}">{entries}</Relationships>"#)
        };
        let types = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
            <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
            <Default Extension="bin" ContentType="application/octet-stream"/>
            <Override PartName="/text/main.xml"
              ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>
            </Types>"#;
        let fixed = [
            ("[Content_Types].xml", types.to_owned()),
            (
                "_rels/.rels",
                list(&relationship("officeDocument", "text/main.xml", "Internal")),
            ),
            ("text/main.xml", xml("w:document", &body)),
            ("text/_rels/main.xml.rels", list(&self.relationships)),
        ];
        self.parts
            .extend(fixed.map(|(name, text)| (name.to_owned(), text.into_bytes())));
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in self.parts {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            let bytes = if bytes.starts_with(b"<") {
                encode(String::from_utf8(bytes).unwrap())
            } else {
                bytes
            };
            zip.write_all(&bytes).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }
}

fn relationship(kind: &str, target: &str, mode: &str) -> String {
    format!(
        r#"<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{target}" TargetMode="{mode}"/>"#
    )
}

fn xml(root: &str, content: &str) -> String {
    format!("<{root}{NAMESPACES}>{content}</{root}>")
}

pub fn fonts(name: &str) -> String {
    format!(r#"<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>"#)
}

pub fn run_with(properties: &str, text: &str) -> String {
    format!(r#"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#)
}

pub fn run(text: &str) -> String {
    run_with("", text)
}

pub fn p(content: &str) -> String {
    format!("<w:p>{content}</w:p>")
}

pub fn line(text: &str) -> String {
    p(&run(text))
}

pub fn row(properties: &str, content: &str) -> String {
    format!("<w:tr><w:trPr>{properties}</w:trPr><w:tc>{content}</w:tc></w:tr>")
}

pub fn table(rows: &str) -> String {
    format!(
        r#"<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="4000"/></w:tblGrid>{rows}</w:tbl><w:p/>"#
    )
}

/// A run with an inline graphic.
pub fn graphic(uri: &str, content: &str) -> String {
    format!(
        r#"<w:r><w:drawing><wp:inline><wp:extent cx="2500000" cy="1500000"/><wp:docPr id="1" name="Graphic"/>
           <a:graphic><a:graphicData uri="{uri}">{content}</a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"#
    )
}

pub fn text_box(content: &str) -> String {
    let shape = format!(
        r#"<wps:wsp><wps:spPr><a:prstGeom prst="rect"/></wps:spPr>
           <wps:txbx><w:txbxContent>{content}</w:txbxContent></wps:txbx><wps:bodyPr/></wps:wsp>"#
    );
    p(&graphic(
        "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        &shape,
    ))
}

/// `attribute` is `embed` or `link`.
pub fn picture(attribute: &str) -> String {
    let picture = format!(
        r#"<pic:pic><pic:blipFill><a:blip r:{attribute}="image"/></pic:blipFill><pic:spPr/></pic:pic>"#
    );
    graphic(
        "http://schemas.openxmlformats.org/drawingml/2006/picture",
        &picture,
    )
}

/// A bitmap of one red pixel.
pub fn bitmap() -> Vec<u8> {
    let (header, planes_and_depth) = ([58, 0, 54], 1 | 24 << 16);
    let info = [40, 1, 1, planes_and_depth, 0, 4, 0, 0, 0, 0];
    let words = header.into_iter().chain(info).chain([0xFF_0000_u32]);
    (*b"BM")
        .into_iter()
        .chain(words.flat_map(u32::to_le_bytes))
        .collect()
}
