//! Writes tags files and SCIP indexes.

use std::io::Write;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use symtrail_api::{Error, Result};
use symtrail_exchange::ctags::{self, Tags};
use symtrail_exchange::scip::{self, Mark};
use symtrail_facts::{Resolution, Role};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::parallel::for_each_in_order;
use symtrail_snapshot::{File, Snapshot, View};
use symtrail_store::Part;

#[derive(Debug, Default)]
pub struct Exported {
    pub files: usize,
    /// Tags, or occurrences.
    pub names: usize,
    /// The paths that the format cannot hold.
    pub left_out: Vec<String>,
}

/// Reads a snapshot's text files on several threads, and takes the results in order of path.
fn each_file<'a, T: Send>(
    snapshot: &'a Snapshot,
    read: impl Fn(&File<'a>) -> Result<T> + Sync,
    mut take: impl FnMut(&File, T) -> Result<()>,
) -> Result<()> {
    let mut files = snapshot.sorted(snapshot.files())?;
    files.retain(|file| file.header.has_text);
    snapshot
        .reader
        .prefetch(&files.iter().map(|it| it.id.0).collect::<Vec<_>>(), &[Part::Facts])?;
    let mut outcome = Ok(());
    for_each_in_order(
        &files,
        |file| (file, read(file)),
        |(file, found)| {
            outcome = found.and_then(|found| take(file, found));
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    );
    outcome.and_then(|()| snapshot.check())
}

/// `prefix` gives what a project's paths start with.
pub fn export_tags(
    view: &View,
    prefix: impl Fn(&Snapshot) -> String,
    with_declarations: bool,
    out: &mut dyn Write,
) -> Result<Exported> {
    let (mut tags, mut exported) = (Tags::default(), Exported::default());
    for snapshot in view.snapshots() {
        let prefix = prefix(snapshot);
        let read = |file: &File| {
            let mut all = file.outline()?;
            all.extend(file.made().iter().map(|it| (*it.declaration).clone()));
            all.retain(|it| with_declarations || it.role() == Role::Definition);
            Ok(all)
        };
        each_file(snapshot, read, |file, declarations| {
            let (path, separator) =
                (prefix.clone() + file.path(), file.header.language.separator());
            if !ctags::can_hold(&path) {
                exported.left_out.push(path);
            } else if !declarations.is_empty() {
                exported.files += 1;
                declarations.iter().for_each(|it| tags.add(&path, it, Some(separator)));
            }
            Ok(())
        })?;
    }
    Ok(Exported { names: tags.write(out).map_err(Error::Output)?, ..exported })
}

/// The format cannot mark a guess, so guesses are written only if they are asked for.
pub fn export_scip(
    snapshot: &Snapshot,
    root_uri: &str,
    with_guesses: bool,
    out: &mut dyn Write,
) -> Result<Exported> {
    let version = env!("CARGO_PKG_VERSION");
    let mut writer = scip::Writer::new(out, root_uri, version).map_err(Error::Output)?;
    let mut exported = Exported::default();
    each_file(
        snapshot,
        |file| marks(file, with_guesses),
        |file, marks| {
            if marks.is_empty() {
                return Ok(());
            }
            exported.files += 1;
            exported.names += marks.len();
            writer.document(file.path(), file.header.language, &marks).map_err(Error::Output)
        },
    )?;
    Ok(exported)
}

fn marks(file: &File, with_guesses: bool) -> Result<Vec<Mark>> {
    let (opened, snapshot) = (file.open()?, file.snapshot);
    let mut locals = FxHashMap::default();
    let mut mark = |index: usize, role: Role, resolution: Resolution| {
        let separator = snapshot.header(resolution.target.file)?.language.separator();
        let path: Vec<&str> = resolution.symbol.split(separator).collect();
        let (Resolution { id, kind, .. }, next) = (&resolution, locals.len());
        let symbol = match kind.is_local() {
            true => format!("local {}", locals.entry(*id).or_insert(next)),
            false => scip::global_symbol(&snapshot.project, *id, &path, *kind),
        };
        let (position, length) = (opened.position(index), opened.name(index).len() as u32);
        let name = path.last().copied().unwrap_or_default().into();
        Result::<_>::Ok(Mark { position, length, symbol, name, kind: *kind, role })
    };
    let mut marks = Vec::new();
    for meaning in opened.resolve_all() {
        if let Some(it) = meaning.resolution.filter(|it| with_guesses || it.symbol_is_certain) {
            marks.push(mark(meaning.index, meaning.role, it)?);
        }
    }
    // A name that a macro pastes together is defined at a token that is spelled otherwise.
    for made in file.made() {
        let offset = opened.text.line_index().offset(made.declaration.position);
        let index = offset.and_then(|offset| opened.analysis.occurrence_at(offset));
        if let Some(index) = index.filter(|&it| opened.name(it) != made.declaration.name)
            && let Some(resolution) = snapshot.identify(&made)
        {
            marks.push(mark(index, made.declaration.role(), resolution)?);
        }
    }
    marks.sort_by_key(|mark| mark.position);
    Ok(marks)
}
