//! Streamable HTTP at `/mcp`. It keeps no sessions, so each request has its own user's access.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use symtrail_server::{Failure, RequestContext, Routes};

use crate::handler::Handler;

pub fn routes() -> Routes {
    Routes::default().post("/mcp", respond).get("/mcp", respond)
}

/// The specification asks that pages of other sites be refused.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    headers.get(header::ORIGIN).is_some_and(|origin| {
        let site = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
        site.is_none_or(|site| headers.get(header::HOST).is_none_or(|host| host != site))
    })
}

async fn respond(context: RequestContext, request: Request) -> Response {
    if is_from_another_site(request.headers()) {
        return Failure::new(StatusCode::FORBIDDEN, "pages of other sites cannot use MCP")
            .into_response();
    }
    // Which names the server answers to is the frame's matter, and the same for every route.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let config = config.with_max_request_body_bytes(symtrail_server::MAX_BODY_BYTES);
    let handler = move || Ok(Handler::Http(context.clone()));
    let service =
        StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), config);
    service.handle(request).await.into_response()
}
