//! The source of each frame of a pasted backtrace.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Record, Result, Sink, Summary};
use symtrail_backtrace::{Frame, Function};
use symtrail_facts::text::Span;
use symtrail_facts::{Program, Role, function_at};
use symtrail_query::pasted::PastedPlace;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use symtrail_navigate::{Candidate, select};

/// A report of a stack overflow has a few thousand lines.
const MAX_BYTES: usize = 1 << 20;
/// How many of the frames that were not found a note names.
const MAX_NAMED: usize = 8;

/// The frames of a backtrace, in order: each at its line if that lies in its function, and else at
/// the function's definition.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Frames {
    /// An oops, a sanitizer's report, or a trace of a debugger, Python, Java, Go, Rust or JavaScript.
    pub text: String,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FrameSource {
    #[serde(flatten)]
    pub record: Record,
    /// Its number among all the frames of the text, from 1.
    pub frame: u32,
    /// The line of the text that gives it.
    pub written: String,
    /// Whether the frame's line lies outside its function, as when the sources have changed since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drifted: bool,
    /// Whether other functions or files fit the frame as well, or its own tool doubted it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
}

/// Whether a text has several frames, so that it is a backtrace and not one place.
pub fn is_backtrace(text: &str) -> bool {
    text.len() <= MAX_BYTES && text.contains('\n') && symtrail_backtrace::frames(text).len() > 1
}

impl Question for Frames {
    const NAME: &'static str = "frames";
    type Item = FrameSource;

    fn answer(&self, view: &View, sink: Sink<FrameSource>) -> Result<Summary> {
        if self.text.len() > MAX_BYTES {
            return Err(Error::BadRequest(format!("a backtrace has at most {MAX_BYTES} bytes")));
        }
        let frames = symtrail_backtrace::frames(&self.text);
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        let mut known = rustc_hash::FxHashMap::default();
        for (frame, number) in frames.iter().zip(1..) {
            if view.budget.is_spent() {
                return Err(Error::TimedOut);
            }
            // Recursion repeats a frame many times.
            let key = format!("{:?}", (&frame.function, &frame.place));
            if !known.contains_key(&key) {
                known.insert(key.clone(), locate(view, frame)?);
            }
            match known[&key].clone() {
                Some(it) => {
                    let guess = it.guess || frame.is_doubtful;
                    let mut record = it.record;
                    record.named.iter_mut().for_each(|named| named.certain &= !guess);
                    found.push(FrameSource {
                        record,
                        frame: number,
                        written: frame.written.clone(),
                        guess,
                        ..it
                    });
                }
                None => missing
                    .push(frame.function.as_ref().map_or(&frame.written, |it| &it.name).as_str()),
            }
        }
        let note = match (frames.len(), missing.len()) {
            (0, _) => Some("no line of the text is a frame of a backtrace".to_owned()),
            (_, 0) => None,
            (all, count) => {
                let (names, more) = (
                    missing[..count.min(MAX_NAMED)].join(", "),
                    if count > MAX_NAMED { ", …" } else { "" },
                );
                Some(format!("{count} of {all} frames are not in the index: {names}{more}"))
            }
        };
        Ok(self.page.serve(found, sink)?.with_notes(note))
    }
}

/// The files whose paths fit a place best.
fn fitting_files<'a>(view: &'a View, place: &PastedPlace) -> Result<Vec<File<'a>>> {
    let mut files = Vec::new();
    for snapshot in view.snapshots() {
        for &id in snapshot.files_named(place.base_name()).iter() {
            files.push(snapshot.document(id)?);
        }
    }
    Ok(itertools::Itertools::max_set_by_key(files.into_iter(), |file| fit(place, file)))
}

fn fit(place: &PastedPlace, file: &File) -> Option<usize> {
    place
        .fit(file.path())
        .max(place.fit(&format!("{}/{}", file.snapshot.project, file.path())).map(|it| it - 1))
}

