//! The names of fields, and the values of those that OpenGrok does not have.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use symtrail_facts::{Kind, Language, Role};

use super::ParseError;
use super::grammar::Parser;
use crate::{CommitFilter, Field, Filter, Node, Region, Term, edit_distance};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Tokens(Field),
    Text,
    Regex,
    Case,
    In,
    Scope,
    Kind,
    Role,
    Language,
    Within,
    Revision,
    Author,
    Before,
    After,
}

const KEYS: [(&str, Key); 20] = [
    ("full", Key::Tokens(Field::Full)),
    ("defs", Key::Tokens(Field::Defs)),
    ("refs", Key::Tokens(Field::Refs)),
    ("path", Key::Tokens(Field::Path)),
    ("hist", Key::Tokens(Field::Hist)),
    ("type", Key::Tokens(Field::Type)),
    ("project", Key::Tokens(Field::Project)),
    ("text", Key::Text),
    ("regex", Key::Regex),
    ("case", Key::Case),
    ("in", Key::In),
    ("scope", Key::Scope),
    ("kind", Key::Kind),
    ("role", Key::Role),
    ("lang", Key::Language),
    ("within", Key::Within),
    ("rev", Key::Revision),
    ("author", Key::Author),
    ("before", Key::Before),
    ("after", Key::After),
];

/// What other search tools call these fields.
const OTHER_NAMES: [(&str, &str); 8] = [
    ("file", "path"),
    ("f", "path"),
    ("repo", "project"),
    ("sym", "defs"),
    ("symbol", "defs"),
    ("language", "lang"),
    ("content", "text"),
    ("branch", "rev"),
];

impl Key {
    /// The field that the text starts by naming, and the length of the name with its colon.
    pub fn at_start_of(text: &str) -> Option<(Key, usize)> {
        let name = &text[..text.find(|c: char| !c.is_ascii_alphabetic())?];
        let value = text[name.len()..].strip_prefix(':')?;
        let &(known, key) = KEYS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        // OpenGrok allows a space after its own fields. After the others it is prose or code.
        let is_prose = value.chars().next().is_none_or(char::is_whitespace)
            && !(matches!(key, Key::Tokens(_)) && known == name);
        let is_qualifier = value.starts_with(':') && !value.starts_with("::");
        (!is_prose && !is_qualifier).then_some((key, name.len() + 1))
    }

    pub fn allows_fields(self) -> bool {
        !matches!(self, Key::Text | Key::Regex | Key::Before | Key::After)
    }
}

/// The length of the text up to a space, or up to a `)` that closes nothing in it.
pub(super) fn chunk_length(text: &str) -> usize {
    let mut depth = 0;
    let end = text.find(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0 || c.is_whitespace()
    });
    end.unwrap_or(text.len())
}

