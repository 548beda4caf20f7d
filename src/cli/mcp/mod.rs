//! `docworker mcp`: MCP over standard input and output, with the user's own files.

mod folders;

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use super::args::Global;
use super::failure::{Exit, Failure};
use crate::mcp::Server;
use folders::Folders;

pub fn run(folders: &[PathBuf], global: &Global) -> Result<(), Failure> {
    let folders = Folders::new(folders)?;
    let server = Server::new(Arc::default(), global.endpoint()?, None, Arc::new(folders));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Exit::Software.because(error))?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(running) => {
                (running.waiting().await.map(drop)).map_err(|it| Exit::Software.because(it))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            // The error quotes the message, and clients keep standard error as a log.
            Err(_) => Err(Exit::Data.because("the client did not begin as MCP prescribes")),
        }
    });
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    outcome
}
