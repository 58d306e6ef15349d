//! `serve`.

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Args;
use symtrail_engine::Engine;
use symtrail_engine::index::Run;
use symtrail_server::{Frame, Routes, Site};
use symtrail_store::Effort;

use super::sources::{Plan, Sources};
use crate::context::{Context, Outcome};
use crate::output;

/// Serve the site and the APIs, and index what is missing
#[derive(Args)]
pub struct Serve {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Put every route under this path, such as /source
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    base_path: String,
    /// Serve the index as it is, and never write to it
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    sources: Sources,
}

fn routes() -> Routes {
    symtrail_server::router().merge(symtrail_web::router())
}

impl Serve {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Plan { store, sources } = self.sources.plan(&context.options)?;
        let frame = Frame::new(Arc::new(Engine::new(store)), &self.base_path, Site::default());
        let frame = Arc::new(frame.map_err(anyhow::Error::msg)?);
        let listener = TcpListener::bind(&self.listen)
            .with_context(|| format!("cannot listen on {}", self.listen))?;
        context.output.note(&format!(
            "Serving on http://{}{}/",
            listener.local_addr()?,
            frame.base
        ))?;
        let run =
            Arc::new(Run { threads: self.sources.threads.map(usize::from), ..Run::default() });
        let shared = frame.clone();
        let index = move || {
            *shared.indexing.write() = Some(run.clone());
            for source in sources {
                let indexed = source.and_then(|source| Ok(shared.engine.index(&source, &run)?));
                let swept =
                    indexed.and_then(|_| Ok(shared.engine.store().sweep(Effort::Routine)?));
                swept.inspect_err(output::complain).ok();
            }
            *shared.indexing.write() = None;
        };
        if !self.read_only {
            std::thread::Builder::new().stack_size(symtrail_engine::STACK_SIZE).spawn(index)?;
        }
        frame.serve(routes(), listener)?;
        Ok(Outcome::Done)
    }
}
