//! The `[[processor]]` tables, and `[nats]`, which those with a queue share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::check_duration;
use crate::protocol::options::{Options, Spec, Values};
use crate::protocol::{self, Convert, DataSource, Format, Merge};
use docx::merge::NamePattern;

const MAX_INSTANCES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Processor {
    pub name: String,
    pub folder: Option<PathBuf>,
    pub output: Option<PathBuf>,
    #[serde(deserialize_with = "format_by_any_name")]
    pub format: Option<Format>,
    pub template: Option<PathBuf>,
    /// A pattern that gives each record a file of its own.
    pub record_name: Option<String>,
    pub queue: Option<String>,
    pub instances: NonZeroUsize,
    pub priority: Priority,
    #[serde(with = "humantime_serde")]
    pub time_budget: Duration,
    #[serde(with = "humantime_serde")]
    pub idle_sleep: Duration,
    #[serde(with = "humantime_serde")]
    pub settle_time: Duration,
    pub max_attempts: NonZeroU32,
    /// The other keys: the options of `convert`, or with a template those of `merge`.
    #[serde(flatten)]
    options: Values,
}

impl Default for Processor {
    fn default() -> Self {
        Self {
            name: String::new(),
            folder: None,
            output: None,
            format: None,
            template: None,
            record_name: None,
            queue: None,
            instances: NonZeroUsize::MIN,
            priority: Priority::Normal,
            time_budget: Duration::from_secs(180),
            idle_sleep: Duration::from_secs(5),
            settle_time: Duration::from_secs(2),
            max_attempts: const { NonZeroU32::new(5).unwrap() },
            options: Values::new(),
        }
    }
}

fn format_by_any_name<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Format>, D::Error> {
    let name = Option::<String>::deserialize(from)?;
    (name.map(|name| name.parse()).transpose()).map_err(serde::de::Error::custom)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    Normal,
    High,
}

impl Priority {
    /// What is added to the process's own niceness. None is negative, which would need a privilege.
    pub fn niceness(self) -> i32 {
        match self {
            Self::Low => 10,
            Self::Normal => 5,
            Self::High => 0,
        }
    }

    pub fn is_background(self) -> bool {
        self != Self::High
    }
}

/// Where a processor's work comes from.
pub enum Source<'a> {
    Folder { folder: &'a Path, output: &'a Path },
    Queue(&'a str),
}

