//! The table of one project, and the defaults for all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use symtrail_engine::index::{Origin, Source};
use symtrail_engine::{PathGlobs, ProjectSettings};
use symtrail_facts::Language;

use crate::error::{Checked, Key};
use crate::values::{Interval, Labels, Size};
use crate::{Credential, Provenance};

/// Most fields are those of [`ProjectSettings`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    /// An absolute path, or a URL.
    pub source: Option<String>,
    revisions: Option<Vec<String>>,
    history: Option<bool>,
    ignore: Option<Vec<String>>,
    include: Option<Vec<String>>,
    max_file_size: Option<Size>,
    languages: Option<BTreeMap<String, String>>,
    #[serde(alias = "encoding")]
    encodings: Option<Labels>,
    ctags: Option<PathBuf>,
    rules: Option<Vec<String>>,
    #[serde(skip)]
    rule_texts: Option<BTreeMap<String, String>>,
    defines: Option<Vec<String>>,
    preferred_paths: Option<Vec<String>>,
    trusted_repositories: Option<Vec<String>>,
    fetch_missing_objects: Option<bool>,
    uses: Option<Vec<String>>,
    library: Option<bool>,
    with_dependencies: Option<bool>,
    watch: Option<bool>,
    fetch_interval: Option<Interval>,
    #[serde(skip)]
    pub(crate) forge: Option<ForgeOrigin>,
}

/// What a project has from the forge whose listing brought it.
#[derive(Clone, Debug)]
pub(crate) struct ForgeOrigin {
    pub name: String,
    pub is_private: bool,
    /// The user name that the forge expects beside a token.
    pub git_user: &'static str,
    pub token: Option<Credential>,
    pub ca_file: Option<PathBuf>,
}

impl Project {
    pub(crate) fn validate(&mut self, key: &Key, directory: &Path) -> Checked {
        if let Some(source) = &mut self.source {
            key.at("source").ensure(!source.is_empty(), "it is a directory or a URL")?;
            // `name:more` is an SSH address, unless a directory of that name exists.
            let path = directory.join(&source);
            let origin = Source::expected("", source, <_>::default()).origin;
            if origin.directory().is_some() || path.exists() {
                *source = path.display().to_string();
            }
        }
        for (name, globs) in [("ignore", &self.ignore), ("include", &self.include)] {
            for (number, glob) in globs.iter().flatten().enumerate() {
                key.at(name).at(number).ensure(!glob.is_empty(), "a glob cannot be empty")?;
                key.at(name).at(number).check(PathGlobs::new([glob]))?;
            }
        }
        let is_allowed = self.max_file_size.is_none_or(|it| it.0 <= ProjectSettings::LARGEST_FILE);
        key.at("max_file_size").ensure(is_allowed, "it is at most 1GiB")?;
        for (glob, name) in self.languages.iter().flatten() {
            let key = key.at("languages").at(glob);
            key.check(PathGlobs::new([glob]))?;
            key.ensure(
                Language::from_name(name).is_some(),
                format!("there is no language {name:?}"),
            )?;
        }
        for place in self.trusted_repositories.iter_mut().flatten().filter(|it| !it.contains("://"))
        {
            *place = directory.join(&place).display().to_string();
        }
        if let Some(Labels(labels)) = &self.encodings {
            let settings = ProjectSettings { encodings: labels.clone(), ..<_>::default() };
            key.at("encodings").check(settings.encodings())?;
        }
        // A bare name is looked for among the programs.
        if let Some(program) = self.ctags.as_mut().filter(|it| it.components().count() > 1) {
            *program = directory.join(&program);
        }
        if let Some(paths) = &self.rules {
            let mut settings = ProjectSettings::default();
            for (number, path) in paths.iter().enumerate() {
                let key = key.at("rules").at(number);
                settings
                    .rules
                    .insert(path.clone(), key.check(crate::read_text(&directory.join(path)))?);
                key.check(settings.naming_rules())?;
            }
            self.rule_texts = Some(settings.rules);
        }
        Ok(())
    }

