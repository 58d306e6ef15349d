//! Does the jobs of one lane until the updater stops.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::MutexGuard;
use symtrail_engine::index::{Origin, Report, Run};
use symtrail_engine::{ProjectSettings, Result};
use symtrail_store::Effort;

use crate::Shared;
use crate::project_state::{Lane, Update};
use crate::scheduler::{Job, Scheduler};
use crate::watch::Watch;

pub fn serve(shared: &Arc<Shared>, lane: Lane) {
    let mut scheduler = shared.scheduler.lock();
    while !scheduler.is_stopped {
        if lane == Lane::Sweep && scheduler.has_stale_watches {
            MutexGuard::unlocked(&mut scheduler, || drop_stale_watches(shared));
            continue;
        }
        match scheduler.take(lane, shared.options.threads) {
            Ok(job) => {
                MutexGuard::unlocked(&mut scheduler, || match job {
                    Job::Update(update) => attempt(shared, &update),
                    Job::Upgrade(project, run) => upgrade(shared, &project, &run),
                    Job::Sweep => sweep(shared),
                });
                scheduler.active_jobs -= 1;
                shared.changed.notify_all();
            }
            Err(Some(due)) => drop(shared.changed.wait_until(&mut scheduler, due)),
            Err(None) => shared.changed.wait(&mut scheduler),
        }
    }
}

/// The watches are locked first, so that none is added between the two steps and then dropped.
fn drop_stale_watches(shared: &Shared) {
    let mut watches = shared.watches.lock();
    let wanted = shared.scheduler.lock().take_wanted_watches();
    watches.retain(&wanted);
}

/// It needs no source, so it also reaches projects that are not kept, or whose source is missing.
fn upgrade(shared: &Shared, project: &str, run: &Run) {
    let upgrade = AssertUnwindSafe(|| shared.engine.indexer().upgrade_project(project, run));
    match catch_unwind(upgrade) {
        Ok(Ok(Some(_))) => tracing::info!(project, "analysed again"),
        Ok(Err(error)) if !run.budget.is_spent() => tracing::error!(project, "{error}"),
        _ => {}
    }
    shared.change(Scheduler::finish_upgrade);
}

fn sweep(shared: &Shared) {
    let sweep = AssertUnwindSafe(|| shared.engine.store().sweep(Effort::Routine));
    if let Ok(Err(error)) = catch_unwind(sweep) {
        tracing::error!("the index was not swept: {error}");
    }
}

fn attempt(shared: &Shared, update: &Update) {
    let project = update.spec.source.name.as_str();
    let outcome = match catch_unwind(AssertUnwindSafe(|| index(shared, update))) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err("indexing failed unexpectedly; please report this".to_owned()),
    };
    match &outcome {
        Ok(Report { changed: true, files, added, seconds, warnings, .. }) => {
            warnings.iter().for_each(|warning| tracing::warn!(project, "{warning}"));
            let milliseconds = (seconds * 1e3) as u64;
            tracing::info!(project, files, added, milliseconds, "updated");
        }
        Err(error) if !update.run.budget.is_spent() => tracing::error!(project, "{error}"),
        _ => {}
    }
    if let Some(report) = outcome.as_ref().ok().filter(|_| !update.spec.source.settings.library) {
        shared.graphs.request(project, report.changed);
    }
    if let Some(observer) = &shared.options.observer {
        observer(project, outcome.as_ref().map_err(String::as_str));
    }
    shared.change(|scheduler| scheduler.finish(update, outcome.map(|report| report.changed)));
}

fn index(shared: &Shared, update: &Update) -> Result<Report> {
    let mut source = update.spec.source.found_again()?;
    if update.spec.yields && update.is_applied {
        // Taking the writer waits for a run that is changing the settings right now.
        let reader = shared.engine.store().write(&source.name, &|| {})?.read()?;
        if let Some(project) = reader.catalogue().projects.get(&source.name) {
            source.settings = ProjectSettings::of(project)?;
        }
    }
    if let Some(paths) = &update.paths {
        return shared.engine.indexer().index_paths(&source, paths, &update.run);
    }
    // The watch comes first, so that nothing falls between it and the listing.
    if let Some(root) = source.origin.directory() {
        let watch = Watch {
            root: root.to_owned(),
            is_bare: matches!(source.origin, Origin::Bare(_)),
            index: place_of_index(shared),
        };
        shared.change(|scheduler| scheduler.set_watch(&source.name, Some(watch)));
        let is_reported =
            update.spec.watch && shared.watches.lock().add(root, update.has_lost_watch);
        shared.change(|scheduler| scheduler.set_watched(&source.name, is_reported));
    }
    shared.engine.indexer().index(&source, &update.run)
}

/// As events name it, even before it exists.
fn place_of_index(shared: &Shared) -> Option<PathBuf> {
    let path = std::path::absolute(shared.engine.store().location()).ok()?;
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real)
}
