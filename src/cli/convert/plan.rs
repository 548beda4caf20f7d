//! Which files a batch converts, and where each one's output goes.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::cli::failure::{Exit, Failure};
use crate::cli::files;
use crate::protocol::Format;

/// Files with these endings are taken from a folder. A file that is named is taken whatever its
/// ending.
const ENDINGS: [&str; 17] = [
    "doc", "docm", "docx", "dot", "dotm", "dotx", "fodt", "htm", "html", "markdown", "md", "mht",
    "mhtml", "odt", "ott", "rtf", "txt",
];

pub struct Item {
    pub input: PathBuf,
    pub output: Result<PathBuf, Failure>,
}

/// Lists the work, and makes the folders that it needs.
pub fn plan(inputs: &[PathBuf], folder: &Path, format: Format) -> (Vec<Item>, Claims) {
    let mut items = Vec::new();
    for input in inputs {
        if input.is_dir() {
            walk(input, folder, identity(folder), &mut items)
        } else {
            items.push(Item {
                input: input.clone(),
                output: Ok(folder.join(input.file_name().unwrap_or_default())),
            })
        }
    }
    let claims = Claims::new(items.iter().map(|item| &item.input));
    let place = |input: &Path, mut output: PathBuf| {
        fs::metadata(input).map_err(Exit::NoInput.at(input))?;
        output.set_extension(format.extension());
        let parent = output.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(Exit::CannotCreate.at(parent))?;
        claims.claim(&output, input).map(|()| output)
    };
    let placed = items.into_iter().map(|Item { input, output }| Item {
        output: output.and_then(|output| place(&input, output)),
        input,
    });
    (placed.collect(), claims)
}

/// Passes over the folder of the outputs, hidden files, Word's lock files and links to folders.
fn walk(from: &Path, to: &Path, outputs: Option<Identity>, items: &mut Vec<Item>) {
    let mut entries: Vec<fs::DirEntry> = match fs::read_dir(from).and_then(Iterator::collect) {
        Ok(entries) => entries,
        Err(error) => {
            let (input, output) = (from.to_owned(), Err(Exit::NoInput.at(from)(error)));
            return items.push(Item { input, output });
        }
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (input, name) = (entry.path(), entry.file_name());
        let ending = input.extension().unwrap_or_default();
        if matches!(name.as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]) {
            continue;
        } else if entry.file_type().is_ok_and(|it| it.is_dir()) {
            if identity(&input) != outputs {
                walk(&input, &to.join(name), outputs, items);
            }
        } else if ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)) && input.is_file() {
            let output = Ok(to.join(name));
            items.push(Item { input, output });
        }
    }
}

type Identity = (u64, u64);

fn identity(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Keeps an output from replacing an input or another input's output.
pub struct Claims {
    inputs: HashSet<Identity>,
    /// The input of each output.
    outputs: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Claims {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let inputs = inputs.into_iter().filter(|input| input.is_file());
        Self {
            inputs: inputs.filter_map(|input| identity(input)).collect(),
            outputs: Mutex::default(),
        }
    }

    pub fn claim(&self, output: &Path, input: &Path) -> Result<(), Failure> {
        if files::is_standard(output) {
            return Ok(());
        }
        let refuse = Exit::CannotCreate.at(output);
        if identity(output).is_some_and(|it| self.inputs.contains(&it)) {
            return Err(refuse("is an input, and is not replaced".to_owned()));
        }
        let in_real_folder = || {
            Some(
                output
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(output.file_name()?),
            )
        };
        let real = output.canonicalize().ok().or_else(in_real_folder);
        let mut outputs = self.outputs.lock().expect("no holder panics");
        match outputs.entry(real.unwrap_or_else(|| output.to_owned())) {
            Entry::Occupied(first) => Err(refuse(format!(
                "is the output of {} already; convert this file apart",
                first.get().display()
            ))),
            Entry::Vacant(free) => {
                free.insert(input.to_owned());
                Ok(())
            }
        }
    }
}
