//! The tables of projects that a root names. Each is a record that never changes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use symtrail_store::{Error, Projects, Result, Table, TableEntry};

use crate::records::Records;
use crate::root::Root;

/// Reads the tables of a root that `earlier` does not have.
pub fn projects(records: &Records, root: &Root, earlier: Option<&Projects>) -> Result<Projects> {
    root.catalogue.open(earlier, |entry: &TableEntry| {
        let record = records.get(&entry.name, "")?.unwrap_or_default();
        let bytes = record["bytes"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let table = bytes.and_then(|bytes| Table::decode(entry, &bytes));
        table.ok_or_else(|| Error::damaged(format!("the record {}", entry.name)))
    })
}

pub fn write(records: &Records, table: &Table) -> Result<()> {
    let record = json!({"bytes": BASE64_STANDARD.encode(table.bytes())});
    records.insert_if_absent(&table.entry.name, &record)
}
