//! How many files could be using each of the declarations of one name, from postings alone.

use std::cmp::Reverse;

use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_documents::FileCategory;
use symtrail_documents::keys::{self, Trait};
use symtrail_facts::{Flags, ImportKind, Kind, Language, Name, Program};
use symtrail_preprocessor::odds::odds;
use symtrail_preprocessor::paths;
use symtrail_resolve::{is_source, publisher};

use crate::declared::{Candidate, innermost};

/// How many files see a private header for each that includes it by name.
const INDIRECT_INCLUDERS: u64 = 4;

pub struct Popularity {
    /// The functions and variables that a header declares.
    offered: FxHashSet<(bool, Option<Name>)>,
    /// If some declarations lie in the directory of the preferred or usual platform: that directory,
    /// and how long the part of it is that all platforms share.
    platform: Option<(String, usize)>,
    /// The files of each language, if the declarations are in several.
    languages: Option<FxHashMap<Language, RoaringBitmap>>,
    /// Whether one of the declarations defines a function.
    has_function: bool,
}

/// How likely a build is to have a declaration, by the `#if` arms around it.
fn odds_of(candidate: &Candidate) -> f32 {
    let condition = candidate.declaration().detail.as_ref().map_or("", |it| &it.condition);
    odds(condition, candidate.file.snapshot.preferences(), &mut |_| None)
}

/// An order of paths in which the headers of one `include` directory stand together. Those are
/// ordered by how many files include them, times the odds that a build has the declaration.
pub fn path_order(candidate: &Candidate) -> impl Ord + use<> {
    let (snapshot, header) = (candidate.file.snapshot, &candidate.file.header);
    match publisher(&header.path).filter(|_| is_native(candidate)) {
        Some(above) => {
            let directory = &header.path[..above.len() + "include/".len()];
            // Each count is a lookup, which hundreds of fields or forward declarations are not worth.
            let declaration = candidate.declaration();
            let is_counted =
                declaration.flags.contains(Flags::DEFINITION) && declaration.container.is_empty();
            let includers =
                1 + if is_counted { snapshot.importers(header.base_name()).len() } else { 0 };
            (Name::from(directory), Reverse((odds_of(candidate) * includers as f32).to_bits()))
        }
        None => (Name::from(&*header.path), Reverse(0)),
    }
}

fn is_native(candidate: &Candidate) -> bool {
    matches!(candidate.file.header.language, Language::C | Language::Cxx)
}

/// What a definition shares with its prototype.
fn linkage(candidate: &Candidate) -> Option<(bool, Option<Name>)> {
    let declaration = candidate.declaration();
    let (is_callable, owner) = (declaration.kind.is_callable(), innermost(&declaration.container));
    let is_linked = (is_callable || declaration.kind == Kind::Variable)
        && !declaration.flags.contains(Flags::INTERNAL);
    is_linked.then(|| (is_callable, owner.map(Name::from)))
}

fn main_platform(all: &[Candidate]) -> Option<(String, usize)> {
    let mut preferred =
        all.first()?.file.snapshot.state.preferences.paths.iter().map(|it| it.trim_matches('/'));
    let preferred = preferred.find(|it| all.iter().any(|own| paths::is_under(own.file.path(), it)));
    let usual = || {
        let directories = all.iter().filter_map(|it| {
            let (path, among) = (it.file.path(), paths::usual_among(it.file.path())?);
            Some(&path[..among.len() + 1 + path[among.len() + 1..].find('/')?])
        });
        directories.min_by_key(|it| (it.matches('/').count(), *it))
    };
    let main = preferred.or_else(usual)?;
    Some((format!("{main}/"), main.rfind('/')? + 1))
}

impl Popularity {
    pub fn among(all: &[Candidate]) -> Popularity {
        let in_headers = all.iter().filter(|it| is_native(it) && !is_source(it.file.path()));
        let is_mixed = all.iter().any(|it| it.file.header.language != all[0].file.header.language);
        Popularity {
            offered: in_headers.filter_map(linkage).collect(),
            platform: main_platform(all),
            languages: is_mixed.then(FxHashMap::default),
            has_function: all
                .iter()
                .map(Candidate::declaration)
                .any(|it| it.kind == Kind::Function && it.flags.contains(Flags::DEFINITION)),
        }
    }

    /// Whether it lies beside the main platform's directory, as `arch/arm` does beside `arch/x86`.
    pub fn is_for_other_platform(&self, candidate: &Candidate) -> bool {
        let path = candidate.file.path();
        self.platform.as_ref().is_some_and(|(main, shared)| {
            path.starts_with(&main[..*shared]) && !path.starts_with(main)
        })
    }

    /// Whether it is a macro that stands in for a function in the builds that lack it.
    pub fn is_stub(&self, candidate: &Candidate) -> bool {
        self.has_function && candidate.declaration().kind == Kind::Macro && odds_of(candidate) < 0.5
    }

    pub fn of(&mut self, candidate: &Candidate) -> u64 {
        let (snapshot, header) = (candidate.file.snapshot, &candidate.file.header);
        let is_offered = || linkage(candidate).is_some_and(|it| self.offered.contains(&it));
        let count = match () {
            _ if !is_native(candidate) => {
                let files = spelling_all_of(candidate);
                let read = || {
                    snapshot
                        .record_error(snapshot.having(&keys::language(header.language)))
                        .unwrap_or_default()
                };
                let own = self
                    .languages
                    .as_mut()
                    .map(|it| it.entry(header.language).or_insert_with(read));
                own.map_or(files.len(), |own| files.intersection_len(own))
            }
            _ if is_source(&header.path) && !is_offered() => 1,
            _ if is_source(&header.path) || publisher(&header.path).is_some() => {
                spelling_all_of(candidate).len()
            }
            _ => {
                let files = spelling_all_of(candidate);
                let includers = files.intersection_len(&snapshot.importers(header.base_name()));
                files.len().min((includers + 1) * INDIRECT_INCLUDERS)
            }
        };
        count.max(1)
    }
}

/// The files that spell its name, its class and its namespace. For ordinary code, tests are left out.
fn spelling_all_of(candidate: &Candidate) -> RoaringBitmap {
    let (snapshot, declaration) = (candidate.file.snapshot, candidate.declaration());
    // `using namespace a;` stands for the start of the name in `void B::c() {}`.
    let is_short = is_native(candidate) && declaration.flags.contains(Flags::QUALIFIED);
    let imports = if is_short { snapshot.imports(candidate.file.id) } else { Default::default() };
    let opened = imports.iter().find(|it| it.kind == ImportKind::Everything);
    let scopes = opened.map_or("", |it| &it.path).split(':').take(1);
    let scopes = scopes.chain(declaration.container.split([':', '.'])).filter(|it| !it.is_empty());
    let all: Vec<_> =
        scopes.chain([&*declaration.name]).map(|it| snapshot.mentioning(it)).collect();
    let files = all.iter().map(|it| &**it).intersection();
    // A stand-in may be used by more tests than the real class is by other code.
    let read = || Ok(SecondaryFiles(snapshot.having(&Trait::Secondary.key())?));
    match snapshot.record_error(snapshot.memo(read)) {
        Some(secondary) if candidate.file.header.category == FileCategory::Primary => {
            files - &secondary.0
        }
        _ => files,
    }
}

/// A snapshot's tests, and its generated and vendored files.
struct SecondaryFiles(RoaringBitmap);
