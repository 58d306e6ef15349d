use crate::{derive, names, program};

/// Returns the note, after checking that the use after the explosion still has its name.
#[track_caller]
fn survives(source: &str) -> String {
    let fixture = format!("//= a.c\n{source}\n#define FINE(n) int n\nFINE(after);");
    let derivation = derive(&program(&fixture), "a.c");
    assert_eq!(names(&derivation), ["after"]);
    derivation.note.expect("a note")
}

fn doubling() -> String {
    let levels = (1..40).map(|n| format!("#define M{n}(x) M{0}(x) M{0}(x)\n", n - 1));
    format!("#define M0(x) x\n{}", levels.collect::<String>())
}

#[test]
fn doubling_tokens_end_with_a_note() {
    let note = survives(&format!("{}M39(a);", doubling()));
    assert!(note.starts_with("M39 at line 41 expands to over"), "{note}");
}

#[test]
fn doubling_names_end_with_a_note() {
    let nested = format!("{}a{}", "D(".repeat(60), ")".repeat(60));
    survives(&format!("#define P(x) x##x\n#define D(x) P(x)\n{nested};"));
}

#[test]
fn deep_arguments_end_with_a_note() {
    survives(&format!("#define I(x) x\n{}a{};", "I(".repeat(300), ")".repeat(300)));
}

#[test]
fn many_explosions_end_the_file() {
    let fixture = format!("//= a.c\n{}{}", doubling(), "M39(a);\n".repeat(1000));
    let note = derive(&program(&fixture), "a.c").note.unwrap();
    assert!(note.starts_with("macros expand to over"), "{note}");
}

#[test]
fn a_table_that_includes_itself_ends_with_a_note() {
    let program = program(
        "//= rows.def
ROW(a)
#include \"rows.def\"
#include \"rows.def\"
//= a.c
enum {
#define ROW(n) n,
#include \"rows.def\"
};",
    );
    let derivation = derive(&program, "a.c");
    assert_eq!(names(&derivation), ["a"]);
    assert!(derivation.note.is_some());
}

#[test]
fn every_prefix_of_a_tree_is_survived() {
    let fixture = "//= t.def
#if A(é) > 1
R(a, \"é\") = 'é';
#elif
#else
#define Q(x, ...) #x ## __VA_OPT__((x) ##) ## [[x]] = {
Q(b) } ~ R(c,)
#endif
#endif
//= a.cpp
#define R(n, ...) ## struct n { ~n(); operator int(); } é##n
class C { R(é)
#include \"t.def\"
R(z) { } };";
    let mut made = 0;
    for (cut, _) in fixture.char_indices().skip(10) {
        for text in [fixture[..cut].to_owned(), format!("{}\n{}", &fixture[..cut], &fixture[cut..])]
        {
            let program = program(&text);
            for file in program.files() {
                let derivation = symtrail_macros::Deriver::default().derive(&program, file);
                for record in derivation.records {
                    let text = symtrail_facts::Program::text(&program, record.subject);
                    assert!(
                        record.declarations.iter().all(|it| text.get(it.span.range()).is_some())
                    );
                    made += record.declarations.len();
                }
            }
        }
    }
    assert!(made > 0);
}
