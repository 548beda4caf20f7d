//! A link whose text is its address goes on leading to where it says, when that text is replaced.

use std::collections::{HashMap, HashSet};

use crate::Error;
use crate::edit::place::select::Hit;
use crate::edit::revisions::track;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::annotation_ids::renumber;
use crate::edit::transaction::parts::NewRelationships;
use crate::package::Relations;
use crate::read::is_safe_address;
use crate::wml::fields::codes::instruction_text;
use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::revisions::{is_insertion, is_removal};
use crate::xml::{Element, Identity, Ns, Xml};

/// What the text of a link may leave out at the start of its address.
const SCHEMES: [&str; 4] = ["", "mailto:", "https://", "http://"];

#[derive(Default)]
struct Link {
    address: String,
    text: String,
    /// The link's `w:hyperlink`, or the runs that hold its field's code.
    holders: Vec<Identity>,
    code: String,
}

/// The links of the paragraphs of a hit, before their text changes.
pub struct Addresses {
    /// For each address that a link's text repeats, what stands before and after that text.
    repeated: HashMap<String, (&'static str, String)>,
    /// The address and the text of each link.
    known: HashSet<(String, String)>,
    /// How many changes the result had.
    changes: usize,
}

fn find(parent: &Element, relations: &Relations, open: &mut Nesting<Link>, found: &mut Vec<Link>) {
    for element in parent.children() {
        match (element.local(), FieldPart::of(element)) {
            (tag, _) if is_removal(tag) || matches!(tag, "pPr" | "rPr" | "txbxContent") => {}
            ("t", _) if let Some(link) = open.innermost() => link.data.text += &element.text(),
            ("hyperlink", _) => {
                let (mut own, id) = (Nesting::default(), element.attribute(Ns::R, "id"));
                own.begin(Link::default());
                find(element, relations, &mut own, found);
                let target = id.and_then(|id| relations.get(&id));
                found.extend(target.zip(own.end()).map(|(target, link)| Link {
                    address: target.target.clone(),
                    holders: vec![element.identity()],
                    ..link.data
                }));
            }
            (_, Some(FieldPart::Begin)) => open.begin(Link::default()),
            (_, Some(FieldPart::Code)) if let Some(field) = open.innermost() => {
                field.code += &element.text();
                field.data.holders.push(parent.identity());
            }
            (_, Some(FieldPart::End)) if let Some(field) = open.end() => {
                let instruction = field.instruction();
                let address = instruction
                    .argument()
                    .filter(|_| instruction.name == "HYPERLINK");
                found.extend(address.map(|address| Link {
                    address: address.to_owned(),
                    code: field.code,
                    ..field.data
                }));
            }
            _ => find(element, relations, open, found),
        }
    }
}

fn links(transaction: &Transaction, part: &str, path: &[usize]) -> Result<Vec<Link>, Error> {
    let (relations, mut found) = (transaction.document().package.relations(part)?, Vec::new());
    find(
        transaction.element(part, path)?,
        &relations,
        &mut Nesting::default(),
        &mut found,
    );
    Ok(found)
}

impl Addresses {
    pub fn note(transaction: &Transaction, hit: &Hit) -> Result<Self, Error> {
        let (mut repeated, mut known) = (HashMap::new(), HashSet::new());
        for path in &hit.paths {
            for Link { address, text, .. } in links(transaction, &hit.part, path)? {
                let around = SCHEMES.into_iter().find_map(|scheme| {
                    let rest = address.strip_prefix(scheme)?.strip_prefix(text.trim())?;
                    let is_subject = scheme == "mailto:" && rest.starts_with('?');
                    (matches!(rest, "" | "/") || is_subject).then(|| (scheme, rest.to_owned()))
                });
                repeated.extend(around.map(|around| (address.clone(), around)));
                known.insert((address, text));
            }
        }
        let changes = transaction.result.changes.len();
        Ok(Self {
            repeated,
            known,
            changes,
        })
    }

