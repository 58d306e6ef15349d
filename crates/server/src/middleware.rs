//! What is done for every request: it is authenticated, its base path is removed, security headers
//! are added to the response, and it is counted and logged.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::login::{self, Logins};
use crate::operations::{Messages, Requests, Tasks};
use crate::query_limiter::Client;
use crate::{Account, ConfigManager, Failure, RequestContext, Routes, auth};

/// The most bytes in the body of a request. A question may carry an editor's unsaved files.
pub const MAX_BODY_BYTES: usize = 16 << 20;

/// A response that sets one of these keeps its own.
const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    // A cache that users share must not hand one's answer to another.
    (header::CACHE_CONTROL, "private"),
];

/// What all requests share.
pub struct ServerState {
    pub(crate) manager: ConfigManager,
    /// Empty, or with a slash at its start and none at its end.
    pub(crate) base: String,
    pub(crate) on_loopback: bool,
    pub(crate) messages: Messages,
    pub(crate) tasks: Tasks,
    pub(crate) requests: Requests,
    pub(crate) logins: Logins,
}

impl ServerState {
    pub(crate) fn new(manager: ConfigManager, base: String, address: SocketAddr) -> ServerState {
        let on_loopback = address.ip().to_canonical().is_loopback();
        let (messages, tasks, requests, logins) = Default::default();
        ServerState { manager, base, on_loopback, messages, tasks, requests, logins }
    }

    pub(crate) fn application(self: Arc<ServerState>, routes: Routes) -> Router {
        let compression = CompressionLayer::new().quality(CompressionLevel::Fastest);
        let routes = routes.router.layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
        // The path must be rewritten before the routes see it.
        Router::new()
            .fallback_service(routes.layer(from_fn(name_route)))
            .layer(from_fn_with_state(self, handle_request))
            .layer(compression)
    }

    /// The request's address without the base path. None if it lies outside.
    fn inner_address(&self, uri: &Uri) -> Option<Uri> {
        // Tomcat has put this into addresses that people have kept as bookmarks.
        let path = single_slashes(uri.path().split(";jsessionid=").next().unwrap_or_default());
        let inner = path.strip_prefix(&self.base).filter(|rest| rest.starts_with('/'))?;
        uri.query().map_or_else(|| inner.parse(), |query| format!("{inner}?{query}").parse()).ok()
    }

    /// A token or a proxy's header takes precedence over a session. The error is the whole refusal.
    fn authenticate(
        self: &Arc<ServerState>,
        request: &Request,
        inner: Option<&Uri>,
        peer: SocketAddr,
    ) -> Result<RequestContext, Box<Response>> {
        let (policy, headers) = (self.manager.policy(), request.headers());
        let identified = auth::check_host(headers, &policy.config, self.on_loopback)
            .and_then(|()| auth::identify(headers, &policy.config, peer.ip()));
        let (mut user, mut client) = identified.map_err(|failure| failure.into_response())?;
        let mut account = Account::None;
        if user.name.is_none()
            && let Some(site) = login::LoginSite::of(self, &policy.config)
        {
            user = site.user_of(request, inner.map(Uri::path))?;
            account = user.name.clone().map_or(Account::Anonymous, Account::LoggedIn);
            client = user.name.clone().map_or(client, Client::Named);
        }
        Ok(RequestContext::new(self.clone(), policy, user, account, client))
    }
}

fn single_slashes(path: &str) -> String {
    let mut characters: Vec<char> = path.chars().collect();
    characters.dedup_by(|a, b| *a == '/' && *b == '/');
    characters.into_iter().collect()
}

/// The libraries that read bodies refuse a large one in plain text, and without naming the limit.
fn explain_size_limit(response: Response) -> Response {
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_json = kind.is_some_and(|kind| kind == "application/json");
    if response.status() != StatusCode::PAYLOAD_TOO_LARGE || is_json {
        return response;
    }
    let message = format!("the body of a request may have at most {MAX_BODY_BYTES} bytes");
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message).into_response()
}

async fn name_route(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = explain_size_limit(next.run(request).await);
    route.map(|route| response.extensions_mut().insert(route));
    response
}

async fn handle_request(
    State(state): State<Arc<ServerState>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let (start, method, address) =
        (Instant::now(), request.method().clone(), request.uri().clone());
    let inner = state.inner_address(&address);
    let context = state.authenticate(&request, inner.as_ref(), peer);
    let user = context.as_ref().ok().and_then(|context| context.user.name.clone());
    let mut response = match (context, inner) {
        (Err(refusal), _) => *refusal,
        (Ok(context), Some(inner)) => {
            *request.uri_mut() = inner;
            request.extensions_mut().insert(context);
            next.run(request).await
        }
        _ if ["/", &state.base].contains(&address.path()) => {
            Redirect::temporary(&format!("{}/", state.base)).into_response()
        }
        _ => Failure::not_found(format!("everything is under {}/", state.base)).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let status = response.status().as_u16();
    match status {
        401 => response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
        429 | 503 => response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(2)),
        _ => None,
    };
    let route = response.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    state.requests.count(route, status, start.elapsed());
    if state.manager.policy().config.server.log_requests {
        let (method, path, milliseconds) =
            (method.as_str(), address.path(), start.elapsed().as_millis() as u64);
        tracing::info!(method, path, status, milliseconds, user, peer = %peer.ip(), "request");
    }
    response
}
