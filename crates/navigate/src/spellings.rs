//! What naming rules add to a selection: definitions under other names, and other spellings' uses.

use symtrail_api::{Record, Result};
use symtrail_documents::FileCategory;
use symtrail_facts::{Program, Role};
use symtrail_rules::{Meaning, Written};
use symtrail_semantics::naming::{Finder, declared, driver_of, settle};
use symtrail_snapshot::{File, Snapshot};

use crate::target::Choice;
use crate::{Candidate, Selection};

fn is_primary_definition(candidate: &Candidate) -> bool {
    candidate.declaration().role() == Role::Definition
        && candidate.file.header.category == FileCategory::Primary
}

impl<'a> Selection<'a> {
    /// What the tree itself declares under a name, if that has a qualifier.
    pub(crate) fn qualified(snapshot: &'a Snapshot, written: &str) -> Option<Selection<'a>> {
        let (_, name) = written.rsplit_once("::")?;
        Some(Selection::new(snapshot, name, Choice::Qualified(written.to_owned())))
    }

    /// Whether a rule covers its one symbol, or knows that as a spelling.
    pub(super) fn has_trail(&self) -> Result<bool> {
        let (snapshot, naming) = (self.snapshot, self.snapshot.naming()?);
        let (Choice::One(resolution, Some(it)), false) = (&self.choice, naming.is_empty()) else {
            return Ok(false);
        };
        let written = Written { name: &resolution.symbol, place: None };
        Ok(!naming.meanings_of(snapshot, it.file, &it.declaration).is_empty()
            || !naming.meanings_by(snapshot, written, &|it| !it.needs_line()).is_empty())
    }

    /// The definitions for which the name that was asked for is another spelling.
    fn ruled(&self) -> Result<Vec<Meaning>> {
        let name = match &self.choice {
            Choice::Spelled => self.name.as_str(),
            Choice::Qualified(written) => written,
            Choice::One(..) => return Ok(Vec::new()),
        };
        let written = Written { name, place: None };
        Ok(self.snapshot.naming()?.meanings_by(self.snapshot, written, &|it| !it.needs_line()))
    }

    /// What a rule says of a qualified name that nothing defines, or a device's driver.
    pub(super) fn or_by_rule(self) -> Result<Selection<'a>> {
        let snapshot = self.snapshot;
        let resolution = if self.is_plain() {
            let is_device = self.name.contains([',', '-'])
                && snapshot.declarers(&self.name).all.is_empty()
                && !snapshot.mentioning(&self.name).is_empty();
            is_device.then(|| driver_of(snapshot, &self.name)).flatten()
        } else {
            let ruled = self.ruled()?;
            let stands = ruled.is_empty() || self.candidates()?.iter().any(is_primary_definition);
            settle(snapshot, &ruled, "").filter(|_| !stands)
        };
        match resolution {
            Some(resolution) => Ok(Selection::resolved(snapshot, &self.name, resolution)),
            None => Ok(self.written_otherwise()?.unwrap_or(self)),
        }
    }

    /// Adds the rules' definitions of a plain name to its own, which are ranked.
    pub(super) fn add_ruled(&self, found: &mut Vec<Candidate<'a>>) -> Result<()> {
        if !self.is_plain() {
            return Ok(());
        }
        let (yielding, firm): (Vec<_>, Vec<_>) =
            self.ruled()?.into_iter().partition(Meaning::yields);
        let after_own = found.iter().take_while(|it| is_primary_definition(it)).count();
        for (at, meanings) in [(after_own, yielding), (0, firm)] {
            let candidates = meanings.iter().map(|it| Candidate::new(self.snapshot, declared(it)));
            let mut candidates = candidates.collect::<Result<Vec<_>>>()?;
            candidates.sort_by_cached_key(|it| (it.file.header.category, self.preference(it)));
            found.splice(at..at, candidates);
        }
        Ok(())
    }

    fn preference(&self, candidate: &Candidate) -> usize {
        let mut preferred = self.snapshot.preferences().paths.iter();
        preferred.position(|it| candidate.file.path().starts_with(it)).unwrap_or(usize::MAX)
    }

    /// The rules that cover its best definitions.
    pub(crate) fn meanings(&self) -> Result<Vec<Meaning>> {
        let naming = self.snapshot.naming()?;
        if naming.is_empty() {
            return Ok(Vec::new());
        }
        let (candidates, mut meanings) = (self.candidates()?, self.ruled()?);
        let is_own = |it: &&Candidate| it.declaration().name == self.name;
        let is_taken = candidates.iter().filter(is_own).any(is_primary_definition);
        meanings.retain(|it| !(it.yields() && is_taken));
        for it in candidates.iter().filter(is_own).map(|it| &it.declared) {
            meanings.extend(naming.meanings_of(self.snapshot, it.file, &it.declaration));
        }
        Ok(meanings)
    }

    /// Finds its other spellings, if it has any. One overload's name stands for that one alone.
    pub(super) fn other_spellings(&self) -> Result<Option<Finder<'a>>> {
        let concept = self.snapshot.naming()?.concept(self.snapshot, self.meanings()?);
        let is_spelling = concept.spellings.iter().any(|it| it.name == self.name);
        is_spelling.then(|| Finder::new(self.snapshot, concept)).transpose()
    }

    /// The names in one file's code that mean it, and are not spelled like it.
    pub(super) fn spelled_otherwise(
        &self,
        finder: &Finder,
        file: &File,
        with_arms: bool,
    ) -> Result<Vec<Record>> {
        let (text, mut hits) = (file.text()?, finder.hits(file)?);
        hits.retain(|hit| hit.mark.is_some() && hit.span.of(&text) != self.name);
        finder.verify(file, &mut hits, |hit| {
            finder.spelling(hit).form.as_ref().is_none_or(|form| form.yields)
        })?;
        finder.records(file, &hits, with_arms)
    }
}
