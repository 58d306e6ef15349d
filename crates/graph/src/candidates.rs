//! Says which files can hold the edges of a symbol, from the postings of names alone.
//!
//! A file can involve a symbol without spelling its name: through a macro that does, through an
//! initialiser list that names no fields, or through an object of the symbol's class.

use std::sync::Arc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use symtrail_api::{Budget, Error, Result};
use symtrail_documents::keys::Usage;
use symtrail_facts::{
    Declaration, FileId, Flags, Kind, Language, Name, Program, Qualities, Root, Type,
};
use symtrail_resolve_cxx::edges::{Focus, Part, may_be_pasted};
use symtrail_snapshot::{File, Snapshot};

use crate::model::Node;
use crate::reading::is_native;

/// With more classes and typedefs than this leading to a class, every file may use it.
const MAX_TYPES: usize = 400;

/// The edges of a symbol that are sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The calls that do not spell it, and the stores of it or from it.
    Uses,
    /// The calls of a method that may run an overrider.
    VirtualCalls,
    /// The stores into it.
    Stores,
}

/// An owned [`Focus`].
#[derive(Clone)]
pub enum Reading {
    All,
    Names { names: Arc<FxHashSet<Name>>, positional: bool },
    Operator(Name),
}

impl Reading {
    pub fn focus(&self) -> Focus<'_> {
        match self {
            Reading::All => Focus::All,
            Reading::Names { names, positional } => Focus::Names { names, positional: *positional },
            Reading::Operator(name) => Focus::Operator(name),
        }
    }
}

pub struct Finder<'v> {
    pub snapshot: &'v Snapshot,
    pub budget: &'v Budget,
}

impl<'v> Finder<'v> {
    /// The files to read for the edges of some symbols of one name, in order of path.
    pub fn files(
        &self,
        nodes: &[Node],
        part: Part,
        direction: Direction,
    ) -> Result<Vec<(File<'v>, Reading)>> {
        let (snapshot, name) = (self.snapshot, nodes[0].name());
        let mut names = FxHashSet::from_iter([name.clone()]);
        if !nodes.iter().any(|it| crate::is_c_family(it.language())) {
            let reading = Reading::Names { names: Arc::new(names), positional: false };
            let mut files =
                snapshot.sorted(&(snapshot.using(name, Usage::CALL)? & snapshot.files()))?;
            files.retain(|it| {
                direction == Direction::VirtualCalls && !is_native(it.header.language)
            });
            return Ok(files.into_iter().map(|file| (file, reading.clone())).collect());
        }
        let has = |test: fn(Kind) -> bool| nodes.iter().any(|it| test(it.kind()));
        let is_inside = matches!(
            (part, direction),
            (Part::Parameter(_), Direction::Uses) | (Part::Result, Direction::Stores)
        );
        let usage = match (part, direction) {
            _ if is_inside => Usage::DEFINED,
            (Part::Whole, Direction::Stores) => Usage::USE | Usage::WRITE | Usage::DEFINED,
            (Part::Whole, Direction::Uses) if !has(|it| !it.is_callable()) => Usage::USE,
            _ => Usage::USE | Usage::CALL,
        };
        let mut files = snapshot.using(name, usage)?;
        let (mut unnamed, mut unnamed_reading) = (RoaringBitmap::new(), Reading::All);
        let mut whole = RoaringBitmap::new();
        if !is_inside {
            let is_c = |it: &Node| {
                it.kind() == Kind::Function
                    && it
                        .declared()
                        .is_some_and(|it| it.declaration.flags.contains(Flags::C_LINKAGE))
            };
            let skips_calls = usage == Usage::USE && nodes.iter().all(is_c);
            files |= self.through_macros(name, skips_calls, &mut names)?;
            if direction != Direction::Stores || part != Part::Whole {
                (unnamed, unnamed_reading) = self.implicit_users(nodes)?;
            }
            if may_be_pasted(name) {
                let program = snapshot.program();
                whole.extend(nodes.iter().map(|it| {
                    let file = it.symbol.resolution.target.file;
                    program.file(file).derived.map_or(file, |it| it.origin).0
                }));
            }
        }
        let positional =
            (part, direction) == (Part::Whole, Direction::Stores) && has(|it| it == Kind::Field);
        if positional {
            let records = nodes.iter().filter_map(|it| it.container().map(Name::from)).collect();
            files |= self.users_of_types(records, Reach::Lists, &mut names)?;
        }
        let by_name = Reading::Names { names: Arc::new(names), positional };
        if matches!(unnamed_reading, Reading::All) {
            whole |= std::mem::take(&mut unnamed);
        }
        let mut readings = Vec::new();
        for file in snapshot.sorted(&((&files | &unnamed | &whole) & snapshot.files()))? {
            let id = file.id.0;
            // A file that both spells an operator and uses it is simplest to read whole.
            let reading = match (files.contains(id), unnamed.contains(id)) {
                _ if whole.contains(id) => Reading::All,
                (true, true) => Reading::All,
                (true, false) => by_name.clone(),
                (false, _) => unnamed_reading.clone(),
            };
            readings.extend(is_native(file.header.language).then_some((file, reading)));
        }
        Ok(readings)
    }

