//! The segments of a JPEG file (ITU-T T.81, annex B).

const START_OF_IMAGE: [u8; 2] = [0xFF, 0xD8];
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const JFIF: u8 = 0xE0;
const ADOBE: u8 = 0xEE;
const COMMENT: u8 = 0xFE;

#[derive(Default)]
pub(crate) struct Jpeg<'a> {
    pub width: u32,
    pub height: u32,
    pub components: u8,
    /// Whether every PDF reader can decode it: Huffman coding, with eight bits to a sample.
    pub is_portable: bool,
    /// Adobe's programs store CMYK inverted, and leave a segment of their own.
    pub is_adobe: bool,
    /// The segments that decoding needs. Thumbnails and the camera's record of time and place are
    /// left out.
    pub segments: Vec<&'a [u8]>,
}

pub(crate) fn is_jpeg(file: &[u8]) -> bool {
    file.starts_with(&START_OF_IMAGE)
}

impl<'a> Jpeg<'a> {
    /// Returns `None` unless `file` is a JPEG file with a frame, a scan and an end.
    pub fn read(file: &'a [u8]) -> Option<Self> {
        let mut rest = file.strip_prefix(&START_OF_IMAGE)?;
        let mut jpeg = Self::default();
        jpeg.segments.push(&START_OF_IMAGE);
        let mut has_scan = false;
        loop {
            rest = &rest[next_marker(rest)?..];
            let marker = rest[1];
            if marker == END_OF_IMAGE {
                jpeg.segments.push(&rest[..2]);
                return (has_scan && jpeg.width > 0 && jpeg.height > 0).then_some(jpeg);
            }
            let mut end = 2 + usize::from(u16::from_be_bytes(*rest[2..].first_chunk()?));
            let body = rest.get(4..end)?;
            let mut is_needed = true;
            match marker {
                0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF => {
                    let &[
                        bits,
                        height_high,
                        height_low,
                        width_high,
                        width_low,
                        components,
                    ] = body.first_chunk()?;
                    jpeg.height = u16::from_be_bytes([height_high, height_low]).into();
                    jpeg.width = u16::from_be_bytes([width_high, width_low]).into();
                    jpeg.components = components;
                    jpeg.is_portable =
                        marker <= 0xC2 && bits == 8 && matches!(components, 1 | 3 | 4);
                }
                START_OF_SCAN => {
                    has_scan = true;
                    end += next_marker(&rest[end..])?;
                }
                // A longer one holds a thumbnail.
                JFIF => is_needed = body.len() == 14,
                ADOBE if body.starts_with(b"Adobe") => jpeg.is_adobe = true,
                0xE1..=0xEF | COMMENT => is_needed = false,
                _ => {}
            }
            if is_needed {
                jpeg.segments.push(&rest[..end]);
            }
            rest = &rest[end..];
        }
    }
}

/// Skips stuffed bytes, padding and restart markers.
fn next_marker(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(0xFF, bytes)
        .find(|&at| !matches!(bytes.get(at + 1), None | Some(0 | 0xD0..=0xD7 | 0xFF)))
}
