//! A client of the native API.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_engine::{Budget, Coverage, Fault, Question, Scope, Sink, Summary};
use ureq::http::Uri;
use ureq::{Agent, RequestBuilder};

use crate::{Error, Result};

/// Names a PEM file with the authority of a server whose certificate is not a public one.
const CA_FILE: &str = "SYMTRAIL_CA_FILE";

#[derive(Clone)]
pub struct Remote {
    agent: Agent,
    /// With its base path, and with any credentials for a proxy.
    url: String,
    token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<T> {
    Item(T),
    Summary(Summary),
    Error(String),
}

impl Remote {
    pub fn new(url: &str, token: Option<String>) -> Result<Remote> {
        let ca_file = std::env::var_os(CA_FILE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let agent = crate::http::agent(url, ca_file.as_deref(), None).map_err(|cause| {
            Error::Refused { fault: Fault::BadRequest, message: format!("{CA_FILE}: {cause}") }
        })?;
        let remote = Remote { agent, url: url.trim_end_matches('/').to_owned(), token };
        match url.parse::<Uri>().as_ref().map(Uri::scheme_str) {
            Ok(Some("http" | "https")) => Ok(remote),
            _ => Err(remote.unreachable("that is not an http:// or https:// URL")),
        }
    }

    /// Without credentials.
    pub fn location(&self) -> String {
        let (scheme, rest) = self.url.split_at(self.url.find("://").map_or(0, |at| at + 3));
        format!("{scheme}{}", rest.rsplit_once('@').map_or(rest, |(_, address)| address))
    }

    fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { url: self.location(), cause: cause.to_string() }
    }

    pub(crate) fn ask<Q: Question>(
        &self,
        scope: &Scope,
        budget: &Budget,
        question: &Q,
        sink: Sink<Q::Item>,
    ) -> Result<Summary> {
        let timeout =
            json!({ "timeout_ms": budget.time_left().map(|left| left.as_millis() as u64) });
        for line in self.post(Q::NAME, [json!(scope), timeout, json!(question)])?.lines() {
            let line = line.map_err(|error| self.unreachable(error))?;
            let not_understood =
                |error| self.unreachable(format!("its answer is not symtrail's: {error}"));
            match serde_json::from_str(&line).map_err(not_understood)? {
                Line::Summary(summary) => return Ok(summary),
                Line::Error(message) => {
                    return Err(Error::Refused { fault: Fault::Unavailable, message });
                }
                Line::Item(item) => {
                    if sink(item).is_break() || budget.is_cancelled() {
                        return Ok(Summary { coverage: Coverage::Capped, ..Summary::default() });
                    }
                }
            }
        }
        Err(self.unreachable("its answer broke off"))
    }

    /// Gets the list at a route of the native API that is not a question. A server that is too old
    /// to have the route gives an empty one.
    pub fn list<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let request = self.authorized(self.agent.get(format!("{}/api/v2/{name}", self.url)));
        let response = request.call().map_err(|error| self.unreachable(error))?;
        match response.status().as_u16() {
            200 => serde_json::from_reader(response.into_body().into_reader())
                .map_err(|error| self.unreachable(error)),
            404 => Ok(Vec::new()),
            status => Err(self.unreachable(format!("it answers {status}"))),
        }
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    /// Sends the fields of some objects as one.
    fn post(&self, name: &str, objects: [Value; 3]) -> Result<impl BufRead + use<>> {
        let fields = objects.iter().filter_map(Value::as_object).flatten();
        let body: Value = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        let request = self.authorized(self.agent.post(format!("{}/api/v2/{name}", self.url)));
        let request =
            request.header("accept", "application/x-ndjson").content_type("application/json");
        let response = request.send(body.to_string()).map_err(|error| self.unreachable(error))?;
        let (status, mut body) = (response.status(), response.into_body());
        let fault = match status.as_u16() {
            200 => return Ok(BufReader::new(body.into_reader())),
            400 => Fault::BadRequest,
            404 => Fault::NotFound,
            _ => Fault::Unavailable,
        };
        let body: Option<Value> =
            body.read_to_vec().ok().and_then(|it| serde_json::from_slice(&it).ok());
        Err(match body.as_ref().and_then(|body| body["message"].as_str()) {
            Some(message) => Error::Refused { fault, message: message.to_owned() },
            None => self.unreachable(format!("it answers {status}")),
        })
    }
}
