//! What can go wrong in reading a repository, in words for the user.

use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const PARTIAL_CLONE: &str = "it is a partial clone, which fetches what it lacks only \
    with the setting fetch_missing_objects (--fetch-missing-objects)";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the `{program}` program was not found; install it, or add it to PATH")]
    ProgramMissing { program: &'static str },

    #[error("cannot run `{program}` in {}: {cause}", root.display())]
    Io { program: &'static str, root: PathBuf, cause: io::Error },

    #[error("`{program}` cannot read the repository at {}: {message}", root.display())]
    Failed { program: &'static str, root: PathBuf, message: String },

    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error(
        "the repository at {} is not read, because {pointer} leads outside the project; if it \
         should, name that place in the setting trusted_repositories (--trust-repository)",
        root.display()
    )]
    OutsideProject { root: PathBuf, pointer: String },

    #[error("git {found} is too old; history and URLs need git {}.{} or later", needed.0, needed.1)]
    OldGit { found: String, needed: (u32, u32) },

    #[error("`{program}` gave output that cannot be understood: {found:?}")]
    Output { program: &'static str, found: String },

    #[error("the time ran out before `{program}` had answered")]
    Stopped { program: &'static str },

    #[error("only git repositories can compare whole directories; name a file")]
    FilesOnly,

    #[error("no branch, tag or commit is named {revision:?}")]
    UnknownRevision { revision: String },

    #[error("no branch or tag matches {pattern:?}")]
    NoMatch { pattern: String },

    #[error("{0}")]
    BadGlob(#[from] globset::Error),

    #[error("{path:?} is not a path inside the repository")]
    BadPath { path: String },

    #[error("there is no file {path:?} in commit {commit}")]
    NoSuchFile { path: String, commit: String },

    #[error("git object {id} is missing; the repository is damaged, or else {PARTIAL_CLONE}")]
    MissingObject { id: String },

    #[error("the file has {size} bytes, and the limit is {limit}")]
    TooLarge { size: u64, limit: u64 },

    /// Both fields are free of credentials.
    #[error("cannot fetch {url}: {message}")]
    Fetch { url: String, message: String },
}

impl Error {
    pub(crate) fn output(program: &'static str, found: impl ToString) -> Error {
        Error::Output { program, found: found.to_string().chars().take(200).collect() }
    }
}
