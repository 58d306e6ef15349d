//! Works out which projects to index, and where, from the command line, the configuration and what
//! the index remembers. Each of these comes before the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use symtrail_config::Config;
use symtrail_engine::ProjectSettings;
use symtrail_engine::index::{Origin, Source, nearest_names};
use symtrail_forge::{Expansion, Listings};
use symtrail_store::embedded::EmbeddedStore;
use symtrail_store::{Catalogue, Store};

use crate::cli::Options;
use crate::commands::sources::Sources;
use crate::location;

pub struct Plan {
    pub store: Arc<dyn Store>,
    arguments: Sources,
    options: Options,
    /// Those on the command line.
    named: Vec<Source>,
}

impl Plan {
    /// Whatever the command line names must exist now.
    pub fn new(arguments: Sources, options: &Options) -> Result<Plan> {
        let named = arguments.sources.iter().map(|it| Source::recognise(it));
        let mut named = named.collect::<Result<Vec<_>, _>>()?;
        if let Some(root) = &arguments.source_root {
            ensure!(!Source::each_in(root)?.is_empty(), "{} holds no directories", root.display());
        }
        if let Some(name) = &arguments.name {
            let [only] = &mut named[..] else { bail!("--name needs exactly one source") };
            only.name.clone_from(name);
        }
        arguments.settings.apply(options, &mut ProjectSettings::default())?;
        let store = match (&options.index, &arguments.source_root, &named[..]) {
            (Some(index), ..) => location::store(index)?,
            (_, Some(root), _) => location::of_tree(&root.canonicalize()?)?,
            (_, _, [Source { origin: Origin::Directory(tree), .. }]) => location::of_tree(tree)?,
            (_, _, []) => location::around(&location::current_directory()?, false)?,
            _ => location::of_tree(&location::current_directory()?)?,
        };
        let mut plan = Plan { store, arguments, options: options.clone(), named };
        let catalogue = plan.catalogue()?;
        // A service runs in `/`, which nobody means to index.
        if plan.names_nothing() && catalogue.projects.is_empty() && options.config.path.is_none() {
            plan.named.push(Source::at(&location::current_directory()?)?);
        }
        let candidates = plan.candidates(&options.config, &catalogue);
        let is_known = |name: &String| {
            catalogue.projects.contains_key(name)
                || candidates.iter().flatten().any(|it| it.name == *name)
        };
        if let Some(name) = options.projects.iter().find(|name| !is_known(name)) {
            bail!(symtrail_engine::Error::NoProject { name: name.clone() });
        }
        Ok(plan)
    }

    /// Empty before there is an index.
    pub fn catalogue(&self) -> Result<Catalogue> {
        match self.store.read() {
            Err(symtrail_store::Error::Missing { .. }) => Ok(Catalogue::default()),
            reader => Ok(reader?.catalogue().clone()),
        }
    }

    /// Lists the configuration's forges once, unless the command line names the sources itself.
    pub fn with_forges(&self, config: &Config) -> Result<Expansion> {
        let (listings, catalogue) = (Listings::default(), self.catalogue()?);
        if self.names_nothing() {
            listings.update(config, || catalogue.clone());
        }
        let mut expansion = listings.expand(config, &catalogue);
        expansion.removed.retain(|_| self.options.projects.is_empty());
        Ok(expansion)
    }

    pub fn threads(&self, config: &Config) -> Option<usize> {
        self.arguments.threads.or(config.threads.map(Into::into)).map(usize::from)
    }

    fn names_nothing(&self) -> bool {
        self.named.is_empty() && self.arguments.source_root.is_none()
    }

