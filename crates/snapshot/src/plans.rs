//! Finds the files that may hold a text, from postings and trigrams alone.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::{Either, Itertools};
use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_documents::keys::{self, Field, LONGEST_WORD, Trait, Usage};
use symtrail_documents::trigrams;
use symtrail_documents::words::{TokenKind, tokens};
use symtrail_query::Plan;
use symtrail_store::{KeyRange, TrigramPlan};

use crate::Snapshot;

/// The longest words of a pattern are the rarest, and each lookup costs as much as a few files.
const MAX_WORDS: usize = 4;
const FEW_FILES: u64 = 4;

impl Snapshot {
    /// Those of some files that may satisfy a plan.
    pub fn satisfying(&self, plan: &Plan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        if let Some(stored) = stored(plan) {
            return Ok(self.reader.trigrams(&stored, within)?);
        }
        let mut found = RoaringBitmap::new();
        match plan {
            Plan::Word(text) | Plan::Prefix(text) => {
                let is_whole = matches!(plan, Plan::Word(_));
                let (start, end) = if is_whole {
                    keys::spellings_of(text)
                } else {
                    Field::Word.starting_with(text)
                };
                let range = KeyRange { start: &start, end: &end, accept: &|_| true };
                self.reader.terms(range, within, &mut |_, postings| {
                    found.extend(postings.iter().map(|posting| posting.id));
                    ControlFlow::Continue(())
                })?;
                // A folded letter can be a third as long as its spelling.
                if !is_whole || text.len() > LONGEST_WORD / 3 {
                    found |= self.having(&Trait::LongWords.key())? & within;
                }
            }
            Plan::Any(parts) => {
                for part in parts {
                    found |= self.satisfying(part, &(within - &found))?;
                }
            }
            Plan::All(parts) => {
                let (trigrams, mut others): (_, Vec<&Plan>) = parts
                    .iter()
                    .partition_map(|part| stored(part).map_or(Either::Right(part), Either::Left));
                others.sort_by_key(|part| match part {
                    Plan::Word(text) | Plan::Prefix(text) => Reverse(text.len()),
                    _ => Reverse(usize::MAX),
                });
                others.truncate(MAX_WORDS);
                // One rare word spares reading a dozen lists of trigrams.
                let word = others.iter().position(|part| matches!(part, Plan::Word(_)));
                found = match word {
                    Some(word) => self.satisfying(others.remove(word), within)?,
                    None => within.clone(),
                };
                if word.is_none() || found.len() > FEW_FILES {
                    found = self.reader.trigrams(&TrigramPlan::All(trigrams), &found)?;
                }
                for part in others {
                    found = self.satisfying(part, &found)?;
                }
            }
            Plan::Trigram(_) => found.clone_from(within),
        }
        Ok(found)
    }

    /// The files that may hold a text, whose words they use in some ways.
    pub fn holding(&self, text: &str, ways: Usage) -> Result<RoaringBitmap> {
        let mut files = self.files().clone();
        let words = tokens(text).filter(|(_, kind)| *kind == TokenKind::Word);
        let mut words: Vec<&str> = words.map(|(span, _)| span.of(text)).collect();
        // Long words are rare, so they leave little to be read for the others.
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        for word in words.iter().filter(|word| word.len() <= keys::LONGEST_WORD) {
            let postings = self.reader.postings(&[&keys::word(word)], &files)?.concat();
            let fitting = postings.iter().filter(|it| Usage::of(it.usage).intersects(ways));
            files = fitting.map(|it| it.id).collect();
        }
        if words == [text] || text.contains("::") {
            return Ok(files);
        }
        self.satisfying(&Plan::of_text(text), &files)
    }
}

/// None if the plan asks for words.
fn stored(plan: &Plan) -> Option<TrigramPlan> {
    Some(match plan {
        Plan::Trigram(it) => TrigramPlan::Trigram(*trigrams::of(&String::from_iter(it)).first()?),
        Plan::All(parts) => TrigramPlan::All(parts.iter().map(stored).collect::<Option<_>>()?),
        Plan::Any(parts) => TrigramPlan::Any(parts.iter().map(stored).collect::<Option<_>>()?),
        Plan::Word(_) | Plan::Prefix(_) => return None,
    })
}