impl Parser<'_> {
    /// Reads `foo:bar` as text.
    pub fn unknown_field(&mut self) -> Option<Node> {
        let name = &self.rest()[..self.term_length(false)];
        if name.is_empty() || !self.rest()[name.len()..].starts_with(':') {
            return None;
        }
        let text = &self.rest()[..chunk_length(self.rest()).max(name.len() + 1)];
        self.at += text.len();
        if text.len() > name.len() + 1 && name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            let letters: Vec<char> = name.to_lowercase().chars().collect();
            let other = OTHER_NAMES.iter().find(|(other, _)| *other == name).map(|it| it.1);
            let near =
                KEYS.iter().map(|it| it.0).find(|it| edit_distance(&letters, it, 1).is_some());
            let advice =
                other.or(near).map(|it| format!(" Did you mean `{it}:`?")).unwrap_or_default();
            self.parsed.hints.push(format!(
                "`{name}:` is not a field, so `{text}` was searched as text.{advice}"
            ));
        }
        Some(Node::Text(text.to_owned()))
    }

    pub fn value(&mut self, key: Key) -> Result<Option<Node>, ParseError> {
        let start = self.at;
        let text = match key {
            Key::Tokens(field) => return self.term(field),
            Key::Scope => return self.scope().map(Some),
            Key::Regex if self.peek() == Some('/') => self.slashed()?,
            _ => self.plain_value()?,
        };
        let place = start..self.at;
        if text.is_empty() {
            return Err(ParseError::value(
                place,
                "the field has no value",
                "Write one straight after the colon.",
            ));
        }
        let unknown = |what: &str, known: String| {
            ParseError::value(
                place.clone(),
                format!("`{text}` is not {what}"),
                format!("Use one of: {known}."),
            )
        };
        let lower = text.to_lowercase();
        let time = || {
            let fix = "Write 2024, 2024-05, 2024-05-17 or 2024-05-17T09:30:00Z.";
            time(&text).ok_or_else(|| {
                ParseError::value(place.clone(), format!("`{text}` is not a date"), fix)
            })
        };
        Ok(Some(match key {
            Key::Text => Node::Text(text.replace("\r\n", "\n")),
            Key::Regex => {
                check_regex(&text).map_err(|it| {
                    ParseError::value(
                        place,
                        it,
                        "Correct the pattern, or search for exact text with text:\"…\".",
                    )
                })?;
                Node::Regex(text)
            }
            Key::Case => match lower.as_str() {
                "yes" | "true" => Node::Case(true),
                "no" | "false" => Node::Case(false),
                _ => return Err(unknown("a value of `case:`", "yes, no".into())),
            },
            Key::In => {
                let region =
                    Region::ALL.into_iter().find(|it| it.name() == lower.trim_end_matches('s'));
                let known =
                    || unknown("a value of `in:`", Region::ALL.map(Region::name).join(", "));
                Node::Filter(Filter::In(region.ok_or_else(known)?))
            }
            Key::Kind => {
                let known = || unknown("a kind", Kind::ALL.iter().join(", "));
                Node::Filter(Filter::Kind(kind(&lower).ok_or_else(known)?))
            }
            Key::Role => {
                let known = || unknown("a role", Role::ALL.iter().join(", "));
                Node::Filter(Filter::Role(role(&lower).ok_or_else(known)?))
            }
            Key::Language => {
                let names = Language::ALL.iter().map(|it| it.name()).sorted();
                Node::Language(
                    language_named(&lower)
                        .ok_or_else(|| unknown("a language", names.format(", ").to_string()))?,
                )
            }
            Key::Within => Node::Within(text.trim_matches('/').to_owned()),
            Key::Author => Node::Commit(CommitFilter::Author(text)),
            Key::Before => Node::Commit(CommitFilter::Before(time()?)),
            Key::After => Node::Commit(CommitFilter::After(time()?)),
            Key::Revision if self.parsed.revision.as_ref().is_some_and(|it| *it != text) => {
                return Err(ParseError::value(
                    place,
                    "the query names two revisions",
                    "Use one glob, as in `rev:v6.*`, or `rev:*` for all.",
                ));
            }
            Key::Revision | Key::Tokens(_) | Key::Scope => {
                self.parsed.revision = Some(text);
                return Ok(None);
            }
        }))
    }

    /// In quotes, only `\"` and `\\` are escapes, so that `"done\n"` finds what a program's source has.
    fn plain_value(&mut self) -> Result<String, ParseError> {
        if self.peek() != Some('"') {
            let text = &self.rest()[..chunk_length(self.rest())];
            self.at += text.len();
            return Ok(text.to_owned());
        }
        let quoted =
            self.delimited('"').map_err(|fault| ParseError { is_syntax: false, ..fault })?;
        Ok(quoted.split(r"\\").map(|part| part.replace("\\\"", "\"")).join("\\"))
    }

    /// A slash that more of the pattern follows needs no backslash.
    fn slashed(&mut self) -> Result<String, ParseError> {
        let start = self.at;
        loop {
            if let Err(fault) = self.delimited('/') {
                return Err(ParseError { place: start..start + 1, is_syntax: false, ..fault });
            }
            if self
                .rest()
                .trim_start_matches(')')
                .chars()
                .next()
                .is_none_or(|c| c.is_whitespace() || c == '^')
            {
                let pattern = &self.input.text[start + 1..self.at - 1];
                return Ok(pattern.split(r"\\").map(|part| part.replace(r"\/", "/")).join(r"\\"));
            }
            self.at -= 1;
        }
    }

    fn scope(&mut self) -> Result<Node, ParseError> {
        let start = self.at;
        let term = match self.term(Field::Defs)? {
            // Functions are known by their unqualified names.
            Some(Node::Term(_, Term::Qualified(mut parts))) => parts.pop().map(Term::Word),
            Some(Node::Term(_, Term::Phrase { .. })) => None,
            Some(Node::Term(_, term)) => Some(term),
            _ => None,
        };
        self.eat("()");
        let fix = "Write `scope:main` or `scope:parse_*`.";
        let fault = || ParseError::value(start..self.at, "`scope:` takes one function's name", fix);
        term.map(|term| Node::Filter(Filter::Scope(term))).ok_or_else(fault)
    }
}

fn check_regex(pattern: &str) -> Result<(), String> {
    match regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern) {
        Ok(_) => Ok(()),
        Err(regex_syntax::Error::Parse(error)) => {
            Err(format!("the pattern is not valid: {}", error.kind()))
        }
        Err(regex_syntax::Error::Translate(error)) => {
            Err(format!("the pattern is not valid: {}", error.kind()))
        }
        Err(other) => Err(other.to_string()),
    }
}

fn kind(name: &str) -> Option<Kind> {
    match name {
        "member" => Some(Kind::Field),
        "parameter" => Some(Kind::Argument),
        _ => Kind::from_name(name),
    }
}

fn role(name: &str) -> Option<Role> {
    match name {
        "def" => Some(Role::Definition),
        "decl" => Some(Role::Declaration),
        _ => Role::from_name(name),
    }
}

/// The language that `lang:` means by a name, an alias or an extension.
pub fn language_named(name: &str) -> Option<Language> {
    let name = name.to_lowercase();
    let name = match name.as_str() {
        "c#" => "csharp",
        "shell" => "sh",
        "objective-c" => "objc",
        "assembly" => "asm",
        "makefile" => "make",
        "text" => "plain",
        other => other,
    };
    let is_known_as = |it: &Language| it.type_name() == name || it.extensions().contains(&name);
    Language::from_name(name).or_else(|| Language::ALL.iter().copied().find(is_known_as))
}

/// The start of a year, month or day in UTC, or an instant.
fn time(text: &str) -> Option<Timestamp> {
    let civil = ["", "-01", "-01-01"]
        .iter()
        .find_map(|rest| format!("{text}{rest}").parse::<DateTime>().ok());
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(civil?).ok())
}
