//! Names that lead into other projects and into libraries.

use serde_json::json;

use crate::operating::configure;
use crate::project::{Printed, Project};

const RING: &str = "
//= ring/include/ring/ring.h
int ring_push(int item);
#define RING(name) int ring_##name
//= ring/src/ring.c
#include \"ring/ring.h\"
int ring_push(int item) { return item; }
//= app/main.c
#include <ring/ring.h>
RING(size);
int main(void) { return ring_push(ring_size); }
//= toy/toy.c
int ring_push(int item) { return -item; }
int toy(void) { return ring_push(2); }
";

fn projects(fixture: &str) -> Project {
    let project = Project::unindexed(fixture);
    project.run("index --source-root .").succeeds();
    project
}

#[test]
fn a_use_leads_into_the_project_whose_header_is_included() {
    let project = projects(RING);
    assert_eq!(
        project.fields("def app/main.c:3:25", "project path certain"),
        ["ring src/ring.c true"]
    );
    assert_eq!(
        project.fields("refs ring/src/ring.c:2:5 --role call", "project line target/project"),
        ["app 3 ring"]
    );
    assert_eq!(project.fields("refs main.c:3:25 --project app", "project line"), ["app 3"]);
    assert_eq!(
        project.fields("includes app/main.c", "included_project included"),
        ["ring include/ring/ring.h"]
    );
    assert_eq!(
        project.fields("includes ring/include/ring/ring.h --reverse", "project"),
        ["ring", "app"]
    );
    project
        .run("def main.c:3:25 --project app")
        .prints(&["ring/src/ring.c:2:5:int ring_push(int item) { return item; }"]);
    let status = project.run("status").stdout;
    assert!(status.contains("app uses ring, because main.c includes ring/ring.h"), "{status}");
    assert!(status.contains("ring is used by app") && !status.contains("toy uses"), "{status}");
}

#[test]
fn names_that_a_library_makes_follow_its_edits_and_its_removal() {
    let project = projects(RING);
    assert_eq!(project.fields("def ring_size", "project line"), ["app 2"]);
    project.write("ring/include/ring/ring.h", "#define RING(name) int loop_##name\n");
    project.run("index --project ring").succeeds();
    project.run("def ring_size").prints(&[]);
    assert_eq!(project.fields("def loop_size", "project line"), ["app 2"]);
    project.run("verify").succeeds();
    project.run("remove ring").succeeds();
    project.run("def loop_size").prints(&[]);
    project.run("verify").succeeds();
}

#[test]
fn two_projects_that_fit_alike_give_a_guess_until_one_is_named() {
    let project = Project::unindexed(RING);
    project.shell("cp -r ring fork");
    project.run("index --source-root .").succeeds();
    assert_eq!(project.fields("def app/main.c:3:25", "project certain"), ["fork false"]);
    for owner in ["fork", "ring"] {
        let asked = format!("refs {owner}/src/ring.c:2:5 --role call");
        assert_eq!(project.fields(&asked, "project possible"), ["app true"]);
    }
    project.run("index app --uses rign").fails_with("the nearest names are ring");
    project.run("index app --uses ring").succeeds();
    assert_eq!(project.fields("def app/main.c:3:25", "project certain"), ["ring true"]);
    project.run("refs fork/src/ring.c:2:5 --role call").prints(&[]);
}

#[test]
fn projects_may_use_each_other() {
    let project = projects(
        "//= ping/include/ping.h\n#include <pong.h>\nstruct ping { struct pong *next; int up; };\n\
         //= pong/include/pong.h\n#include <ping.h>\nstruct pong { struct ping *next; };\n\
         //= pong/play.c\n#include <pong.h>\nint play(struct pong *p) { return p->next->next->next->up; }\n",
    );
    assert_eq!(
        project.fields("def pong/play.c:2:56", "project symbol certain"),
        ["ping ping::up true"]
    );
}

#[test]
fn the_revision_that_a_manifest_asks_for_is_used() {
    let project = Project::unindexed(
        "//= hash/Cargo.toml\n[package]\nname = 'hash'\nversion = '1.4.0'\n\
         //= hash/src/lib.rs\npub fn digest() {}\n\
         //= tool/Cargo.toml\n[package]\nname = 'tool'\n[dependencies]\nhash = '1'\n",
    );
    project.shell("cd hash && git init -q && git add . && git commit -qm One && git tag old");
    project.write("hash/Cargo.toml", "[package]\nname = 'hash'\nversion = '2.0.0'\n");
    project.run("index hash --rev old").succeeds();
    project.run("index tool").succeeds();
    let status = project.run("status --project tool").stdout;
    assert!(
        status.contains("tool uses hash (at old), because Cargo.toml requires hash ^1\n"),
        "{status}"
    );
}

