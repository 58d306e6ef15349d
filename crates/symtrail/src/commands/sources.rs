//! The arguments that say what to index and how.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use itertools::Itertools;
use symtrail_engine::ProjectSettings;

use crate::cli::Options;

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
    #[arg(long, short = 'T', value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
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
    #[arg(long, short = 'H')]
    pub history: bool,
    /// Leave out what fits this glob; it may be repeated, and an empty one clears the list
    #[arg(long, short = 'i', value_name = "GLOB")]
    pub ignore: Vec<String>,
    /// Index only the files that fit this glob; it may be repeated
    #[arg(long, short = 'I', value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave out larger files [default: 128MiB]
    #[arg(long, value_name = "SIZE")]
    pub max_file_size: Option<ByteSize>,
    /// Read the files that fit a glob in this language
    #[arg(long = "language", value_name = "GLOB=NAME")]
    pub languages: Vec<String>,
    /// The character set of files that have no byte-order mark, such as shift_jis [default: utf-8]
    #[arg(long = "encoding", value_name = "[GLOB=]LABEL")]
    pub encodings: Vec<String>,
    /// Universal Ctags, to find definitions in the languages that have no analyser here
    #[arg(long, short = 'c', value_name = "PROGRAM")]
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
    /// A project that this one may use; it may be repeated, in order [default: they are inferred]
    #[arg(long, value_name = "NAME")]
    pub uses: Vec<String>,
    /// Resolve names into this project, but search it only when it is named
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub library: Option<bool>,
    /// Also index, as libraries, the headers and packages that are installed here for this project
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub with_dependencies: Option<bool>,
    /// A directory or Subversion URL outside the project in which its repositories may keep data
    #[arg(long = "trust-repository", value_name = "DIR_OR_URL")]
    pub trusted_repositories: Vec<String>,
    /// Let a partial clone fetch what it lacks, with the commands that its configuration names
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub fetch_missing_objects: Option<bool>,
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
            (&self.uses, &mut settings.uses),
            (&self.defines, &mut settings.defines),
            (&self.preferred_paths, &mut settings.preferred_paths),
        ] {
            given(flag).into_iter().for_each(|values| *setting = values);
        }
        if let Some(places) = given(&self.trusted_repositories) {
            let absolute = |place: String| match place.contains("://") {
                true => Ok(place),
                false => Ok(std::path::absolute(place)?.display().to_string()),
            };
            settings.trusted_repositories =
                places.into_iter().map(absolute).collect::<Result<_>>()?;
        }
        settings.fetch_missing_objects =
            self.fetch_missing_objects.unwrap_or(settings.fetch_missing_objects);
        settings.library = self.library.unwrap_or(settings.library);
        settings.with_dependencies = self.with_dependencies.unwrap_or(settings.with_dependencies);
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
        if let Some(pairs) = given(&self.encodings) {
            let pairs = pairs
                .iter()
                .map(|it| it.rsplit_once('=').unwrap_or((ProjectSettings::ALL_FILES, it)));
            settings.encodings = pairs.map(|(glob, label)| (glob.into(), label.into())).collect();
            settings.encodings()?;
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
