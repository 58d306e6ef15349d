//! What a user's target stands for: a name, a qualified name, a place, or something pasted.

use std::sync::OnceLock;

use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_documents::keys::LONGEST_WORD;
use symtrail_facts::text::Position;
use symtrail_facts::{
    Binding, Declared, FileId, Kind, Language, Name, Program, Resolution, Role, SourceFile,
    function_at,
};
use symtrail_query::pasted::{self, PastedPlace};
use symtrail_semantics::{OpenFile, Opened};
use symtrail_snapshot::{File, Snapshot, View};

use crate::declared::Candidate;

/// The symbols of one name that a target means in one snapshot.
#[derive(Clone)]
pub struct Selection<'a> {
    /// The project whose files are searched for it.
    pub snapshot: &'a Snapshot,
    /// The project that defines it, if it is one symbol. `snapshot` is that one, or uses it.
    pub owner: &'a Snapshot,
    /// Unqualified, as its declarations have it.
    pub name: Name,
    /// How the place that selected it spells it, with its qualifiers.
    pub(crate) spelled_at: Option<Name>,
    pub(super) choice: Choice,
    /// Whether it was written as `struct name`, or with `union`, `class` or `enum`.
    pub(super) is_tag: bool,
    /// Whether it stands for a place whose name was not resolved, so that each symbol is a guess.
    pub(super) is_unresolved: bool,
    /// Whether it stands for a call in C, which never means a struct, union or enum.
    pub(super) is_never_tag: bool,
    /// If it is set, only the declarations in these files and derived records count.
    pub(super) declarers: Option<RoaringBitmap>,
    pub(super) candidates: OnceLock<Vec<Candidate<'a>>>,
    pub(super) used_candidates: OnceLock<Vec<Candidate<'a>>>,
}

#[derive(Clone)]
pub(super) enum Choice {
    /// All that are spelled so.
    Spelled,
    /// Those whose qualified name is this or ends with it. A leading `::` asks for all of it.
    Qualified(String),
    /// One, with its declaration unless it is local.
    One(Box<Resolution>, Option<Declared>),
}

/// At most one selection for each project. That of a place is in the project that defines its
/// symbol, which need not be in scope: see [`crate::in_each_project`].
pub fn select<'a>(view: &'a View, target: &str) -> Result<Vec<Selection<'a>>> {
    let mut selections = select_in_scope(view, target)?;
    crate::across::add_libraries(view, &mut selections)?;
    Ok(selections)
}

fn select_in_scope<'a>(view: &'a View, target: &str) -> Result<Vec<Selection<'a>>> {
    let target = target.trim();
    if target.is_empty() || target.len() > symtrail_query::MAX_LENGTH {
        let most = symtrail_query::MAX_LENGTH;
        return Err(Error::BadRequest(format!("a target has from 1 to {most} bytes")));
    }
    if let Some(place) = Selection::written_place(target)
        && let Some(file) = view.find_file(&place.path)?
    {
        return Ok(at_place(&file, &place)?.into_iter().collect());
    }
    if let Some(("struct" | "union" | "class" | "enum", written)) = target.split_once(' ')
        && written.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | ':'))
    {
        let name = written.rsplit(':').next().unwrap_or(written);
        let tags = named(view, name)?.into_iter().map(|it| Selection {
            is_tag: true,
            ..Selection::new(it.snapshot, name, Choice::Qualified(written.to_owned()))
        });
        return Ok(tags.collect());
    }
    let Some(pasted) = pasted::parse(target) else {
        return match symtrail_backtrace::function(target).filter(|_| !target.contains("operator")) {
            Some(function) => by_signature(view, &function),
            None => named(view, target),
        };
    };
    let demangled = |name: String| symtrail_backtrace::function(&name).map_or(name, |it| it.name);
    let pasted = pasted::Pasted { function: pasted.function.map(demangled), ..pasted };
    let file = pasted.place.as_ref().map(|place| fitting_file(view, place)).transpose()?.flatten();
    match (pasted.function, pasted.place, file) {
        (Some(function), place, file) => {
            // The frame's file tells static functions of one name apart.
            let framed = file.zip(place).map(|(file, place)| around(&file.open()?, place.line));
            let framed = framed.transpose()?.flatten().filter(|it| function.ends_with(&*it.name));
            framed.map_or_else(|| named(view, &function), |it| Ok(vec![it]))
        }
        (None, Some(place), Some(file)) => Ok(at_place(&file, &place)?.into_iter().collect()),
        (None, place, _) => Err(view.no_path(place.as_ref().map_or(target, |place| &place.path))),
    }
}