impl Processor {
    /// The processor must be from a loaded [`Config`](super::Config), which has been checked.
    pub fn source(&self) -> Source<'_> {
        self.find_source().expect("it was checked")
    }

    fn find_source(&self) -> Result<Source<'_>, &'static str> {
        match (&self.folder, &self.output, &self.queue) {
            (Some(folder), Some(output), None) => Ok(Source::Folder { folder, output }),
            (None, None, Some(queue)) if self.format.is_none() && self.template.is_none() => {
                Ok(Source::Queue(queue))
            }
            (None, None, Some(_)) => Err("each job on a queue has its own format and template"),
            _ => Err("give either `folder` and `output`, or `queue`"),
        }
    }

    pub fn output_format(&self) -> Format {
        let named = self.record_name.as_deref().and_then(Format::of_file);
        match self.format.or(named).unwrap_or(Format::Pdf) {
            // A single PNG would lose every page but the first.
            Format::Png => Format::PngZip,
            format => format,
        }
    }

    /// What a folder without a template asks for each input.
    pub fn convert(&self) -> Convert {
        Convert {
            format: self.output_format(),
            ..self.options().expect("they were checked")
        }
    }

    /// What a folder with a template asks for each input.
    pub fn merge(&self) -> Merge {
        Merge {
            format: self.output_format(),
            ..self.options().expect("they were checked")
        }
    }

    pub fn data_source(&self) -> DataSource {
        self.options().expect("they were checked")
    }

    fn options<T: Options>(&self) -> Result<T, String> {
        let given = |spec: Spec| {
            Some((
                spec.name.clone(),
                self.options.get(&spec.kebab_name())?.clone(),
            ))
        };
        let specs = T::specs().into_iter().filter(|spec| !spec.is_in_file());
        T::from_values(specs.filter_map(given).collect()).map_err(message)
    }

    /// The options that [`Self::convert`] and [`Self::merge`] lack, each with the file that holds it.
    pub fn secrets(&self) -> Vec<(Spec, &Path)> {
        let files = self
            .options
            .iter()
            .filter(|(key, _)| key.ends_with("-file"));
        let secret = |(key, path): (&String, _)| {
            let spec = (Convert::specs().into_iter()).find(|spec| spec.kebab_name() == *key)?;
            Some((spec, Path::new(Value::as_str(path).unwrap_or_default())))
        };
        files.filter_map(secret).collect()
    }

    /// An option that would be ignored is a mistake.
    fn check_options(&self) -> Result<(), String> {
        let names = |specs: Vec<Spec>| Vec::from_iter(specs.iter().map(Spec::kebab_name));
        let converting = names(Convert::specs());
        let merging = names([Merge::specs(), DataSource::specs()].concat());
        for (key, value) in &self.options {
            let mistake = match (converting.contains(key), merging.contains(key)) {
                (false, false) => return Err(format!("unknown field `{key}`")),
                (false, true) if *value == false => continue,
                (false, true) if self.template.is_none() => "needs a `template`",
                (true, false) if self.template.is_some() => "is no option of a merge",
                _ if self.queue.is_some() => "is for each job on a queue to give",
                _ if key == "factur-x-file" => "would give every document the same invoice",
                _ => continue,
            };
            return Err(format!("{key} {mistake}"));
        }
        self.options::<Convert>()?;
        self.options::<Merge>()?;
        self.options::<DataSource>()?;
        // Only the processor reads its secrets, so here their names stand for them.
        let mut secrets = Values::new();
        for (spec, path) in self.secrets() {
            check_path(&spec.kebab_name(), path)?;
            secrets.insert(spec.name.clone(), spec.name.into());
        }
        let (_, export) = self.convert().into_steps();
        (export.with_values(secrets).and_then(|it| it.check())).map_err(message)
    }

    fn check_record_name(&self) -> Result<(), String> {
        let Some(pattern) = &self.record_name else {
            return Ok(());
        };
        if self.template.is_none() {
            return Err("record-name needs a `template`".into());
        }
        let options = self.options::<Merge>()?.options;
        NamePattern::new(pattern, "the output's name", options)
            .map_err(|error| format!("record-name: {error}"))?;
        match (Format::of_file(pattern), self.format) {
            (Some(Format::Png), _) => {
                Err("record-name: for a record's pages, end it in .zip".into())
            }
            (Some(named), format)
                if format.is_none_or(|it| it.extension() == named.extension()) =>
            {
                Ok(())
            }
            _ => Err("record-name must have the ending of its format, such as .pdf".into()),
        }
    }

    fn check(&self, earlier: &[Self], all: &[Self], nats: &Nats) -> Result<(), String> {
        check_name("name", &self.name)?;
        if earlier.iter().any(|other| other.name == self.name) {
            return Err("another processor has this name".into());
        }
        if self.instances.get() > MAX_INSTANCES {
            return Err(format!("instances must be from 1 to {MAX_INSTANCES}"));
        }
        check_duration("time-budget", self.time_budget)?;
        check_duration("idle-sleep", self.idle_sleep)?;
        check_duration("settle-time", self.settle_time)?;
        self.check_record_name()?;
        self.check_options()?;
        let (folder, output) = match self.find_source()? {
            Source::Queue(_) if nats.servers.is_empty() => {
                return Err("a queue needs nats.servers".into());
            }
            Source::Queue(queue) => return check_name("queue", queue),
            Source::Folder { folder, output } => (folder, output),
        };
        check_path("folder", folder)?;
        check_path("output", output)?;
        if let Some(template) = &self.template {
            check_path("template", template)?;
            if template.parent() == Some(folder) {
                return Err("a template directly in `folder` would be taken as an input".into());
            }
        }
        if let Some(other) = earlier.iter().find(|other| other.folder == self.folder) {
            return Err(format!("\"{}\" watches this folder already", other.name));
        }
        if output.starts_with(folder.join("working")) {
            return Err("`output` cannot be in working/, which holds claimed inputs".into());
        }
        let next = |it: &&Self| all.iter().find(|next| next.folder == it.output);
        let mut chain = std::iter::successors(Some(self), next).take(all.len());
        if chain.any(|it| it.output == self.folder) {
            return Err("its results would come back to its `folder`, without end".into());
        }
        Ok(())
    }
}

fn message(error: protocol::Error) -> String {
    error.message
}

/// Secrets are in files of their own, since every user can read the configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Nats {
    pub servers: Vec<String>,
    pub credentials_file: Option<PathBuf>,
    pub nkey_file: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    pub user: Option<String>,
    pub password_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    #[serde(with = "humantime_serde")]
    pub ack_wait: Duration,
    #[serde(with = "humantime_serde")]
    pub retention: Duration,
    pub replicas: NonZeroUsize,
}

