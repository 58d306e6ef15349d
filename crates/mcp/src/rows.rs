//! The text of one result.

use symtrail_engine::{Named, Record};

/// In bytes, of a line of source around the place that matters.
const EXCERPT: usize = 160;
const LONGEST_CONTEXT: usize = 80;

/// A part of a line that holds a column, without its indentation.
pub fn excerpt(line: &str, column: u32, most: usize) -> String {
    let (column, indent) = (column as usize, line.len() - line.trim_start().len());
    let line = line.trim_end();
    let latest = column.saturating_sub(most / 3).min(line.len().saturating_sub(most));
    let start = line.floor_char_boundary(latest.max(indent));
    let end = line.floor_char_boundary(start + most);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > indent), &line[start..end], mark(end < line.len()))
}

pub fn symbol(named: &Named) -> &str {
    named.symbol.as_deref().unwrap_or(&named.name)
}

/// Such as `method Cart::add`.
pub fn title(record: &Record) -> String {
    let Some(named) = &record.named else { return String::new() };
    format!("{} {}", named.kind.map_or("name", |kind| kind.name()), symbol(named))
}

pub fn lines(record: &Record) -> String {
    let extent = record.named.as_ref().and_then(|named| named.extent);
    let several = extent.filter(|it| it.first_line != it.last_line);
    several.map(|it| format!("lines {}-{}", it.first_line, it.last_line)).unwrap_or_default()
}

pub fn scope(record: &Record) -> String {
    record.scope.as_ref().map(|scope| format!("in {scope}")).unwrap_or_default()
}

/// The `case` labels and the `#if` arms around it.
pub fn arms(record: &Record) -> String {
    let Some(named) = &record.named else { return String::new() };
    let cases = (!named.cases.is_empty()).then(|| format!("case {}", named.cases.join(", ")));
    let condition = named.condition.as_ref().map(|condition| format!("#if {condition}"));
    let arms = cases.into_iter().chain(condition);
    itertools::join(arms.map(|it| format!("[{}]", excerpt(&it, 0, LONGEST_CONTEXT))), " ")
}

pub fn guess(is_guess: bool) -> &'static str {
    if is_guess { "(guess)" } else { "" }
}

/// `LINE:COLUMN`, then those remarks that are not empty.
pub fn head(record: &Record, remarks: &[&str]) -> String {
    let remarks = remarks.iter().filter(|it| !it.is_empty());
    remarks.fold(format!("{}:{}", record.line, record.column), |head, it| head + " " + it)
}

pub fn with_source(record: &Record, remarks: &[&str]) -> String {
    let source = excerpt(record.text.as_deref().unwrap_or_default(), record.column, EXCERPT);
    format!("{}: {source}", head(record, remarks))
}
