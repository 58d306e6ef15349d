//! Finds the calls of a symbol, the surest first.
//!
//! The order is: calls that spell its name, other direct calls, calls through wrapper macros,
//! virtual calls, calls through pointers, and last the guesses.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::text::Position;
use symtrail_facts::{FileId, Kind, Name};
use symtrail_resolve_cxx::edges::{Dispatch, Part, Syntax};
use symtrail_snapshot::File;

use crate::candidates::Direction;
use crate::graph::{CONTINUE, CallGraph, Flow, Sought};
use crate::guesses::{Chance, Profile, are_akin, private_home};
use crate::model::{Call, Indirect, Link, NamedCall, Node, NodeKey, Prefix, Site};
use crate::pointers::Stored;
use crate::reading::Wanted;

/// How many wrapper macros may stand between a caller and a function.
const MAX_WRAPPERS: usize = 8;
/// Among more symbols than this, a guess is kept without asking which of them it can be.
const MAX_PROFILES: usize = 64;

/// Returns from the function unless a [`Flow`] says to go on.
macro_rules! proceed {
    ($flow:expr) => {
        if $flow?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    };
}

/// The symbols of one name whose calls are sought.
pub struct Called<'v> {
    pub name: Name,
    pub nodes: Vec<Node<'v>>,
    /// The files that may spell a call of them, in the order in which they are read.
    pub files: Vec<File<'v>>,
    /// Whether every call that spells the name is wanted, whatever it means.
    pub is_plain: bool,
    /// Whether all the overloads of their qualified names are among them.
    pub has_all_overloads: bool,
    /// Whether every use of the name counts, and not only its calls.
    pub counts_uses: bool,
}

struct Search<'g, 'v> {
    graph: &'g CallGraph<'v>,
    only_certain: bool,
    visit: &'g mut dyn FnMut(Call<'v>) -> Flow,
    given: FxHashSet<(&'v str, FileId, Position)>,
    guesses: Vec<Call<'v>>,
    /// The calls in the bodies of macros, whose users are callers too.
    wrappers: Vec<Call<'v>>,
    followed: FxHashSet<NodeKey>,
    has_slight_guesses: bool,
}

