//! Damage and its repair, backups, and indexes of other releases.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use symtrail_store::Store;
use symtrail_store::embedded::EmbeddedStore;

use crate::operating::eventually;
use crate::project::Project;
use crate::server::Server;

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
    let ask = |server: &Server, name| {
        server.post("/api/v2/definitions", &json!({ "target": name })).json()
    };
    let reading = project.serve("--read-only");
    let answer = ask(&reading, "checkout");
    assert_eq!((reading.get("/readyz").status, &answer["items"][0]["line"]), (200, &json!(3)));
    assert!(answer["summary"]["notes"].to_string().contains("an earlier release"), "{answer}");

    let _updating = project.serve("");
    eventually(|| ask(&reading, "get_total")["items"][0]["line"] == 2);
    assert_eq!(ask(&reading, "checkout")["summary"]["notes"], json!([]));
}

#[test]
fn index_of_a_newer_analyser_is_refused_untouched() {
    let project = Project::with(TREE);
    set_analyser(&project, "tree", 999);
    let state = || project.shell("cksum ../index/*").stdout;
    let before = state();
    for command in
        ["def checkout", "index .", "serve --listen 127.0.0.1:0", "verify --repair", "remove tree"]
    {
        project.run(command).fails_with("use a newer symtrail");
    }
    assert_eq!(state(), before);
}

#[test]
fn server_says_why_when_its_index_is_missing_moved_or_cut_short() {
    let project = Project::unindexed(TREE);
    let mut server = project.serve("--read-only");
    let assert_says = |words: &str| {
        let answer = server.post("/api/v2/search", &json!({ "query": "checkout" }));
        assert!(answer.body.contains(words), "{}", answer.body);
    };
    assert_says("there is no index");
    assert_eq!(server.get("/readyz").status, 503);
    project.index();
    assert_says("cart.c");
    project.shell("mv ../index ../away");
    assert_says("has been moved or removed");
    assert_eq!(server.get("/readyz").status, 503);
    project.shell("mv ../away ../index");
    assert_says("cart.c");
    segments(&project).iter().for_each(|path| drop(fs::File::create(path).unwrap()));
    assert_says(".segment; run `symtrail verify --repair`");

    // A file that is cut during a question raises this signal.
    if cfg!(unix) {
        project.shell(&format!("kill -BUS {}", server.process.id()));
        assert_eq!(server.process.wait().unwrap().code(), Some(2));
    }
}

#[test]
fn an_answer_from_a_file_that_has_changed_says_so() {
    let project = Project::with(TREE);
    project.shell("touch cart.c; echo more >> tiny.txt");
    assert!(!project.run("def checkout").succeeds().stderr.contains("changed"));
    project.shell("sed s/return/RETURN/ cart.c > new; mv new cart.c; rm get.h; touch added.c");
    for command in ["def checkout", "grep checkout --json", "search checkout -l --pretty"] {
        assert!(
            project.run(command).succeeds().stderr.contains("cart.c has changed on disk"),
            "{command}"
        );
    }
    assert!(project.run("status").stdout.contains("behind its directory by 4 files"));
    assert_eq!(project.fields("status", "changed_files"), ["4"]);
    project.index();
    assert_eq!(project.fields("status", "changed_files"), ["0"]);
}

#[test]
fn a_huge_file_is_searched_as_text_only_and_status_says_so() {
    let project = Project::unindexed(TREE);
    project.write("huge.c", format!("int needle;{}", format!("{:1023}\n", "").repeat(33 << 10)));
    project.index();
    assert!(project.run("status").stdout.contains("huge.c: analysed in part: it has over 32 MiB"));
    assert_eq!(project.fields("grep needle", "path"), ["huge.c"]);
    for command in ["def", "refs", "callers"] {
        let notes = project.run(&format!("{command} needle")).stderr;
        assert!(notes.contains("huge.c also spells needle, but it has over 32 MiB"), "{notes}");
    }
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
