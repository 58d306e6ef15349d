//! The calls and stores of one file, and the nodes and edges that questions are answered with.

use std::sync::Arc;
use symtrail_api::Result;

use symtrail_facts::text::Position;
use symtrail_facts::{Declared, FileId, FilePosition, Kind, Language, Name, Program, Resolution};
use symtrail_resolve_cxx::edges::{Dispatch, Endpoint, Symbol, Syntax};
use symtrail_snapshot::{File, Snapshot};

/// What surrounds a place. Neighbouring places share one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// The name of the outermost function around it, and the position of that name.
    pub function: Option<(Name, Position)>,
    /// The macro around it, or else that function, if it is declared under a name.
    pub caller: Option<Arc<Symbol>>,
    /// The labels of the innermost `case` arm around it.
    pub cases: Vec<String>,
    /// The `#if` arms around it.
    pub condition: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub position: Position,
    pub context: Arc<Context>,
}

/// What is written before the name in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    None,
    /// An object, with `.` or `->`.
    Object,
    /// A scope, with `::`.
    Scope,
}

/// A name that is followed by arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedCall {
    pub place: Place,
    pub name: Name,
    /// What the file alone says of the name.
    pub kind: Option<Kind>,
    pub meaning: Option<Arc<Symbol>>,
    pub prefix: Prefix,
    /// How many arguments there are, if that is known.
    pub arguments: Option<u8>,
    /// Whether the name is not that of a local.
    pub is_free: bool,
    /// False for the use of a macro without parameters.
    pub has_parentheses: bool,
}

/// A call that the meaning of a name does not show. See [`symtrail_resolve_cxx::edges::CallEdge`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub place: Place,
    pub callee: Endpoint,
    pub dispatch: Dispatch,
    pub syntax: Syntax,
    pub via: Vec<Name>,
}

/// See [`symtrail_resolve_cxx::edges::StoreEdge`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    pub place: Place,

    pub value: Endpoint,
    pub target: Endpoint,
}

/// Some or all of what a file adds to the graph. Each list is in order of place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileGraph {
    pub named: Vec<NamedCall>,
    pub edges: Vec<Edge>,
    pub stores: Vec<Store>,
    /// Whether a use of a macro was too large to be followed to its end.
    pub is_cut: bool,
}

impl FileGraph {
    /// The named call that an edge belongs to. An implicit call outside macros stands by itself.
    pub fn named_call_of(&self, edge: &Edge) -> Option<&NamedCall> {
        let index = self.named.binary_search_by_key(&edge.place.position, |it| it.place.position);
        let is_own = edge.syntax != Syntax::Implicit || !edge.via.is_empty();
        index.ok().filter(|_| is_own).map(|index| &self.named[index])
    }
}

/// A function, macro, field or variable, with the snapshot in which it was resolved.
#[derive(Clone)]
pub struct Node<'v> {
    pub snapshot: &'v Snapshot,
    pub symbol: Arc<Symbol>,
}

/// The project that declares a symbol, and its id. Unrelated projects may have equal ids.
pub type NodeKey = (Name, u64);

/// The project that holds a symbol's target.
pub fn owner<'v>(snapshot: &'v Snapshot, symbol: &Symbol) -> &'v Snapshot {
    snapshot.holder_of(symbol.resolution.target.file)
}

