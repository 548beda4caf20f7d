//! The pictures of a page: those in `data:` URLs, and those that came with it in a web archive.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use crate::edit::content::pictures::{data_url, is_picture};
use crate::edit::content::svg;
use crate::{EditContext, Images};

/// Addresses are told apart by this many of their last segments.
const MAX_SEGMENTS: usize = 8;

/// Gives each picture the name by which Markdown refers to it.
#[derive(Default)]
pub struct Pictures<'a> {
    /// The context of the document to be made. Without one, a picture's name is its `data:` URL.
    context: Option<&'a EditContext<'a>>,
    /// The pictures by their names.
    pub images: Images,
    /// The name of each file that came with the page, by every ending of its address. An ending
    /// that several files share has none.
    supplied: HashMap<String, Option<String>>,
    addresses: HashSet<String>,
}

impl<'a> Pictures<'a> {
    /// `files` are those that came with the page, each with its address.
    pub fn new(context: &'a EditContext<'a>, files: Vec<(String, Vec<u8>)>) -> Self {
        let mut pictures = Self {
            context: Some(context),
            ..Self::default()
        };
        for (address, file) in files {
            pictures.supply(address, file);
        }
        pictures
    }

    fn supply(&mut self, address: String, file: Vec<u8>) {
        let endings = endings(&address);
        if !self.addresses.insert(address) {
            return;
        }
        let name = self.keep(file);
        for ending in endings {
            let entry = self.supplied.entry(ending);
            entry
                .and_modify(|other| *other = None)
                .or_insert(name.clone());
        }
    }

    /// The name of the picture that an element's `src` leads to, if it is at hand and can be shown.
    pub fn name(&mut self, source: &str) -> Option<String> {
        if let Some(url) = source.trim().strip_prefix("data:") {
            return self.keep(decode_data(url)?);
        }
        // A page mostly has a relative address where its archive has the full one.
        let mut endings = endings(source).into_iter();
        endings
            .find_map(|ending| self.supplied.get(&ending))?
            .clone()
    }

    fn keep(&mut self, file: Vec<u8>) -> Option<String> {
        if !is_picture(&file) {
            return None;
        }
        let Some(context) = self.context else {
            return Some(data_url(&file));
        };
        // A drawing that cannot be shown is left out, and does not fail the page.
        if svg::size(&file).is_some_and(|size| (context.draw_svg)(&file, size).is_err()) {
            return None;
        }
        let name = format!("image{}", self.images.len() + 1);
        self.images.insert(name.clone(), file);
        Some(name)
    }
}

/// The file in a `data:` URL, given without that scheme (RFC 2397).
fn decode_data(url: &str) -> Option<Vec<u8>> {
    let (media_type, data) = url.split_once(',')?;
    let mut bytes = Vec::from_iter(percent_decode_str(data));
    if !media_type.ends_with(";base64") {
        return Some(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(bytes).ok()
}

/// The endings of an address. Those of `a/b/c.png` are `a/b/c.png`, `b/c.png` and `c.png`.
fn endings(address: &str) -> Vec<String> {
    let address = percent_decode_str(address.trim()).decode_utf8_lossy();
    let mut segments = Vec::from_iter(address.rsplit(['/', '\\']).take(MAX_SEGMENTS));
    segments.reverse();
    (0..segments.len())
        .map(|first| segments[first..].join("/"))
        .collect()
}
