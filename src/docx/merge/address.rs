//! `ADDRESSBLOCK` and `GREETINGLINE` (ECMA-376 17.16.5.1 and 24), which put a name and an address
//! together from whichever of their parts a record has.

use std::sync::LazyLock;

use regex::Regex;

use super::number::shown;
use super::record::{Find, fold};
use super::setup::Setup;
use crate::wml::fields::Instruction;

const DEFAULT_ADDRESS: &str = "<<_TITLE0_ >><<_FIRST0_>><< _LAST0_>><< _SUFFIX0_>>\n<<_COMPANY_\n>>\
    <<_STREET1_\n>><<_STREET2_\n>><<_CITY_>><<, _STATE_>><< _POSTAL_>><<\n_COUNTRY_>>";
const DEFAULT_GREETING: &str = "<<_BEFORE_ Dear >><<_TITLE0_>><< _LAST0_>><<_AFTER_ ,>>";

/// A placeholder, Word's name for its field, and the other names that such a column goes by.
#[rustfmt::skip]
const FIELDS: [(&str, &str, &str); 21] = [
    ("TITLE0", "Courtesy Title", "Title,Salutation,Prefix"),
    ("FIRST0", "First Name", "First,Given Name,Forename,FName"),
    ("MIDDLE0", "Middle Name", "Middle"),
    ("LAST0", "Last Name", "Last,Surname,Family Name,LName"),
    ("SUFFIX0", "Suffix", ""),
    ("NICK0", "Nickname", ""),
    ("TITLE1", "Spouse Courtesy Title", "Spouse Title"),
    ("FIRST1", "Spouse First Name", "Spouse"),
    ("MIDDLE1", "Spouse Middle Name", ""),
    ("LAST1", "Spouse Last Name", ""),
    ("SUFFIX1", "Spouse Suffix", ""),
    ("NICK1", "Spouse Nickname", ""),
    ("COMPANY", "Company", "Company Name,Organization,Organisation"),
    ("DEPARTMENT", "Department", ""),
    ("STREET1", "Address 1", "Address Line 1,Address,Street,Street 1,Street Address"),
    ("STREET2", "Address 2", "Address Line 2,Street 2"),
    ("STREET3", "Address 3", "Address Line 3,Street 3"),
    ("CITY", "City", "Town"),
    ("STATE", "State", "Province,County,Region"),
    ("POSTAL", "Postal Code", "ZIP Code,ZIP,Postcode"),
    ("COUNTRY", "Country or Region", "Country"),
];
/// The parts without which a letter does not arrive. If the column of one is not found, that is no
/// mere blank.
const ESSENTIAL: [&str; 3] = ["STREET1", "CITY", "POSTAL"];

/// `<<`, the text before a placeholder, its name, the text after it, and `>>`.
static GROUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?s)<<(.*?)_([A-Z0-9]+)_(.*?)>>").expect("the pattern is valid"));

enum Part {
    Text(String),
    /// A value with the texts around it, all of which are left out where the value is blank.
    Group(Group),
}

struct Group {
    placeholder: &'static str,
    /// The columns to look for. The first that the record has is used.
    columns: Vec<String>,
    is_required: bool,
    before: String,
    after: String,
}

pub struct Address {
    parts: Vec<Part>,
    /// What stands in place of a greeting where the name is blank.
    fallback: Option<String>,
    has_country: bool,
    /// The countries that go without saying, folded.
    home: Vec<String>,
}

