//! What a file declares. Each expectation lists `kind name`, with a `?` after a mere declaration.

use symtrail_facts::{Language, Role};

#[track_caller]
pub fn check(text: &str, expected: &str) {
    let analysis = crate::analyse(text, Language::C);
    let found = analysis.declarations.iter().map(|declaration| {
        let mark = if declaration.role() == Role::Declaration { "?" } else { "" };
        format!("{} {}{mark}", declaration.kind, declaration.qualified_name("::"))
    });
    assert_eq!(found.collect::<Vec<_>>().join(", "), expected);
}

#[test]
fn nested_declarators() {
    check(
        "int a, *b[2], c(void); extern int d;",
        "variable a, variable b, function c?, variable d?",
    );
    check("void (*hook)(int); void (*swap(int a))(int) {}", "variable hook, function swap");
    check("typedef int (*call)(int), plain(int);", "typedef call, typedef plain");
    check("size_t (length)(const char *s) {}", "function length");
}

#[test]
fn macros_among_the_words() {
    check("static u32 __init probe(void) __releases(lock) {}", "function probe");
    check("__printf(1, 2) int say(const char *f, ...);", "function say?");
    check("void __printf(1, 2) __say(const char *f, ...);", "function __say?");
    check(
        "u64 ticks __read_mostly __aligned(8) = 1; __u8 __pad;",
        "variable ticks, variable __pad",
    );
    check("struct a __percpu *b; char *__init c(void) {}", "variable b, function c");
    check("API_EXPORT Result WINAPI open(Handle);", "function open?");
    check("STACK_OF(X509) *chain(void) {}", "function chain");
    check("__global__ void __launch_bounds__(256) add(float *a) {}", "function add");
}

#[test]
fn invocations_declare_nothing_and_swallow_nothing() {
    check("static DEFINE_LOCK(a);\nalias(b, c)\nint d(void) {}", "function d");
    check("BEGIN_DECLS\ntypedef int a;\nEND_DECLS\n", "typedef a");
    check("ROW(a, 1)\nROW(b, 2)\n", "");
    check("enum e { ROW(a) b, c = 2 };", "enum e, enumerator b, enumerator c");
}

#[test]
fn old_style_functions() {
    check("main(count, words) int count; char **words; {}", "function main");
    check("char *\nlabel(a)\n register struct b *a;\n{}", "function label");
}

#[test]
fn records_in_c() {
    check(
        "struct a { struct b { int c : 2; } d; union { int e; }; int class, new; };",
        "struct a, struct b, field b::c, field a::d, field a::e, field a::class, field a::new",
    );
    check("typedef struct { int a; } __packed b;", "field b::a, typedef b");
    check("struct a; struct a *b(void) {} struct a c = {1};", "struct a?, function b, variable c");
}

#[test]
fn classes() {
    check(
        "namespace n { class API_EXPORT A final : public B<int> { Q_OBJECT\n public: A(); ~A() {}
         static int s; int f{1}; friend void g(); operator bool() const; enum class E { x }; }; }",
        "namespace n, class n::A, method n::A::A?, method n::A::~A, variable n::A::s?, \
         field n::A::f, function n::g?, method n::A::operator bool?, enum n::A::E, \
         enumerator n::A::E::x",
    );
    check(
        "A::A(int a) : b{a}, c(a) {} bool A::operator<(A) {}",
        "method A::A, method A::operator<",
    );
}

#[test]
fn templates() {
    check(
        "template <class T, int N = (1 > 2)> struct A<T *, N> { using B = C<D<T>>; };
         template <class T> requires C<T> auto A<T>::f() -> T {}
         template <class T> concept K = requires(T t) { t.a; };
         template class A<int>;",
        "struct A, typedef A::B, method A::f, concept K",
    );
}

#[test]
fn arguments_make_a_variable() {
    check("static cl::opt<bool> a(\"a\", cl::Hidden); B c(D);", "variable a, function c?");
}

#[test]
fn a_missing_brace_costs_one_function() {
    check("void a(void) {\n  if (b) {\n}\nint c(void) {\n}\n", "function a, function c");
    check("int a(void) { b(; }\n)) int c;", "function a, variable c");
}
