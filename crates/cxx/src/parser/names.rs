//! Qualified names, template arguments and the names of operators.

use symtrail_facts::{Expression, ExpressionId, Kind, Name, Qualities, Role, Root, Segment, Type};

use super::locals::Space;
use super::{Parser, UNKNOWN};
use crate::Lex;

/// Where a name stands, which decides how its `<` and its first segment are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Value,
    Type,
    /// After `struct`, `class`, `union` or `enum`.
    Tag,
    /// The name that is being declared, whose last segment is looked up nowhere.
    Declared,
    /// Before the arguments of a constructor's initialiser.
    Initialised,
}

pub struct Path {
    /// The token of the last segment's name: a name, `operator` or `~`.
    pub last: usize,
    /// The segments are left out where nothing will read them.
    pub ty: Type,
    pub expression: ExpressionId,
    /// Whether the last segment has template arguments, if only `<>`.
    pub is_instance: bool,
}

impl Path {
    /// The segments before the last, without their arguments.
    pub fn qualifier(&self) -> Name {
        let segments = self.ty.path.split_last().map_or(&[][..], |(_, before)| before);
        segments.iter().fold(Name::default(), |before, next| super::joined(&before, &next.name))
    }
}

impl Parser<'_> {
    /// Reads the name that starts here. It stops before the `::` of a pointer to a member.
    pub(super) fn path(&mut self, usage: Usage) -> Path {
        let keeps_segments =
            usage == Usage::Declared || usage != Usage::Value && self.keeps_types();
        let mut path =
            Path { last: self.at, ty: Type::default(), expression: UNKNOWN, is_instance: false };
        if self.eat(Lex::Scope) {
            path.ty.root = Root::Global;
        }
        let mut is_first = true;
        loop {
            self.eat(Lex::Template);
            let name = self.at;
            let mut special = None;
            match self.kind() {
                Lex::Name => self.at += 1,
                Lex::Operator => special = Some(self.operator_name()),
                Lex::Tilde if self.peek(1) == Lex::Name => special = Some(self.destructor_name()),
                _ => return path,
            }
            path.last = name;
            let angles = self.template_end_after(name, self.at, usage == Usage::Value, is_first);
            let continues = self.continues_path(angles.unwrap_or(self.at));
            if self.kind_at(name) != Lex::Tilde {
                self.segment(&mut path, usage, is_first, continues);
            }
            path.is_instance = angles.is_some();
            let arguments = self.instantiate(&mut path.expression, name, angles);
            if keeps_segments {
                let name = special.unwrap_or_else(|| self.text_at(name).into());
                path.ty.path.reserve_exact(1 + usize::from(continues));
                path.ty.path.push(Segment { name, arguments });
            }
            if !continues || !self.eat(Lex::Scope) {
                if matches!(usage, Usage::Type | Usage::Tag) && self.kind_at(name) == Lex::Name {
                    self.occurrence(name).role = Role::Use;
                }
                return path;
            }
            is_first = false;
        }
    }

    /// Binds the last name of a path, and extends the path's expression by it.
    #[inline]
    fn segment(&mut self, path: &mut Path, usage: Usage, is_first: bool, continues: bool) {
        let at = self.offset_at(path.last);
        let qualifier = path.expression;
        let expression = match usage {
            Usage::Declared if !continues => return,
            _ if !is_first => Expression::Qualified { qualifier, at },
            _ if path.ty.root == Root::Global => Expression::Global { at },
            Usage::Initialised if !continues => Expression::Initialised { at },
            Usage::Tag if !continues => {
                path.ty.root = Root::Tag;
                self.bind_root(path, Space::Tag);
                Expression::Tag { at }
            }
            // A variable hides no type or namespace: `Type Type; Type::Kind kind;`.
            _ if (continues || usage == Usage::Type) && self.hides_type(path.last) => {
                Expression::Name { at }
            }
            _ => {
                self.bind_root(path, Space::Ordinary);
                Expression::Name { at }
            }
        };
        path.expression = self.emit(|_| expression);
    }

    fn bind_root(&mut self, path: &mut Path, space: Space) {
        if let Some(bound) = self.bind(path.last, space) {
            let is_parameter = bound.kind == Kind::TypeParameter;
            path.ty.root = if is_parameter { Root::Parameter } else { Root::Local(bound.at) };
        }
    }

    /// Reads the template arguments after a name, if `angles` says where they end.
    #[inline]
    pub(super) fn instantiate(
        &mut self,
        expression: &mut ExpressionId,
        name: usize,
        angles: Option<usize>,
    ) -> Vec<Type> {
        let Some(end) = angles else { return Vec::new() };
        let arguments = self.template_arguments(end);
        if self.kind() == Lex::OpenParen && self.kind_at(name) == Lex::Name {
            self.occurrence(name).role = Role::Call;
        }
        let template = *expression;
        *expression =
            self.emit(|_| Expression::Instance { template, arguments: arguments.clone() });
        arguments
    }

    /// Reads from a `<` to the index after its `>`.
    pub(super) fn template_arguments(&mut self, end: usize) -> Vec<Type> {
        let mut arguments = Vec::new();
        let in_angles = std::mem::replace(&mut self.in_angles, true);
        self.at += 1;
        self.nested(|parser| {
            let mut is_new = true;
            while parser.at + 1 < end && !parser.kind().closes() {
                let before = parser.at;
                let argument = parser.template_argument();
                if is_new && parser.keeps_types() {
                    arguments.push(argument);
                }
                is_new = parser.eat(Lex::Comma);
                if parser.at == before {
                    parser.skip();
                }
            }
        });
        self.in_angles = in_angles;
        self.at = self.at.max(end);
        arguments
    }

    pub(super) fn template_argument(&mut self) -> Type {
        let mut ty = if self.is_type_argument(self.at) {
            self.type_name()
        } else {
            let is_constant = matches!(self.kind(), Lex::Number | Lex::Boolean)
                && matches!(self.peek(1), Lex::Comma | Lex::Greater);
            let path = if is_constant { segments(self.text_at(self.at)) } else { Vec::new() };
            self.conditional();
            Type { path, root: Root::Value, ..Type::default() }
        };
        if self.eat(Lex::Ellipsis) {
            ty.qualities |= Qualities::PACK;
        }
        ty
    }

    /// The class's name in it is a use of the class.
    fn destructor_name(&mut self) -> Name {
        let class = self.at + 1;
        self.at += 2;
        self.bind(class, Space::Ordinary);
        self.occurrence(class).role = Role::Use;
        Name::from("~") + self.text_at(class)
    }

    /// Such as `operator<<` or `operator bool`. The occurrence takes in a symbol that touches it.
    pub(super) fn operator_name(&mut self) -> Name {
        let word = self.at;
        let end = self.operator_end(word);
        self.at += 1;
        let mut name = Name::from("operator");
        if end == self.at {
            let start = self.at;
            self.nested(Self::conversion_type);
            for index in start..self.at {
                if self.kind_at(index).is_word() && self.kind_at(index - 1).is_word() {
                    name.push(' ');
                }
                name.push_str(self.text_at(index));
            }
            return name;
        }
        if self.kind().is_word() {
            name.push(' ');
        }
        name.extend((self.at..end).map(|index| self.text_at(index)));
        let is_symbol = !self.kind().is_word() && self.kind() != Lex::String;
        self.at = end;
        let span = self.span_from(word);
        if is_symbol && span.of(self.text) == name {
            self.occurrence(word).span = span;
        }
        name
    }
}

/// The path of a type that has one plain name.
pub fn segments(name: &str) -> Vec<Segment> {
    vec![Segment { name: name.into(), arguments: Vec::new() }]
}
