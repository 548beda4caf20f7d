//! The command line: a client of the router, and the way the router and workers are started.

// These macros panic when their pipe has been closed. `files` has `print` and `say`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod args;
mod backup;
mod call;
mod combining;
mod commands;
mod convert;
mod doctor;
mod editing;
mod export;
mod failure;
mod files;
mod flags;
mod grants;
mod health;
mod http;
mod images;
mod manuals;
mod mcp;
mod merge;
mod process;
mod serve_http;
mod service;
mod sessions;
mod submit;
mod systemd;
mod tables;
mod token;

use std::process::ExitCode;

use clap::Parser;

use args::{Args, Subcommand};
use failure::{Exit, Failure};

pub fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() {
                Exit::Usage.into()
            } else {
                ExitCode::SUCCESS
            };
        }
    };
    let json = args.global.json;
    run(args).map_or_else(|failure| failure.report(json), |()| ExitCode::SUCCESS)
}

fn run(Args { global, command }: Args) -> Result<(), Failure> {
    match command {
        Subcommand::Request(request) => commands::run(request, &global),
        Subcommand::Call => call::run(&global),
        Subcommand::Config(args::ConfigCommand::Check { file }) => {
            service::check_config(file, &global)
        }
        Subcommand::Serve(serve) => service::serve(&serve, &global),
        Subcommand::Process(file) => process::run(&file, &global),
        Subcommand::Submit(arguments) => submit::run(&arguments, &global),
        Subcommand::Mcp { folders } => mcp::run(&folders, &global),
        Subcommand::Http(arguments) => http::serve(&arguments, &global),
        Subcommand::Token(arguments) => token::run(&arguments, &global),
        Subcommand::Backup(arguments) => backup::take(&arguments, &global),
        Subcommand::Restore(arguments) => backup::restore(&arguments, &global),
        Subcommand::Openapi => {
            files::print(format_args!("{:#}\n", crate::http::openapi::document()))
        }
        Subcommand::Stop => service::stop(),
        Subcommand::Health => health::run(&global),
        Subcommand::Doctor => doctor::run(&global),
        Subcommand::Completions { shell } => manuals::print_completions(shell),
        Subcommand::Worker => service::work(),
        Subcommand::Libreoffice {
            program,
            scratch,
            fonts,
        } => crate::libreoffice::serve(&program, &scratch, fonts),
        Subcommand::Systemd(args::Role::Http) => http::serve_activated(),
        Subcommand::Systemd(args::Role::Router) => systemd::route(),
        Subcommand::Systemd(args::Role::Worker) => systemd::work(),
        Subcommand::Systemd(args::Role::Processors) => process::run_as_unit(),
        Subcommand::Systemd(args::Role::Tokens) => token::publish(),
        Subcommand::Systemd(args::Role::Generator { output }) => systemd::generate_units(&output),
        Subcommand::ManPages { manual, output } => manuals::write_pages(&manual, &output),
    }
}
