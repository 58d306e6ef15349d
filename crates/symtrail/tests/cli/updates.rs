//! An update answers as a rebuild does, whatever changes in between.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::project::Project;

/// Each file's possible texts. They make names in one another through macros, tables and classes.
const FILES: &[(&str, &[&str])] = &[
    (
        "make.h",
        &[
            "#define MAKE(name) int get_##name(void)\nstruct box { int size; };\n",
            "#include \"inner.h\"\n#define MAKE(name) int PREFIXED(name)(void)\n",
            "struct crate { int size; };\ntypedef struct crate box;\n",
        ],
    ),
    ("inner.h", &["#define PREFIXED(name) get_##name\n", "#define PREFIXED(name) old_##name\n"]),
    ("sub/make.h", &["#define MAKE(name) long sub_##name(void)\n"]),
    ("rows.def", &["ROW(RED)\nROW(BLUE)\n", "\nROW(BLUE)\n"]),
    (
        "main.c",
        &[
            "#include \"make.h\"\nMAKE(one) { return get_two() + old_two(); }\n",
            "#include \"make.h\"\nint area(struct box *it) { return it->size + get_one() + is_BLUE; }\n",
        ],
    ),
    ("sub/two.c", &["#include \"make.h\"\nMAKE(two) { return sub_two(); }\n", "MAKE(two);\n"]),
    ("colours.c", &["enum {\n#define ROW(name) is_##name,\n#include \"rows.def\"\n};\n"]),
    ("base.td", &["multiclass Pair { def _low; def _high; }\n", "multiclass Pair { def _low; }\n"]),
    ("top.td", &["include \"base.td\"\ndefm reg : Pair;\n"]),
];

/// For a file, one of its texts, or None to delete it.
fn change() -> impl Strategy<Value = (usize, Option<usize>)> {
    (0..FILES.len(), prop::option::weighted(0.75, 0..6usize))
}

fn answers(project: &Project, index: &str) -> [String; 6] {
    [
        "symbols main.c",
        "symbols sub/two.c",
        "symbols main.c --outline",
        "symbols sub/two.c --outline",
        "symbols rows.def --outline",
        "symbols top.td --outline",
    ]
    .map(|question| project.run(&format!("{question} --json --index {index}")).stdout)
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_update_equals_a_rebuild(rounds in prop::collection::vec(prop::collection::vec(change(), 1..4), 4)) {
        let project = Project::unindexed("//= README\n");
        FILES.iter().for_each(|(path, texts)| project.write(path, texts[0]));
        project.index();
        prop_assert_eq!(project.fields("def reg_high", "path"), ["top.td"]);
        for (number, changes) in rounds.into_iter().enumerate() {
            for (file, text) in changes {
                let (path, texts) = FILES[file];
                match text {
                    Some(text) => project.write(path, texts[text % texts.len()]),
                    None => _ = std::fs::remove_file(project.path(path)),
                }
            }
            project.index();
            project.run(&format!("index . --index ../fresh{number}")).succeeds();
            prop_assert_eq!(answers(&project, "../index"), answers(&project, &format!("../fresh{number}")));
        }
    }
}
