//! The stored call graph never changes an answer.

use std::ops::ControlFlow;

use symtrail_engine::Engine;
use symtrail_engine::navigate::stored_graph;

use crate::project::Project;

/// The versions of each file. An empty one stands for its removal.
const VERSIONS: [(&str, &[&str]); 6] = [
    (
        "ops.h",
        &[
            "typedef int (*fn)(int);\nstruct ops { fn read; fn write; };\nint work(int);\n#define RUN(o) (o)->read(0)\n",
            "\n\ntypedef int (*fn)(int);\nstruct ops { fn read; fn write; };\nint work(int);\n#define RUN(o) (o)->read(0)\n",
            "typedef int (*fn)(int);\nstruct ops { fn write; fn read; };\nint work(int);\n#define RUN(o) (o)->read(0)\n",
            "typedef int (*fn)(int);\nstruct ops { fn read; fn write; };\n#define RUN(o) (o)->write(work(1))\n",
        ],
    ),
    (
        "work.c",
        &[
            "int work(int n) { return n; }\n",
            "/* moved */\n\nint work(int n) { return 2 * n; }\n",
            "static int work(int n) { return 0; }\n",
            "",
        ],
    ),
    (
        "table.c",
        &[
            "#include \"ops.h\"\nstatic int own(int n) { return work(n); }\nstruct ops table = { own, work };\n",
            "#include \"ops.h\"\nstruct ops table = { .read = work };\n",
            "int loose(void) { return work(3); }\n",
            "",
        ],
    ),
    (
        "run.c",
        &["#include \"ops.h\"\nint run(struct ops *o) { return RUN(o) + o->write(work(2)); }\n"],
    ),
    (
        "lock.h",
        &[
            "struct Lock { Lock(int); ~Lock(); virtual void hold(); };\ntypedef Lock Guard;\nGuard make();\n",
            "struct Lock { Lock(int); ~Lock() {} void hold(); };\ntypedef Lock Guard;\nGuard make();\n",
            "struct Lock { Lock(int); ~Lock(); virtual void hold(); };\ntypedef int Guard;\nGuard make();\n",
        ],
    ),
    (
        "lock.cpp",
        &[
            "#include \"lock.h\"\nLock::~Lock() {}\nstruct Spin : Lock { void hold(); };\n",
            "#include \"lock.h\"\n\nLock::Lock(int) {}\n",
            "",
        ],
    ),
];

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 3,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    })]

    #[test]
    fn the_stored_graph_answers_as_the_computed_one_does(edits in proptest::collection::vec((0..VERSIONS.len(), 0..4_usize), 10)) {
        let project = Project::unindexed("//= use.cpp\n#include \"lock.h\"\nvoid use(Lock &it) { Guard held(1); make(); it.hold(); }\n");
        VERSIONS.iter().for_each(|(path, versions)| project.write(path, versions[0]));
        index_with_graph(&project);
        for (file, version) in edits {
            let (path, versions) = VERSIONS[file];
            match versions[version % versions.len()] {
                "" => drop(std::fs::remove_file(project.path(path))),
                text => project.write(path, text),
            }
            index_with_graph(&project);
            project.run("index . --index ../plain").succeeds();
            for question in ["callers work", "callers own", "callees run", "callers Lock::~Lock", "callers Lock::Lock", "callers Spin::hold"] {
                let [stored, computed] = ["../index", "../plain"].map(|index| project.run(&format!("{question} --json --index {index}")).records());
                assert_eq!(stored, computed, "{question} after {path} became version {version}");
            }
        }
    }
}

fn index_with_graph(project: &Project) {
    project.index();
    let engine = Engine::new(std::sync::Arc::new(symtrail_store::embedded::EmbeddedStore::new(
        project.path("../index"),
    )));
    stored_graph::update(
        &**engine.store(),
        || engine.view_all(),
        false,
        |_| ControlFlow::Continue(()),
    )
    .unwrap();
    let stored = stored_graph::StoredGraph::of(&engine.view_all().unwrap().snapshots()[0]).unwrap();
    assert!(stored.unwrap().pending().is_empty());
}
