//! Labels, includes and `compatible` strings of device trees.

use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Class, Kind, Role, Token};

use crate::analysis_builder::{AnalysisBuilder, inside_quotes};

pub fn read(builder: &mut AnalysisBuilder<'_>) {
    let mut compatible = Vec::new();
    for index in 0..builder.count() {
        let end = builder.span(index).end;
        if builder.text.as_bytes().get(end as usize) == Some(&b':')
            && builder.analysis.occurrences[index].binding == Binding::Free
        {
            builder.define(index, Kind::Node);
        } else if builder.word(index) == "compatible" {
            compatible.push(end);
        }
    }
    builder.include_strings_after(&["/include/"]);
    for &end in &compatible {
        name_values(builder, end);
    }
    if !compatible.is_empty() {
        builder.analysis.occurrences.sort_by_key(|occurrence| occurrence.span.start);
        let tokens = std::mem::take(&mut builder.analysis.tokens);
        let mut names = builder.analysis.occurrences.iter().map(|it| it.span).peekable();
        for Token { mut span, class } in tokens {
            while names.next_if(|name| name.start < span.start).is_some() {}
            if let Some(name) = names.next_if(|name| name.start < span.end) {
                let quote = Span { start: span.start, end: name.start };
                builder.analysis.tokens.push(Token { span: quote, class });
                span.start = name.end;
            }
            builder.analysis.tokens.push(Token { span, class });
        }
    }
}

/// Makes a name of each string in the value of the property whose name ends at `from`: drivers
/// and other boards refer to a device by it. Only the quotes stay tokens.
fn name_values(builder: &mut AnalysisBuilder<'_>, mut from: u32) {
    let first = builder.analysis.tokens.partition_point(|token| token.span.start < from);
    for index in first..builder.analysis.tokens.len() {
        let Token { span, class } = builder.analysis.tokens[index];
        let mut gap = Span { start: from, end: span.start }.of(builder.text).bytes();
        if !gap.all(|byte| byte.is_ascii_whitespace() || byte == b'=' || byte == b',') {
            return;
        }
        if class == Class::String
            && let Some(name) = inside_quotes(builder.text, span)
        {
            builder.name(name, Role::Use);
        }
        from = span.end;
    }
}
