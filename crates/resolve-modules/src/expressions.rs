//! Gives each occurrence of one file its meaning, by evaluating the expression around it.

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::text::LineIndex;
use symtrail_facts::{
    Binding, Declared, Expression, ExpressionId, FilePosition, Identify, Kind, Language, Name,
    Occurrence, Resolution, Role, Root, Unit,
};

use crate::dialect::{self, Yield};
use crate::guess::GuessKind;
use crate::identity::hash;
use crate::lookup::Lookup;
use crate::types::type_name;
use crate::value::{Module, Value, ValueKind, Wanted};

pub struct Evaluator<'l, 'a> {
    lookup: &'l Lookup<'a>,
    unit: Unit<'a>,
    language: Language,
    lines: Option<LineIndex>,
    /// The expression that a name is the member or the import of, by its offset.
    named: FxHashMap<u32, ExpressionId>,
    /// The arguments of the call whose callee is the name at an offset.
    arguments: FxHashMap<u32, &'a [ExpressionId]>,
    /// The locals that are assigned again.
    reassigned: FxHashSet<u32>,
    values: FxHashMap<ExpressionId, Value>,
    names: FxHashMap<(&'a str, &'a str, Wanted), Value>,
    guesses: FxHashMap<(&'a str, Wanted, GuessKind), Value>,
}

impl<'l, 'a> Evaluator<'l, 'a> {
    pub fn new(lookup: &'l Lookup<'a>, unit: Unit<'a>) -> Self {
        let language = lookup.language(unit.file);
        let expressions = &unit.analysis.bodies.expressions;
        let (mut named, mut arguments) = (FxHashMap::default(), FxHashMap::default());
        for (expression, id) in expressions.iter().zip(0..) {
            match expression {
                Expression::Member { at, .. } => drop(named.insert(*at, ExpressionId(id))),
                Expression::Typed { ty, at } if ty.root == Root::Global => {
                    named.insert(*at, ExpressionId(id));
                }
                Expression::Call { callee, arguments: given } => {
                    if let Expression::Name { at } | Expression::Member { at, .. } =
                        expressions[callee.0 as usize]
                        && matches!(language, Language::Java | Language::CSharp)
                    {
                        arguments.insert(at, given.as_slice());
                    }
                }
                _ => {}
            }
        }
        let writes = unit.analysis.occurrences.iter().filter(|found| found.role == Role::Write);
        let reassigned =
            writes.filter(|_| dialect::is_dynamic(language)).filter_map(local_of).collect();
        let (lines, values, names, guesses) = Default::default();
        Evaluator {
            lookup,
            unit,
            language,
            lines,
            named,
            arguments,
            reassigned,
            values,
            names,
            guesses,
        }
    }

    pub fn resolve(&mut self, resolver: &dyn Identify, index: usize) -> Option<Resolution> {
        self.lookup.renew_budget();
        let found = self.origin(self.unit.analysis.occurrences[index]);
        match found.binding {
            Binding::Declares(_) => self.lookup.identify(resolver, &self.declared(found)?),
            Binding::Local(_) => Some(self.local_resolution(found)),
            Binding::Free => {
                let value = match self.named.get(&found.span.start) {
                    Some(&expression) => self.expression(expression),
                    None => self.name(found),
                };
                self.lookup.resolution(resolver, &value)
            }
        }
    }

    /// The occurrence that introduces a bound name.
    fn origin(&self, found: Occurrence) -> Occurrence {
        local_of(&found).and_then(|at| self.occurrence(at)).unwrap_or(found)
    }

    fn occurrence(&self, at: u32) -> Option<Occurrence> {
        Some(self.unit.analysis.occurrences[self.unit.analysis.occurrence_at(at)?])
    }

    fn declared(&self, found: Occurrence) -> Option<Declared> {
        let Binding::Declares(index) = found.binding else { return None };
        let declaration = self.unit.analysis.declarations.get(index as usize)?.clone().into();
        Some(Declared { file: self.unit.file, declaration })
    }

    fn local_resolution(&mut self, found: Occurrence) -> Resolution {
        let Unit { file, text, .. } = self.unit;
        let position =
            self.lines.get_or_insert_with(|| LineIndex::new(text)).position(found.span.start);
        Resolution {
            symbol: found.span.of(text).into(),
            id: hash((self.lookup.path(file), position)),
            kind: found.kind.unwrap_or(Kind::Local),
            target: FilePosition { file, position },
            certain: true,
            symbol_is_certain: true,
            overload_is_open: false,
            alternatives: Vec::new(),
        }
    }

    fn container(&self, at: u32) -> &'a str {
        let scopes = &self.unit.analysis.bodies.scopes;
        let last = scopes.partition_point(|scope| scope.span.start <= at).checked_sub(1);
        let outwards = std::iter::successors(last.map(|index| &scopes[index]), |scope| {
            Some(&scopes[scope.parent? as usize])
        });
        outwards.into_iter().find(|scope| scope.span.contains(at)).map_or("", |it| &it.container)
    }