/// The overload that a mangled name or a signature means, or all of them if that is not clear.
fn by_signature<'a>(
    view: &'a View,
    function: &symtrail_backtrace::Function,
) -> Result<Vec<Selection<'a>>> {
    let narrowed = |selection: Selection<'a>| {
        let mut fits = Vec::new();
        for symbol in selection.each()? {
            let fit = symbol.best()?.and_then(|best| best.signature_fit(function));
            fits.extend(fit.map(|fit| (fit, symbol)));
        }
        let mut best = itertools::Itertools::max_set_by_key(fits.into_iter(), |(fit, _)| *fit);
        Ok(best.pop().filter(|_| best.is_empty()).map_or(selection, |(_, symbol)| symbol))
    };
    named(view, &function.name)?.into_iter().map(narrowed).collect()
}

fn fitting_file<'a>(view: &'a View, place: &PastedPlace) -> Result<Option<File<'a>>> {
    let mut files = Vec::new();
    for snapshot in view.snapshots() {
        for &id in snapshot.files_named(place.base_name()).iter() {
            files.push(snapshot.document(id)?);
        }
    }
    let rank = |file: &File| (std::cmp::Reverse(place.fit(file.path())), file.header.category);
    Ok(files.into_iter().min_by_key(rank))
}

fn named<'a>(view: &'a View, written: &str) -> Result<Vec<Selection<'a>>> {
    let written =
        written.strip_suffix("()").filter(|it| !it.ends_with("operator")).unwrap_or(written);
    // `inode->i_size`, where the variable is named after its type.
    let written =
        &if written.contains("operator") { written.into() } else { written.replace("->", "::") };
    let after = |separator: &str| written.rfind(separator).map(|at| at + separator.len());
    let tail =
        after("::").or_else(|| after(".")).map(|at| &written[at..]).filter(|it| !it.is_empty());
    if tail.unwrap_or(written).len() > LONGEST_WORD {
        return Err(Error::BadRequest(format!("a name has at most {LONGEST_WORD} bytes")));
    }
    let selections = view.snapshots().iter().map(|snapshot| {
        // Assembly, IR and device trees have dots within names.
        let is_whole = || {
            !snapshot.mentioning(written).is_empty()
                || (!written.contains("::") && !snapshot.declarers(written).all.is_empty())
        };
        match tail.filter(|_| !is_whole()) {
            Some(name) => Selection::new(snapshot, name, Choice::Qualified(written.to_owned())),
            None => Selection::new(snapshot, written, Choice::Spelled),
        }
    });
    selections.map(Selection::or_by_rule).collect()
}

fn at_place<'a>(file: &File<'a>, place: &PastedPlace) -> Result<Option<Selection<'a>>> {
    let opened = file.open()?;
    let (lines, path) = (opened.text.line_index(), file.path());
    let Some(line) = lines.line(place.line).filter(|_| place.line <= lines.count()) else {
        let problem = format!("{path} has {} lines, and no line {}", lines.count(), place.line);
        return Err(Error::BadRequest(problem));
    };
    let Some(column) = place.column else { return defined_on(&opened, place.line) };
    let Some(offset) = lines.offset(Position { line: place.line, column }) else {
        let (number, length) = (place.line, line.range().len());
        let problem = format!("line {number} of {path} has {length} bytes, and no column {column}");
        return Err(Error::BadRequest(problem));
    };
    if let Some(index) = opened.analysis.occurrence_at(offset) {
        let spelled = symtrail_semantics::naming::written(
            &opened.text,
            opened.analysis.occurrences[index].span,
        );
        return Ok(Some(Selection {
            spelled_at: spelled.map(Name::from),
            ..Selection::at(&opened, index)
        }));
    }
    // An operator or a destructor is declared without a name in code.
    let is_here = |it: &Declared| {
        let start = it.declaration.position.column;
        (start..start + it.declaration.name.len() as u32).contains(&column)
    };
    let declared = declared_on(&opened, place.line).into_iter().find(is_here);
    Ok(declared.and_then(|declared| Selection::declared_by(file.snapshot, declared)))
}

/// What a line declares outside function bodies, its own definitions first.
fn declared_on(opened: &Opened, line: u32) -> Vec<Declared> {
    let own = opened.analysis.declarations.iter().filter(|it| it.position.line == line);
    let own = own.map(|it| Declared { file: opened.file.id, declaration: it.clone().into() });
    let made = opened.file.made().into_iter().filter(|it| it.declaration.position.line == line);
    let mut declared: Vec<Declared> = own.chain(made).collect();
    declared.sort_by_key(|it| it.declaration.role());
    declared
}

