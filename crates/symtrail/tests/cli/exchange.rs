//! `export` and `import`.

use std::io::Write;

use symtrail_exchange::scip::{Mark, Writer, global_symbol};
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Language, Role};

use crate::project::Project;

const SHOP: &str = "
//= cart.h
#define GETTER(name) int get_##name(void) { return 0; }
struct Cart { void add(int count); };
//= cart.cpp
#include \"cart.h\"
GETTER(total)
void Cart::add(int count) { /* é */ count += get_total(); }
";

fn tags(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(line.split_once(";\"")?.0)).collect()
}

#[test]
fn tags_hold_qualified_names_and_those_that_macros_make() {
    let project = Project::with(SHOP);
    let plain = project.run("export ctags").succeeds().stdout;
    assert_eq!(
        tags(&plain),
        [
            "Cart\tcart.h\t2",
            "Cart::add\tcart.cpp\t3",
            "GETTER\tcart.h\t1",
            "add\tcart.cpp\t3",
            "get_total\tcart.cpp\t2"
        ]
    );
    assert!(tags(&project.run("export ctags --declarations").stdout).contains(&"add\tcart.h\t2"));
}

#[test]
fn paths_of_tags_start_where_the_tags_file_is() {
    let project = Project::with(SHOP);
    project.run("export ctags -o ../tags").succeeds();
    let written = std::fs::read_to_string(project.path("../tags")).unwrap();
    assert_eq!(tags(&written)[0], "Cart\ttree/cart.h\t2");
    project.run("export ctags -o ../nowhere/tags").fails_with("cannot write");
}

#[test]
fn an_export_can_be_imported_and_changes_no_answer() {
    let project = Project::with(SHOP);
    let answers = || project.fields("symbols cart.cpp", "name symbol id target/path target/line");
    let before = answers();
    project.run("export scip -o ../out.scip").succeeds();
    assert_eq!(project.fields("import scip ../out.scip", "files changed unknown"), ["2 [] []"]);
    assert_eq!(answers(), before);
}

const SHAPES: &str = "
//= circle.py
class Circle:
    def area(self): pass
//= square.py
class Square:
    def area(self): pass
//= use.py
def show(shape):
    return shape.area()
";

/// As if a type checker had found that the shape is a square.
fn write_scip(project: &Project) {
    let symbol = global_symbol("shapes", 1, &["Square", "area"], Kind::Method);
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, "file:///elsewhere", "1").unwrap();
    for (path, column, role) in [("square.py", 9, Role::Definition), ("use.py", 18, Role::Call)] {
        let (position, symbol) = (Position { line: 2, column }, symbol.clone());
        let mark =
            Mark { position, length: 4, symbol, name: "area".into(), kind: Kind::Method, role };
        writer.document(path, Language::Python, &[mark]).unwrap();
    }
    project.write("../index.scip", bytes);
}

fn imported() -> Project {
    let project = Project::with(SHAPES);
    assert!(!is_settled(&project, ""));
    write_scip(&project);
    project.run("import scip ../index.scip").succeeds();
    project
}

fn is_settled(project: &Project, options: &str) -> bool {
    project.fields(&format!("def use.py:2:18 {options}"), "path certain") == ["square.py true"]
}

#[test]
fn an_import_settles_a_guess_for_definitions_and_references() {
    let project = imported();
    assert!(is_settled(&project, ""));
    assert_eq!(project.fields("refs Square.area --certain", "path"), ["square.py", "use.py"]);
    assert_eq!(project.fields("refs Circle.area", "path"), ["circle.py"]);
    project.run("import scip --remove").succeeds();
    assert!(!is_settled(&project, ""));
}

#[test]
fn an_import_outlives_updates_and_copies() {
    let project = imported();
    project.write("other.py", "x = 1\n");
    project.index();
    assert!(is_settled(&project, ""));
    project.run("copy-index ../index ../copy").succeeds();
    assert!(is_settled(&project, "--index ../copy"));
}

#[test]
fn an_import_counts_only_while_both_files_match() {
    for path in ["use.py", "square.py"] {
        let project = imported();
        let original = std::fs::read(project.path(path)).unwrap();
        let mut file = std::fs::File::options().append(true).open(project.path(path)).unwrap();
        file.write_all(b"# changed\n").unwrap();
        project.index();
        assert!(!is_settled(&project, ""), "{path}");
        project.write(path, original);
        project.index();
        assert!(is_settled(&project, ""), "{path}");
    }
}

#[test]
fn a_bad_import_says_why_and_keeps_the_earlier_one() {
    let project = imported();
    let whole = std::fs::read(project.path("../index.scip")).unwrap();
    project.write("../cut.scip", &whole[..whole.len() - 5]);
    project.run("import scip ../cut.scip").fails_with("cut short");
    project.run("import scip use.py").fails_with("not a SCIP index");
    project.run("import scip").fails_with("cannot import index.scip");
    project.run("import scip ../index.scip --directory sub").fails_with("sub/use.py is left out");
    assert!(is_settled(&project, ""));
}
