use crate::project::{Printed, Project};

#[test]
fn a_second_run_reads_only_what_changed() {
    let project = Project::with("//= a.c\nint one;\n//= b.c\nint two;\n");
    assert_eq!(project.fields("index", "files added"), ["2 0"]);
    project.write("b.c", "int owt;\n");
    assert_eq!(project.fields("index", "files added"), ["2 1"]);
    project.run("def owt").prints(&["b.c:1:5:int owt;"]);
    project.run("def two").prints(&[]);
}

#[test]
fn a_changed_macro_renames_what_it_makes_elsewhere() {
    let project = Project::with(
        "//= make.h\n#define MAKE(name) int old_##name\n//= a.c\n#include \"make.h\"\nMAKE(thing);\n",
    );
    project.run("def old_thing").prints(&["a.c:2:6:MAKE(thing);"]);
    project.write("make.h", "#define MAKE(name) int new_##name\n");
    project.index();
    project.run("def new_thing").prints(&["a.c:2:6:MAKE(thing);"]);
    project.run("def old_thing").prints(&[]);
}

#[test]
fn status_gives_the_reason_for_all_that_is_left_out() {
    let project = Project::unindexed(
        "//= .gitignore\nout/\n//= out/a.c\n//= big.c\nint twenty_bytes_or_more;\n//= notes.bak\n",
    );
    project.shell("git init -q; ln -s big.c link.c; mkfifo pipe");
    project.run("index . --max-file-size 20 --ignore *.bak").succeeds();
    assert_eq!(
        project.fields("status", "path reason")[1..],
        [
            "big.c it has 26 bytes, and max_file_size is 20",
            "link.c it is a link to big.c",
            "notes.bak it fits the ignore pattern *.bak",
            "out/ git ignores it",
            "pipe it is a device, a socket or a pipe",
        ]
    );
    project.run("symbols out/a.c").fails_with("left out, because git ignores it");
}

#[test]
fn paths_start_with_the_project_when_there_are_several() {
    let project = Project::unindexed("//= left/a.c\nint both;\n//= right/a.c\n\nint both;\n");
    project.run("index --source-root .").succeeds();
    project.run("def both").prints(&["left/a.c:1:5:int both;", "right/a.c:2:5:int both;"]);
    project.run("def both --project right").prints(&["a.c:2:5:int both;"]);
    project.run("def right/a.c:2").prints(&["right/a.c:2:5:int both;"]);
    project.run("symbols a.c").fails_with("starts with its project's name");
    project.run("remove left").succeeds();
    project.run("def both").prints(&["a.c:2:5:int both;"]);
}

#[test]
fn a_tree_finds_its_own_index_in_the_cache() {
    let project = Project::unindexed("//= src/a.c\nint found;\n");
    let run = |directory: &str, arguments: &[&str]| {
        let mut command = project.command();
        Printed::by(
            command
                .env_remove("SYMTRAIL_INDEX")
                .current_dir(project.path(directory))
                .args(arguments),
        )
    };
    run("", &["def", "found"]).fails_with("there is no index");
    run("../", &["index", "tree"]).succeeds();
    run("src", &["def", "found"]).prints(&["src/a.c:1:5:int found;"]);
    run("../", &["def", "found"]).prints(&["src/a.c:1:5:int found;"]);
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn bad_sources_and_indexes_are_named_and_lose_nothing() {
    let project = Project::with("//= a.c\nint kept;\n");
    project.write("../other/tree/b.c", "int other;\n");
    project.run("index ../missing").fails_with("cannot read ../missing");
    project.run("index ../other/tree").fails_with("another name with --name");
    project.run("index . --index ../other").fails_with("is not a symtrail index");
    project.run("index . --ignore a[").fails_with("unclosed character class");
    std::fs::remove_file(project.path("a.c")).unwrap();
    project.run("index").fails_with("holds no files");
    project.run("def kept").prints(&["a.c:1:5:int kept;"]);
}

#[test]
fn runs_at_once_leave_both_projects() {
    let project = Project::unindexed("//= left/a.c\nint one;\n//= right/a.c\nint one;\n");
    let runs = ["left", "right", "left"].map(|it| project.command().args(["index", it]).spawn());
    assert!(runs.into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    assert_eq!(project.fields("def one", "project"), ["left", "right"]);
}

#[test]
fn a_file_whose_lines_end_in_cr_alone_is_named() {
    let project = Project::with("//= old.c\n// Totals\rint total;\r//= new.c\nint sum;\r\n");
    let status = project.run("status").stdout;
    assert!(status.contains("old.c: analysed in part: its lines end in CR alone"), "{status}");
    assert!(!status.contains("new.c"), "{status}");
}
