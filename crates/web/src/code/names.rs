//! The link that a name in code becomes.
//!
//! Its classes: a letter for its kind, `g` for a guess, `u` if it is unresolved, and `d` where it
//! is declared. `data-s` is equal for the occurrences of one symbol.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_engine::{Meaning, Opened};
use symtrail_facts::{FilePosition, Kind, Program, Role};

use crate::html::{escaped, push_text};
use crate::links::Links;
use crate::params::Params;

/// The class that colours a kind of name.
pub fn kind_class(kind: Option<Kind>) -> &'static str {
    match kind {
        Some(Kind::Function | Kind::Method) => "f",
        Some(Kind::Macro | Kind::Config) => "m",
        Some(Kind::Enumerator | Kind::Constant) => "e",
        Some(Kind::Field | Kind::Property) => "p",
        Some(Kind::Concept | Kind::Record | Kind::Multiclass) => "t",
        Some(kind) if kind.is_type() => "t",
        _ => "v",
    }
}

/// The class by which OpenGrok's clients know the kind of a definition.
fn client_class(kind: Kind) -> &'static str {
    match kind {
        Kind::Function | Kind::Method => "xf",
        Kind::Macro => "xm",
        Kind::Class => "xc",
        Kind::Enum => "xe",
        Kind::Interface => "xi",
        Kind::Namespace | Kind::Module => "xn",
        Kind::Struct => "xs",
        Kind::Typedef => "xt",
        Kind::Union => "xu",
        _ => "xv",
    }
}

pub struct Names<'a> {
    opened: &'a Opened<'a>,
    links: Links<'a>,
    /// By a symbol's id, or by the spelling of an unresolved name.
    numbers: FxHashMap<Result<u64, &'a str>, usize>,
    hrefs: FxHashMap<Result<FilePosition, &'a str>, String>,
    anchors: FxHashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(opened: &'a Opened, links: Links<'a>) -> Names<'a> {
        let (numbers, hrefs, anchors) = Default::default();
        Names { opened, links, numbers, hrefs, anchors }
    }

    pub fn write(&mut self, html: &mut String, meaning: &Meaning) {
        let (opened, links, resolution) = (self.opened, self.links, meaning.resolution.as_ref());
        let name = opened.name(meaning.index);
        let kind = resolution.map(|it| it.kind).or(opened.analysis.occurrences[meaning.index].kind);
        let next = self.numbers.len();
        let number = *self.numbers.entry(resolution.map(|it| it.id).ok_or(name)).or_insert(next);

        html.push_str("<a class=\"");
        html.push_str(kind_class(kind));
        let is_target = |target: FilePosition| {
            target.file == opened.file.id && target.position == opened.position(meaning.index)
        };
        let is_own = meaning.role == Role::Definition
            || meaning.role.declares() && resolution.is_none_or(|it| is_target(it.target));
        if is_own {
            html.push_str(" d");
            if let Some(kind) = kind.filter(|kind| !kind.is_local()) {
                let _ = write!(html, " {} intelliWindow-symbol", client_class(kind));
                html.push_str("\" data-definition-place=\"def");
                if self.anchors.insert(name) {
                    html.push_str("\" name=\"");
                    push_text(html, name);
                }
            }
        } else {
            html.push_str(resolution.map_or(" u", |it| if it.certain { "" } else { " g" }));
        }

        html.push_str("\" href=\"");
        if is_own {
            let at = opened.position(meaning.index);
            push_text(
                html,
                &links.symbol(&format!("{}:{}:{}", opened.file.path(), at.line, at.column)),
            );
        } else {
            let target = resolution.map(|it| it.target).ok_or(name);
            html.push_str(self.hrefs.entry(target).or_insert_with(|| href(opened, links, target)));
        }
        let _ = write!(html, "\" data-s=\"{number}\">");
        push_text(html, name);
        html.push_str("</a>");
    }
}

fn href(opened: &Opened, links: Links, target: Result<FilePosition, &str>) -> String {
    match target {
        Ok(FilePosition { file, position }) if file == opened.file.id => {
            format!("#{}", position.line)
        }
        Ok(FilePosition { file, position }) => {
            let holder = opened.file.snapshot.holder_of(file);
            let links = if holder.project == links.project {
                links
            } else {
                Links::new(links.base, holder)
            };
            escaped(&links.line(&holder.file(file).path, position.line))
        }
        Err(name) => escaped(&links.asking("s", Params::default().and("defs", name))),
    }
}
