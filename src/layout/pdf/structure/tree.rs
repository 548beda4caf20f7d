//! The structure's elements, which are chosen and written once every page has been painted.

use pdf_writer::Ref;

use super::accessible::Amendments;
use super::{Content, Structure, name};
use crate::page::{Node, Role};
use crate::pdf::file::{File, MAX_ARRAY};
use crate::pdf::metadata::is_language_tag;
use crate::pdf::syntax::Syntax;

/// Each vector has an entry for each node, and then one for the document.
pub struct Tree<'a> {
    structure: &'a Structure<'a>,
    children: Groups,
    leaves: Groups,
    /// The first leaf at or below the node.
    first_leaves: Vec<Option<u32>>,
    is_kept: Vec<bool>,
}

/// The indices of some items, grouped by the node that each belongs to.
struct Groups {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Groups {
    fn new<T>(nodes: usize, items: &[T], owner: impl Fn(&T) -> usize) -> Self {
        let mut starts = vec![0; nodes + 1];
        items.iter().for_each(|item| starts[owner(item)] += 1);
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut members = vec![0; items.len()];
        for (member, owner) in items.iter().map(owner).enumerate().rev() {
            starts[owner] -= 1;
            members[starts[owner] as usize] = member as u32;
        }
        Self { starts, members }
    }

    fn of(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        let members = &self.members[self.starts[node] as usize..self.starts[node + 1] as usize];
        members.iter().map(|&member| member as usize)
    }
}

impl<'a> Tree<'a> {
    pub fn new(structure: &'a Structure) -> Self {
        let count = structure.nodes.len() + 1;
        let mut tree = Self {
            structure,
            children: Groups::new(count, structure.nodes, |node| structure.index(node.parent)),
            leaves: Groups::new(count, &structure.leaves, |leaf| leaf.node),
            first_leaves: vec![None; count],
            is_kept: vec![true; count],
        };
        for (index, leaf) in structure.leaves.iter().enumerate() {
            let mut node = leaf.node;
            while tree.first_leaves[node].is_none() {
                tree.first_leaves[node] = Some(index as u32);
                node = structure.index(structure.nodes.get(node).and_then(|node| node.parent));
            }
        }
        tree.prune();
        tree
    }

    /// Keeps the nodes that have content, and the empty cells and rows that keep a table's grid whole.
    fn prune(&mut self) {
        let nodes = self.nodes();
        let mut has_row_spans = vec![false; nodes.len() + 1];
        for node in nodes {
            if let (Role::Cell { rows: 2.., .. }, Some(row)) = (&node.role, node.parent) {
                has_row_spans[self.structure.index(nodes[row.0 as usize].parent)] = true;
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            let parent = self.structure.index(node.parent);
            let is_in_grid = match node.role {
                Role::Cell { .. } => true,
                Role::Row => has_row_spans[parent],
                _ => false,
            };
            self.is_kept[index] =
                self.first_leaves[index].is_some() || is_in_grid && self.is_kept[parent];
        }
    }

    pub fn nodes(&self) -> &'a [Node] {
        self.structure.nodes
    }

    pub fn kept_children(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.children.of(node).filter(|&child| self.is_kept[child])
    }

    /// The index in the PDF of the page where `node` begins.
    pub fn first_page(&self, node: usize) -> u32 {
        self.first_leaves[node].map_or(0, |leaf| self.structure.leaves[leaf as usize].page)
    }

    /// Whether no element and no page has more members than an array of PDF 1.4 may.
    pub fn fits_version_1_4(&self) -> bool {
        let members = |node| self.kept_children(node).count() + self.leaves.of(node).count();
        let pages = self
            .structure
            .leaves
            .chunk_by(|left, right| left.page == right.page);
        ((0..self.is_kept.len())
            .map(members)
            .chain(pages.map(<[_]>::len)))
        .all(|count| count <= MAX_ARRAY)
    }

    /// Writes the tree, and returns its root.
    pub fn write(&self, amendments: &Amendments, file: &mut File) -> Ref {
        let root = file.reserve();
        let ids = self
            .is_kept
            .iter()
            .map(|&is_kept| if is_kept { file.reserve() } else { root });
        let mut writer = Writer {
            tree: self,
            ids: ids.collect(),
            amendments,
            file,
            out: Syntax::default(),
        };
        for node in (0..self.is_kept.len()).filter(|&node| self.is_kept[node]) {
            writer.element(node, root);
        }
        writer.root(root);
        root
    }
}

struct Writer<'a> {
    tree: &'a Tree<'a>,
    /// The object number of each node. Those of pruned nodes are never used.
    ids: Vec<Ref>,
    amendments: &'a Amendments,
    file: &'a mut File,
    out: Syntax,
}

