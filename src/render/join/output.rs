//! The joined file, to which objects are written as they come.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use lopdf::content::{Content, Operation};
use lopdf::encryption::encrypt_object;
use lopdf::{Dictionary, Object, ObjectId, StringFormat};
use sha2::{Digest, Sha256};

use crate::render::Protection;

pub struct Output {
    file: BufWriter<File>,
    length: u64,
    /// The offset of each object in the file, beginning with object 1.
    offsets: Vec<u64>,
    /// The streams that have been written, by their digests.
    streams: HashMap<[u8; 32], ObjectId>,
    protection: Option<Protection>,
}

impl Output {
    /// Begins a file. The object numbers up to `reserved` are left to the caller.
    pub fn new(reserved: ObjectId, protection: Option<Protection>) -> io::Result<Self> {
        let header = b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n";
        let mut file = BufWriter::new(tempfile::tempfile()?);
        file.write_all(header)?;
        Ok(Self {
            file,
            length: header.len() as u64,
            offsets: vec![0; reserved.0 as usize],
            streams: HashMap::new(),
            protection,
        })
    }

    pub fn reserve(&mut self) -> ObjectId {
        self.offsets.push(0);
        (self.offsets.len() as u32, 0)
    }

    pub fn write_once(&mut self, stream: Object) -> lopdf::Result<ObjectId> {
        let digest = Sha256::digest(serialise(&stream)?).into();
        if let Some(&id) = self.streams.get(&digest) {
            return Ok(id);
        }
        let id = self.reserve();
        self.streams.insert(digest, id);
        self.write(id, stream).map(|()| id)
    }

    pub fn write(&mut self, id: ObjectId, object: impl Into<Object>) -> lopdf::Result<()> {
        let mut object = object.into();
        if let Some(Protection(state)) = &self.protection {
            encrypt_object(state, id, &mut object)?;
        }
        self.offsets[id.0 as usize - 1] = self.length;
        let opening = format!("{} 0 obj\n", id.0);
        for piece in [opening.as_bytes(), &serialise(&object)?, b"\nendobj\n"] {
            self.length += piece.len() as u64;
            self.file.write_all(piece)?;
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        mut catalog: Dictionary,
        mut trailer: Dictionary,
    ) -> lopdf::Result<File> {
        if self.protection.is_some() {
            Protection::declare(&mut catalog);
        }
        let root = self.reserve();
        self.write(root, catalog)?;
        // It is taken out, since the one object that says how to decrypt is not encrypted.
        if let Some(protection) = self.protection.take() {
            let id = self.reserve();
            self.write(id, protection.dictionary()?)?;
            trailer.set("Encrypt", id);
        }
        let mut digest = Sha256::new();
        (self.offsets.iter()).for_each(|offset| digest.update(offset.to_be_bytes()));
        let identifier = Object::String(digest.finalize()[..16].into(), StringFormat::Hexadecimal);
        let (mut file, size) = (self.file, self.offsets.len() + 1);
        trailer.set("ID", vec![identifier; 2]);
        trailer.set("Size", size as i64);
        trailer.set("Root", root);
        write!(file, "xref\n0 {size}\n0000000000 65535 f \n")?;
        for offset in self.offsets {
            writeln!(file, "{offset:010} 00000 n ")?;
        }
        file.write_all(b"trailer\n")?;
        file.write_all(&serialise(&trailer.into())?)?;
        write!(file, "\nstartxref\n{}\n%%EOF\n", self.length)?;
        let mut file = file.into_inner().map_err(io::Error::from)?;
        file.rewind()?;
        Ok(file)
    }
}

/// `lopdf` writes a lone object only as an operand, so this gives it an empty operator.
fn serialise(object: &Object) -> io::Result<Vec<u8>> {
    let operations = [Operation::new("", vec![object.clone()])];
    let mut bytes = Content { operations }.encode().map_err(io::Error::other)?;
    bytes.pop_if(|last| *last == b' ');
    Ok(bytes)
}
