//! The keys under which documents are posted. Each starts with the byte of its field.
//!
//! A word is posted once, for text search and for symbols alike. Its key is its folded form, then
//! whatever it takes to restore its case, so that all spellings of a word are one short range.

use std::borrow::Cow;

use symtrail_facts::{Kind, Language, Role};

use crate::words::fold;

/// Longer words are not posted; their files have [`Trait::LongWords`].
pub const LONGEST_WORD: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Field {
    /// Tokens of the text, and names in code. See [`word`].
    Word = b'w',
    /// The folded tokens of a file's path, without its project.
    PathToken = b'p',
    /// A file's whole path.
    Path = b'f',
    /// The last component of a file's path.
    BaseName = b'b',
    /// The last component of each path or module that a file includes or imports.
    Imported = b'i',
    /// The name of the language of a file or a derived record.
    Language = b'l',
    /// See [`Trait`].
    Trait = b't',
    /// Of a derived record: its subject's id, in decimal.
    Subject = b's',
    /// Of a derivation: a name whose declarers it looked up.
    NeedsName = b'n',
    /// Of a derivation: a base name whose files it looked up.
    NeedsFile = b'm',
    /// Of a file: the hash of its path and contents, by which other revisions and projects find it.
    Version = b'v',
    /// Of a file that holds its own data: the hash of its contents and facts.
    Data = b'd',
    /// Of a root: each block of ids in which it keeps a document.
    Keeps = b'k',
    /// Of commits, and whatever else is attached to a project; they divide it among themselves.
    Attached = b'a',
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Trait {
    /// A test, or a generated or vendored file.
    Secondary = b's',
    /// It has no text.
    Binary = b'b',
    LongWords = b'l',
    /// Its header has a note.
    Noted = b'n',
    /// Its name says C, as that of a `.h` file does, but its text is C++.
    CxxHeader = b'x',
}

impl Field {
    pub fn key(self, text: &str) -> Vec<u8> {
        [&[self as u8], text.as_bytes()].concat()
    }

    pub fn binary_key(self, bytes: &[u8]) -> Vec<u8> {
        [&[self as u8], bytes].concat()
    }

    /// The start and the end of the keys that start so. For words, the prefix must be folded.
    pub fn starting_with(self, prefix: &str) -> (Vec<u8>, Vec<u8>) {
        let start = self.key(prefix);
        // No text has this byte.
        let end = [&start[..], &[0xff]].concat();
        (start, end)
    }
}

impl Trait {
    pub fn key(self) -> Vec<u8> {
        vec![Field::Trait as u8, self as u8]
    }
}

pub fn language(language: Language) -> Vec<u8> {
    Field::Language.key(language.name())
}

/// The text of a key; for a word, its folded form.
pub fn text_of(key: &[u8]) -> &[u8] {
    let rest = key.get(1..).unwrap_or_default();
    &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
}

pub fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

// After the folded form and a NUL: nothing for upper case, or one of these.
/// A bit for each byte that is upper case, without final zeros.
const MASKED: u8 = 1;
/// The spelling itself.
const SPELLED: u8 = 2;

/// The key of one exact spelling.
pub fn word(spelling: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(spelling.len() + 8);
    push_word(&mut key, spelling);
    key
}

pub(crate) fn push_word(key: &mut Vec<u8>, spelling: &str) {
    key.push(Field::Word as u8);
    let bytes = spelling.as_bytes();
    if !spelling.is_ascii() {
        key.extend_from_slice(fold(spelling).as_bytes());
        key.extend([0, SPELLED]);
        return key.extend_from_slice(bytes);
    }
    key.extend(bytes.iter().map(u8::to_ascii_lowercase));
    let has = |test: fn(&u8) -> bool| bytes.iter().fold(false, |has, byte| has | test(byte));
    if has(u8::is_ascii_uppercase) {
        key.push(0);
        if has(u8::is_ascii_lowercase) {
            key.push(MASKED);
            let last = bytes.iter().rposition(u8::is_ascii_uppercase).unwrap_or_default();
            key.extend(bytes[..=last].chunks(8).map(|eight| {
                eight.iter().rev().fold(0, |mask, it| mask << 1 | u8::from(it.is_ascii_uppercase()))
            }));
        }
    }
}

/// The start and the end of the keys of all spellings of a word.
pub fn spellings_of(word: &str) -> (Vec<u8>, Vec<u8>) {
    let start = Field::Word.key(&fold(word));
    let end = [&start[..], &[1]].concat();
    (start, end)
}

/// The inverse of [`word`].
pub fn spelling(key: &[u8]) -> Cow<'_, str> {
    let folded = text_of(key);
    let mut bytes = match key.get(1 + folded.len()..).unwrap_or_default() {
        [] => return String::from_utf8_lossy(folded),
        [0, SPELLED, spelling @ ..] => return String::from_utf8_lossy(spelling),
        _ => folded.to_vec(),
    };
    match &key[1 + folded.len()..] {
        [0, MASKED, mask @ ..] => {
            for (eight, mask) in bytes.chunks_mut(8).zip(mask) {
                let upper = eight.iter_mut().enumerate().filter(|(at, _)| mask >> at & 1 == 1);
                upper.for_each(|(_, byte)| byte.make_ascii_uppercase());
            }
        }
        _ => bytes.make_ascii_uppercase(),
    }
    Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
}

