//! `serve`.

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Args;
use symtrail_config::{Config, LogFormat};
use symtrail_engine::Engine;
use symtrail_engine::index::Source;
use symtrail_server::{ConfigManager, Planner, Routes};
use symtrail_updater::{IndexUpdater, ProjectSpec};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::sources::Sources;
use crate::context::{Context, Outcome};
use crate::output::styles::PLAIN;
use crate::plan::Plan;

/// Serve the site and the APIs, index what is missing, and follow changes
#[derive(Args)]
pub struct Serve {
    /// The address to listen on; port 0 takes a free one [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Put every route under this path, such as /source
    #[arg(long, value_name = "PATH")]
    base_path: Option<String>,
    /// Serve the index as it is, and never write to it
    #[arg(long)]
    read_only: bool,
    /// Print every route, as for the rules of a proxy, instead of serving
    #[arg(long)]
    list_routes: bool,
    #[command(flatten)]
    sources: Sources,
}

fn routes() -> Routes {
    symtrail_server::router().merge(symtrail_web::router()).merge(symtrail_mcp::routes())
}

impl Serve {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let config = context.options.config.clone();
        let base = self.base_path.as_ref().unwrap_or(&config.server.base_path);
        let base = symtrail_config::base_path(base).map_err(anyhow::Error::msg)?;
        if self.list_routes {
            for (method, path) in routes().list() {
                context.output.line(PLAIN, &format!("{method} {base}{path}"))?;
            }
            return Ok(Outcome::Done);
        }
        let plan = Plan::new(self.sources, &context.options)?;
        let address = self.listen.as_ref().unwrap_or(&config.server.listen);
        let listener =
            TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        let scheme = if config.server.tls.is_some() { "https" } else { "http" };
        let greeting = format!("Serving on {scheme}://{}{base}/", listener.local_addr()?);

        let format = config.server.log_format;
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
        // Reporting that the log cannot be written would itself fail, and end the thread.
        let log = log.log_internal_errors(false);
        // Some libraries tell of every request.
        let wanted = Targets::new().with_default(Level::WARN).with_target("symtrail", Level::INFO);
        match format {
            LogFormat::Text => log.finish().with(wanted).init(),
            LogFormat::Json => log.json().flatten_event(true).finish().with(wanted).init(),
        }
        let engine = Engine::new(plan.store.clone()).without_upgrades();
        let engine = Arc::new(engine.requiring_index(self.read_only));
        let options = symtrail_updater::Options { threads: plan.threads(&config), observer: None };
        let updater =
            (!self.read_only).then(|| IndexUpdater::start(engine.clone(), options)).transpose()?;
        let manager = ConfigManager::new(engine, updater, planner(plan), config);
        let announce = || match format {
            LogFormat::Text => drop(context.output.note(&greeting)),
            LogFormat::Json => tracing::info!("{greeting}"),
        };
        symtrail_server::serve(manager, base, routes(), listener, announce)?;
        Ok(Outcome::Done)
    }
}

fn planner(plan: Plan) -> Planner {
    Box::new(move |config, catalogue| {
        let sources = plan.sources(config, catalogue).into_iter();
        sources
            .map(|it| it.map(|it| project_spec(it, config)).map_err(|it| format!("{it:#}")))
            .collect()
    })
}

fn project_spec(source: Source, config: &Config) -> ProjectSpec {
    let project = config.project(&source.name);
    let in_root = config.source_root.as_ref().is_some_and(|root| root.join(&source.name).is_dir());
    ProjectSpec {
        watch: project.is_watched(),
        interval: project.fetch_interval_or(ProjectSpec::DEFAULT_INTERVAL),
        yields: project.source.is_none() && !in_root,
        source,
    }
}
