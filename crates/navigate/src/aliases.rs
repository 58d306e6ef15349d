//! References that spell another name than the symbol's own, or that mean two symbols by one name.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::{Name, Role};
use symtrail_resolve::has_inference;
use symtrail_semantics::{Meaning, Opened};
use symtrail_snapshot::File;

use crate::Selection;

impl<'a> Selection<'a> {
    /// The other names that code may have for it, each with a file that uses that name.
    pub(super) fn aliases(&self, ways: Usage) -> Result<Vec<(Name, File<'a>)>> {
        if self.is_plain() || self.home().is_some() {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        let declarations =
            self.known_declarations()?.iter().filter(|it| has_inference(it.file.header.language));
        for it in declarations.unique_by(|it| it.declaration().kind) {
            for (name, files) in symtrail_graph::aliases(
                self.snapshot,
                it.file.header.language,
                it.declaration(),
                ways,
            )? {
                found.extend(files.into_iter().map(|file| (name.clone(), file)));
            }
        }
        Ok(found.into_iter().unique_by(|(name, file)| (name.clone(), file.id)).collect())
    }

    /// The occurrences of an alias that mean it.
    pub(super) fn under_alias(&self, opened: &Opened, alias: &str) -> Vec<Meaning> {
        let mut meanings = opened.resolve(&opened.spelled(alias));
        meanings.retain(|meaning| meaning.resolution.as_ref().is_some_and(|it| self.holds(it)));
        meanings
    }

    /// The meanings of the shorthands among some occurrences that name it as a field, as `x` does in
    /// `Point { x }`.
    pub(super) fn shorthands(
        &self,
        opened: &Opened,
        indexes: &[usize],
    ) -> FxHashMap<usize, Meaning> {
        let all = opened.analysis.bodies.terms.shorthands.iter().map(|it| it.0 as usize);
        let own =
            all.filter(|it| !self.is_plain() && indexes.binary_search(it).is_ok()).collect_vec();
        if own.is_empty() {
            return FxHashMap::default();
        }
        let program = opened.file.snapshot.program();
        let fields = program.resolver().resolve_shorthands(program, opened.unit(), &own);
        let fields = own
            .into_iter()
            .zip(fields)
            .filter(|(_, it)| it.as_ref().is_some_and(|it| self.holds(it)));
        fields
            .map(|(index, resolution)| (index, Meaning { index, role: Role::Use, resolution }))
            .collect()
    }
}
