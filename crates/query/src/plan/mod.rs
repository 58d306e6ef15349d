//! Which trigrams and words a file must have for a pattern to match in it.
//!
//! The index takes trigrams from the text with case folded and with all that is no part of a token
//! dropped, so the same is done here to everything that a pattern can match.
//!
//! Invariant: a text that the pattern matches satisfies the plan.

mod words;

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};
use symtrail_documents::trigrams::symbol;
use symtrail_documents::words::fold_char;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plan {
    Trigram([char; 3]),
    /// A whole token, folded.
    Word(String),
    /// The start of a token, folded.
    Prefix(String),
    /// With no parts, every file.
    All(Vec<Plan>),
    /// With no parts, no file.
    Any(Vec<Plan>),
}

impl Plan {
    pub const EVERY_FILE: Plan = Plan::All(Vec::new());

    pub fn of_text(text: &str) -> Plan {
        Plan::of_folded(&folded(text))
    }

    pub fn of_regex(hir: &Hir) -> Plan {
        Plan::all([Analysis::of(hir).approximated().plan, words::plan(hir)])
    }

    pub fn all(parts: impl IntoIterator<Item = Plan>) -> Plan {
        let flat = parts.into_iter().flat_map(Plan::conjuncts).sorted().dedup();
        flat.exactly_one().unwrap_or_else(|parts| Plan::All(parts.collect()))
    }

    pub fn any(parts: impl IntoIterator<Item = Plan>) -> Plan {
        let flat = parts.into_iter().flat_map(|part| match part {
            Plan::Any(parts) => parts,
            other => vec![other],
        });
        let mut choices: Vec<Vec<Plan>> = flat.sorted().dedup().map(Plan::conjuncts).collect();
        if choices.iter().any(Vec::is_empty) {
            return Plan::EVERY_FILE;
        }
        // What every choice needs is read once, and narrows the files before any choice is tried.
        let mut shared = choices.first().cloned().unwrap_or_default();
        shared.retain(|part| choices.iter().all(|choice| choice.binary_search(part).is_ok()));
        for choice in &mut choices {
            choice.retain(|part| shared.binary_search(part).is_err());
        }
        if choices.iter().all(|choice| !choice.is_empty()) {
            shared.push(Plan::Any(choices.into_iter().map(Plan::all).collect()));
        }
        Plan::all(shared)
    }

    fn conjuncts(self) -> Vec<Plan> {
        match self {
            Plan::All(parts) => parts,
            other => vec![other],
        }
    }

    fn of_folded(text: &[char]) -> Plan {
        Plan::all(text.array_windows().copied().map(Plan::Trigram))
    }

    fn of_one_of(texts: &Texts) -> Plan {
        Plan::any(texts.iter().map(|text| Plan::of_folded(text)))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Plan::Trigram(trigram) => write!(f, "{}", trigram.iter().format("")),
            Plan::Word(word) => write!(f, "<{word}>"),
            Plan::Prefix(start) => write!(f, "<{start}*>"),
            Plan::All(parts) if parts.is_empty() => f.write_str("every file"),
            Plan::Any(parts) if parts.is_empty() => f.write_str("no file"),
            Plan::All(parts) => write!(f, "{}", parts.iter().format(" ")),
            Plan::Any(parts) => write!(f, "({})", parts.iter().format(" | ")),
        }
    }
}

fn folded(text: &str) -> Vec<char> {
    text.chars().filter(|&c| symbol(c).is_some()).map(fold_char).collect()
}

/// The characters of a class, if it has only a few.
fn members(class: &Class) -> Option<Vec<char>> {
    let widened = match class {
        Class::Unicode(class) => class,
        Class::Bytes(class) => &class.to_unicode_class()?,
    };
    let all = widened.iter().flat_map(|range| range.start()..=range.end());
    Some(all.take(MAX_TEXTS).collect_vec()).filter(|members| members.len() < MAX_TEXTS)
}

type Texts = BTreeSet<Vec<char>>;

/// The most texts that are kept for one part of a pattern. More would cost more postings to read
/// than they save files.
const MAX_TEXTS: usize = 32;

fn empty_text() -> Texts {
    Texts::from([Vec::new()])
}

fn joined(left: &Texts, right: &Texts) -> Texts {
    left.iter().cartesian_product(right).map(|(left, right)| [&left[..], right].concat()).collect()
}

/// What is known of all the texts that a part of a pattern matches.
#[derive(Clone)]
enum Analysis {
    Exactly(Texts),
    Approximately(Approximation),
}

/// Each text starts with one of `starts`, ends with one of `ends`, and satisfies `plan`.
#[derive(Clone)]
struct Approximation {
    starts: Texts,
    ends: Texts,
    plan: Plan,
}

