//! The format of a rule file, which docs/naming-rules.md describes. Every error names its line.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, de};
use symtrail_facts::{Conventions, Kind, Language, Name};
use toml::Spanned;

use crate::pattern::{LinePattern, Paths, Pattern, Template};
use crate::vectors::Scheme;

#[derive(Debug, thiserror::Error)]
#[error("{path}:{line}: {problem}")]
pub struct RuleError {
    pub path: String,
    pub line: usize,
    pub problem: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleSet {
    pub name: Name,
    /// The ends of paths, one of which a tree must hold. With none, the set is always on.
    #[serde(default)]
    pub when: Vec<Name>,
    #[serde(default)]
    pub build: Conventions,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Arc<Rule>>,
    #[serde(default, rename = "stage")]
    pub stages: Vec<Stage>,
    #[serde(default, rename = "guess")]
    pub guesses: Vec<Guess>,
}

/// Says that definitions of one shape have other spellings.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What such a thing is called, such as "intrinsic". Several rules may share a name.
    pub name: Name,
    pub(crate) definition: Shape,
    #[serde(default)]
    pub(crate) values: Vec<Spanned<Value>>,
    pub(crate) spellings: Vec<Arc<Form>>,
    /// The rules whose names a trail follows when it meets them in this thing's `case` arms.
    #[serde(default)]
    pub follow: Vec<Name>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shape {
    pub name: Pattern,
    pub kind: Option<Kind>,
    /// A class from which it derives, directly or not.
    pub class: Option<Name>,
    pub paths: Option<Paths>,
    /// Whether a macro or a generator must have made it.
    #[serde(default)]
    pub generated: bool,
    /// Whether records with no name count too, under the name of the `defm` that makes them.
    #[serde(default)]
    pub anonymous: bool,
}

/// A name that is made from the fields of a TableGen record.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Value {
    pub name: Name,
    pub from: Template,
    /// Makes several names of each text, from the record's types.
    pub scheme: Option<Scheme>,
    #[serde(default, rename = "if")]
    pub required: Vec<Name>,
    #[serde(default)]
    pub unless: Vec<Name>,
}

/// One way to spell the things of a rule.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    pub(crate) name: Spanned<Pattern>,
    /// What this spelling is, for a reader.
    pub about: Option<String>,
    /// What joins further parts to the name, such as the types of an overload.
    pub suffix: Option<char>,
    #[serde(default, deserialize_with = "languages")]
    pub(crate) languages: Vec<Language>,
    pub(crate) line: Option<LinePattern>,
    /// If given, only the definitions in these files have this spelling.
    pub(crate) defined_in: Option<Paths>,
    /// Whether a definition of this very name in the tree comes before the rule's.
    #[serde(default)]
    pub yields: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub name: Name,
    paths: Paths,
    #[serde(default)]
    except: Paths,
    /// Whether fronts show a summary of it until they are asked for more.
    #[serde(default)]
    pub folded: bool,
}

/// Says that some files test names piece by piece, with string literals.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Guess {
    pub name: Pattern,
    pub files: Vec<Name>,
}

fn languages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Language>, D::Error> {
    let language = |name: &String| {
        Language::from_name(name).ok_or_else(|| {
            let known: Vec<_> = Language::ALL.iter().map(|language| language.name()).collect();
            de::Error::custom(format!("unknown language `{name}`; use {}", known.join(", ")))
        })
    };
    Vec::deserialize(deserializer)?.iter().map(language).collect()
}

impl RuleSet {
    pub fn parse(path: &str, text: &str) -> Result<RuleSet, RuleError> {
        let error = |offset: usize, problem: String| RuleError {
            path: path.to_owned(),
            line: 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
            problem,
        };
        let set: RuleSet = toml::from_str(text).map_err(|wrong| {
            error(wrong.span().map_or(0, |span| span.start), wrong.message().to_owned())
        })?;
        for rule in &set.rules {
            if let Some(value) = rule.values.first().filter(|_| rule.definition.class.is_none()) {
                let problem =
                    "values come from TableGen records, so the definition needs a `class`";
                return Err(error(value.span().start, problem.to_owned()));
            }
            for form in &rule.spellings {
                let variable = form.variable();
                if variable != rule.variable() && !rule.has_value(variable) {
                    let problem = format!(
                        "`{{{variable}}}` is neither the definition's placeholder, `{{{}}}`, \
                         nor one of the rule's values",
                        rule.variable()
                    );
                    return Err(error(form.name.span().start, problem));
                }
            }
        }
        Ok(set)
    }
}

impl Rule {
    /// The placeholder in the name of the definition.
    pub(crate) fn variable(&self) -> &str {
        &self.definition.name.placeholder.variable
    }

    fn has_value(&self, variable: &str) -> bool {
        self.values.iter().any(|value| value.get_ref().name == variable)
    }
}

impl Form {
    pub(crate) fn pattern(&self) -> &Pattern {
        self.name.get_ref()
    }

    pub(crate) fn variable(&self) -> &str {
        &self.pattern().placeholder.variable
    }

    /// Whether the spelling holds only on certain lines.
    pub fn needs_line(&self) -> bool {
        self.line.is_some()
    }

    /// The regular expression that such a line matches.
    pub fn line_pattern(&self) -> Option<&str> {
        self.line.as_ref().map(LinePattern::as_str)
    }

    /// Whether it adds nothing to its placeholder, so that any name may be such a spelling.
    pub fn is_bare(&self) -> bool {
        self.pattern().is_bare()
    }

    pub fn holds_in(&self, language: Language) -> bool {
        self.languages.is_empty() || self.languages.contains(&language)
    }

    pub(crate) fn spells_those_in(&self, path: &str) -> bool {
        self.defined_in.as_ref().is_none_or(|paths| paths.matches(path))
    }

    pub fn holds_on(&self, line: &str) -> bool {
        self.line.as_ref().is_none_or(|pattern| pattern.matches(line))
    }
}

impl Stage {
    pub fn holds(&self, path: &str) -> bool {
        self.paths.matches(path) && !self.except.matches(path)
    }
}
