//! The operations of an edit, and what they report.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::values::{Cells, Color, Length, LineSpacing, Paper};
use crate::is_default;
use crate::wml::fields::date::DateOrder;
use crate::wml::fields::number::DecimalMark;
use crate::{BlockId, Place};

pub use crate::read::traces::Trace;
pub use crate::wml::styles::StyleKind;

/// Declares a struct whose fields are all optional, and are left out while at their default, so
/// that adding one leaves request digests unchanged. One that starts with `at` also has a place.
macro_rules! fields {
    ($(#[$about:meta])* $name:ident $(at $place:ident)? {
        $($(#[$field_about:meta])* $field:ident: $kind:ty,)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(#[serde(flatten)] pub $place: Place,)?
            $($(#[$field_about])* #[serde(skip_serializing_if = "is_default")] pub $field: $kind,)*
        }

        impl Fields for $name {
            const NAMES: &[&str] = &[$(stringify!($field)),*];
        }
    };
}

trait Fields {
    const NAMES: &[&str];
}

/// Serde does not say what it expected of a struct that has another flattened into it.
fn placed<'de, D, T>(deserializer: D) -> Result<Box<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Fields,
{
    Box::<T>::deserialize(deserializer).map_err(|error| {
        let message = error.to_string();
        if !message.starts_with("unknown field") || message.contains(", expected") {
            return error;
        }
        let names = T::NAMES.iter().chain(&Place::NAMES);
        let names = Vec::from_iter(names.map(|it| format!("`{}`", it.trim_start_matches("r#"))));
        serde::de::Error::custom(format!("{message}, expected one of {}", names.join(", ")))
    })
}

macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($choice),* }
    )*};
}

/// One step of an edit.
// MCP lists each with its fields and the first sentence of its comment, so keep that one short.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    /// Adds to the end of the body.
    Append {
        markdown: String,
    },
    #[serde(deserialize_with = "placed")]
    Insert(Box<Insert>),
    #[serde(deserialize_with = "placed")]
    Replace(Box<Replace>),
    #[serde(deserialize_with = "placed")]
    Delete(Box<Delete>),
    #[serde(deserialize_with = "placed")]
    Move(Box<Move>),
    #[serde(deserialize_with = "placed")]
    Format(Box<Reformat>),
    #[serde(deserialize_with = "placed")]
    Table(Box<Table>),
    Style(Box<Style>),
    #[serde(deserialize_with = "placed")]
    Page(Box<Page>),
    Properties(Box<Properties>),
    #[serde(deserialize_with = "placed")]
    Toc(Box<Toc>),
    /// Recomputes references, contents and dates.
    UpdateFields {},
    #[serde(deserialize_with = "placed")]
    Comment(Box<Comment>),
    Accept(Changes),
    Reject(Changes),
    Field(Box<Field>),
    Merge(Box<Merge>),
    #[serde(deserialize_with = "placed")]
    Reference(Box<Reference>),
    Watermark(Watermark),
    Protect(Protect),
    Scrub(Scrub),
    Redact(Redact),
}

choices! {
    Position { Before, After, Start, End }
    Keep { Content, Look, Pages }
    Align { Left, Center, Right, Justify }
    Script { Super, Sub, None }
    List { Bullet, Number, Legal, None }
    Side { Top, Bottom, Left, Right, Inside, All }
    TableAction { InsertBefore, InsertAfter, Delete, Merge }
    Orientation { Portrait, Landscape }
    FieldType { Merge, Region, Row, Text, Checkbox, List, Date }
    SectionBreak { NextPage, Continuous }
    Shown { Number, Text, Page }
    Allowed { Nothing, Comments, TrackedChanges, Forms, Everything }
}

fields! {
    Insert at place {
        /// `before` and `after` (the default) add blocks. `start` and `end` add within the line.
        position: Option<Position>,
        markdown: Option<String>,
        text: Option<String>,
        format: Format,
        /// A file to insert, with its styles, lists, pictures and notes.
        document: Option<String>,
        /// Of that document: a heading, or blocks as `b3:b9`.
        range: Option<String>,
        /// Of that document: `content` (the default) takes our styles, `look` keeps its own, and
        /// `pages` also its sections, headers and numbers, as for joining documents.
        keep: Option<Keep>,
    }
}

fields! {
    /// Replaces found text, or whole blocks.
    Replace at place {
        /// Literal text, which keeps the formatting.
        #[serde(alias = "text")]
        with: Option<String>,
        markdown: Option<String>,
    }
}

fields! {
    /// Deletes found text, or whole blocks.
    Delete at place {}
}

fields! {
    Move at place {
        before: Option<BlockId>,
        after: Option<BlockId>,
    }
}

fields! {
    Reformat at place {
        format: Format,
        /// A URL or `#bookmark`. Empty removes links.
        link: Option<String>,
        /// The name of a bookmark to put here.
        bookmark: Option<String>,
    }
}

fields! {
    Format {
        style: Option<String>,
        bold: Option<bool>,
        italic: Option<bool>,
        underline: Option<bool>,
        strike: Option<bool>,
        caps: Option<bool>,
        script: Option<Script>,
        font: Option<String>,
        size: Option<Length>,
        color: Option<Color>,
        highlight: Option<Color>,
        align: Option<Align>,
        space_before: Option<Length>,
        space_after: Option<Length>,
        line_spacing: Option<LineSpacing>,
        indent: Option<Length>,
        /// Negative hangs.
        first_line: Option<Length>,
        keep_with_next: Option<bool>,
        page_break_before: Option<bool>,
        /// `legal` numbers clauses as 1., 1.1, (a), (i), each at the level that it has.
        list: Option<List>,
        /// In a list, from 1.
        level: Option<u8>,
        shading: Option<Color>,
        /// The sides that have a line. The others get none.
        borders: Option<Vec<Side>>,
        border_color: Option<Color>,
        border_width: Option<Length>,
        /// Of pictures, as are the next two.
        width: Option<Length>,
        height: Option<Length>,
        alt: Option<String>,
    }
}

