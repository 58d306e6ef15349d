//! Found files and lines, as templates show them.

use symtrail_engine::Record;
use symtrail_engine::search::{FileMatch, Form, Line};
use symtrail_facts::Kind;

use super::asked;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::{html, snippet};

pub struct FileRows {
    /// As it is shown before the name.
    pub directory: String,
    /// Where a run of files in one directory starts, its path from the site's root.
    pub new_directory: Option<Link>,
    pub file: Link,
    /// Leads to the Lines Matching page.
    pub more: Option<Link>,
    /// In a search of several revisions, those that have this version of the file.
    pub revisions: Vec<Link>,
    pub rows: Vec<Row>,
    /// Those that `hist:` found it for, each with its author and its day.
    pub commits: Vec<(Link, String)>,
}

pub struct Row {
    pub line: u32,
    pub href: String,
    pub html: String,
    pub scope: Option<Link>,
    pub kind: Option<Kind>,
    pub is_context: bool,
    /// Whether lines of context end before it, and some are left out.
    pub follows_gap: bool,
}

impl Row {
    pub fn new(links: Links, line: &Line, longest: usize) -> Row {
        let record = &line.record;
        let scope = record.scope.as_ref().filter(|_| !line.context).map(|name| {
            let first_line = line.scope_line.unwrap_or(record.line);
            Link::new(format!("in {name}()"), links.line(&record.path, first_line))
        });
        Row {
            line: record.line,
            href: links.line(&record.path, record.line),
            html: snippet::of_match(
                record.text.as_deref().unwrap_or_default(),
                &line.ranges,
                longest,
            ),
            scope,
            kind: line.defines,
            is_context: line.context,
            follows_gap: false,
        }
    }
}

/// Gathers neighbouring lines of one file.
pub fn files_of(lines: impl IntoIterator<Item = Line>) -> Vec<FileMatch> {
    let mut files = Vec::<FileMatch>::new();
    for line in lines {
        let Record { project, rev, path, .. } = &line.record;
        if files.last().is_none_or(|last| (&last.project, &last.path) != (project, path)) {
            let (project, rev, path) = (project.clone(), rev.clone(), path.clone());
            files.push(FileMatch { project, rev, path, ..FileMatch::default() });
        }
        let last = files.len() - 1;
        files[last].lines.push(line);
    }
    files
}

pub fn of(layout: &Layout, form: &Form, found: &[FileMatch], is_whole: bool) -> Vec<FileRows> {
    let longest = if is_whole { usize::MAX } else { snippet::LONGEST };
    let mut last_directory = String::new();
    let files = found.iter().map(|file| {
        let links = Links { base: &layout.base, project: &file.project, rev: file.rev.as_deref() };
        let (parent, name) = file.path.split_at(file.path.rfind('/').map_or(0, |at| at + 1));
        let directory = format!("{}/{parent}", file.project);
        let is_new = std::mem::replace(&mut last_directory, directory.clone()) != directory;
        let mut rows: Vec<Row> = file.lines.iter().map(|it| Row::new(links, it, longest)).collect();
        if rows.iter().any(|row| row.is_context) {
            (1..rows.len())
                .for_each(|at| rows[at].follows_gap = rows[at].line > rows[at - 1].line + 1);
        }
        let shown = rows.iter().filter(|row| !row.is_context).count();
        let more = file.matching_lines.filter(|&count| count > 0).map(|count| {
            let all = if count as usize > shown { "All " } else { "" };
            let filters =
                form.filters.iter().fold(Params::default(), |all, it| all.and("filter", it));
            let href = links.with("more", &file.path, asked::with_form(filters, form));
            Link::new(format!("{all}{}", html::count(count.into(), "line")), href)
        });
        let commits = file.commits.iter().map(|it| {
            let link = Link::new(&it.summary, links.commit_page(&file.path, &it.commit));
            (link, format!("{}, {}", it.author, html::date(it.date.as_second())))
        });
        FileRows {
            commits: commits.collect(),
            revisions: file
                .revs
                .iter()
                .map(|rev| Link::new(rev, links.at(rev).file(&file.path)))
                .collect(),
            new_directory: is_new.then(|| Link::new(format!("/{directory}"), links.file(parent))),
            directory: if layout.all_projects.len() > 1 { directory } else { parent.to_owned() },
            file: Link::new(name, links.file(&file.path)),
            more,
            rows,
        }
    });
    files.collect()
}
