//! The page of a file.

use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use symtrail_engine::{File, Opened, Result};

use crate::browse::Place;
use crate::code::{self, Listing};
use crate::layout::Layout;
use crate::links::{Link, encoded};
use crate::params::Params;
use crate::request::{redirect, render};
use crate::{html, raw};

#[derive(Template)]
#[template(path = "file.html")]
pub struct FilePage {
    pub layout: Layout,
    /// Markup that stands before each line's text. Empty, or one for each line of the file.
    pub gutter: Vec<String>,
    path: String,
    /// None for a binary file.
    listing: Option<Arc<Listing>>,
    /// Empty if the file is shown whole.
    parts: Vec<Link>,
    image: Option<String>,
    note: Option<String>,
    search: String,
    trail: String,
}

pub fn show(place: &Place, file: &File) -> Result<Response> {
    let (opened, params) = (file.open()?, &place.request.params);
    let goto = |fragment: &str, params| {
        redirect(format!(
            "{}#{}",
            place.links().with("xref", file.path(), params),
            encoded(fragment)
        ))
    };
    if let Some(offset) = params.number::<usize>("mo")? {
        let before = opened.text.chars().take(offset);
        let line = before.filter(|&it| it == '\n').count() + 1;
        return goto(&line.to_string(), params.clone().without("mo").with("fi", line));
    }
    if let Some(fragment) = params.get("h") {
        return goto(fragment, params.clone().without("h"));
    }
    render(&FilePage::new(place, &opened)?)
}

impl FilePage {
    pub fn new(place: &Place, opened: &Opened) -> Result<FilePage> {
        let (links, params) = (place.links(), &place.request.params);
        let (header, path) = (&opened.file.header, opened.file.path());
        let mut layout = place.layout(&place.title(), "xref", false);
        let lines = html::count(opened.text.line_index().count().into(), "line");
        layout.facts.extend(header.has_text.then_some(lines));
        layout.facts.push(html::size(header.size));
        layout.actions.push(Link::new("Raw", links.to("raw", path)));
        layout.actions.push(Link::new("Download", links.to("download", path)));

        let parts = code::parts(&opened.text);
        let wanted = params.get("fi").and_then(|anchor| line_of(opened, anchor)).unwrap_or(1);
        let shown = parts.partition_point(|part| *part.end() < wanted).min(parts.len() - 1);
        let part_links =
            parts.iter().enumerate().filter(|_| parts.len() > 1).map(|(number, part)| {
                let href = links.with("xref", path, params.clone().with("fi", part.start()));
                let [first, last] =
                    [part.start(), part.end()].map(|line| html::grouped((*line).into()));
                Link::new(format!("{first}–{last}"), href).current_if(number == shown)
            });
        let listing = header
            .has_text
            .then(|| code::listing(opened, links, parts[shown].clone()))
            .transpose()?;
        Ok(FilePage {
            layout,
            gutter: Vec::new(),
            path: path.to_owned(),
            listing,
            parts: part_links.collect(),
            image: raw::image_type(path).map(|_| links.to("raw", path)),
            note: header.note.clone(),
            trail: links.asking("trail", Params::default()),
            search: links.asking("search", Params::default().and("xrd", 1)),
        })
    }
}

/// An anchor is a line, a range of lines, or a name that the file declares.
fn line_of(opened: &Opened, anchor: &str) -> Option<u32> {
    anchor.split('-').next()?.parse().ok().or_else(|| {
        let declared = opened.analysis.declarations.iter().find(|it| it.name == anchor)?;
        Some(declared.position.line)
    })
}
