//! The small languages inside a rule file: names with placeholders, globs and line patterns.
//!
//! Each is checked as it is read, so that the error points at its line.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde::Deserialize;
use symtrail_facts::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    None,
    Upper,
    Lower,
    /// Underscores become dots.
    Dots,
}

/// `{variable}` or `{variable:filter}`.
#[derive(Clone, Debug)]
pub struct Placeholder {
    pub variable: Name,
    pub filter: Filter,
}

/// Text with any number of placeholders.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    /// Each placeholder, with the text before it.
    pub parts: Vec<(Name, Placeholder)>,
    pub end: Name,
}

/// Text around exactly one placeholder, so that a name can be read back.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    before: Name,
    pub placeholder: Placeholder,
    after: Name,
}

/// Each glob is compiled when it is first tried, since a short command tries few of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Paths(Vec<(Glob, OnceLock<GlobMatcher>)>);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct LinePattern {
    written: String,
    regex: Regex,
}

impl Filter {
    pub fn apply(self, value: &str) -> Name {
        match self {
            Filter::None => value.into(),
            Filter::Upper => value.to_ascii_uppercase().into(),
            Filter::Lower => value.to_ascii_lowercase().into(),
            Filter::Dots => value.replace('_', ".").into(),
        }
    }

    /// The values that the filter may have turned into this text.
    fn originals(self, text: &str) -> Vec<Name> {
        let mut originals: Vec<Name> = match self {
            Filter::None => return vec![text.into()],
            Filter::Upper => vec![Filter::Lower.apply(text), text.into()],
            Filter::Lower => vec![Filter::Upper.apply(text), text.into()],
            Filter::Dots => vec![text.replace('.', "_").into()],
        };
        originals.dedup();
        originals.retain(|original| self.apply(original) == text);
        originals
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Template, String> {
        let (mut parts, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, opened)) = rest.split_once('{') {
            let (inside, after) =
                opened.split_once('}').ok_or_else(|| format!("`{text}` lacks a closing `}}`"))?;
            let (variable, filter) = match inside.split_once(':') {
                None => (inside, Filter::None),
                Some((variable, "upper")) => (variable, Filter::Upper),
                Some((variable, "lower")) => (variable, Filter::Lower),
                Some((variable, "dots")) => (variable, Filter::Dots),
                Some((_, other)) => {
                    return Err(format!("unknown filter `{other}`; use upper, lower or dots"));
                }
            };
            let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
            if variable.is_empty() || !variable.bytes().all(is_name) {
                return Err(format!("`{{{inside}}}` is no placeholder; write one like `{{name}}`"));
            }
            parts.push((before.into(), Placeholder { variable: variable.into(), filter }));
            rest = after;
        }
        Ok(Template { parts, end: rest.into() })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Pattern, String> {
        let template = Template::try_from(text.clone())?;
        match <[_; 1]>::try_from(template.parts) {
            Ok([(before, placeholder)]) => Ok(Pattern { before, placeholder, after: template.end }),
            Err(_) => Err(format!("`{text}` needs exactly one placeholder, such as `{{name}}`")),
        }
    }
}

impl Pattern {
    /// Whether it is a placeholder and nothing else.
    pub fn is_bare(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    pub fn write(&self, value: &str) -> Name {
        self.before.clone() + &self.placeholder.filter.apply(value) + &self.after
    }

    /// The values for which the pattern writes this name.
    pub fn read(&self, name: &str) -> Vec<Name> {
        let inside =
            name.strip_prefix(&*self.before).and_then(|rest| rest.strip_suffix(&*self.after));
        let inside = inside.filter(|inside| !inside.is_empty());
        inside.map_or_else(Vec::new, |inside| self.placeholder.filter.originals(inside))
    }
}

impl TryFrom<Vec<String>> for Paths {
    type Error = String;

    /// A glob may start in any directory, so rules hold wherever a tree's root is put.
    fn try_from(globs: Vec<String>) -> Result<Paths, String> {
        /// A glob of this size always compiles.
        const MAX_BYTES: usize = 1024;
        let parse = |glob: &String| {
            if glob.len() > MAX_BYTES {
                return Err(format!("a glob has at most {MAX_BYTES} bytes"));
            }
            let anchored =
                glob.strip_prefix('/').map_or_else(|| format!("**/{glob}"), String::from);
            let glob = GlobBuilder::new(&anchored).literal_separator(true).build();
            Ok((glob.map_err(|error| error.to_string())?, OnceLock::new()))
        };
        globs.iter().map(parse).collect::<Result<_, _>>().map(Paths)
    }
}

impl Paths {
    pub fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|(glob, it)| it.get_or_init(|| glob.compile_matcher()).is_match(path))
    }
}

impl TryFrom<String> for LinePattern {
    type Error = String;

    fn try_from(written: String) -> Result<LinePattern, String> {
        // Unicode classes and a full automaton would be slow to compile for each command.
        let regex = Regex::builder()
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .configure(Regex::config().dfa(false).utf8_empty(false))
            .build(&written)
            .map_err(|error| error.syntax_error().map_or(error.to_string(), ToString::to_string))?;
        Ok(LinePattern { written, regex })
    }
}

impl LinePattern {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    pub fn matches(&self, line: &str) -> bool {
        self.regex.is_match(line)
    }
}
