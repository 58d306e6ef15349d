//! How an answer is delivered: its items one by one, in pages, and then a summary.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Result;

/// Receives the items of an answer as they are found, until it has had enough.
pub type Sink<'a, T> = &'a mut dyn FnMut(T) -> ControlFlow<()>;

/// What is said of an answer after its last item.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Summary {
    pub coverage: Coverage,
    /// How many items there are on all pages, if that is known.
    pub total: Option<u64>,
    /// If not, the total is an upper bound.
    pub total_is_exact: bool,
    /// How many files that may hold further items were not read.
    pub files_left: u64,
    /// Hints and warnings for the reader.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// Nothing comes after the last item.
    #[default]
    Complete,
    /// A limit cut the answer.
    Capped,
    /// The deadline did.
    TimedOut,
}

impl Summary {
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Summary {
        self.notes.extend(notes);
        self
    }
}

/// A part of an answer. The default is all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Page {
    /// How many items to skip.
    pub offset: usize,
    /// The most items to give.
    pub limit: Option<usize>,
}

impl Page {
    pub fn first(limit: usize) -> Page {
        Page { offset: 0, limit: Some(limit) }
    }

    /// The number of the first item after it.
    pub fn end(self) -> usize {
        self.limit.map_or(usize::MAX, |limit| self.offset.saturating_add(limit))
    }

    /// Serves its part of a list that is known in full.
    pub fn serve<T>(self, items: Vec<T>, sink: Sink<T>) -> Result<Summary> {
        self.serve_with(items, Ok, sink)
    }

    /// The same, for items that cost something to make.
    pub fn serve_with<S, T>(
        self,
        sources: Vec<S>,
        mut make: impl FnMut(S) -> Result<T>,
        sink: Sink<T>,
    ) -> Result<Summary> {
        let total = sources.len();
        let mut pager = Pager::new(Page { offset: 0, ..self }, sink);
        for source in sources.into_iter().skip(self.offset) {
            if pager.is_full() || pager.push(make(source)?).is_break() {
                pager.coverage = Coverage::Capped;
                break;
            }
        }
        Ok(Summary { total: Some(total as u64), total_is_exact: true, ..pager.summary() })
    }
}

/// Serves a page of items that are found one by one.
pub struct Pager<'a, T> {
    page: Page,
    sink: Sink<'a, T>,
    seen: usize,
    pub coverage: Coverage,
    pub files_left: usize,
}

impl<'a, T> Pager<'a, T> {
    pub fn new(page: Page, sink: Sink<'a, T>) -> Pager<'a, T> {
        Pager { page, sink, seen: 0, coverage: Coverage::Complete, files_left: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.seen >= self.page.end()
    }

    /// Breaks at the first item after the page, so that a full last page is known to be the last.
    pub fn push(&mut self, item: T) -> ControlFlow<()> {
        self.push_with(|| item)
    }

    /// The same for an item that costs something to make. It is made only if it is on the page.
    pub fn push_with(&mut self, make: impl FnOnce() -> T) -> ControlFlow<()> {
        if self.is_full() || (self.seen >= self.page.offset && (self.sink)(make()).is_break()) {
            self.coverage = Coverage::Capped;
            return ControlFlow::Break(());
        }
        self.seen += 1;
        ControlFlow::Continue(())
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> ControlFlow<()> {
        items.into_iter().try_for_each(|item| self.push(item))
    }

    pub fn summary(&self) -> Summary {
        let is_whole = self.coverage == Coverage::Complete;
        Summary {
            coverage: self.coverage,
            total: is_whole.then_some(self.seen as u64),
            total_is_exact: is_whole,
            files_left: self.files_left as u64,
            notes: Vec::new(),
        }
    }
}
