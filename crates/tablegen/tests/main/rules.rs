//! The shipped rules and a site's own, over evaluated TableGen.

use symtrail_facts::Language;
use symtrail_rules::{Rules, Written};
use symtrail_tablegen::Deriver;

const TREE: &str = r#"
//= llvm/IR/Intrinsics.td
class Intrinsic<string name = ""> { string LLVMName = name; }
class Simple : Intrinsic;
class ClangBuiltin<string name> { string ClangBuiltinName = name; }
def int_memcpy : Simple;
def int_memcpy_inline : Simple;
def int_odd : Intrinsic<"llvm.even_name">;
def int_not_one;
multiclass Wide { def _w : Simple, ClangBuiltin<"__builtin_" # NAME>; }
defm int_x86_shift : Wide;
//= clang/Basic/Builtins.td
class Builtin { list<string> Spellings; }
class Template { list<string> Affixes = ["", "l"]; bit AsPrefix = 0; }
def Popcount : Builtin, Template { let Spellings = ["__builtin_popcount"]; }
"#;

fn definitions(rules: &Rules, tree: &str, written: Written<'_>) -> String {
    let (program, _) = crate::derived(tree, &Deriver::new(rules.clone()));
    let meanings = rules.naming(&program).meanings(&program, written);
    let mut names: Vec<_> = meanings.iter().map(|found| found.declaration.name.as_str()).collect();
    names.dedup();
    names.join(" ")
}

fn check(name: &str, expected: &str) {
    assert_eq!(
        definitions(&Rules::default(), TREE, Written { name, place: None }),
        expected,
        "{name}"
    );
}

fn check_spellings(name: &str, expected: &str) {
    let (program, _) = crate::derived(TREE, &Deriver::default());
    let concept = Rules::default().naming(&program).concept_named(&program, name);
    let mut names: Vec<_> = concept.spellings.iter().map(|found| found.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names.join(" "), expected);
}

#[test]
fn spellings_lead_to_their_definition() {
    check("llvm::Intrinsic::memcpy", "int_memcpy");
    check("Other::memcpy", "");
    check("llvm.memcpy.p0.i64", "int_memcpy");
    check("llvm.memcpy.inline.p0", "int_memcpy_inline");
    check("llvm.even_name", "int_odd");
    check("llvm.odd", "");
    check("Intrinsic::not_one", "");
    check("X86::BI__builtin_int_x86_shift", "int_x86_shift_w");
    check("Builtin::BI__builtin_popcountl", "Popcount");
}

#[test]
fn some_spellings_hold_on_certain_lines_only() {
    let on = |line| {
        definitions(
            &Rules::default(),
            TREE,
            Written { name: "shift_w", place: Some((Language::Cxx, line)) },
        )
    };
    assert_eq!(on("X86_INTRINSIC_DATA(shift_w, 0)"), "int_x86_shift_w");
    assert_eq!(on("int shift_w;"), "");
}

#[test]
fn a_concept_keeps_the_builtins_of_one_record_apart() {
    check_spellings(
        "__builtin_popcountl",
        "AO__builtin_popcountl BI__builtin_popcountl Popcount __builtin_popcountl",
    );
}

#[test]
fn rules_are_off_in_other_trees() {
    let tree = TREE.replace("IR/", "other/").replace("Basic/", "other/");
    assert_eq!(
        definitions(&Rules::default(), &tree, Written { name: "llvm.memcpy", place: None }),
        ""
    );
}

#[test]
fn a_site_adds_its_own_rules() {
    let mut rules = Rules::default();
    let text = "\u{feff}name = 'ops'\r\n[[rule]]\r\nname = 'op'\r\n\
                definition = { name = 'op_{id}', class = 'Op' }\r\n\
                values = [{ name = 'text', from = 'my.{Mnemonic}' }]\r\n\
                spellings = [{ name = 'OP_{id:upper}' }, { name = '{text}' }]\r\n";
    rules.add("ops.toml", text).unwrap();
    let tree = "//= a.td\nclass Op<string m> { string Mnemonic = m; }\ndef op_add : Op<\"plus\">;";
    for name in ["OP_ADD", "my.plus"] {
        assert_eq!(definitions(&rules, tree, Written { name, place: None }), "op_add");
    }
}

#[test]
fn a_wrong_rule_file_names_its_line() {
    for (spellings, problem) in [
        ("[{ name = 'x{other}' }]", "`{other}` is neither"),
        ("[{ name = 'x{id' }]", "lacks a closing"),
        ("[{ name = 'x' }]", "exactly one placeholder"),
        ("[{ name = '{id:camel}' }]", "unknown filter `camel`"),
        ("[{ name = '{id}', line = '(' }]", "unclosed group"),
        ("[{ name = '{id}', languages = ['klingon'] }]", "unknown language `klingon`"),
        ("[{ name = '{id}', colour = 1 }]", "unknown field `colour`"),
        ("]", ""),
    ] {
        let text = format!(
            "name = 'x'\n[[rule]]\nname = 'y'\ndefinition = {{ name = '{{id}}' }}\nspellings = {spellings}\n"
        );
        let error = Rules::default().add("site.toml", &text).unwrap_err().to_string();
        assert!(error.starts_with("site.toml:5: ") && error.contains(problem), "{error}");
    }
}
