//! A file from a request's body, as the regular file that the router takes.

use std::io::{Seek, Write};
use std::pin::pin;
use std::sync::Arc;

use axum::body::Bytes;
use futures_util::{Stream, TryStreamExt};
use tokio::io::AsyncWriteExt;

use super::Problem;
use super::caller::Caller;
use crate::client::memory_file;
use crate::mcp::Input;

/// A shorter file stays in memory. A longer one is written in pieces of about this size, since each
/// write is handed to another thread.
const PIECE_BYTES: usize = 256 << 10;

/// The file has no name on the disk, so it never outlives the process. Its bytes are taken from `room`.
pub async fn spool(
    name: String,
    chunks: impl Stream<Item = Result<Bytes, impl std::error::Error + 'static>>,
    room: &mut u64,
    caller: &Caller,
) -> Result<Input, Problem> {
    let mut chunks = pin!(chunks.map_err(Problem::of_body));
    let (mut piece, mut on_disk) = (Vec::new(), None);
    while let Some(chunk) = chunks.try_next().await? {
        *room = (room.checked_sub(chunk.len() as u64)).ok_or_else(|| caller.too_large())?;
        piece.extend_from_slice(&chunk);
        if piece.len() >= PIECE_BYTES {
            let file = match &mut on_disk {
                Some(file) => file,
                None => on_disk.insert(tokio::fs::File::from_std(tempfile::tempfile()?)),
            };
            file.write_all(&piece).await?;
            piece.clear();
        }
    }
    let mut file = if let Some(mut file) = on_disk {
        file.write_all(&piece).await?;
        file.flush().await?;
        file.into_std().await
    } else {
        let mut file = memory_file()?;
        file.write_all(&piece)?;
        file
    };
    file.rewind()?;
    Ok(Input {
        file: Arc::new(file),
        name,
        origin: None,
    })
}
