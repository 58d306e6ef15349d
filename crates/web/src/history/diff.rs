//! Differences between two revisions, in OpenGrok's five views and with the markup that its clients read.

use std::fmt::Write;

use askama::Template;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use symtrail_engine::history::{ChangeKind, Diff, DiffLine, FileDiff, Hunk};
use symtrail_engine::{Coverage, Error, Page, Result};

use super::log::Row;
use super::short;
use crate::browse::BrowsedPath;
use crate::code::Coloured;
use crate::html::{self, push_text};
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::raw::image_type;
use crate::request::{Request, render};

pub const FILES_ON_A_PAGE: usize = 40;
/// How many lines of differences a file shows: among others, and on a page of its own.
const MAX_LINES: [usize; 2] = [1500, 40_000];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    SideBySide,
    Unified,
    Text,
    Old,
    New,
}

/// With OpenGrok's names, of which the first letter is enough.
const FORMATS: [(Format, &str, &str); 5] = [
    (Format::SideBySide, "sdiff", "Side by side"),
    (Format::Unified, "udiff", "Unified"),
    (Format::Text, "text", "Text"),
    (Format::Old, "old", "Old"),
    (Format::New, "new", "New"),
];

#[derive(Template)]
#[template(path = "history/diff.html")]
pub struct DiffPage {
    pub layout: Layout,
    pub commit: Option<CommitHeader>,
    /// The old and the new commit, on a page that is not about one commit.
    ends: Vec<Link>,
    views: Vec<Link>,
    files: Vec<FileComparison>,
    notes: Vec<String>,
    pager: Vec<Link>,
}

pub struct CommitHeader {
    pub row: Row,
    pub parents: Vec<Link>,
    /// The address of the page that lists what the commit reaches.
    pub impact: String,
    /// Each leads to that file's changes, on this page or another.
    pub files: Vec<Link>,
    /// Whether the page leaves out some of its files.
    pub is_partial: bool,
}

struct FileComparison {
    diff: FileDiff,
    href: String,
    /// The rows of its table. None if they are too many.
    rows: Option<String>,
    /// Leads to a page or a download that has the rows, for when they are too many.
    elsewhere: Link,
    pictures: Vec<Link>,
}

/// The path and the revision of `/PROJECT/PATH@REV`, or of a revision alone.
fn side(place: &BrowsedPath, name: &str) -> Result<(String, Option<String>)> {
    let Some(written) = place.request.params.get(name) else {
        return Ok((place.path.clone(), None));
    };
    let Some((path, rev)) = written.strip_prefix('/').and_then(|it| it.rsplit_once('@')) else {
        return Ok((place.path.clone(), Some(written.to_owned())));
    };
    let project = &place.snapshot().project;
    let within = format!("{path}/").strip_prefix(&format!("{project}/")).map(str::to_owned);
    let within =
        within.ok_or_else(|| Error::BadRequest(format!("`{name}` is not in {project}")))?;
    Ok((within.trim_end_matches('/').to_owned(), Some(rev.to_owned())))
}

pub fn show(request: &Request) -> Result<Response> {
    let place = BrowsedPath::in_history(request)?;
    let ((old_path, from), (path, to)) = (side(&place, "r1")?, side(&place, "r2")?);
    let to = to.or(place.commit.clone());
    let question = Diff {
        path: place.exact(&path),
        from,
        to,
        old_path: Some(place.exact(&old_path)),
        ..Diff::default()
    };
    if request.params.get("action") == Some("download") {
        let (files, _) = place.view.collect(&Diff { context: Some(0), ..question })?;
        let headers = [
            (CONTENT_TYPE, "text/plain; charset=utf-8"),
            (CONTENT_DISPOSITION, "attachment; filename=\"changes.diff\""),
        ];
        return Ok((headers, plain_diff(&files)).into_response());
    }
    let title = format!("Differences in /{}/{}", place.snapshot().project, place.path);
    let mut page = DiffPage::new(
        &place,
        question,
        request.params.number("start")?.unwrap_or(0),
        &title,
        "diff",
    )?;
    if let Some(FileComparison { diff, .. }) = page.files.first() {
        let end = |commit: &Option<String>, otherwise| match commit {
            Some(id) => Link::new(short(id), place.links().commit_page(&place.path, id)),
            None => Link::new(otherwise, String::new()),
        };
        page.ends = vec![end(&diff.old_commit, "nothing"), end(&diff.new_commit, "the work tree")];
    }
    page.views
        .push(Link::new("Download", request.params.clone().with("action", "download").to_string()));
    render(&page)
}