impl Approximation {
    /// Two characters are all that a trigram can share with a neighbour.
    fn new(starts: &Texts, ends: &Texts, plan: Plan) -> Approximation {
        let cut = |texts: &Texts, edge: fn(&[char], usize) -> &[char]| {
            let cut_to = |length: usize| -> Texts {
                texts.iter().map(|text| edge(text, length.min(text.len())).to_vec()).collect()
            };
            [2, 1]
                .into_iter()
                .map(cut_to)
                .find(|it| it.len() <= MAX_TEXTS)
                .unwrap_or_else(empty_text)
        };
        Approximation {
            starts: cut(starts, |text, length| &text[..length]),
            ends: cut(ends, |text, length| &text[text.len() - length..]),
            plan,
        }
    }
}

impl Analysis {
    fn nothing() -> Analysis {
        Analysis::Approximately(Approximation {
            starts: empty_text(),
            ends: empty_text(),
            plan: Plan::EVERY_FILE,
        })
    }

    fn of(hir: &Hir) -> Analysis {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Analysis::Exactly(empty_text()),
            HirKind::Literal(literal) => match str::from_utf8(&literal.0) {
                Ok(text) => Analysis::Exactly(Texts::from([folded(text)])),
                Err(_) => Analysis::nothing(),
            },
            HirKind::Class(class) => Analysis::of_class(class),
            HirKind::Capture(capture) => Analysis::of(&capture.sub),
            HirKind::Concat(parts) => {
                // The plan is set aside as it grows, so that a long pattern is not sorted again and again.
                let mut plans = Vec::new();
                let mut known = Analysis::Exactly(empty_text());
                for part in parts {
                    known = known.then(Analysis::of(part));
                    if let Analysis::Approximately(loose) = &mut known {
                        plans.push(std::mem::replace(&mut loose.plan, Plan::EVERY_FILE));
                    }
                }
                if let Analysis::Approximately(loose) = &mut known {
                    loose.plan = Plan::all(plans);
                }
                known
            }
            HirKind::Alternation(parts) => {
                Analysis::one_of(parts.iter().map(Analysis::of).collect())
            }
            HirKind::Repetition(repetition) => {
                match (Analysis::of(&repetition.sub), repetition.min) {
                    (Analysis::Exactly(texts), _) if texts == empty_text() => {
                        Analysis::Exactly(texts)
                    }
                    (once, 0) if repetition.max == Some(1) => {
                        Analysis::one_of(vec![once, Analysis::Exactly(empty_text())])
                    }
                    (_, 0) => Analysis::nothing(),
                    (once, min) => {
                        let least = (1..min.min(3))
                            .fold(once.clone(), |so_far, _| so_far.then(once.clone()));
                        if min <= 3 && repetition.max == Some(min) {
                            least
                        } else {
                            Analysis::Approximately(least.approximated())
                        }
                    }
                }
            }
        }
    }

    fn of_class(class: &Class) -> Analysis {
        let texts = members(class).map(|all| all.iter().map(|c| folded(&c.to_string())).collect());
        let few = texts.filter(|texts: &Texts| texts.len() <= MAX_TEXTS / 2);
        few.map_or_else(Analysis::nothing, Analysis::Exactly)
    }

    fn approximated(self) -> Approximation {
        match self {
            Analysis::Exactly(texts) => Approximation::new(&texts, &texts, Plan::of_one_of(&texts)),
            Analysis::Approximately(loose) => loose,
        }
    }

    fn exactly(&self) -> Option<&Texts> {
        match self {
            Analysis::Exactly(texts) => Some(texts),
            Analysis::Approximately(_) => None,
        }
    }

    fn then(self, next: Analysis) -> Analysis {
        let (before, after) = (self.exactly().cloned(), next.exactly().cloned());
        if let (Some(before), Some(after)) = (&before, &after)
            && before.len() * after.len() <= MAX_TEXTS
            && before.iter().all(|text| text.len() < 64)
        {
            return Analysis::Exactly(joined(before, after));
        }
        let (left, right) = (self.approximated(), next.approximated());
        let across = match left.ends.len() * right.starts.len() {
            ..=MAX_TEXTS => Plan::of_one_of(&joined(&left.ends, &right.starts)),
            _ => Plan::EVERY_FILE,
        };
        let starts = before.map_or(left.starts, |before| joined(&before, &right.starts));
        let ends = after.map_or(right.ends, |after| joined(&left.ends, &after));
        Analysis::Approximately(Approximation::new(
            &starts,
            &ends,
            Plan::all([left.plan, right.plan, across]),
        ))
    }

    fn one_of(choices: Vec<Analysis>) -> Analysis {
        if let Some(sets) = choices.iter().map(Analysis::exactly).collect::<Option<Vec<_>>>()
            && sets.iter().map(|texts| texts.len()).sum::<usize>() <= MAX_TEXTS
        {
            return Analysis::Exactly(sets.into_iter().flatten().cloned().collect());
        }
        let (mut starts, mut ends, mut plans) = (Texts::new(), Texts::new(), Vec::new());
        for choice in choices.into_iter().map(Analysis::approximated) {
            starts.extend(choice.starts);
            ends.extend(choice.ends);
            plans.push(choice.plan);
        }
        Analysis::Approximately(Approximation::new(&starts, &ends, Plan::any(plans)))
    }
}