    /// The address that a link is to have, if its text has changed and still reads as one.
    fn new_address(&self, link: &Link) -> Option<String> {
        let ((scheme, rest), text) = (self.repeated.get(&link.address)?, link.text.trim());
        let address = if text.contains("://") {
            text.to_owned()
        } else {
            format!("{scheme}{text}{rest}")
        };
        let is_address = text.contains('.')
            && !text.contains(|it: char| it.is_whitespace() || it == '"')
            && (*scheme != "mailto:" || text.contains('@'))
            && address.contains(':')
            && is_safe_address(&address);
        let is_known = self
            .known
            .contains(&(link.address.clone(), link.text.clone()));
        (is_address && !is_known).then_some(address)
    }

    pub fn follow(self, transaction: &mut Transaction, hit: &Hit) -> Result<(), Error> {
        for path in hit.paths.iter().filter(|_| !self.repeated.is_empty()) {
            // The first holder of each link gets its new code or relationship, and the others nothing.
            let mut changed = HashMap::new();
            let found = links(transaction, &hit.part, path)?;
            let mut relationships = NewRelationships::begin(transaction, &hit.part)?;
            for link in found {
                if let Some(address) = self.new_address(&link) {
                    let mut new = Some(match &*link.code {
                        "" => relationships.link(&address),
                        code => code.replacen(&link.address, &address, 1),
                    });
                    for holder in link.holders {
                        changed.entry(holder).or_insert(new.take());
                    }
                }
            }
            relationships.finish(transaction)?;
            transaction.modify(&hit.part, path, |transaction, paragraph| {
                self.redirect(transaction, paragraph, &mut changed);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn redirect(
        &self,
        transaction: &mut Transaction,
        parent: &mut Xml,
        changed: &mut HashMap<Identity, Option<String>>,
    ) {
        for mut node in std::mem::take(parent.nodes_mut()) {
            let nodes = match node
                .origin()
                .and_then(|own| changed.remove(&own.identity()))
            {
                Some(Some(id)) if node.is("hyperlink") => self.relink(transaction, node, id),
                Some(code) => recode(transaction, node, code),
                None => {
                    self.redirect(transaction, &mut node, changed);
                    vec![node]
                }
            };
            parent.nodes_mut().extend(nodes);
        }
    }

    /// An address cannot be a tracked change, so a tracked edit replaces the whole link.
    fn relink(&self, transaction: &mut Transaction, mut link: Xml, id: String) -> Vec<Xml> {
        if !transaction.is_tracked() {
            return vec![link.attribute(Ns::R, "id", id)];
        }
        let shown = link.nodes().iter().flat_map(|node| {
            if is_insertion(node.tag()) {
                node.nodes()
            } else {
                std::slice::from_ref(node)
            }
        });
        let runs = shown
            .filter(|node| node.is("r") && node.w("t").is_some())
            .cloned();
        let mut new = link.shell().attribute(Ns::R, "id", id).children(runs);
        renumber(transaction, &mut new);
        let changes = &mut transaction.result.changes;
        link.nodes_mut().retain(|node| {
            let id = node.number("id").filter(|_| node.is("ins"));
            let own = changes[self.changes..]
                .iter()
                .position(|own| Some(*own) == id);
            own.map(|index| changes.remove(self.changes + index))
                .is_none()
        });
        [
            track::deleted(transaction, vec![link]),
            track::inserted(transaction, vec![new]),
        ]
        .concat()
    }
}

/// Puts `code` in place of the part of a field's code that a run holds.
fn recode(transaction: &mut Transaction, run: Xml, code: Option<String>) -> Vec<Xml> {
    let (mut nodes, mut code) = (Vec::new(), code);
    for leaf in run.nodes().iter().filter(|leaf| !leaf.is("rPr")) {
        let mut own = run.shell().children(run.w("rPr").cloned());
        renumber(transaction, &mut own);
        if !leaf.is("instrText") {
            nodes.push(own.child(leaf.clone()));
            continue;
        }
        let mut new = Vec::from_iter(
            code.take()
                .map(|it| own.clone().child(instruction_text(&it))),
        );
        new.iter_mut().for_each(|copy| renumber(transaction, copy));
        nodes.extend(track::deleted(transaction, vec![own.child(leaf.clone())]));
        nodes.extend(track::inserted(transaction, new));
    }
    nodes
}
