//! The closed set of commands: each one's payload and result.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::check::{Check, Checkup};
use super::combining::{Compare, Join};
use super::editing::{Create, Edit, Edited, History, Revert, Reverted, Revisions};
use super::files::{Convert, Export, Exported, Fetch, Open, Opened, Password};
use super::fonts::{FontListing, Fonts};
use super::ids::{Revision, SessionId, Tenant};
use super::join::JoinPdfs;
use super::merge::{Inspect, Inspection, Merge};
use super::{Code, Error, PoolStatus, Report, is_default, request::parse_naming_fields};
use docx::{Excerpt, Find, Found, Read};

/// A command's payload, tied to the type of its result.
pub trait Payload: Into<Command> {
    type Result: DeserializeOwned;
}

macro_rules! commands {
    ($($name:literal: $payload:ident -> $result:ty,)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(tag = "command", content = "payload")]
        pub enum Command {
            $(#[serde(rename = $name)] $payload($payload),)*
        }

        impl Command {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$payload(_) => $name,)*
                }
            }

            pub(super) fn parse(name: &str, payload: &str) -> Result<Self, Error> {
                match name {
                    $($name => parse_naming_fields(payload.as_bytes(), "payload").map(Self::$payload),)*
                    _ => Err(Code::InvalidRequest.error(format!(
                        "unknown command `{name:.100}`; the commands are {}",
                        [$($name),*].join(", ")
                    ))),
                }
            }
        }

        $(
            impl From<$payload> for Command {
                fn from(payload: $payload) -> Self {
                    Self::$payload(payload)
                }
            }

            impl Payload for $payload {
                type Result = $result;
            }
        )*
    };
}

commands! {
    "create": Create -> Opened,
    "open": Open -> Opened,
    "read": Read -> Excerpt,
    "find": Find -> Found,
    "edit": Edit -> Edited,
    "history": History -> Revisions,
    "revert": Revert -> Reverted,
    "export": Export -> Exported,
    "convert": Convert -> Exported,
    "compare": Compare -> Exported,
    "join": Join -> Exported,
    "merge": Merge -> Exported,
    "inspect": Inspect -> Inspection,
    "join_pdfs": JoinPdfs -> Exported,
    "fonts": Fonts -> FontListing,
    "check": Check -> Checkup,
    "fetch": Fetch -> Exported,
    "list": List -> Listing,
    "close": Close -> Empty,
    "status": Status -> PoolStatus,
    "metrics": Metrics -> Exposition,
    "report": Report -> Empty,
}

impl Command {
    pub fn is_mutation(&self) -> bool {
        match self {
            Self::Edit(edit) => !edit.dry_run,
            Self::Revert(_) | Self::Close(_) => true,
            _ => self.makes_session(),
        }
    }

    pub fn makes_session(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Open(_))
    }

    pub fn needs_session(&self) -> bool {
        if let Self::Compare(compare) = self {
            return compare.needs_session();
        }
        matches!(
            self,
            Self::Read(_)
                | Self::Find(_)
                | Self::Edit(_)
                | Self::History(_)
                | Self::Revert(_)
                | Self::Export(_)
                | Self::Close(_)
        )
    }

    /// The `name` field of a command that has one.
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Create(Create { name, .. })
            | Self::Open(Open { name, .. })
            | Self::Merge(Merge { name, .. })
            | Self::Inspect(Inspect { name, .. })
            | Self::Convert(Convert { name, .. }) => Some(name),
            _ => None,
        }
    }

    /// The `base64` field of a command that takes a file.
    pub fn file_mut(&mut self) -> Option<&mut Option<String>> {
        match self {
            Self::Open(Open { base64, .. })
            | Self::Merge(Merge { base64, .. })
            | Self::Inspect(Inspect { base64, .. })
            | Self::Convert(Convert { base64, .. }) => Some(base64),
            Self::Create(create) => Some(&mut create.reference),
            _ => None,
        }
    }

    /// The `password` field of a command that has one.
    pub fn password_mut(&mut self) -> Option<&mut Option<Password>> {
        match self {
            Self::Open(Open { password, .. })
            | Self::Merge(Merge { password, .. })
            | Self::Inspect(Inspect { password, .. })
            | Self::Convert(Convert { password, .. }) => Some(password),
            _ => None,
        }
    }

    /// How the file that this command produces is to be handed over.
    pub fn delivery(&self) -> Option<Delivery> {
        match *self {
            Self::Export(Export { inline, keep, .. })
            | Self::Compare(Compare {
                export: Export { inline, keep, .. },
                ..
            })
            | Self::Join(Join {
                export: Export { inline, keep, .. },
                ..
            })
            | Self::JoinPdfs(JoinPdfs { inline, keep, .. })
            | Self::Merge(Merge { inline, keep, .. })
            | Self::Convert(Convert { inline, keep, .. }) => Some(Delivery {
                inline,
                keep: keep.unwrap_or(!inline),
            }),
            _ => None,
        }
    }

    /// The `inline` and `keep` fields of such a command.
    pub(crate) fn delivery_mut(&mut self) -> Option<(&mut bool, &mut Option<bool>)> {
        match self {
            Self::Export(Export { inline, keep, .. })
            | Self::JoinPdfs(JoinPdfs { inline, keep, .. })
            | Self::Merge(Merge { inline, keep, .. })
            | Self::Convert(Convert { inline, keep, .. }) => Some((inline, keep)),
            Self::Compare(Compare { export, .. }) | Self::Join(Join { export, .. }) => {
                Some((&mut export.inline, &mut export.keep))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// The file goes into the result as base64, and is not attached to the reply as a descriptor.
    pub inline: bool,
    /// The file stays in managed storage, for [`Fetch`].
    pub keep: bool,
}

/// Lists the caller's open sessions, by default in the order of their ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct List {
    /// The `next` of the previous page.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<SessionId>,
    /// Last changed first.
    #[serde(skip_serializing_if = "is_default")]
    pub recent: bool,
}

/// Ends a session and deletes its document.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {}

/// Gets the router's figures since it started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Metrics {
    /// Answer in OpenMetrics, rather than in the older text format of Prometheus.
    pub openmetrics: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exposition {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub sessions: Vec<Listed>,
    /// Present when there are more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<SessionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    pub session: SessionId,
    /// A uid.
    pub owner: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>")]
    pub tenant: Option<Tenant>,
    pub name: String,
    /// Absent, like `modified`, when the session cannot be read; `error` then says why.
    pub revision: Option<Revision>,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub modified: Option<SystemTime>,
    /// On disk.
    #[serde(default)]
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Error>,
}
