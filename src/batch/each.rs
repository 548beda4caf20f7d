//! A file for each record.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use zip::ZipArchive;

use super::fan_out::{FanOut, Item};
use super::{Error, Event, Run, Summary};
use crate::client::Client;
use crate::protocol::Code;
use docx::merge::NamePattern;

pub(super) fn run(
    mut run: Run,
    pattern: &str,
    data: impl Read + Seek,
    client: &mut Client,
) -> Result<Summary, Error> {
    let mut pattern = NamePattern::new(pattern, "the output's name", run.batch.merge.options)?;
    run.wanted.extend(pattern.fields());
    let deliver = |file: File, items: &[&Item]| {
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        let mut content = Vec::new();
        for (index, item) in items.iter().enumerate() {
            content.clear();
            zip.by_index(index)?.read_to_end(&mut content)?;
            (run.sink)(Event::File {
                position: item.positions[0],
                name: &item.name,
                content: &content,
            })?;
        }
        Ok(())
    };
    // By a digest of the name in lower case, since not every file system tells cases apart.
    let mut taken = HashMap::<[u8; 12], _>::new();
    let time = SystemTime::now();
    let fan_out = FanOut {
        run: &run,
        split: true,
        least_records: 1,
        deliver: &deliver,
    };
    fan_out.run(data, client, &mut |position, record, number| {
        pattern.follow(run.records.options());
        let name = pattern.name(record, number, time)?;
        let digest = Sha256::digest(name.to_lowercase());
        match taken.entry(std::array::from_fn(|it| digest[it])) {
            Entry::Occupied(other) => Err(Code::InvalidOperation
                .error(format!("{} already has the name \"{name}\"", other.get()))
                .with_hint("add a field that tells them apart, or {{ record_number }}")),
            Entry::Vacant(free) => {
                free.insert(position);
                Ok(name)
            }
        }
    })
}
