//! The theme of a created document, from which Word fills its colour and font pickers.

use crate::xml::{Ns, Xml};

pub const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.theme+xml";
/// Debian's Carlito has the same metrics.
pub const BODY_FONT: &str = "Calibri";
/// Debian's Liberation Mono has the same metrics.
pub const CODE_FONT: &str = "Courier New";
pub const HEADING_COLOR: &str = "1F3864";
pub const LINK_COLOR: &str = "0B57A4";
pub const HEADER_FILL: &str = "E8ECF3";

const NAME: &str = "Docworker";
/// The theme's colours, in the schema's order.
const COLORS: [(&str, &str); 12] = [
    ("dk1", "000000"),
    ("lt1", "FFFFFF"),
    ("dk2", HEADING_COLOR),
    ("lt2", HEADER_FILL),
    ("accent1", "2F5C9E"),
    ("accent2", "C8692B"),
    ("accent3", "3F8F6B"),
    ("accent4", "B8922A"),
    ("accent5", "7A5BA6"),
    ("accent6", "6B7686"),
    ("hlink", LINK_COLOR),
    ("folHlink", "6B4C9A"),
];

fn a(name: &'static str) -> Xml {
    Xml::new(Ns::Drawing, name)
}

pub fn theme() -> Xml {
    let colors = COLORS.map(|(name, color)| a(name).child(a("srgbClr").val(color)));
    let faces = [("latin", BODY_FONT), ("ea", ""), ("cs", "")];
    let faces = faces.map(|(script, face)| a(script).set("typeface", face));
    let fonts = ["majorFont", "minorFont"].map(|role| a(role).children(faces.clone()));
    // The schema wants three of each: subtle, moderate and intense. All are flat here.
    let three = |list, style: &Xml| a(list).children(vec![style.clone(); 3]);
    let fill = a("solidFill").child(a("schemeClr").val("phClr"));
    let formats = [
        three("fillStyleLst", &fill),
        three("lnStyleLst", &a("ln").set("w", 9525).child(fill.clone())),
        three("effectStyleLst", &a("effectStyle").child(a("effectLst"))),
        three("bgFillStyleLst", &fill),
    ];
    let named = |name| a(name).set("name", NAME);
    named("theme").child(a("themeElements").children([
        named("clrScheme").children(colors),
        named("fontScheme").children(fonts),
        named("fmtScheme").children(formats),
    ]))
}
