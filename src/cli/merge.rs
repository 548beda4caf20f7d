//! `docworker merge` and `docworker inspect`.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::args::Global;
use super::export::{self, Attaching, Reading};
use super::failure::{Exit, Failure};
use super::flags::Flags;
use super::images::Gatherer;
use super::{files, tables};
use crate::batch::data::Source;
use crate::batch::{self, Batch, Event, Output};
use crate::client::Client;
use crate::protocol::{Format, Inspect, Inspection, Merge};
use crate::system::atomic_file::AtomicFile;
use crate::system::fault;

#[derive(clap::Args)]
pub struct Arguments {
    /// A Word file with merge fields, Jinja tags or content controls
    template: PathBuf,
    /// A JSON, JSON Lines, CSV, XLSX, XLS or ODS file
    data: PathBuf,
    /// A name for each record's file, such as 'out/{{ id }}.pdf'; a folder; or one file for all
    output: String,
    /// docx, pdf, or another format of convert [default: by the output's name; docx in a folder]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    options: Flags<Merge>,
    #[command(flatten)]
    source: Flags<Source>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    attaching: Attaching,
}

impl Arguments {
    /// The folder or file to write to, how, and in which format.
    fn destination(&self, global: &Global) -> Result<(&Path, Output, Format), Failure> {
        let path = Path::new(&self.output);
        let tag = ["{{", "{%"]
            .iter()
            .filter_map(|it| self.output.find(it))
            .min();
        if tag.is_none() && (path.is_dir() || self.output.ends_with('/')) {
            let format = self.format.unwrap_or(Format::Docx);
            let stem = self
                .template
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let stem = stem.trim_start_matches('.').replace('{', "(");
            return Ok((
                path,
                Output::Each(format!(
                    "{stem}-{{{{ record_number }}}}.{}",
                    format.extension()
                )),
                format,
            ));
        }
        let format = export::format_for(self.format, path, global)?;
        let Some(tag) = tag else {
            return Ok((path, Output::Combined, format));
        };
        let (folder, pattern) = self
            .output
            .split_at(self.output[..tag].rfind('/').map_or(0, |it| it + 1));
        Ok((Path::new(folder), Output::Each(pattern.to_owned()), format))
    }
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<(), Failure> {
    let (path, output, format) = arguments.destination(global)?;
    if files::is_standard(&arguments.template) && files::is_standard(&arguments.data) {
        return Err(Exit::Usage.because("the template and the data cannot share standard input"));
    }
    let (template, open) = arguments
        .reading
        .open(&arguments.template, arguments.reading.password()?)?;
    let data = files::open(&arguments.data)?;
    let endpoint = global.endpoint()?;
    let batch = Batch {
        connect: &|| Client::new(endpoint.clone()),
        template: &template,
        merge: Merge {
            format,
            attachments: arguments.attaching.attachments.clone(),
            ..arguments.options.clone().with_template(&open)
        },
        source: Source {
            name: files::label(&arguments.data),
            ..arguments.source.clone()
        },
        output,
        // An image that cannot be read is left out, so that its record fails by name.
        images: &|record| images(record, &arguments.data).unwrap_or_default(),
        deadline: global.deadline,
    };
    let style = ProgressStyle::with_template("{spinner} {pos} records{msg}, {elapsed}");
    let saver = Saver {
        path,
        inputs: [&template, &data].map(|it| {
            it.metadata()
                .map(|it| (it.dev(), it.ino()))
                .unwrap_or_default()
        }),
        bar: ProgressBar::no_length().with_style(style.expect("the template is valid")),
        source: arguments.data.display().to_string(),
        json: global.json,
    };
    if !saver.bar.is_hidden() {
        saver
            .bar
            .enable_steady_tick(std::time::Duration::from_millis(100));
    }
    // Failures are shown as they come, so none is kept.
    let outcome = batch.collect(&data, 0, &|event| saver.take(event));
    saver.bar.finish_and_clear();
    let synced = match batch.output {
        Output::Each(_) => sync_file_system(path),
        Output::Combined => Ok(()),
    };
    let collected = outcome.map_err(|error| match error {
        batch::Error::Client(error) => error.into(),
        batch::Error::Data(cause) => Exit::Data.at(&arguments.data)(tables::printable(&cause)),
        batch::Error::Output(error) => Exit::CannotCreate.because(error),
    })?;
    synced.map_err(Exit::Io.at(path))?;
    if let Some(file) = collected.combined {
        saver
            .protect(path)
            .map_err(|error| Exit::CannotCreate.because(error))?;
        files::save(file, path)?;
        if global.json {
            files::print_json(&json!({"ok": true, "output": path}))?;
        }
    }
    let summary = collected.summary;
    export::warn(&summary.warnings);
    let (merged, failed) = (summary.merged, summary.failed);
    let line = format!("merged {merged} of {} records", merged + failed);
    match failed {
        0 if global.json || files::is_standard(path) => Ok(()),
        0 => files::print(format_args!("{line}\n")),
        _ => Err(Exit::Data.because(format!("{line}; {failed} failed"))),
    }
}

/// The images that a record names, in or below the data file's folder.
fn images(record: &Value, data: &Path) -> Result<crate::protocol::EncodedImages, Failure> {
    let mut gatherer = Gatherer::new(Some(data), &[])?;
    gatherer.record(record)?;
    Ok(gatherer.images)
}

struct Saver<'a> {
    /// The folder, or the combined file.
    path: &'a Path,
    /// The device and inode of the template and of the data.
    inputs: [(u64, u64); 2],
    /// The bar is drawn only on a terminal.
    bar: ProgressBar,
    source: String,
    json: bool,
}

