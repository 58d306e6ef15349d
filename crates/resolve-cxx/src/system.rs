//! What is particular to the system's headers: those of the C and C++ libraries and the kernel.

use symtrail_facts::{Expression, FileId, Flags, Kind, Resolution};
use symtrail_preprocessor::search_path::{self, SearchRoot};

use crate::answers::place;
use crate::definitions::UNLIKELY;
use crate::frame::Frame;
use crate::identity::signature;
use crate::session::{Found, Session};
use crate::standard;

/// The odds below which a declaration is taken to be for an unusual platform.
const UNUSUAL: f32 = 0.25;

impl Session<'_> {
    /// Whether a declaration is in a system header of a project that this one uses.
    pub fn is_from_system_library(&self, found: &Found) -> bool {
        !self.program.dependencies().is_empty()
            && found.file != standard::FILE
            && self.program.file(found.file).project().is_some()
            && self.is_system_header(found.file)
    }

    pub fn is_system_header(&self, file: FileId) -> bool {
        let file = self.program.file(file);
        let is_library = self
            .program
            .dependencies()
            .iter()
            .any(|it| it.is_library && file.project() == Some(&it.name));
        search_path::spellings(file.own_path(), is_library)
            .iter()
            .any(|(_, root)| *root >= SearchRoot::SystemCxx)
    }

    /// Drops the functions that the system's headers declare only for unusual systems.
    pub fn drop_unusual(&mut self, found: &mut Vec<Found>) {
        let is_systems =
            |it: &Found| it.kind() == Kind::Function && self.is_from_system_library(it);
        if found.len() > 1 && found.iter().all(is_systems) {
            let mut usual = found.clone();
            usual.retain(|it| self.condition_odds(it) > 2.0 * UNLIKELY);
            if !usual.is_empty() {
                *found = usual;
            }
        }
    }

    /// A function or a header's macro for an unusual platform, such as its own `isnan`, leaves the
    /// name to the system's headers in other builds, unless the use stands under a condition too.
    pub fn may_be_the_systems(&mut self, unit: &Frame<'_>, at: u32, found: &Found) -> bool {
        let mut around = unit.analysis.regions.iter().filter(|it| it.span.contains(at));
        let is_unusual = match found.kind() {
            Kind::Macro => found.file != self.file && self.odds(found) < UNUSUAL,
            Kind::Function => {
                found.declaration.container.is_empty()
                    && found.has(Flags::INTERNAL)
                    && self.condition_odds(found) < UNUSUAL
            }
            _ => false,
        };
        is_unusual
            && self.view().has_system_headers
            && !around.any(|it| matches!(it.kind, symtrail_facts::RegionKind::Conditional { .. }))
            && !unit.text[..at as usize]
                .rsplit('\n')
                .next()
                .is_some_and(|line| line.trim_start().starts_with('#'))
    }

    /// Most of the system's functions are defined in its built libraries. This drops the definitions
    /// in its headers that only stand in for those, and leaves the prototype if no other remains.
    pub fn prefer_system_prototype(&mut self, function: &Found, definitions: &mut Vec<Found>) {
        if let Some(prototype) = self.system_prototype(function) {
            // A definition that is compiled whenever the prototype is, is the function itself.
            let odds = self.odds(&prototype);
            definitions.retain(|it| {
                !self.is_system_header(it.file)
                    || self.view().reach(it.file).is_some() && self.odds(it) >= odds
            });
            definitions.extend(definitions.is_empty().then_some(prototype));
        } else if function.kind() == Kind::Method
            && !function.has(Flags::DEFINITION)
            && self.is_from_system_library(function)
        {
            let odds = self.condition_odds(function);
            definitions.retain(|it| self.condition_odds(it) >= UNUSUAL * odds);
        }
    }

    /// The system's C library wraps some functions in inline ones that check their arguments. The
    /// function itself is in the built library, so its prototype is the better target.
    fn system_prototype(&mut self, function: &Found) -> Option<Found> {
        let is_global =
            |it: &Found| it.kind() == Kind::Function && it.declaration.container.is_empty();
        if !is_global(function) || !self.is_from_system_library(function) {
            return None;
        }
        let visible = self.visible(&function.declaration.name);
        let is_prototype = |it: &&Found| {
            is_global(it)
                && !it.has(Flags::DEFINITION)
                && self.is_system_header(it.file)
                && (it.has(Flags::C_LINKAGE)
                    || signature(&it.declaration) == signature(&function.declaration))
        };
        let prototypes = visible.iter().filter(is_prototype).cloned().collect();
        self.ranked(prototypes).into_iter().next()
    }

    /// Adds what a reader of a name needs beyond the declaration that lookup has found.
    pub fn refine_system_name(
        &mut self,
        unit: &Frame<'_>,
        at: u32,
        found: &Found,
        resolution: &mut Resolution,
    ) {
        // `numeric_limits<int>` shares nothing with its template, so it leads to its specialisation.
        let user = unit.expression_at(at).and_then(|id| unit.user(id)).filter(|_| found.is_tag());
        if let Some((instance, Expression::Instance { .. })) = user
            && let Some(scope) = self.type_of(unit, instance).scope()
            && let Some(record) = self.scopes.record(scope)
        {
            let is_special = |it: &&Found| it.has(Flags::SPECIALISED) && it.file != standard::FILE;
            if let Some(special) = record.definitions.first().filter(is_special) {
                resolution.target = place(special);
            }
            resolution.certain &= !record.is_doubtful;
        }
        // The standards ask for `stderr` and its like to be macros, so such a name has two definitions.
        if found.kind() != Kind::Macro
            && let Some(wrapper) = self.macros_at(unit, at, unit.name(at)).first()
            && self.is_from_system_library(wrapper)
            && self.odds(wrapper) > 0.0
        {
            resolution.alternatives.push(place(wrapper));
            resolution.certain = false;
        }
    }
}
