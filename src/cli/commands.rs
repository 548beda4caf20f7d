//! The subcommands that send a request and show its result.

use super::args::{Global, Request};
use super::failure::Failure;
use super::{convert, export, files, merge, sessions, tables};
use crate::client::{Call, Response};
use crate::protocol::{Fonts, History, Metrics, Payload, Revert, Revision, Status};

pub fn run(request: Request, global: &Global) -> Result<(), Failure> {
    let client = &mut global.client()?;
    match request {
        Request::Convert(arguments) => convert::run(&arguments, client, global),
        Request::Compare(args) => super::combining::compare(&args, client, global),
        Request::Join(args) => super::combining::join(&args, client, global),
        Request::Merge(arguments) => merge::run(&arguments, global),
        Request::Inspect { template, reading } => {
            merge::inspect(&template, &reading, client, global)
        }
        Request::Create { args, once } => {
            let reference = args.reference.as_deref().map(files::open).transpose()?;
            let mut call = client.request(args.payload()?);
            if let Some(file) = &reference {
                call = call.file(file);
            }
            global.show(call.mutation_id(once.mutation_id), |created| {
                export::warn(&created.result.warnings);
                session_line(created)
            })
        }
        Request::Open {
            input,
            reading,
            once,
        } => {
            let (file, open) = reading.open(&input, reading.password()?)?;
            let call = client.request(open).file(&file);
            global.show(call.mutation_id(once.mutation_id), |opened| {
                export::warn(&opened.result.warnings);
                session_line(opened)
            })
        }
        Request::Read { session, args } => {
            let call = client.request(args.payload()).session(session);
            global.show(call, |read| {
                if let Some(next) = &read.result.next {
                    files::say(format_args!("there is more; go on with --from {next}"));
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
            global.show(call, |edited| {
                for (index, op) in edited.result.ops.iter().enumerate() {
                    let named = op.warnings.iter().map(|it| format!("ops[{index}]: {it}"));
                    export::warn(&Vec::from_iter(named));
                }
                tables::edit(&edited)
            })
        }
        Request::Export {
            session,
            output,
            writing,
        } => export::export(session, &output, &writing, client, global),
        Request::Fetch { export, output } => export::fetch(export, output, client, global),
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
        Request::List { recent } => sessions::list(recent, client, global),
        Request::Close(closing) => sessions::close(closing, client, global),
        Request::Fonts => global.show(client.request(Fonts {}), |it| tables::fonts(&it.result)),
        Request::Status => global.show(client.request(Status {}), |it| tables::status(&it.result)),
        Request::Metrics { openmetrics } => {
            global.show(client.request(Metrics { openmetrics }), |it| it.result.text)
        }
    }
}

fn session_line<T>(made: Response<T>) -> String {
    made.session.map(|id| format!("{id}\n")).unwrap_or_default()
}

impl Global {
    pub(super) fn show<P: Payload>(
        &self,
        call: Call<'_, P>,
        readable: impl FnOnce(Response<P::Result>) -> String,
    ) -> Result<(), Failure> {
        let response = call.deadline(self.deadline).send()?;
        if self.json {
            files::print_json(&response.reply)
        } else {
            files::print(readable(response))
        }
    }
}
