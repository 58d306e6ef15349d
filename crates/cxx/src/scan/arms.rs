//! The arms of `#if` and the conditions under which each is compiled.

use symtrail_facts::text::Span;

/// Conditions are repeated for each arm and declaration, so what they take over from earlier and
/// outer arms is left out beyond this length.
const MAX_CONDITION_BYTES: usize = 240;

pub struct Arm {
    pub span: Span,
    /// Empty for an include guard.
    pub condition: String,
    /// Joined with the conditions of the arms around it.
    pub with_outer: String,
}

#[derive(Default)]
pub struct Arms {
    arms: Vec<Arm>,
    open: Vec<Conditional>,
    alternatives: Vec<(u32, u32)>,
}

#[derive(Default)]
struct Conditional {
    arm: Option<usize>,
    /// The condition under which none of the arms so far is compiled.
    otherwise: String,
    alternatives: Vec<usize>,
}

impl Arms {
    pub fn start_conditional(&mut self) {
        self.open.push(Conditional::default());
    }

    /// An `#else` has an empty test.
    pub fn start_arm(&mut self, test: &str, offset: u32, next_token: usize) {
        let Some((conditional, around)) = self.open.split_last_mut() else { return };
        if conditional.arm.replace(self.arms.len()).is_some() {
            conditional.alternatives.push(self.alternatives.len());
            self.alternatives.push((next_token as u32, next_token as u32));
        }
        let condition = both(&conditional.otherwise, test);
        if !test.is_empty() {
            conditional.otherwise = both(&conditional.otherwise, &negate(test));
        }
        let outer = around.last().and_then(|outer| outer.arm);
        let mut with_outer = both(outer.map_or("", |arm| &self.arms[arm].with_outer), &condition);
        if with_outer.len() > 2 * MAX_CONDITION_BYTES {
            with_outer = "...".into();
        }
        self.arms.push(Arm { span: Span { start: offset, end: u32::MAX }, condition, with_outer });
    }

    /// Returns the condition of all the arms that are open.
    pub fn condition(&self) -> &str {
        let innermost = self.open.last().and_then(|conditional| conditional.arm);
        innermost.map_or("", |arm| &self.arms[arm].with_outer)
    }

    /// Where the innermost open arm starts.
    pub fn start(&self) -> u32 {
        let innermost = self.open.last().and_then(|conditional| conditional.arm);
        innermost.map_or(0, |arm| self.arms[arm].span.start)
    }

    pub fn end_arm(&mut self, offset: u32) {
        if let Some(arm) = self.open.last().and_then(|conditional| conditional.arm) {
            self.arms[arm].span.end = offset;
        }
    }

    pub fn end_conditional(&mut self, next_token: usize) {
        for alternative in self.open.pop().into_iter().flat_map(|ended| ended.alternatives) {
            self.alternatives[alternative].1 = next_token as u32;
        }
    }

    /// Takes the file's first conditional for an include guard, if it tests for this macro alone.
    pub fn guard_with(&mut self, name: &str) {
        if let ([arm], [_]) = (&mut self.arms[..], &self.open[..])
            && ["!defined(", "!defined "].iter().any(|test| {
                arm.condition.strip_prefix(test).map(|rest| rest.trim_end_matches(')'))
                    == Some(name)
            })
        {
            arm.condition.clear();
            arm.with_outer.clear();
        }
    }

    pub fn finish(mut self, end: u32) -> (Vec<Arm>, Vec<(u32, u32)>) {
        for arm in &mut self.arms {
            arm.span.end = arm.span.end.min(end);
        }
        (self.arms, self.alternatives)
    }
}

fn both(first: &str, second: &str) -> String {
    let enclosed = |test: &str| if binds_loosely(test) { format!("({test})") } else { test.into() };
    match (first, second) {
        ("", only) | (only, "") => only.into(),
        _ if first.len() + second.len() > MAX_CONDITION_BYTES => {
            format!("... && {}", enclosed(second))
        }
        _ => format!("{} && {}", enclosed(first), enclosed(second)),
    }
}

fn negate(test: &str) -> String {
    let is_operand = outside_parentheses(test.trim_start_matches('!'))
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match test.strip_prefix('!') {
        Some(positive) if is_operand => positive.into(),
        None if is_operand => format!("!{test}"),
        _ => format!("!({test})"),
    }
}

fn binds_loosely(test: &str) -> bool {
    outside_parentheses(test).any(|byte| matches!(byte, b'|' | b'?'))
}

fn outside_parentheses(test: &str) -> impl Iterator<Item = u8> {
    let mut depth = 0;
    test.bytes().filter(move |&byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0 && byte != b')'
    })
}
