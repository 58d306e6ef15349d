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