impl Address {
    pub fn new(field: &Instruction, setup: &Setup) -> Result<Self, String> {
        let is_greeting = field.name == "GREETINGLINE";
        let default = if is_greeting {
            DEFAULT_GREETING
        } else {
            DEFAULT_ADDRESS
        };
        // In an attribute, Word writes the end of a line as `_x000d_`.
        let ends = ["_x000d_", "_x000D_", "_x000a_", "_x000A_", "\r", "\n"];
        let format = ends.iter().fold(
            field.value('f').unwrap_or(default).to_owned(),
            |format, end| format.replace(end, if is_greeting { "" } else { "\n" }),
        );
        let (mut parts, mut done) = (Vec::new(), 0);
        for found in GROUP.captures_iter(&format) {
            let (_, [before, placeholder, after]) = found.extract();
            parts.push(Part::Text(format[done..found.get_match().start()].into()));
            done = found.get_match().end();
            if matches!(placeholder, "BEFORE" | "AFTER") {
                parts.push(Part::Text(after.strip_prefix(' ').unwrap_or(after).into()));
                continue;
            }
            let known = FIELDS.iter().find(|known| known.0 == placeholder);
            let &(placeholder, name, others) = known
                .ok_or_else(|| format!("_{placeholder:.20}_ is no part of a name or an address"))?;
            let matched = setup.columns.get(&fold(name)).map(String::as_str);
            let columns = matched
                .into_iter()
                .chain([name])
                .chain(others.split_terminator(','));
            parts.push(Part::Group(Group {
                placeholder,
                columns: columns.map(str::to_owned).collect(),
                is_required: matched.is_some()
                    || setup.columns.is_empty() && ESSENTIAL.contains(&placeholder),
                before: before.into(),
                after: after.into(),
            }));
        }
        parts.push(Part::Text(format[done..].into()));
        let fallback = field
            .value('e')
            .or(field.value('c'))
            .unwrap_or("Dear Sir or Madam,");
        let home = field.values('e').filter(|_| field.value('c') != Some("1"));
        Ok(Self {
            parts,
            fallback: is_greeting.then(|| fallback.to_owned()),
            has_country: field.value('c') != Some("0"),
            home: home.map(fold).collect(),
        })
    }

    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.parts.iter().filter_map(|part| match part {
            Part::Group(group) => Some(group),
            Part::Text(_) => None,
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.groups().map(|group| &*group.columns[0])
    }

    /// The lines of the address for one record. With `blanks`, no column is required.
    pub fn lines(&self, find: &Find, blanks: bool) -> Result<Vec<String>, String> {
        let (mut text, mut has_column, mut has_name) = (String::new(), false, false);
        for part in &self.parts {
            let group = match part {
                Part::Text(own) => {
                    text += own;
                    continue;
                }
                Part::Group(group) => group,
            };
            let value = group.value(find)?;
            if value.is_none() && group.is_required && !blanks {
                return Err(group.absent());
            }
            has_column |= value.is_some();
            let value = value.unwrap_or_default();
            let is_home = || !self.has_country || self.home.contains(&fold(&value));
            if value.is_empty() || group.placeholder == "COUNTRY" && is_home() {
                continue;
            }
            has_name |= matches!(group.placeholder, "FIRST0" | "LAST0" | "NICK0" | "COMPANY");
            // A comma needs something before it on the line.
            let starts_line = text.is_empty() || text.ends_with('\n');
            let before = if starts_line { "" } else { &group.before };
            text.extend([before, &value, &group.after]);
        }
        if let Some(group) = self.groups().last().filter(|_| !has_column && !blanks) {
            return Err(group.absent());
        }
        let text = self
            .fallback
            .as_ref()
            .filter(|_| !has_name)
            .unwrap_or(&text);
        let tidy =
            |line: &str| Vec::from_iter(line.split(' ').filter(|word| !word.is_empty())).join(" ");
        Ok(text
            .lines()
            .map(tidy)
            .filter(|line| !line.is_empty())
            .collect())
    }
}

impl Group {
    fn value(&self, find: &Find) -> Result<Option<String>, String> {
        let first = |columns: &mut dyn Iterator<Item = &str>| {
            let found = columns.filter_map(|column| find(column).transpose()).next();
            Ok::<_, String>(
                found
                    .transpose()?
                    .map(|value| shown(&value).trim().to_owned()),
            )
        };
        let own = first(&mut self.columns.iter().map(String::as_str))?;
        // Someone without a nickname goes by the first name.
        if self.placeholder == "NICK0" && own.as_deref().is_none_or(str::is_empty) {
            let (_, name, others) = FIELDS[1];
            return Ok(first(&mut [name].into_iter().chain(others.split(',')))?.or(own));
        }
        Ok(own)
    }

    fn absent(&self) -> String {
        let column = &self.columns[0];
        format!(
            "there is no value for \"{column}\"; give a column that name, or set the option blanks"
        )
    }
}
