use crate::check;

#[test]
fn by_count_and_by_type() {
    check(
        "
//= a.cpp
struct Base {}; struct Leaf : Base {};
void «1»put() {}
void «2»put(int, int = 0) {}
void «3»put(const char *) {}
void «4»put(Base *) {}
void f(Leaf leaf) { ‸1put(); ‸2put(1); ‸2put(1, 2); ‸3put(\"a\"); ‸4put(&leaf); }
",
    );
}

#[test]
fn by_the_constness_of_the_object() {
    check(
        "
//= a.cpp
struct Row {
    int «1»at() { return 0; }
    int «2»at() const { return 0; }
    int peek() const { return ‸2at(); }
};
int f(Row &open, const Row *shut) { return open.‸1at() + shut->‸2at(); }
",
    );
}

#[test]
fn each_overload_has_its_own_definition() {
    check(
        "
//= call.h
namespace ast { struct Call { void ‸2set(int); void ‸1set(const char *); }; }
//= call.cpp
#include \"call.h\"
using namespace ast;
void Call::«1»set(const char *) {}
void Call::«2»‸2set(int) {}
//= use.cpp
#include \"call.h\"
void f(ast::Call call) { call.‸2set(1); call.‸1set(\"a\"); }
",
    );
}

#[test]
fn an_argument_of_unknown_type_leaves_a_guess() {
    check(
        "
//= a.cpp
void «1»put(int) {}
void put(char *) {}
void f() { ‸?1put(elsewhere()); }
",
    );
}

#[test]
fn by_whether_an_argument_is_a_temporary() {
    check(
        "
//= a.cpp
struct Item {};
void «1»add(const Item &) {}
void «2»add(Item &&) {}
Item make(), &kept();
void f(Item item) { ‸1add(item); ‸1add(kept()); ‸2add(make()); ‸2add(Item()); ‸2add(std::move(item)); }
",
    );
}

#[test]
fn by_pointers_to_structs_that_nothing_declares() {
    check(
        "
//= a.cpp
typedef struct OpaquePen *PenRef;
typedef struct OpaqueInk *InkRef;
void «1»open(PenRef) {}
void «2»open(InkRef) {}
void f(PenRef pen, InkRef ink) { ‸1open(pen); ‸2open(ink); }
",
    );
}

#[test]
fn by_the_template_arguments_that_are_written() {
    check(
        "
//= a.cpp
struct A {}; struct B {};
int «1»get(int) { return 0; }
template <class T> T «2»get(int) { return T(); }
template <class To, class From> bool «3»is(const From &) { return true; }
template <class First, class Second, class... Rest, class From> bool «4»is(const From &) { return true; }
void f(int n) { ‸1get(n); ‸2get<A>(n); ‸3is<A>(n); ‸4is<A, B>(n); ‸4is<A, B, A, B, A>(n); }
",
    );
}
