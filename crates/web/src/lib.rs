//! The site: every HTML page, on OpenGrok's routes.
//!
//! A page is a function from a [`Request`](request::Request) to a response, whose template extends
//! `layout.html`.
//!
//! Invariants: every page can be read without script, and users' text reaches a page only through
//! a template's escaping or [`html::push_text`].

mod assets;
mod browse;
mod calls;
mod code;
mod directory;
mod file;
mod help;
mod history;
mod home;
mod html;
mod layout;
mod links;
mod params;
mod raw;
mod readme;
mod request;
mod search;
mod snippet;
mod symbol;
mod trail;

use request::page;
use symtrail_server::Routes;

pub fn router() -> Routes {
    Routes::default()
        .get("/", page(home::show))
        .get("/index.jsp", page(home::show))
        .get("/xref", page(home::show))
        .get("/xref/", page(home::show))
        .get("/xref/{*path}", page(browse::show))
        .get("/search", page(search::show))
        .get("/s", page(search::show))
        .get("/more/{*path}", page(search::matching::show))
        .get("/message", page(search::message::show))
        .get("/help", page(help::show))
        .get("/help.jsp", page(help::show))
        .get("/settings.jsp", page(help::show))
        .get("/opensearch", page(help::opensearch))
        .get("/symbol", page(symbol::show))
        .get("/paths", page(calls::paths::show))
        .get("/impact", page(calls::impact::show))
        .get("/trail", page(trail::show))
        .get("/raw/{*path}", page(raw::show))
        .get("/download/{*path}", page(raw::download))
        .get("/assets/{version}/{*name}", assets::serve)
        .merge(history::routes())
        .fallback(page(request::not_found))
}
