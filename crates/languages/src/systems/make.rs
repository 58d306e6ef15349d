//! Variables, targets, canned recipes and includes of makefiles.

use std::ops::Range;

use symtrail_facts::text::Span;
use symtrail_facts::{Kind, Role};

use crate::analysis_builder::{AnalysisBuilder, logical_line_end};

pub fn read(builder: &mut AnalysisBuilder<'_>) {
    let text = builder.text;
    // The name of the `define` being read, and where it starts.
    let mut canned: Option<(usize, usize)> = None;
    let (mut start, mut first) = (0, 0);
    while start < text.len() {
        let end = logical_line_end(text, start);
        let count =
            (first..builder.count()).take_while(|&it| builder.span(it).start < end as u32).count();
        let names = first..first + count;
        for name in names.clone() {
            if builder.before(name).ends_with("$(call") {
                builder.analysis.occurrences[name].role = Role::Call;
            }
        }
        let line = &text[start..end];
        let mut words =
            line.split_whitespace().skip_while(|it| matches!(*it, "export" | "override"));
        match words.next() {
            Some("endef") => {
                if let Some((name, from)) = canned.take() {
                    builder.function(name, Span::new(from, end));
                }
            }
            _ if canned.is_some() || names.is_empty() => {}
            Some("define") => {
                builder.define(first, Kind::Macro);
                canned = Some((first, start));
            }
            Some("include" | "-include" | "sinclude") => includes(builder, start..end),
            Some("ifeq" | "ifneq" | "else") => {}
            _ => assignment_or_rule(builder, start..end, names),
        }
        (start, first) = (end + 1, first + count);
    }
}

fn includes(builder: &mut AnalysisBuilder<'_>, line: Range<usize>) {
    let mut start = line.start;
    for word in builder.text[line].split(|c: char| c.is_ascii_whitespace()) {
        // What follows `$(srctree)/` is still enough to find the file.
        let path = word.rsplit_once(")/").map_or(word, |(_, path)| path);
        let end = start + word.len();
        if word.starts_with('#') {
            break;
        } else if !(path.is_empty()
            || path.ends_with("include")
            || path.contains(['$', ')', '*', '\\']))
        {
            builder.include(Span::new(end - path.len(), end), true);
        }
        start = end + 1;
    }
}

fn assignment_or_rule(builder: &mut AnalysisBuilder<'_>, line: Range<usize>, names: Range<usize>) {
    let bytes = builder.text.as_bytes();
    let is_indented = bytes[line.start] == b'\t';
    let mut names = names.peekable();
    let mut plain = Vec::new();
    let mut depth = 0_u32;
    for at in line.clone() {
        if let Some(name) = names.next_if(|&name| builder.span(name).start as usize == at) {
            let follows_space = at == line.start || b" \t/".contains(&bytes[at - 1]);
            let next = bytes.get(builder.span(name).end as usize);
            if depth == 0 && follows_space && next.is_some_and(|next| b" \t:=+?!".contains(next)) {
                plain.push(name);
            }
        }
        match bytes[at] {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            b'#' | b';' => return,
            b':' | b'=' if depth == 0 => {
                let assigns = builder.text[at..].trim_start_matches(':').starts_with('=');
                // In a recipe, `name=value` is the shell's; Make's own are written with spaces.
                let is_shell = |name| builder.span(name).end as usize == at && bytes[at] == b'=';
                match plain[..] {
                    [name] if assigns && is_indented && is_shell(name) => {}
                    [name] if assigns && bytes[at - 1] == b'+' => {
                        builder.analysis.occurrences[name].role = Role::Write;
                    }
                    [name] if assigns => builder.define(name, Kind::Variable).span = line.into(),
                    _ if assigns || is_indented => {}
                    _ => {
                        for &name in &plain {
                            builder.define(name, Kind::Target).span = line.clone().into();
                        }
                    }
                }
                return;
            }
            _ => {}
        }
    }
}
