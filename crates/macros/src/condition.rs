//! The conditions of `#if`, evaluated as far as what is known allows.

use symtrail_cxx::Lex;

use crate::token::lexemes;

const DEEPEST: u32 = 100;

/// What a condition asks of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Defined,
    /// Also of a macro with arguments.
    Value,
}

/// None if the answers that are missing would decide it.
pub fn evaluate(text: &str, ask: &dyn Fn(&str, Question) -> Option<i64>) -> Option<bool> {
    let mut words: Vec<_> = lexemes(text).map(|it| (it.kind, it.span.of(text))).collect();
    words.reverse();
    Evaluator { words, ask }.binary(0, 0).map(|value| value != 0)
}

/// The answer of a build that defines only these names, and what any compiler does.
pub fn by_default(name: &str, question: Question, defines: &[String], is_cxx: bool) -> i64 {
    let implied = match name {
        "__cplusplus" if is_cxx => Some(201703),
        "__STDC__" => Some(1),
        "__GNUC__" => Some(12),
        _ => None,
    };
    match given(name, defines).or(implied) {
        Some(_) if question == Question::Defined => 1,
        value => value.unwrap_or(0),
    }
}

/// The value that the site's settings give a name.
pub fn given(name: &str, defines: &[String]) -> Option<i64> {
    defines.iter().find_map(|define| {
        let (defined, value) = define.split_once('=').unwrap_or((define, "1"));
        (defined == name).then(|| number(value).unwrap_or(1))
    })
}

pub fn holds_by_default(text: &str, defines: &[String], is_cxx: bool) -> bool {
    evaluate(text, &|name, question| Some(by_default(name, question, defines, is_cxx)))
        .unwrap_or(false)
}

/// Whether one of two conditions requires what the other denies, as two arms of one `#if` do.
pub fn exclude_each_other(first: &str, second: &str) -> bool {
    let denies = |negative: &str, positive: &str| {
        let denied = |operand| conjuncts(positive).any(|it| it == operand) || positive == operand;
        conjuncts(negative).filter_map(|part| part.strip_prefix('!')).any(|operand| {
            let inside = operand.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            denied(operand) || inside.is_some_and(|inside| implies(positive, inside))
        })
    };
    denies(first, second) || denies(second, first)
}

/// Whether the first condition states all that the second does.
pub fn implies(first: &str, second: &str) -> bool {
    conjuncts(second).all(|part| conjuncts(first).any(|stated| stated == part))
}

pub fn both(first: &str, second: &str) -> String {
    let enclosed = |it: &str| if it.contains(['|', '?']) { format!("({it})") } else { it.into() };
    match (first, second) {
        ("", only) | (only, "") => only.into(),
        _ => format!("{} && {}", enclosed(first), enclosed(second)),
    }
}

fn conjuncts(condition: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = condition.split(move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == '&' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

pub fn number(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => i64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

struct Evaluator<'a> {
    /// Last first.
    words: Vec<(Lex, &'a str)>,
    ask: &'a dyn Fn(&str, Question) -> Option<i64>,
}

impl Evaluator<'_> {
    fn eat(&mut self, kind: Lex) -> bool {
        self.words.pop_if(|word| word.0 == kind).is_some()
    }

    /// Reads the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8, depth: u32) -> Option<i64> {
        let mut left = self.operand(depth);
        while let Some((_, operator)) = self.words.pop_if(|word| strength(word.1) > floor) {
            let right = self.binary(strength(operator), depth + 1);
            left = apply(operator, left, right);
        }
        left
    }

    fn operand(&mut self, depth: u32) -> Option<i64> {
        if depth > DEEPEST {
            self.words.clear();
        }
        match self.words.pop()? {
            (Lex::Bang, _) => self.operand(depth + 1).map(|value| i64::from(value == 0)),
            (Lex::Minus, _) => self.operand(depth + 1)?.checked_neg(),
            (Lex::Number, text) => number(text),
            (Lex::Boolean, text) => Some(i64::from(text == "true")),
            (Lex::OpenParen, _) => {
                let value = self.binary(0, depth + 1);
                value.filter(|_| self.eat(Lex::CloseParen))
            }
            (_, "defined") => {
                let is_enclosed = self.eat(Lex::OpenParen);
                let (_, name) = self.words.pop()?;
                let is_whole = !is_enclosed || self.eat(Lex::CloseParen);
                (self.ask)(name, Question::Defined).filter(|_| is_whole)
            }
            (Lex::Name, name) => {
                let mut open = u32::from(self.eat(Lex::OpenParen));
                while open > 0 {
                    let (kind, _) = self.words.pop()?;
                    open += u32::from(kind == Lex::OpenParen);
                    open -= u32::from(kind == Lex::CloseParen);
                }
                (self.ask)(name, Question::Value)
            }
            _ => None,
        }
    }
}

fn strength(operator: &str) -> u8 {
    match operator {
        "?" | ":" => 1,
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

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let either_is = |truth| [left, right].iter().flatten().any(|&value| (value != 0) == truth);
    match operator {
        "||" if either_is(true) => return Some(1),
        "&&" if either_is(false) => return Some(0),
        _ => {}
    }
    let (left, right) = (left?, right?);
    match operator {
        "||" => Some(0),
        "&&" => Some(1),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_names_matter_only_where_they_would_decide() {
        let value = |text| evaluate(text, &|name, _| (name == "KNOWN").then_some(3));
        assert_eq!(value("KNOWN * 2 + 1 == 0x7 && defined KNOWN"), Some(true));
        assert_eq!(value("ENABLED(A, (B)) || defined(KNOWN)"), Some(true));
        assert_eq!(value("OTHER && !KNOWN"), Some(false));
        assert_eq!(value("OTHER && KNOWN"), None);
        assert_eq!(value("1 / 0"), None);
        assert_eq!(value(&"(".repeat(100_000)), None);
    }

    #[test]
    fn arms_of_one_conditional_exclude_each_other() {
        assert!(exclude_each_other("defined(A) && B", "!defined(A)"));
        assert!(exclude_each_other("!(A && B)", "A && B && C"));
        assert!(exclude_each_other("A || B", "!(A || B)"));
        assert!(!exclude_each_other("!(A && B)", "A"));
        assert!(!exclude_each_other("", "!A"));
    }
}
