//! Reads the assignments of a makefile, each with the conditionals around it.

use std::fmt;
use std::rc::Rc;

use crate::configuration::PREFIX;
use crate::{Files, joined};

pub(super) struct Makefile {
    pub path: String,
    /// With those of the makefiles that it includes, in the order in which Make reads them.
    pub assignments: Vec<Assignment>,
}

pub(super) struct Assignment {
    pub path: Rc<str>,
    pub line: u32,
    pub name: String,
    /// `=`, `:=`, `+=` or `?=`.
    pub operator: String,
    pub value: String,
    pub guards: Vec<Guard>,
}

/// An `ifdef`, `ifndef`, `ifeq` or `ifneq`, or with `is_else` the failure of one.
#[derive(Clone)]
pub(super) struct Guard {
    pub path: Rc<str>,
    pub line: u32,
    pub keyword: String,
    pub operand: String,
    pub is_else: bool,
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let keyword = match (self.keyword.as_str(), self.is_else) {
            ("ifdef", true) => "ifndef",
            ("ifndef", true) => "ifdef",
            ("ifeq", true) => "ifneq",
            ("ifneq", true) => "ifeq",
            (keyword, _) => keyword,
        };
        write!(f, "{keyword} {}", self.operand)
    }
}

/// No real makefile nests or chains more conditionals, and each assignment copies them.
const MAX_GUARDS: usize = 64;

/// How many makefiles one may bring in, directly or not. This also ends cycles.
const MAX_INCLUDED: usize = 64;

fn guard(text: &str, path: &Rc<str>, line: u32) -> Option<Guard> {
    let (keyword, operand) = text.split_at(text.find([' ', '\t', '('])?);
    let is_guard = matches!(keyword, "ifdef" | "ifndef" | "ifeq" | "ifneq");
    is_guard.then(|| Guard {
        path: path.clone(),
        line,
        keyword: keyword.into(),
        operand: operand.trim().into(),
        is_else: false,
    })
}

struct Parser<'a> {
    files: Files<'a>,
    /// That of the outermost makefile.
    directory: &'a str,
    /// For each open conditional: the arms that have failed, and then the present one.
    open: Vec<Vec<Guard>>,
    assignments: Vec<Assignment>,
    included: usize,
}

impl Parser<'_> {
    /// Reads an included makefile if its path is spelled out and lies below the including one.
    fn include(&mut self, written: &str) {
        let prefixes = ["$(srctree)/", "$(src)/", "$(obj)/", "./"];
        let path = prefixes.iter().fold(written, |path, it| path.strip_prefix(it).unwrap_or(path));
        if !self.directory.is_empty() && self.included < MAX_INCLUDED {
            self.included += 1;
            let own = path.strip_prefix(self.directory).and_then(|it| it.strip_prefix('/'));
            self.read(joined(self.directory, own.unwrap_or(path)).into());
        }
    }

    /// Returns `None` if there is no such file.
    fn read(&mut self, path: Rc<str>) -> Option<()> {
        let text = (self.files)(&path)?;
        let (mut lines, mut is_in_define) = (text.lines().zip(1..), false);
        while let Some((first, line)) = lines.next() {
            let mut whole = first.trim_end().to_owned();
            while whole.ends_with('\\') {
                whole.pop();
                whole += " ";
                whole += lines.next().map_or("", |(next, _)| next.trim());
            }
            let code = whole.split('#').next().unwrap_or_default().trim();
            match code.split_whitespace().next().unwrap_or_default() {
                "define" => is_in_define = true,
                "endef" => is_in_define = false,
                _ if is_in_define => {}
                "endif" => drop(self.open.pop()),
                "else" => {
                    let Some(arms) = self.open.last_mut() else { continue };
                    arms.iter_mut().for_each(|arm| arm.is_else = true);
                    arms.extend(guard(code["else".len()..].trim_start(), &path, line));
                }
                "include" | "-include" if !code.contains('=') => {
                    code.split_whitespace().skip(1).for_each(|it| self.include(it));
                }
                _ if let Some(guard) = guard(code, &path, line) => self.open.push(vec![guard]),
                _ => self.assignments.extend(assignment(code, &path, line).map(|it| Assignment {
                    guards: self.open.iter().flatten().take(MAX_GUARDS).cloned().collect(),
                    ..it
                })),
            }
        }
        Some(())
    }
}

impl Makefile {
    /// Returns `None` if the directory has no such file.
    pub fn read(files: Files, directory: &str, name: &str) -> Option<Makefile> {
        let (path, open, assignments) = (joined(directory, name), Vec::new(), Vec::new());
        let mut parser = Parser { files, directory, open, assignments, included: 0 };
        parser.read(path.as_str().into())?;
        Some(Makefile { path, assignments: parser.assignments })
    }

    /// Drops the conditionals by which Kbuild's top makefile tells how it was called, such as for an
    /// external module. They say nothing about a configuration.
    pub fn without_modes(mut self) -> Makefile {
        if self.is_kbuild() {
            let is_of_configuration =
                |it: &Guard| it.operand.contains(PREFIX) || it.operand.contains("ARCH");
            self.assignments.iter_mut().for_each(|it| it.guards.retain(is_of_configuration));
        }
        self
    }

    pub fn is_kbuild(&self) -> bool {
        let is_built = |it: &Assignment| matches!(it.stem_and_selector(), (stem, Some(_)) if super::BUILT.contains(&stem));
        self.assignments.iter().any(is_built)
    }
}

fn assignment(code: &str, path: &Rc<str>, line: u32) -> Option<Assignment> {
    let mut depth = 0;
    let at = code.find(|it: char| {
        depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
        depth == 0 && matches!(it, '=' | ':')
    })?;
    let value = code[at..].trim_start_matches(':').strip_prefix('=')?;
    let name = code[..at].trim_end_matches(['+', '?']);
    let operator = code[name.len()..code.len() - value.len()].to_owned();
    let name = name.trim().trim_start_matches("export ").trim_start_matches("override ").trim();
    Some(Assignment {
        path: path.clone(),
        line,
        name: name.into(),
        operator,
        value: value.trim().into(),
        guards: Vec::new(),
    })
}

impl Assignment {
    /// Splits `name-y`, `name-m`, `name-objs` or `name-$(OPTION)` at that dash.
    pub fn stem_and_selector(&self) -> (&str, Option<&str>) {
        let fixed = self.name.rsplit_once('-').filter(|(_, it)| matches!(*it, "y" | "m" | "objs"));
        let variable = self.name.find("-$").map(|at| (&self.name[..at], &self.name[at + 1..]));
        variable.or(fixed).map_or((&self.name, None), |(stem, selector)| (stem, Some(selector)))
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.value.contains(&format!("$({variable})"))
            || self.value.contains(&format!("${{{variable}}}"))
    }
}
