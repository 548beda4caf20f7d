//! Stores pictures in the package, and places them in a line.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use super::markdown::Image;
use super::svg;
use crate::Error;
use crate::edit::op::Format;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::{NewRelationships, add_typed_bytes, folder};
use crate::read::conventions::picture_address;
use crate::wml::fields::barcode::Barcode;
use crate::wml::units::Twips;
use crate::xml::{Ns, Xml, w};

/// A picture without a size is shown at 96 pixels to the inch.
const TWIPS_PER_PIXEL: i64 = 15;
/// This height, in twentieths of a point, fits the text area of A4 and Letter.
const MAX_DEFAULT_HEIGHT: i64 = 12_000;

/// MS-ODRAWXML 2.26: the extension of a picture that names its SVG file.
const SVG_EXTENSION: &str = "{96DAC541-7B7A-43D3-8B79-37D633B846F1}";

/// A picture in the package, and its size in twentieths of a point.
#[derive(Clone)]
pub struct Stored {
    /// The ids of the relationships to its files, of which it has at least one.
    bitmap: Option<String>,
    svg: Option<String>,
    size: (i64, i64),
}

impl From<&Barcode> for Image {
    fn from(code: &Barcode) -> Self {
        let mut size = [code.width, code.height].map(|side| Some(Twips::of(side).0));
        size.rotate_left(usize::from(code.quarter_turns % 2));
        Self {
            source: data_url(&code.png()),
            alt: code.description(),
            width: size[0],
            height: size[1],
        }
    }
}

/// A `data:` URL for a PNG or JPEG file, whose own signature tells which it is.
pub fn data_url(file: &[u8]) -> String {
    format!("data:;base64,{}", BASE64_STANDARD.encode(file))
}

/// What Markdown means by `source`: a `data:` URL, a supplied file, or a picture of this document.
fn bytes(transaction: &Transaction, source: &str) -> Result<Option<Vec<u8>>, Error> {
    if let Some(url) = source.strip_prefix("data:") {
        let data = url
            .split_once(";base64,")
            .and_then(|(_, data)| BASE64_STANDARD.decode(data).ok());
        return data
            .map(Some)
            .ok_or_else(|| Error::invalid_operation("the data: URL is not valid base64"));
    }
    let (images, package) = (transaction.context.images, &transaction.document().package);
    let supplied = images
        .get(source)
        .or_else(|| images.get(&*percent_decode_str(source).decode_utf8_lossy()));
    match supplied {
        Some(bytes) => Ok(Some(bytes.clone())),
        None => {
            let part = source.split('#').next().unwrap_or_default();
            let is_it = part == source || picture_address(package, part) == source;
            (is_it && package.contains(part))
                .then(|| package.bytes(part))
                .transpose()
        }
    }
}

fn bitmap_format(bytes: &[u8]) -> Option<ImageFormat> {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    (image::guess_format(bytes).ok()).filter(|format| matches!(format, Png | Jpeg | Gif | WebP))
}

/// Whether a file begins as one that Markdown can show.
pub fn is_picture(bytes: &[u8]) -> bool {
    bitmap_format(bytes).is_some() || svg::size(bytes).is_some()
}

/// Makes a PNG file of a WebP file, which only the latest versions of Word show.
fn for_word(bytes: &mut Vec<u8>, format: ImageFormat) -> ImageResult<ImageFormat> {
    if format != ImageFormat::WebP {
        return Ok(format);
    }
    let picture = ImageReader::with_format(Cursor::new(&bytes[..]), format).decode()?;
    bytes.clear();
    picture.write_to(Cursor::new(bytes), ImageFormat::Png)?;
    Ok(ImageFormat::Png)
}

/// The size in pixels. A photo that is stored on its side is turned, since Word would show it so.
fn upright(bytes: &mut Vec<u8>, format: ImageFormat) -> ImageResult<(u32, u32)> {
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes[..]), format).into_decoder()?;
    let orientation = decoder.orientation()?;
    if orientation == Orientation::NoTransforms || format != ImageFormat::Jpeg {
        return Ok(decoder.dimensions());
    }
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    bytes.clear();
    photo.write_with_encoder(JpegEncoder::new_with_quality(bytes, 92))?;
    Ok((photo.width(), photo.height()))
}

/// Stores the picture that Markdown calls `source`. Gives nothing if no bytes have that name.
pub fn store(
    transaction: &mut Transaction,
    source: &str,
    relationships: &mut NewRelationships,
) -> Result<Option<Stored>, Error> {
    let Some(mut bytes) = bytes(transaction, source)? else {
        return Ok(None);
    };
    if let Some(size) = svg::size(&bytes) {
        let drawn = (transaction.context.draw_svg)(&bytes, size);
        let png = drawn.map_err(|error| error.at(format_args!("the image \"{source:.40}\"")))?;
        let mut add = |bytes, media_type| add_file(transaction, bytes, media_type, relationships);
        return Ok(Some(Stored {
            bitmap: png.map(|png| add(png, "image/png")).transpose()?,
            svg: Some(add(bytes, "image/svg+xml")?),
            size,
        }));
    }
    let unreadable = || {
        Error::invalid_operation(format!(
            "the image \"{source:.40}\" is not a readable PNG, JPEG, GIF, WebP or SVG file"
        ))
        .with_hint("convert it to one")
    };
    let format = bitmap_format(&bytes).ok_or_else(unreadable)?;
    let format = for_word(&mut bytes, format).map_err(|_| unreadable())?;
    let (width, height) = upright(&mut bytes, format).map_err(|_| unreadable())?;
    Ok(Some(Stored {
        bitmap: Some(add_file(
            transaction,
            bytes,
            format.to_mime_type(),
            relationships,
        )?),
        svg: None,
        size: (
            i64::from(width.max(1)) * TWIPS_PER_PIXEL,
            i64::from(height.max(1)) * TWIPS_PER_PIXEL,
        ),
    }))
}

