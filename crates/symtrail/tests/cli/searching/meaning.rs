//! A search finds what was meant: the best symbol, pasted code and messages, other revisions.

use super::files;
use crate::project::Project;

const VALUES: &str = "\
//= a/ops.td
def Value;
//= b/local.cpp
namespace { struct Value {}; }
//= include/ir/Value.h
namespace ir {
class Value { public: Value(); int fillSuperBlock(); };
}
//= lib/one.cpp
#include \"ir/Value.h\"
ir::Value first;
//= lib/two.cpp
#include \"ir/Value.h\"
ir::Value second;
//= fs/ext4/super.c
int ext4_fill_super(void) { return 0; }
int fill_sector_upper(void) { return 1; }
//= fs/plain.h
int plain(void);
";

#[test]
fn def_search_and_completion_agree_on_the_best_symbol() {
    let project = Project::with(VALUES);
    let best = ["include/ir/Value.h 2"];
    assert_eq!(project.fields("def Value --limit 1", "path line"), best);
    for text in ["Value", "value", "defs:Value"] {
        assert_eq!(project.fields(&format!("search {text} --limit 1 -m 1"), "path line"), best);
    }
    for text in ["Value", "Valu", "ir::Value", "IR::value", "ir::Val"] {
        let found = project.fields(
            &format!("complete {text} --among symbols --limit 1"),
            "location/path location/line",
        );
        assert_eq!(found, best, "{text}");
    }
    let kinds = project.fields("complete Value --among symbols --each-symbol", "kind");
    assert!(
        ["class", "struct", "record"].iter().all(|it| kinds.contains(&it.to_string())),
        "{kinds:?}"
    );
}

#[test]
fn a_bare_name_starts_where_a_macro_makes_it() {
    let project = Project::with(
        "//= ops.h\n#define OP(x) OP_##x,\nenum Op {\nOP(EQ)\n};\n\
         //= a.c\n#include \"ops.h\"\nint equal = OP_EQ;\n",
    );
    assert_eq!(project.fields("search OP_EQ", "path line"), ["ops.h 3", "a.c 2"]);
    assert_eq!(project.fields("lines ops.h OP_EQ", "line"), ["3"]);
    for query in ["full:OP_EQ", "op_eq", "OP_EQ --opengrok-operators"] {
        assert_eq!(project.fields(&format!("search {query}"), "path"), ["a.c"], "{query}");
    }
}

#[test]
fn the_header_that_is_included_most_defines_a_common_name() {
    let project = Project::with(
        "//= include/acpi/own.h\ntypedef unsigned u32;\n//= include/core/ints.h\ntypedef unsigned u32;\n\
         //= a.c\n#include <core/ints.h>\nu32 a;\n//= b.c\n#include <core/ints.h>\nu32 b;\n\
         //= c.c\n#include <acpi/own.h>\nu32 c;\n",
    );
    for command in ["def", "search"] {
        let found = project.fields(&format!("{command} u32 --limit 1"), "path");
        assert_eq!(found, ["include/core/ints.h"], "{command}");
    }
}

#[test]
fn a_function_comes_before_the_macro_that_stands_in_for_it() {
    let project = Project::with(
        "//= fs/acl.h\n#ifdef CONFIG_ACL\nint get_acl(void);\n#else\n#define get_acl 0\n#endif\n\
         //= fs/posix.c\n#include \"acl.h\"\nint get_acl(void) { return 1; }\n",
    );
    assert_eq!(project.fields("def get_acl", "path"), ["fs/posix.c", "fs/acl.h"]);
}

#[test]
fn completion_takes_parts_of_names_and_paths_as_they_are_printed() {
    let project = Project::with(VALUES);
    for (typed, best) in [
        ("fill_super", "ext4_fill_super"),
        ("SuperBlock", "fillSuperBlock"),
        ("super ext4", "ext4_fill_super"),
        ("ext4 super", "fs/ext4/super.c"),
        ("./fs/ext4/super.c", "fs/ext4/super.c"),
        ("tree/fs/ext4/super.c", "fs/ext4/super.c"),
    ] {
        let found = project.run_with(&["complete", typed, "--limit", "1", "--json"]).fields("text");
        assert_eq!(found, [best], "{typed}");
    }
}

#[test]
fn a_cxx_header_is_cxx_to_lang_and_c_to_type() {
    let project = Project::with(VALUES);
    assert_eq!(files(&project, "path:*.h lang:cxx", &[]), "include/ir/Value.h");
    assert_eq!(files(&project, "path:*.h lang:c", &[]), "fs/plain.h");
    assert_eq!(files(&project, "path:*.h type:c", &[]), "fs/plain.h include/ir/Value.h");
}

