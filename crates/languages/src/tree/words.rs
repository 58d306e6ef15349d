//! Cuts a text into tokens and names, and gives the names their roles.
//!
//! What the query leaves unmarked goes to the lexer. That finds the keywords and numbers, and
//! also the names in whatever the grammar could not parse.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, Role};

use super::grammars::Grammar;
use super::marks::{Mark, Marks, Part, Shape, Stretch, Usage, inner_first, outer_first};
use crate::analysis_builder::AnalysisBuilder;
use crate::lexer::Lexer;

struct Cutter<'a, 'text> {
    sheet: &'a mut AnalysisBuilder<'text>,
    grammar: &'a Grammar,
    lexer: &'a Lexer,
    usages: Vec<Usage>,
    /// Everything before this offset is done.
    at: u32,
}

/// Returns the usage of each occurrence.
pub fn read(
    sheet: &mut AnalysisBuilder<'_>,
    marks: &mut Marks,
    grammar: &Grammar,
    lexer: &Lexer,
) -> Vec<Usage> {
    let mut stretches = std::mem::take(&mut marks.stretches);
    stretches.sort_by_key(|&(span, stretch)| match stretch {
        Stretch::Name(usage) => (outer_first(span), u8::MAX - usage as u8),
        Stretch::Code => (outer_first(span), 1),
        _ => (outer_first(span), 0),
    });
    let end = sheet.text.len() as u32;
    let mut cutter = Cutter { sheet, grammar, lexer, usages: Vec::new(), at: 0 };
    let mut open = vec![(end, Stretch::Code)];
    for (span, stretch) in stretches {
        while let Some(&(end, around)) = open.last() {
            cutter.advance(end.min(span.start), around);
            if end > span.start {
                break;
            }
            open.pop();
        }
        match stretch {
            Stretch::Name(_) if span.start < cutter.at => {}
            Stretch::Name(_) => cutter.advance(span.end, stretch),
            _ => open.push((span.end, stretch)),
        }
    }
    open.into_iter().rev().for_each(|(end, around)| cutter.advance(end, around));

    let mut usages = cutter.usages;
    read_unparsed(sheet, marks, &mut usages);
    marks.shapes.sort_by_key(|mark| (inner_first(mark.span), mark.what, mark.rank));
    let calls = marks.shapes.iter().filter(|mark| mark.what == Shape::Call);
    let callees = calls.filter_map(|mark| mark.part(Part::Operand)).map(|span| (span, Role::Call));
    for (span, role) in callees.chain(marks.writes.iter().map(|&span| (span, Role::Write))) {
        if let Some(name) = sheet.names_in(span).last().filter(|&it| sheet.span(it).end == span.end)
        {
            sheet.analysis.occurrences[name].role = role;
        }
    }
    usages
}

impl Cutter<'_, '_> {
    fn advance(&mut self, end: u32, stretch: Stretch) {
        if end <= self.at {
            return;
        }
        let span = Span { start: std::mem::replace(&mut self.at, end), end };
        match stretch {
            Stretch::Prose => {}
            Stretch::Token(class) => {
                // Some grammars count the line end as part of a comment.
                let length = span.of(self.sheet.text).trim_end_matches('\n').len() as u32;
                self.sheet.token(Span { end: span.start + length, ..span }, class);
            }
            Stretch::Name(Usage::Keyword) => self.sheet.token(span, Class::Keyword),
            Stretch::Name(usage) => self.name(span, usage),
            Stretch::Code => self.unmarked(span),
        }
    }

    /// Leaves out sigils and quotes, and parts what the grammar takes as one word, as `A::B`.
    fn name(&mut self, span: Span, usage: Usage) {
        let mut start = span.start as usize;
        for part in span.of(self.sheet.text).split("::") {
            let rest = part.strip_prefix("r#").unwrap_or(part);
            let rest = rest.trim_start_matches(['@', '`', '\'', '"']);
            let rest = rest.strip_prefix(':').filter(|it| it.starts_with(is_word)).unwrap_or(rest);
            let from = start + part.len() - rest.len();
            let name = rest.trim_end_matches(['`', '\'', '"']);
            if !name.is_empty() && !name.contains('\n') {
                self.sheet.name(Span::new(from, from + name.len()), Role::Use);
                self.usages.push(usage);
            }
            start += part.len() + "::".len();
        }
    }

    fn unmarked(&mut self, span: Span) {
        let first = self.sheet.count();
        self.lexer.scan(self.sheet, span.range());
        let mut kept = first;
        for index in first..self.sheet.count() {
            if self.grammar.words.contains(self.sheet.word(index)) {
                self.sheet.token(self.sheet.span(index), Class::Keyword);
            } else {
                self.sheet.analysis.occurrences.swap(kept, index);
                kept += 1;
            }
        }
        self.sheet.analysis.occurrences.truncate(kept);
        self.usages.resize(kept, Usage::Item);
    }
}

/// Finds members and calls by their punctuation where the grammar has only tokens, as in the
/// arguments of a macro.
fn read_unparsed(sheet: &AnalysisBuilder<'_>, marks: &mut Marks, usages: &mut [Usage]) {
    for name in marks.tokens.iter().flat_map(|&span| sheet.names_in(span)) {
        let (span, before) = (sheet.span(name), sheet.before(name));
        let dot = before.strip_suffix('.').filter(|rest| !rest.ends_with('.'));
        if let Some(rest) = dot.or_else(|| before.strip_suffix("::")).map(str::trim_end) {
            let receiver = Span::new(rest.trim_end_matches(is_word).len(), rest.len());
            marks.shapes.push(Mark::new(Shape::Member, span).with(Part::Operand, Some(receiver)));
            usages[name] = Usage::Member;
        }
        let after = &sheet.text[span.end as usize..];
        let is_macro = ["!(", "![", "!{"].iter().any(|open| after.starts_with(open));
        if is_macro {
            usages[name] = usages[name].max(Usage::Item);
        }
        if is_macro || after.starts_with('(') {
            let call = Span { end: span.end + 1, ..span };
            marks.shapes.push(Mark::new(Shape::Call, call).with(Part::Operand, Some(span)));
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
