//! Initialisers and braced lists. Each element becomes an assignment to the part that it fills.

use symtrail_facts::{Expression, ExpressionId, Role, Root, Type};

use super::{Parser, UNKNOWN};
use crate::Lex;

impl Parser<'_> {
    /// An expression that has a written type.
    pub(super) fn typed(&mut self, ty: &Type) -> ExpressionId {
        self.emit(|parser| Expression::Typed { ty: ty.clone(), at: parser.offset_at(parser.at) })
    }

    /// Reads any `= a`, `(a)` or `{a}` after a declarator, and returns the value.
    pub(super) fn initialiser(&mut self, ty: &Type, name: Option<usize>) -> ExpressionId {
        match self.kind() {
            Lex::Assign => self.at += 1,
            Lex::OpenBrace => {}
            Lex::OpenParen => {
                self.last_list = self.arguments();
                return self.last_list.first().copied().unwrap_or(UNKNOWN);
            }
            _ => return UNKNOWN,
        }
        let Some(name) = name else { return self.initialiser_value(ty) };
        let target = self.emit(|parser| Expression::Name { at: parser.offset_at(name) });
        if self.kind() == Lex::OpenBrace && ty.root != Root::Deduced {
            // As in a cast, this has the written type and keeps the name in view.
            let typed = self.typed(ty);
            let whole = self.emit(|_| Expression::Assignment { target: typed, value: target });
            return self.braces(whole);
        }
        let value = self.initialiser_value(ty);
        self.emit(|_| Expression::Assignment { target, value });
        value
    }

    pub(super) fn initialiser_value(&mut self, ty: &Type) -> ExpressionId {
        if self.kind() != Lex::OpenBrace {
            let value = self.assignment().id;
            self.last_list.clear();
            self.last_list.extend(self.is_full.then_some(value));
            return value;
        }
        let whole = if ty.root == Root::Deduced { UNKNOWN } else { self.typed(ty) };
        self.braces(whole)
    }

    /// Reads a list that fills what `whole` has the type of, and returns its first value.
    pub(super) fn braces(&mut self, whole: ExpressionId) -> ExpressionId {
        self.last_list = self.group(|parser| parser.elements(whole));
        self.last_list.iter().copied().find(|&it| it != UNKNOWN).unwrap_or(UNKNOWN)
    }

    /// Reads the inside of such a list, and returns its values. A list within it has an unknown one.
    pub(super) fn elements(&mut self, whole: ExpressionId) -> Vec<ExpressionId> {
        let mut values = Vec::new();
        // The position is unknown after a designator, since the parser has not seen the record.
        let mut position = Some(0);
        self.repeat(|parser| {
            if parser.eat(Lex::Comma) {
                position = position.map(|index| index + 1);
                return;
            }
            let target = match (parser.designators(whole), position) {
                (Some(target), _) => {
                    position = None;
                    target
                }
                (None, Some(index)) if whole != UNKNOWN => {
                    parser.emit(|_| Expression::Part { whole, index })
                }
                (None, _) if whole != UNKNOWN => parser.element_of(whole),
                (None, _) => UNKNOWN,
            };
            let value = match parser.kind() {
                Lex::OpenBrace => {
                    parser.braces(target);
                    UNKNOWN
                }
                Lex::Name if parser.is_macro_before_designator() => {
                    parser.at += 1;
                    parser.call(UNKNOWN, Some(parser.at - 1))
                }
                _ => parser.assignment().id,
            };
            values.extend(parser.is_full.then_some(value));
            if target != UNKNOWN && value != UNKNOWN {
                parser.emit(|_| Expression::Assignment { target, value });
            }
        });
        values
    }

    /// Whether `COMMON(a) .b = c` comes, in which the macro brings its own comma.
    fn is_macro_before_designator(&self) -> bool {
        if self.peek(1) != Lex::OpenParen {
            return false;
        }
        let dot = self.after(self.at + 1);
        self.kind_at(dot) == Lex::Dot
            && self.tokens[dot - 1].span.end < self.offset_at(dot)
            && (dot + 1..)
                .find(|&it| !matches!(self.kind_at(it), Lex::Name | Lex::Dot))
                .is_some_and(|it| self.kind_at(it) == Lex::Assign)
    }

    /// Reads any `.a[1].b =`, and returns the part that it names.
    fn designators(&mut self, whole: ExpressionId) -> Option<ExpressionId> {
        let mut target = None;
        loop {
            let receiver = target.unwrap_or(whole);
            let name = match (self.kind(), self.peek(1)) {
                (Lex::Dot, Lex::Name) => self.at + 1,
                (Lex::Name, Lex::Colon) if target.is_none() => self.at,
                (Lex::OpenBracket, _) if target.is_some() || self.is_index_designator() => {
                    self.arguments();
                    target = Some(self.element_of(receiver));
                    continue;
                }
                _ => break,
            };
            self.at += 2;
            self.occurrence(name).role = Role::Write;
            let at = self.offset_at(name);
            target = Some(self.emit(|_| Expression::Member { receiver, at, arrow: false }));
        }
        if target.is_some() {
            self.eat(Lex::Assign);
        }
        target
    }

    fn is_index_designator(&self) -> bool {
        let next = self.kind_at(self.after(self.at));
        !self.is_cxx || matches!(next, Lex::Assign | Lex::Dot | Lex::OpenBracket)
    }

    fn element_of(&mut self, array: ExpressionId) -> ExpressionId {
        self.emit(|_| Expression::Element { range: array })
    }
}
