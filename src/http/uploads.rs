//! The files that this service holds itself: uploads, which wait for an MCP call to name them so
//! that no model has to spell one out as base64, and merges that wait to be downloaded.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

use super::Problem;
use super::caller::Caller;
use super::form::Form;
use crate::config::Config;
use crate::mcp::Input;
use crate::protocol::ids::{self, Tenant};

/// One token may keep this many files. Beyond that, its oldest is dropped.
const MAX_FILES: usize = 64;

pub struct Uploads {
    lifetime: Duration,
    /// One token's files may come to this many bytes.
    max_bytes: u64,
    /// The oldest file comes first.
    kept: Mutex<VecDeque<Upload>>,
}

/// Who may have a file, given its id.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Token(Option<Tenant>),
    Link,
}

struct Upload {
    id: String,
    reach: Reach,
    /// The file counts against this tenant's limits.
    tenant: Option<Tenant>,
    input: Input,
    bytes: u64,
    expires: SystemTime,
}

impl Uploads {
    pub fn new(config: &Config) -> Self {
        Self {
            lifetime: config.store.export_lifetime,
            max_bytes: (config.pool.max_input * 4u64)
                .max(config.pool.max_output * 2u64)
                .as_u64(),
            kept: Mutex::default(),
        }
    }

    pub fn get(&self, reach: Reach, id: &str) -> Option<Input> {
        self.expire();
        let kept = self.kept();
        let upload = kept.iter().find(|it| it.reach == reach && it.id == id);
        upload.map(|upload| upload.input.clone())
    }

    pub fn expire(&self) {
        let (mut kept, now) = (self.kept(), SystemTime::now());
        while kept.pop_front_if(|oldest| oldest.expires <= now).is_some() {}
    }

    /// Returns the file's id and the time when it expires. A link's id is the file's name, which
    /// must be unguessable.
    pub fn keep(
        &self,
        input: Input,
        tenant: Option<Tenant>,
        reach: Reach,
    ) -> io::Result<(String, SystemTime)> {
        let id = match reach {
            Reach::Token(_) => ids::random_name(),
            Reach::Link => input.name.clone(),
        };
        let expires = SystemTime::now() + self.lifetime;
        let bytes = input.file.metadata()?.len();
        let mut kept = self.kept();
        kept.push_back(Upload {
            id: id.clone(),
            reach,
            tenant,
            input,
            bytes,
            expires,
        });
        let own = kept.iter().filter(|it| it.tenant == tenant);
        let (mut count, mut bytes) = own.fold((0, 0), |(count, bytes), upload| {
            (count + 1, bytes + upload.bytes)
        });
        kept.retain(|it| {
            let goes = it.tenant == tenant && (count > MAX_FILES || bytes > self.max_bytes);
            if goes {
                (count, bytes) = (count - 1, bytes - it.bytes);
            }
            !goes
        });
        Ok((id, expires))
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<Upload>> {
        self.kept.lock().expect("nothing panics under this lock")
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    upload: String,
    bytes: u64,
    expires: String,
}

pub async fn upload(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<(StatusCode, Json<Receipt>), Problem> {
    let mut form = Form::read(request, &caller).await?;
    let input = form.file("file")?;
    form.finish()?;
    let (bytes, tenant) = (input.file.metadata()?.len(), caller.tenant);
    let (id, expires) = caller
        .service
        .uploads
        .keep(input, tenant, Reach::Token(tenant))?;
    let expires = humantime::format_rfc3339_seconds(expires).to_string();
    let receipt = Receipt {
        upload: id,
        bytes,
        expires,
    };
    Ok((StatusCode::CREATED, Json(receipt)))
}
