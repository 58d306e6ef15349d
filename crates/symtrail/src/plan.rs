//! Works out which projects to index, and where, from the command line, the configuration and what
//! the index remembers. Each of these comes before the next.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use symtrail_config::Config;
use symtrail_engine::ProjectSettings;
use symtrail_engine::index::{Indexer, Origin, Source, nearest_names};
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
            let mut entries =
                std::fs::read_dir(root).map_err(symtrail_engine::Error::source(root))?.flatten();
            let is_project = |it: std::fs::DirEntry| {
                it.path().is_dir()
                    && !symtrail_engine::index::is_version_control(
                        &it.file_name().to_string_lossy(),
                    )
            };
            ensure!(entries.any(is_project), "{} holds no directories", root.display());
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
        Indexer::new(plan.store.clone()).refuse_newer(&catalogue)?;
        // A service runs in `/`, which nobody means to index.
        if plan.names_nothing() && catalogue.projects.is_empty() && options.config.path.is_none() {
            plan.named.push(Source::at(&location::current_directory()?)?);
        }
        let candidates = LazyCell::new(|| plan.candidates(&options.config, &catalogue, &[]));
        let is_known = |name: &String| {
            catalogue.projects.contains_key(name)
                || candidates.iter().flatten().any(|it| it.name == *name)
        };
        if let Some(name) = options.projects.iter().find(|name| !is_known(name)) {
            bail!(symtrail_engine::Error::NoProject { name: name.clone() });
        }
        drop(candidates);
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
        let candidates = self.candidates(config, catalogue, wanted);
        let names = LazyCell::new(|| -> BTreeSet<String> {
            let planned = self.candidates(config, catalogue, &[]).into_iter().flatten();
            planned.map(|it| it.name).chain(catalogue.projects.keys().cloned()).collect()
        });
        let settle = |source: Result<Source>| {
            let mut source = source?;
            self.arguments.settings.apply(&self.options, &mut source.settings)?;
            // A name that was right when it was given may have been removed since.
            let known =
                catalogue.projects.get(&source.name).filter(|_| !source.settings.uses.is_empty());
            let remembered = known.map(ProjectSettings::of).transpose()?;
            let is_new =
                |name: &&String| remembered.as_ref().is_none_or(|it| !it.uses.contains(name));
            if let Some(unknown) =
                source.settings.uses.iter().filter(is_new).find(|it| !names.contains(*it))
            {
                let (name, nearest) = (&source.name, nearest_names(unknown, &*names).join(", "));
                bail!(
                    "{name} cannot use {unknown:?}: there is no such project; the nearest names are {nearest}"
                );
            }
            Ok(source)
        };
        candidates.into_iter().filter(is_wanted).map(settle).collect()
    }

    /// If some names are `wanted`, the others may be left out, so that they cost nothing.
    fn candidates(
        &self,
        config: &Config,
        catalogue: &Catalogue,
        wanted: &[String],
    ) -> Vec<Result<Source>> {
        let remembered = |name: &str| {
            let settings = catalogue.projects.get(name).map(ProjectSettings::of).transpose()?;
            anyhow::Ok(settings.unwrap_or_default())
        };
        let configured = |name: &str| ProjectSettings {
            configured: config.projects.contains_key(name),
            ..config.project(name).settings_over(ProjectSettings::default())
        };
        if !self.names_nothing() {
            let in_root = self.arguments.source_root.iter().flat_map(|root| directories(root, &[]));
            let mut by_origin = HashMap::new();
            for (name, project) in &catalogue.projects {
                by_origin.entry(&project.source).or_insert(name);
            }
            let settle = |source: Result<Source>| {
                let mut source = source?;
                // A source keeps the name that it was given.
                let origin = source.origin.to_string();
                let known = by_origin.get(&origin).copied();
                if let Some(name) = known.filter(|_| self.arguments.name.is_none()) {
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
        let places: HashSet<_> = places.collect();
        for source in config.source_root.iter().flat_map(|root| directories(root, wanted)) {
            match source {
                Ok(source) if source.name.starts_with('.') => {}
                Ok(source) if source.origin.directory().is_some_and(|it| places.contains(it)) => {}
                Ok(source) => {
                    let settings = configured(&source.name);
                    sources.entry(source.name.clone()).or_insert(Source { settings, ..source });
                }
                Err(error) => errors.push(error),
            }
        }
        let all = wanted.is_empty().then(|| catalogue.projects.keys()).into_iter().flatten();
        for (name, project) in
            all.chain(wanted).filter_map(|it| Some((it, catalogue.projects.get(it)?)))
        {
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

/// Lists the projects of a source root, or if some names are `wanted`, only those.
fn directories(root: &Path, wanted: &[String]) -> Vec<Result<Source>> {
    let is_source = |source: &Source| {
        source.name != "lost+found" && !source.origin.directory().is_some_and(EmbeddedStore::is_at)
    };
    match Source::named_in(root, |name| wanted.is_empty() || wanted.iter().any(|it| it == name))
        .context("the source root is not listed")
    {
        Ok(sources) => sources.into_iter().filter(is_source).map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }
}
