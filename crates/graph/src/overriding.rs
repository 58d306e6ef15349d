//! Which methods a virtual call can run, and which virtual calls can run a method.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_facts::{Kind, Name, Relation};

use crate::graph::CallGraph;
use crate::model::{Node, NodeKey};

#[derive(Default)]
pub struct Overriding<'v> {
    overriders: FxHashMap<NodeKey, Arc<[Node<'v>]>>,
    overridden: FxHashMap<NodeKey, Arc<[Node<'v>]>>,
    classes: FxHashMap<NodeKey, Arc<[Name]>>,
}

/// Whether a function can take part in overriding. In some languages a method's kind is `Function`.
fn is_member(node: &Node) -> bool {
    node.kind() == Kind::Method
        || node.kind() == Kind::Function
            && !crate::is_c_family(node.language())
            && node.container().is_some()
}

impl<'v> CallGraph<'v> {
    /// All the methods that override or implement a method, in any project that uses it.
    pub fn overriders(&self, method: &Node<'v>) -> Result<Arc<[Node<'v>]>> {
        if let Some(known) = self.overriding.lock().overriders.get(&method.key()) {
            return Ok(known.clone());
        }
        let mut found = Vec::new();
        if let Some(declared) = method.declared().filter(|_| is_member(method)) {
            for snapshot in self.snapshots_using(std::slice::from_ref(method))? {
                let program = snapshot.program();
                let related = program.resolver().related(program, &declared, Relation::Derived);
                found.extend(related.iter().filter_map(|it| Node::declared_by(snapshot, it)));
            }
        }
        self.check()?;
        let found: Arc<[_]> = found.into_iter().unique_by(Node::key).collect();
        self.overriding.lock().overriders.insert(method.key(), found.clone());
        Ok(found)
    }

    /// The methods that a method overrides or implements, nearest first.
    pub fn overridden(&self, method: &Node<'v>) -> Result<Arc<[Node<'v>]>> {
        if let Some(known) = self.overriding.lock().overridden.get(&method.key()) {
            return Ok(known.clone());
        }
        let (snapshot, program) = (method.snapshot, method.snapshot.program());
        let declared = method.declared().filter(|_| is_member(method));
        let related = declared.map(|it| program.resolver().related(program, &it, Relation::Bases));
        let nodes = related.iter().flatten().filter_map(|it| Node::declared_by(snapshot, it));
        let found: Arc<[_]> = nodes.unique_by(Node::key).collect();
        self.check()?;
        self.overriding.lock().overridden.insert(method.key(), found.clone());
        Ok(found)
    }

    /// Whether a C++ overrider can run on an object that is known to have some class.
    pub(crate) fn can_run_on(&self, overrider: &Node<'v>, receiver: Option<&Name>) -> bool {
        let Some(receiver) = receiver else { return true };
        let known = self.overriding.lock().classes.get(&overrider.key()).cloned();
        let classes = known.unwrap_or_else(|| {
            let program = overrider.snapshot.program();
            let of = |it| program.resolver().cxx().classes_of(program, &it);
            let classes: Arc<[Name]> = overrider.declared().map(of).unwrap_or_default().into();
            self.overriding.lock().classes.insert(overrider.key(), classes.clone());
            classes
        });
        classes.contains(receiver)
    }
}
