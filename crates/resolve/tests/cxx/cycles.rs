use crate::check;

#[test]
fn includes() {
    check(
        "
//= a.h
#include \"b.h\"
#include \"a.h\"
//= b.h
#include \"a.h\"
int «1»shared;
//= a.c
#include \"a.h\"
int f(void) { return ‸1shared; }
",
    );
}

#[test]
fn typedefs_bases_usings_and_arrows() {
    check(
        "
//= a.cpp
struct Real { int «1»field; };
typedef Egg Hen;
typedef Hen Egg;
struct Up : Down {};
struct Down : Up {};
struct Loop { Loop operator->(); };
namespace a { using namespace b; using b::gone; }
namespace b { using namespace a; using a::gone; }
int f(Hen hen, Up up, Loop loop) {
    auto self = self;
    return hen.‸?1field + up.‸?1field + loop->‸?1field + self.‸?1field + a::‸0gone;
}
",
    );
}

#[test]
fn templates_and_macros_that_never_end() {
    check(
        "
//= a.cpp
struct Real { int «1»field; };
template <class T> struct Grow : Grow<Grow<T>>, Grow<T *> {};
#define PING(x) PONG(PONG(x))
#define PONG(x) PING(PING(x))
int f(Grow<int> grown, Real real) { return grown.‸?1field + PING(grown).‸?1field + real.‸1field; }
",
    );
}