impl DiffPage {
    pub fn new(
        place: &BrowsedPath,
        question: Diff,
        offset: usize,
        title: &str,
        route: &str,
    ) -> Result<DiffPage> {
        let (links, params) = (place.indexed_links(), &place.request.params);
        let chosen = params.get("format").unwrap_or("s");
        let (format, ..) =
            FORMATS.into_iter().find(|it| it.1.starts_with(chosen)).unwrap_or(FORMATS[0]);
        let is_full = params.is_on("full");
        let page = Page { offset, limit: Some(FILES_ON_A_PAGE) };
        let context = Some(if is_full { u32::MAX } else { 4 });
        let (diffs, summary) = place.view.collect(&Diff { context, page, ..question })?;

        let is_file = match &diffs[..] {
            [] => place.snapshot().file_at(&place.path)?.is_some(),
            [FileDiff { change, .. }] => {
                [Some(&*change.path), change.path_before()].contains(&Some(&place.path))
            }
            _ => false,
        };
        let mut layout = place.layout(title, route, !is_file);
        layout.revisions.clear();
        layout.facts.extend(summary.total.map(|total| html::count(total, "changed file")));
        let link =
            |text, name, value: &str| Link::new(text, params.clone().with(name, value).to_string());
        let views = FORMATS
            .map(|(own, name, text)| link(text, "format", &name[..1]).current_if(own == format));
        let whole =
            link("Whole files", "full", if is_full { "0" } else { "1" }).current_if(is_full);
        let turn = |text, start: usize| link(text, "start", &start.to_string());
        let earlier =
            (offset > 0).then(|| turn("Earlier files", offset.saturating_sub(FILES_ON_A_PAGE)));
        let later = (summary.coverage != Coverage::Complete)
            .then(|| turn("More files", offset + diffs.len()));
        Ok(DiffPage {
            layout,
            commit: None,
            ends: Vec::new(),
            views: views.into_iter().chain([whole]).collect(),
            files: diffs
                .into_iter()
                .map(|diff| FileComparison::new(diff, links, format, is_file))
                .collect(),
            notes: summary.notes,
            pager: earlier.into_iter().chain(later).collect(),
        })
    }
}

impl FileComparison {
    fn new(diff: FileDiff, links: Links, format: Format, is_alone: bool) -> FileComparison {
        let (change, project) = (&diff.change, links.project);
        let old = change.path_before().zip(diff.old_commit.as_deref());
        let new = (change.kind != ChangeKind::Deleted)
            .then_some(Links { rev: diff.new_commit.as_deref(), ..links });
        let url = |route| {
            let new = new.map(|links| links.to(route, &change.path));
            [old.map(|(path, commit)| links.at(commit).to(route, path)), new]
        };
        let pictures = url("raw").into_iter().zip(["Before", "After"]);
        let pictures = pictures.filter_map(|(url, text)| Some(Link::new(text, url?)));
        let named = |path: &str, commit: &Option<String>| {
            commit.as_ref().map(|id| format!("/{project}/{path}@{id}")).unwrap_or_default()
        };
        let sides = Params::default()
            .and("r1", named(change.path_before().unwrap_or(&change.path), &diff.old_commit))
            .and("r2", named(&change.path, &diff.new_commit));
        let (text, sides) = if is_alone {
            ("Download it", sides.and("action", "download"))
        } else {
            ("Show it alone", sides)
        };
        let has_one_side = matches!(change.kind, ChangeKind::Added | ChangeKind::Deleted);
        let format =
            if has_one_side && format == Format::SideBySide { Format::Unified } else { format };
        let paths = [change.path_before().unwrap_or(&change.path), &change.path];
        let rows = || {
            let sides =
                [0, 1].map(|side| Coloured::new(paths[side], diff.versions[side].as_ref()?, links));
            rows(&diff.hunks, format, &sides)
        };
        let lines: usize = diff.hunks.iter().map(|hunk| hunk.lines.len()).sum();
        FileComparison {
            href: url("xref").into_iter().flatten().last().unwrap_or_default(),
            rows: (lines <= MAX_LINES[usize::from(is_alone)]).then(rows),
            elsewhere: Link::new(text, links.with("diff", &change.path, sides)),
            pictures: pictures.filter(|_| image_type(&change.path).is_some()).collect(),
            diff,
        }
    }
}

