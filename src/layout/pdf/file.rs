//! The file's structure: numbered objects, streams, and the table that says where each one is.

use std::hash::BuildHasher;

use flate2::{Compress, Compression, FlushCompress, Status};
use pdf_writer::writers::NumberTree;
use pdf_writer::{Chunk, Dict, Name, Obj, Ref, Str};
use rustc_hash::FxBuildHasher;

use super::syntax::Syntax;
use crate::Error;

/// A reader inflates a whole object stream to reach one object in it.
const OBJECTS_IN_A_STREAM: u16 = 1000;
/// The longest array that PDF 1.4 allows.
pub const MAX_ARRAY: usize = 8191;

pub struct File {
    out: Syntax,
    /// Where each object is, by its number.
    places: Vec<Place>,
    /// This is `None` in PDF 1.4, which has no object streams.
    pack: Option<Pack>,
    deflater: Compress,
    deflated: Vec<u8>,
    longest_array: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Free,
    At(usize),
    Packed { stream: Ref, index: u16 },
}

/// The object stream that is being filled.
#[derive(Default)]
struct Pack {
    id: Option<Ref>,
    count: u16,
    offsets: Syntax,
    objects: Syntax,
}

impl File {
    pub fn new(is_version_1_4: bool) -> Self {
        let mut out = Syntax(Vec::with_capacity(32 << 10));
        out.word(if is_version_1_4 {
            "%PDF-1.4"
        } else {
            "%PDF-1.7"
        });
        out.0.extend_from_slice(b"\n%\x80\x80\x80\x80\n");
        Self {
            out,
            places: vec![Place::Free],
            pack: (!is_version_1_4).then(Pack::default),
            deflater: Compress::new(Compression::new(2), true),
            deflated: Vec::new(),
            longest_array: 0,
        }
    }

    pub fn is_version_1_4(&self) -> bool {
        self.pack.is_none()
    }

    /// The number for an object that must be written before the file is finished.
    pub fn reserve(&mut self) -> Ref {
        reserve(&mut self.places)
    }

    pub fn add(&mut self, write: impl FnOnce(Obj)) -> Ref {
        let id = self.reserve();
        self.put(id, write);
        id
    }

    pub fn put(&mut self, id: Ref, write: impl FnOnce(Obj)) {
        let value = Value::new(write);
        self.longest_array = self.longest_array.max(value.0.limits().array_len());
        self.put_bytes(id, value.bytes());
    }

    pub fn put_bytes(&mut self, id: Ref, value: &[u8]) {
        let Some(pack) = &mut self.pack else {
            self.begin(id, value);
            self.out.word("\nendobj\n");
            return;
        };
        let stream = *pack.id.get_or_insert_with(|| reserve(&mut self.places));
        let index = pack.count;
        self.places[id.get() as usize] = Place::Packed { stream, index };
        pack.offsets.integer(id.get()).word(" ");
        pack.offsets.integer(pack.objects.0.len() as i64).word(" ");
        pack.objects.0.extend_from_slice(value);
        pack.objects.word("\n");
        pack.count += 1;
        if pack.count == OBJECTS_IN_A_STREAM {
            self.close_pack();
        }
    }

    /// Adds a stream that consists of `pieces`, without compressing them.
    pub fn add_stream(&mut self, pieces: &[&[u8]], entries: impl FnOnce(&mut Dict)) -> Ref {
        let id = self.reserve();
        self.put_stream(id, pieces, entries);
        id
    }

    pub fn add_deflated(&mut self, data: &[u8], entries: impl FnOnce(&mut Dict)) -> Ref {
        let id = self.reserve();
        self.put_deflated(id, data, entries);
        id
    }

    /// A tree that gives each of `values` for its index (ISO 32000-1, 7.9.7).
    pub fn add_number_tree(&mut self, values: &[Ref]) -> Ref {
        const LEAF: usize = MAX_ARRAY / 2;
        let fill = |node: &mut NumberTree<Ref>, first: i32, values: &[Ref]| {
            let mut entries = node.nums();
            for (key, &value) in (first..).zip(values) {
                entries.insert(key, value);
            }
        };
        if values.len() <= LEAF {
            return self.add(|object| fill(&mut object.start(), 0, values));
        }
        let leaves: Vec<_> = ((0..).step_by(LEAF).zip(values.chunks(LEAF)))
            .map(|(first, values)| {
                self.add(|object| {
                    let mut leaf = object.start::<NumberTree<Ref>>();
                    leaf.limits(first, first + values.len() as i32 - 1);
                    fill(&mut leaf, first, values);
                })
            })
            .collect();
        self.add(|object| {
            object.start::<NumberTree<Ref>>().kids().items(leaves);
        })
    }

    fn put_stream(&mut self, id: Ref, pieces: &[&[u8]], entries: impl FnOnce(&mut Dict)) {
        let length: usize = pieces.iter().map(|piece| piece.len()).sum();
        let dictionary = Value::new(|object| {
            entries(object.dict().pair(Name(b"Length"), length as i32));
        });
        self.begin(id, dictionary.bytes());
        self.out.word("\nstream\n");
        for piece in pieces {
            self.out.0.extend_from_slice(piece);
        }
        self.out.word("\nendstream\nendobj\n");
    }

