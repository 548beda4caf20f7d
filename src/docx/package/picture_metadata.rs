//! What a PNG or JPEG file says beside its pixels, such as who took a photo and where.

/// A picture, taken apart.
#[derive(Default)]
pub struct Picture {
    /// The picture's file without its metadata.
    pub bare: Vec<u8>,
    pub metadata: Vec<u8>,
    /// Whether some of the metadata cannot be read as it is stored.
    pub is_compressed: bool,
}

impl Picture {
    /// Gives `None` for a file that is damaged, or is neither a PNG nor a JPEG.
    pub fn split(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::of_png(bytes),
            [0xFF, 0xD8, ..] => Self::of_jpeg(bytes),
            _ => None,
        }
    }

    fn add(&mut self, piece: &[u8], is_metadata: bool) {
        if is_metadata {
            self.metadata.extend_from_slice(piece)
        } else {
            self.bare.extend_from_slice(piece)
        }
    }

    /// PNG 5.3: a chunk is its length, its type, its data and a checksum.
    fn of_png(bytes: &[u8]) -> Option<Self> {
        let mut picture = Self::default();
        let (signature, mut rest) = bytes.split_at_checked(8)?;
        picture.add(signature, false);
        loop {
            let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
            let chunk;
            (chunk, rest) = rest.split_at_checked(length.checked_add(12)?)?;
            let (kind, data) = chunk[4..].split_at(4);
            // PNG 11.3.3.4: whether international text is compressed follows its keyword.
            let mut after_keyword = data.iter().skip_while(|byte| **byte != 0).skip(1);
            picture.is_compressed |=
                kind == b"zTXt" || kind == b"iTXt" && after_keyword.next() == Some(&1);
            picture.add(chunk, matches!(kind, b"tEXt" | b"zTXt" | b"iTXt" | b"eXIf"));
            if kind == b"IEND" {
                picture.add(rest, true);
                return Some(picture);
            }
        }
    }

    /// ITU-T T.81 B.1.1.4: up to the first scan, a segment is its marker, its length and its data.
    fn of_jpeg(bytes: &[u8]) -> Option<Self> {
        let mut picture = Self::default();
        let (signature, mut rest) = bytes.split_at(2);
        picture.add(signature, false);
        loop {
            let (marker, length) = match *rest {
                [0xFF, 0xDA, ..] => break,
                [0xFF, 0xFF, ..] => (0xFF, 1),
                [0xFF, marker, high, low, ..] => {
                    (marker, 2 + usize::from(u16::from_be_bytes([high, low])))
                }
                _ => return None,
            };
            let segment;
            (segment, rest) = rest.split_at_checked(length)?;
            // The application segments 0, 2 and 14 say what the colours mean. 0xFE is a comment.
            picture.add(segment, matches!(marker, 0xE1 | 0xE3..=0xED | 0xEF | 0xFE));
        }
        picture.add(rest, false);
        Some(picture)
    }
}
