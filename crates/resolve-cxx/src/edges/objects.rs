//! The calls that making and destroying objects implies: constructors, destructors and conversions.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Action, ActionKind, Expression, ExpressionId, Flags, Function, Kind, Name, Qualities, Storage,
};

use super::calls::CallSite;
use super::{Dispatch, Endpoint, Pass, Syntax};
use crate::conversions::{DOUBTFUL, IMPOSSIBLE};
use crate::frame::{Frame, name_offset};
use crate::lookup::Want;
use crate::names::{Candidates, Choice};
use crate::overloads::{Call, takes};
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::standard;
use crate::temporaries::Category;
use crate::types::{Base, Ty};

/// How many levels of members and bases are followed through classes that declare no constructor
/// or destructor of their own.
const MAX_NESTING: u32 = 6;

/// The expressions that initialise a variable or a result. If one has the right class, it is built
/// in place, and no temporary is destroyed.
pub(super) fn elided_results(unit: &Frame<'_>) -> FxHashSet<ExpressionId> {
    let value = |action: &Action| match action.kind {
        ActionKind::Return { value, .. } => Some(value),
        ActionKind::Construction { ref arguments, storage: Storage::Variable, .. } => {
            <[_; 1]>::try_from(&arguments[..]).ok().map(|[only]| only)
        }
        _ => None,
    };
    unit.analysis.actions.iter().filter_map(value).collect()
}

