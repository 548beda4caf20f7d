//! The folders in which an agent may open and save files, and which files it may replace.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::cli::failure::{Exit, Failure};
use crate::cli::files::{self, hash};
use crate::cli::images::Gatherer;
use crate::mcp::{Files, Finished, Input, Location, Refusal, Texts};
use crate::protocol::ids::Digest;
use crate::protocol::{Code, EncodedImages, Format, SessionId};

/// Records what each session last saw in each file that it opened or wrote. The tools that have no
/// session share one record.
type Known = HashMap<(Option<SessionId>, PathBuf), Digest>;

pub struct Folders {
    /// These are real paths. A relative path starts from the first.
    roots: Vec<PathBuf>,
    known: Mutex<Known>,
}

/// A path.
#[derive(Deserialize, JsonSchema)]
pub struct Source(PathBuf);

#[derive(Deserialize, JsonSchema)]
pub struct Target {
    /// The path to write. Its ending gives the format. Only a file that the session opened is replaced.
    output: PathBuf,
}

impl Folders {
    pub fn new(named: &[PathBuf]) -> Result<Self, Failure> {
        let real =
            |folder: &PathBuf| fs::canonicalize(folder.join(".")).map_err(Exit::NoInput.at(folder));
        let roots = match named {
            [] => vec![default_folder()?],
            _ => named.iter().map(real).collect::<Result<_, _>>()?,
        };
        Ok(Self {
            roots,
            known: Mutex::default(),
        })
    }

    /// Where `given` leads once its links are followed. Its end need not exist yet.
    fn resolve(&self, given: &Path) -> Result<PathBuf, Refusal> {
        let path = self.roots[0].join(given);
        let mut ancestors = path.ancestors();
        let existing = ancestors.find(|it| it.symlink_metadata().is_ok());
        let real = existing.and_then(|existing| {
            let mut real = fs::canonicalize(existing).ok()?;
            for part in path.strip_prefix(existing).ok()?.components() {
                real.push(matches!(part, Component::Normal(_)).then_some(part)?);
            }
            Some(real)
        });
        let allowed = real.filter(|real| self.roots.iter().any(|root| real.starts_with(root)));
        allowed.ok_or_else(|| {
            let message = format!("{} is not within the allowed folders", given.display());
            Refusal::new("path_not_allowed", message, self.instructions())
        })
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> Refusal {
        let message = format!("{}: {error}", path.display());
        Refusal::new("unreadable_file", message, self.instructions())
    }

    fn known(&self) -> std::sync::MutexGuard<'_, Known> {
        self.known.lock().expect("nothing panics under this lock")
    }
}

impl Files for Folders {
    type Source = Source;
    type Target = Target;
    const ARE_LOCAL: bool = true;

    fn instructions(&self) -> String {
        let roots = Vec::from_iter(self.roots.iter().map(|it| it.display().to_string()));
        let (all, first) = (roots.join(", "), &roots[0]);
        format!("Paths must be within {all}. Relative ones start from {first}.")
    }

    fn named(name: &str) -> Source {
        Source(name.into())
    }

    fn open(&self, Source(given): Source) -> Result<Input, Refusal> {
        let path = self.resolve(&given)?;
        let file = open_regular(&path).map_err(|error| self.unreadable(&given, &error))?;
        Ok(Input {
            file: Arc::new(file),
            name: files::label(&given),
            origin: Some(path),
        })
    }

    fn fingerprint(&self, input: &Input) -> Result<Option<Digest>, Refusal> {
        let unreadable = |error| self.unreadable(input.name.as_ref(), &error);
        hash(&input.file).map(Some).map_err(unreadable)
    }

    fn opened(&self, input: &Input, digest: Digest, session: SessionId) {
        if let Some(path) = input.origin.clone() {
            // A repeated `open` must not make the session forget what it has since saved.
            self.known().entry((Some(session), path)).or_insert(digest);
        }
    }

    fn gather(&self, texts: Texts<'_>, images: &mut EncodedImages) -> Result<Vec<String>, Refusal> {
        let folder = match &texts {
            Texts::File(input) | Texts::Record(_, Some(input)) => {
                input.origin.as_deref().and_then(Path::parent)
            }
            _ => None,
        };
        let mut gatherer = match folder {
            Some(folder) => Gatherer::within(folder, Vec::new()),
            None => Gatherer::within(&self.roots[0], self.roots.clone()),
        };
        let gathered = match texts {
            Texts::Markdown(markdown) => gatherer.markdown(markdown),
            Texts::Ops(ops) => gatherer.ops(ops),
            Texts::Record(record, _) => gatherer.record(record),
            Texts::File(input) => gatherer.file(&input.file, &input.name, None),
        };
        gathered.map_err(|failure| Code::InvalidRequest.error(failure))?;
        images.append(&mut gatherer.images);
        Ok(gatherer.left_out)
    }

    fn max_output(&self) -> u64 {
        files::MAX_STREAM
    }

    fn deliver(&self, to: Target, made: &Finished<'_>) -> Result<Location, Refusal> {
        let (path, shown) = (self.resolve(&to.output)?, to.output.display());
        let ending = made.extension;
        if Format::of_file(&files::label(&path)).map(Format::extension) != Some(ending) {
            let message = format!("{shown} must end in .{ending} for this format");
            return Err(Code::InvalidRequest
                .error(message)
                .in_field("output")
                .into());
        }
        let elsewhere = |code, cause: &dyn std::fmt::Display| {
            let next = "Nothing was written. Choose another `output`, and tell the user why.";
            Refusal::new(code, format!("{shown}: {cause}"), next)
        };
        let key = (made.session, path.clone());
        // The lock is held to the end, or two calls could both find the path free.
        let mut known = self.known();
        match (
            open_regular(&path).and_then(|file| hash(&file)),
            known.get(&key),
        ) {
            (Err(error), _) if error.kind() == io::ErrorKind::NotFound => {}
            (Ok(now), Some(then)) if now == *then => {}
            (_, Some(_)) => {
                return Err(elsewhere(
                    "file_changed",
                    &"it has changed since it was opened or saved",
                ));
            }
            (_, None) => {
                return Err(elsewhere(
                    "file_exists",
                    &"it exists, and is encrypted or was not opened in this session",
                ));
            }
        }
        let unwritable = |error: io::Error| elsewhere("unwritable_file", &error);
        let file = made.file;
        let digest = hash(file).map_err(unwritable)?;
        if path.exists() {
            // Replacing it takes only the right to write its folder.
            File::options()
                .write(true)
                .open(&path)
                .map_err(unwritable)?;
        }
        fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(unwritable)?;
        files::save(file, &path).map_err(|failure| elsewhere("unwritable_file", &failure))?;
        known.insert(key, digest);
        Ok(Location {
            path: Some(path.display().to_string()),
            ..Location::default()
        })
    }
}

/// Refuses any other kind of file, since opening a pipe would wait for its writer.
fn open_regular(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// Desktop clients start their servers in `/` or in the home folder. An agent must not come to reach
/// all of the user's files by that accident.
fn default_folder() -> Result<PathBuf, Failure> {
    let current = fs::canonicalize(".").map_err(Exit::NoInput.at(Path::new(".")))?;
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    if home.unwrap_or("/".into()).starts_with(&current) {
        let advice = "name the folders that the agent may use, as in `docworker mcp FOLDER`";
        return Err(Exit::Usage.at(&current)(format!(
            "this folder holds all of your files; {advice}"
        )));
    }
    Ok(current)
}