    fn put_deflated(&mut self, id: Ref, data: &[u8], entries: impl FnOnce(&mut Dict)) {
        let mut deflated = std::mem::take(&mut self.deflated);
        deflated.clear();
        self.deflater.reset();
        loop {
            deflated.reserve(data.len() / 2 + 64);
            let rest = &data[self.deflater.total_in() as usize..];
            let status = (self.deflater).compress_vec(rest, &mut deflated, FlushCompress::Finish);
            if status.expect("any bytes can be deflated") == Status::StreamEnd {
                break;
            }
        }
        self.put_stream(id, &[&deflated], |stream| {
            entries(stream.pair(Name(b"Filter"), Name(b"FlateDecode")));
        });
        self.deflated = deflated;
    }

    fn begin(&mut self, id: Ref, value: &[u8]) {
        self.places[id.get() as usize] = Place::At(self.out.0.len());
        self.out.integer(id.get()).word(" 0 obj\n");
        self.out.0.extend_from_slice(value);
    }

    fn close_pack(&mut self) {
        let Some(mut pack) = self.pack.as_mut().map(std::mem::take) else {
            return;
        };
        let Some(id) = pack.id else { return };
        let first = pack.offsets.0.len() as i32;
        pack.offsets.0.append(&mut pack.objects.0);
        self.put_deflated(id, &pack.offsets.0, |stream| {
            stream.pair(Name(b"Type"), Name(b"ObjStm"));
            stream.pair(Name(b"N"), i32::from(pack.count));
            stream.pair(Name(b"First"), first);
        });
    }

    pub fn finish(mut self, catalog: Ref, information: Ref) -> Result<Vec<u8>, Error> {
        self.close_pack();
        let start = self.out.0.len();
        if i32::try_from(start).is_err() {
            return Err(Error::TooLarge("the PDF would pass 2 GiB".into()));
        }
        if self.is_version_1_4() && self.longest_array > MAX_ARRAY {
            return Err(Error::BadOptions(
                "the document has more pages or links than PDF/A-1b can list; ask for PDF/A-2b"
                    .into(),
            ));
        }
        // It follows from the content, so that the same pages give the same bytes.
        let identifier = [FxBuildHasher.hash_one(&self.out.0), start as u64].map(u64::to_be_bytes);
        let table = self.pack.is_some().then(|| self.reserve());
        let size = self.places.len() as i32;
        let trailer = |trailer: &mut Dict| {
            trailer.pair(Name(b"Size"), size);
            trailer.pair(Name(b"Root"), catalog);
            trailer.pair(Name(b"Info"), information);
            let identifiers = [Str(identifier.as_flattened()); 2];
            trailer.insert(Name(b"ID")).array().items(identifiers);
        };
        match table {
            Some(id) => self.put_table_stream(id, trailer),
            None => self.put_table(trailer),
        }
        self.out.word("startxref\n").integer(start as i64);
        self.out.word("\n%%EOF\n");
        Ok(self.out.0)
    }

    /// Writes the cross-reference table (ISO 32000-1, 7.5.4).
    fn put_table(&mut self, trailer: impl FnOnce(&mut Dict)) {
        self.out.word("xref\n0 ").integer(self.places.len() as i64);
        self.out.word("\n");
        for place in &self.places {
            match place {
                Place::At(offset) => self.out.word(&format!("{offset:010} 00000 n\r\n")),
                _ => self.out.word("0000000000 65535 f\r\n"),
            };
        }
        let trailer = Value::new(|object| trailer(&mut object.dict()));
        self.out.word("trailer\n").0.extend(trailer.bytes());
        self.out.word("\n");
    }

    /// Writes the cross-reference stream (ISO 32000-1, 7.5.8). Each row is stored as its difference
    /// from the one before.
    fn put_table_stream(&mut self, id: Ref, trailer: impl FnOnce(&mut Dict)) {
        const PNG_FILTER_UP: u8 = 2;
        self.places[id.get() as usize] = Place::At(self.out.0.len());
        let mut rows = Vec::with_capacity(self.places.len() * 8);
        let mut above = [0_u8; 7];
        for place in &self.places {
            let (kind, position, index) = match *place {
                Place::Free => (0, 0, u16::MAX),
                Place::At(offset) => (1, offset as u32, 0),
                Place::Packed { stream, index } => (2, stream.get() as u32, index),
            };
            let mut row = [kind; 7];
            row[1..5].copy_from_slice(&position.to_be_bytes());
            row[5..].copy_from_slice(&index.to_be_bytes());
            rows.push(PNG_FILTER_UP);
            rows.extend((row.iter().zip(above)).map(|(byte, above)| byte.wrapping_sub(above)));
            above = row;
        }
        self.put_deflated(id, &rows, |stream| {
            stream.pair(Name(b"Type"), Name(b"XRef"));
            stream.insert(Name(b"W")).array().items([1, 4, 2]);
            (stream.insert(Name(b"DecodeParms")).dict())
                .pair(Name(b"Predictor"), 12)
                .pair(Name(b"Columns"), 7);
            trailer(stream);
        });
    }
}

fn reserve(places: &mut Vec<Place>) -> Ref {
    places.push(Place::Free);
    Ref::new(places.len() as i32 - 1)
}

/// An object's value. `pdf_writer` writes only whole objects, which an object stream cannot hold.
struct Value(Chunk);

impl Value {
    fn new(write: impl FnOnce(Obj)) -> Self {
        let mut chunk = Chunk::new();
        write(chunk.indirect(Ref::new(1)));
        Self(chunk)
    }

    fn bytes(&self) -> &[u8] {
        (self
            .0
            .as_bytes()
            .trim_ascii_end()
            .strip_prefix(b"1 0 obj\n"))
        .and_then(|rest| rest.strip_suffix(b"\nendobj"))
        .expect("it is one whole object")
    }
}
