//! Decides which files are evaluated, and turns their records into derived declarations.
//!
//! A file that has, with its includes, all the classes that it uses is a *root*. Any other is a
//! *fragment*. A root derives the names in itself and in its fragments, but not those in the roots
//! that it includes. So the intrinsics are derived once, though every back end includes them, and
//! no file needs to know who includes it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::{
    Declaration, Depth, Derivation, DerivedRecord, Detail, FileId, Flags, Input, Kind, Language,
    Name, Program,
};
use symtrail_rules::{Record, Rules};

use crate::evaluate::{Evaluator, Source};
use crate::syntax::Statement;
use crate::{named_type, parser};

/// Names the records that TableGen files generate. One serves all files of one program.
#[derive(Default)]
pub struct Deriver {
    rules: Rules,
    files: Mutex<FxHashMap<FileId, Arc<OnceLock<Arc<File>>>>>,
}

struct File {
    id: FileId,
    path: Name,
    statements: Vec<Statement>,
    /// Each included path as written, with the file that it names.
    includes: Vec<(Name, Option<FileId>)>,
    /// The classes and multiclasses that it defines.
    classes: Vec<Name>,
    parents: Vec<Name>,
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// With no include path to go by, takes the nearest file whose path ends as written.
fn included(program: &dyn Program, from: &str, written: &str) -> Option<FileId> {
    let end = written.rsplit("./").next().unwrap_or(written);
    let directory = &from[..from.len() - base_name(from).len()];
    let candidates = program.files_named(base_name(end));
    let ranked = candidates.iter().filter_map(|&file| {
        let path = &program.file(file).path;
        let start =
            path.strip_suffix(end).filter(|start| start.is_empty() || start.ends_with('/'))?;
        let shared = path.split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count();
        (path != from).then_some((file, (start != directory, usize::MAX - shared, path.len())))
    });
    ranked.min_by_key(|(_, rank)| *rank).map(|(file, _)| file)
}

impl Deriver {
    /// The rules say which fields of which records are names.
    pub fn new(rules: Rules) -> Deriver {
        Deriver { rules, files: Mutex::default() }
    }

    pub fn derive(&self, program: &dyn Program, file: FileId) -> Derivation {
        let files = self.closure(program, file);
        let mut inputs = BTreeSet::new();
        for (path, _) in files.iter().flat_map(|file| &file.includes) {
            inputs.insert(Input::File(base_name(path).into()));
        }
        let mut derivation = Derivation::default();
        if is_root(program, &files, &mut inputs) {
            let owned = self.owned(program, &files[0], &mut inputs);
            derivation = self.evaluate(&files, &owned);
        }
        Derivation { inputs: inputs.into_iter().collect(), ..derivation }
    }

    fn file(&self, program: &dyn Program, id: FileId) -> Arc<File> {
        let cell = self.files.lock().entry(id).or_default().clone();
        let read = || {
            let parser::Parsed { statements, analysis, parents } =
                parser::parse(&program.text(id), Depth::Index);
            let path = program.file(id).path.clone();
            let includes = (analysis.imports.iter())
                .map(|import| (import.path.clone(), included(program, &path, &import.path)))
                .collect();
            let classes =
                analysis.declarations.into_iter().filter(is_class).map(|class| class.name);
            Arc::new(File { id, path, statements, includes, classes: classes.collect(), parents })
        };
        cell.get_or_init(read).clone()
    }

    /// A file, then all that it includes, each once.
    fn closure(&self, program: &dyn Program, root: FileId) -> Vec<Arc<File>> {
        let (mut files, mut pending) = (Vec::new(), vec![root]);
        let mut seen = FxHashSet::from_iter([root]);
        while let Some(id) = pending.pop() {
            let file = self.file(program, id);
            let includes = file.includes.iter().filter_map(|(_, included)| *included);
            pending.extend(includes.filter(|&included| seen.insert(included)));
            files.push(file);
        }
        files
    }