/// `sides` are the old and the new text, where they can be coloured.
fn rows(hunks: &[Hunk], format: Format, sides: &[Option<Coloured>; 2]) -> String {
    let (mut html, mut next) = (String::new(), 1);
    let columns = if format == Format::SideBySide { 2 } else { 1 };
    for hunk in hunks {
        let gap = match (format, hunk.old_start.saturating_sub(next)) {
            (Format::Text, _) => Some(hunk.header()),
            (_, 0) => None,
            (_, 1) => Some("1 unchanged line hidden".to_owned()),
            (_, hidden) => Some(format!("{hidden} unchanged lines hidden")),
        };
        if let Some(gap) = gap {
            let _ = write!(
                html,
                "<tr><td class=\"gap\" colspan=\"{columns}\" tabindex=\"-1\" data-row>{gap}</td></tr>"
            );
        }
        next = hunk.old_start + hunk.old_count;
        let mut row = |cells: &[(Option<&DiffLine>, bool)]| {
            html.push_str("<tr>");
            cells.iter().for_each(|&(line, is_old)| {
                cell(&mut html, line, is_old, format, sides[usize::from(!is_old)].as_ref())
            });
            html.push_str("</tr>\n");
        };
        if format == Format::SideBySide {
            hunk.side_by_side()
                .into_iter()
                .for_each(|[old, new]| row(&[(old, true), (new, false)]));
            continue;
        }
        let left_out = match format {
            Format::Old => Some('+'),
            Format::New => Some('-'),
            _ => None,
        };
        for line in hunk.lines.iter().filter(|line| Some(line.sign()) != left_out) {
            row(&[(Some(line), format == Format::Old || line.new.is_none())]);
        }
    }
    html
}

fn cell(
    html: &mut String,
    line: Option<&DiffLine>,
    is_old: bool,
    format: Format,
    side: Option<&Coloured>,
) {
    let Some(line) = line else { return html.push_str("<td class=\"void\"></td>") };
    let (class, tag, marker) = match line.sign() {
        '-' => ("removed", "del", "d"),
        '+' => ("added", "span", "a it"),
        _ => ("kept", "span", "it"),
    };
    let number = if is_old { line.old } else { line.new }.unwrap_or_default();
    let _ = match format {
        Format::Text => write!(html, "<td class=\"{class} plain\">{}", line.sign()),
        _ => write!(html, "<td class=\"{class}\"><{tag} class=\"{marker}\">{number}</{tag}>"),
    };
    html.push_str("<code>");
    let mut column = 0;
    for (text, is_marked) in line.pieces() {
        html.push_str(if is_marked { "<mark>" } else { "" });
        match side.filter(|_| format != Format::Text) {
            Some(side) => side.write(html, number, column..column + text.len()),
            None => push_text(html, text),
        }
        column += text.len();
        html.push_str(if is_marked { "</mark>" } else { "" });
    }
    html.push_str(if line.has_line_end { "" } else { "<i class=\"unended\"></i>" });
    html.push_str("</code><br/></td>");
}

/// As `diff` prints without options. The hunks have no unchanged lines.
fn plain_diff(files: &[FileDiff]) -> String {
    let range = |start: u32, count: u32| match count {
        0 | 1 => start.to_string(),
        _ => format!("{start},{}", start + count - 1),
    };
    let mut text = String::new();
    for file in files {
        if files.len() > 1 {
            let _ = writeln!(text, "Index: {}", file.change.path);
        }
        for Hunk { old_start, old_count, new_start, new_count, lines } in &file.hunks {
            let action = match (old_count, new_count) {
                (0, _) => 'a',
                (_, 0) => 'd',
                _ => 'c',
            };
            let _ = writeln!(
                text,
                "{}{action}{}",
                range(*old_start, *old_count),
                range(*new_start, *new_count)
            );
            for (line, number) in lines.iter().zip(0..) {
                text.push_str(if action == 'c' && number == *old_count { "---\n" } else { "" });
                let _ =
                    writeln!(text, "{} {}", if line.new.is_none() { '<' } else { '>' }, line.text);
                text.push_str(if line.has_line_end {
                    ""
                } else {
                    "\\ No newline at end of file\n"
                });
            }
        }
    }
    text
}
