//! The table of the protocol's commands as routes. The server and `/openapi.json` both follow it.

use axum::extract::Request;
use axum::handler::Handler;
use axum::http::Method;
use axum::response::Response;
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::http::{convert, merge};
use crate::protocol::options::{Options, Spec};
use crate::protocol::{
    Close, Command, Compare, Convert, Create, DataSource, Edit, Export, Find, History, Inspect,
    Join, JoinPdfs, List, Merge, Open, Payload, Read, Revert, Revision,
};

pub type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    /// The route's `operationId`.
    pub name: &'static str,
    /// An empty command of the route's kind, which can be asked whether it needs a session and the
    /// like.
    pub sample: Command,
    pub payload: Describe,
    pub result: Describe,
    /// The fields of the payload, if it comes in the query and not in the body.
    pub query: Option<Vec<Spec>>,
    pub form: Option<FormRoute>,
}

/// What a route does with a body that is not JSON.
pub struct FormRoute {
    pub handle: fn(Request) -> BoxFuture<'static, Response>,
    /// The fields that must hold a file.
    pub files: &'static [&'static str],
    /// The form's other fields, apart from its options.
    pub extras: &'static [Extra],
    /// The types whose options the form takes.
    pub options: Vec<FormOptions>,
}

pub struct FormOptions {
    pub describe: Describe,
    pub specs: Vec<Spec>,
}

#[derive(Clone, Copy)]
pub enum Extra {
    Attachment,
    Format,
    Image,
    Names,
    Password,
    Reference,
}

pub fn all() -> Vec<Route> {
    use Extra::*;
    let revert = Revert {
        revision: Revision::FIRST,
    };
    let mut of_files = Compare::default();
    (of_files.old.base64, of_files.new.base64) = (Some(String::new()), Some(String::new()));
    let mut comparing = options::<Compare>();
    comparing
        .specs
        .retain(|spec| !["old", "new", "export"].contains(&&*spec.name));
    vec![
        Route::by_query::<List>(Method::GET, "/sessions"),
        Route::by_body("/sessions", Create::default()),
        Route::by_body("/sessions/open", Open::default()).or(FormRoute {
            handle: |request| Handler::call(super::open, request, ()),
            files: &["file"],
            extras: &[Password, Image],
            options: vec![options::<Open>()],
        }),
        Route::by_query::<Read>(Method::GET, "/sessions/{session}"),
        Route::by_query::<Close>(Method::DELETE, "/sessions/{session}"),
        Route::by_query::<Find>(Method::GET, "/sessions/{session}/matches"),
        Route::by_body("/sessions/{session}/edits", Edit::default()),
        Route::by_query::<History>(Method::GET, "/sessions/{session}/revisions"),
        Route::by_body("/sessions/{session}/revisions", revert),
        Route::by_body("/sessions/{session}/export", Export::default()),
        Route {
            name: "download",
            ..Route::by_query::<Export>(Method::GET, "/sessions/{session}/export")
        },
        Route::by_body("/convert", Convert::default()).or(FormRoute {
            handle: |request| Handler::call(convert::convert, request, ()),
            files: &["file"],
            extras: &[Format, Password, Image, Attachment, Reference],
            options: vec![options::<Open>(), options::<Export>()],
        }),
        Route::by_body("/merge", Merge::default()).or(FormRoute {
            handle: |request| Handler::call(merge::merge, request, ()),
            files: &["template", "data"],
            extras: &[Names, Format, Password, Image, Attachment],
            options: vec![options::<Merge>(), options::<DataSource>()],
        }),
        Route::by_body("/inspect", Inspect::default()).or(FormRoute {
            handle: |request| Handler::call(merge::inspect, request, ()),
            files: &["template"],
            extras: &[Password],
            options: vec![options::<Open>()],
        }),
        Route::by_body("/compare", of_files).or(FormRoute {
            handle: |request| Handler::call(super::compare::compare, request, ()),
            files: &["old", "new"],
            extras: &[Format, Password],
            options: vec![comparing, options::<Open>(), options::<Export>()],
        }),
        Route {
            name: "compare_session",
            ..Route::by_body("/sessions/{session}/comparisons", Compare::default())
        },
        Route::by_body("/join", Join::default()),
        Route::by_body("/join-pdfs", JoinPdfs::default()),
    ]
}

fn options<T: Options>() -> FormOptions {
    FormOptions {
        describe: T::json_schema,
        specs: T::specs(),
    }
}

impl Route {
    fn by_body<P: Payload<Result: JsonSchema> + JsonSchema>(path: &'static str, sample: P) -> Self {
        let sample: Command = sample.into();
        Self {
            method: Method::POST,
            path,
            name: sample.name(),
            sample,
            payload: P::json_schema,
            result: P::Result::json_schema,
            query: None,
            form: None,
        }
    }

    /// Proxies log a query, so it takes no password.
    fn by_query<P: Payload<Result: JsonSchema> + Options>(
        method: Method,
        path: &'static str,
    ) -> Self {
        let mut specs = P::specs();
        specs.retain(|spec| !spec.is_in_file());
        Self {
            method,
            query: Some(specs),
            ..Self::by_body(path, P::default())
        }
    }

    fn or(mut self, form: FormRoute) -> Self {
        self.form = Some(form);
        self
    }
}
