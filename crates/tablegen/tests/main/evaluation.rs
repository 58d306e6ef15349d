//! The names that evaluation gives to generated records.

use symtrail_facts::Program;
use symtrail_tablegen::Deriver;

/// Compares the derived declarations, each as `name@path:line`, and gives the notes.
fn check_tree(fixture: &str, expected: &str) -> Vec<String> {
    let (program, notes) = crate::derived(fixture, &Deriver::default());
    let mut shown = Vec::new();
    for record in program.files().into_iter().flat_map(|file| program.derived_in(file).to_vec()) {
        let path = program.file(record).path.clone();
        let outline = program.outline(record);
        shown.extend(
            outline.iter().map(|found| format!("{}@{path}:{}", found.name, found.position.line)),
        );
    }
    assert_eq!(shown.join(" ").replace("@a.td", ""), expected);
    notes
}

fn check(text: &str, expected: &str) {
    assert_eq!(check_tree(&format!("//= a.td\n{text}"), expected), [""; 0]);
}

#[test]
fn multiclasses_prefix_their_name_unless_it_is_used() {
    check(
        "multiclass M<string s = \"d\"> { def _a; def x#NAME#s; def \"\"; }\n\
         multiclass N : M<\"n\"> { defvar own = NAME # \"_v\"; def own; defm _in : M; }\n\
         defm P : N;\ndefm : N;",
        "P_a:3 xPn:3 P:3 P_v:3 P_in_a:3 xP_ind:3 P_in:3",
    );
}

#[test]
fn a_record_lies_where_it_gets_its_name() {
    check("multiclass M { def _a; }\ndefm p :\n M;\ndefm \"\" : M;", "_a:1 p_a:3");
}

#[test]
fn loops_take_ranges_and_lists() {
    check(
        "foreach i = {0-1, 5...4} in def r#i;\ndefvar L = [\"x\", \"y\", \"z\"];\n\
         foreach s = L[1...2] # [\"w\"] in if !ne(s, \"z\") then def s; else def not_#s;",
        "r0:1 r1:1 r5:1 r4:1 y:3 w:3 not_z:3",
    );
}

#[test]
fn the_last_assignment_of_a_field_wins_and_binds_late() {
    check(
        "class A<string n> { string N = n; string Full = \"f_\" # N; }\n\
         class B { string N = \"b\"; }\n\
         multiclass M { def m : A<\"m\"> { let N = \"body\"; } }\n\
         def a : A<\"a\">; def b : A<\"a\">, B; let N = \"let\" in { def c : A<\"a\">;\n\
         def d : A<\"a\"> { let N = \"own\"; } defm e : M; } defm g : M, B;\n\
         foreach r = [a, b, c, d, em, gm] in def r.Full # _ # r;",
        "em:5 gm:5 f_a_a:6 f_b_b:6 f_let_c:6 f_own_d:6 f_let_em:6 f_b_gm:6",
    );
}

#[test]
fn operators_compute_names() {
    for (expression, name) in [
        ("!subst(\".\", \"_\", \"a.b\")", "a_b"),
        ("!interleave(!foreach(x, !range(3), !mul(x, 2)), \"_\")", "0_2_4"),
        ("!foldl(\"\", !filter(x, [1, 2, 3], !ne(x, 2)), sum, x, sum # x)", "13"),
        ("!cond(!empty([1]) : \"a\", true : !toupper(!substr(\"abcd\", 1, 2)))", "BC"),
        ("!cast<string>(K<v = 6>.V{2-1})", "3"),
        ("!cast<K>(\"k\").V", "4"),
        ("!add(!isa<K>(k), !exists<K>(\"none\"), !size(S))", "3"),
    ] {
        let prelude = "class K<int u = 0, int v = 4> { int V = v; } \
                       defset list<K> S = { def k : K; def : K; }";
        check(&format!("{prelude} def n # {expression};"), &format!("n{name}:1"));
    }
}

#[test]
fn conditionals_of_the_preprocessor_choose_an_arm() {
    check("#define A\n#ifndef A\ndef no#1;\n#else\ndef yes#1;\n#endif\n", "yes1:5");
}

#[test]
fn each_name_is_derived_once_by_its_nearest_root() {
    let notes = check_tree(
        "//= inc/base.td\nclass C { string S = \"s\"; }\ninclude \"inc/part.td\"\n\
         //= inc/part.td\nforeach i = [1] in def part#i : C;\n\
         //= x/target.td\ninclude \"inc/base.td\"\ndef x # part1.S : C;\n\
         //= y/target.td\ninclude \"inc/base.td\"\ninclude \"target.td\"\n",
        "part1@inc/part.td:1 xs@x/target.td:2",
    );
    assert_eq!(notes, [""; 0]);
}

#[test]
fn what_cannot_be_evaluated_costs_only_its_own_names() {
    let notes = check_tree(
        "//= a.td\ndef a#1;\ndefm b : Missing;\ndef c#!size((x y));\ndef d#2;",
        "a1:1 d2:4",
    );
    assert_eq!(notes, ["cannot evaluate a.td:2, so some generated records are left out"]);
}

#[test]
fn explosions_and_cycles_end_with_a_note() {
    for text in [
        "foreach i = 0...9999999999 in def a#i;",
        "foreach i = 0...9999 in foreach j = 0...9999 in def a#i#_#j;",
        "def a # !foldl(\"x\", !range(99), s, i, s # s);",
        "multiclass M { defm a : M; defm b : M; } defm x : M;",
        "class R<int n> { int V = R<n>.V; } def a # R<1>.V;",
        "class A : B; class B : A { int V = V; } def a # A<>.V;",
    ] {
        assert_eq!(check_tree(&format!("//= a.td\n{text}"), "").len(), 1, "{text}");
    }
}
