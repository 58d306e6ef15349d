//! Converts between paths and `file:` URIs.

use std::path::{Path, PathBuf};

use url::Url;

/// The path must be absolute. A relative one gives an empty text.
pub fn of(path: &Path) -> String {
    let uri = Url::from_file_path(path).map(String::from).unwrap_or_default();
    // The URL standard leaves these as they are, but strict readers of RFC 3986 refuse them.
    ['[', ']', '^', '|']
        .into_iter()
        .fold(uri, |uri, c| uri.replace(c, &format!("%{:02X}", c as u8)))
}

/// Returns `None` unless the URI names a file that this machine can open.
pub fn path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
