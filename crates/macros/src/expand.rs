//! Macro replacement as the C standard has it, with GNU's variadic forms, within a budget.

use std::ops::Range;
use std::sync::Arc;

use symtrail_cxx::{Lex, Lexer};
use symtrail_facts::Name;

use crate::definition::{Body, Definition, Piece};
use crate::environment::Environment;
use crate::token::Token;

/// The tokens that one use of a macro may move, and those that all of one file may.
pub const TOKENS_PER_USE: usize = 500_000;
pub const TOKENS_PER_FILE: usize = 10_000_000;
/// How many macros and arguments may be under way inside each other.
pub const DEEPEST: usize = 256;

pub struct Exhausted;

/// Says which macro a name stands for.
pub trait Macros {
    fn lookup(&mut self, name: &Token, is_called: bool) -> Option<Arc<Definition>>;

    /// Is told of each definition that is really used, before its arguments are expanded.
    fn will_replace(&mut self, _name: &Token) {}
}

impl Macros for Environment<'_> {
    fn lookup(&mut self, name: &Token, is_called: bool) -> Option<Arc<Definition>> {
        Environment::lookup(self, name, is_called)
    }
}

/// The one that finds the names which macros make.
pub type Expander<'a> = Replacer<Environment<'a>>;

pub struct Replacer<M> {
    pub environment: M,
    /// The macros whose replacements are being read. A [`Lex::End`] among the tokens ends the last.
    active: Vec<Name>,
    nesting: usize,
    spent: usize,
    limit: usize,
    /// How many macros have been replaced.
    pub replacements: usize,
}

struct Stream<'t> {
    /// Replacements that are still to be read, last first.
    pending: Vec<Token>,
    source: &'t [Token],
}

impl Stream<'_> {
    fn next(&mut self) -> Option<Token> {
        self.pending.pop().or_else(|| self.source.split_off_first().cloned())
    }

    fn is_at_parenthesis(&self) -> bool {
        let mut coming = self.pending.iter().rev().chain(self.source);
        coming.find(|token| token.kind != Lex::End).is_some_and(|it| it.kind == Lex::OpenParen)
    }
}

struct Arguments {
    /// With the parentheses and the commas.
    tokens: Vec<Token>,
    ranges: Vec<Range<usize>>,
}