impl Saver<'_> {
    fn take(&self, event: Event) -> io::Result<()> {
        let line = match event {
            Event::Read { records } => {
                self.bar.set_message(format!(" of {records}"));
                return Ok(());
            }
            Event::Merged { records } => {
                self.bar.inc(records);
                return Ok(());
            }
            Event::File {
                position,
                name,
                content,
            } => {
                let path = self.path.join(name);
                self.protect(&path)?;
                write(&path, content)
                    .map_err(|it| io::Error::other(format!("{}: {it}", path.display())))?;
                json!({"position": position, "ok": true, "output": path})
            }
            Event::Combined(_) => return Ok(()),
            Event::Failed { position, error } => {
                self.bar.inc(1);
                let text =
                    tables::printable(&format!("{}: {position}: {}", self.source, error.message));
                if !self.json {
                    self.bar.suspend(|| files::say(text));
                }
                json!({"position": position, "ok": false, "error": error})
            }
        };
        if self.json {
            self.bar.suspend(|| writeln!(io::stdout(), "{line}"))
        } else {
            Ok(())
        }
    }

    fn protect(&self, path: &Path) -> io::Result<()> {
        if fs::metadata(path).is_ok_and(|it| self.inputs.contains(&(it.dev(), it.ino()))) {
            Err(io::Error::other(format!(
                "{}: it is an input, and is not replaced",
                path.display()
            )))
        } else {
            Ok(())
        }
    }
}

/// Waits until all that was written in and below `folder` is on the disk.
fn sync_file_system(folder: &Path) -> io::Result<()> {
    fault::failure("syncfs")?;
    match fs::File::open(folder.join(".")) {
        Ok(folder) => Ok(rustix::fs::syncfs(folder)?),
        // No record made a file.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        // A folder may be writable without being readable.
        Err(_) => {
            rustix::fs::sync();
            Ok(())
        }
    }
}

/// Saves like [`files::save`], but follows no link, makes folders, and does not wait for the disk.
/// A sync of each file would take many times as long as the merge, so there is one for all.
fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let write = || AtomicFile::at(path).unsynced().write(content);
    match (write(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| write())
        }
        (written, _) => written,
    }
}

pub fn inspect(
    template: &Path,
    reading: &Reading,
    client: &mut Client,
    global: &Global,
) -> Result<(), Failure> {
    let (file, open) = reading.open(template, reading.password()?)?;
    let response = client
        .request(Inspect::from(open))
        .file(&file)
        .deadline(global.deadline)
        .send()?;
    let Inspection {
        fields, mistakes, ..
    } = &response.result;
    if global.json {
        files::print_json(&response.reply)?;
    } else {
        let width = fields
            .iter()
            .map(|it| it.name.chars().count())
            .max()
            .unwrap_or(0);
        for field in fields {
            let kind = json!(field.kind);
            let line = format!(
                "{:width$}  {} {}",
                field.name,
                kind.as_str().unwrap_or_default(),
                field.choices.join(" | ")
            );
            files::print(format_args!("{}\n", tables::printable(line.trim_end())))?;
        }
        for mistake in mistakes {
            files::say(tables::printable(&mistake.to_string()));
        }
    }
    if mistakes.is_empty() {
        Ok(())
    } else {
        Err(Failure::Quiet(Exit::Data))
    }
}
