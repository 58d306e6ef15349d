//! The best candidate for a name that the rules cannot find.

use std::cmp::Reverse;
use std::rc::Rc;

use roaring::RoaringBitmap;
use symtrail_facts::{
    Expression, ExpressionId, FileId, Flags, Kind, Language, Program, SourceFile, function_at,
    split_project,
};

use crate::frame::{Frame, name_offset};
use crate::lookup::Want;
use crate::names::Usage;
use crate::overloads::takes;
use crate::paths;
use crate::session::{Found, Session};

/// How many of the files that declare a name are read for a guess.
const MAX_FILES: usize = 24;
/// No guess is made for `T::name` if more files than this declare the name, as thousands declare
/// `type` in a library of templates. It would be worthless, and ranking them all is slow.
const MAX_DECLARERS: u64 = 500;

/// The files of the C family among some, those nearest to a path first. They are all in that
/// path's project, since a shared name is no evidence that one project means another's.
pub fn nearest(program: &dyn Program, files: &RoaringBitmap, from: &str) -> Vec<FileId> {
    let (mut ranked, (project, _)) = (Vec::new(), split_project(from));
    let (affinity, stem) = (paths::affinity_to(program.preferences(), from), paths::stem(from));
    for id in files.iter().map(FileId) {
        let file = program.file(id);
        if matches!(
            file.language,
            Language::C | Language::Cxx | Language::ObjectiveC | Language::Assembly
        ) && file.project() == project
        {
            let nearness = (paths::stem(&file.path) == stem, affinity(&file.path));
            ranked.push((Reverse(nearness), file, id));
        }
    }
    let origin = |file: &SourceFile| file.derived.map(|it| program.file(it.origin).path.clone());
    ranked.sort_unstable_by(|a, b| {
        (&a.0, &a.1.path).cmp(&(&b.0, &b.1.path)).then_with(|| origin(&a.1).cmp(&origin(&b.1)))
    });
    ranked.into_iter().map(|(.., id)| id).collect()
}