impl Writer<'_> {
    fn put(&mut self, id: Ref) {
        self.file.put_bytes(id, &self.out.0);
        self.out.0.clear();
    }

    fn element(&mut self, index: usize, root: Ref) {
        let (structure, out) = (self.tree.structure, &mut self.out);
        if let Some(node) = structure.nodes.get(index) {
            let role = self.amendments.roles.get(&index).unwrap_or(&node.role);
            out.word("<</S").word(name(role));
            out.word("/P ")
                .reference(self.ids[structure.index(node.parent)]);
            attributes(role, node.language.as_deref(), out);
            if *role == Role::Note && !self.amendments.notes.is_empty() {
                out.word("/ID").text(&note_identifier(index));
            }
        } else {
            out.word("<</S/Document/P ").reference(root);
        }
        let mut leaves = self.tree.leaves.of(index).peekable();
        let page = leaves.peek().map(|&leaf| structure.leaves[leaf].page);
        if let Some(page) = page {
            out.word("/Pg ").reference(structure.pages[page as usize]);
        }
        let write_leaf = |leaf: usize, out: &mut Syntax| {
            let leaf = &structure.leaves[leaf];
            match leaf.content {
                Content::Link { element, .. } => out.reference(element),
                Content::Sequence(number) if Some(leaf.page) == page => out.integer(number),
                Content::Sequence(number) => {
                    out.word("<</Type/MCR/Pg ")
                        .reference(structure.pages[leaf.page as usize]);
                    out.word("/MCID ").integer(number).word(">>")
                }
            };
            out.word(" ");
        };
        // A node's own content goes among its children in the order in which they were painted.
        out.word("/K[");
        for child in self.tree.kept_children(index) {
            let start = self.tree.first_leaves[child].unwrap_or(0) as usize;
            while let Some(leaf) = leaves.next_if(|&leaf| leaf < start) {
                write_leaf(leaf, out);
            }
            out.reference(self.ids[child]).word(" ");
        }
        leaves.for_each(|leaf| write_leaf(leaf, out));
        for _ in 0..self
            .amendments
            .missing_cells
            .get(&index)
            .copied()
            .unwrap_or(0)
        {
            let (id, mut cell) = (self.file.reserve(), Syntax::default());
            cell.word("<</S/TD/P ")
                .reference(self.ids[index])
                .word(">>");
            self.file.put_bytes(id, &cell.0);
            out.reference(id).word(" ");
        }
        out.0.pop_if(|last| *last == b' ');
        out.word("]>>");
        self.put(self.ids[index]);
    }

    fn root(&mut self, id: Ref) {
        let parents = self.parents();
        let document = self.ids[self.tree.nodes().len()];
        self.out
            .word("<</Type/StructTreeRoot/K ")
            .reference(document);
        self.out.word("/ParentTree ").reference(parents);
        if !self.amendments.notes.is_empty() {
            self.out.word("/IDTree<</Names[");
            for &note in &self.amendments.notes {
                self.out
                    .text(&note_identifier(note))
                    .reference(self.ids[note]);
            }
            self.out.word("]>>");
        }
        self.out.word(">>");
        self.put(id);
    }

    /// Writes the tree that leads from content back to its element, and the elements of links.
    fn parents(&mut self) -> Ref {
        let structure = self.tree.structure;
        let mut leaves = structure.leaves.iter().peekable();
        let mut values = Vec::new();
        for page in 0..structure.pages.len() {
            self.out.word("[");
            while let Some(leaf) = leaves.next_if(|leaf| leaf.page as usize == page) {
                if let Content::Sequence(_) = leaf.content {
                    self.out.reference(self.ids[leaf.node]).word(" ");
                }
            }
            self.out.word("]");
            let array = self.file.reserve();
            self.put(array);
            values.push(array);
        }
        for leaf in &structure.leaves {
            if let Content::Link {
                element,
                annotation,
            } = leaf.content
            {
                self.out.word("<</S/Link/P ").reference(self.ids[leaf.node]);
                self.out
                    .word("/Pg ")
                    .reference(structure.pages[leaf.page as usize]);
                self.out
                    .word("/K<</Type/OBJR/Obj ")
                    .reference(annotation)
                    .word(">>>>");
                self.put(element);
                values.push(element);
            }
        }
        self.file.add_number_tree(&values)
    }
}

/// The identifier of a note. It is padded, so that the identifiers sort as their nodes do.
fn note_identifier(node: usize) -> String {
    format!("note{node:010}")
}

fn attributes(role: &Role, language: Option<&str>, out: &mut Syntax) {
    if let Some(language) = language.filter(|tag| is_language_tag(tag)) {
        out.word("/Lang").text(language);
    }
    match *role {
        Role::Figure(ref text) | Role::Formula(ref text) if !text.trim().is_empty() => {
            out.word("/Alt").text(text);
        }
        Role::Cell {
            is_heading,
            columns,
            rows,
        } if is_heading || columns > 1 || rows > 1 => {
            out.word("/A<</O/Table");
            if is_heading {
                out.word("/Scope/Column");
            }
            if columns > 1 {
                out.word("/ColSpan ").integer(columns);
            }
            if rows > 1 {
                out.word("/RowSpan ").integer(rows);
            }
            out.word(">>");
        }
        _ => {}
    }
}
