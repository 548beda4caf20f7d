//! Where a worker looks for fonts, and what it finds.

use std::path::{Path, PathBuf};

use layout::fonts::Library;

use crate::libreoffice::Office;
use crate::protocol::{FontFamily, FontFolder, FontListing, StandIn, Unreadable};

const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/share/fonts", "/usr/share/fonts"];

/// The folders besides the system's, in the order in which they are searched.
fn own_folders(configured: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let home = std::env::var_os("HOME").map(|home| Path::new(&home).join(".local/share/fonts"));
    configured.iter().cloned().chain(home)
}

/// The real paths of the folders besides the system's. Those that do not exist are left out.
pub fn font_folders(configured: &[PathBuf]) -> Vec<PathBuf> {
    let real = own_folders(configured).filter_map(|path| path.canonicalize().ok());
    real.collect()
}

/// Every folder that is searched, whether or not it exists yet.
fn all_folders(configured: &[PathBuf]) -> Vec<PathBuf> {
    let own = own_folders(configured).map(|path| path.canonicalize().unwrap_or(path));
    own.chain(SYSTEM_FOLDERS.map(PathBuf::from)).collect()
}

/// A worker's fonts. They are scanned on first use, so that a worker that only edits reads no font.
#[derive(Default)]
pub struct Fonts {
    library: Option<Library>,
    /// How often the folders have been scanned. Pages from before the last scan are out of date.
    pub scans: u32,
    /// Whether the folders have been looked at during the command in hand.
    pub is_checked: bool,
}

impl Fonts {
    /// The first call in a command scans the folders again if they have changed, so that a font
    /// is used as soon as it is installed.
    pub fn library(&mut self, office: &mut Office) -> &Library {
        let configured = &office.settings().font_folders;
        let was_checked = std::mem::replace(&mut self.is_checked, true);
        let stale = (self.library).take_if(|library| !was_checked && !library.is_current());
        let library = self.library.get_or_insert_with(|| {
            self.scans += 1;
            Library::scan(&all_folders(configured))
        });
        if stale.is_some() {
            office.replace_fonts(font_folders(configured));
        }
        library
    }
}

pub fn listing(library: &Library, configured: &[PathBuf]) -> FontListing {
    let shown = |path: &Path| path.display().to_string();
    // A folder that was asked for is listed even if it is not there, since that is a mistake.
    let is_listed = |path: &PathBuf| path.exists() || configured.contains(path);
    let folders = all_folders(configured).into_iter().filter(is_listed);
    FontListing {
        folders: Vec::from_iter(folders.map(|path| FontFolder {
            path: shown(&path),
            error: path.read_dir().err().map(|error| error.to_string()),
        })),
        families: Vec::from_iter(library.families().map(|family| FontFamily {
            name: family.name.clone(),
            file: family.path().map(shown),
        })),
        stand_ins: Vec::from_iter(library.substitutions().into_iter().map(|found| StandIn {
            family: found.family.to_owned(),
            drawn_with: found.drawn_with,
        })),
        unreadable: Vec::from_iter(library.unreadable.iter().map(|(path, error)| Unreadable {
            path: shown(path),
            error: error.clone(),
        })),
    }
}
