//! A file's bytes, in a form that no browser runs.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG,
    IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED,
};
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::fmt::rfc2822::DateTimePrinter;
use symtrail_engine::Result;
use symtrail_facts::text;

use crate::browse::BrowsedPath;
use crate::links::encoded;
use crate::request::Request;

/// The media type of a file that browsers show as a picture.
pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "bmp" => "image/bmp",
        "ico" => "image/x-icon",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

pub fn show(request: &Request) -> Result<Response> {
    send(request, "inline")
}

pub fn download(request: &Request) -> Result<Response> {
    send(request, "attachment")
}

fn send(request: &Request, disposition: &str) -> Result<Response> {
    let place = BrowsedPath::in_history(request)?;
    if place.commit.is_some() {
        let past = place.past()?;
        let bytes = past.bytes()?.ok_or_else(|| past.missing())?;
        let has_text = !text::is_binary(&text::decode(&bytes));
        return Ok((headers(&place, has_text, disposition)?, bytes).into_response());
    }
    let file = place.file()?;
    let modified = jiff::Timestamp::from_second(file.header.modified).unwrap_or_default();
    let modified =
        DateTimePrinter::new().timestamp_to_rfc9110_string(&modified).unwrap_or_default();
    let headers = headers(&place, file.header.has_text, disposition)?;
    // A browser that has an SVG file as text must not be told that this is still the picture.
    let [(_, media_type), ..] = &headers;
    let form = media_type.split('/').next().unwrap_or_default();
    let tag = format!("W/\"{:032x}-{form}\"", u128::from_be_bytes(file.header.hash));
    let sent = |name| request.headers.get(name).and_then(|value| value.to_str().ok());
    let is_fresh = match sent(IF_NONE_MATCH) {
        Some(known) => known.contains(&tag),
        None => sent(IF_MODIFIED_SINCE) == Some(&modified),
    };
    let validators = [(ETAG, tag), (LAST_MODIFIED, modified), (CACHE_CONTROL, "no-cache".into())];
    if is_fresh {
        return Ok((StatusCode::NOT_MODIFIED, validators).into_response());
    }
    Ok((validators, headers, file.bytes()?).into_response())
}

fn headers(
    place: &BrowsedPath,
    has_text: bool,
    disposition: &str,
) -> Result<[(HeaderName, String); 4]> {
    // An SVG file can hold script, so it is a picture only within an `img`, where none runs.
    let accepted = place.request.headers.get(axum::http::header::ACCEPT);
    let accepted = accepted.and_then(|value| value.to_str().ok()).unwrap_or_default();
    let charset = place.snapshot().settings().encodings()?.of(&place.path).name().to_lowercase();
    let plain_text = format!("text/plain; charset={charset}");
    let media_type = match image_type(&place.path) {
        Some(image) if !has_text || accepted.starts_with("image/") => image,
        _ if disposition == "attachment" => "application/octet-stream",
        _ => &plain_text,
    };
    let name = encoded(place.path.rsplit('/').next().unwrap_or_default());
    Ok([
        (CONTENT_TYPE, media_type.to_owned()),
        (CONTENT_DISPOSITION, format!("{disposition}; filename*=UTF-8''{name}")),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".into()),
        (axum::http::header::VARY, "accept".into()),
    ])
}
