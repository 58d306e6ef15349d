//! Leads from a line of one revision to the same line of another, and pins links to commits.
//!
//! `line` is a line or a range of the file in the revision `of`, else in the default one.
//! `pin` asks for the commit of the revision that is shown. What is not committed cannot be pinned.

use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::history::{ChangeKind, Diff, FileDiff, Hunk};
use symtrail_engine::{Page, Result};

use crate::browse::BrowsedPath;
use crate::links::Links;
use crate::request::redirect;

/// None if the URL has none of these parameters.
pub fn follow_line(place: &BrowsedPath, route: &str) -> Result<Option<Response>> {
    let params = &place.request.params;
    let is_pinned = params.is_on("pin");
    if params.get("line").is_none() && params.get("of").is_none() && !is_pinned {
        return Ok(None);
    }
    let past = is_pinned.then(|| place.past()).transpose()?;
    let commit = past.as_ref().and_then(|past| past.commit()).or(place.commit.as_deref());
    let default = place.view.project(&place.snapshot().project).and_then(|it| it.revisions.first());
    let shown = place.commit.as_deref().unwrap_or(&place.snapshot().revision.name);
    let default = if is_pinned { Some(shown) } else { default.map(|it| it.name.as_str()) };
    let from = params.get("of").or(default).filter(|_| !place.request.path.ends_with('/'));
    let diff = from.and_then(|from| {
        let (from, to) = (Some(from.to_owned()), commit.map(str::to_owned));
        let (path, page) = (place.exact_path(), Page::first(1));
        let question = Diff { path, from, to, old_path: None, context: Some(0), page };
        // Without the repository, the same number is the best guess.
        place.view.collect(&question).ok()?.0.pop().filter(|diff| {
            [Some(&*diff.change.path), diff.change.path_before()].contains(&Some(&place.path))
        })
    });
    let lines = params.get("line").into_iter().flat_map(|lines| lines.split('-').take(2));
    let lines: Vec<u32> = lines.filter_map(|line| line.parse().ok()).collect();
    let kept = ["of", "line", "pin", "r"].iter().fold(params.clone(), |kept, it| kept.without(it));
    let to_lines = |url: String, hunks: &[Hunk]| {
        let lines = lines.iter().map(|&line| moved(line, hunks)).join("-");
        redirect(if lines.is_empty() { url } else { format!("{url}#{lines}") }).map(Some)
    };
    let is_work_tree = past.as_ref().is_some_and(|past| past.is_work_tree);
    if is_work_tree && (commit.is_none() || diff.as_ref().is_some_and(|it| lacks(it, &lines))) {
        return to_lines(place.links().with(route, &place.path, kept.and("uncommitted", 1)), &[]);
    }
    let (path, hunks) =
        diff.map_or((place.path.clone(), Vec::new()), |it| (it.change.path, it.hunks));
    let url = match commit {
        Some(commit) => {
            Links { rev: None, ..place.links() }.with(route, &path, kept.and("r", commit))
        }
        None => place.links().with(route, &path, kept),
    };
    to_lines(url, &hunks)
}

/// Whether the new side of a difference lacks the file, or one of a range of its old lines.
fn lacks(diff: &FileDiff, lines: &[u32]) -> bool {
    let (first, last) = lines.iter().copied().minmax().into_option().unwrap_or_default();
    let overlaps =
        |it: &Hunk| it.old_count > 0 && it.old_start <= last && first < it.old_start + it.old_count;
    diff.change.kind == ChangeKind::Deleted || diff.hunks.iter().any(overlaps)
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
