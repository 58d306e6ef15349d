//! A file's outline, and the stretches of it that can be folded and pinned.

use std::fmt::Write;
use std::ops::RangeInclusive;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_engine::{OpenFile, Opened};
use symtrail_facts::text::Span;
use symtrail_facts::{Declaration, Kind, RegionKind, Role, function_at};

use super::kind_class;
use crate::html::escaped;

const MAX_LABEL_LENGTH: usize = 240;
const MAX_DEPTH: usize = 3;

/// A row of the outline.
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub line: u32,
    pub depth: usize,
}

impl Entry {
    pub fn class(&self) -> &'static str {
        kind_class(Some(self.kind))
    }
}

pub struct Scope {
    last_line: u32,
    label: String,
    signature: Option<String>,
}

impl Scope {
    /// Adds to the markup of its first line, and gives the attributes of that line.
    pub fn write(&self, html: &mut String) -> String {
        if let Some(signature) = self.signature.as_deref().map(escaped) {
            let _ = write!(html, "<span class=\"scope-signature\" hidden>{signature}</span>");
        }
        format!(" data-end=\"{}\" data-scope=\"{}\"", self.last_line, escaped(&self.label))
    }
}

/// The outline of some lines, and the scope that starts on each line that has one.
pub fn find(opened: &Opened, lines: &RangeInclusive<u32>) -> (Vec<Entry>, FxHashMap<u32, Scope>) {
    let (text, made) = (&opened.text, opened.file.made());
    let line_of = |offset: u32| text.line_index().position(offset).line;
    let mut scopes = FxHashMap::default();
    let mut add = |first: u32, span: Span, label: String, signature: Option<String>| {
        let body = text.get(span.range()).unwrap_or_default().trim_end();
        let last_line = line_of(span.start + body.len() as u32);
        if last_line > first + 1 && lines.contains(&first) {
            scopes.entry(first).or_insert(Scope { last_line, label, signature });
        }
    };

    let is_outside_bodies = |it: &&Declaration| {
        function_at(&opened.functions, it.span.start)
            .is_none_or(|around| it.span.contains(around.at))
    };
    let own = opened.analysis.declarations.iter().filter(is_outside_bodies);
    let all = own.chain(made.iter().map(|it| &*it.declaration));
    let listed = all
        .filter(|it| lines.contains(&it.position.line))
        .filter(|it| it.role() == Role::Definition || it.kind.is_callable());
    let (mut outline, mut open) = (Vec::new(), Vec::<&Declaration>::new());
    let separator = opened.file.header.language.separator();
    for declaration in listed.sorted_by_key(|it| it.position) {
        let Declaration { kind, span, position, .. } = *declaration;
        open.retain(|around| around.span.contains(span.start) && around.span != span);
        let owner = declaration.container.rsplit(separator).next().filter(|it| !it.is_empty());
        let is_member = kind == Kind::Method && !open.iter().any(|it| it.kind.is_record());
        let name = match owner.filter(|_| is_member) {
            Some(owner) => format!("{owner}{separator}{}", declaration.name),
            None => declaration.name.to_string(),
        };
        if declaration.role() == Role::Definition && kind != Kind::Namespace {
            match kind.is_callable() {
                true => add(position.line, span, format!("{name}()"), Some(signature(text, span))),
                false => add(position.line, span, name.clone(), None),
            }
        }
        outline.push(Entry { name, kind, line: position.line, depth: open.len().min(MAX_DEPTH) });
        // A file that is all in one namespace would be all indented.
        if kind != Kind::Namespace {
            open.push(declaration);
        }
    }
    for region in &opened.analysis.regions {
        let label = match &region.kind {
            RegionKind::Case { labels } => match labels.first().map_or("", |it| it.of(text)) {
                "default" => "default".to_owned(),
                first if labels.len() > 1 => {
                    format!("case {} +{}", shortened(first), labels.len() - 1)
                }
                first => format!("case {}", shortened(first)),
            },
            RegionKind::Conditional { condition } => format!("#if {}", shortened(condition)),
        };
        add(line_of(region.span.start), region.span, label, None);
    }
    (outline, scopes)
}

/// Links to the declarations of a whole file that have some letters in order, those that hold them
/// together first. The finder asks for these where a page has only a part of the file.
pub fn outline_links(opened: &Opened, letters: &str) -> String {
    const MAX_LINKS: usize = 100;
    let letters = letters.to_lowercase();
    let fitting = opened.analysis.declarations.iter().filter_map(|declaration| {
        let name = declaration.name.to_lowercase();
        let mut rest = name.chars();
        let rank = (!name.ends_with(&letters), !name.contains(&letters), declaration.position);
        letters.chars().all(|letter| rest.contains(&letter)).then_some((rank, declaration))
    });
    let links = fitting.k_smallest_by_key(MAX_LINKS, |(rank, _)| *rank).map(|(_, it)| {
        format!(
            "<a href=\"#{}\"><i data-kind=\"{}\"></i>{}</a>",
            it.position.line,
            it.kind,
            escaped(&it.name)
        )
    });
    links.collect()
}

fn signature(text: &str, span: Span) -> String {
    let source = text.get(span.range()).unwrap_or_default();
    let source = &source[..source.floor_char_boundary(4 * MAX_LABEL_LENGTH)];
    let end = source.find('{').or_else(|| source.find(":\n"));
    shortened(&source[..end.unwrap_or(source.len())])
}

fn shortened(text: &str) -> String {
    text.split_whitespace().join(" ").chars().take(MAX_LABEL_LENGTH).collect()
}
