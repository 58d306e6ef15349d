//! Tests against real repositories, made with `git`, `hg` and `svn`.

mod against_git;
mod diff;
mod git;
mod other_systems;
mod untrusted;

use std::path::{Path, PathBuf};
use std::process::Command;

use symtrail_vcs::{CommitId, History, RepoPath, collect};

/// A temporary directory, with scripts run in its subdirectory `tree`.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn with(script: &str) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.tree()).unwrap();
        sandbox.run(script);
        sandbox
    }

    fn top(&self) -> &Path {
        self.0.path()
    }

    fn tree(&self) -> PathBuf {
        self.top().join("tree")
    }

    fn run(&self, script: &str) -> String {
        let output = Command::new("bash")
            .args(["-euc", script])
            .current_dir(self.tree())
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "Åsa")))
            .envs(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "a@example.org")))
            .envs([("HGUSER", "Åsa <a@example.org>"), ("HGRCPATH", ""), ("LC_ALL", "C.UTF-8")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn open(&self) -> (Box<dyn History>, CommitId) {
        let history = symtrail_vcs::open(&self.tree()).unwrap();
        let head = history.head().unwrap().unwrap();
        (history, head)
    }

    fn log(&self, file: &str) -> Vec<String> {
        let (history, head) = self.open();
        summaries(collect(|visit| history.log(&path(file), &head, visit)).unwrap())
    }

    fn blame(&self, file: &str) -> Vec<String> {
        let (history, head) = self.open();
        let blame = history.blame(&path(file), &head).unwrap();
        blame.lines.iter().map(|line| blame.origins[line.origin].summary.clone()).collect()
    }
}

fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

fn summaries(commits: Vec<symtrail_vcs::Commit>) -> Vec<String> {
    commits.iter().map(|commit| commit.summary().to_owned()).collect()
}
