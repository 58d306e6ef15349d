//! The tab that shows what a use of a macro becomes, and the definitions that were chosen.

use symtrail_engine::browse::Read;
use symtrail_engine::reading::Expand;
use symtrail_engine::{Error, Page, Result, Scope, Summary, View};

use super::links_of;
use super::places::{Found, Section, sections};
use crate::html::{escaped, push_text};

/// Returns the expansion's markup, unless no macro is used at the target. A note then says why.
pub fn show(
    view: &View,
    base: &str,
    target: &str,
    is_panel: bool,
) -> Result<(Option<String>, Vec<Section>, Summary)> {
    let (mut found, summary) =
        match view.collect(&Expand { target: target.to_owned(), ..Expand::default() }) {
            Err(Error::BadRequest(reason)) => (Vec::new(), Summary::default().with_notes([reason])),
            answer => answer?,
        };
    let Some(expansion) = found.pop() else { return Ok((None, Vec::new(), summary)) };
    let own = &expansion.record;
    let mut definitions = Vec::new();
    for chosen in &expansion.macros {
        let Some(at) = &chosen.target else { continue };
        let scope = match &at.project {
            Some(other) => Scope::of(other, at.rev.as_deref()),
            None => Scope::of(&own.project, own.rev.as_deref()),
        };
        let line = Read {
            path: at.path.clone(),
            page: Page { offset: at.line as usize - 1, limit: Some(1) },
        };
        let title = if chosen.certain { "Definitions" } else { "Definitions that are guesses" };
        definitions.extend(
            view.with_scope(&scope)?.collect(&line)?.0.into_iter().map(|it| Found::new(title, it)),
        );
    }

    let links = links_of(base, own);
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let mut html = String::new();
    // Every second part lies between quotes, and holds no names.
    for (number, part) in expansion.formatted.split_inclusive('"').enumerate() {
        for piece in part.split_inclusive(|it| !is_in_name(it)) {
            let word = piece.trim_end_matches(|it| !is_in_name(it));
            if number % 2 == 0
                && expansion.names.binary_search_by(|it| it.as_str().cmp(word)).is_ok()
            {
                html += &format!(
                    "<a href=\"{}\">{}</a>",
                    escaped(&(links.symbol(word) + "&show=definitions")),
                    escaped(word)
                );
                push_text(&mut html, &piece[word.len()..]);
            } else {
                push_text(&mut html, piece);
            }
        }
    }
    Ok((Some(html), sections(base, &definitions, is_panel), summary))
}
