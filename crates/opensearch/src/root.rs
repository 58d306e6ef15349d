//! The record that says what is published.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use roaring::{MultiOps, RoaringBitmap};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use symtrail_store::{Catalogue, Error, Result, root_header};

use crate::records::{Records, stamp};
use crate::rows::Rows;

/// The version of the records, of rows, and of the headers and contents in them.
const FORMAT: u32 = 1;
const KEY: &str = "root";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Root {
    format: u32,
    pub identity: String,
    /// New with each write.
    stamp: String,
    pub catalogue: Catalogue,
    /// By project. None is ever removed, since its stamp is what stops a writer that was given up.
    pub holdings: BTreeMap<String, Holding>,
}

/// The rows of one project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Holding {
    /// What its rows and its lease are marked with.
    pub owner: u32,
    /// New with each change to this project.
    stamp: String,
    pub segments: Vec<Arc<Segment>>,
    pub retired: Vec<Retired>,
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
pub struct Retired {
    pub since: SystemTime,
    #[serde(with = "bitmap")]
    pub ids: RoaringBitmap,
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
            _ => serde_json::from_value(record).map_err(|_| records.foreign()),
        }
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

    /// Gives a project a holding unless it has one, and returns its owner.
    pub fn register(&self, records: &Records, project: &str) -> Result<u32> {
        if let Some(holding) = self.holdings.get(project) {
            return Ok(holding.owner);
        }
        let holding = Holding { owner: records.reserve(1)?, ..Holding::default() };
        let root = self.update(records, |newest| {
            newest.holdings.entry(project.to_owned()).or_insert_with(|| holding.clone());
            Ok(())
        })?;
        Ok(root.holdings[project].owner)
    }

    /// Puts what this root says of one project into the newest root, and returns that. It fails if
    /// another has done so for the project since this root was read.
    pub fn commit(&self, records: &Records, project: &str) -> Result<Root> {
        let old = &self.holdings[project];
        let new = Holding { stamp: stamp(), ..old.clone() };
        self.update(records, |newest| {
            let replaced = newest.holdings.insert(project.to_owned(), new.clone());
            if !replaced.is_some_and(|it| it.stamp == old.stamp || it.stamp == new.stamp) {
                return Err(records.0.error(format!(
                    "another indexer has changed {project} meanwhile, so this change is dropped"
                )));
            }
            match self.catalogue.projects.get(project) {
                Some(entry) => newest.catalogue.projects.insert(project.into(), entry.clone()),
                None => newest.catalogue.projects.remove(project),
            };
            Ok(())
        })
    }

    fn update(&self, records: &Records, edit: impl Fn(&mut Root) -> Result<()>) -> Result<Root> {
        let mut root = Root::default();
        records.update(KEY, |record| {
            root = Root::parse(records, record)?;
            if root.identity != self.identity {
                return Err(records.0.error("the index was deleted and made anew meanwhile"));
            }
            edit(&mut root)?;
            root.stamp = stamp();
            Ok(Some(json!(root)))
        })?;
        Ok(root)
    }

    pub fn segments(&self) -> impl Iterator<Item = &Arc<Segment>> {
        self.holdings.values().flat_map(|holding| &holding.segments)
    }
}

impl Holding {
    /// The ids whose rows must stay.
    pub fn ids(&self) -> RoaringBitmap {
        ids_of(&self.segments) | self.retired.iter().map(|retired| &retired.ids).union()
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

impl Retired {
    pub fn has_expired(&self, grace: Duration) -> bool {
        self.since.elapsed().is_ok_and(|age| age >= grace)
    }
}

/// Those of some segments and of their documents.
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
