//! How well a name or a path fits what has been typed.

use std::cmp::Reverse;

use symtrail_documents::words::fold;

/// A shorter part of a name, or a shorter abbreviation, fits nearly everything.
const MIN_PART_LENGTH: usize = 3;

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    Start,
    /// It holds each typed word. The number grows with the words that do not stand out in it.
    Inside(usize),
    /// It holds the letters in order, in this many runs.
    Scattered(usize),
}

/// What has been typed, with its letter case folded.
pub struct Typed {
    pub words: Vec<String>,
    /// The words with nothing between them.
    pub letters: String,
}

impl Typed {
    pub fn new(text: &str) -> Typed {
        let words: Vec<String> = text.split_whitespace().map(|word| fold(word).into()).collect();
        Typed { letters: words.concat(), words }
    }

    /// Whether it is long enough to be looked for inside names.
    pub fn is_long_enough(&self) -> bool {
        self.letters.len() >= MIN_PART_LENGTH
    }

    /// A quick test that every text passes that fits other than by an abbreviation.
    pub fn is_inside(&self, folded: &[u8]) -> bool {
        self.words.iter().all(|word| find(folded, word.as_bytes()).next().is_some())
    }

    pub fn fit(&self, text: &[u8]) -> Option<Fit> {
        let letters = self.letters.as_bytes();
        if text.get(..letters.len()).is_some_and(|start| start.eq_ignore_ascii_case(letters)) {
            return Some(if text.len() == letters.len() { Fit::Whole } else { Fit::Start });
        }
        if !self.is_long_enough() || !has_in_order(letters, text) {
            return self.inside(text).filter(|_| self.words.len() > 1).map(Fit::Inside);
        }
        self.inside(text).map(Fit::Inside).or_else(|| runs(letters, text).map(Fit::Scattered))
    }

    /// Without a slash or a space, what was typed is compared with the last component alone.
    pub fn fit_path(&self, path: &[u8]) -> Option<Fit> {
        let depth = self.letters.matches('/').count();
        let tail =
            |depth| memchr::memrchr_iter(b'/', path).nth(depth).map_or(path, |at| &path[at + 1..]);
        if let [_, .., last] = &self.words[..] {
            // `ext4 super` means `ext4/super.c` more than any symbol.
            let stem = tail(0).split(|&byte| byte == b'.').next().unwrap_or_default();
            let is_named = stem.eq_ignore_ascii_case(last.as_bytes())
                || tail(0).eq_ignore_ascii_case(last.as_bytes());
            return self
                .inside(path)
                .map(|cost| Fit::Inside(if is_named { cost - 1 } else { cost + 1 }));
        }
        self.fit(tail(depth)).into_iter().chain((depth > 0).then(|| self.fit(path)).flatten()).min()
    }

    /// From 1, and 1 more for each end of a word that lies within a word of the text.
    fn inside(&self, text: &[u8]) -> Option<usize> {
        let is_edge = |at: usize| match (at.checked_sub(1).map(|it| text[it]), text.get(at)) {
            (Some(before), Some(after)) => {
                !before.is_ascii_alphanumeric()
                    || !after.is_ascii_alphanumeric()
                    || after.is_ascii_uppercase() && !before.is_ascii_uppercase()
            }
            _ => true,
        };
        let costs = self.words.iter().map(|word| {
            let cost = |at| usize::from(!is_edge(at)) + usize::from(!is_edge(at + word.len()));
            find(text, word.as_bytes()).map(cost).min()
        });
        Some(1 + costs.sum::<Option<usize>>()?)
    }
}

/// The offsets at which a text has a folded word.
fn find<'a>(text: &'a [u8], word: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let first = word.first().copied().unwrap_or_default();
    memchr::memchr2_iter(first, first.to_ascii_uppercase(), text).filter(move |&at| {
        text.get(at..at + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    })
}

pub fn has_in_order(mut letters: &[u8], text: &[u8]) -> bool {
    for byte in text {
        letters = letters.strip_prefix(&[byte.to_ascii_lowercase()]).unwrap_or(letters);
    }
    letters.is_empty()
}

/// Into how many runs an abbreviation falls, if each is the longest that leaves room for the rest.
/// One that does not start the text counts one more.
fn runs(mut letters: &[u8], mut text: &[u8]) -> Option<usize> {
    let mut runs = 0;
    while !letters.is_empty() {
        let run = |at: usize| {
            letters.iter().zip(&text[at..]).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        let ends = (0..text.len()).map(|at| (run(at), Reverse(at))).filter(|it| it.0 > 0);
        let (length, Reverse(at)) = ends
            .filter(|&(length, Reverse(at))| has_in_order(&letters[length..], &text[at + length..]))
            .max()?;
        runs += 1 + usize::from(runs == 0 && at > 0);
        (letters, text) = (&letters[length..], &text[at + length..]);
    }
    Some(runs)
}
