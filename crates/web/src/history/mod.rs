//! The pages about the past: logs, commits, differences, blame and old files.
//!
//! Here `rev`, like OpenGrok's `r`, may name any commit, indexed or not.

mod blame;
mod commit;
mod diff;
mod feed;
mod line;
mod log;
pub mod message;
mod old;
mod symbol;

pub use blame::add_gutter;
pub use line::follow_line;
pub use old::show as show_old;
use symtrail_engine::Result;
use symtrail_engine::history::HistoryTarget;
use symtrail_server::Routes;

use crate::browse::BrowsedPath;
use crate::layout::Layout;
use crate::links::{Link, Links, encoded};
use crate::params::Params;
use crate::request::page;

pub fn routes() -> Routes {
    Routes::default()
        .get("/history/{*path}", page(log::show))
        .get("/commit/{*path}", page(commit::show))
        .get("/diff/{*path}", page(diff::show))
        .get("/rss/{*path}", page(feed::show))
}

/// Shortens a commit's id for display. The name of a branch or tag stays whole.
pub fn short(id: &str) -> &str {
    if id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit()) { &id[..10] } else { id }
}

impl<'a> Links<'a> {
    /// Links to one commit, indexed or not.
    pub fn at(self, commit: &'a str) -> Links<'a> {
        Links { rev: Some(commit), ..self }
    }

    /// The page of a commit. Any path in its repository will do.
    pub fn commit_page(self, repository: &str, commit: &str) -> String {
        self.with("commit", repository, Params::default().and("r", commit))
    }

    /// The same, opened at the changes of one file.
    pub fn commit_page_at(self, repository: &str, commit: &str, file: &str) -> String {
        let params = Params::default().and("r", commit).and("file", file);
        format!("{}#f-{}", self.with("commit", repository, params), encoded(file))
    }
}

impl BrowsedPath<'_> {
    pub fn past(&self) -> Result<HistoryTarget> {
        HistoryTarget::find(&self.view, &self.exact_path(), self.commit.as_deref())
    }

    /// The buttons that lead from its page on some route to the others.
    pub fn history_actions(&self, route: &str, is_directory: bool) -> Vec<Link> {
        if !symtrail_engine::history::has_history(&self.view, self.snapshot(), &self.path) {
            return Vec::new();
        }
        let (links, path) = (self.links(), self.path.as_str());
        let is_blamed = route == "xref" && self.request.params.is_on("a");
        let code = if is_directory { links.directory(path) } else { links.file(path) };
        let blame = links.with("xref", path, Params::default().and("a", true));
        let pinned = Params::default().and("pin", true);
        let pinned = if is_blamed { pinned.and("a", true) } else { pinned };
        let actions = [
            Some(Link::new(if is_directory { "Files" } else { "Code" }, code))
                .map(|link| link.current_if(route == "xref" && !is_blamed)),
            (!is_directory).then(|| Link::new("Blame", blame).current_if(is_blamed)),
            Some(Link::new("History", links.to("history", path)).current_if(route == "history")),
            (route == "xref").then(|| Link::new("Permalink", links.with("xref", path, pinned))),
        ];
        actions.into_iter().flatten().collect()
    }
}

/// Drops a submodule's commit from the breadcrumbs above the submodule, where it does not exist.
fn keep_crumbs_within(layout: &mut Layout, place: &BrowsedPath, past: &HistoryTarget) {
    let (links, repository) = (place.indexed_links(), past.repository());
    let ends = repository.match_indices('/').map(|(end, _)| end);
    let outside = [0].into_iter().chain(ends).filter(|_| !repository.is_empty());
    for (crumb, end) in layout.crumbs.iter_mut().zip(outside) {
        crumb.href = links.directory(&repository[..end]);
    }
}
