use crate::check;

const OPERATIONS: &str = "//= include/ir/ops.def
#ifndef OP
#define OP(name)
#endif
#if defined(OP) && !defined(BINARY)
#define BINARY(name) OP(name)
#endif
OP(Ret)
BINARY(Add)
#undef OP
#undef BINARY
";

#[test]
fn each_include_sees_the_macros_of_its_moment() {
    let user = "//= lib/op.cpp
struct Op { enum Binary {
#define BINARY(name) name,
#include \"ir/ops.def\"
};
#define OP(name) bool is##name() const { return true; }
#include \"ir/ops.def\"
};";
    check(
        &format!("{OPERATIONS}{user}"),
        &[
            "include/ir/ops.def:7:4 method Op::isRet",
            "include/ir/ops.def:8:8 enumerator Op::Add",
            "include/ir/ops.def:8:8 method Op::isAdd",
        ],
    );
}

#[test]
fn a_table_makes_nothing_by_itself() {
    check(
        "//= user.h\n#define ROW(n) int n;\n#include \"rows.def\"\n#undef ROW\n//= rows.def\nROW(a)",
        &[],
    );
}

#[test]
fn a_macro_that_a_table_withdraws_is_not_offered_to_others() {
    check(
        "//= user.h\n#define ROW(n) int n;\n#define END\n#include \"rows.def\"
//= rows.def\nROW(a)\n#undef ROW",
        &[],
    );
}

#[test]
fn rows_that_depend_on_the_build_are_all_read() {
    check(
        "//= groups.h
#if ENABLED(CONFIG_CPU)
GROUP(cpu)
#else
GROUP(none)
#endif
#if 0
GROUP(never)
#endif
#include \"more.h\"
//= more.h
GROUP(io)
//= a.c
#define GROUP(n) n##_id,
enum group {
#include \"groups.h\"
};",
        &[
            "groups.h:2:7 enumerator cpu_id if ENABLED(CONFIG_CPU)",
            "groups.h:4:7 enumerator none_id if !(ENABLED(CONFIG_CPU))",
            "more.h:1:7 enumerator io_id",
        ],
    );
}

#[test]
fn the_includer_selects_a_section() {
    check(
        "//= gen.inc
#ifdef GET_ENUM
#undef GET_ENUM
enum { First };
#endif
#ifdef GET_DATA
#undef GET_DATA
int data;
#endif
//= a.cpp
namespace x {
#define GET_ENUM
#include \"gen.inc\"
}",
        &["gen.inc:3:8 enumerator x::First"],
    );
}

#[test]
fn an_ordinary_header_is_no_table() {
    check(
        "//= log.h
#ifndef LOG_H
#define LOG_H
FORMAT(level);
#endif
//= a.c
#define FORMAT(f) int f
#include \"log.h\"",
        &[],
    );
}
