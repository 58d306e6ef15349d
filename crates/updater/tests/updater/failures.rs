//! A write that fails leaves the old state or the new one, and the next run finishes the job.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use symtrail_engine::index::Run;
use symtrail_engine::{Engine, Error, Result};
use symtrail_store::Effort;
use symtrail_store::embedded::EmbeddedStore;

use crate::tree::{Tree, contents};

const MACRO: &str = "#define GETTER(name) int get_##name(void) { return 0; }\n";

/// Fails each write of a job in turn: that one alone, and then, as on a full disk, all from it on.
fn fail_each_write(prepare: impl Fn(&Tree, &Engine), job: impl Fn(&Tree, &Engine) -> Result<()>) {
    let set_up = || {
        let tree = Tree::with(&[("get.h", MACRO), ("a.c", "#include \"get.h\"\nGETTER(a)\n")]);
        prepare(&tree, &tree.engine("index"));
        tree
    };
    let tree = set_up();
    let old = contents(&tree.engine("index"));
    job(&tree, &tree.engine("index")).unwrap();
    let new = contents(&tree.engine("index"));
    for stays_full in [false, true] {
        for failing in 0.. {
            let (tree, writes) = (set_up(), Arc::new(AtomicUsize::new(0)));
            let counter = writes.clone();
            let store =
                EmbeddedStore::new(tree.beside("index")).with_write_hook(Arc::new(move |_| {
                    let number = counter.fetch_add(1, Ordering::Relaxed);
                    let fails = number == failing || stays_full && number > failing;
                    if fails { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
                }));
            let outcome = job(&tree, &Engine::new(Arc::new(store)));
            if writes.load(Ordering::Relaxed) <= failing {
                assert!(outcome.is_ok() && failing > 4, "{outcome:?} after {failing} writes");
                break;
            }
            assert!(outcome.is_err(), "the failure of write {failing} was not reported");
            let engine = tree.engine("index");
            let left = contents(&engine);
            assert!(left == old || left == new, "write {failing} left {left:?}");
            job(&tree, &engine).unwrap();
            assert_eq!(contents(&engine), new, "after write {failing}");
            assert_eq!(engine.indexer().verify(&Run::default()).unwrap(), []);
        }
    }
}

fn index(tree: &Tree, engine: &Engine) -> Result<()> {
    engine.indexer().index(&tree.source(), &Run::default()).map(drop)
}

fn index_and_edit(tree: &Tree, engine: &Engine) {
    index(tree, engine).unwrap();
    tree.write("a.c", "#include \"get.h\"\nGETTER(edited)\n");
    tree.write("b.c", "int b;");
}

#[test]
fn first_run() {
    fail_each_write(|_, _| {}, index);
}

#[test]
fn update() {
    fail_each_write(index_and_edit, index);
}

#[test]
fn update_of_saved_files() {
    let paths = ["a.c".to_owned(), "b.c".to_owned()];
    fail_each_write(index_and_edit, |tree, engine| {
        engine.indexer().index_paths(&tree.source(), &paths, &Run::default()).map(drop)
    });
}

#[test]
fn compaction() {
    let leave_waste = |tree: &Tree, engine: &Engine| {
        index_and_edit(tree, engine);
        index(tree, engine).unwrap();
    };
    fail_each_write(leave_waste, |_, engine| Ok(engine.store().sweep(Effort::Thorough)?));
}

#[test]
fn rebuild() {
    fail_each_write(index_and_edit, |_, engine| {
        engine.indexer().rebuild("shop", None, &Run::default()).map(drop)
    });
}

#[test]
fn removal() {
    fail_each_write(index_and_edit, |_, engine| match engine.indexer().remove("shop", &[]) {
        Err(Error::NoProject { .. }) => Ok(()),
        outcome => outcome,
    });
}
