//! Roles, and the binding of locals. Each expectation describes the occurrences of the name `x`.

use symtrail_facts::{Binding, Language};

/// A local's role is followed by the number, from 1, of the occurrence that introduces it.
#[track_caller]
fn check(text: &str, expected: &str) {
    let analysis = crate::analyse(text, Language::Cxx);
    let named: Vec<_> = analysis.occurrences.iter().filter(|it| it.span.of(text) == "x").collect();
    let found = named.iter().map(|occurrence| match occurrence.binding {
        Binding::Local(at) => {
            let number = named.iter().position(|other| other.span.start == at).unwrap() + 1;
            format!("{}:{number}", occurrence.role)
        }
        _ => occurrence.role.to_string(),
    });
    assert_eq!(found.collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn roles() {
    check("void f() { x(); x = 1; a.x++; g(x); x<int>(1); }", "call write write use call");
    check("S s = { .x = 1 }; void f() { x<<<1, 2>>>(3); }", "write call");
    check("#define m(x) x + 1\n#if x\n#endif", "definition:1 use:1 use");
}

#[test]
fn block_scopes() {
    check(
        "void f(int x) { { int x; x; } x; } int y = x;",
        "definition:1 definition:2 use:2 use:1 use",
    );
    check("void f(int x); int y = x;", "declaration:1 use");
    check("void f() { if (T *x = g()) h(x); else h(x); x; }", "definition:1 use:1 use:1 use");
    check("void f(V x) { for (auto &x : x) x; }", "definition:1 definition:2 use:1 use:2");
    check("void f() { auto [x, y] = g(); x; a.x; }", "definition:1 use:1 use");
    check("void f() { goto x; x: ; }", "use:2 definition:2");
}

#[test]
fn lambdas_and_constructors() {
    check("void f(int x) { [x](int x) { x; }; }", "definition:1 use:1 definition:3 use:3");
    check("A::A(int x) : x(x) {}", "definition:1 write use:1");
}

#[test]
fn declarations_are_told_from_expressions() {
    check("void f(int a) { a * x; if (b & x) {} }", "use use");
    check("void f() { A<B, C> *x = 0; g(a < x, b > x); }", "definition:1 use:1 use:1");
    check("void f() { Lock x(a * b); x; }", "definition:1 use:1");
    check("void f() { struct x *x; x = (struct x *)0; }", "use definition:2 write:2 use");
}

#[test]
fn macros_in_functions() {
    check(
        "void f() { DEBUG({ int x; x; }); DEBUG(for (int x;;) x); }",
        "definition:1 use:1 definition:3 use:3",
    );
    check(
        "void f(int x) { for_each(a, b) { x = 1; } for_each(a, b) x = 2; }",
        "definition:1 write:1 write:1",
    );
    check("void f() { DECLARE_BITMAP(x, 8); g(x); }", "definition:1 use:1");
    check("CALL2(read, int, y, char *, x) { return x; }", "definition:1 use:1");
}

#[test]
fn strings_and_comments_are_not_code() {
    check("// x \\\n x\n/* x */ auto s = R\"a(x)\" x)a\" \"\\\" x\"; int x = 1'0;", "definition");
}
