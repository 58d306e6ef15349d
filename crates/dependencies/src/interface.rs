//! What one revision offers to other projects, and what it needs from them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use symtrail_facts::{Import, Language, Name};
use symtrail_preprocessor::paths::{base_name, directory};

use crate::imports::{self, Tree};
use crate::manifests;

/// Stored with postcard, so a change of its fields needs a new `ANALYSER`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    /// In order of key, and each key once.
    pub offers: Vec<Offer>,
    pub needs: Vec<Need>,
    /// The packages that its manifests declare.
    pub packages: Vec<Package>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub key: Name,
    pub strength: Strength,
}

/// How plainly something is meant for other projects. Later ones are plainer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Strength {
    /// It merely lies where a user could reach it.
    Reachable,
    Published,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub key: Name,
    /// The versions that a manifest asks for, as it writes them. Empty for an import.
    pub requirement: Name,
    /// The first file, in order of path, that has this need.
    pub path: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub key: Name,
    /// Empty if the manifest gives none.
    pub version: Name,
}

/// What an interface needs to know of one file.
pub struct FileFacts {
    pub path: Name,
    pub language: Language,
    /// Whether it is a test, or a copy of another project's file. Such a file offers nothing.
    pub is_private: bool,
    pub imports: Arc<[Import]>,
}

/// Whether a change of a file's text can change the interface, even if its imports stay the same.
pub fn matters(path: &str) -> bool {
    manifests::is_manifest(base_name(path))
}

impl Interface {
    /// The files are in order of path. `text_of` reads one, by its index among them.
    pub fn of<E>(
        project: &str,
        is_library: bool,
        files: &[FileFacts],
        text_of: impl Fn(usize) -> Result<Arc<str>, E>,
    ) -> Result<Interface, E> {
        let (mut offers, mut needs) = (BTreeMap::<Name, Strength>::new(), BTreeMap::new());
        let (mut packages, mut own) = (Vec::new(), Vec::new());
        let tree = Tree::new(project, is_library, files);
        let mut offer = |key: Name, strength: Strength| {
            let known = offers.entry(key).or_insert(strength);
            *known = strength.max(*known);
        };
        let mut last_package_directory = None;
        for (index, file) in files.iter().enumerate() {
            let is_offered = is_library || !file.is_private;
            if matters(&file.path) {
                let manifest = manifests::read(&file.path, &text_of(index)?);
                for package in manifest.packages {
                    own.push(package.key.clone());
                    if is_offered {
                        offer(package.key.clone(), Strength::Published);
                        packages.push(package);
                    }
                }
                for (key, requirement) in manifest.requirements {
                    let need = Need { key: key.clone(), requirement, path: file.path.clone() };
                    needs.entry(key).or_insert(need);
                }
            }
            // The files of one directory share a package, so only the first is read.
            if imports::declares_package(file.language)
                && last_package_directory.replace(directory(&file.path))
                    != Some(directory(&file.path))
                && let Some(key) = imports::declared_package(file.language, &text_of(index)?)
            {
                own.push(key.clone());
                if is_offered {
                    offer(key, Strength::Published);
                }
            }
            if is_offered {
                tree.offers(file).into_iter().for_each(|it| offer(it.key, it.strength));
            }
        }
        for (key, file) in tree.needs(files) {
            let need =
                || Need { key: key.clone(), requirement: Name::default(), path: file.path.clone() };
            needs.entry(key.clone()).or_insert_with(need);
        }
        own.iter().for_each(|key| drop(needs.remove(key)));
        let offers = offers.into_iter().map(|(key, strength)| Offer { key, strength });
        Ok(Interface { offers: offers.collect(), needs: needs.into_values().collect(), packages })
    }
}

impl Need {
    /// Says for a reader what asks for a dependency, such as `src/main.c includes zlib.h`.
    pub fn reason(&self) -> String {
        let (kind, name) = self.key.split_once(':').unwrap_or(("", &self.key));
        let path = &self.path;
        match kind {
            "header" => format!("{path} includes {name}"),
            _ if matters(path) => {
                format!("{path} requires {name} {}", self.requirement).trim_end().into()
            }
            _ => format!("{path} imports {name}"),
        }
    }
}
