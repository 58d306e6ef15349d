//! The names that other projects' macros make in a project's files.
//!
//! A revision's manifest holds only what its own macros make. What changes once its dependencies are
//! taken in is the attachment [`ATTACHMENT`]: a root that keeps the further records, and whose contents
//! are a list of [`Expansions`], in postcard and packed. Each expansion names the projects that it
//! read, and a reader gets it only if all of those are visible.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_store::packing::unpack_value;
use symtrail_store::{Part, Project, Reader};

use crate::manifest::Derived;
use crate::{Snapshot, SnapshotState, ViewContext};

pub const ATTACHMENT: &str = "library-macros";

/// Those of one revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expansions {
    pub revision: String,
    /// The roots of the revision and of its dependencies, in order.
    pub roots: Vec<u32>,
    /// Every project that an expansion names.
    pub projects: Vec<String>,
    pub files: Vec<Expansion>,
}

/// That of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expansion {
    pub origin: u32,
    /// The files in which its records lie.
    pub subjects: Vec<u32>,
    pub derived: Derived,
    /// The records of the manifest that it takes the place of.
    pub replaces: Vec<u32>,
    /// The projects that it read, as indexes into [`Expansions::projects`].
    pub projects: Vec<usize>,
}

pub fn read(reader: &dyn Reader, project: &Project) -> Result<Vec<Expansions>> {
    let Some(&id) = project.attachments.get(ATTACHMENT) else { return Ok(Vec::new()) };
    let expansions = unpack_value(&reader.part(id, Part::Contents)?);
    expansions.ok_or_else(|| Error::damaged(format!("the expansions in document {id}")))
}

/// The expansions of one attachment, and the state that results for each set of visible projects.
struct Applied {
    attachment: u32,
    expansions: Expansions,
    states: Vec<(Vec<bool>, Arc<SnapshotState>)>,
}

/// Returns the snapshot with the expansions that its reader may see.
pub(crate) fn apply(
    snapshot: Snapshot,
    project: &Project,
    context: &ViewContext,
) -> Result<Snapshot> {
    const MAX_STATES: usize = 4;
    // The records that another analyser made cannot be read.
    let attachment = project
        .attachments
        .get(ATTACHMENT)
        .filter(|_| project.analyser == symtrail_documents::ANALYSER);
    let Some(&attachment) = attachment else { return Ok(snapshot) };
    let latest = snapshot.memo(|| Ok(Mutex::<Option<Applied>>::default()))?;
    let mut latest = latest.lock();
    let applied = match latest.take().filter(|it| it.attachment == attachment) {
        Some(applied) => latest.insert(applied),
        None => {
            let mut all = read(&*snapshot.reader, project)?.into_iter();
            let expansions =
                all.find(|it| it.revision == snapshot.revision.name).unwrap_or_default();
            latest.insert(Applied { attachment, expansions, states: Vec::new() })
        }
    };
    let visible: Vec<bool> =
        applied.expansions.projects.iter().map(|it| context.project(it).is_some()).collect();
    if !visible.contains(&true) {
        return Ok(snapshot);
    }
    applied.states.retain(|(_, state)| state.failure.get().is_none());
    if let Some((_, state)) = applied.states.iter().find(|(known, _)| *known == visible) {
        return Ok(Snapshot { state: state.clone(), ..snapshot });
    }
    let mut members = snapshot.state.members.clone();
    for it in &applied.expansions.files {
        // A file may have changed since, and its expansion is then about to be made again.
        let is_current =
            it.subjects.iter().chain([&it.origin]).all(|&id| members.files.contains(id));
        if is_current && it.projects.iter().all(|&index| visible[index]) {
            it.replaces.iter().for_each(|&id| _ = members.documents.remove(id));
            members.documents.extend(&it.derived.records);
        }
    }
    let state = Arc::new(snapshot.state.with_members(members));
    applied.states.truncate(MAX_STATES - 1);
    applied.states.insert(0, (visible, state.clone()));
    Ok(Snapshot { state, ..snapshot })
}
