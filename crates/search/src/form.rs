//! What a user has typed: one query, or the boxes of OpenGrok's form.

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_query::{Boxes, Query, Reading};
use symtrail_snapshot::View;
use utoipa::ToSchema;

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
        Query::from_boxes(&self.boxes(), reading).map_err(|it| Error::BadRequest(it.to_string()))
    }

    /// The query, and the view that its `rev:` chooses.
    pub(super) fn read(&self, view: &View) -> Result<(Query, View)> {
        let query = self.parse()?;
        let view = query.revision.as_ref().map_or(Ok(view.clone()), |it| view.at_revision(it))?;
        Ok((query, view))
    }
}
