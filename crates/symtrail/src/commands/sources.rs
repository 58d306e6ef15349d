//! The arguments that say what to index and how.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use bytesize::ByteSize;
use clap::Args;
use itertools::Itertools;
use symtrail_engine::ProjectSettings;
use symtrail_engine::index::{Origin, Source};
use symtrail_store::{Catalogue, Store};

use crate::cli::Options;
use crate::location;

#[derive(Args, Clone, Default)]
pub struct Sources {
    /// Directories, bare repositories or git URLs [default: the index's projects, else the current
    /// directory]
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<String>,
    /// Make a project of each directory in this one
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<PathBuf>,
    /// The project's name, if there is one source [default: its last component]
    #[arg(long)]
    pub name: Option<String>,
    /// How many threads index [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub settings: SettingFlags,
}

/// A project remembers them, and each that is given replaces what it remembers.
#[derive(Args, Clone, Default)]
#[command(about = None, long_about = None, next_help_heading = "Settings, which a project remembers")]
pub struct SettingFlags {
    /// Do not index commits
    #[arg(long, overrides_with = "history")]
    pub no_history: bool,
    /// Index commits, which is the default
    #[arg(long)]
    pub history: bool,
    /// Leave out what fits this glob; it may be repeated, and an empty one clears the list
    #[arg(long, value_name = "GLOB")]
    pub ignore: Vec<String>,
    /// Index only the files that fit this glob; it may be repeated
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave out larger files [default: 128MiB]
    #[arg(long, value_name = "SIZE")]
    pub max_file_size: Option<ByteSize>,
    /// Read the files that fit a glob in this language
    #[arg(long = "language", value_name = "GLOB=NAME")]
    pub languages: Vec<String>,
    /// Universal Ctags, to find definitions in the languages that have no analyser here
    #[arg(long, value_name = "PROGRAM")]
    pub ctags: Option<String>,
    /// A file of naming rules
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<String>,
    /// A macro that your build defines, to choose among #if arms
    #[arg(long = "define", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// A directory whose definitions win over their rivals, such as arch/arm64
    #[arg(long = "prefer", value_name = "DIR")]
    pub preferred_paths: Vec<String>,
}

impl SettingFlags {
    pub fn apply(&self, options: &Options, settings: &mut ProjectSettings) -> Result<()> {
        let given = |values: &[String]| {
            let kept = || values.iter().filter(|it| !it.is_empty()).cloned().collect::<Vec<_>>();
            (!values.is_empty()).then(kept)
        };
        let revisions = settings.revisions.iter().chain(&options.revisions);
        settings.revisions = revisions.unique().cloned().collect();
        settings.history = self.history || (settings.history && !self.no_history);
        for (flag, setting) in [
            (&self.ignore, &mut settings.ignore),
            (&self.include, &mut settings.include),
            (&self.defines, &mut settings.defines),
            (&self.preferred_paths, &mut settings.preferred_paths),
        ] {
            given(flag).into_iter().for_each(|values| *setting = values);
        }
        if let Some(ByteSize(size)) = self.max_file_size {
            let most = ProjectSettings::LARGEST_FILE;
            ensure!(size <= most, "--max-file-size can be at most {}", ByteSize(most));
            settings.max_file_size = size;
        }
        if let Some(program) = &self.ctags {
            settings.ctags = (!program.is_empty()).then(|| program.into());
        }
        if let Some(pairs) = given(&self.languages) {
            let pairs = pairs.iter().map(|pair| {
                let (glob, name) = pair.rsplit_once('=').context("--language takes GLOB=NAME")?;
                Ok((glob.to_owned(), name.to_owned()))
            });
            settings.languages = pairs.collect::<Result<_>>()?;
        }
        if let Some(paths) = given(&self.rules) {
            let texts = paths.into_iter().map(|path| {
                let bytes = std::fs::read(&path).with_context(|| format!("cannot read {path}"))?;
                Ok((path, symtrail_facts::text::decode(&bytes).into_owned()))
            });
            settings.rules = texts.collect::<Result<_>>()?;
        }
        Ok(())
    }
}

/// What to index, and where. A project whose source cannot be found is an error among the others.
pub struct Plan {
    pub store: Arc<dyn Store>,
    pub sources: Vec<Result<Source>>,
}

impl Sources {
    pub fn plan(&self, options: &Options) -> Result<Plan> {
        let mut named =
            self.sources.iter().map(|it| Source::recognise(it)).collect::<Result<Vec<_>, _>>()?;
        if let Some(root) = &self.source_root {
            named.extend(Source::each_in(root)?);
            ensure!(!named.is_empty(), "{} holds no directories", root.display());
        }
        if let Some(name) = &self.name {
            let [only] = &mut named[..] else { bail!("--name needs exactly one source") };
            only.name.clone_from(name);
        }
        let store = match (&options.index, &self.source_root, &named[..]) {
            (Some(index), ..) => location::store(index)?,
            (_, Some(root), _) => location::of_tree(&root.canonicalize()?)?,
            (_, _, [Source { origin: Origin::Directory(tree), .. }]) => location::of_tree(tree)?,
            (_, _, []) => location::around(&location::current_directory()?, false)?,
            _ => location::of_tree(&location::current_directory()?)?,
        };
        let catalogue = match store.read() {
            Err(symtrail_store::Error::Missing { .. }) => Catalogue::default(),
            reader => reader?.catalogue().clone(),
        };
        if let Some(name) = options.projects.iter().find(|it| !catalogue.projects.contains_key(*it))
        {
            bail!(symtrail_engine::Error::NoProject { name: name.clone() });
        }
        if named.is_empty() && catalogue.projects.is_empty() {
            named.push(Source::at(&location::current_directory()?)?);
        }
        let mut sources: Vec<Result<Source>> = Vec::new();
        for (name, project) in catalogue.projects.iter().filter(|_| named.is_empty()) {
            if options.projects.is_empty() || options.projects.contains(name) {
                let source = Source::of(name, project);
                sources.push(source.with_context(|| format!("{name} is kept as it was")));
            }
        }
        for mut source in named {
            // A source keeps the name that it was given.
            let origin = source.origin.to_string();
            let known = catalogue.projects.iter().find(|(_, project)| project.source == origin);
            if let Some((name, _)) = known.filter(|_| self.name.is_none()) {
                source.name.clone_from(name);
            }
            if let Some(project) = catalogue.projects.get(&source.name) {
                source.settings = ProjectSettings::of(project)?;
            }
            sources.push(Ok(source));
        }
        for source in sources.iter_mut().flatten() {
            self.settings.apply(options, &mut source.settings)?;
        }
        Ok(Plan { store, sources })
    }
}
