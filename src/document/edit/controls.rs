//! Frees an edited content control from its data or placeholder, which Word would put back.

use super::text_boxes::ancestors;
use super::transaction::{Span, Transaction};
use crate::document::Error;
use crate::document::xml::{Ns, Xml};

pub fn free(control: &mut Xml) {
    if let Some(properties) = control.w_mut("sdtPr") {
        let binds = |it: &Xml| {
            matches!(
                it.name(),
                (Ns::W | Ns::W15, "dataBinding" | "showingPlcHdr")
            )
        };
        properties.nodes_mut().retain(|it| !binds(it));
    }
}

/// Frees the controls around a span.
pub fn unbind(transaction: &mut Transaction, span: &Span) -> Result<(), Error> {
    let chain = ancestors(transaction, span)?;
    let controls: Vec<_> = (0..chain.len())
        .filter(|&it| chain[it].is(Ns::W, "sdt"))
        .collect();
    for depth in controls {
        transaction.modify(&span.part, &span.parent[..=depth], |_, control| {
            free(control);
            Ok(())
        })?;
    }
    Ok(())
}
