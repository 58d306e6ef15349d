//! The document that holds the calls and stores of one file.
//!
//! Its contents are a [`Packed`] in postcard, compressed. Texts, symbols and contexts stand once
//! each, and are referred to by their numbers. It is posted under [`edge_key`] for each end of an
//! edge, and under [`name_key`] for the names that it depends on. A call that spells its callee
//! needs no key, since the file itself is posted under that word.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use symtrail_facts::text::Position;
use symtrail_facts::{FileId, FilePosition, Kind, Program, Resolution};
use symtrail_resolve_cxx::edges::{Dispatch, Endpoint, Part, Symbol, Syntax};
use symtrail_semantics::Opened;
use symtrail_store::Document;
use symtrail_store::packing::{pack_value, unpack};

use super::{edge_key, name_key, version_key};
use crate::candidates::Direction;
use crate::model::{Context, Edge, FileGraph, NamedCall, Place, Prefix, Store};

/// The part of a document that is wanted.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    /// The calls that spell a name.
    Calls(&'a str),
    /// The edges and stores that have a symbol with one of some ids at either end.
    Edges(&'a FxHashSet<u64>),
}

#[derive(Default, Serialize, Deserialize)]
struct Packed<'a> {
    #[serde(borrow)]
    texts: Vec<&'a str>,
    symbols: Vec<PackedSymbol>,
    contexts: Vec<PackedContext>,
    named: Vec<PackedCall>,
    edges: Vec<PackedEdge>,
    stores: Vec<PackedStore>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct PackedSymbol {
    name: u32,
    qualified: u32,
    /// As bytes, since a variable-length number would take more of them.
    id: [u8; 8],
    kind: Kind,
    /// `certain`, `symbol_is_certain` and `overload_is_open`.
    certainty: [bool; 3],
    target: Target,
    alternatives: Vec<Target>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub file: u32,
    position: Position,
    /// Which of the file's declarations of the name it is, which finds it in a later version.
    pub ordinal: Option<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct PackedContext {
    function: Option<(u32, Position)>,
    caller: Option<u32>,
    cases: Vec<u32>,
    condition: Option<u32>,
}

/// The line and the context count from those of the item before it in its list.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct PackedPlace {
    line: i32,
    column: u32,
    context: i32,
}

#[derive(Serialize, Deserialize)]
struct PackedCall {
    place: PackedPlace,
    /// Absent if it is the name of the meaning.
    name: Option<u32>,
    meaning: Option<u32>,
    kind: Option<Kind>,
    /// The number of the prefix, plus 4 if the name is free and 8 if it is followed by arguments.
    form: u8,
    arguments: Option<u8>,
}

/// The number of a symbol, with 0 for itself, 1 for its result, and from 2 for its parameters.
type PackedEndpoint = (u32, u16);

#[derive(Serialize, Deserialize)]
struct PackedEdge {
    place: PackedPlace,
    callee: PackedEndpoint,
    /// Static, virtual or pointer.
    dispatch: u8,
    receiver: Option<u32>,
    syntax: u8,
    via: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct PackedStore {
    place: PackedPlace,
    value: PackedEndpoint,
    target: PackedEndpoint,
}

const PREFIXES: [Prefix; 3] = [Prefix::None, Prefix::Object, Prefix::Scope];
const SYNTAXES: [Syntax; 3] = [Syntax::Call, Syntax::Construction, Syntax::Implicit];

impl Target {
    pub fn as_it_was(&self) -> FilePosition {
        FilePosition { file: FileId(self.file), position: self.position }
    }
}

/// Gives each distinct value a number.
struct Table<T>(FxHashMap<T, u32>);

impl<T: Eq + Hash> Table<T> {
    fn number(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    fn into_list(self) -> Vec<T> {
        let mut pairs: Vec<_> = self.0.into_iter().collect();
        pairs.sort_unstable_by_key(|it| it.1);
        pairs.into_iter().map(|it| it.0).collect()
    }
}

struct Encoder<'a> {
    program: &'a dyn Program,
    texts: Table<&'a str>,
    symbols: Table<PackedSymbol>,
    contexts: Table<PackedContext>,
    ordinals: FxHashMap<(FilePosition, &'a str), Option<u32>>,
    /// The line and the context of the last place.
    last: (i32, i32),
}

/// Returns `None` for a file with no calls or stores.
pub fn encode(opened: &Opened, graph: &FileGraph) -> Option<Document> {
    if graph.named.is_empty() && graph.edges.is_empty() && graph.stores.is_empty() {
        return None;
    }
    let mut encoder = Encoder {
        program: opened.file.snapshot.program(),
        texts: Table(FxHashMap::default()),
        symbols: Table(FxHashMap::default()),
        contexts: Table(FxHashMap::default()),
        ordinals: FxHashMap::default(),
        last: (0, 0),
    };
    let named = graph.named.iter().map(|it| encoder.call(it)).collect();
    encoder.last = (0, 0);
    let edges = graph.edges.iter().map(|it| encoder.edge(it)).collect();
    encoder.last = (0, 0);
    let store = |it| encoder.store(it);
    let stores = graph.stores.iter().map(store).collect();
    let Encoder { texts, symbols, contexts, ordinals, .. } = encoder;
    let pinned = ordinals
        .iter()
        .filter(|((place, _), ordinal)| ordinal.is_none() && place.file != opened.file.id);
    let mut keys = keys(opened, graph);
    keys.extend(pinned.map(|((place, _), _)| version_key(place.file.0)));
    let packed = Packed {
        texts: texts.into_list(),
        symbols: symbols.into_list(),
        contexts: contexts.into_list(),
        named,
        edges,
        stores,
    };
    let mut document = Document { contents: pack_value(&packed), ..Document::default() };
    keys.iter().for_each(|key| document.terms.push(key, 0));
    Some(document)
}

fn keys(opened: &Opened, graph: &FileGraph) -> FxHashSet<Vec<u8>> {
    let called = graph.edges.iter().map(|it| (&it.callee, Direction::Uses));
    let stored = graph
        .stores
        .iter()
        .flat_map(|it| [(&it.value, Direction::Uses), (&it.target, Direction::Stores)]);
    let ends: Vec<_> = called.chain(stored).collect();
    let spelled: FxHashSet<_> =
        opened.analysis.occurrences.iter().map(|it| it.span.of(&opened.text)).collect();
    let mut names = FxHashSet::default();
    let named = graph.named.iter().map(|it| (it.name.as_str(), it.meaning.as_deref()));
    for (name, symbol) in
        named.chain(ends.iter().map(|(end, _)| (end.symbol.name.as_str(), Some(&*end.symbol))))
    {
        if !symbol.is_some_and(|it| it.resolution.symbol_is_certain && it.name == name) {
            names.extend([name, ""]);
        }
        names.extend(symbol.map(|it| it.name.as_str()).filter(|it| !spelled.contains(it)));
    }
    let ends: FxHashSet<_> = ends
        .iter()
        .map(|(end, direction)| (end.symbol.resolution.id, end.part, *direction))
        .collect();
    ends.into_iter()
        .map(|(id, part, direction)| edge_key(id, part, direction))
        .chain(names.into_iter().map(name_key))
        .collect()
}

impl<'a> Encoder<'a> {
    fn target(&mut self, place: FilePosition, name: &'a str) -> Target {
        let find = || {
            let namesakes = self.program.declarations(place.file, name);
            namesakes.iter().position(|it| it.position == place.position).map(|it| it as u32)
        };
        let ordinal = *self.ordinals.entry((place, name)).or_insert_with(find);
        Target { file: place.file.0, position: place.position, ordinal }
    }

    fn symbol(&mut self, Symbol { name, resolution }: &'a Symbol) -> u32 {
        let symbol = PackedSymbol {
            name: self.texts.number(name),
            qualified: self.texts.number(&resolution.symbol),
            id: resolution.id.to_le_bytes(),
            kind: resolution.kind,
            certainty: [
                resolution.certain,
                resolution.symbol_is_certain,
                resolution.overload_is_open,
            ],
            target: self.target(resolution.target, name),
            alternatives: resolution.alternatives.iter().map(|&it| self.target(it, name)).collect(),
        };
        self.symbols.number(symbol)
    }

    fn place(&mut self, Place { position, context }: &'a Place) -> PackedPlace {
        let context = PackedContext {
            function: context.function.as_ref().map(|(name, at)| (self.texts.number(name), *at)),
            caller: context.caller.as_ref().map(|it| self.symbol(it)),
            cases: context.cases.iter().map(|it| self.texts.number(it)).collect(),
            condition: context.condition.as_ref().map(|it| self.texts.number(it)),
        };
        let now = (position.line as i32, self.contexts.number(context) as i32);
        let before = std::mem::replace(&mut self.last, now);
        PackedPlace { line: now.0 - before.0, column: position.column, context: now.1 - before.1 }
    }

    fn endpoint(&mut self, endpoint: &'a Endpoint) -> PackedEndpoint {
        let part = match endpoint.part {
            Part::Whole => 0,
            Part::Result => 1,
            Part::Parameter(index) => 2 + u16::from(index),
        };
        (self.symbol(&endpoint.symbol), part)
    }

    fn call(&mut self, call: &'a NamedCall) -> PackedCall {
        let is_implied = call.meaning.as_ref().is_some_and(|it| it.name == call.name);
        PackedCall {
            place: self.place(&call.place),
            name: (!is_implied).then(|| self.texts.number(&call.name)),
            meaning: call.meaning.as_ref().map(|it| self.symbol(it)),
            kind: call.kind,
            form: call.prefix as u8
                + 4 * u8::from(call.is_free)
                + 8 * u8::from(call.has_parentheses),
            arguments: call.arguments,
        }
    }

    fn edge(&mut self, edge: &'a Edge) -> PackedEdge {
        let (dispatch, receiver) = match &edge.dispatch {
            Dispatch::Static => (0, None),
            Dispatch::Virtual { receiver } => {
                (1, receiver.as_ref().map(|it| self.texts.number(it)))
            }
            Dispatch::Pointer => (2, None),
        };
        PackedEdge {
            place: self.place(&edge.place),
            callee: self.endpoint(&edge.callee),
            dispatch,
            receiver,
            syntax: edge.syntax as u8,
            via: edge.via.iter().map(|it| self.texts.number(it)).collect(),
        }
    }

    fn store(&mut self, store: &'a Store) -> PackedStore {
        PackedStore {
            place: self.place(&store.place),
            value: self.endpoint(&store.value),
            target: self.endpoint(&store.target),
        }
    }
}

struct Decoder<'a, L> {
    packed: &'a Packed<'a>,
    locate: L,
    symbols: Vec<Option<Arc<Symbol>>>,
    contexts: Vec<Option<Arc<Context>>>,
}

/// Each item of a list with its position and the number of its context.
fn placed<T>(
    items: &[T],
    place: fn(&T) -> PackedPlace,
) -> impl Iterator<Item = (&T, Position, usize)> {
    items.iter().scan((0_i32, 0_i32), move |last, item| {
        let place = place(item);
        *last = (last.0.wrapping_add(place.line), last.1.wrapping_add(place.context));
        Some((item, Position { line: last.0 as u32, column: place.column }, last.1 as usize))
    })
}

/// `locate` says where a target, which is declared under some name, is now. Returns `None` if the
/// document is damaged.
pub fn decode(
    bytes: &[u8],
    filter: Filter,
    locate: impl FnMut(&Target, &str) -> Option<FilePosition>,
) -> Option<FileGraph> {
    let bytes = unpack(bytes)?;
    let packed: &Packed = &postcard::from_bytes(&bytes).ok()?;
    let (symbols, contexts) = (vec![None; packed.symbols.len()], vec![None; packed.contexts.len()]);
    let (mut decoder, mut graph) =
        (Decoder { packed, locate, symbols, contexts }, FileGraph::default());
    if let Filter::Edges(ids) = filter {
        let is_wanted = |end: PackedEndpoint| {
            packed
                .symbols
                .get(end.0 as usize)
                .is_some_and(|it| ids.contains(&u64::from_le_bytes(it.id)))
        };
        for (edge, position, context) in
            placed(&packed.edges, |it| it.place).filter(|it| is_wanted(it.0.callee))
        {
            let place = decoder.place(position, context)?;
            graph.edges.push(decoder.edge(edge, place)?);
        }
        for (store, position, context) in placed(&packed.stores, |it| it.place) {
            if is_wanted(store.value) || is_wanted(store.target) {
                let (value, target) =
                    (decoder.endpoint(store.value)?, decoder.endpoint(store.target)?);
                graph.stores.push(Store {
                    place: decoder.place(position, context)?,
                    value,
                    target,
                });
            }
        }
    }
    for (call, position, context) in placed(&packed.named, |it| it.place) {
        let name = call.name.or_else(|| Some(packed.symbols.get(call.meaning? as usize)?.name));
        let (name, has_parentheses) = (decoder.text(name?)?, call.form & 8 != 0);
        let is_wanted = match filter {
            Filter::Calls(wanted) => name == wanted && has_parentheses,
            Filter::Edges(_) => {
                graph.edges.binary_search_by_key(&position, |it| it.place.position).is_ok()
            }
        };
        if is_wanted {
            graph.named.push(NamedCall {
                place: decoder.place(position, context)?,
                name: name.into(),
                kind: call.kind,
                meaning: decoder.optional(call.meaning, Decoder::symbol)?,
                prefix: *PREFIXES.get(usize::from(call.form & 3))?,
                arguments: call.arguments,
                is_free: call.form & 4 != 0,
                has_parentheses,
            });
        }
    }
    Some(graph)
}

impl<'a, L: FnMut(&Target, &str) -> Option<FilePosition>> Decoder<'a, L> {
    fn text(&self, number: u32) -> Option<&'a str> {
        self.packed.texts.get(number as usize).copied()
    }

    /// The outer `None` means damage.
    fn optional<T>(
        &mut self,
        number: Option<u32>,
        read: impl FnOnce(&mut Self, u32) -> Option<T>,
    ) -> Option<Option<T>> {
        number.map_or(Some(None), |number| read(self, number).map(Some))
    }

    fn symbol(&mut self, number: u32) -> Option<Arc<Symbol>> {
        if let Some(known) = self.symbols.get(number as usize)? {
            return Some(known.clone());
        }
        let packed = &self.packed.symbols[number as usize];
        let ([certain, symbol_is_certain, overload_is_open], name) =
            (packed.certainty, self.text(packed.name)?);
        let resolution = Resolution {
            symbol: self.text(packed.qualified)?.into(),
            id: u64::from_le_bytes(packed.id),
            kind: packed.kind,
            target: (self.locate)(&packed.target, name)?,
            certain,
            symbol_is_certain,
            overload_is_open,
            alternatives: packed
                .alternatives
                .iter()
                .map(|it| (self.locate)(it, name))
                .collect::<Option<_>>()?,
        };
        Some(
            self.symbols[number as usize]
                .insert(Arc::new(Symbol { name: name.into(), resolution }))
                .clone(),
        )
    }

    fn place(&mut self, position: Position, number: usize) -> Option<Place> {
        if let Some(known) = self.contexts.get(number)? {
            return Some(Place { position, context: known.clone() });
        }
        let packed = &self.packed.contexts[number];
        let function = self.optional(packed.function.map(|it| it.0), |it, name| it.text(name))?;
        let context = Context {
            function: function.zip(packed.function).map(|(name, (_, at))| (name.into(), at)),
            caller: self.optional(packed.caller, Self::symbol)?,
            cases: packed
                .cases
                .iter()
                .map(|&it| Some(self.text(it)?.to_owned()))
                .collect::<Option<_>>()?,
            condition: self
                .optional(packed.condition, |it, text| it.text(text))?
                .map(str::to_owned),
        };
        Some(Place { position, context: self.contexts[number].insert(Arc::new(context)).clone() })
    }

    fn endpoint(&mut self, (symbol, part): PackedEndpoint) -> Option<Endpoint> {
        let part = match part {
            0 => Part::Whole,
            1 => Part::Result,
            _ => Part::Parameter((part - 2).try_into().ok()?),
        };
        Some(Endpoint { symbol: self.symbol(symbol)?, part })
    }

    fn edge(&mut self, edge: &PackedEdge, place: Place) -> Option<Edge> {
        let receiver = self.optional(edge.receiver, |it, text| it.text(text))?.map(Into::into);
        Some(Edge {
            place,
            callee: self.endpoint(edge.callee)?,
            dispatch: [Dispatch::Static, Dispatch::Virtual { receiver }, Dispatch::Pointer]
                .into_iter()
                .nth(edge.dispatch.into())?,
            syntax: *SYNTAXES.get(usize::from(edge.syntax))?,
            via: edge.via.iter().map(|&it| Some(self.text(it)?.into())).collect::<Option<_>>()?,
        })
    }
}
