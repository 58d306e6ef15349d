//! Evaluates the expression of an `#if`, in which some names may have no known value.

use symtrail_cxx::{Lex, Lexer};

use crate::odds::both;

/// Deeper nesting than this counts as unknown, so that no condition overflows the stack.
const MAX_DEPTH: u32 = 100;

/// The value of an expression, if it is known, and the odds that it is not zero.
#[derive(Clone, Copy)]
pub struct Value {
    pub odds: f32,
    pub number: Option<i64>,
}

impl Value {
    pub const UNKNOWN: Value = Value { odds: 0.5, number: None };

    pub fn number(number: i64) -> Value {
        Value { odds: f32::from(number != 0), number: Some(number) }
    }

    /// A truth value. Odds of exactly 0 or 1 make it known.
    pub fn odds(odds: f32) -> Value {
        Value { odds, number: (odds == 0.0 || odds == 1.0).then_some(odds as i64) }
    }
}

/// A part of a condition whose value the caller must supply.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Defined(&'a str),
    Name(&'a str),
    /// A macro with arguments, and the first word in them.
    Call {
        name: &'a str,
        argument: &'a str,
        has_one_word: bool,
    },
}

pub fn evaluate(text: &str, ask: &mut dyn FnMut(Operand) -> Value) -> Value {
    let code = Lexer::new(text).filter(|it| !matches!(it.kind, Lex::Comment));
    let mut words: Vec<_> = code.map(|it| (it.kind, it.span.of(text))).collect();
    words.reverse();
    Evaluator { words, ask }.binary(0, 0)
}

/// Reads an integer literal of C.
pub fn number(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => i64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

struct Evaluator<'a> {
    /// The words that are left, the last one first.
    words: Vec<(Lex, &'a str)>,
    ask: &'a mut dyn FnMut(Operand) -> Value,
}

impl Evaluator<'_> {
    fn eat(&mut self, kind: Lex) -> bool {
        self.words.pop_if(|word| word.0 == kind).is_some()
    }

    /// Reads the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8, depth: u32) -> Value {
        let mut left = self.operand(depth).unwrap_or(Value::UNKNOWN);
        while let Some((_, operator)) = self.words.pop_if(|word| strength(word.1) > floor) {
            if operator == "?" {
                let then = self.binary(0, depth + 1);
                let otherwise =
                    if self.eat(Lex::Colon) { self.binary(0, depth + 1) } else { Value::UNKNOWN };
                left = left
                    .number
                    .map_or(Value::UNKNOWN, |test| if test != 0 { then } else { otherwise });
                continue;
            }
            let right = self.binary(strength(operator), depth + 1);
            left = apply(operator, left, right);
        }
        left
    }

    /// Returns `None` for what is malformed.
    fn operand(&mut self, depth: u32) -> Option<Value> {
        if depth > MAX_DEPTH {
            self.words.clear();
        }
        match self.words.pop()? {
            (Lex::Bang, _) => Some(Value::odds(1.0 - self.operand(depth + 1)?.odds)),
            (Lex::Minus, _) => self.operand(depth + 1)?.number?.checked_neg().map(Value::number),
            (Lex::Plus, _) => self.operand(depth + 1),
            (Lex::Tilde, _) => Some(Value::number(!self.operand(depth + 1)?.number?)),
            (Lex::Number, text) => number(text).map(Value::number),
            (Lex::Boolean, text) => Some(Value::number((text == "true").into())),
            (Lex::OpenParen, _) => {
                let value = self.binary(0, depth + 1);
                self.eat(Lex::CloseParen).then_some(value)
            }
            (_, "defined") => {
                let is_enclosed = self.eat(Lex::OpenParen);
                let (_, name) = self.words.pop()?;
                let is_whole = !is_enclosed || self.eat(Lex::CloseParen);
                is_whole.then(|| (self.ask)(Operand::Defined(name)))
            }
            (Lex::Name, name) if self.eat(Lex::OpenParen) => {
                let (argument, before) = (self.words.last()?.1, self.words.len());
                let mut open = 1;
                while open > 0 {
                    let (kind, _) = self.words.pop()?;
                    open += u32::from(kind == Lex::OpenParen);
                    open -= u32::from(kind == Lex::CloseParen);
                }
                let has_one_word = before - self.words.len() == 2;
                Some((self.ask)(Operand::Call { name, argument, has_one_word }))
            }
            (Lex::Name, name) => Some((self.ask)(Operand::Name(name))),
            _ => None,
        }
    }
}

fn strength(operator: &str) -> u8 {
    match operator {
        "?" => 1,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => 0,
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    match (operator, left.number, right.number) {
        ("||", ..) => Value::odds(either(left.odds, right.odds)),
        ("&&", ..) => Value::odds(both(left.odds, right.odds)),
        (_, Some(left), Some(right)) => {
            calculate(operator, left, right).map_or(Value::UNKNOWN, Value::number)
        }
        // An unknown word size is most likely 64 bits, and an unknown version or limit is high.
        ("==", _, Some(64 | 8)) | (">" | ">=", ..) => Value::odds(0.7),
        ("!=", _, Some(64 | 8)) | ("<" | "<=" | "==", ..) => Value::odds(0.3),
        ("!=", ..) => Value::odds(0.7),
        _ => Value::UNKNOWN,
    }
}

fn either(first: f32, second: f32) -> f32 {
    1.0 - both(1.0 - first, 1.0 - second)
}

fn calculate(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&" => Some(left & right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        _ => None,
    }
}
