//! The gutter that says who last changed each line.

use std::fmt::Write;

use itertools::Itertools;
use symtrail_engine::history::BlamedLine;
use symtrail_engine::{Error, Result};

use super::short;
use crate::browse::BrowsedPath;
use crate::file::FilePage;
use crate::html::{date, escaped};
use crate::links::Links;
use crate::params::Params;

/// How many shades tell old commits from new ones.
const SHADES: usize = 6;

/// If the URL asks for it. A file without blame is still shown, under the reason.
pub fn add_gutter(place: &BrowsedPath, page: &mut FilePage) {
    if !place.request.params.is_on("a") {
        return;
    }
    let mut warn = |text| page.layout.add_banner("warning", text);
    let blamed = || -> Result<_, Error> {
        let past = place.past()?;
        Ok((gutter(&past.blame()?, place.links(), past.repository()), past.notes()?))
    };
    match blamed() {
        Ok((gutter, note)) => {
            note.into_iter().for_each(|note| warn(format!("Blame is incomplete: {note}.")));
            page.gutter = gutter;
        }
        Err(error) => warn(format!("There is no blame: {error}.")),
    }
}

fn gutter(lines: &[BlamedLine], links: Links, repository: &str) -> Vec<String> {
    let dates: Vec<_> = lines.iter().filter_map(|line| line.date).sorted().dedup().collect();
    let cell = |(index, line): (usize, &BlamedLine)| {
        let is_first = index == 0 || lines[index - 1].commit != line.commit;
        let run = if is_first { "first" } else { "again" };
        let (Some(id), Some(time)) = (&line.commit, line.date) else {
            return format!("<span class=\"blame {run} loose\"><i>Not committed</i></span>");
        };
        let age = (dates.len() - dates.partition_point(|it| *it <= time)) * SHADES / dates.len();
        let [author, summary] =
            [&line.author, &line.summary].map(|it| escaped(it.as_deref().unwrap_or_default()));
        let path = line.original_path.as_ref().unwrap_or(&line.path);
        let (href, day) =
            (escaped(&links.commit_page_at(repository, id, path)), date(time.as_second()));
        let mut html = format!(
            "<span class=\"blame {run} age-{age}\"><a class=\"r\" href=\"{href}\" \
             title=\"changeset: {id}&#10;summary: {summary}&#10;user: {author}&#10;date: {day}\"{}>{}</a>",
            if is_first { "" } else { " tabindex=\"-1\"" },
            short(id),
        );
        if is_first {
            let _ = write!(html, "<time>{day}</time><b>{author}</b><i>{summary}</i>");
        }
        if let Some((previous, was)) =
            line.previous.as_ref().zip(line.original_line).filter(|_| is_first)
        {
            let params = Params::default().and("a", true).and("line", was).and("of", id);
            let href = escaped(&links.at(&previous.commit).with("xref", &previous.path, params));
            let label = "Blame before this change";
            let _ = write!(
                html,
                "<a class=\"before\" href=\"{href}\" title=\"{label}\" aria-label=\"{label}\"></a>"
            );
        }
        html + "</span>"
    };
    lines.iter().enumerate().map(cell).collect()
}
