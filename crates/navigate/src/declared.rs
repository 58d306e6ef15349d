//! The stored declarations of a selection, best first, and their records.

use std::cmp::Reverse;

use symtrail_api::{Extent, Named, Record, Result};
use symtrail_facts::{
    Declaration, Declared, FileId, FilePosition, Flags, Kind, Language, Program, Resolution,
    function_at,
};
use symtrail_snapshot::{File, Snapshot};

use crate::Selection;
use crate::popularity::{Popularity, path_order};
use crate::target::Choice;

/// Up to this many declarations, the resolver is asked which of them it would choose.
const MAX_TO_IDENTIFY: usize = 100;

#[derive(Clone)]
pub struct Candidate<'a> {
    /// Where its place lies.
    pub file: File<'a>,
    pub declared: Declared,
}

impl<'a> Candidate<'a> {
    pub fn new(snapshot: &'a Snapshot, declared: Declared) -> Result<Candidate<'a>> {
        Ok(Candidate { file: snapshot.subject(declared.file)?, declared })
    }

    pub fn declaration(&self) -> &Declaration {
        &self.declared.declaration
    }

    pub fn identify(&self) -> Option<Resolution> {
        self.file.snapshot.identify(&self.declared)
    }

    pub fn is_at(&self, place: FilePosition) -> bool {
        place.position == self.declaration().position
            && self.file.snapshot.file(place.file).path == self.file.path()
    }

    /// Counts its parameters whose types a signature names. Returns `None` if their number differs.
    pub fn signature_fit(&self, function: &symtrail_backtrace::Function) -> Option<usize> {
        let own = self.declaration().detail.as_ref().and_then(|it| it.parameters.as_ref());
        let (Some(own), Some(written)) = (own, &function.parameters) else { return Some(0) };
        let is_named = |(own, written): &(&symtrail_facts::Parameter, &String)| {
            let name = own.ty.as_ref().and_then(|it| it.path.last());
            name.is_some_and(|it| {
                written
                    .split(|it: char| !it.is_alphanumeric() && it != '_')
                    .any(|word| word == it.name)
            })
        };
        (own.len() == written.len()).then(|| own.iter().zip(written).filter(is_named).count())
    }

    pub fn record(&self) -> Result<Record> {
        self.record_as(self.identify().as_ref())
    }

    /// Only the blocks that hold the declaration are unpacked.
    pub fn record_as(&self, resolution: Option<&Resolution>) -> Result<Record> {
        let Declaration { name, kind, position, span, detail, .. } = self.declaration();
        let (start, text) = self.file.line(position.line)?;
        let functions = self.file.functions()?;
        let function = function_at(&functions, start + position.column.saturating_sub(1));
        let lines_in = |start: u32, end: u32| {
            let between = self.file.slice(symtrail_facts::text::Span { start, end })?;
            Result::<_>::Ok(memchr::memchr_iter(b'\n', between.as_bytes()).count() as u32)
        };
        let extent = Extent {
            first_line: position.line.saturating_sub(lines_in(span.start, start)?),
            last_line: position.line + lines_in(start, span.end.saturating_sub(1))?,
        };
        let condition =
            detail.as_ref().map(|it| it.condition.to_string()).filter(|it| !it.is_empty());
        let named = Named::unresolved(name, self.declaration().role(), Some(*kind));
        let named = self.file.snapshot.explain(named, resolution);
        // Only resolving tells `void a::f() {}` in a namespace from a method.
        let kind = named.kind.filter(|it| it.is_callable() && kind.is_callable()).unwrap_or(*kind);
        Ok(Record {
            text: Some(text),
            scope: function.map(|function| function.name.to_string()),
            // A constructor resolves to its class, and `#define f f` to the function.
            named: Some(Named { kind: Some(kind), condition, extent: Some(extent), ..named }),
            ..self.file.record_at(*position)
        })
    }

    /// Lower is better. It needs no resolving, so it is cheap for thousands.
    fn rank(&self, popularity: &mut Popularity) -> impl Ord + use<> {
        let (snapshot, declaration) = (self.file.snapshot, self.declaration());
        let is_member = matches!(declaration.kind, Kind::Field | Kind::Method | Kind::Property);
        let is_constructor = innermost(&declaration.container) == Some(&declaration.name);
        let path = self.file.path();
        let preferred = snapshot.preferences().paths.iter().position(|it| path.starts_with(it));
        let is_variant = declaration.flags.contains(Flags::SPECIALISED) || is_constructor;
        let importance = (
            self.file.header.category,
            is_variant,
            popularity.is_for_other_platform(self),
            Reverse(popularity.of(self)),
            is_member,
            popularity.is_stub(self),
        );
        let depth = path.matches('/').count();
        (
            importance,
            preferred.unwrap_or(usize::MAX),
            depth,
            path_order(self),
            self.file.header.path.clone(),
            declaration.position,
        )
    }
}

pub(super) fn innermost(qualified: &str) -> Option<&str> {
    qualified.rsplit([':', '.']).find(|part| !part.is_empty())
}

impl<'a> Selection<'a> {
    /// Its declarations outside function bodies: definitions first, and each place once.
    pub fn candidates(&self) -> Result<&[Candidate<'a>]> {
        if let Some(known) = self.candidates.get() {
            return Ok(known);
        }
        let mut found = Vec::new();
        let declarers = self.snapshot.declarers(&self.name);
        let declarers = self.declarers.as_ref().unwrap_or(&declarers.all);
        let files: Vec<u32> = declarers.iter().filter(|_| self.home().is_none()).collect();
        self.snapshot
            .reader
            .prefetch(&files, &[symtrail_store::Part::Header, symtrail_store::Part::Facts])?;
        for file in files.into_iter().map(FileId) {
            let document = self.snapshot.document(file)?;
            for declaration in document.declarations(&self.name)? {
                let declared = Declared { file, declaration };
                if self.is_declared_by(&declared, document.header.language) {
                    found.push(Candidate::new(self.snapshot, declared)?);
                }
            }
        }
        let is_few = found.len() <= MAX_TO_IDENTIFY;
        let mut popularity = Popularity::among(&found);
        found.sort_by_cached_key(|it| {
            let resolution =
                self.resolution().cloned().or_else(|| is_few.then(|| it.identify())?);
            let places =
                resolution.iter().flat_map(|it| [&it.target].into_iter().chain(&it.alternatives));
            let choice = places.take(MAX_TO_IDENTIFY).position(|&place| it.is_at(place));
            let is_made = it.declared.file != it.file.id;
            let is_passed_over = resolution.is_some() && choice != Some(0);
            let order = choice.filter(|_| self.resolution().is_some()).unwrap_or(usize::MAX);
            (
                it.declaration().role(),
                order,
                it.file.header.category,
                is_passed_over,
                it.rank(&mut popularity),
                is_made,
                self.snapshot.origin_path(it.declared.file),
            )
        });
        self.add_ruled(&mut found)?;
        let place = |it: &Candidate| (it.file.id, it.declaration().position, it.declaration().kind);
        let found = itertools::Itertools::unique_by(found.into_iter(), place).collect();
        Ok(self.candidates.get_or_init(|| found))
    }

