//! A body that holds JSON and a file without base64: a frame as on the socket, then the file's bytes.

use std::fs::File;
use std::io;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::http::caller::Caller;
use crate::http::spool::spool;
use crate::http::{Problem, download};
use crate::mcp::Input;
use crate::protocol::frame::{self, HEADER};

pub const MEDIA_TYPE: &str = "application/vnd.docworker.frame";

pub fn is_accepted(headers: &HeaderMap) -> bool {
    let mut lists = headers
        .get_all(ACCEPT)
        .iter()
        .flat_map(|list| list.to_str());
    lists.any(|list| list.to_ascii_lowercase().contains(MEDIA_TYPE))
}

/// Returns the JSON and the file.
pub async fn read(body: Body, caller: &Caller) -> Result<(Vec<u8>, Input), Problem> {
    let (mut chunks, mut head) = (body.into_data_stream(), Vec::new());
    let end = loop {
        let end = head
            .first_chunk()
            .map(|header| HEADER + frame::length(*header));
        if let Some(end) = end.filter(|end| *end <= head.len()) {
            break end;
        }
        let chunk = chunks.try_next().await.map_err(Problem::of_body)?;
        let chunk = chunk.ok_or_else(|| Problem::invalid("the body ends within its frame"))?;
        caller.charge_for_json(chunk.len() as u64)?;
        head.extend_from_slice(&chunk);
    };
    let content = stream::iter([Ok(head.split_off(end).into())]).chain(chunks);
    let mut room = caller.service.config.pool.max_input.as_u64();
    let input = spool(String::new(), content, &mut room, caller).await?;
    Ok((head.split_off(HEADER), input))
}

pub fn respond(json: &str, file: File) -> io::Result<Response> {
    let mut head = [&[0; HEADER], json.as_bytes()].concat();
    frame::set_length(&mut head, 0);
    let length = file.metadata()?.len();
    let headers = [(CONTENT_TYPE, MEDIA_TYPE), (CACHE_CONTROL, "no-store")];
    let total = [(CONTENT_LENGTH, head.len() as u64 + length)];
    let body = stream::iter([Ok(head)]).chain(download::pieces(file, length));
    Ok((headers, total, Body::from_stream(body)).into_response())
}
