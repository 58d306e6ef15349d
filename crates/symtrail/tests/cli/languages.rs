//! Names that cross languages, and how a file's language is chosen.

use crate::project::Project;

const SYSTEM: &str = r#"
//= Kconfig
config TURBO
	bool "Faster"
//= Makefile
obj-$(CONFIG_TURBO) += uart.o
//= uart.c
#ifdef CONFIG_TURBO
struct id ids[] = { { .compatible = "acme,uart-1.0" } };
#endif
void enter(void);
void start(void) { enter(); leave(); }
//= board.c
int probe(void) { return is_compatible("acme,uart-1.0"); }
//= entry.S
.globl enter
enter:
	call start
SYM_FUNC_START(leave)
	ret
//= board.dts
/ { serial { compatible = "acme,uart-1.0", "acme,none"; }; };
"#;

#[test]
fn an_option_joins_kconfig_make_and_c() {
    let project = Project::with(SYSTEM);
    for target in ["CONFIG_TURBO", "uart.c:1:8", "Makefile:1:7"] {
        assert_eq!(project.fields(&format!("def {target}"), "path kind"), ["Kconfig config"]);
    }
    assert_eq!(project.fields("refs Kconfig:1", "path"), ["Kconfig", "Makefile", "uart.c"]);
}

#[test]
fn a_compatible_string_leads_to_its_driver() {
    let project = Project::with(SYSTEM);
    for target in ["board.dts:1:30", "acme,uart-1.0"] {
        let found = project.fields(&format!("def {target}"), "path line certain");
        assert_eq!(found, ["uart.c 2 false"]);
    }
    project.run("def board.dts:1:47").prints(&[]);
}

#[test]
fn assembly_and_c_name_each_other() {
    let project = Project::with(SYSTEM);
    assert_eq!(project.fields("def uart.c:5:20", "path line"), ["entry.S 2"]);
    assert_eq!(project.fields("def uart.c:5:29", "path line"), ["entry.S 4"]);
    assert_eq!(project.fields("def entry.S:3:7", "path line"), ["uart.c 5"]);
}

#[test]
fn a_language_comes_from_the_name_the_first_line_or_a_setting() {
    let project = Project::unindexed(
        "//= A.PY\ndef run(): pass\n//= tool\n#!/usr/bin/env python3\ndef run(): pass\n\
         //= b.recipe\ndef run(): pass\n",
    );
    project.index();
    assert_eq!(project.fields("def run", "path"), ["A.PY", "tool"]);
    project.run("index . --language *.recipe=python").succeeds();
    assert_eq!(project.fields("def run", "path"), ["A.PY", "b.recipe", "tool"]);
    project.run("index . --language *.x=klingon").fails_with("no language \"klingon\"");
}

#[test]
fn what_cannot_be_read_in_full_is_still_searched_and_told() {
    let project = Project::unindexed("//= bad.py\ndef sound(): pass\ndef (((:\n");
    project.write("small.js", "function tiny(){};".repeat(5000));
    project.write("cut.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xcc");
    project.index();
    assert_eq!(project.fields("def sound", "path"), ["bad.py"]);
    assert_eq!(project.fields("refs tiny --limit 1", "path"), ["small.js"]);
    let status = project.run("status").stdout;
    for part in ["the grammar cannot parse line 2", "it is minified", "not a sound gzip file"] {
        assert!(status.contains(part), "{status}");
    }
}

#[test]
fn a_name_may_be_qualified_by_its_module() {
    let project = Project::with(
        "//= shop/cart.py\nclass Cart:\n  def load(self): pass\ndef load(): pass\n\
         //= bank/__init__.py\ndef load(): pass\n//= crates/core/src/io.rs\npub fn load() {}\n\
         //= heap/pile.go\npackage heap\nfunc load() {}\n//= bank/a.c\nvoid load(void) {}\n",
    );
    for (target, place) in [
        ("bank.load", "bank/__init__.py 1"),
        ("shop.cart.load", "shop/cart.py 3"),
        ("shop.Cart.load", "shop/cart.py 2"),
        ("my_core::io::load", "crates/core/src/io.rs 1"),
        ("heap.load", "heap/pile.go 2"),
    ] {
        assert_eq!(project.fields(&format!("def {target}"), "path line"), [place]);
    }
    project.run("def cart.shop.load").prints(&[]);
}

#[test]
fn a_conditional_type_that_tests_the_spelling_of_a_string_settles_no_member() {
    for pattern in ["`f${string}`", "keyof Circle"] {
        let project = Project::with(&format!(
            "//= a.ts
class Circle {{ area() {{}} }}
class Square {{ area() {{}} }}
declare function make<K extends string>(kind: K): K extends {pattern} ? Square : Circle;
make('round').area();
"
        ));
        let names = project.fields("symbols a.ts", "name certain");
        assert_eq!(names.last().unwrap(), "area false", "{pattern}");
    }
}
