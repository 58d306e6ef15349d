//! The types of expressions.

use std::sync::Arc;

use symtrail_facts::{Expression, ExpressionId, Flags, Kind, Name, Qualities, Root};

use crate::frame::{Frame, name_offset};
use crate::lookup::Want;
use crate::names::Usage;
use crate::overloads::Call;
use crate::scopes::ScopeId;
use crate::session::{Found, Session, detail};
use crate::standard;
use crate::types::{Base, Ty};

/// How many `operator->` one arrow may pass through.
pub const MAX_ARROWS: usize = 4;

impl Session<'_> {
    /// The name of a type has that type, and a function the type of its result.
    pub fn type_of(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Ty {
        let is_unit = frame.expansion.is_none();
        if let Some(&known) = self.memo.types.get(&id).filter(|_| is_unit) {
            return known;
        }
        let ty = self.step(|session| session.compute_type(frame, id));
        if is_unit && !self.is_cut {
            self.memo.types.insert(id, ty);
        }
        ty
    }

    fn compute_type(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Ty {
        match *frame.expression(id) {
            Expression::This { at } => self.this_at(frame.site(at)),
            Expression::Typed { ref ty, at } => {
                let context = self.context_at(frame, at);
                self.evaluate(ty, context)
            }
            Expression::Instance { template, .. } => self.type_of(frame, template),
            Expression::Call { callee, ref arguments } => self.call_type(frame, callee, arguments),
            Expression::Operation { operator, left, right } => {
                self.operation_type(frame, operator, left, right)
            }
            Expression::Either { first, second } => match self.type_of(frame, first) {
                first if first.scope().is_some() => first,
                first => Some(self.type_of(frame, second))
                    .filter(|second| second.scope().is_some() || first.is_unknown())
                    .unwrap_or(first),
            },
            Expression::Assignment { target, .. } => self.type_of(frame, target),
            Expression::Element { range } => {
                let range = self.type_of(frame, range);
                self.element(range)
            }
            Expression::Part { whole, index } => {
                if let Some(parameter) = self.parameter_type(frame, whole, index as usize) {
                    return parameter;
                }
                let index = frame.first_index(whole).map_or(u32::MAX, |first| first + index);
                let whole = self.type_of(frame, whole);
                self.part(whole, index as usize)
            }
            Expression::Lambda { result } if frame.expansion.is_none() => {
                Base::Lambda(result).into()
            }
            Expression::Unknown => frame.filled(id).map(|start| start.ty).unwrap_or_default(),
            Expression::Lambda { .. } => Ty::default(),
            _ => match self.local_of(frame, id) {
                Some(local) => self.local_type(frame, local),
                None => self.name_type(frame, id),
            },
        }
    }

    /// The type of a parameter, if an expression names a function.
    fn parameter_type(
        &mut self,
        frame: &Frame<'_>,
        callee: ExpressionId,
        index: usize,
    ) -> Option<Ty> {
        Usage::of(frame, callee).arguments.filter(|_| frame.is_free(callee))?;
        let choice = self.choice(frame, callee);
        let function = choice.found.first().filter(|it| !it.kind().is_type())?;
        let written =
            function.detail().parameters.iter().flatten().nth(index).and_then(|it| it.ty.as_ref());
        let ty = written.map(|it| self.evaluate(it, self.context_of(function))).unwrap_or_default();
        Some(ty.guessed_if(choice.is_guess || choice.is_ambiguous))
    }

    /// The local that an expression names, unless a macro takes the name for a member's.
    pub fn local_of(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Option<u32> {
        let (Expression::Name { at } | Expression::Tag { at }) = *frame.expression(id) else {
            return None;
        };
        let local = frame.binder(at)?;
        (frame.expansion.is_some() || self.record_of_argument(frame, id).is_none()).then_some(local)
    }

    pub fn local_type(&mut self, frame: &Frame<'_>, at: u32) -> Ty {
        let Some(local) = frame.local(at) else {
            return match frame.argument(frame.name(at)) {
                Some((caller, argument)) => self.type_of(caller, argument),
                None => self.type_by_macro(frame, at),
            };
        };
        let Some(written) = &local.ty else { return Ty::default() };
        if written.root != Root::Deduced {
            let context = self.context_at(frame, at);
            return self.evaluate(written, context);
        }
        let value = local.initialiser.map(|it| self.type_of(frame, it)).unwrap_or_default();
        let has = |quality| written.qualities.contains(quality);
        let pointers = value.pointers.max(written.indirections);
        let keeps_const = pointers > 0 || has(Qualities::REFERENCE);
        let is_const = value.is_const && keeps_const
            || has(Qualities::CONST) && pointers == written.indirections;
        Ty { pointers, is_const, ..value }
    }

    fn name_type(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Ty {
        let choice = self.choice(frame, id);
        let Some(first) = choice.found.first() else { return choice.result };
        let at = name_offset(frame.expression(id)).unwrap_or_default();
        let ty = match first.kind() {
            Kind::Macro if first.detail().parameters.is_some() => Ty::default(),
            Kind::Macro => self.expanded_type(&choice.found, frame, at, &[]),
            Kind::Function | Kind::Method => Ty { is_function: true, ..choice.result },
            Kind::Enumerator if first.detail().ty.is_none() => Ty::builtin("int"),
            Kind::Field => {
                let ty = self.declared_type(first);
                Ty { is_const: ty.is_const || choice.is_const && ty.pointers == 0, ..ty }
            }
            kind if kind.is_type() || kind == Kind::Namespace => {
                let Some(written) = Usage::of(frame, id).type_arguments else {
                    return self.plain_type(&choice.found).guessed_if(choice.is_guess);
                };
                let context = self.context_at(frame, at);
                let arguments = self.evaluate_all(written, context);
                self.named_type(&choice.found, Some(&arguments))
            }
            _ => self.variable_type(first),
        };
        ty.guessed_if(choice.is_guess)
    }

    /// Returns a variable's type. That of an `auto` variable is known only in the file that defines it.
    fn variable_type(&mut self, variable: &Found) -> Ty {
        let is_deduced = variable.detail().ty.as_ref().is_some_and(|ty| ty.root == Root::Deduced);
        let unit = self.unit.filter(|_| is_deduced && variable.file == self.file);
        let Some(unit) = unit else { return self.declared_type(variable) };
        let value = unit.analysis.bodies.expressions.iter().find_map(|it| match *it {
            Expression::Assignment { target, value } => {
                let at = name_offset(unit.expression(target))?;
                (variable.declaration.span.contains(at)
                    && unit.name(at) == variable.declaration.name)
                    .then_some(value)
            }
            _ => None,
        });
        value.map(|value| self.type_of(unit, value)).unwrap_or_default()
    }

    fn call_type(
        &mut self,
        frame: &Frame<'_>,
        callee: ExpressionId,
        arguments: &[ExpressionId],
    ) -> Ty {
        let named = match *frame.expression(callee) {
            Expression::Instance { template, .. } => template,
            _ => callee,
        };
        let mut is_type = matches!(frame.expression(named), Expression::Typed { ty, .. }
            if !ty.qualities.contains(Qualities::FUNCTION));
        if let Some(at) = name_offset(frame.expression(named)) {
            if frame.binder(at).is_some() {
                is_type = frame.occurrence(at).and_then(|it| it.kind).is_some_and(Kind::is_type);
            } else {
                let choice = self.choice(frame, named);
                match choice.found.first() {
                    Some(first) if first.kind() == Kind::Macro => {
                        return self
                            .expanded_type(&choice.found, frame, at, arguments)
                            .guessed_if(choice.is_guess);
                    }
                    Some(first) => is_type = first.kind().is_type(),
                    None => {
                        return self
                            .builtin_call(frame, frame.name(at), arguments)
                            .or_else(|| self.standard_get(frame, named, choice.result))
                            .unwrap_or(choice.result);
                    }
                }
            }
        }
        let ty = self.type_of(frame, callee);
        match ty.base {
            _ if ty.is_function => Ty { is_function: false, ..ty },
            _ if is_type => ty,
            Base::Lambda(result) => {
                self.unit.map(|it| self.type_of(it, result)).unwrap_or_default()
            }
            _ => {
                let arguments = arguments.iter().map(|&it| self.type_of(frame, it)).collect();
                // A wrapper's `operator()` returns what its function type does.
                let result = self.apply(ty, "operator()", arguments).unwrap_or_default();
                Ty { is_function: false, ..result }
            }
        }
    }

    fn builtin_call(
        &mut self,
        frame: &Frame<'_>,
        name: &str,
        arguments: &[ExpressionId],
    ) -> Option<Ty> {
        let index = match name {
            "__builtin_expect" | "__builtin_assume_aligned" | "__builtin_launder" => 0,
            "__builtin_choose_expr" | "va_arg" | "__builtin_va_arg" => 1,
            _ => return None,
        };
        Some(self.type_of(frame, *arguments.get(index)?))
    }

    /// `std::get<1>(tuple)` or `std::get<T>(variant)`, which no declaration can model.
    fn standard_get(&mut self, frame: &Frame<'_>, named: ExpressionId, known: Ty) -> Option<Ty> {
        let at = name_offset(frame.expression(named))?;
        let usage = Usage::of(frame, named);
        let (Some([which]), Some(&[whole])) = (usage.type_arguments, usage.arguments) else {
            return None;
        };
        if frame.name(at) != "get" || known.base != Base::Standard {
            return None;
        }
        let (context, whole) = (self.context_at(frame, at), self.type_of(frame, whole));
        Some(match self.evaluate(which, context) {
            Ty { base: Base::Constant(index), .. } => self.part(whole, index.try_into().ok()?),
            ty => ty,
        })
    }

    /// The result of a method, if an object has it.
    fn apply(&mut self, object: Ty, name: &str, arguments: Vec<Ty>) -> Option<Ty> {
        object.object()?;
        let candidates = self.member_candidates(object, name, Want::Anything);
        let mut methods = candidates.found.iter();
        if !methods
            .any(|it| it.kind().is_callable() && super::overloads::takes(it, arguments.len()))
        {
            return None;
        }
        let call = Call { receiver: Some(object), arguments: Some(arguments), ..Call::default() };
        Some(
            self.step(|session| session.pick(candidates, &call)).result.guessed_if(object.is_guess),
        )
    }

    fn operation_type(
        &mut self,
        frame: &Frame<'_>,
        operator: &str,
        left: ExpressionId,
        right: Option<ExpressionId>,
    ) -> Ty {
        if matches!(operator, "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" | "!") {
            return Ty::builtin("bool");
        }
        let ty = self.type_of(frame, left);
        match (operator, right) {
            ("&" | "*", None) if ty.is_function => ty,
            ("&", None) => ty.with_pointers(ty.pointers.saturating_add(1)),
            ("*", None) => self.dereference(ty),
            ("[]", _) if ty.pointers > 0 => ty.with_pointers(ty.pointers - 1),
            ("++" | "--", _) => ty,
            ("co_await", _) => {
                let awaiter = self.apply(ty, "operator co_await", Vec::new()).unwrap_or(ty);
                self.apply(awaiter, "await_resume", Vec::new()).unwrap_or_default()
            }
            (".*" | "->*", _) => Ty::default(),
            _ => {
                let right = right.map(|right| self.type_of(frame, right));
                let name = Name::from("operator") + operator;
                match self.apply(ty, &name, right.into_iter().collect()) {
                    Some(result) => result,
                    None if operator == "[]" => Ty::default(),
                    None => self.arithmetic(operator, ty, right.unwrap_or(ty)),
                }
            }
        }
    }

    /// Returns the type of a built-in operation. A free operator is assumed to return its operands' type.
    fn arithmetic(&self, operator: &str, left: Ty, right: Ty) -> Ty {
        let widths = [
            "unsigned",
            "long",
            "unsigned long",
            "long long",
            "unsigned long long",
            "float",
            "double",
        ];
        let width = |ty: Ty| widths.iter().position(|&name| ty.base == Base::Builtin(name));
        let is_number = |ty: Ty| {
            let definition = ty.scope().and_then(|scope| self.scopes.definition(scope));
            matches!(ty.base, Base::Builtin(_))
                || definition.is_some_and(|it| it.kind() == Kind::Enum && !it.has(Flags::SCOPED))
        };
        match (left.pointers, right.pointers) {
            (1.., 1..) if operator == "-" => Ty::builtin("long"),
            (1.., 0) if right.scope().is_none() || is_number(right) => left,
            (0, 1..) if is_number(left) => right,
            _ if left.object().is_some() && !is_number(left) => Ty { is_const: false, ..left },
            _ if right.object().is_some() && !is_number(right) => {
                Ty { is_const: false, ..right }.guessed_if(true)
            }
            _ if is_number(left) => {
                let wider = if matches!(operator, "<<" | ">>") {
                    width(left)
                } else {
                    width(left).max(width(right))
                };
                Ty::builtin(wider.map_or("int", |index| widths[index]))
                    .guessed_if(!is_number(right))
            }
            _ => Ty::default(),
        }
    }

    fn dereference(&mut self, ty: Ty) -> Ty {
        if ty.pointers > 0 {
            return ty.with_pointers(ty.pointers - 1);
        }
        let result = self.apply(ty, "operator*", Vec::new()).filter(|it| !it.is_unknown());
        result.unwrap_or_else(|| self.wrapped(ty))
    }

    /// What an iterator or smart pointer most likely holds, where its operators do not say.
    fn wrapped(&mut self, wrapper: Ty) -> Ty {
        if wrapper.base == Base::Standard {
            return wrapper;
        }
        let record = wrapper.object().and_then(|scope| self.scopes.record(scope));
        let first = record.and_then(|record| record.arguments.first().copied());
        first.unwrap_or_default().guessed_if(true)
    }

    /// The object whose members `->` reaches.
    pub fn pointee(&mut self, mut ty: Ty) -> Ty {
        for _ in 0..MAX_ARROWS {
            if ty.object().is_none() {
                break;
            }
            match self.apply(ty, "operator->", Vec::new()) {
                Some(next) if next.is_unknown() => return self.dereference(ty).with_pointers(0),
                Some(next) => ty = next,
                None => break,
            }
        }
        ty.with_pointers(0)
    }

    fn element(&mut self, range: Ty) -> Ty {
        if range.pointers > 0 {
            return range.with_pointers(range.pointers - 1);
        }
        match self.apply(range, "begin", Vec::new()).filter(|it| !it.is_unknown()) {
            Some(iterator) => self.step(|session| session.dereference(iterator)),
            None => self.wrapped(range),
        }
    }

    /// An element of an array, or a field by its number.
    fn part(&mut self, whole: Ty, index: usize) -> Ty {
        let Some(scope) = whole.object() else { return self.element(whole) };
        if let Some(field) = self.fields(scope).get(index) {
            return self.declared_type(field).guessed_if(whole.is_guess);
        }
        let arguments =
            self.scopes.record(scope).map(|record| &record.arguments[..]).unwrap_or_default();
        let argument = arguments.get(index).or(arguments.first()).copied().unwrap_or_default();
        argument.guessed_if(whole.is_guess || !self.is_standard(scope))
    }

    /// The fields of a record in order, or else those of its first base.
    pub fn fields(&mut self, scope: ScopeId) -> std::rc::Rc<[Found]> {
        if let Some(known) = self.memo.fields.get(&scope) {
            return known.clone();
        }
        let data = self.scopes.get(scope);
        let (Some(record), Some(file)) = (&data.record, self.scopes.file(scope)) else {
            return Default::default();
        };
        let owner = record.unnamed.map(|(_, owner)| owner);
        let whole =
            record.definitions.first().filter(|_| owner.is_none()).map(|it| &it.declaration);
        let is_field = |it: &symtrail_facts::Declaration| {
            it.kind == Kind::Field
                && detail(it).owner == owner
                && whole.is_none_or(|whole| whole.span.contains(it.span.start))
                && whole.is_none_or(|whole| it.container.rsplit("::").next() == Some(&whole.name))
        };
        let mut declarations = match self.unit.filter(|_| file == self.file) {
            Some(unit) => {
                let own = unit.analysis.declarations.iter().chain(&unit.analysis.bodies.members);
                own.filter(|it| is_field(it)).cloned().map(Arc::new).collect()
            }
            None if file == standard::FILE => standard::outline(),
            None => self.program.outline(file),
        };
        declarations.retain(|it| is_field(it));
        let mut fields: std::rc::Rc<[Found]> = declarations
            .into_iter()
            .map(|declaration| Found { file, declaration, scope })
            .collect();
        if let Some(base) =
            self.bases(scope).first().and_then(|it| it.scope()).filter(|_| fields.is_empty())
        {
            fields = self.step(|session| session.fields(base));
        }
        self.memo.fields.insert(scope, fields.clone());
        fields
    }
}
