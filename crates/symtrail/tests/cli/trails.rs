//! Naming rules in `def` and `refs`, and `trail`.

use crate::project::Project;

const COMPILER: &str = r#"
//= llvm/include/llvm/IR/Intrinsics.td
class Intrinsic<string name = ""> { string LLVMName = name; }
class ClangBuiltin<string name> { string ClangBuiltinName = name; }
def int_bits : Intrinsic;
def int_bits_wide : Intrinsic;
foreach op = ["add", "sub", "min", "max", "up", "down"] in def int_#op : Intrinsic;
def int_x86_shift : Intrinsic, ClangBuiltin<"__builtin_shift">;
class SDNode<string opcode> { string Opcode = opcode; }
def count : SDNode<"ISD::BITS">;
//= clang/include/clang/Basic/Builtins.td
class Builtin { list<string> Spellings; }
class Long { list<string> Affixes = ["", "l"]; }
def Bits : Builtin, Long { let Spellings = ["__builtin_bits"]; }
foreach op = ["add", "sub", "min", "max", "up", "down", "early"] in
  def B#op : Builtin { let Spellings = ["__builtin_" # op]; }
//= clang/lib/Sema/Check.cpp
void check(int id) {
  switch (id) {
  case Builtin::BI__builtin_bits: return;
  }
}
//= clang/lib/CodeGen/Emit.cpp
int emit(int id) {
  switch (id) {
  case Builtin::BI__builtin_early:
    [[fallthrough]];
  case Builtin::BI__builtin_bits:
  case Builtin::BI__builtin_bitsl:
    return call(Intrinsic::bits);
  case Builtin::BI__builtin_add:
  case Builtin::BI__builtin_sub:
    switch (id) {
    case Builtin::BI__builtin_add: return call(Intrinsic::add);
    default: return call(Intrinsic::sub);
    }
  case Builtin::BI__builtin_min:
  case Builtin::BI__builtin_max:
    return call(id == Builtin::BI__builtin_min ? Intrinsic::min : Intrinsic::max);
  case Builtin::BI__builtin_up:
  case Builtin::BI__builtin_down: {
    bool isUp = id == Builtin::BI__builtin_up;
    return call(isUp ? Intrinsic::up : Intrinsic::down);
  }
  }
}
//= llvm/include/llvm/CodeGen/ISDOpcodes.h
namespace ISD { enum NodeType { BITS }; }
//= llvm/lib/CodeGen/Select.cpp
int select(int id, Other other) {
  if (id == llvm::Intrinsic::
          bits) { return ISD::BITS + Intrinsic::bits_wide; }
  return other.bits + Other::bits; // Intrinsic::bits
}
//= llvm/lib/IR/AutoUpgrade.cpp
bool upgrade(Name name) { return name.eat("x86.") && (name.is("shift") || name.is("old.q")); }
//= llvm/docs/Reference.rst
The ``llvm.bits`` family counts bits, unlike llvm.bits.wide.
//= llvm/test/bits.ll
declare i32 @llvm.bits.i32(i32)
declare i32 @llvm.bits.wide.i32(i32)
; CHECK: call i32 @llvm.bits.i32
define i32 @f(i32 %bits) {
  %n = call i32 @llvm.bits.i32(i32 %bits)
}
"#;

const INTRINSICS: &str = "llvm/include/llvm/IR/Intrinsics.td";

#[test]
fn every_spelling_leads_to_the_definition() {
    let project = Project::with(COMPILER);
    for (target, line) in [
        ("llvm::Intrinsic::bits", 3),
        ("llvm.bits", 3),
        ("llvm.bits.i32", 3),
        ("llvm.bits.wide.v4i8", 4),
        ("llvm/test/bits.ll:5:20", 3),
        ("clang/lib/CodeGen/Emit.cpp:7:28", 3),
        ("Intrinsic::sub", 5),
        ("__builtin_shift", 6),
    ] {
        let found = project.fields(&format!("def {target}"), "path line");
        assert_eq!(found.first(), Some(&format!("{INTRINSICS} {line}")), "{target}");
    }
    assert_eq!(project.fields("def ISD::BITS", "kind"), ["enumerator"]);
    project.run("def Other::bits").prints(&[]);
}

#[test]
fn references_include_the_other_spellings() {
    let project = Project::with(COMPILER);
    for target in ["int_bits", "Intrinsic::bits", "llvm.bits", "llvm/lib/CodeGen/Select.cpp:3:11"] {
        let mut found = project.fields(&format!("refs {target}"), "name line symbol");
        found.sort();
        let uses = ["bits 3", "bits 7", "int_bits 3", "llvm.bits.i32 1", "llvm.bits.i32 5"];
        assert_eq!(found, uses.map(|it| format!("{it} int_bits")), "{target}");
    }
}

