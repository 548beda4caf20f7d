//! Joins clients' PDFs. Like documents they may be hostile, so only a worker reads them.

use std::fs::File;
use std::path::Path;

use super::files::check_size;
use crate::protocol::{Code, Error, Exported, Format, JoinPdfs, decode_base64};
use crate::render::{Joiner, Protection};
use crate::store;

pub fn join_pdfs(asked: &JoinPdfs, output: &Path, max_output: u64) -> Result<Exported, Error> {
    let export = asked.export();
    export.check()?;
    if asked.files.is_empty() {
        return Err(Code::InvalidRequest
            .error("give at least one")
            .in_field("files"));
    }
    let mut joiner = Joiner::new(Protection::new(&export)?).map_err(store::Error::Io)?;
    let mut page_count = 0;
    for (position, file) in (0..).zip(&asked.files) {
        let path = format!("files[{position}]");
        let added = decode_base64(file.base64.as_str())
            .and_then(|pdf| joiner.add_foreign(position, &pdf, &export));
        page_count += added.map_err(|error| match &*file.name {
            "" => error.in_field(path),
            name => error.at(format_args!("{name:.200}")).with_path(path),
        })?;
    }
    let write = || std::io::copy(&mut joiner.finish()?, &mut File::create(output)?);
    let bytes = write().map_err(store::Error::Io)?;
    check_size(bytes as usize, max_output)?;
    Ok(Exported {
        format: Format::Pdf,
        bytes,
        page_count: Some(page_count),
        ..Exported::default()
    })
}
