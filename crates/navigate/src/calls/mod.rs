//! Questions about the call graph. They translate between targets and records on one side, and
//! [`symtrail_graph`] on the other.

mod callees;
mod callers;
mod impact;
mod patch;
mod paths;
mod records;
pub mod sarif;
mod unused;

pub use callees::Callees;
pub use callers::Callers;
pub(crate) use callers::implicit_calls;
pub use impact::{Affected, ChangedFile, Effect, ImpactOptions, impact_of};
pub use patch::changes_in_patch;
pub use paths::{CallPaths, ChainedCall};
pub(crate) use records::site_record;
pub use records::{Call, Dispatch, Node, Reached};
use symtrail_api::{Coverage, Error, Pager, Result, Summary};
use symtrail_facts::{Declared, Program};
use symtrail_graph::{self as graph, CallGraph};
pub use unused::{Unused, UnusedDefinition};

use crate::Selection;

/// The symbols that some selections stand for, each once.
pub(crate) fn nodes_of<'v>(selections: &[Selection<'v>]) -> Result<Vec<graph::Node<'v>>> {
    let mut nodes = Vec::new();
    for selection in selections {
        let is_declared_here =
            selection.resolution().is_some() || !selection.candidates()?.is_empty();
        if !is_declared_here {
            let known = selection.known_declarations()?.iter();
            nodes.extend(
                known.filter_map(|it| graph::Node::declared_by(it.file.snapshot, &it.declared)),
            );
        }
        for symbol in selection.each()? {
            nodes.extend(
                symbol
                    .resolution()
                    .map(|it| graph::Node::new(symbol.snapshot, &symbol.name, it.clone())),
            );
        }
    }
    Ok(itertools::Itertools::unique_by(nodes.into_iter(), graph::Node::key).collect())
}

/// The same, with the constructors of each class, since a call of a class is a call of one of them.
fn called_nodes<'v>(selections: &[Selection<'v>]) -> Result<Vec<graph::Node<'v>>> {
    let mut nodes = nodes_of(selections)?;
    let classes = nodes.iter().filter(|it| it.kind().is_record());
    let constructors =
        classes.filter_map(|class| Some((class, class.declared()?))).flat_map(|(class, whole)| {
            let namesakes =
                class.snapshot.program().declarations(whole.file, class.name()).into_iter();
            let own = namesakes.filter(move |it| {
                it.kind.is_callable() && whole.declaration.span.contains(it.span.start)
            });
            own.filter_map(move |declaration| {
                graph::Node::declared_by(
                    class.snapshot,
                    &Declared { file: whole.file, declaration },
                )
            })
        });
    nodes.extend(constructors.collect::<Vec<_>>());
    Ok(itertools::Itertools::unique_by(nodes.into_iter(), graph::Node::key).collect())
}

/// The summary of a walk. Running out of time is no error, since what was given stands.
pub(crate) fn summary_of<T, U>(
    outcome: Result<U>,
    pager: &mut Pager<T>,
    graph: &CallGraph,
) -> Result<Summary> {
    match outcome {
        Err(Error::TimedOut) => pager.coverage = Coverage::TimedOut,
        outcome => drop(outcome?),
    }
    Ok(pager.summary().with_notes(graph.notes()))
}
