use crate::project::Project;

const SHAPES: &str = "
//= shape.h
/// Has an area.
struct Shape {
    virtual int area() const; // In square metres.
};
struct Square : Shape { int area() const override; int side; };
struct Tile : Square {};
//= shape.cpp
#include \"shape.h\"
int Square::area() const { return side * side; }
int total(Square *square, Unknown other) {
    int area = square->area();
    return area + other.area();
}
";

const LOGGING: &str = "
//= log.h
void write_line(const char *text);
#define say(text) write_line(text)
struct port { void (*send)(const char *); };
//= log.c
#include \"log.h\"
void write_line(const char *text) {}
static struct port console = { .send = write_line };
static void greet(int hour) {
    switch (hour) {
    case 6:
    case 7:
#ifdef POLITE
        say(\"good morning\");
#endif
    }
}
int main(void) { greet(6); }
";

#[test]
fn a_qualified_name_gives_its_symbol_and_then_the_guesses() {
    let project = Project::with(SHAPES);
    assert_eq!(
        project.fields("refs Square::area", "path line role certain"),
        [
            "shape.cpp 2 definition true",
            "shape.h 5 declaration true",
            "shape.cpp 4 call true",
            "shape.cpp 5 call false",
        ]
    );
    assert!(project.run("refs Square::area").stderr.contains("1 line is a guess"));
    assert_eq!(project.fields("refs Square::area --certain --role call", "line"), ["4"]);
    assert_eq!(project.fields("refs shape.cpp:5:12", "line kind"), ["4 local", "5 local"]);
}

#[test]
fn pages_neither_repeat_nor_drop() {
    let project = Project::with(SHAPES);
    let page = |offset| {
        project.fields(&format!("refs area --limit 2 --offset {offset}"), "path line column")
    };
    let paged = itertools::sorted([0, 2, 4, 6].into_iter().flat_map(page));
    assert!(paged.eq(itertools::sorted(project.fields("refs area", "path line column"))));
    assert!(project.run("refs area --limit 2").stderr.contains("… and more"));
}

#[test]
fn a_plain_name_gives_globals_before_locals() {
    let project = Project::with(SHAPES);
    assert_eq!(project.fields("def area", "symbol kind"), ["Square::area method", "area local"]);
    assert_eq!(project.fields("def Shape::area", "role"), ["declaration"]);
    assert_eq!(project.fields("def Square::area --declarations", "line"), ["2", "5"]);
}

#[test]
fn what_people_paste_is_a_target() {
    let project = Project::with(LOGGING);
    for pasted in ["/build/x/../log.c:9: warning: unused", "greet+0x1a/0x40 [mod]", "greet.isra.0"]
    {
        project.run_with(&["def", pasted]).prints(&["log.c:4:13:static void greet(int hour) {"]);
    }
    project.run("def log.c:99").fails_with("has 13 lines");
    project.run("def gone.c:1:1").fails_with("not in the index");
}

#[test]
fn callers_pass_through_wrapper_macros() {
    let project = Project::with(LOGGING);
    assert_eq!(
        project.fields("callers write_line --depth 2", "depth caller/symbol callee/symbol via"),
        ["1 say write_line -", "1 greet write_line [\"say\"]", "2 main greet -"]
    );
    assert_eq!(project.fields("callers say", "cases condition"), ["[\"6\",\"7\"] defined(POLITE)"]);
    assert_eq!(
        project.fields("callees main --depth 3", "depth name"),
        ["1 greet", "2 say", "3 write_line"]
    );
    let graph = project.run("callers write_line --format dot").stdout;
    assert_eq!((graph.matches(" -> ").count(), graph.matches("label=\"say\"").count()), (2, 2));
}

#[test]
fn relatives_assignments_and_includes_are_found_both_ways() {
    let project = Project::with(&[SHAPES, LOGGING].concat());
    assert_eq!(project.fields("derived Shape --depth 2", "depth name"), ["1 Square", "2 Tile"]);
    assert_eq!(project.fields("bases Tile", "name"), ["Square"]);
    assert_eq!(project.fields("overrides Shape::area", "symbol"), ["Square::area"]);
    assert_eq!(project.fields("assignments port::send", "symbol"), ["write_line"]);
    assert_eq!(project.fields("assignments write_line", "symbol"), ["port::send"]);
    assert_eq!(project.fields("includes log.c", "included"), ["log.h"]);
    assert_eq!(project.fields("includes log.h --reverse", "path line"), ["log.c 1"]);
}

#[test]
fn overriders_come_once_and_records_end_a_tree() {
    let project = Project::with(
        "//= a.cpp\nstruct A { virtual void f(); };\nstruct B : A { void f(); };\nstruct C : B { void f(); };\n\
         //= a.td\nclass Inst;\nclass Other;\nclass Alu : Inst;\ndef ADD : Other, Alu;\ndef NOP : Other;\n",
    );
    assert_eq!(project.fields("derived A::f --depth 8", "depth symbol"), ["1 B::f", "1 C::f"]);
    assert_eq!(project.fields("derived Inst --depth 8", "depth name"), ["1 Alu", "2 ADD"]);
}

#[test]
fn a_description_has_the_signature_and_the_comment() {
    let project = Project::with(SHAPES);
    assert_eq!(
        project.fields("describe Shape", "signature documentation"),
        ["struct Shape Has an area."]
    );
    assert_eq!(project.fields("describe Shape::area", "documentation"), ["In square metres."]);
    assert_eq!(
        project.fields("symbols shape.cpp --outline", "name extent/first_line extent/last_line"),
        ["area 2 2", "total 3 6"]
    );
}

#[test]
fn a_terminal_gets_no_control_characters() {
    let project = Project::with("//= a.c\nint bell; // \u{1b}]0;title\u{7}\n");
    let shown = project.run("def bell --pretty").stdout;
    assert!(shown.contains("\\u{1b}]0;title\\u{7}"), "{shown}");
}

#[test]
fn a_target_may_be_written_as_in_code() {
    let project = Project::with("//= a.c\nstruct port { int port; };\nint port(void) {}\n");
    assert_eq!(project.run_with(&["def", "struct port", "--json"]).fields("kind"), ["struct"]);
    assert_eq!(project.fields("def port->port", "kind"), ["field"]);
}

#[test]
fn what_most_files_could_use_comes_first() {
    let project = Project::with(
        "
//= a.cpp
static int size() { return 0; }
//= b.py
def size(): pass
//= b.h
struct Rare { int size() { return 0; } };
//= lib/c.h
struct Common { int size() { return 0; } };
//= d.cpp
int f(Common it) { return it.size(); }
",
    );
    assert_eq!(
        project.fields("def size", "symbol"),
        ["Common::size", "size", "size", "Rare::size"]
    );
}

#[test]
fn calls_that_spell_no_name_are_references() {
    let project = Project::with(
        "//= a.cpp\nstruct Sum { Sum() {} void operator+=(int) {} };\nvoid a() {} void b() {}\n\
         void (*table[])() = { a, b };\nvoid f() { Sum sum; sum += 1; }\n",
    );

    assert_eq!(project.fields("refs Sum::Sum", "line role"), ["1 definition", "4 call"]);
    assert_eq!(project.fields("refs Sum::operator+=", "line role"), ["1 definition", "4 call"]);
    assert!(project.run("callers b").stderr.contains("see its assignments"));
    assert_eq!(project.fields("assignments table", "symbol"), ["a", "b"]);
}

#[test]
fn after_a_header_changes_an_update_answers_as_a_rebuild_does() {
    let tree = |header: &str| {
        format!(
            "//= lib/base.h\n{header}\n//= use.cpp\n#include \"lib/base.h\"\nOPEN\nMAKE(pool)\n\
             int f(Handle it) {{ return it->size + get_pool() + pool_count; }}\nCLOSE\n"
        )
    };
    let header = |space, held, made| {
        format!(
            "struct A {{ int size; }};\nstruct B {{ int size; }};\ntypedef {held} *Handle;\n\
             #define OPEN namespace {space} {{\n#define CLOSE }}\n#define MAKE(name) {made}\n"
        )
    };
    let project = Project::with(&tree(&header("old", "A", "int get_##name() { return 0; }")));
    let answers = |it: &Project| it.fields("symbols use.cpp", "name symbol id target certain");
    let (before, changed) = (answers(&project), header("young", "B", "int name##_count;"));
    project.write("lib/base.h", format!("{changed}\n"));
    project.index();
    assert_ne!(answers(&project), before);
    assert_eq!(answers(&project), answers(&Project::with(&tree(&changed))));
    assert_eq!(project.fields("def pool_count", "symbol"), ["young::pool_count"]);
    assert_eq!(project.fields("includes base.h --reverse", "path"), ["use.cpp"]);
}

#[test]
fn settings_and_a_compilation_database_choose_the_arm() {
    let tree = "//= a.c\n#if CORES > 1\nint lock;\n#else\nlong lock;\n#endif\nint *it = &lock;\n";
    let chosen = |project: &Project| project.fields("def a.c:6:12", "line certain");
    assert_eq!(chosen(&Project::with(tree)), ["2 false", "4 false"]);
    let project = Project::unindexed(tree);
    let commands = r#"[{"directory": ".", "file": "a.c", "command": "cc -DCORES=1 a.c"}]"#;
    project.write("compile_commands.json", commands);
    project.index();
    assert_eq!(chosen(&project), ["4 true"]);
    project.run("index . --define CORES=4").succeeds();
    assert_eq!(chosen(&project), ["2 true"]);
}

#[test]
fn the_uses_nearest_to_the_definition_come_first() {
    let user = "#include \"lib/z.h\"\nint f(struct z *it) { return it->size; }\n";
    let tree =
        format!("//= lib/z.h\nstruct z {{ int size; }};\n//= app/a.c\n{user}//= lib/z.c\n{user}");
    let paths = Project::with(&tree).fields("refs z::size", "path");
    assert_eq!(paths, ["lib/z.h", "lib/z.c", "app/a.c"]);
}

#[test]
fn files_that_name_the_class_of_a_member_come_first() {
    let project = Project::with(
        "
//= lib/z.h
struct z { int size; };
struct z *get(void);
//= lib/a.c
#include \"z.h\"
int f(void) { return get()->size; }
//= app/b.c
#include \"lib/z.h\"
int g(struct z *it) { return it->size; }
",
    );
    assert_eq!(project.fields("refs z::size", "path"), ["lib/z.h", "app/b.c", "lib/a.c"]);
}

#[test]
fn a_long_file_is_resolved_whole_and_in_order() {
    let calls: String =
        (0..4500).map(|it| format!("void f{it}() {{ f{}(); }}\n", it / 2)).collect();
    let project = Project::with(&format!("//= a.c\n{calls}"));
    let wanted = (0..4500).flat_map(|it| [it + 1, it / 2 + 1].map(|line| line.to_string()));
    assert_eq!(project.fields("symbols a.c", "target/line"), wanted.collect::<Vec<_>>());
}

#[test]
fn a_call_of_an_unknown_overload_belongs_to_its_class() {
    let project = Project::with(
        "
//= a.cpp
struct Bag { void add(int); void add(char *); };
struct Sum { void add(int); };
void f(Bag bag) { bag.add(elsewhere()); }
",
    );
    let calls = |target| project.fields(&format!("refs {target} --role call"), "line possible");
    assert_eq!(calls("Bag::add"), ["3 -"]);
    assert_eq!(calls("a.cpp:1:34"), ["3 true"]);
    assert_eq!(calls("Sum::add"), [""; 0]);
}

#[test]
fn a_function_is_one_symbol_in_c_and_in_assembly() {
    let project = Project::with(
        "
//= arch/x86/include/copy.h
void copy(void);
//= arch/alpha/copy.S
.globl copy
copy:
//= lib/copy.c
void copy(void) {}
//= arch/alpha/use.c
#include <copy.h>
void f(void) { copy(); }
//= mm/use.c
#include <copy.h>
void g(void) { copy(); }
",
    );
    assert_eq!(project.fields("def mm/use.c:2:16", "path"), ["lib/copy.c", "arch/alpha/copy.S"]);
    assert_eq!(
        project.fields("def arch/alpha/use.c:2:16", "path"),
        ["arch/alpha/copy.S", "lib/copy.c"]
    );
    assert_eq!(
        itertools::sorted(project.fields("callers lib/copy.c:1", "scope")).as_slice(),
        ["f", "g"]
    );
}

#[test]
fn stacked_labels_cost_in_proportion_to_their_number() {
    let [few, many] = [200, 2000].map(|count| {
        let labels: String = (0..count).map(|it| format!("case Kind::K{it}:\n")).collect();
        let project = Project::with(&format!(
            "//= a.cpp\nint f(int k) {{ switch (k) {{ {labels} return k; }} }}"
        ));
        project.run("refs Kind --json").succeeds().stdout.len()
    });
    assert!(many < 11 * few, "{few} and {many}");
}

#[test]
fn a_macro_that_assigns_its_argument_makes_a_write() {
    let project = Project::with(
        "//= a.c\n#define PUT(x, v) (*(volatile int *)&(x) = (v))\n#define SET(x, v) PUT(x, v)\n\
         struct task { int state; };\nvoid f(struct task *t) {\nSET(t->state, 1);\nSET(t[1].other, t->state);\n}\n",
    );
    assert_eq!(project.fields("refs task::state --role write", "line"), ["5"]);
    assert_eq!(project.fields("refs task::state --role use", "line"), ["6"]);
    assert_eq!(project.run("refs state --role write").stdout.lines().count(), 1);
}

#[test]
fn a_name_as_code_writes_it_is_a_target() {
    let project = Project::with(
        "//= a.cpp\n#define NS shop\nnamespace NS {\nstruct Base { void add(); };\n\
         template <class T> struct Mid : Base {};\nstruct Cart : Mid<int> {};\ntypedef Cart Basket;\n}\n",
    );
    for target in ["Cart::add", "Basket::add", "shop::Base::add", "NS::Base::add"] {
        assert_eq!(project.fields(&format!("def {target}"), "line"), ["3"], "{target}");
    }
    project.run("def Other::add").prints(&[]);
}

#[test]
fn what_the_system_may_declare_is_not_taken_for_a_namesake() {
    let project = Project::with(
        "//= fixes.h\n#if defined(__sun)\n#define isnan(x) (x != x)\n#endif\nstruct socket { int fd; };\n\
         //= a.c\n#include <math.h>\n#include \"fixes.h\"\nint f(double x) { return isnan(x) + socket(1, 2, 3); }\n",
    );
    assert_eq!(
        project.fields("callees f", "name symbol certain"),
        ["isnan isnan false", "socket - false"]
    );
}

#[test]
fn a_link_with_a_former_symbol_id_still_selects_its_symbol() {
    let project = Project::with(
        "//= a.cpp\nstruct Bag { void add(int); void add(const char *); };\n\
         void f(Bag bag, int add) {\n  bag.add(1);\n  bag.add(\"\");\n}\n",
    );
    let server = project.serve("--read-only");
    // Release 0.1.0 gave these ids to the two overloads and the parameter.
    for (id, line) in [("8850c01187d81b7c", 3), ("5276ae40ef7c4754", 4), ("0827c5525068b752", 2)] {
        let page = server.get(&format!("/more/tree/a.cpp?refs=add&symbol={id}")).body;
        let shown = (2..=4).filter(|it| page.contains(&format!("<span class=\"l\">{it}</span>")));
        assert_eq!(shown.collect::<Vec<_>>(), [line], "{id}");
    }
}

#[test]
fn a_field_of_a_source_files_own_struct_has_no_references_in_unrelated_files() {
    let project = Project::with(
        "
//= rule.c
struct rule { int flags; };
#include \"steps.inc\"
int get(struct rule *rule) { return rule->flags; }
//= steps.inc
int step(struct rule *rule) { return rule->flags; }
//= other.c
int other(struct unknown *it) { return it->flags; }
",
    );
    assert_eq!(
        project.fields("refs rule::flags", "path line"),
        ["rule.c 1", "rule.c 3", "steps.inc 1"]
    );
    project
        .write("whole.c", "#include \"rule.c\"\nint all(struct rule *it) { return it->flags; }\n");
    project.index();
    assert!(project.fields("refs rule::flags", "path").contains(&"whole.c".to_owned()));
}

#[test]
fn a_header_lies_in_its_includers_namespace_unless_some_file_includes_it_alone() {
    let project = Project::with(
        "
//= table.h
#pragma once
struct Table { int rows; };
//= all.h
namespace db {
#include \"table.h\"
}
//= use.cpp
#include \"all.h\"
#include \"table.h\"
int count(db::Table table) { return table.rows; }
",
    );
    assert_eq!(project.fields("def rows", "symbol"), ["db::Table::rows"]);
    project.write("alone.cpp", "#include \"table.h\"\n");
    project.index();
    assert_eq!(project.fields("def rows", "symbol"), ["Table::rows"]);
}

#[test]
fn the_macros_of_a_long_list_of_registers_keep_their_names() {
    let lines = (0..5000).map(|number| format!("#define REGISTER_{number}_MASK {number}\n"));
    let project = Project::with(&format!(
        "//= registers.h\n{}# define  LAST(a) int a\nLAST(made);\n",
        lines.collect::<String>()
    ));
    assert_eq!(project.fields("def REGISTER_4321_MASK", "name line"), ["REGISTER_4321_MASK 4322"]);
    assert_eq!(project.fields("def made", "line"), ["5002"]);
    assert_eq!(project.fields("search defs:REGISTER_499?_MASK", "line").len(), 10);
}
