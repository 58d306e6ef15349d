//! Matches patterns on the tokens of C and C++, in every `#if` arm and in the bodies of macros.

mod matcher;
mod tokens;

use itertools::Itertools;
use memchr::memmem;
use symtrail_api::{Budget, Result};
use symtrail_cxx::{Lex, Lexeme, Lexer};
use symtrail_facts::text::Span;
use symtrail_facts::{Function, Language};
use symtrail_snapshot::File;

use self::matcher::{Element, Matcher};
use self::tokens::{NONE, Token};
use crate::pattern::{FileMatches, SyntaxError, Variable};

/// The matcher recurses once for each element.
const MAX_TOKENS: usize = 1000;

pub struct TokenPattern {
    elements: Vec<Element>,
    is_cxx: bool,
    /// Whether a match may hold a function's definition, as that of a class does.
    may_hold_functions: bool,
}

impl TokenPattern {
    pub fn new(source: &str, language: Language) -> Result<TokenPattern, SyntaxError> {
        let is_cxx = language == Language::Cxx;
        let lexemes = Lexer::new(source).filter(|it| it.kind != Lex::Comment).collect_vec();
        let tokens = tokens::tokens(source, &lexemes, is_cxx);
        check(source, &tokens)?;
        let element = |(index, token): (usize, &Token)| {
            let text = token.span.of(source);
            let follows_control = index > 0 && {
                let before = tokens[index - 1];
                before.is_control && matches!(before.kind, Lex::CloseParen | Lex::Else | Lex::Do)
            };
            let ends_statement =
                tokens.get(index + 1).is_none_or(|it| matches!(it.kind, Lex::Else | Lex::While));
            match Variable::parse(text) {
                Some(variable) if variable.is_list => Element::List(variable),
                Some(variable) if follows_control && ends_statement => Element::Statement(variable),
                Some(variable) => Element::Operand(variable),
                None => Element::Literal(text.to_owned(), *token),
            }
        };
        Ok(TokenPattern {
            elements: tokens.iter().enumerate().map(element).collect(),
            is_cxx,
            may_hold_functions: !tokens[0].is_control
                && tokens.iter().any(|token| token.kind == Lex::OpenBrace),
        })
    }

    pub fn literals(&self) -> Vec<&str> {
        self.elements.iter().filter_map(Element::text).collect()
    }

    pub fn variables(&self) -> Vec<&Variable> {
        self.elements.iter().filter_map(Element::variable).collect()
    }

    pub fn find(&self, file: &File, text: &str, budget: &Budget) -> Result<FileMatches> {
        let mut matches = FileMatches::default();
        let functions =
            if self.may_hold_functions { Default::default() } else { file.functions()? };
        for part in self.likely_parts(text, &functions) {
            for lexemes in sequences(text, part) {
                let tokens = tokens::tokens(text, &lexemes, self.is_cxx);
                if !Matcher::new(&self.elements, text, &tokens, budget).run(&mut matches.found) {
                    matches.incomplete = Some("the pattern fits it in too many ways");
                }
            }
        }
        // The prototype `int f(int a)` has the tokens of the call `f($A)`.
        let texts = self.elements.iter().map(Element::text).filter(|it| *it != Some(";"));
        if !matches.found.is_empty()
            && let [_, Some("("), .., Some(")")] = texts.collect_vec()[..]
        {
            let marks = file.marks()?;
            let is_declared = |at| marks.name_at(at).is_some_and(|name| name.role.declares());
            matches.found.retain(|found| !is_declared(found.span.start));
        }
        matches.found.sort_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
        Ok(matches)
    }

