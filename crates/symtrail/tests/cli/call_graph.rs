//! Indirect and implicit calls, `call-paths`, `impact` and `unused`.

use crate::project::Project;

pub const DRIVERS: &str = r#"
//= ops.h
typedef int (*handler)(int);
struct ops { const char *name; handler read; handler write; };
struct bus { struct ops *ops; handler fallback; };
#define OPS(n) { .name = #n, .read = n##_read }
#define READ(bus) ((bus)->ops->read(0))
#define SET(field, value) (*(volatile typeof(field) *)&(field) = (value))
#define old_write new_write
int new_write(int n);
void set_fallback(struct bus *bus, handler fn);
handler chosen(void);
//= bus.c
#include "ops.h"
int new_write(int n) { return n; }
void set_fallback(struct bus *bus, handler fn) { SET(bus->fallback, fn); }
int by_macro(struct bus *bus) { return READ(bus); }
int by_local(struct bus *bus) { handler fn = bus->fallback; return (*fn)(1); }
int by_result(void) { return chosen()(2); }
int by_alias(void) { return old_write(3); }
int by_write(struct ops *ops) { return ops->write(4); }
//= disk.c
#include "ops.h"
static int disk_read(int n) { return n; }
static int tape_read(int n) { return n; }
static int spare(int n) { return n; }
static int picked(int n) { return n; }
static int order(const void *a, const void *b) { return 0; }
struct ops table[] = {
    OPS(disk),
    { "tape", tape_read, new_write },
};
handler chosen(void) { return picked; }
void start(struct bus *bus) { set_fallback(bus, spare); qsort(bus, 1, 1, order); }
"#;

