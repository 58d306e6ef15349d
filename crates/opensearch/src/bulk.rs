//! Sends rows in bulk, and sends again those that a busy cluster turns away.

use std::fmt::{Display, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use symtrail_store::Result;
use ureq::http::Method;

use crate::client::{Fault, fault};
use crate::rows::{PIECE_BITS, Rows, push_token};

/// Far below the cluster's limit of 100 MB, and the 10 MB of small hosted ones.
const REQUEST_BYTES: usize = 4 << 20;

pub struct Bulk<'a> {
    rows: &'a Rows,
    owner: u32,
    /// Two lines for each row.
    body: String,
}

/// The open JSON object of a row. It is written by hand, as no value needs escapes, and most of
/// the time of indexing would go into looking for them.
pub struct Fields<'a>(&'a mut String);

#[derive(Deserialize)]
struct Outcomes {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    #[serde(default)]
    error: Value,
}

impl<'a> Bulk<'a> {
    pub fn new(rows: &'a Rows, owner: u32) -> Bulk<'a> {
        Bulk { rows, owner, body: String::new() }
    }

    /// Adds one of the rows of an id.
    pub fn add(
        &mut self,
        id: u32,
        (piece, pieces): (usize, usize),
        fill: impl FnOnce(&mut Fields),
    ) -> Result<()> {
        let place = u64::from(id) << PIECE_BITS | piece as u64;
        // With a name of its own, a row that arrives twice is stored once.
        write!(self.body, "{{\"index\":{{\"_id\":\"{place}\"}}}}\n{{\"place\":{place}").ok();
        let mut fields = Fields(&mut self.body);
        fields.number("id", id);
        fields.number("owner", self.owner);
        if piece + 1 == pieces {
            fields.number("pieces", pieces);
        }
        fill(&mut fields);
        self.body.push_str("}\n");
        if self.body.len() >= REQUEST_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.body.is_empty() {
            return Ok(());
        }
        let Rows { client, index } = self.rows;
        let path = format!("{index}/_bulk?filter_path=items.*.status,items.*.error");
        client.writing(|| {
            let Outcomes { items } = client.send(Method::POST, &path, &self.body)?.parse()?;
            let lines: Vec<&str> = self.body.split_inclusive('\n').collect();
            if items.len() * 2 != lines.len() {
                return Err(Fault::Permanent("the cluster did not account for every row".into()));
            }
            let (mut again, mut outcome) = (String::new(), Ok(()));
            for (Item { index: Outcome { status, error } }, row) in
                items.iter().zip(lines.chunks(2))
            {
                if *status >= 300 {
                    again.extend(row.iter().copied());
                    outcome = match fault(*status, error) {
                        transient @ Fault::Transient(_) => Err(transient),
                        permanent => return Err(permanent),
                    };
                }
            }
            self.body = again;
            outcome
        })
    }
}

impl Fields<'_> {
    pub fn number(&mut self, name: &str, value: impl Display) {
        write!(self.0, ",\"{name}\":{value}").ok();
    }

    /// What `write` appends must need no escapes.
    pub fn text(&mut self, name: &str, write: impl FnOnce(&mut String)) {
        write!(self.0, ",\"{name}\":\"").ok();
        write(self.0);
        self.0.push('"');
    }

    pub fn bytes(&mut self, name: &str, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.text(name, |text| BASE64_STANDARD.encode_string(bytes, text));
        }
    }

    pub fn tokens(&mut self, name: &str, numbers: &[u32]) {
        self.text(name, |text| {
            for &number in numbers {
                push_token(text, number);
                text.push(' ');
            }
        });
    }
}
