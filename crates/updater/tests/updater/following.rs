//! The updater follows a directory by itself.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symtrail_engine::Engine;
use symtrail_engine::index::Source;
use symtrail_updater::{IndexUpdater, Options, ProjectSpec};

use crate::tree::{Tree, contents};

const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
fn eventually(is_met: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn comes_to_hold(engine: &Engine, paths: &[&str]) {
    eventually(|| contents(engine).keys().eq(paths));
}

fn keep(engine: &Arc<Engine>, spec: ProjectSpec) -> IndexUpdater {
    let updater = IndexUpdater::start(engine.clone(), Options::default()).unwrap();
    updater.keep(vec![spec]);
    assert!(updater.settle(PATIENCE));
    updater
}

#[test]
fn saved_moved_and_deleted_files_are_followed() {
    let tree = Tree::with(&[("a.c", "int a;")]);
    let engine = tree.engine("index");
    let updater = keep(&engine, ProjectSpec::new(tree.source()));
    assert_eq!(contents(&engine)["a.c"], "int a;");
    assert!(updater.statuses()[0].watched);
    tree.write("a.c", "int saved;");
    eventually(|| contents(&engine)["a.c"] == "int saved;");
    tree.write("new/deep/b.c", "int b;");
    comes_to_hold(&engine, &["a.c", "new/deep/b.c"]);
    fs::rename(tree.path("new"), tree.path("moved")).unwrap();
    comes_to_hold(&engine, &["a.c", "moved/deep/b.c"]);
    tree.write("moved/deep/c.c", "int c;");
    fs::remove_file(tree.path("a.c")).unwrap();
    comes_to_hold(&engine, &["moved/deep/b.c", "moved/deep/c.c"]);
}

#[test]
fn source_that_vanishes_keeps_its_project_and_is_followed_when_it_returns() {
    let tree = Tree::with(&[("a.c", "int a;")]);
    let engine = tree.engine("index");
    let updater = keep(&engine, ProjectSpec::new(tree.source()));
    fs::rename(tree.beside("shop"), tree.beside("away")).unwrap();
    eventually(|| updater.statuses()[0].error.is_some());
    // What is left of a disk that is not mounted.
    fs::create_dir(tree.beside("shop")).unwrap();
    let ticket = updater.update("shop").unwrap();
    eventually(|| updater.outcome(&ticket).is_some());
    assert!(updater.outcome(&ticket).unwrap().unwrap_err().contains("holds no files"));
    assert_eq!(contents(&engine)["a.c"], "int a;");

    fs::rename(tree.beside("away"), tree.beside("shop")).unwrap();
    updater.update("shop");
    eventually(|| updater.statuses()[0].error.is_none());
    tree.write("b.c", "int b;");
    comes_to_hold(&engine, &["a.c", "b.c"]);
}

#[test]
fn directory_that_is_not_watched_is_compared_at_its_interval() {
    let tree = Tree::with(&[("a.c", "int a;")]);
    let (engine, interval) = (tree.engine("index"), Some(Duration::from_millis(50)));
    let updater =
        keep(&engine, ProjectSpec { watch: false, interval, ..ProjectSpec::new(tree.source()) });
    assert!(!updater.statuses()[0].watched);
    tree.write("b.c", "int b;");
    comes_to_hold(&engine, &["a.c", "b.c"]);
}

#[test]
fn index_inside_the_tree_causes_no_updates() {
    let tree = Tree::with(&[("a.c", "int a;")]);
    let engine = tree.engine("shop/index");
    let updater = keep(&engine, ProjectSpec::new(tree.source()));
    tree.write("b.c", "int b;");
    comes_to_hold(&engine, &["a.c", "b.c"]);
    assert!(updater.settle(PATIENCE));
}

#[test]
fn changed_settings_take_effect() {
    let tree = Tree::with(&[("a.c", "int a;"), ("b.c", "int b;")]);
    let engine = tree.engine("index");
    let updater = keep(&engine, ProjectSpec::new(tree.source()));
    let mut source = tree.source();
    source.settings.ignore.push("a.c".into());
    updater.keep(vec![ProjectSpec::new(source)]);
    assert!(updater.settle(PATIENCE));
    assert_eq!(Vec::from_iter(contents(&engine).keys()), ["b.c"]);
}

#[test]
fn settings_of_a_run_beside_the_keeper_are_not_undone() {
    let tree = Tree::with(&[("a.c", "int a;"), ("b.c", "int b;")]);
    let engine = tree.engine("index");
    let _keeper = keep(&engine, ProjectSpec::new(tree.source()));
    let mut source = tree.source();
    source.settings.ignore.push("a.c".into());
    tree.engine("index").indexer().index(&source, &Default::default()).unwrap();
    tree.write("c.c", "int c;");
    comes_to_hold(&engine, &["b.c", "c.c"]);
}

/// Starts with a project that is indexed and one that is held up, and saves a file in the first.
fn is_followed_beside(held_up: impl FnOnce(&Tree, &Engine) -> Source, activity: &str) {
    let tree = Tree::with(&[("a.c", "int a;")]);
    let engine = tree.engine("index");
    engine.indexer().index(&tree.source(), &Default::default()).unwrap();
    let specs = [held_up(&tree, &engine), tree.source()].map(ProjectSpec::new);
    let updater = IndexUpdater::start(engine.clone(), Options::default()).unwrap();
    updater.keep(specs.into());
    let is_held_up = || {
        let stages = updater.noteworthy().into_iter().filter_map(|status| status.stage);
        stages.filter(|stage| stage.activity.starts_with(activity)).count() == 1
    };
    eventually(|| is_held_up() && updater.statuses().iter().any(|it| it.checked_at.is_some()));
    tree.write("a.c", "int saved;");
    eventually(|| contents(&engine)["a.c"] == "int saved;");
    assert!(is_held_up());
}

#[test]
fn a_git_host_that_never_answers_delays_no_other_project() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/mirror.git", silent.local_addr().unwrap());
    is_followed_beside(|_, _| Source::expected("mirror", &url, Default::default()), "fetching");
}

#[test]
fn a_long_first_run_delays_no_saved_file_elsewhere() {
    let mut other_run = None;
    let new = |tree: &Tree, engine: &Engine| {
        other_run = Some(engine.store().write("new", &|| {}).unwrap());
        Source { name: "new".into(), ..tree.source() }
    };
    is_followed_beside(new, "waiting");
}
