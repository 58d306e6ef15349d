//! What the analysers find in one file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symtrail_facts::text::LineIndex;
use symtrail_facts::{Analysis, Binding, Depth};
use symtrail_llvm_ir::analyse as analyse_ir;
use symtrail_tablegen::{Deriver, analyse};

/// Each occurrence as `name`, with `=kind` where it is defined, `~kind` where it is declared,
/// and `>line` where it uses a local.
fn check(analyse: fn(&str, Depth) -> Analysis, text: &str, expected: &str) {
    let lines = LineIndex::new(text);
    let analysis = analyse(text, Depth::Full);
    let shown: Vec<_> = (analysis.occurrences.iter())
        .map(|found| {
            let name = found.span.of(text);
            match (found.role.name(), found.binding) {
                ("definition", _) => format!("{name}={}", found.kind.unwrap()),
                ("declaration", _) => format!("{name}~{}", found.kind.unwrap()),
                ("call", _) => format!("{name}()"),
                (_, Binding::Local(at)) => format!("{name}>{}", lines.position(at).line),
                _ => name.to_owned(),
            }
        })
        .collect();
    assert_eq!(shown.join(" "), expected);
}

#[test]
fn classes_have_arguments_and_fields() {
    check(
        analyse,
        "class A<int n,\n B b = n> : C<b> { string F = G; let H{1-0} = n; }\ndef 8x : A<n>;",
        "A=class n=argument B b=argument n>1 C b>2 F=field G H n>1 8x=record A n",
    );
}

#[test]
fn loops_and_operators_have_scopes() {
    check(
        analyse,
        "foreach i = 0-3 in\n def r#i : R<!foreach(i, [i], i)>;\ndefm M : N<i>;",
        "i=local r i>1 R i=local i>1 i>2 M~record N i",
    );
}

#[test]
fn code_blocks_hold_references_and_prose_holds_none() {
    check(
        analyse,
        "def A { code C = [{ return isLegal(N, \"x\", $self); // y\n }];\n\
         code D = [{ Checks whether every operand fits. }]; }",
        "A=record C=field isLegal() N D=field",
    );
}

#[test]
fn a_broken_statement_costs_only_itself() {
    check(
        analyse,
        "def A : B<(x, ; /* a /* nested */ comment */ ) } def C;",
        "A=record B x C=record",
    );
}

#[test]
fn ir_binds_locals_labels_and_forward_uses() {
    check(
        analyse_ir,
        "%pair = type { i32 }\n@g = external global %pair\ndeclare i32 @llvm.ctpop.i32(i32)\n\
         define { i32 } @\"f g\"(ptr byval(%pair) %p, %pair) {\n br label %next ; @no\n\
         next:\n %0 = call i32 @llvm.ctpop.i32(ptr %p, %pair @g)\n ret i32 %0\n}\n\
         define void @h() { ret ptr %p }",
        "pair=struct g~variable pair llvm.ctpop.i32~function f g=function pair p=argument pair \
         next>6 next=label 0=local llvm.ctpop.i32() p>4 pair g 0>7 h=function p",
    );
}

#[test]
fn an_unclosed_ir_function_ends_at_the_next() {
    let text = "define void @a() {\n ret void\ndefine void @b() {\n}\n";
    let functions = analyse_ir(text, Depth::Index).functions;
    let texts: Vec<_> = functions.iter().map(|function| function.span.of(text)).collect();
    assert_eq!(texts, ["define void @a() {\n ret void\n", "define void @b() {\n}"]);
}

#[test]
fn deep_nesting_is_refused_with_a_note() {
    for opening in ["[", "(a ", "!if(", "A<", "a.", "if 1 then ", "let a = 1 in {"] {
        let start =
            if opening.contains(" in") || opening.contains("then") { "" } else { "defvar v = " };
        let text = format!("{start}{}\ndef Last;", opening.repeat(50_000));
        let note = analyse(&text, Depth::Full).note;
        assert_eq!(note.as_deref(), Some("line 1 nests more than 150 deep"), "{opening}");
    }
}

const PIECES: &[&str] = &[
    "def ",
    "defm ",
    "class ",
    "multiclass ",
    "let ",
    "foreach ",
    "if ",
    " then ",
    " in ",
    "defvar ",
    "include ",
    "A",
    "B ",
    "NAME",
    "1",
    "-2",
    "...",
    "<",
    ">",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "[{",
    "}]",
    ":",
    ";",
    ",",
    "=",
    "#",
    ".",
    "\"",
    "\\",
    "'",
    "é",
    "\n",
    "/*",
    "//",
    "!if(",
    "!foreach(",
    "$",
    "#ifdef ",
    "string ",
    "define ",
    "declare ",
    "@",
    "%",
    "@f(",
    "%x = ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_ordered_spans(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        let text = pieces.concat();
        for analysis in [analyse(&text, Depth::Full), analyse_ir(&text, Depth::Full)] {
            let tokens: Vec<_> = analysis.tokens.iter().map(|token| token.span).collect();
            let names: Vec<_> = analysis.occurrences.iter().map(|found| found.span).collect();
            for spans in [&tokens, &names] {
                prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
                prop_assert!(spans.iter().all(|span| text.get(span.range()).is_some_and(|text| !text.is_empty())));
            }
        }
        crate::derived(&format!("//= a.td\n{text}"), &Deriver::default());
    }
}
