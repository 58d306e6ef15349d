//! The page of a file.

use std::ops::RangeInclusive;
use std::sync::Arc;

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use symtrail_engine::{File, OpenFile, Opened, Result, Text};
use symtrail_facts::Analysis;

use crate::browse::BrowsedPath;
use crate::code::{self, Listing};
use crate::layout::Layout;
use crate::links::{Link, encoded};
use crate::params::Params;
use crate::request::{redirect, render};
use crate::{history, html, raw, readme};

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
    /// Where the history of a symbol is shown.
    history: Option<String>,
}

pub fn show(place: &BrowsedPath, file: &File) -> Result<Response> {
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
    if let Some(section) = params.get("section") {
        let line = readme::line_of_section(&opened.text, section).unwrap_or(1);
        return goto(&line.to_string(), params.clone().without("section"));
    }
    if let Some(letters) = params.get("outline") {
        return Ok(
            Html(code::outline_links(&opened, letters.trim_start_matches('@'))).into_response()
        );
    }
    let mut page = FilePage::new(place, &opened)?;
    if params.is_on("uncommitted") {
        let text = "This is not committed yet, so it has no permanent link. This address follows the file on disk.";
        page.layout.add_banner("warning", text.into());
    }
    history::add_gutter(place, &mut page);
    render(&page)
}

impl FilePage {
    pub fn new(place: &BrowsedPath, opened: &Opened) -> Result<FilePage> {
        let (header, links) = (&opened.file.header, place.indexed_links());
        let text = header.has_text.then_some((&*opened.text, &*opened.analysis));
        let page =
            FilePage::with(place, header.size, text, |lines| code::listing(opened, links, lines))?;
        let has_history =
            symtrail_engine::history::has_history(&place.view, place.snapshot(), &place.path);
        let history = has_history.then(|| links.to("history", ""));
        Ok(FilePage { note: header.note.clone(), history, ..page })
    }

    /// Of a version that only the repository has.
    pub fn unindexed(place: &BrowsedPath, bytes: &[u8]) -> Result<FilePage> {
        let decoded = place.snapshot().settings().encodings()?.decode(&place.path, bytes);
        let (text, analysis) =
            symtrail_engine::history::analysed(&place.path, decoded.as_bytes()).unzip();
        let (raw, text) =
            (place.links().to("raw", &place.path), text.as_ref().zip(analysis.as_ref()));
        FilePage::with(place, bytes.len() as u64, text, |lines| {
            let (text, analysis) = text.expect("only a text has lines");
            Ok(Listing::unresolved(text, analysis, place.indexed_links(), &raw, lines).into())
        })
    }

    /// A binary file has no text.
    fn with(
        place: &BrowsedPath,
        size: u64,
        text: Option<(&Text, &Analysis)>,
        list: impl FnOnce(RangeInclusive<u32>) -> Result<Arc<Listing>>,
    ) -> Result<FilePage> {
        let (links, params, path) = (place.links(), &place.request.params, place.path.as_str());
        let mut layout = place.layout(&place.title(), "xref", false);
        layout
            .facts
            .extend(text.map(|(text, _)| html::count(text.line_index().count().into(), "line")));
        layout.facts.push(html::size(size));
        layout.actions.push(Link::new("Raw", links.to("raw", path)));
        layout.actions.push(Link::new("Download", links.to("download", path)));

        let parts = text.map(|(text, _)| code::parts(text)).unwrap_or_default();
        let part_of = |line: u32| {
            parts.partition_point(|part| *part.end() < line).min(parts.len().saturating_sub(1))
        };
        let (first, last) =
            params.get("fi").and_then(|anchor| lines_of(text?.1, anchor)).unwrap_or((1, 1));
        // A range may lie across the edge between two parts, which are then shown together.
        let shown = part_of(first)..=part_of(last).min(part_of(first) + 1);
        let lines =
            parts.get(*shown.start()).map(|part| *part.start()..=*parts[*shown.end()].end());
        let part_links =
            parts.iter().enumerate().filter(|_| parts.len() > 1).map(|(number, part)| {
                let href = links.with("xref", path, params.clone().with("fi", part.start()));
                let [first, last] =
                    [part.start(), part.end()].map(|line| html::grouped((*line).into()));
                Link::new(format!("{first}–{last}"), href).current_if(shown.contains(&number))
            });
        Ok(FilePage {
            layout,
            gutter: Vec::new(),
            path: path.to_owned(),
            listing: lines.map(list).transpose()?,
            parts: part_links.collect(),
            image: raw::image_type(path).map(|_| links.to("raw", path)),
            note: None,
            trail: place.indexed_links().asking("trail", Params::default()),
            search: place.indexed_links().asking("search", Params::default().and("xrd", 1)),
            history: None,
        })
    }
}

/// An anchor is a line, a range of lines, or a name that the file declares.
fn lines_of(analysis: &Analysis, anchor: &str) -> Option<(u32, u32)> {
    let (first, last) = anchor.split_once('-').unwrap_or((anchor, anchor));
    let numbers = first.parse::<u32>().ok().zip(last.parse().ok());
    numbers.map(|(first, last)| (first.min(last), first.max(last))).or_else(|| {
        let line = analysis.declarations.iter().find(|it| it.name == anchor)?.position.line;
        Some((line, line))
    })
}
