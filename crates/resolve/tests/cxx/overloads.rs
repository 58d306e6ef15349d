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
namespace ast { struct Call { void set(int); void set(const char *); }; }
//= call.cpp
#include \"call.h\"
using namespace ast;
void Call::«1»set(const char *) {}
void Call::«2»set(int) {}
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
