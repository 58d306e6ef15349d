//! Copies the terms that each declaration depends on into the declaration.

use rustc_hash::FxHashMap;
use symtrail_facts::{Declaration, Term, TermId, Terms};

/// A declaration keeps the terms nearest to it, up to this many, and the rest become unknown. The
/// limit keeps the index linear in the text when a result is inferred from a long body.
const MAX_TERMS: usize = 500;

pub fn attach(declarations: &mut [Declaration], terms: &Terms) {
    for (declaration, &item) in declarations.iter_mut().zip(&terms.of_declarations) {
        if item.is_some() {
            declaration.detail.get_or_insert_default().terms = reachable(&terms.all, item);
        }
    }
}

fn reachable(all: &[Term], item: TermId) -> Box<[Term]> {
    let mut ids = FxHashMap::from_iter([(TermId::NONE, TermId::NONE), (item, TermId::ITEM)]);
    let (mut queue, mut copied) = (vec![TermId::NONE, item], Vec::new());
    while let Some(next) = queue.get(copied.len()) {
        let mut term = all[next.0 as usize].clone();
        term.for_each_operand(|operand| {
            if !ids.contains_key(operand) && queue.len() < MAX_TERMS {
                ids.insert(*operand, TermId(queue.len() as u32));
                queue.push(*operand);
            }
            *operand = ids.get(operand).copied().unwrap_or(TermId::NONE);
        });
        copied.push(term);
    }
    copied.into()
}
