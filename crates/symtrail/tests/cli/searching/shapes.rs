//! `match`: code by its shape.

use crate::project::Project;

/// The text of each match of a pattern on one line of code, which stands in a function.
#[track_caller]
fn check(language: &str, (before, after): (&str, &str), rows: &[(&str, &str, &[&str])]) {
    let files = rows.iter().enumerate();
    let files =
        files.map(|(at, row)| format!("//= f{at}.{language}\n{before}{}\n{after}\n", row.1));
    let project = Project::with(&files.collect::<String>());
    for (at, (pattern, code, expected)) in rows.iter().enumerate() {
        let path = format!("f{at}.{language}");
        let records =
            project.run_with(&["match", "--json", "--lang", language, pattern, &path]).records();
        let found = records.iter().map(|it| {
            let column = |name: &str| it[name].as_u64().unwrap() as usize - 1;
            &it["text"].as_str().unwrap()[column("column")..column("end_column")]
        });
        assert_eq!(found.collect::<Vec<_>>(), *expected, "{pattern} in {code}");
    }
}

#[test]
fn a_variable_in_c_is_one_whole_operand() {
    check(
        "c",
        ("void f(void) {\n", "}"),
        &[
            ("$A + $B", "x = a * b + c;", &["a * b + c"]),
            ("$A + $B", "x = a + b + c;", &["a + b + c", "a + b"]),
            ("a + b", "x = a + b * c;", &[]),
            ("$A == NULL", "if (!ok || p->q[1] == NULL) g();", &["p->q[1] == NULL"]),
            ("$A == $A", "g((int)a.b == (int) a . b, a == b);", &["(int)a.b == (int) a . b"]),
            ("$A * $B", "struct s *p = q; if (c) *p = a * b;", &["a * b"]),
            ("*$P = 0", "a * b = 0; *p->q = 0;", &["*p->q = 0"]),
            ("$P = g($$$)", "char *p = g(); each(x) y = g(1, 2);", &["p = g()", "y = g(1, 2)"]),
            ("g($X)", "s.g(1); g(c ? a : b); g(1, 2); int g(int);", &["g(c ? a : b)"]),
            ("g($X);", "x = g(1); g(2); return g(3);", &["g(2);"]),
            ("g(1, $$$)", "g(1); g(1, 2, 3); g(12);", &["g(1)", "g(1, 2, 3)"]),
            ("$T $N = 0;", "unsigned long n = 0; n = 0;", &["unsigned long n = 0;"]),
            ("sizeof($T)", "n = sizeof(struct s *);", &["sizeof(struct s *)"]),
            ("if ($C) $S", "if (a) g(); if (b) { h(); }", &["if (a) g();", "if (b) { h(); }"]),
            (
                "while ($C) { $$$ g(); }",
                "while (a) { x = g(); } while (b) { h(); g(); }",
                &["while (b) { h(); g(); }"],
            ),
            ("$C ? $A : $A", "x = c ? a : a; y = c ? a : b;", &["c ? a : a"]),
            ("g($X)", "#define M(x) g(x + 1)", &["g(x + 1)"]),
        ],
    );
}

#[test]
fn template_arguments_are_brackets() {
    check(
        "cpp",
        ("void f() {\n", "}"),
        &[
            ("g($X)", "g(pair<int, int>(1, 2));", &["g(pair<int, int>(1, 2))"]),
            ("vector<$T>", "vector<vector<int>> v;", &["vector<vector<int>>", "vector<int>"]),
            ("cast<$T>($X)->$M()", "cast<a::B>(p)->size();", &["cast<a::B>(p)->size()"]),
            ("$A < $B", "g<int>(i < n);", &["i < n"]),
        ],
    );
}

