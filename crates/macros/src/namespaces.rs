//! Namespaces that one macro opens and another closes, as `LIB_BEGIN` and `LIB_END` do.

use symtrail_cxx::Site;
use symtrail_facts::text::Span;
use symtrail_facts::{Import, ImportKind, Name};

use crate::expansion::Expansion;

/// Each site is put in all that are open, so they must be few.
const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Namespaces {
    /// In order. Those that nothing has closed run to the end of the file.
    pub all: Vec<Import>,
    /// For each open brace, its indexes in `all`: `namespace a::b {` has two, `extern "C" {` none.
    open: Vec<std::ops::Range<usize>>,
}

impl Namespaces {
    pub fn enclose(&self, site: &mut Site) {
        self.open.iter().cloned().flatten().for_each(|index| site.enclose(&self.all[index]));
    }

    /// Without `is_usual`, only some builds have the namespaces, and their names are left out.
    pub fn follow(&mut self, site: &Site, expansion: &Expansion, is_usual: bool, end: u32) {
        let kept = self.open.len().saturating_sub(expansion.closed_braces);
        for index in self.open.drain(kept..).flatten() {
            self.all[index].span.end = site.span.start;
        }
        let mut container = site.container.clone();
        for path in expansion.open_braces.iter().take(DEEPEST - kept) {
            let first = self.all.len();
            if is_usual {
                self.all.extend(nested(&container, path, Span { start: site.name.start, end }));
            }
            if let Some(innermost) = self.all[first..].last() {
                container = innermost.enclose("");
            }
            self.open.push(first..self.all.len());
        }
    }
}

/// The namespaces that a path such as `a::b` opens in a container, outermost first.
pub fn nested(container: &str, path: &str, span: Span) -> Vec<Import> {
    let mut container = Name::from(container);
    let open = |name: &str| {
        let opened = Import {
            kind: ImportKind::Opened,
            path: name.into(),
            container: container.clone(),
            span,
            condition: Name::default(),
        };
        container = opened.enclose("");
        opened
    };
    path.split("::").filter(|name| !name.is_empty()).map(open).collect()
}
