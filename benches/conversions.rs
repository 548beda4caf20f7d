//! Whether memory stays flat over 2,000 conversions, of which a fifth go through LibreOffice and a
//! tenth are of truncated files.

#[path = "../tests/support/parts.rs"]
mod parts;
#[path = "../tests/support/service.rs"]
mod service;

use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytesize::ByteSize;
use docworker::system::memory;
use serde_json::json;
use service::{Service, children, fails, ok};

fn main() {
    let service = Service::start("workers = 1");
    let files = ["every-story.docx", "clauses.doc"].map(parts::case);
    let mut wire = service.connect();
    let size = |pid| ByteSize(memory::proportional(pid).unwrap_or(0));
    let start = Instant::now();
    println!("| Conversions | Seconds | Router | Worker | LibreOffice | Its pid |");
    println!("|--:|--:|--:|--:|--:|--:|");
    for done in 1..=2000 {
        let whole = &files[usize::from(done % 5 == 0)];
        let is_cut = matches!(done % 20, 5 | 7);
        let file = &whole[..whole.len() / (1 + usize::from(is_cut))];
        let payload =
            json!({"base64": BASE64_STANDARD.encode(file), "format": "pdf", "keep": false});
        let reply = wire.call(json!({"command": "convert", "payload": payload}));
        if is_cut {
            fails(&reply, "invalid_document");
        } else {
            ok(&reply);
        }
        if done % 200 == 0 {
            let worker = service.worker_pids()[0];
            let child = children(worker).first().copied().unwrap_or(0);
            let [router, worker, office] = [service.pid(), worker, child].map(size);
            let seconds = start.elapsed().as_secs();
            println!("| {done} | {seconds} | {router} | {worker} | {office} | {child} |");
        }
    }
}
