//! Every index in `tests/formats` opens whole, without its sources. They are never made again.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use symtrail_engine::Engine;
use symtrail_engine::index::Run;
use symtrail_store::Effort;
use symtrail_store::embedded::EmbeddedStore;

use crate::project::Project;
use crate::upkeep::set_analyser;

/// Returns a project for each format, with a copy of its index.
fn each_format() -> Vec<Project> {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").read_dir().unwrap();
    formats.map(|index| with_index(&index.unwrap().path())).collect()
}

fn with_index(index: &Path) -> Project {
    let project = Project::unindexed("");
    for file in index.read_dir().unwrap().map(Result::unwrap) {
        let copy = format!("../index/{}", file.file_name().display());
        project.write(&copy, std::fs::read(file.path()).unwrap());
    }
    project
}

fn of_format_1() -> Project {
    with_index(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1"))
}

fn assert_whole(project: &Project) {
    assert_eq!(project.fields("callers Order::add", "path line scope"), ["cart.cpp 7 checkout"]);
    assert_eq!(project.fields("def get_discount", "path line"), ["offers.c 2"]);
    assert_eq!(project.fields("grep refund", "path"), ["order.h"]);
    // These read a packed page of terms, and trigrams that are stored as steps.
    assert_eq!(project.fields("def SHELF_200_OF_THE_STORE_ROOM", "line"), ["101"]);
    assert_eq!(project.fields("grep lf_37", "path"), ["stock/37.c"]);
    assert!(project.fields("grep refund --rev v1", "path").is_empty());
    assert_eq!(project.fields("search path:logo -l", "path"), ["logo.png"]);
    assert_eq!(project.fields("log --grep open", "summary"), ["Open the shop"]);
    assert!(project.run("status").stdout.contains("link.h: left out"));
    project.run("verify").succeeds();
}

#[test]
fn an_index_of_each_format_opens_whole() {
    let projects = each_format();
    assert_eq!(projects.len(), symtrail_store::embedded::FORMAT as usize);
    projects.iter().for_each(assert_whole);
}

#[test]
fn what_another_analyser_made_is_made_again_from_the_contents() {
    for project in each_format() {
        set_analyser(&project, "shop", 0);
        let root = || std::fs::read(project.path("../index/root.json")).unwrap();
        let before = root();
        assert_whole(&project);
        assert_ne!(root(), before);
    }
}

#[test]
fn a_migration_that_is_cut_off_at_any_write_loses_nothing() {
    for allowed in (0..).step_by(3) {
        let (project, writes) = (of_format_1(), AtomicUsize::new(0));
        let cut_off = Arc::new(move |_: &Path| match writes.fetch_add(1, Relaxed) < allowed {
            true => Ok(()),
            false => Err(std::io::ErrorKind::StorageFull.into()),
        });
        let store = EmbeddedStore::new(project.path("../index")).with_write_hook(cut_off);
        let engine = Engine::new(Arc::new(store));
        let is_done = engine.indexer().upgrade(&Run::default()).is_ok()
            && engine.store().sweep(Effort::Thorough).is_ok();
        assert_eq!(project.fields("def get_discount", "path line"), ["offers.c 2"]);
        project.run("verify").succeeds();
        if is_done {
            assert!(allowed > 30, "only {allowed} writes were tried");
            return assert_whole(&project);
        }
    }
}

#[test]
fn a_server_that_only_reads_answers_from_format_1_and_leaves_it_as_it_is() {
    let project = of_format_1();
    let before = project.shell("cksum ../index/*").stdout;
    let server = project.serve("--read-only");
    let answer =
        server.post("/api/v2/callers", &serde_json::json!({"target": "Order::add"})).json();
    assert_eq!(answer["items"][0]["scope"], "checkout", "{answer}");
    assert_eq!(server.get("/xref/shop/cart.cpp").status, 200);
    assert_eq!(project.shell("cksum ../index/*").stdout, before);
}

#[test]
fn damaged_counters_of_format_1_overwrite_nothing() {
    let project = of_format_1();
    let root = std::fs::read_to_string(project.path("../index/root.json")).unwrap();
    let root = root.replace("\"next_id\": 53", "\"next_id\": 21");
    project.write("../index/root.json", root.replace("\"next_segment\": 9", "\"next_segment\": 8"));
    assert_whole(&project);
}
