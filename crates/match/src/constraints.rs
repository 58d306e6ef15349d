//! Keeps the matches whose variables have a given type or name a given symbol, which takes resolving their names.

use symtrail_api::{Error, Result};
use symtrail_facts::text::Span;
use symtrail_navigate::{Selection, select};
use symtrail_semantics::{OpenFile, Opened};
use symtrail_snapshot::{File, View};

use crate::Match;
use crate::pattern::{Found, Pattern};
use crate::types::has_type;

pub struct Constraints<'a> {
    /// Each variable with the symbols that it may name.
    symbols: Vec<(&'a str, Vec<Selection<'a>>)>,
    /// Each variable with the type that it must have.
    types: Vec<(&'a str, &'a str)>,
}

/// Whether a match meets a constraint. Of several constraints, the least verdict counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Fails,
    /// Nothing is known of the variable, so the match is left out, and counted in a note.
    Unknown,
    Guessed,
    Holds,
}

impl<'a> Constraints<'a> {
    pub fn new(question: &'a Match, view: &'a View, pattern: &Pattern) -> Result<Constraints<'a>> {
        let variables = pattern.variables();
        let checked = |written: &'a String| {
            let name = written.trim_start_matches('$');
            match variables.iter().any(|it| !it.is_list && it.name.as_deref() == Some(name)) {
                true => Ok(name),
                false => Err(Error::BadRequest(format!("the pattern has no variable ${name}"))),
            }
        };
        let mut symbols = Vec::new();
        for (variable, target) in &question.is {
            symbols.push((checked(variable)?, select(view, target)?));
        }
        let types = question.types.iter().map(|(variable, ty)| Ok((checked(variable)?, ty.trim())));
        Ok(Constraints { symbols, types: types.collect::<Result<_>>()? })
    }

    /// Returns a verdict for each match of a file.
    pub fn judge(&self, file: &File, matches: &[Found]) -> Result<Vec<Verdict>> {
        if matches.is_empty() || self.symbols.is_empty() && self.types.is_empty() {
            return Ok(vec![Verdict::Holds; matches.len()]);
        }
        let opened = &file.open()?;
        let verdicts = matches.iter().map(|found| {
            let symbols = self
                .symbols
                .iter()
                .map(|(name, all)| names_symbol(opened, capture(found, name), all));
            let types =
                self.types.iter().map(|(name, ty)| has_type(opened, capture(found, name), ty));
            symbols.chain(types).min().unwrap_or(Verdict::Holds)
        });
        Ok(verdicts.collect())
    }
}

fn capture(found: &Found, variable: &str) -> Span {
    let own = found.captures.iter().find(|(name, _)| name == variable);
    own.map(|(_, span)| *span).unwrap_or_default()
}

/// The occurrence that some code stands for: its only name, or the last of `a->b`, `a.b` or `a::b`.
pub fn final_name(opened: &Opened, code: Span) -> Option<usize> {
    let index = opened.analysis.occurrence_at(code.end.checked_sub(1)?)?;
    let name = opened.analysis.occurrences[index].span;
    let before = opened.text.get(code.start as usize..name.start as usize)?.trim_end();
    let is_member = ["->", ".", "::"].iter().any(|separator| before.ends_with(separator));
    let is_tag = matches!(before, "struct" | "union" | "enum" | "class");
    // In `*a.b` and `x + a.b`, the code is more than the member.
    let mut depth = 0;
    let has_operator = before.replace("->", ".").chars().any(|c| {
        depth += i32::from("([<".contains(c)) - i32::from(")]>".contains(c));
        depth == 0 && "+-*/%&|^!~=".contains(c)
    });
    (before.is_empty() || is_tag || is_member && !has_operator).then_some(index)
}

fn names_symbol(opened: &Opened, code: Span, selections: &[Selection]) -> Verdict {
    let Some(index) = final_name(opened, code) else { return Verdict::Fails };
    let mut namesakes = selections.iter().filter(|it| it.name == opened.name(index)).peekable();
    let Some(first) = namesakes.peek() else { return Verdict::Fails };
    if first.is_plain() {
        return Verdict::Holds;
    }
    match opened.resolve(&[index]).pop().and_then(|meaning| meaning.resolution) {
        None => Verdict::Unknown,
        Some(resolution) => {
            match (namesakes.any(|it| it.holds(&resolution)), resolution.symbol_is_certain) {
                (true, true) => Verdict::Holds,
                (true, false) => Verdict::Guessed,
                (false, true) => Verdict::Fails,
                (false, false) => Verdict::Unknown,
            }
        }
    }
}
