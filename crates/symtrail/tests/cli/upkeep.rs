//! Damage and its repair, backups, and indexes of other releases.

use std::fs;
use std::path::PathBuf;

use symtrail_store::Store;
use symtrail_store::embedded::EmbeddedStore;

use crate::operating::eventually;
use crate::project::Project;

const TREE: &str = "
//= get.h
#define GETTER(name) int get_##name(void) { return 0; }
//= cart.c
#include \"get.h\"
GETTER(total)
int checkout(void) { return get_total(); }
//= tiny.txt
so short that it is not packed
";

fn segments(project: &Project) -> Vec<PathBuf> {
    let all = fs::read_dir(project.path("../index")).unwrap().map(|entry| entry.unwrap().path());
    itertools::sorted(all.filter(|path| path.extension().is_some_and(|it| it == "segment")))
        .collect()
}

/// Changes one byte where some text last stands in the first segment.
fn spoil(project: &Project, text: &str) {
    let path = &segments(project)[0];
    let mut bytes = fs::read(path).unwrap();
    let at = bytes.windows(text.len()).rposition(|it| it == text.as_bytes()).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn answers(project: &Project) {
    project.run("verify").succeeds();
    assert_eq!(project.fields("refs get_total", "line role"), ["2 definition", "3 call"]);
}

fn remove_sources(project: &Project) {
    project.shell("rm *");
}

/// Makes it look as if another release had analysed a project.
pub fn set_analyser(project: &Project, name: &str, analyser: u32) {
    let writer = EmbeddedStore::new(project.path("../index")).write(name, &|| {}).unwrap();
    let stored = writer.read().unwrap().catalogue().projects[name].clone();
    writer.publish(Some(symtrail_store::Project { analyser, ..stored })).unwrap();
}

#[test]
fn damaged_postings_are_rebuilt_without_the_source() {
    let project = Project::with(TREE);
    spoil(&project, "heckout");
    remove_sources(&project);
    project.run("verify").fails_with("verify --repair");
    project.run("verify --repair").succeeds();
    answers(&project);
}

#[test]
fn damaged_contents_need_the_source() {
    let project = Project::with(TREE);
    spoil(&project, "so short that");
    let printed = project.run("verify");
    // All three files lie in the block whose checksum fails.
    let expected = "tree: the stored copies of cart.c and 2 more are damaged";
    assert!(printed.stdout.contains(expected), "{printed:?}");
    project.shell("mkdir ../away; mv * ../away");
    project.run("verify --repair").fails_with("tree needs its source");
    project.shell("mv ../away/* .");
    project.run("verify --repair").succeeds();
    answers(&project);
}

#[test]
fn any_segment_may_be_lost_cut_or_spoiled() {
    type Harm = fn(Vec<u8>) -> Option<Vec<u8>>;
    let harms: [Harm; 3] = [
        |_| None,
        |bytes| Some(bytes[..bytes.len() / 2].to_vec()),
        |bytes| {
            Some(bytes.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at % 97 == 5)).collect())
        },
    ];
    for number in 0..segments(&Project::with(TREE)).len() {
        for harm in harms {
            let project = Project::with(TREE);
            let path = &segments(&project)[number];
            let harmed = harm(fs::read(path).unwrap());
            harmed.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
            project.run("verify").fails_with("damaged");
            project.run("verify --repair").succeeds();
            answers(&project);
        }
    }
}

#[test]
fn server_brings_a_new_analyser_to_an_old_index_without_the_source() {
    let project = Project::with(TREE);
    set_analyser(&project, "tree", 0);
    remove_sources(&project);
    let question = serde_json::json!({ "target": "get_total" });
    assert_eq!(project.serve("--read-only").post("/api/v2/definitions", &question).status, 503);
    let server = project.serve("");
    eventually(|| server.get("/readyz").status == 200);
    assert_eq!(server.post("/api/v2/definitions", &question).json()["items"][0]["line"], 2);
}

#[test]
fn index_of_a_newer_release_is_refused_untouched() {
    let project = Project::with(TREE);
    project.write("../index/root.json", r#"{"format": 999}"#);
    let state = || project.shell("cksum ../index/*").stdout;
    let before = state();
    for command in [
        "index .",
        "serve --listen 127.0.0.1:0",
        "verify --repair",
        "remove tree",
        "backup ../copy",
    ] {
        project.run(command).fails_with("use a newer symtrail");
    }
    assert_eq!(state(), before);
}

#[test]
fn backup_taken_during_updates_is_a_whole_index() {
    let project = Project::with(TREE);
    let _server = project.serve("");
    for number in 0..8 {
        project.write("changing.c", format!("int version{number};"));
        project.run(&format!("backup ../copy{number}")).succeeds();
        project.run(&format!("verify --index ../copy{number}")).succeeds();
        assert_eq!(project.fields(&format!("def checkout --index ../copy{number}"), "line"), ["3"]);
    }
    project.run("backup ../copy0").fails_with("not empty");
}
