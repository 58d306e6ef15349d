//! Bases, overriders, types and the files that imports name.

use symtrail_facts::{Declared, FileId, Program, Relation};
use symtrail_languages::analyse;
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::MemoryProgram;

fn check(fixture: &str, symbol: &str, relation: Relation, expected: &str) {
    let program = MemoryProgram::from_fixture(fixture, analyse);
    let name =
        |it: &Declared| it.declaration.qualified_name(program.file(it.file).language.separator());
    let outline = |file: FileId| {
        program.outline(file).into_iter().map(move |declaration| Declared { file, declaration })
    };
    let declared = program.files().into_iter().flat_map(outline).find(|it| name(it) == symbol);
    let related = Resolver::default().related(&program, &declared.unwrap(), relation);
    assert_eq!(related.iter().map(name).collect::<Vec<_>>().join(" "), expected, "{symbol}");
}

#[test]
fn classes_and_methods_have_bases() {
    let tree = "//= a.py\nclass A:\n def f(self): pass\n\
                //= b.py\nfrom a import A\nclass B(A): pass\nclass C(B):\n def f(self): pass\nc: C\n\
                //= other.py\nclass A: pass\nclass D(A):\n def f(self): pass\n";
    check(tree, "B", Relation::Bases, "A");
    check(tree, "A", Relation::Derived, "B");
    check(tree, "C.f", Relation::Bases, "A.f");
    check(tree, "A.f", Relation::Derived, "C.f");
    check(tree, "c", Relation::Type, "C");
}

#[test]
fn an_impl_block_relates_a_type_to_its_trait() {
    let tree = "//= lib.rs\nmod cat;\ntrait Pet { fn feed(&self); }\n\
                //= cat.rs\nstruct Cat;\nimpl crate::Pet for Cat { fn feed(&self) {} }\n";
    check(tree, "Cat", Relation::Bases, "Pet");
    check(tree, "Pet", Relation::Derived, "Cat");
    check(tree, "Pet::feed", Relation::Derived, "Cat::feed");
}

#[test]
fn a_type_of_go_satisfies_an_interface_by_its_methods() {
    let tree = "//= a.go\npackage p\ntype Source interface { Draw(n int) int; Stop() }\n\
                type Well struct{}\nfunc (Well) Draw(n int) int { return n }\nfunc (*Well) Stop() {}\n\
                type Pen struct{}\nfunc (Pen) Draw(s string) int { return 0 }\nfunc (Pen) Stop() {}\n";
    check(tree, "p.Source", Relation::Derived, "p.Well");
    check(tree, "p.Well", Relation::Bases, "p.Source");
    check(tree, "p.Source.Stop", Relation::Derived, "p.Well.Stop");
    check(tree, "p.Well.Draw", Relation::Bases, "p.Source.Draw");
}

#[test]
fn an_overrider_has_the_parameters_of_its_base() {
    let tree = "//= A.java\ninterface Sink<T> { void put(T item); }\n\
                class Text implements Sink<String> { public void put(String item) {} }\n\
                class Odd implements Sink<String> { public void put(int item) {} }\n\
                class Maker { Object make() { return new Sink<Text>() { public void put(Text item) {} }; } }\n";
    check(tree, "Sink.put", Relation::Derived, "Text.put Maker.make.put");
    check(tree, "Odd.put", Relation::Bases, "");
}

#[test]
fn imports_name_files() {
    for (importer, text, imported) in [
        ("p/a.py", "from . import b", "p/__init__.py"),
        ("p/a.py", "import q.b", "q/b.py"),
        ("p/a.ts", "import { x } from '../q/b.js'", "q/b.ts"),
        ("p/a.rb", "require 'q/b'", "lib/q/b.rb"),
        ("p/a.lua", "require('q.b')", "q/b.lua"),
        ("p/a.pl", "use Q::B;", "lib/Q/B.pm"),
        ("p/a.sh", ". ../q/b.sh", "q/b.sh"),
        ("p/Makefile", "include $(top)/q/b.mk", "q/b.mk"),
        ("p/Kconfig", "source \"q/Kconfig\"", "q/Kconfig"),
        ("p/a.dts", "#include <q/b.h>", "include/q/b.h"),
        ("p/a.td", "include \"q/b.td\"", "include/q/b.td"),
    ] {
        let fixture = format!("//= {importer}\n{text}\n//= {imported}\n");
        let program = MemoryProgram::from_fixture(&fixture, analyse);
        let found =
            Resolver::default().imported(&program, FileId(0), &program.imports(FileId(0))[0]);
        assert_eq!(found, Some(FileId(1)), "{text}");
    }
}
