//! What the settings let each unit reach and use: written by the generator, and checked by `doctor`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use crate::config::{Nats, Pool, Processor, Render};
use crate::libreoffice;

const HEAD: &str = "# Made by docworker-generator from the configuration.\n[Service]\n";

/// Resolving a server's name and checking its certificate need these files.
const NETWORK_FILES: &str = "-/etc/hosts -/etc/nsswitch.conf -/etc/resolv.conf -/etc/pki -/etc/ssl";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

pub fn paths<'a>(processors: &'a [Processor], nats: &'a Nats) -> BTreeMap<&'a Path, Access> {
    let secrets = nats.files().filter(|_| has_queue(processors));
    let passwords = processors.iter().flat_map(Processor::secrets);
    let secrets = secrets.chain(passwords.map(|(_, file)| file));
    let templates = processors.iter().filter_map(|it| it.template.as_deref());
    let folders = (processors.iter()).flat_map(|it| it.folder.iter().chain(&it.output));
    (secrets.chain(templates).map(|file| (file, Access::Read)))
        .chain(folders.map(|folder| (folder.as_path(), Access::Write)))
        .collect()
}

fn has_queue(processors: &[Processor]) -> bool {
    processors.iter().any(|it| it.queue.is_some())
}

/// A drop-in for the processors, whose root is otherwise empty but for `/usr`.
pub fn for_processors(processors: &[Processor], nats: &Nats) -> String {
    let mut mounts = paths(processors, nats);
    // A mounted file would stay the old one when an editor replaces it, so its folder is mounted.
    for template in processors.iter().filter_map(|it| it.template.as_deref()) {
        if let Some(folder) = template.parent().filter(|it| it.parent().is_some()) {
            mounts.remove(template);
            mounts.entry(folder).or_insert(Access::Read);
        }
    }
    let mut text = binding(&mounts);
    if has_queue(processors) {
        let _ = writeln!(text, "BindReadOnlyPaths={NETWORK_FILES}");
        text += "IPAddressDeny=\nPrivateNetwork=no\nRestrictAddressFamilies=AF_INET AF_INET6\n";
    }
    text
}

/// A drop-in for the workers, with the fonts and the LibreOffice that are not under `/usr`.
pub fn for_workers(render: &Render) -> String {
    let program = libreoffice::install_folder(render);
    let installation = program.as_deref().and_then(Path::parent);
    let folders = render
        .font_folders
        .iter()
        .map(PathBuf::as_path)
        .chain(installation);
    // What is under `/usr` is there already, unless a link leads out of it.
    let real = Vec::from_iter(folders.map(|folder| {
        if folder.starts_with("/usr") {
            folder.canonicalize().unwrap_or(folder.to_owned())
        } else {
            folder.to_owned()
        }
    }));
    let outside = real.iter().filter(|folder| !folder.starts_with("/usr"));
    binding(
        &outside
            .map(|folder| (folder.as_path(), Access::Read))
            .collect(),
    )
}

/// A drop-in for the router, with room for all that it may hold and for reading the largest request.
pub fn for_router(pool: &Pool) -> String {
    let needed = pool.max_in_flight + (pool.max_input * 4u64).max(ByteSize::mib(128));
    format!(
        "{HEAD}MemoryMax={}\n",
        needed.max(ByteSize::mib(512)).as_u64()
    )
}

fn binding(mounts: &BTreeMap<&Path, Access>) -> String {
    let mut text = HEAD.to_owned();
    for (path, access) in mounts {
        // A file cannot be moved from one mount to another, so none is made within a folder's.
        let covers = |above| mounts.get(above).is_some_and(|wider| wider >= access);
        if path.ancestors().skip(1).any(covers) {
            continue;
        }
        let key = match access {
            Access::Read => "BindReadOnlyPaths",
            Access::Write => "BindPaths",
        };
        let path = (path.to_string_lossy().replace('\\', r"\\"))
            .replace('"', "\\\"")
            .replace('%', "%%");
        // With `-`, a path that is missing does not keep the unit from starting.
        let _ = writeln!(text, "{key}=\"-{path}\"");
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    fn drop_in(text: &str) -> Vec<String> {
        let config: Config = toml::from_str(text).unwrap();
        let drop_in = super::for_processors(&config.processors, &config.nats);
        drop_in.lines().skip(2).map(String::from).collect()
    }

    #[test]
    fn the_unit_gets_the_configured_folders_and_a_network_only_for_a_queue() {
        let folders = r#"
            nats.token-file = '/etc/token'
            [[processor]]
            folder = '/srv/100% "in"'
            output = '/srv/100% "in"/out'
            template = '/srv/forms/letter.docx'
        "#;
        assert_eq!(
            drop_in(folders),
            [
                r#"BindPaths="-/srv/100%% \"in\"""#,
                r#"BindReadOnlyPaths="-/srv/forms""#
            ]
        );
        let both = drop_in(&format!("{folders}[[processor]]\nqueue = 'q'"));
        assert_eq!(both[0], r#"BindReadOnlyPaths="-/etc/token""#);
        assert!(both.contains(&"PrivateNetwork=no".to_owned()));
    }
}