impl<'v> Node<'v> {
    pub fn new(snapshot: &'v Snapshot, name: &str, resolution: Resolution) -> Node<'v> {
        Node { snapshot, symbol: Arc::new(Symbol { name: name.into(), resolution }) }
    }

    pub fn declared_by(snapshot: &'v Snapshot, declared: &Declared) -> Option<Node<'v>> {
        Some(Node::new(snapshot, &declared.declaration.name, snapshot.identify(declared)?))
    }

    pub fn key(&self) -> NodeKey {
        (owner(self.snapshot, &self.symbol).project.as_str().into(), self.symbol.resolution.id)
    }

    pub fn name(&self) -> &Name {
        &self.symbol.name
    }

    pub fn kind(&self) -> Kind {
        self.symbol.resolution.kind
    }

    pub fn language(&self) -> Language {
        self.snapshot.program().file(self.symbol.resolution.target.file).language
    }

    /// The declaration at its target. A local has none.
    pub fn declared(&self) -> Option<Declared> {
        declared_at(self.snapshot, self.symbol.resolution.target, self.name())
    }

    /// The unqualified name of the class or namespace around it.
    pub fn container(&self) -> Option<&str> {
        let before = self.symbol.resolution.symbol.strip_suffix(self.name().as_str())?;
        before.rsplit([':', '.']).find(|part| !part.is_empty())
    }

    /// The file in which its target lies.
    pub fn file(&self) -> Result<File<'v>> {
        self.snapshot.subject(self.symbol.resolution.target.file)
    }

    pub fn is_constructor(&self) -> bool {
        self.kind().is_callable() && self.container() == Some(self.name())
    }
}

pub fn declared_at(snapshot: &Snapshot, place: FilePosition, name: &str) -> Option<Declared> {
    let mut namesakes = snapshot.program().declarations(place.file, name).into_iter();
    let declaration = namesakes.find(|it| it.position == place.position)?;
    Some(Declared { file: place.file, declaration })
}

/// A place where something is called, with the name that stands for the call.
#[derive(Clone)]
pub struct Site<'v> {
    pub file: File<'v>,
    pub place: Place,
    /// As it is spelled, or for an implicit call as the callee is declared.
    pub name: Name,
    pub kind: Option<Kind>,
    pub meaning: Option<Arc<Symbol>>,
}

impl<'v> Site<'v> {
    pub(crate) fn of_name(file: &File<'v>, call: &NamedCall) -> Site<'v> {
        let NamedCall { place, name, kind, meaning, .. } = call.clone();
        Site { file: file.clone(), place, name, kind, meaning }
    }

    pub(crate) fn of_edge(file: &File<'v>, graph: &FileGraph, edge: &Edge) -> Site<'v> {
        if let Some(call) = graph.named_call_of(edge) {
            return Site::of_name(file, call);
        }
        let (place, symbol) = (edge.place.clone(), edge.callee.symbol.clone());
        Site {
            file: file.clone(),
            place,
            name: symbol.name.clone(),
            kind: None,
            meaning: Some(symbol),
        }
    }

    /// The function or macro around it.
    pub fn caller(&self) -> Option<Node<'v>> {
        Some(Node { snapshot: self.file.snapshot, symbol: self.place.context.caller.clone()? })
    }

    /// What the name there means.
    pub fn named(&self) -> Option<Node<'v>> {
        Some(Node { snapshot: self.file.snapshot, symbol: self.meaning.clone()? })
    }

    /// Tells it from the other sites of all projects.
    pub fn key(&self) -> (&'v str, FileId, Position) {
        (&self.file.snapshot.project, self.file.id, self.place.position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indirect {
    Virtual,
    Pointer,
}

/// How a site leads to a function.
#[derive(Clone, Default)]
pub struct Link<'v> {
    pub indirect: Option<Indirect>,
    pub is_implicit: bool,
    /// Whether the language's rules do not settle the name, or the operator, at the site.
    pub is_guess: bool,
    /// The macros that it passes through, outermost first.
    pub via: Vec<Name>,
    /// For a call through a pointer, where the function is stored.
    pub stored_at: Option<(File<'v>, Position)>,
}

impl Link<'_> {
    /// Lower for an edge that is more surely taken: direct, then indirect, then guessed.
    pub fn doubt(&self) -> u32 {
        if self.is_guess { 2 } else { u32::from(self.indirect.is_some()) }
    }
}

/// One edge of the graph.
#[derive(Clone)]
pub struct Call<'v> {
    pub site: Site<'v>,
    /// `None` for a name that is not resolved.
    pub callee: Option<Node<'v>>,
    pub link: Link<'v>,
}
