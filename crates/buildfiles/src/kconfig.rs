//! What an entry of Kconfig depends on.

use crate::Configuration;
use crate::configuration::PREFIX;

/// The entries that a condition of Make or C names, each with whether it must be off.
pub fn options_in(condition: &str) -> Vec<(String, bool)> {
    let options = words(condition).filter_map(|(word, is_negated)| {
        let name = word.strip_prefix(PREFIX)?;
        Some((name.to_owned(), is_negated != condition.starts_with("ifndef")))
    });
    options.collect()
}

/// The words of an expression, each with whether a `!` applies to it alone.
fn words(expression: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let mut rest = expression;
    std::iter::from_fn(move || {
        let start = rest.find(is_in_word)?;
        let length = rest[start..].find(|it| !is_in_word(it)).unwrap_or(rest.len() - start);
        let before = &expression[..expression.len() - rest.len() + start];
        let word = &rest[start..start + length];
        rest = &rest[start + length..];
        let before = before
            .trim_end_matches([' ', '('])
            .trim_end_matches("defined")
            .trim_end_matches("IS_ENABLED");
        Some((word, before.ends_with('!')))
    })
}

/// The expressions that the entry at a line depends on: those of the `if`, `menu` and `choice`
/// blocks around it in its file, and then its own.
pub fn dependencies(text: &str, line: u32) -> Vec<String> {
    let (mut blocks, mut own) = (Vec::<Vec<String>>::new(), Vec::new());
    // Whether a `depends on` belongs to the innermost block, and how far a help text is indented.
    let (mut is_block_head, mut help) = (false, None);
    let mut lines = text.lines().zip(1..);
    while let Some((first, number)) = lines.next() {
        let indent = first
            .bytes()
            .take_while(u8::is_ascii_whitespace)
            .fold(0, |at, it| if it == b'\t' { at / 8 * 8 + 8 } else { at + 1 });
        if first.trim().is_empty() || help.is_some_and(|least| indent > least) {
            continue;
        }
        let mut whole = first.split('#').next().unwrap_or_default().trim().to_owned();
        while whole.ends_with('\\') {
            whole.pop();
            whole += lines.next().map_or("", |(next, _)| next.trim());
        }
        let (keyword, rest) = whole.split_once([' ', '\t']).unwrap_or((&whole, ""));
        help = matches!(keyword, "help" | "---help---").then_some(indent);
        let starts_item = matches!(
            keyword,
            "config" | "menuconfig" | "comment" | "menu" | "choice" | "if" | "source"
        ) || keyword.starts_with("end");
        if starts_item && number > line {
            break;
        }
        is_block_head =
            if starts_item { matches!(keyword, "menu" | "choice") } else { is_block_head };
        let expression = rest.trim().strip_prefix("on").unwrap_or(rest).trim().to_owned();
        match keyword {
            "if" => blocks.push(vec![rest.trim().to_owned()]),
            "menu" | "choice" => blocks.push(Vec::new()),
            "endif" | "endmenu" | "endchoice" => drop(blocks.pop()),
            "depends" if number > line => own.push(expression),
            "depends" if is_block_head => {
                blocks.iter_mut().rev().take(1).for_each(|it| it.push(expression.clone()))
            }
            _ => {}
        }
    }
    blocks.into_iter().flatten().chain(own).collect()
}

/// The entries that an expression of Kconfig names, each with whether it must be off.
pub fn entries_in(expression: &str) -> Vec<(String, bool)> {
    // `$(...)` runs a program.
    let plain = expression.split("$(").next().unwrap_or_default();
    let is_entry = |word: &str| word.contains(|it: char| it.is_ascii_uppercase());
    words(plain)
        .filter(|(word, _)| is_entry(word))
        .map(|(word, is_negated)| (word.to_owned(), is_negated))
        .collect()
}

/// Whether an entry is on, either built in or as a module.
pub fn is_on(configuration: &Configuration, entry: &str) -> Option<bool> {
    configuration.is_on(&format!("{PREFIX}{entry}"))
}
