//! Cuts a text into tokens and names, and gives the names their roles.
//!
//! What the query leaves unmarked goes to the lexer. That finds the keywords and numbers, and
//! also the names in whatever the grammar could not parse.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, Role};

use super::grammars::Grammar;
use super::marks::{ExpressionKind, Mark, Marks, Part, TextKind, Usage, inner_first, outer_first};
use crate::analysis_builder::AnalysisBuilder;
use crate::lexer::Lexer;

struct Tokenizer<'a, 'text> {
    builder: &'a mut AnalysisBuilder<'text>,
    grammar: &'a Grammar,
    lexer: &'a Lexer,
    usages: Vec<Usage>,
    /// Everything before this offset is done.
    at: u32,
}

/// Returns the usage of each occurrence.
pub fn read(
    builder: &mut AnalysisBuilder<'_>,
    marks: &mut Marks,
    grammar: &Grammar,
    lexer: &Lexer,
) -> Vec<Usage> {
    let mut text_kinds = std::mem::take(&mut marks.text_kinds);
    text_kinds.sort_by_key(|&(span, text_kind)| match text_kind {
        TextKind::Name(usage) => (outer_first(span), u8::MAX - usage as u8),
        TextKind::Code => (outer_first(span), 1),
        _ => (outer_first(span), 0),
    });
    let end = builder.text.len() as u32;
    let mut tokenizer = Tokenizer { builder, grammar, lexer, usages: Vec::new(), at: 0 };
    let mut open = vec![(end, TextKind::Code)];
    for (span, text_kind) in text_kinds {
        while let Some(&(end, around)) = open.last() {
            tokenizer.advance(end.min(span.start), around);
            if end > span.start {
                break;
            }
            open.pop();
        }
        match text_kind {
            TextKind::Name(_) if span.start < tokenizer.at => {}
            TextKind::Name(_) => tokenizer.advance(span.end, text_kind),
            _ => open.push((span.end, text_kind)),
        }
    }
    open.into_iter().rev().for_each(|(end, around)| tokenizer.advance(end, around));

    let mut usages = tokenizer.usages;
    read_unparsed(builder, marks, &mut usages);
    marks.expressions.sort_by_key(|mark| (inner_first(mark.span), mark.what, mark.rank));
    let calls = marks.expressions.iter().filter(|mark| mark.what == ExpressionKind::Call);
    let callees = calls.filter_map(|mark| mark.part(Part::Operand)).map(|span| (span, Role::Call));
    for (span, role) in callees.chain(marks.writes.iter().map(|&span| (span, Role::Write))) {
        if let Some(name) =
            builder.names_in(span).last().filter(|&it| builder.span(it).end == span.end)
        {
            builder.analysis.occurrences[name].role = role;
        }
    }
    usages
}

impl Tokenizer<'_, '_> {
    fn advance(&mut self, end: u32, text_kind: TextKind) {
        if end <= self.at {
            return;
        }
        let span = Span { start: std::mem::replace(&mut self.at, end), end };
        match text_kind {
            TextKind::Prose => {}
            TextKind::Token(class) => {
                // Some grammars count the line end as part of a comment.
                let length = span.of(self.builder.text).trim_end_matches('\n').len() as u32;
                self.builder.token(Span { end: span.start + length, ..span }, class);
            }
            TextKind::Name(Usage::Keyword) => self.builder.token(span, Class::Keyword),
            TextKind::Name(usage) => self.name(span, usage),
            TextKind::Code => self.unmarked(span),
        }
    }

    /// Leaves out sigils and quotes, and parts what the grammar takes as one word, as `A::B`.
    fn name(&mut self, span: Span, usage: Usage) {
        let mut start = span.start as usize;
        for part in span.of(self.builder.text).split("::") {
            let rest = part.strip_prefix("r#").unwrap_or(part);
            let rest = rest.trim_start_matches(['@', '`', '\'', '"']);
            let rest = rest.strip_prefix(':').filter(|it| it.starts_with(is_word)).unwrap_or(rest);
            let from = start + part.len() - rest.len();
            let name = rest.trim_end_matches(['`', '\'', '"']);
            if !name.is_empty() && !name.contains('\n') {
                self.builder.name(Span::new(from, from + name.len()), Role::Use);
                self.usages.push(usage);
            }
            start += part.len() + "::".len();
        }
    }

    fn unmarked(&mut self, span: Span) {
        let first = self.builder.count();
        self.lexer.scan(self.builder, span.range());
        let mut kept = first;
        for index in first..self.builder.count() {
            if self.grammar.words.contains(self.builder.word(index)) {
                self.builder.token(self.builder.span(index), Class::Keyword);
            } else {
                self.builder.analysis.occurrences.swap(kept, index);
                kept += 1;
            }
        }
        self.builder.analysis.occurrences.truncate(kept);
        self.usages.resize(kept, Usage::Item);
    }
}

/// Finds members and calls by their punctuation where the grammar has only tokens, as in the
/// arguments of a macro.
fn read_unparsed(builder: &AnalysisBuilder<'_>, marks: &mut Marks, usages: &mut [Usage]) {
    for name in marks.tokens.iter().flat_map(|&span| builder.names_in(span)) {
        let (span, before) = (builder.span(name), builder.before(name));
        let dot = before.strip_suffix('.').filter(|rest| !rest.ends_with('.'));
        if let Some(rest) = dot.or_else(|| before.strip_suffix("::")).map(str::trim_end) {
            let receiver = Span::new(rest.trim_end_matches(is_word).len(), rest.len());
            marks
                .expressions
                .push(Mark::new(ExpressionKind::Member, span).with(Part::Operand, Some(receiver)));
            usages[name] = Usage::Member;
        }
        let after = &builder.text[span.end as usize..];
        let is_macro = ["!(", "![", "!{"].iter().any(|open| after.starts_with(open));
        if is_macro {
            usages[name] = usages[name].max(Usage::Item);
        }
        if is_macro || after.starts_with('(') {
            let call = Span { end: span.end + 1, ..span };
            marks
                .expressions
                .push(Mark::new(ExpressionKind::Call, call).with(Part::Operand, Some(span)));
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
