//! The settings of the server: where it listens, what it shows, and how much it works at once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Checked, Key};
use crate::{Secret, values};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub listen: String,
    pub base_path: String,
    pub title: String,
    /// The address at which browsers reach the server. After validation it has no path.
    pub url: Option<String>,
    tls_certificate_file: Option<PathBuf>,
    tls_key_file: Option<PathBuf>,
    #[serde(skip)]
    pub tls: Option<Arc<rustls::ServerConfig>>,
    /// The names by which browsers reach it.
    pub hosts: Vec<String>,
    pub log_format: LogFormat,
    pub log_requests: bool,
    webhook_secret_file: Option<PathBuf>,
    #[serde(skip)]
    pub webhook_secret: Option<Secret>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Default for Server {
    fn default() -> Server {
        Server {
            listen: "127.0.0.1:8080".into(),
            base_path: String::new(),
            title: "symtrail".into(),
            url: None,
            tls_certificate_file: None,
            tls_key_file: None,
            tls: None,
            hosts: Vec::new(),
            log_format: LogFormat::Text,
            log_requests: false,
            webhook_secret_file: None,
            webhook_secret: None,
        }
    }
}

impl Server {
    pub(crate) fn validate(&mut self, key: &Key, directory: &Path) -> Checked {
        let parts = self.listen.rsplit_once(':');
        let is_address = parts.is_some_and(|it| !it.0.is_empty() && it.1.parse::<u16>().is_ok());
        key.at("listen").ensure(is_address, "it is an address and a port, as in 127.0.0.1:8080")?;
        self.base_path = key.at("base_path").check(base_path(&self.base_path))?;
        for (number, host) in self.hosts.iter().enumerate() {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
            let is_name = host.chars().all(is_plain) || host.parse::<std::net::IpAddr>().is_ok();
            let problem = format!("{host:?} is not a host's name alone, without scheme or port");
            key.at("hosts").at(number).ensure(is_name, problem)?;
        }
        if let Some(written) = &self.url {
            let url = key.at("url").check(values::web_url(written))?;
            let is_root = ["", &self.base_path].contains(&url.path().trim_end_matches('/'));
            key.at("url").ensure(is_root, "its path must be that of server.base_path")?;
            self.hosts.extend(url.host_str().map(|host| host.trim_matches(['[', ']']).to_owned()));
            self.url = Some(url.origin().ascii_serialization());
        }
        self.tls = match (&self.tls_certificate_file, &self.tls_key_file) {
            (Some(chain), Some(private)) => {
                Some(crate::tls::load(key, &directory.join(chain), &directory.join(private))?)
            }
            (None, None) => None,
            _ => return key.ensure(false, "TLS needs both tls_certificate_file and tls_key_file"),
        };
        let secret = self.webhook_secret_file.as_ref().map(|it| Secret::read(&directory.join(it)));
        self.webhook_secret = key.at("webhook_secret_file").check(secret.transpose())?;
        Ok(())
    }
}

/// Empty, or with a slash at its start and none at its end.
pub fn base_path(written: &str) -> Result<String, String> {
    if !written.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.~".contains(c)) {
        return Err(format!("the base path {written:?} may hold only letters, digits and /-_.~"));
    }
    Ok(written.split('/').filter(|name| !name.is_empty()).map(|name| format!("/{name}")).join(""))
}

/// A message at the top of pages.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Banner {
    pub text: String,
    #[serde(default)]
    pub level: Level,
    /// Projects and groups. With none, it is on every page.
    #[serde(default)]
    pub projects: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Success,
    #[default]
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Success => "success",
            Level::Info => "info",
            Level::Warning => "warning",
            Level::Error => "error",
        }
    }
}

/// Turns text in commit messages, such as a bug's number, into a link.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// A regular expression.
    pub pattern: String,
    /// `$1` stands for the pattern's first group.
    pub url: String,
}

impl Link {
    pub(crate) fn check(&self, key: &Key) -> Checked {
        key.at("pattern").check(values::regex(&self.pattern))?;
        let is_web = ["http://", "https://", "/"].iter().any(|start| self.url.starts_with(start));
        key.at("url").ensure(is_web, "it starts with http://, https:// or /")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// For a page, or an answer in one piece.
    #[serde(deserialize_with = "values::duration")]
    pub query_time: Duration,
    /// For an answer that is streamed.
    #[serde(deserialize_with = "values::duration")]
    pub stream_time: Duration,
    pub concurrent_queries: u16,
    pub waiting_queries: u16,
    #[serde(deserialize_with = "values::duration")]
    pub waiting_time: Duration,
    /// Those that run and those that wait.
    pub queries_per_user: u16,
    /// How many queries may have run for longer than `costly_time`.
    pub costly_queries: u16,
    #[serde(deserialize_with = "values::duration")]
    pub costly_time: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            query_time: Duration::from_secs(20),
            stream_time: Duration::from_secs(300),
            concurrent_queries: 32,
            waiting_queries: 512,
            waiting_time: Duration::from_secs(10),
            queries_per_user: 64,
            costly_queries: 16,
            costly_time: Duration::from_secs(2),
        }
    }
}

impl Limits {
    pub(crate) fn check(&self, key: &Key) -> Checked {
        for (name, count) in [
            ("concurrent_queries", self.concurrent_queries),
            ("queries_per_user", self.queries_per_user),
        ] {
            key.at(name).ensure(count > 0, "it is at least 1")?;
        }
        for (name, time) in [("query_time", self.query_time), ("stream_time", self.stream_time)] {
            key.at(name).ensure(!time.is_zero(), "no query can be answered in no time")?;
        }
        Ok(())
    }
}
