//! The `style` operation, and finding a style by the name that a client gives.

use super::formatting::Formatter;
use crate::edit::content::styles::{SECOND_COPY, Style, normal, shading};
use crate::edit::op::{self, Format, StyleKind};
use crate::edit::place::landmarks::{self, Landmark, style_key};
use crate::edit::transaction::parts::{self, ensure_part, free_name};
use crate::edit::transaction::{Span, Transaction};
use crate::wml::styles::Styles;
use crate::xml::{Element, Ns, Xml, check_characters, w};
use crate::{Error, ErrorKind};

/// The styles of a part whose name or id is spelled like `name`.
fn alike<'t>(
    transaction: &'t Transaction,
    part: &str,
    name: &str,
) -> Result<Vec<(Span, &'t Element)>, Error> {
    let spans = landmarks::find(transaction, part, [Landmark::Style(style_key(name))])?.into_iter();
    spans
        .map(|span| Ok((span.clone(), transaction.first(&span)?)))
        .collect()
}

fn has_id(style: &Element, id: &str) -> bool {
    style.w_attribute("styleId").is_some_and(|own| own == id)
}

/// The kind and id of the style that has this name, or else a name spelled like it, or else this id.
fn find(transaction: &Transaction, name: &str) -> Result<Option<(StyleKind, String)>, Error> {
    let Some(part) = transaction.document().related_part("styles")? else {
        return Ok(None);
    };
    let ranked = alike(transaction, part, name)?
        .into_iter()
        .filter_map(|(_, style)| {
            let own = style.value_of("name").unwrap_or_default();
            let matches = [
                own.eq_ignore_ascii_case(name),
                style_key(&own) == style_key(name),
                has_id(style, name),
            ];
            let rank = matches.into_iter().position(|is_match| is_match)?;
            Some((rank, StyleKind::of(style)?, style.w_attribute("styleId")?))
        });
    Ok(ranked
        .min_by_key(|(rank, ..)| *rank)
        .map(|(_, kind, id)| (kind, id.into_owned())))
}

/// Finds a style as [`find`] does, but first adds a built-in style that the document lacks.
fn lookup(transaction: &mut Transaction, name: &str) -> Result<Option<(StyleKind, String)>, Error> {
    ensure_part(transaction, "styles", || w("styles").child(normal()))?;
    let found = find(transaction, name)?;
    if found.is_none()
        && let Some(built_in) = Style::named(name)
    {
        built_in.ensure(transaction)?;
        return find(transaction, name);
    }
    Ok(found)
}

pub fn require(transaction: &mut Transaction, name: &str) -> Result<(StyleKind, String), Error> {
    lookup(transaction, name)?.ok_or_else(|| {
        let message = format!("there is no style \"{name:.60}\"");
        Error::new(ErrorKind::NoMatch, message)
            .with_hint("read the styles, or define it with the \"style\" operation")
    })
}

fn check_name(name: &str) -> Result<(), Error> {
    check_characters(name)?;
    if name.trim().is_empty() || name.chars().count() > 253 || name.contains([',', ';']) {
        return Err(Error::invalid_operation(
            "a style's name has 1 to 253 characters, and no comma or semicolon",
        ));
    }
    Ok(())
}

/// The parts that define styles: the main one, and Word 2010's second copy.
fn definitions(transaction: &Transaction) -> Result<Vec<String>, Error> {
    let parts = [
        parts::related(transaction, "styles")?,
        parts::related(transaction, SECOND_COPY)?,
    ];
    Ok(parts.into_iter().flatten().collect())
}

fn define(transaction: &mut Transaction, op: &op::Style, kind: StyleKind) -> Result<String, Error> {
    let parts = definitions(transaction)?;

    let stem: String = op
        .name
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(200)
        .collect();
    let id = free_name(if stem.is_empty() { "Style" } else { &stem }, |id| {
        let styles = alike(transaction, &parts[0], id).unwrap_or_default();
        let mut ids = styles
            .iter()
            .filter_map(|(_, style)| style.w_attribute("styleId"));
        ids.any(|taken| taken.eq_ignore_ascii_case(id))
    });
    let style = w("style")
        .set("type", kind.name())
        .set("customStyle", 1)
        .set("styleId", &id);
    let style = [style
        .child(w("name").val(&op.name))
        .children(
            Styles::of(transaction.document())?
                .default_id(kind)
                .map(|base| w("basedOn").val(base)),
        )
        .children((kind != StyleKind::Table).then(|| w("qFormat")))];
    parts
        .iter()
        .try_for_each(|part| transaction.push(part, &style))?;
    Ok(id)
}

