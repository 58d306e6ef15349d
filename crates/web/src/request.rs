//! Runs a page's function with the reader's view, and turns its failure into a page.

use std::pin::Pin;

use askama::Template;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, RawQuery};
use axum::http::header::{COOKIE, LOCATION};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use symtrail_engine::{Coverage, Error, Result, Scope, Summary, View};
use symtrail_server::RequestContext;

use crate::layout::{Layout, MAX_LISTED_PROJECTS};
use crate::params::Params;

pub struct Request<'a> {
    /// All projects that the reader may see, at their default revisions.
    pub view: &'a View,
    /// What the route's `{*path}` matched, decoded.
    pub path: String,
    pub params: Params,
    pub headers: HeaderMap,
    pub site: std::sync::Arc<symtrail_server::Site>,
    /// What every page has, to which a page adds its title and place.
    pub layout: Layout,
}

impl Request<'_> {
    pub fn base(&self) -> &str {
        &self.layout.base
    }
}

type Answer = Pin<Box<dyn Future<Output = Response> + Send>>;
type Matched = Result<Path<String>, PathRejection>;

/// Makes a handler of a function, which runs on a blocking thread.
pub fn page(
    show: fn(&Request) -> Result<Response>,
) -> impl Fn(RequestContext, Matched, RawQuery, HeaderMap) -> Answer + Clone + Send + Sync + 'static
{
    move |context, path, RawQuery(query), headers| {
        Box::pin(async move {
            let params = Params::parse(query.as_deref().unwrap_or_default());
            let path = path.map(|Path(path)| path).unwrap_or_default();
            let layout = Layout::new(&context, &headers);
            let (for_failure, site) = (layout.clone(), context.site());
            let answer = move |view: &View| {
                let mut names = view.projects().map(|(name, _)| name.to_owned());
                let all_projects = names.by_ref().take(MAX_LISTED_PROJECTS).collect();
                let layout =
                    Layout { all_projects, has_more_projects: names.next().is_some(), ..layout };
                show(&Request { view, path, params, headers, site, layout })
            };
            match context.run(Scope::default(), answer).await {
                Ok(response) => response,
                Err(failure) => error_page(&for_failure, failure.status, &failure.message),
            }
        })
    }
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let mut pairs = lines.flat_map(|line| line.split(';')).filter_map(|it| it.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim() == name)?;
    let value = percent_encoding::percent_decode_str(value.trim().trim_matches('"'));
    Some(value.decode_utf8_lossy().into_owned())
}

pub fn render(template: &impl Template) -> Result<Response> {
    let html = template.render().map_err(|error| Error::Unreadable(error.to_string()))?;
    Ok(Html(html).into_response())
}

pub fn redirect(url: String) -> Result<Response> {
    Ok((StatusCode::FOUND, [(LOCATION, url)]).into_response())
}

/// What a reader must know of an answer.
pub fn notes(summary: &Summary) -> Vec<String> {
    let late = "Time ran out, so this is only what was found until then.";
    let late = (summary.coverage == Coverage::TimedOut).then(|| late.to_owned());
    summary.notes.iter().cloned().chain(late).collect()
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    layout: Layout,
    message: &'a str,
}

pub fn error_page(layout: &Layout, status: StatusCode, message: &str) -> Response {
    let title = match status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::BAD_REQUEST => "That cannot be answered",
        other => other.canonical_reason().unwrap_or("Error"),
    };
    let page = render(&ErrorPage { layout: layout.titled(title), message });
    (status, page.unwrap_or_else(|_| message.to_owned().into_response())).into_response()
}

pub fn not_found(request: &Request) -> Result<Response> {
    Ok(error_page(&request.layout, StatusCode::NOT_FOUND, "There is no page at this address."))
}
