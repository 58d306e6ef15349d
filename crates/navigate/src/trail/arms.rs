//! Finds the code that runs for one thing alone: its `case` arms, and the branches of tests for it.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, RegionKind};
use symtrail_semantics::Opened;
use symtrail_semantics::naming::is_name_byte;

/// How far a statement is read in search of its end.
const REACH: usize = 1 << 16;

/// The names that the code for a thing uses.
#[derive(Default)]
pub(super) struct Arm {
    /// Indexes of occurrences.
    pub names: Vec<usize>,
    /// How many labels share it. A branch has none.
    pub labels: usize,
    /// Whether it tells its labels apart in a way that is not understood.
    pub is_mixed: bool,
}

/// Where a file names one thing.
pub(super) struct Places<'a> {
    pub opened: &'a Opened<'a>,
    /// In order.
    pub own: Vec<Span>,
}

fn within(inner: Span, outer: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Places<'_> {
    fn cases(&self) -> impl Iterator<Item = (Span, &[Span])> {
        self.opened.analysis.regions.iter().filter_map(|region| match &region.kind {
            RegionKind::Case { labels } => Some((region.span, labels.as_slice())),
            RegionKind::Conditional { .. } => None,
        })
    }

    fn holds_own(&self, span: Span) -> bool {
        let next = self.own.partition_point(|own| own.start < span.start);
        self.own.get(next).is_some_and(|&own| within(own, span))
    }

    fn occurrences(&self, span: Span) -> std::ops::Range<usize> {
        let before = |at| self.opened.analysis.occurrences.partition_point(|it| it.span.start < at);
        before(span.start)..before(span.end)
    }

    /// The labels of the innermost arm around a place, as indexes of their last names.
    pub fn labels_around(&self, at: Span) -> Vec<usize> {
        let labels = self.cases().filter(|(span, _)| within(at, *span)).last();
        labels.map_or(Vec::new(), |(_, labels)| self.last_names(labels))
    }

    fn last_names(&self, labels: &[Span]) -> Vec<usize> {
        labels.iter().filter_map(|&label| self.occurrences(label).next_back()).collect()
    }

    /// The arm that one of its places labels, or the branch that it guards.
    pub fn arm_of(&self, at: Span) -> Option<Arm> {
        let is_labelled = |(_, labels): &(Span, &[Span])| labels.iter().any(|&it| within(at, it));
        let (span, labels) = match self.cases().find(is_labelled) {
            Some((span, labels)) => (self.with_fallthrough(span), labels),
            None => (self.branches(at)?.0, &[][..]),
        };
        let body = Span { start: labels.last().map_or(span.start, |label| label.end), ..span };
        let siblings: Vec<&str> =
            self.last_names(labels).into_iter().map(|index| self.opened.name(index)).collect();
        let (mut foreign, mut is_mixed) = (self.foreign_cases(body, &siblings), false);
        let spans = self.occurrences(body).map(|it| self.opened.analysis.occurrences[it].span);
        let tests: Vec<Span> =
            spans.filter(|it| siblings.contains(&it.of(&self.opened.text))).collect();
        let nested: Vec<Span> =
            (self.cases().filter(|(span, _)| within(*span, Span { end: u32::MAX, ..body })))
                .flat_map(|(_, labels)| labels.iter().copied().filter(|&it| within(it, body)))
                .collect();
        let own = tests.iter().filter(|&&test| self.holds_own(test));
        let taken: Vec<_> = own.filter_map(|&test| self.branches(test)).collect();
        foreign.extend(taken.iter().filter_map(|(_, otherwise)| *otherwise));
        for test in tests.into_iter().filter(|&it| !nested.iter().any(|&label| within(it, label))) {
            match self.branches(test) {
                Some((then, _)) if taken.iter().any(|(own, _)| *own == then) => {}
                Some((then, _)) => foreign.push(then),
                None => is_mixed = true,
            }
        }
        foreign.extend(nested);
        let names = self.occurrences(body).filter(|&index| {
            let span = self.opened.analysis.occurrences[index].span;
            !foreign.iter().any(|&it| within(span, it))
                && !siblings.contains(&span.of(&self.opened.text))
        });
        Some(Arm { names: names.collect(), labels: labels.len(), is_mixed })
    }

    /// An arm that says that it falls through goes on in the next.
    fn with_fallthrough(&self, mut span: Span) -> Span {
        for (next, _) in self.cases() {
            if next.start == span.end {
                let code =
                    span.of(&self.opened.text).trim_end_matches([' ', '\t', '\n', ';', ']', '}']);
                let last = code.rsplit(|c: char| !c.is_ascii_alphabetic()).next();
                if last.is_some_and(|word| word.eq_ignore_ascii_case("fallthrough")) {
                    span.end = next.end;
                }
            }
        }
        span
    }

    /// The arms of an inner `switch` that are for the other labels of the outer arm.
    fn foreign_cases(&self, body: Span, siblings: &[&str]) -> Vec<Span> {
        let is_own = |labels: &[Span]| labels.iter().any(|&label| self.holds_own(label));
        let inner: Vec<_> = self.cases().filter(|(span, _)| within(*span, body)).collect();
        let has_own = inner.iter().any(|(_, labels)| is_own(labels));
        let is_foreign = |labels: &[Span]| {
            let mut names = self.last_names(labels).into_iter().map(|it| self.opened.name(it));
            let is_default = labels.iter().any(|it| it.of(&self.opened.text) == "default");
            !is_own(labels) && ((has_own && is_default) || names.any(|it| siblings.contains(&it)))
        };
        inner.into_iter().filter(|(_, labels)| is_foreign(labels)).map(|(span, _)| span).collect()
    }

    /// The bytes of code from an offset on, each with its offset and the depth of brackets after it.
    fn code(&self, from: u32) -> impl Iterator<Item = (u32, u8, i32)> {
        let tokens = &self.opened.analysis.tokens;
        let mut quiet = tokens[tokens.partition_point(|it| it.span.end <= from)..]
            .iter()
            .filter(|it| matches!(it.class, Class::Comment | Class::String))
            .peekable();
        let bytes = (from..).zip(self.opened.text.bytes().skip(from as usize).take(REACH));
        let bytes = bytes.filter(move |&(at, byte)| {
            while quiet.next_if(|it| it.span.end <= at).is_some() {}
            !byte.is_ascii_whitespace() && !quiet.peek().is_some_and(|it| it.span.contains(at))
        });
        bytes.scan(0, |depth, (at, byte)| {
            *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
            Some((at, byte, *depth))
        })
    }

    /// What runs if `== NAME` holds in an `if` or before a `?`, and what runs if it does not.
    fn branches(&self, name: Span) -> Option<(Span, Option<Span>)> {
        let (text, bytes) = (&self.opened.text, self.opened.text.as_bytes());
        let before = text[..name.start as usize].trim_end_matches(|c: char| {
            c == ':' || c.is_ascii_whitespace() || u8::try_from(c).is_ok_and(is_name_byte)
        });
        if !before.ends_with("==") {
            return None;
        }
        let (mut code, mut level) = (self.code(name.end).peekable(), 0);
        while let Some((at, byte, depth)) = code.next() {
            let (next_at, next, _) = *code.peek()?;
            match byte {
                b';' | b',' | b'{' | b'}' if depth <= level + i32::from(byte == b'{') => {
                    return None;
                }
                b'?' if depth == level => {
                    let is_colon =
                        |at: usize| bytes[at - 1] != b':' && bytes.get(at + 1) != Some(&b':');
                    let mut rest = self.code(at + 1);
                    let colon = rest.find(|&(at, byte, depth)| {
                        byte == b':' && depth == 0 && is_colon(at as usize)
                    })?;
                    let end = rest.find(|&(_, byte, depth)| {
                        depth < 0 || (depth == 0 && b";,".contains(&byte))
                    });
                    let otherwise = end.map(|end| Span { start: colon.0, end: end.0 });
                    return Some((Span { start: at, end: colon.0 }, otherwise));
                }
                b')' if depth < level && (next == b'{' || is_name_byte(next)) => {
                    let then = self.statement(next_at)?;
                    let (mut end, mut otherwise) = (then.end, None);
                    // Each `else if` adds to what the test rules out.
                    while let Some((start, ..)) = self.code(end).next()
                        && text.get(start as usize..).is_some_and(|rest| rest.starts_with("else"))
                        && let Some(branch) = self.statement(start)
                    {
                        end = branch.end;
                        otherwise = Some(Span { start: then.end, end });
                    }
                    return Some((then, otherwise));
                }
                _ => level = level.min(depth),
            }
        }
        None
    }

    /// Up to its semicolon, or the end of its block.
    fn statement(&self, start: u32) -> Option<Span> {
        let end = self.code(start).find(|&(_, byte, depth)| depth <= 0 && b";}".contains(&byte))?;
        Some(Span { start, end: end.0 + 1 })
    }
}