/// What a line defines; failing that, as for a line of a stack trace, the function around it.
fn defined_on<'a>(opened: &Opened<'a>, line: u32) -> Result<Option<Selection<'a>>> {
    let snapshot = opened.file.snapshot;
    let mut declared = declared_on(opened, line);
    // A macro may make several names, of which the function that has the body is the one meant.
    let has_body = |it: &Declared| opened.functions.iter().any(|f| f.name == it.declaration.name);
    declared.sort_by_key(|it| it.file != opened.file.id && !has_body(it));
    if let Some(found) = declared.into_iter().find_map(|it| Selection::declared_by(snapshot, it)) {
        return Ok(Some(found));
    }
    let span = opened.text.line_index().line(line).unwrap_or_default();
    let mut occurrences = opened.analysis.occurrences.iter();
    match occurrences.position(|it| it.role == Role::Definition && span.contains(it.span.start)) {
        Some(index) => Ok(Some(Selection::at(opened, index))),
        None => around(opened, line),
    }
}

fn around<'a>(opened: &Opened<'a>, line: u32) -> Result<Option<Selection<'a>>> {
    let span = opened.text.line_index().line(line);
    let offset = span.map(|span| span.start.max(span.end.saturating_sub(1)));
    offset.map_or(Ok(None), |offset| Selection::function_at(&opened.file, offset))
}

impl<'a> Selection<'a> {
    /// Reads `PATH:LINE` or `PATH:LINE:COLUMN`, whatever characters the path has.
    pub fn written_place(target: &str) -> Option<PastedPlace> {
        let split =
            |text| str::rsplit_once(text, ':').and_then(|(a, b)| Some((a, b.parse().ok()?)));
        let (rest, last) = split(target)?;
        let (path, line, column) =
            split(rest).map_or((rest, last, None), |it| (it.0, it.1, Some(last)));
        Some(PastedPlace { path: path.to_owned(), line, column })
    }

    /// All the symbols of one project that are spelled so.
    pub fn spelled(snapshot: &'a Snapshot, name: &str) -> Selection<'a> {
        Selection::new(snapshot, name, Choice::Spelled)
    }

    /// Leaves out all declarations but those in some files and derived records.
    pub fn declared_in(self, declarers: RoaringBitmap) -> Selection<'a> {
        Selection { declarers: Some(declarers), candidates: OnceLock::new(), ..self }
    }

