use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no index at {location}; build one with `symtrail index DIRECTORY`")]
    Missing { location: String },
    /// This process has read the index before, so its absence is no first run.
    #[error(
        "the index at {location} has been moved or removed; put it back, or build it again with `symtrail index`"
    )]
    Gone { location: String },
    #[error(
        "{location} is not a symtrail index, and is left untouched; name a new or empty directory with --index"
    )]
    Foreign { location: String },
    #[error(
        "{location} has index format {found}, but this build reads up to {supported}; it is left untouched, so use a newer symtrail"
    )]
    Newer { location: String, found: u32, supported: u32 },
    #[error(
        "a later release analysed the project {project} in {location}; the index is left untouched, so use a newer symtrail"
    )]
    NewerAnalyser { location: String, project: String },
    #[error("the index is damaged at {what}; run `symtrail verify --repair`")]
    Damaged { what: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("the index has used all its document numbers; move it with `symtrail copy-index`")]
    Exhausted,
    /// A batch cannot be finished once adding to it has failed.
    #[error("an earlier write to the index failed, so nothing was changed; index again")]
    Incomplete,
    /// A store on another machine cannot be reached, or refuses.
    #[error("{location}: {cause}")]
    Remote { location: String, cause: String },
}

impl Error {
    pub fn damaged(what: impl Into<String>) -> Error {
        Error::Damaged { what: what.into() }
    }

    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.to_owned(), cause }
    }
}
