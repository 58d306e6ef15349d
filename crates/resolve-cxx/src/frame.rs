//! A piece of code whose expressions can be evaluated: the asking file, or the body of a macro.

use rustc_hash::FxHashMap;
use symtrail_facts::{
    Analysis, Binding, Expression, ExpressionId, Flags, Kind, Local, Occurrence, Scope,
};

/// The links that [`symtrail_facts::Bodies`] does not hold itself.
pub struct Links {
    /// The expression of the name at each offset.
    names: FxHashMap<u32, ExpressionId>,
    /// The first expression that uses each.
    users: Vec<Option<ExpressionId>>,
    is_cxx: bool,
}

pub struct Frame<'f> {
    pub text: &'f str,
    pub analysis: &'f Analysis,
    pub links: &'f Links,
    pub expansion: Option<Expansion<'f>>,
}

/// The use of a macro for which its body is being read.
#[derive(Clone, Copy)]
pub struct Expansion<'f> {
    pub name: &'f str,
    /// The offsets of the parameters in the body.
    pub parameters: &'f [u32],
    pub caller: &'f Frame<'f>,
    pub arguments: &'f [ExpressionId],
    /// The offset in the asking file at which it is expanded.
    pub site: u32,
}

/// The offset of the name that an expression ends in.
pub fn name_offset(expression: &Expression) -> Option<u32> {
    match *expression {
        Expression::Name { at }
        | Expression::Member { at, .. }
        | Expression::Qualified { at, .. }
        | Expression::Global { at }
        | Expression::Tag { at }
        | Expression::Initialised { at } => Some(at),
        _ => None,
    }
}

impl Links {
    pub fn new(analysis: &Analysis) -> Links {
        let expressions = &analysis.bodies.expressions;
        let mut names = FxHashMap::default();
        names.reserve(expressions.len() / 2);
        let mut users = vec![None; expressions.len()];
        for (id, expression) in (0..).map(ExpressionId).zip(expressions) {
            if let Some(at) = name_offset(expression) {
                names.entry(at).or_insert(id);
            }
            let mut link = |operand: &ExpressionId| {
                users[operand.0 as usize].get_or_insert(id);
            };
            match expression {
                Expression::Member { receiver: operand, .. }
                | Expression::Qualified { qualifier: operand, .. }
                | Expression::Instance { template: operand, .. }
                | Expression::Operation { operator: "[]", left: operand, .. } => link(operand),
                Expression::Call { callee, arguments } => {
                    link(callee);
                    arguments.iter().for_each(link);
                }
                _ => {}
            }
        }
        // The parser gives C linkage to all that it reads as C.
        let mut declarations = analysis.declarations.iter();
        let is_cxx =
            declarations.any(|it| it.kind != Kind::Macro && !it.flags.contains(Flags::C_LINKAGE));
        Links { names, users, is_cxx }
    }
}

impl<'f> Frame<'f> {
    pub fn is_cxx(&self) -> bool {
        self.links.is_cxx
    }

    pub fn expression(&self, id: ExpressionId) -> &'f Expression {
        self.analysis.bodies.expressions.get(id.0 as usize).unwrap_or(&Expression::Unknown)
    }

    pub fn expression_at(&self, offset: u32) -> Option<ExpressionId> {
        self.links.names.get(&offset).copied()
    }

    pub fn user(&self, id: ExpressionId) -> Option<(ExpressionId, &'f Expression)> {
        let user = (*self.links.users.get(id.0 as usize)?)?;
        Some((user, self.expression(user)))
    }

    pub fn occurrence(&self, offset: u32) -> Option<&'f Occurrence> {
        Some(&self.analysis.occurrences[self.analysis.occurrence_at(offset)?])
    }

    pub fn name(&self, offset: u32) -> &'f str {
        self.occurrence(offset).map_or("", |occurrence| occurrence.span.of(self.text))
    }

    /// The offset of the local that the name at an offset is bound to.
    pub fn binder(&self, offset: u32) -> Option<u32> {
        if let Binding::Local(at) = self.occurrence(offset)?.binding { Some(at) } else { None }
    }

    pub fn local(&self, at: u32) -> Option<&'f Local> {
        let locals = &self.analysis.bodies.locals;
        locals[..locals.partition_point(|local| local.at <= at)].last().filter(|it| it.at == at)
    }

    /// The place in the asking file whose scopes hold for an offset here.
    pub fn site(&self, offset: u32) -> u32 {
        self.expansion.map_or(offset, |expansion| expansion.site)
    }

    /// The innermost scope around an offset.
    pub fn scope_at(&self, offset: u32) -> Option<&'f Scope> {
        let scopes = &self.analysis.bodies.scopes;
        let last = scopes[..scopes.partition_point(|scope| scope.span.start <= offset)].last();
        std::iter::successors(last, |scope| scopes.get(scope.parent? as usize))
            .find(|scope| scope.span.contains(offset))
    }

    /// What the caller has written for the macro's parameter of some name.
    pub fn argument(&self, name: &str) -> Option<(&'f Frame<'f>, ExpressionId)> {
        let expansion = self.expansion?;
        let index = expansion.parameters.iter().position(|&at| self.name(at) == name)?;
        Some((expansion.caller, *expansion.arguments.get(index)?))
    }

    /// The name at an offset, or the caller's name for which a macro's parameter stands there.
    pub fn spelling(&self, offset: u32) -> &'f str {
        let name = self.name(offset);
        let passed = self.argument(name).and_then(|(caller, argument)| {
            Some(caller.spelling(name_offset(caller.expression(argument))?))
        });
        passed.unwrap_or(name)
    }

    /// A macro is not expanded within itself.
    pub fn is_expanding(&self, name: &str) -> bool {
        std::iter::successors(self.expansion, |it| it.caller.expansion).any(|it| it.name == name)
    }
}
