//! The contract on the embedded store, and what only a directory can go through.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use fastrand::Rng;
use roaring::RoaringBitmap;
use symtrail_store::embedded::EmbeddedStore;
use symtrail_store::{Document, Effort, Error, Part, Project, Store, kept_by, live, members};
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
    let mut failed = Vec::new();
    for failing in 0..45 {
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
        if let Err(error) = result {
            assert!(matches!(error, Error::Io { .. }), "{error}");
            failed.push(failing);
        }
    }
    assert!(failed.len() > 20 && !failed.contains(&42), "not all writes were tried: {failed:?}");
}

#[test]
fn a_first_run_that_fails_can_be_repeated() {
    for failing in 0.. {
        let (site, rng) = (Directory::default(), &mut Rng::with_seed(3));
        if Model::default().update(&site.failing_at(failing), "one", 4, rng).is_ok() {
            return assert!(failing > 18, "only {failing} writes were tried");
        }
        let model = Model::published(&*site.open(), "one", 4, rng);
        model.assert_answers(&*site.open().read().unwrap(), 1, rng);
    }
}

#[test]
fn a_batch_that_lost_a_write_cannot_be_finished() {
    let site = Directory::default();
    site.open().write("one", &|| {}).unwrap();
    let writer = site.failing_at(4).write("one", &|| {}).unwrap();
    let mut batch = writer.batch();
    batch.add(&Document::default()).unwrap();
    batch.add(&Document { contents: vec![1; 3 << 20], ..Document::default() }).unwrap_err();
    assert!(matches!(batch.finish(), Err(Error::Incomplete)));
}

/// Everything that a store says of some documents, or the first error.
fn all_answers(store: &dyn Store, ids: &RoaringBitmap) -> Result<String, Error> {
    let (reader, rng) = (store.read()?, &mut Rng::with_seed(0));
    let mut answers = format!("{:?}", (reader.catalogue(), live(&*reader)?));
    answers += &format!("{:?}", model::terms(&*reader, EVERY_KEY, ids)?);
    for _ in 0..10 {
        answers += &format!("{:?}", reader.postings(&[&model::key(rng)], ids)?);
        answers += &format!("{:?}", reader.trigrams(&model::plan(rng, 2), ids)?);
    }
    for id in ids {
        for part in [Part::Header, Part::Contents, Part::Facts] {
            answers += &format!("{:x}", reader.part(id, part)?);
        }
    }
    Ok(answers)
}

#[test]
fn a_flipped_bit_changes_no_answer_and_its_error_names_the_file() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(4));
    let ids = Model::published(&*site.open(), "one", 12, rng).ids();
    for number in 0..20 {
        let writer = site.open().write(&format!("empty{number}"), &|| {}).unwrap();
        writer.publish(Some(Project::default())).unwrap();
    }
    let expected = all_answers(&*site.open(), &ids).unwrap();
    for (path, sound) in site.files().into_iter().filter(|it| !it.0.ends_with("symtrail.lock")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        for round in 0..150 {
            let mut bytes = sound.clone();
            // The tables and the footer of a segment are at its end.
            let at =
                bytes.len() - 1 - rng.usize(..[80, 800, bytes.len()][round % 3].min(bytes.len()));
            bytes[at] ^= 1 << rng.u8(..8);
            fs::write(&path, bytes).unwrap();
            assert!(!site.open().check().is_ok_and(|found| found.is_empty()), "{name} at {at}");
            match all_answers(&*site.open(), &ids) {
                Ok(answers) => assert!(answers == expected, "{name} at {at}"),
                Err(Error::Newer { .. }) => {}
                Err(error) => assert!(error.to_string().contains(name), "{name} at {at}: {error}"),
            }
        }
        fs::write(&path, sound).unwrap();
    }
}

#[test]
fn an_index_that_is_moved_or_cut_short_under_a_reader_says_so() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(7));
    let store = site.open();
    let ids = Model::published(&*store, "one", 200, rng).ids();
    fs::File::create(&site.segments()[0]).unwrap();
    assert!(matches!(all_answers(&*store, &ids), Err(Error::Damaged { .. })));
    fs::remove_dir_all(site.path()).unwrap();
    assert!(matches!(store.read().err(), Some(Error::Gone { .. })));
}