    /// A root, and the fragments that it reaches without passing through another root.
    fn owned(
        &self,
        program: &dyn Program,
        root: &Arc<File>,
        inputs: &mut BTreeSet<Input>,
    ) -> FxHashSet<FileId> {
        let mut owned = FxHashSet::from_iter([root.id]);
        let (mut seen, mut pending) = (owned.clone(), vec![root.clone()]);
        while let Some(file) = pending.pop() {
            for id in file.includes.iter().filter_map(|(_, included)| *included) {
                if seen.insert(id) && !is_root(program, &self.closure(program, id), inputs) {
                    owned.insert(id);
                    pending.push(self.file(program, id));
                }
            }
        }
        owned
    }

    fn evaluate(&self, files: &[Arc<File>], owned: &FxHashSet<FileId>) -> Derivation {
        let indexes: FxHashMap<_, _> = files.iter().map(|file| file.id).zip(0..).collect();
        let sources: Vec<_> = (files.iter())
            .map(|file| Source {
                path: &file.path,
                statements: &file.statements,
                includes: (file.includes.iter())
                    .filter_map(|(path, included)| Some((path.as_str(), indexes[&(*included)?])))
                    .collect(),
                wants_anonymous: self.rules.takes_anonymous(&file.path),
                is_owned: owned.contains(&file.id),
            })
            .collect();
        let mut evaluator = Evaluator::new(&sources);
        let mut declarations = vec![Vec::new(); files.len()];
        let mut anonymous = FxHashSet::default();
        for made in evaluator.run() {
            let bases = evaluator.parents(made.record).map(named_type).collect();
            let own = Declaration {
                name: match made.name.is_empty() {
                    true => evaluator.fields(made.record).strings("Name").pop().unwrap_or_default(),
                    false => made.name,
                },
                container: Name::default(),
                kind: Kind::Record,
                flags: Flags::DEFINITION,
                position: made.site.position,
                span: made.site.def.span,
                detail: Some(Box::new(Detail { bases, ..Default::default() })),
            };
            let path = &files[made.source].path;
            let values = self.rules.values(path, &own, &mut evaluator.fields(made.record));
            // A record with no name is declared only for its values, and once for its whole `defm`.
            let is_declared = match made.is_anonymous {
                true => {
                    !values.is_empty()
                        && anonymous.insert((made.source, own.position, own.name.clone()))
                }
                false => !made.site.def.is_literal,
            };
            declarations[made.source].extend(is_declared.then_some(own));
            declarations[made.source].extend(values);
        }
        let records = files.iter().zip(declarations).filter(|(_, found)| !found.is_empty());
        let records = records.map(|(file, mut declarations)| {
            declarations.sort_by_key(|declaration: &Declaration| declaration.position);
            DerivedRecord {
                subject: file.id,
                declarations,
                functions: Vec::new(),
                imports: Vec::new(),
            }
        });
        Derivation { records: records.collect(), inputs: Vec::new(), note: evaluator.note() }
    }
}

fn is_class(declaration: &Declaration) -> bool {
    matches!(declaration.kind, Kind::Class | Kind::Multiclass)
}

/// Whether the first of these files, which includes the others, is a root.
///
/// No includer can supply a class that the tree lacks, so such a class does not make a fragment.
fn is_root(program: &dyn Program, files: &[Arc<File>], inputs: &mut BTreeSet<Input>) -> bool {
    let defined: FxHashSet<_> = files.iter().flat_map(|file| &file.classes).collect();
    let mut missing =
        files.iter().flat_map(|file| &file.parents).filter(|name| !defined.contains(name));
    !missing.any(|name| {
        inputs.insert(Input::Declared(name.clone()));
        program.declarers(name).defining.iter().map(FileId).any(|file| {
            let source = program.file(file);
            source.language == Language::TableGen
                && source.derived.is_none()
                && program.declarations(file, name).iter().any(|found| is_class(found))
        })
    })
}
