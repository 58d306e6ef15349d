//! Turns what the query marks as definitions into declarations and locals, and binds the uses of
//! the locals.
//!
//! A query says only "function" or "variable"; the scope decides whether that is a method, a
//! field or a local. Functions and types inside functions are declared as well as bound, since
//! whole programs are written inside one.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Detail, Flags, Kind, Parameter, Role, Type};

use super::marks::{ExpressionKind, Marks, Part, Rules, ScopeKind, Usage};
use super::scopes::{Bound, Scopes};
use super::types::TypeReader;
use crate::analysis_builder::AnalysisBuilder;

#[derive(Clone, Copy)]
pub struct Definition {
    /// An index into the occurrences.
    pub name: usize,
    pub kind: Kind,
    pub span: Span,
    pub rules: Rules,
    pub qualifier: Option<Span>,
    pub ty: Option<Span>,
    pub value: Option<Span>,
    /// The collection over which it ranges.
    pub each: Option<Span>,
    has_body: bool,
    /// The end of its type or value, even of one that it shares with other names.
    introduced: u32,
}

impl Definition {
    pub fn opens(&self) -> Option<ScopeKind> {
        match self.kind {
            Kind::Function | Kind::Method | Kind::Macro => Some(ScopeKind::Function),
            Kind::Module | Kind::Namespace => Some(ScopeKind::Module),
            Kind::Enum | Kind::Enumerator | Kind::Typedef => Some(ScopeKind::Class),
            kind => kind.is_record().then_some(ScopeKind::Class),
        }
    }
}

/// One definition for each name, in order. Of several patterns the first decides, and the others
/// add what it lacks.
pub fn gather(builder: &AnalysisBuilder<'_>, marks: &Marks, usages: &[Usage]) -> Vec<Definition> {
    let mut found = Vec::new();
    for mark in &marks.definitions {
        let [qualifier, ty, value, each] =
            [Part::Qualifier, Part::Type, Part::Value, Part::Each].map(|part| mark.part(part));
        let introduced = [ty, value, each].iter().flatten().map(|it| it.end).max().unwrap_or(0);
        let (kind, has_body) = mark.what;
        let (span, rules) = (mark.span, mark.rules);
        let whole = Definition {
            name: 0,
            kind,
            span,
            rules,
            qualifier,
            ty,
            value,
            each,
            has_body,
            introduced,
        };
        if let Some(pattern) = mark.part(Part::Pattern) {
            for name in binders(builder, marks, usages, pattern) {
                let is_constant = rules.contains(Rules::LOWER_CASE)
                    && builder.word(name).starts_with(char::is_uppercase);
                let part = Definition { ty: None, value: None, each: None, ..whole };
                let definition = if builder.span(name) == pattern { whole } else { part };
                if !is_constant {
                    found.push((mark.rank, Definition { name, ..definition }));
                }
            }
        } else {
            let names = builder.names_in(mark.part(Part::Name).unwrap_or(span));
            if let Some(name) = names.clone().last() {
                let prefix =
                    || Span { end: builder.span(name - 1).end, ..builder.span(names.start) };
                let qualifier = qualifier.or_else(|| (names.len() > 1).then(prefix));
                found.push((mark.rank, Definition { name, qualifier, ..whole }));
            }
        }
    }
    found.sort_by_key(|(rank, definition)| (definition.name, *rank));
    found.dedup_by(|(_, later), (_, first)| {
        if later.name == first.name {
            first.ty = first.ty.or(later.ty);
            first.value = first.value.or(later.value);
            first.each = first.each.or(later.each);
            first.introduced = first.introduced.max(later.introduced);
        }
        later.name == first.name
    });
    // `const a = require("a")` imports; it defines nothing.
    let imports = marks.imports.iter().filter(|it| it.part(Part::Path).is_some());
    let imported: FxHashSet<Span> =
        imports.filter_map(|it| it.part(Part::Alias).or(it.part(Part::Name))).collect();
    found
        .into_iter()
        .map(|(_, it)| it)
        .filter(|it| !imported.contains(&builder.span(it.name)))
        .collect()
}

