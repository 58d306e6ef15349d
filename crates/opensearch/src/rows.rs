//! The large index. A row is one piece of a document, or one page or bundle of a segment, and
//! never changes.
//!
//! | Field | In | Holds |
//! |---|---|---|
//! | `id`, `owner` | all | the document or segment, and the writer that added it |
//! | `place` | all | the id and the number of the piece, by which answers are paged |
//! | `pieces` | the last of an id | how many rows the id has, by which a loss is noticed |
//! | `header`, `contents`, `facts` | pieces | see [`crate::parts`] |
//! | `trigrams`, `word`, `bit` | first pieces | see [`crate::plans`] |
//! | `page`, `stems`, `first`, `last` | pages | see [`crate::pages`] |
//! | `bundle`, `block` | bundles | see [`crate::bundles`] |
//!
//! Bytes are doc values and there is no `_source`: they are packed already, and a header is then
//! read without the contents beside it.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use roaring::RoaringBitmap;
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_store::{Error, Result};
use ureq::http::Method;

use crate::client::{Answer, Client, Fault, fault};
use crate::root::bitmap_text;

pub const PIECE_BITS: u32 = 24;

/// How many rows one request deletes, so that it ends well within the client's timeout.
const DELETED_AT_ONCE: u32 = 20_000;

#[derive(Clone)]
pub struct Rows {
    pub client: Arc<Client>,
    pub index: String,
}

#[derive(Deserialize)]
pub struct Row {
    sort: [u64; 1],
    #[serde(default)]
    fields: HashMap<String, [Value; 1]>,
}

#[derive(Deserialize)]
struct Found {
    timed_out: bool,
    _shards: Shards,
    hits: Hits,
    #[serde(default)]
    aggregations: Value,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Row>,
}

#[derive(Deserialize)]
struct Shards {
    total: u32,
    successful: u32,
}

impl Row {
    pub fn id(&self) -> u32 {
        (self.sort[0] >> PIECE_BITS) as u32
    }

    pub fn pieces(&self) -> Option<u64> {
        self.fields.get("pieces")?[0].as_u64()
    }

    /// Appends the bytes of a field, if the row has it.
    pub fn append(&self, field: &str, bytes: &mut Vec<u8>) -> Result<()> {
        let text = self.fields.get(field).and_then(|[value]| value.as_str()).unwrap_or_default();
        let decoded = BASE64_STANDARD_NO_PAD.decode_vec(text.trim_end_matches('='), bytes);
        decoded.map_err(|_| Error::damaged(format!("row {}", self.sort[0])))
    }
}

/// A query for the rows of some ids.
pub fn among(ids: &RoaringBitmap) -> Value {
    match ids.is_empty() {
        true => json!({"match_none": {}}),
        false => json!({"terms": {"id": [bitmap_text(ids)], "value_type": "bitmap"}}),
    }
}

pub fn all_of(queries: impl IntoIterator<Item = Value>) -> Value {
    json!({"bool": {"filter": Value::from_iter(queries)}})
}

/// Four characters for a number of up to 24 bits, or six for any.
pub fn push_token(tokens: &mut String, number: u32) {
    let bytes = number.to_be_bytes();
    BASE64_STANDARD_NO_PAD.encode_string(&bytes[usize::from(bytes[0] == 0)..], tokens);
}

pub fn token(number: u32) -> String {
    let mut token = String::new();
    push_token(&mut token, number);
    token
}

impl Rows {
    pub fn new(client: Arc<Client>, identity: &str) -> Rows {
        Rows { index: format!("{}.{identity}", client.address.name), client }
    }

    /// The numbers of shards and replicas are left to the cluster's templates.
    pub fn create(&self) -> Result<()> {
        let value = |kind| json!({"type": kind, "index": false});
        let bytes = json!({"type": "binary", "doc_values": true});
        let tokens = json!({"type": "text", "analyzer": "whitespace", "index_options": "docs", "norms": false});
        let definition = json!({
            // Replicas that copy segments would lag behind a refresh.
            "settings": {"replication.type": "DOCUMENT", "refresh_interval": "60s"},
            "mappings": {
                "dynamic": "strict",
                "_source": {"enabled": false},
                "properties": {
                    "id": {"type": "integer"}, "owner": {"type": "integer"},
                    "place": value("long"), "pieces": value("integer"),
                    "header": bytes, "contents": bytes, "facts": bytes,
                    "trigrams": tokens, "word": value("integer"), "bit": value("long"),
                    "page": bytes, "stems": tokens,
                    "first": value("keyword"), "last": value("keyword"),
                    "bundle": bytes, "block": {"type": "integer"},
                },
            },
        });
        self.client.create_index(&self.index, &definition)
    }