/// Refuses what cannot be done to the style `own`. `base` is what it is to be based on.
fn check(
    transaction: &Transaction,
    op: &op::Style,
    (kind, own): (StyleKind, &str),
    base: Option<&(StyleKind, String)>,
) -> Result<(), Error> {
    let invalid = |message: &str| Error::invalid_operation(message);
    if op
        .kind
        .into_iter()
        .chain(base.map(|(kind, _)| *kind))
        .any(|wanted| wanted != kind)
    {
        return Err(invalid(
            "a style keeps its kind, and is based on one of the same kind",
        ));
    }
    let styles = Styles::of(transaction.document())?;
    let base = base.and_then(|(_, id)| styles.get(id));
    if styles.ancestry(base).any(|style| has_id(style, own)) {
        return Err(
            invalid("a style cannot be based on itself or on one that is based on it")
                .with_path("based_on"),
        );
    }
    if let Some(name) = &op.rename
        && find(transaction, name)?.is_some_and(|(_, other)| other != own)
    {
        return Err(invalid("another style has that name")
            .with_path("rename")
            .with_hint("choose a different one"));
    }
    if op.delete && styles.get(own).and_then(|style| style.w_flag("default")) == Some(true) {
        return Err(invalid("the default style cannot be deleted").with_hint("change it instead"));
    }
    let Format {
        style,
        width,
        height,
        alt,
        ..
    } = &op.format;
    if style.is_some() || alt.is_some() || width.is_some() || height.is_some() {
        return Err(
            invalid("a style holds no \"style\", \"width\", \"height\" or \"alt\"")
                .with_path("format")
                .with_hint("to build on another, give \"based_on\""),
        );
    }
    Ok(())
}

pub fn style(transaction: &mut Transaction, op: &op::Style) -> Result<(), Error> {
    transaction.refuse_tracked("a style")?;
    for name in [&op.name].into_iter().chain(&op.rename) {
        check_name(name)?;
    }
    let base = op
        .based_on
        .as_ref()
        .map(|name| require(transaction, name))
        .transpose()?;
    let (kind, id) = match lookup(transaction, &op.name)? {
        Some(found) => found,
        None if op.delete || op.rename.is_some() => require(transaction, &op.name)?,
        None => {
            let kind = op.kind.or(base.as_ref().map(|(kind, _)| *kind));
            let kind = kind.unwrap_or(StyleKind::Paragraph);
            (kind, define(transaction, op, kind)?)
        }
    };
    check(transaction, op, (kind, &id), base.as_ref())?;
    if op.delete {
        return delete(transaction, &id);
    }

    let is_table = kind == StyleKind::Table;
    let mut text_format = op.format.clone();
    if is_table {
        text_format = Format {
            shading: None,
            borders: None,
            border_color: None,
            border_width: None,
            ..text_format
        };
    }
    let formatter = Formatter::new(transaction, &text_format, false)?;
    if kind == StyleKind::Character {
        formatter.refuse_paragraph_format()?;
    }
    let dialect = transaction.document().dialect;
    for span in defining(transaction, &id)? {
        transaction.modify(&span.part, &span.path(), |transaction, style| {
            formatter.definition(transaction, style);
            if let Some(name) = &op.rename {
                style.assign("customStyle", 1).put(w("name").val(name));
            }
            if let Some((_, base)) = &base {
                style.put(w("basedOn").val(base));
            }
            if is_table && op.format.borders.is_some() {
                style.ensure("tblPr").put(super::table::borders(
                    &op.format,
                    "tblBorders",
                    [true; 4],
                    dialect,
                ));
            }
            if let Some(fill) = op.format.shading.as_ref().filter(|_| is_table) {
                style.ensure("tcPr").put(shading(fill.or_auto()));
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Where the style with this id is defined.
fn defining(transaction: &mut Transaction, id: &str) -> Result<Vec<Span>, Error> {
    let mut spans = Vec::new();
    for part in definitions(transaction)? {
        transaction.load(&part)?;
        let styles = alike(transaction, &part, id)?.into_iter();
        spans.extend(styles.filter_map(|(span, style)| has_id(style, id).then_some(span)));
    }
    Ok(spans)
}

/// What used the style takes the one that it was based on.
fn delete(transaction: &mut Transaction, id: &str) -> Result<(), Error> {
    let styles = Styles::of(transaction.document())?;
    let base = styles.get(id).and_then(|style| style.value_of("basedOn"));
    let heir = base
        .filter(|base| styles.get(base).is_some())
        .map(String::from);
    drop(styles);
    let own = defining(transaction, id)?;
    transaction.remove(&own)?;

    let mut users = transaction.document().text_parts()?;
    for kind in ["styles", SECOND_COPY, "numbering", "settings"] {
        users.extend(parts::related(transaction, kind)?);
    }
    for part in users {
        transaction.load(&part)?;
        for span in landmarks::find(transaction, &part, [Landmark::StyleUse(id.to_owned())])?
            .iter()
            .rev()
        {
            // A linked style, or a level of a list, belongs to this style alone.
            let reference = transaction.first(span)?;
            let is_inherited =
                !reference.is(Ns::W, "link") && !transaction.parent(span)?.is(Ns::W, "lvl");
            let heir = heir.as_ref().filter(|_| is_inherited);
            let new = heir.map(|heir| Xml::from(reference).val(heir));
            transaction.rewrite(span, Vec::from_iter(new))?;
        }
    }
    Ok(())
}
