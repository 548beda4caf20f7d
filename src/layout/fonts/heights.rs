//! How tall Word takes a font's line to be. No specification says; this rule fits Word's pages.

/// What a font's tables give, in its own units and without signs.
pub struct VerticalTables {
    pub units_per_em: f32,
    /// The ascent, the descent and the gap.
    pub hhea: [f32; 3],
    pub win: Option<[f32; 2]>,
    /// The ascent, the descent and the gap from the OS/2 table, if the font asks for those to be used.
    pub typo: Option<[f32; 3]>,
    pub is_east_asian: bool,
    pub script_size: Option<f32>,
    /// The position and the thickness of an underline.
    pub underline: Option<[f32; 2]>,
    pub strike: Option<f32>,
}

/// The vertical measures of a font, in em.
#[derive(Clone, Copy, Debug)]
pub struct Heights {
    /// The ascent includes the gap between lines, which Word puts above the text.
    pub ascent: f32,
    pub descent: f32,
    /// The size of a superscript or subscript.
    pub script_size: f32,
    /// How far under the baseline an underline begins.
    pub underline: f32,
    pub rule_thickness: f32,
    pub strike: f32,
}

impl Heights {
    pub(super) fn of(tables: &VerticalTables) -> Self {
        let [ascent, descent, gap] = tables.hhea;
        let (above, below) = match (tables.typo, tables.win) {
            // An East Asian font's line is 1.3 times its box, and the box is in the middle.
            _ if tables.is_east_asian => {
                let padding = 0.15 * (ascent + descent);
                (ascent + padding, descent + padding)
            }
            (Some([ascent, descent, gap]), _) => (ascent + gap, descent),
            (_, Some([above, below])) => (above.max(ascent + descent + gap - below), below),
            _ => (ascent + gap, descent),
        };
        let em = |units: f32| units / tables.units_per_em;
        let sane = |units: Option<f32>, range: std::ops::Range<f32>, usual| {
            units
                .map(em)
                .filter(|it| range.contains(it))
                .unwrap_or(usual)
        };
        Self {
            ascent: sane(Some(above), 0.3..4.0, 0.92),
            descent: sane(Some(below), 0.0..4.0, 0.23),
            script_size: sane(tables.script_size, 0.55..0.7, 0.65),
            underline: sane(
                tables.underline.map(|[position, _]| position),
                0.04..0.2,
                0.1,
            ),
            rule_thickness: sane(tables.underline.map(|[_, size]| size), 0.03..0.12, 0.05),
            strike: sane(tables.strike, 0.2..0.45, 0.26),
        }
    }
}
