//! Evaluates expressions other than operators.

use super::record::Record;
use super::scope::Scope;
use super::{Evaluator, Value};
use crate::syntax::Expression;

impl<'a> Evaluator<'a> {
    pub(super) fn value(&mut self, expression: &'a Expression, scope: Scope) -> Value {
        self.descend(|this| this.compute(expression, scope)).unwrap_or(Value::Unknown)
    }

    fn compute(&mut self, expression: &'a Expression, scope: Scope) -> Option<Value> {
        match expression {
            Expression::Opaque => None,
            Expression::Unset => Some(Value::Unset),
            Expression::Integer(value) => Some(Value::Integer(*value)),
            Expression::String(text) => self.string(text),
            Expression::Identifier(name) => {
                self.local(name, scope).unwrap_or_else(|| self.global(name))
            }
            Expression::List(elements) => {
                let elements = elements.iter().map(|element| self.value(element, scope)).collect();
                self.list(elements)
            }
            Expression::Ranges(ranges) => self.ranges(ranges, scope),
            Expression::Paste(parts) => self.paste(parts, scope, false),
            Expression::Instance(instance) => {
                let (parents, nothing) = (std::slice::from_ref(&**instance), Scope::default());
                let record = Record {
                    name: None,
                    parents,
                    body: None,
                    scope,
                    lets: nothing,
                    overrides: nothing,
                };
                self.add_record(record).map(Value::Record)
            }
            Expression::Field(record, name) => match self.value(record, scope) {
                Value::Record(record) => self.field(record, name),
                _ => None,
            },
            Expression::Element(parts) => self.element(parts, scope),
            Expression::Bits(parts) => {
                let value = self.value(&parts[0], scope).integer()?;
                let bits = self.value(&parts[1], scope);
                let with_bit = |result: i64, bit: &Value| {
                    Some(result << 1 | value.checked_shr(bit.integer()?.try_into().ok()?)? & 1)
                };
                bits.elements()?.iter().try_fold(0, with_bit).map(Value::Integer)
            }
            Expression::Operation(operation) => self.operate(operation, scope),
        }
    }

    fn element(&mut self, [list, index]: &'a [Expression; 2], scope: Scope) -> Option<Value> {
        let list = self.value(list, scope);
        let at =
            |index: &Value| list.elements()?.get(usize::try_from(index.integer()?).ok()?).cloned();
        match self.value(index, scope) {
            Value::List(indexes) => self.list(indexes.iter().map(at).collect::<Option<_>>()?),
            index => at(&index),
        }
    }

    fn ranges(
        &mut self,
        ranges: &'a [(Expression, Option<Expression>)],
        scope: Scope,
    ) -> Option<Value> {
        let mut elements = Vec::new();
        for (first, last) in ranges {
            match (self.value(first, scope), last) {
                (list @ Value::List(_), None) if ranges.len() == 1 => return Some(list),
                (Value::List(list), None) => {
                    self.spend(list.len())?;
                    elements.extend_from_slice(&list);
                }
                (first, None) => elements.push(Value::Integer(first.integer()?)),
                (first, Some(last)) => {
                    let (first, last) = (first.integer()?, self.value(last, scope).integer()?);
                    self.spend(first.abs_diff(last).try_into().ok()?)?;
                    match first <= last {
                        true => elements.extend((first..=last).map(Value::Integer)),
                        false => elements.extend((last..=first).rev().map(Value::Integer)),
                    }
                }
            }
        }
        self.list(elements)
    }

    /// In the name of a record, and after a `#`, a name that is not local stands for itself.
    pub(super) fn name_part(&mut self, expression: &'a Expression, scope: Scope) -> Option<Value> {
        match expression {
            Expression::Identifier(name) => {
                self.local(name, scope).unwrap_or_else(|| self.string(name))
            }
            _ => self.value(expression, scope).known(),
        }
    }

    pub(super) fn paste(
        &mut self,
        parts: &'a [Expression],
        scope: Scope,
        is_name: bool,
    ) -> Option<Value> {
        let (first, rest) = parts.split_first()?;
        let first = if is_name { self.name_part(first, scope)? } else { self.value(first, scope) };
        if matches!(first, Value::List(_)) {
            let rest = rest.iter().map(|part| self.value(part, scope));
            let lists: Vec<_> = std::iter::once(first).chain(rest).collect();
            return self.concatenate(&lists);
        }
        let mut strings = vec![self.as_string(first)?];
        for part in rest {
            let part = self.name_part(part, scope)?;
            strings.push(self.as_string(part)?);
        }
        self.join(&strings, "")
    }

    pub(super) fn concatenate(&mut self, lists: &[Value]) -> Option<Value> {
        let lists: Vec<_> = lists.iter().map(Value::elements).collect::<Option<_>>()?;
        self.spend(lists.iter().map(|list| list.len()).sum())?;
        Some(Value::List(lists.concat().into()))
    }

    pub(super) fn join(&mut self, strings: &[Value], separator: &str) -> Option<Value> {
        let texts: Vec<_> = strings.iter().map(Value::text).collect::<Option<_>>()?;
        self.spend(texts.iter().map(|text| text.len() + separator.len()).sum::<usize>() / 8)?;
        Some(Value::String(texts.join(separator).into()))
    }

    pub(super) fn as_string(&mut self, value: Value) -> Option<Value> {
        match value {
            Value::String(_) => Some(value),
            Value::Integer(value) => self.string(&value.to_string()),
            Value::Record(record) => {
                let name = self.record(record).name.clone()?;
                self.string(&name)
            }
            _ => None,
        }
    }
}
