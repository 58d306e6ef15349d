//! A piece of code whose expressions can be evaluated: the asking file, or the body of a macro.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use symtrail_facts::{
    Analysis, Binding, Expression, ExpressionId, Flags, Kind, Local, Name, Occurrence, Scope,
};

use crate::types::Ty;

/// So few bytes hold only a few names, among which a plain search is quickest.
const STRETCH: u32 = 16;

/// The links that [`symtrail_facts::Bodies`] does not hold itself.
pub struct Links {
    /// The expression of the name at each offset.
    names: FxHashMap<u32, ExpressionId>,
    /// The first expression that uses each.
    users: Vec<Option<ExpressionId>>,
    /// For each stretch of [`STRETCH`] bytes, the index of the first occurrence that ends in or after it.
    first_occurrences: Vec<u32>,
    is_cxx: bool,
    /// The values that are assigned to each local, by its offset.
    assigned: OnceLock<FxHashMap<u32, Vec<ExpressionId>>>,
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
    /// Set if the body is read as elements of an initialiser list.
    pub list: Option<ListStart>,
}

/// The place in an initialiser list at which a macro's elements go.
#[derive(Clone, Copy)]
pub struct ListStart {
    /// The expression of the caller's frame that the list fills, and its type.
    pub whole: ExpressionId,
    pub ty: Ty,
    /// The position of the first element, if it is known.
    pub index: Option<u32>,
}

/// The expression that stands for what is filled, in a macro that is read as a list.
const FILLED: ExpressionId = ExpressionId(1);

/// The parts of a name such as `a##b` that follow the one which ends at an offset of a macro's text.
pub fn pasted_parts(text: &str, end: u32) -> impl Iterator<Item = &str> {
    let is_space = |it: char| it.is_whitespace() || it == '\\';
    let mut rest = &text[end as usize..];
    std::iter::from_fn(move || {
        let after =
            rest.trim_start_matches(is_space).strip_prefix("##")?.trim_start_matches(is_space);
        let part;
        (part, rest) = after.split_at(word_length(after));
        Some(part)
    })
}

fn word_length(text: &str) -> usize {
    text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(text.len())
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
        let mut first_occurrences = Vec::new();
        for (index, occurrence) in (0..).zip(&analysis.occurrences) {
            let stretches = (occurrence.span.end / STRETCH) as usize + 1;
            first_occurrences.resize(stretches.max(first_occurrences.len()), index);
        }
        Links { names, users, first_occurrences, is_cxx, assigned: OnceLock::new() }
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
        let first = *self.links.first_occurrences.get((offset / STRETCH) as usize)?;
        let mut later = self.analysis.occurrences[first as usize..].iter();
        later.find(|it| it.span.end > offset).filter(|it| it.span.start <= offset)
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

    /// The name at an offset as it is after expansion: with the caller's words for a macro's
    /// parameters, and with the parts that are pasted to it.
    pub fn spelling(&self, offset: u32) -> Name {
        let Some(own) = self.occurrence(offset).map(|it| it.span) else { return Name::default() };
        if self.expansion.is_none() {
            return own.of(self.text).into();
        }
        let parts = std::iter::once(own.of(self.text)).chain(pasted_parts(self.text, own.end));
        let passed = |part| {
            let (caller, argument) = self.argument(part)?;
            Some(match *caller.expression(argument) {
                Expression::Typed { at, .. } => {
                    let literal = &caller.text[at as usize..];
                    literal[..word_length(literal)].into()
                }
                ref named => caller.spelling(name_offset(named)?),
            })
        };
        parts.map(|part| passed(part).unwrap_or_else(|| part.into())).collect()
    }

    /// Whether the name at an offset is pasted together, here or by a macro that passes it here.
    pub fn is_pasted(&self, offset: u32) -> bool {
        let Some(own) = self.occurrence(offset).filter(|_| self.expansion.is_some()) else {
            return false;
        };
        pasted_parts(self.text, own.span.end).next().is_some()
            || self.argument(own.span.of(self.text)).is_some_and(|(caller, argument)| {
                name_offset(caller.expression(argument)).is_some_and(|at| caller.is_pasted(at))
            })
    }

    /// Whether a name is no local's. A macro's parameter is free if its argument is a free plain name.
    pub fn is_free(&self, id: ExpressionId) -> bool {
        let Some(at) = name_offset(self.expression(id)) else { return false };
        let Some(local) = self.binder(at) else { return true };
        self.local(local).is_none()
            && self.argument(self.name(at)).is_some_and(|(caller, argument)| {
                matches!(caller.expression(argument), Expression::Name { .. })
                    && caller.is_free(argument)
            })
    }

    /// How many macros it lies in.
    pub fn depth(&self) -> usize {
        std::iter::successors(self.expansion, |it| it.caller.expansion).count()
    }

    pub fn filling(self, start: ListStart) -> Frame<'f> {
        Frame { expansion: self.expansion.map(|it| Expansion { list: Some(start), ..it }), ..self }
    }

    /// Where the list starts, if an expression stands for what a macro's elements fill.
    pub fn filled(&self, id: ExpressionId) -> Option<ListStart> {
        self.expansion?.list.filter(|_| id == FILLED)
    }

    /// The position at which the first element of a list goes in the object that it fills.
    pub fn first_index(&self, whole: ExpressionId) -> Option<u32> {
        self.filled(whole).map_or(Some(0), |start| start.index)
    }

    /// The values that are assigned to each local or to its elements, by the offset of the local.
    pub fn assignments_to_locals(&self) -> &'f FxHashMap<u32, Vec<ExpressionId>> {
        self.links.assigned.get_or_init(|| {
            let mut assigned: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let bodies = &self.analysis.bodies;
            let initialisers = bodies.locals.iter().filter_map(|it| Some((it.at, it.initialiser?)));
            let assignments = bodies.expressions.iter().filter_map(|it| match *it {
                Expression::Assignment { target, value } => {
                    Some((self.local_around(target)?, value))
                }
                _ => None,
            });
            for (local, value) in initialisers.chain(assignments) {
                assigned.entry(local).or_default().push(value);
            }
            for values in assigned.values_mut() {
                values.sort_unstable_by_key(|it| it.0);
                values.dedup();
            }
            assigned
        })
    }

    /// The local that an expression names, or names an element of.
    fn local_around(&self, mut id: ExpressionId) -> Option<u32> {
        loop {
            id = match *self.expression(id) {
                Expression::Name { at } => return self.binder(at),
                Expression::Operation { operator: "[]", left: inner, .. }
                | Expression::Element { range: inner }
                | Expression::Part { whole: inner, .. }
                | Expression::Assignment { value: inner, .. } => inner,
                _ => return None,
            };
        }
    }

    /// Whether a macro is being expanded here. A macro is not expanded again within itself.
    pub fn is_expanding(&self, name: &str) -> bool {
        std::iter::successors(self.expansion, |it| it.caller.expansion).any(|it| it.name == name)
    }
}
