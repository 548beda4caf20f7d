//! What is on the disk when the power comes back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use tempfile::TempDir;

#[derive(Clone)]
pub struct Content {
    pub bytes: Arc<Vec<u8>>,
    /// A fingerprint that stands for the bytes in comparisons.
    pub print: (usize, u32),
}

/// Every value that a file, or each entry of a folder, could have after a cut. The first is the
/// durable one.
pub enum Cut {
    File(Vec<Content>),
    Folder(Vec<(OsString, Vec<Option<Cut>>)>),
}

/// One outcome of a cut: its folders, and its files with their content.
#[derive(Clone, Default)]
pub struct Image(BTreeMap<PathBuf, Option<Content>>);

pub type Print = Vec<(PathBuf, Option<(usize, u32)>)>;

impl Content {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            print: (bytes.len(), crc32fast::hash(&bytes)),
            bytes: Arc::new(bytes),
        }
    }
}

impl Cut {
    /// Every outcome if there are at most `most`. Otherwise that many, the two extremes among them.
    pub fn images(&self, most: usize, random: &mut Rng) -> Vec<Image> {
        let count = self.count();
        let numbers = if count <= most {
            Vec::from_iter(0..count)
        } else {
            (2..most)
                .map(|_| random.usize(..count))
                .chain([0, count - 1])
                .collect()
        };
        numbers.into_iter().map(|it| self.image(it)).collect()
    }

    /// The outcome with this number. Outcome 0 has only what was synced.
    pub fn image(&self, number: usize) -> Image {
        let mut image = Image::default();
        self.add(number, Path::new(""), &mut image);
        image
    }

    fn count(&self) -> usize {
        match self {
            Self::File(values) => values.len(),
            Self::Folder(entries) => entries.iter().map(|(_, it)| count_any(it)).product(),
        }
    }

    fn add(&self, mut number: usize, path: &Path, image: &mut Image) {
        let entries = match self {
            Self::File(values) => {
                image.0.insert(path.into(), Some(values[number].clone()));
                return;
            }
            Self::Folder(entries) => entries,
        };
        image.0.insert(path.into(), None);
        for (name, values) in entries {
            let mut digit = number % count_any(values);
            number /= count_any(values);
            for value in values {
                let count = value.as_ref().map_or(1, Self::count);
                if digit < count {
                    if let Some(cut) = value {
                        cut.add(digit, &path.join(name), image);
                    }
                    break;
                }
                digit -= count;
            }
        }
    }
}

fn count_any(values: &[Option<Cut>]) -> usize {
    let counts = values.iter().map(|it| it.as_ref().map_or(1, Cut::count));
    counts.sum()
}

impl Image {
    pub fn print(&self) -> Print {
        let entries = self.0.iter();
        entries
            .map(|(path, content)| (path.clone(), content.as_ref().map(|it| it.print)))
            .collect()
    }

    pub fn restore(&self) -> TempDir {
        // Thousands of these folders are made, so they are kept in memory.
        let top = tempfile::tempdir_in("/dev/shm").unwrap();
        for (path, content) in &self.0 {
            match content {
                Some(content) => fs::write(top.path().join(path), &*content.bytes).unwrap(),
                None => fs::create_dir_all(top.path().join(path)).unwrap(),
            }
        }
        top
    }
}
