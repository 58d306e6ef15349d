//! Types as text, dependencies, and the limits of inference.

use std::sync::atomic::Ordering;

use symtrail_facts::{Analysis, Depth, FileId, Program, Resolution, Unit};
use symtrail_languages::analyse;
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::MemoryProgram;

/// The first file of a fixture. A path that starts with `@` is that of a dependency.
struct Opened {
    program: MemoryProgram,
    analysis: Analysis,
    text: String,
}

impl Opened {
    fn new(fixture: &str) -> Opened {
        let program = MemoryProgram::from_fixture(&fixture.replace("//= @", "//= \0"), analyse);
        let text = program.text(FileId(0)).to_string();
        let analysis = analyse(&text, program.file(FileId(0)).language, Depth::Full);
        Opened { program, analysis, text }
    }

    fn unit(&self) -> Unit<'_> {
        Unit { file: FileId(0), text: &self.text, analysis: &self.analysis }
    }

    fn last(&self, name: &str) -> usize {
        self.analysis.occurrences.iter().rposition(|it| it.span.of(&self.text) == name).unwrap()
    }

    fn resolve(&self, name: &str) -> Option<Resolution> {
        Resolver::default().resolve(&self.program, self.unit(), &[self.last(name)]).pop().unwrap()
    }

    fn resolve_all(&self, resolver: &Resolver) -> Vec<Option<Resolution>> {
        resolver.resolve(
            &self.program,
            self.unit(),
            &Vec::from_iter(0..self.analysis.occurrences.len()),
        )
    }

    fn target(&self, name: &str) -> String {
        let path = |it: Resolution| self.program.file(it.target.file).path.replace('\0', "@");
        self.resolve(name).map_or("-".into(), path)
    }
}

#[test]
fn a_type_is_written_in_its_languages_notation() {
    for (fixture, expected) in [
        (
            "//= a.rs\nmod m { pub struct A; }\nfn f() { let x = Some((m::A, \"\")); }",
            "Option<(m::A, str)>",
        ),
        ("//= a.py\nclass A: ...\ndef f(): return [A()]\nx = f()\n", "list[A]"),
        ("//= a.ts\nclass A {}\nconst x = [1].map(() => new A())", "Array<A>"),
        (
            "//= a.go\npackage p\ntype A struct{}\nfunc f(m map[string][]A) { x := m[\"\"] }",
            "[]p.A",
        ),
        ("//= A.java\npackage p;\nclass A { A[] x() { return null; } }", "p.A[]"),
        ("//= a.py\ndef f(y): x = y.z\n", "-"),
    ] {
        let opened = Opened::new(fixture);
        let found = Resolver::default().type_at(&opened.program, opened.unit(), opened.last("x"));
        assert_eq!(found.as_deref().unwrap_or("-"), expected);
    }
}

#[test]
fn an_import_leads_into_a_dependency_and_a_guess_does_not() {
    let library =
        "//= @kit/tools/__init__.py\nclass Saw:\n def cut(self): ...\n def oil(self): ...\n";
    let user = "//= a.py\nfrom tools import Saw\ndef f(other): Saw().cut(), other.oil()\n";
    let opened = Opened::new(&format!("{user}{library}"));
    assert_eq!([opened.target("cut"), opened.target("oil")], ["@kit/tools/__init__.py", "-"]);

    let alone = Opened::new(&library.replace("@kit/", "")).resolve("cut").unwrap();
    let used = opened.resolve("cut").unwrap();
    assert_eq!((used.id, used.symbol), (alone.id, alone.symbol));

    let own = "//= tools.py\nclass Saw:\n def cut(self): ...\n";
    assert_eq!(Opened::new(&format!("{user}{library}{own}")).target("cut"), "tools.py");
}

#[test]
fn a_dependency_does_not_reach_into_its_user() {
    let opened = Opened::new(
        "//= a.ts\nimport { up } from 'kit'\nup\n//= b.ts\nexport const up = 1\n\
         //= @kit/package.json\n{\"name\": \"kit\"}\n//= @kit/index.ts\nexport * from '../b'\n",
    );
    assert_eq!(opened.target("up"), "-");
}

#[test]
fn a_name_has_one_answer_whatever_was_asked_before() {
    for (_, sample) in crate::samples::all() {
        let opened = Opened::new(&crate::samples::unmarked(&sample).0);
        let alone = |index| Resolver::default().resolve(&opened.program, opened.unit(), &[index]);
        let each: Vec<_> = (0..opened.analysis.occurrences.len()).flat_map(alone).collect();
        assert_eq!(each, opened.resolve_all(&Resolver::default()));
    }
}

#[test]
fn recursive_and_huge_types_end_without_a_certain_mistake() {
    let doubling: String =
        (1..60).map(|n| format!("type T{n}<A> = T{0}<[A, A]> | T{0}<A[]>\n", n - 1)).collect();
    let pairs: String = (1..200).map(|n| format!("let v{n} = (v{0}, v{0});\n", n - 1)).collect();
    for fixture in [
        format!("//= a.ts\nclass C {{ go() {{}} }}\ntype T0<A> = {{ a: A }}\n{doubling}declare const x: T59<C>\nx.go()"),
        "//= a.ts\nclass C { go() {} }\ntype L<A> = A extends 1 ? L<L<A>> : L<A[]>\ndeclare const x: L<C>\nx.go()".into(),
        "//= a.py\nclass C:\n def go(self): ...\ndef f(): return g()\ndef g(): return [f()][0]\nf().go()\n".into(),
        format!("//= a.rs\nstruct C; impl C {{ fn go(&self) {{}} }}\nfn f(v0: u8) {{ {pairs} same(v199).go() }}\nfn same<T>(t: T) -> T {{ t }}"),
        format!("//= a.ts\nclass C {{ go() {{}} }}\nfunction f(x) {{ {}x.go(){} }}", "(".repeat(400), ")".repeat(400)),
    ] {
        let opened = Opened::new(&fixture);
        opened.resolve_all(&Resolver::default());
        assert!(opened.resolve("go").is_none_or(|it| !it.certain), "{fixture}");
    }
}

#[test]
fn an_interrupted_resolver_stops_and_keeps_nothing_partial() {
    let mut opened = Opened::new(
        "//= a.go\npackage p\nfunc f() { g(); g(); g() }\n//= b.go\npackage p\nfunc g() {}\n",
    );
    let (resolver, whole) = (Resolver::default(), opened.resolve_all(&Resolver::default()));
    opened.program.checks.store(0, Ordering::Relaxed);
    opened.program.interrupts_after = Some(3);
    assert_eq!(opened.resolve_all(&resolver).pop(), Some(None));
    opened.program.interrupts_after = None;
    assert_eq!(opened.resolve_all(&resolver), whole);
}