/// The definitions of a function, best first. Tools qualify names in their own ways, so qualifiers
/// are dropped from the front until some are found, but the class only if the file vouches for it.
fn definitions<'a>(
    view: &'a View,
    function: &Function,
    place: Option<&PastedPlace>,
) -> Result<Vec<Candidate<'a>>> {
    let mut name = function.name.as_str();
    loop {
        let mut found = Vec::new();
        for selection in select(view, name)? {
            found.extend(
                selection
                    .candidates()?
                    .iter()
                    .filter(|it| it.declaration().role() == Role::Definition)
                    .cloned(),
            );
        }
        let is_code = |it: &Candidate| {
            it.declaration().kind.is_callable()
                || it.declaration().kind == symtrail_facts::Kind::Label
        };
        if found.iter().any(is_code) {
            found.retain(is_code);
        }
        if name != function.name {
            let is_in_file =
                |it: &Candidate| place.is_some_and(|place| fit(place, &it.file).is_some());
            found.retain(|it| is_in_file(it) || place.is_none() && name.contains([':', '.']));
        }
        match name.split_once([':', '.']) {
            Some((_, rest)) if found.is_empty() => name = rest.trim_start_matches(':'),
            _ => return Ok(found),
        }
    }
}

fn locate(view: &View, frame: &Frame) -> Result<Option<FrameSource>> {
    let place = frame.place.as_ref();
    let source = |record, drifted, guess| FrameSource {
        record,
        frame: 0,
        written: String::new(),
        drifted,
        guess,
    };
    let is_name = |it: &&Function| it.name.len() <= symtrail_documents::keys::LONGEST_WORD;
    if let Some(function) = frame.function.as_ref().filter(is_name) {
        let mut ranked = Vec::new();
        for candidate in definitions(view, function, place)? {
            let file_fit = place.and_then(|place| fit(place, &candidate.file));
            let line = place
                .filter(|_| file_fit.is_some())
                .map(|it| line_in(&candidate, it.line))
                .transpose()?
                .flatten();
            ranked.push((
                (file_fit, line.is_some(), candidate.signature_fit(function)),
                line,
                candidate,
            ));
        }
        ranked.sort_by_key(|(rank, ..)| Reverse(*rank));
        // A namesake in another file is not the frame's function, if the frame's file is in no project.
        let is_foreign = place.is_some_and(|it| it.path.contains('/'))
            && ranked.first().is_some_and(|it| it.0.0.is_none());
        if let Some((rank, line, best)) = ranked.first() {
            let guess = is_foreign || ranked.get(1).is_some_and(|second| second.0 == *rank);
            let mut record = best.record()?;
            if let Some(offset) = line {
                let named = record.named.take().map(|it| symtrail_api::Named {
                    role: Role::Use,
                    extent: None,
                    ..it
                });
                record = Record {
                    named,
                    ..best.file.text_record(&*best.file.text()?, &best.file.functions()?, *offset)
                };
            }
            return Ok(Some(source(record, place.is_some() && line.is_none(), guess)));
        }
    }
    let Some(place) = place else { return Ok(None) };
    let files = fitting_files(view, place)?;
    let Some(file) = files.first() else { return Ok(None) };
    let (text, functions) = (file.text()?, file.functions()?);
    let Some(offset) = text.line_index().line(place.line).map(|line| first_word(&text, line))
    else {
        return Ok(None);
    };
    // The function is not known, so only the path speaks for this file.
    let is_whole_path =
        place.path == file.path() || place.path.ends_with(&format!("/{}", file.path()));
    let around = function_at(&functions, offset).map(|it| it.name.as_str());
    let is_other = frame
        .function
        .as_ref()
        .is_some_and(|it| around.is_none_or(|around| !it.name.contains(around)));
    if is_other && !is_whole_path {
        return Ok(None);
    }
    Ok(Some(source(
        file.text_record(&text, &functions, offset),
        false,
        files.len() > 1 || is_other || !is_whole_path,
    )))
}

fn first_word(text: &str, line: Span) -> u32 {
    line.end - line.of(text).trim_start().len() as u32
}

/// Where the code of a line starts, if the line lies in a definition or in the body that follows it.
fn line_in(candidate: &Candidate, line: u32) -> Result<Option<u32>> {
    let (text, functions, own) =
        (candidate.file.text()?, candidate.file.functions()?, candidate.declaration().span);
    let body = functions
        .iter()
        .find(|it| own.contains(it.at))
        .map_or(own.end, |it| it.span.end.max(own.end));
    let line =
        text.line_index().line(line).filter(|line| line.end >= own.start && line.start < body);
    Ok(line.map(|line| first_word(&text, line)))
}
