//! Says whose stored calls a change of the program's documents can have changed.
//!
//! Files are compared by what they declare and import, without positions. So an edit inside a
//! function's body outdates only its own file. It is always safe to name too many files.

use std::hash::{Hash, Hasher};

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use symtrail_api::{Budget, Result};
use symtrail_facts::{Declaration, FileId, Flags, Kind, Language, Name, Program};
use symtrail_resolve_cxx::is_source;
use symtrail_snapshot::{File, Snapshot};
use symtrail_store::packing::serialise;

use super::{StoredGraph, name_key, version_key};
use crate::candidates::Finder;
use crate::guesses::is_c_family;
use crate::reading::is_native;

/// With more changed names than this, making all again is about as quick as finding their users.
const MAX_NAMES: usize = 20_000;
/// How far below a source file a header can be that is read as that file sees it.
const MAX_HOST_DISTANCE: usize = 5;

pub struct Changes {
    pub outdated: RoaringBitmap,
    /// Each replaced document with its new version.
    pub successors: Vec<(u32, u32)>,
}

/// What other files can depend on of one file or derived record.
#[derive(Default)]
struct Interface {
    /// For each name, a hash of its declarations, and one of them for each way in which it matters.
    names: FxHashMap<Name, (u64, Vec<Declaration>)>,
    imports: u64,
    imported: Vec<Name>,
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Interface {
    fn of(file: Option<&File>) -> Result<Interface> {
        let Some(file) = file else { return Ok(Interface::default()) };
        let (mut interface, mut last_field) = (Interface::default(), Name::default());
        let text = file.header.derived.is_none().then(|| file.text()).transpose()?;
        for declaration in file.outline()? {
            let (hash, all) = interface.names.entry(declaration.name.clone()).or_default();
            let mut hasher = FxHasher::default();
            (
                *hash,
                &declaration.container,
                declaration.kind,
                declaration.flags,
                serialise(&declaration.detail),
            )
                .hash(&mut hasher);
            // A macro's body matters, and so do a field's initialiser and its place among the others.
            if matches!(declaration.kind, Kind::Macro | Kind::Field) {
                text.as_ref().and_then(|it| it.get(declaration.span.range())).hash(&mut hasher);
            }
            if declaration.kind == Kind::Field {
                std::mem::replace(&mut last_field, declaration.name.clone()).hash(&mut hasher);
            }
            *hash = hasher.finish();
            if all.iter().all(|it| (it.kind, it.flags) != (declaration.kind, declaration.flags)) {
                all.push(declaration);
            }
        }
        let mut hasher = FxHasher::default();
        for import in file.imports()?.iter() {
            (serialise(&import.kind), &import.path, &import.container, &import.condition)
                .hash(&mut hasher);
            interface.imported.push(base_name(&import.path).into());
        }
        (file.header.language.name(), file.header.category as u8).hash(&mut hasher);
        interface.imports = hasher.finish();
        Ok(interface)
    }
}

struct Comparison<'a> {
    snapshot: &'a Snapshot,
    /// The names whose stored dependents are outdated, and those of which all users are.
    depended: FxHashSet<Name>,
    used: FxHashSet<Name>,
    /// The base names of the files whose includers are outdated, directly or not.
    included: Vec<Name>,
    /// The base names of the files that are included differently now.
    hosted: Vec<Name>,
    outdated: RoaringBitmap,
    has_ruled_names: bool,
}

/// Returns `None` if everything must be made again.
pub fn changes(
    graph: &StoredGraph,
    snapshot: &Snapshot,
    now: &RoaringBitmap,
    budget: &Budget,
) -> Result<Option<Changes>> {
    let mut versions: FxHashMap<_, [Option<File>; 2]> = FxHashMap::default();
    for (side, ids) in [&graph.program - now, now - &graph.program].into_iter().enumerate() {
        for id in ids.iter().map(FileId) {
            // The graph does not keep the earlier documents of other projects.
            let Ok(file) = snapshot.document(id) else { return Ok(None) };
            let origin = file.header.derived.map(|it| snapshot.header(it.origin)).transpose();
            let Ok(origin) = origin.map(|it| it.map(|it| it.path.clone())) else { return Ok(None) };
            if is_c_family(file.header.language)
                && versions.entry((file.header.path.clone(), origin)).or_default()[side]
                    .replace(file)
                    .is_some()
            {
                return Ok(None);
            }
        }
    }
    let mut comparison = Comparison {
        snapshot,
        depended: FxHashSet::default(),
        used: FxHashSet::default(),
        included: Vec::new(),
        hosted: Vec::new(),
        outdated: RoaringBitmap::new(),
        has_ruled_names: false,
    };
    let mut successors = Vec::new();
    for [old, new] in versions.values() {
        let is_generator =
            |it: &File| !is_native(it.header.language) && it.header.language != Language::Assembly;
        if comparison.depended.len() > MAX_NAMES
            || old.iter().chain(new).any(is_generator) && !snapshot.naming()?.is_empty()
        {
            return Ok(None);
        }
        comparison.compare(old.as_ref(), new.as_ref())?;
        successors.extend(old.as_ref().zip(new.as_ref()).map(|(old, new)| (old.id.0, new.id.0)));
    }
    let pinned = graph.files_with(
        snapshot,
        &(&graph.program - now).iter().map(version_key).collect::<Vec<_>>(),
    )?;
    Ok(Some(Changes { outdated: comparison.outdated(graph, budget)? | pinned, successors }))
}