bitflags::bitflags! {
    /// How one file uses one spelling. The upper five bits are for [`Usage::kind`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u16 {
        /// As a token of the text outside comments and strings.
        const CODE = 1;
        const COMMENT = 1 << 1;
        const STRING = 1 << 2;
        /// As a token of the text, anywhere.
        const TOKEN = 0b111;

        const USE = 1 << 3;
        const CALL = 1 << 4;
        const WRITE = 1 << 5;
        /// Also of a local.
        const DEFINITION = 1 << 6;
        const DECLARATION = 1 << 7;
        /// As a name in code, in any role.
        const NAME = 0b11111 << 3;

        /// Declared or defined outside function bodies.
        const DECLARED = 1 << 8;
        /// Defined outside function bodies.
        const DEFINED = 1 << 9;
        const MACRO = 1 << 10;
    }
}

const KIND_SHIFT: u16 = 11;
const SEVERAL_KINDS: u16 = 31;

impl Usage {
    pub fn of(bits: u16) -> Usage {
        Usage::from_bits_retain(bits)
    }

    pub fn role(role: Role) -> Usage {
        match role {
            Role::Definition => Usage::DEFINITION,
            Role::Declaration => Usage::DECLARATION,
            Role::Call => Usage::CALL,
            Role::Write => Usage::WRITE,
            Role::Use => Usage::USE,
        }
    }

    /// What the file defines or declares under the name, if that is of one kind.
    pub fn kind(self) -> Option<Kind> {
        Kind::ALL.get(usize::from(self.bits() >> KIND_SHIFT).checked_sub(1)?).copied()
    }

    /// False only if the file neither defines nor declares anything of this kind under the name.
    pub fn may_declare(self, kind: Kind) -> bool {
        self.kind() == Some(kind) || self.bits() >> KIND_SHIFT == SEVERAL_KINDS
    }

    pub(crate) fn add_kind(&mut self, kind: Kind) {
        let is_first = self.bits() >> KIND_SHIFT == 0;
        let code = if is_first || self.may_declare(kind) { kind as u16 + 1 } else { SEVERAL_KINDS };
        *self |= Usage::of(code << KIND_SHIFT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_restores_its_spelling_and_lies_among_the_others() {
        let (start, end) = spellings_of("GETVALUE_TYPE2");
        for text in ["getvalue_type2", "GETVALUE_TYPE2", "getValue_Type2", "Getvalue_type2"] {
            assert_eq!(spelling(&word(text)), text);
            assert!((start.clone()..end.clone()).contains(&word(text)));
        }
        assert!(word("getvalue_type2_") >= end);
        assert_eq!(spelling(&word("Éclair")), "Éclair");
        assert_eq!(text_of(&word("Éclair")), "éclair".as_bytes());
    }

    #[test]
    fn a_second_kind_leaves_every_kind_possible() {
        let mut usage = Usage::DEFINITION;
        usage.add_kind(Kind::Field);
        usage.add_kind(Kind::Field);
        assert_eq!((usage.kind(), usage.may_declare(Kind::Local)), (Some(Kind::Field), false));
        usage.add_kind(Kind::Local);
        assert_eq!((usage.kind(), usage.may_declare(Kind::Local)), (None, true));
        assert!(Kind::ALL.len() < usize::from(SEVERAL_KINDS));
    }
}
