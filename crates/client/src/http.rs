//! The HTTP client for servers, forges and identity providers.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Whether a URL names this machine, so that what is sent to it never crosses a network.
pub fn is_loopback(url: &str) -> bool {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Makes a client for one site. It follows no redirect, which could carry a credential elsewhere.
/// The certificates in `ca_file` are trusted in place of the public authorities.
pub fn agent(
    url: &str,
    ca_file: Option<&Path>,
    timeout: Option<Duration>,
) -> Result<Agent, String> {
    let roots = ca_file.map_or(Ok(RootCerts::WebPki), authorities)?;
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("symtrail/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(timeout)
        .tls_config(TlsConfig::builder().root_certs(roots).build());
    Ok(if is_loopback(url) { config.proxy(None) } else { config }.build().into())
}

fn authorities(path: &Path) -> Result<RootCerts, String> {
    let unusable =
        |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
    let text = std::fs::read_to_string(path).map_err(|error| unusable(&error))?;
    let mut certificates = Vec::new();
    for item in parse_pem(text.trim_start_matches('\u{feff}').as_bytes()) {
        if let PemItem::Certificate(certificate) = item.map_err(|error| unusable(&error))? {
            certificates.push(certificate);
        }
    }
    match certificates.is_empty() {
        true => Err(unusable(&"it holds no certificate in PEM form")),
        false => Ok(RootCerts::from(certificates)),
    }
}
