//! What a type that is written somewhere stands for.

use symtrail_facts::{ExpressionId, FileId, Kind, Name, Qualities, Root, Segment, Type};

use crate::frame::Frame;
use crate::identity::signature;
use crate::lookup::Want;
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::standard;

const BUILTINS: &str = "void,nullptr,bool,char,signed char,unsigned char,short,unsigned short,int,\
    unsigned,long,unsigned long,long long,unsigned long long,float,double,long double,wchar_t";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ty {
    pub base: Base,
    pub pointers: u8,
    /// Whether the object that the pointers lead to is `const`.
    pub is_const: bool,
    /// A function or a pointer to one. The rest describes its result.
    pub is_function: bool,
    /// Whether anything on the way to it was a guess.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    #[default]
    Unknown,
    Builtin(&'static str),
    /// A record, an enum or a namespace.
    Scope(ScopeId),
    /// Something of the standard library that its model leaves out.
    Standard,
    /// A lambda, with the expression of its result in the asking file.
    Lambda(ExpressionId),
    /// The argument of a template that takes a value.
    Constant(i64),
}

impl From<Base> for Ty {
    fn from(base: Base) -> Ty {
        Ty { base, ..Ty::default() }
    }
}

impl Ty {
    pub fn builtin(name: &str) -> Ty {
        Base::Builtin(BUILTINS.split(',').find(|&known| known == name).unwrap_or("int")).into()
    }

    pub fn scope(self) -> Option<ScopeId> {
        if let Base::Scope(scope) = self.base { Some(scope) } else { None }
    }

    /// The record that it is, not one that it points to.
    pub fn object(self) -> Option<ScopeId> {
        self.scope().filter(|_| self.pointers == 0 && !self.is_function)
    }

    pub fn is_unknown(self) -> bool {
        self.base == Base::Unknown
    }

    pub fn guessed_if(self, is_guess: bool) -> Ty {
        Ty { is_guess: self.is_guess || is_guess, ..self }
    }

    pub fn with_pointers(self, pointers: u8) -> Ty {
        Ty { pointers, ..self }
    }

    /// Adds the pointers and qualifiers that are written around the type's name.
    fn within(self, written: &Type) -> Ty {
        let has = |quality| written.qualities.contains(quality);
        Ty {
            pointers: self.pointers.saturating_add(written.indirections),
            is_const: self.is_const || has(Qualities::CONST) && self.pointers == 0,
            is_function: self.is_function || has(Qualities::FUNCTION),
            ..self
        }
    }
}

/// The arguments of a template, by the names of its parameters.
pub type Bindings = Vec<(Name, Ty)>;

pub fn bound(bindings: &[(Name, Ty)], name: &str) -> Option<Ty> {
    bindings.iter().find(|(parameter, _)| parameter == name).map(|&(_, ty)| ty)
}

/// Where a type is written.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub scope: ScopeId,
    pub file: FileId,
    /// The template arguments of a function or alias. Those of classes are kept in their scopes.
    pub bindings: &'c [(Name, Ty)],
    /// The code around it and its offset there, if it may name locals.
    pub code: Option<(&'c Frame<'c>, u32)>,
}

