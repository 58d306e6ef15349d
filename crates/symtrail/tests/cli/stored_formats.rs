//! Every index in `tests/formats` opens whole, without its sources. They are never made again.

use std::path::Path;

use crate::project::Project;

/// A project for each format, whose `root.json` has been through `edit`.
fn each_format(edit: impl Fn(String) -> String) -> Vec<Project> {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").read_dir().unwrap();
    let copy = |index: std::io::Result<std::fs::DirEntry>| {
        let project = Project::unindexed("");
        for file in index.unwrap().path().read_dir().unwrap().map(Result::unwrap) {
            let copy = format!("../index/{}", file.file_name().display());
            project.write(&copy, std::fs::read(file.path()).unwrap());
        }
        let root = std::fs::read_to_string(project.path("../index/root.json")).unwrap();
        project.write("../index/root.json", edit(root));
        project
    };
    formats.map(copy).collect()
}

fn with_number(root: &str, pointer: &str, number: u32) -> String {
    let mut root: serde_json::Value = serde_json::from_str(root).unwrap();
    *root.pointer_mut(pointer).unwrap() = number.into();
    root.to_string()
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
    let projects = each_format(|root| root);
    assert_eq!(projects.len(), symtrail_store::embedded::FORMAT as usize);
    projects.iter().for_each(assert_whole);
}

#[test]
fn what_another_analyser_made_is_made_again_from_the_contents() {
    for project in each_format(|root| with_number(&root, "/catalogue/projects/shop/analyser", 0)) {
        let root = || std::fs::read(project.path("../index/root.json")).unwrap();
        let before = root();
        assert_whole(&project);
        assert_ne!(root(), before);
    }
}