    /// They may be missing: see [`Source::found_again`]. One that cannot even be described is an
    /// error among the others.
    pub fn sources(&self, config: &Config, catalogue: &Catalogue) -> Vec<Result<Source>> {
        let wanted = &self.options.projects;
        let is_wanted = |source: &Result<Source>| {
            wanted.is_empty() || source.as_ref().is_ok_and(|source| wanted.contains(&source.name))
        };
        let candidates = self.candidates(config, catalogue);
        let planned = candidates.iter().flatten().map(|it| it.name.clone());
        let names: BTreeSet<String> = planned.chain(catalogue.projects.keys().cloned()).collect();
        let settle = |source: Result<Source>| {
            let mut source = source?;
            self.arguments.settings.apply(&self.options, &mut source.settings)?;
            // A name that was right when it was given may have been removed since.
            let remembered =
                catalogue.projects.get(&source.name).map(ProjectSettings::of).transpose()?;
            let is_new =
                |name: &&String| remembered.as_ref().is_none_or(|it| !it.uses.contains(name));
            if let Some(unknown) =
                source.settings.uses.iter().filter(is_new).find(|it| !names.contains(*it))
            {
                let (name, nearest) = (&source.name, nearest_names(unknown, &names).join(", "));
                bail!(
                    "{name} cannot use {unknown:?}: there is no such project; the nearest names are {nearest}"
                );
            }
            Ok(source)
        };
        candidates.into_iter().filter(is_wanted).map(settle).collect()
    }

    fn candidates(&self, config: &Config, catalogue: &Catalogue) -> Vec<Result<Source>> {
        let remembered = |name: &str| {
            let settings = catalogue.projects.get(name).map(ProjectSettings::of).transpose()?;
            anyhow::Ok(settings.unwrap_or_default())
        };
        let configured = |name: &str| ProjectSettings {
            configured: config.projects.contains_key(name),
            ..config.project(name).settings_over(ProjectSettings::default())
        };
        if !self.names_nothing() {
            let in_root = self.arguments.source_root.iter().flat_map(|root| directories(root));
            let settle = |source: Result<Source>| {
                let mut source = source?;
                // A source keeps the name that it was given.
                let origin = source.origin.to_string();
                let known = catalogue.projects.iter().find(|(_, it)| it.source == origin);
                if let Some((name, _)) = known.filter(|_| self.arguments.name.is_none()) {
                    source.name.clone_from(name);
                }
                source.settings = match config.projects.contains_key(&source.name) {
                    true => configured(&source.name),
                    false => config.project(&source.name).settings_over(remembered(&source.name)?),
                };
                Ok(source)
            };
            return self.named.iter().cloned().map(Ok).chain(in_root).map(settle).collect();
        }
        let (mut sources, mut errors) = (BTreeMap::new(), Vec::new());
        for (name, project) in &config.projects {
            sources.insert(name.clone(), project.to_source(name, configured(name)));
        }
        // A second name would give a project's files to those whom its rules keep out.
        let places = sources.values().filter_map(|it| it.origin.directory()?.canonicalize().ok());
        let places: Vec<_> = places.collect();
        for source in config.source_root.iter().flat_map(|root| directories(root)) {
            match source {
                Ok(source) if source.name.starts_with('.') => {}
                Ok(source) if places.iter().any(|it| Some(&**it) == source.origin.directory()) => {}
                Ok(source) => {
                    let settings = configured(&source.name);
                    sources.entry(source.name.clone()).or_insert(Source { settings, ..source });
                }
                Err(error) => errors.push(error),
            }
        }
        for (name, project) in &catalogue.projects {
            match remembered(name) {
                Ok(settings) if settings.configured && config.path.is_some() => {}
                // The projects that use it keep it up to date.
                Ok(settings) if !settings.installed_for.is_empty() => {}
                Ok(settings) => {
                    let source = || Source::expected(name, &project.source, settings);
                    sources.entry(name.clone()).or_insert_with(source);
                }
                Err(error) => errors.push(error),
            }
        }
        sources.into_values().map(Ok).chain(errors.into_iter().map(Err)).collect()
    }
}

/// The projects of a source root.
fn directories(root: &Path) -> Vec<Result<Source>> {
    let is_source = |source: &Source| {
        source.name != "lost+found" && !source.origin.directory().is_some_and(EmbeddedStore::is_at)
    };
    match Source::each_in(root).context("the source root is not listed") {
        Ok(sources) => sources.into_iter().filter(is_source).map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }
}
