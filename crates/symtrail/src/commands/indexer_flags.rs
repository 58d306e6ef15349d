//! The flags of OpenGrok's indexer, so that a site's scripts run with only the program changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use symtrail_config::{Config, opengrok};
use symtrail_engine::Engine;
use symtrail_engine::index::Source;

use super::config::{import, write_new};
use super::sources::Sources;
use super::upkeep::Verify;
use crate::context::{Context, Outcome};
use crate::{location, output};

#[derive(Args)]
#[command(about = None, long_about = None, next_help_heading = "Flags of OpenGrok's indexer")]
pub struct IndexerFlags {
    /// The source root. With it, -i and -I take OpenGrok's patterns, and each SOURCE names a project
    #[arg(short = 's', long = "source", value_name = "DIR")]
    root: Option<PathBuf>,
    /// Make a project of each directory in the source root
    #[arg(short = 'P', long = "projects")]
    has_projects: bool,
    /// The index; if the directory holds other data, `symtrail` in it
    #[arg(short = 'd', long = "dataRoot", value_name = "DIR")]
    data_root: Option<PathBuf>,
    /// Read files in the language of an analyzer
    #[arg(short = 'A', long = "analyzer", value_name = ".EXT:NAME")]
    analyzers: Vec<String>,
    /// Read OpenGrok's configuration
    #[arg(short = 'R', long = "readConfig", value_name = "XML")]
    read_config: Option<PathBuf>,
    /// Write a configuration for `serve`, with the extension .toml, unless it exists
    #[arg(short = 'W', long = "writeConfig", value_name = "FILE")]
    write_config: Option<PathBuf>,
    /// Index nothing
    #[arg(short = 'n', long = "noIndex")]
    no_index: bool,
    /// Verify the index instead
    #[arg(long = "checkIndex", value_name = "MODE", num_args = 0..=1, default_missing_value = "")]
    check_index: Option<String>,
    #[command(flatten)]
    ignored: IgnoredFlags,
    /// The patterns of -i and of -I.
    #[arg(skip)]
    patterns: [Vec<String>; 2],
}

impl IndexerFlags {
    /// Restates them as our own arguments, as far as that can be done without the projects.
    pub fn translate(&mut self, sources: &mut Sources, context: &mut Context) -> Result<()> {
        if !self.ignored.0.is_empty() {
            context
                .output
                .note(&format!("These flags have no effect here: {}", self.ignored.0.join(" ")))?;
        }
        let options = &mut context.options;
        if let Some(exported) = self.read_config.as_deref().and_then(opengrok::read_exported) {
            // A server of ours wrote it, and knows its sources. The arguments only choose among them.
            (options.index, options.config_file) = (Some(exported.index), exported.file);
            options.configure()?;
            let root = self.root.take().or(options.config.source_root.clone()).unwrap_or_default();
            let parts = std::mem::take(&mut sources.sources);
            options.projects.extend(parts.iter().filter_map(|part| project_of(part, &root)));
            (self.read_config, self.data_root, self.write_config) = (None, None, None);
        }
        if let Some(xml) = &self.read_config {
            options.config = Arc::new(Config::parse(&import(xml)?, xml)?);
            options.index = options.index.take().or(options.config.index.clone());
            // As in OpenGrok, trailing arguments then name projects of the source root.
            let is_project = |part: &String| {
                let root = options.config.source_root.as_ref();
                root.is_some_and(|root| {
                    project_of(part, root).is_some_and(|it| root.join(it).is_dir())
                })
            };
            if self.root.is_none()
                && !sources.sources.is_empty()
                && sources.sources.iter().all(is_project)
            {
                self.root.clone_from(&options.config.source_root);
            }
        }
        if let Some(data) = &self.data_root {
            let own = location::store(&data.display().to_string())?.read();
            let is_foreign = matches!(own, Err(symtrail_store::Error::Foreign { .. }));
            let index = if is_foreign { opengrok::index_in(data) } else { data.clone() };
            options.index = Some(std::path::absolute(index)?.display().to_string());
        }
        for mapping in &self.analyzers {
            let (glob, name) =
                opengrok::language(mapping).map_err(|error| anyhow!("-A: {error}"))?;
            sources.settings.languages.push(format!("{glob}={name}"));
        }
        let Some(root) = &self.root else { return Ok(()) };
        let settings = &mut sources.settings;
        self.patterns = [&mut settings.ignore, &mut settings.include].map(std::mem::take);
        let parts = std::mem::take(&mut sources.sources);
        if self.has_projects || options.config.source_root.is_some() {
            options.projects.extend(parts.iter().filter_map(|part| project_of(part, root)));
            sources.source_root = Some(root.clone());
        } else {
            sources.sources.push(root.display().to_string());
        }
        Ok(())
    }

