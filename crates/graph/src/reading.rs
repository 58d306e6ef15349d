//! Finds the calls and stores of one file by parsing and resolving it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Binding, Declared, Function, Kind, Language, Name, Program, Resolution, Role, function_at,
};
use symtrail_resolve_cxx::UnitResolver;
use symtrail_resolve_cxx::edges::{Dispatch, Edges, Endpoint, Focus, Part, Symbol, Syntax};
use symtrail_semantics::{Meaning, Opened};

use crate::model::{Context, Edge, FileGraph, NamedCall, Place, Prefix, Store, declared_at};

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// The calls that spell a name, with no edges.
    Calls(&'a str),
    /// The same, but every use of the name counts as a call.
    Uses(&'a str),
    /// Some edges, and the named calls that they belong to.
    Edges(Focus<'a>),
}

/// Whether the C and C++ resolver reads a language.
pub fn is_native(language: Language) -> bool {
    matches!(language, Language::C | Language::Cxx)
}

pub fn read(opened: &Opened, wanted: Wanted) -> FileGraph {
    if !is_native(opened.file.header.language) {
        return Reader::new(opened, None).read(wanted);
    }
    let program = opened.file.snapshot.program();
    let resolver = program.resolver().cxx();
    resolver.with_unit(program, opened.unit(), |unit| Reader::new(opened, Some(unit)).read(wanted))
}

struct Reader<'r, 'u> {
    opened: &'r Opened<'r>,
    /// For C and C++. All of a file's names are resolved through one, which finds its headers once.
    unit: Option<&'r mut UnitResolver<'u>>,
    /// The symbols of functions and macros, by the offset of their declarations.
    callers: FxHashMap<u32, Option<Arc<Symbol>>>,
    last_context: Arc<Context>,
}

impl<'r, 'u> Reader<'r, 'u> {
    fn new(opened: &'r Opened<'r>, unit: Option<&'r mut UnitResolver<'u>>) -> Self {
        Reader { opened, unit, callers: FxHashMap::default(), last_context: Arc::default() }
    }

    fn read(mut self, wanted: Wanted) -> FileGraph {
        let edges = match (wanted, &mut self.unit) {
            (Wanted::Edges(focus), Some(unit)) => unit.edges(focus),
            _ => Edges::default(),
        };
        let indexes = self.named_occurrences(wanted, &edges);
        let meanings = match &mut self.unit {
            Some(unit) => self.opened.meanings(&indexes, unit.resolve(&indexes)),
            None => self.opened.resolve(&indexes),
        };
        let calls = meanings.into_iter().filter(|it| !it.role.declares());
        let named: Vec<_> = calls.map(|meaning| self.named_call(meaning)).collect();
        let mut graph = FileGraph { named, is_cut: edges.is_cut, ..FileGraph::default() };
        if self.unit.is_none() && matches!(wanted, Wanted::Edges(_)) {
            graph.edges = graph.named.iter().filter_map(|it| self.method_call(it)).collect();
        }
        graph.edges.extend(edges.calls.into_iter().map(|it| Edge {
            place: self.place(it.span.start),
            callee: it.callee,
            dispatch: it.dispatch,
            syntax: it.syntax,
            via: it.via,
        }));
        graph.stores.extend(edges.stores.into_iter().map(|it| Store {
            place: self.place(it.span.start),

            value: it.value,
            target: it.target,
        }));
        graph
    }

    fn named_occurrences(&self, wanted: Wanted, edges: &Edges) -> Vec<usize> {
        let (analysis, text) = (&self.opened.analysis, &self.opened.text);
        let edges_at = |span: Span| {
            let first = edges.calls.partition_point(|it| it.span.start < span.start);
            edges.calls[first..].iter().take_while(move |it| it.span.start == span.start)
        };
        let occurrences = analysis.occurrences.iter().enumerate().filter(|(_, it)| {
            let is_call = it.role == Role::Call;
            match wanted {
                Wanted::Calls(name) => is_call && it.span.of(text) == name,
                Wanted::Uses(name) => it.span.of(text) == name && !is_in_condition(text, it.span),
                // A macro without parameters is a call if something is called in it.
                Wanted::Edges(_) if edges_at(it.span).any(|it| !it.via.is_empty()) => true,
                Wanted::Edges(Focus::All) => is_call,
                Wanted::Edges(Focus::Body(body)) => is_call && body.contains(it.span.start),
                Wanted::Edges(Focus::Names { names, .. }) if self.unit.is_none() => {
                    is_call && names.contains(it.span.of(text))
                }
                Wanted::Edges(_) => is_call && edges_at(it.span).next().is_some(),
            }
        });
        occurrences.map(|(index, _)| index).collect()
    }

    fn named_call(&mut self, meaning: Meaning) -> NamedCall {
        let occurrence = self.opened.analysis.occurrences[meaning.index];
        let (name, at) = (self.opened.name(meaning.index), occurrence.span.start);
        let before = self.opened.text[..at as usize].trim_end();
        let prefix = match before.as_bytes() {
            [.., b'.'] | [.., b'-', b'>'] => Prefix::Object,
            [.., b':', b':'] => Prefix::Scope,
            _ => Prefix::None,
        };
        NamedCall {
            place: self.place(at),
            name: name.into(),
            kind: occurrence.kind,
            meaning: meaning.resolution.map(|it| Arc::new(self.symbol(name, it))),
            prefix,
            arguments: self.unit.as_ref().and_then(|unit| unit.argument_count(at)),
            is_free: occurrence.binding == Binding::Free,
            has_parentheses: occurrence.role == Role::Call,
        }
    }

    /// An import or a naming rule may give a symbol another name than that of its declaration.
    fn symbol(&self, spelling: &str, resolution: Resolution) -> Symbol {
        let last = resolution.symbol.rsplit([':', '.']).next().unwrap_or_default();
        let is_renamed = !resolution.symbol.ends_with(spelling)
            && declared_at(self.opened.file.snapshot, resolution.target, last).is_some();
        Symbol { name: if is_renamed { last } else { spelling }.into(), resolution }
    }

    /// Outside C++, any call of a method on an object may run an overrider.
    fn method_call(&self, call: &NamedCall) -> Option<Edge> {
        let symbol = call.meaning.clone().filter(|it| it.resolution.kind.is_callable())?;
        let scope = symbol.resolution.symbol.strip_suffix(symbol.name.as_str())?;
        let class = scope.rsplit([':', '.']).find(|part| !part.is_empty())?;
        let offset = self.opened.text.line_index().offset(call.place.position)?;
        let before = self.opened.text[..offset as usize].trim_end().trim_end_matches([':', '.']);
        let before = before.trim_end().trim_end_matches("()");
        let receiver = before.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
        let language = self.opened.file.header.language;
        let is_exact = call.prefix != Prefix::None
            && (receiver == "super"
                || receiver == "base" && language == Language::CSharp
                || receiver == class && language != Language::Rust);
        let constructs = [class, "__init__", "constructor"].contains(&symbol.name.as_str());
        (!is_exact && !constructs).then(|| Edge {
            place: call.place.clone(),
            callee: Endpoint { symbol: symbol.clone(), part: Part::Whole },
            dispatch: Dispatch::Virtual { receiver: None },
            syntax: Syntax::Call,
            via: Vec::new(),
        })
    }

    fn place(&mut self, offset: u32) -> Place {
        let opened = self.opened;
        let lines = opened.text.line_index();
        let (position, function) = (lines.position(offset), function_at(&opened.functions, offset));
        let declarations = &opened.analysis.declarations;
        let last =
            declarations[..declarations.partition_point(|it| it.position <= position)].last();
        let is_around = |it: &&symtrail_facts::Declaration| {
            self.unit.is_some() && it.kind == Kind::Macro && it.span.contains(offset)
        };
        let caller = match (last.filter(is_around), function) {
            (Some(definition), _) => self.caller(definition.span.start, || {
                Some(Declared { file: opened.file.id, declaration: definition.clone().into() })
            }),
            (None, Some(function)) => self.caller(function.at, || definition_of(opened, function)),
            (None, None) => None,
        };
        let (cases, condition) = opened.arms_at(offset);
        let function = function.map(|it| (it.name.clone(), lines.position(it.at)));
        let context = Context { function, caller, cases, condition };
        if *self.last_context != context {
            self.last_context = Arc::new(context);
        }
        Place { position, context: self.last_context.clone() }
    }

    fn caller(&mut self, at: u32, find: impl FnOnce() -> Option<Declared>) -> Option<Arc<Symbol>> {
        if let Some(known) = self.callers.get(&at) {
            return known.clone();
        }
        let symbol = find().and_then(|declared| {
            let resolution =
                match self.unit.as_mut().filter(|_| declared.file == self.opened.file.id) {
                    Some(unit) => unit.identify(&declared),
                    None => self.opened.file.snapshot.identify(&declared),
                };
            Some(Arc::new(Symbol {
                name: declared.declaration.name.clone(),
                resolution: resolution?,
            }))
        });
        self.callers.entry(at).or_insert(symbol).clone()
    }
}

/// Whether a name is in a directive such as `#ifdef`, where it is tested and not expanded into code.
fn is_in_condition(text: &str, name: Span) -> bool {
    let line = text[..name.start as usize].rsplit('\n').next().unwrap_or_default();
    line.trim_start().strip_prefix('#').is_some_and(|it| !it.trim_start().starts_with("define"))
}

/// The declaration of a function that the file defines, itself or through a macro.
pub fn definition_of(opened: &Opened, function: &Function) -> Option<Declared> {
    let (snapshot, declarations) = (opened.file.snapshot, &opened.analysis.declarations);
    let is_it = |it: &symtrail_facts::Declaration| {
        it.name == function.name && it.role() == Role::Definition && it.span.contains(function.at)
    };
    let position = opened.text.line_index().position(function.at);
    let own = declarations.binary_search_by_key(&position, |it| it.position).ok();
    if let Some(own) = own.map(|index| &declarations[index]).filter(|it| is_it(it)) {
        return Some(Declared { file: opened.file.id, declaration: own.clone().into() });
    }
    let (derived, name): (_, &Name) = (snapshot.derived_in(opened.file.id), &function.name);
    [opened.file.id].into_iter().chain(derived.iter().copied()).find_map(|file| {
        let declaration = snapshot.declarations(file, name).into_iter().find(|it| is_it(it))?;
        Some(Declared { file, declaration })
    })
}
