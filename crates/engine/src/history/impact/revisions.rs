//! The files that differ between two commits, or between the last commit and the index.

use rustc_hash::FxHashMap;
use symtrail_api::{Error, Result};
use symtrail_facts::FileId;
use symtrail_navigate::ChangedFile;
use symtrail_snapshot::{Snapshot, View};
use symtrail_vcs::{Change, ChangeKind, CommitId, Error as HistoryError};

use crate::history::HistoryTarget;

/// The texts of all changed files are held at once.
const MAX_FILES: usize = 5_000;

/// With several projects in scope, it takes the changes of each that has the revisions.
pub fn changes<'v>(
    view: &'v View,
    revisions: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Vec<ChangedFile<'v>>> {
    let (mut found, mut refusals) = (Vec::new(), Vec::new());
    for snapshot in view.snapshots() {
        match of_project(view, snapshot, revisions, notes) {
            Ok(changes) => found.extend(changes),
            Err(
                error @ (Error::NoHistory { .. }
                | Error::History(HistoryError::UnknownRevision { .. })),
            ) => refusals.push((snapshot, error)),
            Err(error) => return Err(error),
        }
    }
    if refusals.len() == view.snapshots().len() {
        return refusals.into_iter().next().map_or(Ok(found), |(_, error)| Err(error));
    }
    notes.extend(refusals.first().map(|(first, _)| {
        format!(
            "{} projects, such as {}, have no such history and are left out",
            refusals.len(),
            first.project
        )
    }));
    Ok(found)
}

fn of_project<'v>(
    view: &View,
    snapshot: &'v Snapshot,
    revisions: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Vec<ChangedFile<'v>>> {
    let at = |revision: Option<&str>| HistoryTarget::in_snapshot(view, snapshot, "", revision);
    // As in git, a side that is left out is the commit that is checked out.
    let side = |revision: &str| at(Some(if revision.is_empty() { "HEAD" } else { revision }));
    let (new, old, changes) = match revisions.map(|it| it.split_once("..").ok_or(it)) {
        None => {
            let new = at(None)?;
            let changes = if new.is_work_tree { uncommitted(view, &new)? } else { Vec::new() };
            let old = new.commit.clone();
            (new, old, changes)
        }
        Some(Err(revision)) => {
            let new = side(revision)?;
            let commit = new.described()?;
            (new, commit.parents.first().and_then(|id| CommitId::parse(id)), commit.changes)
        }
        Some(Ok((from, to))) => {
            let (old, new) = (side(from)?, side(to.trim_start_matches('.'))?);
            let (Some(mut from), Some(tip)) = (old.commit.clone(), &new.commit) else {
                return Err(new.missing());
            };
            if to.starts_with('.') {
                from = new.history().common_ancestor(&from, tip)?.unwrap_or(from);
            }
            let changes = new.shown_changes(&new.history().changes(&new.own_path, &from, tip)?);
            (new, Some(from), changes)
        }
    };
    if changes.len() > MAX_FILES {
        return Err(Error::BadRequest(format!(
            "the change has {} files, and at most {MAX_FILES} can be followed",
            changes.len()
        )));
    }
    let mut found = Vec::new();
    for change in changes {
        let read_both = || -> Result<_> {
            let before = change
                .path_before()
                .map(|path| new.bytes_at(path, old.as_ref()))
                .transpose()?
                .flatten();
            let after = match revisions {
                Some(_) => new.bytes_at(&change.path, new.commit.as_ref())?,
                None => snapshot.file_at(&change.path)?.map(|it| it.bytes()).transpose()?,
            };
            Ok((before.unwrap_or_default(), after.unwrap_or_default()))
        };
        match read_both() {
            Err(Error::History(HistoryError::TooLarge { .. })) => {
                notes.push(format!("{} is too large to compare", change.path))
            }
            versions => {
                let ((before, after), paths) =
                    (versions?, [change.path].into_iter().chain(change.old_path).collect());
                found.extend(ChangedFile::new(snapshot, paths, &before, &after));
            }
        }
    }
    Ok(found)
}

/// The indexed files whose bytes are not those of the commit that is checked out, and the reverse.
fn uncommitted(view: &View, root: &HistoryTarget) -> Result<Vec<Change>> {
    let listed =
        root.commit.as_ref().map(|it| root.history().files(&root.own_path, it)).transpose();
    let listed = listed.map_err(|error| match error {
        HistoryError::FilesOnly => {
            Error::BadRequest("only git's uncommitted changes can be found; give a patch".into())
        }
        error => error.into(),
    })?;
    let shown =
        listed.into_iter().flatten().filter_map(|it| Some((root.shown_path(&it.path)?, it)));
    let mut committed: FxHashMap<_, _> = shown.collect();
    let (snapshot, mut changes) = (&root.snapshot, Vec::new());
    let (manifest, change) =
        (snapshot.manifest()?, |kind, path| Change { kind, path, old_path: None });
    for entry in &manifest.entries {
        let Some(version) = entry.version() else { continue };
        let is_in_submodule = || {
            entry.path.match_indices('/').any(|(end, _)| committed.contains_key(&entry.path[..end]))
        };
        match committed.get(entry.path.as_str()) {
            Some(known) if known.has_contents(&snapshot.document(FileId(version.id))?.bytes()?) => {
            }
            Some(_) => changes.push(change(ChangeKind::Modified, entry.path.to_string())),
            None if is_in_submodule() => {}
            None => changes.push(change(ChangeKind::Added, entry.path.to_string())),
        }
        if view.budget.is_spent() {
            return Err(Error::TimedOut);
        }
    }
    committed.retain(|path, it| {
        it.kind == symtrail_vcs::git::EntryKind::File
            && manifest.get(path).is_none()
            && manifest.reason_for(path).is_none()
    });
    changes.extend(
        itertools::sorted(committed.into_keys()).map(|path| change(ChangeKind::Deleted, path)),
    );
    Ok(changes)
}
