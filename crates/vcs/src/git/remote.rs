//! Mirrors a repository from its URL, with the user's own git credentials.
//!
//! Invariant: a [`Remote`] prints without credentials, and the mirror does not record its URL.

use std::fmt;
use std::path::Path;

use percent_encoding::percent_decode_str;

use super::{GIT, Git};
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    url: String,
}

impl Remote {
    /// Some for `scheme://…` and for `user@host:path`; None for what looks like a local path.
    pub fn parse(source: &str) -> Option<Remote> {
        let (start, rest) = source.split_once(':')?;
        let is_scheme = start.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        let is_url = match rest.starts_with("//") {
            true => is_scheme && !start.is_empty(),
            false => start.contains('@') && !start.contains('/') && !start.starts_with('-'),
        };
        is_url.then(|| Remote { url: source.to_owned() })
    }

    /// The last component, without `.git`.
    pub fn name(&self) -> String {
        let shown = self.to_string();
        let path = shown.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        path.rsplit(['/', ':']).next().unwrap_or(path).to_owned()
    }

    /// Creates or updates a bare copy of all branches and tags. If that fails, the copy's
    /// branches and tags stay as they were.
    pub fn mirror(&self, directory: &Path) -> Result<Git> {
        self.fetch(directory).map_err(|error| match error {
            Error::Failed { message, .. } => {
                Error::Fetch { url: self.to_string(), message: self.scrub(message) }
            }
            other => other,
        })
    }

    fn fetch(&self, directory: &Path) -> Result<Git> {
        let root = directory.to_owned();
        std::fs::create_dir_all(directory).map_err(|cause| Error::Io {
            program: GIT,
            root: root.clone(),
            cause,
        })?;
        let git = Git { root, is_bare: true, stop: Default::default() };
        // A stalled transfer would otherwise hold up every later update.
        let online =
            || git.trusting().args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"]);
        let head = online().args(["ls-remote", "--symref", "--", &self.url, "HEAD"]).text()?;
        let mut head = head.lines().filter_map(|line| line.strip_suffix("\tHEAD"));
        if Git::open(directory).is_none() {
            let is_sha256 = head.clone().any(|id| id.len() == 64 && !id.starts_with("ref: "));
            let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
            git.command("init").args(["--quiet", "--bare", "--template=", format]).text()?;
        }
        online()
            .args(["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"])
            .args(["fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-tags"])
            .args(["--no-recurse-submodules", "--", &self.url])
            .args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
            .text()?;
        if let Some(branch) = head.find_map(|line| line.strip_prefix("ref: refs/heads/")) {
            git.command("symbolic-ref").args(["HEAD", &format!("refs/heads/{branch}")]).text()?;
        }
        Ok(git)
    }

    /// The scheme with its `://`, the credentials, the place, and the query, which can hold a token.
    fn parts(&self) -> (&str, &str, &str, &str) {
        let Some(end) = self.url.find("://") else { return ("", "", &self.url, "") };
        let (scheme, rest) = self.url.split_at(end + 3);
        if scheme == "file://" {
            return (scheme, "", rest, "");
        }
        // The last `@`, because people leave `@`, `/` and `?` in passwords unescaped.
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        (scheme, credentials, place, query)
    }

    fn scrub(&self, mut message: String) -> String {
        let (_, credentials, _, query) = self.parts();
        // Git and its helpers may print any part, escaped or not. A very short part on its own
        // would only garble ordinary words.
        let pieces = credentials.split([':', '@', '/', '?', '#']).filter(|piece| piece.len() > 3);
        for secret in [credentials, query].into_iter().chain(pieces).filter(|it| !it.is_empty()) {
            let decoded = percent_decode_str(secret).decode_utf8_lossy();
            message = message.replace(secret, "***").replace(&*decoded, "***");
        }
        message
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (scheme, _, place, _) = self.parts();
        write!(f, "{scheme}{place}")
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Remote({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_named_and_shown_without_credentials() {
        for (url, shown, name) in [
            ("https://ann:s3cret@example.org/a/shop.git", "https://example.org/a/shop.git", "shop"),
            ("https://ann:p@ss/w?rd@example.org/shop/", "https://example.org/shop/", "shop"),
            ("https://example.org/shop.git?token=s3cret", "https://example.org/shop.git", "shop"),
            ("git@example.org:shop.git", "git@example.org:shop.git", "shop"),
            ("file:///srv/a@b/shop/.git", "file:///srv/a@b/shop/.git", "shop"),
        ] {
            let remote = Remote::parse(url).unwrap();
            assert_eq!((remote.to_string(), remote.name()), (shown.into(), name.into()));
        }
        for local in ["shop", "./a@b:c", "C:\\shop", "ext::sh -c x", "-oProxyCommand=a@b:c"] {
            assert_eq!(Remote::parse(local), None);
        }
    }

    #[test]
    fn messages_lose_every_form_of_a_secret() {
        let remote = Remote::parse("https://t0ken:pass%21word@example.org/shop").unwrap();
        let message = "no Password for 'https://t0ken@example.org': pass!word, pass%21word";
        assert_eq!(
            remote.scrub(message.into()),
            "no Password for 'https://***@example.org': ***, ***"
        );
    }
}
