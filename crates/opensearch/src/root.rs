//! The record that says what is published.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use roaring::{MultiOps, RoaringBitmap};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use symtrail_store::{Error, Result, StoredProjects, root_header};

use crate::records::{Records, stamp};
use crate::rows::Rows;

/// The version of the records, of rows, and of the headers and contents in them.
const FORMAT: u32 = 2;
const KEY: &str = "root";

/// Ids that are retired within this share of the grace share an entry, which keeps the root small.
const RETIRED_ENTRIES: u32 = 12;

/// A writer that has run for this many times the grace no longer delays the deletion of rows.
const MAX_WRITER_GRACES: u32 = 24;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Root {
    format: u32,
    pub identity: String,
    /// New with each write.
    stamp: String,
    pub catalogue: StoredProjects,
    /// Those of all projects.
    #[serde(default)]
    pub segments: Vec<Arc<Segment>>,
    /// The oldest comes first.
    #[serde(default)]
    retired: Vec<Retired>,
    /// Those who may have rows that are not published, by the `owner` in those rows. A writer can
    /// publish only while it is listed here, so taking it off the list makes its rows safe to delete.
    #[serde(default)]
    pub writers: BTreeMap<u32, Registration>,
    /// About how many bytes of documents projects have let go of since a sweep last looked.
    #[serde(default)]
    pub released_bytes: u64,
    /// Format 1 had segments for each project. They are moved to the fields above as it is read, so
    /// the first write to the root is the whole migration.
    #[serde(default, skip_serializing)]
    holdings: BTreeMap<String, ProjectRows>,
}

#[derive(Clone, Deserialize)]
struct ProjectRows {
    segments: Vec<Arc<Segment>>,
    retired: Vec<Retired>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    /// The key of the lease that the writer holds.
    pub lease: String,
    pub since: SystemTime,
}

/// Documents that were inverted together.
#[derive(Default, Serialize, Deserialize)]
pub struct Segment {
    /// That of its pages and bundles, which no document has.
    pub id: u32,
    #[serde(with = "bitmap")]
    pub documents: RoaringBitmap,
    /// Of its pages and its documents' parts.
    pub bytes: u64,
    #[serde(skip)]
    by_ordinal: OnceLock<Vec<u32>>,
}

/// Segments and documents that only readers of an earlier root need.
#[derive(Clone, Serialize, Deserialize)]
struct Retired {
    since: SystemTime,
    #[serde(with = "bitmap")]
    ids: RoaringBitmap,
}

impl Root {
    pub fn get(records: &Records) -> Result<Root> {
        Root::parse(records, records.get(KEY, "")?)
    }

    fn parse(records: &Records, record: Option<Value>) -> Result<Root> {
        let record = record.ok_or_else(|| records.missing())?;
        match record["format"].as_u64().map(|format| format as u32) {
            Some(found) if found > FORMAT => {
                let location = records.0.address.url.clone();
                Err(Error::Newer { location, found, supported: FORMAT })
            }
            _ => serde_json::from_value(record).map(Root::migrated).map_err(|_| records.foreign()),
        }
    }

    fn migrated(mut self) -> Root {
        for ProjectRows { segments, retired } in std::mem::take(&mut self.holdings).into_values() {
            self.segments.extend(segments);
            self.retired.extend(retired);
        }
        self.retired.sort_by_key(|retired| retired.since);
        self
    }

    /// Each step can be repeated, by this process or another, and the root comes last.
    pub fn create(records: &Records) -> Result<Root> {
        let identity = records.create()?;
        Rows::new(records.0.clone(), &identity).create()?;
        records.insert_if_absent("ids", &json!({"next": 0}))?;
        let root = Root { format: FORMAT, identity, stamp: stamp(), ..Root::default() };
        records.insert_if_absent(KEY, &json!(root))?;
        Root::get(records)
    }

    pub fn is_newest(&self, records: &Records) -> Result<bool> {
        let newest = records.get(KEY, "?_source_includes=stamp")?;
        Ok(newest.is_some_and(|newest| newest["stamp"] == self.stamp))
    }

    /// Changes the newest root, if `edit` returns true, and returns that root. `edit` is called
    /// again if another process was quicker or an answer was lost, so it may meet its own work.
    pub fn update(
        &self,
        records: &Records,
        mut edit: impl FnMut(&mut Root) -> Result<bool>,
    ) -> Result<Root> {
        let mut root = Root::default();
        records.update(KEY, |record| {
            root = Root::parse(records, record)?;
            if root.identity != self.identity {
                return Err(records.0.error("the index was deleted and made anew meanwhile"));
            }
            Ok(edit(&mut root)?.then(|| {
                (root.format, root.stamp) = (FORMAT, stamp());
                json!(root)
            }))
        })?;
        Ok(root)
    }

    /// Returns the ids whose rows must stay.
    pub fn ids(&self) -> RoaringBitmap {
        ids_of(&self.segments) | self.retired.iter().map(|retired| &retired.ids).union()
    }

    pub fn retire(&mut self, ids: RoaringBitmap, grace: Duration) {
        // An entry is dated ahead, so all that joins it until then gets the whole grace.
        let now = SystemTime::now();
        match self.retired.last_mut().filter(|last| last.since > now) {
            Some(last) => last.ids |= ids,
            None => self.retired.push(Retired { since: now + grace / RETIRED_ENTRIES, ids }),
        }
    }

    /// Forgets the ids that neither a reader nor a running writer can need any longer. Returns
    /// whether there were any.
    pub fn expire(&mut self, grace: Duration) -> bool {
        let is_over = |since: SystemTime, time| since.elapsed().is_ok_and(|age| age >= time);
        let starts = self.writers.values().map(|writer| writer.since);
        let oldest = starts.filter(|&since| !is_over(since, grace * MAX_WRITER_GRACES)).min();
        let before = self.retired.len();
        self.retired
            .retain(|it| !is_over(it.since, grace) || oldest.is_some_and(|at| at <= it.since));
        self.retired.len() < before
    }
}

impl Segment {
    pub fn new(id: u32, documents: RoaringBitmap, bytes: u64) -> Segment {
        Segment { id, documents, bytes, by_ordinal: OnceLock::new() }
    }

    pub fn document(&self, ordinal: usize) -> Option<u32> {
        self.by_ordinal.get_or_init(|| self.documents.iter().collect()).get(ordinal).copied()
    }

    pub fn damaged(&self) -> Error {
        Error::damaged(format!("segment {}", self.id))
    }
}

/// Returns the ids of some segments and of their documents.
pub fn ids_of(segments: &[Arc<Segment>]) -> RoaringBitmap {
    let mut ids = segments.iter().map(|segment| &segment.documents).union();
    ids.extend(segments.iter().map(|segment| segment.id));
    ids
}

/// Roaring's portable form in Base64, which the cluster reads too.
pub fn bitmap_text(ids: &RoaringBitmap) -> String {
    BASE64_STANDARD.encode(root_header(ids))
}

mod bitmap {
    use serde::de::Error;
    use serde::{Deserializer, Serializer};

    use super::{BASE64_STANDARD, Deserialize, Engine, RoaringBitmap, bitmap_text};

    pub fn serialize<S: Serializer>(ids: &RoaringBitmap, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&bitmap_text(ids))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<RoaringBitmap, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(from)?).map_err(Error::custom)?;
        RoaringBitmap::deserialize_from(&bytes[..]).map_err(Error::custom)
    }
}
