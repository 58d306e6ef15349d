//! The records of calls.

use serde::{Deserialize, Serialize};
use symtrail_api::{Location, Named, Record, Result};
use symtrail_facts::{FilePosition, Role};
use symtrail_graph::{self as graph, Indirect, Link, Site};
use symtrail_snapshot::Snapshot;
use utoipa::ToSchema;

/// A call site, which is an edge of the call graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Call {
    #[serde(flatten)]
    pub record: Record,
    /// From 1. A function is expanded once, where it first appears.
    pub depth: u32,
    /// The function or macro around the call. Null outside both.
    pub caller: Option<Node>,
    pub callee: Node,
    /// The wrapper macros that the call passes through, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
    /// Present if which function runs is decided while the program runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<Dispatch>,
    /// Whether it spells no name: an operator, a constructor, a destructor or a conversion.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub implicit: bool,
    /// For a call through a pointer, the place where the callee is stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_at: Option<Location>,
    /// Among callees: the functions that it can run besides its target, the surest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reaches: Vec<Reached>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dispatch {
    /// Through a virtual method, an interface or a trait.
    Virtual,
    /// Through a field, a variable or a parameter.
    Pointer,
}

/// A function or macro in a call graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Node {
    /// Its qualified name, or its spelling if it is unresolved.
    pub symbol: String,
    pub id: Option<String>,
    pub target: Option<Location>,
}

/// A function that a call can run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reached {
    #[serde(flatten)]
    pub node: Node,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<Dispatch>,
    /// The macros that the call lies in, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
    /// Where it is stored, for a call through a pointer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_at: Option<Location>,
    /// Whether the language's rules do not settle the name or operator that leads to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
}

impl Dispatch {
    /// Such as "virtual call", for a remark beside a call.
    pub fn description(self) -> &'static str {
        match self {
            Dispatch::Virtual => "virtual call",
            Dispatch::Pointer => "through a pointer",
        }
    }
}

impl From<Indirect> for Dispatch {
    fn from(indirect: Indirect) -> Dispatch {
        match indirect {
            Indirect::Virtual => Dispatch::Virtual,
            Indirect::Pointer => Dispatch::Pointer,
        }
    }
}

/// A place of one snapshot's program, as a record of any project refers to it.
fn location(seen_from: &Snapshot, place: FilePosition, record_in: &Snapshot) -> Location {
    let holder = seen_from.holder_of(place.file);
    let other = Some(holder).filter(|it| it.project != record_in.project);
    Location {
        project: other.map(|it| it.project.clone()),
        rev: other.and_then(|it| it.rev().map(str::to_owned)),
        ..holder.location(place)
    }
}

pub(super) fn stored_at(link: &Link, record_in: &Snapshot) -> Option<Location> {
    let (file, position) = link.stored_at.as_ref()?;
    Some(location(file.snapshot, FilePosition { file: file.id, position: *position }, record_in))
}

impl Node {
    pub(super) fn new(node: &graph::Node, record_in: &Snapshot) -> Node {
        let resolution = &node.symbol.resolution;
        Node {
            symbol: resolution.symbol.to_string(),
            id: Some(format!("{:016x}", resolution.id)),
            target: Some(location(node.snapshot, resolution.target, record_in)),
        }
    }
}

impl Reached {
    pub(super) fn new(node: &graph::Node, link: &Link, record_in: &Snapshot) -> Reached {
        Reached {
            node: Node::new(node, record_in),
            dispatch: link.indirect.map(Into::into),
            via: link.via.iter().map(ToString::to_string).collect(),
            stored_at: stored_at(link, record_in),
            possible: link.is_guess,
        }
    }
}

pub(crate) fn site_record(site: &Site, role: Role) -> Result<Record> {
    let (file, context) = (&site.file, &site.place.context);
    let named = Named::unresolved(&site.name, role, site.kind);
    let named = file.snapshot.explain(named, site.meaning.as_ref().map(|it| &it.resolution));
    let record = Record {
        scope: context.function.as_ref().map(|(name, _)| name.to_string()),
        named: Some(Named {
            cases: context.cases.clone(),
            condition: context.condition.clone(),
            ..named
        }),
        ..file.record_at(site.place.position)
    };
    Ok(file.text()?.with_line(record))
}

impl Call {
    pub(super) fn new(call: &graph::Call, depth: u32) -> Result<Call> {
        let graph::Call { site, callee, link } = call;
        let (snapshot, mut record) = (site.file.snapshot, site_record(site, Role::Call)?);
        if let Some(named) = &mut record.named {
            named.certain &= link.doubt() == 0;
            named.possible = link.is_guess;
        }
        let unresolved = || Node { symbol: site.name.to_string(), id: None, target: None };
        Ok(Call {
            record,
            depth,
            caller: site.caller().map(|it| Node::new(&it, snapshot)),
            callee: callee.as_ref().map_or_else(unresolved, |it| Node::new(it, snapshot)),
            via: link.via.iter().map(ToString::to_string).collect(),
            dispatch: link.indirect.map(Into::into),
            implicit: link.is_implicit,
            stored_at: stored_at(link, snapshot),
            reaches: Vec::new(),
        })
    }
}

impl Call {
    /// Says in a few words how the call comes about, if it is not a plain one.
    pub fn remarks(&self) -> Vec<String> {
        let via = (!self.via.is_empty()).then(|| format!("through {}", self.via.join(", ")));
        let implicit = self.implicit.then(|| "implicit".to_owned());
        let dispatch = self.dispatch.map(|it| match &self.stored_at {
            Some(at) => format!("{}, stored at {}:{}", it.description(), at.path, at.line),
            None => it.description().to_owned(),
        });
        via.into_iter().chain(implicit).chain(dispatch).collect()
    }
}
