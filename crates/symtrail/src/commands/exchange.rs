//! `export` and `import`.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use indicatif::HumanCount;
use symtrail_engine::exchange::{Exported, Imported, ScipImport, export_scip, export_tags};
use symtrail_engine::{Access, Budget, Engine, Snapshot, View};
use symtrail_exchange::uri;

use crate::context::{Context, Outcome};
use crate::location;
use crate::output::{self, Layout};

/// Write the index's names for other tools: a tags file, or a SCIP index
#[derive(Args)]
pub struct Export {
    #[command(subcommand)]
    format: ExportFormat,
    /// Write to this file instead of stdout
    #[arg(short, long, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Subcommand)]
enum ExportFormat {
    /// A sorted tags file, with plain and qualified names
    Ctags {
        /// Add prototypes and other declarations
        #[arg(long)]
        declarations: bool,
    },
    /// A SCIP index of one project
    Scip {
        /// Add the names whose symbol is a guess; the format cannot mark them
        #[arg(long)]
        guesses: bool,
    },
}

fn open(context: &Context) -> Result<(Engine, View)> {
    ensure!(context.options.server.is_none(), "this command needs the index itself, not --server");
    let engine = Engine::new(context.store()?);
    let view = engine.view(&context.scope()?, Access::Everything, Budget::default())?;
    Ok((engine, view))
}

fn only_project(view: &View) -> Result<&Snapshot> {
    let [only] = view.snapshots() else { bail!("this is for one project; name it with --project") };
    Ok(only)
}

impl Export {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let (_, view) = open(context)?;
        let exported = match &self.output {
            Some(path) => self
                .to_file(&view, path)
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => {
                let is_text = matches!(self.format, ExportFormat::Ctags { .. });
                ensure!(
                    is_text || !io::stdout().is_terminal(),
                    "SCIP is binary; give --output FILE"
                );
                self.write(&view, &location::current_directory()?, io::stdout().lock())?
            }
        };
        for path in &exported.left_out {
            output::warn(&format!("{path:?} is left out: a tags file cannot hold its name"));
        }
        let (names, files) = (HumanCount(exported.names as u64), HumanCount(exported.files as u64));
        context.output.note(&format!("{names} names in {files} files"))?;
        Ok(if exported.names == 0 { Outcome::NothingFound } else { Outcome::Done })
    }

    /// An editor that reads the file meanwhile sees the old one.
    fn to_file(&self, view: &View, path: &Path) -> Result<Exported> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let directory = path.parent().context("it is a directory")?.canonicalize()?;
        if path.exists() && !path.is_file() {
            return self.write(view, &location::current_directory()?, File::create(path)?);
        }
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().make_in(&directory, create)?;
        let exported = self.write(view, &directory, file.as_file())?;
        file.persist(path)?;
        Ok(exported)
    }

    /// Editors look for a tag's file from the `directory` that holds the tags.
    fn write(&self, view: &View, directory: &Path, out: impl Write) -> Result<Exported> {
        let mut out = BufWriter::new(out);
        let prefix = |snapshot: &Snapshot| {
            let source = Path::new(&snapshot.source);
            let root = match snapshot.revision.commit {
                None => source.strip_prefix(directory).unwrap_or(source),
                Some(_) if view.snapshots().len() > 1 => Path::new(&snapshot.project),
                Some(_) => Path::new(""),
            };
            root.join("").to_string_lossy().into_owned()
        };
        let exported = match self.format {
            ExportFormat::Ctags { declarations } => {
                export_tags(view, prefix, declarations, &mut out)
            }
            ExportFormat::Scip { guesses } => {
                let snapshot = only_project(view)?;
                let source = Path::new(&snapshot.source);
                let root =
                    if source.is_absolute() { uri::of(source) } else { snapshot.source.clone() };
                export_scip(snapshot, &root, guesses, &mut out)
            }
        };
        let exported = exported.map_err(|error| match error {
            symtrail_engine::Error::Output(cause) => anyhow::Error::from(cause),
            other => other.into(),
        })?;
        out.flush()?;
        Ok(exported)
    }
}

/// Take a compiler's answers from a SCIP index
#[derive(Args)]
pub struct Import {
    #[command(subcommand)]
    format: ImportFormat,
}

#[derive(Subcommand)]
enum ImportFormat {
    /// Let a SCIP index override the answers in the files that still match it
    Scip {
        /// What the indexer wrote
        #[arg(default_value = "index.scip")]
        file: PathBuf,
        /// The project's directory in which the indexer ran [default: as the file says, else the root]
        #[arg(long, value_name = "DIR")]
        directory: Option<String>,
        /// Forget all that the project has imported instead
        #[arg(long, conflicts_with_all = ["file", "directory"])]
        remove: bool,
    },
}

impl Import {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let ImportFormat::Scip { file, directory, remove } = self.format;
        let (engine, view) = open(context)?;
        let snapshot = only_project(&view)?;
        if remove {
            engine.remove_imports(&snapshot.project)?;
            return Ok(Outcome::Done);
        }
        let directory = |root: &str| {
            let stated = || {
                let root = uri::path(root)?.canonicalize().ok()?;
                Some(root.strip_prefix(&snapshot.source).ok()?.to_string_lossy().into_owned())
            };
            directory.clone().or_else(stated).unwrap_or_default()
        };
        let import = || {
            let input = &mut BufReader::new(File::open(&file)?);
            anyhow::Ok(engine.import_scip(ScipImport { input, snapshot, directory: &directory })?)
        };
        let report = import().with_context(|| format!("cannot import {}", file.display()))?;
        let Imported { project, tool, files, occurrences, changed, unknown } = &report;
        for (paths, reason) in
            [(changed, "it has changed since"), (unknown, "it is not in the index")]
        {
            paths.iter().for_each(|path| output::warn(&format!("{path} is left out: {reason}")));
        }
        ensure!(
            *files > 0,
            "no file of {} matches {project}; run the indexer again, or say with --directory where it ran",
            file.display()
        );
        if context.output.layout == Layout::Json {
            context.output.json(&report)?;
        } else {
            let (names, files) = (HumanCount(*occurrences as u64), HumanCount(*files as u64));
            context
                .output
                .note(&format!("{project}: {names} names in {files} files, from {tool}"))?;
        }
        Ok(Outcome::Done)
    }
}
