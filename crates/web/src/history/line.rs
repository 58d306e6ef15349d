//! Leads from a line of one revision to the same line of another, and pins links to commits.
//!
//! `line` is a line or a range of the file in the revision `of`, else in the default one.
//! `pin` asks for the commit of the revision that is shown.

use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::history::{Diff, Hunk};
use symtrail_engine::{Page, Result};

use crate::browse::BrowsedPath;
use crate::links::Links;
use crate::request::redirect;

/// None if the URL has none of these parameters.
pub fn follow_line(place: &BrowsedPath) -> Result<Option<Response>> {
    let params = &place.request.params;
    if params.get("line").is_none() && !params.is_on("pin") {
        return Ok(None);
    }
    let past = params.is_on("pin").then(|| place.past()).transpose()?;
    let commit = past.as_ref().and_then(|past| past.commit()).or(place.commit.as_deref());
    let default = place.view.project(&place.snapshot().project).and_then(|it| it.revisions.first());
    let from = params.get("of").or(default.map(|revision| revision.name.as_str()));
    let diff = from.filter(|_| params.get("line").is_some()).and_then(|from| {
        let (from, to) = (Some(from.to_owned()), commit.map(str::to_owned));
        let (path, page) = (place.path.clone(), Page::first(1));
        let question = Diff { path, from, to, old_path: None, context: Some(0), page };
        // Without the repository, the same number is the best guess.
        place.view.collect(&question).ok()?.0.pop().filter(|diff| {
            [Some(&*diff.change.path), diff.change.path_before()].contains(&Some(&place.path))
        })
    });
    let (path, hunks) =
        diff.map_or((place.path.clone(), Vec::new()), |it| (it.change.path, it.hunks));
    let lines = params.get("line").into_iter().flat_map(|lines| lines.split('-').take(2));
    let lines =
        lines.filter_map(|line| line.parse().ok()).map(|line| moved(line, &hunks)).join("-");
    let kept = ["of", "line", "pin", "r"].iter().fold(params.clone(), |kept, it| kept.without(it));
    let url = match commit {
        Some(commit) => {
            Links { rev: None, ..place.links() }.with("xref", &path, kept.and("r", commit))
        }
        None => place.links().with("xref", &path, kept),
    };
    redirect(if lines.is_empty() { url } else { format!("{url}#{lines}") }).map(Some)
}

/// Where a line of the old text is in the new one, or what took its place.
fn moved(line: u32, hunks: &[Hunk]) -> u32 {
    let start = |start: u32, count: u32| start + u32::from(count == 0);
    let Some(hunk) = hunks.iter().rfind(|it| start(it.old_start, it.old_count) <= line) else {
        return line;
    };
    let (into, new) =
        (line - start(hunk.old_start, hunk.old_count), start(hunk.new_start, hunk.new_count));
    match into.checked_sub(hunk.old_count) {
        Some(after) => (new + hunk.new_count).saturating_add(after),
        None => new + into.min(hunk.new_count.saturating_sub(1)),
    }
}
