//! The tools over MCP. The same handler serves HTTP in the server, and standard I/O in a client of it.

use futures_util::future::BoxFuture;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use std::sync::Arc;

const INSTRUCTIONS: &str = "Sightline knows this repository's call graph, and what you have read and changed. \
    Ask `impact` before changing a signature or deleting a symbol, and `missed` before you finish.";

/// Given a tool's name and arguments, the answer; or an error for the agent to read.
pub type Call = Arc<dyn Fn(String, serde_json::Value) -> BoxFuture<'static, Result<String, String>> + Send + Sync>;

#[derive(Clone)]
pub struct Handler(pub Call);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.with_server_info(Implementation::new("sightline", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |(name, description, schema): (&'static str, &'static str, serde_json::Value)| {
            let hints = ToolAnnotations::new().read_only(name != "record").destructive(false).open_world(false);
            Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()).annotate(hints)
        };
        Ok(ListToolsResult::with_all_items(crate::tools::described().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(match self.0(request.name.into(), request.arguments.unwrap_or_default().into()).await {
            Ok(answer) => CallToolResult::success(vec![ContentBlock::text(answer)]),
            Err(message) => {
                CallToolResult::error(vec![ContentBlock::text(sightline_model::text::shorten(&message, 2000))])
            }
        }
        .into())
    }
}

impl Handler {
    /// It keeps no session, so any server can take any request. Host and Origin have been checked before it.
    pub fn over_http(self) -> StreamableHttpService<Self, NeverSessionManager> {
        let mut config = StreamableHttpServerConfig::default();
        config.legacy_session_mode = false;
        config.json_response = true;
        config.allowed_hosts = Vec::new();
        StreamableHttpService::new(move || Ok(self.clone()), Arc::default(), config)
    }

    /// Returns when the client hangs up.
    pub async fn over_standard_io(self) -> Result<(), String> {
        let running = self.serve(rmcp::transport::stdio()).await.map_err(|error| error.to_string())?;
        running.waiting().await.map(drop).map_err(|error| error.to_string())
    }
}
