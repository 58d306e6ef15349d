//! The parameters of a request, read as OpenGrok reads them.

use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use symtrail_engine::{Error, Snapshot, View};

use crate::Failure;

/// A name may come several times, and unknown names are ignored.
pub struct Parameters(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Parameters, Failure> {
        Ok(Parameters(Query::try_from_uri(&parts.uri).map_err(Failure::bad_request)?.0))
    }
}

impl Parameters {
    /// The values that are not empty.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.0.iter().filter(move |(key, value)| key == name && !value.is_empty());
        named.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn number(&self, name: &str, default: usize) -> Result<usize, Failure> {
        let refusal = |_| Failure::bad_request(format!("{name} must be a whole number from 0"));
        self.get(name).map_or(Ok(default), |text| text.parse().map_err(refusal))
    }

    pub fn path(&self) -> Result<String, Failure> {
        let missing = || Failure::new(StatusCode::NOT_ACCEPTABLE, "the parameter path is missing");
        self.get("path").map(str::to_owned).ok_or_else(missing)
    }
}

/// The snapshot and the inner path of `/PROJECT/PATH`. A lone project's name may be left out.
pub fn locate<'a>(view: &'a View, path: &str) -> Result<(&'a Snapshot, String), Error> {
    view.readings(path.trim_start_matches('/')).pop().ok_or_else(|| view.no_path(path))
}
