//! A finished file as a streamed response.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{io, path};

use axum::Extension;
use axum::body::Body;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Response;
use futures_util::{Stream, StreamExt, stream};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Problem;
use super::caller::Caller;
use super::uploads::Reach;
use crate::mcp::{Finished, Input, Location};
use crate::protocol::ids;
use crate::protocol::{Code, Exported, Fetch, Format};

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const IN_WARNING: &AsciiSet = &CONTROLS.add(b'%').add(b',');
/// Proxies allow a response only a few kilobytes of headers.
const WARNING_BYTES: usize = 2000;
/// This is a multiple of three, so that the pieces' base64 can be put end to end.
const PIECE_BYTES: u64 = 384 << 10;

pub fn link(caller: &Caller, made: &Finished<'_>) -> io::Result<Location> {
    let (name, expires) = match made.kept {
        Some((name, expires)) => (name.to_owned(), expires),
        None => {
            let input = Input {
                file: Arc::new(made.file.try_clone()?),
                name: format!("{}.{}", ids::random_name(), made.extension),
                origin: None,
            };
            let uploads = &caller.service.uploads;
            uploads.keep(input, caller.tenant, Reach::Link)?
        }
    };
    Ok(Location {
        path: None,
        url: Some(format!("{}/exports/{name}", caller.base)),
        expires: Some(expires),
    })
}

pub async fn export(
    Extension(caller): Extension<Arc<Caller>>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Response, Problem> {
    let Path(export) = name.map_err(|_| Code::NotFound.error("no such export"))?;
    if let Some(held) = caller.service.uploads.get(Reach::Link, &export) {
        let format = Format::of_file(&export).unwrap_or_default();
        return send(
            Some(held.reopen()?),
            &Exported {
                format,
                ..Exported::default()
            },
            "",
        );
    }
    let inline = false;
    let fetched = caller.ask(move |client| client.request(Fetch { export, inline }).send());
    let fetched = fetched.await?;
    send(fetched.file, &fetched.result, "")
}

/// Sends a file, under a name that is made from `source`.
pub fn send(file: Option<File>, about: &Exported, source: &str) -> Result<Response, Problem> {
    let file = file.ok_or(Code::Internal.error("no file came"))?;
    let (format, bytes) = (about.format, file.metadata()?.len());
    let format = about.files.map_or(format, |_| Format::PngZip);
    let stem = path::Path::new(source)
        .file_stem()
        .and_then(|it| it.to_str());
    let name = format!("{:.100}.{}", stem.unwrap_or("document"), format.extension());
    let encoded = utf8_percent_encode(&name, IN_NAME);
    let plain = name.replace(
        |it: char| !it.is_ascii_alphanumeric() && !" .-".contains(it),
        "_",
    );
    let disposition = format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}");
    let mut response = Response::builder()
        .header(CONTENT_TYPE, media_type(format))
        .header(CONTENT_LENGTH, bytes)
        .header(CONTENT_DISPOSITION, disposition)
        .header(CACHE_CONTROL, "no-store")
        // An exported page must not act as one of this service's.
        .header(CONTENT_SECURITY_POLICY, "sandbox")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff");
    if let Some(count) = about.page_count {
        response = response.header("docworker-page-count", count);
    }
    for warning in warnings(&about.warnings) {
        response = response.header("docworker-warning", warning);
    }
    let response = response.body(Body::from_stream(pieces(file, bytes)));
    Ok(response.expect("the headers are plain ASCII"))
}

/// The content of a file of `length` bytes. Each piece is read on another thread, when it is wanted.
pub fn pieces(file: File, length: u64) -> impl Stream<Item = io::Result<Vec<u8>>> {
    let file = Arc::new(file);
    stream::iter((0..length).step_by(PIECE_BYTES as usize)).then(move |offset| {
        let file = Arc::clone(&file);
        let read = move || {
            let mut piece = vec![0; PIECE_BYTES.min(length - offset) as usize];
            file.read_exact_at(&mut piece, offset).map(|()| piece)
        };
        async { tokio::task::spawn_blocking(read).await? }
    })
}

fn warnings(all: &[String]) -> Vec<String> {
    let mut room = WARNING_BYTES;
    let mut shown = Vec::from_iter(all.iter().map_while(|warning| {
        let encoded = utf8_percent_encode(&format!("{warning:.300}"), IN_WARNING).to_string();
        room = room.checked_sub(encoded.len())?;
        Some(encoded)
    }));
    if shown.len() < all.len() {
        shown.push(format!("and {} more", all.len() - shown.len()));
    }
    shown
}

fn media_type(format: Format) -> &'static str {
    match format {
        Format::Docx => "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        Format::Dotx => "application/vnd.openxmlformats-officedocument.wordprocessingml.template",
        Format::Docm => "application/vnd.ms-word.document.macroEnabled.12",
        Format::Dotm => "application/vnd.ms-word.template.macroEnabled.12",
        Format::Pdf | Format::Pdfa => "application/pdf",
        Format::Png => "image/png",
        Format::PngZip => "application/zip",
        Format::Markdown => "text/markdown; charset=utf-8",
        Format::Html => "text/html; charset=utf-8",
        Format::Text => "text/plain; charset=utf-8",
        Format::Odt => "application/vnd.oasis.opendocument.text",
        Format::Rtf => "application/rtf",
    }
}
