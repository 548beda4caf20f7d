//! The subcommands that send a request and show its result.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::args::{Global, Input, Output, Request};
use super::failure::{Exit, Failure};
use super::{files, tables};
use crate::client::{Call, Client, Response};
use crate::protocol::{
    self, Close, Convert, Empty, Export, Exported, Fetch, Format, History, List, Open, Payload,
    Revert, Revision, Status,
};

pub fn run(request: Request, global: &Global) -> Result<(), Failure> {
    let client = &mut global.client()?;
    match request {
        Request::Convert { input, output } => {
            let convert = Convert {
                name: input.name(),
                format: output.format()?,
                keep: Some(false),
                ..Convert::default()
            };
            let file = files::open(&input.input)?;
            global.save(client.request(convert).file(&file), &output.output)
        }
        Request::Create { args, once } => {
            let reference = args.reference.as_deref().map(files::open).transpose()?;
            let mut call = client.request(args.payload()?);
            if let Some(file) = &reference {
                call = call.file(file);
            }
            global.show(call.mutation_id(once.mutation_id), session_line)
        }
        Request::Open { input, once } => {
            let open = Open {
                name: input.name(),
                base64: None,
            };
            let file = files::open(&input.input)?;
            let call = client.request(open).file(&file);
            global.show(call.mutation_id(once.mutation_id), session_line)
        }
        Request::Read { session, args } => {
            let call = client.request(args.payload()).session(session);
            global.show(call, |read| {
                if let Some(next) = &read.result.next {
                    eprintln!("docworker: there is more; go on with --from {next}");
                }
                read.result.content.to_string()
            })
        }
        Request::Find { session, args } => {
            let call = client.request(args.payload()).session(session);
            global.show(call, |found| tables::matches(&found.result))
        }
        Request::Edit {
            session,
            args,
            guard,
        } => {
            let call = (client.request(args.payload()?).session(session))
                .mutation_id(guard.once.mutation_id)
                .expected_revision(guard.expected_revision.map(Revision));
            global.show(call, |edited| tables::edit(&edited))
        }
        Request::History { session } => {
            let call = client.request(History {}).session(session);
            global.show(call, |history| tables::history(&history.result))
        }
        Request::Revert {
            session,
            revision,
            guard,
        } => {
            let revision = Revision(revision);
            let call = (client.request(Revert { revision }).session(session))
                .mutation_id(guard.once.mutation_id)
                .expected_revision(guard.expected_revision.map(Revision));
            global.show(call, |reverted| tables::revision(reverted.revision))
        }
        Request::Export { session, output } => {
            let export = Export {
                format: output.format()?,
                inline: false,
                keep: Some(false),
            };
            global.save(client.request(export).session(session), &output.output)
        }
        Request::Fetch { export, output } => {
            let inline = false;
            global.save(client.request(Fetch { export, inline }), &output)
        }
        Request::List => list(client, global),
        Request::Close { session, guard } => {
            let call = (client.request(Close {}).session(session))
                .mutation_id(guard.once.mutation_id)
                .expected_revision(guard.expected_revision.map(Revision));
            global.show(call, |_| String::new())
        }
        Request::Status => global.show(client.request(Status {}), |it| tables::status(&it.result)),
    }
}

/// Gathers every page into one reply.
fn list(client: &mut Client, global: &Global) -> Result<(), Failure> {
    let mut all = client.request(List::default()).send()?;
    while let after @ Some(_) = all.result.next {
        let page = client.request(List { after }).send()?.result;
        all.result.sessions.extend(page.sessions);
        all.result.next = page.next;
    }
    all.result.sessions.sort_by_key(|listed| listed.modified);
    if global.json {
        all.reply.result = Some(protocol::Answer::new(&all.result).result);
        return files::print_json(&all.reply);
    }
    files::print(tables::sessions(&all.result.sessions))
}

fn session_line(made: Response<Empty>) -> String {
    made.session.map(|id| format!("{id}\n")).unwrap_or_default()
}

pub fn label(path: &Path) -> String {
    let name = path.file_name().filter(|_| !files::is_standard(path));
    name.unwrap_or("stdin".as_ref()).display().to_string()
}

impl Global {
    fn show<P: Payload>(
        &self,
        call: Call<'_, P>,
        readable: impl FnOnce(Response<P::Result>) -> String,
    ) -> Result<(), Failure> {
        let response = call.deadline(self.deadline).send()?;
        match self.json {
            true => files::print_json(&response.reply),
            false => files::print(readable(response)),
        }
    }

    fn save<P>(&self, call: Call<'_, P>, output: &Path) -> Result<(), Failure>
    where
        P: Payload<Result = Exported>,
    {
        if self.json && files::is_standard(output) {
            return Err(Exit::Usage.because("the file and --json cannot share standard output"));
        }
        let response = call.deadline(self.deadline).send()?;
        let file = response.file;
        files::save(file.ok_or(Exit::Io.because("no file came"))?, output)?;
        if self.json {
            return files::print_json(&response.reply);
        }
        for warning in &response.result.warnings {
            eprintln!("docworker: warning: {}", tables::printable(warning));
        }
        Ok(())
    }
}

impl Input {
    fn name(&self) -> String {
        let name = label(&self.input);
        match self.from_markdown && Format::of_file(&name) != Some(Format::Markdown) {
            true => name + ".md",
            false => name,
        }
    }
}

impl Output {
    fn format(&self) -> Result<Format, Failure> {
        let format = self.format.or(Format::of_file(&label(&self.output)));
        let format = format.ok_or(Exit::Usage.at(&self.output)(
            "end the name in .docx, .pdf, .md or .txt, or pass --format",
        ))?;
        let binary = matches!(format, Format::Docx | Format::Pdf);
        if binary && files::is_standard(&self.output) && io::stdout().is_terminal() {
            return Err(Exit::Usage.because("standard output is a terminal; name a file"));
        }
        Ok(format)
    }
}
