//! The small index of what changes: the root, its tables of projects, the next id, and the leases.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use symtrail_store::{Error, Result};
use ureq::http::Method;

use crate::client::{Client, Fault};

/// The cluster's bitmaps hold no more.
const ID_LIMIT: u32 = i32::MAX as u32;

#[derive(Clone)]
pub struct Records(pub Arc<Client>);

#[derive(Deserialize)]
struct Found {
    _seq_no: u64,
    _primary_term: u64,
    _source: Value,
}

/// A text that no other process makes.
pub fn stamp() -> String {
    format!("{:016x}", fastrand::u64(..))
}

impl Records {
    fn index(&self) -> String {
        format!("{}.root", self.0.address.name)
    }

    /// Makes the index unless it exists, and returns a text that tells it from all others.
    pub fn create(&self) -> Result<String> {
        let index = self.index();
        let definition = json!({
            "settings": {
                "number_of_shards": 1,
                "auto_expand_replicas": "0-2",
                "replication.type": "DOCUMENT",
            },
            "mappings": {"enabled": false, "_meta": {"symtrail": true}},
        });
        self.0.create_index(&index, &definition)?;
        let found: Value = self.0.writing(|| self.0.send(Method::GET, &index, "")?.parse())?;
        if found[&index]["mappings"]["_meta"]["symtrail"] != true {
            return Err(self.foreign());
        }
        let uuid = found[&index]["settings"]["index"]["uuid"].as_str().unwrap_or_default();
        let (left, right) = uuid.as_bytes().split_at(uuid.len() / 2);
        Ok(format!("{:08x}{:08x}", crc32fast::hash(left), crc32fast::hash(right)))
    }

    pub fn foreign(&self) -> Error {
        let index = self.index();
        self.0.error(format!("{index} is not symtrail's, and is left untouched; use another name"))
    }

    /// `parameters` start with `?`.
    pub fn get(&self, key: &str, parameters: &str) -> Result<Option<Value>> {
        Ok(self.0.reading(|| self.find(key, parameters))?.map(|found| found._source))
    }

    fn find(&self, key: &str, parameters: &str) -> Result<Option<Found>, Fault> {
        let path = format!("{}/_doc/{key}{parameters}", self.index());
        let answer = self.0.send(Method::GET, &path, "")?;
        let is_absent = answer.status == 404
            && (answer.json()["found"] == false || answer.is_error("index_not_found_exception"));
        if is_absent { Ok(None) } else { answer.parse().map(Some) }
    }

    /// Replaces a record by what `edit` makes of it, if anything, unless another process was
    /// quicker. Then, or if an answer is lost, `edit` is called again, and may meet its own work.
    pub fn update<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        edit: impl FnMut(Option<T>) -> Result<Option<T>>,
    ) -> Result<()> {
        self.update_within(self.0.timing.write_patience, key, edit)
    }

    pub fn update_within<T: Serialize + DeserializeOwned>(
        &self,
        patience: Duration,
        key: &str,
        mut edit: impl FnMut(Option<T>) -> Result<Option<T>>,
    ) -> Result<()> {
        let index = self.index();
        self.0.retrying(patience, || {
            let (path, old) = match self.find(key, "")? {
                None => (format!("{index}/_create/{key}"), None),
                Some(Found { _seq_no: number, _primary_term: term, _source: old }) => {
                    let condition = format!("if_seq_no={number}&if_primary_term={term}");
                    let old = serde_json::from_value(old).map_err(|cause| {
                        Fault::Permanent(format!("cannot read {key} in {index}: {cause}"))
                    })?;
                    (format!("{index}/_doc/{key}?{condition}"), Some(old))
                }
            };
            let new = match edit(old) {
                Ok(Some(new)) => serde_json::to_string(&new).expect("a record is plain data"),
                unchanged => return Ok(unchanged.map(drop)),
            };
            match self.0.send(Method::PUT, &path, &new)? {
                answer if answer.status == 409 => {
                    Err(Fault::Transient(format!("too many others are changing {key} in {index}")))
                }
                answer => answer.parse::<Value>().map(|_| Ok(())),
            }
        })?
    }

    /// Returns the first of some ids that nobody has had or will have. With a count of zero, that
    /// is above all ids so far, and not above any later one.
    pub fn reserve(&self, count: u32) -> Result<u32> {
        #[derive(Serialize, Deserialize)]
        struct Ids {
            next: u32,
        }
        let mut first = 0;
        self.update("ids", |ids: Option<Ids>| {
            // Without the record, the store has been deleted, and writing would make its index anew.
            first = ids.ok_or_else(|| self.missing())?.next;
            let next = first.checked_add(count).filter(|&next| next <= ID_LIMIT);
            Ok(Some(Ids { next: next.ok_or(Error::Exhausted)? }).filter(|_| count > 0))
        })?;
        Ok(first)
    }

    /// A record that cannot be deleted now is only a little waste.
    pub fn discard(&self, key: &str) {
        self.0.send(Method::DELETE, &format!("{}/_doc/{key}", self.index()), "").ok();
    }

    pub fn missing(&self) -> Error {
        Error::Missing { location: self.0.address.url.clone() }
    }

    pub fn insert_if_absent(&self, key: &str, record: &Value) -> Result<()> {
        self.update(key, |old: Option<Value>| Ok(old.is_none().then(|| record.clone())))
    }
}
