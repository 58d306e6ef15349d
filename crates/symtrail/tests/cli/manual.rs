//! The README and the manual say what the binary does.

use std::path::{Path, PathBuf};

use crate::project::{Printed, Project};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let entries =
        [repository(), repository().join("docs")].into_iter().flat_map(|it| it.read_dir().unwrap());
    let paths = entries
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn code_blocks(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").skip(1).step_by(2)
}

#[test]
fn a_session_on_the_example_prints_what_it_shows() {
    let (project, mut count) = (Project::unindexed(""), 0);
    project.run_with(&["index", repository().join("examples/shop").to_str().unwrap()]).succeeds();
    for (_, page) in pages() {
        let sessions =
            code_blocks(&page).filter(|it| it.starts_with("console\n$ cd examples/shop"));
        for step in sessions.flat_map(|session| session.split("\n$ symtrail ").skip(1)) {
            let (arguments, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = Printed::by(
                project.command().args(shlex::split(arguments).unwrap()).arg("--pretty"),
            );
            assert_eq!(printed.succeeds().stdout.trim_end(), shown.trim_end(), "{arguments}");
            count += 1;
        }
    }
    assert!(count >= 3);
}

/// With `--help` at its end, a command checks its flags and does nothing.
#[test]
fn every_command_that_is_shown_has_the_flags_that_it_uses() {
    let (project, mut count) = (Project::unindexed(""), 0);
    for (path, page) in pages() {
        for line in code_blocks(&page).flat_map(str::lines) {
            let Some(arguments) = line.trim_start_matches("$ ").strip_prefix("symtrail ") else {
                continue;
            };
            let words = shlex::split(arguments.trim_end_matches('\\')).expect(line);
            let own = words
                .into_iter()
                .take_while(|it| !["|", ">", "<", "&", "&&", "--"].contains(&it.as_str()));
            let printed = Printed::by(project.command().args(own).arg("--help"));
            assert_eq!(printed.status, 0, "{}: {line}: {}", path.display(), printed.stderr);
            count += 1;
        }
    }
    assert!(count >= 20);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(
                path.with_file_name(link).exists() || link.is_empty(),
                "{}: {link}",
                path.display()
            );
        }
    }
}