/// Stores a file, and returns the id of a relationship to it. A file is named by its content, so it
/// is stored once however often it is used.
fn add_file(
    transaction: &mut Transaction,
    bytes: Vec<u8>,
    media_type: &str,
    relationships: &mut NewRelationships,
) -> Result<String, Error> {
    let extension = media_type
        .trim_start_matches("image/")
        .trim_end_matches("+xml");
    let digest = hex::encode(&Sha256::digest(&bytes)[..10]);
    let folder = folder(&transaction.document().main);
    let name = format!("{folder}media/image-{digest}.{extension}");
    if !transaction.document().package.contains(&name) {
        add_typed_bytes(transaction, &name, media_type, bytes)?;
    }
    Ok(relationships.part("image", &name))
}

pub fn absent(source: &str) -> Error {
    let hint = if source.contains("media/") {
        "to bring a picture from another document, insert that \"document\" or a range of it"
    } else {
        "send its bytes under that name in \"images\", or use a data: URL"
    };
    Error::invalid_operation(format!("there is no image \"{source:.80}\"")).with_hint(hint)
}

/// A side that is not given keeps the proportions.
fn scaled(size: (i64, i64), width: Option<i64>, height: Option<i64>) -> (i64, i64) {
    let follow = |given: i64, own: i64, other: i64| {
        (given as f64 * other as f64 / own.max(1) as f64).clamp(1.0, i32::MAX.into()) as i64
    };
    match (width, height) {
        (Some(width), Some(height)) => (width, height),
        (Some(width), None) => (width, follow(width, size.0, size.1)),
        (None, Some(height)) => (follow(height, size.1, size.0), height),
        (None, None) => size,
    }
}

/// The content of a run. Without a size of its own, the picture is at most `room` wide.
pub fn drawing(transaction: &mut Transaction, stored: &Stored, image: &Image, room: i64) -> Xml {
    let mut size = scaled(stored.size, image.width, image.height);
    if image.width.or(image.height).is_none() {
        size = scaled(size, Some(size.0.min(room)), None);
        size = scaled(
            size,
            None,
            (size.1 > MAX_DEFAULT_HEIGHT).then_some(MAX_DEFAULT_HEIGHT),
        );
    }
    let [a, pic, wp] =
        [Ns::Drawing, Ns::Picture, Ns::WordDrawing].map(|ns| move |name| Xml::new(ns, name));
    let sized = |xml: Xml| {
        let emu = |twips: i64| Twips(twips).emu().0.min(i32::MAX.into());
        xml.set("cx", emu(size.0)).set("cy", emu(size.1))
    };
    let id = transaction.serial();
    let named = |xml: Xml| xml.set("id", id).set("name", format!("Picture {id}"));
    let vectors = stored.svg.as_ref().map(|id| {
        let file = Xml::new(Ns::Svg, "svgBlip").attribute(Ns::R, "embed", id);
        a("extLst").child(a("ext").set("uri", SVG_EXTENSION).child(file))
    });
    let mut blip = a("blip").children(vectors);
    blip.assign_in(Ns::R, "embed", stored.bitmap.clone());
    let picture = pic("pic").children([
        pic("nvPicPr").children([named(pic("cNvPr")), pic("cNvPicPr")]),
        pic("blipFill").children([blip, a("stretch").child(a("fillRect"))]),
        pic("spPr").children([
            a("xfrm").children([a("off").set("x", 0).set("y", 0), sized(a("ext"))]),
            a("prstGeom").set("prst", "rect").child(a("avLst")),
        ]),
    ]);
    let kind = Ns::Picture.uri(transaction.document().dialect);
    let inline = ["distT", "distB", "distL", "distR"]
        .into_iter()
        .fold(wp("inline"), |it, side| it.set(side, 0));
    w("drawing").child(inline.children([
        sized(wp("extent")),
        named(wp("docPr")).set("descr", &image.alt),
        wp("cNvGraphicFramePr").child(a("graphicFrameLocks").set("noChangeAspect", 1)),
        a("graphic").child(a("graphicData").set("uri", kind).child(picture)),
    ]))
}

/// Gives the pictures in `nodes` the format's size and description.
pub fn adjust(nodes: &mut [Xml], format: &Format) -> Result<(), Error> {
    let [width, height] = [&format.width, &format.height]
        .map(|side| side.as_ref().map(|length| Twips(length.0).emu().0));
    let (mut found, mut size) = (false, (0, 0));
    for node in nodes {
        node.walk(&mut |node| {
            match node.name() {
                (Ns::W, "drawing") => {
                    let mut kinds = node
                        .descendants()
                        .filter(|it| it.name() == (Ns::Drawing, "graphicData"));
                    let kind = kinds.next().and_then(|it| it.get("uri"));
                    return kind.is_some_and(|uri| Ns::of(&uri) == Ns::Picture);
                }
                (Ns::WordDrawing, "extent") => {
                    let own = |name| node.number(name).unwrap_or(1);
                    (found, size) = (true, scaled((own("cx"), own("cy")), width, height));
                    node.assign("cx", size.0).assign("cy", size.1);
                }
                (Ns::Drawing, "ext") if node.get("cx").is_some() => {
                    node.assign("cx", size.0).assign("cy", size.1);
                }
                (Ns::WordDrawing, "docPr") => {
                    if let Some(alt) = &format.alt {
                        node.assign("descr", alt);
                    }
                }
                _ => {}
            }
            true
        });
    }
    let message = "\"width\", \"height\" and \"alt\" are for pictures, and there is none here";
    found
        .then_some(())
        .ok_or_else(|| Error::invalid_operation(message))
}
