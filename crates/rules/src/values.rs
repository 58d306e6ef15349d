//! Names that rules make from the fields of TableGen records, and how they are stored.
//!
//! A value is stored as a declaration at its record's place: its name is the value, its container
//! is the record, and its type is the value's name in the rule. So the table of declarations finds
//! the record of `__builtin_popcountg` as it finds any name.

use symtrail_facts::{Declaration, Detail, Flags, Kind, Name, Segment, Type};

use crate::Rules;
use crate::file::{Rule, Value};

/// The most values of one kind that a record may have. Lists multiply in a template.
const MAX_VALUES: usize = 4096;

/// An evaluated TableGen record.
pub trait Record {
    fn is_a(&mut self, class: &str) -> bool;

    /// The strings in a field, and its numbers in decimal. `Spellings.Name` is the field `Name` of each record in `Spellings`.
    fn strings(&mut self, field: &str) -> Vec<Name>;

    /// Whether the field is there, and is neither unset, zero nor empty.
    fn is_set(&mut self, field: &str) -> bool;
}

impl Rules {
    /// Whether a rule makes values of the records in a file that have no name.
    pub fn takes_anonymous(&self, path: &str) -> bool {
        let mut shapes = self.rules().map(|rule| &rule.definition);
        shapes.any(|it| it.anonymous && it.paths.as_ref().is_none_or(|paths| paths.matches(path)))
    }

    /// The declarations to store for the values of a record, which `own` declares in `path`.
    pub fn values(
        &self,
        path: &str,
        own: &Declaration,
        record: &mut dyn Record,
    ) -> Vec<Declaration> {
        let mut found = Vec::new();
        for rule in self.rules().filter(|rule| !rule.values.is_empty()) {
            let shape = &rule.definition;
            let Some(captured) = shape.name.read(&own.name).pop() else { continue };
            if shape.paths.as_ref().is_none_or(|paths| paths.matches(path))
                && shape.class.as_ref().is_some_and(|class| record.is_a(class))
            {
                for value in rule.values.iter().map(|value| value.get_ref()) {
                    let texts = value.texts(rule, &captured, record);
                    found.extend(texts.into_iter().map(|text| (text, &value.name)));
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|(text, variable)| stored(own, variable, text)).collect()
    }
}

impl Value {
    fn texts(&self, rule: &Rule, captured: &Name, record: &mut dyn Record) -> Vec<Name> {
        if !self.required.iter().all(|field| record.is_set(field))
            || self.unless.iter().any(|field| record.is_set(field))
        {
            return Vec::new();
        }
        let mut texts = vec![Name::default()];
        for (before, placeholder) in &self.from.parts {
            let choices = match placeholder.variable == rule.variable() {
                true => vec![captured.clone()],
                false => record.strings(&placeholder.variable),
            };
            let extend = |text: &Name, choice: &Name| -> Name {
                text.clone() + before + &placeholder.filter.apply(choice)
            };
            texts = (texts.iter())
                .flat_map(|text| choices.iter().map(|choice| extend(text, choice)))
                .take(MAX_VALUES)
                .collect();
        }
        texts.iter_mut().for_each(|text| text.push_str(&self.from.end));
        if let Some(scheme) = self.scheme {
            texts =
                texts.iter().flat_map(|text| scheme.names(text, record)).take(MAX_VALUES).collect();
        }
        texts.retain(|text| !text.is_empty() && !text.contains(char::is_whitespace));
        texts
    }
}

fn stored(record: &Declaration, variable: &Name, text: Name) -> Declaration {
    let path = vec![Segment { name: variable.clone(), ..Default::default() }];
    let detail = Detail { ty: Some(Type { path, ..Default::default() }), ..Default::default() };
    Declaration {
        name: text,
        container: record.name.clone(),
        kind: Kind::Record,
        flags: Flags::empty(),
        position: record.position,
        span: record.span,
        detail: Some(Box::new(detail)),
    }
}

/// Whether a declaration only stores a value of the record at its place.
pub fn is_value(declaration: &Declaration) -> bool {
    variable_of(declaration).is_some()
}

/// The name that a rule gives the value, if this declaration stores one.
pub(crate) fn variable_of(declaration: &Declaration) -> Option<&str> {
    let ty =
        declaration.detail.as_ref()?.ty.as_ref().filter(|_| declaration.kind == Kind::Record)?;
    Some(&ty.path.first()?.name)
}
