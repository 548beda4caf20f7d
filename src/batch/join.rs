//! Joins PDF files, in whatever order they arrive, without holding them in memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use lopdf::{Document, Object, ObjectId, Writer, dictionary};

use super::data::Position;

const CATALOG: ObjectId = (1, 0);
const PAGES: ObjectId = (2, 0);

pub struct Joiner {
    out: BufWriter<File>,
    length: u64,
    /// Of each object, from the first.
    offsets: Vec<u64>,
    /// The page tree of each file, after the position of its first record.
    trees: Vec<(Position, ObjectId)>,
    pages: i64,
}

impl Joiner {
    pub fn new() -> io::Result<Self> {
        let header = b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n";
        let mut out = BufWriter::new(tempfile::tempfile()?);
        out.write_all(header)?;
        Ok(Self {
            out,
            length: header.len() as u64,
            offsets: vec![0; 2],
            trees: Vec::new(),
            pages: 0,
        })
    }

    pub fn add(&mut self, first: Position, mut file: File) -> io::Result<()> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        self.copy(first, &bytes).map_err(io::Error::other)
    }

    fn copy(&mut self, first: Position, bytes: &[u8]) -> lopdf::Result<()> {
        let mut pdf = Document::load_mem(bytes)?;
        let pages = Vec::from_iter(pdf.page_iter());
        for &page in &pages {
            pdf.get_dictionary_mut(page)?.remove(b"StructParents");
        }
        // What the pages do not lead to, such as the outline, is about one file alone.
        let tree = pdf.catalog()?.get(b"Pages")?.clone();
        pdf.trailer = dictionary! {"Pages" => tree};
        pdf.prune_objects();
        pdf.renumber_objects_with(self.offsets.len() as u32 + 1);
        let tree = pdf.trailer.get(b"Pages")?.as_reference()?;
        pdf.get_dictionary_mut(tree)?.set("Parent", PAGES);
        self.trees.push((first, tree));
        self.pages += pages.len() as i64;
        pdf.objects
            .iter()
            .try_for_each(|(id, object)| self.write(*id, object))
    }

    fn write(&mut self, (number, generation): ObjectId, object: &Object) -> lopdf::Result<()> {
        let mut bytes = format!("{number} {generation} obj\n").into_bytes();
        Writer::write_object(&mut bytes, object)?;
        bytes.extend(b"\nendobj\n");
        self.offsets
            .resize(self.offsets.len().max(number as usize), 0);
        self.offsets[number as usize - 1] = self.length;
        self.length += bytes.len() as u64;
        Ok(self.out.write_all(&bytes)?)
    }

    pub fn finish(mut self) -> io::Result<File> {
        self.trees.sort();
        let kids = Vec::from_iter(self.trees.iter().map(|it| Object::from(it.1)));
        let pages = dictionary! {"Type" => "Pages", "Kids" => kids, "Count" => self.pages};
        let catalog = dictionary! {"Type" => "Catalog", "Pages" => PAGES};
        for (id, dictionary) in [(CATALOG, catalog), (PAGES, pages)] {
            self.write(id, &dictionary.into())
                .map_err(io::Error::other)?;
        }
        let (mut out, size) = (self.out, self.offsets.len() + 1);
        write!(out, "xref\n0 {size}\n0000000000 65535 f \n")?;
        for offset in self.offsets {
            writeln!(out, "{offset:010} 00000 n ")?;
        }
        write!(
            out,
            "trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n",
            self.length
        )?;
        let mut file = out.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}
