//! The operations of `edit`, in forms that reach a model through every client.
//!
//! A schema with an alternative for each operation is too long for Codex, which cuts one of over
//! 5,000 bytes down to `{}`. So the schema lists the fields of all operations once, the tool's
//! description says which operation takes which, and the tool `help` explains them. All three
//! follow from [`Op`].

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::schema;
use crate::protocol::{Op, Place};

const TAG: &str = "op";

struct Operation {
    name: String,
    about: String,
    has_place: bool,
    /// These exclude the tag and the fields of the place.
    fields: JsonObject,
}

pub struct Operations {
    place: JsonObject,
    all: Vec<Operation>,
}

fn fields_of(schema: &Value) -> JsonObject {
    let fields = schema["properties"].as_object();
    fields.cloned().unwrap_or_default()
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

impl Default for Operations {
    fn default() -> Self {
        let place = fields_of(&schema::of::<Place>().into());
        // A struct without a comment takes that of the one which is flattened into it.
        let about_place = schemars::schema_for!(Place).to_value();
        let about_place = description(&about_place).replace('`', "");
        let operation = |variant: &Value| {
            let mut fields = fields_of(variant);
            let tag = fields.shift_remove(TAG).unwrap_or_default();
            let has_place = place.keys().all(|name| fields.contains_key(name));
            fields.retain(|name, _| !(has_place && place.contains_key(name)));
            Operation {
                name: tag["enum"][0].as_str().unwrap_or_default().to_owned(),
                about: description(variant).replace(&about_place, ""),
                has_place,
                fields,
            }
        };
        let whole = Value::from(schema::of::<Op>());
        let variants = whole["anyOf"].as_array().into_iter().flatten();
        let all = variants.map(operation).collect();
        Self { place, all }
    }
}

impl Operations {
    /// Returns the schema of one object that any operation fits.
    pub fn schema(&self) -> Value {
        let names = Vec::from_iter(self.all.iter().map(|operation| &operation.name));
        let mut fields = JsonObject::new();
        fields.insert(TAG.into(), json!({"type": "string", "enum": names}));
        let own = self.all.iter().flat_map(|operation| &operation.fields);
        for (name, field) in self.place.iter().chain(own) {
            let field = schema::undescribed(field.clone());
            match fields.get_mut(name) {
                Some(earlier) => widen(earlier, field),
                None => drop(fields.insert(name.clone(), field)),
            }
        }
        json!({"type": "object", "properties": fields, "required": [TAG]})
    }

    /// Returns a line for each operation, with its fields and the first sentence about it.
    pub fn summary(&self) -> String {
        let place = Vec::from_iter(self.place.keys().map(String::as_str));
        let mut text = format!("@ is a place: {}\n", place.join(" "));
        for operation in &self.all {
            let place = operation.has_place.then_some("@").into_iter();
            let fields = place.chain(operation.fields.keys().map(String::as_str));
            let about = operation.about.split(". ").next().unwrap_or_default();
            let line = format!(
                "{}({}) {}",
                operation.name,
                Vec::from_iter(fields).join(" "),
                about.trim_end_matches('.')
            );
            text.extend([line.trim_end(), "\n"]);
        }
        text
    }

    /// Returns all that the types say about each operation and each field.
    pub fn reference(&self) -> String {
        let mut reference = Reference::default();
        reference.text += "A place (@)\n";
        reference.fields(&self.place, 1);
        for operation in &self.all {
            let place = if operation.has_place { " @" } else { "" };
            let line = format!("{}{place}: {}", operation.name, operation.about);
            reference.text += line.trim_end_matches([':', ' ']);
            reference.text.push('\n');
            reference.fields(&operation.fields, 1);
        }
        reference.text
    }
}

/// Makes the schema of a field fit what another operation means by the same name.
fn widen(schema: &mut Value, other: Value) {
    if *schema == other {
        return;
    }
    if schema["type"] == "string" && other["type"] == "string" {
        match (schema["enum"].as_array(), other["enum"].as_array()) {
            (Some(own), Some(more)) => {
                let added = more.iter().filter(|choice| !own.contains(choice));
                schema["enum"] = own.iter().chain(added).cloned().collect();
            }
            _ => *schema = json!({"type": "string"}),
        }
        return;
    }
    match schema.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(choices) if choices.contains(&other) => {}
        Some(choices) => choices.push(other),
        None => *schema = json!({"anyOf": [schema.take(), other]}),
    }
}

#[derive(Default)]
struct Reference {
    text: String,
    /// The objects whose fields have been listed. Several operations take a `format`.
    listed: Vec<JsonObject>,
}

impl Reference {
    fn fields(&mut self, fields: &JsonObject, depth: usize) {
        for (name, field) in fields {
            let indent = "  ".repeat(depth);
            let line = format!("{indent}{name} ({}) {}", kind(field), description(field));
            self.text.extend([line.trim_end(), "\n"]);
            let inner = fields_of(field);
            if !self.listed.contains(&inner) {
                self.fields(&inner, depth + 1);
                self.listed.push(inner);
            }
        }
    }
}

/// Names a field's type briefly, such as `string`, `left|right` or `[[string]]`.
fn kind(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return Vec::from_iter(choices.iter().filter_map(Value::as_str)).join("|");
    }
    match schema["type"].as_str() {
        Some("array") => format!("[{}]", kind(&schema["items"])),
        name => name.unwrap_or("any").to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_operations_share_takes_the_values_of_each() {
        let widened = |mut own: Value, other: Value| {
            widen(&mut own, other);
            own
        };
        let choices = |names: &[&str]| json!({"type": "string", "enum": names});
        let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
        assert_eq!(
            widened(choices(&["a", "b"]), choices(&["b", "c"])),
            choices(&["a", "b", "c"])
        );
        assert_eq!(widened(choices(&["a"]), text.clone()), text);
        let either = widened(text.clone(), number.clone());
        assert_eq!(either, json!({"anyOf": [text, number]}));
        assert_eq!(widened(either.clone(), number), either);
    }
}
