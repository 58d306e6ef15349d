use crate::check;

#[test]
fn a_class_comes_before_its_bases_and_those_before_the_namespace() {
    check(
        "
//= a.cpp
int «1»size, rank, depth;
struct Base { int «2»rank, depth; };
struct Leaf : Base {
    int sum(int «4»own);
    int «3»depth;
};
int Leaf::sum(int «5»own) { return ‸1size + ‸2rank + ‸3depth + ‸5own; }
",
    );
}

#[test]
fn namespaces_and_using() {
    check(
        "
//= a.h
namespace geo { struct «1»Point {}; int «2»area(); namespace flat { int «3»angle; } }
namespace text { struct «4»Point {}; inline namespace v2 { int «5»width; } }
//= a.cpp
#include \"a.h\"
using namespace geo;
namespace plane = geo::flat;
‸1Point origin;
int f() { return ‸2area() + plane::‸3angle + text::‸5width; }
void g() { using text::Point; ‸4Point caret; }
",
    );
}

#[test]
fn a_static_name_belongs_to_its_file() {
    check(
        "
//= a.c
static int «1»probe(void) { return 1; }
int a(void) { return ‸1probe(); }
//= b.c
static int «2»probe(void) { return 2; }
int b(void) { return ‸2probe(); }
",
    );
}

#[test]
fn includes_choose_among_namesakes_and_prototypes_lead_to_bodies() {
    check(
        "
//= disk/port.h
struct port { int lock; };
//= net/base.h
struct «1»port { int «2»lock; };
int wake(struct port *);
//= net/port.h
#include \"base.h\"
//= core/wake.c
int «3»wake(struct port *it) { return 0; }
//= net/up.c
#include \"port.h\"
int up(struct ‸1port *it) { return it->‸2lock + ‸3wake(it); }
",
    );
}

#[test]
fn arguments_bring_the_functions_of_their_namespaces() {
    check(
        "
//= a.cpp
namespace ink { struct Pen {}; void «1»draw(Pen) {} }
namespace oil { struct Brush {}; void «2»draw(Brush) {} }
void paint(ink::Pen pen, oil::Brush brush) { ‸1draw(pen); ‸2draw(brush); }
",
    );
}

#[test]
fn designated_and_member_initialisers() {
    check(
        "
//= a.c
struct other { int read, size; };
struct span { int «1»size; };
struct file { int «2»read; struct span «3»head, tail[2]; union { int «4»raw; }; };
struct file one = { .‸2read = 1, .‸3head = { .‸1size = 2 }, .tail[1].‸1size = 3, .‸4raw = 4 };
struct span many[] = { { .‸1size = 1 }, [4] = { .‸1size = 2 } };
void f(void) { use((struct span){ .‸1size = 5 }); }
//= b.cpp
struct «5»Base { Base(int); };
struct Cup : Base { Cup(int «7»level) : ‸5Base(1), ‸6level(‸7level) {} int «6»level; };
",
    );
}

#[test]
fn a_member_of_an_unknown_type_is_a_guess() {
    check(
        "
//= a.cpp
struct Lamp { void «1»dim(int); };
template <class T> void night(T &it) { it.‸?1dim(3); it.‸0missing(); }
",
    );
}

#[test]
fn a_tentative_definition_yields_to_the_one_with_a_value() {
    check(
        "
//= a.c
static int ‸1count;
int f(void) { return ‸1count; }
static int «1»count = 3;
",
    );
}

#[test]
fn a_library_function_is_not_taken_from_a_distant_relative() {
    check(
        "
//= include/text.h
int format(char *);
//= lib/text.c
int «1»format(char *to) { return 0; }
//= drivers/boot_rom/text.c
int format(char *to) { return 0; }
//= drivers/net/card.c
#include <text.h>
int f(void) { return ‸?1format(0); }
",
    );
}

#[test]
fn a_header_that_includes_nothing_borrows_from_its_includer() {
    check(
        "
//= include/types.h
typedef unsigned «1»u32;
//= drivers/net/own.h
typedef long u32;
//= drivers/gpu/regs.h
struct regs { ‸?1u32 status; struct ‸?2card *owner; };
//= drivers/gpu/all.h
#include \"regs.h\"
//= include/rare.h
#ifdef DEBUG_TYPES
typedef long u32;
#endif
//= drivers/gpu/card.c
#include <rare.h>
#include <types.h>
struct «2»card { int id; };
#include \"all.h\"
",
    );
}

#[test]
fn a_typedef_may_declare_a_function() {
    for name in ["a.c", "a.cpp"] {
        check(&format!(
            "
//= types.h
typedef int open_t(int);
open_t shared_open;
typedef int (*hook_t)(int);
//= {name}
#include \"types.h\"
static open_t own_open;
hook_t «3»hook;
hook_t table[] = {{ ‸1own_open, ‸2shared_open, ‸3hook }};
static int «1»own_open(int mode) {{ return mode; }}
//= other_{name}
#include \"types.h\"
int «2»shared_open(int mode) {{ return mode; }}
"
        ));
    }
}

#[test]
fn specifiers_among_a_macros_arguments_declare_nothing() {
    check(
        "
//= a.c
static int «1»compare(int a) { return a; }
MAKE_TREE(static UNUSED, tree_, ‸1compare);
",
    );
}