    /// Applies the rest. Some if there is then nothing to index.
    pub fn adapt(
        &self,
        sources: &mut Vec<Result<Source>>,
        engine: &Engine,
        context: &mut Context,
    ) -> Result<Option<Outcome>> {
        if self.check_index.is_some() {
            return Verify { repair: false }.check(engine, context).map(Some);
        }
        let is_hidden =
            |source: &Result<Source>| source.as_ref().is_ok_and(|it| it.name.starts_with('.'));
        sources.retain(|source| !(self.has_projects && is_hidden(source)));
        for Source { origin, settings, .. } in sources.iter_mut().flatten() {
            for (patterns, globs) in
                self.patterns.iter().zip([&mut settings.ignore, &mut settings.include])
            {
                if !patterns.is_empty() {
                    *globs = patterns
                        .iter()
                        .flat_map(|it| opengrok::globs(it, origin.directory()))
                        .collect();
                }
            }
        }
        if let Some(path) = self.write_config.as_ref().map(|path| path.with_extension("toml")) {
            self.write(&path, engine, context)?;
        }
        Ok(self.no_index.then_some(Outcome::Done))
    }

    /// The index remembers its projects and their settings, so the file need only name it.
    fn write(&self, path: &Path, engine: &Engine, context: &mut Context) -> Result<()> {
        if path.exists() {
            return Ok(());
        }
        let imported = self.read_config.as_deref().map(opengrok::import).transpose()?;
        let mut table: toml::Table = imported.map(|it| it.text).unwrap_or_default().parse()?;
        let index = std::path::absolute(engine.store().location())?;
        table.insert("index".into(), index.display().to_string().into());
        let plugins = self.data_root.as_deref().and_then(opengrok::default_plugins);
        if let Some(reason) = plugins.filter(|_| !table.contains_key("access")) {
            output::warn(&reason);
            table.insert("access".into(), toml::toml! { other_projects = "nobody" }.into());
        }
        write_new(path, &table.to_string())?;
        if self.write_config.as_deref() != Some(path) {
            output::warn(&format!("the configuration is in TOML, and so in {}", path.display()));
        }
        Ok(context
            .output
            .note(&format!("Serve it with `symtrail serve --config {}`", path.display()))?)
    }
}

/// A trailing argument is a path in the source root, absolute or not.
fn project_of(part: &str, root: &Path) -> Option<String> {
    let below =
        Path::new(part).strip_prefix(root).unwrap_or(Path::new(part.trim_start_matches('/')));
    below.iter().find(|name| *name != ".").map(|name| name.to_string_lossy().into_owned())
}

/// The flags that were given and have nothing to do here.
struct IgnoredFlags(Vec<String>);

/// Each with its letter, and with the least and the most values that it takes.
const IGNORED_FLAGS: &[(&str, Option<char>, (usize, usize))] = &[
    ("annotationCache", None, (1, 1)),
    ("apiTimeout", None, (1, 1)),
    ("assignTags", Some('G'), (0, 0)),
    ("canonicalRoot", None, (1, 1)),
    ("connectTimeout", None, (1, 1)),
    ("ctagOpts", Some('o'), (1, 1)),
    ("ctagsTimeout", None, (1, 1)),
    ("defaultProject", Some('p'), (1, 1)),
    ("depth", None, (1, 1)),
    ("disableRepository", None, (1, 1)),
    ("economical", Some('e'), (0, 0)),
    ("historyBased", None, (1, 1)),
    ("historyCache", None, (1, 1)),
    ("historyFileThreads", None, (1, 1)),
    ("historyThreads", None, (1, 1)),
    ("leadingWildCards", None, (1, 1)),
    ("lock", Some('l'), (1, 1)),
    ("mandoc", None, (1, 1)),
    ("memory", Some('m'), (1, 1)),
    ("nestingMaximum", None, (1, 1)),
    ("optimize", Some('O'), (1, 1)),
    ("progress", None, (0, 0)),
    ("quickScan", Some('Q'), (1, 1)),
    ("quiet", Some('q'), (0, 0)),
    ("reduceSegmentCount", None, (0, 0)),
    ("remote", Some('r'), (1, 1)),
    ("renamedHistory", None, (1, 1)),
    ("repository", None, (1, 1)),
    ("search", Some('S'), (0, 1)),
    ("style", None, (1, 1)),
    ("symlink", Some('N'), (1, 1)),
    ("tabSize", Some('t'), (1, 1)),
    ("token", None, (1, 1)),
    ("updateConfig", None, (0, 0)),
    ("uri", Some('U'), (1, 1)),
    ("userPage", None, (1, 1)),
    ("userPageSuffix", None, (1, 1)),
    ("verbose", Some('v'), (0, 0)),
    ("webappCtags", None, (1, 1)),
];

impl Args for IgnoredFlags {
    fn augment_args(command: Command) -> Command {
        command.args(IGNORED_FLAGS.iter().map(|&(name, letter, (least, most))| {
            let flag = Arg::new(name).long(name).short(letter).hide(true);
            match most {
                0 => flag.action(ArgAction::Count),
                _ => flag.action(ArgAction::Append).num_args(least..=most),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        IgnoredFlags::augment_args(command)
    }
}

impl FromArgMatches for IgnoredFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<IgnoredFlags, clap::Error> {
        let is_given =
            |name| matches.value_source(name) == Some(clap::parser::ValueSource::CommandLine);
        let given = IGNORED_FLAGS.iter().filter(|(name, ..)| is_given(name));
        Ok(IgnoredFlags(given.map(|(name, ..)| format!("--{name}")).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = IgnoredFlags::from_arg_matches(matches)?;
        Ok(())
    }
}
