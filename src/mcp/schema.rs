//! The schemas of the protocol's types, cut down to what a model needs, since it pays for every
//! token of them in every conversation. They have no `$ref` or `const`, and each value has a type:
//! Gemini's API refuses some references, and Codex drops what it is told of a value without one.

use std::collections::HashSet;

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde_json::{Value, json};

pub fn of<T: JsonSchema>() -> JsonObject {
    let mut root = into_object(schemars::schema_for!(T).to_value());
    let definitions = root.remove("$defs").map(into_object).unwrap_or_default();
    walk(&mut root, &mut |schema| simplify(schema, &definitions));
    // The tool has a description of its own.
    root.shift_remove("description");
    root.entry("properties").or_insert(json!({}));
    root
}

/// Joins the arguments of two schemas, and leaves out the `hidden` ones. Where both have a name,
/// that of `schema` wins. A description that occurs several times is kept only the first time.
pub fn join(mut schema: JsonObject, mut more: JsonObject, hidden: &[&str]) -> JsonObject {
    let own = property_names(&schema);
    if let Some(Value::Object(properties)) = more.get_mut("properties") {
        properties.retain(|name, _| !own.contains(name));
    }
    absorb(&mut schema, more);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| !hidden.contains(&name.as_str()));
    }
    let mut said = HashSet::new();
    walk(&mut schema, &mut |schema| {
        if (schema.get("description")).is_some_and(|text| !said.insert(text.to_string())) {
            schema.shift_remove("description");
        }
    });
    schema.insert("additionalProperties".into(), false.into());
    schema
}

/// A result explains itself, so its fields' types are enough.
pub fn bare(mut schema: JsonObject) -> JsonObject {
    schema.retain(|key, _| key == "type" || key == "properties");
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    let fields = properties.into_iter().flat_map(|it| it.values_mut());
    for field in fields.filter_map(Value::as_object_mut) {
        field.retain(|key, _| key == "type");
    }
    schema
}

pub fn undescribed(schema: Value) -> Value {
    let mut schema = into_object(schema);
    walk(&mut schema, &mut |schema| {
        schema.shift_remove("description");
    });
    schema.into()
}

pub fn property_names(schema: &JsonObject) -> Vec<String> {
    let properties = schema.get("properties").and_then(Value::as_object);
    properties
        .iter()
        .flat_map(|it| it.keys().cloned())
        .collect()
}

/// Visits a schema, then the schemas in it.
fn walk(schema: &mut JsonObject, visit: &mut impl FnMut(&mut JsonObject)) {
    visit(schema);
    for (key, value) in schema {
        let inner = match (key.as_str(), value) {
            ("properties", Value::Object(named)) => named.values_mut().collect(),
            ("anyOf", Value::Array(choices)) => choices.iter_mut().collect(),
            ("items" | "additionalProperties", schema) => vec![schema],
            _ => Vec::new(),
        };
        for schema in inner {
            // Some clients take only objects for schemas.
            if *schema == true {
                *schema = json!({});
            }
            if let Some(schema) = schema.as_object_mut() {
                walk(schema, visit);
            }
        }
    }
}

/// Null is left out everywhere: an absent field says the same.
fn simplify(schema: &mut JsonObject, definitions: &JsonObject) {
    let name = schema.get("$ref").and_then(Value::as_str);
    if let Some(definition) = name.and_then(|it| definitions.get(it.strip_prefix("#/$defs/")?)) {
        schema.shift_remove("$ref");
        absorb(schema, into_object(definition.clone()));
        return simplify(schema, definitions);
    }
    let choices = schema.shift_remove("oneOf");
    if let Some(Value::Array(mut choices)) = choices.or_else(|| schema.shift_remove("anyOf")) {
        choices.retain(|choice| choice["type"] != "null");
        if choices.len() == 1 {
            absorb(schema, into_object(choices.remove(0)));
            return simplify(schema, definitions);
        } else if choices.iter().all(|choice| choice["type"] == "string") {
            list_names(schema, &choices);
        } else {
            schema.insert("anyOf".into(), choices.into());
        }
    }
    if let Some(only) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let first = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".into(), first.into());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ").replace('`', "");
    }
    schema.retain(|key, value| match key.as_str() {
        "$schema" | "title" | "default" | "format" | "minimum" | "maximum" | "pattern" => false,
        "additionalProperties" => !value.is_boolean(),
        "description" => *value != "",
        _ => true,
    });
}

/// Turns an enum with described variants into a list of names and one description.
fn list_names(schema: &mut JsonObject, choices: &[Value]) {
    let mut names = Vec::new();
    let mut notes = Vec::from_iter(
        schema
            .get("description")
            .and_then(Value::as_str)
            .map(String::from),
    );
    for choice in choices {
        names.extend(choice["enum"].as_array().into_iter().flatten().cloned());
        names.extend(choice.get("const").cloned());
        if let Some((name, note)) = choice["const"].as_str().zip(choice["description"].as_str()) {
            notes.push(format!("{name}: {note}"));
        }
    }
    let simple = json!({"type": "string", "enum": names, "description": notes.join(" ")});
    schema.extend(into_object(simple));
}

/// Adds what `more` says. Where both say something, `schema` is the more particular.
fn absorb(schema: &mut JsonObject, more: JsonObject) {
    for (key, value) in more {
        match (schema.get_mut(&key), value) {
            (Some(Value::Object(own)), Value::Object(more)) => own.extend(more),
            (Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
            (Some(_), _) => {}
            (None, value) => drop(schema.insert(key, value)),
        }
    }
}

fn into_object(value: Value) -> JsonObject {
    match value {
        Value::Object(object) => object,
        _ => JsonObject::new(),
    }
}
