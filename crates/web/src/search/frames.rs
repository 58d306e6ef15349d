//! The results for a pasted backtrace: the source of each of its frames.

use axum::response::Response;
use symtrail_engine::reading::Frames;
use symtrail_engine::search::{Form, Line};
use symtrail_engine::{Page, Result, View};

use super::{SearchPage, facets, rows};
use crate::layout::Layout;
use crate::request::{Request, notes, render};

const MAX_FRAMES: usize = 1000;

pub fn answer(request: &Request, layout: &Layout, view: &View) -> Result<Response> {
    let question = Frames { text: layout.form.query.clone(), page: Page::first(MAX_FRAMES) };
    let (frames, summary) = view.collect(&question)?;
    let doubts = frames.iter().filter_map(|frame| match (frame.guess, frame.drifted) {
        (true, _) => Some(format!("Frame {} is a guess.", frame.frame)),
        (_, true) => {
            Some(format!("The line of frame {} is no longer in its function.", frame.frame))
        }
        _ => None,
    });
    let cut = (frames.len() == MAX_FRAMES).then(|| format!("Only {MAX_FRAMES} frames are shown."));
    let notes = notes(&summary).into_iter().chain(doubts).chain(cut).collect();
    let lines = frames.into_iter().map(|frame| Line { record: frame.record, ..Line::default() });
    render(&SearchPage {
        layout: layout.titled("The frames of a backtrace"),
        heading: "The frames of this backtrace, in order".into(),
        limits: facets::limits(layout, &request.params),
        files: rows::of(layout, &Form::default(), &rows::files_of(lines), false),
        notes,
        ..SearchPage::default()
    })
}