#[test]
fn each_grammar_matches_a_call() {
    for (language, before, after) in [
        ("cs", "class C { void F() {\n", "} }"),
        ("go", "package p\nfunc f() {\n", "}"),
        ("java", "class C { void f() {\n", "} }"),
        ("js", "", ""),
        ("kt", "fun f() {\n", "}"),
        ("lua", "", ""),
        ("m", "void f() {\n", "}"),
        ("php", "<?php\n", ""),
        ("pl", "", ""),
        ("py", "", ""),
        ("rb", "", ""),
        ("rs", "fn f() {\n", "}"),
        ("scala", "def f() = {\n", "}"),
        ("swift", "", ""),
        ("ts", "", ""),
        ("tsx", "", ""),
    ] {
        let code = "load(1,  1); load(1, 2); save(1, 1);";
        check(language, (before, after), &[("load($X, $X)", code, &["load(1,  1)"])]);
    }
    check("py", ("", ""), &[("f($A, b=1)", "f(a,  b = 1)  # f(c, b=1)", &["f(a,  b = 1)"])]);
    check(
        "rs",
        ("fn f() {\n", "}"),
        &[("g($A, h())", "g(a, /* x */ h());", &["g(a, /* x */ h())"])],
    );
    check("sh", ("", ""), &[("rm -rf $X", "rm -rf a; rm a", &["rm -rf a"])]);
    check(
        "java",
        ("class C { void f() {\n", "} }"),
        &[("if ($C) { $$$ }", "if (a) { g(); h(); }", &["if (a) { g(); h(); }"])],
    );
}

#[test]
fn captures_and_symbols() {
    let project = Project::with(
        "//= a.c\nint lock;\nstruct s { int lock; };\nvoid f(struct s *p) {\n  take(&lock, 1, /* two */ 2);\n  take(&p->lock);\n}\n",
    );
    let found = |flags: &[&str], fields| {
        project
            .run_with(&[&["match", "--json", "take(&$L, $$$REST)"], flags].concat())
            .fields(fields)
    };
    assert_eq!(found(&[], "captures/L captures/REST"), ["lock 1, /* two */ 2", "p->lock "]);
    assert_eq!(found(&["--is", "L=s::lock"], "line"), ["5"]);
    assert_eq!(found(&["--is", "L=a.c:1:5"], "line"), ["4"]);
    project.run("match take($L) --is M=lock").fails_with("no variable $M");
}

#[test]
fn a_pattern_that_does_not_parse_gets_a_caret_and_an_example() {
    let project = Project::with("//= a.c\nint a;\n//= a.py\na = 1\n");
    project.run("match f($A --lang c").fails_with("  f($A\n   ^\nWrite one whole");
    project.run("match f($a) --lang c").fails_with("capitals");
    project.run("match f($A+) --lang python").fails_with("such as `$S.get(");
    project.run("match f($A) --lang yaml").fails_with("is not parsed");
}

#[test]
fn a_file_that_fits_in_too_many_ways_is_named() {
    let project = Project::unindexed("");
    project.write("a.c", format!("void f(void) {{ g({}1); }}\n", "1, ".repeat(300)));
    project.index();
    let printed = project.run_with(&["match", "g($$$, $$$, $$$, $$$, f)"]).prints(&[]);
    assert!(printed.stderr.contains("a.c was not searched in full"), "{printed:?}");
}

#[test]
fn a_variable_is_constrained_by_its_type() {
    let project = Project::with(
        "//= a.c
struct frame { char bytes[8]; struct frame *next; };
typedef struct frame *frame_ref;
typedef frame_ref handle;
struct frame *first(void);
void f(handle h, struct frame whole, char as_array[8], int n) {
  use(h); use(*h); use(&whole); use(whole.bytes); use(as_array);
  use(h->next[n]); use((first())); use(n); use(n + 1);
}
",
    );
    let run =
        |ty: &str| project.run_with(&["match", "use($X)", "--json", "--type", &format!("X={ty}")]);
    assert_eq!(run("pointer").fields("captures/X"), ["h", "&whole", "as_array", "(first())"]);
    assert_eq!(run("struct frame").fields("captures/X"), ["*h", "h->next[n]"]);
    assert_eq!(run("frame_ref").fields("captures/X"), ["h", "&whole", "(first())"]);
    assert!(run("int").stderr.contains("could not be resolved: 1"));
}
