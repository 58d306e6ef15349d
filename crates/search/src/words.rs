//! The postings of the words that fit a term, and what they add to a file's rank.

use std::ops::ControlFlow;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_documents::keys::{self, Field, LONGEST_WORD, Trait, Usage};
use symtrail_documents::words::fold;
use symtrail_facts::{FileId, Kind};
use symtrail_snapshot::Snapshot;
use symtrail_store::{Part, Posting};

use crate::token_search::Word;

/// The most words that a wildcard, range or token pattern is looked up as.
pub const MAX_EXPANSION: usize = 200_000;

/// Each weight outweighs all those below it together.
pub mod weights {
    pub const DEFINITION: f32 = 8000.0;
    pub const DECLARATION: f32 = 4000.0;
    pub const EXACT_CASE: f32 = 2000.0;
    /// Taken once from a test, or a generated or vendored file.
    pub const SECONDARY: f32 = 1000.0;
    /// Times a kind's importance, which is at most 3.
    pub const KIND: f32 = 200.0;
    pub const IN_CODE: f32 = 100.0;
    /// Times the binary logarithm of the number of files that use the name.
    pub const POPULARITY: f32 = 2.0;

    /// Puts a file's position in the order of `def` in the place of its kind and popularity.
    pub fn with_rank(weight: f32, rank: usize) -> f32 {
        let role_and_case = (weight / EXACT_CASE).floor() * EXACT_CASE;
        weight.max(role_and_case + EXACT_CASE - 2.0 * IN_CODE - rank as f32)
    }
}

/// One spelling, with its postings among files and derived records.
pub struct Spelling {
    pub text: String,
    pub postings: Vec<Posting>,
}

/// The spellings whose keys lie in a range and are accepted, or None if there are too many.
pub fn spellings(
    snapshot: &Snapshot,
    range: &(Vec<u8>, Vec<u8>),
    accept: &(dyn Fn(&[u8]) -> bool + Sync),
) -> Result<Option<Vec<Spelling>>> {
    let mut found = FxHashMap::<Vec<u8>, Vec<Posting>>::default();
    snapshot.terms(range, accept, &mut |key, postings| {
        found.entry(key.to_vec()).or_default().extend(postings);
        if found.len() > MAX_EXPANSION { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let spelling =
        |(key, postings): (Vec<u8>, _)| Spelling { text: keys::spelling(&key).into(), postings };
    Ok((found.len() <= MAX_EXPANSION).then(|| found.into_iter().map(spelling).collect()))
}

/// Types come before functions, and those before what is mostly found through something else.
pub fn importance(kind: Option<Kind>) -> u8 {
    match kind {
        Some(kind) if kind.is_local() => 0,
        Some(kind) if kind.is_record() || kind == Kind::Enum => 3,
        Some(Kind::Field | Kind::Property | Kind::Namespace) => 0,
        Some(Kind::Variable | Kind::Enumerator) | None => 1,
        Some(_) => 2,
    }
}

/// What the postings of one term say of the files.
#[derive(Default)]
pub struct Postings {
    /// Each file that has the term, with its weight and the way in which it uses it. They are in
    /// order of id, and a file may come several times.
    pub files: Vec<(u32, f32, Usage)>,
    /// The files in which a macro makes a name that fits.
    pub made_in: RoaringBitmap,
    /// The files that may have a fitting word that is too long to be posted.
    pub unposted: RoaringBitmap,
    /// For a plain word: the spelling that it most likely means, if several files declare that.
    pub contested: Option<String>,
}

impl Word {
    /// None if too many words fit.
    pub fn postings(&self, snapshot: &Snapshot, ways: Usage) -> Result<Option<Postings>> {
        let Some(spellings) = self.spellings(snapshot)? else { return Ok(None) };
        let mut found = Postings::default();
        if self.matcher.word().is_none_or(|word| word.len() > LONGEST_WORD / 3) {
            found.unposted = snapshot.having(&Trait::LongWords.key())? & snapshot.files();
        }
        if let Some(typed) = &self.typed {
            let count = |it: &Spelling, usage| {
                it.postings.iter().filter(|it| Usage::of(it.usage).contains(usage)).count()
            };
            let likeliest = spellings.iter().max_by_key(|&it| {
                (count(it, Usage::DEFINED) > 0, it.text == *typed, it.postings.len(), &it.text)
            });
            let is_contested = |it: &&Spelling| match count(it, Usage::DEFINED) {
                0 => count(it, Usage::DECLARED) > 1,
                defining => defining > 1,
            };
            found.contested = likeliest.filter(is_contested).map(|it| it.text.clone());
        }
        let mut made = Vec::new();
        for Spelling { text, postings } in &spellings {
            let is_exact = self.typed.as_ref().is_none_or(|typed| typed == text);
            let popularity = (postings.len() as f32).log2().floor() * weights::POPULARITY;
            for &Posting { id, usage } in postings {
                let usage = Usage::of(usage);
                let weighed = (id, weight(usage, is_exact, popularity), usage);
                if !snapshot.files().contains(id) {
                    made.push((
                        weighed,
                        usage.contains(Usage::DEFINED) && self.finds_made_as(text),
                    ));
                } else if usage.intersects(ways) {
                    found.files.push(weighed);
                }
            }
        }
        // A made name is no token, but where its text is one, the file defines that.
        let is_text = ways.intersects(Usage::TOKEN) && !made.is_empty();
        let spelled: RoaringBitmap =
            found.files.iter().filter(|_| is_text).map(|it| it.0).collect();
        made.retain(|(it, _)| is_text || it.2.intersects(ways));
        snapshot
            .reader
            .prefetch(&made.iter().map(|(it, _)| it.0).collect::<Vec<_>>(), &[Part::Header])?;
        for ((record, weight, usage), is_wanted) in made {
            let subject = snapshot.header(FileId(record))?.derived.map(|from| from.subject.0);
            if let Some(file) = subject.filter(|&it| is_wanted || !is_text || spelled.contains(it))
            {
                found.made_in.insert(file);
                found.files.push((file, weight, usage));
            }
        }
        found.files.sort_by_key(|it| it.0);
        Ok(Some(found))
    }

    fn spellings(&self, snapshot: &Snapshot) -> Result<Option<Vec<Spelling>>> {
        let matcher = &self.matcher;
        let range = match matcher.word() {
            Some(word) if !matcher.folds() => {
                let postings = snapshot.postings(&keys::word(word))?;
                return Ok(Some(vec![Spelling { text: word.to_owned(), postings }]));
            }
            Some(word) => keys::spellings_of(word),
            None => Field::Word.starting_with(&fold(matcher.prefix())),
        };
        let needle = memchr::memmem::Finder::new(&self.needle);
        spellings(snapshot, &range, &|key| {
            needle.find(key).is_some()
                && match matcher.folds() {
                    true => str::from_utf8(keys::text_of(key)).is_ok_and(|it| matcher.matches(it)),
                    false => matcher.matches(&keys::spelling(key)),
                }
        })
    }
}

fn weight(usage: Usage, is_exact: bool, popularity: f32) -> f32 {
    let symbol = f32::from(importance(usage.kind())) * weights::KIND + popularity;
    let role = if usage.contains(Usage::DEFINED) {
        weights::DEFINITION + symbol
    } else if usage.contains(Usage::DECLARED) {
        weights::DECLARATION + symbol
    } else if usage.intersects(Usage::CODE | Usage::NAME) {
        weights::IN_CODE
    } else {
        0.0
    };
    role + if is_exact { weights::EXACT_CASE } else { 0.0 }
}
