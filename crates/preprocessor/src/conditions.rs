//! The conditions of `#if`, decided as far as what is known allows, and compared as text.

use crate::evaluator::{self, Value};
pub use crate::evaluator::{Operand, number};

/// What a condition asks of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Defined,
    /// Also of a macro with arguments.
    Value,
}

/// Returns `None` if the outcome depends on a name for which `ask` has no answer.
pub fn evaluate(text: &str, ask: &dyn Fn(&str, Question) -> Option<i64>) -> Option<bool> {
    evaluate_operands(text, &|operand| match operand {
        Operand::Defined(name) => ask(name, Question::Defined),
        Operand::Name(name) | Operand::Call { name, .. } => ask(name, Question::Value),
    })
}

/// The same, for a caller that looks at the arguments of macros.
pub fn evaluate_operands(text: &str, ask: &dyn Fn(Operand) -> Option<i64>) -> Option<bool> {
    let value = evaluator::evaluate(text, &mut |it| ask(it).map_or(Value::UNKNOWN, Value::number));
    value.number.map(|number| number != 0)
}

/// The answer of a build that defines only these names, and what any compiler does.
pub fn by_default(name: &str, question: Question, defines: &[String], is_cxx: bool) -> i64 {
    let implied = match name {
        "__cplusplus" if is_cxx => Some(201703),
        "__STDC__" => Some(1),
        "__GNUC__" => Some(12),
        _ => None,
    };
    match given(name, defines).or(implied) {
        Some(_) if question == Question::Defined => 1,
        value => value.unwrap_or(0),
    }
}

/// The value that the site's settings give a name.
pub fn given(name: &str, defines: &[String]) -> Option<i64> {
    defines.iter().find_map(|define| {
        let (defined, value) = define.split_once('=').unwrap_or((define, "1"));
        (defined == name).then(|| number(value).unwrap_or(1))
    })
}

pub fn holds_by_default(text: &str, defines: &[String], is_cxx: bool) -> bool {
    evaluate(text, &|name, question| Some(by_default(name, question, defines, is_cxx)))
        .unwrap_or(false)
}

/// Whether one of two conditions requires what the other denies, as two arms of one `#if` do.
pub fn exclude_each_other(first: &str, second: &str) -> bool {
    let denies = |negative: &str, positive: &str| {
        let denied = |operand| conjuncts(positive).any(|it| it == operand) || positive == operand;
        conjuncts(negative).filter_map(|part| part.strip_prefix('!')).any(|operand| {
            let inside = operand.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            denied(operand) || inside.is_some_and(|inside| implies(positive, inside))
        })
    };
    denies(first, second) || denies(second, first)
}

/// Whether the first condition states all that the second does.
pub fn implies(first: &str, second: &str) -> bool {
    conjuncts(second).all(|part| conjuncts(first).any(|stated| stated == part))
}

pub fn both(first: &str, second: &str) -> String {
    let enclosed = |it: &str| if it.contains(['|', '?']) { format!("({it})") } else { it.into() };
    match (first, second) {
        ("", only) | (only, "") => only.into(),
        _ => format!("{} && {}", enclosed(first), enclosed(second)),
    }
}

fn conjuncts(condition: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = condition.split(move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == '&' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_names_matter_only_where_they_would_decide() {
        let value = |text| evaluate(text, &|name, _| (name == "KNOWN").then_some(3));
        assert_eq!(value("KNOWN * 2 + 1 == 0x7 && defined KNOWN"), Some(true));
        assert_eq!(value("ENABLED(A, (B)) || defined(KNOWN)"), Some(true));
        assert_eq!(value("OTHER && !KNOWN"), Some(false));
        assert_eq!(value("OTHER && KNOWN"), None);
        assert_eq!(value("1 / 0"), None);
        assert_eq!(value(&"(".repeat(100_000)), None);
    }

    #[test]
    fn arms_of_one_conditional_exclude_each_other() {
        assert!(exclude_each_other("defined(A) && B", "!defined(A)"));
        assert!(exclude_each_other("!(A && B)", "A && B && C"));
        assert!(exclude_each_other("A || B", "!(A || B)"));
        assert!(!exclude_each_other("!(A && B)", "A"));
        assert!(!exclude_each_other("", "!A"));
    }
}
