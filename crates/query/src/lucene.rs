//! Translates Lucene's regular expressions into the `regex` crate's.
//!
//! In Lucene's, `^` and `$` are ordinary characters, `"a"` is a literal, `@` is any text, `#` is no
//! text, `<1-12>` is a number in a range, `&` intersects and `~` complements.

use std::iter::Peekable;
use std::str::Chars;

use itertools::Itertools;

use crate::MAX_NESTING;

/// One side of an `&`.
pub(crate) struct Conjunct {
    pub pattern: String,
    pub is_complement: bool,
}

const NOTHING: &str = "[a&&b]";

/// A token matches if it matches all the conjuncts of one alternative.
pub(crate) fn translate(source: &str) -> Result<Vec<Vec<Conjunct>>, String> {
    let mut reader = Reader { rest: source.chars().peekable() };
    let mut alternatives = vec![vec![reader.conjunct()?]];
    let mut plain = Vec::new();
    while let Some(operator) = reader.rest.next() {
        match (operator, alternatives.last_mut()) {
            ('&', Some(last)) => last.push(reader.conjunct()?),
            ('|', _) => alternatives.push(vec![reader.conjunct()?]),
            _ => return Err("a `)` closes nothing".into()),
        }
    }
    // Ordinary alternatives make one automaton.
    alternatives.retain(|conjuncts| match conjuncts.as_slice() {
        [Conjunct { pattern, is_complement: false }] => {
            plain.push(pattern.clone());
            false
        }
        _ => true,
    });
    if !plain.is_empty() {
        alternatives.push(vec![Conjunct { pattern: plain.join("|"), is_complement: false }]);
    }
    Ok(alternatives)
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn at_end_of_sequence(&mut self) -> bool {
        matches!(self.rest.peek(), None | Some('|' | '&' | ')'))
    }

    fn conjunct(&mut self) -> Result<Conjunct, String> {
        if !self.eat('~') {
            return Ok(Conjunct { pattern: self.sequence(0)?, is_complement: false });
        }
        let pattern = self.atom(0)?;
        if self.at_end_of_sequence() {
            Ok(Conjunct { pattern, is_complement: true })
        } else {
            Err(OUTERMOST_ONLY.into())
        }
    }

    fn sequence(&mut self, depth: usize) -> Result<String, String> {
        let mut sequence = String::new();
        while !self.at_end_of_sequence() {
            let mut atom = self.atom(depth)?;
            let mut repeats = 0;
            while let Some(operator) = self.rest.next_if(|c| "*+?{".contains(*c)) {
                repeats += 1;
                if repeats > MAX_NESTING {
                    return Err("it repeats too many repetitions".into());
                }
                atom = match operator {
                    '{' => format!("(?:{atom}){{{}}}", self.until('}')?),
                    _ => format!("(?:{atom}){operator}"),
                };
            }
            sequence += &atom;
        }
        Ok(sequence)
    }

    fn atom(&mut self, depth: usize) -> Result<String, String> {
        Ok(match self.rest.next().ok_or("it ends too early")? {
            '.' => ".".into(),
            '@' => ".*".into(),
            '#' => NOTHING.into(),
            '~' => return Err(OUTERMOST_ONLY.into()),
            '"' => regex_syntax::escape(&self.until('"')?),
            '<' => interval(&self.until('>')?)?,
            '[' => self.class()?,
            '(' if depth >= MAX_NESTING => return Err("its groups nest too deeply".into()),
            '(' => {
                let mut alternatives = vec![self.sequence(depth + 1)?];
                while self.eat('|') {
                    alternatives.push(self.sequence(depth + 1)?);
                }
                match self.rest.next() {
                    Some(')') => format!("(?:{})", alternatives.join("|")),
                    Some(_) => return Err(OUTERMOST_ONLY.into()),
                    None => return Err("a `(` is not closed".into()),
                }
            }
            other => self.character(other)?,
        })
    }

    fn class(&mut self) -> Result<String, String> {
        let mut class = String::from(if self.eat('^') { "[^" } else { "[" });
        loop {
            let first = self.rest.next().ok_or("a `[` is not closed")?;
            class += &self.character(first)?;
            if self.eat('-') {
                match self.rest.next_if(|c| *c != ']') {
                    Some(last) => class += &format!("-{}", self.character(last)?),
                    None => class += r"\-",
                }
            }
            if self.eat(']') {
                return Ok(class + "]");
            }
        }
    }

    fn character(&mut self, first: char) -> Result<String, String> {
        let literal = |c: char| regex_syntax::escape(c.encode_utf8(&mut [0; 4]));
        if first != '\\' {
            return Ok(literal(first));
        }
        Ok(match self.rest.next().ok_or("it ends in a backslash")? {
            'd' => "[0-9]".into(),
            'D' => "[^0-9]".into(),
            's' => r"[ \t\n\r]".into(),
            'S' => r"[^ \t\n\r]".into(),
            'w' => "[0-9A-Za-z_]".into(),
            'W' => "[^0-9A-Za-z_]".into(),
            other => literal(other),
        })
    }

    fn until(&mut self, end: char) -> Result<String, String> {
        let text = self.rest.peeking_take_while(|c| *c != end).collect();
        if self.eat(end) { Ok(text) } else { Err(format!("a `{end}` is missing")) }
    }
}

const OUTERMOST_ONLY: &str = "`&` and `~` work only on whole patterns, as in `a.*&~(.*b)`";

/// Ends of equal length fix the number of digits. Otherwise any leading zeros are allowed.
fn interval(text: &str) -> Result<String, String> {
    let fault = || format!("`<{text}>` is not a range of numbers such as `<1-12>`");
    let (low_text, high_text) = text.split_once('-').ok_or_else(fault)?;
    let number = |text: &str| text.parse::<u32>().map(u64::from).map_err(|_| fault());
    let (a, b) = (number(low_text)?, number(high_text)?);
    let width = if low_text.len() == high_text.len() { low_text.len() } else { 0 };
    let mut next = a.min(b);
    let mut blocks = Vec::new();
    while next <= a.max(b) {
        // The largest block of numbers that share all but their last digits.
        let fits =
            |size: u64| next >= size && next.is_multiple_of(size) && next + size - 1 <= a.max(b);
        let free = (1..10).take_while(|&digits| fits(10u64.pow(digits))).last().unwrap_or(0);
        let fixed = width.saturating_sub(free as usize);
        blocks.push(format!("{:0fixed$}[0-9]{{{free}}}", next / 10u64.pow(free)));
        next += 10u64.pow(free);
    }
    Ok(format!("{}(?:{})", if width == 0 { "0*" } else { "" }, blocks.join("|")))
}
