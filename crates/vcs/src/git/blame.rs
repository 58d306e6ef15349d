//! Reads `git blame --incremental`.
//!
//! Each group of lines is `COMMIT OLD_LINE NEW_LINE COUNT`, then `KEY VALUE` lines that describe
//! the commit the first time it comes up, an optional `previous COMMIT PATH`, and `filename PATH`.

use std::collections::HashMap;
use std::io::Write;

use super::{GIT, Git};
use crate::model::timestamp;
use crate::{Blame, BlamedLine, CommitId, Error, History, Origin, RepoPath, Result};

pub(super) fn blame(git: &Git, path: &RepoPath, at: &CommitId) -> Result<Blame> {
    if !git.entry(path, at)?.is_some_and(|entry| entry.kind.is_blob()) {
        return Err(path.missing_at(at));
    }
    let command = git.command("blame");
    let ignored = ignored_commits(git, at)?;
    let list = tempfile::NamedTempFile::new()
        .and_then(|mut list| list.write_all(ignored.as_bytes()).map(|()| list))
        .map_err(|cause| command.io_error(cause))?;
    // The first option drops the files that the configuration names, which could be anywhere.
    let output = command
        .args(["--no-ignore-revs-file", "--ignore-revs-file"])
        .arg(list.path())
        .args(["--incremental", "--no-textconv", "--encoding=UTF-8", at.as_str(), "--"])
        .arg(path.as_str())
        .text()?;
    parse(&output).ok_or_else(|| Error::output(GIT, &output))
}

/// The ids in `.git-blame-ignore-revs`. HEAD's list counts too, since a commit is always listed
/// after it was made. Git would refuse the whole file for one bad line, so those are dropped.
fn ignored_commits(git: &Git, at: &CommitId) -> Result<String> {
    let name = RepoPath::new(".git-blame-ignore-revs")?;
    let head = git.head()?.filter(|head| head != at);
    let mut ids = String::new();
    for commit in head.iter().chain([at]) {
        let bytes = git.contents(&name, commit)?.unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            let id = line.split('#').next().unwrap_or_default().trim();
            if let Some(id) = CommitId::parse(id).filter(|_| id.len() == at.as_str().len()) {
                ids.extend([id.as_str(), "\n"]);
            }
        }
    }
    Ok(ids)
}

fn parse(output: &str) -> Option<Blame> {
    let mut blame = Blame::default();
    let mut details: HashMap<(&str, &str), &str> = HashMap::new();
    let mut numbers = HashMap::new();
    let mut lines = output.split_terminator('\n');
    while let Some(group) = lines.next() {
        let mut words = group.split(' ');
        let id = words.next()?;
        let mut number = || words.next()?.parse::<u32>().ok();
        let (old, new, count) = (number()?, number()?.checked_sub(1)? as usize, number()?);
        let mut previous = None;
        let path = loop {
            let line = lines.next()?;
            match line.split_once(' ').unwrap_or((line, "")) {
                ("filename", path) => break path,
                ("previous", place) => previous = place.split_once(' '),
                (key, value) => drop(details.insert((id, key), value)),
            }
        };
        let commit = CommitId::parse(id)?;
        let detail = |key| details.get(&(id, key)).copied().unwrap_or_default();
        let origin = *numbers.entry((id, path)).or_insert_with(|| {
            blame.origins.push(Origin {
                commit,
                author: detail("author").to_owned(),
                email: detail("author-mail").trim_matches(['<', '>']).to_owned(),
                date: timestamp(detail("author-time").parse().ok()),
                summary: detail("summary").trim().to_owned(),
                path: unquote(path),
                previous: previous
                    .and_then(|(id, path)| Some((CommitId::parse(id)?, unquote(path)))),
            });
            blame.origins.len() - 1
        });
        let end = new + count as usize;
        blame.lines.resize(end.max(blame.lines.len()), BlamedLine::default());
        for (slot, line) in blame.lines[new..end].iter_mut().zip(old..) {
            *slot = BlamedLine { origin, line };
        }
    }
    Some(blame)
}

/// Git writes a path with a quote, a backslash or a control character as a C string.
fn unquote(path: &str) -> String {
    let Some(quoted) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut text = String::new();
    let mut rest = quoted.chars();
    while let Some(character) = rest.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        text.extend(rest.next().and_then(|escape| match ("abtnvfr".find(escape), escape) {
            (Some(place), _) => char::from_u32(7 + place as u32),
            (None, '0'..='7') => {
                let digits: String = [escape].into_iter().chain(rest.by_ref().take(2)).collect();
                char::from_u32(u32::from_str_radix(&digits, 8).ok()?)
            }
            (None, _) => Some(escape),
        }));
    }
    text
}
