//! The files that a unified diff changes.

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use symtrail_api::{Error, Result};

use symtrail_snapshot::{Snapshot, View};

use super::ChangedFile;

/// What cannot be followed is added to the notes.
pub fn changes_in_patch<'v>(
    view: &'v View,
    patch: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<ChangedFile<'v>>> {
    // Indexed texts have plain line ends, whatever the files and the patch were saved with.
    let mut patch = symtrail_facts::text::decode(patch.as_bytes()).into_owned();
    // A shell's `$(git diff)` drops the last line end. A file that lacks one is marked in a patch.
    if !patch.ends_with('\n') {
        patch.push('\n');
    }
    let is_git = patch.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let mut changes = Vec::new();
    // What `git diff` prints for no change is no error.
    for file in PatchSet::parse(&patch, options).take_while(|_| !patch.trim().is_empty()) {
        let file = file.map_err(|error| {
            Error::BadRequest(format!("the patch is not a unified diff: {error}"))
        })?;
        let written: Vec<&str> = match file.operation() {
            FileOperation::Create(path) | FileOperation::Delete(path) => vec![path],
            FileOperation::Modify { original, modified } => vec![modified, original],
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => vec![to, from],
        };
        let Some(hunks) = file.patch().as_text().filter(|it| !it.hunks().is_empty()) else {
            continue;
        };
        let (is_created, is_deleted) = (file.operation().is_create(), file.operation().is_delete());
        let Some((snapshot, path, text)) = indexed(view, &written)? else {
            if !is_created && !is_deleted {
                return Err(Error::BadRequest(format!(
                    "the patch does not apply: {} is not in the index",
                    written[0]
                )));
            }
            notes.push(format!(
                "the patch adds or removes {}, which is not in the index, so it is not followed",
                written[0]
            ));
            continue;
        };
        // A patch that only adds lines applies once more, so it is first tried in reverse.
        let adds = hunks
            .hunks()
            .iter()
            .flat_map(|it| it.lines())
            .any(|it| matches!(it, diffy::Line::Insert(_)));
        let reversed = || diffy::apply(&text, &hunks.reverse()).map(|old| (old, text.clone()));
        let applied = || diffy::apply(&text, hunks).map(|new| (text.clone(), new));
        let (old, new) = if adds {
            reversed().or_else(|_| applied())
        } else {
            applied().or_else(|_| reversed())
        }
        .map_err(|error| {
            Error::BadRequest(format!(
                "the patch does not apply to {path}, and is not applied already: {error}"
            ))
        })?;
        changes.extend(ChangedFile::new(snapshot, vec![path], old.as_bytes(), new.as_bytes()));
    }
    Ok(changes)
}

/// The file that a patch means, with its text. A path may start with directories that the project's
/// paths lack, as with git's `a/`, or in a project that is a part of its repository.
fn indexed<'v>(view: &'v View, written: &[&str]) -> Result<Option<(&'v Snapshot, String, String)>> {
    for path in written.iter().map(|it| it.trim_end()) {
        let own = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/"));
        let tails = path.match_indices('/').map(|(at, _)| path.split_at(at + 1));
        let is_project = |(head, _): &(&str, &str)| {
            head.matches('/').count() == 1
                || view.snapshots().iter().any(|it| {
                    head.trim_end_matches('/').rsplit('/').next() == it.source.rsplit('/').next()
                })
        };
        for tail in own.into_iter().chain([path]).chain(tails.filter(is_project).map(|it| it.1)) {
            let mut files =
                view.snapshots().iter().map(|it| it.file_at(tail)).filter_map(Result::transpose);
            let Some(file) = files.next().transpose()? else { continue };
            if files.next().is_some() {
                return Err(Error::BadRequest(format!(
                    "several projects have {tail}; name the one that the patch is for"
                )));
            }
            return Ok(Some((file.snapshot, tail.to_owned(), file.text()?.to_string())));
        }
    }
    Ok(None)
}
