//! `docworker call`: the protocol as JSON lines, for scripts in any language.

use std::io::{self, BufRead};

use serde_json::{Map, Value};

use super::args::Global;
use super::failure::{Exit, Failure};
use super::files;
use crate::client::milliseconds;
use crate::protocol::{Malformed, Reply, Request, VERSION};

/// Answers every line, in order, and fails as the first bad reply did.
pub fn run(global: &Global) -> Result<(), Failure> {
    let mut client = global.client()?;
    let mut first_failure = None;
    for (line, number) in io::stdin().lock().split(b'\n').zip(1u64..) {
        let line = line.map_err(|error| Exit::Io.because(format!("standard input: {error}")))?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.trim_ascii().is_empty() {
            continue;
        }
        let reply = match parse(line, number) {
            Ok(mut request) => {
                request.deadline_ms = request.deadline_ms.or(global.deadline.map(milliseconds));
                client.exchange(request, None)?.0
            }
            Err(Malformed { id, error }) => Reply::refusal(id, error),
        };
        files::print_json(&reply)?;
        first_failure = first_failure.or(reply.error.map(|error| error.code));
    }
    first_failure.map_or(Ok(()), |code| Err(Failure::Quiet(code.into())))
}

/// A line may leave out `version`, and `id`, which is then its number.
fn parse(line: &[u8], number: u64) -> Result<Request, Malformed> {
    let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(line) else {
        return Request::parse(line);
    };
    fields.entry("version").or_insert(VERSION.into());
    fields.entry("id").or_insert(number.to_string().into());
    Request::parse(Value::Object(fields).to_string().as_bytes())
}
