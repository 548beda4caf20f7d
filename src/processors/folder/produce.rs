//! From a claimed input to its staged result.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::Folder;
use super::claim::{Claim, Places};
use super::dir::Dir;
use crate::batch::Output;
use crate::batch::data::Source;
use crate::processors::router_client::{self, Fault, Product};
use crate::processors::{Lease, Obstacle, merge};
use crate::protocol::options::{Options, Values};
use crate::protocol::{Code, Convert, Inspect, Merge};

/// What a result is called until it is published. Only its ending is kept.
const RESULT: &str = "result";

impl Folder {
    /// The product's file, if any, has been staged when this returns.
    pub(super) fn produce(
        &mut self,
        claim: &Claim,
        places: &Places,
        lease: &Lease,
    ) -> Result<Product, Fault> {
        let allowed = self.settings.max_attempts.get();
        if claim.label.attempts > allowed {
            return Err(router_client::given_up(allowed));
        }
        let (input, format) = (
            self.router.load(open_input(claim)?)?,
            self.settings.output_format(),
        );
        let secrets = self.secrets(places)?;
        let mut product = match self.settings.template.clone() {
            Some(path) => {
                let template = self.template(&path, places)?;
                let merge = self
                    .settings
                    .merge()
                    .with_values(secrets)
                    .map_err(Fault::Input)?;
                let merged = self.merge(&template, merge, &input, claim, lease);
                if let Err(Fault::Input(_)) = merged {
                    self.inspect(&template, lease)
                        .map_err(blame_template(&path))?;
                }
                merged?
            }
            None => {
                let convert = Convert {
                    name: claim.input.to_string_lossy().into_owned(),
                    ..self.settings.convert()
                };
                let convert = convert.with_values(secrets).map_err(Fault::Input)?;
                self.router.convert(convert, &input, lease)?
            }
        };
        lease.fault_point("converted");
        lease.check()?;
        if let Some(file) = product.file.take() {
            (claim.stage()?).write(format!("{RESULT}.{}", format.extension()), file)?;
        }
        Ok(product)
    }

    /// Reads the passwords. While one cannot be read, no input is made into a file that lacks it.
    fn secrets(&self, places: &Places) -> Result<Values, Obstacle> {
        let mut secrets = Values::new();
        for (spec, path) in self.settings.secrets() {
            let content = places.folder.reach_file(path).and_then(io::read_to_string);
            let secret = spec.value_in_file(&content.map_err(|error| unusable(path, error))?);
            if secret == "" {
                return Err(unusable(path, "its first line is empty"));
            }
            secrets.insert(spec.name, secret);
        }
        Ok(secrets)
    }

    /// The template is read for each input, so that a change applies at once.
    fn template(&self, path: &Path, places: &Places) -> Result<File, Fault> {
        let file = places.folder.reach_file(path);
        let file = file.map_err(|error| unusable(path, error))?;
        self.router.load(file).map_err(blame_template(path))
    }

    fn inspect(&mut self, template: &File, lease: &Lease) -> Result<(), Fault> {
        let inspection = self
            .router
            .send(Inspect::default(), template, lease)?
            .result;
        (inspection.verdict()).map_err(|error| Fault::Input(error.into()))
    }

    fn merge(
        &self,
        template: &File,
        merge: Merge,
        data: &File,
        claim: &Claim,
        lease: &Lease,
    ) -> Result<Product, Fault> {
        let settings = &self.settings;
        let order = merge::Order {
            template,
            merge,
            data,
            source: Source {
                name: claim.input.to_string_lossy().into_owned(),
                ..settings.data_source()
            },
            output: (settings.record_name.clone()).map_or(Output::Combined, Output::Each),
        };
        let save = |name: &str, content: &[u8]| save_record(&claim.stage()?, name, content);
        let product = merge::run(order, &save, &self.router, lease)?;
        // A sync of each record's file would take many times as long as the merge.
        if settings.record_name.is_some() {
            claim.stage()?.sync_file_system()?;
        }
        Ok(product)
    }
}

fn unusable(path: &Path, cause: impl Display) -> Obstacle {
    Obstacle(format!("{}: {cause}", path.display()))
}

/// A bad template blocks the processor, since it is no fault of an input's.
fn blame_template(path: &Path) -> impl Fn(Fault) -> Fault {
    move |fault| match fault {
        Fault::Input(error) => unusable(
            path,
            format!("{}; `docworker inspect` says more", error.code),
        )
        .into(),
        obstacle => obstacle,
    }
}

fn save_record(stage: &Dir, name: &str, content: &[u8]) -> io::Result<()> {
    let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
    let mut folders = folders.split('/').filter(|it| !it.is_empty());
    let folder = folders.try_fold(stage.make_unsynced(RESULT)?, |above, it| {
        above.make_unnamed(it)
    })?;
    folder.write_unsynced(file, content).map(drop)
}

fn open_input(claim: &Claim) -> Result<File, Fault> {
    let unreadable = |error: io::Error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::PermissionDenied => {
            Fault::Input(Code::InvalidDocument.error(format!("the file cannot be read: {error}")))
        }
        _ => error.into(),
    };
    claim.dir.read(&claim.input).map_err(unreadable)
}
