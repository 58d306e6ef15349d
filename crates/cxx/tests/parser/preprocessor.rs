//! Conditionals, includes and the sites where macros may declare names.

use symtrail_cxx::analyse;
use symtrail_facts::{Depth, Language, RegionKind};

use crate::declarations::check;

#[test]
fn arms_that_each_open_a_brace() {
    check(
        "int a(void) {\n#if A\n if (b) {\n#else\n if (c) {\n#endif\n }\n}\nint d;",
        "function a, variable d",
    );
    check("#if 0\nit's { over\n#endif\nint a;", "variable a");
}

#[test]
fn heads_that_share_a_body() {
    check("#if A\nint a(int b)\n#else\nint c(void)\n#endif\n{}", "function a, function c");
}

#[test]
fn declarations_know_their_conditions() {
    let text = "#ifndef GUARD\n#define GUARD\nint a;\n#if A || B\nint b;\n#elif C\n#ifdef D\nint c;
                #endif\n#else\nint d;\n#endif\n#endif";
    let declarations = crate::analyse(text, Language::C).declarations;
    let conditions =
        declarations.iter().map(|it| it.detail.as_ref().map_or("", |it| &it.condition));
    let expected = ["", "", "A || B", "!(A || B) && C && defined(D)", "!(A || B) && !C"];
    assert_eq!(conditions.collect::<Vec<_>>(), expected);
}

#[test]
fn case_arms_have_their_labels() {
    let text = "void f() { switch (a) { case A: case B::C: x(); default: y(); } z(); }";
    let regions = crate::analyse(text, Language::Cxx).regions;
    let found = regions.iter().map(|region| match &region.kind {
        RegionKind::Case { labels } => {
            (labels.iter().map(|label| label.of(text)).collect::<Vec<_>>(), region.span.of(text))
        }
        other => panic!("{other:?}"),
    });
    let expected =
        [(vec!["A", "B::C"], "case A: case B::C: x(); "), (vec!["default"], "default: y(); ")];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn sites() {
    let text =
        "#include <a.h>\nstatic LOCK(a);\nstruct s { BITS(b, 2); };\nenum e {\n#include \"t.h\"\n};
                CALL0(c) { INNER(d); }";
    let analysis = analyse(text, Language::C, Depth::Index);
    let sites = &analysis.sites;
    let found: Vec<_> = sites.iter().map(|it| (it.span.of(text), it.container.as_str())).collect();
    assert_eq!(found, [("static LOCK(a)", ""), ("BITS(b, 2)", "s"), ("t.h", ""), ("CALL0(c)", "")]);
    assert!(analysis.generates);
    assert!(!analyse("#include <a.h>\nint f(void) { G(1); }", Language::C, Depth::Index).generates);
}

#[test]
fn constant_macros_are_indexed_as_a_full_reading_gives_them() {
    let lines = [
        "#define A 1",
        "#define a_B\t \t0x1FUL",
        "#define class 2",
        "#define L 1 // c",
        "#define B 1e+3",
        "#define C(x) 1",
        "#define D 1 + E",
        "#define F",
        "#define G\\\n 1",
        "#define H-1 2",
        "#define 1 2",
        "#define I 1.5",
        "#define u8 0",
        "#define É 1",
        "int x; #define J 1",
        "#define K 7",
    ];
    let text = lines.join("\n");
    let [quick, full] = [Depth::Index, Depth::Full].map(|depth| analyse(&text, Language::C, depth));
    assert_eq!(quick.declarations, full.declarations);
    assert_eq!(quick.occurrences, full.occurrences);
    assert_eq!(quick.declarations[1].span.of(&text), lines[1]);
}