#[test]
fn installed_headers_are_resolved_into_but_not_searched() {
    let project = Project::unindexed(
        "//= main.c\n#include <stdio.h>\nint main(void) { return puts(\"hi\"); }\n",
    );
    project.write(
        "../root/usr/include/stdio.h",
        "int puts(const char *text);\nint unheard_of(void);\n",
    );
    let mut index = project.command();
    index
        .args(["index", ".", "--with-dependencies"])
        .env("SYMTRAIL_SYSROOT", project.path("../root"));
    Printed::by(&mut index).succeeds();

    project.run("def main.c:2:25").prints(&["usr-include/stdio.h:1:5:int puts(const char *text);"]);
    assert_eq!(project.fields("def puts", "project"), ["usr-include"]);
    project
        .run("refs usr-include/stdio.h:1:5 --role call")
        .prints(&["main.c:2:25:int main(void) { return puts(\"hi\"); }"]);
    project.run("search unheard_of").prints(&[]);
    project.run("grep unheard_of").prints(&[]);
    assert_eq!(project.fields("grep unheard_of --project usr-include", "line"), ["2"]);
}

#[test]
fn a_system_function_leads_to_its_prototype_and_a_name_to_the_usual_version() {
    let project = Project::unindexed(
        "//= main.cpp\n#include <string.h>\nint main() { wipe(0); return relaxed + run() + modern; }\n",
    );
    let header = "void wipe(void *to);
#if _FORTIFY_SOURCE > 0
extern inline void wipe(void *to) { check(to); }
#endif
#if __cplusplus > 201703L
const int relaxed = 0;
#else
enum { relaxed };
#endif
int run();
inline int run() { return 0; }
#ifndef _LIB_USE_NEW_ABI
#define _LIB_USE_NEW_ABI 1
#endif
#if !_LIB_USE_NEW_ABI
const int modern = 0;
#else
const int modern = 1;
#endif
";
    project.write("../root/usr/include/string.h", header);
    let mut index = project.command();
    index
        .args(["index", ".", "--with-dependencies"])
        .env("SYMTRAIL_SYSROOT", project.path("../root"));
    Printed::by(&mut index).succeeds();

    assert_eq!(project.fields("def main.cpp:2:14 --limit 1", "line certain"), ["1 true"]);
    assert_eq!(project.fields("def main.cpp:2:30 --limit 1", "line certain"), ["8 false"]);
    assert_eq!(project.fields("def main.cpp:2:40 --limit 1", "line"), ["11"]);
    assert_eq!(project.fields("def main.cpp:2:48 --limit 1", "line"), ["18"]);
}

#[test]
fn a_hidden_dependency_leaves_no_trace_in_its_users() {
    let answers = |hidden: &str| {
        let project = Project::unindexed(RING);
        if hidden.is_empty() {
            project.shell("rm -r ring");
        }
        // The file must be long enough for its listing to be cached.
        let calls = "int more(void) { return ring_push(ring_size); }\n".repeat(700);
        project.write("app/long.c", format!("#include <ring/ring.h>\n{calls}"));
        let rules = "[[access.rules]]\nprojects = ['app', 'toy']\neveryone = true\n";
        configure(
            &project,
            &format!("source_root = 'tree'\n[access]\nuser_header = 'X-User'\n{rules}{hidden}"),
        );
        project.run("index --config ../symtrail.toml").succeeds();
        let server = project.serve("--config ../symtrail.toml --read-only");
        let ask = |who: &[(&str, &str)]| {
            let headers = [who, &[("content-type", "application/json")]].concat();
            let questions = [
                ("symbols", json!({ "path": "app/main.c" })),
                ("definitions", json!({ "target": "ring_size" })),
                ("references", json!({ "target": "app/main.c:3:25", "limit": 5 })),
                ("includes", json!({ "path": "app/main.c" })),
                ("search", json!({ "query": "defs:ring_size" })),
                ("dependencies", json!({})),
            ];
            let posts = questions.map(|(name, body)| {
                server.request("POST", &format!("/api/v2/{name}"), &headers, &body.to_string()).body
            });
            let page = server.request("GET", "/xref/app/long.c", who, "").body;
            (posts, page.contains("/xref/ring/"))
        };
        // The privileged reader comes first, and fills every cache.
        (ask(&[("X-User", "ann")]), ask(&[]))
    };
    let (privileged, public) = answers("[[access.rules]]\nprojects = ['ring']\nusers = ['ann']\n");
    let (_, never_had) = answers("");
    assert_eq!(public, never_had);
    assert!(
        privileged.1 && privileged.0.iter().zip(&public.0).all(|(seen, hidden)| seen != hidden)
    );
}

#[test]
fn a_name_of_the_system_leads_where_a_compiler_goes_or_says_that_it_has_two_definitions() {
    let project = projects(
        "
//= system/usr/include/stdio.h
extern int stderr;
#define stderr stderr
//= system/usr/include/c++/12/limits
// -*- C++ -*-
template<typename T> struct limits { static T max(); };
template<> struct limits<int> { static int max(); };
struct thread { void detach(); };
#ifdef _WIN32
inline void thread::detach() {}
#endif
//= app/main.cpp
#include <stdio.h>
#include <limits>
int a = stderr;
int b = limits<int>::max();
int c = limits<char>::max();
void d(thread t) { t.detach(); }
",
    );
    let names = project.fields("symbols app/main.cpp", "name target/line certain");
    for wanted in ["stderr 1 false", "limits 3 true", "limits 2 true", "detach 4 true"] {
        assert!(names.contains(&wanted.to_owned()), "{wanted} is not among {names:?}");
    }
}