impl Default for Nats {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            credentials_file: None,
            nkey_file: None,
            token_file: None,
            user: None,
            password_file: None,
            ca_file: None,
            cert_file: None,
            key_file: None,
            ack_wait: Duration::from_secs(30),
            retention: Duration::from_hours(7 * 24),
            replicas: NonZeroUsize::MIN,
        }
    }
}

impl Nats {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [
            &self.credentials_file,
            &self.nkey_file,
            &self.token_file,
            &self.password_file,
            &self.ca_file,
            &self.cert_file,
            &self.key_file,
        ]
        .into_iter()
        .filter_map(Option::as_deref)
    }

    fn check(&self) -> Result<(), String> {
        check_duration("nats.ack-wait", self.ack_wait)?;
        check_duration("nats.retention", self.retention)?;
        (self.files()).try_for_each(|file| check_path("a file in [nats]", file))?;
        if self.servers.iter().any(|server| server.contains('@')) {
            return Err("nats.servers: give credentials in a file, not in an address".into());
        }
        if self.user.is_some() != self.password_file.is_some() {
            return Err("nats.user and nats.password-file go together".into());
        }
        if self.cert_file.is_some() != self.key_file.is_some() {
            return Err("nats.cert-file and nats.key-file go together".into());
        }
        Ok(())
    }
}

pub(super) fn check(processors: &[Processor], nats: &Nats) -> Result<(), String> {
    nats.check()?;
    (processors.iter().enumerate()).try_for_each(|(index, processor)| {
        (processor.check(&processors[..index], processors, nats))
            .map_err(|cause| format!("processor {:?}: {cause}", processor.name))
    })
}

/// Whether `text` can name a processor, a queue or a job, and so be part of a NATS subject.
pub fn is_name(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=64).contains(&text.len()) && text.bytes().all(allowed)
}

fn check_name(key: &str, name: &str) -> Result<(), String> {
    if !is_name(name) {
        return Err(format!("{key} must be 1 to 64 letters, digits, - or _"));
    }
    Ok(())
}

/// These paths are also written into a unit.
fn check_path(key: &str, path: &Path) -> Result<(), String> {
    let plain = path.is_absolute()
        && path.parent().is_some()
        && !path.components().any(|part| part == Component::ParentDir)
        && !path.to_string_lossy().contains(char::is_control);
    if !plain {
        return Err(format!(
            "{key} must be a full path below /, without `..` or control characters"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn each_mistake_in_a_processor_is_named() {
        let a = "[[processor]]\nname = 'a'\n";
        let good = format!("{a}folder = '/in'\noutput = '/out'\nformat = 'PDF'\n");
        Config::parse(&good).unwrap();
        let b = format!("{good}[[processor]]\nname = 'b'\n");
        for (text, named) in [
            ("[[processor]]\nqueue = 'q'".to_owned(), "name must be"),
            (format!("{a}folder = '/in'"), "`folder` and `output`"),
            (format!("{a}folder = 'in'\noutput = '/out'"), "full path"),
            (format!("{a}folder = '/in'\noutput = '/in/'"), "without end"),
            (format!("{a}queue = 'q'"), "nats.servers"),
            (format!("{a}queue = 'q'\nformat = 'pdf'"), "its own format"),
            (format!("{good}template = '/in/t.docx'"), "as an input"),
            (format!("{good}blanks = true"), "blanks needs a `template`"),
            (format!("{good}blank = true"), "unknown field `blank`"),
            (format!("{good}dpi = 72"), "only PNG"),
            (format!("{good}open-password = 'x'"), "unknown field"),
            (format!("{good}open-password-file = 'x'"), "full path"),
            (
                format!("{good}open-password-file = '/x'\npdfa = '2b'"),
                "does not allow encryption",
            ),
            (format!("{good}pages = '3-1'"), "pages: give page numbers"),
            (
                format!("{good}template = '/t.docx'\npages = '1'"),
                "no option of a merge",
            ),
            (
                format!("{good}template = '/t.docx'\ndate-order = 'ymd'"),
                "expected `dmy`",
            ),
            (
                format!("{good}template = '/t.docx'\nrecord-name = 'a.docx'"),
                "ending of its format",
            ),
            (format!("{good}idle-sleep = '0s'"), "idle-sleep"),
            (format!("{good}{good}"), "has this name"),
            (format!("{b}folder = '/in'\noutput = '/x'"), "\"a\" watches"),
            (format!("{b}folder = '/out'\noutput = '/in'"), "without end"),
            ("[nats]\nservers = ['u:p@host']".to_owned(), "in a file"),
        ] {
            let error = Config::parse(&text).unwrap_err();
            assert!(error.contains(named), "{text}: {error}");
        }
    }
}
