//! What type each part is declared to have.

use std::collections::HashMap;

use super::{CONTENT_TYPES, Index, Package, Spliced, key};
use crate::Error;
use crate::xml::{Element, Ns};

/// The declared types, by the [`key`] of a part's name and by that of a name's ending.
#[derive(Default)]
struct Declared {
    overrides: HashMap<String, String>,
    defaults: HashMap<String, String>,
}

impl Declared {
    fn add(&mut self, entries: &[Element]) {
        for entry in entries {
            let value = |name| entry.attribute(Ns::None, name);
            let (types, name) = match value("PartName") {
                Some(name) => (&mut self.overrides, name),
                None => (&mut self.defaults, value("Extension").unwrap_or_default()),
            };
            let declared = value("ContentType").unwrap_or_default();
            (types.entry(key(name.trim_start_matches('/')).into())).or_insert(declared.into());
        }
    }
}

impl Index for Declared {
    fn of(root: &Element) -> Self {
        let mut declared = Self::default();
        declared.add(root.children());
        declared
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        self.add(splice.added);
        splice.only_appends_to_root()
    }
}

impl Package {
    /// The type that is declared for a part, by its name or else by its ending. It is empty if none
    /// is declared.
    pub fn content_type(&self, name: &str) -> Result<String, Error> {
        let (declared, name) = (self.index::<Declared>(CONTENT_TYPES)?, key(name));
        let by_ending = || declared.defaults.get(name.rsplit('.').next()?);
        let found = declared.overrides.get(&*name).or_else(by_ending);
        Ok(found.cloned().unwrap_or_default())
    }

    /// Whether a type is declared for this very name.
    pub(crate) fn has_type_override(&self, name: &str) -> Result<bool, Error> {
        let declared = self.index::<Declared>(CONTENT_TYPES)?;
        Ok(declared.overrides.contains_key(&*key(name)))
    }
}
