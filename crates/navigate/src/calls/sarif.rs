//! Writes findings as SARIF 2.1.0, the format in which code review tools take them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use symtrail_api::{Coverage, Record, Summary};

/// The id and the description of a kind of finding.
pub type Rule = (&'static str, &'static str);

pub const UNUSED: Rule = ("unused", "A definition that nothing calls, stores or names");
pub const CHANGED: Rule = ("impact/changed", "A definition that the change touches");
pub const AFFECTED_CALLER: Rule = ("impact/caller", "A function that can reach the change");
pub const AFFECTED_TEST: Rule = ("impact/test", "A test that can reach the change");

const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
}

pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub message: String,
    pub record: Record,
}

/// `path_of` gives a record's path as the review tool knows it.
pub fn log(findings: &[Finding], summary: &Summary, path_of: &dyn Fn(&Record) -> String) -> Value {
    let rules = itertools::Itertools::unique(findings.iter().map(|it| it.rule));
    let rules: Vec<_> =
        rules.map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } })).collect();
    let is_complete = summary.coverage == Coverage::Complete;
    let cut = (!is_complete).then_some("The answer was cut, so findings may be missing.");
    let notes = cut.into_iter().chain(summary.notes.iter().map(String::as_str));
    let notes: Vec<_> = notes.map(|text| json!({ "message": { "text": escaped(text) } })).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "symtrail", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{ "executionSuccessful": is_complete, "toolExecutionNotifications": notes }],
            "results": findings.iter().map(|it| result(it, path_of)).collect::<Vec<_>>(),
        }],
    })
}

/// In a message, square brackets would make a link, as in `operator[]`.
fn escaped(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]")
}

fn result(
    Finding { rule, level, message, record }: &Finding,
    path_of: &dyn Fn(&Record) -> String,
) -> Value {
    let path = path_of(record);
    let before = record.text.as_ref().and_then(|text| text.get(..record.column as usize - 1));
    let column = before.map_or(record.column as usize, |it| it.chars().count() + 1);
    let mut result = json!({
        "ruleId": rule.0,
        "level": level,
        "message": { "text": escaped(message) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": utf8_percent_encode(&path, NOT_IN_PATHS).to_string(), "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": record.line, "startColumn": column },
        } }],
    });
    // The id stays the same when lines move, so a review tool knows the finding again.
    if let Some(id) = record.named.as_ref().and_then(|it| it.id.as_ref()) {
        result["partialFingerprints"] = json!({ "symbolId/v1": id });
    }
    result
}
