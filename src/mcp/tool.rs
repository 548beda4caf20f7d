//! What a tool is: a function of typed arguments, from whose types its listing follows.

use std::sync::Arc;

use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::operations::Operations;
use super::{Files, Refusal, pdf, schema};
use crate::client::{Client, Endpoint, Line, Response};
use crate::protocol::options::TRANSPORT;
use crate::protocol::{Code, Convert, Error, Format, Revision, SessionId, Tenant};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    Destroys,
}

pub struct Context<F> {
    endpoint: Endpoint,
    tenant: Option<Tenant>,
    line: Line,
    pub files: Arc<F>,
    /// These are shown after the result.
    pub images: Vec<ContentBlock>,
}

impl<F> Context<F> {
    pub fn new(endpoint: Endpoint, tenant: Option<Tenant>, line: Line, files: Arc<F>) -> Self {
        Self {
            line,
            endpoint,
            tenant,
            files,
            images: Vec::new(),
        }
    }

    pub fn client(&self) -> Client {
        (Client::new(self.endpoint.clone()).acting_for(self.tenant)).on_line(self.line.clone())
    }
}

/// A result from a session.
#[derive(Serialize, JsonSchema)]
pub struct At<T> {
    pub session: Option<SessionId>,
    pub revision: Option<Revision>,
    #[serde(flatten)]
    pub result: T,
}

impl<T> At<T> {
    pub fn new<U>(response: Response<U>, result: impl FnOnce(U) -> T) -> Self {
        Self {
            session: response.session,
            revision: response.revision,
            result: result(response.result),
        }
    }
}

impl<T> From<Response<T>> for At<T> {
    fn from(response: Response<T>) -> Self {
        Self::new(response, |result| result)
    }
}

type Run<F> = dyn Fn(&mut Context<F>, JsonObject) -> Result<Value, Refusal> + Send + Sync;

pub struct Tool<F> {
    pub listing: model::Tool,
    run: Box<Run<F>>,
}

impl<F: Files> Tool<F> {
    /// The arguments are the fields of `A`, the tool's own, and of `P`, a command's payload.
    pub fn new<A, P, R>(
        name: &'static str,
        effect: Effect,
        run: fn(&mut Context<F>, A, P) -> Result<R, Refusal>,
        description: &'static str,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        P: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        let own = schema::of::<A>();
        let own_names = schema::property_names(&own);
        let mut hidden = Vec::from(TRANSPORT);
        hidden.extend(F::ARE_LOCAL.then_some("images"));
        let mut input = schema::join(own, schema::of::<P>(), &hidden);
        pdf::fold(name, &mut input);
        if own_names.iter().any(|name| name == "output")
            && let Some(Value::Array(required)) = input.get_mut("required")
        {
            required.retain(|name| name != "format");
        }
        let annotations = ToolAnnotations::new().read_only(effect == Effect::Reads);
        let annotations = match effect {
            Effect::Reads => annotations,
            _ => annotations.destructive(effect == Effect::Destroys),
        };
        let listing = model::Tool::new(name, description, input)
            .with_raw_output_schema(schema::bare(schema::of::<R>()).into())
            .with_annotations(annotations.open_world(false));
        let run = Box::new(move |context: &mut Context<F>, arguments: JsonObject| {
            let (own, payload) = (arguments.into_iter()).partition(|it| own_names.contains(&it.0));
            let result = run(context, parse(own)?, parse(pdf::unfold(payload)?)?)?;
            Ok(serde_json::to_value(result).expect("results are plain data"))
        });
        Self { listing, run }
    }

    /// Leaves out the descriptions of the arguments that `open` and `export` describe.
    pub fn without_shared_help(mut self) -> Self {
        let shared = schema::property_names(&schema::of::<Convert>());
        let input = Arc::make_mut(&mut self.listing.input_schema);
        for name in &shared {
            if let Some(Value::Object(argument)) = input["properties"].get_mut(name)
                // A `format` that lists no choices needs its description.
                && (name != "format" || argument.contains_key("enum"))
            {
                argument.shift_remove("description");
            }
        }
        self
    }

    /// Gives `edit` its schema of operations, and lists them in its description before the
    /// `examples`.
    pub fn with_operations(mut self, examples: &str) -> Self {
        let operations = Operations::default();
        let input = Arc::make_mut(&mut self.listing.input_schema);
        input["properties"]["ops"]["items"] = operations.schema();
        let opening = self.listing.description.unwrap_or_default();
        let description = format!("{opening}\n{}{examples}", operations.summary());
        self.listing.description = Some(description.into());
        self
    }

    /// The result comes as text alone. Codex shows a model nothing but the structured content of
    /// a result that has any, and so would drop the images.
    pub fn unstructured(mut self) -> Self {
        self.listing.output_schema = None;
        self
    }

    pub fn call(&self, mut context: Context<F>, mut arguments: JsonObject) -> CallToolResult {
        arguments.retain(|_, value| !value.is_null());
        let checked = self.check_names(&arguments);
        if let Some(format) = format_of_output(&arguments) {
            arguments.entry("format").or_insert(json!(format));
        }
        match checked.and_then(|()| (self.run)(&mut context, arguments)) {
            Ok(mut value) => {
                remove_nulls(&mut value);
                let mut result = CallToolResult::structured(value);
                if self.listing.output_schema.is_none() {
                    result.structured_content = None;
                }
                result.content.extend(context.images);
                result
            }
            Err(refusal) => refusal.into(),
        }
    }

    fn check_names(&self, arguments: &JsonObject) -> Result<(), Refusal> {
        let known = schema::property_names(&self.listing.input_schema);
        let Some(unknown) = arguments.keys().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        let message = format!("unknown argument `{unknown:.100}`");
        let next = format!("Use only these: {}.", known.join(", "));
        Err(Refusal::new(Code::InvalidRequest, message, next))
    }
}

/// The format that the ending of `output` names. With `names`, a merge's output is a ZIP file of
/// documents in any format.
fn format_of_output(arguments: &JsonObject) -> Option<Format> {
    let output = arguments.get("output")?.as_str()?;
    Format::of_file(output).filter(|_| !arguments.contains_key("names"))
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        match error.path().to_string().as_str() {
            "session" => Code::NotFound.error("no such session: an id has 32 hexadecimal digits"),
            _ => Error::malformed(&error, "arguments"),
        }
        .into()
    })
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