    /// The files that may call constructors, destructors or operators, and how to read them.
    fn implicit_users(&self, nodes: &[Node]) -> Result<(RoaringBitmap, Reading)> {
        let name = nodes[0].name();
        let sign = name.strip_prefix("operator").filter(|it| {
            !it.is_empty() && !it.starts_with(|it: char| it.is_alphanumeric() || it == '_')
        });
        let is_loop = matches!(name.as_str(), "begin" | "end");
        let is_made = |it: &Node| it.is_constructor() || it.kind().is_record();
        let (reach, reading) = match sign {
            Some(sign) if sign.starts_with(' ') => (Reach::Values, Reading::All),
            Some(_) => (Reach::Values, Reading::Operator(name.clone())),
            None if is_loop => (Reach::Values, Reading::Operator("operator++".into())),
            None if name.starts_with('~') => (Reach::Destroyed, Reading::All),
            None if nodes.iter().any(is_made) => (Reach::Constructed, Reading::All),
            None => return Ok((RoaringBitmap::new(), Reading::All)),
        };
        let mut types = Vec::new();
        for node in nodes {
            match node.kind() {
                Kind::Method => types.extend(node.container().map(Name::from)),
                kind if kind.is_record() => types.push(name.clone()),
                Kind::Function if !is_loop => {
                    let detail = node.declared().and_then(|it| it.declaration.detail.clone());
                    let parameters = detail.and_then(|it| it.parameters).unwrap_or_default();
                    let written = parameters.into_iter().filter_map(|it| it.ty);
                    let named =
                        written.filter(|it| !matches!(it.root, Root::Builtin | Root::Parameter));
                    types.extend(named.filter_map(|mut it| Some(it.path.pop()?.name)));
                }
                _ => {}
            }
        }
        Ok((self.users_of_types(types, reach, &mut FxHashSet::default())?, reading))
    }

    /// The files that can have an object of some types: those that name one, or name something that
    /// is declared with one. The macros that name a type are added to `macros`.
    fn users_of_types(
        &self,
        mut open: Vec<Name>,
        reach: Reach,
        macros: &mut FxHashSet<Name>,
    ) -> Result<RoaringBitmap> {
        let program = self.snapshot.program();
        let mut types: FxHashSet<Name> = open.iter().cloned().collect();
        let (mut files, mut names) = (RoaringBitmap::new(), FxHashSet::default());
        while !open.is_empty() {
            if types.len() > MAX_TYPES {
                return Ok(self.snapshot.files().clone());
            }
            let mut naming = RoaringBitmap::new();
            for name in open.drain(..) {
                naming |= &*program.mentioning(&name);
                files |= self.through_macros(&name, false, macros)?;
            }
            for file in naming.iter().map(FileId).filter(|&it| is_native(program.file(it).language))
            {
                self.check()?;
                let is_cxx = program.file(file).language == Language::Cxx;
                for declaration in program.outline(file) {
                    let (ty, is_named) = leads_to(&declaration, &types, reach);
                    let is_cxx = is_cxx || !declaration.flags.contains(Flags::C_LINKAGE);
                    if is_named && (is_cxx || reach != Reach::Lists) {
                        names.insert(declaration.name.clone());
                    }
                    if let Some(ty) = ty.map(Name::from).filter(|it| types.insert(it.clone())) {
                        open.push(ty);
                    }
                }
            }
            files |= naming;
        }
        for name in names {
            self.check()?;
            files |= &*program.mentioning(&name);
        }
        Ok(files)
    }

    /// The files that use a macro which leads to a name. Those macros are added to `names`. With
    /// `skips_calls`, a plain call of the name does not count.
    pub fn through_macros(
        &self,
        name: &Name,
        skips_calls: bool,
        names: &mut FxHashSet<Name>,
    ) -> Result<RoaringBitmap> {
        let (snapshot, program) = (self.snapshot, self.snapshot.program());
        let (mut open, mut files) = (vec![(name.clone(), skips_calls)], RoaringBitmap::new());
        while let Some((name, skips_calls)) = open.pop() {
            let usage =
                if skips_calls { Usage::USE } else { Usage::USE | Usage::CALL | Usage::WRITE };
            let without = snapshot.files() - snapshot.using(&name, usage)?;
            for file in (&*program.mentioning(&name) - without).iter().map(FileId) {
                self.check()?;
                if !is_native(program.file(file).language) {
                    continue;
                }
                for found in macros_naming(&program.text(file), &name, skips_calls) {
                    if names.insert(found.into()) {
                        files |= snapshot.using(found, Usage::USE | Usage::CALL)?;
                        open.push((found.into(), false));
                    }
                }
            }
        }
        Ok(files)
    }

