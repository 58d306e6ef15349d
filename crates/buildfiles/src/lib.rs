//! Reads what Make, CMake and Kconfig files say must hold for a source file to be built.
//!
//! Nothing is run, so only what the files spell out is found. A condition that depends on anything
//! else has no truth value, and is never taken for true or false.

pub mod cmake;
mod configuration;
pub mod kconfig;
pub mod make;

pub use configuration::Configuration;

/// A line of a build file that must hold, or be reached, for a file to be built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub path: String,
    /// From 1.
    pub line: u32,
    /// What must hold, as its file writes it. Empty for a line that holds in every build.
    pub condition: String,
    /// None if the configuration does not settle it.
    pub holds: Option<bool>,
}

/// One way in which a file gets built, outermost first. All of it must hold.
pub type Route = Vec<Requirement>;

/// Gives the text of the file at a path of the project, if there is one.
pub type Files<'a> = &'a dyn Fn(&str) -> Option<std::sync::Arc<str>>;

/// False if any is, else unknown if any is.
pub fn all(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let truths: Vec<_> = truths.into_iter().collect();
    if truths.contains(&Some(false)) {
        Some(false)
    } else {
        (!truths.contains(&None)).then_some(true)
    }
}

/// True if any is, else unknown if any is.
pub fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    all(truths.into_iter().map(|it| it.map(|it| !it))).map(|it| !it)
}

/// The directories around a path, innermost first and ending with the root, each with the rest of
/// the path.
fn around(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = path.trim_end_matches('/').rmatch_indices('/');
    inner.map(|(at, _)| (&path[..at], &path[at + 1..])).chain([("", path)])
}

fn joined(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}
