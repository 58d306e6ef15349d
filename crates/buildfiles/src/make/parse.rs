//! Reads the assignments of a makefile, each with the conditionals around it.

use std::fmt;

use crate::configuration::PREFIX;

pub(super) struct Makefile {
    pub path: String,
    pub assignments: Vec<Assignment>,
}

pub(super) struct Assignment {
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

fn guard(text: &str, line: u32) -> Option<Guard> {
    let (keyword, operand) = text.split_at(text.find([' ', '\t', '('])?);
    let is_guard = matches!(keyword, "ifdef" | "ifndef" | "ifeq" | "ifneq");
    is_guard.then(|| Guard {
        line,
        keyword: keyword.into(),
        operand: operand.trim().into(),
        is_else: false,
    })
}

impl Makefile {
    pub fn parse(text: &str, path: String) -> Makefile {
        // For each open conditional: the arms that have failed, and then the present one.
        let (mut open, mut assignments) = (Vec::<Vec<Guard>>::new(), Vec::new());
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
                "endif" => drop(open.pop()),
                "else" => {
                    let Some(arms) = open.last_mut() else { continue };
                    arms.iter_mut().for_each(|arm| arm.is_else = true);
                    arms.extend(guard(code["else".len()..].trim_start(), line));
                }
                _ if let Some(guard) = guard(code, line) => open.push(vec![guard]),
                _ => assignments.extend(assignment(code, line).map(|it| Assignment {
                    guards: open.iter().flatten().take(MAX_GUARDS).cloned().collect(),
                    ..it
                })),
            }
        }
        Makefile { path, assignments }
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

fn assignment(code: &str, line: u32) -> Option<Assignment> {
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
