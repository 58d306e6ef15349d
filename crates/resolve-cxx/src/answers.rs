//! From an occurrence or a declaration to its [`Resolution`].

use std::sync::Arc;

use symtrail_facts::{
    Binding, Declaration, Expression, ExpressionId, FileId, FilePosition, Flags, Kind, Language,
    Name, Occurrence, Resolution,
};
use symtrail_preprocessor::conditions::exclude_each_other;

use crate::frame::Frame;
use crate::identity::{family, signature};
use crate::lookup::Want;
use crate::macros::Macro;
use crate::names::{Candidates, Choice, Usage};
use crate::overloads::Call;
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::{paths, standard};

const MAX_ALTERNATIVES: usize = 64;

pub fn place(found: &Found) -> FilePosition {
    FilePosition { file: found.file, position: found.declaration.position }
}

impl Session<'_> {
    /// Returns `None` once the question is interrupted, since the answer may then be wrong.
    pub fn resolve(&mut self, unit: &Frame<'_>, occurrence: &Occurrence) -> Option<Resolution> {
        self.renew_budget();
        if self.is_interrupted {
            return None;
        }
        self.resolve_within_budget(unit, occurrence).filter(|_| !self.is_interrupted)
    }

    fn resolve_within_budget(
        &mut self,
        unit: &Frame<'_>,
        occurrence: &Occurrence,
    ) -> Option<Resolution> {
        let (at, name) = (occurrence.span.start, occurrence.span.of(unit.text));
        let expression = unit.expression_at(at);
        match occurrence.binding {
            Binding::Declares(index) => {
                let declaration = unit.analysis.declarations.get(index as usize)?;
                return self.identify(self.file, Arc::new(declaration.clone()));
            }
            Binding::Local(local) => {
                if expression.is_none_or(|id| self.record_of_argument(unit, id).is_none()) {
                    return Some(self.local(name, occurrence.kind.unwrap_or(Kind::Local), local));
                }
            }
            Binding::Free => {
                if let Some((record, made)) = self.made_at(at, name) {
                    return self.identify(record, made);
                }
            }
        }
        let choice = match expression {
            Some(id) => self.choice(unit, id),
            None => self.choice_outside_expressions(unit, at, name),
        };
        if let Some(local) = choice.local {
            return Some(self.local(name, Kind::Local, local));
        }
        let choice = self.prefer_own_typedef(choice, name);
        let mut resolution = self.conclude(&choice)?;
        self.narrow_by_arms(unit, at, name, &mut resolution);
        if choice.found.first().is_some_and(|it| self.is_from_system_library(it)) {
            self.refine_system_name(unit, at, &choice.found[0], &mut resolution);
        }
        if resolution.certain && choice.found.iter().all(|it| self.may_be_the_systems(unit, at, it))
        {
            (resolution.certain, resolution.symbol_is_certain) = (false, false);
        }
        Some(resolution)
    }

    /// Prefers the tree's own `size_t` to the built-in one in a file that includes no system header.
    fn prefer_own_typedef(&mut self, choice: Choice, name: &str) -> Choice {
        let is_model = |it: &Found| {
            it.file == standard::FILE && it.kind() == Kind::Typedef && it.scope == ScopeId::GLOBAL
        };
        if !choice.found.first().is_some_and(is_model) || self.view().has_system_headers {
            return choice;
        }
        let found = self
            .anywhere(name, |it| it.kind() == Kind::Typedef && it.declaration.container.is_empty());
        Choice { found: found.into(), is_guess: true, ..choice }
    }

    fn local(&self, name: &str, kind: Kind, at: u32) -> Resolution {
        self.local_at(
            name.into(),
            kind,
            FilePosition { file: self.file, position: self.position(at) },
        )
    }

    fn local_at(&self, symbol: Name, kind: Kind, target: FilePosition) -> Resolution {
        let id = self.local_id(target.position);
        Resolution {
            symbol,
            id,
            kind,
            target,
            certain: true,
            symbol_is_certain: true,
            overload_is_open: false,
            alternatives: Vec::new(),
        }
    }

    /// The declaration that a macro makes of the name at an offset.
    fn made_at(&self, at: u32, name: &str) -> Option<(FileId, Arc<Declaration>)> {
        let node = self.node(self.file);
        let declarers = (!node.derived.is_empty()).then(|| self.program.declarers(name))?;
        let mut records =
            node.derived.iter().filter(|(record, _)| declarers.all.contains(record.0));
        records.find_map(|&(record, _)| {
            let mut made = self.program.declarations(record, name).into_iter();
            Some((record, made.find(|it| it.position == self.position(at))?))
        })
    }

    /// A name in a directive, or one that the parser has passed over, such as an attribute's.
    fn choice_outside_expressions(&mut self, unit: &Frame<'_>, at: u32, name: &str) -> Choice {
        if let Some(choice) =
            self.choice_in_macro(unit, at).or_else(|| self.imported_module(unit, at))
        {
            return choice;
        }
        let before = unit.text[..at as usize].trim_end();
        let mut found = self.macros(name).to_vec();
        self.keep_in_force(at, &mut found);
        let is_directive = before
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.trim_start().starts_with('#') && !line.contains("define "));
        let mut is_guess = false;
        if found.is_empty() && (before.ends_with('.') || before.ends_with("->")) {
            (found, is_guess) = (self.guess_member(name, Usage::default()), true);
        } else if found.is_empty() && !is_directive {
            let scope = self.scope_at(at);
            found = self.in_code(scope, at, name, Want::Anything);
            is_guess = !before.ends_with('~') && !before.ends_with("extern");
        }
        if found.is_empty() {
            let admits = |it: &Found| {
                it.kind() == Kind::Macro || !is_directive && it.declaration.container.is_empty()
            };
            (found, is_guess) = (self.anywhere(name, admits), true);
        }
        self.pick(Candidates { found, is_guess, ..Candidates::default() }, &Call::default())
    }

    /// The body of a `#define` is read as if it were used at the end of the file.
    fn choice_in_macro(&mut self, unit: &Frame<'_>, at: u32) -> Option<Choice> {
        let declarations = &unit.analysis.declarations;
        let position = self.position(at);
        let definition =
            declarations[..declarations.partition_point(|it| it.position <= position)].last()?;
        if definition.kind != Kind::Macro || !definition.span.contains(at) {
            return None;
        }
        let key = (self.file, definition.position, definition.name.clone());
        let read =
            || Some(Arc::new(Macro::new(definition.span.of(unit.text).into(), unit.is_cxx())));
        let code = self.memo.macro_bodies.entry(key).or_insert_with(read).clone()?;
        let frame = code.frame(&definition.name, unit, unit.text.len() as u32, &[]);
        let inside = at - definition.span.start;
        let id: ExpressionId = frame.expression_at(inside).filter(|_| !frame.is_pasted(inside))?;
        let is_local =
            matches!(frame.expression(id), Expression::Name { at } if frame.binder(*at).is_some());
        Some(if is_local { Choice::default() } else { self.choice(&frame, id) })
    }

    /// The symbol that a declaration declares. A definition is its own target.
    pub fn identify(&mut self, file: FileId, declaration: Arc<Declaration>) -> Option<Resolution> {
        let declaration = self.cxx.enclosed(self.program, file, declaration);
        let mut found = Found { file, declaration, scope: ScopeId::GLOBAL };
        let is_definition = found.has(Flags::DEFINITION);
        // A definition elsewhere may leave out namespaces, and gets them from this scope.
        if found.has(Flags::QUALIFIED) || !is_definition {
            found = self.placed(&found);
        }
        if is_definition {
            return Some(self.resolution(&found, &[], true));
        }
        // A forward declaration means the definition that its file sees.
        let mut all = vec![found.clone()];
        if found.is_tag() || found.has(Flags::C_LINKAGE) {
            let visible = self.visible(&found.declaration.name);
            let same = visible.iter().filter(|it| {
                it.has(Flags::DEFINITION)
                    && family(it.kind()) == family(found.kind())
                    && it.declaration.container == found.declaration.container
            });
            all.extend(same.map(|it| Found { scope: found.scope, ..it.clone() }));
        }
        self.conclude(&Choice { found: all.into(), ..Choice::default() })
    }

    /// Turns the declarations that a name means into its answer.
    pub fn conclude(&mut self, choice: &Choice) -> Option<Resolution> {
        let first = choice.found.first().filter(|first| first.file != standard::FILE)?;
        let key = (first.key(), signature(&first.declaration), choice.found.len());
        let mut resolution = match self.memo.resolutions.get(&key) {
            Some(known) => known.clone(),
            None => {
                let resolution = self.find_target(&choice.found);
                if !self.is_cut {
                    self.memo.resolutions.insert(key, resolution.clone());
                }
                resolution
            }
        }?;
        let mut around = self.scopes.record(first.scope).filter(|_| self.injected(first).is_none());
        resolution.symbol_is_certain &= !choice.is_guess && !choice.is_ambiguous && !self.is_cut;
        resolution.overload_is_open =
            choice.is_ambiguous && choice.has_one_scope && !choice.is_guess && !self.is_cut;
        resolution.certain &=
            resolution.symbol_is_certain && around.take_if(|it| it.is_doubtful).is_none();
        Some(resolution)
    }

    /// Finds the target of the symbol that some declarations declare.
    fn find_target(&mut self, declared: &[Found]) -> Option<Resolution> {
        let first = declared.first()?;
        if self.is_in_function(first) {
            return Some(self.local_at(first.declaration.name.clone(), first.kind(), place(first)));
        }
        let mut definitions = match first.kind() {
            // Every opening of a namespace defines it.
            Kind::Namespace => vec![first.clone()],
            _ if first.is_tag() => self.tag_definitions(declared),
            Kind::Function | Kind::Method | Kind::Variable => self.linked_definitions(declared),
            _ => self.ranked(declared.to_vec()),
        };
        self.prefer_system_prototype(first, &mut definitions);
        if first.is_tag() && definitions.iter().any(|it| !it.has(Flags::SPECIALISED)) {
            definitions.retain(|it| !it.has(Flags::SPECIALISED));
        }
        // Several files may expand one table.
        let mut seen = rustc_hash::FxHashSet::default();
        let is_alone = definitions.len() < 2;
        definitions
            .retain(|it| is_alone || seen.insert((self.path_of(it.file), it.declaration.position)));
        let (target, others) = definitions.split_first().unwrap_or((first, &[]));
        // Another platform's header, had it been chosen, might define it too.
        let is_sure = |it: &Found| {
            it.file == self.file || self.view().reach(it.file).is_none_or(|it| it.is_sure)
        };
        let mut others = others.to_vec();
        if !is_sure(target) && target.has(Flags::DEFINITION) {
            others.extend(self.definitions_out_of_view(target));
        }
        others.extend(self.tags_in_other_arms(target));
        let mut resolution = self.resolution(target, &others, others.is_empty());
        resolution.symbol = self.symbol(first);
        // A label in assembly is still the function or variable that its prototype declares.
        if self.program.file(target.file).language == Language::Assembly {
            (resolution.id, resolution.kind) = (self.id(first, &resolution.symbol), first.kind());
        }
        Some(resolution)
    }

    /// A typedef hides a class of its name from lookup, but not one that another `#if` arm defines.
    fn tags_in_other_arms(&mut self, typedef: &Found) -> Vec<Found> {
        let (own, condition) = (&typedef.declaration, &typedef.detail().condition);
        if own.kind != Kind::Typedef || condition.is_empty() || !self.is_cxx() {
            return Vec::new();
        }
        let mut tags: Vec<_> = self.found_in(typedef.file, &own.name).collect();
        tags.retain(|it| {
            it.is_tag()
                && it.has(Flags::DEFINITION)
                && it.declaration.container == own.container
                && exclude_each_other(&it.detail().condition, condition)
                && self.condition_odds(it) > 0.0
        });
        tags
    }

    fn definitions_out_of_view(&mut self, target: &Found) -> Vec<Found> {
        let name = &target.declaration.name;
        let record = target.declaration.container.rsplit("::").next().filter(|it| !it.is_empty());
        let mut files = self.program.declarers(name).defining.clone();
        if let Some(record) = record {
            files &= &self.program.declarers(record).defining;
        }
        let files = super::guesses::nearest(self.program, &files, &self.path_of(target.file));
        let home = self.path_of(target.file);
        let is_other_header = |&file: &FileId| {
            let path = self.path_of(file);
            // A published header gives way only to its neighbours, or to another publisher's.
            let is_private = match (paths::publisher(&home), paths::publisher(&path)) {
                (None, _) => false,
                (_, None) => true,
                (ours, theirs) if ours == theirs => {
                    paths::directory(&home) != paths::directory(&path)
                }
                _ => self.is_auxiliary(&path) && !self.is_auxiliary(&home),
            };
            self.view().reach(file).is_none() && !paths::is_source(&path) && !is_private
        };
        let files = files.into_iter().filter(is_other_header).take(MAX_ALTERNATIVES);
        let is_rival = |it: &Found| {
            it.has(Flags::DEFINITION)
                && !it.has(Flags::WITHDRAWN)
                && it.is_tag() == target.is_tag()
                && it.declaration.container == target.declaration.container
        };
        files.flat_map(|file| self.found_in(file, name)).filter(is_rival).collect()
    }

    fn is_in_function(&self, found: &Found) -> bool {
        let Some(unit) = self.unit.filter(|_| found.file == self.file) else { return false };
        let members = &unit.analysis.bodies.members;
        members.binary_search_by_key(&found.declaration.position, |it| it.position).is_ok()
    }

    /// The definitions of a function or variable, best first.
    fn linked_definitions(&mut self, declared: &[Found]) -> Vec<Found> {
        let (mut found, bare): (Vec<_>, Vec<_>) =
            declared.iter().cloned().partition(|it| it.has(Flags::DEFINITION));
        let bare = self.ranked(bare);
        let Some(first) = bare.first() else { return self.ranked(found) };
        let symbol = self.symbol(first);
        let container = symbol.rsplit_once("::").map_or("", |(container, _)| container);
        let name = &first.declaration.name;
        for file in [self.file, first.file] {
            let more =
                self.definitions_among(first, container, file, &self.declarations(file, name));
            for declaration in more {
                let next = Found { file, declaration, scope: first.scope };
                if found.iter().all(|known| known.key() != next.key()) {
                    found.push(next);
                }
            }
        }
        let mut found = self.ranked(found);
        // A stub in one arm of an `#if` leaves the prototype in the other to be defined elsewhere.
        let is_stub = |it: &Found| {
            it.has(Flags::INTERNAL)
                && (it.file != self.file
                    || crate::identity::has_stub(&self.declarations(it.file, name)))
        };
        if first.has(Flags::INTERNAL) || !found.iter().all(is_stub) {
            return found;
        }
        let mut linked = self.definitions_in_project(first);
        linked.retain(|it| found.iter().all(|known| known.key() != it.key()));
        let mut linked = self.ranked_within_files(linked);
        let (odds, stub_odds) = (self.odds(first), found.first().map(|stub| self.odds(stub)));
        match stub_odds {
            Some(stub) if stub > odds => found.extend(linked.into_iter().filter(|_| odds > 0.0)),
            Some(0.0) | None => found = linked,
            Some(_) => {
                linked.append(&mut found);
                found = linked;
            }
        }
        found
    }

    /// Keeps the order of the files, and ranks the `#if` arms of each.
    fn ranked_within_files(&mut self, found: Vec<Found>) -> Vec<Found> {
        found
            .chunk_by(|a, b| a.file == b.file)
            .flat_map(|same| self.ranked(same.to_vec()))
            .collect()
    }

    fn resolution(&self, target: &Found, others: &[Found], certain: bool) -> Resolution {
        let symbol = self.symbol(target);
        // The parser cannot tell `void a::f() {}` in a namespace from a method.
        let is_function = target.kind() == Kind::Method
            && target.has(Flags::QUALIFIED)
            && self.scopes.record(target.scope).is_none();
        Resolution {
            id: self.id(target, &symbol),
            symbol,
            kind: if is_function { Kind::Function } else { target.kind() },
            target: place(target),
            certain,
            symbol_is_certain: true,
            overload_is_open: false,
            alternatives: others.iter().take(MAX_ALTERNATIVES).map(place).collect(),
        }
    }
}
