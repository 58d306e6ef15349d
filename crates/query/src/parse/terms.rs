//! Words, phrases, wildcards, fuzzy words, token patterns and ranges.

use symtrail_documents::words::is_unspaced;

use super::ParseError;
use super::grammar::Parser;
use crate::{Field, Node, Term, TokenMatcher, field_tokens, path_glob, wildcard_literals};

const MAX_EDITS: u8 = 2;

impl<'a> Parser<'a> {
    /// The length of the bare term that starts here.
    pub fn term_length(&self, takes_slashes: bool) -> usize {
        let rest = self.rest();
        let mut characters = rest.char_indices();
        while let Some((at, c)) = characters.next() {
            let goes_on = match c {
                '\\' => characters.next().is_some(),
                ':' if self.input.field != Field::Full => true,
                ':' => rest[at..].starts_with("::") && characters.next().is_some(),
                '+' | '-' => at > 0,
                '/' => takes_slashes,
                '!' | '(' | ')' | '^' | '[' | ']' | '"' | '{' | '}' | '~' => false,
                _ => !c.is_whitespace(),
            };
            if !goes_on {
                return at;
            }
        }
        rest.len()
    }

    pub fn term(&mut self, field: Field) -> Result<Option<Node>, ParseError> {
        let start = self.at;
        let term = match self.peek() {
            Some('"') => {
                let text = unescape(self.delimited('"')?);
                let slop = self.closeness()?.flatten().unwrap_or(0.0) as u32;
                return Ok(phrase(field, &text, slop));
            }
            Some('[' | '{') => self.range()?,
            Some('/') if field != Field::Path || self.at_path_regex() => {
                let pattern = self.delimited('/')?;
                // No token is empty or has a space, so these are comments or divisions.
                if pattern.is_empty() || pattern.contains(' ') && !pattern.contains(['[', '|']) {
                    let fix = "Use regex:/…/ for a pattern over several tokens.";
                    return Err(ParseError::syntax(
                        start..self.at,
                        "this pattern fits no token",
                        fix,
                    ));
                }
                if pattern.starts_with('^') || pattern.ends_with('$') {
                    let hint = "/…/ always matches one whole token, and `^` and `$` are ordinary characters in it. \
                        Use regex:/…/ for lines.";
                    self.parsed.hints.push(hint.into());
                }
                Term::Regex(pattern.to_owned())
            }
            _ => return self.bare_term(field),
        };
        self.checked(start, field, term).map(Some)
    }

    fn checked(&self, start: usize, field: Field, term: Term) -> Result<Node, ParseError> {
        let problem = [true, false].iter().find_map(|&folds| match &term {
            Term::Wildcard(glob) if field == Field::Path => path_glob(glob, folds).err(),
            _ => TokenMatcher::new(&term, folds).err(),
        });
        match problem {
            None => Ok(Node::Term(field, term)),
            Some(problem) => Err(ParseError::syntax(
                start..self.at,
                format!("this pattern is not valid: {problem}"),
                "Correct it, or use regex:/…/ for ripgrep's syntax.",
            )),
        }
    }

    /// Paths start with a slash too, but have more than one, or none at the end.
    fn at_path_regex(&mut self) -> bool {
        let start = self.at;
        let closes = self.delimited('/').is_ok();
        let ends = self.peek().is_none_or(|c| c.is_whitespace() || c == ')' || c == '^');
        let is_whole_box = start == 0 && self.peek().is_none();
        self.at = start;
        closes && ends && (is_whole_box || self.input.field == Field::Full)
    }

    fn bare_term(&mut self, field: Field) -> Result<Option<Node>, ParseError> {
        let start = self.at;
        let length = if self.at_bare_sign() { 1 } else { self.term_length(field == Field::Path) };
        let raw = &self.rest()[..length];
        if raw.is_empty() {
            return Err(self.unexpected());
        }
        self.at += length;
        if ["AND", "OR", "NOT", "&&", "||"].contains(&raw) {
            let problem = format!("`{raw}` has no term on one side");
            return Err(ParseError::syntax(
                start..self.at,
                problem,
                "Add the term, or put the word in quotes.",
            ));
        }
        let text = unescape(raw);
        // In Ruby a name may end with `!`.
        let after = self.rest().strip_prefix('!').map(|rest| rest.chars().next());
        if matches!(field, Field::Defs | Field::Refs)
            && after.is_some_and(|next| next.is_none_or(|c| c.is_whitespace() || c == ')'))
            && let Some(Node::Term(_, mut term)) = words(field, &text)
            && let Term::Word(name) = &mut term
        {
            self.at += 1;
            name.push('!');
            return Ok(Some(Node::Term(field, term)));
        }
        let closeness = self.closeness()?;
        if wildcard_literals(raw).concat() != text {
            let is_word = |run: &String| {
                run.chars().all(|c| {
                    c.is_alphanumeric() || c == '_' || c == '.' && run.starts_with(char::is_numeric)
                })
            };
            if field == Field::Full && !wildcard_literals(raw).iter().all(is_word) {
                let hint = format!(
                    "`{raw}` has punctuation, but a wildcard matches within one token. Use regex:/…/ or text:\"…\"."
                );
                self.parsed.hints.push(hint);
            }
            return self.checked(start, field, Term::Wildcard(raw.to_owned())).map(Some);
        }
        if let Some(closeness) = closeness {
            let edits = match closeness {
                None => MAX_EDITS,
                Some(edits) if edits == 0.0 || edits >= 1.0 => edits as u8,
                Some(similarity) => {
                    ((1.0 - f64::from(similarity)) * text.chars().count() as f64) as u8
                }
            };
            return Ok(Some(Node::Term(
                field,
                Term::Fuzzy { word: text, edits: edits.min(MAX_EDITS) },
            )));
        }
        // OpenGrok takes a bare slash in `path:` only in the path box, so here it is free to mean more.
        if field == Field::Path
            && self.input.field == Field::Full
            && raw.replace("\\/", "").contains('/')
        {
            return Ok(phrase(field, &text, 0));
        }
        Ok(words(field, &text))
    }

