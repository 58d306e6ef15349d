//! Named sets of projects, which may nest.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Checked, Key};
use crate::values::NamePattern;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    pub projects: Vec<String>,
    pattern: Option<NamePattern>,
    /// A group that holds all the projects of this one.
    pub parent: Option<String>,
}

impl Group {
    /// Whether the group itself lists or matches a project. Its subgroups do not count.
    pub fn names(&self, project: &str) -> bool {
        self.projects.iter().any(|name| name == project)
            || self.pattern.as_ref().is_some_and(|pattern| pattern.matches(project))
    }

    /// A regular expression that fits all the names that it [names](Group::names).
    pub fn pattern(&self) -> String {
        let listed = self.projects.iter().map(|name| regex::escape(name));
        itertools::join(self.pattern.iter().map(|it| it.text.clone()).chain(listed), "|")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Groups(BTreeMap<String, Group>);

impl Groups {
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Group)> {
        self.0.iter()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The groups that hold a project, themselves or through a group in them.
    pub fn containing<'a>(&'a self, project: &'a str) -> impl Iterator<Item = &'a String> {
        let naming = self.iter().filter(|(_, group)| group.names(project));
        naming.flat_map(|(name, _)| self.ancestors(name))
    }

    /// A group, its parent, and so on.
    fn ancestors<'a>(&'a self, name: &'a String) -> impl Iterator<Item = &'a String> {
        std::iter::successors(Some(name), |name| self.0.get(*name)?.parent.as_ref())
    }

    pub(crate) fn check(&self, key: &Key) -> Checked {
        for (name, group) in self.iter() {
            let Some(parent) = &group.parent else { continue };
            let key = key.at(name).at("parent");
            key.ensure(self.has(parent), format!("there is no group {parent:?}"))?;
            let has_end = self.ancestors(name).nth(self.0.len()).is_none();
            key.ensure(has_end, "the parents of this group go round in a circle")?;
        }
        Ok(())
    }
}
