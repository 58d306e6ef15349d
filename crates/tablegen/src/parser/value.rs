//! The grammar of values and types.

use symtrail_facts::{Kind, Name, Role};

use super::Parser;
use crate::lexer::{Lexeme, number};
use crate::syntax::{Assignment, Expression, Instance, Operation};

/// In the name of a record, a brace opens the body and not a range of bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueContext {
    Value,
    RecordName,
}

impl Parser<'_> {
    pub(super) fn value(&mut self) -> Option<Expression> {
        self.nested(|parser| parser.paste(ValueContext::Value))
    }

    pub(super) fn record_name(&mut self) -> Option<Expression> {
        self.nested(|parser| parser.paste(ValueContext::RecordName))
    }

    /// Reads a type, and gives its outermost name.
    pub(super) fn type_name(&mut self) -> Option<Name> {
        match (self.lexeme, self.spelling()) {
            (Lexeme::Identifier, _) => self.free_name(Role::Use),
            (Lexeme::Keyword, "bit" | "code" | "dag" | "int" | "string") => {
                Some(self.advance().into())
            }
            (Lexeme::Keyword, "bits" | "list") => {
                let name = self.advance();
                self.expect(b'<')?;
                match name {
                    "bits" => drop(self.value()?),
                    _ => drop(self.nested(Self::type_name)?),
                }
                self.expect(b'>').map(|()| name.into())
            }
            _ => None,
        }
    }

    /// Reads the arguments, if any, after the name of a class.
    pub(super) fn instance(&mut self, name: Name, start: u32) -> Option<Instance> {
        let position = self.lines.position(start);
        if !self.eat(b'<') {
            return Some(Instance { name, position, arguments: Vec::new() });
        }
        let arguments = self.separated(b'>', |parser| {
            let mut name = Name::default();
            if parser.lexeme == Lexeme::Identifier && parser.peek() == Lexeme::Punctuation(b'=') {
                name = parser.free_name(Role::Write)?;
                parser.fetch();
            }
            Some(Assignment { name, value: parser.value()? })
        })?;
        Some(Instance { name, position, arguments })
    }

    pub(super) fn ranges(&mut self, close: u8) -> Option<Expression> {
        self.separated(close, Self::range).map(Expression::Ranges)
    }

    pub(super) fn range(&mut self) -> Option<(Expression, Option<Expression>)> {
        let first = self.value()?;
        let last = match self.lexeme {
            Lexeme::Ellipsis | Lexeme::Punctuation(b'-') => {
                self.fetch();
                Some(self.value()?)
            }
            // `0-3` is lexed as 0 and -3.
            Lexeme::Number => Some(Expression::Integer(number(self.advance())?.checked_abs()?)),
            _ => None,
        };
        Some((first, last))
    }

    fn paste(&mut self, place: ValueContext) -> Option<Expression> {
        let first = self.suffixed(place)?;
        if !self.at(b'#') {
            return Some(first);
        }
        let mut parts = vec![first];
        while self.eat(b'#') && !(self.at(b':') || self.at(b';') || self.at(b'{')) {
            parts.push(self.suffixed(place)?);
        }
        Some(Expression::Paste(parts))
    }

    fn suffixed(&mut self, place: ValueContext) -> Option<Expression> {
        let nesting = self.nesting;
        let mut value = self.simple()?;
        loop {
            value = if self.eat(b'.') {
                Expression::Field(Box::new(value), self.free_name(Role::Use)?)
            } else if self.eat(b'[') {
                Expression::Element(Box::new([value, self.index()?]))
            } else if place == ValueContext::Value && self.eat(b'{') {
                Expression::Bits(Box::new([value, self.ranges(b'}')?]))
            } else {
                self.nesting = nesting;
                return Some(value);
            };
            self.deepen()?;
        }
    }

    /// `[1]` selects an element, while `[1,]` and `[1...2]` select a list.
    fn index(&mut self) -> Option<Expression> {
        match self.range()? {
            (single, None) if self.eat(b']') => Some(single),
            first => {
                self.eat(b',');
                let mut ranges = self.separated(b']', Self::range)?;
                ranges.insert(0, first);
                Some(Expression::Ranges(ranges))
            }
        }
    }

    fn simple(&mut self) -> Option<Expression> {
        let lexeme = self.lexeme;
        match lexeme {
            Lexeme::Number => Some(Expression::Integer(number(self.advance())?)),
            Lexeme::String => {
                let mut text = Name::default();
                while self.lexeme == Lexeme::String {
                    unescape(self.advance(), &mut text);
                }
                Some(Expression::String(text))
            }
            Lexeme::Code => {
                let inside = &self.advance()[2..];
                Some(Expression::String(inside.strip_suffix("}]").unwrap_or(inside).into()))
            }
            Lexeme::Keyword if matches!(self.spelling(), "true" | "false") => {
                Some(Expression::Integer((self.advance() == "true").into()))
            }
            Lexeme::Identifier => {
                let start = self.span.start;
                let name = self.advance().into();
                match self.at(b'<') {
                    true => Some(Expression::Instance(Box::new(self.instance(name, start)?))),
                    false => Some(Expression::Identifier(name)),
                }
            }
            Lexeme::Operator => self.nested(Self::operation),
            _ if self.eat(b'?') => Some(Expression::Unset),
            _ if self.eat(b'(') => self.dag(),
            _ if self.eat(b'{') => self.separated(b'}', Self::value).map(|_| Expression::Opaque),
            _ if self.eat(b'[') => {
                let elements = self.separated(b']', Self::value)?;
                self.type_argument()?;
                Some(Expression::List(elements))
            }
            _ => None,
        }
    }

    /// Reads `<type>`, if it is there.
    fn type_argument(&mut self) -> Option<Name> {
        if !self.eat(b'<') {
            return Some(Name::default());
        }
        let name = self.type_name()?;
        self.expect(b'>').map(|()| name)
    }

    fn dag(&mut self) -> Option<Expression> {
        while !self.eat(b')') {
            match self.lexeme {
                Lexeme::Operand | Lexeme::Punctuation(b',' | b':') => drop(self.advance()),
                _ => drop(self.value()?),
            }
        }
        Some(Expression::Opaque)
    }

    fn operation(&mut self) -> Option<Expression> {
        let operator = &self.advance()[1..];
        let type_name = self.type_argument()?;
        self.expect(b'(')?;
        // The operands that name variables, which are in scope in the last operand only.
        let (variables, last) = match operator {
            "foreach" | "filter" => (0..1, 2),
            "foldl" => (2..4, 4),
            _ => (0..0, 0),
        };
        let (mut operands, mut names) = (Vec::new(), Vec::new());
        while !self.eat(b')') {
            if operands.len() == last {
                for span in names.drain(..) {
                    self.bring_into_scope(span, Kind::Local);
                }
            }
            operands.push(if variables.contains(&operands.len()) {
                let span = self.local_name(Kind::Local)?;
                names.push(span);
                Expression::Identifier(span.of(self.text).into())
            } else {
                self.value()?
            });
            (self.at(b')') || self.eat(b',') || self.eat(b':')).then_some(())?;
        }
        let operation = Operation { operator: operator.into(), type_name, operands };
        Some(Expression::Operation(Box::new(operation)))
    }
}

fn unescape(literal: &str, into: &mut Name) {
    let inside = &literal[1..];
    let mut rest = inside.strip_suffix('"').unwrap_or(inside);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        into.push_str(plain);
        let mut characters = escaped.chars();
        into.extend(characters.next().map(|character| match character {
            'n' => '\n',
            't' => '\t',
            other => other,
        }));
        rest = characters.as_str();
    }
    into.push_str(rest);
}
