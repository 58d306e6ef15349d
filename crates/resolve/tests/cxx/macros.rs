use crate::check;

#[test]
fn members_in_the_arguments_of_macros() {
    check(
        "
//= list.h
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))
#define for_each(pos, head, member) for (pos = container_of(head, typeof(*pos), member);;)
struct job { int «1»link, «2»id; };
struct cpu { int «3»link, id; };
//= a.c
#include \"list.h\"
int f(int *head, struct cpu *cpu, int link) {
    for_each(cpu, head, ‸3link) {}
    return container_of(head, struct job, ‸1link)->‸2id;
}
",
    );
}

#[test]
fn names_that_macros_and_tables_make() {
    check(
        "
//= flags.h
#define FLAG(name) static inline int Page##name(void) { return 0; }
#define POOL(name) struct pool name
struct pool { int «4»size; };
FLAG(«1»Locked)
//= ops.def
OP(«2»Add)
//= a.cpp
#include \"flags.h\"
struct Op { enum {
#define OP(name) name,
#include \"ops.def\"
}; };
static POOL(«3»spare);
int f() { return ‸1PageLocked() + Op::‸2Add + ‸3spare.‸4size; }
",
    );
}

#[test]
fn a_macro_that_names_itself_yields_to_the_function() {
    check(
        "
//= a.c
int «1»flush(void) { return 0; }
#define flush flush
int f(void) { return ‸1flush(); }
",
    );
}

#[test]
fn a_macro_that_its_header_undefines_hides_nothing() {
    check(
        "
//= a.h
typedef unsigned «1»u32;
#define u32 unsigned int
#undef u32
#define «2»LIMIT 1
#ifdef SMALL
#undef LIMIT
#endif
//= a.c
#include \"a.h\"
‸1u32 count = ‸2LIMIT;
",
    );
}

#[test]
fn an_attribute_after_an_anonymous_struct_is_not_its_name() {
    check(
        "
//= a.c
#define __aligned_to_line __attribute__((aligned(64)))
struct queue { struct { int «1»lock; } __aligned_to_line; struct { int «2»size; } __data; };
int f(struct queue *it) { return it->‸1lock + it->__data.‸2size; }
",
    );
}

#[test]
fn locals_that_macros_declare() {
    check(
        "
//= a.c
struct small { int «1»length; };
struct large { int length; };
#define TAKE(name, from) struct small *name = from
#define HEADER(from) struct small *header = from
#define PEEK(from) do { int hidden = from; } while (0)
int f(void *raw) {
    { TAKE(«2»first, raw); ‸2first->‸1length = 1; }
    «3»HEADER(raw);
    PEEK(1);
    return ‸3header->‸1length + ‸0first + ‸0hidden;
}
",
    );
}

#[test]
fn a_field_in_a_macro_that_picks_another() {
    check(
        "
//= a.c
#define release(...) PICK(__VA_ARGS__, release_later, release_now)(__VA_ARGS__)
struct other { int link; };
struct item { int «1»link; };
void f(struct item *it) { release(it, ‸?1link); }
",
    );
}

#[test]
fn namespaces_that_macros_open() {
    check(
        "
//= lib.h
#define LIB_BEGIN namespace acme::lib {
#define LIB_END }
#define USING_LIB using namespace acme::lib;
struct «1»Cell { int «2»size; };
LIB_BEGIN
Cell *first();
struct «3»Cell { int ‸4grow(), «5»size; };
namespace deep { int «6»depth; }
LIB_END
//= lib.cpp
#include \"lib.h\"
LIB_BEGIN
int Cell::«4»‸4grow() { return ‸5size + deep::‸6depth; }
LIB_END
int f(‸1Cell plain, acme::lib::‸3Cell own) { return plain.‸2size + own.‸5size + own.‸4grow(); }
namespace user {
USING_LIB
int g() { return deep::‸6depth; }
}
",
    );
}

#[test]
fn a_body_after_a_macro_sees_the_members_of_its_class() {
    check(
        "
//= a.cpp
#define CASE(base, name) struct base##_##name : base { void run(); }; void base##_##name::run()
struct Bench { int «1»load; };
CASE(Bench, warm) { ‸1load = 1; }
UNKNOWN_CASE(Bench, cold) { ‸?1load = 2; }
",
    );
}

#[test]
fn a_word_that_is_only_pasted_is_not_guessed() {
    check(
        "
//= other.h
#define «1»ERROR 1
//= a.c
#define EMIT(level) emit(LEVEL_##level, #level)
#define LOG(level) EMIT(level)
#define KEEP(level) emit(level)
void f(void) { LOG(‸0ERROR); KEEP(‸?1ERROR); }
",
    );
}

#[test]
fn a_header_that_is_included_only_inside_such_a_namespace() {
    check(
        "
//= pool.h
#pragma once
namespace hash { struct «1»Pool {}; }
//= lib.h
#define LIB_BEGIN namespace lib {
#define LIB_END }
LIB_BEGIN
#include \"pool.h\"
namespace hash { struct Key {}; }
LIB_END
//= a.cpp
#include \"lib.h\"
lib::hash::‸1Pool pool;
",
    );
}

#[test]
fn macros_in_a_row_each_give_a_struct_its_fields() {
    check(
        "
//= a.c
#define HANDLE_FIELDS int flags;
#define STREAM_FIELDS int size;
struct stream {
  «1»HANDLE_FIELDS
  «2»STREAM_FIELDS
};
struct timer {
  «3»HANDLE_FIELDS
  clock_t* «4»clock;
};
int f(struct stream *s, struct timer *t) { return s->‸1flags + s->‸2size + t->‸3flags + !t->‸4clock; }
",
    );
}

#[test]
fn a_macro_may_give_an_enum_its_underlying_type() {
    check(
        "
//= a.cpp
namespace align { enum type UNDERLYING(unsigned char){none, «1»left}; }
int f() { return align::‸1left; }
",
    );
}
