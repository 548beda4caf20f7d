//! The font families on this machine.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use skrifa::MetadataProvider;
use skrifa::raw::FileRef;
use skrifa::string::StringId;

use super::face::{Face, FontFile, Style, has_plain_outlines};

/// The family that is compiled in, so that a machine without fonts still makes pages.
pub const BUILT_IN: &str = "DejaVu Sans Condensed";
pub const BUILT_IN_MONOSPACED: &str = "DejaVu Sans Mono";

/// The installed families. A file is mapped when one of its faces is first used.
pub struct Library {
    /// The families by their names in lower case.
    families: BTreeMap<String, Family>,
    /// The font files and the inner folders that could not be read, and why.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The folders and the unreadable files, each with its last change before it was read.
    watched: Vec<(PathBuf, Option<ChangeTime>)>,
}

/// A file's `ctime`, in seconds and nanoseconds. Unlike `mtime`, it also follows permissions.
type ChangeTime = (i64, i64);

fn change_time(path: &Path) -> Option<ChangeTime> {
    let metadata = path.metadata().ok()?;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

pub struct Family {
    pub name: String,
    faces: Vec<Arc<Entry>>,
}

struct Entry {
    style: Style,
    path: PathBuf,
    index: u32,
    face: OnceLock<Option<Arc<Face>>>,
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Option<FontFile> {
    // SAFETY: package managers replace a font file by renaming, which leaves a mapping as it was.
    let mapped = unsafe { memmap2::Mmap::map(&File::open(path).ok()?) };
    Some(Arc::new(mapped.ok()?))
}

impl Library {
    /// Lists the fonts in and below some folders. Of two that have one name, the first counts.
    pub fn scan(folders: &[PathBuf]) -> Self {
        let mut library = Self {
            families: BTreeMap::new(),
            unreadable: Vec::new(),
            watched: Vec::new(),
        };
        let mut seen = HashSet::new();
        for folder in folders {
            library.add_folder(folder, &mut seen);
        }
        for (name, bytes) in [
            (BUILT_IN, dejavu::sans_condensed::regular()),
            (BUILT_IN, dejavu::sans_condensed::bold()),
            (BUILT_IN_MONOSPACED, dejavu::sans_mono::regular()),
        ] {
            let face = Face::new(Arc::new(bytes), 0).expect("the built-in fonts are sound");
            library.add(name, Family::entry(face));
        }
        library
    }

    /// Whether no font has been installed or removed since the scan. It costs a system call for
    /// each folder.
    pub fn is_current(&self) -> bool {
        (self.watched.iter()).all(|(path, time)| change_time(path) == *time)
    }

    fn add_folder(&mut self, folder: &Path, seen: &mut HashSet<PathBuf>) {
        self.watched.push((folder.to_owned(), change_time(folder)));
        // Links between font folders are common and may form a loop.
        if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
            return;
        }
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
            if matches!(ending.to_str(), Some("ttf" | "otf" | "ttc" | "otc")) {
                let time = change_time(&path);
                if self.add_file(&path).is_none() {
                    // The file may have been only half copied.
                    self.watched.push((path.clone(), time));
                    let cause = File::open(&path).err().map(|error| error.to_string());
                    (self.unreadable).push((path, cause.unwrap_or("it is no sound font".into())));
                }
            } else if path.is_dir() {
                if let Err(error) = path.read_dir() {
                    self.unreadable.push((path.clone(), error.to_string()));
                }
                self.add_folder(&path, seen);
            }
        }
    }

    fn add_file(&mut self, path: &Path) -> Option<()> {
        let file = map(path)?;
        let fonts = FileRef::new((*file).as_ref()).ok()?.fonts();
        for (index, font) in (0..).zip(fonts) {
            let Some(font) = font.ok().filter(has_plain_outlines) else {
                continue;
            };
            let entry = Arc::new(Entry {
                style: Style::of(&font),
                path: path.to_owned(),
                index,
                face: OnceLock::new(),
            });
            // Word knows a family by the name that groups four styles, such as "Calibri Light".
            for name in font.localized_strings(StringId::FAMILY_NAME) {
                self.add(&name.to_string(), entry.clone());
            }
        }
        Some(())
    }

    fn add(&mut self, name: &str, entry: Arc<Entry>) {
        let family = self.families.entry(name.to_lowercase());
        let family = family.or_insert_with(|| Family::new(name, Vec::new()));
        if family.faces.iter().all(|known| known.style != entry.style) {
            family.faces.push(entry);
        }
    }

    pub fn family(&self, name: &str) -> Option<&Family> {
        self.families.get(&name.to_lowercase())
    }

    /// The families in the order of their names.
    pub fn families(&self) -> impl Iterator<Item = &Family> {
        self.families.values()
    }
}

impl Family {
    pub(super) fn new(name: &str, faces: Vec<Face>) -> Self {
        Self {
            name: name.to_owned(),
            faces: faces.into_iter().map(Self::entry).collect(),
        }
    }

    fn entry(face: Face) -> Arc<Entry> {
        Arc::new(Entry {
            style: Style::of(&face.font()),
            path: PathBuf::new(),
            index: face.index,
            face: Some(Arc::new(face)).into(),
        })
    }

    /// The face that is nearest to a style, and its own style.
    pub fn face(&self, style: Style) -> Option<(&Arc<Face>, Style)> {
        let entry = style.nearest(&self.faces, |entry| entry.style)?;
        let load = || Some(Arc::new(Face::new(map(&entry.path)?, entry.index)?));
        Some((entry.face.get_or_init(load).as_ref()?, entry.style))
    }

    /// The file of its regular face. A built-in or embedded family has none.
    pub fn path(&self) -> Option<&Path> {
        let entry = Style::default().nearest(&self.faces, |entry| entry.style)?;
        Some(&*entry.path).filter(|path| !path.as_os_str().is_empty())
    }
}
