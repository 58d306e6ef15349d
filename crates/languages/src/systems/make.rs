//! Variables, targets, canned recipes and includes of makefiles.

use std::ops::Range;

use symtrail_facts::text::Span;
use symtrail_facts::{Kind, Role};

use crate::analysis_builder::{AnalysisBuilder, logical_line_end};

pub fn read(sheet: &mut AnalysisBuilder<'_>) {
    let text = sheet.text;
    // The name of the `define` being read, and where it starts.
    let mut canned: Option<(usize, usize)> = None;
    let (mut start, mut first) = (0, 0);
    while start < text.len() {
        let end = logical_line_end(text, start);
        let count =
            (first..sheet.count()).take_while(|&it| sheet.span(it).start < end as u32).count();
        let names = first..first + count;
        for name in names.clone() {
            if sheet.before(name).ends_with("$(call") {
                sheet.analysis.occurrences[name].role = Role::Call;
            }
        }
        let line = &text[start..end];
        let mut words =
            line.split_whitespace().skip_while(|it| matches!(*it, "export" | "override"));
        match words.next() {
            Some("endef") => {
                if let Some((name, from)) = canned.take() {
                    sheet.function(name, Span::new(from, end));
                }
            }
            _ if canned.is_some() || names.is_empty() => {}
            Some("define") => {
                sheet.define(first, Kind::Macro);
                canned = Some((first, start));
            }
            Some("include" | "-include" | "sinclude") => includes(sheet, start..end),
            Some("ifeq" | "ifneq" | "else") => {}
            _ => assignment_or_rule(sheet, start..end, names),
        }
        (start, first) = (end + 1, first + count);
    }
}

fn includes(sheet: &mut AnalysisBuilder<'_>, line: Range<usize>) {
    let mut start = line.start;
    for word in sheet.text[line].split(|c: char| c.is_ascii_whitespace()) {
        // What follows `$(srctree)/` is still enough to find the file.
        let path = word.rsplit_once(")/").map_or(word, |(_, path)| path);
        let end = start + word.len();
        if word.starts_with('#') {
            break;
        } else if !(path.is_empty()
            || path.ends_with("include")
            || path.contains(['$', ')', '*', '\\']))
        {
            sheet.include(Span::new(end - path.len(), end), true);
        }
        start = end + 1;
    }
}

fn assignment_or_rule(sheet: &mut AnalysisBuilder<'_>, line: Range<usize>, names: Range<usize>) {
    let bytes = sheet.text.as_bytes();
    let is_indented = bytes[line.start] == b'\t';
    let mut names = names.peekable();
    let mut plain = Vec::new();
    let mut depth = 0_u32;
    for at in line.clone() {
        if let Some(name) = names.next_if(|&name| sheet.span(name).start as usize == at) {
            let follows_space = at == line.start || b" \t/".contains(&bytes[at - 1]);
            let next = bytes.get(sheet.span(name).end as usize);
            if depth == 0 && follows_space && next.is_some_and(|next| b" \t:=+?!".contains(next)) {
                plain.push(name);
            }
        }
        match bytes[at] {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            b'#' | b';' => return,
            b':' | b'=' if depth == 0 => {
                let assigns = sheet.text[at..].trim_start_matches(':').starts_with('=');
                // In a recipe, `name=value` is the shell's; Make's own are written with spaces.
                let is_shell = |name| sheet.span(name).end as usize == at && bytes[at] == b'=';
                match plain[..] {
                    [name] if assigns && is_indented && is_shell(name) => {}
                    [name] if assigns && bytes[at - 1] == b'+' => {
                        sheet.analysis.occurrences[name].role = Role::Write;
                    }
                    [name] if assigns => sheet.define(name, Kind::Variable).span = line.into(),
                    _ if assigns || is_indented => {}
                    _ => {
                        for &name in &plain {
                            sheet.define(name, Kind::Target).span = line.clone().into();
                        }
                    }
                }
                return;
            }
            _ => {}
        }
    }
}