impl<M: Macros> Replacer<M> {
    pub fn new(environment: M) -> Replacer<M> {
        let limit = TOKENS_PER_FILE;
        Replacer { environment, active: Vec::new(), nesting: 0, spent: 0, limit, replacements: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > TOKENS_PER_FILE
    }

    /// Counts work that is done outside any macro.
    pub fn spend(&mut self, tokens: usize) {
        self.spent += tokens;
    }

    fn charge(&mut self, tokens: usize) -> Result<(), Exhausted> {
        self.spent += tokens;
        let is_within = self.spent <= self.limit && self.active.len() + self.nesting <= DEEPEST;
        if is_within { Ok(()) } else { Err(Exhausted) }
    }

    /// Expands the first token of the source, with any that it takes as arguments, and removes them.
    pub fn row(&mut self, source: &mut &[Token], out: &mut Vec<Token>) -> Result<(), Exhausted> {
        self.limit = TOKENS_PER_FILE.min(self.spent + TOKENS_PER_USE);
        let mut stream = Stream { pending: Vec::new(), source };
        let mut result = self.step(&mut stream, out);
        while result.is_ok() && !stream.pending.is_empty() {
            result = self.step(&mut stream, out);
        }
        *source = stream.source;
        self.active.clear();
        self.nesting = 0;
        result
    }

    fn step(&mut self, stream: &mut Stream, out: &mut Vec<Token>) -> Result<(), Exhausted> {
        let Some(mut token) = stream.next() else { return Ok(()) };
        if token.kind == Lex::End {
            self.active.pop();
            return Ok(());
        }
        if token.kind == Lex::Name && !token.is_painted {
            token.is_painted = self.active.contains(&token.text);
            if !token.is_painted && self.replace(&token, stream)? {
                return Ok(());
            }
        }
        out.push(token);
        Ok(())
    }

    fn replace(&mut self, name: &Token, stream: &mut Stream) -> Result<bool, Exhausted> {
        let is_called = stream.is_at_parenthesis();
        let Some(definition) = self.environment.lookup(name, is_called) else { return Ok(false) };
        let body = definition.body();
        let mut arguments = Arguments { tokens: Vec::new(), ranges: Vec::new() };
        if body.parameters.is_some()
            && !(is_called && self.collect(body, stream, &mut arguments)?)
        {
            stream.pending.extend(arguments.tokens.into_iter().rev());
            return Ok(false);
        }
        self.environment.will_replace(name);
        let mut replacement = self.substitute(name, body, &arguments)?;
        replacement.iter_mut().take(1).for_each(|first| first.follows_space = name.follows_space);
        self.replacements += 1;
        self.active.push(name.text.clone());
        stream.pending.push(name.replaced("", Lex::End));
        stream.pending.extend(replacement.into_iter().rev());
        self.charge(1).map(|()| true)
    }

    /// Reads the arguments, and says whether they are complete and as many as the macro takes.
    fn collect(
        &mut self,
        body: &Body,
        stream: &mut Stream,
        Arguments { tokens, ranges }: &mut Arguments,
    ) -> Result<bool, Exhausted> {
        let wanted = body.parameters.unwrap_or_default();
        let (mut depth, mut start) = (0, 1);
        while let Some(mut token) = stream.next() {
            match token.kind {
                Lex::End => {
                    self.active.pop();
                    continue;
                }
                Lex::Name => token.is_painted |= self.active.contains(&token.text),
                Lex::OpenParen => depth += 1,
                Lex::CloseParen => depth -= 1,
                _ => {}
            }
            let takes_commas = body.is_variadic && ranges.len() + 1 >= wanted;
            if depth == 0 || depth == 1 && token.kind == Lex::Comma && !takes_commas {
                ranges.push(start..tokens.len());
                start = tokens.len() + 1;
            }
            tokens.push(token);
            if depth == 0 {
                break;
            }
        }
        self.charge(tokens.len())?;
        if body.is_variadic && ranges.len() + 1 == wanted {
            ranges.push(0..0);
        }
        Ok(depth == 0 && (ranges.len() == wanted || wanted == 0 && tokens.len() == 2))
    }

    fn substitute(
        &mut self,
        name: &Token,
        body: &Body,
        arguments: &Arguments,
    ) -> Result<Vec<Token>, Exhausted> {
        let written = |index: usize| &arguments.tokens[arguments.ranges[index].clone()];
        let rest = body.parameters.filter(|_| body.is_variadic).and_then(|it| it.checked_sub(1));
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.ranges.len()];
        let mut out: Vec<Token> = Vec::with_capacity(body.pieces.len());
        // Whether `##` has just been passed, and whether anything stood before it.
        let (mut pastes, mut has_left) = (false, false);
        let mut pieces = body.pieces.iter();
        while let Some(piece) = pieces.next() {
            let own;
            let operand: &[Token] = match *piece {
                Piece::Paste => {
                    pastes = true;
                    continue;
                }
                Piece::Optional(_) if rest.is_some_and(|it| !written(it).is_empty()) => continue,
                Piece::Optional(length) => {
                    pieces = pieces.as_slice()[length..].iter();
                    &[]
                }
                Piece::Token(ref token) => {
                    own = [Token { at: name.at, ..token.clone() }];
                    &own
                }
                Piece::Quoted(index) => {
                    own = [name.replaced(&quoted(written(index)), Lex::String)];
                    self.charge(own[0].text.len())?;
                    &own
                }
                Piece::Parameter(index, _) if pastes => {
                    if rest == Some(index) && has_left && written(index).is_empty() {
                        out.pop_if(|last| last.kind == Lex::Comma);
                    }
                    written(index)
                }
                Piece::Parameter(index, _) => match (pieces.as_slice(), &mut expanded[index]) {
                    ([Piece::Paste, ..], _) => written(index),
                    (_, Some(tokens)) => tokens,
                    (_, unexpanded) => unexpanded.insert(self.argument(written(index))?),
                },
            };
            self.charge(operand.len().max(1))?;
            let mut operand = operand;
            let is_empty = operand.is_empty();
            if let (true, Some(left), [right, after @ ..]) =
                (pastes && has_left, out.last_mut(), operand)
                && paste(left, right)
            {
                self.charge(left.text.len())?;
                operand = after;
            }
            let start = out.len();
            out.extend_from_slice(operand);
            if let (Piece::Parameter(_, follows_space), Some(first), false) =
                (piece, out.get_mut(start), pastes)
            {
                first.follows_space = *follows_space;
            }
            has_left = !is_empty || pastes && has_left;
            pastes = false;
        }
        Ok(out)
    }

    fn argument(&mut self, source: &[Token]) -> Result<Vec<Token>, Exhausted> {
        self.nesting += 1;
        self.charge(source.len())?;
        let (mut stream, mut out) = (Stream { pending: Vec::new(), source }, Vec::new());
        while !(stream.pending.is_empty() && stream.source.is_empty()) {
            self.step(&mut stream, &mut out)?;
        }
        self.nesting -= 1;
        Ok(out)
    }
}

/// The string literal that `#` makes of an argument.
fn quoted(argument: &[Token]) -> String {
    let mut literal = String::from('"');
    for (index, token) in argument.iter().enumerate() {
        literal.extend((index > 0 && token.follows_space).then_some(' '));
        match token.kind {
            Lex::String => literal += &token.text.replace('\\', "\\\\").replace('"', "\\\""),
            _ => literal += &token.text,
        }
    }
    literal + "\""
}

/// Joins two tokens, if they make one.
fn paste(left: &mut Token, right: &Token) -> bool {
    let mut text = left.text.clone();
    text.push_str(&right.text);
    let whole = Lexer::new(&text).next().filter(|it| it.span.range() == (0..text.len()));
    let Some(whole) = whole.filter(|whole| whole.kind != Lex::Comment) else { return false };
    // The name stands at the first argument that gave it a word.
    let takes_place = right.is_written && !(left.is_written && left.kind.is_word());
    *left = Token {
        text,
        kind: whole.kind,
        at: if takes_place { right.at } else { left.at },
        home: if left.is_written { right.home } else { left.home },
        is_written: left.is_written || right.is_written,
        is_pasted: true,
        is_painted: false,
        follows_space: left.follows_space,
    };
    true
}
