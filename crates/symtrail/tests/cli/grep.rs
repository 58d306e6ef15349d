//! `grep`: its flags, its output and its refusals.

use crate::project::Project;

const TREE: &str = "\
//= src/lock.c
int take(void) {
    spin_lock(&a); Spin_lock(&b);
    work();
    spin_unlock(&a);
}
//= src/lock.h
int spin_locked;
//= test/notes.txt
spin_lock
";

#[test]
fn a_pipe_gets_the_fields_that_are_asked_for() {
    let project = Project::with(TREE);
    project.run("grep work").prints(&["src/lock.c:3:5:    work();"]);
    project.run("grep -n work").prints(&["src/lock.c:3:    work();"]);
    project.run("grep -N work").prints(&["src/lock.c:    work();"]);
    project.run("grep -oiIN spin_lock src/lock.c").prints(&["spin_lock", "Spin_lock"]);
    project.run("grep -c spin_").prints(&["src/lock.c:2", "src/lock.h:1", "test/notes.txt:1"]);
    project.run("grep -lw spin_lock").prints(&["src/lock.c", "test/notes.txt"]);
    project.run("grep -q absent").prints(&[]);
    assert_eq!(project.run("grep -q work").succeeds().stdout, "");
    assert_eq!(project.fields("grep work", "line column scope name"), ["3 5 take -"]);
}

#[test]
fn context_is_joined_and_parted_as_ripgrep_does() {
    Project::with(TREE).run(r"grep -n -A1 -e \(&a -e locked").prints(&[
        "src/lock.c:2:    spin_lock(&a); Spin_lock(&b);",
        "src/lock.c-3-    work();",
        "src/lock.c:4:    spin_unlock(&a);",
        "src/lock.c-5-}",
        "--",
        "src/lock.h:1:int spin_locked;",
    ]);
}

#[test]
fn a_match_over_several_lines_prints_all_and_is_one_record() {
    let (project, command) = (Project::with(TREE), r"grep -nU work\(\);\s+spin");
    project.run(command).prints(&["src/lock.c:3:    work();", "src/lock.c:4:    spin_unlock(&a);"]);
    assert_eq!(project.fields(command, "line"), ["3"]);
}

#[test]
fn paths_globs_and_types_narrow() {
    let project = Project::with(TREE);
    project.run("grep -l spin test ./src/lock.h").prints(&["src/lock.h", "test/notes.txt"]);
    project.run("grep -l spin -g *.h").prints(&["src/lock.h"]);
    project.run("grep -l spin -g !src").prints(&["test/notes.txt"]);
    project.run("grep -l spin -t c").prints(&["src/lock.c", "src/lock.h"]);
    project.run("grep -l spin -T c").prints(&["test/notes.txt"]);
}

#[test]
fn a_page_counts_matching_lines() {
    let project = Project::with(TREE);
    let page = project.run("grep -nI spin_ --offset 1 --limit 2");
    let page = page.prints(&["4:    spin_unlock(&a);", "1:int spin_locked;"]);
    assert!(page.stderr.contains("more"), "{page:?}");
}

#[test]
fn lines_keep_their_numbers_and_scopes_in_a_file_of_many_blocks() {
    let project = Project::unindexed("");
    project.write("big.c", "int filler;\n".repeat(40_000) + "void last(void) { needle(); }\n");
    project.index();
    assert_eq!(project.fields("grep needle", "line column scope"), ["40001 19 last"]);
    project.run("grep -c filler").prints(&["big.c:40000"]);
    project.run("grep -c ^").prints(&["big.c:40001"]);
    project.run("grep -c -m 20000 filler").prints(&["big.c:20000"]);
}

#[test]
fn bad_input_names_its_cause() {
    let project = Project::with(TREE);
    project.run("grep work(").fails_with("add -F");
    project.run(r"grep a\nb").fails_with("add -U");
    project.run("grep work nowhere").fails_with("not in the index");
    project.run("grep work -t nonsense").fails_with("nonsense");
    project.run(r"grep (\w{999}){999}").fails_with("size limit");
    project.run_with(&["grep", &"a".repeat(20_000)]).fails_with("at most");
    project.run("grep").fails_with("give a pattern");
}

#[test]
fn a_page_among_many_files_is_a_part_of_the_whole_answer() {
    let files: String = (0..900).map(|it| format!("//= {}/f{it}.txt\nword\n", it % 7)).collect();
    let project = Project::with(&files);
    let all = project.fields("grep word", "path");
    assert_eq!(project.fields("grep word --offset 250 --limit 400", "path"), all[250..650]);
    assert_eq!(project.fields("grep word -l --offset 890 --limit 20", "path"), all[890..]);
    assert!(project.run("grep word --limit 5").stderr.contains("up to 895 files"));
}