impl<'a> Session<'a> {
    pub fn context_of(&self, found: &Found) -> Context<'a> {
        let unit = self.unit.filter(|_| found.file == self.file);
        let code = unit.map(|unit| (unit, found.declaration.span.start));
        Context { scope: found.scope, file: found.file, bindings: &[], code }
    }

    pub fn evaluate(&mut self, written: &Type, context: Context<'_>) -> Ty {
        self.step(|session| session.evaluate_path(written, context)).within(written)
    }

    fn evaluate_path(&mut self, written: &Type, context: Context<'_>) -> Ty {
        let first = written.path.first();
        let mut ty = match (written.root, first, context.code) {
            (Root::Unnamed(owner), ..) => {
                return Base::Scope(self.unnamed(
                    self.origin_of(context.file),
                    owner,
                    context.scope,
                ))
                .into();
            }
            (Root::Of(expression), _, Some((frame, _))) => {
                return self.type_of(frame, ExpressionId(expression));
            }
            (Root::Builtin, Some(first), _) => return Ty::builtin(&first.name),
            (Root::Value, Some(first), _) => return constant(&first.name),
            (Root::Local(at), _, Some((frame, _))) => self.local_type(frame, at),
            (Root::Parameter, Some(first), _) => self.argument_for(&first.name, context),
            (Root::Scope | Root::Global | Root::Tag, Some(first), _) => {
                self.first_segment(written, first, context)
            }
            _ => return Ty::default(),
        };
        for segment in written.path.iter().skip(1) {
            let Some(scope) = ty.scope() else { return ty.with_pointers(0) };
            let found = self.qualified(scope, &segment.name, Want::Scope);
            ty = match found.is_empty() {
                true if let Some(value) = self.constant_in(scope, &segment.name) => value,
                true if self.is_standard(scope) => Base::Standard.into(),
                _ => self.segment_type(&found, segment, context).guessed_if(ty.is_guess),
            };
        }
        ty
    }

    /// The value of `Trait<T>::value`, as the argument of a template.
    fn constant_in(&mut self, scope: ScopeId, name: &str) -> Option<Ty> {
        let found = self.qualified(scope, name, Want::Anything);
        let [only] = &found[..] else { return None };
        let is_doubtful = self.scopes.record(scope).is_some_and(|it| it.is_doubtful);
        let literal = only.detail().bases.first().filter(|_| !is_doubtful)?.path.first()?;
        Some(constant(&literal.name))
    }

    pub fn is_standard(&self, scope: ScopeId) -> bool {
        self.scopes.name(scope) == "std" || self.scopes.file(scope) == Some(standard::FILE)
    }

    fn first_segment(&mut self, written: &Type, first: &Segment, context: Context<'_>) -> Ty {
        let is_tag = written.root == Root::Tag && written.path.len() == 1;
        let want = if is_tag { Want::Tag } else { Want::Scope };
        let found = match (written.root, context.code) {
            (Root::Global, _) => self.qualified(ScopeId::GLOBAL, &first.name, want),
            (_, Some((frame, at))) => {
                self.in_code(context.scope, frame.site(at), &first.name, want)
            }
            _ => self.unqualified(context.scope, &first.name, want),
        };
        if !found.is_empty() {
            return self.segment_type(&found, first, context);
        }
        if let Some(ty) = self.macro_as_type(&first.name, context) {
            return ty;
        }
        let found = self.anywhere(&first.name, |it| want.admits(it));
        if found.is_empty() && is_tag {
            return Base::Scope(self.scopes.opaque(&first.name)).into();
        }
        self.segment_type(&want.filter(&found), first, context).guessed_if(true)
    }

    fn segment_type(&mut self, found: &[Found], segment: &Segment, context: Context<'_>) -> Ty {
        if segment.arguments.is_empty() || found.is_empty() {
            return self.plain_type(found);
        }
        let arguments = self.evaluate_all(&segment.arguments, context);
        self.named_type(found, Some(&arguments))
    }

    /// The type of a name with no arguments after it, or with `<>`, which leaves no trace.
    pub fn plain_type(&mut self, found: &[Found]) -> Ty {
        let has_defaults = |it: &Found| {
            it.detail().type_parameters.first().is_some_and(|parameter| parameter.has_default)
                && self.injected(it).is_none()
        };
        let arguments = found.iter().any(has_defaults).then_some(&[][..]);
        self.named_type(found, arguments)
    }

    pub fn evaluate_all(&mut self, written: &[Type], context: Context<'_>) -> Vec<Ty> {
        written.iter().map(|argument| self.evaluate(argument, context)).collect()
    }

    pub fn argument_for(&self, parameter: &str, context: Context<'_>) -> Ty {
        let mut records =
            self.scopes.outwards(context.scope).filter_map(|it| self.scopes.record(it));
        bound(context.bindings, parameter)
            .or_else(|| records.find_map(|record| bound(&record.bindings, parameter)))
            .unwrap_or_default()
    }

    /// The type or namespace that the result of a lookup stands for.
    pub fn named_type(&mut self, found: &[Found], arguments: Option<&[Ty]>) -> Ty {
        let Some(first) = found.first() else { return Ty::default() };
        match first.kind() {
            Kind::Namespace => {
                Base::Scope(self.scopes.namespace(first.scope, &first.declaration.name)).into()
            }
            Kind::Typedef => {
                let ranked = self.ranked(found.to_vec());
                let ty = self.aliased(&ranked[0], arguments);
                let disagrees = ranked.get(1).is_some_and(|other| {
                    ty.scope().is_some() && self.aliased(other, arguments).base != ty.base
                });
                ty.guessed_if(disagrees)
            }
            _ if first.is_tag() => {
                let scope = match (self.injected(first), arguments) {
                    (Some(own), None) => Some(own),
                    (Some(own), Some(_)) => {
                        let around = self.scopes.parent(own).unwrap_or_default();
                        let all = Want::Tag.filter(&self.members(around, &first.declaration.name));
                        self.instantiate(&all, arguments).or(Some(own))
                    }
                    (None, _) => {
                        let same = found.iter().filter(|it| it.is_tag() && it.scope == first.scope);
                        self.instantiate(&same.cloned().collect::<Vec<_>>(), arguments)
                    }
                };
                scope.map(|scope| Base::Scope(scope).into()).unwrap_or_default()
            }
            _ => Ty::default(),
        }
    }

    fn aliased(&mut self, typedef: &Found, arguments: Option<&[Ty]>) -> Ty {
        self.following.push(typedef.key());
        let ty = match (arguments, &typedef.detail().ty) {
            (Some(arguments), Some(written)) => {
                let bindings = self.bind(typedef, &typedef.detail().type_parameters, arguments);
                self.evaluate(written, Context { bindings: &bindings, ..self.context_of(typedef) })
            }
            _ => self.declared_type(typedef),
        };
        self.following.pop();
        ty
    }

    /// The type of a variable or field, the result of a function, or what a typedef stands for.
    pub fn declared_type(&mut self, found: &Found) -> Ty {
        let Some(written) = &found.detail().ty else { return Ty::default() };
        let key = (found.key(), found.scope, signature(&found.declaration));
        if let Some(&known) = self.memo.declared_types.get(&key) {
            return known;
        }
        let ty = self.evaluate(written, self.context_of(found));
        if !self.is_cut {
            self.memo.declared_types.insert(key, ty);
        }
        ty
    }
}

fn constant(literal: &str) -> Ty {
    let value = match literal {
        "true" => Some(1),
        "false" => Some(0),
        _ => literal.parse().ok(),
    };
    value.map(|value| Base::Constant(value).into()).unwrap_or_default()
}
