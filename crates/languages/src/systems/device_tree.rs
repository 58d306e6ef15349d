//! Labels, includes and `compatible` strings of device trees.

use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Class, Kind, Role, Token};

use crate::analysis_builder::{AnalysisBuilder, inside_quotes};

pub fn read(sheet: &mut AnalysisBuilder<'_>) {
    let mut compatible = Vec::new();
    for index in 0..sheet.count() {
        let end = sheet.span(index).end;
        if sheet.text.as_bytes().get(end as usize) == Some(&b':')
            && sheet.analysis.occurrences[index].binding == Binding::Free
        {
            sheet.define(index, Kind::Node);
        } else if sheet.word(index) == "compatible" {
            compatible.push(end);
        }
    }
    sheet.include_strings_after(&["/include/"]);
    for &end in &compatible {
        name_values(sheet, end);
    }
    if !compatible.is_empty() {
        sheet.analysis.occurrences.sort_by_key(|occurrence| occurrence.span.start);
        let tokens = std::mem::take(&mut sheet.analysis.tokens);
        let mut names = sheet.analysis.occurrences.iter().map(|it| it.span).peekable();
        for Token { mut span, class } in tokens {
            while names.next_if(|name| name.start < span.start).is_some() {}
            if let Some(name) = names.next_if(|name| name.start < span.end) {
                let quote = Span { start: span.start, end: name.start };
                sheet.analysis.tokens.push(Token { span: quote, class });
                span.start = name.end;
            }
            sheet.analysis.tokens.push(Token { span, class });
        }
    }
}

/// Makes a name of each string in the value of the property whose name ends at `from`: drivers
/// and other boards refer to a device by it. Only the quotes stay tokens.
fn name_values(sheet: &mut AnalysisBuilder<'_>, mut from: u32) {
    let first = sheet.analysis.tokens.partition_point(|token| token.span.start < from);
    for index in first..sheet.analysis.tokens.len() {
        let Token { span, class } = sheet.analysis.tokens[index];
        let mut gap = Span { start: from, end: span.start }.of(sheet.text).bytes();
        if !gap.all(|byte| byte.is_ascii_whitespace() || byte == b'=' || byte == b',') {
            return;
        }
        if class == Class::String
            && let Some(name) = inside_quotes(sheet.text, span)
        {
            sheet.name(name, Role::Use);
        }
        from = span.end;
    }
}
