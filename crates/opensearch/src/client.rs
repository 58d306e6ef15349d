//! Requests to the cluster, repeated on its other hosts and after pauses while a fault may pass.
//!
//! Invariant: every request that is sent through here can safely arrive twice.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use symtrail_store::{Error, Result};
use ureq::Agent;
use ureq::http::{Method, Request};
use ureq::tls::{RootCerts, TlsConfig};

use crate::Timing;
use crate::address::{Access, Address, CA_FILE, CREDENTIALS};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Longer than the minute for which the cluster itself waits for a primary shard.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(70);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub enum Fault {
    /// The cluster is busy, or is moving shards after the loss of a node.
    Transient(String),
    Permanent(String),
}

pub struct Answer {
    pub status: u16,
    body: Vec<u8>,
}

impl Answer {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        match self.status {
            200..300 => serde_json::from_slice(&self.body).map_err(|cause| {
                Fault::Permanent(format!("the answer is not one that OpenSearch gives: {cause}"))
            }),
            // Amazon's service answers so, in plain text, when it has too many requests.
            403 if self.mentions("throttled") => {
                Err(Fault::Transient("the cluster is too busy (status 403, throttled)".into()))
            }
            status => Err(fault(status, &self.json()["error"])),
        }
    }

    /// Null if it is none.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    fn mentions(&self, words: &str) -> bool {
        String::from_utf8_lossy(&self.body).to_lowercase().contains(words)
    }

    pub fn is_error(&self, kind: &str) -> bool {
        self.status >= 400 && self.json()["error"]["type"] == kind
    }
}

/// For a whole request, or one item of it.
pub fn fault(status: u16, error: &Value) -> Fault {
    let told = match describe(error) {
        Some(description) => format!("status {status}, {description}"),
        None => format!("status {status}"),
    };
    match status {
        401 | 403 if error["type"] != "cluster_block_exception" => Fault::Permanent(format!(
            "the cluster refuses access ({told}); check {CREDENTIALS} and the user's permissions"
        )),
        429 => Fault::Transient(format!("the cluster is too busy, or its disks are full ({told})")),
        _ if status >= 500
            || status == 404 && error["type"] == "search_phase_execution_exception" =>
        {
            Fault::Transient(format!("the cluster is unwell; see its _cluster/health ({told})"))
        }
        _ if error.is_null() => Fault::Permanent(format!("this is no OpenSearch cluster ({told})")),
        _ => Fault::Permanent(format!("the cluster refuses a request ({told})")),
    }
}

/// Changes the setting of a new index that a refusal names. Returns whether there was one to change.
fn relax(settings: &mut Value, refusal: &Answer) -> bool {
    let Some(settings) = settings.as_object_mut() else { return false };
    // A cluster with a remote store, or with a rule for all its indexes, copies only segments.
    let names_type = refusal.mentions("replication.type") || refusal.mentions("replication type");
    if names_type && settings.remove("replication.type").is_some() {
        return true;
    }
    // Balanced zones need a multiple of their number of copies, or a copy on every node.
    let copies = settings.get_mut("auto_expand_replicas").filter(|_| refusal.mentions("awareness"));
    copies.is_some_and(|copies| std::mem::replace(copies, "0-all".into()) != "0-all")
}

fn describe(error: &Value) -> Option<String> {
    let cause = [&error["root_cause"][0], &error["caused_by"]].into_iter().find_map(describe_one);
    let text =
        cause.or_else(|| describe_one(error)).or_else(|| Some(error.as_str()?.to_owned()))?;
    Some(text.chars().filter(|c| !c.is_control()).take(400).collect())
}

fn describe_one(error: &Value) -> Option<String> {
    Some(format!("{}: {}", error["type"].as_str()?, error["reason"].as_str()?))
}

pub struct Client {
    pub address: Address,
    pub timing: Timing,
    agent: Agent,
    authorization: Option<String>,
    /// The host to ask first, modulo their number.
    preferred: AtomicUsize,
    /// Until a host has answered, the address is more likely wrong than the cluster restarting.
    has_answered: AtomicBool,
    /// For each index that was searched: whether a refresh makes rows visible on its replicas too.
    replicas_are_current: Mutex<HashMap<String, bool>>,
}

