//! Records changes of formatting, in the stories and in the styles.

use std::collections::BTreeSet;

use super::version::Version;
use super::{Comparer, drafts};
use crate::Error;
use crate::wml::revisions::is_beside_formatting;
use crate::wml::settings::Settings;
use crate::wml::styles::StyleKind;
use crate::xml::{Element, Ns, Xml, w};

/// The element that records a change to properties of this name (ECMA-376 17.13.5).
fn record_tag(tag: &str) -> &'static str {
    match tag {
        "pPr" => "pPrChange",
        "tblPr" => "tblPrChange",
        "tblPrEx" => "tblPrExChange",
        "tblGrid" => "tblGridChange",
        "trPr" => "trPrChange",
        "tcPr" => "tcPrChange",
        "sectPr" => "sectPrChange",
        _ => "rPrChange",
    }
}

/// What a style says that no tracked change can record: its base, and digests of its table formatting.
fn untracked(version: &Version, style: &Element) -> (Option<String>, Vec<u64>) {
    let base = version.styles.name(Some(style), "basedOn");
    let layers = style.children().iter();
    let layers = layers.filter(|it| matches!(it.local(), "tblPr" | "trPr" | "tcPr" | "tblStylePr"));
    (
        base.map(|name| name.to_lowercase()),
        layers.map(|it| version.digest(it)).collect(),
    )
}

/// A digest of the default formatting, and whether even pages have their own headers and footers.
fn settings(version: &Version) -> Result<(Option<u64>, bool), Error> {
    let styles = version.document.related_root("styles")?;
    let defaults = styles.and_then(|root| root.w("docDefaults"));
    let root = version
        .document
        .related_root("settings")
        .unwrap_or_default();
    let has_even_pages = Settings { root }.is_on("evenAndOddHeaders");
    Ok((defaults.map(|it| version.digest(it)), has_even_pages))
}

impl<'a> Comparer<'a, '_> {
    /// The new properties, with a record of the old ones if those differ.
    pub(super) fn revised(
        &mut self,
        tag: &'static str,
        old: Option<&Element>,
        new: Option<&Element>,
    ) -> Result<Option<Xml>, Error> {
        if self.old.format(old) == self.new.format(new) {
            return Ok(new.map(Xml::from));
        }
        let former = old.into_iter().flat_map(Element::children);
        let former = former.filter(|child| !is_beside_formatting(child.local()));
        let former = w(tag).children(self.carry(drafts(former))?);
        let mut record = self.transaction.revision(record_tag(tag));
        if tag == "tblGrid" {
            record.unset(&["author", "date"]);
        }
        let mut properties = new.map_or_else(|| w(tag), Xml::from);
        properties.nodes_mut().push(record.child(former));
        Ok(Some(properties))
    }

    /// Records the changes to the styles that are in use. Returns warnings of what it cannot.
    pub(super) fn styles(&mut self) -> Result<Vec<String>, Error> {
        let mut lost = Vec::new();
        if settings(&self.old)? != settings(&self.new)? {
            lost.push("the default formatting or the use of even pages' headers".to_owned());
        }
        let old = self.old.document.related_part("styles")?;
        if let Some((old, new)) = old.zip(self.new.document.related_part("styles")?) {
            let root = self.new.document.package.root(new)?;
            let styles =
                self.in_parts((old, new, new), |this| this.revised_styles(root, &mut lost))?;
            self.fill(new, styles)?;
        }
        let warning = |what| format!("the versions also differ in {what}, which cannot be tracked");
        Ok(lost.into_iter().map(warning).collect())
    }

    fn revised_styles(
        &mut self,
        root: &'a Element,
        lost: &mut Vec<String>,
    ) -> Result<Vec<Xml>, Error> {
        let styles = self.new.styles.clone();
        let named = Vec::from_iter(self.new.used_styles.take().iter().map(|id| styles.get(id)));
        let applied = named
            .into_iter()
            .chain([styles.default_of(StyleKind::Paragraph)]);
        let used = applied.flat_map(|style| styles.ancestry(style));
        let used = BTreeSet::from_iter(used.filter_map(|style| style.w_attribute("styleId")));
        let mut nodes = drafts(root.children());
        for (new, node) in root.children().iter().zip(&mut nodes) {
            let is_used = new.is(Ns::W, "style")
                && new
                    .w_attribute("styleId")
                    .is_some_and(|id| used.contains(&id));
            if let Some((kind, name)) = StyleKind::of(new).zip(new.value_of("name"))
                && is_used
                && let Some(id) = self.old.styles.id_of(kind, &name)
                && let Some(old) = self.old.styles.get(&id)
            {
                for tag in ["pPr", "rPr"] {
                    if self.old.format(old.w(tag)) != self.new.format(new.w(tag))
                        && let Some(properties) = self.revised(tag, old.w(tag), new.w(tag))?
                    {
                        node.put(properties);
                    }
                }
                if untracked(&self.old, old) != untracked(&self.new, new) {
                    lost.push(format!(
                        "the base or the table formatting of the style {name:?}"
                    ));
                }
            }
        }
        Ok(nodes)
    }
}
