//! A payload's options, for front ends that get them as names and texts: flags, form fields and
//! settings. They are read from the payload's schema, so no front end lists them.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Mutex;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Code, Error};

/// The fields that say how a file travels, which is the front end's business and not its user's.
pub const TRANSPORT: [&str; 7] = [
    "documents",
    "base64",
    "reference",
    "name",
    "split",
    "inline",
    "keep",
];
/// The fields that each front end obtains in a way of its own.
const SUPPLIED: [&str; 5] = ["format", "password", "images", "data", "attachments"];
/// A command line and the configuration are for every user to see, so they name a file for these.
const SECRETS: [&str; 2] = ["open_password", "owner_password"];

macro_rules! names {
    ({} $($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// The fields that say what kind of PDF a file is.
        pub const PDF: &[&str] = &[$(stringify!($field)),*];
    };
}
with_fields! { [pdf] names {} }

/// Options by their names in the protocol.
pub type Values = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    pub name: String,
    pub help: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Number,
    Choice(Vec<String>),
    Text,
}

pub trait Options: Default + Serialize + DeserializeOwned + JsonSchema + 'static {
    fn specs() -> Vec<Spec> {
        // Making a schema takes longer than most requests do.
        static KNOWN: Mutex<BTreeMap<TypeId, Vec<Spec>>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().expect("no holder panics");
        let specs = known.entry(TypeId::of::<Self>());
        specs.or_insert_with(specs_of::<Self>).clone()
    }

    /// The options that are not at their defaults.
    fn values(&self) -> Values {
        let fields = serde_json::to_value(self).expect("payloads are plain data");
        let given = |spec: Spec| Some((spec.name.clone(), fields.get(&spec.name)?.clone()));
        Self::specs().into_iter().filter_map(given).collect()
    }

    /// The default payload with these options set.
    fn from_values(values: Values) -> Result<Self, Error> {
        Self::default().with_values(values)
    }

    fn with_values(self, values: Values) -> Result<Self, Error> {
        let mut payload = self;
        // One at a time, so that a mistake has its name even in a flattened struct.
        for (name, value) in values {
            let mut fields = serde_json::to_value(payload).expect("payloads are plain data");
            fields[&name] = value;
            payload = serde_json::from_value(fields).map_err(|cause| {
                let message = format!("{:.800}", cause.to_string());
                Code::InvalidRequest.error(message).in_field(name)
            })?;
        }
        Ok(payload)
    }
}

impl<T: Default + Serialize + DeserializeOwned + JsonSchema + 'static> Options for T {}

fn specs_of<T: JsonSchema>() -> Vec<Spec> {
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let fields = schema.get("properties").and_then(Value::as_object);
    (fields.into_iter().flatten())
        .filter(|(name, _)| !TRANSPORT.contains(&&***name) && !SUPPLIED.contains(&&***name))
        .map(|(name, field)| Spec {
            name: name.clone(),
            help: (field["description"].as_str().unwrap_or_default()).replace('\n', " "),
            kind: Kind::of(field),
        })
        .collect()
}

impl Spec {
    /// The option's name as a flag or a setting.
    pub fn kebab_name(&self) -> String {
        let ending = if self.is_in_file() { "-file" } else { "" };
        self.name.replace('_', "-") + ending
    }

    pub fn is_secret(&self) -> bool {
        SECRETS.contains(&&*self.name)
    }

    /// Whether a flag or a setting gives the name of a file that holds it.
    pub fn is_in_file(&self) -> bool {
        self.is_secret() || self.name == "factur_x"
    }

    /// The value that such a file holds. A secret is its first line.
    pub fn value_in_file(&self, content: &str) -> Value {
        let content = content.trim_start_matches('\u{feff}');
        if self.is_secret() {
            return content.lines().next().unwrap_or_default().into();
        }
        content.into()
    }

    /// The value that `text` stands for, in any letter case. Text of the wrong kind stays text,
    /// for [`Options::from_values`] to refuse.
    pub fn value_of(&self, text: &str) -> Value {
        let word = text.trim().to_ascii_lowercase();
        match self.kind {
            Kind::Switch => word.parse::<bool>().map_or(word.into(), Value::Bool),
            Kind::Number => word.parse().map_or(word.into(), Value::Number),
            Kind::Choice(_) => word.into(),
            Kind::Text => text.into(),
        }
    }
}

impl Kind {
    fn of(schema: &Value) -> Self {
        let types = keyword(schema, "type");
        let choices = [keyword(schema, "enum"), keyword(schema, "const")].concat();
        if types.contains(&"boolean") {
            Self::Switch
        } else if types.contains(&"integer") || types.contains(&"number") {
            Self::Number
        } else if choices.is_empty() {
            Self::Text
        } else {
            Self::Choice(choices.into_iter().map(str::to_owned).collect())
        }
    }
}

/// The texts under `key` in a schema and in its alternatives.
fn keyword<'a>(schema: &'a Value, key: &str) -> Vec<&'a str> {
    let items = |key: &str| match &schema[key] {
        Value::Array(items) => &items[..],
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    let alternatives = items("anyOf").iter().chain(items("oneOf"));
    let own = items(key).iter().filter_map(Value::as_str);
    (own.chain(alternatives.flat_map(|inner| keyword(inner, key)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{DateOrder, Export, Merge};

    fn set<T: Options>(name: &str, text: &str) -> Result<T, Error> {
        let spec = T::specs().into_iter().find(|it| it.name == name).unwrap();
        T::from_values(Values::from_iter([(name.into(), spec.value_of(text))]))
    }

    #[test]
    fn each_kind_of_option_is_read_from_text() {
        assert_eq!(set::<Export>("dpi", " 72").unwrap().dpi, Some(72));
        assert_eq!(
            set::<Export>("markup", "False").unwrap().markup,
            Some(false)
        );
        assert_eq!(set::<Export>("pages", "2").unwrap().pages, "2".parse().ok());
        let merge: Merge = set("date_order", "DMY").unwrap();
        assert_eq!(merge.options.date_order, Some(DateOrder::Dmy));
    }

    #[test]
    fn a_merge_takes_the_options_of_an_export_that_it_has_and_refuses_the_rest() {
        let export: Export = set("renderer", "builtin").unwrap();
        let merge = Merge::default().with_export(&export).unwrap();
        assert_eq!(merge.renderer, export.renderer);
        let refused = Merge::default().with_export(&set("pages", "1").unwrap());
        assert_eq!(refused.unwrap_err().path.as_deref(), Some("export.pages"));
    }

    #[test]
    fn a_wrong_value_names_its_option() {
        for (name, text) in [("blanks", "yes"), ("decimal", "dot"), ("renderer", "")] {
            let error = set::<Merge>(name, text).unwrap_err();
            assert_eq!(error.path.as_deref(), Some(name));
        }
    }
}
