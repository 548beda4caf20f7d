//! The protocol's types as the named schemas of an OpenAPI document.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::http::rest::routes::Describe;
use crate::protocol::options::Values;

const PLACE: &str = "/components/schemas";

/// A field with a default may be left out of a request and yet always be in a reply, so the two
/// directions have a generator each.
pub struct Schemas {
    requests: SchemaGenerator,
    replies: SchemaGenerator,
    named: Values,
}

impl Schemas {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = PLACE.into());
        Self {
            requests: settings.clone().for_deserialize().into_generator(),
            replies: settings.for_serialize().into_generator(),
            named: Values::new(),
        }
    }

    pub fn of_request(&mut self, describe: Describe) -> Value {
        tidy(describe(&mut self.requests).to_value())
    }

    pub fn of_reply(&mut self, describe: Describe) -> Value {
        tidy(describe(&mut self.replies).to_value())
    }

    pub fn reference<T: JsonSchema>(&mut self) -> Value {
        self.of_reply(SchemaGenerator::subschema_for::<T>)
    }

    /// Registers a schema under a name, and returns a reference to it.
    pub fn name(&mut self, name: String, schema: Value) -> Value {
        let reference = json!({"$ref": format!("#{PLACE}/{name}")});
        let earlier = self.named.insert(name.clone(), schema);
        debug_assert!(
            earlier.is_none_or(|earlier| earlier == self.named[&name]),
            "two types are named {name}; give one `#[schemars(rename)]`"
        );
        reference
    }

    pub fn finish(mut self) -> Values {
        let requests = self.requests.take_definitions(false);
        for (name, schema) in requests
            .into_iter()
            .chain(self.replies.take_definitions(false))
        {
            let mut schema = tidy(schema);
            if name == "Op" {
                self.name_operations(&mut schema);
            }
            self.name(name, schema);
        }
        self.named.sort_keys();
        self.named
    }

    /// Names each operation's schema, so that generators of code call them `InsertOp` and
    /// `ReplaceOp`, and not `Op1` and `Op2`.
    fn name_operations(&mut self, all: &mut Value) {
        let mut mapping = Values::new();
        for choice in all["oneOf"].as_array_mut().into_iter().flatten() {
            let tag = choice["properties"]["op"]["const"].as_str();
            let tag = tag.expect("an operation has a tag").to_owned();
            *choice = self.name(format!("{}Op", type_name(&tag)), choice.take());
            mapping.insert(tag, choice["$ref"].clone());
        }
        all["discriminator"] = json!({"propertyName": "op", "mapping": mapping});
    }
}

/// `update_fields` gives `UpdateFields`.
pub fn type_name(name: &str) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    name.split('_').map(capitalised).collect()
}

/// Takes out `default`, for which generators of TypeScript would make a field a required one, and
/// what is Rust's: unsigned formats, and the links of comments.
fn tidy(mut schema: Value) -> Value {
    let mut each = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("default");
        if (schema.get("format").and_then(Value::as_str)).is_some_and(|it| it.starts_with("uint")) {
            schema.remove("format");
        }
        let text = schema.remove("description");
        let text = text.as_ref().and_then(Value::as_str).unwrap_or_default();
        if !text.is_empty() {
            let text = text
                .replace('\n', " ")
                .replace("[`", "`")
                .replace("`]", "`");
            schema.insert("description".into(), text.into());
        }
    });
    if let Ok(schema) = <&mut Schema>::try_from(&mut schema) {
        each.transform(schema);
    }
    schema
}

/// Takes null out of a field's schema, since neither a query nor a form can hold it.
pub fn without_null(mut field: Value) -> Value {
    if let Some(types) = field["type"].as_array() {
        field["type"] = types[0].clone();
    }
    if let Some([only, null]) = field["anyOf"].as_array().map(Vec::as_slice)
        && null["type"] == "null"
    {
        let mut only = only.clone();
        if let Some(description) = field.get("description") {
            only["description"] = description.clone();
        }
        return only;
    }
    field
}
