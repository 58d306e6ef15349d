//! Options, help texts and sourced files of Kconfig.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind};

use crate::analysis_builder::{AnalysisBuilder, line_end};
use crate::lexer::Lexer;

/// Runs the lexer itself, since only indentation says where a help text ends.
pub fn read(builder: &mut AnalysisBuilder<'_>, lexer: &Lexer) {
    let text = builder.text;
    let (mut scanned, mut start) = (0, 0);
    while start < text.len() {
        let end = line_end(text, start);
        if matches!(text[start..end].trim(), "help" | "---help---") {
            lexer.scan(builder, scanned..end);
            scanned = help_end(text, end);
            let help = text[end..scanned].trim_start();
            builder.token(Span::new(scanned - help.len(), scanned), Class::Comment);
        }
        start = end.max(scanned) + 1;
    }
    lexer.scan(builder, scanned..text.len());

    for index in 0..builder.count() {
        let Some(rest) = builder.before(index).strip_suffix("config") else { continue };
        let rest = rest.strip_suffix("menu").unwrap_or(rest).trim_end_matches([' ', '\t']);
        if rest.is_empty() || rest.ends_with('\n') {
            builder.define(index, Kind::Config);
        }
    }
    builder.include_strings_after(&["source"]);
}

/// A help text ends before the first line that is indented less than its own first line.
fn help_end(text: &str, from: usize) -> usize {
    let mut least = None;
    let (mut end, mut start) = (from, from);
    for line in text[from..].split('\n') {
        if !line.trim().is_empty() {
            let blanks = line.bytes().take_while(u8::is_ascii_whitespace);
            let indent =
                blanks.fold(0, |at, byte| if byte == b'\t' { at / 8 * 8 + 8 } else { at + 1 });
            if indent == 0 || indent < *least.get_or_insert(indent) {
                break;
            }
            end = start + line.len();
        }
        start += line.len() + 1;
    }
    end
}