    fn post(&self, endpoint: &str, body: &str) -> Result<Answer, Fault> {
        self.client.send(Method::POST, &format!("{}/{endpoint}", self.index), body)
    }

    fn search(&self, mut request: Value) -> Result<Found> {
        request["track_total_hits"] = false.into();
        request["stored_fields"] = "_none_".into();
        let body = request.to_string();
        self.client.reading(|| {
            let found: Found =
                self.post("_search?allow_partial_search_results=false", &body)?.parse()?;
            let Shards { total, successful } = found._shards;
            match (found.timed_out, successful < total) {
                (false, false) => Ok(found),
                (true, _) => Err(Fault::Transient("the cluster cut a search short".into())),
                _ => Err(Fault::Transient(format!("only {successful} of {total} shards answered"))),
            }
        })
    }

    /// Visits rows by id and piece, asking for `step` at a time.
    pub fn scan(
        &self,
        query: &Value,
        fields: &[&str],
        step: usize,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut request =
            json!({"query": query, "docvalue_fields": fields, "size": step, "sort": ["place"]});
        loop {
            let rows = self.search(request.clone())?.hits.hits;
            for row in &rows {
                if visit(row)?.is_break() {
                    return Ok(());
                }
            }
            match rows.get(step - 1) {
                Some(last) => request["search_after"] = json!(last.sort),
                None => return Ok(()),
            }
        }
    }

    pub fn aggregate(&self, query: &Value, aggregations: &Value) -> Result<Value> {
        Ok(self.search(json!({"query": query, "size": 0, "aggs": aggregations}))?.aggregations)
    }

    pub fn count(&self, query: &Value) -> Result<u64> {
        let found = self.aggregate(query, &json!({"rows": {"value_count": {"field": "place"}}}))?;
        found["rows"]["value"].as_u64().ok_or_else(|| self.client.error("a count has no value"))
    }

    /// Whether a search finds every row of some ids.
    pub fn has_all_rows(&self, ids: &RoaringBitmap) -> Result<bool> {
        let counts = json!({
            "rows": {"value_count": {"field": "place"}},
            "pieces": {"stats": {"field": "pieces"}},
        });
        let found = self.aggregate(&among(ids), &counts)?;
        let has_all_pieces = found["pieces"]["sum"].as_f64() == found["rows"]["value"].as_f64();
        Ok(found["pieces"]["count"] == ids.len() && has_all_pieces)
    }

    /// Makes all rows so far searchable on every copy of their shards.
    pub fn refresh(&self) -> Result<()> {
        self.client.writing(|| {
            let answer: Value = self.post("_refresh", "")?.parse()?;
            match answer["_shards"]["failed"] == 0 {
                true => Ok(()),
                false => Err(fault(503, &answer["_shards"]["failures"][0]["reason"])),
            }
        })
    }

    pub fn delete(&self, query: &Value) -> Result<()> {
        let body = json!({"query": query, "max_docs": DELETED_AT_ONCE}).to_string();
        let endpoint = "_delete_by_query?conflicts=proceed&refresh=true";
        loop {
            let answer: Value = self.client.writing(|| self.post(endpoint, &body)?.parse())?;
            if answer["deleted"].as_u64().unwrap_or_default() < DELETED_AT_ONCE.into() {
                return Ok(());
            }
        }
    }

    /// Of one copy.
    pub fn size(&self) -> Result<u64> {
        let path = format!("{}/_stats/store", self.index);
        let stats: Value =
            self.client.reading(|| self.client.send(Method::GET, &path, "")?.parse())?;
        let size = stats["_all"]["primaries"]["store"]["size_in_bytes"].as_u64();
        size.ok_or_else(|| self.client.error("no shard tells its size; see _cluster/health"))
    }
}
