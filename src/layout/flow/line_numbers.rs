//! Paints the numbers of lines in the margin.

use std::rc::Rc;

use docx::wml::units::Points;

use crate::Error;
use crate::engine::Engine;
use crate::model::{Content, Paragraph, Section, Span};
use crate::page::{Frame, NodeId, Point, Tag};

impl Engine<'_> {
    /// Numbers lines of a column that begins at `left`, going on from `count` (ECMA-376 17.6.8).
    pub(super) fn paint_line_numbers(
        &mut self,
        section: &Section,
        left: Points,
        baselines: &[Points],
        count: &mut i64,
        frame: &mut Frame,
    ) -> Result<(), Error> {
        let Some(element) = section.properties.get("lnNumType") else {
            return Ok(());
        };
        let Some(interval) = element.w_number("countBy").filter(|interval| *interval > 0) else {
            return Ok(());
        };
        let skipped = element.w_number("start").unwrap_or(0).clamp(0, 32_767);
        let distance = element
            .w_points("distance")
            .filter(|it| *it > 0.0)
            .unwrap_or(18.0);
        let format = &self.model.default_format;
        for &baseline in baselines {
            *count += 1;
            if (*count + skipped) % interval == 0 {
                let content = Content::Text((*count + skipped).to_string());
                let spans = vec![Span::new(format.clone(), content)];
                let (number, width, _) = self.single_line(&Paragraph::bare(
                    Rc::default(),
                    format.clone(),
                    spans,
                    NodeId(0),
                ))?;
                frame.push_group(
                    Point::new(left - distance - width, baseline),
                    number,
                    Tag::Artifact,
                );
            }
        }
        Ok(())
    }
}
