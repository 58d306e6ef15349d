//! The types with which a row of the lexer's table describes a language.

use symtrail_facts::Class;

#[derive(Clone, Copy)]
pub struct Syntax {
    /// The first that fits is taken, so a longer opening goes before its prefix.
    pub enclosures: &'static [Enclosure],
    /// Separated by white space, and in lower case if case is ignored.
    pub keywords: &'static str,
    pub ignore_case: bool,
    /// What may start a name, besides letters and `_`.
    pub starts: &'static str,
    /// What may continue a name, besides letters, digits and `_`.
    pub continues: &'static str,
    /// What may stand inside a name, but not at its end.
    pub joins: &'static str,
    /// Whether names that start with a capital are macros, to which `joins` does not apply.
    pub capitals_are_macros: bool,
    /// Marks that turn the word after them into a token.
    pub sigils: &'static [(u8, Class)],
    /// Whether `name(` is a call.
    pub calls: bool,
    /// Whether the C preprocessor runs first.
    pub preprocessed: bool,
}

impl Syntax {
    pub const BARE: Syntax = Syntax {
        enclosures: &[],
        keywords: "",
        ignore_case: false,
        starts: "",
        continues: "",
        joins: "",
        capitals_are_macros: false,
        sigils: &[],
        calls: false,
        preprocessed: false,
    };

    pub const fn code(enclosures: &'static [Enclosure], keywords: &'static str) -> Syntax {
        Syntax { enclosures, keywords, calls: true, ..Syntax::BARE }
    }

    pub const fn data(enclosures: &'static [Enclosure], keywords: &'static str) -> Syntax {
        Syntax { enclosures, keywords, ..Syntax::BARE }
    }

    pub const fn any_case(self) -> Syntax {
        Syntax { ignore_case: true, ..self }
    }

    pub const fn joining(self, joins: &'static str) -> Syntax {
        Syntax { joins, ..self }
    }

    pub const fn continuing(self, continues: &'static str) -> Syntax {
        Syntax { continues, ..self }
    }
}

/// A comment, a string, or other text that holds no names.
#[derive(Clone, Copy)]
pub struct Enclosure {
    pub open: &'static str,
    /// Empty for the end of the line.
    pub close: &'static str,
    /// None for prose, which is shown as it is.
    pub class: Option<Class>,
    pub escape: Option<u8>,
    pub reach: Reach,
    pub place: OpeningRule,
    /// Whether `${name}` in it is code.
    pub interpolates: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Opening,
    /// One character or escape sequence. Otherwise the opening is mere punctuation.
    Character,
    Line,
    Lines,
    Nesting,
}

/// The places at which an opening delimiter is recognised.
#[derive(Clone, Copy)]
pub enum OpeningRule {
    Anywhere,
    /// At the start of a line or after white space.
    AfterSpace,
    /// Not directly after a letter or digit, as an apostrophe is.
    OutsideWords,
    /// After this many bytes of its line.
    Column(usize),
}

pub const fn line_comment(open: &'static str) -> Enclosure {
    Enclosure { reach: Reach::Line, ..comment(open, "") }
}

pub const fn comment(open: &'static str, close: &'static str) -> Enclosure {
    Enclosure { class: Some(Class::Comment), ..raw(open, close) }
}

/// A string of any number of lines, without escapes.
pub const fn raw(open: &'static str, close: &'static str) -> Enclosure {
    Enclosure {
        open,
        close,
        class: Some(Class::String),
        escape: None,
        reach: Reach::Lines,
        place: OpeningRule::Anywhere,
        interpolates: false,
    }
}

/// A string of one line, with backslash escapes.
pub const fn string(quote: &'static str) -> Enclosure {
    raw(quote, quote).escaping(b'\\').reaching(Reach::Line)
}

/// Text that is shown as it is, up to where `before` starts.
pub const fn prose(open: &'static str, before: &'static str) -> Enclosure {
    Enclosure { class: None, ..raw(open, before) }
}

/// An escaped mark, which must open nothing.
pub const fn inert(text: &'static str) -> Enclosure {
    prose(text, "").reaching(Reach::Opening)
}

impl Enclosure {
    pub const fn escaping(self, escape: u8) -> Enclosure {
        Enclosure { escape: Some(escape), ..self }
    }

    pub const fn reaching(self, reach: Reach) -> Enclosure {
        Enclosure { reach, ..self }
    }

    pub const fn only(self, place: OpeningRule) -> Enclosure {
        Enclosure { place, ..self }
    }

    pub const fn interpolating(self) -> Enclosure {
        Enclosure { interpolates: true, ..self }
    }

    /// The offset after the enclosure that opens at `start`, if one does. An unclosed one ends
    /// at the end of its line or of the text, so that no text is read twice.
    pub fn end(&self, bytes: &[u8], start: usize) -> Option<usize> {
        if !bytes[start..].starts_with(self.open.as_bytes()) || !self.place.fits(bytes, start) {
            return None;
        }
        let mut at = start + self.open.len();
        let closer = self.close.bytes().next().unwrap_or(b'\n');
        let other = match self.reach {
            Reach::Opening => return Some(at),
            Reach::Character => return character_end(bytes, at, closer),
            Reach::Line => b'\n',
            Reach::Lines => closer,
            Reach::Nesting => self.open.as_bytes()[0],
        };
        let escape = self.escape.unwrap_or(closer);
        let mut depth = 1;
        while let Some(step) =
            memchr::memchr3(closer, other, escape, bytes.get(at..).unwrap_or(&[]))
        {
            at += step;
            if bytes[at..].starts_with(self.close.as_bytes()) {
                at += if self.class.is_some() { self.close.len() } else { 0 };
                depth -= 1;
                if depth == 0 {
                    return Some(at);
                }
            } else if self.reach == Reach::Line && bytes[at] == b'\n' {
                return Some(at);
            } else if self.reach == Reach::Nesting && bytes[at..].starts_with(self.open.as_bytes())
            {
                at += self.open.len();
                depth += 1;
            } else {
                at += if self.escape == Some(bytes[at]) { 2 } else { 1 };
            }
        }
        Some(bytes.len())
    }
}

fn character_end(bytes: &[u8], at: usize, closer: u8) -> Option<usize> {
    const MAX_ESCAPE_BYTES: usize = r"\u{10ffff}".len();
    let (least, most) = match *bytes.get(at)? {
        b'\\' => (2, MAX_ESCAPE_BYTES),
        b'\n' => return None,
        first => {
            let width = first.leading_ones().max(1) as usize;
            (width, width)
        }
    };
    (at + least..=at + most).find(|&end| bytes.get(end) == Some(&closer)).map(|end| end + 1)
}

impl OpeningRule {
    fn fits(self, bytes: &[u8], at: usize) -> bool {
        let before = at.checked_sub(1).map_or(b'\n', |before| bytes[before]);
        match self {
            OpeningRule::Anywhere => true,
            OpeningRule::AfterSpace => before.is_ascii_whitespace(),
            OpeningRule::OutsideWords => !before.is_ascii_alphanumeric(),
            OpeningRule::Column(column) => at.checked_sub(column).is_some_and(|start| {
                (start == 0 || bytes[start - 1] == b'\n') && !bytes[start..at].contains(&b'\n')
            }),
        }
    }
}
