//! The names of sessions, revisions, mutations, owners and workers.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A fresh name that nobody can guess: 32 hexadecimal digits.
pub fn random_name() -> String {
    hex::encode(random_bytes::<16>())
}

pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the kernel supplies random bytes");
    bytes
}

/// A session's name: 32 hexadecimal digits.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[schemars(with = "String", description = "", extend("pattern" = "^[0-9a-fA-F]{32}$"))]
pub struct SessionId(#[serde(with = "hex")] pub(crate) [u8; 16]);

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl FromStr for SessionId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| "a session is named by 32 hexadecimal digits")
    }
}

/// One of the parties that a user acts for, such as a token of the HTTP service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Tenant([u8; 32]);

impl fmt::Display for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}

/// The name becomes part of a folder's, so it is kept plain.
impl FromStr for Tenant {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut name = [0; 32];
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(1..=name.len()).contains(&text.len()) || !text.bytes().all(is_plain) {
            return Err("the name must have 1 to 32 ASCII letters, digits, `-` or `_`");
        }
        name[..text.len()].copy_from_slice(text.as_bytes());
        Ok(Self(name))
    }
}

impl TryFrom<String> for Tenant {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Tenant> for String {
    fn from(tenant: Tenant) -> Self {
        tenant.to_string()
    }
}

/// Who a session belongs to: a user, or one of a user's tenants. Written `1000` or `1000.billing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owner {
    pub uid: u32,
    pub tenant: Option<Tenant>,
}

impl Owner {
    pub const ROOT: Self = Self::user(0);

    pub const fn user(uid: u32) -> Self {
        Self { uid, tenant: None }
    }

    /// Whether this is root itself, and not one of its tenants.
    pub fn is_root(self) -> bool {
        self == Self::ROOT
    }

    /// Whether this one may know which of `other`'s sessions the workers hold.
    pub fn oversees(self, other: Self) -> bool {
        self.is_root() || self == other || self == Self::user(other.uid)
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tenant {
            Some(tenant) => write!(f, "{}.{tenant}", self.uid),
            None => self.uid.fmt(f),
        }
    }
}

impl FromStr for Owner {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (uid, tenant) = (text.split_once('.')).map_or((text, None), |(a, b)| (a, Some(b)));
        Ok(Self {
            uid: uid.parse().map_err(|_| "an owner starts with a uid")?,
            tenant: tenant.map(str::parse).transpose()?,
        })
    }
}

/// Where a session is kept. An id is only ever looked up under an owner, so to anyone else the
/// session does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SessionKey {
    pub owner: Owner,
    pub id: SessionId,
}

/// How many mutations a session has taken, counting the one that made it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[schemars(description = "")]
pub struct Revision(pub u64);

impl Revision {
    pub const FIRST: Self = Self(1);

    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The client's name for one mutation. Sending it again never applies the mutation again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct MutationId(String);

impl MutationId {
    pub fn random() -> Self {
        Self(random_name())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for MutationId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.len() {
            1..=200 => Ok(Self(text)),
            _ => Err("a mutation id has 1 to 200 bytes"),
        }
    }
}

impl FromStr for MutationId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

/// The SHA-256 of what a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

/// A worker's place in the pool, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorkerIndex(pub usize);

impl fmt::Display for WorkerIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a reply and the log both call one failure: 10 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorId(#[serde(with = "hex")] [u8; 5]);

impl ErrorId {
    pub(crate) fn random() -> Self {
        Self(random_bytes())
    }
}

impl fmt::Display for ErrorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}
