//! Finds the string literals by which some code tests a name piece by piece.

use symtrail_api::Result;
use symtrail_facts::Class;
use symtrail_facts::text::Span;
use symtrail_snapshot::{File, Snapshot};

use super::stages::stage_of;
use super::{Link, Step};

const SHORTEST_PIECE: usize = 3;

/// Those for one spelling of a thing, in the files that the rules name.
pub(super) fn steps(snapshot: &Snapshot, name: &str, thing: &str) -> Result<Vec<Step>> {
    let (naming, mut steps) = (snapshot.naming()?, Vec::new());
    for (file, part) in naming.guessed_in(snapshot, name) {
        let file = snapshot.document(file)?;
        let (text, functions) = (file.text()?, file.functions()?);
        let stage = stage_of(&naming, file.path());
        for span in pieces(&file, &part)? {
            let why = (Link::Guess, format!("a string that fits a part of {name}"));
            let record = file.text_record(&text, &functions, span.start);
            steps.push(Step::new(record, span.of(&text), thing, &stage, why));
        }
    }
    Ok(steps)
}

/// The insides of the literals that could be a test for a dotted name.
fn pieces(file: &File, name: &str) -> Result<Vec<Span>> {
    let (text, marks, name) = (file.text()?, file.marks()?, format!(".{name}."));
    let strings = marks.tokens.iter().filter(|token| token.class == Class::String);
    let insides = strings.filter_map(|token| {
        let inside = token.span.of(&text).strip_prefix('"')?.strip_suffix('"')?;
        let start = token.span.start as usize + 1;
        singles_out(inside, &name).then(|| Span::new(start, start + inside.len()))
    });
    Ok(insides.collect())
}

/// Whether a piece starts a part of a name that has a dot at each end, and only what looks like
/// types and sizes comes later. So `psll.d` singles out `x86.sse2.psll.dq`, and `sse2.` does not.
fn singles_out(piece: &str, name: &str) -> bool {
    let is_detail = |part: &str| part.len() <= 2 || part.contains(|c: char| c.is_ascii_digit());
    let word = piece.trim_end_matches('.');
    word.len() >= SHORTEST_PIECE
        && name.match_indices('.').any(|(dot, _)| {
            let rest = &name[dot + 1..];
            rest.starts_with(piece) && {
                let after = &rest[word.len()..];
                // A few letters start too many words.
                (word.len() > SHORTEST_PIECE || after.starts_with('.'))
                    && after.split('.').skip(1).all(is_detail)
            }
        })
}
