//! The structure tree: what each piece of the pages is, in reading order (ISO 32000-1, 14.7).

mod accessible;
mod tree;

use pdf_writer::Ref;

use self::accessible::Amendments;
use self::tree::Tree;
use super::file::File;
use super::syntax::Syntax;
use crate::Error;
use crate::page::{Node, NodeId, Role};

pub struct Structure<'a> {
    nodes: &'a [Node],
    /// The pieces of content, in the order of painting.
    leaves: Vec<Leaf>,
    pages: Vec<Ref>,
    /// The number of sequences of marked content on the latest page.
    sequences: u32,
    links: u32,
    page_count: u32,
}

struct Leaf {
    /// The index of the node that has this content. The document itself has the index after the
    /// last node's.
    node: usize,
    page: u32,
    content: Content,
}

#[derive(Clone, Copy)]
enum Content {
    Sequence(u32),
    Link { element: Ref, annotation: Ref },
}

impl<'a> Structure<'a> {
    pub fn new(nodes: &'a [Node], page_count: usize) -> Self {
        Self {
            nodes,
            leaves: Vec::new(),
            pages: Vec::new(),
            sequences: 0,
            links: 0,
            page_count: page_count as u32,
        }
    }

    /// Returns the page's key in the parent tree.
    pub fn begin_page(&mut self, page: Ref) -> i32 {
        self.pages.push(page);
        self.sequences = 0;
        self.pages.len() as i32 - 1
    }

    pub fn is_figure(&self, node: NodeId) -> bool {
        matches!(
            self.nodes[node.0 as usize].role,
            Role::Figure(_) | Role::Formula(_)
        )
    }

    /// Opens a sequence of marked content that belongs to `node`.
    pub fn begin_content(&mut self, node: NodeId, out: &mut Syntax) {
        out.word(name(&self.nodes[node.0 as usize].role));
        out.word("<</MCID ").integer(self.sequences).word(">>BDC\n");
        self.add_leaf(Some(node), Content::Sequence(self.sequences));
        self.sequences += 1;
    }

    /// Returns the annotation's key in the parent tree.
    pub fn add_link(&mut self, node: Option<NodeId>, annotation: Ref, file: &mut File) -> i32 {
        let element = file.reserve();
        self.add_leaf(
            node,
            Content::Link {
                element,
                annotation,
            },
        );
        self.links += 1;
        (self.page_count + self.links - 1) as i32
    }

    fn add_leaf(&mut self, node: Option<NodeId>, content: Content) {
        self.leaves.push(Leaf {
            node: self.index(node),
            page: self.pages.len() as u32 - 1,
            content,
        });
    }

    fn index(&self, node: Option<NodeId>) -> usize {
        node.map_or(self.nodes.len(), |node| node.0 as usize)
    }

    /// Returns the root of the tree. PDF/A-1b needs none, and gets none if PDF 1.4 cannot hold it.
    pub fn write(&self, is_accessible: bool, file: &mut File) -> Result<Option<Ref>, Error> {
        let tree = Tree::new(self);
        if file.is_version_1_4() && !tree.fits_version_1_4() {
            return Ok(None);
        }
        let amendments = if is_accessible {
            Amendments::find(&tree)?
        } else {
            Amendments::default()
        };
        Ok(Some(tree.write(&amendments, file)))
    }
}

fn name(role: &Role) -> &'static str {
    match role {
        Role::Paragraph => "/P",
        // PDF has six levels.
        Role::Heading(level, _) => {
            ["/H1", "/H2", "/H3", "/H4", "/H5", "/H6"][usize::from(*level).clamp(1, 6) - 1]
        }
        Role::List => "/L",
        Role::ListItem => "/LI",
        Role::Label => "/Lbl",
        Role::ListBody => "/LBody",
        Role::Table => "/Table",
        Role::Row => "/TR",
        Role::Cell {
            is_heading: true, ..
        } => "/TH",
        Role::Cell { .. } => "/TD",
        Role::Figure(_) => "/Figure",
        Role::Formula(_) => "/Formula",
        Role::Note => "/Note",
        Role::Division => "/Div",
    }
}
