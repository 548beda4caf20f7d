//! Block ids: how they are given, found, and kept in a snapshot.

use crate::package::{Compression, Package, relationships_part};
use crate::xml::Encoding;
use crate::{BlockId, Document, Error, ErrorKind, Limits, Story};

/// A snapshot keeps its ids in XML comments after the package's relationships. Every Word file
/// has that part, and a comment needs no content type, so the file stays valid.
const RETIRED_ID: &str = "<!--docworker retired annotation id ";
const PLACED_NOTES: &str = "<!--docworker placed notes";
const BLOCK_IDS: &str = "<!--docworker block ids ";
const CLOSING: &str = "-->";

/// The greatest retired annotation id to assume when a snapshot names none. The release that wrote
/// such a snapshot always gave the lowest free id.
const ASSUMED_RETIRED_ID: i64 = 1_000_000;

/// The last id given, and each run of consecutive ids as its first and its last.
type Stored = (u32, Vec<(u32, u32)>);

impl Document {
    /// Writes the file as [`Self::to_docx`] does, and keeps the block ids in it. Only the store
    /// uses this.
    pub fn to_snapshot(&self) -> Result<Vec<u8>, Error> {
        let mut ids = Vec::new();
        for (_, part) in self.story_parts()? {
            self.package.top(part)?.collect_ids(&mut ids);
        }
        let runs = ids.chunk_by(|left, right| left + 1 == *right);
        let stored: Stored = (
            self.last_id,
            runs.map(|it| (it[0], it[it.len() - 1])).collect(),
        );
        let stored = serde_json::to_string(&stored).expect("numbers serialize");

        let name = relationships_part("");
        let (encoding, mut text) = Encoding::decode(self.package.bytes(&name)?)?;
        if self.has_placed_notes {
            text.extend([PLACED_NOTES, CLOSING]);
        }
        let mut package = self.package.clone();
        let retired = self.annotation_ids.retired();
        let text = format!("{text}{RETIRED_ID}{retired}{CLOSING}{BLOCK_IDS}{stored}{CLOSING}");
        package.put(&name, encoding.encode(text));
        package.write(Compression::Deflate)
    }

    /// Opens what [`Self::to_snapshot`] wrote. No limits apply: what was once accepted must open.
    pub fn from_snapshot(bytes: Vec<u8>) -> Result<Self, Error> {
        let mut package = Package::open(bytes, Limits::NONE)?;
        let stored = take_stored(&mut package, BLOCK_IDS)?;
        let retired = take_stored(&mut package, RETIRED_ID)?.and_then(|id| id.parse().ok());
        let has_placed_notes = take_stored(&mut package, PLACED_NOTES)?.is_some();
        let stored = stored.and_then(|text| serde_json::from_str::<Stored>(&text).ok());
        let damaged = || Error::invalid_document("the snapshot's block ids do not fit it");
        let (last_id, runs) = stored.ok_or_else(damaged)?;
        let mut document = Self::from_package(package)?;
        let mut ids = runs.into_iter().flat_map(|(first, last)| first..=last);
        let mut short = false;
        document.number(&mut || {
            let id = ids.next();
            short |= id.is_none();
            id.unwrap_or(0)
        })?;
        document.last_id = last_id;
        document.has_placed_notes = has_placed_notes;
        (document.annotation_ids).retire(retired.unwrap_or(ASSUMED_RETIRED_ID));
        (!short && ids.next().is_none())
            .then_some(document)
            .ok_or_else(damaged)
    }

    /// Numbers the blocks from 1, the body first.
    pub(crate) fn with_new_ids(mut self) -> Result<Self, Error> {
        take_stored(&mut self.package, BLOCK_IDS)?;
        take_stored(&mut self.package, RETIRED_ID)?;
        take_stored(&mut self.package, PLACED_NOTES)?;
        let mut last = 0;
        self.number(&mut || {
            last += 1;
            last
        })?;
        self.last_id = last;
        Ok(self)
    }

    fn number(&mut self, ids: &mut impl FnMut() -> u32) -> Result<(), Error> {
        let parts = self.story_parts()?.into_iter();
        for part in parts.map(|(_, part)| part.to_owned()).collect::<Vec<_>>() {
            self.package.parsed_mut(&part)?.tree_mut().top.number(ids);
        }
        Ok(())
    }

    /// The parts whose blocks have ids, each once.
    pub(crate) fn story_parts(&self) -> Result<Vec<(Story, &str)>, Error> {
        let mut parts = vec![(Story::Body, &*self.main)];
        let mut seen = std::collections::HashSet::from([&*self.main]);
        let relations = self.package.relations(&self.main)?;
        for relationship in relations.of_kinds(&["header", "footer", "footnotes", "endnotes"]) {
            let story = match relationship.kind() {
                "header" => Story::Header,
                "footer" => Story::Footer,
                "footnotes" => Story::Footnote,
                _ => Story::Endnote,
            };
            let part = self.package.target(&self.main, relationship);
            parts.extend(part.filter(|it| seen.insert(it)).map(|it| (story, it)));
        }
        Ok(parts)
    }

    /// The stories' parts, and the one that holds comments.
    pub(crate) fn text_parts(&self) -> Result<Vec<String>, Error> {
        let stories = self.story_parts()?.into_iter().map(|(_, part)| part);
        let comments = self.package.related(&self.main, "comments")?;
        Ok(stories.chain(comments).map(str::to_owned).collect())
    }

    /// The part that holds a block, and the path to it from the part's top.
    pub(crate) fn locate(&self, id: BlockId) -> Result<(&str, Vec<usize>), Error> {
        // Most blocks are in the body, which needs no list of the stories.
        if let Some(path) = self.package.top(&self.main)?.path_to(id) {
            return Ok((&self.main, path));
        }
        for (_, part) in self.story_parts()? {
            if let Some(path) = self.package.top(part)?.path_to(id) {
                return Ok((part, path));
            }
        }
        let cause = if id.number() <= self.last_id {
            "has been deleted"
        } else {
            "does not exist"
        };
        let message = format!("block {id} {cause}");
        Err(Error::new(ErrorKind::NoMatch, message)
            .with_hint("read the blocks for the current ids"))
    }
}

/// Removes the snapshot's last comment, if it has this opening, and returns what it held.
fn take_stored(package: &mut Package, opening: &str) -> Result<Option<String>, Error> {
    let name = relationships_part("");
    let (encoding, text) = Encoding::decode(package.bytes(&name)?)?;
    let parts = text
        .strip_suffix(CLOSING)
        .and_then(|it| it.rsplit_once(opening));
    Ok(parts.map(|(rest, stored)| {
        package.put(&name, encoding.encode(rest.to_owned()));
        stored.to_owned()
    }))
}
