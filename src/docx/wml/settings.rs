//! The settings that hold for a whole document.

use super::units::Points;
use crate::xml::{Element, Ns};

#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    pub root: Option<&'a Element>,
}

impl<'a> Settings<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Element> {
        self.root?.w(name)
    }

    /// An on/off setting, such as `evenAndOddHeaders`.
    pub fn is_on(&self, name: &str) -> bool {
        self.root.and_then(|root| root.switch(name)) == Some(true)
    }

    /// An on/off compatibility option, such as `doNotExpandShiftReturn`.
    pub fn compat(&self, name: &str) -> bool {
        self.get("compat").and_then(|compat| compat.switch(name)) == Some(true)
    }

    /// A numeric `w:compatSetting` ([MS-DOCX] 2.3).
    fn compat_setting(&self, name: &str) -> Option<i64> {
        let mut all = self.get("compat")?.children_named(Ns::W, "compatSetting");
        let found = all.find(|setting| setting.w_attribute("name").as_deref() == Some(name));
        found?.w_number("val")
    }

    /// The version of Word whose layout applies: 15 from Word 2013 on, and 12 where none is given.
    pub fn compatibility_mode(&self) -> i64 {
        self.compat_setting("compatibilityMode").unwrap_or(12)
    }

    /// The distance between automatic tab stops (ECMA-376 17.15.1.25).
    pub fn default_tab(&self) -> Points {
        let given = self.get("defaultTabStop").and_then(|it| it.w_points("val"));
        given.unwrap_or(36.0)
    }
}
