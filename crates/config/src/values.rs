//! Values that are written as text: times, sizes, addresses and patterns.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;
use regex::Regex;
use serde::{Deserialize, Deserializer};
use symtrail_engine::ProjectSettings;
use url::Url;

/// Such as `90s`, `1h 30m` or `PT10M`. A day has 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let signed = text.trim().parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    let duration = signed.ok().and_then(|signed| Duration::try_from(signed).ok());
    duration.ok_or_else(|| format!("{text:?} is not a time such as \"30s\", \"10m\" or \"1h\""))
}

pub fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let parsed = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => parse_duration(&text),
        other => {
            Err(format!("{other} needs a unit and quotes, such as \"30s\", \"10m\" or \"1h\""))
        }
    };
    parsed.map_err(serde::de::Error::custom)
}

/// None is written `"never"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Interval(pub Option<Duration>);

impl TryFrom<toml::Value> for Interval {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Interval, String> {
        if value.as_str() == Some("never") {
            return Ok(Interval(None));
        }
        match duration(value).map_err(|error| error.message().to_owned())? {
            time if time < Duration::from_secs(1) => {
                Err("it is at least \"1s\", or \"never\"".into())
            }
            time => Ok(Interval(Some(time))),
        }
    }
}

/// Character sets by glob. One label alone stands for all files.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Labels(pub BTreeMap<String, String>);

impl TryFrom<toml::Value> for Labels {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Labels, &'static str> {
        let labels = match value {
            toml::Value::String(label) => Ok([(ProjectSettings::ALL_FILES.into(), label)].into()),
            table => table.try_into(),
        };
        labels.map(Labels).map_err(|_| "it is a character set, or a table from globs to them")
    }
}

/// In bytes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Size(pub u64);

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Size, String> {
        let size = match &value {
            toml::Value::Integer(bytes) => u64::try_from(*bytes).ok(),
            toml::Value::String(text) => text.parse().ok().map(|bytesize::ByteSize(bytes)| bytes),
            _ => None,
        };
        size.map(Size).ok_or_else(|| format!("{value} is not a size such as \"16MiB\""))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(pub IpNet);

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Network, String> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        let problem =
            |_| format!("{text:?} is not an address such as \"10.0.0.7\" or \"10.0.0.0/8\"");
        network.map(Network).map_err(problem)
    }
}

/// The cause alone, without the drawing that takes several lines.
pub fn regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("it is not a regular expression: {cause}")
    })
}

/// A regular expression that must fit a whole name.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct NamePattern {
    pub text: String,
    whole: Regex,
}

impl TryFrom<String> for NamePattern {
    type Error = String;

    fn try_from(text: String) -> Result<NamePattern, String> {
        regex(&text)?;
        Ok(NamePattern { whole: regex(&format!("^(?:{text})$"))?, text })
    }
}

impl NamePattern {
    pub fn matches(&self, name: &str) -> bool {
        self.whole.is_match(name)
    }
}

/// The address of a site. The error does not quote it, since it may hold a password.
pub fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("it is a URL that starts with https:// or http://")?;
    let has_more =
        !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some();
    if has_more {
        Err("it has no user, password or query; secrets go in files".into())
    } else {
        Ok(url)
    }
}

/// Refuses a URL whose answers could be forged on the way.
pub fn encrypted(url: Url) -> Result<Url, String> {
    match url.scheme() == "https" || symtrail_client::http::is_loopback(url.as_str()) {
        true => Ok(url),
        false => Err("it must start with https://, unless it is on this machine".into()),
    }
}
