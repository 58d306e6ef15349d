//! An update derives again only the files whose inputs have changed, so the inputs must be complete.

use symtrail_facts::{Input, Program};
use symtrail_resolve::testing::MemoryProgram;

use crate::{derive, describe, program};

const FILES: &[&str] = &[
    "//= include/slot.h\n#define SLOT(n) INNER(n)\n",
    "//= include/inner.h\n#define INNER(n) int inner_##n\n",
    "//= net/private.h\n#define SLOT(n) int net_##n\n",
    "//= net/all.h\n#include \"middle.h\"\n",
    "//= net/middle.h\n#include \"private.h\"\n",
    "//= net/rows.def\nROW(near)\n",
    "//= rows.def\nROW(far)\n",
];
const ORIGIN: &str = "//= net/a.c
#include \"all.h\"
SLOT(x);
enum {
#define ROW(n) n,
#include \"rows.def\"
};
";

fn tree(members: usize) -> Vec<&'static str> {
    let chosen = FILES.iter().enumerate().filter(|(index, _)| members >> index & 1 == 1);
    chosen.map(|(_, file)| *file).chain([ORIGIN]).collect()
}

fn is_input(inputs: &[Input], alone: &MemoryProgram) -> bool {
    let file = alone.files()[0];
    inputs.iter().any(|input| match input {
        Input::Declared(name) => alone.declarers(name).all.contains(file.0),
        Input::File(name) => alone.files_named(name).contains(&file),
    })
}

#[test]
fn a_file_that_is_no_input_changes_nothing() {
    let mut untouched = 0;
    for members in 0..1 << FILES.len() {
        let before = program(&tree(members).concat());
        let derivation = derive(&before, "net/a.c");
        for (index, file) in FILES.iter().enumerate() {
            if !is_input(&derivation.inputs, &program(file)) {
                let after = program(&tree(members ^ 1 << index).concat());
                let again = derive(&after, "net/a.c");
                assert_eq!(describe(&after, &again), describe(&before, &derivation), "{file}");
                assert_eq!(again.inputs, derivation.inputs);
                untouched += 1;
            }
        }
    }
    assert!(untouched > 0);
}

#[test]
fn the_order_of_files_changes_nothing() {
    for members in 0..1 << FILES.len() {
        let mut files = tree(members);
        let forwards = program(&files.concat());
        files.reverse();
        let backwards = program(&files.concat());
        let [first, second] =
            [&forwards, &backwards].map(|it| describe(it, &derive(it, "net/a.c")));
        assert_eq!(first, second);
    }
}