impl Session<'_> {
    pub fn is_auxiliary(&self, path: &str) -> bool {
        paths::is_auxiliary(self.program.preferences(), path)
    }

    /// The declarations of a name in the nearest files, in view or not.
    pub fn nearby(&mut self, name: &str) -> Rc<[Found]> {
        if let Some(known) = self.memo.nearby.get(name) {
            return known.clone();
        }
        let declarers = self.program.declarers(name);
        let files = nearest(self.program, &declarers.all, &self.path);
        let host = (!files.is_empty()).then(|| self.host()).flatten();
        let hosted = host.map_or(Vec::new(), |mut host| {
            let visible = host.visible(name).to_vec();
            host.ranked(visible)
        });
        // A common name that no include explains is most likely the system's.
        let is_common = files.len() > 2 && self.view().has_system_headers;
        let is_in_main_program = !self.is_auxiliary(&self.path);
        let (mut headers, mut sources) = (Vec::new(), Vec::new());
        for file in files {
            let path = &self.program.file(file).path;
            let shared = paths::shared_depth(&self.path, path);
            let is_aside = || is_in_main_program && shared < 2 && self.is_auxiliary(path);
            let is_far = || shared == 0 && paths::publisher(path) != Some("");
            if !(is_common && (is_aside() || is_far()) || hosted.iter().any(|it| it.file == file)) {
                if paths::is_source(path) { &mut sources } else { &mut headers }.push(file);
            }
            if headers.len() == MAX_FILES {
                break;
            }
        }
        // A header is what a file would have included.
        let files = headers.into_iter().chain(sources).take(MAX_FILES);
        let found: Rc<[Found]> =
            hosted.into_iter().chain(files.flat_map(|file| self.found_in(file, name))).collect();
        self.memo.nearby.insert(name.into(), found.clone());
        found
    }

    /// The nearest symbol of some kind in the whole project, with its declarations in that file.
    pub fn anywhere(&mut self, name: &str, admits: impl Fn(&Found) -> bool) -> Vec<Found> {
        let nearby = self.nearby(name);
        // A source file's private names are visible only to the files that it includes.
        let is_piece = !paths::is_source(&self.path);
        let is_reachable = |it: &Found| {
            let path = self.path_of(it.file);
            let is_linked = (it.kind().is_callable() || it.kind() == Kind::Variable)
                && !it.has(Flags::INTERNAL);
            is_linked
                || !paths::is_source(&path)
                || it.file == self.file
                || self.host().is_some_and(|host| host.view().reach(it.file).is_some())
                || is_piece && paths::directory(&path) == paths::directory(&self.path)
        };
        // A macro that is undefined again serves only the tables that come in between.
        let reachable = nearby.iter().filter(|it| admits(it) && is_reachable(it));
        let Some(best) = reachable.min_by_key(|it| it.has(Flags::WITHDRAWN)) else {
            return Vec::new();
        };
        self.with_redeclarations(best, &nearby)
    }

    fn with_redeclarations(&mut self, best: &Found, all: &[Found]) -> Vec<Found> {
        let scope = self.step(|session| session.placed(best).scope);
        let same = all.iter().filter(|it| {
            it.file == best.file
                && it.declaration.container == best.declaration.container
                && it.detail().owner == best.detail().owner
                && it.kind() == best.kind()
        });
        same.map(|it| Found { scope, ..it.clone() }).collect()
    }

    pub fn guess(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        name: &str,
        usage: Usage<'_>,
    ) -> Vec<Found> {
        let is_member = |it: &Found| matches!(it.kind(), Kind::Field | Kind::Method);
        match *frame.expression(id) {
            Expression::Member { .. } | Expression::Initialised { .. } => {
                self.guess_member(name, usage)
            }
            Expression::Tag { .. } => self.anywhere(name, Found::is_tag),
            Expression::Qualified { .. }
                if usage.arguments.is_none()
                    && self.program.declarers(name).all.len() > MAX_DECLARERS =>
            {
                Vec::new()
            }
            Expression::Qualified { qualifier, .. } => {
                let qualifier = match *frame.expression(qualifier) {
                    Expression::Instance { template, .. } => template,
                    _ => qualifier,
                };
                let Some(at) = name_offset(frame.expression(qualifier)) else { return Vec::new() };
                // The members of a template's parameter could be any class's.
                if frame.binder(at).is_some() {
                    return self.guess_member(name, usage);
                }
                let container = frame.name(at);
                let found = self.anywhere(name, |it| {
                    it.declaration.container.rsplit("::").next() == Some(container)
                });
                let is_class = self
                    .type_of(frame, qualifier)
                    .scope()
                    .is_none_or(|it| self.scopes.record(it).is_some());
                if found.is_empty() && is_class && usage.arguments.is_some() {
                    self.guess_member(name, usage)
                } else {
                    found
                }
            }
            _ if usage.is_qualifier => self.anywhere(name, |it| Want::Scope.admits(it)),
            Expression::Name { at } => {
                if self.is_pasted_argument(frame, id) {
                    return Vec::new();
                }
                if let Some(member) = self.member_of_fixture(frame.site(at), name) {
                    return member;
                }
                let class = self.this_at(frame.site(at)).scope();
                let may_inherit = class.is_some_and(|class| !self.has_known_bases(class));
                let is_argument = self.record_of_argument(frame, id).is_some();
                let mut found = Vec::new();
                if may_inherit || is_argument {
                    found = self.guess_member(name, usage);
                } else if let Some(field) = self.field_of_first_argument(frame, id, name) {
                    found = field;
                }
                let is_cxx = self.unit.is_some_and(|unit| unit.is_cxx());
                let is_free = |it: &Found| {
                    !is_member(it)
                        && (is_cxx || !it.is_tag() && it.declaration.container.is_empty())
                };
                if found.is_empty() {
                    let visible = self.visible(name);
                    let best = visible.iter().find(|it| is_free(it));
                    found = best
                        .map(|best| self.with_redeclarations(best, &visible))
                        .unwrap_or_default();
                }
                if found.is_empty() { self.anywhere(name, is_free) } else { found }
            }
            _ => self.anywhere(name, |it| !is_member(it)),
        }
    }

    /// The body in `TEST_F(Class, name) { ... }` mostly belongs to a class derived from that one.
    pub fn member_of_fixture(&mut self, site: u32, name: &str) -> Option<Vec<Found>> {
        let unit = self.unit.filter(|unit| unit.is_cxx())?;
        let head = function_at(&unit.analysis.functions, site)?.at;
        let &first = Usage::of(unit, unit.expression_at(head)?).arguments?.first()?;
        let (class, around) =
            (unit.name(name_offset(unit.expression(first))?), self.scope_at(head));
        let class =
            self.path_scope(around, class).filter(|&it| self.scopes.record(it).is_some())?;
        Some(self.qualified(class, name, Want::Anything)).filter(|found| !found.is_empty())
    }

    /// The field in `release(item, link)`, where the macro is too involved to be followed.
    fn field_of_first_argument(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        name: &str,
    ) -> Option<Vec<Found>> {
        let (callee, arguments, index) = Self::call_around(frame, id)?;
        if index == 0 || self.macros_at(frame, callee, frame.name(callee)).is_empty() {
            return None;
        }
        let record = self.type_of(frame, arguments[0]).scope()?;
        let found = self.qualified(record, name, Want::Anything);
        (found.first()?.kind() == Kind::Field).then_some(found)
    }

    /// A member of an object whose type is not known.
    pub fn guess_member(&mut self, name: &str, usage: Usage<'_>) -> Vec<Found> {
        let is_member = |it: &Found| {
            matches!(it.kind(), Kind::Field | Kind::Method)
                || it.kind() == Kind::Variable && it.has(Flags::STATIC) && !it.has(Flags::INTERNAL)
        };
        let mut all = self.visible(name);
        if !all.iter().any(is_member) {
            all = self.nearby(name);
        }
        let rank = |it: &&Found| {
            let is_callable =
                it.kind() == Kind::Method
                    || it.detail().ty.as_ref().is_some_and(|ty| {
                        ty.qualities.contains(symtrail_facts::Qualities::FUNCTION)
                    });
            let fits =
                usage.arguments.map_or(!is_callable, |all| is_callable && takes(it, all.len()));
            let record = it.declaration.container.rsplit("::").next().unwrap_or_default();
            Reverse((fits, !it.has(Flags::QUALIFIED), self.mentions(record)))
        };
        let best = all.iter().filter(|it| is_member(it)).min_by_key(rank);
        best.map(|best| self.with_redeclarations(best, &all)).unwrap_or_default()
    }
}
