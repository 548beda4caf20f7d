//! A copy whose bound controls store the data that they show.

use crate::edit::guard::bound_data::refresh;
use crate::{Document, Error};

impl Document {
    /// Word looks up the data of a bound control. Other programs show its stored text, so they need
    /// this copy.
    pub fn with_bound_data(&self) -> Result<Document, Error> {
        self.edited_copy(|transaction| refresh(transaction).map(drop))
    }
}
