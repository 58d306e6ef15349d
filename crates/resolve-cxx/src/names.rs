//! The declarations that a name in an expression means.

use crate::overload_sets::MAX_WEIGHED;
use rustc_hash::FxHashSet;
use std::rc::Rc;

use symtrail_facts::{Expression, ExpressionId, Flags, ImportKind, Kind, Type};

use crate::enclosing::{enclose, opened_at};
use crate::frame::{Frame, name_offset};
use crate::lookup::Want;
use crate::overloads::Call;
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::types::{Base, Context, Ty};

#[derive(Clone, Default)]
pub struct Choice {
    /// The declarations of one symbol.
    pub found: Rc<[Found]>,
    /// Whether another name in another scope may be meant.
    pub is_guess: bool,
    /// Whether another overload may be meant.
    pub is_ambiguous: bool,
    /// Whether all the overloads have one qualified name.
    pub has_one_scope: bool,
    /// The type of the call, for a function. If nothing was found, it is whatever is known of the type.
    pub result: Ty,
    /// Whether it is a member of an object that cannot be changed.
    pub is_const: bool,
    /// If the name is a local that a macro declares, this is the offset that stands for it.
    pub local: Option<u32>,
    /// How badly the call fits the function, if that was weighed.
    pub cost: u32,
    /// The other overloads that may be meant, each with its declarations.
    pub rivals: Vec<Rc<[Found]>>,
}

/// What a lookup has found, before overloads are told apart.
#[derive(Default)]
pub struct Candidates {
    pub found: Vec<Found>,
    pub is_guess: bool,
    /// The object, for a member.
    pub receiver: Option<Ty>,
    /// Whether the name is known to be the standard library's.
    pub is_standard: bool,
}

/// How the expressions around a name use it.
#[derive(Clone, Copy, Default)]
pub struct Usage<'f> {
    pub type_arguments: Option<&'f [Type]>,
    pub arguments: Option<&'f [ExpressionId]>,
    pub is_qualifier: bool,
}

impl<'f> Usage<'f> {
    pub fn of(frame: &Frame<'f>, mut id: ExpressionId) -> Usage<'f> {
        let mut usage = Usage::default();
        if let Some((instance, Expression::Instance { arguments, .. })) = frame.user(id) {
            (usage.type_arguments, id) = (Some(&arguments[..]), instance);
        }
        match frame.user(id) {
            Some((_, Expression::Call { callee, arguments })) if *callee == id => {
                usage.arguments = Some(arguments);
            }
            Some((_, Expression::Qualified { .. })) => usage.is_qualifier = true,
            _ => {}
        }
        usage
    }
}

impl Session<'_> {
    /// The scope around an offset of the asking file.
    pub fn scope_at(&mut self, site: u32) -> ScopeId {
        let scope = self.unit.and_then(|unit| unit.scope_at(site));
        let is_local = scope.is_some_and(|it| it.owner.is_some());
        if let Some(method) = self.made_method_at(site).filter(|_| !is_local) {
            return self.container(self.file, &method.container.clone(), None);
        }
        let opened = opened_at(&self.made_imports, site).last();
        let key = (scope.map(|it| it.span.start), opened.map(|it| it.span.start));
        if let Some(&known) = self.memo.lexical.get(&key) {
            return known;
        }
        let container = enclose(&self.made_imports, site, scope.map_or("", |it| &it.container));
        let owner = scope.and_then(|scope| scope.owner);
        let id = match (owner, scope.and_then(|scope| self.specialisation_around(scope))) {
            (None, Some(definition)) => {
                let definition = self.placed(&definition);
                self.scope_of_definition(definition)
            }
            _ => self.container(self.file, &container, owner),
        };
        self.memo.lexical.insert(key, id);
        id
    }

    /// Returns the specialisation around a scope. Its container names only the template, but code
    /// inside a specialisation sees the members of the specialisation.
    fn specialisation_around(&self, scope: &symtrail_facts::Scope) -> Option<Found> {
        self.found_in(self.file, scope.container.rsplit("::").next()?).find(|it| {
            it.is_tag()
                && it.has(Flags::SPECIALISED)
                && it.declaration.span.contains(scope.span.start)
        })
    }

    pub fn context_at<'f>(&mut self, frame: &'f Frame<'f>, at: u32) -> Context<'f> {
        let scope = self.scope_at(frame.site(at));
        Context { scope, file: self.file, bindings: &[], code: Some((frame, at)) }
    }

    pub fn this_at(&mut self, site: u32) -> Ty {
        let scope = self.scope_at(site);
        let is_const = self.unit.and_then(|unit| unit.scope_at(site)).is_some_and(|it| it.is_const);
        let base =
            if self.scopes.record(scope).is_some() { Base::Scope(scope) } else { Base::Unknown };
        Ty { base, pointers: 1, is_const, ..Ty::default() }
    }

