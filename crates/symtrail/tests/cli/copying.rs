//! `copy-index`, and indexes on a cluster. For the ignored tests, see `.ci/steps/opensearch`.

use crate::project::Project;

const TREE: &str = "
//= ring.h
#define GETTER(name) int get_##name(void)
GETTER(size) { return 1; }
//= main.c
#include \"ring.h\"
int main(void) { return get_size(); }
";

fn assert_copies_through(middle: &str) {
    let project = Project::with(TREE);
    let answers = |index: &str| {
        ["refs get_size", "symbols main.c", "def main"].map(|question| {
            project.run(&format!("{question} --json --index {index}")).succeeds().stdout
        })
    };
    let expected = answers("../index");
    project.shell("rm ring.h main.c");
    for (from, to) in [("../index", middle), ("../index", middle), (middle, "../back")] {
        project.run(&format!("copy-index {from} {to}")).succeeds();
        assert_eq!(answers(to), expected);
    }
}

#[test]
fn a_copy_answers_alike_without_the_sources() {
    assert_copies_through("../copy");
}

#[test]
#[ignore = "needs a cluster"]
fn a_copy_to_a_cluster_and_back_answers_alike() {
    let cluster = std::env::var("SYMTRAIL_TEST_OPENSEARCH").unwrap();
    assert_copies_through(&format!("{cluster}/copy-{}", std::process::id()));
}

#[test]
fn a_copy_replaces_no_other_project_and_makes_nothing_of_a_mistake() {
    let project = Project::with(TREE);
    project.write("../other/tree/a.c", "int other;");
    project.run("index ../other/tree --index ../target").succeeds();
    project.run("copy-index ../index ../target").fails_with("another project called tree");
    project.run("def other --index ../target").succeeds();

    project.run("copy-index ../none ../new").fails_with("there is no index");
    project.run("copy-index ../index ../new --project none").fails_with("none");
    assert!(!project.path("../new").exists());
}

#[test]
fn a_misspelled_address_is_not_taken_for_a_directory() {
    let project = Project::unindexed(TREE);
    for address in ["opensearch://127.0.0.1/code", "http://127.0.0.1/code"] {
        project.run(&format!("index . --index {address}")).fails_with("opensearch+http://HOST");
    }
}