impl<'v> CallGraph<'v> {
    /// One symbol, with the files that may spell a call of it. If it cannot be called, as a type or a
    /// macro without parameters, each use counts.
    pub fn called(&self, node: &Node<'v>) -> Result<Called<'v>> {
        let (nodes, mut files) = (vec![node.clone()], Vec::new());
        let (language, home) = (node.language(), private_home(node));
        let counts_uses = !takes_arguments(node);
        let usage = if counts_uses { Usage::CALL | Usage::USE | Usage::WRITE } else { Usage::CALL };
        for snapshot in self.snapshots_using(&nodes)?.into_iter().filter(|it| self.view.covers(it))
        {
            let mut ids = snapshot.using(node.name(), usage)? & snapshot.files();
            if let Some(home) = home {
                ids &= roaring::RoaringBitmap::from_iter([home.0]);
            }
            let sorted = snapshot.sorted(&ids)?.into_iter();
            files.extend(sorted.filter(|it| are_akin(it.header.language, language)));
        }
        let name = node.name().clone();
        Ok(Called { name, nodes, files, is_plain: false, has_all_overloads: false, counts_uses })
    }

    /// Visits each site once. With `only_certain`, guesses and indirect calls are left out.
    pub fn callers(
        &self,
        called: &Called<'v>,
        only_certain: bool,
        visit: &mut dyn FnMut(Call<'v>) -> Flow,
    ) -> Flow {
        let mut search = Search {
            graph: self,
            only_certain,
            visit,
            given: FxHashSet::default(),
            guesses: Vec::new(),
            wrappers: Vec::new(),
            followed: called.nodes.iter().map(Node::key).collect(),
            has_slight_guesses: false,
        };
        let flow = search.run(called);
        if search.has_slight_guesses {
            self.note("unlikely guesses, in files that never name the class, are left out; `refs` lists them");
        }
        flow
    }
}

fn takes_arguments(node: &Node) -> bool {
    let has_parameters = |it: symtrail_facts::Declared| {
        it.declaration.detail.as_ref().is_some_and(|detail| detail.parameters.is_some())
    };
    node.kind().is_callable()
        || node.kind() == Kind::Macro
            && (!crate::reading::is_native(node.language())
                || node.declared().is_none_or(has_parameters))
}

impl<'v> Search<'_, 'v> {
    fn run(&mut self, called: &Called<'v>) -> Flow {
        proceed!(self.named(called, None));
        proceed!(self.under_aliases(called));
        let can_have_edges = |it: &&Node| {
            let is_holder = matches!(it.kind(), Kind::Field | Kind::Variable) && !called.is_plain;
            it.kind().is_callable() || it.kind().is_record() || is_holder
        };
        let nodes = called.nodes.iter().filter(can_have_edges).cloned().collect_vec();
        let (mut stores, mut by_pointer) = (Vec::new(), Vec::new());
        if !nodes.is_empty() {
            proceed!(self.unnamed(&nodes, &mut stores, &mut by_pointer));
        }
        proceed!(self.through_wrappers());
        if self.only_certain {
            return CONTINUE;
        }
        // A plain name has had all the calls that spell it, which leaves only implicit ones.
        if !called.is_plain || called.name.starts_with('~') || called.name.starts_with("operator") {
            proceed!(self.virtual_calls(&nodes));
        }
        by_pointer.extend(self.graph.calls_after(&stores)?);
        for call in by_pointer {
            proceed!(self.give(call));
        }
        for call in std::mem::take(&mut self.guesses) {
            if self.given.insert(call.site.key()) {
                proceed!((self.visit)(call));
            }
        }
        CONTINUE
    }

    /// Visits a call, or keeps it for the end if it is a guess.
    fn give(&mut self, call: Call<'v>) -> Flow {
        if !self.graph.view.covers(call.site.file.snapshot) {
            return CONTINUE;
        }
        if call.link.is_guess {
            self.guesses.extend((!self.only_certain).then_some(call));
            return CONTINUE;
        }
        if self.given.insert(call.site.key()) { (self.visit)(call) } else { CONTINUE }
    }

    /// Finds the calls that spell another name for the symbols, such as an import's alias.
    fn under_aliases(&mut self, called: &Called<'v>) -> Flow {
        let nodes = called
            .nodes
            .iter()
            .filter(|it| !called.is_plain && symtrail_resolve::has_inference(it.language()));
        for node in nodes {
            let (Some(declared), nodes) = (node.declared(), vec![node.clone()]) else { continue };
            for snapshot in self
                .graph
                .snapshots_using(&nodes)?
                .into_iter()
                .filter(|it| self.graph.view.covers(it))
            {
                for (name, files) in
                    crate::aliases(snapshot, node.language(), &declared.declaration, Usage::CALL)?
                {
                    proceed!(
                        self.named(&Called { name, nodes: nodes.clone(), files, ..*called }, None)
                    );
                }
            }
        }
        CONTINUE
    }

    /// Finds the calls that spell a name. For a wrapper macro, `inner` is the call in its body.
    fn named(&mut self, called: &Called<'v>, inner: Option<&Call<'v>>) -> Flow {
        let (graph, sought) = (self.graph, Sought::new(&called.nodes, Part::Whole));
        let wanted = if called.counts_uses {
            Wanted::Uses(&called.name)
        } else {
            Wanted::Calls(&called.name)
        };
        let profiles = OnceCell::new();
        graph.prefetch(&called.files)?;
        graph.scan(
            &called.files,
            |file| graph.read(file, wanted),
            |file, found| {
                for call in &found.named {
                    let site = Site::of_name(file, call);
                    let is_it = call
                        .meaning
                        .as_ref()
                        .is_some_and(|it| sought.has_symbol(file.snapshot, it));
                    let Some(is_guess) = self.fit(called, (file, call), is_it, &profiles) else {
                        continue;
                    };
                    let is_settled =
                        call.meaning.as_ref().is_some_and(|it| it.resolution.symbol_is_certain);
                    if self.only_certain && !is_settled {
                        continue;
                    }
                    let own = if is_guess && !is_it {
                        called.nodes.first().cloned()
                    } else {
                        site.named()
                    };
                    let mut found =
                        Call { site, callee: own, link: Link { is_guess, ..Link::default() } };
                    if let Some(inner) = inner {
                        found.link.via = [called.name.clone()]
                            .into_iter()
                            .chain(inner.link.via.clone())
                            .collect();
                        found.link.is_guess |= inner.link.is_guess;
                        found.callee.clone_from(&inner.callee);
                    }
                    // What a member in a macro means depends on the arguments, and is an edge.
                    let is_followed = !is_guess || is_it && call.prefix != Prefix::Object;
                    if is_followed && found.site.caller().is_some_and(|it| it.kind() == Kind::Macro)
                    {
                        self.wrappers.push(found.clone());
                    }
                    proceed!(self.give(found));
                }
                CONTINUE
            },
        )
    }

    /// Returns `None` if a call is none of those sought, and else whether it is a guess.
    fn fit(
        &mut self,
        called: &Called<'v>,
        (file, call): (&File<'v>, &NamedCall),
        is_it: bool,
        profiles: &OnceCell<Vec<Profile<'v>>>,
    ) -> Option<bool> {
        let resolution = call.meaning.as_ref().map(|it| &it.resolution);
        if called.is_plain {
            return Some(false);
        }
        if resolution.is_some_and(|it| it.symbol_is_certain) {
            return is_it.then_some(false);
        }
        // An alias that is not known to mean the symbol says nothing of it.
        if !is_it
            && called.nodes.iter().all(|it| {
                *it.name() != called.name && symtrail_resolve::has_inference(it.language())
            })
            && !called.nodes.is_empty()
        {
            return None;
        }
        if let Some(open) = resolution.filter(|it| it.overload_is_open) {
            called.nodes.iter().find(|it| it.symbol.resolution.symbol == open.symbol)?;
            if called.has_all_overloads {
                return Some(false);
            }
        }
        if !is_it && (!call.is_free || called.nodes.iter().all(|it| it.kind().is_local())) {
            return None;
        }
        if called.nodes.len() > MAX_PROFILES {
            return Some(true);
        }
        let profiles = profiles.get_or_init(|| called.nodes.iter().map(Profile::of).collect());
        let chance = profiles.iter().map(|it| it.chance(file, call, is_it)).max()?;
        self.has_slight_guesses |= chance == Chance::Slight && !self.only_certain;
        (chance == Chance::Fair).then_some(true)
    }

    /// Finds the direct calls that do not spell the name. It also gathers the stores of the symbols
    /// and their calls through locals, which come from the same files.
    fn unnamed(
        &mut self,
        nodes: &[Node<'v>],
        stores: &mut Vec<Stored<'v>>,
        by_pointer: &mut Vec<Call<'v>>,
    ) -> Flow {
        let (graph, sought) = (self.graph, Sought::new(nodes, Part::Whole));
        graph.scan_edges(nodes, (Part::Whole, Direction::Uses), |file, found| {
            for edge in found.edges.iter().filter(|it| sought.has(file.snapshot, &it.callee)) {
                let symbol = &edge.callee.symbol;
                let is_pointer = edge.dispatch == Dispatch::Pointer && edge.callee.is_function();
                let is_spelled = found.named_call_of(edge).is_some_and(|it| it.name == symbol.name);
                if is_spelled && edge.syntax == Syntax::Call && edge.via.is_empty() && !is_pointer {
                    continue;
                }
                let resolution = &symbol.resolution;
                let link = Link {
                    indirect: is_pointer.then_some(Indirect::Pointer),
                    is_implicit: edge.syntax != Syntax::Call,
                    is_guess: !resolution.symbol_is_certain,
                    via: edge.via.clone(),
                    stored_at: None,
                };
                let callee = Some(Node { snapshot: file.snapshot, symbol: symbol.clone() });
                let call = Call { site: Site::of_edge(file, found, edge), callee, link };
                if is_pointer {
                    by_pointer.push(call);
                } else {
                    proceed!(self.give(call));
                }
            }
            let own = found.stores.iter().filter(|it| it.value.is_function());
            let own = own.filter(|it| sought.has(file.snapshot, &it.value));
            stores.extend(own.map(|it| Stored::new(file, it)));
            CONTINUE
        })
    }

    fn through_wrappers(&mut self) -> Flow {
        while !self.wrappers.is_empty() {
            let mut level = std::mem::take(&mut self.wrappers);
            level.sort_by_key(|it| it.link.is_guess);
            for inner in level {
                let Some(wrapper) = inner.site.caller() else { continue };
                if inner.link.via.len() >= MAX_WRAPPERS {
                    self.graph.note(format!(
                        "calls through over {MAX_WRAPPERS} nested macros are left out"
                    ));
                } else if self.followed.insert(wrapper.key()) {
                    proceed!(self.named(&self.graph.called(&wrapper)?, Some(&inner)));
                }
            }
        }
        CONTINUE
    }

    /// Finds the virtual calls of the methods that some methods override.
    fn virtual_calls(&mut self, methods: &[Node<'v>]) -> Flow {
        let graph = self.graph;
        let mut pairs = Vec::new();
        for method in methods {
            pairs.extend(graph.overridden(method)?.iter().map(|base| (base.clone(), method)));
        }
        let names = pairs.iter().map(|(base, _)| base.name().clone()).unique().collect_vec();
        for name in names {
            let pairs = pairs.iter().filter(|(base, _)| *base.name() == name).collect_vec();
            let bases = pairs.iter().map(|(base, _)| base.clone()).collect_vec();
            let sought = Sought::new(&bases, Part::Whole);
            proceed!(graph.scan_edges(
                &bases,
                (Part::Whole, Direction::VirtualCalls),
                |file, found| {
                    for edge in
                        found.edges.iter().filter(|it| sought.has(file.snapshot, &it.callee))
                    {
                        let Dispatch::Virtual { receiver } = &edge.dispatch else { continue };
                        let resolution = &edge.callee.symbol.resolution;
                        let runs = pairs.iter().find(|(base, method)| {
                            base.symbol.resolution.id == resolution.id
                                && graph.can_run_on(method, receiver.as_ref())
                        });
                        let Some((_, method)) = runs else { continue };
                        let link = Link {
                            indirect: Some(Indirect::Virtual),
                            is_implicit: edge.syntax != Syntax::Call,
                            is_guess: !resolution.symbol_is_certain,
                            via: edge.via.clone(),
                            stored_at: None,
                        };
                        let (site, callee) =
                            (Site::of_edge(file, found, edge), Some((*method).clone()));
                        proceed!(self.give(Call { site, callee, link }));
                    }
                    CONTINUE
                }
            ));
        }
        CONTINUE
    }
}
