//! Expressions. An index needs only the role of each name; at full depth they are also recorded.

use symtrail_facts::{ActionKind, Expression, ExpressionId, Qualities, Role, Storage, Type};

use super::locals::Space;
use super::names::Usage;
use super::shapes::{is_specifier, is_type_word, starts_statement};
use super::{Parser, UNKNOWN};
use crate::Lex;

#[derive(Clone, Copy)]
pub struct Value {
    pub id: ExpressionId,
    /// The token of the name that an assignment to this would write.
    place: Option<u32>,
}

impl From<ExpressionId> for Value {
    fn from(id: ExpressionId) -> Value {
        Value { id, place: None }
    }
}

impl Default for Value {
    fn default() -> Value {
        UNKNOWN.into()
    }
}

/// The operators, spelled as they are after the word `operator`.
const OPERATORS: [&str; 39] = [
    "+", "-", "*", "/", "%", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "<=>", "&", "|", "^",
    "&&", "||", "!", "~", "++", "--", "[]", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=",
    ">>=", ".*", "->*", ",", "=", "co_await",
];

fn known_operator(written: &str) -> Option<&'static str> {
    OPERATORS.into_iter().find(|&known| known == written)
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Value {
        let mut value = self.assignment();
        while self.eat(Lex::Comma) {
            value = self.assignment();
        }
        value
    }

    pub(super) fn assignment(&mut self) -> Value {
        let left = self.conditional();
        let operator = self.at;
        if !matches!(self.kind(), Lex::Assign | Lex::CompoundAssign) {
            return left;
        }
        self.at += 1;
        self.write(left);
        let target = left.id;
        if self.kind() == Lex::OpenBrace {
            self.braces(target);
            return target.into();
        }
        let value = self.nested(Self::assignment).unwrap_or_default().id;
        self.operator_call(operator, self.text_at(operator), target, Some(value));
        if self.kind_at(operator) == Lex::CompoundAssign {
            return target.into();
        }
        self.emit(|_| Expression::Assignment { target, value }).into()
    }

    fn write(&mut self, target: Value) {
        if let Some(name) = target.place {
            self.occurrence(name as usize).role = Role::Write;
        }
    }

    pub(super) fn conditional(&mut self) -> Value {
        let condition = self.binary(0);
        if !self.eat(Lex::Question) {
            return condition;
        }
        self.test(self.at - 1, condition.id);
        let branch = |parser: &mut Self| parser.nested(Self::assignment).unwrap_or_default().id;
        let first = if self.kind() == Lex::Colon { condition.id } else { branch(self) };
        let second = if self.eat(Lex::Colon) { branch(self) } else { UNKNOWN };
        self.emit(|_| Expression::Either { first, second }).into()
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Value {
        let mut left = self.unary();
        loop {
            let is_shift = self.kind() == Lex::Greater && self.peek(1) == Lex::Greater;
            let power = match self.kind() {
                Lex::PipePipe | Lex::InfixWord => 1,
                Lex::AmpAmp => 2,
                Lex::Pipe | Lex::Caret | Lex::Amp => 3,
                Lex::Greater if self.in_angles => 0,
                Lex::Greater if is_shift => 5,
                Lex::Comparison | Lex::Less | Lex::Greater => 4,
                Lex::ShiftLeft => 5,
                Lex::Plus | Lex::Minus => 6,
                Lex::Star | Lex::Slash | Lex::Percent => 7,
                Lex::MemberPointer => 8,
                _ => 0,
            };
            if power <= floor {
                return left;
            }
            let operator = if is_shift { ">>" } else { self.text_at(self.at) };
            let token = self.at;
            self.at += 1 + usize::from(is_shift);
            let right = self.nested(|parser| parser.binary(power)).unwrap_or_default().id;
            left = self.operation(token, operator, left.id, Some(right)).into();
        }
    }

    fn operation(
        &mut self,
        token: usize,
        written: &str,
        left: ExpressionId,
        right: Option<ExpressionId>,
    ) -> ExpressionId {
        self.operator_call(token, written, left, right);
        // The words `and`, `or` and `not` give a truth value too.
        self.emit(|_| Expression::Operation {
            operator: known_operator(written).unwrap_or("!"),
            left,
            right,
        })
    }

    fn operator_call(
        &mut self,
        token: usize,
        written: &str,
        left: ExpressionId,
        right: Option<ExpressionId>,
    ) {
        if self.is_full
            && let Some(operator) = known_operator(written)
        {
            self.act(token, || ActionKind::Operator { operator, left, right });
        }
    }

    fn unary(&mut self) -> Value {
        let operator = self.at;
        match self.kind() {
            Lex::Star
            | Lex::Amp
            | Lex::Plus
            | Lex::Minus
            | Lex::Bang
            | Lex::Tilde
            | Lex::Step
            | Lex::PrefixWord => {
                self.at += 1;
                let operand = self.operand();
                if self.kind_at(operator) == Lex::Step {
                    self.write(operand);
                }
                self.operation(operator, self.text_at(operator), operand.id, None).into()
            }
            // The address of a label.
            Lex::AmpAmp if self.peek(1) == Lex::Name => {
                self.body.jumps.push(self.at + 1);
                self.at += 2;
                Value::default()
            }
            Lex::Sizeof | Lex::Noexcept | Lex::StaticAssert => {
                self.at += 1;
                self.eat(Lex::Ellipsis);
                if self.kind() == Lex::OpenParen {
                    self.arguments();
                } else {
                    self.operand();
                }
                self.literal("unsigned long").into()
            }
            Lex::Delete | Lex::Throw | Lex::Qualifier => {
                self.at += 1;
                if (self.kind(), self.peek(1)) == (Lex::OpenBracket, Lex::CloseBracket) {
                    self.skip();
                }
                let operand = self.operand();
                if self.kind_at(operator) == Lex::Delete {
                    self.act(operator, || ActionKind::Delete { pointer: operand.id });
                }
                operand
            }
            Lex::Scope if matches!(self.peek(1), Lex::New | Lex::Delete) => {
                self.at += 1;
                self.operand()
            }
            Lex::New => self.nested(Self::new_expression).unwrap_or(UNKNOWN).into(),
            Lex::OpenParen if self.is_cast(self.at) => self.cast(),
            _ => {
                let primary = self.primary();
                self.postfix(primary)
            }
        }
    }

    fn operand(&mut self) -> Value {
        self.nested(Self::unary).unwrap_or_default()
    }

    #[inline(never)]
    fn cast(&mut self) -> Value {
        let ty = self.group(Self::type_name);
        let typed = self.typed(&ty);
        if self.kind() == Lex::OpenBrace {
            self.braces(typed);
            return self.postfix(typed.into());
        }
        let value = self.operand().id;
        // An assignment has the type of its target, and keeps what was cast in view.
        self.emit(|_| Expression::Assignment { target: typed, value }).into()
    }

    fn new_expression(&mut self) -> ExpressionId {
        self.at += 1;
        if self.kind() == Lex::OpenParen {
            self.arguments();
        }
        let start = self.at;
        let mut ty = self.conversion_type();
        // The call is shown at the name of the class.
        let names = (start..self.at).take_while(|&it| self.kind_at(it) != Lex::Less);
        let name = names.filter(|&it| self.kind_at(it) == Lex::Name).last();
        let mut arguments = Vec::new();
        while let kind @ (Lex::OpenBracket | Lex::OpenParen) = self.kind() {
            arguments = self.arguments();
            if kind == Lex::OpenBracket {
                arguments.clear();
            }
        }
        if self.kind() == Lex::OpenBrace {
            self.initialiser_value(&ty);
            arguments = std::mem::take(&mut self.last_list);
        }
        if let Some(name) = name.filter(|_| ty.indirections == 0) {
            let (object, storage) = (self.typed(&ty), Storage::Heap);
            self.act(name, || ActionKind::Construction { object, arguments, storage });
        }
        ty.indirections = ty.indirections.saturating_add(1);
        self.typed(&ty)
    }

    fn literal(&mut self, name: &str) -> ExpressionId {
        self.emit(|parser| Expression::Typed {
            ty: parser.builtin(name),
            at: parser.offset_at(parser.at),
        })
    }

    fn primary(&mut self) -> Value {
        match self.kind() {
            Lex::Name if !matches!(self.peek(1), Lex::Scope | Lex::Less) => {
                let name = self.at;
                self.at += 1;
                self.bind(name, Space::Ordinary);
                let id = self.emit(|parser| Expression::Name { at: parser.offset_at(name) });
                Value { id, place: Some(name as u32) }
            }
            Lex::Name | Lex::Scope | Lex::Operator => self.qualified_value(),
            Lex::Number | Lex::Boolean | Lex::Null | Lex::String => self.constant().into(),
            Lex::This => {
                self.at += 1;
                self.emit(|parser| Expression::This { at: parser.offset_at(parser.at - 1) }).into()
            }
            Lex::OpenParen => self.group(Self::parenthesised),
            Lex::OpenBrace if self.is_block(self.at) => {
                self.block();
                Value::default()
            }
            Lex::OpenBrace => {
                self.braces(UNKNOWN);
                Value::default()
            }
            Lex::OpenBracket => self.lambda().into(),
            _ => self.keyword_value().into(),
        }
    }

    #[inline(never)]
    fn qualified_value(&mut self) -> Value {
        let path = self.path(Usage::Value);
        let place = (self.kind_at(path.last) == Lex::Name).then_some(path.last as u32);
        Value { id: path.expression, place }
    }

    #[inline(never)]
    fn keyword_value(&mut self) -> ExpressionId {
        match self.kind() {
            Lex::Cast if self.peek(1) == Lex::Less => {
                self.at += 1;
                let Some(end) = self.template_end(self.at, false) else { return UNKNOWN };
                let ty = self.template_arguments(end).pop().unwrap_or_default();
                let target = self.typed(&ty);
                let arguments =
                    if self.kind() == Lex::OpenParen { self.arguments() } else { Vec::new() };
                let value = arguments.first().copied().unwrap_or(UNKNOWN);
                self.emit(|_| Expression::Assignment { target, value })
            }
            Lex::Requires => {
                self.requires_expression();
                UNKNOWN
            }
            Lex::Asm => {
                while matches!(self.kind(), Lex::Asm | Lex::Qualifier | Lex::Goto | Lex::Inline) {
                    self.at += 1;
                }
                UNKNOWN
            }
            // A conversion in the form of a call: `unsigned(a)`.
            kind if is_type_word(kind) => {
                let ty = self.nested(Self::conversion_type).unwrap_or_default();
                self.typed(&ty)
            }
            _ => UNKNOWN,
        }
    }

    fn constant(&mut self) -> ExpressionId {
        let (kind, text) = (self.kind(), self.text_at(self.at));
        self.at += 1;
        // Strings run together, also across macros such as `PRIu64`.
        while kind == Lex::String && matches!(self.kind(), Lex::String | Lex::Name) {
            if self.kind() == Lex::Name {
                self.bind(self.at, Space::Ordinary);
            }
            self.at += 1;
        }
        self.emit(|parser| Expression::Typed {
            ty: parser.constant_type(kind, text),
            at: parser.offset_at(parser.at - 1),
        })
    }

    fn constant_type(&self, kind: Lex, text: &str) -> Type {
        let suffix = || text.bytes().rev().take_while(|byte| b"uUlL".contains(byte));
        let longs = suffix().filter(|byte| b"lL".contains(byte)).count();
        let is_unsigned = suffix().count() > longs;
        let mut ty = self.builtin(match (kind, is_unsigned, longs) {
            (Lex::Boolean, ..) => "bool",
            (Lex::Null, ..) => "nullptr",
            (Lex::String, ..) => "char",
            _ if text.contains('.') && text.ends_with(['f', 'F']) => "float",
            _ if text.contains('.') => "double",
            (_, false, 0) => "int",
            (_, false, 1) => "long",
            (_, false, _) => "long long",
            (_, true, 0) => "unsigned",
            (_, true, 1) => "unsigned long",
            (_, true, _) => "unsigned long long",
        });
        if text.ends_with('"') {
            (ty.indirections, ty.qualities) = (1, Qualities::CONST | Qualities::ARRAY);
        }
        ty
    }

    fn parenthesised(&mut self) -> Value {
        // A statement expression has the value of its last statement.
        if self.kind() == Lex::OpenBrace {
            let in_body = std::mem::replace(&mut self.in_body, true);
            self.body.last_value = None;
            self.block();
            self.in_body = in_body;
            return self.body.last_value.unwrap_or(UNKNOWN).into();
        }
        let mut value = Value::default();
        self.repeat(|parser| value = parser.argument());
        value
    }

    fn postfix(&mut self, mut value: Value) -> Value {
        loop {
            value = match self.kind() {
                Lex::OpenParen => self.call(value.id, None).into(),
                Lex::OpenBracket if self.peek(1) != Lex::OpenBracket => {
                    let open = self.at;
                    let index = self.arguments().first().copied().unwrap_or(UNKNOWN);
                    Value { id: self.operation(open, "[]", value.id, Some(index)), ..value }
                }
                kind @ (Lex::Dot | Lex::Arrow) => {
                    self.at += 1;
                    self.member_path(value.id, Some(kind == Lex::Arrow))
                }
                Lex::Step if !self.starts_next_statement() => {
                    let operator = if self.text_at(self.at) == "++" { "++" } else { "--" };
                    self.act(self.at, || ActionKind::Postfix { operator, operand: value.id });
                    self.at += 1;
                    self.write(value);
                    value.id.into()
                }
                // `Point{1, 2}`.
                Lex::OpenBrace if self.is_braced_construction() => {
                    self.braces(value.id);
                    let arguments = std::mem::take(&mut self.last_list);
                    self.emit(|_| Expression::Call { callee: value.id, arguments }).into()
                }
                // CUDA's `kernel<<<blocks, threads>>>(arguments)`.
                Lex::ShiftLeft if self.peek(1) == Lex::Less => {
                    let Some(end) = self.template_end(self.at + 1, false) else { return value };
                    if let Some(name) = value.place {
                        self.occurrence(name as usize).role = Role::Call;
                    }
                    self.at += 1;
                    self.template_arguments(end);
                    while self.eat(Lex::Greater) {}
                    value
                }
                // A name that a macro pastes together is nothing that the parser knows.
                Lex::Paste => {
                    self.at += 1;
                    self.skip();
                    Value::default()
                }
                _ => return value,
            };
        }
    }

    /// Whether a `++` starts a statement, as in `for_each(node) ++count;`.
    fn starts_next_statement(&self) -> bool {
        self.kind_at(self.at - 1) == Lex::CloseParen && self.peek(1) == Lex::Name
    }

    fn is_braced_construction(&self) -> bool {
        let before = self.kind_at(self.at.wrapping_sub(1));
        self.is_cxx
            && (before == Lex::Greater || before.is_word() && !starts_statement(before))
            && !self.is_block(self.at)
    }

    /// Reads the name after `.` or `->`, or, if `arrow` is `None`, the name after `::`.
    pub(super) fn member_path(&mut self, receiver: ExpressionId, arrow: Option<bool>) -> Value {
        self.eat(Lex::Template);
        let name = self.at;
        match self.kind() {
            // `a.Base::b` names a member of the base.
            Lex::Name if self.peek(1) == Lex::Scope && arrow.is_some() => {
                return self.qualified_value();
            }
            Lex::Name => self.at += 1,
            Lex::Operator => drop(self.operator_name()),
            Lex::Tilde => {
                self.path(Usage::Value);
                return Value::default();
            }
            _ => return Value::default(),
        }
        let at = self.offset_at(name);
        let mut id = self.emit(|_| match arrow {
            Some(arrow) => Expression::Member { receiver, at, arrow },
            None => Expression::Qualified { qualifier: receiver, at },
        });
        let angles = self.template_end_after(name, self.at, true, false);
        self.instantiate(&mut id, name, angles.filter(|&end| self.kind_at(end) == Lex::OpenParen));
        Value { id, place: Some(name as u32) }
    }

    /// Reads the arguments of a callee, or of the name that was taken just before them.
    pub(super) fn call(&mut self, callee: ExpressionId, name: Option<usize>) -> ExpressionId {
        let callee = name.map_or(callee, |name| {
            self.emit(|parser| Expression::Name { at: parser.offset_at(name) })
        });
        let arguments = self.arguments_of(callee);
        self.emit(|_| Expression::Call { callee, arguments })
    }

    /// Reads a bracketed list. A macro's arguments may be types and statements too.
    pub(super) fn arguments(&mut self) -> Vec<ExpressionId> {
        self.arguments_of(UNKNOWN)
    }

    fn arguments_of(&mut self, callee: ExpressionId) -> Vec<ExpressionId> {
        let mut arguments = Vec::new();
        self.group(|parser| {
            let mut is_new = true;
            parser.repeat(|parser| {
                let value = match parser.kind() {
                    Lex::Comma => UNKNOWN,
                    Lex::Semicolon => return parser.repeat(Self::statement),
                    // A part of a function is its parameter, which gives the list its type.
                    Lex::OpenBrace
                        if parser.is_cxx && callee != UNKNOWN && !parser.is_block(parser.at) =>
                    {
                        let index = arguments.len() as u32;
                        let parameter = parser.emit(|_| Expression::Part { whole: callee, index });
                        parser.braces(parameter);
                        UNKNOWN
                    }
                    _ => parser.argument().id,
                };
                if is_new && parser.is_full {
                    arguments.push(value);
                }
                is_new = parser.eat(Lex::Comma);
            });
        });
        arguments
    }

    fn argument(&mut self) -> Value {
        let (kind, next) = (self.kind(), self.peek(1));
        let may_be_type = match kind {
            Lex::Name => {
                next.is_word() || matches!(next, Lex::Star | Lex::Amp | Lex::Scope | Lex::Less)
            }
            _ => kind.is_keyword(),
        };
        if may_be_type && let Some(value) = self.unusual_argument() {
            return value.into();
        }
        self.assignment()
    }

    /// A type, a parameter, a declaration or a statement, if that is what comes.
    #[inline(never)]
    fn unusual_argument(&mut self) -> Option<ExpressionId> {
        let kind = self.kind();
        if starts_statement(kind) {
            self.statement();
            return Some(UNKNOWN);
        }
        let (end, is_sure) = self.type_shape(self.at).unwrap_or((self.at, false));
        let last = end.saturating_sub(1);
        if is_sure && (self.kind_at(end) == Lex::Comma || self.kind_at(end).closes()) {
            let is_named = self.kind_at(last) == Lex::Name
                && last > self.at
                && matches!(self.kind_at(last - 1), Lex::Star | Lex::Builtin | Lex::CxxBuiltin)
                && !self.text_at(last).starts_with("__");
            if is_named {
                self.parameter_argument();
                return Some(UNKNOWN);
            }
            let ty = self.type_name();
            return Some(self.typed(&ty));
        }
        let ends_statement = matches!(self.kind_at(end), Lex::Assign | Lex::Semicolon | Lex::Colon);
        if (is_sure && ends_statement
            || is_specifier(kind) && !self.is_list_of_specifiers()
            || self.is_declaration(self.at, true) && ends_statement)
            && self.is_declaration(self.at, false)
        {
            self.statement();
            return Some(UNKNOWN);
        }
        None
    }
}
