//! Shapes in parts of their own: the drawing that Word stores beside a SmartArt diagram's data
//! ([MS-ODRAWXML] 2.1.2), and those that lie over a chart.

use docx::xml::{Element, Ns};
use kurbo::{Point, Rect};

use super::{Group, child, length, text, transform_of, turn};
use crate::Error;
use crate::drawing::canvas::Canvas;
use crate::drawing::plain_children;
use crate::drawing::shape::Place;

const DRAWING: &str = "http://schemas.microsoft.com/office/2007/relationships/diagramDrawing";

fn has_story(tree: &Element) -> bool {
    tree.descendants().any(|it| it.ns() == Ns::W)
}

impl<'a> Canvas<'_, 'a> {
    /// The shapes over a chart, which are anchored at shares of its size (ECMA-376 21.3.2).
    pub(in crate::drawing) fn user_shapes(
        &mut self,
        chart: &str,
        place: Place,
    ) -> Result<(), Error> {
        let package = &self.resolver.document.package;
        let Some(&part) = package.related(chart, "chartUserShapes")?.first() else {
            return Ok(());
        };
        let root = package.root(part)?;
        if self.part != self.resolver.part || has_story(root) {
            self.resolver.omit("shapes within a chart");
            return Ok(());
        }
        self.spend(root.source_length() / 16)?;
        (self.part, self.is_group) = (part, true);
        let space = place.space(place.size.to_rect());
        for anchor in root.children() {
            let corner = |name| {
                let share = |axis| {
                    child(child(anchor, name)?, axis)?
                        .text()
                        .trim()
                        .parse()
                        .ok()
                };
                let [x, y] = ["x", "y"].map(|axis| share(axis).filter(|it: &f64| it.abs() < 1e3));
                Some(Point::new(x? * place.size.width, y? * place.size.height))
            };
            let from = corner("from").unwrap_or_default();
            let side = |name| length(child(anchor, "ext")?, name);
            let size = ["cx", "cy"].map(|name| side(name).unwrap_or(0.0));
            let area = Rect::from_points(from, corner("to").unwrap_or(from + (size[0], size[1])));
            for member in plain_children(anchor).skip(2) {
                let turn = transform_of(member).map(turn).unwrap_or_default();
                self.member(
                    member,
                    space.place(area, turn),
                    &Group {
                        fill: None,
                        link: None,
                    },
                )?;
            }
        }
        self.part = self.resolver.part;
        Ok(())
    }

    /// Draws the diagram that a `dgm:relIds` refers to.
    pub(super) fn diagram(
        &mut self,
        ids: &Element,
        place: Place,
        group: &Group,
    ) -> Result<(), Error> {
        let package = &self.resolver.document.package;
        // One diagram cannot hold another, so none can hold itself.
        let is_nested = self.part != self.resolver.part;
        let part = self.drawing_part(ids)?.filter(|_| !is_nested);
        let root = part.map(|part| package.root(part)).transpose()?;
        let shapes = root.and_then(|root| child(root, "spTree"));
        let shapes = shapes.filter(|tree| child(tree, "sp").or(child(tree, "grpSp")).is_some());
        let Some((part, shapes)) = part.zip(shapes.filter(|tree| !has_story(tree))) else {
            self.resolver
                .unknown("a SmartArt diagram that has no stored drawing");
            return Ok(());
        };
        self.spend(shapes.source_length() / 16)?;
        self.part = part;
        self.members(shapes, place.space(place.size.to_rect()), group)?;
        self.part = self.resolver.part;
        Ok(())
    }

    /// The part that the diagram's data names, or else the only one there is.
    fn drawing_part(&self, ids: &Element) -> Result<Option<&'a str>, Error> {
        let package = &self.resolver.document.package;
        let relations = package.relations(self.part)?;
        let part = |id: &str| package.target(self.part, relations.get(id)?);
        let data = ids.attribute(Ns::R, "dm").and_then(|id| part(&id));
        let data = data.map(|data| package.root(data)).transpose()?;
        let extensions = data.and_then(|data| child(data, "extLst"));
        let named =
            extensions.and_then(|list| list.descendants().find(|it| it.local() == "dataModelExt"));
        Ok(match (named, &relations.of_kinds(&[DRAWING])[..]) {
            (Some(named), _) => part(&text(named, "relId")),
            (None, [only]) => package.target(self.part, only),
            _ => None,
        })
    }
}
