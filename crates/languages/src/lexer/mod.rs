//! One lexer for every language in [`table`]: comments, strings, keywords, numbers and names.
//!
//! It reads each byte once, and any text is valid input.

mod preprocessor;
mod syntax;
mod table;

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Language, Role};

use crate::analysis_builder::AnalysisBuilder;
use syntax::{Enclosure, Syntax};

// The lexer classifies each byte value by these bits.
const STARTS: u8 = 1;
const CONTINUES: u8 = 2;
const JOINS: u8 = 4;
const DIGIT: u8 = 8;
/// It may open an enclosure or a directive, or be a sigil.
const OPENS: u8 = 16;

const MAX_KEYWORD_BYTES: usize = 31;

pub struct Lexer {
    syntax: Syntax,
    bytes: [u8; 256],
    keywords: FxHashSet<&'static [u8]>,
    /// For each first byte, a bit for each length that a keyword has: most names need no hashing.
    keyword_lengths: [u32; 256],
}

impl Lexer {
    pub fn of(language: Language) -> Option<&'static Lexer> {
        const COUNT: usize = Language::ALL.len();
        static LEXERS: [OnceLock<Option<Box<Lexer>>>; COUNT] = [const { OnceLock::new() }; COUNT];
        let build = || table::syntax(language).map(|syntax| Box::new(Lexer::new(syntax)));
        LEXERS[language as usize].get_or_init(build).as_deref()
    }

    fn new(syntax: Syntax) -> Lexer {
        let mut bytes: [u8; 256] = std::array::from_fn(|byte| match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => STARTS | CONTINUES,
            b'0'..=b'9' => DIGIT | CONTINUES,
            _ => 0,
        });
        let mut mark = |byte: u8, bit: u8| bytes[byte as usize] |= bit;
        syntax.starts.bytes().for_each(|byte| mark(byte, STARTS));
        syntax.continues.bytes().for_each(|byte| mark(byte, CONTINUES));
        syntax.joins.bytes().for_each(|byte| mark(byte, JOINS));
        syntax.enclosures.iter().for_each(|it| mark(it.open.as_bytes()[0], OPENS));
        syntax.sigils.iter().for_each(|&(byte, _)| mark(byte, OPENS));
        if syntax.preprocessed {
            mark(b'#', OPENS);
        }
        let keywords: FxHashSet<_> =
            syntax.keywords.split_whitespace().map(str::as_bytes).collect();
        let mut keyword_lengths = [0; 256];
        for keyword in &keywords {
            keyword_lengths[keyword[0].to_ascii_lowercase() as usize] |= 1 << keyword.len();
            keyword_lengths[keyword[0].to_ascii_uppercase() as usize] |= 1 << keyword.len();
        }
        Lexer { syntax, bytes, keywords, keyword_lengths }
    }

    /// Adds the tokens and names of a part of the text, which must follow those already there.
    pub fn scan(&self, builder: &mut AnalysisBuilder<'_>, range: Range<usize>) {
        let bytes = &builder.text.as_bytes()[..range.end];
        let mut at = range.start;
        while let Some(&byte) = bytes.get(at) {
            let class = self.bytes[byte as usize];
            if class & (STARTS | DIGIT | OPENS) == 0 {
                at += 1;
            } else if class & OPENS != 0
                && let Some(end) = self.opened(builder, bytes, at)
            {
                at = end;
            } else {
                at = self.word(builder, bytes, at);
            }
        }
    }

    /// Like [`Lexer::scan`], for text that is known to hold no comment or string.
    fn scan_words(&self, builder: &mut AnalysisBuilder<'_>, range: Range<usize>) {
        let bytes = &builder.text.as_bytes()[..range.end];
        let mut at = range.start;
        while at < bytes.len() {
            at = self.word(builder, bytes, at);
        }
    }

    #[inline]
    fn is_keyword(&self, word: &[u8]) -> bool {
        if word.len() > MAX_KEYWORD_BYTES
            || self.keyword_lengths[word[0] as usize] >> word.len() & 1 == 0
        {
            return false;
        }
        if !self.syntax.ignore_case {
            return self.keywords.contains(word);
        }
        let lower = &mut [0; MAX_KEYWORD_BYTES][..word.len()];
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        self.keywords.contains(&*lower)
    }

    #[inline]
    fn is(&self, bytes: &[u8], at: usize, class: u8) -> bool {
        bytes.get(at).is_some_and(|&byte| self.bytes[byte as usize] & class != 0)
    }

    /// Reads a name, keyword or number, or else skips a byte.
    #[inline]
    fn word(&self, builder: &mut AnalysisBuilder<'_>, bytes: &[u8], start: usize) -> usize {
        let first = bytes[start];
        let class = self.bytes[first as usize];
        if class & (STARTS | DIGIT) == 0
            || (class & CONTINUES == 0 && !self.is(bytes, start + 1, STARTS))
        {
            return start + 1;
        }
        if class & STARTS == 0 {
            let end = number_end(bytes, start);
            builder.token(Span::new(start, end), Class::Number);
            return end;
        }
        let end = self.word_end(bytes, start);
        let (span, word) = (Span::new(start, end), &bytes[start..end]);
        if class & DIGIT != 0 && (word.starts_with(b"0x") || word.iter().all(u8::is_ascii_digit)) {
            builder.token(span, Class::Number);
        } else if self.is_keyword(word) {
            builder.token(span, Class::Keyword);
        } else if first < 0x80 || builder.text[start..].starts_with(char::is_alphabetic) {
            let is_call = self.syntax.calls && bytes.get(end) == Some(&b'(');
            builder.name(span, if is_call { Role::Call } else { Role::Use });
        }
        end
    }

    #[inline]
    fn word_end(&self, bytes: &[u8], start: usize) -> usize {
        let may_join = !(self.syntax.capitals_are_macros && bytes[start].is_ascii_uppercase());
        let mut end = start + 1;
        loop {
            while self.is(bytes, end, CONTINUES) {
                end += 1;
            }
            if !(may_join && self.is(bytes, end, JOINS) && self.is(bytes, end + 1, CONTINUES)) {
                return end;
            }
            end += 2;
        }
    }

    /// Reads the directive, enclosure or marked word that starts here, if one does.
    fn opened(
        &self,
        builder: &mut AnalysisBuilder<'_>,
        bytes: &[u8],
        start: usize,
    ) -> Option<usize> {
        let first = bytes[start];
        if first == b'#'
            && self.syntax.preprocessed
            && let Some(end) = preprocessor::directive(builder, start, bytes.len())
        {
            return Some(end);
        }
        for enclosure in self.syntax.enclosures {
            if enclosure.open.as_bytes()[0] == first
                && let Some(end) = enclosure.end(bytes, start)
            {
                self.enclosed(builder, enclosure, start..end);
                return Some(end);
            }
        }
        let &(_, class) = self.syntax.sigils.iter().find(|&&(sigil, _)| sigil == first)?;
        self.is(bytes, start + 1, CONTINUES).then(|| {
            let end = self.word_end(bytes, start + 1);
            builder.token(Span::new(start, end), class);
            end
        })
    }

    fn enclosed(
        &self,
        builder: &mut AnalysisBuilder<'_>,
        enclosure: &Enclosure,
        mut rest: Range<usize>,
    ) {
        let Some(class) = enclosure.class else { return };
        while enclosure.interpolates
            && let Some(open) = builder.text[rest.clone()].find("${").map(|at| rest.start + at)
            && let Some(close) = builder.text[open..rest.end].find('}').map(|at| open + at + 1)
        {
            builder.token(Span::new(rest.start, open), class);
            self.scan_words(builder, open + 2..close);
            rest.start = close;
        }
        builder.token(rest.into(), class);
    }
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    while let Some(&byte) = bytes.get(end)
        && (byte.is_ascii_alphanumeric()
            || byte == b'_'
            || (byte == b'.' && bytes.get(end + 1).is_some_and(u8::is_ascii_digit)))
    {
        end += 1;
    }
    end
}
