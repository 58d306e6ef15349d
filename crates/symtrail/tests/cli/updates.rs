//! An update answers as a rebuild does, whatever changes in between.

mod many_projects;

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use symtrail_engine::index::{Run, Source};
use symtrail_engine::navigate::{References, Symbols};
use symtrail_engine::status::LeftOut;
use symtrail_engine::{Engine, Question, Scope, View};
use symtrail_store::Effort;
use symtrail_store::embedded::EmbeddedStore;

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

/// Where a file may be created, copied or moved to. The others include and shadow these.
const OTHER_PATHS: &[&str] =
    &["sub/inner.h", "sub/rows.def", "sub/main.c", "lib/make.h", "extra.td"];

const NAMES: &[&str] =
    &["one", "two", "box", "size", "MAKE", "PREFIXED", "ROW", "Pair", "reg", "RED"];

/// Lines to insert, in which `A` and `B` stand for two of the names.
const LINES: &[&str] = &[
    "#define A(name) int B_##name(void)",
    "#define A(name) B(name)",
    "#undef A",
    "#include \"A.h\"",
    "#include \"inner.h\"",
    "#include \"rows.def\"",
    "#if 0",
    "#endif",
    "A(B);",
    "A(B) { return get_A() + is_B; }",
    "struct A { struct B *B; };",
    "int A(struct B *it) { return it->size; }",
    "defm A : B;",
    "multiclass A { def _B; }",
];

#[derive(Clone, Debug)]
enum Edit {
    /// Gives one of [`FILES`] one of its texts.
    Reset(Index, Index),
    InsertLine(Index, String),
    DeleteLine(Index),
    ReplaceName(&'static str, &'static str),
    CopyTo(&'static str),
    MoveTo(&'static str),
    Delete,
}

fn edit() -> impl Strategy<Value = Edit> {
    let (index, name) = (any::<Index>, || select(NAMES));
    let path = || select(Vec::from_iter(FILES.iter().map(|it| it.0).chain(OTHER_PATHS.to_vec())));
    let line = (select(LINES), name(), name()).prop_map(|(line, a, b)| {
        line.split('A').map(|part| part.replace('B', b)).collect::<Vec<_>>().join(a)
    });
    prop_oneof![
        3 => (index(), index()).prop_map(|(file, text)| Edit::Reset(file, text)),
        4 => (index(), line).prop_map(|(at, line)| Edit::InsertLine(at, line)),
        1 => index().prop_map(Edit::DeleteLine),
        2 => (name(), name()).prop_map(|(old, new)| Edit::ReplaceName(old, new)),
        1 => path().prop_map(Edit::CopyTo),
        1 => path().prop_map(Edit::MoveTo),
        1 => Just(Edit::Delete),
    ]
}

type Texts = BTreeMap<&'static str, String>;

/// Makes an edit to one of the files that exist.
fn apply(texts: &mut Texts, file: Index, edit: Edit) {
    let (&path, text) = texts.iter().nth(file.index(texts.len())).unwrap();
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    match edit {
        Edit::Reset(file, text) => {
            let (path, choices) = *file.get(FILES);
            return drop(texts.insert(path, (*text.get(choices)).into()));
        }
        Edit::InsertLine(at, line) => lines.insert(at.index(lines.len() + 1), line + "\n"),
        Edit::DeleteLine(at) if !lines.is_empty() => drop(lines.remove(at.index(lines.len()))),
        Edit::ReplaceName(old, new) => lines = vec![text.replace(old, new)],
        Edit::CopyTo(other) => drop(texts.insert(other, lines.concat())),
        Edit::MoveTo(other) => {
            texts.remove(path);
            return drop(texts.insert(other, lines.concat()));
        }
        Edit::Delete if texts.len() > 1 => return drop(texts.remove(path)),
        Edit::DeleteLine(_) | Edit::Delete => {}
    }
    texts.insert(path, lines.concat());
}

/// Updates a project in an index, and returns all that the index then says of its files.
fn update_and_ask(project: &Project, name: &str, index: &str, texts: &Texts) -> Vec<Value> {
    let engine = Engine::new(Arc::new(EmbeddedStore::new(project.path(index))));
    let source = Source { name: name.into(), ..Source::at(&project.path("")).unwrap() };
    engine.indexer().index(&source, &Run::default()).unwrap();
    engine.store().sweep(Effort::Routine).unwrap();
    let view = engine.view(&Scope::of(name, None), <_>::default(), <_>::default()).unwrap();
    fn ask<Q: Question>(view: &View, question: Value) -> Value {
        json!(view.collect(&serde_json::from_value::<Q>(question).unwrap()).unwrap().0)
    }
    let mut answers = vec![ask::<LeftOut>(&view, json!({}))];
    for (path, outline) in itertools::iproduct!(texts.keys(), [false, true]) {
        answers.push(ask::<Symbols>(&view, json!({"path": path, "outline": outline})));
    }
    for name in ["get_one", "old_two", "is_RED", "reg_low", "size", "MAKE"] {
        answers.push(ask::<References>(&view, json!({"target": name})));
    }
    answers
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 100, ..Config::default() })]

    /// In the second index, another project has each state first, so this one shares its files.
    #[test]
    fn an_update_equals_a_rebuild(rounds in vec(vec((any::<Index>(), edit()), 1..5), 4)) {
        let project = Project::unindexed("");
        let mut texts: Texts = FILES.iter().map(|(path, texts)| (*path, texts[0].into())).collect();
        for (number, edits) in [Vec::new()].into_iter().chain(rounds).enumerate() {
            let before = texts.clone();
            edits.into_iter().for_each(|(file, edit)| apply(&mut texts, file, edit));
            for path in before.keys().filter(|path| number > 0 && !texts.contains_key(*path)) {
                std::fs::remove_file(project.path(path)).unwrap();
            }
            texts.iter().for_each(|(path, text)| project.write(path, text));
            let rebuilt = update_and_ask(&project, "tree", &format!("../fresh{number}"), &texts);
            prop_assert!(number > 0 || json!(rebuilt).to_string().contains("reg_high"));
            prop_assert_eq!(&update_and_ask(&project, "tree", "../index", &texts), &rebuilt);
            update_and_ask(&project, "fork", "../shared", &Texts::new());
            prop_assert_eq!(&update_and_ask(&project, "tree", "../shared", &texts), &rebuilt);
        }
    }
}
