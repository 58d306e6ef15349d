//! Records, and the search for the one assignment that gives a field its value.
//!
//! TableGen applies, in order: the parents, the `let`s around the `def`, its body, and then for
//! each `defm` that led to it, that one's classes and `let`s. The last wins, so the search runs
//! backwards.

use symtrail_facts::Name;

use super::scope::{Content, Scope};
use super::{Evaluator, Value};
use crate::syntax::{Assignment, Body, Expression, Instance};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);

#[derive(Clone)]
pub struct Record<'a> {
    pub name: Option<Name>,
    pub parents: &'a [Instance],
    /// None for a class that is used as a value.
    pub body: Option<&'a Body>,
    pub scope: Scope,
    pub lets: Scope,
    /// A chain of [`Content::Classes`] and [`Content::Around`], from the innermost `defm` outwards.
    pub overrides: Scope,
}

/// A record, as naming rules see it.
pub struct Fields<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    record: RecordId,
}

type Assigned<'a> = (&'a Expression, Scope);

/// What a record costs, in steps, with the declaration that is made of it.
const RECORD_STEPS: usize = 16;

fn last<'a>(assignments: &'a [Assignment], name: &str) -> Option<&'a Expression> {
    assignments.iter().rfind(|assignment| assignment.name == name).map(|found| &found.value)
}

impl<'a> Evaluator<'a> {
    pub(super) fn add_record(&mut self, record: Record<'a>) -> Option<RecordId> {
        self.spend(RECORD_STEPS)?;
        self.records.push(record);
        Some(RecordId(self.records.len() as u32 - 1))
    }

