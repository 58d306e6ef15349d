//! Gives each occurrence of one file its meaning, by evaluating the expression around it.

use rustc_hash::FxHashMap;
use symtrail_facts::{
    Binding, Declared, Expression, ExpressionId, Identify, Kind, Language, Occurrence, Resolution,
    Role, Root, Unit,
};

use super::guess::GuessKind;
use super::value::{Module, Value, ValueKind, Wanted};
use super::{Search, related};
use crate::dialect;

pub struct Evaluator<'s, 'a> {
    search: &'s Search<'a>,
    unit: Unit<'s>,
    language: Language,
    /// The expression that a name is the member or the import of, by its offset.
    named: FxHashMap<u32, ExpressionId>,
    values: FxHashMap<ExpressionId, Value>,
    names: FxHashMap<(&'s str, &'s str, Wanted), Value>,
    guesses: FxHashMap<(&'s str, Wanted, GuessKind), Value>,
}

fn wanted(found: Occurrence) -> Wanted {
    if found.role == Role::Call { Wanted::Call } else { Wanted::Value }
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn new(search: &'s Search<'a>, unit: Unit<'s>) -> Self {
        let named = |(expression, id): (&Expression, u32)| match expression {
            Expression::Member { at, .. } => Some((*at, ExpressionId(id))),
            Expression::Typed { ty, at } if ty.root == Root::Global => {
                Some((*at, ExpressionId(id)))
            }
            _ => None,
        };
        let named = unit.analysis.bodies.expressions.iter().zip(0..).filter_map(named).collect();
        let (values, names, guesses) = Default::default();
        Evaluator {
            search,
            unit,
            language: search.language(unit.file),
            named,
            values,
            names,
            guesses,
        }
    }

    pub fn resolve(&mut self, resolver: &dyn Identify, index: usize) -> Option<Resolution> {
        let search = self.search;
        search.renew_budget();
        let found = search.origin(self.unit.analysis.occurrences[index]);
        let value = match (found.binding, self.named.get(&found.span.start)) {
            (Binding::Declares(_), _) => {
                return search.identify(resolver, &search.declared(found)?);
            }
            (Binding::Local(_), _) => return search.local_resolution(found),
            (Binding::Free, Some(&expression)) => self.expression(expression),
            (Binding::Free, None) => self.name(found),
        };
        match value.kind {
            ValueKind::Items(found, _) => search.answer(resolver, &found, value.certain),
            ValueKind::Module(Module::File(file, _)) => search.module_answer(file, value.certain),
            _ => None,
        }
    }

    pub fn class_of_local(&mut self, at: u32) -> Option<Declared> {
        related::class(self.local(at))
    }

    fn container(&self, at: u32) -> &'s str {
        let scopes = &self.unit.analysis.bodies.scopes;
        let last = scopes.partition_point(|scope| scope.span.start <= at).checked_sub(1);
        let outwards = std::iter::successors(last.map(|index| &scopes[index]), |scope| {
            Some(&scopes[scope.parent? as usize])
        });
        outwards.into_iter().find(|scope| scope.span.contains(at)).map_or("", |it| &it.container)
    }

    fn name(&mut self, found: Occurrence) -> Value {
        let (search, found) = (self.search, self.search.origin(found));
        if let Binding::Local(at) = found.binding {
            return self.local(at);
        } else if let Some(declared) = search.declared(found) {
            return Value::items(vec![declared]).unwrap_or(Value::UNKNOWN);
        }
        let (name, want) = (found.span.of(self.unit.text), wanted(found));
        let (file, container) = (self.unit.file, self.container(found.span.start));
        let known = self.names.entry((container, name, want));
        let value = known.or_insert_with(|| search.name(file, container, name, want)).clone();
        let is_field =
            matches!(&value.kind, ValueKind::Items(it, _) if it[0].declaration.kind == Kind::Field);
        // Only a field can be set by `let`, whatever records have its name.
        if self.language == Language::TableGen && found.role == Role::Write && !is_field {
            return self.or_guess(Value::UNKNOWN, found, GuessKind::Member);
        }
        self.or_guess(value.certain_if(dialect::is_flat(self.language)), found, GuessKind::Plain)
    }

    /// Guesses what the rules have left open.
    fn or_guess(&mut self, value: Value, found: Occurrence, kind: GuessKind) -> Value {
        if value.is_found() && !matches!(value.kind, ValueKind::Module(Module::Package(..))) {
            return value;
        }
        let (name, want) = (found.span.of(self.unit.text), wanted(found));
        let guess = || self.search.guess(self.unit.file, name, want, kind);
        let guess = self.guesses.entry((name, want, kind)).or_insert_with(guess);
        if guess.is_found() { guess.clone() } else { value }
    }

    fn local(&mut self, at: u32) -> Value {
        let locals = &self.unit.analysis.bodies.locals;
        let Ok(index) = locals.binary_search_by_key(&at, |local| local.at) else {
            return Value::UNKNOWN;
        };
        match (&locals[index].ty, locals[index].initialiser) {
            (Some(ty), _) => self.search.typed(self.unit.file, self.container(at), ty, None),
            (None, Some(initialiser)) => self.expression(initialiser),
            (None, None) => Value::UNKNOWN,
        }
    }

    fn expression(&mut self, id: ExpressionId) -> Value {
        if let Some(known) = self.values.get(&id) {
            return known.clone();
        }
        // A variable that is hoisted may be part of its own value.
        self.values.insert(id, Value::UNKNOWN);
        let search = self.search;
        let value = search.step(|| self.evaluate(id)).unwrap_or(Value::UNKNOWN);
        self.values.insert(id, value.clone());
        value
    }

    fn evaluate(&mut self, id: ExpressionId) -> Option<Value> {
        let (search, file) = (self.search, self.unit.file);
        Some(match &self.unit.analysis.bodies.expressions[id.0 as usize] {
            Expression::Name { at } => self.name(search.occurrence(*at)?),
            Expression::Member { receiver, at, .. } => {
                let (receiver, found) = (self.expression(*receiver), search.occurrence(*at)?);
                let value = search.member(&receiver, found.span.of(self.unit.text), wanted(found));
                let is_module = matches!(search.evaluated(&receiver).kind, ValueKind::Module(_));
                let kind = if is_module { GuessKind::Plain } else { GuessKind::Member };
                self.or_guess(value.certain_if(false), found, kind)
            }
            Expression::Typed { ty, at } if ty.root == Root::Global => {
                let module = search.module_at(file, &ty.path[0].name);
                let member =
                    ty.path.get(1).map(|it| search.member(&module, &it.name, Wanted::Anything));
                let value = member.unwrap_or(module).certain_if(false);
                self.or_guess(value, search.occurrence(*at)?, GuessKind::Plain)
            }
            Expression::Typed { ty, at } => search.typed(file, self.container(*at), ty, None),
            Expression::Call { callee, .. } => {
                let callee = self.expression(*callee);
                let ValueKind::Items(found, _) = &callee.kind else { return None };
                let is_variable = matches!(
                    found[0].declaration.kind,
                    Kind::Field | Kind::Variable | Kind::Constant
                );
                (!is_variable).then(|| search.evaluated(&callee))?
            }
            Expression::Operation { operator: "super", left, .. } => match self.expression(*left) {
                Value { kind: ValueKind::Instance(object), certain } => {
                    Value { kind: ValueKind::Super(object), certain }
                }
                _ => return None,
            },
            Expression::Operation { left: range, .. } | Expression::Element { range } => {
                search.element(&self.expression(*range))
            }
            _ => return None,
        })
    }
}
