//! Linked text boxes: the first of a chain holds a text that runs on through the others.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use docx::xml::{Element, Identity, Ns};
use rustc_hash::FxHashMap;

use super::canvas::Canvas;
use super::dml::{child, text};
use super::vml_style::VmlStyle;
use crate::Error;
use crate::model::Block;
use crate::page::Size;

#[derive(Default)]
pub struct Chain {
    /// The text of the chain. It is unset if the first box is not shown.
    pub blocks: OnceCell<Vec<Block>>,
    /// The room in each box, by its place in the chain.
    pub rooms: RefCell<BTreeMap<usize, Size>>,
}

/// One box of a chain. The first has the place 0.
#[derive(Clone)]
pub struct Link {
    pub chain: Rc<Chain>,
    pub place: usize,
}

#[derive(Default)]
pub struct Chains<'a> {
    /// The chains of DrawingML boxes, by their part and their id.
    by_id: FxHashMap<(&'a str, String), Rc<Chain>>,
    /// The linked VML shapes of each part.
    by_shape: FxHashMap<&'a str, FxHashMap<Identity, Link>>,
    /// Whether the text of a box is being resolved. A box within that text is never linked, since a
    /// chain could otherwise hold itself.
    pub is_in_box: bool,
}

/// Finds the chains of VML boxes in a part. Each box names the next by either of that one's ids,
/// and a box that is alone may name itself.
fn vml_links(root: &Element) -> FxHashMap<Identity, Link> {
    let mut shapes = Vec::new();
    let mut by_name = FxHashMap::default();
    for shape in root.descendants().filter(|it| it.ns() == Ns::Vml) {
        if let Some(text_box) = shape.child(Ns::Vml, "textbox") {
            for (ns, id) in [(Ns::None, "id"), (Ns::VmlOffice, "spid")] {
                by_name.extend(shape.attribute(ns, id).map(|id| (id, shapes.len())));
            }
            shapes.push((shape, text_box));
        }
    }
    let next = |index: usize| {
        let style = VmlStyle::of(shapes[index].1);
        let name = style.get("mso-next-textbox")?.trim_matches(['\'', '#']);
        by_name.get(name).copied()
    };
    let has_text = |index: usize| {
        let content = shapes[index].1.w("txbxContent");
        content.is_some_and(|it| !it.children().is_empty())
    };
    let mut links = FxHashMap::default();
    for first in (0..shapes.len()).filter(|index| has_text(*index)) {
        let (chain, mut last) = (Rc::<Chain>::default(), first);
        for place in 1.. {
            let is_free =
                |it: &usize| !has_text(*it) && !links.contains_key(&shapes[*it].0.identity());
            let Some(index) = next(last).filter(is_free) else {
                break;
            };
            for (index, place) in [(first, 0), (index, place)] {
                let chain = chain.clone();
                links.insert(shapes[index].0.identity(), Link { chain, place });
            }
            last = index;
        }
    }
    links
}

impl Canvas<'_, '_> {
    /// Finds the place in a chain of a `wps:wsp` ([MS-ODRAWXML], `CT_TextboxInfo` and
    /// `CT_LinkedTextboxInformation`).
    pub fn dml_link(&mut self, shape: &Element) -> Option<Link> {
        let (own, place) = match child(shape, "linkedTxbx") {
            Some(own) => (own, text(own, "seq").parse().unwrap_or(1).max(1)),
            None => (child(shape, "txbx")?, 0),
        };
        let (chains, id) = (&mut self.resolver.drawings.chains, text(own, "id"));
        if chains.is_in_box || matches!(&*id, "" | "0") {
            return None;
        }
        let chain = (chains.by_id.entry((self.part, id.into_owned()))).or_default();
        // A copy of a box, as in a merge's next letter, begins a chain of its own.
        if chain.rooms.borrow().contains_key(&place) {
            *chain = Rc::default();
        }
        let chain = chain.clone();
        Some(Link { chain, place })
    }

    pub fn vml_link(&mut self, shape: &Element) -> Result<Option<Link>, Error> {
        let root = self.resolver.document.package.root(self.part)?;
        let chains = &mut self.resolver.drawings.chains;
        if chains.is_in_box {
            return Ok(None);
        }
        let links = chains.by_shape.entry(self.part);
        let links = links.or_insert_with(|| vml_links(root));
        Ok(links.remove(&shape.identity()))
    }
}
