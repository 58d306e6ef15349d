//! Narrows a large set of overloads before they are weighed.
//!
//! Generated code may have thousands of overloads of one name, and as many calls. Weighing each
//! overload for each call would be quadratic.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use symtrail_facts::{Name, Root};

use crate::overloads::takes;
use crate::scopes::ScopeId;
use crate::session::{Found, Session};

/// A set with no more declarations than this is weighed whole.
pub const MAX_WEIGHED: usize = 48;

/// The positions of a scope's overloads, by the class of their first parameter.
#[derive(Default)]
pub struct OverloadSet {
    by_class: FxHashMap<Name, Vec<usize>>,
    /// Those whose first parameter has no known class, such as templates.
    others: Vec<usize>,
}

impl Session<'_> {
    /// The overloads that can be the best for one argument of some class, if there is an overload
    /// for the class itself. No overload for an unrelated class can then be better.
    pub fn overloads_taking(
        &mut self,
        (scope, name): (ScopeId, &str),
        members: &[Found],
        class: ScopeId,
    ) -> Option<Vec<Found>> {
        let set = self.overload_set(scope, name, members);
        let exact = set.by_class.get(self.scopes.name(class))?;
        exact.iter().find(|&&position| takes(&members[position], 1))?;
        let mut positions = set.others.clone();
        for (ancestor, _) in self.ancestors(class) {
            positions.extend(set.by_class.get(self.scopes.name(ancestor)).into_iter().flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        Some(positions.into_iter().map(|position| members[position].clone()).collect())
    }

    fn overload_set(&mut self, scope: ScopeId, name: &str, members: &[Found]) -> Rc<OverloadSet> {
        let key = (scope, Name::from(name));
        if let Some(known) = self.memo.overload_sets.get(&key) {
            return known.clone();
        }
        let mut set = OverloadSet::default();
        for (position, function) in members.iter().enumerate() {
            let first = function.detail().parameters.iter().flatten().next();
            let written = first.and_then(|it| it.ty.as_ref());
            let written = written.filter(|it| it.root != Root::Parameter);
            // The set is made once, so its size must not use up the steps of the present name.
            let ty =
                written.map(|it| self.with_own_budget(|s| s.evaluate(it, s.context_of(function))));
            match ty.and_then(|ty| ty.scope()).filter(|_| function.kind().is_callable()) {
                Some(class) => {
                    set.by_class.entry(self.scopes.name(class).clone()).or_default().push(position);
                }
                None => set.others.push(position),
            }
        }
        self.memo.overload_sets.entry(key).or_insert(Rc::new(set)).clone()
    }
}
