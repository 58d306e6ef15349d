//! What every store promises. The crate of each runs these with `contract_tests!`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::thread;

use fastrand::Rng;
use roaring::RoaringBitmap;
use symtrail_store::{
    Document, Effort, Error, Part, Posting, Project, Store, TrigramPlan, live, members,
};

use crate::model::{self, EVERY_KEY, Model};

/// A place for one store, empty at first.
pub trait Site: Default + Sync {
    /// As another process would.
    fn open(&self) -> Box<dyn Store>;

    /// One whose sweeps wait for no reader.
    fn open_eager(&self) -> Box<dyn Store> {
        self.open()
    }

    /// What is stored there, in any unit.
    fn stored(&self) -> u64;
}

macro_rules! contract_tests {
    ($(#[$attribute:meta])? $site:ty) => {
        contract_tests!(@each [$(#[$attribute])?] $site:
            answers_equal_the_model_through_updates_and_sweeps
            a_missing_store_is_reported_and_not_made_by_reading
            nothing_is_seen_before_it_is_published
            a_dropped_writer_changes_nothing
            a_reader_keeps_its_state_across_publishing_and_sweeping
            a_sweep_frees_what_nothing_keeps
            a_second_writer_of_a_project_waits_and_sees_the_first
            writers_of_different_projects_lose_nothing
            large_documents_and_questions_are_answered_whole
            more_documents_than_one_segment_takes
            many_single_lookups_are_answered_like_one_batch
            a_document_stays_while_any_project_keeps_it
            a_document_with_the_data_of_another_outlives_it
            many_projects_come_and_go
            writers_of_different_projects_do_not_wait
            a_catalogue_comes_back_as_it_was_given
        );
    };
    (@each $attributes:tt $site:ty: $($name:ident)*) => {
        $(contract_tests!(@one $name $attributes $site);)*
    };
    (@one $name:ident [$($attribute:tt)*] $site:ty) => {
        #[test]
        $($attribute)*
        fn $name() {
            crate::contract::$name(&<$site>::default(), &mut fastrand::Rng::with_seed(7));
        }
    };
}

pub fn answers_equal_the_model_through_updates_and_sweeps(site: &impl Site, rng: &mut Rng) {
    let store = site.open_eager();
    let mut models = [Model::default(), Model::default()];
    let mut used = RoaringBitmap::new();
    for step in 0..16 {
        let which = usize::from(step % 3 == 0);
        let model = &mut models[which];
        model.0.retain(|_, _| rng.u32(..4) > 0);
        let kept = model.ids();
        model.update(&*store, ["one", "two"][which], [300, 1, 20, 0][step % 4], rng).unwrap();
        assert!((model.ids() - kept).is_disjoint(&used), "an id was used again");
        used |= model.ids();
        store.sweep(if step % 7 == 6 { Effort::Thorough } else { Effort::Routine }).unwrap();
        if step % 3 == 0 {
            let both = Model(models.iter().flat_map(|model| model.0.clone()).collect());
            both.assert_answers(&*site.open().read().unwrap(), 5, rng);
        }
    }
    assert_eq!(store.check().unwrap(), [""; 0]);
}

pub fn a_missing_store_is_reported_and_not_made_by_reading(site: &impl Site, _: &mut Rng) {
    let store = site.open();
    assert!(matches!(store.sweep(Effort::Thorough), Err(Error::Missing { .. })));
    assert!(matches!(store.check(), Err(Error::Missing { .. })));
    assert!(matches!(store.read(), Err(Error::Missing { .. })));
}

pub fn nothing_is_seen_before_it_is_published(site: &impl Site, rng: &mut Rng) {
    let store = site.open();
    let mut model = Model::published(&*store, "one", 10, rng);
    let before = store.read().unwrap();
    assert!(Arc::ptr_eq(&before, &store.read().unwrap()));

    let writer = store.write("one", &|| {}).unwrap();
    let old = model.ids();
    model.add(&*writer, (0..10).map(|_| model::document(rng)).collect()).unwrap();
    model.assert_answers(&*writer.read().unwrap(), 2, rng);
    let new = model.ids() - old;
    for reader in [store.read().unwrap(), site.open().read().unwrap()] {
        assert_eq!(reader.catalogue(), before.catalogue());
        assert!(model::terms(&*reader, EVERY_KEY, &new).unwrap().is_empty());
        assert!(reader.trigrams(&TrigramPlan::EVERYTHING, &new).unwrap().is_empty());
        assert!(reader.part(new.min().unwrap(), Part::Header).is_err());
    }

    model.publish(&*writer).unwrap();
    model.assert_answers(&*store.read().unwrap(), 1, rng);
    model.add(&*writer, vec![model::document(rng)]).unwrap();
    model.publish(&*writer).unwrap();
    model.assert_answers(&*site.open().read().unwrap(), 1, rng);
}

pub fn a_dropped_writer_changes_nothing(site: &impl Site, rng: &mut Rng) {
    let store = site.open();
    let model = Model::published(&*store, "one", 10, rng);
    store.sweep(Effort::Thorough).unwrap();
    let (catalogue, stored) = (store.read().unwrap().catalogue().clone(), site.stored());
    for name in ["one", "two"] {
        let writer = store.write(name, &|| {}).unwrap();
        Model::default().add(&*writer, (0..50).map(|_| model::document(rng)).collect()).unwrap();
        writer.batch().add(&model::document(rng)).unwrap();
        writer.read().unwrap();
    }
    site.open().sweep(Effort::Thorough).unwrap();
    let reader = site.open().read().unwrap();
    assert_eq!((reader.catalogue(), site.stored()), (&catalogue, stored));
    model.assert_answers(&*reader, 1, rng);
}

pub fn a_reader_keeps_its_state_across_publishing_and_sweeping(site: &impl Site, rng: &mut Rng) {
    let store = site.open();
    let old = Model::published(&*store, "one", 40, rng);
    let reader = site.open().read().unwrap();
    Model::published(&*store, "one", 5, rng);
    store.sweep(Effort::Thorough).unwrap();
    store.write("one", &|| {}).unwrap().publish(None).unwrap();
    store.sweep(Effort::Thorough).unwrap();

    assert!(store.read().unwrap().catalogue().projects.is_empty());
    let root = reader.catalogue().projects["one"].revisions[0].snapshot;
    assert_eq!(members(&*reader, root).unwrap(), old.ids());
    old.assert_answers(&*reader, 2, rng);
}

pub fn a_sweep_frees_what_nothing_keeps(site: &impl Site, rng: &mut Rng) {
    let store = site.open_eager();
    let mut model = Model::published(&*store, "one", 400, rng);
    let (all, full) = (model.ids(), site.stored());
    assert!(store.read().unwrap().size().unwrap() > 0);
    model.0.retain(|_, _| rng.u32(..10) == 0);
    model.update(&*store, "one", 0, rng).unwrap();
    store.sweep(Effort::Thorough).unwrap();

    assert!(site.stored() < full / 3, "{} of {full} remain", site.stored());
    let reader = store.read().unwrap();
    assert_eq!(reader.trigrams(&TrigramPlan::EVERYTHING, &all).unwrap(), model.ids());
    model.assert_answers(&*reader, 2, rng);

    store.write("one", &|| {}).unwrap().publish(None).unwrap();
    store.sweep(Effort::Routine).unwrap();
    assert_eq!(site.stored(), 0);
}

pub fn a_second_writer_of_a_project_waits_and_sees_the_first(site: &impl Site, rng: &mut Rng) {
    let first = site.open().write("one", &|| panic!("nothing to wait for")).unwrap();
    let (waits, waiting) = mpsc::channel();
    thread::scope(|scope| {
        let second = scope.spawn(move || {
            let writer = site.open().write("one", &|| waits.send(()).unwrap()).unwrap();
            live(&*writer.read().unwrap()).unwrap()
        });
        waiting.recv().unwrap();
        let mut model = Model::default();
        model.add(&*first, vec![model::document(rng)]).unwrap();
        model.publish(&*first).unwrap();
        drop(first);
        assert!(second.join().unwrap().is_superset(&model.ids()));
    });
}

pub fn writers_of_different_projects_lose_nothing(site: &impl Site, rng: &mut Rng) {
    let models = thread::scope(|scope| {
        let writers = ["one", "two", "three"].map(|name| {
            let (store, mut rng) = (site.open_eager(), rng.fork());
            scope.spawn(move || {
                let mut model = Model::default();
                for _ in 0..3 {
                    model.update(&*store, name, 15, &mut rng).unwrap();
                    store.sweep(Effort::Routine).unwrap();
                }
                model
            })
        });
        writers.map(|writer| writer.join().unwrap())
    });
    let all = Model(models.into_iter().flat_map(|model| model.0).collect());
    let reader = site.open().read().unwrap();
    assert_eq!((reader.catalogue().projects.len(), all.0.len()), (3, 3 * 3 * 15));
    all.assert_answers(&*reader, 2, rng);
}

pub fn large_documents_and_questions_are_answered_whole(site: &impl Site, rng: &mut Rng) {
    let mut large = Document { trigrams: (0..70_000).collect(), ..Document::default() };
    for (part, size) in [(&mut large.header, 300_000), (&mut large.contents, 20 << 20)] {
        part.resize(size, 0);
        rng.fill(part);
    }
    let mut keys: Vec<Vec<u8>> = (0..70_000).map(|it| format!("key{it}").into_bytes()).collect();
    keys.push(vec![b'k'; 40_000]);
    keys.iter().for_each(|key| large.terms.push(key, 3));
    let store = site.open();
    let writer = store.write("one", &|| {}).unwrap();
    let mut model = Model::default();
    model.add(&*writer, vec![large]).unwrap();
    let id = model.ids().min().unwrap();
    model.add(&*writer, (0..30).map(|_| model::document(rng)).collect()).unwrap();
    model.publish(&*writer).unwrap();

    let (reader, all) = (store.read().unwrap(), model.ids());
    model.assert_answers(&*reader, 1, rng);
    let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
    let postings = reader.postings(&keys, &all).unwrap();
    assert!(postings == vec![[Posting { id, usage: 3 }]; keys.len()]);

    let wide =
        (0..1500).map(|_| TrigramPlan::all_of([rng.u32(..), rng.u32(..)].map(|it| it >> 13)));
    let wide = TrigramPlan::Any(wide.collect());
    let deep = (0..40).fold(model::plan(rng, 0), |plan, depth| match depth % 2 {
        0 => TrigramPlan::All(vec![plan, model::plan(rng, 0)]),
        _ => TrigramPlan::Any(vec![plan, model::plan(rng, 0)]),
    });
    for plan in [wide, deep, TrigramPlan::all_of(0..3000), TrigramPlan::all_of(67_001..70_001)] {
        model.assert_plan(&*reader, &plan, &all);
    }

    let mut visits = 0;
    let mut stop = |_: &[u8], _: &[Posting]| {
        visits += 1;
        ControlFlow::Break(())
    };
    reader.terms(EVERY_KEY, &all, &mut stop).unwrap();
    assert_eq!(visits, 1);
}

pub fn more_documents_than_one_segment_takes(site: &impl Site, _: &mut Rng) {
    let store = site.open();
    let writer = store.write("one", &|| {}).unwrap();
    let (mut batch, mut model) = (writer.batch(), Model::default());
    for number in 0..66_000 {
        let mut document = Document { trigrams: vec![number % 3], ..Document::default() };
        document.terms.push(b"all", number as u16);
        model.0.insert(batch.add(&document).unwrap(), document);
    }
    batch.finish().unwrap();
    model.publish(&*writer).unwrap();
    let (reader, all) = (store.read().unwrap(), model.ids());
    assert!(reader.postings(&[b"all"], &all).unwrap()[0] == model.postings(&all)[&b"all"[..]]);
    model.assert_plan(&*reader, &TrigramPlan::Trigram(1), &all);
}

pub fn many_single_lookups_are_answered_like_one_batch(site: &impl Site, rng: &mut Rng) {
    let store = site.open();
    let model = Model::published(&*store, "one", 300, rng);
    let (reader, all) = (store.read().unwrap(), model.ids());
    let postings = model.postings(&all);
    for key in (0..1000).map(|_| model::key(rng)) {
        let expected = postings.get(&key).cloned().unwrap_or_default();
        assert_eq!(reader.postings(&[&key], &all).unwrap(), [expected]);
    }
    for (&id, document) in &model.0 {
        assert_eq!(reader.part(id, Part::Facts).unwrap(), document.facts);
    }
    model.assert_answers(&*reader, 10, rng);
}

pub fn a_catalogue_comes_back_as_it_was_given(site: &impl Site, _: &mut Rng) {
    let settings = serde_json::json!({"a.b": [1, "two", null], "": {"_id": 1.5}});
    let project = Project { source: "C:\\a \"b\"\n".into(), settings, ..Project::default() };
    let names = ["a/b?c=d#é %41", "A.B", "a.b", &"é".repeat(400)];
    for name in names {
        site.open().write(name, &|| {}).unwrap().publish(Some(project.clone())).unwrap();
    }
    let reader = site.open().read().unwrap();
    let expected = names.map(|name| (name.to_owned(), project.clone()));
    assert_eq!(reader.catalogue().projects, expected.into_iter().collect());
    assert_eq!(reader.identity(), site.open().read().unwrap().identity());
}

fn remove(store: &dyn Store, name: &str) {
    store.write(name, &|| {}).unwrap().publish(None).unwrap();
    store.sweep(Effort::Thorough).unwrap();
}

pub fn a_document_stays_while_any_project_keeps_it(site: &impl Site, rng: &mut Rng) {
    let store = site.open_eager();
    let mut fork = Model::published(&*store, "one", 30, rng);
    fork.0.retain(|id, _| id % 3 > 0);
    fork.update(&*store, "fork", 2, rng).unwrap();
    remove(&*store, "one");
    fork.assert_answers(&*site.open().read().unwrap(), 2, rng);
    remove(&*store, "fork");
    assert_eq!(site.stored(), 0);
}

pub fn a_document_with_the_data_of_another_outlives_it(site: &impl Site, rng: &mut Rng) {
    let store = site.open_eager();
    let originals = Model::published(&*store, "one", 20, rng);
    let copy = |(&id, original): (&u32, &Document)| {
        let Document { contents, facts, .. } = original.clone();
        Document { contents, facts, same_data_as: Some(id), ..model::document(rng) }
    };
    let (writer, mut copies) = (store.write("two", &|| {}).unwrap(), Model::default());
    copies.add(&*writer, originals.0.iter().map(copy).collect()).unwrap();
    copies.publish(&*writer).unwrap();
    drop(writer);
    remove(&*store, "one");
    copies.assert_answers(&*site.open().read().unwrap(), 2, rng);
    remove(&*store, "two");
    assert_eq!(site.stored(), 0);
}

pub fn many_projects_come_and_go(site: &impl Site, rng: &mut Rng) {
    let (store, mut expected) = (site.open(), BTreeMap::new());
    for step in 0..70 {
        let name = format!("p{}", rng.u32(..50));
        let project = (step % 5 > 0).then(|| Project { analyser: step, ..Project::default() });
        store.write(&name, &|| {}).unwrap().publish(project.clone()).unwrap();
        match project {
            Some(project) => expected.insert(name, project),
            None => expected.remove(&name),
        };
    }
    for reader in [store.read().unwrap(), site.open().read().unwrap()] {
        assert!(reader.catalogue().projects.iter().eq(&expected));
        assert_eq!(reader.catalogue().projects.len(), expected.len());
    }
}

pub fn writers_of_different_projects_do_not_wait(site: &impl Site, rng: &mut Rng) {
    let first = site.open().write("one", &|| {}).unwrap();
    let second = site.open().write("two", &|| panic!("it waits")).unwrap();
    let mut models = [Model::default(), Model::default()];
    for (model, writer) in models.iter_mut().zip([&first, &second]) {
        model.add(&**writer, vec![model::document(rng)]).unwrap();
    }
    models[1].publish(&*second).unwrap();
    site.open().sweep(Effort::Routine).unwrap();
    models[0].publish(&*first).unwrap();
    let reader = site.open().read().unwrap();
    assert_eq!(live(&*reader).unwrap().len(), 4);
    models.iter().for_each(|model| model.assert_answers(&*reader, 1, rng));
}
