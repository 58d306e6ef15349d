//! The help page, and the description by which a browser adds the site as a search engine.

use askama::Template;
use axum::http::header::{CONTENT_TYPE, HOST};
use axum::response::{IntoResponse, Response};
use symtrail_engine::Result;

use crate::layout::Layout;
use crate::params::Params;
use crate::request::{Request, render};

pub const QUERIES: [(&str, &str); 23] = [
    ("socket close", "both words"),
    ("\"out of memory\"", "the words side by side"),
    ("read OR write", "either word; parentheses group"),
    ("lock -unlock", "one word without the other"),
    ("alloc*", "words that start so; ? stands for one letter"),
    ("recieve~", "words that are spelled nearly so"),
    ("text:\"->next)\"", "exactly these characters"),
    ("regex:/init_\\w+\\(/", "a regular expression, in ripgrep's syntax"),
    ("Buffer case:yes", "a word in this letter case only"),
    ("defs:open", "definitions"),
    ("refs:File::open", "the places in code that name one symbol"),
    ("refs:count role:write", "one role: definition, declaration, call, write or use"),
    ("defs:Node kind:struct", "one kind, such as function, macro, class or field"),
    ("todo in:comment", "words in comments; also in:code and in:string"),
    ("malloc scope:main", "matches within a function"),
    ("path:net/*.c", "files by their paths"),
    ("main lang:rust", "files in one language"),
    ("main project:shop", "files of one project"),
    ("main rev:v2.0", "files of another indexed revision"),
    ("main rev:v2.*", "files of several revisions, with those that have each"),
    ("return -ENOMEM;", "pasted code, exactly as it stands"),
    ("error: no such device: sda", "for a line of a log, first the line that prints it"),
    ("hist:overflow author:ann after:2024", "files by the commits that changed them"),
];

#[derive(Template)]
#[template(path = "help.html")]
struct HelpPage {
    layout: Layout,
}

pub fn show(request: &Request) -> Result<Response> {
    render(&HelpPage { layout: request.layout.titled("Help") })
}

#[derive(Template)]
#[template(path = "opensearch.xml")]
struct Descriptor<'a> {
    title: &'a str,
    url: String,
}

pub fn opensearch(request: &Request) -> Result<Response> {
    let sent = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok());
    let scheme = if sent("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let host = sent(HOST.as_str()).unwrap_or("localhost");
    let projects = request.params.all("project");
    let params = projects.fold(Params::default(), |all, it| all.and("project", it)).to_string();
    let joint = if params.is_empty() { '?' } else { '&' };
    let url =
        format!("{scheme}://{host}{}/search{params}{joint}precedence=1&full=", request.base());
    let descriptor = render(&Descriptor { title: &request.layout.site_title, url })?;
    Ok(([(CONTENT_TYPE, "application/opensearchdescription+xml")], descriptor).into_response())
}
