//! Follows functions through the fields, variables, parameters and results that hold them.
//!
//! A call through a field reaches whatever is stored in that field of any object, directly or by
//! copies from other holders. This is the first layer of multi-layer type analysis (Lu and Hu,
//! "Where Does It Go?", CCS 2019), without the build that it needs there.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_api::Result;
use symtrail_facts::text::Position;
use symtrail_resolve_cxx::edges::{Dispatch, Endpoint, Part};
use symtrail_snapshot::{File, Snapshot};

use crate::candidates::Direction;
use crate::graph::{CONTINUE, CallGraph, Sought};
use crate::model::{Call, Indirect, Link, Node, NodeKey, Place, Site, Store};

/// How many holders are followed from one function or one call.
const MAX_HOLDERS: usize = 1_000;

/// A function, or something that can hold one.
#[derive(Clone)]
pub struct Holder<'v> {
    node: Node<'v>,
    part: Part,
}

type HolderKey = (NodeKey, Part);

impl<'v> Holder<'v> {
    pub fn of(snapshot: &'v Snapshot, endpoint: &Endpoint) -> Holder<'v> {
        Holder { node: Node { snapshot, symbol: endpoint.symbol.clone() }, part: endpoint.part }
    }

    fn key(&self) -> HolderKey {
        (self.node.key(), self.part)
    }

    fn is_function(&self) -> bool {
        self.part == Part::Whole && self.node.kind().is_callable()
    }
}

/// A place where a function, or what one holder has, is stored in a holder.
#[derive(Clone)]
pub struct Stored<'v> {
    pub file: File<'v>,
    /// Of the value.
    pub place: Place,

    value: Holder<'v>,
    target: Holder<'v>,
}

impl<'v> Stored<'v> {
    pub(crate) fn new(file: &File<'v>, store: &Store) -> Stored<'v> {
        Stored {
            file: file.clone(),
            place: store.place.clone(),

            value: Holder::of(file.snapshot, &store.value),
            target: Holder::of(file.snapshot, &store.target),
        }
    }

    pub fn value(&self) -> &Node<'v> {
        &self.value.node
    }

    pub fn target(&self) -> &Node<'v> {
        &self.target.node
    }

    pub(crate) fn location(&self) -> (File<'v>, Position) {
        (self.file.clone(), self.place.position)
    }
}

/// What code does with what one holder has.
#[derive(Default)]
struct Uses<'v> {
    calls: Vec<(Site<'v>, Link<'v>)>,
    copies: Vec<Stored<'v>>,
}

#[derive(Default)]
pub struct Flows<'v> {
    uses: FxHashMap<HolderKey, Arc<Uses<'v>>>,
    stores: FxHashMap<HolderKey, Arc<[Stored<'v>]>>,
}

/// Which steps a search takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Steps {
    All,
    /// All but those between the arguments of a call through a pointer and the parameters of the
    /// functions that it reaches. Each of those needs a search of its own, and that one takes none.
    WithoutPointerArguments,
    /// Only those through parameters and results.
    Passing,
}

