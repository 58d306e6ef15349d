//! What a user has typed: one query, or the boxes of OpenGrok's form.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result, Scope};
use symtrail_query::{Boxes, Query, QueryError, Reading, Term, TokenMatcher};
use symtrail_snapshot::View;
use utoipa::ToSchema;

const MAX_FILTERS: usize = 32;

/// A file must match every box that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Form {
    /// The whole query language. It is OpenGrok's `full` box.
    pub query: String,
    pub defs: String,
    pub refs: String,
    pub path: String,
    pub hist: String,
    #[serde(rename = "type")]
    pub file_type: String,
    /// Reads `a b OR c` as OpenGrok does, where an operator changes only its two neighbours.
    pub opengrok_operators: bool,
    /// Further queries that only narrow the answer, such as the clauses of facets. Each is parsed by
    /// itself, so none can change the meaning of the boxes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<String>,
}

impl From<&str> for Form {
    fn from(query: &str) -> Form {
        Form { query: query.to_owned(), ..Form::default() }
    }
}

impl Form {
    fn boxes(&self) -> Boxes {
        let Form { query: full, defs, refs, path, hist, file_type, .. } = self.clone();
        Boxes { full, defs, refs, path, hist, file_type }
    }

    pub fn is_empty(&self) -> bool {
        self.boxes().is_empty()
    }

    /// The result prints as the titles of OpenGrok's pages do.
    pub fn parse(&self) -> Result<Query> {
        let reading = if self.opengrok_operators { Reading::OpenGrok } else { Reading::Precedence };
        let refusal = |error: QueryError| Error::BadRequest(error.to_string());
        if self.filters.len() > MAX_FILTERS {
            return Err(Error::BadRequest(format!("a query has at most {MAX_FILTERS} filters")));
        }
        let mut query = Query::from_boxes(&self.boxes(), reading).map_err(refusal)?;
        self.filters.iter().try_for_each(|filter| query.narrow(filter)).map_err(refusal)?;
        Ok(query)
    }

    /// The query, and the view that its `rev:` chooses.
    pub(super) fn read(&self, view: &View) -> Result<(Query, View)> {
        let query = self.parse()?;
        let view = match query.revision.as_deref() {
            Some(glob) if is_glob(glob) => at_revisions(view, glob)?,
            Some(name) => view.at_revision(name)?,
            None => view.clone(),
        };
        Ok((query, view))
    }
}

/// No name of a revision has these characters.
pub(crate) fn is_glob(revision: &str) -> bool {
    revision.contains(['*', '?'])
}

/// A view with a snapshot for each revision that fits a glob. Those of one project are neighbours,
/// with the default revision first and then the newest.
fn at_revisions(view: &View, glob: &str) -> Result<View> {
    let matcher =
        TokenMatcher::new(&Term::Wildcard(glob.into()), false).map_err(Error::BadRequest)?;
    let mut snapshots = Vec::new();
    for project in view.snapshots().iter().map(|snapshot| &snapshot.project) {
        let revisions = view.project(project).into_iter().flat_map(|it| &it.revisions).enumerate();
        let fitting = revisions.filter(|(_, revision)| matcher.matches(&revision.name));
        for (_, revision) in
            fitting.sorted_by_key(|(number, it)| (*number > 0, Reverse(it.committed_at)))
        {
            let scope = Scope::of(project, Some(&revision.name));
            snapshots.extend_from_slice(view.with_scope(&scope)?.snapshots());
        }
    }
    if snapshots.is_empty() {
        return Err(Error::NoRevision { name: glob.to_owned() });
    }
    Ok(view.clone().with_snapshots(snapshots))
}
