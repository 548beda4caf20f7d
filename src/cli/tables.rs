//! Results as people read them.

use std::fmt::{Display, Write};
use std::time::SystemTime;

use bytesize::ByteSize;
use serde_json::Value;

use crate::client::Response;
use crate::protocol::ids::Owner;
use crate::protocol::{Edited, FontListing, Found, Listed, PoolStatus, Revision, Revisions};

pub fn status(status: &PoolStatus) -> String {
    let mut text = format!(
        "{}: docworker {}, router pid {}, {}, {} queued\nstore {}: {} free, {} of it in reserve\n\n",
        status.health,
        status.release,
        status.pid,
        or_dash(status.memory_bytes.map(ByteSize)),
        status.queued,
        status.store.state,
        ByteSize(status.store.free_bytes),
        ByteSize(status.store.reserve_bytes),
    );
    let header = [
        "WORKER",
        "PID",
        "STATE",
        "RESTARTS",
        "HOT",
        "LAST USED",
        "MEMORY",
    ];
    let rows = status.workers.iter().map(|worker| {
        let lane = if worker.interactive {
            " (interactive)"
        } else {
            ""
        };
        [
            format!(
                "{}{lane}",
                worker.unit.clone().unwrap_or(worker.index.to_string())
            ),
            or_dash(worker.pid),
            worker.state.to_string(),
            worker.restarts.to_string(),
            worker.hot_sessions.len().to_string(),
            or_dash(worker.last_used.map(ago)),
            or_dash(worker.memory_bytes.map(ByteSize)),
        ]
    });
    text += &table(header, rows);
    for worker in &status.workers {
        if let Some(failure) = &worker.last_failure {
            let lines: Vec<_> = failure.lines().map(printable).collect();
            let _ = writeln!(
                text,
                "\nWorker {} last {}",
                worker.index,
                lines.join("\n  ")
            );
        }
    }
    if !status.needs_restart.is_empty() {
        let keys = status.needs_restart.join(", ");
        let _ = writeln!(
            text,
            "\nChanged, and waiting for the router's restart: {keys}"
        );
    }
    text + &processors(&status.processors)
}

fn processors(all: &[crate::protocol::ProcessorStatus]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let header = [
        "PROCESSOR",
        "INSTANCES",
        "STATE",
        "LAST PROGRESS",
        "DONE",
        "FAILED",
        "RESETS",
        "STUCK",
    ];
    let rows = all.iter().map(|it| {
        [
            it.name.clone(),
            it.instances.to_string(),
            it.state.to_string(),
            or_dash(it.last_progress.map(ago)),
            it.done.to_string(),
            it.failed.to_string(),
            it.resets.to_string(),
            it.stuck.to_string(),
        ]
    });
    let mut text = format!("\n{}", table(header, rows));
    for (name, problem) in all
        .iter()
        .filter_map(|it| Some((&it.name, it.problem.as_ref()?)))
    {
        let _ = writeln!(
            text,
            "\n{}",
            printable(&format!("{name} is blocked: {problem}"))
        );
    }
    text
}

pub fn sessions(sessions: &[Listed]) -> String {
    let rows = sessions.iter().map(|listed| {
        [
            listed.session.to_string(),
            Owner {
                uid: listed.owner,
                tenant: listed.tenant,
            }
            .to_string(),
            or_dash(listed.revision),
            or_dash(listed.modified.map(ago)),
            ByteSize(listed.bytes).to_string(),
            (listed.error.as_ref()).map_or(listed.name.clone(), ToString::to_string),
        ]
    });
    table(
        ["SESSION", "UID", "REVISION", "MODIFIED", "SIZE", "NAME"],
        rows,
    )
}

pub fn matches(found: &Found) -> String {
    let rows = found.matches.iter().map(|it| {
        let page = it.page.map(|page| format!(", page {page}"));
        let place = format!("{}{}", it.story, page.unwrap_or_default());
        [or_dash(it.block), place, it.context.clone()]
    });
    let header = ["BLOCK", "WHERE", "TEXT"];
    match (found.total, found.total - found.matches.len()) {
        (0, _) => "no match\n".to_owned(),
        (_, 0) => table(header, rows),
        (_, more) => table(header, rows) + &format!("and {more} more\n"),
    }
}

pub fn history(history: &Revisions) -> String {
    let rows = history.revisions.iter().map(|past| {
        let change = match (past.reverted_to, past.ops) {
            (Some(earlier), _) => format!("reverted to {earlier}"),
            _ if past.revision == Revision::FIRST => "created".to_owned(),
            (None, 1) => "1 operation".to_owned(),
            (None, ops) => format!("{ops} operations"),
        };
        let id = past.mutation_id.as_str().to_owned();
        [past.revision.to_string(), ago(past.time), change, id]
    });
    let table = table(["REVISION", "WHEN", "CHANGE", "MUTATION ID"], rows);
    format!(
        "{table}revert reaches back to revision {}\n",
        history.oldest
    )
}

pub fn fonts(listing: &FontListing) -> String {
    let folders = listing.folders.iter().map(|folder| {
        let state = folder.error.as_deref().unwrap_or("readable");
        [folder.path.clone(), state.to_owned()]
    });
    let families = listing.families.iter().map(|family| {
        let file = family.file.as_deref().unwrap_or("(built in)");
        [family.name.clone(), file.to_owned()]
    });
    let stand_ins = (listing.stand_ins.iter())
        .map(|stand_in| [stand_in.family.clone(), stand_in.drawn_with.clone()]);
    [
        table(["FOLDER", "STATE"], folders),
        table(["FAMILY", "FILE"], families),
        table(["NOT INSTALLED", "DRAWN WITH"], stand_ins),
    ]
    .join("\n")
}

pub fn revision(revision: Option<Revision>) -> String {
    format!("revision {}\n", or_dash(revision))
}

/// At most this many operations, or ids of one operation, are shown one by one.
const LISTED: usize = 10;

/// Gives one line for the revision, and one for each operation with the fields of its result.
pub fn edit(edited: &Response<Edited>) -> String {
    let mut text = revision(edited.revision);
    if edited.result.dry_run {
        text.insert_str(0, "dry run; still at ");
    }
    let ops = &edited.result.ops;
    if ops.len() > LISTED {
        let count: usize = ops.iter().map(|op| op.count).sum();
        return text
            + &format!(
                "  {} operations, count {count}; --json lists them\n",
                ops.len()
            );
    }
    for (index, op) in ops.iter().enumerate() {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(op) else {
            continue;
        };
        // The warnings go to standard error.
        fields.retain(|what, _| what != "warnings");
        // A count of zero is left out of the JSON.
        if fields.is_empty() {
            fields.insert("count".into(), op.count.into());
        }
        let shown = fields.iter().map(|(what, value)| match value.as_array() {
            Some(ids) if ids.len() > LISTED => format!("{} {what}", ids.len()),
            _ => format!("{what} {value}"),
        });
        let shown = shown.collect::<Vec<_>>().join(", ").replace('"', "");
        let _ = writeln!(text, "  ops[{index}]: {shown}");
    }
    text
}

/// Users' text must not be able to break a row or command a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = std::iter::once(header.map(String::from))
        .chain(rows.map(|row| row.map(|cell| printable(&cell))))
        .collect();
    let widths: [_; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, wide)| format!("{cell:wide$}  "))
            .collect();
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn ago(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() {
        seconds @ ..120 => format!("{seconds}s ago"),
        seconds @ ..7200 => format!("{}m ago", seconds / 60),
        seconds @ ..172_800 => format!("{}h ago", seconds / 3600),
        seconds => format!("{}d ago", seconds / 86_400),
    }
}
