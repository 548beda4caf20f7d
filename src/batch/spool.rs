//! Puts rows in groups or in order. They wait in a temporary file, and memory holds only where each is.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;

use serde_json::Value;

use super::data::{Each, Position};
use docx::merge::SortKey;

/// The name of the list of a group's rows.
pub const ROWS: &str = "rows";
/// A small file can pass it, since each row repeats the header's names.
const MAX_BYTES: u64 = 1 << 30;
/// The most that the rows of one group may take as JSON. As a record in memory, they take some ten
/// times as much.
const MAX_GROUP_BYTES: usize = 16 << 20;

pub struct Spool {
    file: BufWriter<File>,
    length: u64,
    rows: Vec<Row>,
    /// The number of each group, by the value that its rows share.
    groups: HashMap<Box<str>, usize>,
    /// The rows that could not be read, with the cause.
    unread: Vec<(Position, String)>,
}

struct Row {
    position: Position,
    key: SortKey,
    group: Option<usize>,
    start: u64,
    length: usize,
}

fn failed(error: impl Into<io::Error>) -> String {
    format!("a temporary file failed: {}", error.into())
}

impl Spool {
    pub fn new() -> Result<Self, String> {
        Ok(Self {
            file: BufWriter::new(tempfile::tempfile().map_err(failed)?),
            length: 0,
            rows: Vec::new(),
            groups: HashMap::new(),
            unread: Vec::new(),
        })
    }

    pub fn add(
        &mut self,
        position: Position,
        row: &Value,
        key: SortKey,
        group: Option<String>,
    ) -> Result<(), String> {
        let json = serde_json::to_vec(row).map_err(failed)?;
        let count = self.groups.len();
        self.rows.push(Row {
            position,
            key,
            group: group.map(|value| *self.groups.entry(value.into()).or_insert(count)),
            start: self.length,
            length: json.len(),
        });
        self.length += json.len() as u64;
        if self.length > MAX_BYTES {
            return Err(format!(
                "its rows take more than {MAX_BYTES} bytes to group or sort; split the file"
            ));
        }
        self.file.write_all(&json).map_err(failed)
    }

    pub fn add_unread(&mut self, position: Position, cause: String) {
        self.unread.push((position, cause));
    }

    /// Sorts the rows. Each group then stands where its first row does.
    pub fn finish(&mut self) -> Result<(), String> {
        self.rows.sort_by(|one, other| one.key.cmp(&other.key));
        let mut places = vec![None; std::mem::take(&mut self.groups).len()];
        for (place, row) in self.rows.iter_mut().enumerate() {
            row.group = row.group.map(|group| *places[group].get_or_insert(place));
        }
        self.rows.sort_by_key(|row| row.group);
        self.file.flush().map_err(failed)
    }

    pub fn replay(&self, each: &mut Each) -> Result<(), String> {
        for (position, cause) in &self.unread {
            if each(*position, Err(cause.clone())).is_break() {
                return Ok(());
            }
        }
        let mut json = Vec::new();
        let mut read = |row: &Row| {
            json.resize(row.length, 0);
            (self.file.get_ref().read_exact_at(&mut json, row.start)).map_err(failed)?;
            serde_json::from_slice::<Value>(&json).map_err(failed)
        };
        for rows in (self.rows).chunk_by(|one, next| one.group.is_some() && one.group == next.group)
        {
            let record = if rows[0].group.is_none() {
                Ok(read(&rows[0])?)
            } else if rows.iter().map(|row| row.length).sum::<usize>() > MAX_GROUP_BYTES {
                Err(format!(
                    "the {} rows of its group take more than {MAX_GROUP_BYTES} bytes",
                    rows.len()
                ))
            } else {
                let rows = rows.iter().map(&mut read).collect::<Result<Vec<_>, _>>()?;
                let mut record = rows[0].clone();
                record[ROWS] = rows.into();
                Ok(record)
            };
            if let ControlFlow::Break(()) = each(rows[0].position, record) {
                break;
            }
        }
        Ok(())
    }
}
