//! Which trigrams a file must have for a pattern to match in it.
//!
//! The index takes trigrams from the text with ASCII letters in lower case and ASCII white space
//! dropped, so the same is done here to everything that a pattern can match.
//!
//! Invariant: a text that the pattern matches satisfies the plan.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plan {
    Trigram([u8; 3]),
    /// With no parts, every file.
    All(Vec<Plan>),
    /// With no parts, no file.
    Any(Vec<Plan>),
}

impl Plan {
    pub const EVERY_FILE: Plan = Plan::All(Vec::new());

    pub fn of_text(text: &str) -> Plan {
        Plan::of_folded(&folded(text.as_bytes()))
    }

    pub fn of_regex(hir: &Hir) -> Plan {
        Known::of(hir).loosened().plan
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

    /// Whether a file with these trigrams may match.
    pub fn allows(&self, has: &impl Fn([u8; 3]) -> bool) -> bool {
        match self {
            Plan::Trigram(trigram) => has(*trigram),
            Plan::All(parts) => parts.iter().all(|part| part.allows(has)),
            Plan::Any(parts) => parts.iter().any(|part| part.allows(has)),
        }
    }

    fn conjuncts(self) -> Vec<Plan> {
        match self {
            Plan::All(parts) => parts,
            other => vec![other],
        }
    }

    fn of_folded(bytes: &[u8]) -> Plan {
        Plan::all(bytes.windows(3).map(|it| Plan::Trigram([it[0], it[1], it[2]])))
    }

    fn of_one_of(texts: &Texts) -> Plan {
        Plan::any(texts.iter().map(|text| Plan::of_folded(text)))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Plan::Trigram(trigram) => trigram.escape_ascii().fmt(f),
            Plan::All(parts) if parts.is_empty() => f.write_str("every file"),
            Plan::Any(parts) if parts.is_empty() => f.write_str("no file"),
            Plan::All(parts) => write!(f, "{}", parts.iter().format(" ")),
            Plan::Any(parts) => write!(f, "({})", parts.iter().format(" | ")),
        }
    }
}

fn folded(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase).collect()
}

type Texts = BTreeSet<Vec<u8>>;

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
enum Known {
    Exactly(Texts),
    Loosely(Loose),
}

/// Each text starts with one of `starts`, ends with one of `ends`, and satisfies `plan`.
#[derive(Clone)]
struct Loose {
    starts: Texts,
    ends: Texts,
    plan: Plan,
}

impl Loose {
    /// Two bytes are all that a trigram can share with a neighbour.
    fn new(starts: &Texts, ends: &Texts, plan: Plan) -> Loose {
        let cut = |texts: &Texts, edge: fn(&[u8], usize) -> &[u8]| {
            let cut_to = |length: usize| -> Texts {
                texts.iter().map(|text| edge(text, length.min(text.len())).to_vec()).collect()
            };
            [2, 1]
                .into_iter()
                .map(cut_to)
                .find(|it| it.len() <= MAX_TEXTS)
                .unwrap_or_else(empty_text)
        };
        Loose {
            starts: cut(starts, |text, length| &text[..length]),
            ends: cut(ends, |text, length| &text[text.len() - length..]),
            plan,
        }
    }
}

impl Known {
    fn nothing() -> Known {
        Known::Loosely(Loose { starts: empty_text(), ends: empty_text(), plan: Plan::EVERY_FILE })
    }

