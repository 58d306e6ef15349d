//! The contract on the embedded store, and what only a directory can go through.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use fastrand::Rng;
use symtrail_store::embedded::EmbeddedStore;
use symtrail_store::{Document, Effort, Error, Part, Store, members};
use tempfile::TempDir;

use crate::contract::Site;
use crate::model::{self, EVERY_KEY, Model};

struct Directory(TempDir);

impl Default for Directory {
    fn default() -> Directory {
        Directory(TempDir::new().unwrap())
    }
}

impl Site for Directory {
    fn open(&self) -> Box<dyn Store> {
        Box::new(EmbeddedStore::new(self.path()))
    }

    fn stored(&self) -> u64 {
        self.segments().iter().map(|path| path.metadata().unwrap().len()).sum()
    }
}

impl Directory {
    fn path(&self) -> &Path {
        self.0.path()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    fn segments(&self) -> Vec<PathBuf> {
        self.files().into_keys().filter(|path| path.extension().unwrap() == "segment").collect()
    }

    /// A store on which one write fails, counted from zero.
    fn failing_at(&self, failing: usize) -> EmbeddedStore {
        let writes = AtomicUsize::new(0);
        EmbeddedStore::new(self.path()).with_write_hook(Arc::new(move |_| {
            match writes.fetch_add(1, Ordering::Relaxed) == failing {
                true => Err(io::ErrorKind::StorageFull.into()),
                false => Ok(()),
            }
        }))
    }
}

contract_tests!(Directory);

fn assert_refused_untouched(site: &Directory, is_expected: fn(&Error) -> bool) {
    let (before, store) = (site.files(), site.open());
    let errors = [
        store.read().err(),
        store.write("one", &|| {}).err(),
        store.sweep(Effort::Thorough).err(),
        store.check().err(),
    ];
    assert!(errors.iter().all(|error| error.as_ref().is_some_and(is_expected)), "{errors:?}");
    assert_eq!(site.files(), before);
}

#[test]
fn a_foreign_directory_is_left_untouched() {
    for (name, text) in [("a.segment", ""), ("root.json", "{}"), ("root.json", r#"{"format":9}"#)] {
        let site = Directory::default();
        fs::write(site.path().join(name), text).unwrap();
        assert_refused_untouched(&site, |error| matches!(error, Error::Foreign { .. }));
        let file = EmbeddedStore::new(site.path().join(name));
        assert!(matches!(file.write("one", &|| {}), Err(Error::Foreign { .. })));
    }
}

#[test]
fn a_newer_format_or_a_broken_root_is_left_untouched() {
    let site = Directory::default();
    Model::published(&*site.open(), "one", 3, &mut Rng::with_seed(1));
    let root = site.path().join("root.json");
    fs::write(&root, r#"{"format": 99, "unheard_of": true}"#).unwrap();
    assert_refused_untouched(&site, |error| matches!(error, Error::Newer { found: 99, .. }));
    fs::write(&root, r#"{"format": 1, "ident"#).unwrap();
    assert_refused_untouched(&site, |error| error.to_string().contains("restore a backup"));
}

#[test]
fn a_failure_at_any_write_leaves_the_old_state_or_the_new() {
    for failing in 0.. {
        let (site, rng) = (Directory::default(), &mut Rng::with_seed(2));
        let old = Model::published(&*site.open(), "one", 12, rng);
        let mut new = old.clone();
        new.0.retain(|id, _| id % 2 == 0);
        let store = site.failing_at(failing);
        let result = new.update(&store, "one", 6, rng).and_then(|()| store.sweep(Effort::Thorough));

        let reader = site.open().read().unwrap();
        let root = reader.catalogue().projects["one"].revisions[0].snapshot;
        let ids = members(&*reader, root).unwrap();
        let mut model = if ids == old.ids() && result.is_err() { old } else { new };
        assert_eq!(ids, model.ids(), "write {failing}");
        model.assert_answers(&*reader, 1, rng);
        model.update(&store, "one", 1, rng).ok();
        assert_eq!(site.open().check().unwrap(), [""; 0]);
        match result {
            Ok(()) => return assert!(failing > 20, "only {failing} writes were tried"),
            Err(error) => assert!(matches!(error, Error::Io { .. }), "{error}"),
        }
    }
}

#[test]
fn a_first_run_that_fails_can_be_repeated() {
    for failing in 0..19 {
        let (site, rng) = (Directory::default(), &mut Rng::with_seed(3));
        Model::default().update(&site.failing_at(failing), "one", 4, rng).unwrap_err();
        let model = Model::published(&*site.open(), "one", 4, rng);
        model.assert_answers(&*site.open().read().unwrap(), 1, rng);
    }
}

#[test]
fn a_batch_that_lost_a_write_cannot_be_finished() {
    let site = Directory::default();
    site.open().write("one", &|| {}).unwrap();
    let writer = site.failing_at(3).write("one", &|| {}).unwrap();
    let mut batch = writer.batch();
    batch.add(&Document::default()).unwrap();
    batch.add(&Document { contents: vec![1; 3 << 20], ..Document::default() }).unwrap_err();
    assert!(matches!(batch.finish(), Err(Error::Incomplete)));
}

#[test]
fn damage_is_found_by_a_check_and_never_panics() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(4));
    let model = Model::published(&*site.open(), "one", 20, rng);
    let (path, ids) = (&site.segments()[0], model.ids());
    let sound = fs::read(path).unwrap();
    for round in 0..1500 {
        let mut bytes = sound.clone();
        // The tables and the footer are at the end.
        let at = bytes.len() - 1 - rng.usize(..[64, 800, bytes.len()][round % 3]);
        bytes[at] ^= rng.u8(1..);
        fs::write(path, bytes).unwrap();
        let store = site.open();
        assert_eq!(store.check().unwrap().len(), 1);
        let reader = store.read().unwrap();
        model::terms(&*reader, EVERY_KEY, &ids).ok();
        reader.postings(&[&model::key(rng)], &ids).ok();
        reader.trigrams(&model::plan(rng, 3), &ids).ok();
        ids.iter().for_each(|id| drop(reader.part(id, Part::Facts)));
    }
}

#[test]
fn a_lost_segment_fails_its_own_project_only_and_is_not_swept_out_of_sight() {
    let damages: [fn(&Path) -> io::Result<()>; 2] =
        [|path| fs::remove_file(path), |path| fs::write(path, "cut")];
    for damage in damages {
        let (site, rng) = (Directory::default(), &mut Rng::with_seed(5));
        let lost = Model::published(&*site.open(), "one", 10, rng);
        let kept = Model::published(&*site.open(), "two", 10, rng);
        damage(&site.segments()[0]).unwrap();
        let store = site.open();
        store.sweep(Effort::Thorough).unwrap();
        assert_eq!(store.check().unwrap().len(), 1);
        let reader = store.read().unwrap();
        assert!(matches!(reader.postings(&[b"a"], &lost.ids()), Err(Error::Damaged { .. })));
        kept.assert_answers(&*reader, 1, rng);

        Model::published(&*store, "one", 10, rng);
        store.sweep(Effort::Routine).unwrap();
        assert_eq!(store.check().unwrap(), [""; 0]);
    }
}

#[test]
fn a_backup_answers_alike_and_overwrites_nothing() {
    let (site, backup, rng) = (Directory::default(), Directory::default(), &mut Rng::with_seed(6));
    let model = Model::published(&*site.open(), "one", 10, rng);
    EmbeddedStore::new(site.path()).back_up(backup.path()).unwrap();
    model.assert_answers(&*backup.open().read().unwrap(), 1, rng);
    EmbeddedStore::new(site.path()).back_up(backup.path()).unwrap_err();
}
