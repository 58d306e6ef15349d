//! A tree with an index beside it, and what a command prints about it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    scratch: TempDir,
}

#[derive(Debug)]
pub struct Printed {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// An indexed tree. Each file of the fixture starts with a line `//= PATH`.
    pub fn with(fixture: &str) -> Project {
        let project = Project::unindexed(fixture);
        project.index();
        project
    }

    pub fn unindexed(fixture: &str) -> Project {
        let project = Project { scratch: TempDir::new().unwrap() };
        std::fs::create_dir(project.path("")).unwrap();
        for file in fixture.split("//= ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap();
            project.write(path, text);
        }
        project
    }

    /// In the tree, which is called `tree`. The index is `../index`.
    pub fn path(&self, path: &str) -> PathBuf {
        let root = self.scratch.path().canonicalize().unwrap();
        path.strip_prefix("../").map_or_else(|| root.join("tree").join(path), |it| root.join(it))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), contents).unwrap();
    }

    /// Any program, run in the tree and kept from the settings of whoever runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let foreign = |name: &String| name.starts_with("GIT_") || name.starts_with("SYMTRAIL_");
        for name in std::env::vars().map(|(name, _)| name).filter(foreign) {
            command.env_remove(name);
        }
        command.current_dir(self.path("")).env("SYMTRAIL_INDEX", self.path("../index"));
        command.env("HOME", self.path("../home")).env("XDG_CACHE_HOME", self.path("../cache"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env_remove("XDG_CONFIG_HOME");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Tester");
            command.env(format!("GIT_{role}_EMAIL"), "tester@example.invalid");
        }
        command
    }

    pub fn command(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_symtrail"))
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> Printed {
        Printed::by(self.program("sh").args(["-ec", script])).succeeds()
    }

    /// The arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Printed {
        self.run_with(&arguments.split_whitespace().collect::<Vec<_>>())
    }

    pub fn run_with(&self, arguments: &[&str]) -> Printed {
        Printed::by(self.command().args(arguments))
    }

    #[track_caller]
    pub fn index(&self) -> Printed {
        self.run("index .").succeeds()
    }

    /// Some fields of each record that a command prints with `--json`, joined by spaces.
    #[track_caller]
    pub fn fields(&self, arguments: &str, names: &str) -> Vec<String> {
        self.run(&format!("{arguments} --json")).fields(names)
    }
}

impl Printed {
    pub fn by(command: &mut Command) -> Printed {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().unwrap_or(-1);
        Printed { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> Printed {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, lines: &[&str]) -> Printed {
        assert_eq!(self.stdout.lines().collect::<Vec<_>>(), lines, "{}", self.stderr);
        assert_eq!(self.status, i32::from(lines.is_empty()), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, part: &str) {
        assert!(self.status == 2 && self.stderr.contains(part), "{self:?}");
    }

    #[track_caller]
    pub fn records(&self) -> Vec<Value> {
        assert!(self.status < 2, "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A name such as `target/line` reaches into an object.
    #[track_caller]
    pub fn fields(&self, names: &str) -> Vec<String> {
        let field = |record: &Value, name: &str| match record.pointer(&format!("/{name}")) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) | None => "-".to_owned(),
            Some(value) => value.to_string(),
        };
        let row = |it: &Value| itertools::join(names.split(' ').map(|name| field(it, name)), " ");
        self.records().iter().map(row).collect()
    }
}
