//! The options that say how a file is read and written, and the saving of what the service returns.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use zip::ZipArchive;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::flags::{Flags, PDF_HEADING};
use super::images::Gatherer;
use super::{files, tables};
use crate::client::{Call, Client, Response};
use crate::protocol::{
    Attachment, Export, Exported, Fetch, Format, Open, Password, Payload, SessionId,
};

#[derive(clap::Args)]
pub struct Reading {
    /// A file whose first line is the password of an encrypted input [default: $DOCWORKER_PASSWORD]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// Read text as Markdown, whatever its file's name
    #[arg(long)]
    from_markdown: bool,
    #[command(flatten)]
    options: Flags<Open>,
}

#[derive(clap::Args)]
pub struct Writing {
    /// docx, pdf, pdfa, png, markdown, html, text, odt, rtf, docm, dotx or dotm [default: by the
    /// output's name]
    #[arg(long)]
    pub format: Option<Format>,
    #[command(flatten)]
    options: Flags<Export>,
    /// Accept tracked changes and leave comments out [default for other formats]
    #[arg(long, conflicts_with = "markup")]
    clean: bool,
    #[command(flatten)]
    attaching: Attaching,
}

#[derive(clap::Args)]
pub struct Attaching {
    /// A file to embed in the PDF; give it once for each
    #[arg(long = "attach", value_name = "FILE", help_heading = PDF_HEADING)]
    #[arg(value_parser = PathBufValueParser::new().try_map(attachment))]
    pub attachments: Vec<Attachment>,
}

fn attachment(path: PathBuf) -> Result<Attachment, String> {
    let content = files::read(&path).map_err(|failure| failure.to_string())?;
    Ok(Attachment::new(files::label(&path), &content))
}

impl Reading {
    /// A password is never an argument, which any user could see in the list of processes.
    pub fn password(&self) -> Result<Option<Password>, Failure> {
        let Some(path) = &self.password_file else {
            return Ok(std::env::var("DOCWORKER_PASSWORD").ok().map(Password));
        };
        let text = files::read_text(path)?;
        let line = text.lines().next();
        Ok(Some(Password(line.unwrap_or_default().to_owned())))
    }

    /// Returns the file to attach, and the payload that goes with it.
    pub fn open(&self, input: &Path, password: Option<Password>) -> Result<(File, Open), Failure> {
        let file = files::open(input)?;
        let mut name = files::label(input);
        if self.from_markdown && Format::of_file(&name) != Some(Format::Markdown) {
            name += ".md";
        }
        let mut gatherer = Gatherer::new(Some(input), &[])?;
        gatherer.file(&file, &name, self.options.encoding)?;
        let open = Open {
            name,
            password,
            images: gatherer.images,
            ..self.options.clone()
        };
        Ok((file, open))
    }
}

impl Writing {
    pub fn destination(&self, path: &Path, global: &Global) -> Result<Destination, Failure> {
        let format = format_for(self.format, path, global)?;
        let path = path.to_owned();
        Ok(Destination { path, format })
    }

    pub fn export(&self, to: &Destination) -> Export {
        Export {
            format: if to.is_split() {
                Format::PngZip
            } else {
                to.format
            },
            markup: self.options.markup.or(self.clean.then_some(false)),
            attachments: self.attaching.attachments.clone(),
            keep: Some(false),
            ..self.options.clone()
        }
    }
}

/// The format to write at `path`.
pub fn format_for(given: Option<Format>, path: &Path, global: &Global) -> Result<Format, Failure> {
    let format = given.or(Format::of_file(&files::label(path)));
    let format = format.ok_or(Exit::Usage.at(path)(
        "end the name in .docx, .pdf, .png, .md, .html, .txt, .odt or .rtf, or pass --format",
    ))?;
    if !format.is_text() && files::is_standard(path) && io::stdout().is_terminal() {
        return Err(Exit::Usage.because("standard output is a terminal; name a file"));
    }
    check_apart(path, global)?;
    Ok(format)
}

pub struct Destination {
    pub path: PathBuf,
    pub format: Format,
}

impl Destination {
    /// Whether each page gets a file. They come as one ZIP file, so they are drawn once and are
    /// all of one revision.
    fn is_split(&self) -> bool {
        self.format == Format::Png && !files::is_standard(&self.path)
    }

    /// Saves `file` and returns the paths written. `claim` may refuse a page's own path.
    pub fn save(
        &self,
        file: Option<File>,
        claim: impl Fn(&Path) -> Result<(), Failure>,
    ) -> Result<Vec<PathBuf>, Failure> {
        let file = file.ok_or(Exit::Io.because("no file came"))?;
        let mut paths = vec![self.path.clone()];
        if !self.is_split() {
            return files::save(file, &self.path).map(|()| paths);
        }
        let mut zip = ZipArchive::new(file).map_err(Exit::Io.at(&self.path))?;
        if zip.len() > 1 {
            paths.clear();
            for index in 0..zip.len() {
                let page = zip.by_index(index).map_err(Exit::Io.at(&self.path))?;
                let number = page.name_raw().iter().filter(|it| it.is_ascii_digit());
                let number = String::from_iter(number.map(|digit| char::from(*digit)));
                let mut name = self.path.file_stem().unwrap_or_default().to_owned();
                name.push(format!("-{number}.png"));
                paths.push(self.path.with_file_name(name));
            }
            paths.iter().try_for_each(|path| claim(path))?;
        }
        for (index, path) in paths.iter().enumerate() {
            files::save(zip.by_index(index).map_err(Exit::Io.at(path))?, path)?;
        }
        Ok(paths)
    }
}

pub fn export(
    session: SessionId,
    output: &Path,
    writing: &Writing,
    client: &mut Client,
    global: &Global,
) -> Result<(), Failure> {
    let to = writing.destination(output, global)?;
    let call = client.request(writing.export(&to)).session(session);
    deliver(call, &to, |_| Ok(()), global)
}

pub fn fetch(
    export: String,
    path: PathBuf,
    client: &mut Client,
    global: &Global,
) -> Result<(), Failure> {
    check_apart(&path, global)?;
    // The file is saved as it was kept, whatever its format.
    let (inline, format) = (false, Format::default());
    let call = client.request(Fetch { export, inline });
    deliver(call, &Destination { path, format }, |_| Ok(()), global)
}

/// Sends a request for one file, saves that, and says what there is to say.
pub fn deliver<P: Payload<Result = Exported>>(
    call: Call<'_, P>,
    to: &Destination,
    claim: impl Fn(&Path) -> Result<(), Failure>,
    global: &Global,
) -> Result<(), Failure> {
    let Response {
        file,
        reply,
        result,
        ..
    } = call.deadline(global.deadline).send()?;
    let paths = to.save(file, claim)?;
    if global.json {
        return files::print_json(&reply);
    }
    warn(&result.warnings);
    if paths.len() > 1 {
        (paths.iter()).try_for_each(|path| files::print(format_args!("{}\n", path.display())))?;
    }
    Ok(())
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        files::say(format_args!("warning: {}", tables::printable(warning)));
    }
}

fn check_apart(output: &Path, global: &Global) -> Result<(), Failure> {
    if global.json && files::is_standard(output) {
        Err(Exit::Usage.because("the file and --json cannot share standard output"))
    } else {
        Ok(())
    }
}
