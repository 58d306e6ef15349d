//! Says which key of the file is wrong, and on which line.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreadable(String),
    #[error("{}:{line}: {key}{}{problem}", path.display(), if key.is_empty() { "" } else { ": " })]
    Wrong { path: PathBuf, line: usize, key: String, problem: String },
}

/// The names of tables, and the numbers of elements, that lead to a value.
#[derive(Clone, Default, PartialEq)]
pub struct Key(Vec<String>);

pub struct Problem(Key, String);

pub type Checked<T = ()> = Result<T, Problem>;

impl Key {
    pub fn at(&self, step: impl ToString) -> Key {
        Key([&self.0[..], &[step.to_string()]].concat())
    }

    pub fn check<T>(&self, result: Result<T, impl Display>) -> Checked<T> {
        result.map_err(|error| Problem(self.clone(), error.to_string()))
    }

    pub fn ensure(&self, holds: bool, problem: impl Display) -> Checked {
        self.check(if holds { Ok(()) } else { Err(problem) })
    }
}

/// Where a value is written. The name leaves out the numbers of elements, which the line tells.
struct KeyLocation {
    key: Key,
    name: String,
    spans: [Range<usize>; 2],
}

/// Outer values come before those in them.
fn places(text: &str) -> Vec<KeyLocation> {
    fn visit(place: KeyLocation, value: &Spanned<DeValue>, places: &mut Vec<KeyLocation>) {
        let (key, name) = (place.key.clone(), place.name.clone());
        places.push(place);
        if let Some(table) = value.get_ref().as_table() {
            visit_table(&key, &format!("{name}."), table, places);
        }
        let elements = value.get_ref().as_array().into_iter().flat_map(|array| array.iter());
        for (number, element) in elements.enumerate() {
            let spans = [element.span(), element.span()];
            visit(KeyLocation { key: key.at(number), name: name.clone(), spans }, element, places);
        }
    }
    fn visit_table(key: &Key, prefix: &str, table: &DeTable, places: &mut Vec<KeyLocation>) {
        for (name, value) in table {
            let (spans, name) = ([name.span(), value.span()], name.get_ref());
            visit(
                KeyLocation { key: key.at(name), name: format!("{prefix}{name}"), spans },
                value,
                places,
            );
        }
    }
    let mut places = Vec::new();
    visit_table(&Key::default(), "", DeTable::parse_recoverable(text).0.get_ref(), &mut places);
    places
}

fn wrong(path: &Path, text: &str, offset: usize, key: String, problem: String) -> Error {
    let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    Error::Wrong { path: path.to_owned(), line, key, problem }
}

impl Problem {
    pub fn locate(self, path: &Path, text: &str) -> Error {
        let Problem(key, problem) = self;
        let place = places(text).into_iter().rfind(|place| key.0.starts_with(&place.key.0));
        let (offset, name) = place.map(|it| (it.spans[0].start, it.name)).unwrap_or_default();
        wrong(path, text, offset, name, problem)
    }
}

impl Error {
    /// The line itself is not quoted, since it may hold the password of a URL.
    pub(crate) fn of_toml(path: &Path, text: &str, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let holds = |place: &KeyLocation| {
            let [name, value] = &place.spans;
            name.contains(&span.start) || (value.start..=value.end).contains(&span.start)
        };
        // A key that is given twice is in no table.
        let repeated = || text.get(span.clone()).filter(|_| error.message().contains("duplicate"));
        let name = places(text).into_iter().rfind(holds).map(|place| place.name);
        let name = name.or_else(|| repeated().map(Into::into)).unwrap_or_default();
        wrong(path, text, span.start, name, error.message().to_owned())
    }
}