#[test]
fn a_document_that_is_swept_while_another_project_comes_to_share_it_is_restored() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(8));
    let model = Model::published(&*site.open(), "one", 20, rng);
    let fork = site.open().write("fork", &|| {}).unwrap();
    site.open().write("one", &|| {}).unwrap().publish(None).unwrap();
    site.open().sweep(Effort::Thorough).unwrap();
    assert_eq!(site.stored(), 0);
    model.publish(&*fork).unwrap();
    model.assert_answers(&*site.open().read().unwrap(), 2, rng);
}

#[test]
fn a_sweep_keeps_a_dead_document_that_a_project_comes_to_share_meanwhile() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(9));
    let model = Model::published(&*site.open(), "one", 20, rng);
    let kept = Model::published(&*site.open(), "two", 20, rng);
    let fork = Mutex::new(Some((site.open().write("fork", &|| {}).unwrap(), model.clone())));
    site.open().write("one", &|| {}).unwrap().publish(None).unwrap();
    let publish_during_the_merge = Arc::new(move |path: &Path| {
        let is_merging = path.extension().is_some_and(|it| it == "segment");
        if let Some((writer, model)) = fork.lock().unwrap().take_if(|_| is_merging) {
            model.publish(&*writer).unwrap();
        }
        Ok(())
    });
    let store = EmbeddedStore::new(site.path()).with_write_hook(publish_during_the_merge);
    store.sweep(Effort::Thorough).unwrap();
    let reader = site.open().read().unwrap();
    assert!(reader.catalogue().projects.contains_key("fork"));
    [model, kept].iter().for_each(|model| model.assert_answers(&*reader, 1, rng));
}

#[test]
fn a_full_disk_under_several_writers_and_sweeps_loses_nothing_that_was_published() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(10));
    let run = |name: &'static str, mut rng: Rng| {
        let chance = Mutex::new(rng.fork());
        let store = EmbeddedStore::new(site.path()).with_write_hook(Arc::new(move |_| {
            let is_full = chance.lock().unwrap().u32(..40) == 0;
            if is_full { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
        }));
        let (mut model, mut failures) = (Model::default(), 0);
        for _ in 0..25 {
            let mut new = model.clone();
            new.0.retain(|_, _| rng.bool());
            let outcome = new.update(&store, name, 4, &mut rng);
            let reader = site.open().read().unwrap();
            let kept = kept_by(&*reader, reader.catalogue().projects.get(name)).unwrap();
            // The last step of publishing may fail after the change is visible.
            let is_new = kept.is_superset(&new.ids()) && !new.ids().is_subset(&model.ids());
            assert!(is_new || outcome.is_err());
            model = if is_new { new } else { model };
            model.assert_answers(&*reader, 0, &mut rng);
            failures += usize::from(outcome.and(store.sweep(Effort::Routine)).is_err());
        }
        assert!((1..25).contains(&failures));
        model
    };
    let models = std::thread::scope(|scope| {
        let seeded = ["one", "two", "three"].map(|name| (name, rng.fork()));
        seeded.map(|(name, rng)| scope.spawn(move || run(name, rng))).map(|it| it.join().unwrap())
    });
    site.open().sweep(Effort::Thorough).unwrap();
    models.iter().for_each(|model| model.assert_answers(&*site.open().read().unwrap(), 1, rng));
    assert_eq!(site.segments().len(), 1);
}

#[test]
fn the_root_and_the_number_of_files_stay_small_as_projects_are_added() {
    let (site, rng) = (Directory::default(), &mut Rng::with_seed(11));
    let store = site.open();
    for number in 0..150 {
        Model::published(&*store, &format!("p{number}"), 1, rng);
        store.sweep(Effort::Routine).unwrap();
    }
    let files = site.files();
    assert!(files.len() < 25 && files[&site.path().join("root.json")].len() < 16 << 10);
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
