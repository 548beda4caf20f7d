//! From the rows of a data file to what each document is made of. The rows are filtered, sorted and
//! grouped, and then dealt to sheets of labels, as far as the template and the options ask for that.

use std::io::{Read, Seek};
use std::mem::take;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use serde_json::Value;

use super::conventions::Survey;
use super::data::{Each, Position, Source, TOTALS};
use super::spool::Spool;
use crate::protocol::{Merge, MergeOptions};
use docx::merge::{ATTACHMENT, Dealer, NamePattern, OWN, Recipients, Taken, fold};

/// Takes the position of each record of a document, with the document's data or the reason why it
/// has none. Only a sheet of labels has several records.
pub type EachDocument<'a> = dyn FnMut(Vec<Position>, Result<Value, String>) -> ControlFlow<()> + 'a;

/// The records of a data file, which can be read any number of times.
pub struct Records<'a> {
    source: &'a Source,
    rules: Recipients,
    options: MergeOptions,
    /// The options with what the data's own values say, once one could be read two ways.
    completed_options: OnceLock<MergeOptions>,
    state: Mutex<State>,
}

struct State {
    /// The grouped or sorted rows, and how many the template's filter kept out of them.
    spool: Option<(Spool, u64)>,
    attachment: Option<NamePattern>,
    /// How many records the last read left out.
    left_out: u64,
}

impl<'a> Records<'a> {
    pub fn new(
        source: &'a Source,
        merge: &Merge,
        rules: Recipients,
    ) -> Result<Self, crate::protocol::Error> {
        Ok(Self {
            source,
            rules,
            options: merge.options,
            completed_options: OnceLock::new(),
            state: Mutex::new(State {
                spool: None,
                attachment: merge.attachment_pattern()?,
                left_out: 0,
            }),
        })
    }

    /// The options that hold for the records that have been given so far.
    pub fn options(&self) -> MergeOptions {
        *self.completed_options.get().unwrap_or(&self.options)
    }

    /// How many records the template's own rules left out.
    pub fn left_out(&self) -> u64 {
        self.state.lock().expect("no holder panics").left_out
    }

    pub fn read(
        &self,
        data: impl Read + Seek,
        wanted: &[String],
        each: &mut EachDocument,
    ) -> Result<(), String> {
        let state = &mut *self.state.lock().expect("no holder panics");
        let (mut dealer, mut sheet, mut is_stopped) = (Dealer::new(&self.rules), Vec::new(), false);
        let is_spooled = self.source.group_by.is_some() || dealer.sorts();
        let (time, mut number) = (SystemTime::now(), 0);
        let mut give = |positions, document: Result<Value, String>| {
            number += 1;
            let document = document.and_then(|mut record| {
                if let Some(pattern) = &mut state.attachment {
                    pattern.follow(self.options());
                    let name = pattern.optional_name(&record, number, time);
                    record[ATTACHMENT] = name.map_err(|error| error.message)?.into();
                }
                Ok(record)
            });
            each(positions, document)
        };
        let mut deal = |position, record: Result<Value, String>| {
            let options = self.options();
            let mut choose_and_take = |record| {
                if !is_spooled && dealer.choose(&record, options)?.is_none() {
                    return Ok(Taken::Skipped);
                }
                dealer.take(record, options)
            };
            let taken =
                record.and_then(|record| choose_and_take(record).map_err(|error| error.message));
            let flow = match taken {
                Ok(Taken::Skipped) => Continue(()),
                Ok(Taken::Waiting) => {
                    sheet.push(position);
                    Continue(())
                }
                Ok(Taken::Completed(document)) => {
                    sheet.push(position);
                    give(take(&mut sheet), Ok(document))
                }
                Err(cause) => give(vec![position], Err(cause)),
            };
            is_stopped = flow.is_break();
            flow
        };
        let mut filtered = 0;
        if is_spooled {
            let (spool, count) = match &mut state.spool {
                Some(spool) => spool,
                none => none.insert(self.spool(data, wanted)?),
            };
            filtered = *count;
            spool.replay(&mut deal)?;
        } else {
            self.rows(data, wanted, &mut deal)?;
        }
        if let Some(document) = dealer.finish().filter(|_| !is_stopped) {
            let _ = give(sheet, Ok(document));
        }
        state.left_out = filtered + dealer.left_out;
        Ok(())
    }

