//! Finds the commands of CMake that name a file or its directories, with the `if`s around them.

use symtrail_preprocessor::conditions::{Operand, evaluate_operands};

use crate::{Configuration, Files, Requirement, Route, around, joined};

/// No real script nests or chains more conditions, and each match copies them.
const MAX_CONDITIONS: usize = 64;
const MAX_ROUTES: usize = 16;

struct Command {
    name: String,
    line: u32,
    /// Each with its line. Parentheses within them are arguments too.
    arguments: Vec<(String, u32)>,
}

fn commands(text: &str) -> Vec<Command> {
    let (mut found, mut word) = (Vec::<Command>::new(), String::new());
    let (mut depth, mut line, mut name) = (0_u32, 1, String::new());
    let mut characters = text.chars().chain(['\n']).peekable();
    while let Some(next) = characters.next() {
        if !next.is_whitespace() && !matches!(next, '(' | ')' | '#' | '"') {
            word.push(next);
            continue;
        }
        let start = line;
        if next == '"' {
            while let Some(inner) = characters.next().filter(|it| *it != '"') {
                line += u32::from(inner == '\n');
                word.extend(if inner == '\\' { characters.next() } else { Some(inner) });
            }
        }
        match found.last_mut().filter(|_| depth > 0) {
            _ if word.is_empty() => {}
            Some(command) => command.arguments.push((std::mem::take(&mut word), start)),
            None => name = std::mem::take(&mut word).to_ascii_lowercase(),
        }
        match (next, found.last_mut()) {
            ('(', _) if depth == 0 => {
                found.push(Command { name: name.clone(), line, arguments: Vec::new() })
            }
            ('(' | ')', Some(command)) if depth > u32::from(next == ')') => {
                command.arguments.push((next.into(), line))
            }
            ('#', _) => while characters.next_if(|it| *it != '\n').is_some() {},
            _ => {}
        }
        depth = (depth + u32::from(next == '(')).saturating_sub(u32::from(next == ')'));
        line += u32::from(next == '\n');
    }
    found
}

/// Only variables that stand alone and the logical operators are evaluated.
fn holds(condition: &str, configuration: &Configuration) -> Option<bool> {
    let translated = condition.split(' ').map(|word| match word {
        "NOT" => Some("!"),
        "AND" => Some("&&"),
        "OR" => Some("||"),
        "DEFINED" => Some("defined"),
        "(" | ")" => Some(word),
        _ if word.starts_with("VERSION_") || word.starts_with("STR") => None,
        "EQUAL" | "LESS" | "GREATER" | "MATCHES" | "IN_LIST" | "EXISTS" | "TARGET" | "COMMAND" => {
            None
        }
        _ => Some(word.trim_start_matches("${").trim_end_matches('}')),
    });
    let is_true = |value: &str| {
        !matches!(
            &*value.to_ascii_uppercase(),
            "" | "0" | "OFF" | "NO" | "FALSE" | "N" | "IGNORE" | "NOTFOUND"
        )
    };
    evaluate_operands(
        &translated.collect::<Option<Vec<_>>>()?.join(" "),
        &|operand| match operand {
            Operand::Defined(name) => configuration.value(name).map(|_| 1),
            Operand::Name("ON" | "TRUE") => Some(1),
            Operand::Name("OFF" | "FALSE") => Some(0),
            Operand::Name(name) => configuration.value(name).map(|it| is_true(it).into()),
            Operand::Call { .. } => None,
        },
    )
}

/// The ways in which a source file is built. With none, no script names it.
pub fn routes(files: Files, configuration: &Configuration, path: &str) -> Vec<Route> {
    routes_to(files, configuration, path, false)
}

fn routes_to(
    files: Files,
    configuration: &Configuration,
    path: &str,
    is_directory: bool,
) -> Vec<Route> {
    let mut routes = Vec::new();
    for (directory, rest) in around(path) {
        let script = joined(directory, "CMakeLists.txt");
        let Some(text) = files(&script) else { continue };
        let requirement = |line, condition: String| {
            let holds =
                if condition.is_empty() { Some(true) } else { holds(&condition, configuration) };
            Requirement { path: script.clone(), line, condition, holds }
        };
        let (mut open, mut found) = (Vec::<Vec<(u32, String, bool)>>::new(), Vec::new());
        for command in commands(&text) {
            let condition = command
                .arguments
                .iter()
                .map(|(word, _)| word.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            match (command.name.as_str(), open.last_mut()) {
                ("if", _) => open.push(vec![(command.line, condition, false)]),
                ("elseif" | "else", Some(arms)) => {
                    arms.iter_mut().for_each(|arm| arm.2 = true);
                    arms.extend((command.name == "elseif").then_some((
                        command.line,
                        condition,
                        false,
                    )));
                }
                ("endif", _) => drop(open.pop()),
                (name, _)
                    if is_directory != name.contains("subdirectory")
                        || name.ends_with("properties") => {}
                _ => {
                    // A variable before the path is taken for the script's own directory.
                    let is_it = |word: &str| {
                        word.rsplit("}/")
                            .next()
                            .is_some_and(|it| it.trim_start_matches("./") == rest)
                    };
                    let Some((_, line)) = command.arguments.iter().find(|(word, _)| is_it(word))
                    else {
                        continue;
                    };
                    let conditions = open.iter().flatten().take(MAX_CONDITIONS).map(
                        |(line, condition, has_failed)| {
                            requirement(
                                *line,
                                if *has_failed {
                                    format!("NOT ( {condition} )")
                                } else {
                                    condition.clone()
                                },
                            )
                        },
                    );
                    found.push(
                        conditions.chain([requirement(*line, String::new())]).collect::<Route>(),
                    );
                }
            }
        }
        if !found.is_empty() {
            let mut outer = if directory.is_empty() {
                Vec::new()
            } else {
                routes_to(files, configuration, directory, true)
            };
            outer.extend(outer.is_empty().then(Route::new));
            routes.extend(
                found
                    .iter()
                    .flat_map(|inner| outer.iter().map(move |outer| [&outer[..], inner].concat()))
                    .take(MAX_ROUTES),
            );
        }
    }
    routes
}