    /// A plain name at an offset of the asking file, where the usings of blocks count too.
    pub fn in_code(&mut self, scope: ScopeId, site: u32, name: &str, want: Want) -> Vec<Found> {
        let mut found = self.unqualified(scope, name, want);
        let is_member = found.first().is_some_and(|it| self.scopes.record(it.scope).is_some());
        let imports = self.unit.into_iter().flat_map(|unit| &unit.analysis.bodies.imports);
        let mut opened: Vec<ScopeId> = Vec::new();
        for (_, import) in imports.filter(|(effect, _)| effect.contains(site)) {
            // A path may start in a namespace that the block has opened before.
            let starts = std::iter::once(scope).chain(opened.clone());
            match &import.kind {
                ImportKind::Everything if !is_member => {
                    let mut sources = starts.filter_map(|it| self.path_scope(it, &import.path));
                    let Some(source) = sources.next() else { continue };
                    opened.push(source);
                    let more = self.qualified(source, name, want);
                    if more.iter().any(|it| !it.kind().is_callable()) {
                        found.clear();
                    }
                    found.extend(more);
                }
                ImportKind::Member { local, .. } | ImportKind::Module { local }
                    if local == name =>
                {
                    let mut meanings = starts.map(|it| self.follow_using(it, import));
                    found = want.filter(&meanings.find(|it| !it.is_empty()).unwrap_or_default());
                }
                _ => {}
            }
        }
        found
    }

