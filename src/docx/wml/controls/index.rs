//! Finds a document's controls without walking it, since every edit and every read asks for them.

use super::Control;
use crate::package::{Index, Spliced};
use crate::xml::{Element, Ns};
use crate::{Document, Error};

/// A control, and where it is.
pub struct Located {
    pub part: String,
    /// The path to the control from the top of its part, as a transaction takes it.
    pub path: Vec<usize>,
    pub element: Element,
}

impl Located {
    pub fn control(&self) -> Control<'_> {
        Control(&self.element)
    }
}

/// The path from the root to each control of a part, in document order.
struct Paths(Vec<Vec<usize>>);

fn collect(elements: &[Element], first: usize, path: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
    for (element, index) in elements.iter().zip(first..) {
        if element.children().is_empty() {
            continue;
        }
        path.push(index);
        if Control::of(element).is_some() {
            found.push(path.clone());
        }
        collect(element.children(), 0, path, found);
        path.pop();
    }
}

impl Index for Paths {
    fn of(root: &Element) -> Self {
        let mut found = Vec::new();
        collect(root.children(), 0, &mut Vec::new(), &mut found);
        Self(found)
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        let place = |index| {
            let bound = [splice.path, &[index]].concat();
            self.0.partition_point(|path| *path < bound)
        };
        let start = place(splice.index);
        let end = place(splice.index + splice.removed.len());
        let later = self.0[end..].iter_mut();
        for path in later.take_while(|path| path.starts_with(splice.path)) {
            let index = &mut path[splice.path.len()];
            *index = *index + splice.added.len() - splice.removed.len();
        }
        let mut added = Vec::new();
        let mut path = splice.path.to_vec();
        collect(splice.added, splice.index, &mut path, &mut added);
        self.0.splice(start..end, added);
        true
    }
}

/// The controls of one part in document order, with their paths from its root. The second copy
/// of a text box is left out.
pub fn all_in<'a>(
    document: &'a Document,
    part: &str,
) -> Result<Vec<(Vec<usize>, Control<'a>)>, Error> {
    let root = document.package.root(part)?;
    let paths = document.package.index::<Paths>(part)?;
    let step = |parent: &'a Element, &index: &usize| {
        (parent.children().get(index)).filter(|child| !child.is(Ns::Compatibility, "Fallback"))
    };
    let locate =
        |path: &Vec<usize>| Some((path.clone(), Control(path.iter().try_fold(root, step)?)));
    Ok(paths.0.iter().filter_map(locate).collect())
}

/// The controls of every story. Changing them from the last keeps the others' paths true.
pub fn all(document: &Document) -> Result<Vec<Located>, Error> {
    let mut found = Vec::new();
    for (_, part) in document.story_parts()? {
        for (mut path, control) in all_in(document, part)? {
            path.insert(0, 0);
            found.push(Located {
                part: part.to_owned(),
                path,
                element: control.0.clone(),
            });
        }
    }
    Ok(found)
}
