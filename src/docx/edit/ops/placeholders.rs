//! The `field` operation: puts merge fields, regions and content controls in a template.

use super::{dispatch, inline};
use crate::edit::content::compose::Content;
use crate::edit::op::{Field, FieldType, Format, Position};
use crate::edit::place::target;
use crate::edit::transaction::text_boxes::ancestors;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::blocks::prepend;
use crate::wml::runs::{field, run_content};
use crate::xml::{Ns, Xml, check_characters, w};
use crate::{Error, Place};

/// Word's limit on the tag of a control.
const MAX_NAME: usize = 64;

pub fn insert(transaction: &mut Transaction, op: &Field) -> Result<usize, Error> {
    transaction.refuse_tracked("a field")?;
    let kind = op.kind.unwrap_or(FieldType::Merge);
    check(op, kind)?;
    let name = &op.name;
    let nodes = match kind {
        FieldType::Region | FieldType::Row => {
            return region(transaction, op, kind == FieldType::Row);
        }
        FieldType::Merge => merge_field(name, op.switches.as_deref().unwrap_or_default()),
        _ => vec![control(op, kind)],
    };
    put_in_line(transaction, &op.place, op.position, nodes)
}

/// Puts runs in place of found text, or at `position`, which is by default the end of the place.
pub fn put_in_line(
    transaction: &mut Transaction,
    place: &Place,
    position: Option<Position>,
    nodes: Vec<Xml>,
) -> Result<usize, Error> {
    let content = Content::Built(nodes);
    if position.is_none() && place.find.is_some() {
        return dispatch::in_matches(transaction, place, &content);
    }
    let position = position.unwrap_or(Position::End);
    dispatch::insert_content(transaction, place, position, &content, &Format::default())
}

fn check(op: &Field, kind: FieldType) -> Result<(), Error> {
    let texts = [&op.name]
        .into_iter()
        .chain(&op.switches)
        .chain(&op.choices);
    texts.into_iter().try_for_each(|it| check_characters(it))?;
    let mistake = match kind {
        _ if op.name.trim().is_empty()
            || op.name.chars().count() > MAX_NAME
            || op.name.contains(['"', '\\']) =>
        {
            "\"name\" must have 1 to 64 characters, and no quotation mark or backslash"
        }
        _ if op.choices.is_empty() == (kind == FieldType::List) => {
            "the kind \"list\", and no other, needs \"choices\""
        }
        FieldType::Region | FieldType::Row if op.position.is_some() => {
            "a region goes around its place, and takes no \"position\""
        }
        FieldType::Merge => return Ok(()),
        _ if op.switches.is_some() => "\"switches\" are for the kind \"merge\"",
        _ => return Ok(()),
    };
    Err(Error::invalid_operation(mistake))
}

fn run(text: &str) -> Xml {
    w("r").children(run_content(text))
}

fn merge_field(name: &str, switches: &str) -> Vec<Xml> {
    field(
        &format!("MERGEFIELD \"{name}\" {switches}"),
        vec![run(&format!("«{name}»"))],
    )
}

fn control(op: &Field, kind: FieldType) -> Xml {
    let w14 = |name| Xml::new(Ns::W14, name);
    let val = |name, value| w14(name).attribute(Ns::W14, "val", value);
    let own = match kind {
        FieldType::Checkbox => w14("checkbox").children([
            val("checked", "0"),
            val("checkedState", "2612"),
            val("uncheckedState", "2610"),
        ]),
        FieldType::List => w("dropDownList").children(
            op.choices
                .iter()
                .map(|it| w("listItem").set("displayText", it).set("value", it)),
        ),
        FieldType::Date => w("date").child(w("dateFormat").val("d MMMM yyyy")),
        _ => w("text").set("multiLine", 1),
    };
    let is_box = kind == FieldType::Checkbox;
    let properties = w("sdtPr")
        .children([w("alias").val(&op.name), w("tag").val(&op.name)])
        .children((!is_box).then(|| w("showingPlcHdr")))
        .child(own);
    let shown = if is_box {
        "☐".to_owned()
    } else {
        format!("[{}]", op.name)
    };
    w("sdt").children([properties, w("sdtContent").child(run(&shown))])
}

fn region(transaction: &mut Transaction, op: &Field, is_row: bool) -> Result<usize, Error> {
    let mark = |kind| merge_field(&format!("Table{kind}:{}", op.name), "");
    let mut spans = target::blocks(transaction, &op.place)?;
    for span in spans.iter_mut().filter(|_| is_row) {
        let depth = ancestors(transaction, span)?
            .iter()
            .rposition(|it| it.is(Ns::W, "tr"));
        let depth = depth.ok_or_else(|| {
            Error::invalid_operation("the kind \"row\" needs a place in a table's cell")
        })?;
        *span = Span::of(&span.part, &span.parent[..=depth]);
    }
    spans.dedup();
    for span in spans.iter().rev() {
        let all = inline::paragraphs(transaction, span)?;
        // Marks within a table would repeat its rows, and not the table.
        let is_bare = |own: &Span| is_row || own.parent == span.parent;
        let (first, last) = (&all[0], &all[all.len() - 1]);
        if is_bare(last) {
            transaction.modify(&span.part, &last.path(), |_, paragraph| {
                paragraph.nodes_mut().extend(mark("End"));
                Ok(())
            })?;
        } else {
            transaction.insert(
                &span.part,
                &span.parent,
                span.range.end,
                &[w("p").children(mark("End"))],
            )?;
        }
        if is_bare(first) {
            transaction.modify(&span.part, &first.path(), |_, paragraph| {
                prepend(paragraph, mark("Start"));
                Ok(())
            })?;
        } else {
            transaction.insert(
                &span.part,
                &span.parent,
                span.range.start,
                &[w("p").children(mark("Start"))],
            )?;
        }
    }
    Ok(spans.len())
}