pub const OBJECTS: &str = "
//= text.h
struct Text { Text(const char *); Text(const Text &); ~Text(); explicit operator bool() const; };
struct Base { virtual ~Base(); virtual int run(); };
struct Left : Base { Left(); ~Left(); int run() override; Text name{\"\"}; };
struct Right : Base { int run() override; };
struct Outer { struct Far; }; struct Outer::Far : Right { int run() override; };
struct Less { bool operator()(int, int) const; };
Text title();
void show(const Text &);
//= use.cpp
#include \"text.h\"
void converts() { show(\"a\"); }
void discards() { title(); }
void copies(const Text &text) { Text other = text; }
void tests(Text *text) { if (*text) {} }
void deletes(Base *base) { delete base; }
void narrows(Right &right) { right.run(); }
void sorts(Less less) { less(1, 2); }
Left::~Left() {}
Base *makes() { return new Left; }
";

fn callers(project: &Project, target: &str) -> Vec<String> {
    project.fields(&format!("callers {target}"), "scope dispatch")
}

#[test]
fn a_function_is_followed_through_macros_tables_parameters_locals_and_results() {
    let project = Project::with(DRIVERS);
    assert_eq!(callers(&project, "disk_read"), ["by_macro pointer"]);
    assert_eq!(callers(&project, "tape_read"), ["by_macro pointer"]);
    assert_eq!(callers(&project, "spare"), ["by_local pointer"]);
    assert_eq!(callers(&project, "picked"), ["by_result pointer"]);
    assert_eq!(callers(&project, "order"), ["start pointer"]);
    assert_eq!(callers(&project, "new_write"), ["by_alias -", "by_write pointer"]);
    assert_eq!(
        project.fields("callers tape_read", "stored_at/path stored_at/line via"),
        ["disk.c 9 [\"READ\"]"]
    );
    assert_eq!(
        project.fields("callees by_macro", "dispatch reaches/0/symbol reaches/1/symbol"),
        ["pointer disk_read tape_read"]
    );
}

#[test]
fn assignments_are_found_by_position_through_macros_and_through_parameters() {
    let project = Project::with(DRIVERS);
    assert_eq!(
        project.fields("assignments ops::read", "line symbol"),
        ["8 disk_read", "9 tape_read"]
    );
    assert_eq!(project.fields("assignments tape_read", "line symbol"), ["9 ops::read"]);
    assert_eq!(project.fields("assignments bus::fallback", "line symbol"), ["12 spare"]);
}

#[test]
fn objects_call_their_constructors_destructors_and_operators() {
    let project = Project::with(OBJECTS);
    assert_eq!(callers(&project, "text.h:1:15"), ["- -", "converts -"]);
    assert_eq!(callers(&project, "text.h:1:35"), ["copies -"]);
    assert_eq!(
        callers(&project, "Text::~Text"),
        ["converts -", "discards -", "copies -", "~Left -"]
    );
    assert_eq!(
        project.run_with(&["callers", "Text::operator bool", "--json"]).fields("scope"),
        ["tests"]
    );
    assert_eq!(callers(&project, "Less::operator()"), ["sorts -"]);
    assert_eq!(callers(&project, "Left::~Left"), ["deletes virtual"]);
    assert_eq!(project.fields("callers text.h:3:8", "scope implicit"), ["makes true"]);
    assert_eq!(
        project.fields("callees deletes", "symbol reaches/0/symbol"),
        ["Base::~Base Left::~Left"]
    );
}

#[test]
fn a_virtual_call_reaches_only_the_classes_below_its_receiver() {
    let project = Project::with(OBJECTS);
    assert_eq!(callers(&project, "Far::run"), ["narrows virtual"]);
    assert_eq!(callers(&project, "Left::run"), [""; 0]);
}

#[test]
fn a_guess_with_the_wrong_number_of_arguments_is_no_caller() {
    let project = Project::with(
        "//= a.cpp\nstruct Store { void put(int key, int value, bool sync = false); };\n\
         void f(Unknown it) {\nit.put(1);\nit.put(1, 2);\nput(1, 2);\nit.put(1, 2, true, 4);\n}\n",
    );
    assert_eq!(project.fields("callers Store::put", "line possible"), ["4 true"]);
}

#[test]
fn chains_come_shortest_first_and_cycles_end() {
    let project = Project::with(
        "//= a.c\nvoid end(void) {}\nvoid b(void);\nvoid c(void) { b(); end(); }\n\
         void b(void) { c(); b(); }\nvoid a(void) { b(); c(); end(); }\n",
    );
    assert_eq!(
        project.fields("call-paths a end", "chain depth callee/symbol"),
        ["1 1 end", "2 1 c", "2 2 end", "3 1 b", "3 2 c", "3 3 end"]
    );
    assert_eq!(project.fields("call-paths c c", "callee/symbol"), ["b", "c"]);
    project.run("call-paths end a").prints(&[]);
    project.run("call-paths a nowhere").fails_with("names no function");
}

#[test]
fn a_search_among_too_many_functions_says_that_it_was_cut() {
    let middle: String =
        (0..400).map(|n| format!("void m{n}(void) {{}} void n{n}(void) {{ end(); }}\n")).collect();
    let calls: String = (0..400).map(|n| format!("m{n}(); ")).collect();
    let project = Project::with(&format!(
        "//= a.c\nvoid end(void) {{}}\n{middle}void a(void) {{ {calls} end(); }}\n"
    ));
    let printed = project.run("call-paths a end").succeeds();
    assert!(
        printed.stdout.lines().count() == 1 && printed.stderr.contains("was cut"),
        "{printed:?}"
    );
}

const TESTED: &str = "
//= sum.cpp
struct Pair { int first; int second; };
int sum(Pair pair) {
    return pair.first;
}
//= sum_test.cpp
struct Pair; int sum(Pair);
TEST_F(Sums, Adds) { sum({}); }
//= src/net/wire.rs
pub fn send() -> u8 {
    1
}
#[cfg(test)]
mod tests {
    #[test]
    fn sends() { super::send(); }
}
//= app/WireTest.java
package app;
class WireTest {
    static int size() {
        return 1;
    }
    @Test
    void sizes() { size(); }
}
";

#[test]
fn a_patch_selects_the_same_tests_before_and_after_it_is_applied() {
    let project = Project::unindexed(TESTED);
    project.shell("git init -q && git add -A && git commit -qm start");
    project.index();
    project.shell("sed -i 's/pair.first/pair.second/; s/ 1/ 2/' sum.cpp src/net/wire.rs app/WireTest.java; git diff > ../patch");
    let wanted = ["app.WireTest#sizes", "net::wire::tests::sends", "Sums.Adds"];
    assert_eq!(project.fields("impact --tests --patch ../patch", "test"), wanted);
    project.index();
    assert_eq!(project.fields("impact --tests --patch ../patch", "test"), wanted);
    assert_eq!(project.fields("impact --tests", "test"), wanted);
    project.shell("printf %s \"$(cat ../patch)\" > ../cut");
    assert_eq!(project.fields("impact --tests --patch ../cut", "test"), wanted);
    project.shell("sed -i 's/$/\\r/' ../patch && git commit -qam change");
    assert_eq!(project.fields("impact --tests --patch ../patch", "test"), wanted);
    assert_eq!(project.fields("impact --tests HEAD~1...HEAD", "test"), wanted);
    assert_eq!(
        project.fields("impact HEAD --depth 0", "relation name"),
        ["changed size", "changed send", "changed sum"]
    );
    project.write("sum.cpp", "int other;\n");
    project.index();
    project.run("impact --patch ../patch").fails_with("does not apply to sum.cpp");
    project.run("impact --patch sum.cpp").fails_with("not a unified diff");
    assert!(
        project
            .run("impact")
            .stderr
            .contains("not in the index, so their callers are not known: first")
    );
}

#[test]
fn what_may_be_used_without_its_name_is_marked_or_left_out() {
    let project = Project::with(
        r#"
//= api.h
int published(void);
//= a.c
#include "api.h"
#define RUN(name) name##_step()
int published(void) { return 0; }
static int dead(int n) { return n ? dead(n - 1) : 0; }
static void first_step(void) {}
void plugin_start(void) {}
__attribute__((constructor)) static void early(void) {}
int main(void) { RUN(first); dlsym(0, "plugin_start"); }
//= b.py
@route("/")
def _page(): pass
def _forgotten(): pass
"#,
    );
    assert_eq!(
        project.fields("unused", "name certain"),
        [
            "published false",
            "dead true",
            "first_step false",
            "plugin_start false",
            "_page false",
            "_forgotten true"
        ]
    );
    assert_eq!(project.fields("unused a.c --certain", "name"), ["dead"]);
    project.run("unused nowhere").fails_with("not in the index");
    let log: serde_json::Value =
        serde_json::from_str(&project.run("unused --certain --format sarif").stdout).unwrap();
    let first = &log["runs"][0]["results"][0];
    assert_eq!(
        (&first["ruleId"], &first["locations"][0]["physicalLocation"]["region"]["startLine"]),
        (&"unused".into(), &4.into())
    );
}

#[test]
fn only_what_can_be_removed_is_certainly_unused() {
    let project = Project::with(
        r#"
//= a.go
package a
type Event interface{ isEvent() }
type Start struct{}
func (Start) isEvent() {}
func deadGo() {}
//= a.c
#define print lib_print
void print(void) {}
#define CALL(result) run_##result##_work()
static void run_void_work(void) {}
static void HARD_verbose(void) {}
#define STATE(name) name##_verbose,
void (*verbose[])(void) = {
#include "states.h"
};
static int log_two(int n) { return n; }
#include "a.h"
int main(void) { CALL(void); return ORDER(2); }
//= states.h
STATE(HARD)
//= a.h
#define ORDER(n) log_two(n)
template <class Maker> void *make() { return Maker::create(); }
//= a.cpp
#include "a.h"
namespace { struct Maker { static void *create() { return 0; } }; }
void *made = make<Maker>();
//= a.lua
local function guessed() end
//= stub.pyi
def _described() -> None: ...
//= a.js
function make() { return function later() {}; }
function deadScript() {}
make();
//= a.py
def wrap(view):
    if view:
        async def _inner(): pass
    else:
        def _inner(): pass
    return _inner
@route(
    "/",
)
def _page(): pass
class Mixin:
    def _combine(self): pass
    def _show_day(self): pass
    def _dead_method(self): pass
class Base:
    def _combine(self): pass
    def run(self, period): return Base()._combine(), getattr(self, "_show_%s" % period)
//= A.java
class A implements java.io.Serializable { }
class B { private Object readResolve() { return null; } private void deadJava() {} }
//= lib.rs
pub trait Size { fn size(&self) -> u32; fn twice(&self) {} }
impl Size for u8 { fn size(&self) -> u32 { 1 } }
fn is_big(size: u32) -> bool { size > 9 }
pub fn grade(size: u32) -> u32 { match size { _ if is_big(size) => 1, _ => 0 } }
properties! { fn holds() -> bool { true } }
#[test]
#[cfg(all(
    unix,
))]

fn works() {}
fn dead_rust() {}
"#,
    );
    assert_eq!(
        project.fields("unused --certain", "name"),
        ["deadJava", "deadGo", "deadScript", "_dead_method", "dead_rust"]
    );
}

#[test]
fn a_test_calls_its_fixtures_method_and_not_a_free_namesake() {
    let project = Project::with(
        "//= a.cpp\nvoid repair() {}\nstruct Disk { void repair() {} };\nTEST_F(Disk, Heals) { repair(); }\n",
    );
    assert_eq!(project.fields("def a.cpp:3:23", "symbol"), ["Disk::repair"]);
}

#[test]
fn a_stored_graph_is_kept_until_it_is_turned_off() {
    let project = Project::with(DRIVERS);
    let has_graph = || {
        let store = symtrail_store::embedded::EmbeddedStore::new(project.path("../index"));
        let reader = symtrail_store::Store::read(&store).unwrap();
        reader.catalogue().projects.get("tree").unwrap().attachments.contains_key("graph")
    };
    let answer = || project.fields("callers tape_read", "line stored_at/line");
    let computed = answer();
    project.run("index . --graph").succeeds();
    project.index();
    assert!(has_graph() && answer() == computed);
    project.run("verify").succeeds();
    project.run("index . --graph=false").succeeds();
    assert!(!has_graph() && answer() == computed);
}

#[test]
fn callers_are_kept_to_the_paths_that_are_asked_for() {
    let project = Project::with(
        "//= src/a.c\nvoid leaf(void) {}\nvoid top(void) { leaf(); }\n\
         //= demo/b.c\nvoid leaf(void);\nvoid show(void) { leaf(); }\n",
    );
    assert_eq!(project.fields("callers leaf --path demo/**", "path"), ["demo/b.c"]);
}

#[test]
fn callers_are_counted_past_the_page_on_request() {
    let project = Project::with(&format!("//= a.c\nvoid f(void) {{\n{}}}\n", "g();\n".repeat(7)));
    let counted = project.run("callers g --limit 2 --exact-total").succeeds();
    assert_eq!(counted.stdout.lines().count(), 2);
    assert!(counted.stderr.contains("and 5 more"), "{}", counted.stderr);
    assert!(project.run("callers g --limit 2").stderr.contains("and more"));
    assert_eq!(project.run("callers g --limit 7 --exact-total").stderr, "");
}
