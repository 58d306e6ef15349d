//! How a project is indexed. The settings are kept with it as JSON, so new fields need a default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_facts::Preferences;
use symtrail_rules::Rules;
use symtrail_store::Project;
use symtrail_vcs::Permissions;

use crate::Encodings;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectSettings {
    /// Branches, tags and globs to index beside the default revision.
    pub revisions: Vec<String>,
    pub history: bool,
    /// Globs of what to leave out.
    pub ignore: Vec<String>,
    /// If there are any, globs of the only files to index.
    pub include: Vec<String>,
    /// In bytes, also of what a compressed file unpacks to.
    pub max_file_size: u64,
    /// From a glob to the name of a language.
    pub languages: BTreeMap<String, String>,
    /// Universal Ctags, for the languages that have no analyser of their own.
    pub ctags: Option<PathBuf>,
    /// The texts of a site's naming rules by their paths, so that the index needs no other file.
    pub rules: BTreeMap<String, String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Directories whose definitions win over their rivals, best first.
    pub preferred_paths: Vec<String>,
    /// Directories and Subversion URLs outside the project in which its repositories may keep data.
    pub trusted_repositories: Vec<String>,
    /// Whether a partial clone may fetch the objects that it lacks.
    pub fetch_missing_objects: bool,
    /// From a glob to the label of the character set of files that have no byte-order mark.
    pub encodings: BTreeMap<String, String>,
    /// The name of the forge whose listing has brought the project.
    pub forge: Option<String>,
    /// Whether its forge keeps it from the public. A server then shows it only through a rule.
    pub private: bool,
    /// The projects that it may use, in order. With none, they are inferred.
    pub uses: Vec<String>,
    /// Whether it is resolved into, but searched only when it is named.
    pub library: bool,
    /// Whether what is installed on this machine for it is indexed too, as libraries.
    pub with_dependencies: bool,
    /// Of a library that was found installed: the projects that it was found for.
    pub installed_for: Vec<String>,
    /// Whether a configuration file names the project. One that no longer does hides it.
    pub configured: bool,
}

impl Default for ProjectSettings {
    fn default() -> ProjectSettings {
        ProjectSettings {
            revisions: Vec::new(),
            history: true,
            ignore: Vec::new(),
            include: Vec::new(),
            max_file_size: 128 << 20,
            languages: BTreeMap::new(),
            ctags: None,
            rules: BTreeMap::new(),
            defines: Vec::new(),
            preferred_paths: Vec::new(),
            trusted_repositories: Vec::new(),
            fetch_missing_objects: false,
            encodings: BTreeMap::new(),
            forge: None,
            private: false,
            uses: Vec::new(),
            library: false,
            with_dependencies: false,
            installed_for: Vec::new(),
            configured: false,
        }
    }
}

impl ProjectSettings {
    /// Offsets are 32 bits wide, and decoding may triple a file's size.
    pub const LARGEST_FILE: u64 = 1 << 30;

    /// The glob of a character set that is given for all files. Any longer glob wins over it.
    pub const ALL_FILES: &str = "*";

    pub fn of(project: &Project) -> Result<ProjectSettings> {
        ProjectSettings::deserialize(&project.settings)
            .map_err(|_| Error::damaged("the settings of a project"))
    }

    /// What the repositories of the project at `root` may read.
    pub fn permissions(&self, root: &Path) -> Permissions {
        let (trusted, may_fetch) = (self.trusted_repositories.clone(), self.fetch_missing_objects);
        Permissions { project: Some(root.to_owned()), trusted, may_fetch }
    }

    pub fn encodings(&self) -> Result<Encodings> {
        Encodings::new(&self.encodings)
    }

    pub fn naming_rules(&self) -> Result<Rules> {
        let mut rules = Rules::default();
        self.rules.iter().try_for_each(|(path, text)| rules.add(path, text))?;
        Ok(rules)
    }

    /// Whether a revision that was indexed under the one is the same under the other.
    pub fn indexes_like(&self, other: &ProjectSettings) -> bool {
        let (revisions, history) = (other.revisions.clone(), other.history);
        ProjectSettings { revisions, history, ..self.clone() } == *other
    }

    /// Whether a file that was analysed under the one needs no new analysis under the other.
    pub fn analyses_like(&self, other: &ProjectSettings) -> bool {
        (self.max_file_size, &self.languages, &self.ctags, &self.encodings)
            == (other.max_file_size, &other.languages, &other.ctags, &other.encodings)
    }
}

/// Globs as in `.gitignore`: one with a `/` before its end starts at the root, any other fits at
/// any depth, and what fits a directory fits all that is in it.
#[derive(Clone, Debug, Default)]
pub struct PathGlobs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl PathGlobs {
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Result<PathGlobs> {
        let bad = |error: globset::Error| Error::BadRequest(error.to_string());
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern =
                pattern.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(pattern);
            let pattern = pattern.trim_end_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            for below in ["", "/**"] {
                let glob = format!("{depth}{}{below}", pattern.trim_start_matches('/'));
                set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(bad)?);
            }
        }
        Ok(PathGlobs { patterns, set: set.build().map_err(bad)? })
    }

    /// The pattern that one path fits.
    pub fn exactly(path: &str) -> String {
        format!("/{}", globset::escape(path).replace('\\', "\\\\"))
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The longest pattern that fits, as the most specific one.
    pub fn fitting(&self, path: &str) -> Option<&str> {
        let fitting = self.set.matches(path).into_iter().map(|it| self.patterns[it / 2].as_str());
        fitting.max_by_key(|pattern| pattern.len())
    }

    /// As a filter: with no patterns, every path passes.
    pub fn admits(&self, path: &str) -> bool {
        self.is_empty() || self.set.is_match(path)
    }
}

/// Says which paths the settings leave out, and why.
pub struct FileRules {
    ignore: PathGlobs,
    include: PathGlobs,
    permissions: Permissions,
}

impl FileRules {
    pub fn new(settings: &ProjectSettings) -> Result<FileRules> {
        let (ignore, include) = (&settings.ignore, &settings.include);
        let (ignore, include) = (PathGlobs::new(ignore)?, PathGlobs::new(include)?);
        Ok(FileRules { ignore, include, permissions: settings.permissions(Path::new("")) })
    }

    /// As [`ProjectSettings::permissions`].
    pub fn permissions(&self, root: &Path) -> Permissions {
        Permissions { project: Some(root.to_owned()), ..self.permissions.clone() }
    }

    pub fn against_directory(&self, path: &str) -> Option<String> {
        self.ignore.fitting(path).map(|glob| format!("it fits the ignore pattern {glob}"))
    }

    pub fn against_file(&self, path: &str) -> Option<String> {
        let unwanted = || (!self.include.admits(path)).then(|| "it fits no include pattern".into());
        self.against_directory(path).or_else(unwanted)
    }
}

/// The site's own settings come before what the build says.
pub fn preferences(settings: &ProjectSettings, build: &serde_json::Value) -> Preferences {
    let built = Preferences::deserialize(build).unwrap_or_default();
    let name = |define: &String| define.split('=').next().map(str::to_owned);
    let defines = settings.defines.iter().cloned().chain(built.defines).unique_by(name);
    let paths = settings.preferred_paths.iter().cloned().chain(built.paths).unique();
    Preferences { defines: defines.collect(), paths: paths.collect(), ..Preferences::default() }
}
