//! Files that wait for an MCP call to name them, so that no model has to spell one out as base64.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::Problem;
use super::form::Form;
use super::gate::Caller;
use crate::config::Config;
use crate::ids::{self, Tenant};
use crate::mcp::Input;

/// For one token, whose oldest then goes.
const MAX_FILES: usize = 64;

pub struct Uploads {
    lifetime: Duration,
    /// For one token.
    max_bytes: u64,
    /// The oldest first.
    kept: Mutex<VecDeque<Upload>>,
}

struct Upload {
    id: String,
    tenant: Option<Tenant>,
    input: Input,
    bytes: u64,
    expires: SystemTime,
}

impl Uploads {
    pub fn new(config: &Config) -> Self {
        Self {
            lifetime: config.store.export_lifetime,
            max_bytes: config.pool.max_input.as_u64() * 4,
            kept: Mutex::default(),
        }
    }

    pub fn get(&self, tenant: Option<Tenant>, id: &str) -> Option<Input> {
        self.expire();
        let kept = self.kept();
        let upload = kept.iter().find(|it| it.tenant == tenant && it.id == id);
        upload.map(|upload| upload.input.clone())
    }

    pub fn expire(&self) {
        let (mut kept, now) = (self.kept(), SystemTime::now());
        while kept.pop_front_if(|oldest| oldest.expires <= now).is_some() {}
    }

    fn keep(&self, upload: Upload) {
        let (mut kept, tenant) = (self.kept(), upload.tenant);
        kept.push_back(upload);
        let own = kept.iter().filter(|it| it.tenant == tenant);
        let (mut count, mut bytes) = own.fold((0, 0), |sum, it| (sum.0 + 1, sum.1 + it.bytes));
        kept.retain(|it| {
            let goes = it.tenant == tenant && (count > MAX_FILES || bytes > self.max_bytes);
            if goes {
                (count, bytes) = (count - 1, bytes - it.bytes);
            }
            !goes
        });
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<Upload>> {
        self.kept.lock().expect("nothing panics under this lock")
    }
}

pub async fn upload(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let mut form = Form::read(request, &caller).await?;
    let input = form.file("file")?;
    form.finish()?;
    let uploads = &caller.service.uploads;
    let upload = Upload {
        id: ids::random_name(),
        tenant: caller.tenant,
        bytes: input.file.metadata()?.len(),
        input,
        expires: SystemTime::now() + uploads.lifetime,
    };
    let receipt = json!({
        "upload": upload.id,
        "bytes": upload.bytes,
        "expires": humantime::format_rfc3339_seconds(upload.expires).to_string(),
    });
    uploads.keep(upload);
    Ok((StatusCode::CREATED, Json(receipt)))
}
