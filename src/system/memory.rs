//! How much memory a process holds.

use procfs::process::Process;

/// The proportional set size in bytes, which sums truly over processes that share pages.
pub fn proportional(pid: u32) -> Option<u64> {
    let rollup = Process::new(pid.try_into().ok()?)
        .and_then(|process| process.smaps_rollup())
        .ok()?;
    let whole = rollup.memory_map_rollup.iter().next()?;
    whole.extension.map.get("Pss").copied()
}
