//! Points at which a test can hold or kill a worker, or fail a call. Release builds have none.

/// Acts on the file `$DOCWORKER_FAULTS/<point>@<request>`, if there is one.
///
/// A file that says `kill` kills this process every time, and `kill once` only the first; `panic
/// once` panics. Any other holds the thread until the file is gone, with this process's id in
/// `<file>.held`; after `hold once`, later threads pass.
#[cfg(debug_assertions)]
pub fn point(point: &str, request: &str) {
    use nix::sys::signal::{Signal, raise};
    use std::{env, fs, path::Path, process, thread, time::Duration};

    let Some(folder) = env::var_os("DOCWORKER_FAULTS") else {
        return;
    };
    let file = Path::new(&folder).join(format!("{point}@{request}"));
    let Ok(order) = fs::read_to_string(&file) else {
        return;
    };
    if order == "kill once" || order == "panic once" {
        fs::remove_file(&file).expect("the fault file is removable");
    }
    assert!(order != "panic once", "fault injected at {point}");
    if order == "hold once" && file.with_added_extension("held").exists() {
        return;
    }
    if order.starts_with("kill") {
        eprintln!("fault injected at {point}");
        raise(Signal::SIGKILL).expect("a process can signal itself");
    }
    fs::write(file.with_added_extension("held"), process::id().to_string())
        .expect("the fault folder is writable");
    while file.exists() {
        thread::sleep(Duration::from_millis(2));
    }
}

/// Fails while there is a file `$DOCWORKER_FAULTS/<call>@any`; only once if that says `fail once`.
#[cfg(debug_assertions)]
pub fn failure(call: &str) -> std::io::Result<()> {
    use std::{env, fs, path::Path};

    let file = env::var_os("DOCWORKER_FAULTS").map(|it| Path::new(&it).join(format!("{call}@any")));
    let Some((order, file)) = file.and_then(|it| Some((fs::read_to_string(&it).ok()?, it))) else {
        return Ok(());
    };
    if order == "fail once" {
        fs::remove_file(file)?;
    }
    Err(nix::errno::Errno::EIO.into())
}

#[cfg(not(debug_assertions))]
pub fn failure(_call: &str) -> std::io::Result<()> {
    Ok(())
}

#[cfg(not(debug_assertions))]
pub fn point(_point: &str, _request: &str) {}
