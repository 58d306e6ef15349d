//! The state of one question: the file that asks, what it sees, and what is known so far.
//!
//! Only what is the same for every asker is kept longer, in [`CxxResolver`].

use crate::identity::IdScheme;
use crate::overload_sets::OverloadSet;
use std::cell::{OnceCell, RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use symtrail_facts::text::{LineIndex, Position};
use symtrail_facts::{
    Declaration, Detail, ExpressionId, FileId, Flags, Import, Kind, Name, Program, Resolution,
    function_at,
};

use crate::frame::Frame;
use crate::includes::Node;
use crate::macros::Macro;
use crate::names::Choice;
use crate::scopes::{ScopeId, Scopes};
use crate::types::Ty;
use crate::view::View;
use crate::{CxxResolver, standard};

/// How many steps one name may take, and how many may be under way inside each other.
const MAX_STEPS: u32 = 20_000;
const MAX_DEPTH: u32 = 160;
/// How many steps pass between two looks at the clock.
const STEPS_BETWEEN_CHECKS: u32 = 64;
/// If this many included files open a name as one namespace, the rest are not read. Hundreds may.
const NAMESPACE_SAMPLE: usize = 16;

/// A declaration, and the scope in which a lookup has come upon it.
#[derive(Clone)]
pub struct Found {
    pub file: FileId,
    pub declaration: Arc<Declaration>,
    pub scope: ScopeId,
}

/// Identifies a declaration within one program.
pub type Key = (FileId, Position, Name);

pub type Declarations = Arc<[Arc<Declaration>]>;

impl Found {
    pub fn kind(&self) -> Kind {
        self.declaration.kind
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.declaration.flags.contains(flags)
    }

    pub fn detail(&self) -> &Detail {
        detail(&self.declaration)
    }

    /// The name is part of the key, since a macro may make several names at one place.
    pub fn key(&self) -> Key {
        (self.file, self.declaration.position, self.declaration.name.clone())
    }

    pub fn is_tag(&self) -> bool {
        self.kind().is_record() || self.kind() == Kind::Enum
    }
}

pub fn detail(declaration: &Declaration) -> &Detail {
    static NONE: std::sync::LazyLock<Detail> = std::sync::LazyLock::new(Detail::default);
    declaration.detail.as_deref().unwrap_or(&NONE)
}

#[derive(Default)]
pub struct Memo {
    visible: FxHashMap<Name, Rc<[Found]>>,
    pub overload_sets: FxHashMap<(ScopeId, Name), Rc<OverloadSet>>,
    pub members: FxHashMap<(ScopeId, Name), Rc<[Found]>>,
    pub nominated: FxHashMap<ScopeId, Rc<[ScopeId]>>,
    pub containers: FxHashMap<(FileId, Name, Option<u32>), ScopeId>,
    /// By where a scope of the asking file starts, and the innermost namespace that a macro opens.
    pub lexical: FxHashMap<(Option<u32>, Option<u32>), ScopeId>,
    pub definitions_elsewhere: FxHashMap<(ScopeId, Name), Rc<[Found]>>,
    pub fields: FxHashMap<ScopeId, Rc<[Found]>>,
    pub macros: FxHashMap<Name, Rc<[Found]>>,
    pub macro_bodies: FxHashMap<Key, Option<Arc<Macro>>>,
    pub takes_member: FxHashMap<(Key, usize), bool>,
    pub nearby: FxHashMap<Name, Rc<[Found]>>,
    pub declared_types: FxHashMap<(Key, ScopeId, u64), Ty>,
    pub types: FxHashMap<ExpressionId, Ty>,
    pub choices: FxHashMap<ExpressionId, Choice>,
    pub odds: FxHashMap<(Name, bool), f32>,
    /// A macro may make several overloads at one place, so the signature counts too.
    pub resolutions: FxHashMap<(Key, u64, usize), Option<Resolution>>,
}

pub struct Session<'a> {
    pub cxx: &'a CxxResolver,
    pub program: &'a dyn Program,
    pub file: FileId,
    pub path: Name,
    /// The file's own code, unless the question is about a stored declaration.
    pub unit: Option<&'a Frame<'a>>,
    /// The namespaces that the file's macros open, and the `using`s that they make.
    pub made_imports: Arc<[Import]>,
    pub ids: IdScheme,
    pub scopes: Scopes,
    pub memo: Memo,
    /// The typedefs and usings that are being followed, which must not find themselves.
    pub following: Vec<Key>,
    own: OnceCell<FxHashMap<&'a str, Vec<&'a Declaration>>>,
    declarations: RefCell<FxHashMap<(FileId, Name), Declarations>>,
    counts: OnceCell<FxHashMap<&'a str, u32>>,
    root: OnceCell<Arc<Node>>,
    view: OnceCell<View>,
    host: OnceCell<Option<Box<RefCell<Session<'a>>>>>,
    made_methods: OnceCell<Vec<Arc<Declaration>>>,
    lines: OnceCell<LineIndex>,
    steps: u32,
    depth: u32,
    /// Whether the budget has cut the present answer short, so that nothing of it may be kept.
    pub is_cut: bool,
    /// Whether the question has passed its deadline or was cancelled. Every step is then refused.
    pub is_interrupted: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        cxx: &'a CxxResolver,
        program: &'a dyn Program,
        file: FileId,
        unit: Option<&'a Frame<'a>>,
    ) -> Session<'a> {
        let file = program.file(file).derived.map_or(file, |derived| derived.origin);
        Session {
            cxx,
            program,
            file,
            path: program.file(file).path.clone(),
            unit,
            made_imports: cxx.made_imports(program, file),
            ids: IdScheme::Current,
            scopes: Scopes::default(),
            memo: Memo::default(),
            following: Vec::new(),
            own: OnceCell::new(),
            counts: OnceCell::new(),
            root: OnceCell::new(),
            view: OnceCell::new(),
            host: OnceCell::new(),
            made_methods: OnceCell::new(),
            lines: OnceCell::new(),
            steps: 0,
            depth: 0,
            is_cut: false,
            is_interrupted: false,
            declarations: RefCell::default(),
        }
    }

    /// Starts the count of steps again, as is done for each name.
    pub fn renew_budget(&mut self) {
        self.is_interrupted = self.is_interrupted || self.program.is_interrupted();
        (self.steps, self.is_cut) = (0, self.is_interrupted);
    }

    /// Does work whose steps do not count against the present name.
    pub fn with_own_budget<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let steps = std::mem::take(&mut self.steps);
        let result = work(self);
        self.steps = steps;
        result
    }

    /// Takes a step that may come back to itself, if the budget allows.
    pub fn step<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        if self.steps % STEPS_BETWEEN_CHECKS == STEPS_BETWEEN_CHECKS - 1 {
            self.is_interrupted = self.is_interrupted || self.program.is_interrupted();
        }
        if self.steps >= MAX_STEPS || self.depth >= MAX_DEPTH || self.is_interrupted {
            self.is_cut = true;
            return T::default();
        }
        self.steps += 1;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn node(&self, file: FileId) -> Arc<Node> {
        match self.unit.filter(|_| file == self.file) {
            Some(unit) => {
                let node = || self.cxx.new_node(self.program, file, &unit.analysis.imports);
                self.root.get_or_init(node).clone()
            }
            None => self.cxx.node(self.program, file),
        }
    }

    pub fn view(&self) -> &View {
        self.view
            .get_or_init(|| View::new(self.cxx, self.program, self.file, &self.node(self.file)))
    }

    /// Returns the session of a file that includes this one. Other includers may see other
    /// declarations, so it only guides guesses.
    pub fn host(&self) -> Option<RefMut<'_, Session<'a>>> {
        let open = |host| Box::new(RefCell::new(Session::new(self.cxx, self.program, host, None)));
        let host = self.host.get_or_init(|| self.cxx.host(self.program, self.file).map(open));
        host.as_ref().map(|host| host.borrow_mut())
    }

    /// The method whose head a macro makes, if an offset lies in its body: `TEST_F(a, b) { ... }`.
    pub fn made_method_at(&self, offset: u32) -> Option<&Declaration> {
        let function = function_at(&self.unit?.analysis.functions, offset)?;
        if function.name.contains(char::is_lowercase) {
            return None;
        }
        let methods = self.made_methods.get_or_init(|| {
            let records = self.program.derived_in(self.file);
            let own = records.iter().filter(|&&record| self.origin_of(record) == self.file);
            let mut made: Vec<_> = own.flat_map(|&record| self.program.outline(record)).collect();
            made.retain(|it| {
                it.flags.contains(Flags::DEFINITION | Flags::QUALIFIED) && it.kind == Kind::Method
            });
            made
        });
        methods.iter().rfind(|it| it.span.contains(offset)).map(|it| &**it)
    }

    /// Returns the line and column of an offset in the asking file.
    pub fn position(&self, offset: u32) -> Position {
        let text = self.unit.map_or("", |unit| unit.text);
        self.lines.get_or_init(|| LineIndex::new(text)).position(offset)
    }

    /// How often the asking file spells a name.
    pub fn mentions(&self, name: &str) -> u32 {
        let Some(unit) = self.unit else { return 0 };
        let counts = self.counts.get_or_init(|| {
            let mut counts = FxHashMap::default();
            for occurrence in &unit.analysis.occurrences {
                *counts.entry(occurrence.span.of(unit.text)).or_default() += 1;
            }
            counts
        });
        counts.get(name).copied().unwrap_or(0)
    }

    pub fn path_of(&self, file: FileId) -> Name {
        if file == standard::FILE { Name::default() } else { self.program.file(file).path.clone() }
    }

    /// The file whose text, once expanded, holds what a file or derived record declares.
    pub fn origin_of(&self, file: FileId) -> FileId {
        let derived = (file != standard::FILE).then(|| self.program.file(file).derived).flatten();
        derived.map_or(file, |derived| derived.origin)
    }

    /// Returns a file's declarations of a name. The asking file's come from its analysis, which may be
    /// newer than the stored one.
    pub fn declarations(&self, file: FileId, name: &str) -> Declarations {
        if file == self.file && self.unit.is_some() && !self.declares_itself(name) {
            return Declarations::default();
        }
        let key = (file, Name::from(name));
        if let Some(known) = self.declarations.borrow().get(&key) {
            return known.clone();
        }
        let found = self.read_declarations(file, name);
        self.declarations.borrow_mut().insert(key, found.clone());
        found
    }

    fn read_declarations(&self, file: FileId, name: &str) -> Declarations {
        if file == standard::FILE {
            return standard::declarations(name).into();
        }
        let enclosed = |it| self.cxx.enclosed(self.program, file, it);
        let Some(unit) = self.unit.filter(|_| file == self.file) else {
            let read = || self.program.declarations(file, name).into_iter().map(enclosed).collect();
            return self.cxx.declarations.get_or_make((file, name.into()), read);
        };
        let own = self.own_declarations(unit).get(name).into_iter().flatten();
        own.map(|&it| enclosed(Arc::new(it.clone()))).collect()
    }

    fn own_declarations(&self, unit: &'a Frame<'a>) -> &FxHashMap<&'a str, Vec<&'a Declaration>> {
        self.own.get_or_init(|| {
            let mut own: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for declaration in &unit.analysis.declarations {
                own.entry(declaration.name.as_str()).or_default().push(declaration);
            }
            own
        })
    }

    /// Whether the code of the asking file is at hand, and declares a name.
    pub fn declares_itself(&self, name: &str) -> bool {
        self.unit.is_some_and(|unit| self.own_declarations(unit).contains_key(name))
    }

    /// The declarations of a name in a file, as yet in no particular scope.
    pub fn found_in(&self, file: FileId, name: &str) -> impl Iterator<Item = Found> + use<> {
        let all = self.declarations(file, name);
        (0..all.len()).map(move |index| Found {
            file,
            declaration: all[index].clone(),
            scope: ScopeId::GLOBAL,
        })
    }

    /// All declarations of a name that are in view, the nearest files' first.
    pub fn visible(&mut self, name: &str) -> Rc<[Found]> {
        if let Some(known) = self.memo.visible.get(name) {
            return known.clone();
        }
        let mut found: Vec<_> = self.found_in(self.file, name).collect();
        let declarers = self.program.declarers(name);
        if declarers.all.iter().any(|file| file != self.file.0) {
            let files = self.view().among(&declarers.all);
            for (index, file) in files.into_iter().filter(|&file| file != self.file).enumerate() {
                let is_same_namespace = |it: &Found| {
                    it.kind() == Kind::Namespace
                        && it.declaration.container == found[0].declaration.container
                };
                if index == NAMESPACE_SAMPLE && found.iter().all(is_same_namespace) {
                    break;
                }
                found.extend(self.found_in(file, name));
            }
        }
        let found: Rc<[Found]> = found.into();
        self.memo.visible.insert(name.into(), found.clone());
        found
    }
}
