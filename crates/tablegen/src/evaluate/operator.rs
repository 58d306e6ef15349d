//! Evaluates the `!operators`, except those on dags.

use std::cmp::Ordering;

use super::scope::Scope;
use super::{Evaluator, Value};
use crate::syntax::{Expression, Operation};

fn truth(holds: bool) -> Option<Value> {
    Some(Value::Integer(holds.into()))
}

impl<'a> Evaluator<'a> {
    pub(super) fn operate(&mut self, operation: &'a Operation, scope: Scope) -> Option<Value> {
        match (operation.operator.as_str(), operation.operands.as_slice()) {
            ("if", [condition, then, otherwise]) => {
                let holds = self.value(condition, scope).integer()? != 0;
                self.value(if holds { then } else { otherwise }, scope).known()
            }
            ("cond", arms) => {
                for [condition, value] in arms.as_chunks().0 {
                    if self.value(condition, scope).integer()? != 0 {
                        return self.value(value, scope).known();
                    }
                }
                None
            }
            (operator @ ("foreach" | "filter"), [Expression::Identifier(variable), list, body]) => {
                let mut results = Vec::new();
                for element in self.value(list, scope).elements()? {
                    self.spend(1)?;
                    let scope = self.bind(scope, variable, element.clone());
                    match self.value(body, scope) {
                        result if operator == "foreach" => results.push(result),
                        keeps => results.extend((keeps.integer()? != 0).then(|| element.clone())),
                    }
                }
                self.list(results)
            }
            (
                "foldl",
                [start, list, Expression::Identifier(sum), Expression::Identifier(variable), body],
            ) => {
                let mut result = self.value(start, scope);
                for element in self.value(list, scope).elements()? {
                    self.spend(1)?;
                    let scope = self.bind(scope, sum, result);
                    let scope = self.bind(scope, variable, element.clone());
                    result = self.value(body, scope);
                }
                result.known()
            }
            (_, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|operand| self.value(operand, scope)).collect();
                self.apply(operation, &operands)
            }
        }
    }

    /// Kept apart from the recursion, to keep its frames small.
    #[inline(never)]
    fn apply(&mut self, operation: &Operation, operands: &[Value]) -> Option<Value> {
        let (operator, class) = (operation.operator.as_str(), operation.type_name.as_str());
        let size = |operand: &Value| operand.text().map_or(0, |text| text.len() / 8);
        self.spend(operands.iter().map(size).sum())?;
        match (operator, operands) {
            ("cast", [value]) if class == "string" => self.as_string(value.clone()),
            ("cast", [Value::String(name)]) => self.global(name),
            ("cast", [value]) => Some(value.clone()),
            ("exists", [Value::String(name)]) => truth(
                matches!(self.global(name), Some(Value::Record(found)) if self.is_a(found, class)),
            ),
            ("isa", [Value::Record(record)]) => truth(self.is_a(*record, class)),
            ("isa", [Value::String(_)]) => truth(matches!(class, "string" | "code")),
            ("isa", [Value::Integer(_)]) => truth(class == "int"),
            ("isa", [Value::List(_)]) => truth(class == "list"),
            ("initialized", [value]) => truth(value.clone().known()? != Value::Unset),
            ("eq", [a, b]) => truth(equal(a, b)?),
            ("ne", [a, b]) => truth(!equal(a, b)?),
            ("lt", [a, b]) => truth(order(a, b)?.is_lt()),
            ("le", [a, b]) => truth(order(a, b)?.is_le()),
            ("gt", [a, b]) => truth(order(a, b)?.is_gt()),
            ("ge", [a, b]) => truth(order(a, b)?.is_ge()),
            ("subst", [from @ Value::Record(_), to, value]) => {
                Some(if equal(from, value)? { to } else { value }.clone())
            }
            ("listsplat", [element, Value::Integer(count)]) => {
                let count = usize::try_from(*count).ok()?;
                self.spend(count)?;
                Some(Value::List(vec![element.clone(); count].into()))
            }
            ("range", _) => self.range(operands),
            (_, [Value::Integer(first), rest @ ..]) => {
                arithmetic(operator, *first, rest).map(Value::Integer)
            }
            (_, [Value::String(text), ..]) => self.on_string(operator, text, operands),
            (_, [Value::List(list), ..]) => self.on_list(operator, list, operands),
            _ => None,
        }
    }

    fn on_string(&mut self, operator: &str, text: &str, operands: &[Value]) -> Option<Value> {
        let offset = |value: Option<&Value>, default: usize| match value {
            Some(value) => usize::try_from(value.integer()?).ok(),
            None => Some(default),
        };
        match (operator, &operands[1..]) {
            ("strconcat", _) => self.join(operands, ""),
            ("size", []) => Some(Value::Integer(text.len() as i64)),
            ("empty", []) => truth(text.is_empty()),
            ("tolower", []) => self.string(&text.to_ascii_lowercase()),
            ("toupper", []) => self.string(&text.to_ascii_uppercase()),
            ("subst", [Value::String(to), Value::String(within)]) if !text.is_empty() => {
                self.spend(within.matches(text).count().saturating_mul(to.len()) / 8)?;
                self.string(&within.replace(text, to))
            }
            ("substr", [start, length @ ..]) => {
                let rest = text.get(offset(Some(start), 0)?..)?;
                self.string(rest.get(..offset(length.first(), rest.len())?.min(rest.len()))?)
            }
            ("find", [Value::String(sought), start @ ..]) => {
                let start = offset(start.first(), 0)?;
                let found = text.get(start..)?.find(&**sought);
                Some(Value::Integer(found.map_or(-1, |at| (start + at) as i64)))
            }
            _ => None,
        }
    }

    fn on_list(&mut self, operator: &str, list: &[Value], operands: &[Value]) -> Option<Value> {
        match (operator, &operands[1..]) {
            ("listconcat", _) => self.concatenate(operands),
            ("listflatten", []) => self.concatenate(list),
            ("size", []) => Some(Value::Integer(list.len() as i64)),
            ("empty", []) => truth(list.is_empty()),
            ("head", []) => list.first().cloned(),
            ("tail", []) => self.list(list.get(1..)?.to_vec()),
            ("listremove", [Value::List(removed)]) => {
                self.spend(list.len().saturating_mul(removed.len()))?;
                let stays = |element: &&Value| {
                    removed.iter().all(|other| equal(element, other) != Some(true))
                };
                self.list(list.iter().filter(stays).cloned().collect())
            }
            ("interleave", [Value::String(separator)]) => {
                self.spend(list.len())?;
                let strings: Option<Vec<_>> =
                    list.iter().map(|element| self.as_string(element.clone())).collect();
                self.join(&strings?, separator)
            }
            _ => None,
        }
    }

    fn range(&mut self, operands: &[Value]) -> Option<Value> {
        let (start, end, step) = match operands {
            [Value::List(list)] => (0, list.len() as i64, 1),
            [end] => (0, end.integer()?, 1),
            [start, end] => (start.integer()?, end.integer()?, 1),
            [start, end, step] => (start.integer()?, end.integer()?, step.integer()?),
            _ => return None,
        };
        self.spend(end.checked_sub(start)?.checked_div(step)?.max(0).try_into().ok()?)?;
        let values = std::iter::successors(Some(start), |value| value.checked_add(step));
        let values = values.take_while(|&value| if step > 0 { value < end } else { value > end });
        Some(Value::List(values.map(Value::Integer).collect()))
    }
}

fn equal(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Record(a), Value::Record(b)) => Some(a == b),
        _ => order(a, b).map(Ordering::is_eq),
    }
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

fn arithmetic(operator: &str, first: i64, rest: &[Value]) -> Option<i64> {
    match (operator, rest) {
        ("not", []) => return Some((first == 0).into()),
        ("logtwo", []) => return first.checked_ilog2().map(i64::from),
        (_, []) => return None,
        _ => {}
    }
    rest.iter().try_fold(first, |a, b| {
        let b = b.integer()?;
        match operator {
            "add" => Some(a.wrapping_add(b)),
            "sub" => Some(a.wrapping_sub(b)),
            "mul" => Some(a.wrapping_mul(b)),
            "div" => a.checked_div(b),
            "and" => Some(a & b),
            "or" => Some(a | b),
            "xor" => Some(a ^ b),
            "shl" => a.checked_shl(b.try_into().ok()?),
            "sra" => a.checked_shr(b.try_into().ok()?),
            "srl" => a.cast_unsigned().checked_shr(b.try_into().ok()?).map(u64::cast_signed),
            _ => None,
        }
    })
}
