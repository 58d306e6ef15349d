//! Mirrors a repository from its URL, with the user's own git credentials.
//!
//! Invariant: a [`Remote`] prints without credentials, and the mirror does not record its URL.

use std::fmt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::{GIT, Git};
use crate::process::Program;
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    url: String,
    /// The value of HTTP Basic authentication, in Base64.
    login: Option<String>,
    ca_file: Option<PathBuf>,
}

impl Remote {
    /// Accepts `scheme://…` and, as git does, `[user@]host:path` with no slash before the colon.
    /// Returns `None` for a local path, and for `helper::address`, which would run a program.
    pub fn parse(source: &str) -> Option<Remote> {
        let (start, rest) = source.split_once(':')?;
        let is_scheme = start.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        // A single letter is a drive on Windows.
        let is_host = start.len() > 1 && !start.contains(['/', '\\']) && !start.starts_with('-');
        let is_url = match rest.starts_with("//") {
            true => is_scheme && !start.is_empty(),
            false => is_host && !rest.starts_with(':'),
        };
        is_url.then(|| Remote { url: source.to_owned(), login: None, ca_file: None })
    }

    /// Logs in over HTTP with a token, in place of the user's own git credentials.
    pub fn with_token(self, user: &str, token: &str) -> Remote {
        Remote { login: Some(BASE64_STANDARD.encode(format!("{user}:{token}"))), ..self }
    }

    /// Trusts the certificate authorities of a PEM file, in place of the system's.
    pub fn with_ca_file(self, ca_file: Option<PathBuf>) -> Remote {
        Remote { ca_file, ..self }
    }

    /// Whether an index recorded this URL as `recorded`. Older indexes lack SSH's user name.
    pub fn is_recorded_as(&self, recorded: &str) -> bool {
        let (scheme, _, place, _) = self.parts();
        recorded == self.to_string() || recorded == format!("{scheme}{place}")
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
        let git = Git::at(&root, true);
        let online = || self.configure(git.unconfined().requiring(git.check_version()));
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

    /// The settings go through the environment, because other users can read a command's arguments.
    fn configure(&self, mut git: Program) -> Program {
        // A stalled transfer would otherwise hold up every later update.
        git = git.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"]);
        if let Some(path) = &self.ca_file {
            git = git.env("GIT_SSL_CAINFO", &path.to_string_lossy());
        }
        let Some(login) = &self.login else { return git };
        let header = format!("Authorization: Basic {login}");
        // After a redirect, git would send the header to the new host.
        let settings = [("http.extraHeader", header.as_str()), ("http.followRedirects", "false")];
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|it| it.parse().ok());
        let first: usize = inherited.unwrap_or(0);
        for (number, (key, value)) in (first..).zip(settings) {
            git = git.env(&format!("GIT_CONFIG_KEY_{number}"), key);
            git = git.env(&format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        git.env("GIT_CONFIG_COUNT", &(first + settings.len()).to_string())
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

    /// Empty for other protocols. Over SSH the user name is part of the address, whereas over HTTP
    /// it is often a token.
    fn ssh_user(&self) -> &str {
        let (scheme, credentials, ..) = self.parts();
        let is_ssh = scheme.to_ascii_lowercase().contains("ssh");
        credentials.split(':').next().filter(|_| is_ssh).unwrap_or_default()
    }

    fn scrub(&self, mut message: String) -> String {
        let (_, credentials, _, query) = self.parts();
        let credentials = credentials.strip_prefix(self.ssh_user()).unwrap_or(credentials);
        // Git and its helpers may print any part, escaped or not. A very short part on its own
        // would only garble ordinary words.
        let pieces = credentials.split([':', '@', '/', '?', '#']).filter(|piece| piece.len() > 3);
        let pieces = pieces.chain(self.login.as_deref());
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
        match self.ssh_user() {
            "" => write!(f, "{scheme}{place}"),
            user => write!(f, "{scheme}{user}@{place}"),
        }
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
            ("ssh://git@example.org:7999/shop", "ssh://git@example.org:7999/shop", "shop"),
            ("ssh://git:s3cret@example.org/shop", "ssh://git@example.org/shop", "shop"),
            ("work:team/shop.git", "work:team/shop.git", "shop"),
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