#[test]
fn a_pasted_message_starts_with_the_line_that_prints_it() {
    let project = Project::with(
        r#"//= a.txt
nf table full , dropping packet : nf
//= net/core.c
void nf(void) {
    /* The table is full, so packet dropping starts. */
    warn("nf: table full, dropping packet\n");
    warn("%s: NOT ready, type: %d\n", name, type);
    warn("dump of type:%d failed\n", type);
    warn("unsupported clock setting\n");
    warn("unsupported clock setting %d\n", rate);
}
//= diagnostics.td
def a : Error<"cannot %select{read|write %plural{1:a field|:fields}2 of}0 %1 here">;
def b : Error<"cannot read %0">;
"#,
    );
    for (message, place) in [
        ("nf: table full, dropping packet", "net/core.c 3"),
        ("Mar  3 10:00:01 host kernel: nf: table full, dropping packet", "net/core.c 3"),
        ("[ 3.14] eth0: NOT ready, type: 7", "net/core.c 4"),
        ("[   12.345678] dump of type:7 failed", "net/core.c 5"),
        ("[ 3.14] unsupported clock setting", "net/core.c 6"),
        ("Mar  3 10:00:01 host kernel: [ 3.14] unsupported clock setting 22", "net/core.c 7"),
        ("x.cpp:3:5: error: cannot write fields of 'S' here", "diagnostics.td 1"),
        ("error: cannot read 'S' here", "diagnostics.td 1"),
        ("net/core.c:2:1: error: cannot read type: here", "net/core.c 2"),
    ] {
        let found = project.run_with(&["search", "--json", message]).fields("path line");
        assert_eq!(found.first().map(String::as_str), Some(place), "{message}");
    }
    assert_eq!(project.fields("search packet dropping starts -m 1", "line"), ["2"]);
}

#[test]
fn words_are_found_inside_chinese_and_japanese_text() {
    let project = Project::with("//= a.txt\n使用Redis缓存密码\n密封的代码\n");
    for word in ["密码", "redis", "Redis缓存"] {
        assert_eq!(project.fields(&format!("search {word}"), "line"), ["1"], "{word}");
    }
}

#[test]
fn a_filter_only_takes_files_away() {
    let project = Project::with(
        "//= tree/a.c\nvoid f(void) { status(); }\n//= Docs/b.c\nvoid g(int ok) { status(ok); }\n//= docs/c.c\nint status;\n",
    );
    assert_eq!(files(&project, "status -ok", &["--filter", "role:call"]), "tree/a.c");
    assert_eq!(files(&project, "status(", &["--filter", "within:tree/tree"]), "tree/a.c");
    assert_eq!(files(&project, "status", &["--filter", "within:tree/docs"]), "docs/c.c");
    let printed = project.run("search status project:linx").prints(&[]);
    assert!(
        printed.stderr.contains("`project:linx`") && printed.stderr.contains("search 'status'"),
        "{printed:?}"
    );
}

#[test]
fn a_file_counts_the_lines_that_its_own_page_shows() {
    let project = Project::with("//= a.txt\nstatus\nslice\nslice\n");
    assert_eq!(project.fields("search status OR slice ok -c", "matching_lines"), ["1"]);
    assert_eq!(project.fields("lines a.txt status OR slice ok", "line"), ["1"]);
}

#[test]
fn several_revisions_give_each_version_once_and_commits_tell_what_is_newest() {
    let project = Project::unindexed("//= a.txt\nword\n//= b.txt\nword\n//= old.txt\nword gone\n");
    project.shell(
        "git init -qb main; git add -A; git commit -qm 1 --date 2020-01-01T00:00:00Z; git tag v1
         git rm -q old.txt; echo more >> b.txt; git commit -qam 2 --date 2021-01-01T00:00:00Z; git tag v2
         touch -d 2001-01-01 b.txt",
    );
    project.run("index . --rev v*").succeeds();
    let found = project.fields("search rev:v* word --sort path", "path revs");
    let expected =
        [r#"a.txt ["v1","v2"]"#, r#"b.txt ["v1"]"#, r#"b.txt ["v2"]"#, r#"old.txt ["v1"]"#];
    assert_eq!(itertools::sorted(found).collect::<Vec<_>>(), expected);
    assert_eq!(files(&project, "word", &["--sort", "modified"]), "b a");
    project.run("search rev:x* word").fails_with("not indexed");
}

#[test]
fn too_many_globs_are_refused_before_they_are_compiled() {
    let project = Project::with("//= a.txt\nword\n");
    let server = project.serve("--read-only");
    let reply = server.post(
        "/api/v2/grep",
        &serde_json::json!({"patterns": ["a"], "globs": vec!["[" ; 100_000]}),
    );
    assert!(reply.status == 400 && reply.body.contains("at most 1024 globs"), "{reply:?}");
}

#[test]
fn a_path_with_a_dot_starts_at_the_current_directory() {
    let project = Project::with("//= a/one.txt\nword\n//= b/two.txt\nword\n");
    let from_a = |path| {
        crate::project::Printed::by(
            project.command().current_dir(project.path("a")).args(["grep", "-l", "word", path]),
        )
    };
    from_a(".").prints(&["a/one.txt"]);
    from_a("../b/two.txt").prints(&["b/two.txt"]);
    from_a("b").prints(&["b/two.txt"]);
    from_a("..").prints(&["a/one.txt", "b/two.txt"]);
}

#[test]
fn a_pasted_backtrace_gives_its_frames() {
    let project = Project::with("//= a.c\nvoid inner(void) {}\nvoid outer(void) { inner(); }\n");
    let trace = "Call Trace:\n inner+0x1/0x2\n outer+0x3/0x4\n";
    assert_eq!(project.run_with(&["search", "--json", trace]).fields("line"), ["1", "2"]);
}
