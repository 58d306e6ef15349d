use crate::{check, derive, names, program};

const RIVALS: &str = "
//= arch/arm/include/asm/slot.h
#define SLOT(n) int arm_##n
//= include/core/slot.h
#define SLOT(n) int core_##n
//= net/private.h
#define SLOT(n) int net_##n
//= net/other.c
#define SLOT(n) int other_##n
//= net/all.h
#include \"private.h\"
//= net/near.c
#include \"all.h\"
SLOT(x);
//= net/far.c
SLOT(x);
//= arch/arm/boot.c
SLOT(x);
";

#[test]
fn includes_decide_and_then_paths() {
    let program = program(RIVALS);
    assert_eq!(names(&derive(&program, "net/near.c")), ["net_x"]);
    assert_eq!(names(&derive(&program, "net/far.c")), ["core_x"]);
    assert_eq!(names(&derive(&program, "arch/arm/boot.c")), ["arm_x"]);
}

#[test]
fn a_header_that_includes_the_file_does_not_rename_its_functions() {
    let program = program(
        "//= include/generic.h
#include <plain.h>
#define root(x) generic_root(x)
//= include/plain.h
#define DECLARE(name, arguments) extern double name arguments
DECLARE(root, (double x));
",
    );
    assert_eq!(names(&derive(&program, "include/plain.h")), ["root"]);
}

#[test]
fn preferred_paths_win() {
    let mut program = program(RIVALS);
    program.preferences.paths = vec!["arch/arm".into()];
    assert_eq!(names(&derive(&program, "net/far.c")), ["arm_x"]);
}

#[test]
fn defines_and_the_arm_of_the_use_choose_among_arms() {
    let mut program = program(
        "//= slot.h
#ifdef WIDE
#define SLOT(n) long wide_##n
#else
#define SLOT(n) int narrow_##n
#endif
//= a.c
SLOT(x);
#ifdef WIDE
SLOT(y);
#endif",
    );
    assert_eq!(names(&derive(&program, "a.c")), ["narrow_x", "wide_y"]);
    program.preferences.defines = vec!["WIDE=1".into()];
    assert_eq!(names(&derive(&program, "a.c")), ["wide_x", "wide_y"]);
}

#[test]
fn an_arm_that_makes_a_name_beats_an_empty_one() {
    check(
        "//= a.c\n#ifdef DEBUG\n#define STAT(n) int n\n#else\n#define STAT(n)\n#endif\nSTAT(hits);",
        &["a.c:6:6 variable hits"],
    );
}

#[test]
fn a_macro_in_another_arm_does_not_hide_the_name() {
    check(
        "//= a.h
#define NEVER(n) int Is##n(int page) { return 0; } int Was##n;
#ifdef HIGH
#define IsHigh(page) test(page)
#else
NEVER(High)
#endif",
        &[
            "a.h:5:7 function IsHigh if !defined(HIGH)",
            "a.h:5:7 variable WasHigh if !defined(HIGH)",
        ],
    );
}

#[test]
fn unrelated_macros_do_not_capture_common_words() {
    check(
        "//= elsewhere/shim.h
#define count 3
#define sys_read(a) nothing
#define LIMIT 4
//= a.c
#define V(a, b, c) int a, b; int sys_##c(void)
V(count, LIMIT, read);",
        &[
            "a.c:2:3 variable count",
            "a.c:2:10 variable LIMIT",
            "a.c:2:17 function sys_read declared",
        ],
    );
}

#[test]
fn an_attribute_is_not_taken_for_the_name() {
    check(
        "//= include/param.h
#define __param_const const
#define PARAM(n) struct param __param_const __check_##n(void)
//= a.c
PARAM(speed);",
        &["a.c:1:7 function __check_speed declared"],
    );
}