impl Client {
    pub fn new(address: Address, access: Access, timing: Timing) -> Client {
        let roots = match &access.authorities[..] {
            [] => RootCerts::WebPki,
            authorities => RootCerts::new_with_certs(authorities),
        };
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(128)
            .max_idle_connections_per_host(64)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(SILENCE_TIMEOUT))
            .timeout_per_write(Some(SILENCE_TIMEOUT))
            .tls_config(TlsConfig::builder().root_certs(roots).build());
        Client {
            preferred: fastrand::usize(..address.hosts.len()).into(),
            address,
            timing,
            agent: config.build().new_agent(),
            authorization: access.authorization,
            has_answered: AtomicBool::new(false),
            replicas_are_current: Mutex::default(),
        }
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::Remote { location: self.address.url.clone(), cause: cause.into() }
    }

    pub fn reading<T>(&self, attempt: impl FnMut() -> Result<T, Fault>) -> Result<T> {
        self.retrying(self.timing.read_patience, attempt)
    }

    pub fn writing<T>(&self, attempt: impl FnMut() -> Result<T, Fault>) -> Result<T> {
        self.retrying(self.timing.write_patience, attempt)
    }

    pub fn retrying<T>(
        &self,
        patience: Duration,
        mut attempt: impl FnMut() -> Result<T, Fault>,
    ) -> Result<T> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(Fault::Transient(cause)) if start.elapsed() < patience => {
                    tracing::debug!("asking again: {cause}");
                    self.preferred.fetch_add(1, Relaxed);
                    // Chance keeps clients that were refused together from returning together.
                    thread::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0));
                    pause = LONGEST_PAUSE.min(patience / 8).min(pause * 2);
                }
                Err(Fault::Transient(cause) | Fault::Permanent(cause)) => {
                    return Err(self.error(cause));
                }
            }
        }
    }

    /// Makes an index unless it exists. A setting that the cluster's own policy forbids is relaxed.
    pub fn create_index(&self, name: &str, definition: &Value) -> Result<()> {
        let mut definition = definition.clone();
        self.writing(|| {
            loop {
                match self.send(Method::PUT, name, &definition.to_string())? {
                    answer if answer.is_error("resource_already_exists_exception") => return Ok(()),
                    answer
                        if answer.status == 400 && relax(&mut definition["settings"], &answer) => {}
                    answer => return answer.parse::<Value>().map(drop),
                }
            }
        })
    }

    /// A replica that copies segments lags behind a refresh, and would silently miss rows. So the
    /// searches of such an index go to its primary shards, as do those of one whose kind is unknown.
    fn routed(&self, path: &str) -> String {
        let Some((index, _)) = path.split_once("/_search?") else { return path.to_owned() };
        let known = self.replicas_are_current.lock().get(index).copied();
        let are_current = known.or_else(|| {
            let answer = self.send(Method::GET, &format!("{index}/_settings"), "").ok()?;
            let kind = &answer.json()[index]["settings"]["index"]["replication"]["type"];
            let are_current = (answer.status < 500).then_some(kind == "DOCUMENT")?;
            self.replicas_are_current.lock().insert(index.to_owned(), are_current);
            Some(are_current)
        });
        if are_current == Some(true) {
            path.to_owned()
        } else {
            format!("{path}&preference=_primary")
        }
    }

    /// Asks each host in turn, until one answers.
    pub fn send(&self, method: Method, path: &str, body: &str) -> Result<Answer, Fault> {
        let path = &self.routed(path);
        let (hosts, first) = (&self.address.hosts, self.preferred.load(Relaxed));
        let mut failures = Vec::new();
        for turn in first..first + hosts.len() {
            let (host, start) = (&hosts[turn % hosts.len()], Instant::now());
            match self.send_to(method.clone(), &format!("{host}/{path}"), body) {
                Ok(answer) => {
                    let (sent, received, took) = (body.len(), answer.body.len(), start.elapsed());
                    tracing::trace!(%method, path, sent, received, ?took);
                    self.preferred.store(turn, Relaxed);
                    self.has_answered.store(true, Relaxed);
                    return Ok(answer);
                }
                Err(cause) if cause.to_string().contains("certificate") => {
                    failures.push(format!("{host}: {cause}; {CA_FILE} names whom to trust"))
                }
                Err(cause) => failures.push(format!("{host}: {cause}")),
            }
        }
        let cause = format!("cannot reach the cluster ({})", failures.join("; "));
        Err(if self.has_answered.load(Relaxed) {
            Fault::Transient(cause)
        } else {
            Fault::Permanent(cause)
        })
    }

    fn send_to(&self, method: Method, url: &str, body: &str) -> Result<Answer, ureq::Error> {
        let mut request = Request::builder().method(method).uri(url);
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let mut response = match body {
            "" => self.agent.run(request.body(())?),
            _ => self.agent.run(request.header("content-type", "application/json").body(body)?),
        }?;
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Answer { status: response.status().as_u16(), body })
    }
}