fields! {
    /// Changes the table at or around the place.
    Table at place {
        /// `B2`, `A1:C3`, rows `2:4` or columns `B:C`. Else the found row, or all.
        cells: Option<Cells>,
        action: Option<TableAction>,
        /// Rows of Markdown, from the first of the cells.
        values: Vec<Vec<String>>,
        widths: Vec<Length>,
        /// How many rows repeat on each page.
        header_rows: Option<usize>,
        format: Format,
    }
}

fields! {
    /// Defines or changes a style. It can also rename or delete one.
    Style {
        name: String,
        kind: Option<StyleKind>,
        based_on: Option<String>,
        format: Format,
        rename: Option<String>,
        delete: bool,
    }
}

fields! {
    /// Page set-up. It is for the sections that hold the place, or for all.
    Page at place {
        /// First starts a new section at the place.
        r#break: Option<SectionBreak>,
        size: Option<Paper>,
        orientation: Option<Orientation>,
        /// One for all, or top, right, bottom, left.
        #[serde(deserialize_with = "super::values::one_or_more")]
        margins: Vec<Length>,
        columns: Option<u8>,
        /// Markdown with `{page}` and `{pages}`. Tabs separate left, centre and right.
        header: Option<String>,
        footer: Option<String>,
        first_header: Option<String>,
        first_footer: Option<String>,
        first_number: Option<u16>,
    }
}

fields! {
    Properties {
        title: Option<String>,
        subject: Option<String>,
        author: Option<String>,
        keywords: Option<String>,
        description: Option<String>,
        category: Option<String>,
    }
}

fields! {
    /// Inserts a table of contents, or with no place refreshes them.
    Toc at place {
        position: Option<Position>,
        levels: Option<u8>,
        /// Such as `Figure`: list those captions, and not the headings.
        captions: Option<String>,
    }
}

fields! {
    /// Adds one, or with `id` answers, resolves or deletes it. With `all` and `delete`, deletes
    /// every comment, or those of `author`.
    Comment at place {
        text: Option<String>,
        author: Option<String>,
        id: Option<i64>,
        resolved: Option<bool>,
        delete: bool,
    }
}

fields! {
    /// Tracked changes: all, unless narrowed.
    Changes {
        ids: Option<Vec<i64>>,
        author: Option<String>,
    }
}

fields! {
    /// Adds a template's field. It goes in place of found text, or at `position`.
    Field at place {
        name: String,
        /// A MERGEFIELD (the default), the blocks or the table row to repeat, or a content control.
        kind: Option<FieldType>,
        position: Option<Position>,
        /// Such as `\# 0.00`.
        switches: Option<String>,
        choices: Vec<String>,
    }
}

fields! {
    /// Fills the document as a template. That is its merge fields, Jinja tags and content controls.
    Merge {
        data: serde_json::Map<String, serde_json::Value>,
        /// A missing value is blank, not an error.
        blanks: bool,
        date_order: Option<DateOrder>,
        decimal: Option<DecimalMark>,
    }
}

fields! {
    /// Adds a cross-reference. It goes in place of found text, or at `position`.
    Reference at place {
        /// A clause's label, a caption's such as `Figure 2`, a heading, a block's id or a bookmark.
        to: String,
        /// By default its number if it has one, and else its text.
        show: Option<Shown>,
        position: Option<Position>,
    }
}

fields! {
    Watermark {
        /// Such as `DRAFT`, for every page. Empty removes the watermark.
        text: Option<String>,
    }
}

fields! {
    /// Restricts editing. To allow `everything` lifts the restriction.
    Protect {
        allow: Option<Allowed>,
    }
}

fields! {
    /// Removes comments, changes, hidden text and metadata. Changes are accepted. Read with the
    /// format `scrub` to see beforehand what there is.
    Scrub {
        except: Vec<Trace>,
    }
}

fields! {
    /// Removes a text from every part, and proves it gone. It finds any letter case, also within
    /// words, but does not see text in pictures.
    Redact {
        find: String,
        /// What is shown in its place; by default `[redacted]`.
        with: Option<String>,
        /// Spare longer words that hold it.
        whole_words: bool,
    }
}

fields! {
    /// What one [`Op`] did. It is stored with the commit, so it holds no document text.
    OpResult {
        /// How many matches, blocks, cells, sections or tracked changes it acted on.
        count: usize,
        /// The paragraphs and tables that it made. Of an inserted document, the first and the last.
        blocks: Vec<BlockId>,
        /// The comments that it made.
        comments: Vec<i64>,
        /// The tracked changes that it made.
        changes: Vec<i64>,
        warnings: Vec<String>,
    }
}

impl OpResult {
    /// Takes over the warnings and the tracked changes of work that was done after the batch.
    pub(super) fn take_in(&mut self, later: &mut Self) {
        self.warnings.append(&mut later.warnings);
        self.changes.append(&mut later.changes);
        self.changes.sort_unstable();
    }
}

impl Op {
    /// Replaces literal text, which must occur exactly once unless `all` is set.
    pub fn replace(find: impl Into<String>, with: impl Into<String>, all: bool) -> Self {
        Self::Replace(Box::new(Replace {
            place: Place {
                find: Some(find.into()),
                all,
                ..Place::default()
            },
            with: Some(with.into()),
            markdown: None,
        }))
    }
}
