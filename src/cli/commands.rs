//! The subcommands that send a request and show its result.

use super::args::{Global, Ops, Request};
use super::failure::{Exit, Failure};
use super::{convert, export, files, tables};
use crate::client::{Call, Client, Response};
use crate::protocol::{self, Close, Create, Edit, Find, List, Op, Payload, Read, Revision, Status};

pub fn run(request: Request, global: &Global) -> Result<(), Failure> {
    let client = &mut global.client()?;
    match request {
        Request::Convert(arguments) => convert::run(&arguments, client, global),
        Request::Create {
            file,
            markdown,
            name,
            once,
        } => {
            let text = file.as_deref().map(files::read_text).transpose()?;
            let create = Create {
                markdown: text.or(markdown).unwrap_or_default(),
                name: name
                    .or(file.as_deref().map(files::label))
                    .unwrap_or_default(),
            };
            let call = client.request(create).mutation_id(once.mutation_id);
            global.show(call, session_line)
        }
        Request::Open {
            input,
            reading,
            once,
        } => {
            let file = files::open(&input)?;
            let open = reading.open(&input, reading.password()?);
            let call = client.request(open).file(&file);
            global.show(call.mutation_id(once.mutation_id), |opened| {
                export::warn(&opened.result.warnings);
                session_line(opened)
            })
        }
        Request::Read {
            session,
            format,
            view,
        } => {
            let call = client.request(Read { format, view }).session(session);
            global.show(call, |read| read.result.content)
        }
        Request::Find { session, text } => {
            let call = client.request(Find { text }).session(session);
            global.show(call, |found| tables::matches(&found.result))
        }
        Request::Edit {
            session,
            ops,
            all,
            guard,
        } => {
            let ops = ops.into_ops(all)?;
            let call = (client.request(Edit { ops }).session(session))
                .mutation_id(guard.once.mutation_id)
                .expected_revision(guard.expected_revision.map(Revision));
            global.show(call, |edited| tables::edit(&edited))
        }
        Request::Export {
            session,
            output,
            writing,
        } => export::export(session, &output, &writing, client, global),
        Request::Fetch { export, output } => export::fetch(export, output, client, global),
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

fn session_line<T>(made: Response<T>) -> String {
    made.session.map(|id| format!("{id}\n")).unwrap_or_default()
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
}

impl Ops {
    fn into_ops(self, all: bool) -> Result<Vec<Op>, Failure> {
        if let Some(path) = self.ops {
            let text = files::read_text(&path)?;
            return serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(Exit::Data.at(&path));
        }
        let appends = self.append.into_iter();
        let replacements = self.replace.as_chunks().0.iter().cloned();
        Ok((appends.map(|markdown| Op::Append { markdown }))
            .chain(replacements.map(|[find, with]| Op::replace(find, with, all)))
            .collect())
    }
}
