//! Merging a data file with a template, for either kind of processor.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Mutex;

use super::router_client::{Fault, Product, RouterClient};
use super::{Lease, lock};
use crate::batch::data::Source;
use crate::batch::{self, Batch, Event, Output, Rejected, Summary};
use crate::protocol::{Code, Merge};

/// Bad records beyond this many are only counted. Their list must fit in a message on a queue.
const MAX_LISTED: usize = 200;

pub struct Order<'a> {
    pub template: &'a File,
    pub merge: Merge,
    pub data: &'a File,
    pub source: Source,
    pub output: Output,
}

/// A function that is given each record's file, for [`Output::Each`].
pub type Save<'a> = dyn Fn(&str, &[u8]) -> io::Result<()> + Sync + 'a;

pub fn run(
    order: Order,
    save: &Save,
    router: &RouterClient,
    lease: &Lease,
) -> Result<Product, Fault> {
    let batch = Batch {
        connect: &|| router.connect(),
        template: order.template,
        merge: order.merge,
        source: order.source,
        output: order.output,
        images: &|_| Default::default(),
        deadline: None,
    };
    let turn = Mutex::new(());
    // Apart from saving, which one thread does at a time, a batch waits for the router.
    let sink = |event: Event| {
        let _turn = lock(&turn);
        lease.check().map_err(io::Error::other)?;
        lease.on_the_clock(|| match event {
            Event::File { name, content, .. } => {
                save(name, content).map_err(|error| blame_name(name, error))
            }
            _ => Ok(()),
        })
    };
    let collected = match lease.off_the_clock(|| batch.collect(order.data, MAX_LISTED, &sink)) {
        Ok(collected) => collected,
        Err(batch::Error::Client(error)) => return Err(router.blame(error)),
        Err(batch::Error::Output(error)) => return Err(error.into()),
        Err(batch::Error::Data(cause)) => {
            let message = format!("the data cannot be read: {cause}");
            return Err(Fault::Input(Code::InvalidDocument.error(message)));
        }
    };
    let Summary { merged, failed, .. } = collected.summary;
    let mut lines = collected.failure_lines();
    let all = merged + failed;
    lines.insert(
        0,
        format!("merged {merged} of {all} records; {failed} failed"),
    );
    Ok(Product {
        file: collected.combined,
        failure: (failed > 0).then(|| Code::InvalidOperation.error(lines.join("\n"))),
        warnings: collected.summary.warnings,
    })
}

/// A name that the file system refuses fails its record, and the others go on.
fn blame_name(name: &str, error: io::Error) -> io::Error {
    use ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, NotADirectory};
    match error.kind() {
        kind @ (AlreadyExists | InvalidFilename | InvalidInput | NotADirectory) => {
            let message = format!("no file can be named {name:?}: {kind}");
            io::Error::other(Rejected(Code::InvalidOperation.error(message)))
        }
        _ => error,
    }
}
