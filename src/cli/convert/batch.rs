//! Converts many files at once, and reports on each.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Arguments;
use super::plan::{Claims, Item, plan};
use crate::cli::args::Global;
use crate::cli::export::Destination;
use crate::cli::failure::{Exit, Failure};
use crate::cli::{files, tables};
use crate::client::Client;
use crate::protocol::{Convert, Exported, Format, Password, Status};

type Outcome = Result<(Vec<PathBuf>, Exported), Failure>;

struct Batch<'a> {
    arguments: &'a Arguments,
    global: &'a Global,
    format: Format,
    password: Option<Password>,
    reference: Option<String>,
    claims: Claims,
}

pub fn run(arguments: &Arguments, client: &mut Client, global: &Global) -> Result<(), Failure> {
    let Arguments { inputs, output, .. } = arguments;
    if inputs.iter().any(|input| files::is_standard(input)) {
        return Err(Exit::Usage.because("standard input has no name to give a file in a folder"));
    }
    let password = arguments.reading.password()?;
    let workers = client.request(Status {}).send()?.result.workers;
    fs::create_dir_all(output).map_err(Exit::CannotCreate.at(output))?;
    let format = arguments.writing.format.unwrap_or(Format::Pdf);
    let (items, claims) = plan(inputs, output, format);
    if items.is_empty() {
        return Err(Exit::NoInput.at(&inputs[0])("holds no document to convert"));
    }
    let batch = &Batch {
        arguments,
        global,
        format,
        password,
        reference: arguments.reference()?,
        claims,
    };
    let mut report = Report::new(items.len(), global.json);
    let items = &Mutex::new(items.into_iter());
    let next = || items.lock().expect("no holder panics").next();
    thread::scope(|scope| {
        let (done, outcomes) = mpsc::channel();
        // There is one more thread than there are workers, so that no worker waits while an output
        // is saved.
        for _ in 0..=workers.iter().filter(|it| !it.interactive).count() {
            let (done, mut client) = (done.clone(), global.client()?);
            scope.spawn(move || {
                while let Some(Item { input, output }) = next() {
                    let outcome = output.and_then(|path| batch.convert(&input, path, &mut client));
                    if done.send((input, outcome)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(done);
        (outcomes.into_iter()).try_for_each(|(input, outcome)| report.add(&input, outcome))
    })?;
    report.finish()
}

impl Batch<'_> {
    fn convert(&self, input: &Path, path: PathBuf, client: &mut Client) -> Outcome {
        let Arguments {
            reading, writing, ..
        } = self.arguments;
        let format = self.format;
        let to = Destination { path, format };
        let (file, open) = reading.open(input, self.password.clone())?;
        let convert = Convert {
            reference: self.reference.clone(),
            ..Convert::new(open, writing.export(&to))
        };
        let call = client.request(convert).file(&file).background();
        let response = call.deadline(self.global.deadline).send_patiently()?;
        let paths = to.save(response.file, |page| self.claims.claim(page, input))?;
        Ok((paths, response.result))
    }
}

struct Report {
    /// The bar is drawn only on a terminal.
    bar: ProgressBar,
    json: bool,
    total: usize,
    failures: Vec<Exit>,
}

impl Report {
    fn new(total: usize, json: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
        let bar = ProgressBar::new(total as u64).with_style(style.expect("the template is valid"));
        bar.tick();
        Self {
            bar,
            json,
            total,
            failures: Vec::new(),
        }
    }

    fn add(&mut self, input: &Path, outcome: Outcome) -> Result<(), Failure> {
        let name = input.display().to_string();
        let (line, remarks) = match outcome {
            Ok((paths, result)) => {
                let outputs = Vec::from_iter(paths.iter().map(|it| it.display().to_string()));
                let remarks = result.warnings.iter().map(|it| format!("warning: {it}"));
                let line = json!({"input": name, "ok": true, "outputs": outputs, "result": result});
                (line, remarks.collect())
            }
            Err(failure) => {
                let text = failure.to_string();
                let (exit, message, error) = match failure {
                    Failure::Refused(error) => (error.code.into(), text, json!(error)),
                    Failure::Local { exit, path, cause } => {
                        let error = json!({"message": text});
                        let is_named = path.is_some_and(|path| path == input);
                        (exit, if is_named { cause } else { text }, error)
                    }
                    quiet @ Failure::Quiet(_) => return Err(quiet),
                };
                self.failures.push(exit);
                let line = json!({"input": name, "ok": false, "error": error});
                (line, vec![message])
            }
        };
        self.bar.inc(1);
        if self.json {
            return self.bar.suspend(|| files::print_json(&line));
        }
        for remark in remarks {
            let text = tables::printable(&format!("{name}: {remark}"));
            self.bar.suspend(|| files::say(text));
        }
        Ok(())
    }

    /// The exit code is that of the failures if they agree, and otherwise the one for bad data.
    fn finish(self) -> Result<(), Failure> {
        self.bar.finish_and_clear();
        let (total, failed) = (self.total, self.failures.len());
        let summary = format!("converted {} of {total} files", total - failed);
        match self.failures[..] {
            [] if self.json => Ok(()),
            [] => files::print(format_args!("{summary}\n")),
            [first, ..] => {
                let agree = self.failures.iter().all(|exit| *exit == first);
                let exit = if agree { first } else { Exit::Data };
                Err(exit.because(format!("{summary}; {failed} failed")))
            }
        }
    }
}
