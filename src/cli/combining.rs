//! `docworker compare` and `docworker join`.

use std::path::{Path, PathBuf};

use super::args::Global;
use super::convert::Claims;
use super::export::{self, Reading, Writing};
use super::failure::{Exit, Failure};
use super::files;
use crate::client::Client;
use crate::protocol::{Compare, Export, Join, Open, Revision, SessionId, Version};

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The earlier file. With --session, @ is its document, and @N that at revision N
    old: PathBuf,
    /// The later one, likewise
    new: PathBuf,
    /// The redline to write, or the list of differences if it ends in .json or is -
    output: PathBuf,
    /// The session that @ stands for
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// The author of the changes [default: docworker]
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
pub struct JoinArgs {
    /// The files, in order
    #[arg(required = true, num_args = 2.., value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write
    output: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
}

fn inline(path: &Path, reading: &Reading) -> Result<Open, Failure> {
    let (file, open) = reading.open(path, reading.password()?)?;
    open.with_content(&file).map_err(Exit::NoInput.at(path))
}

impl CompareArgs {
    fn version(&self, given: &Path) -> Result<Version, Failure> {
        let named = given.to_str().and_then(|name| name.strip_prefix('@'));
        let revision = match named.map(|number| (number, number.parse())) {
            Some(("", _)) => None,
            Some((_, Ok(number))) => Some(Revision(number)),
            _ => return Ok(inline(given, &self.reading)?.into()),
        };
        if self.session.is_none() {
            return Err(Exit::Usage.at(given)(
                "names a revision, and so needs --session",
            ));
        }
        Ok(Version {
            revision,
            ..Version::default()
        })
    }
}

pub fn compare(args: &CompareArgs, client: &mut Client, global: &Global) -> Result<(), Failure> {
    let CompareArgs {
        old,
        new,
        output,
        writing,
        ..
    } = args;
    let is_json = output
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
    let is_list = writing.format.is_none() && (is_json || files::is_standard(output));
    let to = (!is_list)
        .then(|| writing.destination(output, global))
        .transpose()?;
    let claims = Claims::new([old, new]);
    claims.claim(output, new)?;
    let unkept = Export {
        keep: Some(false),
        ..Export::default()
    };
    let compare = Compare {
        old: args.version(old)?,
        new: args.version(new)?,
        author: args.author.clone(),
        list: is_list || global.json,
        export: to.as_ref().map_or(unkept, |to| writing.export(to)),
    };
    let mut call = client.request(compare);
    if let Some(session) = args.session {
        call = call.session(session);
    }
    if let Some(to) = to {
        return export::deliver(call, &to, |page| claims.claim(page, new), global);
    }
    let compared = call.deadline(global.deadline).send()?.result;
    export::warn(&compared.warnings);
    let list = serde_json::to_string_pretty(&compared.differences).expect("they are plain data");
    files::save((list + "\n").as_bytes(), output)
}

pub fn join(args: &JoinArgs, client: &mut Client, global: &Global) -> Result<(), Failure> {
    let JoinArgs {
        inputs,
        output,
        reading,
        writing,
        force,
    } = args;
    // Otherwise `join *.docx` would overwrite the last of its files.
    if output.is_file() && !force {
        return Err(Exit::CannotCreate.at(output)(
            "exists; name a new file, or pass --force",
        ));
    }
    let (to, claims) = (writing.destination(output, global)?, Claims::new(inputs));
    claims.claim(output, &inputs[0])?;
    let documents = inputs.iter().map(|input| inline(input, reading));
    let join = Join {
        documents: documents.collect::<Result<_, _>>()?,
        export: writing.export(&to),
    };
    export::deliver(
        client.request(join),
        &to,
        |page| claims.claim(page, &inputs[0]),
        global,
    )
}
