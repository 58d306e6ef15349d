//! `lsp` and `mcp`.

use std::io::{stdin, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Args;
use symtrail_client::{Backend, Workspace};
use symtrail_engine::index::Source;
use symtrail_engine::{Engine, Scope};
use symtrail_lsp::Ending;
use symtrail_store::Catalogue;
use symtrail_updater::{IndexUpdater, ProjectSpec};

use crate::context::{Context, Outcome};
use crate::location;

/// Be a language server on stdio, which indexes the editor's workspace and follows its changes
#[derive(Args)]
pub struct Lsp {
    /// Answer from the index as it is, and never write to it
    #[arg(long)]
    read_only: bool,
    /// Do not index the headers and packages that are installed for the workspace
    #[arg(long)]
    no_dependencies: bool,
    /// Does nothing; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let open = |root: Option<&Path>| {
            workspace(context, root, self.read_only, !self.no_dependencies)
                .map_err(|error| format!("{error:#}"))
        };
        // The specification asks for the status 1 after an exit without a shutdown.
        Ok(match symtrail_lsp::serve(stdin().lock(), stdout(), &open)? {
            Ending::AfterShutdown => Outcome::Done,
            Ending::Abrupt => Outcome::NothingFound,
        })
    }
}

/// Serve tools to a coding agent on stdio, over the Model Context Protocol
#[derive(Args)]
pub struct Mcp {
    /// The tree to index and follow [default: the indexed tree or the git work tree around the
    /// current directory]
    #[arg(value_name = "DIR", conflicts_with = "read_only")]
    tree: Option<PathBuf>,
    /// Answer from the index as it is, and never write to it
    #[arg(long)]
    read_only: bool,
}

impl Mcp {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let real = |tree: PathBuf| {
            tree.canonicalize().with_context(|| format!("cannot read {}", tree.display()))
        };
        let tree = self.tree.map(real).transpose()?;
        let workspace = workspace(context, tree.as_deref(), self.read_only, false)?;
        symtrail_mcp::serve_stdio(workspace, context.options.timeout)?;
        Ok(Outcome::Done)
    }
}

/// Keeps the projects around or in a tree up to date. If there are none, the tree becomes one.
fn workspace(
    context: &Context,
    tree: Option<&Path>,
    read_only: bool,
    with_dependencies: bool,
) -> Result<Workspace> {
    let (options, scope) = (&context.options, context.scope()?);
    if options.server.is_some() {
        return Ok(Workspace::new(context.client()?, scope, None, false));
    }
    let here = tree.map_or_else(location::current_directory, |tree| Ok(tree.to_owned()))?;
    // Unnamed, the current directory may be any, such as the home directory, so it is not indexed.
    let is_work_tree =
        |it: &&Path| it.join(".git").exists() && Some(*it) != std::env::home_dir().as_deref();
    let new_tree =
        tree.or_else(|| here.ancestors().find(is_work_tree).filter(|_| options.index.is_none()));
    let mut store = match &options.index {
        Some(_) => context.store()?,
        None => location::around(&here, new_tree.is_none())?,
    };
    let catalogue = match store.read() {
        Err(symtrail_store::Error::Missing { .. }) => Catalogue::default(),
        reader => reader?.catalogue().clone(),
    };
    let near = catalogue.projects.iter().filter(|(name, project)| {
        let source = Path::new(&project.source);
        (here.starts_with(source) || source.starts_with(&here))
            && (scope.projects.is_empty() || scope.projects.contains(name))
    });
    let mut sources: Vec<Source> =
        near.filter_map(|(name, it)| Source::of(name, it).ok()).collect();
    sources.retain(|it| it.settings.installed_for.is_empty());
    let is_new = sources.is_empty();
    if let Some(tree) = new_tree.filter(|_| is_new && !read_only && scope == Scope::default()) {
        let source = Source::at(tree)?;
        if options.index.is_none() {
            store = location::of_tree(tree)?;
        }
        // Another checkout of it is indexed, which is then asked as a server would be.
        if !catalogue.projects.contains_key(&source.name) {
            sources.push(source);
        }
    }
    sources.iter_mut().for_each(|it| it.settings.with_dependencies |= with_dependencies);
    let engine = Arc::new(Engine::new(store));
    let is_kept = !read_only && !sources.is_empty();
    let updater =
        is_kept.then(|| IndexUpdater::start(engine.clone(), <_>::default())).transpose()?;
    if let Some(updater) = &updater {
        updater.keep(sources.into_iter().map(ProjectSpec::new).collect());
    }
    Ok(Workspace::new(Backend::Local(engine), scope, updater, is_new))
}
