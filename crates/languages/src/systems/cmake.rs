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

pub fn read(builder: &mut AnalysisBuilder<'_>) {
    let is_command = |&it: &usize| builder.after(it).starts_with('(') && builder.starts_line(it);
    let commands: Vec<usize> = (0..builder.count()).filter(is_command).collect();
    let mut bodies = Vec::new();
    let mut control = FxHashSet::default();
    for (number, &command) in commands.iter().enumerate() {
        let arguments = command + 1..commands.get(number + 1).copied().unwrap_or(builder.count());
        let word = builder.word(command).to_ascii_lowercase();
        builder.analysis.occurrences[command].role = Role::Call;
        if CONTROL.contains(&word.as_str()) {
            control.insert(builder.span(command).start);
        }
        read_command(builder, &word, command, arguments, &mut bodies);
    }
    builder.reclassify(Class::Keyword, |occurrence| control.contains(&occurrence.span.start));
}

fn read_command<'a>(
    builder: &mut AnalysisBuilder<'a>,
    word: &str,
    command: usize,
    arguments: Range<usize>,
    bodies: &mut Vec<Body<'a>>,
) {
    if let Some(body) = bodies.last() {
        arguments.clone().for_each(|argument| body.locals.bind(builder, argument));
    }
    let start = builder.span(command).start as usize;
    if matches!(word, "endfunction" | "endmacro")
        && let Some(body) = bodies.pop()
    {
        builder.function(body.name, Span::new(body.start, line_end(builder.text, start)));
    }
    // Only a first argument that is spelled out is a name: not `${prefix}_x`, nor `x_${suffix}`.
    let name = arguments.start;
    let ends = |c: char| c.is_whitespace() || c == ')';
    if arguments.is_empty()
        || builder.gap(command).is_none_or(|gap| gap.trim() != "(")
        || !builder.text[builder.span(name).end as usize..].starts_with(ends)
    {
        return;
    }
    let escapes =
        || arguments.clone().any(|it| matches!(builder.word(it), "CACHE" | "PARENT_SCOPE"));
    let kind = match (word, bodies.last_mut()) {
        ("function" | "macro", _) => {
            let mut locals = Locals::default();
            arguments.skip(1).for_each(|it| locals.define(builder, it, Kind::Argument));
            bodies.push(Body { name, start, locals, has_own_variables: word == "function" });
            if word == "function" { Kind::Function } else { Kind::Macro }
        }
        ("foreach", Some(body)) => return body.locals.define(builder, name, Kind::Local),
        ("set", Some(body)) if body.has_own_variables && !escapes() => {
            return body.locals.define(builder, name, Kind::Local);
        }
        ("set", _) => Kind::Variable,
        ("option" | "cmake_dependent_option", _) => Kind::Config,
        ("project", _) => Kind::Module,
        _ if adds_target(word) => Kind::Target,
        _ => return,
    };
    builder.define(name, kind);
}

/// Projects wrap `add_library` and similar commands in their own,
/// whose names keep the first and last word.
fn adds_target(command: &str) -> bool {
    command.starts_with("add_")
        && ["_library", "_executable", "_target", "_tool"].iter().any(|end| command.ends_with(end))
}
