//! Finds the calls in a function, each with all that it can run.

use std::ops::ControlFlow;

use itertools::Itertools;
use symtrail_api::Result;
use symtrail_facts::text::Span;
use symtrail_facts::{Declared, Kind, Program};
use symtrail_resolve_cxx::edges::{Dispatch, Focus, Syntax};
use symtrail_semantics::{OpenFile, Opened};

use crate::graph::{CONTINUE, CallGraph, Flow};
use crate::model::{Edge, Indirect, Link, Node, Site, declared_at};
use crate::pointers::Holder;
use crate::reading::Wanted;

/// One call in a function.
pub struct Outgoing<'v> {
    pub site: Site<'v>,
    pub is_implicit: bool,
    pub indirect: Option<Indirect>,
    /// The functions that it can run besides what its name means.
    pub reaches: Vec<(Node<'v>, Link<'v>)>,
}

impl<'v> CallGraph<'v> {
    /// Visits the calls in a function or macro in order of place. With `only_certain`, guesses are
    /// left out, and so are the functions that indirect calls reach.
    pub fn callees(
        &self,
        function: &Node<'v>,
        only_certain: bool,
        visit: &mut dyn FnMut(Outgoing<'v>) -> Flow,
    ) -> Flow {
        let Some(declared) = function.declared() else { return CONTINUE };
        let file = function.file()?;
        let body = body_of(&file.open()?, &declared);
        let found = self.read(&file, Wanted::Edges(Focus::Body(body)))?;
        if found.is_cut {
            self.note(
                "a macro is too large to be followed to its end, so some calls in it are left out",
            );
        }
        let mut edges_of = found
            .edges
            .iter()
            .filter(|it| found.named_call_of(it).is_some())
            .into_group_map_by(|it| it.place.position);
        let named = found.named.iter().map(|call| {
            (
                Site::of_name(&file, call),
                false,
                edges_of.remove(&call.place.position).unwrap_or_default(),
            )
        });
        let mut sites = named.collect_vec();
        let unnamed =
            found.edges.iter().filter(|it| found.named_call_of(it).is_none()).collect_vec();
        // A pointer that may be one of several is one call, and so is an overload that is open.
        let is_same_call = |a: &&Edge, b: &&Edge| {
            a.place.position == b.place.position
                && a.syntax == b.syntax
                && (a.syntax == Syntax::Call
                    || a.callee.symbol.resolution.symbol == b.callee.symbol.resolution.symbol)
        };
        sites.extend(unnamed.chunk_by(is_same_call).map(|edges| {
            (
                Site::of_edge(&file, &found, edges[0]),
                edges[0].syntax != Syntax::Call,
                edges.to_vec(),
            )
        }));
        sites.sort_by_key(|(site, ..)| site.place.position);
        for (site, is_implicit, edges) in sites {
            let is_settled =
                site.meaning.as_ref().is_some_and(|it| it.resolution.symbol_is_certain);
            if is_settled || !only_certain {
                let mut call = Outgoing { site, is_implicit, indirect: None, reaches: Vec::new() };
                self.add_reaches(&mut call, &edges, only_certain)?;
                if visit(call)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        CONTINUE
    }

    fn add_reaches(
        &self,
        call: &mut Outgoing<'v>,
        edges: &[&Edge],
        only_certain: bool,
    ) -> Result<()> {
        let snapshot = call.site.file.snapshot;
        let mut reaches = Vec::new();
        reaches.extend(call.site.named().map(|it| (it, Link::default())));
        for edge in edges {
            let callee = Node { snapshot, symbol: edge.callee.symbol.clone() };
            let link = Link {
                is_implicit: edge.syntax != Syntax::Call,
                is_guess: !callee.symbol.resolution.symbol_is_certain,
                via: edge.via.clone(),
                ..Link::default()
            };
            let by = |indirect| Link { indirect: Some(indirect), ..link.clone() };
            match &edge.dispatch {
                Dispatch::Pointer => {
                    call.indirect = Some(Indirect::Pointer);
                    if edge.callee.is_function() {
                        reaches.push((callee, by(Indirect::Pointer)));
                    } else if !only_certain {
                        for store in self.functions_in(Holder::of(snapshot, &edge.callee))? {
                            let link =
                                Link { stored_at: Some(store.location()), ..by(Indirect::Pointer) };
                            reaches.push((store.value().clone(), link));
                        }
                    }
                }
                Dispatch::Virtual { receiver } => {
                    let is_native = crate::reading::is_native(callee.language());
                    let overriders = self.overriders(&callee)?;
                    if is_native || !overriders.is_empty() {
                        call.indirect.get_or_insert(Indirect::Virtual);
                    }
                    reaches.push((callee, link.clone()));
                    let running =
                        overriders.iter().filter(|it| self.can_run_on(it, receiver.as_ref()));
                    reaches.extend(running.map(|it| (it.clone(), by(Indirect::Virtual))));
                }
                Dispatch::Static => reaches.push((callee, link)),
            }
        }
        reaches.retain(|(node, link)| {
            node.kind().is_callable() && !(only_certain && link.doubt() > 0)
        });
        reaches.sort_by_key(|(_, link)| link.doubt());
        let all = reaches.into_iter().flat_map(|(node, link)| {
            definitions(node).into_iter().map(move |node| (node, link.clone()))
        });
        let own = call.site.meaning.as_ref().map(|it| it.resolution.target);
        let others = all.filter(|(node, _)| Some(node.symbol.resolution.target) != own);
        call.reaches =
            others.unique_by(|(node, _)| (node.key(), node.symbol.resolution.target)).collect();
        Ok(())
    }
}

/// A function once for each of its definitions, as in several `#if` arms or architectures.
fn definitions(node: Node<'_>) -> Vec<Node<'_>> {
    let resolution = &node.symbol.resolution;
    let others = resolution.alternatives.iter().filter_map(|&target| {
        declared_at(node.snapshot, target, node.name())
            .filter(|it| it.declaration.kind != Kind::Macro)?;
        let alternatives = Vec::new();
        Some(Node::new(
            node.snapshot,
            node.name(),
            symtrail_facts::Resolution { target, alternatives, ..resolution.clone() },
        ))
    });
    std::iter::once(node.clone()).chain(others).collect()
}

/// The text that holds the calls of a function or macro.
fn body_of(opened: &Opened, declared: &Declared) -> Span {
    let own = &declared.declaration;
    // The body of a function that a macro names follows the macro's use.
    let body = opened.functions.iter().find(|it| it.name == own.name && own.span.contains(it.at));
    let is_made = opened.file.snapshot.file(declared.file).derived.is_some();
    let name = opened.text.line_index().offset(own.position);
    let start = name.filter(|_| is_made).map_or(own.span.start, |name| name + 1);
    Span { start, end: body.map_or(own.span.end, |it| it.span.end.max(own.span.end)) }
}
