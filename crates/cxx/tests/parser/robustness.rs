//! The parser ends, without a panic and with records that keep their promises, on any text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symtrail_facts::{Depth, Language};

const VALID: &str = r#"
#include <vector>
#define TWICE(a, ...) ({ typeof(a) b = (a); b + b##c; })
extern "C" { static int __init old(a, b) int a; char *b; { return a ? *b : 'é'; } }
namespace a::b { using namespace std; namespace c = a::b;
template <class T, int N = 2> class API_EXPORT Box final : public Base<T>, virtual Other {
public:
    Box(T t) noexcept : Base<T>(t), items{1, 2} {}
    ~Box() override = default;
    operator const T *() const; bool operator>>(int) &; void *operator new[](size_t);
    friend void Other::f(); using Base<T>::g; enum class E : int { x = 1 << 2, ROW(y) };
    union { int (*hook)(int), bits : 3; } items[N];
};
template <> auto Box<int>::get(int Other::*m) -> decltype(m)::type requires C<int> try {
#if A
    if (auto [p, q] = f<int>(R"x(})x"); p < q) {
#elif 0
    while (1) {
#else
    for (const auto &p : new (at) V<W<int>>{}) {
#endif
        switch (p) { case 1 ... 2: goto out; default: [&, r = p](auto s) mutable { r->~T(); }(1); }
    } else do kernel<<<1, 2>>>((struct s){ .a[1].b = static_cast<T>(p) }); while (0);
    struct Local { void f() {} } local; DECLARE_BITS(bits, 3);
out: return sizeof(int);
} catch (E &e) { asm volatile("" :: "r"(e)); }
CALL1(name, int, fd) { typedef struct { int a; } t; enum { k }; }
} // end
"#;

fn check(text: &str) {
    for language in [Language::C, Language::Cxx] {
        let analysis = crate::analyse(text, language);
        let spans = [
            analysis.occurrences.iter().map(|it| it.span).collect::<Vec<_>>(),
            analysis.tokens.iter().map(|it| it.span).collect(),
            analysis.functions.iter().map(|it| it.span).collect(),
        ];
        for spans in spans {
            assert!(spans.is_sorted_by(|a, b| a.end <= b.start), "{text}");
            assert!(spans.iter().all(|span| text.get(span.range()).is_some()), "{text}");
        }
        assert!(analysis.declarations.is_sorted_by_key(|it| it.position));
        assert!(analysis.declarations.iter().all(|it| text.get(it.span.range()).is_some()));
        symtrail_cxx::analyse_macro(text, language);
    }
}

fn piece() -> impl Strategy<Value = &'static str> {
    (0..=VALID.len(), 0..400usize).prop_map(|(start, length)| {
        &VALID[VALID.floor_char_boundary(start)..VALID.floor_char_boundary(start + length)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_splice(pieces in prop::collection::vec(piece(), 1..6)) {
        check(&pieces.concat());
    }
}

#[test]
fn every_cut() {
    for (at, cut) in VALID.char_indices() {
        check(&VALID[..at]);
        check(&VALID[at..]);
        check(&[&VALID[..at], &VALID[at + cut.len_utf8()..]].concat());
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nests = [
        ("", "(", ")"),
        ("", "{", "}"),
        ("", "namespace a {", "}"),
        ("", "struct a {", "} b;"),
        ("", "a<", ">"),
        ("int ", "(*", ")()"),
        ("", "void f(", ")"),
        ("", "template <", ">"),
        ("", "template <> ", ""),
        ("", "#if a\n", "#endif\n"),
        ("", "auto f() -> ", ""),
        ("", "operator ", ""),
        ("int a = ", "[] { return ", "; }()"),
        ("int a = ", "-", ""),
        ("int a = ", "b ? c : ", ""),
        ("int a = ", "b = ", ""),
        ("int a = ", "f(", ")"),
        ("int a = ", "(int)", ""),
        ("int a = ", "new ", ""),
        ("void f() {", "if (a) ", ""),
        ("void f() {", "struct a { void f() {", "} };"),
        ("", "typeof(", ")"),
        ("", "a::", ""),
    ];
    let run = move || {
        for (start, open, close) in nests {
            let text = [start, &open.repeat(3000), "a", &close.repeat(3000)].concat();
            symtrail_cxx::analyse(&text, Language::Cxx, Depth::Full);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn what_is_too_deep_is_noted_and_still_found() {
    let text = format!("int a = {}b{};", "(".repeat(1000), ")".repeat(1000));
    let analysis = crate::analyse(&text, Language::C);
    assert!(analysis.note.is_some());
    assert_eq!(analysis.occurrences.len(), 2);
}
