//! Shows the types of variables whose declarations name none.

use lsp_types::{InlayHint, InlayHintKind, Range};
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_engine::Page;
use symtrail_engine::browse::Read;
use symtrail_engine::navigate::{Describe, Description};

use crate::positions::is_word;
use crate::request::LspRequest;
use crate::wire::{Failure, Result};

/// Each candidate costs one question. Editors ask for about a screenful at a time.
const MAX_CANDIDATES: usize = 500;
/// A longer type would push the code out of sight. Hover gives all of it.
const MAX_LABEL_CHARS: usize = 48;

pub fn inlay_hints(request: &LspRequest, params: &Value) -> Result<Value> {
    let Range { start, end } = Range::deserialize(&params["range"]).map_err(Failure::invalid)?;
    let (project, path) = request.file(&params["textDocument"])?;
    let limit = Some(end.line.saturating_sub(start.line) as usize + 1);
    let read = Read { path: path.clone(), page: Page { offset: start.line as usize, limit } };
    let (lines, _) = project.collect(&read)?;
    let candidates = lines.iter().flat_map(|record| {
        let text = record.text.as_deref().unwrap_or_default();
        untyped_names(text).map(move |at| (record.line, at as u32 + 1))
    });
    let mut hints = Vec::new();
    for (line, column) in candidates.take(MAX_CANDIDATES) {
        if request.budget.is_spent() {
            break;
        }
        let describe = Describe { target: format!("{path}:{line}:{column}"), page: Page::first(1) };
        // A word in a comment or a string describes nothing, which is no reason to fail.
        let found = project.collect(&describe).ok().and_then(|(mut found, _)| found.pop());
        let Some(Description { record, r#type: Some(name), .. }) = found else { continue };
        if (&record.path, record.line, record.column) == (&path, line, column) {
            let shown: String = name.chars().take(MAX_LABEL_CHARS).collect();
            let ellipsis = if shown.len() < name.len() { "…" } else { "" };
            hints.push(InlayHint {
                position: project.range(&record).end,
                label: format!(": {shown}{ellipsis}").into(),
                kind: Some(InlayHintKind::TYPE),
                text_edits: None,
                tooltip: None,
                padding_left: None,
                padding_right: None,
                data: None,
            });
        }
    }
    Ok(json!(hints))
}

/// The offsets of the words in a line that may be declared there without a type: after `auto`, `let`
/// and their like, before `:=`, or alone before `=`. The engine then says whether they are.
fn untyped_names(line: &str) -> impl Iterator<Item = usize> {
    let starts =
        line.char_indices().filter(|(at, it)| is_word(*it) && !line[..*at].ends_with(is_word));
    starts.map(|(at, _)| at).filter(|&at| {
        let before = line[..at].trim_end_matches([' ', '\t', '&', '*']);
        let keyword = before.rsplit(|it| !is_word(it)).next().unwrap_or_default();
        let after = line[at..].trim_start_matches(is_word).trim_start();
        let is_assigned = after.starts_with('=') && !after.starts_with("==");
        match keyword {
            "auto" => true,
            "let" | "mut" | "val" | "var" => is_assigned,
            // In C, `const` may also follow a written type.
            "const" => is_assigned && ["const", "export const"].contains(&before.trim_start()),
            _ => after.starts_with(":=") || is_assigned && before.is_empty(),
        }
    })
}