#[test]
fn a_trail_follows_a_builtin_into_its_intrinsic_and_no_further() {
    let project = Project::with(COMPILER);
    let steps = [
        "declaration same Bits 3",
        "declaration followed int_bits 3",
        "checking same BI__builtin_bits 3",
        "lowering same BI__builtin_bits 5",
        "lowering arm bits 7",
        "back end followed bits 3",
        "documentation followed llvm.bits 1",
        "tests followed llvm.bits.i32 1",
        "tests followed llvm.bits.i32 3",
        "tests followed llvm.bits.i32 5",
    ];
    for target in ["__builtin_bits", "Builtin::BI__builtin_bits", "clang/lib/Sema/Check.cpp:3:18"] {
        assert_eq!(project.fields(&format!("trail {target}"), "stage link spelling line"), steps);
    }
    let shown = project.run("trail __builtin_bits --pretty").succeeds().stdout;
    for part in [
        "in emit()  (used in the arm that __builtin_bits shares with 1 more)",
        "3 places in 1 file; --unfold lists them",
        "next trails\n  ISD::BITS  Intrinsic::bits_wide",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    let node = project.fields("trail ISD::BITS", "spelling line");
    assert_eq!(node, ["count 8", "BITS 1", "BITS 3"]);
}

#[test]
fn labels_that_share_an_arm_keep_their_own_intrinsics() {
    let project = Project::with(COMPILER);
    for (builtin, used) in [
        ("add", &["arm add"][..]),
        ("sub", &["arm sub"]),
        ("min", &["arm min"]),
        ("max", &["arm max"]),
        ("early", &["arm bits"]),
        ("up", &["guess up", "guess down"]),
    ] {
        let mut steps = project.fields(&format!("trail __builtin_{builtin}"), "link spelling");
        steps.retain(|step| step.starts_with("arm") || step.starts_with("guess"));
        assert_eq!(steps, used, "{builtin}");
    }
}

#[test]
fn strings_that_fit_a_part_of_a_name_are_guesses() {
    let project = Project::with(COMPILER);
    let steps = project.fields("trail __builtin_shift", "link spelling");
    assert_eq!(steps, ["same int_x86_shift", "guess shift"]);
    let removed = project.run("trail llvm.x86.old.q.128 --json");
    assert_eq!(removed.fields("link spelling"), ["guess old.q"]);
    assert!(removed.stderr.contains("no naming rule covers"));
}

#[test]
fn a_comparison_lists_the_functions_that_handle_only_one() {
    let project = Project::with(COMPILER);
    let found = project.fields("trail __builtin_bits --compare __builtin_bitsl", "only scope");
    assert_eq!(found, ["__builtin_bits check"]);
    project.run("trail __builtin_bits --compare emit").fails_with("no naming rule covers emit");
    project.run("trail emit").prints(&[]);
}

#[test]
fn a_site_adds_rules_and_a_wrong_file_names_its_line() {
    let project = Project::unindexed(
        "//= a.c\nvoid handle_pay(void) {}\nint kind = MSG_PAY;\n//= proto/list.txt\nMSG_PAY 4\n",
    );
    let rules = "name = 'shop'\n[[rule]]\nname = 'message'\n\
                 definition = { name = 'handle_{id}' }\nspellings = [{ name = 'MSG_{id:upper}' }]\n\
                 [[stage]]\nname = 'protocol'\npaths = ['proto/**']\n";
    project.write("../rules.toml", rules.replace("upper", "loud"));
    project.run("index . --rules ../rules.toml").fails_with("rules.toml:5: unknown filter");
    project.write("../rules.toml", rules);
    project.run("index . --rules ../rules.toml").succeeds();
    assert_eq!(project.fields("def a.c:2:12", "symbol certain"), ["handle_pay true"]);
    let steps = project.fields("trail MSG_PAY", "stage line");
    assert_eq!(steps, ["other 1", "protocol 1", "other 2"]);
}

#[test]
fn the_page_draws_a_trail_that_the_hover_card_offers() {
    let project = Project::with(COMPILER);
    let server = project.serve("");
    let has_trail = |target: &str| {
        let answer = server.post("/api/v2/describe", &serde_json::json!({ "target": target }));
        answer.json()["items"][0]["has_trail"] == true
    };
    assert!(has_trail("clang/lib/Sema/Check.cpp:3:18") && has_trail("ISD::BITS"));
    assert!(!has_trail("emit"));
    for (query, parts) in [
        ("target=__builtin_bits", &["title=\"3 places in tests\"", "<b>bits</b>", "north"][..]),
        ("target=__builtin_bits&stage=tests", &["; CHECK: call i32 @<b>llvm.bits.i32</b>"]),
        (
            "target=__builtin_bits&compare=__builtin_bitsl",
            &["Only <code>__builtin_bits<", "check()"],
        ),
        ("target=%3Ci%3E", &["There is no trail here", "&#60;i&#62;"]),
    ] {
        let page = server.get(&format!("/trail?{query}"));
        assert!(page.status == 200 && parts.iter().all(|it| page.body.contains(it)), "{page:?}");
    }
    assert_eq!(server.get("/trail").status, 400);
}

#[test]
fn a_diagnostic_offers_its_warning_group() {
    let project = Project::with(
        "//= Basic/Diagnostic.td\nclass DiagGroup<string name> { string GroupName = name; }\n\
         class Diagnostic<DiagGroup group>;\ndef Idle : DiagGroup<\"idle\">;\n\
         def warn_idle : Diagnostic<Idle>;\n\
         //= test/a.c\n// RUN: cc -Widle -Widle-loops -Wno-idle\n",
    );
    assert_eq!(project.fields("trail diag::warn_idle", "next/0"), ["-Widle"]);
    let steps = project.fields("trail -Widle", "spelling line");
    assert_eq!(steps, ["Idle 3", "Idle 4", "-Widle 1", "-Wno-idle 1"]);
}