    pub(crate) fn or(self, defaults: &Project) -> Project {
        let defaults = defaults.clone();
        Project {
            source: self.source,
            forge: self.forge,
            revisions: self.revisions.or(defaults.revisions),
            history: self.history.or(defaults.history),
            ignore: self.ignore.or(defaults.ignore),
            include: self.include.or(defaults.include),
            max_file_size: self.max_file_size.or(defaults.max_file_size),
            languages: self.languages.or(defaults.languages),
            encodings: self.encodings.or(defaults.encodings),
            ctags: self.ctags.or(defaults.ctags),
            rules: self.rules.or(defaults.rules),
            rule_texts: self.rule_texts.or(defaults.rule_texts),
            defines: self.defines.or(defaults.defines),
            preferred_paths: self.preferred_paths.or(defaults.preferred_paths),
            trusted_repositories: self.trusted_repositories.or(defaults.trusted_repositories),
            fetch_missing_objects: self.fetch_missing_objects.or(defaults.fetch_missing_objects),
            uses: self.uses.or(defaults.uses),
            library: self.library.or(defaults.library),
            with_dependencies: self.with_dependencies.or(defaults.with_dependencies),
            watch: self.watch.or(defaults.watch),
            fetch_interval: self.fetch_interval.or(defaults.fetch_interval),
        }
    }

    /// What it leaves out is as in `base`.
    pub fn settings_over(self, mut base: ProjectSettings) -> ProjectSettings {
        fn set<T>(setting: &mut T, value: Option<T>) {
            value.into_iter().for_each(|value| *setting = value);
        }
        set(&mut base.revisions, self.revisions);
        set(&mut base.history, self.history);
        set(&mut base.ignore, self.ignore);
        set(&mut base.include, self.include);
        set(&mut base.max_file_size, self.max_file_size.map(|Size(bytes)| bytes));
        set(&mut base.languages, self.languages);
        set(&mut base.encodings, self.encodings.map(|Labels(labels)| labels));
        set(&mut base.ctags, self.ctags.map(Some));
        set(&mut base.rules, self.rule_texts);
        set(&mut base.uses, self.uses);
        set(&mut base.library, self.library);
        set(&mut base.with_dependencies, self.with_dependencies);
        set(&mut base.defines, self.defines);
        set(&mut base.preferred_paths, self.preferred_paths);
        set(&mut base.trusted_repositories, self.trusted_repositories);
        set(&mut base.fetch_missing_objects, self.fetch_missing_objects);
        if let Some(forge) = self.forge {
            (base.forge, base.private) = (Some(forge.name), forge.is_private);
        }
        base
    }

    /// The source that the table names, with the credentials of its forge if it has one.
    pub fn to_source(&self, name: &str, settings: ProjectSettings) -> Source {
        let mut source =
            Source::expected(name, self.source.as_deref().unwrap_or_default(), settings);
        if let (Some(forge), Origin::Remote(remote)) = (&self.forge, &mut source.origin) {
            *remote = remote.clone().with_ca_file(forge.ca_file.clone());
            if let Some(token) = &forge.token {
                *remote = remote.clone().with_token(forge.git_user, token.expose());
            }
        }
        source
    }

    pub fn provenance(&self) -> Provenance {
        let of = |it: &ForgeOrigin| Provenance {
            forge: Some(it.name.clone()),
            is_private: it.is_private,
        };
        self.forge.as_ref().map(of).unwrap_or_default()
    }

    pub fn is_watched(&self) -> bool {
        self.watch.unwrap_or(true)
    }

    /// None for never.
    pub fn fetch_interval_or(&self, default: Duration) -> Option<Duration> {
        self.fetch_interval.map_or(Some(default), |Interval(interval)| interval)
    }
}