impl Session<'_> {
    pub(super) fn visit_action(&mut self, frame: &Frame<'_>, action: &Action, pass: &mut Pass) {
        let span = pass.shown_at(frame, action.span);
        if frame.expansion.is_none() {
            pass.site = span;
        }
        match action.kind {
            ActionKind::Operator { operator, left, right } => {
                self.visit_operator(frame, operator, left, right, span, pass);
            }
            ActionKind::Postfix { operator, operand } => {
                let operands = [self.type_of(frame, operand), Ty::builtin("int")];
                self.call_operator(operator, &operands, &[], span, pass);
            }
            ActionKind::Loop { range } => self.visit_loop(frame, range, span, pass),
            _ if pass.only_operator.is_some() => {}
            ActionKind::Construction { object, ref arguments, storage } => {
                let is_reference = storage == Storage::Member
                    && name_offset(frame.expression(object)).is_some()
                    && self.choice(frame, object).found.first().is_some_and(is_reference);
                let storage = if is_reference { Storage::Reference } else { storage };
                let ty = self.type_of(frame, object);
                self.initialise(frame, ty, arguments, storage, span, pass);
            }
            ActionKind::Delete { pointer } => {
                let ty = self.type_of(frame, pointer);
                if ty.pointers == 1 {
                    let object = ty.with_pointers(0);
                    self.destroy(object, Some(object), span, MAX_NESTING, pass);
                }
            }
            ActionKind::Return { value, result: Some(result) } => {
                self.visit_returned_function(frame, value, result, span, pass);
                if self.is_cxx() {
                    self.convert_result(frame, value, result, span, pass);
                }
            }
            ActionKind::Return { .. } => {}
            ActionKind::Test { value } => {
                let ty = self.type_of(frame, value);
                self.call_conversion(ty, Ty::builtin("bool"), span, pass);
            }
        }
    }

    fn convert_result(
        &mut self,
        frame: &Frame<'_>,
        value: ExpressionId,
        result: ExpressionId,
        span: Span,
        pass: &mut Pass,
    ) {
        let Expression::Typed { ty: written, .. } = frame.expression(result) else { return };
        if written.qualities.contains(Qualities::REFERENCE) {
            return;
        }
        let (wanted, given) = (self.type_of(frame, result), self.type_of(frame, value));
        // A local that is returned is moved, unless the compiler builds it in place.
        let is_moved = self.local_of(frame, value).is_some() && self.is_whole_object(frame, value);
        match self.class_of(wanted).filter(|_| is_moved && wanted.base == given.base) {
            Some(class) => {
                let call = constructor_call(vec![given], vec![Category::Temporary]);
                if let Some(choice) = self.constructor(class, &call, wanted.is_guess) {
                    self.add_implicit(&choice, Dispatch::Static, span, pass);
                }
            }
            None if given.is_unknown() => {}
            None => self.initialise(frame, wanted, &[value], Storage::Heap, span, pass),
        }
    }

    /// Visits `T(arguments)`.
    pub(super) fn construct_temporary(&mut self, site: CallSite<'_>, pass: &mut Pass) {
        let CallSite { frame, callee, arguments, span, .. } = site;
        if !self.is_cxx() || pass.only_operator.is_some() {
            return;
        }
        let is_elided = frame.expansion.is_none() && pass.elided.contains(&site.id);
        let storage = if is_elided { Storage::Heap } else { Storage::Variable };
        let (ty, first) = (self.type_of(frame, callee), pass.edges.calls.len());
        self.initialise(frame, ty, arguments, storage, span, pass);
        let class = ty.scope().and_then(|scope| self.scopes.definition(scope));
        let is_own = |name: &Name| class.is_some_and(|class| class.declaration.name == *name);
        for edge in &mut pass.edges.calls[first..] {
            if edge.span == span && is_own(&edge.callee.symbol.name) {
                edge.syntax = Syntax::Construction;
            }
        }
    }

    /// Adds the calls that initialise an object from some arguments, and that destroy it again.
    pub(super) fn initialise(
        &mut self,
        frame: &Frame<'_>,
        object: Ty,
        arguments: &[ExpressionId],
        storage: Storage,
        span: Span,
        pass: &mut Pass,
    ) {
        if object.is_unknown() || object.is_function {
            return;
        }
        let types: Vec<Ty> = arguments.iter().map(|&it| self.type_of(frame, it)).collect();
        let Some(class) = self.class_of(object).filter(|&it| !self.is_standard(it)) else {
            if let [only] = types[..] {
                self.call_conversion(only, object, span, pass);
            }
            if storage == Storage::Variable {
                self.destroy(object, None, span, MAX_NESTING, pass);
            }
            return;
        };
        let categories: Vec<_> = arguments.iter().map(|&it| self.category(frame, it)).collect();
        let distance = match types[..] {
            [only] => only.object().and_then(|from| self.distance(from, class)),
            _ => None,
        };
        // A value of unknown type most often has the very class that is wanted.
        let is_vague = matches!(types[..], [only] if matches!(only.base, Base::Unknown));
        if storage == Storage::Reference && (distance.is_some() || is_vague) {
            return;
        }
        let is_built_in_place = distance == Some(0) && categories[0] == Category::Temporary;
        if !is_built_in_place {
            let mut call = constructor_call(types.clone(), categories);
            call.is_weighed = types.len() == 1;
            match self.constructor(class, &call, object.is_guess) {
                Some(choice) => {
                    self.add_implicit(&choice, Dispatch::Static, span, pass);
                    // A copy takes its argument as it is.
                    if types.len() != 1 || distance.is_none() && !self.is_copying(&choice) {
                        self.step(|it| it.pass_arguments(frame, &choice, arguments, span, pass));
                    }
                }
                None if types.len() == 1 && self.call_conversion(types[0], object, span, pass) => {}
                None if storage == Storage::Reference => return,
                None => {
                    self.add_class(class, object.is_guess, span, pass);
                    if types.is_empty() {
                        self.construct_members(class, &[], span, MAX_NESTING, pass);
                    }
                }
            }
        }
        if matches!(storage, Storage::Variable | Storage::Reference) {
            self.destroy(object, None, span, MAX_NESTING, pass);
        }
    }

    /// Whether a constructor's first parameter is its own class.
    fn is_copying(&mut self, choice: &Choice) -> bool {
        let constructor = &choice.found[0];
        let first = constructor.detail().parameters.iter().flatten().next();
        let ty = first.and_then(|it| it.ty.as_ref());
        let ty = ty.map(|it| self.evaluate(it, self.context_of(constructor)));
        ty.and_then(Ty::object).is_some_and(|it| self.is_same_record(it, constructor.scope))
    }

    /// The constructor that a class declares for a call, if one fits.
    fn constructor(&mut self, class: ScopeId, call: &Call, is_guess: bool) -> Option<Choice> {
        let name = self.scopes.definition(class)?.declaration.name.clone();
        let arguments = call.arguments.as_deref().unwrap_or_default();
        let is_copy = matches!(arguments, [only]
            if only.object().is_some_and(|it| self.distance(it, class).is_some()));
        let mut found = self.members(class, &name).to_vec();
        found.retain(|it| it.kind().is_callable() && takes(it, arguments.len()));
        // A class that declares no copy constructor has one that the compiler writes.
        if is_copy {
            found.retain(|it| {
                self.is_copying(&Choice { found: [it.clone()].into(), ..Choice::default() })
            });
        }
        let choice = self.pick(Candidates { found, is_guess, ..Candidates::default() }, call);
        let limit = if arguments.len() == 1 { DOUBTFUL } else { IMPOSSIBLE };
        (!choice.found.is_empty() && choice.cost < limit).then_some(choice)
    }

    /// A construction that runs no declared constructor is still a call of the class.
    fn add_class(&mut self, class: ScopeId, is_guess: bool, span: Span, pass: &mut Pass) {
        let definition = self.scopes.definition(class).filter(|_| !pass.is_for_callees).cloned();
        let choice =
            Choice { found: definition.into_iter().collect(), is_guess, ..Choice::default() };
        self.add_implicit(&choice, Dispatch::Static, span, pass);
    }

    pub(super) fn add_implicit(
        &mut self,
        choice: &Choice,
        dispatch: Dispatch,
        span: Span,
        pass: &mut Pass,
    ) {
        let rivals = choice.rivals.iter().filter(|_| pass.is_for_callees).cloned();
        for found in std::iter::once(choice.found.clone()).chain(rivals).collect::<Vec<_>>() {
            if let Some(symbol) = self.symbol_of(&Choice { found, ..choice.clone() }, pass) {
                pass.add_call(span, Endpoint::whole(symbol), dispatch.clone(), Syntax::Implicit);
            }
        }
    }

    /// Adds the call of an operator such as `operator bool`, and says whether there is one.
    pub(super) fn call_conversion(
        &mut self,
        from: Ty,
        to: Ty,
        span: Span,
        pass: &mut Pass,
    ) -> bool {
        let Some(class) = self.class_of(from).filter(|_| from.base != to.base) else {
            return false;
        };
        let target = match to.base {
            Base::Builtin(name) => Name::from(name),
            Base::Scope(scope) => self.scopes.name(scope).replace("basic_", "").into(),
            _ => return false,
        };
        let stars = "*".repeat(to.pointers.into());
        let short = target.rsplit("::").next().unwrap_or_default();
        for spelling in [short, &target, &format!("const {short}")] {
            let name = format!("operator {spelling}{stars}");
            let candidates = self.member_candidates(from, &name, Want::Anything);
            if candidates.found.iter().any(|it| it.file != standard::FILE) {
                let call =
                    Call { receiver: Some(from), arguments: Some(Vec::new()), ..Call::default() };
                let choice = self.pick(candidates, &call);
                let dispatch = self.dispatch_on(&choice, Base::Scope(class).into(), pass);
                self.add_implicit(&choice, dispatch, span, pass);
                return true;
            }
        }
        false
    }

    pub(super) fn dispatch_on(&mut self, choice: &Choice, object: Ty, pass: &mut Pass) -> Dispatch {
        match choice.found.first() {
            Some(method) if self.is_virtual(method, pass) => self.virtual_dispatch(method, object),
            _ => Dispatch::Static,
        }
    }

    /// Destroys the temporary that a function returns.
    pub(super) fn destroy_result(&mut self, choice: &Choice, span: Span, pass: &mut Pass) {
        let written = choice.found[0].detail().ty.as_ref();
        if written.is_some_and(|ty| crate::temporaries::of_result(ty) == Category::Temporary) {
            let result = choice.result.guessed_if(choice.is_guess);
            self.destroy(result, None, span, MAX_NESTING, pass);
        }
    }

    /// `deleted` is the type of a pointer's target, which may be a base of the object's own class.
    fn destroy(
        &mut self,
        object: Ty,
        deleted: Option<Ty>,
        span: Span,
        depth: u32,
        pass: &mut Pass,
    ) {
        let Some(class) = self.class_of(object).filter(|_| depth > 0) else { return };
        let Some(name) = self.scopes.definition(class).map(|it| it.declaration.name.clone()) else {
            return;
        };
        if self.is_standard(class) {
            let owns = !name.ends_with("_view")
                && !matches!(
                    &*name,
                    "weak_ptr" | "span" | "reference_wrapper" | "initializer_list"
                );
            let record = self.scopes.record(class).filter(|_| owns);
            for held in record.map(|it| it.arguments.clone()).unwrap_or_default() {
                let held = held.guessed_if(object.is_guess);
                self.destroy(held, name.ends_with("_ptr").then_some(held), span, depth - 1, pass);
            }
            return;
        }
        let found = self.members(class, &format!("~{name}"));
        if found.is_empty() {
            return self.destroy_members(class, deleted, span, depth - 1, pass);
        }
        let choice = Choice { found, is_guess: object.is_guess, ..Choice::default() };
        let dispatch = deleted.map_or(Dispatch::Static, |it| self.dispatch_on(&choice, it, pass));
        self.add_implicit(&choice, dispatch, span, pass);
    }

    fn destroy_members(
        &mut self,
        class: ScopeId,
        deleted: Option<Ty>,
        span: Span,
        depth: u32,
        pass: &mut Pass,
    ) {
        for (_, ty) in self.object_fields(class) {
            self.destroy(ty, None, span, depth, pass);
        }
        for &base in self.bases(class).iter() {
            self.destroy(base, deleted, span, depth, pass);
        }
    }

    /// Calls the default constructors of the bases and fields that are not in a list of names.
    fn construct_members(
        &mut self,
        class: ScopeId,
        initialised: &[&str],
        span: Span,
        depth: u32,
        pass: &mut Pass,
    ) {
        let mut members = Vec::new();
        for &base in self.bases(class).iter() {
            let definition = base.scope().and_then(|scope| self.scopes.definition(scope));
            members.extend(definition.map(|it| (it.declaration.name.clone(), base)));
        }
        for (field, ty) in self.object_fields(class) {
            if !self.has_initialiser(&field) {
                members.push((field.declaration.name.clone(), ty));
            }
        }
        members.retain(|(name, _)| depth > 0 && !initialised.contains(&name.as_str()));
        for (_, ty) in members {
            let Some(member) = self.class_of(ty).filter(|&it| !self.is_standard(it)) else {
                continue;
            };
            match self.constructor(member, &constructor_call(Vec::new(), Vec::new()), ty.is_guess) {
                Some(choice) => self.add_implicit(&choice, Dispatch::Static, span, pass),
                None => self.construct_members(member, &[], span, depth - 1, pass),
            }
        }
    }

    fn has_initialiser(&self, field: &Found) -> bool {
        let source = match self.unit.filter(|_| field.file == self.file) {
            Some(unit) => unit.text.get(field.declaration.span.range()).unwrap_or_default().into(),
            None => self.program.source(field.file, &field.declaration),
        };
        let after_name = source.rsplit(field.declaration.name.as_str()).next().unwrap_or_default();
        after_name.contains(['=', '{'])
    }

    /// The fields of a class that are objects, or arrays of them, each with the type of one object.
    fn object_fields(&mut self, class: ScopeId) -> Vec<(Found, Ty)> {
        let is_union = self.scopes.definition(class).is_some_and(|it| it.kind() == Kind::Union);
        let fields = self.fields(class);
        let own = fields.iter().filter(|it| it.scope == class && !is_union && !is_reference(it));
        let typed = own.filter_map(|field| {
            let is_array = field.detail().ty.as_ref()?.qualities.contains(Qualities::ARRAY);
            let ty = self.declared_type(field);
            let ty = ty.with_pointers(ty.pointers.saturating_sub(is_array.into()));
            ty.object().map(|_| (field.clone(), ty))
        });
        typed.collect()
    }

    /// Adds the calls that a constructor or destructor makes for its bases and fields.
    pub(super) fn visit_members(&mut self, unit: &Frame<'_>, function: &Function, pass: &mut Pass) {
        if !self.is_cxx() || self.is_interrupted {
            return;
        }
        let class = self.scope_at(function.span.end.saturating_sub(1));
        let Some(definition) = self.scopes.definition(class) else { return };
        let is_deleted = function.span.of(unit.text).ends_with("delete");
        if function.name.trim_start_matches('~') != definition.declaration.name || is_deleted {
            return;
        }
        let span = Span { start: function.at, end: function.at + function.name.len() as u32 };
        if function.name.starts_with('~') {
            return self.destroy_members(class, None, span, MAX_NESTING, pass);
        }
        let actions = &unit.analysis.actions;
        let first = actions.partition_point(|it| it.span.start < function.at);
        let own = actions[first..].iter().take_while(|it| it.span.start < function.span.end);
        let initialised = own.filter(|it| {
            matches!(it.kind, ActionKind::Construction { storage: Storage::Member, .. })
        });
        let initialised: Vec<_> = initialised.map(|it| it.span.of(unit.text)).collect();
        // A constructor that hands over to another initialises nothing itself, and a defaulted one
        // with a parameter copies.
        let text = function.span.of(unit.text);
        let copies = text.ends_with("default") && text.contains('&');
        if !initialised.contains(&function.name.as_str()) && !copies {
            self.construct_members(class, &initialised, span, MAX_NESTING, pass);
        }
    }
}

fn constructor_call(arguments: Vec<Ty>, categories: Vec<Category>) -> Call {
    Call { arguments: Some(arguments), categories, ..Call::default() }
}

fn is_reference(field: &Found) -> bool {
    let written = field.detail().ty.as_ref().filter(|_| !field.has(Flags::STATIC));
    written.is_some_and(|ty| ty.qualities.contains(Qualities::REFERENCE))
}
