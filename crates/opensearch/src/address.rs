//! Where a store is, and what it takes to be let in.

use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use symtrail_store::{Error, Result};
use ureq::http::uri::Authority;
use ureq::tls::{Certificate, PemItem, parse_pem};

pub const CREDENTIALS: &str = "SYMTRAIL_OPENSEARCH_CREDENTIALS";
const CREDENTIALS_FILE: &str = "SYMTRAIL_OPENSEARCH_CREDENTIALS_FILE";
pub const CA_FILE: &str = "SYMTRAIL_OPENSEARCH_CA_FILE";

/// With a suffix, it must fit the cluster's 255 bytes.
const LONGEST_NAME: usize = 200;

/// Whether the name of an index is meant for a cluster, even if it is misspelled.
pub fn is_address(index: &str) -> bool {
    let index = index.to_ascii_lowercase();
    index.split_once("://").is_some_and(|(scheme, _)| scheme.starts_with("opensearch"))
}

pub struct Address {
    pub url: String,
    /// The base URLs of nodes or balancers of one cluster.
    pub hosts: Vec<String>,
    pub name: String,
}

impl Address {
    pub fn parse(url: &str) -> Result<Address> {
        if url.contains('@') {
            let cause = format!(
                "credentials do not belong in it; set {CREDENTIALS} or {CREDENTIALS_FILE} instead"
            );
            return Err(Error::Remote { location: "the address of the index".into(), cause });
        }
        let refuse = |cause: &str| Error::Remote { location: url.into(), cause: cause.into() };
        let malformed = || refuse("expected opensearch+http://HOST:PORT/NAME, or +https");
        let (scheme, rest) = url.split_once("://").ok_or_else(malformed)?;
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "opensearch+http" => "http",
            "opensearch+https" => "https",
            _ => return Err(malformed()),
        };
        let (hosts, name) = rest.trim_end_matches('/').split_once('/').ok_or_else(malformed)?;
        let is_allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
        if name.len() > LONGEST_NAME
            || name.starts_with(['-', '_'])
            || !name.chars().all(is_allowed)
        {
            return Err(refuse(&format!(
                "a name is up to {LONGEST_NAME} of a-z, 0-9, - and _, and starts with a letter or digit"
            )));
        }
        let base_url = |host: &str| {
            let parsed: Authority = host.parse().ok()?;
            let has_sound_port = parsed.port().is_some() || parsed.host() == host;
            (has_sound_port && !parsed.host().is_empty()).then(|| format!("{scheme}://{host}"))
        };
        let hosts = hosts.split(',').map(base_url).collect::<Option<_>>().ok_or_else(malformed)?;
        Ok(Address { url: url.trim_end_matches('/').into(), hosts, name: name.into() })
    }
}

#[derive(Default)]
pub struct Access {
    pub(crate) authorization: Option<String>,
    /// Trusted in place of the public authorities.
    pub(crate) authorities: Vec<Certificate<'static>>,
}

impl Access {
    pub fn from_environment() -> Result<Access> {
        Access::from_variables(|name| env::var(name).ok())
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Access> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let refuse = |name: &str, cause: String| Error::Remote { location: name.into(), cause };
        let file = |name| {
            let read = |path: String| {
                fs::read_to_string(&path)
                    .map_err(|cause| refuse(name, format!("cannot read {path}: {cause}")))
            };
            variable(name).map(read).transpose()
        };
        let mut access = Access::default();
        let (source, credentials) = match variable(CREDENTIALS) {
            None => (CREDENTIALS_FILE, file(CREDENTIALS_FILE)?),
            credentials => (CREDENTIALS, credentials),
        };
        if let Some(text) = credentials {
            let line = text.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']);
            if !line.contains(':') || line.contains('\n') {
                return Err(refuse(source, "expected one line, USER:PASSWORD".into()));
            }
            access.authorization = Some(format!("Basic {}", BASE64_STANDARD.encode(line)));
        }
        if let Some(text) = file(CA_FILE)? {
            for item in parse_pem(text.trim_start_matches('\u{feff}').as_bytes()) {
                let item = item.map_err(|cause| refuse(CA_FILE, cause.to_string()))?;
                if let PemItem::Certificate(certificate) = item {
                    access.authorities.push(certificate);
                }
            }
            if access.authorities.is_empty() {
                return Err(refuse(CA_FILE, "the file holds no certificate in PEM form".into()));
            }
        }
        Ok(access)
    }
}