    /// Reads `~` and the number after it, if they are there.
    fn closeness(&mut self) -> Result<Option<Option<f32>>, ParseError> {
        let start = self.at;
        if !self.eat("~") {
            return Ok(None);
        }
        let number = self.number();
        if self.term_length(false) > 0 || number.is_none() && self.at > start + 1 {
            let fix = "Write `word~1` or `\"two words\"~3`, or `\\~` for the character itself.";
            return Err(ParseError::syntax(start..start + 1, "only a number can follow `~`", fix));
        }
        Ok(Some(number))
    }

    /// The text up to the next `mark` that has no backslash, with its escapes as they are.
    pub fn delimited(&mut self, mark: char) -> Result<&'a str, ParseError> {
        let inside = &self.rest()[1..];
        let mut characters = inside.char_indices();
        while let Some((at, c)) = characters.next() {
            if c == mark {
                self.at += at + 2;
                return Ok(&inside[..at]);
            } else if c == '\\' {
                characters.next();
            }
        }
        let fix = format!("Add a closing `{mark}`, or write `\\{mark}` for the character itself.");
        Err(ParseError::syntax(self.at..self.at + 1, format!("this `{mark}` is not closed"), fix))
    }

    fn range(&mut self) -> Result<Term, ParseError> {
        let open = self.at..self.at + 1;
        let fault = || {
            let fix = "Write a range as `[a TO c]`, or search for exact text with text:\"…\".";
            ParseError::syntax(open.clone(), "this bracket starts no range", fix)
        };
        let includes_low = self.peek() == Some('[');
        self.at += 1;
        let low = self.range_end().ok_or_else(fault)?;
        if !self.eat("TO ") {
            return Err(fault());
        }
        let high = self.range_end().ok_or_else(fault)?;
        let includes_high = self.eat("]");
        if !includes_high && !self.eat("}") {
            return Err(fault());
        }
        Ok(Term::Range { low, high, includes_low, includes_high })
    }

    fn range_end(&mut self) -> Option<Option<String>> {
        self.skip_space();
        let end = if self.peek()? == '"' {
            Some(unescape(self.delimited('"').ok()?))
        } else {
            let raw = self.rest().split([' ', ']', '}']).next().filter(|it| !it.is_empty())?;
            self.at += raw.len();
            (raw != "*").then(|| unescape(raw))
        };
        self.skip_space();
        Some(end)
    }
}

fn unescape(raw: &str) -> String {
    let mut rest = raw.chars();
    std::iter::from_fn(|| rest.next().map(|c| if c == '\\' { rest.next().unwrap_or(c) } else { c }))
        .collect()
}

/// What unquoted text means: all of its tokens, anywhere in the file.
pub(super) fn words(field: Field, text: &str) -> Option<Node> {
    let mut tokens = field_tokens(field, text);
    tokens.retain(|token| !token.is_empty());
    match tokens.len() {
        0 => None,
        1 => Some(Node::Term(field, Term::Word(tokens.remove(0)))),
        _ if matches!(field, Field::Full | Field::Hist) && text.contains(is_unspaced) => {
            Some(Node::Term(field, Term::Phrase { tokens, slop: 0 }))
        }
        _ if is_qualified(field, text, &tokens) => Some(Node::Term(field, Term::Qualified(tokens))),
        _ => Some(Node::Tokens(field, tokens)),
    }
}

fn is_qualified(field: Field, text: &str, tokens: &[String]) -> bool {
    let text = text.trim_start_matches("::").replace("::~", "::");
    matches!(field, Field::Defs | Field::Refs)
        && ["::", "."].iter().any(|it| tokens.join(it) == text)
}

pub(super) fn phrase(field: Field, text: &str, slop: u32) -> Option<Node> {
    let mut tokens = field_tokens(field, text);
    let last = tokens.iter().rposition(|token| !token.is_empty())?;
    tokens.truncate(last + 1);
    tokens.drain(..tokens.iter().take_while(|token| token.is_empty()).count());
    if tokens.len() == 1 || is_qualified(field, text, &tokens) {
        return words(field, text);
    }
    Some(Node::Term(field, Term::Phrase { tokens, slop }))
}
