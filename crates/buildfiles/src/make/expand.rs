//! Expands the variables and the commonest functions of Make, as far as a configuration allows.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::parse::{Guard, Makefile};
use crate::{Configuration, all};

/// Stands for text that is not known. No makefile holds this character.
pub(super) const ANYTHING: char = '\0';
/// Variables that double each other's text would otherwise fill the memory.
const MAX_BYTES: usize = 1 << 18;
const MAX_DEPTH: usize = 32;

/// The makefiles whose variables one of them can see, innermost first.
pub(super) struct Scope<'a> {
    makefiles: Vec<&'a Makefile>,
    configuration: &'a Configuration,
    /// A variable is unknown while it is being worked out, which ends cycles.
    values: RefCell<FxHashMap<String, String>>,
    depth: std::cell::Cell<usize>,
}

/// Whether a word with unknown parts could be a path. An unknown part holds no slash.
pub(super) fn fits(word: &str, path: &str) -> bool {
    let Some((start, rest)) = word.split_once(ANYTHING) else { return word == path };
    let end = rest.rsplit(ANYTHING).next().unwrap_or_default();
    let middle = path.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    middle.is_some_and(|it| {
        it.matches('/').count() == rest[..rest.len() - end.len()].matches('/').count()
    })
}

/// Splits at the commas outside parentheses.
fn arguments(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|it: char| {
        depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
        depth == 0 && it == ','
    });
    parts.collect()
}

impl<'a> Scope<'a> {
    pub fn new(makefiles: Vec<&'a Makefile>, configuration: &'a Configuration) -> Scope<'a> {
        Scope { makefiles, configuration, values: RefCell::default(), depth: 0.into() }
    }

    /// None if any part of it is not known.
    pub fn text(&self, text: &str) -> Option<String> {
        Some(self.expand(text, true)).filter(|it| !it.contains(ANYTHING))
    }

    /// Without `with_variables`, these are the words of every configuration.
    pub fn words(&self, text: &str, with_variables: bool) -> Vec<String> {
        self.expand(text, with_variables).split_whitespace().map(str::to_owned).collect()
    }

    pub fn passes(&self, guard: &Guard) -> Option<bool> {
        let holds = match guard.keyword.as_str() {
            "ifdef" | "ifndef" => !self.text(&format!("$({})", guard.operand))?.is_empty(),
            _ => {
                let listed = guard
                    .operand
                    .strip_prefix('(')
                    .and_then(|it| it.strip_suffix(')'))
                    .map(arguments);
                let quoted = || guard.operand.split(['"', '\'']).skip(1).step_by(2).collect();
                let [left, right] = listed.unwrap_or_else(quoted)[..] else { return None };
                self.text(left)?.trim() == self.text(right)?.trim()
            }
        };
        Some(holds != (matches!(guard.keyword.as_str(), "ifndef" | "ifneq") != guard.is_else))
    }

    fn expand(&self, text: &str, with_variables: bool) -> String {
        let (mut out, mut rest) = (String::new(), text);
        self.depth.set(self.depth.get() + 1);
        while let Some((before, after)) = rest.split_once('$') {
            let mut depth = 0;
            let end = after.find(|it: char| {
                depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
                depth == 0
            });
            let Some(end) =
                end.filter(|&end| end > 0 && self.depth.get() < MAX_DEPTH && out.len() < MAX_BYTES)
            else {
                (out, rest) = (format!("{out}{before}{ANYTHING}"), "");
                break;
            };
            out += before;
            out +=
                &self.reference(&after[1..end], with_variables).unwrap_or_else(|| ANYTHING.into());
            rest = &after[end + 1..];
        }
        self.depth.set(self.depth.get() - 1);
        out + rest
    }

    fn reference(&self, inside: &str, with_variables: bool) -> Option<String> {
        let Some((function, rest)) = inside.split_once([' ', '\t']) else {
            let (name, substitution) = inside.split_once(':').unwrap_or((inside, "="));
            let (from, to) = substitution.split_once('=').filter(|_| with_variables)?;
            let value = self.variable(&self.text(name)?);
            let replaced = value
                .split_whitespace()
                .map(|it| it.strip_suffix(from).map_or(it.to_owned(), |stem| [stem, to].concat()));
            return Some(replaced.collect::<Vec<_>>().join(" "));
        };
        let expanded = |text: &str| self.expand(text, with_variables);
        let known =
            |text: &str| Some(expanded(text).trim().to_owned()).filter(|it| !it.contains(ANYTHING));
        let each = |list: &str, change: &dyn Fn(&str) -> Option<String>| {
            Some(expanded(list).split_whitespace().filter_map(change).collect::<Vec<_>>().join(" "))
        };
        match (function, &arguments(rest)[..]) {
            ("addprefix", [prefix, list]) => each(list, &|it| Some(expanded(prefix.trim()) + it)),
            ("addsuffix", [suffix, list]) => {
                each(list, &|it| Some(it.to_owned() + &expanded(suffix.trim())))
            }
            ("subst", [from, to, text]) => Some(known(text)?.replace(&known(from)?, &known(to)?)),
            ("strip" | "sort", [text]) => Some(expanded(text).trim().to_owned()),
            ("findstring", [part, text]) => Some(known(part)?).map(|part| {
                Some(if known(text)?.contains(&part) { part } else { String::new() })
            })?,
            ("filter" | "filter-out", [patterns, list]) => {
                let (patterns, list) = (known(patterns)?.replace('%', "\0"), known(list)?);
                each(&list, &|word| {
                    (patterns.split_whitespace().any(|it| fits(it, word)) == (function == "filter"))
                        .then(|| word.to_owned())
                })
            }
            ("if", [test, then, otherwise @ ..]) => match known(test)?.is_empty() {
                false => Some(expanded(then)),
                true => Some(otherwise.first().map(|it| expanded(it)).unwrap_or_default()),
            },
            ("or" | "and", operands) => {
                let values = operands.iter().map(|it| known(it)).collect::<Option<Vec<_>>>()?;
                values
                    .iter()
                    .find(|it| it.is_empty() == (function == "and"))
                    .or(values.last())
                    .cloned()
            }
            _ => None,
        }
    }

    /// Its value after all the assignments that the configuration reaches, outermost makefile first.
    fn variable(&self, name: &str) -> String {
        if let Some(given) = self.configuration.value(name) {
            return given.to_owned();
        }
        if let Some(known) = self.values.borrow().get(name) {
            return known.clone();
        }
        self.values.borrow_mut().insert(name.to_owned(), ANYTHING.into());
        let mut value: Option<String> = None;
        for it in
            self.makefiles.iter().rev().flat_map(|it| &it.assignments).filter(|it| it.name == name)
        {
            value = match (
                all(it.guards.iter().map(|guard| self.passes(guard))),
                it.operator.as_str(),
                value,
            ) {
                (Some(false), _, value) | (_, "?=", value @ Some(_)) => value,
                (None, ..) | (_, "?=", None) => Some(ANYTHING.into()),
                (_, "+=", Some(earlier)) => {
                    Some(format!("{earlier} {}", self.expand(&it.value, true)))
                }
                _ => Some(self.expand(&it.value, true)),
            };
        }
        let value = value.filter(|it| it.len() < MAX_BYTES).unwrap_or_else(|| ANYTHING.into());
        self.values.borrow_mut().insert(name.to_owned(), value.clone());
        value
    }
}
