//! `search`, `lines`, `complete` and `message`.

mod command_line;
mod meaning;
mod shapes;

use crate::project::Project;

/// Each file is named for what it is there to be found by.
const WORDS: &str = "\
//= a.txt
a
//= ab.txt
a b
//= ba.txt
b a
//= bc.txt
b c
//= far.txt
a x y b
//= dot.txt
foo . bar
//= apart.txt
bar. foo
//= call.txt
run() a[0] a/b --flag key:value
//= form.txt
form
//= src/main.c
int Main;
";

#[track_caller]
fn files(project: &Project, query: &str, flags: &[&str]) -> String {
    let printed = project.run_with(&[&["search", "-l"], flags, &["--", query]].concat());
    assert!(printed.status < 2, "{query}: {}", printed.stderr);
    itertools::join(printed.stdout.lines().map(|it| it.trim_end_matches(".txt")), " ")
}

#[test]
fn each_row_of_the_syntax_selects_its_files() {
    let project = Project::with(WORDS);
    for (query, expected) in [
        ("A B", "ab ba call far"),
        ("c OR x", "bc far"),
        ("(x OR c) a", "far"),
        ("a x OR c", "bc far"),
        ("c OR NOT b", ""),
        ("-a", ""),
        ("*:* -a -b -foo", "form src/main.c"),
        ("foo.bar", "apart dot"),
        (r#""foo.bar""#, "dot"),
        (r#""a b""#, "ab"),
        (r#""a b"~1"#, "ab call"),
        (r#""a b"~2"#, "ab ba call far"),
        ("fo*", "apart dot form"),
        ("f?o", "apart dot"),
        ("*rm", "form"),
        ("foo.b*", ""),
        ("from~1", "form"),
        ("/fo[or]+m/", "form"),
        ("[x TO y]", "far"),
        ("{x TO y}", ""),
        ("form^4", "form"),
        ("defs:Main", "src/main.c"),
        ("defs:(main OR a)", ""),
        (r#"path:"src/main""#, "src/main.c"),
        ("path:*.c", "src/main.c"),
        ("path:tree type:c", "src/main.c"),
        ("lang:c project:tree", "src/main.c"),
        ("form project:other", ""),
        ("a(x)", "far"),
        ("run()", "call"),
        ("a[0]", "call"),
        ("a/b", "call"),
        ("--flag", "call"),
        ("key:value", "call"),
        (r#"text:"r. f""#, "apart"),
        (r"regex:/^b \w$/", "ba bc"),
        ("main case:yes", ""),
        ("defs:main case:no", "src/main.c"),
        ("/build/x/src/main.c:1:5: error: oops", "src/main.c"),
    ] {
        assert_eq!(files(&project, query, &["--sort", "path"]), expected, "{query}");
    }
    project.run("search --flag -l").prints(&["call.txt"]);
    let old = files(&project, "x a OR c", &["--opengrok-operators"]);
    assert_eq!(old, "far");
}

const CODE: &str = r#"//= include/ring.h
int ring_push(int value);
#define GETTER(name) int get_##name(void)
//= a_user.c
#include "ring.h"
/* ring_push is slow */
static int total(int count) {
    int sum = count;
    return ring_push(sum) + puts("ring_push");
}
int main(void) { int count = 0; return count; }
//= lib/ring.c
#include "ring.h"
int wrap(void) { return ring_push(1); }
int ring_push(int value) { return value; }
GETTER(depth) { return 0; }
//= a/test/check.c
int check(void) { return ring_push(2); }
//= a/notes.txt
RING_PUSH
//= shapes.cpp
struct Box { int size(); };
struct Bag { int size(); };
int sum(Box box, Bag bag) {
    return box.size()
        + bag.size();
}
"#;

#[test]
fn definitions_come_first_and_tests_late() {
    let project = Project::with(CODE);
    let order = "lib/ring.c include/ring.h a_user.c a/test/check.c a/notes";
    assert_eq!(files(&project, "ring_push", &[]), order);
    assert_eq!(
        project.fields("search ring_push --limit 1", "line role"),
        ["3 definition", "2 call"]
    );
    assert_eq!(project.fields("search ring_push --limit 1 -m 1", "line defines"), ["3 function"]);
}

#[test]
fn tokens_side_by_side_come_first() {
    let project = Project::with(WORDS);
    project.run("search foo.bar").prints(&["dot.txt:1:1:foo . bar", "apart.txt:1:1:bar. foo"]);
    assert_eq!(files(&project, "foo.bar", &["--offset", "1"]), "apart");
}

#[test]
fn the_newest_file_comes_first_if_asked() {
    let project = Project::unindexed("//= a.txt\nword\n//= b.txt\nword\n");
    let old = std::fs::File::options().write(true).open(project.path("a.txt")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    project.index();
    assert_eq!(files(&project, "word", &["--sort", "modified"]), "b a");
}

#[test]
fn filters_narrow_the_places() {
    let project = Project::with(CODE);
    for (query, expected) in [
        ("ring_push in:comment", "a_user.c 2"),
        ("ring_push in:string", "a_user.c 5"),
        ("refs:ring_push scope:t* -path:test", "a_user.c 5"),
        ("refs:ring_push role:declaration", "include/ring.h 1"),
        ("refs:count kind:argument", "a_user.c 3,a_user.c 4"),
        ("refs:ring_push kind:function path:check", "a/test/check.c 1"),
        ("count -scope:total", "a_user.c 7"),
        ("kind:macro", "include/ring.h 2"),
        ("defs:get_depth", "lib/ring.c 4"),
        ("refs:Bag::size", "shapes.cpp 2,shapes.cpp 5"),
        ("ring_push+0x1a2/0x3f0 [ring]", "lib/ring.c 3"),
    ] {
        let found = project.run_with(&["search", "--json", query]).fields("path line");
        assert_eq!(found.join(","), expected, "{query}");
    }
}

#[test]
fn lines_matching_gives_scopes_and_kinds() {
    let project = Project::with(CODE);
    project.run("lines a_user.c refs:count").prints(&[
        "Lines Matching refs:count",
        "",
        "3 static int total(int count) {  in total()  argument",
        "4     int sum = count;  in total()",
        "7 int main(void) { int count = 0; return count; }  in main()  local",
    ]);
    assert_eq!(project.fields("lines a_user.c defs:sum", "line"), ["4"]);
    assert_eq!(project.fields("lines a_user.c defs:sum --with-uses", "line"), ["4", "5"]);
    let ids = project.fields("lines a_user.c refs:count", "id");
    assert!(ids[0] == ids[1] && ids[1] != ids[2], "{ids:?}");
}

#[test]
fn nothing_found_brings_suggestions() {
    let project = Project::with(CODE);
    for (query, suggested) in [
        ("rign_push", "'ring_push'"),
        ("ming_push", "'ring_push'"),
        ("defs:Ring_Push", "'defs:ring_push'"),
        ("full:get_depth", "'defs:get_depth'"),
        ("ing_pu", "'*ing_pu*'"),
    ] {
        let printed = project.run_with(&["search", query]).prints(&[]);
        assert!(printed.stderr.contains(suggested), "{query}: {printed:?}");
    }
}

#[test]
fn an_explanation_counts_candidates_and_reads() {
    let told = Project::with(CODE).run("search --explain -l ring_push").succeeds().stderr;
    assert!(
        told.contains("full:ring_push: 5 candidates") && told.contains("files read: 0"),
        "{told}"
    );
}

#[test]
fn symbols_and_paths_are_completed() {
    let project = Project::with(CODE);
    let best = |text: &str| {
        project
            .fields(&format!("complete {text} --limit 1"), "text kind location/path location/line")
    };
    assert_eq!(best("RING_P"), ["ring_push function lib/ring.c 3"]);
    assert_eq!(best("gdpth"), ["get_depth function lib/ring.c 4"]);
    assert_eq!(best("Bag::s"), ["size method shapes.cpp 2"]);
    assert_eq!(best("shap"), ["shapes.cpp - shapes.cpp 1"]);
    assert_eq!(best("inc/ri"), ["include/ring.h - include/ring.h 1"]);
    project.run("complete slo --among words").prints(&["slow"]);
}

#[test]
fn a_log_line_leads_to_its_literal() {
    let project = Project::with(
        r#"//= disk.c
void report(void) {
    say("ordered data mode");
    say("mounted volume with%s. "
        "Quota: %s.\n", mode, quota);
    say("read %" PRIu64 " blocks "
        "in %5.2f seconds");
}
//= tool.py
print(f"cannot open {path!r} for {who}: no room")
"#,
    );
    for (message, place) in [
        ("[ 1.5] DISK (sda1): mounted volume with ordered data mode", "disk.c 3"),
        ("read 12 blocks in 0.25 seconds", "disk.c 5"),
        ("error: cannot open 'x.txt' for root: no room", "tool.py 1"),
    ] {
        let found = project.run_with(&["message", "--json", message]).fields("path line");
        assert_eq!(found.first().map(String::as_str), Some(place), "{message}");
    }
    assert_eq!(project.fields("search read 12 blocks in 3 seconds", "path line"), ["disk.c 5"]);
    let printed =
        project.run("search --opengrok-operators read 12 blocks in 3 seconds").prints(&[]);
    assert!(printed.stderr.contains("symtrail message"), "{printed:?}");
}

#[test]
fn a_syntax_error_shows_its_place() {
    let project = Project::with(WORDS);
    project.run("search a kind:thing").fails_with("^^^^^");
    project.run("search regex:/(/").fails_with("not valid");
    project.run("search a rev:nowhere").fails_with("not indexed");
}

#[test]
fn pages_of_many_tied_files_follow_their_paths_after_the_function_of_a_common_name() {
    let record = |number| format!("//= f{number:03}.c\nstruct s{number} {{ int size; }};\n");
    let files: String = (0..700).map(record).collect();
    let project = Project::with(&format!("{files}//= z.c\nint size(void) {{ return 0; }}\n"));
    let page =
        |offset| project.fields(&format!("search size -l --limit 90 --offset {offset}"), "path");
    let paged: Vec<String> = (0..720).step_by(90).flat_map(page).collect();
    let others = (0..700).map(|number| format!("f{number:03}.c"));
    assert_eq!(paged, ["z.c".to_owned()].into_iter().chain(others).collect::<Vec<_>>());
}
