//! Tells the type and the declared name from the unknown macros that stand among them, as in
//! `API_EXPORT u32 __cold probe(void) __releases(lock)`.

use super::Parser;
use super::shapes::{MAX_WORDS_IN_A_ROW, is_pointer, is_specifier};
use crate::Lex;

/// Whether a name is spelled as macros are.
pub fn is_capitals(name: &str) -> bool {
    name.len() > 1 && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether a name is spelled as macros for attributes are: `__init`, `_Nonnull`, `API_EXPORT`.
pub fn is_attribute_name(name: &str) -> bool {
    match name.as_bytes() {
        [b'_', b'_', ..] => {
            !name.ends_with(|last: char| last.is_ascii_digit()) && !name.ends_with("_t")
        }
        [b'_', b'A'..=b'Z', ..] => true,
        [b'A'..=b'Z', ..] => is_capitals(name) && name.contains('_'),
        _ => matches!(name, "override" | "final" | "restrict"),
    }
}

/// Names that follow each other, each perhaps with parentheses.
#[derive(Clone, Copy)]
pub struct Run {
    /// The first token of the one that is best taken for a type.
    pub ty: Option<usize>,
    /// The first token of the declared name, or else the token after them all.
    pub end: usize,
    pub declares: bool,
}

/// Whether a declared name must, may or cannot follow the words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    /// A parameter, where a lone name is the type.
    Optional,
    Absent,
}

#[derive(Clone, Copy, Default)]
struct Word {
    start: usize,
    is_attribute: bool,
    has_parentheses: bool,
}

impl Parser<'_> {
    pub(super) fn run(&self, has_type: bool, naming: Naming) -> Run {
        let mut words = [Word::default(); MAX_WORDS_IN_A_ROW];
        let mut count = 0;
        let mut index = self.at;
        let declared = |words: &[Word], end| Run { ty: best_type(words), end, declares: true };
        while count < MAX_WORDS_IN_A_ROW && self.starts_path(index) {
            let start = index;
            index = self.path_end(start);
            if self.kind_at(index - 1) == Lex::Scope || self.kind_at(index) == Lex::Scope {
                // An operator, a destructor or a pointer to a member.
                return declared(&words[..count], start);
            }
            let is_plain = index == start + 1;
            let is_attribute = is_plain && is_attribute_name(self.text_at(start));
            let is_typed = has_type || count > 0;
            let has_parentheses = self.kind_at(index) == Lex::OpenParen
                && !self.is_nested_declarator(index)
                && match naming {
                    Naming::Required => {
                        is_typed || self.kind_at(self.after(index)) != Lex::OpenParen
                    }
                    Naming::Optional if is_typed => true,
                    _ => is_plain && self.is_macro_in_type(start),
                };
            if has_parentheses {
                let is_function = !is_attribute || is_typed && self.parameter_odds(index) > 0;
                let is_macro = is_plain && self.is_macro_in_type(start);
                if naming != Naming::Absent && is_function && !is_macro {
                    return declared(&words[..count], start);
                }
                index = self.after(index);
            }
            words[count] = Word { start, is_attribute, has_parentheses };
            count += 1;
        }
        let words = &words[..count];
        let next = self.kind_at(index);
        let name_is_ahead = is_pointer(next)
            || is_specifier(next)
            || matches!(next, Lex::Operator | Lex::Tilde | Lex::OpenParen)
            || matches!(next, Lex::Template | Lex::Namespace | Lex::Using | Lex::Access)
            || next == Lex::Ellipsis
            || next == Lex::Attribute && self.has_word_after_attribute(index);
        let first = usize::from(!has_type);
        let candidates = || (first..count).rev();
        let name = candidates()
            .find(|&word| !words[word].is_attribute)
            .or_else(|| candidates().rev().find(|&word| !words[word].has_parentheses))
            .or_else(|| candidates().next_back());
        match name {
            Some(name) if naming != Naming::Absent && !name_is_ahead => {
                declared(&words[..name], words[name].start)
            }
            _ => Run { ty: best_type(words), end: index, declares: false },
        }
    }

    /// Whether a name with parentheses is followed by more of a declaration's type, or by its name.
    fn is_macro_in_type(&self, name: usize) -> bool {
        let text = self.text_at(name);
        let after = self.after(name + 1);
        (is_capitals(text) || text.starts_with('_'))
            && text != self.surroundings.record
            && match self.kind_at(after) {
                Lex::Name => {
                    !is_attribute_name(self.text_at(after)) || self.parameter_odds(name + 1) < 0
                }
                Lex::Const | Lex::Qualifier => self.parameter_odds(name + 1) < 0,
                kind => kind == Lex::Star || is_specifier(kind),
            }
    }

    fn has_word_after_attribute(&self, attribute: usize) -> bool {
        let next = self.after(self.after(attribute));
        let kind = self.kind_at(next);
        kind == Lex::Name && !is_attribute_name(self.text_at(next))
            || kind == Lex::Star
            || is_specifier(kind)
    }
}

fn best_type(words: &[Word]) -> Option<usize> {
    let plain = || words.iter().filter(|word| !word.has_parentheses);
    plain()
        .rfind(|word| !word.is_attribute)
        .or(plain().next())
        .or(words.last())
        .map(|word| word.start)
}
