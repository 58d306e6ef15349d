//! Definitions from Universal Ctags, for the languages that only the lexer reads.
//!
//! Ctags sees a copy of one file in an empty directory and reads no option files, so nothing in a
//! source tree can configure it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use symtrail_facts::text::LineIndex;
use symtrail_facts::{Analysis, Binding, Depth, Kind, Language};

use crate::analysis_builder::AnalysisBuilder;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Ctags {
    program: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum CtagsError {
    #[error("cannot run {program}: {source}; install Universal Ctags or turn it off")]
    Run { program: PathBuf, source: io::Error },
    #[error("{program} is not Universal Ctags with JSON output; install that or turn it off")]
    Unsuitable { program: PathBuf },
    #[error("Ctags failed on it ({0}), so it has no definitions")]
    Failed(std::process::ExitStatus),
    #[error("Ctags took more than {} seconds on it, so it has no definitions", TIMEOUT.as_secs())]
    TooSlow,
}

#[derive(Deserialize)]
struct Tag {
    name: String,
    line: u32,
    kind: String,
    #[serde(default)]
    scope: String,
}

impl Ctags {
    /// Checks the program, which is a path or a name to find in `PATH`.
    pub fn new(program: &Path) -> Result<Ctags, CtagsError> {
        // It will run in another directory.
        let is_path = program.components().count() > 1;
        let absolute = std::path::absolute(program).ok().filter(|_| is_path);
        let ctags = Ctags { program: absolute.unwrap_or_else(|| program.to_owned()) };
        match ctags.run(&["--version"], "") {
            Ok(version) if version.contains("Universal Ctags") && version.contains("+json") => {
                Ok(ctags)
            }
            Err(error @ CtagsError::Run { .. }) => Err(error),
            _ => Err(CtagsError::Unsuitable { program: ctags.program }),
        }
    }

    /// Whether [`Ctags::define`] has anything to add for a language.
    pub fn knows(language: Language) -> bool {
        parser(language).is_some()
    }

    /// Adds the definitions in a text to its analysis. After an error the analysis is unchanged.
    pub fn define(
        &self,
        text: &str,
        language: Language,
        analysis: &mut Analysis,
    ) -> Result<(), CtagsError> {
        let Some(parser) = parser(language) else { return Ok(()) };
        let language = format!("--language-force={parser}");
        let arguments = [
            "--output-format=json",
            "--fields=NnKs",
            "--excmd=number",
            "--sort=no",
            &language,
            "-f",
            "-",
            "input",
        ];
        let output = self.run(&arguments, text)?;

        let lines = LineIndex::new(text);
        let mut builder =
            AnalysisBuilder { text, depth: Depth::Index, analysis: std::mem::take(analysis) };
        let mut places = FxHashMap::default();
        for index in (0..builder.count()).rev() {
            let line = lines.position(builder.span(index).start).line;
            places.insert((line, builder.word(index).to_lowercase()), index);
        }
        for tag in output.lines().filter_map(|line| serde_json::from_str::<Tag>(line).ok()) {
            // Some parsers give `package::name` or `.class`, where the lexer has the last word.
            let last = tag.name.rsplit([':', '.', '#']).next().unwrap_or_default();
            let place = |name: &str| places.get(&(tag.line, name.to_lowercase())).copied();
            if let Some(index) = place(&tag.name).or_else(|| place(last))
                && builder.analysis.occurrences[index].binding == Binding::Free
            {
                builder.define(index, kind(&tag.kind)).container = tag.scope.into();
            }
        }
        *analysis = builder.finish();
        Ok(())
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<String, CtagsError> {
        let cannot_run = |source| CtagsError::Run { program: self.program.clone(), source };
        let directory = tempfile::tempdir().map_err(cannot_run)?;
        std::fs::write(directory.path().join("input"), input).map_err(cannot_run)?;
        let mut child = Command::new(&self.program)
            .args(["--quiet", "--options=NONE"])
            .args(arguments)
            .current_dir(directory.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(cannot_run)?;
        let (sender, receiver) = mpsc::channel();
        if let Some(mut stdout) = child.stdout.take() {
            std::thread::spawn(move || {
                let mut output = Vec::new();
                sender.send(stdout.read_to_end(&mut output).map(|_| output))
            });
        }
        let Ok(output) = receiver.recv_timeout(TIMEOUT) else {
            child.kill().and_then(|()| child.wait()).map_err(cannot_run)?;
            return Err(CtagsError::TooSlow);
        };
        match child.wait().map_err(cannot_run)? {
            status if !status.success() => Err(CtagsError::Failed(status)),
            _ => Ok(String::from_utf8_lossy(&output.map_err(cannot_run)?).into_owned()),
        }
    }
}

/// Ctags' name for a language. The keys of data files are left out: they define nothing.
fn parser(language: Language) -> Option<&'static str> {
    use Language::*;
    Some(match language {
        Ada => "Ada",
        Awk => "Awk",
        Clojure => "Clojure",
        Cobol => "Cobol",
        Css => "CSS",
        Eiffel => "Eiffel",
        Erlang => "Erlang",
        Fortran | FixedFortran => "Fortran",
        Haskell => "Haskell",
        LinkerScript => "LdScript",
        Lisp => "Lisp",
        OCaml => "OCaml",
        Pascal => "Pascal",
        PowerShell => "PowerShell",
        R => "R",
        Sql | PlSql => "SQL",
        Tcl => "Tcl",
        Terraform => "Terraform",
        Verilog => "SystemVerilog",
        VisualBasic => "Basic",
        _ => return None,
    })
}

fn kind(name: &str) -> Kind {
    match name {
        "subroutine" | "subprogram" | "subprogspec" | "procedure" | "task" | "entry"
        | "feature" | "paragraph" | "program" | "trigger" => Kind::Function,
        "type" | "subtype" => Kind::Typedef,
        "table" | "view" | "record" => Kind::Struct,
        "package" | "packspec" => Kind::Module,
        "component" | "column" | "member" | "port" => Kind::Field,
        "literal" | "constructor" | "Constructor" => Kind::Enumerator,
        _ => Kind::from_name(name).filter(|kind| !kind.is_local()).unwrap_or(Kind::Variable),
    }
}
