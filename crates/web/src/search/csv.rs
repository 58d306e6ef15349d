//! Results as CSV, for a spreadsheet.

use std::borrow::Cow;
use std::ops::ControlFlow;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use symtrail_engine::{Coverage, Error, Record, Result, Summary};

/// The whole table is in memory until it is sent.
const MAX_BYTES: usize = 64 << 20;
/// Excel holds no more in a cell.
const LONGEST_CELL: usize = 32_000;

pub struct Table(csv::Writer<Vec<u8>>);

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(text: &str) -> Cow<'_, str> {
    let text = &text[..text.floor_char_boundary(LONGEST_CELL)];
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

impl Table {
    pub fn new() -> Table {
        // Without a byte-order mark, Excel reads UTF-8 as Latin-1.
        let mut table = Table(csv::Writer::from_writer("\u{feff}".into()));
        table.write(["project", "revision", "path", "line", "column", "function", "text"]);
        table
    }

    fn write(&mut self, cells: [&str; 7]) {
        let cells = cells.map(as_text);
        self.0
            .write_record(cells.iter().map(|it| it.as_bytes()))
            .expect("memory takes every write");
    }

    /// A record with the line 0 stands for a whole file. Breaks when the table is full.
    pub fn push(&mut self, record: &Record) -> ControlFlow<()> {
        let number = |it: u32| if record.line == 0 { String::new() } else { it.to_string() };
        let [rev, scope, text] =
            [&record.rev, &record.scope, &record.text].map(|it| it.as_deref().unwrap_or_default());
        self.write([
            &record.project,
            rev,
            &record.path,
            &number(record.line),
            &number(record.column),
            scope,
            text,
        ]);
        if self.0.get_ref().len() < MAX_BYTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    /// A table that is cut says so in its last row.
    pub fn finish(mut self, summary: &Summary) -> Result<Response> {
        if summary.coverage != Coverage::Complete {
            self.write([
                "",
                "",
                "",
                "",
                "",
                "",
                "This list is incomplete. Narrow the search for the rest.",
            ]);
        }
        let headers = [
            (CONTENT_TYPE, "text/csv; charset=utf-8"),
            (CONTENT_DISPOSITION, "attachment; filename=\"results.csv\""),
        ];
        let bytes = self.0.into_inner().map_err(|error| Error::Output(error.into_error()))?;
        Ok((headers, bytes).into_response())
    }
}
