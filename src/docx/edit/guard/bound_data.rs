//! Keeps bound controls and their data in step, as Word does: an edit of a control changes its data,
//! and a change of the data changes every control that is bound to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::edit::transaction::touched::Touched;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::controls::fill::{fill, unbind};
use crate::wml::controls::{self, Binding, Control, Data, Datum};
use crate::wml::runs::run_content;
use crate::xml::with_value;
use crate::xml::{Element, Identity, Xml};
use crate::{Document, Error};

/// Each control that was given its data, as it is now and as it was stored, by the identity of the first.
pub type Refreshed = HashMap<Identity, (Element, Element)>;

pub fn has_bound_controls(document: &Document) -> Result<bool, Error> {
    let all = controls::all(document)?;
    Ok(all
        .iter()
        .any(|located| located.control().binding().is_some()))
}

/// Gives the refreshed controls that no operation has changed the bytes that they had.
pub fn restore(transaction: &mut Transaction, refreshed: &Refreshed) -> Result<(), Error> {
    if refreshed.is_empty() {
        return Ok(());
    }
    for located in controls::all(transaction.document())?.into_iter().rev() {
        if let Some((_, stored)) = refreshed.get(&located.element.identity()) {
            transaction.rewrite(&Span::of(&located.part, &located.path), vec![stored.into()])?;
        }
    }
    Ok(())
}

/// The bound controls as they were before an operation.
pub struct Bound {
    /// The texts that the controls of each binding showed.
    texts: BTreeMap<Binding, HashSet<String>>,
}

impl Bound {
    /// Gives nothing if the operation has changed neither a bound control nor any data.
    pub fn before(document: &Document, touched: &Touched) -> Result<Option<Self>, Error> {
        let changed = touched
            .controls
            .iter()
            .filter_map(|versions| versions.before.as_ref());
        if !touched.has_data
            && changed
                .clone()
                .all(|control| Control(control).binding().is_none())
        {
            return Ok(None);
        }
        let all = controls::all(document)?;
        let unchanged = (all.iter().map(|located| &located.element))
            .filter(|control| !touched.has_changed(control));
        let mut texts = BTreeMap::<_, HashSet<_>>::new();
        for control in unchanged.chain(changed).map(Control) {
            if let Some(binding) = control.binding() {
                texts.entry(binding).or_default().insert(control.text());
            }
        }
        Ok(Some(Self { texts }))
    }

    /// Brings the data and the other controls into step with what the operation has done.
    pub fn settle(self, transaction: &mut Transaction) -> Result<(), Error> {
        self.unbind_detached(transaction)?;
        for (datum, value) in self.new_values(transaction.document())? {
            write(transaction, &datum, &value)?;
        }
        refresh(transaction).map(drop)
    }

    fn is_edited(&self, control: Control) -> bool {
        let earlier = control.binding().and_then(|it| self.texts.get(&it));
        earlier.is_some_and(|texts| !texts.contains(&control.text()))
    }

    /// Frees each edited control whose data cannot take the edit, or Word would undo that.
    fn unbind_detached(&self, transaction: &mut Transaction) -> Result<(), Error> {
        let data = Data::new(transaction.document());
        let mut detached = controls::all(transaction.document())?;
        detached.retain(|located| {
            let control = located.control();
            self.is_edited(control) && data.text_datum(control).is_none()
        });
        detached.iter().rev().try_for_each(|located| {
            transaction.modify(&located.part, &located.path, |_, control| {
                unbind(control);
                Ok(())
            })
        })
    }

    fn new_values(&self, document: &Document) -> Result<Vec<(Datum, String)>, Error> {
        let data = Data::new(document);
        let (mut values, mut in_use, mut edited) = (Vec::new(), HashSet::new(), HashSet::new());
        for located in controls::all(document)? {
            let control = located.control();
            let Some(datum) = control.binding().and_then(|binding| data.datum(&binding)) else {
                continue;
            };
            if self.is_edited(control) && edited.insert(datum.clone()) {
                values.push((datum.clone(), control.value_for(&control.text())));
            }
            in_use.insert(datum);
        }
        // Nobody would see that the value of a deleted control is still in the file. A property
        // is the document's own, and stays.
        for datum in self.texts.keys().filter_map(|binding| data.datum(binding)) {
            if !datum.is_property && in_use.insert(datum.clone()) {
                values.push((datum, String::new()));
            }
        }
        Ok(values)
    }
}

pub fn write(transaction: &mut Transaction, datum: &Datum, value: &str) -> Result<(), Error> {
    if datum.value == value {
        return Ok(());
    }
    transaction.load(&datum.part)?;
    let span = Span::of(&datum.part, &datum.path);
    let (parent, old) = (transaction.parent(&span)?, &transaction.elements(&span)?[0]);
    let new = with_value(old, parent, datum.attribute.as_deref(), value)?;
    transaction.rewrite(&span, vec![Xml::from(&new)])
}

/// Gives each outdated control what its data says.
pub fn refresh(transaction: &mut Transaction) -> Result<Refreshed, Error> {
    let data = Data::new(transaction.document());
    let all = controls::all(transaction.document())?.into_iter();
    let outdated = all.filter_map(|located| Some((data.outdated(located.control())?, located)));
    let mut refreshed = Refreshed::new();
    for (shown, located) in Vec::from_iter(outdated).into_iter().rev() {
        transaction.modify(&located.part, &located.path, |_, control| {
            fill(control, run_content(&shown.text), shown.state);
            Ok(())
        })?;
        let new = transaction.element(&located.part, &located.path)?.clone();
        refreshed.insert(new.identity(), (new, located.element));
    }
    Ok(refreshed)
}