/// The names that a destructuring pattern introduces.
fn binders(
    builder: &AnalysisBuilder<'_>,
    marks: &Marks,
    usages: &[Usage],
    pattern: Span,
) -> Vec<usize> {
    let mut found = Vec::new();
    let mut rest = pattern;
    while rest.start < rest.end {
        let later = &marks.unbound[marks.unbound.partition_point(|it| it.start < rest.start)..];
        let skipped =
            later.iter().take_while(|it| it.start < rest.end).find(|it| it.end <= rest.end);
        let skipped = skipped.copied().unwrap_or(Span { start: rest.end, end: rest.end });
        let names = builder.names_in(Span { end: skipped.start, ..rest });
        found.extend(names.filter(|&name| usages[name] == Usage::Any));
        rest.start = skipped.end;
    }
    found
}

/// Returns the definitions that proved to be locals, in order.
pub fn declare<'a>(
    builder: &mut AnalysisBuilder<'a>,
    marks: &Marks,
    definitions: &[Definition],
    usages: &[Usage],
    scopes: &mut Scopes<'a>,
) -> Vec<Definition> {
    let outers = marks.outers.iter().map(|span| (scopes.at(span.start), span.of(builder.text)));
    let mut taken: FxHashSet<(usize, &str)> = outers.collect();
    // An assignment to a member defines it only if the class does not.
    let mut order: Vec<usize> = (0..definitions.len()).collect();
    order.sort_by_key(|&index| definitions[index].rules.contains(Rules::IN_CLASS | Rules::ASSIGNS));
    for index in order {
        let definition = &definitions[index];
        let (word, at) = (builder.word(definition.name), builder.span(definition.name).start);
        let (rules, around) = (definition.rules, scopes.around(index, at));
        let home = scopes.home(around, rules);
        let is_new = definition.qualifier.is_some() || taken.insert((home, word));
        if (rules.contains(Rules::ASSIGNS) && !is_new)
            || (rules.contains(Rules::IN_CLASS) && scopes.all[home].kind != ScopeKind::Class)
        {
            builder.analysis.occurrences[definition.name].role = Role::Write;
        } else if rules.contains(Rules::REUSES) && scopes.lookup(word, at, Usage::Any).is_some() {
            taken.remove(&(home, word));
            builder.analysis.occurrences[definition.name].role = Role::Write;
        } else {
            introduce(builder, scopes, definition, usages[definition.name], around, home);
        }
    }
    for (index, &usage) in usages.iter().enumerate() {
        let (word, found) = (builder.word(index), &mut builder.analysis.occurrences[index]);
        if found.binding == Binding::Free
            && usage != Usage::Member
            && let Some(bound) = scopes.lookup(word, found.span.start, usage)
        {
            (found.binding, found.kind) = (Binding::Local(bound.at), Some(bound.kind));
        }
    }
    describe(builder, marks, definitions, scopes);
    let is_local = |it: &&Definition| {
        let found = builder.analysis.occurrences[it.name];
        found.binding == Binding::Local(found.span.start)
    };
    definitions.iter().filter(is_local).copied().collect()
}

fn introduce<'a>(
    builder: &mut AnalysisBuilder<'a>,
    scopes: &mut Scopes<'a>,
    definition: &Definition,
    usage: Usage,
    around: usize,
    home: usize,
) {
    let scope = &scopes.all[home];
    let in_body = matches!(scope.kind, ScopeKind::Block | ScopeKind::Function);
    let kind = match (definition.kind, scope.kind) {
        (Kind::Function, ScopeKind::Class) => Kind::Method,
        (Kind::Variable, ScopeKind::Class) => Kind::Field,
        (Kind::Variable, _) if in_body => Kind::Local,
        (kind, _) => kind,
    };
    let name = builder.span(definition.name);
    if kind.is_local() {
        let found = &mut builder.analysis.occurrences[definition.name];
        (found.role, found.kind) = (Role::Definition, Some(kind));
        found.binding = Binding::Local(name.start);
    } else {
        let container = scopes.container(builder, definition, home);
        let declaration = builder.define(definition.name, kind);
        (declaration.container, declaration.span) = (container, definition.span);
        declaration.flags.set(Flags::DEFINITION, definition.has_body);
        let is_private = scope.is_private && definition.qualifier.is_none();
        declaration
            .flags
            .set(Flags::INTERNAL, is_private || definition.rules.contains(Rules::INTERNAL));
        builder.analysis.occurrences[definition.name].role = declaration.role();
        if kind.is_callable() && definition.has_body {
            builder.function(definition.name, definition.span);
        }
    }
    let is_member = matches!(kind, Kind::Method | Kind::Field) || definition.qualifier.is_some();
    // A constructor's parameter may declare a field too.
    let is_both = home != around
        && kind == Kind::Field
        && usage == Usage::Any
        && !definition.rules.contains(Rules::ASSIGNS);
    if kind.is_local() || (in_body && !is_member) || is_both {
        let is_variable = matches!(kind, Kind::Local | Kind::Argument);
        let end = if is_variable { definition.introduced.max(name.end) } else { name.end };
        let bound = Bound {
            at: name.start,
            kind,
            ty: definition.ty,
            is_hoisted: !is_variable || definition.rules.contains(Rules::HOISTED),
            introduction: Span { end, ..name },
        };
        scopes.bind(if is_both { around } else { home }, builder.word(definition.name), bound);
    }
}

