//! Makes a PDF from anywhere fit to be joined. Its catalogue does not come along, so whatever its
//! pages need from there is moved to them, or else the file is refused.

use std::collections::HashMap;

use lopdf::{Dictionary, Document, Object};

use super::{Joiner, entries_of};
use crate::protocol::{Code, Error, Export};

impl Joiner {
    /// Adds a PDF from any program, and returns the number of its pages. The metadata of `asked`
    /// take the place of the file's own.
    pub fn add_foreign(
        &mut self,
        position: u64,
        bytes: &[u8],
        asked: &Export,
    ) -> Result<usize, Error> {
        let damaged = |error: lopdf::Error| match error {
            lopdf::Error::IO(error) if error.raw_os_error().is_some() => {
                Code::StorageFailed.error(error)
            }
            _ => Code::InvalidDocument.error("it is no PDF, or it is damaged"),
        };
        let mut pdf = Document::load_mem(bytes).map_err(damaged)?;
        if let Some(obstacle) = obstacle(&pdf) {
            return Err(Code::Unsupported.error(format!("a PDF that {obstacle} cannot be joined")));
        }
        let page_count = pdf.page_iter().count();
        if page_count == 0 {
            return Err(Code::InvalidDocument.error("it has no page"));
        }
        detach(&mut pdf).map_err(damaged)?;
        describe(&mut pdf, asked);
        self.copy(position, pdf).map_err(damaged)?;
        Ok(page_count)
    }
}

/// What the file has that the joined file would lose.
fn obstacle(pdf: &Document) -> Option<&'static str> {
    if pdf.trailer.has(b"Encrypt") || pdf.was_encrypted() {
        return Some("is encrypted");
    }
    let entry = |path: &[&str]| {
        let mut object = pdf.trailer.get_deref(b"Root", pdf).ok()?;
        for key in path {
            object = object.as_dict().ok()?.get_deref(key.as_bytes(), pdf).ok()?;
        }
        Some(object)
    };
    let has = |path: &[&str]| {
        entry(path).is_some_and(|value| value.as_array().is_ok_and(|items| !items.is_empty()))
    };
    let base = entry(&["OCProperties", "D", "BaseState"]).and_then(|it| it.as_name().ok());
    if has(&["AcroForm", "Fields"]) {
        Some("has form fields or signatures")
    } else if has(&["Names", "EmbeddedFiles", "Names"]) || has(&["Names", "EmbeddedFiles", "Kids"])
    {
        Some("has attachments")
    } else if has(&["OCProperties", "D", "OFF"])
        || has(&["OCProperties", "D", "AS"])
        || base == Some(&b"OFF"[..])
    {
        Some("has hidden layers")
    } else {
        None
    }
}

/// Spells out each named destination (ISO 32000-1, 12.3.2.3) and each of the file's own kinds of
/// tag (14.7.3). Drops its claim to be PDF/A, which the other files need not meet.
fn detach(pdf: &mut Document) -> lopdf::Result<()> {
    let catalog = pdf.catalog()?;
    let child = |owner, key: &[u8]| pdf.get_dict_in_dict(owner, key).ok();
    let mut named = Vec::new();
    if let Some(names) = child(catalog, b"Names") {
        for (name, target) in entries_of(names, b"Dests", pdf)? {
            named.push((pdf.dereference(&name)?.1.as_str()?.to_vec(), target));
        }
    }
    let older = child(catalog, b"Dests").into_iter().flatten();
    named.extend(older.map(|(name, target)| (name.clone(), target.clone())));
    let explicit = |(name, target): (Vec<u8>, Object)| {
        let array = match pdf.dereference(&target).ok()?.1 {
            Object::Dictionary(holder) => holder.get_deref(b"D", pdf).ok()?,
            array => array,
        };
        // Whatever is nested in it could name it again, without end.
        let is_nested = |item: &Object| matches!(item, Object::Array(_) | Object::Dictionary(_));
        (!array.as_array().ok()?.iter().any(is_nested)).then(|| (name, array.clone()))
    };
    let destinations: HashMap<_, _> = named.into_iter().filter_map(explicit).collect();
    let roles = child(catalog, b"StructTreeRoot").and_then(|root| child(root, b"RoleMap"));
    let roles = roles.cloned().unwrap_or_default();

    let mut waiting = Vec::from_iter(pdf.objects.values_mut());
    while let Some(object) = waiting.pop() {
        match object {
            Object::Array(items) => waiting.extend(items),
            Object::Dictionary(entries) => {
                spell_out(entries, &destinations, &roles);
                waiting.extend(entries.iter_mut().map(|(_, value)| value));
            }
            _ => {}
        }
    }
    let catalog = pdf.catalog_mut()?;
    for key in ["AF", "Metadata", "Names"] {
        catalog.remove(key.as_bytes());
    }
    Ok(())
}

fn spell_out(
    entries: &mut Dictionary,
    destinations: &HashMap<Vec<u8>, Object>,
    roles: &Dictionary,
) {
    let kind = entries
        .get(b"S")
        .and_then(Object::as_name)
        .unwrap_or_default();
    let key = if kind == b"GoTo" { "D" } else { "Dest" };
    if let (Ok(role), true) = (roles.get(kind), entries.has(b"P")) {
        entries.set("S", role.clone());
    }
    if let Ok(Object::Name(name) | Object::String(name, _)) = entries.get(key.as_bytes())
        && let Some(destination) = destinations.get(name)
    {
        entries.set(key, destination.clone());
    }
}

/// Gives the file its metadata, but no producer. If the built-in renderer were named, the file's
/// fonts would be taken apart, and another program may have changed them since.
fn describe(pdf: &mut Document, asked: &Export) {
    let own = pdf.get_dict_in_dict(&pdf.trailer, b"Info").ok();
    let mut information = Dictionary::new();
    for (key, given) in [
        ("Title", &asked.title),
        ("Author", &asked.author),
        ("Subject", &asked.subject),
        ("Keywords", &asked.keywords),
    ] {
        let own = || own?.get(key.as_bytes()).ok().cloned();
        if let Some(value) = given.as_deref().map(lopdf::text_string).or_else(own) {
            information.set(key, value);
        }
    }
    let information = pdf.add_object(information);
    pdf.trailer.set("Info", information);
}