    fn is_declared_by(&self, declared: &Declared, language: Language) -> bool {
        // In C and C++ a declaration names its own class, which spares identifying thousands.
        let is_native = matches!(language, Language::C | Language::Cxx);
        let owner = innermost(&declared.declaration.container);
        let may_be = match &self.choice {
            Choice::Spelled => {
                return !(self.is_never_tag && crate::target::is_tag(declared.declaration.kind));
            }
            // C may lead to a label that assembly, by itself, takes for another symbol.
            Choice::One(_, Some(own))
                if own.file == declared.file && own.declaration == declared.declaration =>
            {
                return true;
            }
            _ if !is_native || !matches!(declared.declaration.kind, Kind::Field | Kind::Method) => {
                true
            }
            Choice::Qualified(written) => {
                innermost(&written[..written.len() - self.name.len()]) == owner
            }
            Choice::One(own, _) => owner.is_none_or(|owner| own.symbol.contains(owner)),
        };
        may_be && self.snapshot.identify(declared).is_some_and(|it| self.holds(&it))
    }

    /// The declaration that a place has been resolved to, or else the best one.
    pub fn best(&self) -> Result<Option<Candidate<'a>>> {
        match &self.choice {
            Choice::One(_, declared) => {
                declared.clone().map(|it| Candidate::new(self.owner, it)).transpose()
            }
            _ => Ok(self.candidates()?.first().cloned()),
        }
    }

    /// Each of its symbols by itself, best first.
    pub fn each(&self) -> Result<Vec<Selection<'a>>> {
        if let Choice::One(resolution, declared) = &self.choice {
            let choice = Choice::One(resolution.clone(), declared.clone());
            return Ok(vec![Selection {
                owner: self.owner,
                ..Selection::new(self.snapshot, &self.name, choice)
            }]);
        }
        let all = self.candidates()?.iter();
        let all = all.filter_map(|it| Selection::declared_by(self.snapshot, it.declared.clone()));
        let all = all.map(|mut symbol| {
            if let Choice::One(resolution, _) = &mut symbol.choice {
                resolution.certain &= !self.is_unresolved;
            }
            symbol
        });
        Ok(itertools::Itertools::unique_by(all, |it| it.resolution().map(|it| it.id)).collect())
    }
}
