//! What makes the command line easy in daily use.

use crate::project::Project;

const TREE: &str = "\
//= a.c
int checkout(int items) {
  return items;
}
int idle(void) { return missing(); }
//= b.c
int checkout(int);
// one
// two
// three
int main(void) {
  return checkout(1) + checkout(2);
}
";

#[test]
fn an_empty_answer_tells_a_typing_mistake_from_a_function_without_callers() {
    let project = Project::with(TREE);
    for (arguments, said) in [
        ("callers chekcout", "nothing is called chekcout; did you mean checkout?"),
        ("callers idle", "the function idle is at a.c:4, but it has no callers"),
        ("def missing", "missing is used, but nothing in the index defines it"),
        ("refs b.c:2:4", "there is no name at b.c:2:4"),
    ] {
        let printed = project.run(arguments).prints(&[]);
        assert!(printed.stderr.contains(said), "{printed:?}");
    }
}

#[test]
fn references_are_counted_or_shown_in_context_and_definitions_with_their_bodies() {
    let project = Project::with(TREE);
    project.run("refs checkout -c").prints(&["a.c:1", "b.c:3"]);
    project.run("refs checkout -C 1 --path b.c").prints(&[
        "b.c:1:5:int checkout(int);",
        "b.c-2-// one",
        "--",
        "b.c-5-int main(void) {",
        "b.c:6:10:  return checkout(1) + checkout(2);",
        "b.c-7-}",
    ]);
    project.run("def checkout --body").prints(&[
        "a.c:1:5:int checkout(int items) {",
        "a.c-2-  return items;",
        "a.c-3-}",
    ]);
}

#[test]
fn the_help_has_examples_and_every_command_in_a_group() {
    let help = Project::unindexed("").run("--help").succeeds().stdout;
    let group = |title: &str| help.split("\n\n").find(|it| it.starts_with(title)).expect(title);
    assert!(group("Examples:").contains("symtrail index ."));
    assert!(group("Search text:").contains("\n  match "));
    assert!(group("Set up your shell:").contains("\n  man "));
    assert!(help.contains("--index"));
}

#[test]
fn callers_come_as_a_tree_in_a_pipe() {
    let project = Project::with(
        "//= a.h
void leaf(void), middle(void);
//= a.c
#include \"a.h\"
void leaf(void) {}
void middle(void) { leaf(); }
//= b.c
#include \"a.h\"
void top(void) { middle(); leaf(); }
",
    );
    project.run("callers leaf --depth 2 --format tree").prints(&[
        "middle -> leaf  a.c:3:21",
        "  top -> middle  b.c:2:18",
        "top -> leaf  b.c:2:28",
    ]);
}