    fn check(&self) -> Result<()> {
        if self.budget.is_spent() { Err(Error::TimedOut) } else { Ok(()) }
    }
}

/// What the sought code does with an object, which says through which declarations it can get one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// It applies an operator to the object, which it may get through a pointer.
    Values,
    /// It makes the object, perhaps as a field of another.
    Constructed,
    /// It destroys the object, perhaps through a pointer or as a field of another.
    Destroyed,
    /// It fills the object from an initialiser list.
    Lists,
}

/// Returns another type that a declaration leads to some types from, and whether code that spells
/// the declared name can get an object of them.
fn leads_to<'d>(
    declaration: &'d Declaration,
    types: &FxHashSet<Name>,
    reach: Reach,
) -> (Option<&'d str>, bool) {
    fn is_object(ty: &Type) -> bool {
        ty.indirections == u8::from(ty.qualities.contains(Qualities::ARRAY))
    }
    /// Whether a type is one of them, or a template that holds one, as `vector<T>` does. An object
    /// can be used, but not made, through a pointer or a nested type such as `T::iterator`.
    fn leads(ty: &Type, types: &FxHashSet<Name>, is_use: bool) -> bool {
        let first = if is_use { 0 } else { ty.path.len().saturating_sub(1) };
        let mut arguments = ty.path.iter().flat_map(|it| &it.arguments);
        (is_use || is_object(ty))
            && (ty.path[first..].iter().any(|it| types.contains(&it.name))
                || arguments.any(|it| leads(it, types, is_use)))
    }
    let Some(detail) = &declaration.detail else { return (None, false) };
    let is_use = matches!(reach, Reach::Values | Reach::Destroyed);
    let counts = |ty: &Type| leads(ty, types, is_use);
    let own = detail.ty.as_ref().filter(|ty| counts(ty));
    let parameters = detail.parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
    // Nothing is made to be passed as a `T &`.
    let is_made = |ty: &&Type| {
        let is_reference = ty.qualities.contains(Qualities::REFERENCE);
        is_use || !is_reference || ty.qualities.intersects(Qualities::CONST | Qualities::TEMPORARY)
    };
    let is_named = own.is_some() || parameters.filter(is_made).any(counts);
    let is_part = |ty: &Type| is_object(ty) && !ty.qualities.contains(Qualities::REFERENCE);
    match declaration.kind {
        Kind::Typedef => (own.map(|_| declaration.name.as_str()), false),
        kind if kind.is_record() => {
            (detail.bases.iter().any(counts).then_some(&declaration.name), false)
        }
        Kind::Field if reach != Reach::Values && own.is_some_and(is_part) => {
            (declaration.container.rsplit("::").next().filter(|it| !it.is_empty()), true)
        }
        _ => (None, is_named),
    }
}

/// The macros in a text whose bodies spell a name. Searching the text is much faster than parsing.
fn macros_naming<'t>(text: &'t str, name: &str, skips_calls: bool) -> Vec<&'t str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut found, mut done) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), name) {
        if at < done {
            continue;
        }
        let is_end = |&end: &usize| !text[..end].trim_end_matches([' ', '\t']).ends_with('\\');
        let bytes = text.as_bytes();
        let start = memchr::memrchr_iter(b'\n', &bytes[..at]).find(is_end).map_or(0, |end| end + 1);
        let mut ends = memchr::memchr_iter(b'\n', &bytes[at..]).map(|end| at + end);
        done = ends.find(is_end).unwrap_or(text.len());
        let directive = text[start..done].trim_start().strip_prefix('#').map(str::trim_start);
        let Some(definition) = directive.and_then(|it| it.strip_prefix("define")) else { continue };
        let definition = definition.trim_start();
        let (own, rest) = definition.split_at(definition.find(|it| !is_word(it)).unwrap_or(0));
        let (parameters, body) =
            rest.strip_prefix('(').and_then(|it| it.split_once(')')).unwrap_or(("", rest));
        let is_parameter = parameters.split(|it| !is_word(it)).any(|it| it == name);
        let mut uses =
            body.match_indices(name).map(|(at, _)| (&body[..at], &body[at + name.len()..]));
        let counts = |(before, after): (&str, &str)| {
            let is_whole = !before.ends_with(is_word) && !after.starts_with(is_word);
            is_whole && !(skips_calls && after.trim_start().starts_with('('))
        };
        if !is_parameter && !own.is_empty() && uses.any(counts) {
            found.push(own);
        }
    }
    found
}
