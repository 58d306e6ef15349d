//! One `#define`, read when it is first used.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use symtrail_cxx::Lex;
use symtrail_facts::{FileId, Name};

use crate::skeleton::skeleton;
use crate::token::{self, Token, lexemes};
use symtrail_preprocessor::conditions;

pub struct Definition {
    /// From the `#` on.
    source: Box<str>,
    pub home: FileId,
    /// The `#if` arms around it.
    pub condition: Name,
    holds: [OnceLock<bool>; 2],
    /// Whether its body keeps all that a compiler sees, and not only what can make names.
    is_faithful: bool,
    body: OnceLock<Body>,
}

#[derive(Default)]
pub struct Body {
    /// How many there are, with the variadic one. None for a macro without parentheses.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Token(Token),
    /// With whether white space stands before it.
    Parameter(usize, bool),
    /// `#` and a parameter, in a faithful definition.
    Quoted(usize),
    Paste,
    /// `__VA_OPT__`, which governs this many pieces after it.
    Optional(usize),
}

impl Definition {
    pub fn new(source: &str, home: FileId, condition: Name) -> Definition {
        let (holds, body) = Default::default();
        Definition { source: source.into(), home, condition, holds, is_faithful: false, body }
    }

    pub fn faithful(source: &str, home: FileId) -> Definition {
        Definition { is_faithful: true, ..Definition::new(source, home, Name::default()) }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn body(&self) -> &Body {
        self.body.get_or_init(|| read(&self.source, self.home, self.is_faithful))
    }

    /// Whether a build that defines nothing but these would see it.
    pub fn holds(&self, defines: &[String], is_cxx: bool) -> bool {
        let test = || conditions::holds_by_default(&self.condition, defines, is_cxx);
        self.condition.is_empty() || *self.holds[usize::from(is_cxx)].get_or_init(test)
    }

    /// The number that it stands for, if that is all it does.
    pub fn number(&self) -> Option<i64> {
        match &self.body().pieces[..] {
            [Piece::Token(token)] => conditions::number(&token.text),
            _ => None,
        }
    }
}

fn read(source: &str, home: FileId, is_faithful: bool) -> Body {
    let mut body = Body::default();
    let mut lexemes = lexemes(source).skip(2).peekable();
    let Some(name) = lexemes.next() else { return body };
    let mut parameters = FxHashMap::default();
    if lexemes.next_if(|it| it.kind == Lex::OpenParen && it.span.start == name.span.end).is_some() {
        let (mut count, mut before) = (0, Lex::OpenParen);
        for lexeme in lexemes.by_ref().take_while(|lexeme| lexeme.kind != Lex::CloseParen) {
            let is_rest = lexeme.kind == Lex::Ellipsis;
            body.is_variadic |= is_rest;
            if lexeme.kind.is_word() || is_rest && !before.is_word() {
                let name = if is_rest { "__VA_ARGS__" } else { lexeme.span.of(source) };
                parameters.insert(name, count);
                count += 1;
            }
            before = lexeme.kind;
        }
        body.parameters = Some(count);
    }
    if is_faithful {
        let start = lexemes.peek().map_or(source.len(), |first| first.span.start as usize);
        let tokens =
            token::faithful(&source[start..], 0, home).map(|it| Token { is_written: false, ..it });
        body.pieces = pieces(tokens.collect(), &parameters, true);
        return body;
    }
    let tokens = lexemes.map(|lexeme| {
        let token = Token::of(lexeme, source, home);
        // A parameter may be spelled as a keyword.
        let kind = if parameters.contains_key(&*token.text) { Lex::Name } else { token.kind };
        Token { kind, is_written: false, ..token }
    });
    body.pieces = pieces(skeleton(&tokens.collect::<Vec<_>>()), &parameters, false);
    body
}

fn pieces(
    tokens: Vec<Token>,
    parameters: &FxHashMap<&str, usize>,
    is_faithful: bool,
) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    // The index of the open `__VA_OPT__`, and how many parentheses are open inside it.
    let mut optional: Option<(usize, u32)> = None;
    while let Some(token) = tokens.next() {
        match (token.kind, &mut optional) {
            (Lex::OpenParen, Some((_, depth))) => *depth += 1,
            (Lex::CloseParen, Some((start, 0))) => {
                pieces[*start] = Piece::Optional(pieces.len() - *start - 1);
                optional = None;
                continue;
            }
            (Lex::CloseParen, Some((_, depth))) => *depth -= 1,
            _ => {}
        }
        let piece = match token.kind {
            Lex::Paste => Piece::Paste,
            Lex::Hash
                if let Some(next) = tokens.next_if(|next| parameters.contains_key(&*next.text)) =>
            {
                match is_faithful {
                    true => Piece::Quoted(parameters[&*next.text]),
                    false => Piece::Token(token.replaced("\"\"", Lex::String)),
                }
            }
            Lex::Name if token.text == "__VA_OPT__" && optional.is_none() => {
                tokens.next();
                optional = Some((pieces.len(), 0));
                Piece::Optional(0)
            }
            _ => match parameters.get(&*token.text) {
                Some(&index) => Piece::Parameter(index, token.follows_space),
                None => Piece::Token(token),
            },
        };
        pieces.push(piece);
    }
    pieces
}
