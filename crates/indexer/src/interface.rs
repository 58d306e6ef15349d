//! Records what each revision of a project offers to other projects and needs from them.

use std::ops::ControlFlow;

use itertools::Itertools;
use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_dependencies::{FileFacts, Interface, Offer, Strength, matters};
use symtrail_documents::{ANALYSER, FileCategory};
use symtrail_facts::{FileId, Language};
use symtrail_snapshot::interfaces::{self, ATTACHMENT, StoredInterface};
use symtrail_snapshot::manifest::Members;
use symtrail_snapshot::parallel::for_each_in_order;
use symtrail_snapshot::{File, Snapshot};
use symtrail_store::{Part, Project, Revision};

use crate::update::Update;

/// How many files one thread reads at a time.
const BATCH: usize = 512;
/// With more changed files than this, comparing them saves nothing.
const MAX_COMPARED: u64 = 2000;

impl Update<'_> {
    /// Gives a project the attachment that fits its revisions. Only those in which a change can
    /// matter are read again.
    pub(crate) fn attach_interface(&mut self, project: &mut Project) -> Result<()> {
        let is_usable = |it: &&Project| {
            it.analyser == ANALYSER
                && it.settings["library"] == project.settings["library"]
                && it
                    .attachments
                    .get(ATTACHMENT)
                    .is_some_and(|id| project.attachments.get(ATTACHMENT) == Some(id))
        };
        let before = self.before.as_ref().filter(is_usable).cloned();
        if before.as_ref().is_some_and(|it| {
            (&it.revisions, &it.settings) == (&project.revisions, &project.settings)
        }) {
            return Ok(());
        }
        let before = before.unwrap_or_default();
        let known = interfaces::read(&*self.reader, &before)?;
        let (known_offers, known_uses) = interfaces::read_offers(&*self.reader, &before)?;
        let (mut all, mut offers) = (Vec::new(), Vec::new());
        for (number, revision) in project.revisions.iter().enumerate() {
            // Only the default revision's offers are stored.
            let earlier = if number == 0 {
                before.revisions.first()
            } else {
                before.revision(&revision.name)
            };
            let stored = earlier
                .and_then(|it| Some((it, known.iter().find(|known| known.revision == it.name)?)));
            let name = revision.name.clone();
            match stored {
                Some((earlier, stored)) if self.has_same_interface(earlier, revision)? => {
                    all.push(StoredInterface { revision: name, ..stored.clone() });
                    if number == 0 {
                        offers.clone_from(&known_offers);
                    }
                }
                _ => {
                    let interface = self.interface_of(revision)?;
                    all.push(StoredInterface {
                        revision: name,
                        needs: interface.needs,
                        packages: interface.packages,
                    });
                    if number == 0 {
                        offers = interface.offers;
                    }
                }
            }
        }
        let packages = all.iter().skip(1).flat_map(|it| &it.packages);
        offers.extend(
            packages.map(|it| Offer { key: it.key.clone(), strength: Strength::Published }),
        );
        let offers = offers.into_iter().unique_by(|it| it.key.clone()).collect_vec();
        if (&all, &offers, &self.settings.uses) != (&known, &known_offers, &known_uses) {
            let id = self.add_document(&interfaces::document(
                &self.name,
                &all,
                &offers,
                &self.settings.uses,
            ))?;
            project.attachments.insert(ATTACHMENT.to_owned(), id);
        }
        Ok(())
    }

    fn files_of(&self, revision: &Revision) -> Result<RoaringBitmap> {
        Ok(Members::read(&*self.reader, revision.snapshot)?.files)
    }

    /// Whether the files that differ have the same paths, imports and packages on both sides.
    fn has_same_interface(&self, earlier: &Revision, later: &Revision) -> Result<bool> {
        if earlier.snapshot == later.snapshot {
            return Ok(true);
        }
        let (old, new) = (self.files_of(earlier)?, self.files_of(later)?);
        let (gone, come) = (&old - &new, &new - &old);
        if gone.len() != come.len() || gone.len() > MAX_COMPARED {
            return Ok(false);
        }
        let snapshot = self.snapshot_of(&gone | &come, later);
        for (old, new) in snapshot.sorted(&gone)?.iter().zip(snapshot.sorted(&come)?) {
            let has_package = matches!(
                new.header.language,
                Language::Java | Language::Kotlin | Language::Scala | Language::CSharp
            );
            let (old, new) = (facts_of(old)?, facts_of(&new)?);
            let imports = |it: &FileFacts| {
                it.imports.iter().map(|it| (it.path.clone(), it.kind.clone())).collect_vec()
            };
            let is_same = (&old.path, old.language, old.is_private, imports(&old))
                == (&new.path, new.language, new.is_private, imports(&new));
            if !is_same || has_package || matters(&new.path) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn interface_of(&self, revision: &Revision) -> Result<Interface> {
        let snapshot = self.snapshot_of(self.files_of(revision)?, revision);
        let ids = snapshot.files().iter().collect_vec();
        let (mut files, mut outcome) = (Vec::new(), Ok(()));
        let batches = ids.chunks(BATCH).collect_vec();
        for_each_in_order(
            &batches,
            |ids| read_batch(&snapshot, ids),
            |batch| {
                outcome = self.run.check().and(batch).map(|mut batch| files.append(&mut batch));
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        );
        outcome?;
        files.sort_unstable_by(|a, b| a.1.path.cmp(&b.1.path));
        let (ids, files): (Vec<FileId>, Vec<FileFacts>) = files.into_iter().unzip();
        let text_of = |index: usize| Ok(snapshot.document(ids[index])?.text()?.shared());
        Interface::of(&self.name, self.settings.library, &files, text_of)
    }
}

fn read_batch(snapshot: &Snapshot, ids: &[u32]) -> Result<Vec<(FileId, FileFacts)>> {
    snapshot.reader.prefetch(ids, &[Part::Header, Part::Facts])?;
    ids.iter().map(|&id| Ok((FileId(id), facts_of(&snapshot.document(FileId(id))?)?))).collect()
}

fn facts_of(file: &File) -> Result<FileFacts> {
    Ok(FileFacts {
        path: file.header.path.clone(),
        language: file.header.language,
        is_private: file.header.category >= FileCategory::Vendored,
        imports: file.imports()?,
    })
}
