//! The files and outside programs that tests rely on.

// Each test executable uses its own share of these.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The project's `tests` folder, whichever crate is under test.
pub fn tests_folder() -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let workspace = folders.find(|folder| folder.join("tests/cases").exists());
    workspace.unwrap().join("tests")
}

/// The path of one of the small hard cases in `tests/cases`.
pub fn case_path(name: &str) -> PathBuf {
    tests_folder().join("cases").join(name)
}

pub fn case(name: &str) -> Vec<u8> {
    std::fs::read(case_path(name)).unwrap()
}

/// Whether a test can go on. A missing part is announced, and under CI it is a failure.
pub fn have(part: &str, present: bool) -> bool {
    if !present {
        assert!(std::env::var_os("CI").is_none(), "CI lacks {part}");
        skipped(part);
    }
    present
}

fn skipped(part: &str) {
    let thread = std::thread::current();
    // Written to the descriptor, since the harness hides `eprintln!` in a passing test.
    let line = format!("SKIPPED {}: needs {part}\n", thread.name().unwrap_or("?"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Like [`have`], for a part that is there when `command` succeeds.
pub fn have_command(part: &str, command: &[&str]) -> bool {
    let output = Command::new(command[0]).args(&command[1..]).output();
    have(part, output.is_ok_and(|output| output.status.success()))
}

/// Whether veraPDF is installed. Starting it just to ask would take a second.
pub fn have_verapdf() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&path);
    have("verapdf", folders.any(|it| it.join("verapdf").exists()))
}

/// Whether the proofs of durability are to run in their long form.
pub fn is_long_proof() -> bool {
    std::env::var("DOCWORKER_PROOF").is_ok_and(|form| form == "long")
}

/// Every Word file below `DOCWORKER_CORPUS`, in order.
pub fn corpus() -> Option<Vec<PathBuf>> {
    word_files("DOCWORKER_CORPUS")
}

/// The real documents in `DOCWORKER_WORD_PAGES`. Each lies beside the PDF that Word made of it.
pub fn word_pages() -> Option<Vec<PathBuf>> {
    word_files("DOCWORKER_WORD_PAGES")
}

/// The folder of test files that a variable names.
pub fn folder(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable);
    if folder.is_none() {
        skipped(&format!("a folder of Word files in {variable}"));
    }
    folder.map(PathBuf::from)
}

fn word_files(variable: &str) -> Option<Vec<PathBuf>> {
    fn collect(folder: &Path, files: &mut Vec<PathBuf>) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                collect(&path, files);
            } else if path.extension().is_some_and(|ending| ending == "docx") {
                files.push(path);
            }
        }
    }
    let mut files = Vec::new();
    collect(&folder(variable)?, &mut files);
    assert!(!files.is_empty(), "{variable} holds no Word file");
    files.sort();
    Some(files)
}
