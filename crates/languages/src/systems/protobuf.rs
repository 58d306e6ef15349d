//! Packages, messages, fields, enums, services and imports of Protocol Buffers.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind, Name};

use crate::analysis_builder::AnalysisBuilder;
use crate::{MAX_NESTING, qualify};

/// No keyword is reserved, so `string message = 1;` is a field.
const KEYWORDS: &[&str] = &[
    "edition",
    "enum",
    "extend",
    "extensions",
    "import",
    "map",
    "message",
    "oneof",
    "option",
    "optional",
    "package",
    "public",
    "repeated",
    "required",
    "reserved",
    "returns",
    "rpc",
    "service",
    "stream",
    "syntax",
    "to",
    "weak",
];

/// What a pair of braces or brackets holds.
#[derive(Clone, Default)]
struct Block {
    container: Name,
    /// The kind of `name = 1` in it, if that defines something.
    members: Option<Kind>,
    /// The occurrence that names it.
    name: Option<usize>,
}

pub fn read(builder: &mut AnalysisBuilder<'_>) {
    let mut blocks = vec![Block::default()];
    let mut announced: Option<Block> = None;
    let mut keywords = FxHashSet::default();
    let (mut previous, mut from, mut token) = ("", 0, 0);
    for index in 0..=builder.count() {
        let to = if index < builder.count() {
            builder.span(index).start
        } else {
            builder.text.len() as u32
        };
        for at in from..to {
            let tokens = &builder.analysis.tokens;
            token += tokens[token..].iter().take_while(|token| token.span.end <= at).count();
            if tokens.get(token).is_some_and(|token| token.span.contains(at)) {
                continue;
            }
            match builder.text.as_bytes()[at as usize] {
                b'{' | b'[' => blocks.push(announced.take().unwrap_or_default()),
                b'}' | b']' if blocks.len() > 1 => {
                    let name = blocks.pop().and_then(|block| block.name);
                    if let Some(declaration) = name.and_then(|name| builder.declared(name)) {
                        declaration.span.end = at + 1;
                    }
                }
                b';' => (previous, announced) = ("", None),
                _ => {}
            }
        }
        if index == builder.count() || blocks.len() > MAX_NESTING {
            break;
        }
        let (word, Span { start, end }) = (builder.word(index), builder.span(index));
        let last = blocks.len() - 1;
        let block = &mut blocks[last];
        let assigned = builder.after(index).starts_with('=');
        let (kind, members) = match previous {
            "message" if !assigned => (Some(Kind::Struct), Some(Kind::Field)),
            "enum" if !assigned => (Some(Kind::Enum), Some(Kind::Enumerator)),
            "service" if !assigned => (Some(Kind::Interface), None),
            "rpc" if !assigned => (Some(Kind::Method), None),
            "oneof" if !assigned => (Some(Kind::Union), Some(Kind::Field)),
            "extend" if !assigned => (None, Some(Kind::Field)),
            "option" => (None, None),
            _ => (block.members.filter(|_| assigned), None),
        };
        if let Some(kind) = kind {
            builder.define(index, kind).container = block.container.clone();
        }
        let is_keyword = kind.is_none() && previous != "package" && KEYWORDS.contains(&word);
        if is_keyword {
            keywords.insert(start);
        }
        if previous == "package" {
            block.container = qualify(&block.container, word, ".");
        } else {
            if members.is_some() || kind == Some(Kind::Interface) {
                // The fields of a `oneof` or an `extend` belong to the message around it.
                let container = match kind {
                    None | Some(Kind::Union) => block.container.clone(),
                    _ => qualify(&block.container, word, "."),
                };
                announced = Some(Block { container, members, name: Some(index) });
            }
            previous = if is_keyword { word } else { "" };
        }
        from = end;
    }
    builder.reclassify(Class::Keyword, |occurrence| keywords.contains(&occurrence.span.start));
    builder.include_strings_after(&["import", "public", "weak"]);
}
