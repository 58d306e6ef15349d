//! An answer that is cut, or that is a guess, says so; and a long line costs no more than its page.

use std::ops::ControlFlow;
use std::sync::Arc;

use symtrail_engine::navigate::References;
use symtrail_engine::{Coverage, Engine, Page};
use symtrail_store::embedded::EmbeddedStore;

use crate::project::Project;

fn calls(count: usize, separator: &str) -> Project {
    Project::with(&format!(
        "//= a.c\nvoid f(void);\nvoid g(void) {{ {} }}\n",
        format!("f();{separator}").repeat(count)
    ))
}

#[test]
fn an_answer_that_its_reader_breaks_off_is_not_complete() {
    let project = calls(100, "\n");
    let view =
        Engine::new(Arc::new(EmbeddedStore::new(project.path("../index")))).view_all().unwrap();
    let (question, mut taken) = (References { target: "f".into(), ..References::default() }, 0);
    let mut take_ten = |_| {
        taken += 1;
        if taken < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(view.ask(&question, &mut take_ten).unwrap().coverage, Coverage::Capped);
    view.budget.cancel();
    assert_eq!(view.collect(&question).unwrap().1.coverage, Coverage::TimedOut);
}

#[test]
fn a_page_of_references_copies_a_long_line_only_for_its_own_records() {
    // A copy of the line for each call would take 40 GB.
    let project = calls(100_000, "");
    let script =
        format!("ulimit -d 2000000; {} refs f --limit 5 --json", env!("CARGO_BIN_EXE_symtrail"));
    assert_eq!(project.shell(&script).fields("line"), ["1", "2", "2", "2", "2"]);
    let view =
        Engine::new(Arc::new(EmbeddedStore::new(project.path("../index")))).view_all().unwrap();
    let page = Page { offset: 99_999, limit: Some(5) };
    let (last, summary) =
        view.collect(&References { target: "f".into(), page, ..References::default() }).unwrap();
    assert_eq!((last.len(), summary.total), (2, Some(100_001)));
}

#[test]
fn the_namesakes_of_an_unresolved_name_are_guesses() {
    let project =
        Project::with("//= a.c\nint f(void) { return missing; }\n//= b.py\nmissing = 1\n");
    assert_eq!(project.fields("def a.c:1:22", "path certain"), ["b.py false"]);
    assert_eq!(project.fields("def missing", "path certain"), ["b.py true"]);
    assert!(project.run("describe a.c:1:22").stdout.contains("(b.py:1, a guess)"));
    assert!(!project.run("describe missing").stdout.contains("guess"));
}

#[test]
fn an_answer_of_the_api_that_the_deadline_cuts_while_resolving_keeps_its_summary() {
    let project = calls(10, "\n");
    let server = project.serve("--read-only");
    for (question, body) in [
        ("symbols", serde_json::json!({ "path": "a.c", "timeout_ms": 0 })),
        ("describe", serde_json::json!({ "target": "g", "timeout_ms": 0 })),
    ] {
        let answer = server.post(&format!("/api/v2/{question}"), &body).json();
        assert_eq!(answer["summary"]["coverage"], "timed_out", "{question}: {answer}");
    }
}
