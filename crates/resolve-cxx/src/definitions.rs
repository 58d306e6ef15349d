//! Finding and ranking the definitions of a symbol.

use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use symtrail_facts::{Declaration, FileId, Flags, ImportKind, Kind, Language, Name, split_project};

use crate::guesses::nearest;
use crate::identity::{family, signature};
use crate::lookup::abbreviates;
use crate::scopes::joined;
use crate::session::{Found, Session, detail};
use crate::{conditions, paths, standard};

/// How many files are read in search of the definitions of one declaration.
const MAX_FILES: usize = 256;
/// With more files than this to read, the first that defines a C++ function ends the search.
const FEW_FILES: usize = 8;
/// The odds of a macro that is most likely not defined.
pub const UNLIKELY: f32 = 0.05;

/// The definitions in the project that belong to one declaration.
pub type Definitions = Arc<[(FileId, Arc<Declaration>)]>;

impl Session<'_> {
    /// Returns the probability that a declaration is compiled along with the asking file.
    pub fn odds(&mut self, found: &Found) -> f32 {
        let reach = (found.file != self.file).then(|| self.view().reach(found.file)).flatten();
        conditions::both(reach.map_or(1.0, |reach| reach.odds), self.condition_odds(found))
    }

    pub fn condition_odds(&mut self, found: &Found) -> f32 {
        let condition = &found.detail().condition;
        if condition.is_empty() {
            return 1.0;
        }
        let is_system = self.is_from_system_library(found);
        let key = (condition.clone(), is_system);
        if let Some(&known) = self.memo.odds.get(&key) {
            return known;
        }
        let preferences = self.program.preferences();
        let is_c = is_system && self.path.ends_with(".c");
        let odds = conditions::odds(condition, preferences, &mut |name| {
            if is_c && name == "__cplusplus" {
                return Some(UNLIKELY);
            }
            // A definition under `#ifndef NAME` is a fallback, and no evidence.
            let fallback = format!("!defined({name})");
            let definitions = self.unranked_macros(name);
            let others = definitions.iter().filter(|it| !it.detail().condition.contains(&fallback));
            let odds = others.map(|it| {
                let reach = self.view().reach(it.file).map_or(1.0, |reach| reach.odds);
                reach * conditions::odds(&it.detail().condition, preferences, &mut |_| None)
            });
            let odds = odds.reduce(|all, next| (all + next).min(1.0));
            // The system's headers come configured, so an option that none defines is off.
            let is_off = is_system && definitions.is_empty() && conditions::is_option(name);
            odds.map(|odds| odds.clamp(UNLIKELY, 1.0 - UNLIKELY)).or(is_off.then_some(UNLIKELY))
        });
        self.memo.odds.insert(key, odds);
        odds
    }

    /// Puts the likeliest first, and drops those that the site's settings rule out.
    pub fn ranked(&mut self, found: Vec<Found>) -> Vec<Found> {
        if found.len() < 2 {
            return found;
        }
        let mut ranked: Vec<_> = found.into_iter().map(|it| (self.odds(&it), it)).collect();
        if ranked.iter().any(|&(odds, _)| odds > 0.0) {
            ranked.retain(|&(odds, _)| odds > 0.0);
        }
        ranked.sort_by_key(|(odds, _)| Reverse(odds.to_bits()));
        ranked.into_iter().map(|(_, found)| found).collect()
    }

    /// The definitions of a tag, best first, in view or else anywhere.
    pub fn tag_definitions(&mut self, declared: &[Found]) -> Vec<Found> {
        let Some(first) = declared.first() else { return Vec::new() };
        let mut found: Vec<_> =
            declared.iter().filter(|it| it.has(Flags::DEFINITION)).cloned().collect();
        if found.iter().all(|it| it.has(Flags::SPECIALISED)) && first.file != standard::FILE {
            found.extend(self.tag_definitions_elsewhere(first).iter().cloned());
        }
        self.ranked(found)
    }

    fn tag_definitions_elsewhere(&mut self, declared: &Found) -> Rc<[Found]> {
        let key = (declared.scope, declared.declaration.name.clone());
        if let Some(known) = self.memo.definitions_elsewhere.get(&key) {
            return known.clone();
        }
        let container = self.container_name(declared);
        let visible = self.visible(&key.1);
        let is_it = |it: &&Found| {
            it.is_tag()
                && it.has(Flags::DEFINITION | Flags::QUALIFIED)
                && abbreviates(&it.declaration.container, &container)
        };
        let mut found: Vec<_> = visible.iter().filter(is_it).cloned().collect();
        if found.is_empty() {
            found = self.definitions_in_project(declared);
            found.retain(|it| !it.has(Flags::SPECIALISED));
        }
        let found: Rc<[Found]> =
            found.into_iter().map(|it| Found { scope: declared.scope, ..it }).collect();
        self.memo.definitions_elsewhere.insert(key, found.clone());
        found
    }

    fn container_name(&self, found: &Found) -> Name {
        self.symbol(found).rsplit_once("::").map_or("", |(container, _)| container).into()
    }

    /// The definitions that a declaration could be linked with, those nearest to the asker first.
    pub fn definitions_in_project(&mut self, declared: &Found) -> Vec<Found> {
        let container = self.container_name(declared);
        // The asking file's text may be newer than the program's, so nothing of it is shared.
        let all = if declared.file == self.file && self.unit.is_some() {
            self.search(declared, &container)
        } else {
            let key = (declared.key(), signature(&declared.declaration), container.clone());
            self.cxx.definitions.get_or_make(key, || self.search(declared, &container))
        };
        let others = all.iter().filter(|(file, _)| *file != self.file || self.unit.is_none());
        let found =
            |(file, declaration): (FileId, _)| Found { file, declaration, scope: declared.scope };
        let mut found: Vec<_> = others.cloned().map(found).collect();
        // The file that declares a C++ member is a better guide than the one that uses it.
        if container.is_empty() && found.len() > 1 {
            let home = self.path_of(declared.file);
            found.sort_by_cached_key(|it| {
                let path = self.path_of(it.file);
                let is_partner = paths::directory(&path) == paths::directory(&home);
                let is_header = it.is_tag() && !paths::is_source(&path);
                // A function's header is the better guide too, unless a definition lies near the asker.
                let affinity =
                    |from: &str| paths::affinity(self.program.preferences(), from, &path);
                let is_near = it.is_tag() || paths::shared_depth(&self.path, &path) >= 2;
                let nearness = is_near.then(|| affinity(&self.path));
                let is_served = paths::publisher(&home).is_none_or(|it| paths::is_under(&path, it));
                Reverse((
                    is_partner,
                    is_header,
                    nearness,
                    affinity(if is_served { &home } else { "" }),
                ))
            });
        }
        found
    }

    /// Finds the definitions of a declaration. The result does not depend on the asking file.
    fn search(&self, declared: &Found, container: &str) -> Definitions {
        let (program, name) = (self.program, &declared.declaration.name);
        let mut files = program.declarers(name).defining.clone();
        let class = container.rsplit("::").next().unwrap_or_default();
        if declared.kind() == Kind::Method && files.len() > FEW_FILES as u64 {
            let mentioning = program.mentioning(class);
            let is_derived = |file| program.file(FileId(file)).derived.is_some();
            files = files.iter().filter(|&it| mentioning.contains(it) || is_derived(it)).collect();
        }
        let home = self.path_of(declared.file);
        // A linker takes a program's own definition before a library's. That a tree has some
        // `malloc` of its own does not show that it replaces the system's.
        if split_project(&home).0.is_some()
            && !declared.is_tag()
            && !self.is_system_header(declared.file)
        {
            let mut own = nearest(program, &files, "");
            own.retain(|&file| !self.is_auxiliary(&self.path_of(file)));
            let found = self.search_in(own, declared, container);
            if !found.is_empty() {
                return found;
            }
        }
        self.search_in(nearest(program, &files, &home), declared, container)
    }

    fn search_in(&self, mut files: Vec<FileId>, declared: &Found, container: &str) -> Definitions {
        // What a module declares is defined in that module.
        if let Some(module) = self.module_of(declared.file) {
            files.retain(|&file| self.module_of(file).as_ref() == Some(&module));
        }
        let name = &declared.declaration.name;
        let stops_early = files.len() > FEW_FILES && !container.is_empty();
        let mut found = Vec::new();
        for file in files.into_iter().take(MAX_FILES) {
            let declarations = self.declarations(file, name);
            found.extend(
                self.definitions_among(declared, container, file, &declarations)
                    .into_iter()
                    .map(|it| (file, it)),
            );
            if stops_early && !found.is_empty() {
                break;
            }
        }
        found.into()
    }

    /// Returns the declarations of a file that are definitions of a given declaration.
    pub fn definitions_among(
        &self,
        declared: &Found,
        container: &str,
        file: FileId,
        declarations: &[Arc<Declaration>],
    ) -> Vec<Arc<Declaration>> {
        let wanted = &declared.declaration;
        let is_assembly = self.program.file(file).language == Language::Assembly;
        let is_same_file = self.origin_of(file) == self.origin_of(declared.file);
        let is_member = wanted.kind == Kind::Method;
        let definitions = declarations.iter().filter(|it| it.flags.contains(Flags::DEFINITION));
        let found = definitions.filter(|it| {
            let is_qualified = it.flags.contains(Flags::QUALIFIED);
            let is_kind =
                family(it.kind) == family(wanted.kind) || is_assembly && it.kind == Kind::Label;
            let is_placed = it.container == container && (is_qualified || !is_member)
                || is_qualified
                    && abbreviates(&it.container, container)
                    && self.opens(file, &it.container, container)
                || wanted.flags.contains(Flags::C_LINKAGE)
                    && !is_member
                    && it.flags.contains(Flags::C_LINKAGE)
                    && it.kind == Kind::Function;
            is_kind && is_placed && (is_same_file || !it.flags.contains(Flags::INTERNAL))
        });
        let mut found: Vec<_> = found.cloned().collect();
        let has_overloads = is_member || !wanted.flags.contains(Flags::C_LINKAGE);
        if !wanted.kind.is_callable()
            || is_assembly
            || found.is_empty()
            || !has_overloads && found.len() == 1
        {
            return found;
        }
        let wanted_signature = signature(wanted);
        if found.iter().any(|it| signature(it) == wanted_signature) {
            found.retain(|it| signature(it) == wanted_signature);
        } else if has_overloads {
            // A definition may spell a type by another typedef, if it is no other overload's.
            let siblings = self.declarations(declared.file, &wanted.name);
            let shape = |it: &Declaration| {
                let parameters = detail(it).parameters.iter().flatten();
                (parameters.count(), it.flags & (Flags::CONST | Flags::SPECIALISED))
            };
            let prototypes = siblings.iter().filter(|it| {
                it.container == wanted.container && !it.flags.contains(Flags::DEFINITION)
            });
            let taken: FxHashSet<u64> = prototypes.map(|it| signature(it)).collect();
            let is_taken = |it: &Declaration| taken.contains(&signature(it));
            let is_partner =
                paths::stem(&self.path_of(file)) == paths::stem(&self.path_of(declared.file));
            found.retain(|it| {
                shape(it) == shape(wanted)
                    && !is_taken(it)
                    && (is_member
                        || is_partner && !is_same_file
                        || it.flags.contains(Flags::QUALIFIED)
                        || it.flags.contains(Flags::C_LINKAGE))
            });
        }
        found
    }

    /// Whether a file's directives could supply the namespaces that a container leaves out.
    fn opens(&self, file: FileId, written: &str, full: &str) -> bool {
        let node = self.node(self.origin_of(file));
        let mut missing = full.split("::").filter(|&part| written.split("::").all(|it| it != part));
        let usings = || node.usings.iter();
        // A file with no `using namespace` of its own may rely on one in a header.
        usings().all(|it| it.kind != ImportKind::Everything)
            || missing.all(|part| usings().any(|it| it.path.split("::").any(|it| it == part)))
            || usings().any(|it| joined(&it.path, written) == full)
    }
}