    fn spool(&self, data: impl Read + Seek, wanted: &[String]) -> Result<(Spool, u64), String> {
        let (mut spool, mut dealer, mut outcome) =
            (Spool::new()?, Dealer::new(&self.rules), Ok(()));
        let column = self.source.group_by.as_deref();
        self.rows(data, wanted, &mut |position, row| {
            let chosen = row.and_then(|row| {
                let key = dealer
                    .choose(&row, self.options())
                    .map_err(|error| error.message)?;
                let group = (column.filter(|_| key.is_some())).map(|column| group_of(&row, column));
                Ok((group.transpose()?, key, row))
            });
            outcome = match chosen {
                Ok((group, Some(key), row)) => spool.add(position, &row, key, group),
                Ok((_, None, _)) => Ok(()),
                // To go on would make an invoice that lacks a line and looks complete.
                Err(cause) if column.is_some() && cause != TOTALS => Err(format!(
                    "{position}: {cause}; nothing was merged, since a group may lack this row"
                )),
                Err(cause) => {
                    spool.add_unread(position, cause);
                    Ok(())
                }
            };
            if outcome.is_ok() {
                Continue(())
            } else {
                Break(())
            }
        })?;
        outcome?;
        spool.finish()?;
        Ok((spool, dealer.left_out))
    }

    /// Gives the rows in the file's order. At the first value that could be read two ways, it
    /// looks at all the others before it goes on.
    fn rows(
        &self,
        mut data: impl Read + Seek,
        wanted: &[String],
        each: &mut Each,
    ) -> Result<(), String> {
        let (mut survey, mut given) = (Survey::new(wanted), 0);
        loop {
            let is_settled = self.completed_options.get().is_some();
            let (mut passed, mut is_in_doubt) = (0, false);
            self.source
                .read(&mut data, wanted, &mut |position, mut row| {
                    passed += 1;
                    if passed <= given {
                        return Continue(());
                    }
                    if let Ok(Value::Object(cells)) = &mut row
                        && cells.keys().any(|name| name.starts_with(OWN))
                    {
                        cells.retain(|name, _| !name.starts_with(OWN));
                    }
                    let needs_survey = |row| survey.is_needed_for(row, self.options);
                    is_in_doubt = !is_settled && row.as_ref().is_ok_and(needs_survey);
                    if is_in_doubt {
                        return Break(());
                    }
                    given += 1;
                    each(position, row)
                })?;
            if !is_in_doubt {
                return Ok(());
            }
            let read = self.source.read(&mut data, wanted, &mut |_, row| {
                row.iter().for_each(|row| survey.see(row));
                Continue(())
            });
            let options = read.map_or(self.options, |()| survey.complete(self.options));
            self.completed_options.get_or_init(|| options);
        }
    }
}

/// The value that the row shares with the others of its group.
fn group_of(row: &Value, column: &str) -> Result<String, String> {
    let alike = || {
        let (mut cells, wanted) = (row.as_object()?.iter(), fold(column));
        cells.find_map(|(name, cell)| (fold(name) == wanted).then_some(cell))
    };
    let value = match row.get(column).or_else(alike) {
        None => return Err(format!("it has no value for \"{column}\" to be grouped by")),
        Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.trim().to_owned(),
        Some(other) => other.to_string(),
    };
    if value.is_empty() {
        return Err(format!(
            "its \"{column}\" is blank; fill it in on every row"
        ));
    }
    Ok(value)
}