    pub(super) fn new(snapshot: &'a Snapshot, name: &str, choice: Choice) -> Selection<'a> {
        let (name, candidates, used_candidates) = (name.into(), OnceLock::new(), OnceLock::new());
        Selection {
            snapshot,
            owner: snapshot,
            name,
            spelled_at: None,
            is_tag: false,
            choice,
            is_unresolved: false,
            is_never_tag: false,
            declarers: None,
            candidates,
            used_candidates,
        }
    }

    /// The symbol that an occurrence means; if that is unknown, all that are spelled like it.
    pub fn at(opened: &Opened<'a>, index: usize) -> Selection<'a> {
        let (snapshot, name) = (opened.file.snapshot, opened.name(index));
        let is_local = matches!(opened.analysis.occurrences[index].binding, Binding::Local(_));
        match opened.resolve(&[index]).pop().and_then(|meaning| meaning.resolution) {
            Some(resolution) if is_local && resolution.target.file == opened.file.id => {
                Selection::new(snapshot, name, Choice::One(resolution.into(), None))
            }
            Some(resolution) => Selection::resolved(snapshot, name, resolution),
            None => Selection {
                is_unresolved: true,
                is_never_tag: is_call_in_c(opened, index),
                ..Selection::new(snapshot, name, Choice::Spelled)
            },
        }
    }

    /// The symbol to which a spelling has been resolved.
    pub fn resolved(
        snapshot: &'a Snapshot,
        spelling: &str,
        mut resolution: Resolution,
    ) -> Selection<'a> {
        let file = resolution.target.file;
        let (user, snapshot) = (snapshot, snapshot.holder_of(file));
        resolution.alternatives.retain(|it| std::ptr::eq(user.holder_of(it.file), snapshot));
        let is_target = |it: &std::sync::Arc<symtrail_facts::Declaration>| {
            it.position == resolution.target.position && !symtrail_rules::is_value(it)
        };
        let find = |name: &str| snapshot.declarations(file, name).into_iter().find(is_target);
        let declaration = find(spelling).or_else(|| {
            let there = snapshot.outline(file).into_iter().filter(is_target);
            there.min_by_key(|it| !resolution.symbol.ends_with(it.name.as_str()))
        });
        let name = declaration.as_ref().map_or(spelling.into(), |it| it.name.clone());
        let declared = declaration.map(|declaration| Declared { file, declaration });
        Selection::new(snapshot, &name, Choice::One(resolution.into(), declared))
    }

    pub fn declared_by(snapshot: &'a Snapshot, declared: Declared) -> Option<Selection<'a>> {
        let snapshot = snapshot.holder_of(declared.file);
        let (resolution, name) = (snapshot.identify(&declared)?, declared.declaration.name.clone());
        // The prototype of another project's function stands for that function.
        if !std::ptr::eq(snapshot.holder_of(resolution.target.file), snapshot) {
            return Some(Selection::resolved(snapshot, &name, resolution));
        }
        Some(Selection::new(snapshot, &name, Choice::One(resolution.into(), Some(declared))))
    }

    /// The outermost function around an offset.
    pub fn function_at(file: &File<'a>, offset: u32) -> Result<Option<Selection<'a>>> {
        let (snapshot, functions) = (file.snapshot, file.functions()?);
        let Some(function) = function_at(&functions, offset) else { return Ok(None) };
        let derived = snapshot.derived_in(file.id);
        let mut namesakes = [file.id].into_iter().chain(derived.iter().copied()).flat_map(|file| {
            let declarations = snapshot.declarations(file, &function.name).into_iter();
            declarations.map(move |declaration| Declared { file, declaration })
        });
        let is_it = |it: &Declared| {
            it.declaration.role() == Role::Definition && it.declaration.span.contains(function.at)
        };
        Ok(namesakes.find(is_it).and_then(|declared| Selection::declared_by(snapshot, declared)))
    }

    /// Whether it is every symbol of its name.
    pub fn is_plain(&self) -> bool {
        matches!(self.choice, Choice::Spelled)
    }

    /// The one symbol of a place.
    pub fn resolution(&self) -> Option<&Resolution> {
        match &self.choice {
            Choice::One(resolution, _) => Some(resolution),
            _ => None,
        }
    }

    /// The only file that can name it, if it is local.
    pub(super) fn home(&self) -> Option<FileId> {
        match &self.choice {
            Choice::One(resolution, None) if resolution.kind.is_local() => {
                Some(resolution.target.file)
            }
            _ => None,
        }
    }

    /// Whether a symbol of its name is one of those selected.
    pub fn holds(&self, resolution: &Resolution) -> bool {
        match &self.choice {
            Choice::Spelled => true,
            // Unrelated projects may each have a symbol of one name.
            Choice::One(own, _) => {
                own.id == resolution.id
                    && self.snapshot.holder_of(resolution.target.file).project == self.owner.project
            }
            Choice::Qualified(written) => {
                let parts = |name| str::rsplit(name, [':', '.']).filter(|part| !part.is_empty());
                let (mut symbol, mut wanted) =
                    (parts(&resolution.symbol), parts(written).peekable());
                let is_alike =
                    std::iter::from_fn(|| Some((*wanted.peek()?, symbol.next()?, wanted.next())))
                        .all(|(part, own, _)| part == own);
                !resolution.kind.is_local()
                    && (!self.is_tag || is_tag(resolution.kind))
                    && is_alike
                    && (!written.starts_with("::") || symbol.next().is_none())
                    && (wanted.peek().is_none()
                        || lies_in(&self.snapshot.file(resolution.target.file), wanted))
            }
        }
    }
}

pub(super) fn is_call_in_c(opened: &Opened, index: usize) -> bool {
    opened.file.header.language == Language::C
        && !opened.analysis.is_cxx
        && opened.analysis.occurrences[index].role == symtrail_facts::Role::Call
}

pub(super) fn is_tag(kind: Kind) -> bool {
    kind.is_record() || kind == Kind::Enum
}

/// Whether a file's path names some modules, innermost first. It may name more, since a package
/// offers what its files define, and a crate's name may have a prefix that its directory lacks.
fn lies_in<'a>(file: &SourceFile, modules: impl Iterator<Item = &'a str>) -> bool {
    use Language::{Go, JavaScript, Lua, Python, Rust, Tsx, TypeScript};
    let stem = file.path.rsplit_once('.').map_or(&*file.path, |(stem, _)| stem).replace('-', "_");
    let mut names = stem.rsplit(['/', '.']);
    let is_called = |module: &str, name: &str| {
        let prefix = module.strip_suffix(name);
        prefix.is_some_and(|it| it.is_empty() || (file.language == Rust && it.ends_with('_')))
    };
    matches!(file.language, Go | JavaScript | Lua | Python | Rust | Tsx | TypeScript)
        && (modules.filter(|module| !matches!(*module, "crate" | "self" | "super")))
            .all(|module| names.any(|name| is_called(module, name)))
}
