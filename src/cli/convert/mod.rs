//! `docworker convert`: one file, or many into a folder.

mod batch;
mod plan;

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::args::Global;
use super::export::{self, Reading, Writing};
use super::failure::{Exit, Failure};
use super::files;
use crate::client::Client;
use crate::protocol::{Convert, Format};
pub use plan::Claims;

#[derive(clap::Args)]
pub struct Arguments {
    /// Word, ODT, RTF, PDF, Markdown, HTML or text files, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write, or a folder, in which the default format is pdf
    output: PathBuf,
    /// For Markdown and HTML: a Word file whose styles, page set-up, headers and footers to use
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
}

impl Arguments {
    fn reference(&self) -> Result<Option<String>, Failure> {
        let bytes = self.reference.as_deref().map(files::read).transpose()?;
        Ok(bytes.map(|bytes| BASE64_STANDARD.encode(bytes)))
    }
}

pub fn run(arguments: &Arguments, client: &mut Client, global: &Global) -> Result<(), Failure> {
    let Arguments {
        inputs,
        output,
        reading,
        writing,
        ..
    } = arguments;
    let is_folder = output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/");
    let named_format = Format::of_file(&files::label(output));
    let input = match &inputs[..] {
        [input] if !is_folder && !input.is_dir() => input,
        _ if is_folder
            || !(output.exists() || named_format.is_some() || files::is_standard(output)) =>
        {
            return batch::run(arguments, client, global);
        }
        _ => {
            let mistake = "to convert many files, the last argument must be a folder";
            return Err(Exit::Usage.at(output)(mistake));
        }
    };
    let to = writing.destination(output, global)?;
    // This happens with `convert *.docx --format pdf` in a folder of two files.
    if output.is_file() && named_format.is_some_and(|it| it.extension() != to.format.extension()) {
        let mistake = "a file of another format is there; name a new file, or a folder";
        return Err(Exit::Usage.at(output)(mistake));
    }
    let (file, open) = reading.open(input, reading.password()?)?;
    let claims = Claims::new([input]);
    claims.claim(output, input)?;
    let convert = Convert {
        reference: arguments.reference()?,
        ..Convert::new(open, writing.export(&to))
    };
    let call = client.request(convert).file(&file);
    export::deliver(call, &to, |page| claims.claim(page, input), global)
}
