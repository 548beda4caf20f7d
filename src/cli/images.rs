//! Sends the image files that Markdown names along with it, since the service opens no path.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use super::failure::{Exit, Failure};
use super::{files, tables};
use crate::protocol::{EncodedImages, Encoding, Format};
use docx::limits::MAX_MARKDOWN_BYTES;
use docx::merge::ATTACHMENT;

pub struct Gatherer {
    /// Files are taken only from this folder, so that someone else's Markdown cannot pull in
    /// others.
    folder: PathBuf,
    /// Real paths of other folders that the user has allowed.
    also: Vec<PathBuf>,
    pub images: EncodedImages,
    /// A warning for each image that is not there.
    pub left_out: Vec<String>,
    /// Whether a person reads standard error. An MCP client keeps it as a log.
    warns: bool,
}

impl Gatherer {
    /// Gathers for text from `source`, or else from the command line. The `named` images may be
    /// anywhere.
    pub fn new(source: Option<&Path>, named: &[PathBuf]) -> Result<Self, Failure> {
        let folder = source
            .and_then(Path::parent)
            .filter(|it| *it != Path::new(""));
        let mut images = EncodedImages::new();
        for path in named {
            let bytes = files::read(path)?;
            images.insert(path.display().to_string(), BASE64_STANDARD.encode(bytes));
        }
        Ok(Self {
            images,
            warns: true,
            ..Self::within(folder.unwrap_or(Path::new(".")), Vec::new())
        })
    }

    pub fn within(folder: &Path, also: Vec<PathBuf>) -> Self {
        Self {
            folder: folder.to_owned(),
            also,
            images: EncodedImages::new(),
            left_out: Vec::new(),
            warns: false,
        }
    }

    /// Looks into a file if its name says that it is Markdown.
    pub fn file(
        &mut self,
        mut file: &File,
        name: &str,
        encoding: Option<Encoding>,
    ) -> Result<(), Failure> {
        if Format::of_file(name) != Some(Format::Markdown) {
            return Ok(());
        }
        let (mut text, mut head) = (Vec::new(), file.take(MAX_MARKDOWN_BYTES as u64));
        let read = file.rewind().and_then(|()| head.read_to_end(&mut text));
        read.map_err(Exit::NoInput.at(Path::new(name)))?;
        // The service reports text that cannot be decoded.
        self.markdown(
            &encoding
                .unwrap_or_default()
                .decode(&text)
                .unwrap_or_default(),
        )
    }

    pub fn markdown(&mut self, markdown: &str) -> Result<(), Failure> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
        for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
            if let Event::Start(Tag::Image { dest_url, .. }) = event {
                self.add(&dest_url, false)?;
            }
        }
        Ok(())
    }

    /// Looks at every text in some operations but the literal ones.
    pub fn ops(&mut self, value: &Value) -> Result<(), Failure> {
        match value {
            Value::String(text) => self.markdown(text),
            Value::Array(items) => items.iter().try_for_each(|item| self.ops(item)),
            Value::Object(fields) => (fields.iter())
                .filter(|(name, _)| !matches!(name.as_str(), "find" | "with" | "text" | "section"))
                .try_for_each(|(_, value)| self.ops(value)),
            _ => Ok(()),
        }
    }

    /// Looks at every text of a merge's record, as Markdown and as the name of an image.
    pub fn record(&mut self, value: &Value) -> Result<(), Failure> {
        let is_image = |text: &str| {
            [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"]
                .iter()
                .any(|it| text.to_ascii_lowercase().ends_with(it))
        };
        if let Some(path) = value[ATTACHMENT].as_str() {
            self.add(path, true)?;
        }
        match value {
            Value::String(text) if is_image(text) && !text.contains('\\') => self.add(text, false),
            Value::String(text) => self.markdown(text),
            Value::Array(items) => items.iter().try_for_each(|item| self.record(item)),
            Value::Object(fields) => fields.values().try_for_each(|item| self.record(item)),
            _ => Ok(()),
        }
    }

    /// Reads a document that an operation inserts, as base64. It must be in or below the folder,
    /// unless the user has `named` it.
    pub fn document(&mut self, name: &str, named: Option<&PathBuf>) -> Result<String, Failure> {
        let real = |path: &Path| fs::canonicalize(path).map_err(Exit::NoInput.at(path));
        let path = named.map_or_else(|| real(&self.folder.join(name)), |path| Ok(path.clone()))?;
        if named.is_none() && !path.starts_with(real(&self.folder)?) {
            let cause = "is outside the operations' own folder; to send it, pass --document";
            return Err(Exit::NoInput.at(Path::new(name))(cause));
        }
        let bytes = files::read(&path)?;
        if Format::of_file(name) == Some(Format::Markdown) {
            self.markdown(&Encoding::default().decode(&bytes).unwrap_or_default())?;
        }
        Ok(BASE64_STANDARD.encode(bytes))
    }

    fn add(&mut self, address: &str, is_attachment: bool) -> Result<(), Failure> {
        let is_url = address.split('/').next().is_some_and(|it| it.contains(':'));
        if is_url || address.is_empty() || self.images.contains_key(address) {
            return Ok(());
        }
        // A read puts a checksum after the name of a picture's part.
        let part = address
            .split_once('#')
            .filter(|_| address.starts_with("word/media/"));
        let path = self
            .folder
            .join(&*percent_decode_str(part.map_or(address, |(name, _)| name)).decode_utf8_lossy());
        let folder = fs::canonicalize(&self.folder).map_err(Exit::NoInput.at(&self.folder))?;
        let cause = match fs::canonicalize(path) {
            Ok(path)
                if !self
                    .also
                    .iter()
                    .chain([&folder])
                    .any(|it| path.starts_with(it)) =>
            {
                "it is outside the text's own folder"
            }
            Ok(path) if path.is_file() => {
                let bytes = files::read(&path)?;
                if is_attachment || docx::is_picture(&bytes) {
                    self.images
                        .insert(address.to_owned(), BASE64_STANDARD.encode(bytes));
                    return Ok(());
                }
                "it is not PNG, JPEG, GIF, WebP or SVG"
            }
            // A read names images so, and the document may well hold this one.
            _ if address.starts_with("word/media/") => return Ok(()),
            _ => "there is no such file",
        };
        // The record fails, and says why.
        if is_attachment {
            return Ok(());
        }
        let address = tables::printable(address);
        let warning = format!("left out the image {address}: {cause}");
        if self.warns {
            files::say(format_args!("warning: {warning}"));
        }
        self.left_out.push(warning);
        Ok(())
    }
}
