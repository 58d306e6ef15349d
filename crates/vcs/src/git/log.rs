//! Streams commits out of `git log`.
//!
//! The output is fields that each end in a NUL, which no message or path can hold: the id and the
//! other fields of [`FORMAT`]; then for each changed file a field that starts with `:` and ends
//! with a status letter for each parent, and the path, or two paths for a rename or copy.

use std::ops::{ControlFlow, RangeInclusive};

use super::{EntryKind, GIT, Git};
use crate::model::timestamp;
use crate::process::{Program, Running};
use crate::{Change, ChangeKind, Commit, CommitId, Error, RepoPath, Result, Visitor};

const FORMAT: &str = "--format=%H%x00%P%x00%aN%x00%aE%x00%at%x00%D%x00%B";

fn command(git: &Git) -> Program {
    git.command("log")
        .args(["-z", FORMAT, "--encoding=UTF-8", "--no-color", "--root"])
        .args(["--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes"])
        .args(["--decorate=short", "--decorate-refs=refs/tags/"])
}

pub(super) fn of_path(git: &Git, path: &RepoPath, from: &CommitId, visit: Visitor) -> Result<()> {
    let log = command(git).args(["--raw", "-c", "-M", from.as_str()]);
    if path.is_root() {
        return read(log.arg("--").start()?, visit);
    }
    if git.entry(path, from)?.is_some_and(|entry| entry.kind == EntryKind::Directory) {
        return read(log.args(["--", path.as_str()]).start()?, visit);
    }
    // Alone, `--follow` shows no merge, and with `-c` it shows them all. Those that changed the
    // file are the ones with a change listed.
    read(log.args(["--follow", "--", path.as_str()]).start()?, &mut |commit| {
        if commit.changes.is_empty() { ControlFlow::Continue(()) } else { visit(commit) }
    })
}

pub(super) fn of_lines(
    git: &Git,
    path: &RepoPath,
    lines: RangeInclusive<u32>,
    from: &CommitId,
    visit: Visitor,
) -> Result<()> {
    let range = format!("-L{},{}:{}", lines.start(), lines.end(), path.as_str());
    read(command(git).args(["--no-patch", "-M", &range, from.as_str(), "--"]).start()?, visit)
}

pub(super) fn since(git: &Git, tip: &CommitId, known: &[CommitId], visit: Visitor) -> Result<()> {
    // A partial clone lacks the texts that would show a file to be renamed and also changed.
    let renames = if git.checked_layout()?.is_partial_clone { "-M100%" } else { "-M" };
    let options = ["--raw", "-c", renames, "--no-abbrev"];
    // `--ignore-missing` covers only what comes after it, so a missing tip is still an error.
    let log = command(git).args(options).args([tip.as_str(), "--ignore-missing", "--stdin", "--"]);
    // By default git writes to a pipe once for each commit.
    let mut running = log.env("GIT_FLUSH", "0").with_input().start()?;
    running.send(&known.iter().map(|id| format!("^{id}\n")).collect::<String>())?;
    running.close_input();
    read(running, visit)
}

pub(super) fn one(git: &Git, id: &CommitId) -> Result<Commit> {
    let options = ["--raw", "-M", "--diff-merges=first-parent", "-1", id.as_str(), "--"];
    let mut found = crate::collect(|visit| read(command(git).args(options).start()?, visit))?;
    found.pop().ok_or_else(|| Error::UnknownRevision { revision: id.to_string() })
}

pub(super) fn between(
    git: &Git,
    path: &RepoPath,
    old: &CommitId,
    new: &CommitId,
) -> Result<Vec<Change>> {
    let options = ["-r", "-z", "--raw", "-M", "--no-ext-diff", "--no-textconv"];
    let compare = git.command("diff-tree").args(options).args([old.as_str(), new.as_str(), "--"]);
    let mut output = compare.args((!path.is_root()).then(|| path.as_str())).start()?;
    let mut changes = Vec::new();
    while let Some(field) = output.until(0)? {
        changes.push(change(&field, &mut output)?);
    }
    Ok(changes)
}

impl Git {
    /// When a commit was made, which may be long after its author wrote it.
    pub fn commit_time(&self, id: &CommitId) -> Result<jiff::Timestamp> {
        let time =
            self.command("rev-list").args(["--timestamp", "-1", id.as_str(), "--"]).text()?;
        Ok(timestamp(time.split(' ').next().and_then(|seconds| seconds.parse().ok())))
    }
}

fn read(mut output: Running, visit: Visitor) -> Result<()> {
    let mut current: Option<Commit> = None;
    while let Some(field) = output.until(0)? {
        let field = field.trim_start_matches('\n');
        if let Some(commit) = current.as_mut().filter(|_| field.starts_with(':')) {
            commit.changes.push(change(field, &mut output)?);
        } else if !field.is_empty() {
            if current.take().is_some_and(|commit| visit(commit).is_break()) {
                return Ok(());
            }
            current = Some(header(field, &mut output)?);
        }
    }
    let _ = current.map(visit);
    Ok(())
}

fn field(output: &mut Running) -> Result<String> {
    output.until(0)?.ok_or_else(|| Error::output(GIT, "a commit that is cut short"))
}

fn header(id: &str, output: &mut Running) -> Result<Commit> {
    let id = CommitId::printed_by(GIT, id)?;
    let parents = field(output)?.split(' ').filter_map(CommitId::parse).collect();
    let (author, email) = (field(output)?, field(output)?);
    let date = timestamp(field(output)?.parse().ok());
    let names = field(output)?;
    let tags = names.split(", ").filter_map(|name| Some(name.strip_prefix("tag: ")?.to_owned()));
    let message = field(output)?.trim_end().replace("\r\n", "\n");
    Ok(Commit { id, parents, author, email, date, message, tags: tags.collect(), changes: vec![] })
}

fn change(modes_and_status: &str, output: &mut Running) -> Result<Change> {
    let is_merge = modes_and_status.starts_with("::");
    let status = modes_and_status.rsplit(' ').next().and_then(|status| status.chars().next());
    let kind = match status {
        Some('A') => ChangeKind::Added,
        Some('D') => ChangeKind::Deleted,
        Some('R') if !is_merge => ChangeKind::Renamed,
        Some('C') if !is_merge => ChangeKind::Copied,
        _ => ChangeKind::Modified,
    };
    let has_source = matches!(kind, ChangeKind::Renamed | ChangeKind::Copied);
    let old_path = has_source.then(|| field(output)).transpose()?;
    Ok(Change { kind, path: field(output)?, old_path })
}
