//! The other names by which code may mean a symbol.
//!
//! An import may rename it, C# leaves `Attribute` off an attribute's name, and Lombok's accessors
//! stand for a field. These names only say where to look: each use must still resolve to the symbol.

use itertools::Itertools;
use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::{Declaration, FileId, Import, ImportKind, Kind, Language, Name, Program};
use symtrail_resolve::{has_inference, other_spellings};
use symtrail_snapshot::{File, Snapshot};

/// A name may be exported again under another, and that under a third. The search ends at so many.
const MAX_ALIASES: usize = 64;

/// The names under which JavaScript exports the one value of a module. Each importer names it anew.
const WHOLE_MODULE: [&str; 2] = ["default", "exports"];

/// Each other name for a declaration in a project, with the files that use that name in some ways.
pub fn aliases<'a>(
    snapshot: &'a Snapshot,
    language: Language,
    declaration: &Declaration,
    ways: Usage,
) -> Result<Vec<(Name, Vec<File<'a>>)>> {
    let mut names = vec![declaration.name.clone()];
    names.extend(other_spellings(language, declaration));
    // No import renames a member of an object.
    let is_member = matches!(declaration.kind, Kind::Field | Kind::Property | Kind::Method);
    let mut next = 0;
    while has_inference(language) && !is_member && next < names.len().min(MAX_ALIASES) {
        let renamed = renamings(snapshot.program(), &names[next]);
        names = names.into_iter().chain(renamed).unique().collect();
        next += 1;
    }
    let with_files = |name: Name| {
        let mut files = snapshot.sorted(&(snapshot.using(&name, ways)? & snapshot.files()))?;
        files.retain(|it| has_inference(it.header.language));
        Ok((name, files))
    };
    names.into_iter().skip(1).map(with_files).collect()
}

/// The names that imports and exports give to anything of one name.
fn renamings(program: &dyn Program, name: &str) -> Vec<Name> {
    let mut found = Vec::new();
    for file in
        program.mentioning(name).iter().map(FileId).take_while(|_| !program.is_interrupted())
    {
        for import in program.imports(file).iter() {
            match &import.kind {
                ImportKind::Member { name: own, local }
                    if own == name && WHOLE_MODULE.contains(&&**local) =>
                {
                    found.extend(names_of_module(program, &program.file(file).path));
                }
                ImportKind::Member { name: own, local } if own == name => found.push(local.clone()),
                _ => {}
            }
        }
    }
    found.sort();
    found
}

/// The names that the importers of a script give to its one value.
fn names_of_module(program: &dyn Program, path: &str) -> Vec<Name> {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |it| it.0);
    let compiled = format!("{stem}.js");
    let directory = parts.next().filter(|_| stem == "index");
    let written = [name, stem, &compiled].into_iter().chain(directory).collect_vec();
    let local = |import: &Import| match &import.kind {
        _ if !written.contains(&import.path.rsplit('/').next()?) => None,
        ImportKind::Module { local } => Some(local.clone()),
        ImportKind::Member { name, local } if name == "default" => Some(local.clone()),
        _ => None,
    };
    let files = written.iter().flat_map(|it| program.importers(it)).map(FileId);
    files
        .flat_map(|file| program.imports(file).iter().filter_map(local).collect_vec())
        .sorted()
        .dedup()
        .collect()
}
