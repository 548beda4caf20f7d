//! The Model Context Protocol: the router's commands as tools for agents. The transports differ
//! only in their [`Files`].

mod files;
mod operations;
mod pdf;
mod refusal;
mod schema;
mod tool;
mod tools;

use std::sync::Arc;

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::client::{Endpoint, HangUp};
use crate::protocol::{RELEASE, Tenant};
pub use files::{Files, Finished, Input, Location, Texts};
pub use refusal::Refusal;
use tool::Context;
pub use tools::Tools;

const INSTRUCTIONS: &str = "Word documents are edited in sessions. `open` or `create` one, `read` \
    its outline and then the parts you need, `edit`, check the look with `preview`, and `export`. \
    Edits change no file until then. A session lasts, across restarts, until you `close` it.";

pub struct Server<F> {
    tools: Arc<Tools<F>>,
    endpoint: Endpoint,
    tenant: Option<Tenant>,
    files: Arc<F>,
    /// Each call has a connection of its own, so the router cannot tell which came first.
    turn: tokio::sync::Mutex<()>,
}

impl<F: Files> Server<F> {
    pub fn new(
        tools: Arc<Tools<F>>,
        endpoint: Endpoint,
        tenant: Option<Tenant>,
        files: Arc<F>,
    ) -> Self {
        Self {
            tools,
            endpoint,
            tenant,
            files,
            turn: tokio::sync::Mutex::default(),
        }
    }
}

impl<F: Files> ServerHandler for Server<F> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("docworker", RELEASE))
            .with_instructions(format!("{INSTRUCTIONS} {}", self.files.instructions()))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(request.as_ref())?;
        Ok(ListToolsResult::with_all_items(self.tools.listings()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        call: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.named(&request.name) else {
            let message = format!("there is no tool `{:.100}`", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let arguments = request.arguments.unwrap_or_default();
        let _turn = if arguments.contains_key("session") {
            Some(self.turn.lock().await)
        } else {
            None
        };
        let (hang_up, files) = (HangUp::default(), Arc::clone(&self.files));
        let context = Context::new(self.endpoint.clone(), self.tenant, hang_up.line(), files);
        let run =
            async { tokio::task::spawn_blocking(move || tool.call(context, arguments)).await };
        // The token is cancelled by the client's notification, and when an HTTP client leaves.
        let Some(result) = call.ct.run_until_cancelled(run).await else {
            return Err(ErrorData::invalid_request("the call was cancelled", None));
        };
        let result = result.map_err(|_| ErrorData::internal_error("a fault in docworker", None));
        result.map(Into::into)
    }
}
