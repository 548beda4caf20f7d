//! Repeats the pagination until the page fields are settled.

use std::ops::Range;

use docx::wml::units::Points;
use rustc_hash::FxHashMap;

use super::fields::{Facts, Given};
use super::floats::layered;
use super::notes::Due;
use super::pages::{Draft, Paginator};
use super::{Cursor, Within};
use crate::Error;
use crate::engine::Engine;
use crate::model::{Section, each_paragraph};
use crate::page::{Frame, Item, Mark, Page, Point, Size, Tag};

/// A page number can change a line break that changes the page number, so the passes are bounded.
const MAX_PASSES: usize = 4;

/// What one run through the document has made.
#[derive(Default)]
pub(super) struct Pass {
    drafts: Vec<Draft>,
    pub section_pages: Vec<Range<usize>>,
    given: Vec<Given>,
    /// The index of the page after the last that was made with a wrong result.
    settled_from: usize,
}

/// The state in which a page begins, if it begins with a whole block and no notes are due. This
/// alone decides that page and those after it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Opening {
    section: usize,
    block: usize,
    number: i64,
    gap_above: Option<Points>,
    line_count: i64,
}

pub fn paginate(engine: &mut Engine) -> Result<Vec<Page>, Error> {
    let mut pass = Pass::default();
    for _ in 0..MAX_PASSES {
        pass = run(engine, pass)?;
        if pass.settled_from == 0 {
            break;
        }
    }
    let drafts = pass.drafts.into_iter();
    Ok(drafts.map(|draft| finish(engine, draft)).collect())
}

fn run(engine: &mut Engine, earlier: Pass) -> Result<Pass, Error> {
    let mut paginator = Paginator {
        engine,
        drafts: Vec::new(),
        laid_headers: FxHashMap::default(),
        due: Due::new(),
        gap_above: Some(0.0),
        last_gap: 0.0,
        line_count: 0,
        section_pages: Vec::new(),
        earlier,
        has_rejoined: false,
    };
    paginator.run()?;
    let Paginator {
        mut drafts,
        section_pages,
        ..
    } = paginator;
    engine.fields.facts = facts(engine, &drafts, &section_pages);
    let given = std::mem::take(&mut engine.fields.given);
    let mut settled_from = engine.last_wrong_page(&given).map_or(0, |page| page + 1);
    for draft in drafts
        .iter_mut()
        .filter(|draft| draft.header_footer.has_page_fields)
    {
        engine.sheet = draft.sheet;
        let old = std::mem::replace(&mut draft.header_footer, engine.header_and_footer()?.into());
        let new = &draft.header_footer;
        if (old.top - new.top).abs() + (old.bottom - new.bottom).abs() >= 0.1 {
            settled_from = settled_from.max(draft.sheet.index + 1);
        }
    }
    Ok(Pass {
        drafts,
        section_pages,
        given,
        settled_from,
    })
}

impl Paginator<'_, '_> {
    /// Takes the rest of the pages from the earlier pass, if the page that has just begun opens as it
    /// did there and no later field was wrong. So new numbers in the contents cost only their own pages.
    pub(super) fn rejoin(&mut self, section: &Section, cursor: &Cursor) -> bool {
        let sheet = self.draft().sheet;
        if !matches!(cursor.within, Within::Start) || !self.due.is_empty() {
            return false;
        }
        let opening = Some(Opening {
            section: sheet.section,
            block: cursor.block,
            number: sheet.number,
            gap_above: self.gap_above,
            line_count: self.line_count,
        });
        self.draft().opening = opening;
        let (earlier, index) = (&mut self.earlier, sheet.index);
        self.has_rejoined = index >= earlier.settled_from
            && (earlier.drafts.get(index)).is_some_and(|draft| draft.opening == opening);
        if self.has_rejoined {
            self.drafts.pop();
            self.drafts.extend(earlier.drafts.drain(index..));
            let given = earlier
                .given
                .drain(..)
                .filter(|given| given.sheet.index >= index);
            self.engine.fields.given.extend(given);
            // Those that were tried on the page before, and taken back, begin on this one.
            each_paragraph(&section.blocks[cursor.block..], &mut |paragraph| {
                paragraph.page.update(|page| page.max(index));
            });
        }
        self.has_rejoined
    }
}

fn facts(engine: &Engine, drafts: &[Draft], section_pages: &[Range<usize>]) -> Facts {
    let mut facts = Facts::default();
    facts.section_pages = section_pages.iter().map(Range::len).collect();
    for (index, draft) in drafts.iter().enumerate() {
        facts.sheets.push(draft.sheet);
        for frame in draft
            .floats
            .iter()
            .map(|float| &float.frame)
            .chain([&draft.text])
        {
            frame.visit(&mut |item, _, _| {
                if let Item::Mark(Mark::Anchor(name)) = item {
                    facts.anchors.entry(name.clone()).or_insert(index);
                }
            });
        }
    }
    for notes in engine
        .model
        .footnotes
        .chunk_by(|left, right| left.page == right.page)
    {
        let mut earlier = 0;
        for note in notes {
            facts.earlier_notes.push(earlier);
            earlier += usize::from(!note.has_custom_mark);
        }
    }
    facts
}

fn finish(engine: &mut Engine, draft: Draft) -> Page {
    engine.sheet = draft.sheet;
    let mut frame = Frame::default();
    if let Some(color) = engine.model.background {
        frame.push(Point::ZERO, Item::Rectangle(draft.sheet.size, color));
    }
    frame.push_group(
        Point::ZERO,
        draft.header_footer.frame.clone(),
        Tag::Artifact,
    );
    frame
        .items
        .append(&mut layered(draft.text, draft.floats).items);
    engine.paint_page_border(&mut frame);
    let Size { width, height } = draft.sheet.size;
    Page {
        width,
        height,
        label: engine.page_label(&draft.sheet),
        frame,
    }
}
