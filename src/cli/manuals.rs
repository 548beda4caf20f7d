//! Manual pages and shell completions, made from the command line's own grammar.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Args;
use super::failure::{Exit, Failure};
use super::files;

pub fn write_pages(folder: &Path) -> Result<(), Failure> {
    clap_mangen::generate_to(Args::command(), folder).map_err(Exit::CannotCreate.at(folder))
}

pub fn print_completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "docworker", &mut script);
    files::print(String::from_utf8_lossy(&script))
}
