//! The whole tokens that a pattern's matches must hold.
//!
//! Large files have nearly every trigram, so only words can rule out the files that cost most to read.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex_syntax::hir::{Hir, HirKind, Look};
use symtrail_documents::words::fold_char;

use super::{MAX_TEXTS, Plan, members};

/// Outlines of all that a pattern matches: folded ASCII word characters, [`EDGE`] and [`UNKNOWN`].
type Shapes = BTreeSet<String>;

/// Stands for a character that ends a token.
const EDGE: char = ' ';
/// Stands for any text, also an empty one.
const UNKNOWN: char = '?';

/// Shorter ones start too many words to be worth looking up.
const SHORTEST_PREFIX: usize = 4;

pub fn plan(hir: &Hir) -> Plan {
    Plan::any(shapes(hir).iter().map(|shape| {
        let runs = shape.split(EDGE).collect_vec();
        Plan::all(runs.iter().enumerate().skip(1).filter_map(|(index, run)| {
            let run = run.trim_start_matches(|c: char| c.is_ascii_digit());
            let known = run.split(UNKNOWN).next().unwrap_or_default();
            if known == run && index + 1 < runs.len() {
                (!known.is_empty()).then(|| Plan::Word(known.to_owned()))
            } else {
                (known.len() >= SHORTEST_PREFIX).then(|| Plan::Prefix(known.to_owned()))
            }
        }))
    }))
}

fn outline(c: char) -> char {
    match fold_char(c) {
        c if c.is_ascii_alphanumeric() || c == '_' => c,
        c if c.is_ascii() || c.is_whitespace() => EDGE,
        _ => UNKNOWN,
    }
}

fn only(shape: impl Into<String>) -> Shapes {
    Shapes::from([shape.into()])
}

fn shapes(hir: &Hir) -> Shapes {
    let all = match hir.kind() {
        HirKind::Empty => only(""),
        HirKind::Look(
            Look::Start
            | Look::End
            | Look::StartLF
            | Look::EndLF
            | Look::WordUnicode
            | Look::WordStartUnicode
            | Look::WordEndUnicode
            | Look::WordStartHalfUnicode
            | Look::WordEndHalfUnicode,
        ) => only(EDGE),
        HirKind::Look(_) => only(""),
        HirKind::Literal(literal) => {
            only(String::from_utf8_lossy(&literal.0).chars().map(outline).collect::<String>())
        }
        HirKind::Class(class) => {
            let outlines = members(class).into_iter().flatten().map(outline);
            only(outlines.dedup().exactly_one().unwrap_or(UNKNOWN))
        }
        HirKind::Capture(capture) => shapes(&capture.sub),
        HirKind::Alternation(parts) => parts.iter().flat_map(shapes).collect(),
        HirKind::Concat(parts) => parts.iter().map(shapes).fold(only(""), joined),
        HirKind::Repetition(repetition) => {
            let mut once = shapes(&repetition.sub);
            if repetition.max != Some(1) && once != only(EDGE) {
                once = only(UNKNOWN);
            }
            once.extend((repetition.min == 0).then(String::new));
            once
        }
    };
    if all.len() <= MAX_TEXTS { all } else { only(UNKNOWN) }
}

fn joined(left: Shapes, right: Shapes) -> Shapes {
    let right = if left.len() * right.len() <= MAX_TEXTS { right } else { only(UNKNOWN) };
    let join = |(left, right): (&String, &String)| match left.chars().next_back() {
        Some(last @ (EDGE | UNKNOWN)) => format!("{left}{}", right.trim_start_matches(last)),
        _ => format!("{left}{right}"),
    };
    left.iter().cartesian_product(&right).map(join).collect()
}