    fn want(&self, found: Occurrence) -> Wanted {
        let after = &self.unit.text[found.span.end as usize..];
        let is_rust = self.language == Language::Rust;
        match found.role {
            Role::Call if is_rust && after.starts_with('!') => Wanted::Macro,
            Role::Call => Wanted::Call(self.arguments.get(&found.span.start).map(|it| it.len())),
            _ if is_rust && after.starts_with("::") => Wanted::Type,
            _ => Wanted::Value,
        }
    }

    fn name(&mut self, found: Occurrence) -> Value {
        let found = self.origin(found);
        if let Some(at) = local_of(&found) {
            return self.local(at, found.kind);
        } else if let Some(declared) = self.declared(found) {
            return Value::items(vec![declared]).unwrap_or(Value::UNKNOWN);
        }
        let (name, want) = (found.span.of(self.unit.text), self.want(found));
        let (lookup, file, container) =
            (self.lookup, self.unit.file, self.container(found.span.start));
        let known = self.names.entry((container, name, want));
        let value = known.or_insert_with(|| lookup.name(file, container, name, want)).clone();
        let is_field =
            matches!(&value.kind, ValueKind::Items(it, _) if it[0].declaration.kind == Kind::Field);
        // Only a field can be set by `let`, whatever records have its name.
        if self.language == Language::TableGen && found.role == Role::Write && !is_field {
            return self.settle(Value::UNKNOWN, found, GuessKind::Member);
        }
        let is_ruled = dialect::is_precise(self.language) || dialect::is_flat(self.language);
        self.settle(value.certain_if(is_ruled), found, GuessKind::Plain)
    }

    /// Guesses what the rules have left open, and orders overloads.
    fn settle(&mut self, value: Value, found: Occurrence, sought: GuessKind) -> Value {
        let (name, want) = (found.span.of(self.unit.text), self.want(found));
        let is_open = match &value.kind {
            ValueKind::Unknown => true,
            ValueKind::External(..) => {
                sought == GuessKind::TraitMember || !dialect::is_precise(self.language)
            }
            ValueKind::Module(Module::Package(..)) => !dialect::is_precise(self.language),
            _ => false,
        };
        let (lookup, file) = (self.lookup, self.unit.file);
        let guess = || lookup.guess(file, name, want, sought);
        let guess =
            is_open.then(|| self.guesses.entry((name, want, sought)).or_insert_with(guess).clone());
        let mut value = guess.filter(Value::is_found).unwrap_or(value);
        if let ValueKind::Items(overloads, _) = &mut value.kind
            && let Some(&arguments) = self.arguments.get(&found.span.start)
            && overloads.len() > 1
        {
            let given: Vec<_> = arguments.iter().map(|&argument| self.object(argument)).collect();
            let mut ordered = overloads.to_vec();
            ordered.sort_by_key(|overload| mismatches(overload, &given));
            *overloads = ordered.into();
        }
        value
    }

    pub fn local(&mut self, at: u32, kind: Option<Kind>) -> Value {
        let locals = &self.unit.analysis.bodies.locals;
        let Ok(index) = locals.binary_search_by_key(&at, |local| local.at) else {
            return Value::UNKNOWN;
        };
        let container = self.container(at);
        let written = locals[index]
            .ty
            .as_ref()
            .map(|ty| self.lookup.typed(self.unit.file, container, ty, None));
        let is_inferred = locals[index].ty.as_ref().is_none_or(|ty| ty.path[0].name == "var");
        match (written, locals[index].initialiser) {
            (_, Some(initialiser)) if is_inferred => {
                // A default value says little of what callers pass.
                let expression = &self.unit.analysis.bodies.expressions[initialiser.0 as usize];
                let is_this = matches!(expression, Expression::Typed { at: own, .. } if *own == at);
                let is_default = kind == Some(Kind::Argument) && !is_this;
                self.expression(initialiser)
                    .certain_if(!is_default && !self.reassigned.contains(&at))
            }
            (written, _) => written.unwrap_or(Value::UNKNOWN),
        }
    }

    fn object(&mut self, id: ExpressionId) -> Value {
        let value = self.expression(id);
        self.lookup.evaluated(&value)
    }

    fn expression(&mut self, id: ExpressionId) -> Value {
        if let Some(known) = self.values.get(&id) {
            return known.clone();
        }
        // A variable that is hoisted may be part of its own value.
        self.values.insert(id, Value::UNKNOWN);
        let lookup = self.lookup;
        let value = lookup.step(|| self.evaluate(id)).unwrap_or(Value::UNKNOWN);
        self.values.insert(id, value.clone());
        value
    }

