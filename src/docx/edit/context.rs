//! What an edit needs from outside the engine.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Document, Error, Limits};

/// The bytes of pictures, by the names that Markdown calls them.
pub type Images = BTreeMap<String, Vec<u8>>;

/// Other documents, by the names that `insert` calls them.
pub type Documents = BTreeMap<String, Document>;

/// Lays a document out, and gives the page number shown at each bookmark, by its name.
pub type Paginate<'a> = &'a dyn Fn(&Document) -> Result<HashMap<String, String>, Error>;

/// Draws an SVG file, whose size is given in twentieths of a point, as the PNG file that Word keeps
/// beside it for programs that show no SVG. With `None` the picture has no such file.
pub type DrawSvg<'a> = &'a dyn Fn(&[u8], (i64, i64)) -> Result<Option<Vec<u8>>, Error>;

/// What an edit does about the fields that it outdates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutdatedFields {
    #[default]
    Update,
    Keep,
}

#[derive(Clone, Copy)]
pub struct EditContext<'a> {
    pub limits: Limits,
    /// The date of comments and tracked changes.
    pub time: SystemTime,
    /// The author, if the edits are to be tracked changes.
    pub track: Option<&'a str>,
    /// Whether to edit in spite of enforced protection and locked controls.
    pub overrides_protection: bool,
    pub fields: OutdatedFields,
    pub images: &'a Images,
    pub documents: &'a Documents,
    pub paginate: Paginate<'a>,
    pub draw_svg: DrawSvg<'a>,
}

impl EditContext<'_> {
    /// A context for untracked edits, with no images and no way to count pages.
    pub fn new(limits: Limits, time: SystemTime) -> Self {
        static NO_IMAGES: Images = Images::new();
        static NO_DOCUMENTS: Documents = Documents::new();
        Self {
            limits,
            time,
            track: None,
            overrides_protection: false,
            fields: OutdatedFields::Update,
            images: &NO_IMAGES,
            documents: &NO_DOCUMENTS,
            paginate: &|_| Err(Error::unsupported("there is no renderer to count pages")),
            draw_svg: &|_, _| Err(Error::unsupported("there is no renderer to draw SVG")),
        }
    }
}

impl Default for EditContext<'_> {
    fn default() -> Self {
        Self::new(Limits::default(), SystemTime::UNIX_EPOCH)
    }
}
