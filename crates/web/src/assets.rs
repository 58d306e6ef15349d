//! Scripts, styles and icons. They are in the binary; a debug build reads them from disk instead.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

#[derive(rust_embed::Embed)]
#[folder = "assets"]
struct Assets;

/// Part of every asset's URL, so that browsers can keep them until the binary changes them.
pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = rustc_hash::FxHasher::default();
    for asset in Assets::iter().filter_map(|name| Assets::get(&name)) {
        asset.metadata.sha256_hash().hash(&mut hasher);
    }
    format!("{:08x}", hasher.finish() as u32)
});

pub async fn serve(Path((version, name)): Path<(String, String)>) -> Response {
    let Some(asset) = Assets::get(&name) else { return StatusCode::NOT_FOUND.into_response() };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let is_lasting = version == *VERSION && !cfg!(debug_assertions);
    let caching = if is_lasting { "max-age=31536000, immutable" } else { "no-cache" };
    ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, caching)], asset.data).into_response()
}
