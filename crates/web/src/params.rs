//! The parameters of a URL, in order and with repeats.

use std::fmt::{self, Display};
use std::str::FromStr;

use symtrail_engine::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(query: &str) -> Params {
        Params(form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    /// The values that are not blank: a form sends its empty boxes too.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.0.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str()).filter(|value| !value.trim().is_empty())
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !matches!(value, "false" | "0"))
    }

    pub fn number<N: FromStr>(&self, name: &str) -> Result<Option<N>> {
        let refuse = |value: &str| {
            Error::BadRequest(format!("`{name}` must be a whole number from 0 up, not {value:?}"))
        };
        self.get(name).map(|value| value.trim().parse().map_err(|_| refuse(value))).transpose()
    }

    /// For the hidden fields of a form that passes them on.
    pub fn pairs(self) -> Vec<(String, String)> {
        self.0
    }

    pub fn and(mut self, name: &str, value: impl Display) -> Params {
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn without(mut self, name: &str) -> Params {
        self.0.retain(|(key, _)| key != name);
        self
    }

    /// With one value in the place of those that the name had.
    pub fn with(self, name: &str, value: impl Display) -> Params {
        self.without(name).and(name, value)
    }
}

/// A query string with its `?`, or nothing.
impl Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let filled = self.0.iter().filter(|(_, value)| !value.is_empty());
        match form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish() {
            query if query.is_empty() => Ok(()),
            query => write!(f, "?{query}"),
        }
    }
}
