//! What stands around every route: the base path, the headers, and the listening socket.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::serve::ListenerExt;
use parking_lot::RwLock;
use symtrail_engine::Engine;
use symtrail_engine::index::Run;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::{Failure, Routes, Site};

/// A response that sets one of these keeps its own.
const HEADERS: [(header::HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
];

pub struct Frame {
    pub engine: Arc<Engine>,
    /// Empty, or with a slash at its start and none at its end.
    pub base: String,
    pub site: RwLock<Arc<Site>>,
    /// The run that is indexing now.
    pub indexing: RwLock<Option<Arc<Run>>>,
}

impl Frame {
    pub fn new(engine: Arc<Engine>, base: &str, site: Site) -> Result<Frame, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.~".contains(c);
        if !base.chars().all(is_plain) {
            return Err(format!("the base path {base:?} may hold only letters, digits and /-_.~"));
        }
        let base = single_slashes(&format!("/{base}")).trim_end_matches('/').to_owned();
        Ok(Frame { engine, base, site: RwLock::new(Arc::new(site)), indexing: RwLock::default() })
    }

    pub fn application(self: Arc<Frame>, routes: Routes) -> Router {
        let compression = CompressionLayer::new().quality(CompressionLevel::Fastest);
        // The path must be rewritten before the routes see it.
        Router::new()
            .fallback_service(routes.router)
            .layer(from_fn_with_state(self, surround))
            .layer(compression)
    }

    /// Serves until the process ends.
    pub fn serve(
        self: Arc<Frame>,
        routes: Routes,
        listener: std::net::TcpListener,
    ) -> io::Result<()> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.enable_all().thread_stack_size(symtrail_engine::STACK_SIZE).build()?.block_on(
            async {
                listener.set_nonblocking(true)?;
                let listener = tokio::net::TcpListener::from_std(listener)?
                    .tap_io(|it| _ = it.set_nodelay(true));
                let service =
                    self.application(routes).into_make_service_with_connect_info::<SocketAddr>();
                axum::serve(listener, service).await
            },
        )
    }

    /// The request's address without the base path. None if it lies outside.
    fn inner_address(&self, uri: &Uri) -> Option<Uri> {
        let path = single_slashes(uri.path());
        let inner = path.strip_prefix(&self.base).filter(|rest| rest.starts_with('/'))?;
        uri.query().map_or_else(|| inner.parse(), |query| format!("{inner}?{query}").parse()).ok()
    }
}

fn single_slashes(path: &str) -> String {
    let mut characters: Vec<char> = path.chars().collect();
    characters.dedup_by(|a, b| *a == '/' && *b == '/');
    characters.into_iter().collect()
}

async fn surround(State(frame): State<Arc<Frame>>, mut request: Request, next: Next) -> Response {
    let mut response = match frame.inner_address(request.uri()) {
        Some(inner) => {
            *request.uri_mut() = inner;
            request.extensions_mut().insert(frame);
            next.run(request).await
        }
        None if ["/", &frame.base].contains(&request.uri().path()) => {
            Redirect::temporary(&format!("{}/", frame.base)).into_response()
        }
        None => Failure::not_found(format!("everything is under {}/", frame.base)).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
