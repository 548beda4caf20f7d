//! What the stages share while a document is laid out.

use std::collections::BTreeSet;

use crate::flow::{FieldValues, Sheet};
use crate::fonts::Fonts;
use crate::inline::ShapedCache;
use crate::model::{Model, Rules};
use crate::{Error, Painted};

/// The steps that any document may take, and those that each unit of its weight adds. Keeps, floats
/// and balanced columns lay text out again, and nested tables multiply that.
const BASE_STEPS: usize = 200_000;
const STEPS_PER_WEIGHT: usize = 100;

pub struct Engine<'a> {
    pub model: &'a Model<'a>,
    pub rules: Rules,
    pub painted: Painted,
    pub fonts: Fonts<'a>,
    /// The page that is being filled.
    pub sheet: Sheet,
    pub fields: FieldValues,
    pub shaped_cache: ShapedCache,
    pub warnings: BTreeSet<&'static str>,
    steps_left: usize,
}

impl<'a> Engine<'a> {
    pub fn new(model: &'a Model<'a>, fonts: Fonts<'a>) -> Self {
        Self {
            model,
            rules: model.rules,
            painted: Painted::All,
            fonts,
            sheet: Sheet::default(),
            fields: FieldValues::default(),
            shaped_cache: ShapedCache::default(),
            warnings: BTreeSet::new(),
            steps_left: BASE_STEPS + STEPS_PER_WEIGHT * model.weight,
        }
    }

    /// Counts a line, a block or a page towards the bound on the work for one document.
    pub fn step(&mut self) -> Result<(), Error> {
        docx::stop::poll();
        self.steps_left = self.steps_left.checked_sub(1).ok_or_else(|| {
            Error::TooLarge(
                "its tables, keeps or floating objects are nested too intricately to lay out"
                    .to_owned(),
            )
        })?;
        Ok(())
    }
}