    /// The meaning of an expression that ends in a name which is no local.
    pub fn choice(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Choice {
        let is_unit = frame.expansion.is_none();
        if let Some(known) = self.memo.choices.get(&id).filter(|_| is_unit) {
            return known.clone();
        }
        let choice = self.step(|session| session.choose(frame, id));
        if is_unit && !self.is_cut {
            self.memo.choices.insert(id, choice.clone());
        }
        choice
    }

    fn choose(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Choice {
        let Some(at) = name_offset(frame.expression(id)) else { return Choice::default() };
        let (name, usage) = (&*frame.spelling(at), Usage::of(frame, id));
        let mut candidates = self.candidates(frame, id, name, usage);
        let is_plain = matches!(frame.expression(id), Expression::Name { .. });
        let may_be_macro = candidates.found.is_empty() || is_plain && candidates.receiver.is_none();
        if may_be_macro && let Some(choice) = self.macro_choice(frame, at, name, &mut candidates) {
            return choice;
        }
        if candidates.is_standard && candidates.found.is_empty() {
            return Choice { result: Base::Standard.into(), ..Choice::default() };
        }
        if candidates.found.is_empty() && is_plain && frame.expansion.is_none() {
            if let Some((local, result)) = self.local_by_macro(frame, at) {
                return Choice { local: Some(local), result, ..Choice::default() };
            }
        } else if usage.type_arguments.is_some() {
            self.leave_specialisation(&mut candidates.found);
        }
        if candidates.found.is_empty() && !frame.is_pasted(at) {
            candidates.found = self.guess(frame, id, name, usage);
            candidates.is_guess = true;
        }
        self.drop_unusual(&mut candidates.found);
        let is_function = candidates.found.iter().any(|it| it.kind().is_callable());
        let call = is_function.then(|| self.call_of(frame, at, usage, &candidates));
        self.pick(candidates, &call.unwrap_or_default())
    }

    /// Replaces a specialisation by its template, which its name means when arguments follow it.
    fn leave_specialisation(&mut self, found: &mut Vec<Found>) {
        let Some(own) = found.first().filter(|it| it.has(Flags::SPECIALISED)) else { return };
        let Some(around) = self.injected(own).and_then(|it| self.scopes.parent(it)) else { return };
        let all = self.qualified(around, &own.declaration.name, Want::Tag);
        if !all.is_empty() {
            *found = all;
        }
    }

    fn call_of(
        &mut self,
        frame: &Frame<'_>,
        at: u32,
        usage: Usage<'_>,
        among: &Candidates,
    ) -> Call {
        let mut call = Call { receiver: among.receiver, ..Call::default() };
        if let Some(written) = usage.type_arguments {
            let context = self.context_at(frame, at);
            call.type_arguments = self.evaluate_all(written, context);
        }
        // Most functions are neither overloads nor templates, and then only the count matters.
        let is_plain = among.found.iter().all(|it| it.has(Flags::C_LINKAGE))
            || matches!(&among.found[..], [only] if only.detail().type_parameters.is_empty());
        let mut type_of = |&it| if is_plain { Ty::default() } else { self.type_of(frame, it) };
        call.arguments = usage.arguments.map(|all| all.iter().map(&mut type_of).collect());
        let weighed = usage.arguments.filter(|_| among.found.len() > 1 && !is_plain);
        call.categories =
            weighed.into_iter().flatten().map(|&it| self.category(frame, it)).collect();
        call
    }

    fn want_of(&mut self, frame: &Frame<'_>, name: &str, usage: Usage<'_>) -> Want {
        if usage.is_qualifier {
            return Want::Scope;
        }
        let Some(&[argument]) = usage.arguments else { return Want::Anything };
        if !self.unit.is_some_and(|unit| unit.is_cxx())
            || self.mentions(name) as usize <= MAX_WEIGHED
        {
            return Want::Anything;
        }
        let ty = self.type_of(frame, argument);
        ty.scope().filter(|_| !ty.is_guess).map_or(Want::Anything, Want::Taking)
    }

    fn candidates(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        name: &str,
        usage: Usage<'_>,
    ) -> Candidates {
        let want = self.want_of(frame, name, usage);
        let only = |found| Candidates { found, ..Candidates::default() };
        match *frame.expression(id) {
            Expression::Name { at } => match self.record_of_argument(frame, id) {
                Some(record) => self.member_candidates(record, name, want),
                None => self.plain_candidates(frame, frame.site(at), name, want, usage),
            },
            Expression::Member { receiver, arrow, .. } => {
                let receiver = self.type_of(frame, receiver);
                let object = if arrow { self.pointee(receiver) } else { receiver };
                self.member_candidates(object, name, want)
            }
            Expression::Qualified { qualifier, at } => {
                let qualifier = self.type_of(frame, qualifier);
                let is_const = self.this_at(frame.site(at)).is_const;
                self.member_candidates(Ty { is_const, ..qualifier }, name, want)
            }
            Expression::Global { .. } => only(self.qualified(ScopeId::GLOBAL, name, want)),
            Expression::Tag { at } => {
                let scope = self.scope_at(frame.site(at));
                only(self.in_code(scope, frame.site(at), name, Want::Tag))
            }
            Expression::Initialised { at } => {
                let scope = self.scope_at(frame.site(at));
                only(self.in_code(scope, frame.site(at), name, want))
            }
            _ => Candidates::default(),
        }
    }

    pub fn member_candidates(&mut self, object: Ty, name: &str, want: Want) -> Candidates {
        let scope = object.scope();
        Candidates {
            found: scope.map(|scope| self.qualified(scope, name, want)).unwrap_or_default(),
            is_guess: object.is_guess,
            receiver: Some(object),
            is_standard: object.base == Base::Standard
                || scope.is_some_and(|it| self.is_standard(it)),
        }
    }

    fn plain_candidates(
        &mut self,
        frame: &Frame<'_>,
        site: u32,
        name: &str,
        want: Want,
        usage: Usage<'_>,
    ) -> Candidates {
        let scope = self.scope_at(site);
        let mut found = self.in_code(scope, site, name, want);
        // In C, only `struct name` means a struct, so a call of the name is that of a function.
        if usage.arguments.is_some() && self.unit.is_some() && !self.is_cxx() {
            found.retain(|it| !it.is_tag() || !it.has(Flags::C_LINKAGE));
        }
        let is_member = |it: &Found| self.scopes.record(it.scope).is_some() && !it.is_tag();
        if found.first().is_some_and(is_member) {
            let receiver = Some(self.this_at(site).with_pointers(0));
            return Candidates { found, receiver, ..Candidates::default() };
        }
        // In the body of `TEST_F(Class, name)`, a method of the class hides a free function.
        if found.first().is_some_and(|it| it.kind() == Kind::Function)
            && let Some(found) = self.member_of_fixture(site, name)
        {
            return Candidates { found, is_guess: true, ..Candidates::default() };
        }
        // Outside classes, a name is in scope only after its declaration.
        let is_later = |it: &Found| it.file == self.file && it.declaration.span.start > site;
        let is_overload = |it: &Found| it.kind().is_callable() && !it.has(Flags::C_LINKAGE);
        if !found.iter().all(is_later) {
            found.retain(|it| !is_overload(it) || !is_later(it));
        }
        if let Some(arguments) = usage.arguments.filter(|_| found.iter().all(is_overload))
            && self.has_other_functions(name, &found)
        {
            let types: Vec<_> = arguments.iter().map(|&it| self.type_of(frame, it)).collect();
            self.add_associated(name, &types, want, &mut found);
        }
        Candidates { found, ..Candidates::default() }
    }

    /// Whether the file sees a function of some name that a lookup has not found.
    fn has_other_functions(&mut self, name: &str, found: &[Found]) -> bool {
        let visible = self.visible(name);
        let is_new = |it: &Found| {
            it.kind() == Kind::Function && found.iter().all(|known| known.key() != it.key())
        };
        visible.len() > MAX_WEIGHED || visible.iter().any(is_new)
    }

    /// Adds the functions in the namespaces of a call's arguments.
    pub fn add_associated(
        &mut self,
        name: &str,
        arguments: &[Ty],
        want: Want,
        found: &mut Vec<Found>,
    ) {
        let mut known: FxHashSet<_> = found.iter().map(Found::key).collect();
        let mut searched = Vec::new();
        for class in arguments.iter().filter_map(|it| it.scope()) {
            for (class, _) in self.ancestors(class) {
                let around =
                    self.scopes.outwards(class).find(|&it| self.scopes.record(it).is_none());
                if !searched.contains(&around) {
                    searched.push(around);
                    let more = self.admitted(around.unwrap_or_default(), name, want).into_iter();
                    found.extend(
                        more.filter(|it| it.kind() == Kind::Function && known.insert(it.key())),
                    );
                }
            }
        }
    }
}
