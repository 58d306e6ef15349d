//! The `match` command, which finds code by its shape.

use anyhow::{Context as _, Result};
use clap::Args;
use symtrail_engine::shape;

use crate::context::{Context, Outcome};

/// Find code by its shape
///
/// The pattern is code. $X stands for one expression, name or type, the same wherever it recurs;
/// $_ for any one; $$$ and $$$XS for any number. Spacing and comments never count.
///
/// Example: symtrail match '$P = realloc($P, $N)' --lang c
#[derive(Args)]
pub struct Match {
    /// Put it in single quotes, so that the shell leaves its variables alone
    #[arg(allow_hyphen_values = true)]
    pattern: String,
    /// Only these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The pattern's language [default: each in which it parses]
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<String>,
    /// Keep the matches where $X has this type, or with `pointer` any pointer; it may be repeated
    #[arg(long = "type", value_name = "X=TYPE", value_parser = constraint)]
    types: Vec<(String, String)>,
    /// Keep the matches where $X names this symbol; it may be repeated
    #[arg(long, value_name = "X=TARGET", value_parser = constraint)]
    is: Vec<(String, String)>,
}

fn constraint(text: &str) -> Result<(String, String)> {
    let (variable, value) = text.split_once('=').context("write a variable, `=` and a value")?;
    Ok((variable.trim().to_owned(), value.trim().to_owned()))
}

impl Match {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let question = shape::Match {
            pattern: self.pattern,
            paths: context.resolve_paths(self.paths)?,
            lang: self.lang,
            types: self.types.into_iter().collect(),
            is: self.is.into_iter().collect(),
            page: context.page(),
        };
        context.answer(&question, |output, found| {
            let (record, is_one_line) = (&found.record, found.end_line == found.record.line);
            let end = if is_one_line { found.end_column as usize - 1 } else { usize::MAX };
            let remarks = Vec::from_iter(found.guess.then(|| "guess".to_owned()));
            output.marked_record(
                record,
                std::slice::from_ref(&(record.column as usize - 1..end)),
                &remarks,
            )
        })
    }
}
