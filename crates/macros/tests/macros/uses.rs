use symtrail_facts::Flags;

use crate::{check, derive, program};

#[test]
fn a_pasted_head_names_the_body_after_it() {
    check(
        "//= entry.h
#define CALL2(name, t1, a1, t2, a2) long sys_##name(t1 a1, t2 a2)
//= clock.c
#include \"entry.h\"
CALL2(tune, int, which, long, drift) { return which; }",
        &[
            "clock.c:2:7 function sys_tune",
            "sys_tune spans CALL2(tune, int, which, long, drift) { return which; }",
        ],
    );
}

#[test]
fn an_alias_is_a_definition_and_a_prototype_beside_its_body_is_dropped() {
    check(
        "//= a.c
#define CALL(n) long sys_##n(void) __attribute__((alias(\"do_\" #n))); \\
    static long do_##n(void); static long do_##n(void)
CALL(sync) { }",
        &["a.c:3:6 function sys_sync", "a.c:3:6 function do_sync", "do_sync spans CALL(sync) { }"],
    );
}

#[test]
fn a_variable_keeps_its_type_and_storage() {
    let program = program(
        "//= a.c
#define DEFINE_LOCK(name) struct lock name = LOCK_INIT(name)
static DEFINE_LOCK(guard);",
    );
    let derivation = derive(&program, "a.c");
    let [guard] = &derivation.records[0].declarations[..] else { panic!("{derivation:?}") };
    assert_eq!((guard.position.line, guard.position.column), (2, 20));
    assert!(guard.flags.contains(Flags::INTERNAL | Flags::DEFINITION));
    assert_eq!(guard.detail.as_ref().unwrap().ty.as_ref().unwrap().path[0].name, "lock");
}

#[test]
fn members_and_enumerators_belong_to_what_is_around_the_use() {
    check(
        "//= a.cpp
#define PROPERTY(T, n) T n##_; T get_##n() const { return n##_; }
#define NO_COPY(C) C(const C &) = delete;
#define COLOURS(X) X(red) X(green)
#define ITEM(n) n,
namespace ui { class Box {
PROPERTY(int, width)
NO_COPY(Box)
enum class Colour { COLOURS(ITEM) };
}; }",
        &[
            "a.cpp:6:15 field ui::Box::width_",
            "a.cpp:6:15 method ui::Box::get_width",
            "a.cpp:7:9 method ui::Box::Box",
            "a.cpp:8:21 enumerator ui::Box::Colour::red",
            "a.cpp:8:21 enumerator ui::Box::Colour::green",
            "Box spans NO_COPY(Box)",
        ],
    );
}

#[test]
fn a_pasted_name_stays_on_the_line_of_the_macro() {
    check(
        "//= a.c
#define PAIR(a, b) int a, b, b##_old
PAIR(first,
     second);",
        &["a.c:2:1 variable second_old", "a.c:2:6 variable first", "a.c:3:6 variable second"],
    );
}

#[test]
fn names_that_no_code_can_use_are_left_out() {
    check(
        "//= a.c
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define EXPORT(f) extern typeof(f) f; static void *__entry_##f = f; int JOIN(id, __COUNTER__)
EXPORT(start);
EXPORT(stop);
void *last(void) { return __entry_stop; }",
        &["a.c:5:8 variable __entry_stop"],
    );
}

#[test]
fn the_end_of_a_body_that_another_macro_opened_declares_nothing() {
    check(
        "//= a.c
#define END(n) int local = 0; return local; } int n##_done;
END(pass)",
        &["a.c:2:5 variable pass_done"],
    );
}

#[test]
fn directives_among_the_arguments_leave_their_first_arm() {
    check(
        "//= a.c
#define VARIABLE(type, name) type name
VARIABLE(
#ifdef WIDE
long,
#else
int,
#endif
size);",
        &["a.c:8:1 variable size"],
    );
}

#[test]
fn unnamed_records_of_different_uses_stay_apart() {
    let program = program("//= a.c\n#define BOX(n) struct { int size; } n\nBOX(a);\nBOX(b);");
    let derivation = derive(&program, "a.c");
    let fields = derivation.records[0].declarations.iter().filter(|found| found.name == "size");
    let owners: Vec<_> =
        fields.map(|field| field.detail.as_ref().unwrap().owner.unwrap()).collect();
    assert!(matches!(owners[..], [first, second] if first != second), "{owners:?}");
}

#[test]
fn a_list_without_arguments_fills_an_enum() {
    check(
        "//= a.c
#define COLOURS ROW(red) ROW(green)
#define ROW(n) n,
typedef enum { COLOURS } colour;
#define ROW(n) n##_bit,
enum { none, COLOURS };
#undef ROW",
        &[
            "a.c:3:16 enumerator red",
            "a.c:3:16 enumerator green",
            "a.c:5:14 enumerator red_bit",
            "a.c:5:14 enumerator green_bit",
        ],
    );
}
