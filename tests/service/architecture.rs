//! The shape of the source, as `docs/dev/service.md` gives it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each may use only those before it.
const FOLDERS: [&str; 14] = [
    "system",
    "protocol",
    "config",
    "store",
    "libreoffice",
    "render",
    "worker",
    "router",
    "client",
    "batch",
    "processors",
    "mcp",
    "http",
    "cli",
];
const ROUTER_MUST_NOT_USE: [&str; 3] = ["libreoffice", "render", "worker"];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    (fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path())
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries(&path).flat_map(sources).collect();
    }
    Vec::from_iter(
        path.extension()
            .is_some_and(|it| it == "rs")
            .then_some(path),
    )
}

#[test]
fn each_folder_uses_only_those_before_it() {
    let import = Regex::new(r"\bcrate::(\{[^;]*|\w+)").unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // A folder with a manifest is a crate of its own.
    for folder in entries(&root).filter(|it| it.is_dir() && !it.join("Cargo.toml").exists()) {
        let rank = FOLDERS.iter().position(|name| folder.ends_with(name));
        let rank = rank.unwrap_or_else(|| panic!("{} has no rank", folder.display()));
        let mut forbidden = FOLDERS[rank + 1..].to_vec();
        if FOLDERS[rank] == "router" {
            forbidden.extend(ROUTER_MUST_NOT_USE);
        }
        for file in sources(folder) {
            for found in import.captures_iter(&fs::read_to_string(&file).unwrap()) {
                let mut names = found[1].split(|it: char| !it.is_alphanumeric() && it != '_');
                let used = names.find(|name| forbidden.contains(name));
                assert_eq!(used, None, "{}", file.display());
            }
        }
    }
}
