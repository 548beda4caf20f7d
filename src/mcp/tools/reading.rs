//! The tools that change nothing. Each bounds its result, and says how to get the rest.

use std::fs::File;
use std::io::{self, Read as _};
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::ContentBlock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mcp::Refusal;
use crate::mcp::operations::Operations;
use crate::mcp::tool::{At, Context};
use crate::protocol::{
    Code, Content, Excerpt, Export, Find, Format, Found, History, List, Listing, Read, ReadFormat,
    Revision, Revisions, SessionId, Status,
};

const DEFAULT_CHARS: usize = 20_000;
const MAX_CHARS: usize = 100_000;
const DEEPEST_OVERVIEW: usize = 3;
const MAX_MATCHES: usize = 50;
const MAX_SESSIONS: usize = 100;
const MAX_PAGES: usize = 4;
const MAX_DPI: u16 = 200;

#[derive(Serialize, JsonSchema)]
pub struct Part<T> {
    #[serde(flatten)]
    result: T,
    /// How to go on.
    more: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

const MARKDOWN: &str = "CommonMark with tables, task lists, footnotes, <sup>, <sub>, <u> and \
    ![alt](logo.png){width=4cm}. A paragraph \\newpage is a page break, [TOC] a table of \
    contents, and \\listoffigures or \\listoftables a list of captions. One that begins with a \
    word and {#}, as in `Figure {#}: Sales`, is a numbered caption.";

#[derive(Serialize, JsonSchema)]
pub struct Help {
    operations: &'static str,
    markdown: &'static str,
}

pub fn help<F>(_: &mut Context<F>, _: Nothing, _: Nothing) -> Result<Help, Refusal> {
    static OPERATIONS: LazyLock<String> = LazyLock::new(|| Operations::default().reference());
    Ok(Help {
        operations: &OPERATIONS,
        markdown: MARKDOWN,
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Session {
    session: SessionId,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reading {
    session: SessionId,
    /// Fail if the document has changed since.
    expected_revision: Option<Revision>,
}

pub fn read<F>(
    context: &mut Context<F>,
    asked: Reading,
    mut read: Read,
) -> Result<At<Part<Excerpt>>, Refusal> {
    let chars = read.max_chars.map_or(DEFAULT_CHARS, NonZeroUsize::get);
    read.max_chars = NonZeroUsize::new(chars.min(MAX_CHARS));
    let send = |read: &Read| {
        let mut client = context.client();
        let call = client.request(read.clone()).session(asked.session);
        call.expected_revision(asked.expected_revision).send()
    };
    let mut excerpt = send(&read)?;
    let mut more = None;
    // The whole of a shallow outline is of more use than the start of a deep one.
    let is_free = read.format == ReadFormat::Outline && read.depth.is_none() && read.from.is_none();
    if is_free && excerpt.result.next.is_some() {
        for depth in (1..=DEEPEST_OVERVIEW).rev() {
            read.depth = NonZeroUsize::new(depth);
            let shallow = send(&read)?;
            if shallow.result.next.is_none() && shallow.result.content != Content::Items(vec![]) {
                excerpt = shallow;
                more = Some(format!(
                    "This has depth {depth}. For more, read the outline of a section, or give a depth"
                ));
                break;
            }
        }
    }
    Ok(At::new(excerpt, |result| Part {
        more: more.or_else(|| {
            Some(format!(
                "Repeat the call with from: {}",
                result.next.as_ref()?
            ))
        }),
        result,
    }))
}

#[derive(Deserialize, JsonSchema)]
pub struct Finding {
    session: SessionId,
    /// Matches to pass over.
    #[serde(default)]
    skip: usize,
}

pub fn find<F>(
    context: &mut Context<F>,
    Finding { session, skip }: Finding,
    find: Find,
) -> Result<At<Part<Found>>, Refusal> {
    let found = context.client().request(find).session(session).send()?;
    Ok(At::new(found, |Found { matches, total }| {
        let listed = matches.len();
        let matches = Vec::from_iter(matches.into_iter().skip(skip).take(MAX_MATCHES));
        let more = match skip.saturating_add(matches.len()) {
            seen if seen < listed => Some(format!("Repeat the call with skip: {seen}")),
            _ if listed < total => Some("Search for a longer text to see the rest".to_owned()),
            _ => None,
        };
        let result = Found { matches, total };
        Part { result, more }
    }))
}

pub fn history<F>(
    context: &mut Context<F>,
    Session { session }: Session,
    history: History,
) -> Result<Revisions, Refusal> {
    let mut client = context.client();
    let call = client.request(history).session(session);
    Ok(call.send()?.result)
}

#[derive(Serialize, JsonSchema)]
pub struct Sessions {
    #[serde(flatten)]
    listing: Listing,
    health: String,
}

pub fn list<F>(
    context: &mut Context<F>,
    _: Nothing,
    list: List,
) -> Result<Part<Sessions>, Refusal> {
    let mut listing = context.client().request(list).send()?.result;
    if listing.sessions.len() > MAX_SESSIONS {
        listing.sessions.truncate(MAX_SESSIONS);
        listing.next = listing.sessions.last().map(|last| last.session);
    }
    let status = context.client().request(Status {}).send()?.result;
    let health = status.health.to_string();
    Ok(Part {
        more: (listing.next).map(|next| format!("Repeat the call with after: {next}")),
        result: Sessions { listing, health },
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Previewing {
    /// The first to show; by default 1.
    page: Option<NonZeroUsize>,
    /// How many: 1 (the default) to 4.
    count: Option<NonZeroUsize>,
    /// Show tracked changes and comments.
    markup: Option<bool>,
    /// Up to 200; by default 120.
    dpi: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct Previewed {
    pages: Vec<usize>,
    page_count: usize,
    warnings: Vec<String>,
}

pub fn preview<F>(
    context: &mut Context<F>,
    Session { session }: Session,
    asked: Previewing,
) -> Result<At<Part<Previewed>>, Refusal> {
    let first = asked.page.map_or(1, NonZeroUsize::get);
    let count = asked.count.map_or(1, NonZeroUsize::get).min(MAX_PAGES);
    let last = first.saturating_add(count - 1);
    let export = Export {
        format: Format::PngZip,
        pages: format!("{first}-{last}").parse().ok(),
        markup: asked.markup,
        dpi: asked.dpi.map(|dpi| dpi.min(MAX_DPI)),
        keep: Some(false),
        ..Export::default()
    };
    let mut drawn = context.client().request(export).session(session).send()?;
    let zip = drawn.file.take().ok_or(io::ErrorKind::NotFound.into());
    context.images = zip
        .and_then(images)
        .map_err(|it| Code::Internal.error(it))?;
    Ok(At::new(drawn, |exported| {
        let page_count = exported.page_count.unwrap_or(last);
        Part {
            result: Previewed {
                pages: (first..=last.min(page_count)).collect(),
                page_count,
                warnings: exported.warnings,
            },
            more: (last < page_count).then(|| format!("Repeat the call with page: {}", last + 1)),
        }
    }))
}

fn images(zip: File) -> io::Result<Vec<ContentBlock>> {
    let mut zip = zip::ZipArchive::new(zip)?;
    let count = zip.len();
    let image = |index| {
        let mut png = Vec::new();
        zip.by_index(index)?.read_to_end(&mut png)?;
        Ok(ContentBlock::image(
            BASE64_STANDARD.encode(png),
            "image/png",
        ))
    };
    (0..count).map(image).collect()
}