impl<'v> CallGraph<'v> {
    fn uses_of(&self, holder: &Holder<'v>) -> Result<Arc<Uses<'v>>> {
        if let Some(known) = self.flows.lock().uses.get(&holder.key()) {
            return Ok(known.clone());
        }
        let (nodes, mut uses) = (std::slice::from_ref(&holder.node), Uses::default());
        let sought = Sought::new(nodes, holder.part);
        let _ = self.scan_edges(nodes, (holder.part, Direction::Uses), |file, graph| {
            for edge in graph.edges.iter().filter(|it| it.dispatch == Dispatch::Pointer) {
                if sought.has(file.snapshot, &edge.callee) {
                    let link = Link {
                        indirect: Some(Indirect::Pointer),
                        is_guess: !edge.callee.symbol.resolution.symbol_is_certain,
                        via: edge.via.clone(),
                        ..Link::default()
                    };
                    uses.calls.push((Site::of_edge(file, graph, edge), link));
                }
            }
            let copies = graph.stores.iter().filter(|it| sought.has(file.snapshot, &it.value));
            uses.copies.extend(copies.map(|it| Stored::new(file, it)));
            CONTINUE
        })?;
        Ok(self.flows.lock().uses.entry(holder.key()).or_insert(Arc::new(uses)).clone())
    }

    fn stores_into(&self, holder: &Holder<'v>) -> Result<Arc<[Stored<'v>]>> {
        if let Some(known) = self.flows.lock().stores.get(&holder.key()) {
            return Ok(known.clone());
        }
        let stores = self.stores_into_any(std::slice::from_ref(&holder.node), holder.part)?;
        Ok(self.flows.lock().stores.entry(holder.key()).or_insert(stores.into()).clone())
    }

    fn stores_into_any(&self, nodes: &[Node<'v>], part: Part) -> Result<Vec<Stored<'v>>> {
        let (sought, mut found) = (Sought::new(nodes, part), Vec::new());
        let _ = self.scan_edges(nodes, (part, Direction::Stores), |file, graph| {
            let stores = graph.stores.iter().filter(|it| sought.has(file.snapshot, &it.target));
            found.extend(stores.map(|it| Stored::new(file, it)));
            CONTINUE
        })?;
        Ok(found)
    }

    /// Each holder that some stores lead to, nearest first, with the store that it is reached from.
    fn holders_after(
        &self,
        stores: &[Stored<'v>],
        steps: Steps,
    ) -> Result<Vec<(Holder<'v>, Stored<'v>)>> {
        let mut open: VecDeque<_> = stores.iter().map(|it| (it.target.clone(), it)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some((holder, origin)) = open.pop_front() {
            if !seen.insert(holder.key()) {
                continue;
            }
            if self.is_too_many(seen.len().saturating_sub(stores.len())) {
                break;
            }
            if steps != Steps::Passing || holder.part != Part::Whole {
                let next =
                    self.uses_of(&holder)?.copies.iter().map(|it| it.target.clone()).collect_vec();
                let linked = self.linked(&holder, true, steps)?;
                open.extend(next.into_iter().chain(linked).map(|it| (it, origin)));
            }
            found.push((holder, origin.clone()));
        }
        Ok(found)
    }

    /// The stores of functions that lead to some holders, nearest first.
    fn stores_before(
        &self,
        mut open: VecDeque<Holder<'v>>,
        steps: Steps,
    ) -> Result<Vec<Stored<'v>>> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(holder) = open.pop_front() {
            if !seen.insert(holder.key()) {
                continue;
            }
            if self.is_too_many(seen.len()) {
                break;
            }
            for store in self.stores_into(&holder)?.iter() {
                if store.value.is_function() {
                    found.push(store.clone());
                } else if steps != Steps::Passing || store.value.part != Part::Whole {
                    open.push_back(store.value.clone());
                }
            }
            open.extend(self.linked(&holder, false, steps)?);
        }
        Ok(found)
    }

    fn is_too_many(&self, holders: usize) -> bool {
        if holders > MAX_HOLDERS {
            self.note(format!(
                "a function pointer is copied to over {MAX_HOLDERS} places, and the rest were not followed"
            ));
        }
        holders > MAX_HOLDERS
    }

    /// The parameters or results that an indirect call joins to one, along the flow or against it.
    fn linked(
        &self,
        holder: &Holder<'v>,
        is_forward: bool,
        steps: Steps,
    ) -> Result<Vec<Holder<'v>>> {
        let Holder { node, part } = holder;
        let is_parameter = matches!(part, Part::Parameter(_));
        let itself = Holder { node: node.clone(), part: Part::Whole };
        let mut nodes = match (part, node.kind().is_callable()) {
            (Part::Whole, _) | (_, false) => Vec::new(),
            _ if is_parameter == is_forward => self.overriders(node)?.to_vec(),
            _ => self.overridden(node)?.to_vec(),
        };
        if is_parameter && steps == Steps::All {
            let inner = Steps::WithoutPointerArguments;
            if is_forward && !itself.is_function() {
                let stores = self.stores_before([itself].into(), inner)?;
                nodes.extend(stores.into_iter().map(|it| it.value.node));
            } else if !is_forward && itself.is_function() {
                let holders = self.holders_after(&self.uses_of(&itself)?.copies, inner)?;
                let named = holders.into_iter().filter(|(it, _)| it.part == Part::Whole);
                nodes.extend(named.map(|(it, _)| it.node));
            }
        }
        Ok(nodes.into_iter().map(|node| Holder { node, part: *part }).collect())
    }

    /// The calls through the pointers that some stores of functions lead to.
    pub(crate) fn calls_after(&self, stores: &[Stored<'v>]) -> Result<Vec<Call<'v>>> {
        let mut calls = Vec::new();
        for (holder, origin) in self.holders_after(stores, Steps::All)? {
            let is_guess = [origin.value(), origin.target()].iter().any(|it| {
                !it.symbol.resolution.symbol_is_certain && !it.symbol.resolution.overload_is_open
            });
            calls.extend(self.uses_of(&holder)?.calls.iter().map(|(site, link)| Call {
                site: site.clone(),
                callee: Some(origin.value().clone()),
                link: Link {
                    is_guess: link.is_guess || is_guess,
                    stored_at: Some(origin.location()),
                    ..link.clone()
                },
            }));
        }
        Ok(calls)
    }

    /// One store for each function that a holder can have.
    pub(crate) fn functions_in(&self, holder: Holder<'v>) -> Result<Vec<Stored<'v>>> {
        let stores = self.stores_before([holder].into(), Steps::All)?;
        Ok(stores.into_iter().unique_by(|it| it.value().key()).collect())
    }

    /// The places where functions are assigned to some fields or variables of one name, also by
    /// being passed to a function that assigns its parameter.
    pub fn assignments_to(&self, holders: &[Node<'v>]) -> Result<Vec<Stored<'v>>> {
        let all = self.stores_into_any(holders, Part::Whole)?.into_iter();
        let (mut found, copies): (Vec<_>, Vec<_>) = all.partition(|it| it.value.is_function());
        let passed = copies.into_iter().map(|it| it.value).filter(|it| it.part != Part::Whole);
        found.extend(self.stores_before(passed.collect(), Steps::Passing)?);
        Ok(found)
    }

    /// The same for some functions of one name. Each target is a field or a variable.
    pub fn assignments_of(&self, functions: &[Node<'v>]) -> Result<Vec<Stored<'v>>> {
        let (sought, mut stores) = (Sought::new(functions, Part::Whole), Vec::new());
        let _ = self.scan_edges(functions, (Part::Whole, Direction::Uses), |file, graph| {
            let own = graph.stores.iter().filter(|it| sought.has(file.snapshot, &it.value));
            stores.extend(own.map(|it| Stored::new(file, it)));
            CONTINUE
        })?;
        let mut found = Vec::new();
        for store in &stores {
            let holders = self.holders_after(std::slice::from_ref(store), Steps::Passing)?;
            let named = holders.into_iter().filter(|(it, _)| it.part == Part::Whole);
            found.extend(named.map(|(target, origin)| Stored { target, ..origin }));
        }
        Ok(found)
    }
}