    fn of(hir: &Hir) -> Known {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Known::Exactly(empty_text()),
            HirKind::Literal(literal) => Known::Exactly(Texts::from([folded(&literal.0)])),
            HirKind::Class(class) => Known::of_class(class),
            HirKind::Capture(capture) => Known::of(&capture.sub),
            HirKind::Concat(parts) => {
                // The plan is set aside as it grows, so that a long pattern is not sorted again and again.
                let mut plans = Vec::new();
                let mut known = Known::Exactly(empty_text());
                for part in parts {
                    known = known.then(Known::of(part));
                    if let Known::Loosely(loose) = &mut known {
                        plans.push(std::mem::replace(&mut loose.plan, Plan::EVERY_FILE));
                    }
                }
                if let Known::Loosely(loose) = &mut known {
                    loose.plan = Plan::all(plans);
                }
                known
            }
            HirKind::Alternation(parts) => Known::one_of(parts.iter().map(Known::of).collect()),
            HirKind::Repetition(repetition) => match (Known::of(&repetition.sub), repetition.min) {
                (Known::Exactly(texts), _) if texts == empty_text() => Known::Exactly(texts),
                (once, 0) if repetition.max == Some(1) => {
                    Known::one_of(vec![once, Known::Exactly(empty_text())])
                }
                (_, 0) => Known::nothing(),
                (once, min) => {
                    let least =
                        (1..min.min(3)).fold(once.clone(), |so_far, _| so_far.then(once.clone()));
                    if min <= 3 && repetition.max == Some(min) {
                        least
                    } else {
                        Known::Loosely(least.loosened())
                    }
                }
            },
        }
    }

    fn of_class(class: &Class) -> Known {
        let members: Vec<Vec<u8>> = match class {
            Class::Unicode(class) => (class.iter().flat_map(|range| range.start()..=range.end()))
                .map(|c| c.to_string().into_bytes())
                .take(MAX_TEXTS)
                .collect(),
            Class::Bytes(class) => (class.iter().flat_map(|range| range.start()..=range.end()))
                .map(|byte| vec![byte])
                .take(MAX_TEXTS)
                .collect(),
        };
        let texts: Texts = members.iter().map(|member| folded(member)).collect();
        if members.len() < MAX_TEXTS && texts.len() <= MAX_TEXTS / 2 {
            Known::Exactly(texts)
        } else {
            Known::nothing()
        }
    }

    fn loosened(self) -> Loose {
        match self {
            Known::Exactly(texts) => Loose::new(&texts, &texts, Plan::of_one_of(&texts)),
            Known::Loosely(loose) => loose,
        }
    }

    fn exactly(&self) -> Option<&Texts> {
        match self {
            Known::Exactly(texts) => Some(texts),
            Known::Loosely(_) => None,
        }
    }

    fn then(self, next: Known) -> Known {
        let (before, after) = (self.exactly().cloned(), next.exactly().cloned());
        if let (Some(before), Some(after)) = (&before, &after)
            && before.len() * after.len() <= MAX_TEXTS
            && before.iter().all(|text| text.len() < 64)
        {
            return Known::Exactly(joined(before, after));
        }
        let (left, right) = (self.loosened(), next.loosened());
        let across = match left.ends.len() * right.starts.len() {
            ..=MAX_TEXTS => Plan::of_one_of(&joined(&left.ends, &right.starts)),
            _ => Plan::EVERY_FILE,
        };
        let starts = before.map_or(left.starts, |before| joined(&before, &right.starts));
        let ends = after.map_or(right.ends, |after| joined(&left.ends, &after));
        Known::Loosely(Loose::new(&starts, &ends, Plan::all([left.plan, right.plan, across])))
    }

    fn one_of(choices: Vec<Known>) -> Known {
        if let Some(sets) = choices.iter().map(Known::exactly).collect::<Option<Vec<_>>>()
            && sets.iter().map(|texts| texts.len()).sum::<usize>() <= MAX_TEXTS
        {
            return Known::Exactly(sets.into_iter().flatten().cloned().collect());
        }
        let (mut starts, mut ends, mut plans) = (Texts::new(), Texts::new(), Vec::new());
        for choice in choices.into_iter().map(Known::loosened) {
            starts.extend(choice.starts);
            ends.extend(choice.ends);
            plans.push(choice.plan);
        }
        Known::Loosely(Loose::new(&starts, &ends, Plan::any(plans)))
    }
}
