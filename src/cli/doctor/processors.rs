//! The doctor's checks of processors: their folders and files, and whether they run.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{AccessFlags, User, access, geteuid};

use super::Findings;
use crate::cli::grants::{self, Access};
use crate::client::Endpoint;
use crate::config::Config;
use crate::protocol::PoolStatus;
use crate::system::paths::{PROCESSORS_ACCOUNT, PROCESSORS_UNIT};

impl Findings {
    pub(super) fn processors(&mut self, config: &Config, at: &Endpoint, pool: Option<&PoolStatus>) {
        if config.processors.is_empty() {
            return;
        }
        let system = matches!(at, Endpoint::System);
        self.folders(config, system);
        let Some(pool) = pool else {
            return;
        };
        let start = if system {
            format!("systemctl daemon-reload && systemctl restart {PROCESSORS_UNIT}")
        } else {
            "run `docworker process`".to_owned()
        };
        for name in config.processors.iter().map(|it| &it.name) {
            let running = pool.processors.iter().find(|it| it.name == *name);
            match running.map(|it| (it, &it.problem)) {
                None => self.problem("processors", format!("{name} is not running"), &start),
                Some((_, Some(problem))) => {
                    let mend = if system {
                        format!("after making or configuring a folder, {start}")
                    } else {
                        String::new()
                    };
                    self.problem("processors", format!("{name} is blocked: {problem}"), &mend);
                }
                Some((it, None)) if it.stuck > 0 => {
                    let found = format!("{name} has {} stuck threads", it.stuck);
                    self.warning("processors", found, "look for a share that has hung");
                }
                Some((it, None)) => self.ok("processors", format!("{name} is {}", it.state)),
            }
        }
    }

    fn folders(&mut self, config: &Config, system: bool) {
        let account = match User::from_name(PROCESSORS_ACCOUNT).ok().flatten() {
            _ if !system => None,
            Some(account) if geteuid().is_root() => Some(account),
            Some(_) => {
                let found = "only root can see what the processors' account may do";
                return self.warning("folders", found, "sudo docworker doctor");
            }
            None => {
                let found = format!("the account `{PROCESSORS_ACCOUNT}` is missing");
                return self.problem("folders", found, "systemd-sysusers");
            }
        };
        let uid = account.as_ref().map_or(geteuid(), |it| it.uid);
        let user = account.as_ref().map_or("$USER", |it| &it.name);
        for (path, needed) in grants::paths(&config.processors, &config.nats) {
            let shown = path.display();
            let quoted = format!("'{}'", shown.to_string().replace('\'', r"'\''"));
            let watched = (config.processors.iter()).any(|it| it.folder.as_deref() == Some(path));
            let (found, mend) = match (path.metadata(), needed) {
                (Err(error), Access::Write) => (error.to_string(), format!("mkdir -p {quoted}")),
                (Err(error), Access::Read) => (error.to_string(), "correct the path".to_owned()),
                (Ok(_), Access::Read) if !may(account.as_ref(), needed, path) => (
                    "the processors cannot read it".to_owned(),
                    format!("setfacl -m u:{user}:r {quoted}"),
                ),
                (Ok(it), Access::Write) if !it.is_dir() => {
                    ("not a folder".to_owned(), "correct the path".to_owned())
                }
                (Ok(_), Access::Write) if !may(account.as_ref(), needed, path) => (
                    "the processors cannot read and write it".to_owned(),
                    format!("setfacl -m u:{user}:rwx,d:u:{user}:rwx {quoted}"),
                ),
                (Ok(it), _) if watched && it.mode() & 0o1000 != 0 && it.uid() != uid.as_raw() => (
                    "its sticky bit keeps the processors from moving files".to_owned(),
                    format!("chmod -t {quoted}"),
                ),
                _ => {
                    self.ok("folders", shown);
                    continue;
                }
            };
            self.problem("folders", format!("{shown}: {found}"), &mend);
        }
    }
}

/// Asks the kernel, which knows of groups and ACLs, as `account` or else as this user.
fn may(account: Option<&User>, needed: Access, path: &Path) -> bool {
    let (flags, test) = match needed {
        Access::Read => (AccessFlags::R_OK, "test -r /proc/self/fd/0"),
        Access::Write => (
            AccessFlags::R_OK | AccessFlags::W_OK | AccessFlags::X_OK,
            "cd /proc/self/fd && test -r 0 && test -w 0 && test -x 0",
        ),
    };
    let Some(account) = account else {
        return access(path, flags).is_ok();
    };
    // The file is tested through a descriptor. The unit has the path mounted, so the folders above
    // it do not matter.
    let ask = |file| {
        Command::new("setpriv")
            .args(["--reuid", &account.uid.to_string()])
            .args(["--regid", &account.gid.to_string()])
            .args(["--init-groups", "sh", "-c", test])
            .stdin::<std::fs::File>(file)
            .stderr(Stdio::null())
            .status()
    };
    (std::fs::File::open(path).and_then(ask)).is_ok_and(|status| status.success())
}
