//! Functions, macros, variables, options and targets of CMake.

use std::ops::Range;

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind, Role};

use super::Locals;
use crate::analysis_builder::{AnalysisBuilder, line_end};

const CONTROL: &[&str] = &[
    "break",
    "continue",
    "else",
    "elseif",
    "endforeach",
    "endfunction",
    "endif",
    "endmacro",
    "endwhile",
    "foreach",
    "function",
    "if",
    "macro",
    "return",
    "while",
];

/// A function or macro whose end has not been read yet.
struct Body<'a> {
    name: usize,
    start: usize,
    locals: Locals<'a>,
    /// A macro sets its caller's variables.
    has_own_variables: bool,
}

pub fn read(sheet: &mut AnalysisBuilder<'_>) {
    let is_command = |&it: &usize| sheet.after(it).starts_with('(') && sheet.starts_line(it);
    let commands: Vec<usize> = (0..sheet.count()).filter(is_command).collect();
    let mut bodies = Vec::new();
    let mut control = FxHashSet::default();
    for (number, &command) in commands.iter().enumerate() {
        let arguments = command + 1..commands.get(number + 1).copied().unwrap_or(sheet.count());
        let word = sheet.word(command).to_ascii_lowercase();
        sheet.analysis.occurrences[command].role = Role::Call;
        if CONTROL.contains(&word.as_str()) {
            control.insert(sheet.span(command).start);
        }
        read_command(sheet, &word, command, arguments, &mut bodies);
    }
    sheet.reclassify(Class::Keyword, |occurrence| control.contains(&occurrence.span.start));
}

fn read_command<'a>(
    sheet: &mut AnalysisBuilder<'a>,
    word: &str,
    command: usize,
    arguments: Range<usize>,
    bodies: &mut Vec<Body<'a>>,
) {
    if let Some(body) = bodies.last() {
        arguments.clone().for_each(|argument| body.locals.bind(sheet, argument));
    }
    let start = sheet.span(command).start as usize;
    if matches!(word, "endfunction" | "endmacro")
        && let Some(body) = bodies.pop()
    {
        sheet.function(body.name, Span::new(body.start, line_end(sheet.text, start)));
    }
    // Only a first argument that is spelled out is a name: not `${prefix}_x`, nor `x_${suffix}`.
    let name = arguments.start;
    let ends = |c: char| c.is_whitespace() || c == ')';
    if arguments.is_empty()
        || sheet.gap(command).is_none_or(|gap| gap.trim() != "(")
        || !sheet.text[sheet.span(name).end as usize..].starts_with(ends)
    {
        return;
    }
    let escapes = || arguments.clone().any(|it| matches!(sheet.word(it), "CACHE" | "PARENT_SCOPE"));
    let kind = match (word, bodies.last_mut()) {
        ("function" | "macro", _) => {
            let mut locals = Locals::default();
            arguments.skip(1).for_each(|it| locals.define(sheet, it, Kind::Argument));
            bodies.push(Body { name, start, locals, has_own_variables: word == "function" });
            if word == "function" { Kind::Function } else { Kind::Macro }
        }
        ("foreach", Some(body)) => return body.locals.define(sheet, name, Kind::Local),
        ("set", Some(body)) if body.has_own_variables && !escapes() => {
            return body.locals.define(sheet, name, Kind::Local);
        }
        ("set", _) => Kind::Variable,
        ("option" | "cmake_dependent_option", _) => Kind::Config,
        ("project", _) => Kind::Module,
        _ if adds_target(word) => Kind::Target,
        _ => return,
    };
    sheet.define(name, kind);
}

/// Projects wrap `add_library` and its kin in commands that keep the first and last word.
fn adds_target(command: &str) -> bool {
    command.starts_with("add_")
        && ["_library", "_executable", "_target", "_tool"].iter().any(|end| command.ends_with(end))
}