    /// The functions, and the stretches between them, that have all the pattern's words. Most of a
    /// file is thus never cut into tokens.
    fn likely_parts(&self, text: &str, functions: &[Function]) -> Vec<Span> {
        let words = self.literals().into_iter().unique().sorted_by_key(|it| !it.len());
        let finders = words.map(memmem::Finder::new).collect_vec();
        // A function that a macro defines may start in the middle of a line or a directive.
        let is_edge = |at: &usize| {
            let before = text.get(..*at).unwrap_or("\\\n").trim_end_matches([' ', '\t']);
            before.ends_with('}') && text[*at..].starts_with('\n')
                || before.ends_with('\n') && !before.ends_with("\\\n")
        };
        let edges = functions.iter().flat_map(|it| [it.span.start as usize, it.span.end as usize]);
        let edges = [0].into_iter().chain(edges.filter(is_edge)).chain([text.len()]);
        let parts = edges.tuple_windows().filter(|&(start, end)| {
            start < end && finders.iter().all(|it| it.find(&text.as_bytes()[start..end]).is_some())
        });
        parts.map(|(start, end)| Span::new(start, end)).collect()
    }
}

/// The body of each macro in a part of a text, and then the code around the directives.
fn sequences(text: &str, part: Span) -> Vec<Vec<Lexeme>> {
    let lexemes = Lexer::new(part.of(text)).map(|lexeme| {
        let Span { start, end } = lexeme.span;
        Lexeme { span: Span { start: part.start + start, end: part.start + end }, ..lexeme }
    });
    let mut lexemes = lexemes.filter(|lexeme| lexeme.kind != Lex::Comment).peekable();
    let (mut sequences, mut code) = (Vec::new(), Vec::new());
    while let Some(lexeme) = lexemes.next() {
        if lexeme.kind != Lex::Hash || !lexeme.starts_line {
            code.push(lexeme);
            continue;
        }
        let directive = lexemes.peeking_take_while(|it| !it.starts_line).collect_vec();
        if let [word, name, rest @ ..] = &directive[..]
            && word.span.of(text) == "define"
        {
            let has_parameters = text[name.span.end as usize..].starts_with('(');
            let close = rest.iter().position(|it| it.kind == Lex::CloseParen);
            sequences
                .push(rest[close.filter(|_| has_parameters).map_or(0, |at| at + 1)..].to_vec());
        }
    }
    sequences.push(code);
    sequences
}

/// Without a grammar, only what can never be code is refused.
fn check(source: &str, tokens: &[Token]) -> Result<(), SyntaxError> {
    let refuse = |token: &Token, problem: &str| {
        let problem = format!("`{}` {problem}", token.span.of(source));
        Err(SyntaxError { place: token.span.range(), problem })
    };
    let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
        return Err(SyntaxError { place: 0..source.len(), problem: "it has no code".into() });
    };
    if let Some(token) = tokens.get(MAX_TOKENS) {
        return refuse(token, &format!("is past the {MAX_TOKENS} tokens that a pattern may have"));
    }
    for (index, token) in tokens.iter().enumerate() {
        let text = token.span.of(source);
        let next = tokens.get(index + 1);
        let lacks_operand = token.right != NONE
            && token.kind != Lex::Comma
            && !token.is_specifier
            && !token.is_control
            && next.is_none_or(|it| {
                it.kind.closes() || matches!(it.kind, Lex::Semicolon | Lex::Comma)
            });
        match token.kind {
            Lex::Hash if index == 0 => {
                return refuse(token, "starts a directive; use grep for those");
            }
            Lex::Other => return refuse(token, "starts no token"),
            kind if kind.opens() && token.partner == index => {
                return refuse(token, "is not closed");
            }
            kind if kind.closes() && token.partner == index => {
                return refuse(token, "closes nothing");
            }
            // These may stand alone in the captures of a lambda.
            Lex::Amp | Lex::Assign if next.is_some_and(|it| it.kind == Lex::CloseBracket) => {}
            _ if lacks_operand => return refuse(token, "has no operand after it"),
            _ if text.starts_with('$') && Variable::parse(text).is_none() => {
                return refuse(token, "is no variable, whose name is in capitals");
            }
            _ => {}
        }
    }
    let is_list = |it: &&Token| Variable::parse(it.span.of(source)).is_some_and(|it| it.is_list);
    match [first, last].into_iter().find(is_list) {
        Some(token) => refuse(token, "must have code on both sides"),
        None => Ok(()),
    }
}
