//! An update from the changed paths alone equals one that walks the tree.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use symtrail_engine::index::Run;

use crate::tree::{Tree, contents};

const PATHS: &[&str] = &[
    "a.c",
    "a.o",
    "lib",
    "lib.c",
    "lib/b.c",
    "lib/b.o",
    "lib/deep/c.c",
    "obj/d.o",
    "obj/d.c",
    "build/e.c",
    "build/deep/f.c",
    "nested/g.c",
    "nested/g.o",
    "nested/g.tmp",
    "skipped/h.c",
];

/// Writes a file, or removes what is there. It returns the paths that a watch would report.
fn edit(tree: &Tree, path: &str, text: Option<String>) -> Vec<String> {
    let mut touched = vec![path.to_owned()];
    let remove = |path| fs::remove_file(tree.path(path)).or(fs::remove_dir_all(tree.path(path)));
    remove(path).ok();
    if let Some(text) = text {
        if let Some((top, _)) = path.split_once('/').filter(|(top, _)| tree.path(top).is_file()) {
            remove(top).unwrap();
            touched.push(top.to_owned());
        }
        tree.write(path, &text);
    }
    touched
}

proptest! {
    #![proptest_config(Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn changed_paths_give_what_a_walk_gives(
        edits in prop::collection::vec((prop::sample::select(PATHS), any::<Option<u8>>()), 30),
    ) {
        let tree = Tree::with(&[(".gitignore", "*.o\nbuild/\n"), ("nested/.gitignore", "*.tmp\n")]);
        tree.git("", "init -q");
        tree.git("nested", "init -q");
        let mut source = tree.source();
        source.settings.ignore.push("skipped".into());
        let (quick, walking, run) = (tree.engine("quick"), tree.engine("walking"), Run::default());
        quick.indexer().index(&source, &run).unwrap();
        for (path, number) in edits {
            let touched = edit(&tree, path, number.map(|number| format!("int n{number};\n")));
            quick.indexer().index_paths(&source, &touched, &run).unwrap();
            walking.indexer().index(&source, &run).unwrap();
            prop_assert_eq!(contents(&quick), contents(&walking), "after {}", path);
        }
    }
}

#[test]
fn paths_that_are_not_named_are_not_looked_at() {
    let tree = Tree::with(&[("a.c", "int a;"), ("lib/b.c", "int b;")]);
    let (engine, run) = (tree.engine("index"), Run::default());
    engine.indexer().index(&tree.source(), &run).unwrap();
    tree.write("lib/named.c", "int named;");
    tree.write("lib/unnamed.c", "int unnamed;");
    engine.indexer().index_paths(&tree.source(), &["lib/named.c".into()], &run).unwrap();
    assert_eq!(Vec::from_iter(contents(&engine).keys()), ["a.c", "lib/b.c", "lib/named.c"]);
}
