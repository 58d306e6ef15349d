//! What stands above the log of a definition: the revisions that have it, and how its uses differ.

use rustc_hash::FxHashMap;
use symtrail_engine::history::{ChangeKind, Lifetime, ReferenceChanges};
use symtrail_engine::{Page, Result};

use crate::browse::BrowsedPath;
use crate::links::{Link, Links};
use crate::{html, snippet};

const MAX_CHANGES: usize = 500;

pub struct SymbolHistory {
    pub target: String,
    /// The qualified name.
    pub name: String,
    /// Oldest first. One that lacks the symbol has no URL.
    pub revisions: Vec<Link>,
    /// For each revision that has the symbol, the place of its definition there.
    pub targets: FxHashMap<String, String>,
    /// The first and the last revision that have it.
    pub span: Option<(String, String)>,
    /// The revision that references are compared with, and how many of them differ.
    compared: Option<(String, u64)>,
    pub changes: Vec<Changed>,
}

pub struct Changed {
    pub is_added: bool,
    pub place: Link,
    pub html: String,
}

impl SymbolHistory {
    pub fn of(place: &BrowsedPath, target: &str) -> Result<SymbolHistory> {
        let (links, current) = (place.links(), &place.snapshot().revision.name);
        let in_revision = |rev| Links { rev, ..links };
        let (presences, _) = place.view.collect(&Lifetime { target: target.to_owned() })?;
        let revisions = presences.iter().map(|presence| {
            let record = presence.definition.as_ref();
            let href = record.map(|it| in_revision(it.rev.as_deref()).line(&it.path, it.line));
            Link::new(&presence.rev, href.unwrap_or_default()).current_if(presence.rev == *current)
        });
        let (first, last) =
            (presences.iter().find(|it| it.first), presences.iter().find(|it| it.last));
        let named = last.and_then(|it| it.definition.as_ref()?.named.as_ref()?.symbol.as_deref());
        let mut life = SymbolHistory {
            name: named.unwrap_or(target).to_owned(),
            target: target.to_owned(),
            revisions: revisions.collect(),
            targets: presences
                .iter()
                .filter_map(|it| Some((it.rev.clone(), it.definition.as_ref()?.place())))
                .collect(),
            span: first.zip(last).map(|(first, last)| (first.rev.clone(), last.rev.clone())),
            compared: None,
            changes: Vec::new(),
        };
        let Some(from) = place.request.params.get("from") else { return Ok(life) };
        let (target, page) = (target.to_owned(), Page::first(MAX_CHANGES));
        let (changes, summary) =
            place.view.collect(&ReferenceChanges { target, from: from.into(), to: None, page })?;
        life.compared = Some((from.to_owned(), summary.total.unwrap_or_default()));
        life.changes.extend(changes.iter().map(|item| {
            let (record, links) = (&item.record, in_revision(item.record.rev.as_deref()));
            let text = format!("{}:{}", record.path, record.line);
            Changed {
                is_added: item.change == ChangeKind::Added,
                place: Link::new(text, links.line(&record.path, record.line)),
                html: snippet::of_name(record, false),
            }
        }));
        Ok(life)
    }

    pub fn tally(&self) -> String {
        let Some((_, total)) = self.compared else { return String::new() };
        let (count, shown) = (html::count(total, "change"), self.changes.len());
        if total > shown as u64 { format!("{count}, of which {shown} are shown") } else { count }
    }

    pub fn is_compared_with(&self, revision: &str) -> bool {
        self.compared.as_ref().is_some_and(|(name, _)| name == revision)
    }
}