/// Gives declarations their types, parameters and bases.
fn describe<'a>(
    builder: &mut AnalysisBuilder<'a>,
    marks: &Marks,
    definitions: &[Definition],
    scopes: &Scopes<'a>,
) {
    let types = TypeReader { text: builder.text, scopes };
    let owner = |scope: usize| scopes.all[scope].definition.map(|index| definitions[index].name);
    for (index, definition) in definitions.iter().enumerate() {
        let at = builder.span(definition.name).start;
        let around = scopes.around(index, at);
        if matches!(definition.kind, Kind::Argument | Kind::TypeParameter) {
            let (name, ty) =
                (builder.word(definition.name).into(), definition.ty.and_then(|it| types.read(it)));
            let parameter = Parameter { name, ty, has_default: definition.value.is_some() };
            let Some(declaration) = owner(around).and_then(|it| builder.declared(it)) else {
                continue;
            };
            if definition.rules.contains(Rules::VARIADIC) {
                declaration.flags |= Flags::VARIADIC;
            }
            let detail = declaration.detail.get_or_insert_default();
            match definition.kind {
                Kind::Argument => detail.parameters.get_or_insert_default().push(parameter),
                _ => detail.type_parameters.push(parameter),
            }
        } else if let Some(declaration) = builder.declared(definition.name) {
            let written = definition.ty.map(|span| types.read(span));
            let ty = written.unwrap_or_else(|| apparent_type(marks, &types, definition.value?));
            let is_callable = declaration.kind.is_callable();
            if is_callable || ty.is_some() {
                let detail = declaration.detail.get_or_insert_default();
                detail.ty = ty;
                detail.parameters = detail.parameters.take().or(is_callable.then(Vec::new));
            }
        }
    }
    let mut bases = marks.bases.clone();
    bases.sort();
    let mut implemented = rustc_hash::FxHashMap::default();
    for (span, base) in bases.into_iter().filter_map(|span| Some((span, types.read(span)?))) {
        let Some(class) = scopes.nearest(scopes.at(span.start), ScopeKind::Class) else { continue };
        match owner(class) {
            Some(name) => {
                detail(builder, name).into_iter().for_each(|it| it.bases.push(base.clone()))
            }
            None => drop(implemented.insert(class, base)),
        }
    }
    // A block that implements an interface declares nothing itself, so its members carry the base.
    for (index, definition) in definitions.iter().enumerate() {
        if let Some(base) =
            implemented.get(&scopes.around(index, builder.span(definition.name).start))
            && let Some(detail) = detail(builder, definition.name)
        {
            detail.bases.push(base.clone());
        }
    }
}

fn detail<'a>(builder: &'a mut AnalysisBuilder<'_>, name: usize) -> Option<&'a mut Detail> {
    Some(builder.declared(name)?.detail.get_or_insert_default())
}

/// The type of a value that other files can know without its expression: `new T`, a typed
/// parameter, or a call, for which the name of the class or function stands.
fn apparent_type(marks: &Marks, types: &TypeReader<'_, '_>, value: Span) -> Option<Type> {
    let is_path =
        |span: &Span| span.of(types.text).chars().all(|c| c.is_alphanumeric() || "_.:".contains(c));
    let span = match marks.expression_at(value) {
        Some(mark) if mark.what == ExpressionKind::Typed => mark.part(Part::Type),
        Some(mark) if mark.what == ExpressionKind::Call => {
            mark.part(Part::Operand).filter(|it| it.start == value.start && is_path(it))
        }
        Some(_) => None,
        None => {
            types
                .scopes
                .lookup(Some(value).filter(is_path)?.of(types.text), value.start, Usage::Any)?
                .ty
        }
    };
    types.read(span?)
}
