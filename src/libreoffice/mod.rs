//! LibreOffice, as a confined child: started on first need, and kept warm for one owner. It is
//! replaced when it hangs, dies, has grown, or may have kept something of a document.

mod child;
mod formats;
mod kit;
mod losses;
mod scratch;
mod task;

use std::path::{Path, PathBuf};
use std::time::Duration;

use libreofficekit::Office as Kit;

pub use formats::{
    Foreign, export_foreign, for_libreoffice, import_foreign, linked_images_warning,
};
pub use kit::serve;
pub use task::Target;

use crate::config;
use crate::protocol::ids::Owner;
use crate::system::clock::Deadline;
use crate::system::confine;
use child::{Child, Lost};
use task::{Failure, Task};

/// What a worker needs in order to run LibreOffice.
pub struct Setup {
    pub settings: config::Render,
    /// A `docworker` executable.
    pub executable: PathBuf,
    /// Where the child's scratch folder is made.
    pub staging: PathBuf,
    /// Folders of fonts besides the system's.
    pub fonts: Vec<PathBuf>,
    /// The longest file that a conversion may produce.
    pub max_bytes: u64,
}

pub struct Office {
    setup: Setup,
    /// The warm child, and the one owner whose documents it has seen.
    child: Option<(Child, Option<Owner>)>,
    owner: Option<Owner>,
    deadline: Option<Deadline>,
}

/// Why a conversion made no file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request needs LibreOffice, which cannot be used.
    #[error("{0}")]
    Unavailable(String),
    #[error("LibreOffice would leave out the equations")]
    NoMath,
    #[error(
        "LibreOffice would leave out text that is inserted from another file (altChunk or subDoc)"
    )]
    InsertedFile,
    #[error("LibreOffice would move the endnotes of every section to the end of the document")]
    SectionEndnotes,
    #[error("LibreOffice {0}")]
    Failed(String),
    #[error("LibreOffice cannot read the file; it is damaged or is no text document")]
    Unreadable,
    #[error("the file is encrypted")]
    PasswordRequired,
    #[error("the password does not open the file")]
    WrongPassword,
    #[error("LibreOffice had not finished by the deadline or render.libreoffice-timeout")]
    Late,
    #[error("{0}")]
    TooLarge(String),
    #[error("LibreOffice could not be run: {0}")]
    Io(std::io::Error),
    #[error(transparent)]
    Document(#[from] docx::Error),
}

impl Error {
    /// What the user can do about the error.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::NoMath => Some("install libreoffice-math"),
            Self::InsertedFile => Some("open and save the file in Word, which merges that text in"),
            Self::SectionEndnotes => Some("write DOCX, or in a merge make a file for each record"),
            Self::PasswordRequired => Some("give its password"),
            _ => None,
        }
    }
}

/// Why LibreOffice cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("LibreOffice is not installed (install libreoffice-writer and libreoffice-math)")]
    NotInstalled,
    #[error("LibreOffice cannot be confined here, and never runs unconfined: {0}")]
    Unconfinable(std::io::Error),
}

/// LibreOffice's `program` folder, if it is installed and can be confined. This starts nothing.
pub fn locate(settings: &config::Render) -> Result<PathBuf, Unavailable> {
    let folder = install_folder(settings).ok_or(Unavailable::NotInstalled)?;
    confine::check().map_err(Unavailable::Unconfinable)?;
    Ok(folder)
}

pub fn install_folder(settings: &config::Render) -> Option<PathBuf> {
    let folder = settings.libreoffice.clone().or_else(Kit::find_install_path);
    // The other components come without Writer.
    folder.filter(|folder| folder.join("libswlo.so").exists())
}

/// Whether the LibreOffice in `program` has the component that reads, writes and draws equations.
pub fn has_math(program: &Path) -> bool {
    program.join("libsmlo.so").exists()
}

impl Office {
    /// This starts no child, but clears away what the children of killed workers left.
    pub fn new(setup: Setup) -> Self {
        scratch::sweep(&setup.staging);
        Self {
            setup,
            child: None,
            owner: None,
            deadline: None,
        }
    }

    /// Conversions are now of `owner`'s documents, and end by `deadline` if that is sooner than
    /// their own time limit.
    pub fn begin_job(&mut self, owner: Option<Owner>, deadline: Option<Deadline>) {
        (self.owner, self.deadline) = (owner, deadline);
    }

    /// Ends the child, which lists its fonts only when it starts. The next one reads `folders`.
    pub fn replace_fonts(&mut self, folders: Vec<PathBuf>) {
        (self.child, self.setup.fonts) = (None, folders);
    }

    pub fn settings(&self) -> &config::Render {
        &self.setup.settings
    }

    /// Converts a file, whose kind `extension` gives. `needed_for` opens the message if there is no
    /// LibreOffice.
    pub fn convert(
        &mut self,
        (file, extension): (&[u8], &str),
        password: Option<&str>,
        target: Target,
        needed_for: &str,
    ) -> Result<Vec<u8>, Error> {
        let program = locate(self.settings())
            .map_err(|cause| Error::Unavailable(format!("{needed_for}, and {cause}")))?;
        let task = Task {
            extension: extension.to_owned(),
            password: password.map(str::to_owned),
            target,
        };
        let asked = self.deadline.map_or(Duration::MAX, Deadline::remaining);
        let deadline = Deadline::after(asked.min(self.settings().libreoffice_timeout));
        let outcome = match self.attempt(&program, &task, file, deadline) {
            Err(Lost::Died) => self.attempt(&program, &task, file, deadline),
            outcome => outcome,
        };
        match outcome {
            Ok(Ok(bytes)) => Ok(bytes),
            Ok(Err(Failure::Password)) if password.is_some() => Err(Error::WrongPassword),
            Ok(Err(Failure::Password)) => Err(Error::PasswordRequired),
            Ok(Err(Failure::Unreadable)) => Err(Error::Unreadable),
            Ok(Err(Failure::Unwritable)) => Err(Error::Failed("could not write the file".into())),
            Ok(Err(Failure::Start(cause))) => Err(Error::Failed(format!("did not start: {cause}"))),
            Err(Lost::Died) => Err(Error::Failed("crashed twice on this file".into())),
            Err(Lost::Late) => Err(Error::Late),
            Err(Lost::TooLarge(what)) => Err(Error::TooLarge(what)),
            Err(Lost::Io(error)) => Err(Error::Io(error)),
        }
    }

    /// The child is kept if it has given a verdict on the file, has kept nothing of it, has been
    /// told no password, and has not grown too large.
    fn attempt(
        &mut self,
        program: &Path,
        task: &Task,
        file: &[u8],
        deadline: Deadline,
    ) -> Result<Result<Vec<u8>, Failure>, Lost> {
        let warm = self.child.take().filter(|(_, owner)| *owner == self.owner);
        let mut child = match warm.and_then(|(child, _)| child.if_alive()) {
            Some(child) => child,
            None => Child::start(&self.setup, program)?,
        };
        let outcome = child.run(task, file, deadline, &self.setup);
        if let Err(lost @ (Lost::Died | Lost::Late)) = &outcome {
            tracing::warn!(cause = ?lost, "LibreOffice is replaced");
        }
        let is_sound = matches!(
            outcome,
            Ok(Ok(_) | Err(Failure::Unreadable | Failure::Password))
        );
        if is_sound
            && task.password.is_none()
            && !child.has_remnants()
            && !child.exceeds(self.settings().libreoffice_memory)
        {
            self.child = Some((child, self.owner));
        }
        outcome
    }
}