    pub(super) fn record(&self, record: RecordId) -> &Record<'a> {
        &self.records[record.0 as usize]
    }

    pub fn fields(&mut self, record: RecordId) -> Fields<'_, 'a> {
        Fields { evaluator: self, record }
    }

    /// The frames of a record's overrides, innermost first.
    fn overrides(&self, record: RecordId) -> impl Iterator<Item = &Content<'a>> {
        let first = self.frame(self.record(record).overrides);
        std::iter::successors(first, |frame| self.frame(frame.outer)).map(|frame| &frame.content)
    }

    /// The classes from which a record derives directly.
    pub fn parents(&self, record: RecordId) -> impl Iterator<Item = &'a str> {
        let added = self.overrides(record).flat_map(|content| match content {
            Content::Classes { parents, .. } => *parents,
            _ => &[],
        });
        self.record(record).parents.iter().chain(added).map(|parent| parent.name.as_str())
    }

    pub(super) fn is_a(&mut self, record: RecordId, class: &str) -> bool {
        let parents: Vec<_> = self.parents(record).collect();
        parents.into_iter().any(|parent| self.derives_from(parent, class))
    }

    pub(super) fn derives_from(&mut self, class: &'a str, ancestor: &str) -> bool {
        if class == ancestor {
            return true;
        }
        let key = (class, Name::from(ancestor));
        if let Some(&known) = self.ancestry.get(&key) {
            return known;
        }
        self.ancestry.insert(key.clone(), false);
        let derives = self.descend(|this| {
            let parents = &this.classes.get(class)?.0.body.parents;
            Some(parents.iter().any(|parent| this.derives_from(&parent.name, ancestor)))
        }) == Some(true);
        self.ancestry.insert(key, derives);
        derives
    }

    pub(super) fn sets_field(&mut self, class: &'a str, field: &str) -> bool {
        let key = (class, Name::from(field));
        if let Some(&known) = self.setters.get(&key) {
            return known;
        }
        let Some(&(class, _)) = self.classes.get(class) else { return false };
        self.setters.insert(key.clone(), false);
        let sets =
            self.descend(|this| Some(this.sees_field(&class.body, None, field))) == Some(true);
        self.setters.insert(key, sets);
        sets
    }

    /// Whether a field is in scope in a body, or in the arguments after so many of its parents.
    pub(super) fn sees_field(
        &mut self,
        body: &'a Body,
        parents: Option<usize>,
        field: &str,
    ) -> bool {
        self.steps = self.steps.saturating_add((body.fields.len() + body.parents.len()) / 16);
        let seen = &body.parents[..parents.unwrap_or(body.parents.len())];
        (parents.is_none() && last(&body.fields, field).is_some())
            || seen.iter().any(|parent| self.sets_field(&parent.name, field))
    }

    pub(super) fn field(&mut self, record: RecordId, name: &str) -> Option<Value> {
        let key = (record, Name::from(name));
        if let Some(known) = self.fields.get(&key) {
            return known.clone().known();
        }
        let (expression, scope) = self.assignment(record, name)?;
        // While it is computed it is unknown, which ends cycles.
        self.fields.insert(key.clone(), Value::Unknown);
        let value = self.value(expression, scope);
        self.fields.insert(key, value.clone());
        value.known()
    }

    fn assignment(&mut self, id: RecordId, field: &str) -> Option<Assigned<'a>> {
        let Record { parents, body, scope, lets, overrides, .. } = *self.record(id);
        if let Some(found) = self.overridden(id, overrides, field) {
            return Some(found);
        }
        let Some(body) = body else { return self.inherited(id, parents.first()?, scope, field) };
        if let Some(expression) = last(&body.fields, field) {
            let scope = self.push(scope, Content::Fields { record: id, body, parents: None });
            return Some((expression, self.body_scope(body, scope)));
        }
        self.let_around(lets, field).or_else(|| {
            let index = self.last_setter(&body.parents, field)?;
            let caller =
                self.push(scope, Content::Fields { record: id, body, parents: Some(index) });
            self.inherited(id, &body.parents[index], caller, field)
        })
    }

    /// The outermost `defm` has the last word.
    fn overridden(&mut self, id: RecordId, mut chain: Scope, field: &str) -> Option<Assigned<'a>> {
        let mut found = None;
        while let Some(frame) = self.frame(chain) {
            chain = frame.outer;
            let here = match frame.content {
                Content::Around { lets } => self.let_around(lets, field),
                Content::Classes { parents, scope } => self
                    .last_setter(parents, field)
                    .and_then(|index| self.inherited(id, &parents[index], scope, field)),
                _ => None,
            };
            found = here.or(found);
        }
        found
    }

    /// The innermost `let` has the last word.
    fn let_around(&self, lets: Scope, field: &str) -> Option<Assigned<'a>> {
        let mut frames = std::iter::successors(self.frame(lets), |frame| self.frame(frame.outer));
        frames.find_map(|frame| match frame.content {
            Content::Lets { values, scope } => Some((last(values, field)?, scope)),
            _ => None,
        })
    }

    fn last_setter(&mut self, parents: &'a [Instance], field: &str) -> Option<usize> {
        parents.iter().rposition(|parent| self.sets_field(&parent.name, field))
    }

    /// Walks up the classes to the one that assigns a field, binding the arguments on the way.
    fn inherited(
        &mut self,
        record: RecordId,
        mut instance: &'a Instance,
        mut caller: Scope,
        field: &str,
    ) -> Option<Assigned<'a>> {
        loop {
            self.spend(1)?;
            let (class, lets) = *self.classes.get(instance.name.as_str())?;
            let body = &class.body;
            let own = last(&body.fields, field);
            if let (None, Some(found)) = (own, self.let_around(lets, field)) {
                return Some(found);
            }
            let parents = match own {
                Some(_) => None,
                None => Some(self.last_setter(&body.parents, field)?),
            };
            let scope = self.push(Scope::default(), Content::Fields { record, body, parents });
            let scope = self.bind_arguments(scope, &class.parameters, instance, caller);
            match parents {
                Some(index) => (instance, caller) = (&body.parents[index], scope),
                None => return Some((own?, self.body_scope(body, scope))),
            }
        }
    }

    fn body_scope(&mut self, body: &'a Body, scope: Scope) -> Scope {
        body.variables.iter().fold(scope, |scope, variable| self.bind_defvar(scope, variable))
    }

    fn strings(&mut self, value: &Value, path: &[&str], into: &mut Vec<Name>) {
        self.descend(|this| {
            match (value, path) {
                (Value::String(text), []) => {
                    into.push(this.spend(text.len()).map(|()| (**text).into())?)
                }
                (Value::Integer(number), []) => into.push(number.to_string().into()),
                (Value::List(elements), _) => {
                    elements.iter().for_each(|element| this.strings(element, path, into));
                }
                (Value::Record(record), [field, rest @ ..]) => {
                    let value = this.field(*record, field)?;
                    this.strings(&value, rest, into);
                }
                _ => {}
            }
            Some(())
        });
    }
}

impl symtrail_rules::Record for Fields<'_, '_> {
    fn is_a(&mut self, class: &str) -> bool {
        self.evaluator.is_a(self.record, class)
    }

    fn strings(&mut self, field: &str) -> Vec<Name> {
        let (path, mut found): (Vec<_>, _) = (field.split('.').collect(), Vec::new());
        self.evaluator.strings(&Value::Record(self.record), &path, &mut found);
        found
    }

    fn is_set(&mut self, field: &str) -> bool {
        match self.evaluator.field(self.record, field) {
            None | Some(Value::Unknown | Value::Unset | Value::Integer(0)) => false,
            Some(Value::String(text)) => !text.is_empty(),
            Some(Value::List(elements)) => !elements.is_empty(),
            Some(_) => true,
        }
    }
}