impl Comparison<'_> {
    fn compare(&mut self, old: Option<&File>, new: Option<&File>) -> Result<()> {
        let Some(file) = new.or(old) else { return Ok(()) };
        let (before, after) = (Interface::of(old)?, Interface::of(new)?);
        let (program, own_name) = (self.snapshot.program(), Name::from(base_name(file.path())));
        let is_included = !is_source(file.path()) || !program.importers(&own_name).is_empty();
        let mut affects_includers = before.imports != after.imports;
        if affects_includers {
            self.hosted.extend(before.imported.iter().chain(&after.imported).cloned());
        }
        let differs = |(name, own): &(&Name, &(u64, _)), other: &Interface| {
            other.names.get(*name).is_none_or(|it| it.0 != own.0)
        };
        let changed = before
            .names
            .iter()
            .filter(|it| differs(it, &after))
            .chain(after.names.iter().filter(|it| differs(it, &before)));
        for declaration in changed.flat_map(|(_, (_, all))| all) {
            let Declaration { name, kind, flags, .. } = declaration;
            self.depended.insert(name.clone());
            self.outdated.extend(file.header.derived.map(|it| it.subject.0));
            self.has_ruled_names |= new.is_none()
                || !self
                    .snapshot
                    .naming()?
                    .meanings_of(self.snapshot, file.id, &declaration.clone().into())
                    .is_empty();
            let is_tag = kind.is_record() || *kind == Kind::Enum;
            let is_linked = (kind.is_callable() || matches!(kind, Kind::Variable | Kind::Label))
                && !flags.contains(Flags::INTERNAL);
            if is_included || is_linked || is_tag || *kind == Kind::Module {
                self.used.insert(name.clone());
            }
            // A type, a member or a macro can change what code means that never spells its name.
            let is_only_named = matches!(kind, Kind::Function | Kind::Enumerator | Kind::Label)
                && !name.starts_with("operator")
                || *kind == Kind::Variable && declaration.container.is_empty();
            if !is_only_named && is_included || is_tag {
                affects_includers |= is_included;
                let is_found_by_name =
                    kind.is_type() || matches!(kind, Kind::Macro | Kind::Namespace);
                let others =
                    if is_found_by_name { program.mentioning(name) } else { Default::default() };
                self.included.extend(
                    others.iter().map(|it| Name::from(base_name(&program.file(FileId(it)).path))),
                );
            }
        }
        self.included.extend(affects_includers.then_some(own_name));
        Ok(())
    }

    fn outdated(mut self, graph: &StoredGraph, budget: &Budget) -> Result<RoaringBitmap> {
        let (snapshot, program) = (self.snapshot, self.snapshot.program());
        let finder = Finder { snapshot, budget };
        let mut macros = FxHashSet::default();
        for name in &self.used {
            self.outdated |=
                &*snapshot.mentioning(name) | finder.through_macros(name, false, &mut macros)?;
        }
        self.outdated |= graph.files_with(
            snapshot,
            &self.depended.iter().map(|it| name_key(it)).collect::<Vec<_>>(),
        )?;
        let mut seen = FxHashSet::default();
        while let Some(name) = self.included.pop() {
            if seen.insert(name.clone()) {
                let includers = program.importers(&name);
                self.included.extend(
                    includers
                        .iter()
                        .map(|it| Name::from(base_name(&program.file(FileId(it)).path))),
                );
                self.outdated |= includers;
            }
        }
        // A header's guesses are made as one of its includers sees it.
        let unsettled = graph.files_with(snapshot, &[name_key("")])?;
        let (mut seen, mut level) = (FxHashSet::default(), self.hosted);
        for _ in 0..MAX_HOST_DISTANCE {
            let names = level.into_iter().filter(|it| seen.insert(it.clone()));
            let files: Vec<FileId> =
                names.flat_map(|it| program.files_named(&it).to_vec()).collect();
            self.outdated.extend(files.iter().map(|it| it.0).filter(|&it| unsettled.contains(it)));
            level = files
                .iter()
                .flat_map(|&it| program.imports(it).to_vec())
                .map(|it| base_name(&it.path).into())
                .collect();
        }
        if self.has_ruled_names && !snapshot.naming()?.is_empty() {
            self.outdated |= unsettled;
        }
        Ok(self.outdated)
    }
}
