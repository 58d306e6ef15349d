use crate::{derive, names, program};

#[track_caller]
fn check(source: &str, expected: &[&str]) {
    let derivation = derive(&program(&format!("//= a.c\n{source}")), "a.c");
    let mut names = names(&derivation);
    names.sort();
    assert_eq!(names, expected);
}

#[test]
fn arguments_are_expanded_unless_they_are_pasted() {
    let macros = "#define P dev\n#define RAW(a) int a##_raw\n#define COOKED(a) RAW(a)\n";
    check(&format!("{macros}RAW(P);\nCOOKED(P);"), &["P_raw", "dev_raw"]);
}

#[test]
fn empty_arguments_paste_to_nothing() {
    check("#define V(a, b, c) int a##b##c\nV(,x,);\nV(y,,z);\nV(,,w);", &["w", "x", "yz"]);
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    check("#define A(n) int n, B\n#define B C\n#define C B\nA(x);", &["B", "x"]);
}

#[test]
fn a_replacement_takes_the_arguments_after_it() {
    check("#define REAL(n) int n##_v\n#define ALIAS REAL\nALIAS(x);", &["x_v"]);
}

#[test]
fn variadic_forms() {
    check("#define V(a, rest...) int a, ##rest\nV(p);\nV(q, r, s);", &["p", "q", "r", "s"]);
    check("#define V(a, ...) int a __VA_OPT__(, more_##a)\nV(p);\nV(q, 1);", &["more_q", "p", "q"]);
    check(
        "#define THIRD(a, b, c, ...) c
#define V1(a) int one_##a
#define V2(a, b) int two_##b
#define V(...) THIRD(__VA_ARGS__, V2, V1)(__VA_ARGS__)
V(x);
V(y, z);",
        &["one_x", "two_z"],
    );
}

#[test]
fn a_parameter_may_be_spelled_as_a_keyword() {
    check("#define V(struct, class) int struct##class\nV(a, b);", &["ab"]);
}

#[test]
fn a_wrong_number_of_arguments_makes_nothing() {
    check("#define V(a, b) int a\nV(x);\nV(x, y, z);\nV(x, ", &[]);
}

#[test]
fn definitions_count_from_where_they_stand() {
    check(
        "V(early);\n#define V(n) int a_##n\nV(x);\n#undef V\nV(y);\n#define V(n) int b_##n\nV(z);",
        &["a_x", "b_z"],
    );
}

#[test]
fn a_record_whose_name_is_a_macro_keeps_its_members() {
    check("#define J(a) a##_s\n#define S(n) struct J(n) { int size; }\nS(x);", &["size", "x_s"]);
}
