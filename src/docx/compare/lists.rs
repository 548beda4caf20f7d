//! Finds the lists that both versions have. Word gives lists new ids when it saves.

use std::collections::{BTreeMap, HashMap};

use super::align::plain_text;
use super::version::Version;
use crate::Error;
use crate::wml::numbering::{LEVELS, Numbering, list_of};
use crate::xml::Ns;

/// Each style and paragraph that names a list, by its name or its text, with that list.
fn members(version: &Version) -> Result<Vec<(String, i64)>, Error> {
    let styles = version
        .styles
        .all()
        .filter_map(|style| Some((style.value_of("name")?.to_lowercase(), list_of(style)?)));
    let mut members = Vec::from_iter(styles);
    for (_, part) in version.document.story_parts()? {
        let mut pending = vec![version.document.package.root(part)?];
        while let Some(element) = pending.pop() {
            if !element.is(Ns::W, "p") {
                pending.extend(element.children().iter().rev());
            } else if let Some(list) = list_of(element) {
                members.push((plain_text(element), list));
            }
        }
    }
    Ok(members)
}

/// The new id of each of the old version's lists that looks and counts as it did.
pub fn counterparts(old: &Version, new: &Version) -> Result<BTreeMap<i64, i64>, Error> {
    let roots =
        (old.document.related_root("numbering")?).zip(new.document.related_root("numbering")?);
    let Some((old_root, new_root)) = roots else {
        return Ok(BTreeMap::new());
    };
    let ids = old_root
        .children()
        .iter()
        .filter_map(|list| list.w_number("numId"));
    let same_ids = ids.map(|id| (id, id));
    if old_root.source() == new_root.source() {
        return Ok(same_ids.collect());
    }
    let mut lists_by_text: HashMap<String, Vec<i64>> = HashMap::new();
    for (text, list) in members(new)?.into_iter().rev() {
        lists_by_text.entry(text).or_default().push(list);
    }
    let mut votes: BTreeMap<(i64, i64), usize> = BTreeMap::new();
    for (text, list) in members(old)? {
        if let Some(other) = lists_by_text.get_mut(&text).and_then(Vec::pop) {
            *votes.entry((list, other)).or_default() += 1;
        }
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));

    let earlier = Numbering::of(old.document, &old.styles)?;
    let later = Numbering::of(new.document, &new.styles)?;
    let look = |version: &Version, numbering: &Numbering, id| {
        let level = |level| numbering.level(id, level).map(|own| version.digest(own));
        Vec::from_iter((0..LEVELS).map(|at| (level(at), numbering.start(id, at))))
    };
    let (mut found, mut taken) = (BTreeMap::new(), HashMap::new());
    // Lists that share a definition share their counters, and must do so in both versions.
    let (mut forward, mut back) = (HashMap::new(), HashMap::new());
    for (from, to) in votes.into_iter().map(|(pair, _)| pair).chain(same_ids) {
        if let Some((own, other)) = earlier.definition_id(from).zip(later.definition_id(to))
            && !found.contains_key(&from)
            && !taken.contains_key(&to)
            && forward.get(&own).is_none_or(|known| *known == other)
            && back.get(&other).is_none_or(|known| *known == own)
            && look(old, &earlier, from) == look(new, &later, to)
        {
            found.insert(from, to);
            taken.insert(to, from);
            forward.insert(own, other);
            back.insert(other, own);
        }
    }
    Ok(found)
}
