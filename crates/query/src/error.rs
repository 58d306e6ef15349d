//! Why a query was refused.

use std::fmt;
use std::ops::Range;

/// Its `Display` shows the query with the place marked below it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct QueryError {
    /// The text of the box that holds the fault.
    pub query: String,
    /// Bytes of `query`.
    pub place: Range<usize>,
    pub problem: String,
    pub fix: String,
}

/// How many characters of the query are shown on each side of the place.
const SHOWN: usize = 40;

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let column = self.query[..self.place.start].chars().count();
        let skipped = column.saturating_sub(SHOWN);
        let width = self.query[self.place.clone()].chars().count().clamp(1, SHOWN);
        let excerpt: String =
            self.query.chars().skip(skipped).take(3 * SHOWN).map(printable).collect();
        let problem: String = self.problem.chars().map(printable).collect();
        writeln!(f, "{problem}, at column {} of the query", column + 1)?;
        writeln!(f, "  {excerpt}")?;
        writeln!(f, "  {}{}", " ".repeat(column - skipped), "^".repeat(width))?;
        f.write_str(&self.fix)
    }
}
