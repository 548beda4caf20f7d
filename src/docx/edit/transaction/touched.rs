//! Collects the content controls that an operation changes, so that a guard need not look at the others.

use std::collections::HashMap;

use crate::xml::{Element, Identity, Ns};

/// One control. Where a splice has written its XML anew, it counts as one that has gone and
/// another that has come.
#[derive(Default)]
pub struct Versions {
    pub before: Option<Element>,
    pub after: Option<Element>,
}

#[derive(Default)]
pub struct Touched {
    pub controls: Vec<Versions>,
    /// Whether a part has changed that may hold the data of bound controls.
    pub has_data: bool,
    /// The index of each control that is in the document now.
    present: HashMap<Identity, usize>,
    /// The indexes of the controls around the splice that is being made.
    around: Vec<usize>,
}

/// The second copy of a text box only repeats the first.
fn is_copy(element: &Element) -> bool {
    element.is(Ns::Compatibility, "Fallback")
}

fn collect<'a>(elements: &'a [Element], found: &mut Vec<&'a Element>) {
    for element in elements.iter().filter(|element| !is_copy(element)) {
        found.extend(element.is(Ns::W, "sdt").then_some(element));
        collect(element.children(), found);
    }
}

/// The controls along `path`, and those in `children` of the element that it leads to.
fn controls<'a>(
    top: &'a Element,
    path: &[usize],
    children: &'a [Element],
) -> [Vec<&'a Element>; 2] {
    let (mut around, mut within) = (Vec::new(), Vec::new());
    let root = top.children()[0].name();
    if !matches!(
        root,
        (Ns::W, "document" | "hdr" | "ftr" | "footnotes" | "endnotes")
    ) {
        return [around, within];
    }
    let mut element = top;
    for &index in path {
        element = &element.children()[index];
        if is_copy(element) {
            return [around, within];
        }
        around.extend(element.is(Ns::W, "sdt").then_some(element));
    }
    collect(children, &mut within);
    [around, within]
}

impl Touched {
    /// Call it before a splice takes `removed` from the element at `path`.
    pub(super) fn before(&mut self, top: &Element, path: &[usize], removed: &[Element]) {
        let root = top.children()[0].ns();
        self.has_data |= !matches!(root, Ns::W | Ns::W15 | Ns::Relationships | Ns::ContentTypes);
        let [around, within] = controls(top, path, removed);
        self.around = around
            .into_iter()
            .map(|control| self.leave(control))
            .collect();
        for control in within {
            self.leave(control);
        }
    }

    /// Call it once that splice has put `added` there.
    pub(super) fn after(&mut self, top: &Element, path: &[usize], added: &[Element]) {
        let [around, within] = controls(top, path, added);
        for (control, index) in around.into_iter().zip(std::mem::take(&mut self.around)) {
            self.arrive(control, index);
        }
        for control in within {
            self.controls.push(Versions::default());
            self.arrive(control, self.controls.len() - 1);
        }
    }

    /// Returns the control's index.
    fn leave(&mut self, control: &Element) -> usize {
        if let Some(index) = self.present.remove(&control.identity()) {
            self.controls[index].after = None;
            return index;
        }
        self.controls.push(Versions {
            before: Some(control.clone()),
            after: None,
        });
        self.controls.len() - 1
    }

    fn arrive(&mut self, control: &Element, index: usize) {
        self.present.insert(control.identity(), index);
        self.controls[index].after = Some(control.clone());
    }

    /// Whether a control of the document is new, or differs from what it was.
    pub fn has_changed(&self, control: &Element) -> bool {
        self.present.contains_key(&control.identity())
    }
}
