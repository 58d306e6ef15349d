//! What can go wrong, in words for the user.

use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] symtrail_store::Error),
    #[error(transparent)]
    History(#[from] symtrail_vcs::Error),
    #[error(transparent)]
    Rules(#[from] symtrail_rules::RuleError),
    /// Universal Ctags cannot be run.
    #[error("{0}")]
    Ctags(String),

    /// A query, pattern, target or setting that cannot be used as it is written.
    #[error("{0}")]
    BadRequest(String),
    #[error("there is no project {name:?}; `symtrail status` lists them")]
    NoProject { name: String },
    #[error("the revision {name:?} is not indexed; add it with `symtrail index --rev`")]
    NoRevision { name: String },
    #[error("{path:?} is not in the index{hint}")]
    NoPath { path: String, hint: String },
    #[error("the history of {project} cannot be shown: {reason}")]
    NoHistory { project: String, reason: String },
    /// Of a question that has no partial answer.
    #[error("the time ran out before the answer was ready")]
    TimedOut,
    /// The store failed while names were being resolved.
    #[error("{0}")]
    Unreadable(String),

    #[error("cannot read {}: {cause}", path.display())]
    Source { path: PathBuf, cause: io::Error },
    #[error(
        "{origin} holds no files, so the project {name} is kept as it was; if they are gone for good, run `symtrail remove {name}`"
    )]
    Vanished { name: String, origin: String },
    #[error(
        "the project {name} is already the index of {origin}; give this source another name with --name, or run `symtrail remove {name}`"
    )]
    NameTaken { name: String, origin: String },
    #[error("cannot write: {0}")]
    Output(io::Error),
    #[error("indexing was stopped; the index is as it was")]
    Stopped,
}

/// Whose fault an error is, for fronts that have status codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    BadRequest,
    NotFound,
    Unavailable,
}

impl Error {
    pub fn fault(&self) -> Fault {
        use symtrail_vcs::Error as History;
        match self {
            Error::BadRequest(_)
            | Error::NameTaken { .. }
            | Error::History(
                History::BadGlob(_)
                | History::FilesOnly
                | History::BadPath { .. }
                | History::TooLarge { .. },
            ) => Fault::BadRequest,
            Error::NoProject { .. }
            | Error::NoRevision { .. }
            | Error::NoPath { .. }
            | Error::NoHistory { .. }
            | Error::History(
                History::UnknownRevision { .. }
                | History::NoMatch { .. }
                | History::NoSuchFile { .. },
            ) => Fault::NotFound,
            _ => Fault::Unavailable,
        }
    }

    pub fn damaged(what: impl Into<String>) -> Error {
        symtrail_store::Error::damaged(what).into()
    }

    /// For `map_err`.
    pub fn source(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Source { path: path.into(), cause }
    }
}
