//! Words of a field's instruction that are made of text and merge fields, and so need only a record.

use minijinja::Value;
use serde::{Deserialize, Serialize};

use crate::merge::MergeOptions;
use crate::merge::number::shown;
use crate::merge::record::Find;
use crate::merge::values::{Switches, compare};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    Text(String),
    Field {
        name: String,
        switches: Vec<(char, Option<String>)>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand(pub Vec<Piece>);

/// The comparison in a `SKIPIF` or a `NEXTIF`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub left: Operand,
    pub operator: String,
    pub right: Operand,
}

impl Piece {
    fn value(&self, find: &Find, options: MergeOptions) -> Result<Value, String> {
        match self {
            Self::Text(text) => Ok(text.into()),
            Self::Field { name, switches } => match find(name)? {
                Some(value) => Switches::new(switches)?.apply(value, options),
                None if options.blanks => Ok("".into()),
                None => Err(format!("there is no value for \"{name}\"")),
            },
        }
    }
}

impl Operand {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Field { name, .. } => Some(&**name),
            Piece::Text(_) => None,
        })
    }

    /// The operand's value for a record. A value on its own keeps its type.
    fn value(&self, find: &Find, options: MergeOptions) -> Result<Value, String> {
        if let [only] = &self.0[..] {
            return only.value(find, options);
        }
        let texts = self
            .0
            .iter()
            .map(|piece| Ok(shown(&piece.value(find, options)?)));
        texts.collect::<Result<String, String>>().map(Value::from)
    }

    /// The name of the picture that it is the path of, or nothing if a value in it is blank.
    /// A path from the root is one of the author's machine, so only its last part counts.
    pub fn picture(&self, find: &Find, options: MergeOptions) -> Result<String, String> {
        let mut path = String::new();
        for piece in &self.0 {
            let text = shown(&piece.value(find, options)?);
            if text.trim().is_empty() && matches!(piece, Piece::Field { .. }) {
                return Ok(String::new());
            }
            path += &text.replace('\\', "/");
        }
        let path = path.trim();
        let is_rooted =
            path.starts_with('/') || path.starts_with("file:") || path.get(1..3) == Some(":/");
        let own = path.rsplit('/').next().filter(|_| is_rooted);
        Ok(own
            .unwrap_or(path)
            .replace("//", if path.contains(':') { "//" } else { "/" }))
    }
}

impl Test {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.left.names().chain(self.right.names())
    }

    pub fn holds(&self, find: &Find, options: MergeOptions) -> Result<bool, String> {
        // To take a missing value for a blank would send the letter that the test is there to stop.
        let strict = MergeOptions {
            blanks: false,
            ..options
        };
        let (left, right) = (
            self.left.value(find, strict)?,
            self.right.value(find, strict)?,
        );
        compare(&left, &self.operator, &right, options)
    }
}