    fn evaluate(&mut self, id: ExpressionId) -> Option<Value> {
        let (lookup, file, language) = (self.lookup, self.unit.file, self.language);
        Some(match &self.unit.analysis.bodies.expressions[id.0 as usize] {
            Expression::Name { at } => self.name(self.occurrence(*at)?),
            Expression::Member { receiver, at, .. } => {
                self.member(*receiver, self.occurrence(*at)?)
            }
            Expression::Typed { ty, at } if ty.root == Root::Global => {
                let (container, path) = (self.container(*at), &ty.path[0].name);
                let value = match (ty.path.get(1), language) {
                    (None, Language::Rust) => {
                        lookup.rust_path(file, container, path, Wanted::Anything)
                    }
                    (None, _) => lookup.module_at(file, container, path),
                    (Some(name), _) => lookup.member(
                        &lookup.module_at(file, container, path),
                        &name.name,
                        Wanted::Anything,
                    ),
                };
                let value = value.certain_if(dialect::is_precise(language));
                self.settle(value, self.occurrence(*at)?, GuessKind::Imported)
            }
            Expression::Typed { ty, at } => lookup.typed(file, self.container(*at), ty, None),
            Expression::Call { callee, .. } => self.call(*callee),
            Expression::Operation { operator: "super", left, .. } => match self.expression(*left) {
                Value { kind: ValueKind::Instance(object), certain } => {
                    Value { kind: ValueKind::Super(object), certain }
                }
                _ => return None,
            },
            Expression::Operation { operator, left, .. } => {
                let operand = self.object(*left);
                match (&operand.kind, *operator) {
                    // An `async` function whose result is written without its promise.
                    (ValueKind::Instance(object), "?")
                        if dialect::is_ecmascript(language)
                            && object.arguments.values.is_empty() =>
                    {
                        operand
                    }
                    _ => lookup.element(language, &operand, *operator == "[]"),
                }
            }
            Expression::Element { range } => {
                lookup.element(language, &self.expression(*range), false)
            }
            _ => return None,
        })
    }

    fn member(&mut self, receiver: ExpressionId, found: Occurrence) -> Value {
        let receiver = self.expression(receiver);
        let name = found.span.of(self.unit.text);
        let before = self.unit.text[..found.span.start as usize].trim_end();
        // A keyword argument names a parameter, unless a class is called.
        let is_keyword = self.language == Language::Python && !before.ends_with('.');
        let is_class =
            matches!(&receiver.kind, ValueKind::Items(it, _) if it[0].declaration.kind.is_type());
        let value = match self.lookup.member(&receiver, name, self.want(found)) {
            value if is_keyword && !(is_class && value.is_found()) => Value::external(name),
            value => value.certain_if(dialect::is_precise(self.language)),
        };
        let sought = match self.lookup.evaluated(&receiver).kind {
            ValueKind::Module(_) => GuessKind::Imported,
            ValueKind::External(..) | ValueKind::Instance(_) if self.language == Language::Rust => {
                GuessKind::TraitMember
            }
            _ => GuessKind::Member,
        };
        self.settle(value, found, sought)
    }

    fn call(&mut self, callee: ExpressionId) -> Value {
        let value = self.expression(callee);
        let expression = &self.unit.analysis.bodies.expressions[callee.0 as usize];
        if let ValueKind::Items(found, _) = &value.kind
            && (value.certain
                || !matches!(expression, Expression::Member { .. })
                || self.language != Language::Rust)
        {
            let result =
                |it: &Declared| it.declaration.detail.as_ref().and_then(|it| it.ty.clone());
            let agree = found.iter().all(|other| result(other) == result(&found[0]));
            let kind = found[0].declaration.kind;
            let is_variable = matches!(kind, Kind::Field | Kind::Variable | Kind::Constant);
            return if is_variable {
                Value::UNKNOWN
            } else {
                self.lookup.evaluated(&value).certain_if(agree)
            };
        }
        let &Expression::Member { receiver, at, .. } = expression else { return Value::UNKNOWN };
        let name: Name = self.occurrence(at).map_or("", |it| it.span.of(self.unit.text)).into();
        let receiver = self.object(receiver);
        let is_derived = self.language == Language::Rust && matches!(&*name, "clone" | "default");
        match (&receiver.kind, dialect::library_method(self.language, &name)) {
            (ValueKind::Instance(_), _) if is_derived => receiver,
            (ValueKind::External(wrapper, _), _)
                if dialect::is_transparent(self.language, wrapper) =>
            {
                Value::UNKNOWN
            }
            (ValueKind::External(..), Some(Yield::Container)) => receiver,
            (ValueKind::External(..), Some(Yield::Element)) => {
                self.lookup.element(self.language, &receiver, true)
            }
            _ if value.is_found() && !matches!(value.kind, ValueKind::Module(_)) => {
                self.lookup.evaluated(&value)
            }
            _ => Value::UNKNOWN,
        }
    }
}

fn local_of(found: &Occurrence) -> Option<u32> {
    match found.binding {
        Binding::Local(at) => Some(at),
        _ => None,
    }
}

/// How many arguments are known to have another type than their parameter.
fn mismatches(function: &Declared, given: &[Value]) -> usize {
    let detail = function.declaration.detail.as_ref();
    let parameters = detail.and_then(|detail| detail.parameters.as_deref()).unwrap_or_default();
    let differs = |(parameter, value): &(&symtrail_facts::Parameter, &Value)| {
        let written = parameter.ty.as_ref().and_then(|ty| ty.path.last());
        written.zip(type_name(value)).is_some_and(|(written, name)| written.name != name)
    };
    parameters.iter().zip(given).filter(differs).count()
}
