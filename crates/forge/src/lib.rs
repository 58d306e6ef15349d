//! Turns the repositories of a GitHub organisation, a GitLab group or a Gitea organisation into
//! projects.
//!
//! Invariants: only a complete listing removes a project; a repository is private unless its forge
//! says that it is public; and a token is sent only to the configured host, and is in no error.

mod api;
mod listings;
mod paging;

pub use listings::{Expansion, Listings};

#[derive(Clone, Debug, PartialEq, Eq)]
struct Repository {
    /// Below the organisation. It has slashes only in a subgroup of GitLab.
    path: String,
    is_private: bool,
    is_fork: bool,
    is_archived: bool,
    is_empty: bool,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("it cannot be reached: {0}")]
    Unreachable(#[from] ureq::Error),
    #[error("it refuses the token, which may be revoked or expired (401)")]
    TokenRefused,
    #[error("it asks for a login ({0}); set token_file")]
    TokenMissing(u16),
    #[error("it has no such organisation, or the token may not see it (404)")]
    NotFound,
    #[error("it redirects ({0}), which is not followed; correct url or organization")]
    Redirected(u16),
    #[error("its rate limit is used up for the next {} seconds", .0.as_secs())]
    RateLimited(std::time::Duration),
    #[error("it answers {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("its answer is not a list of repositories: {0}")]
    Malformed(String),
    #[error("it gave {found} of {total} repositories")]
    Incomplete { found: usize, total: usize },
}
