//! Asks the engine's questions of a local index or of a server, with the same answers.

pub mod http;
mod remote;
mod workspace;

use std::ops::ControlFlow;
use std::sync::Arc;

pub use remote::Remote;
use symtrail_engine::{Access, Budget, Engine, Fault, Question, Scope, Sink, Summary};
pub use workspace::Workspace;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] symtrail_engine::Error),
    /// The server's own words.
    #[error("{message}")]
    Refused { fault: Fault, message: String },
    /// The URL is without credentials.
    #[error("cannot ask the server at {url}: {cause}")]
    Unreachable { url: String, cause: String },
}

impl Error {
    pub fn fault(&self) -> Fault {
        match self {
            Error::Engine(error) => error.fault(),
            Error::Refused { fault, .. } => *fault,
            Error::Unreachable { .. } => Fault::Unavailable,
        }
    }
}

/// Each question sees the newest published state.
#[derive(Clone)]
pub enum Backend {
    Local(Arc<Engine>),
    Remote(Remote),
}

impl Backend {
    pub fn ask<Q: Question>(
        &self,
        scope: &Scope,
        budget: &Budget,
        question: &Q,
        sink: Sink<Q::Item>,
    ) -> Result<Summary> {
        match self {
            Backend::Local(engine) => {
                Ok(engine.view(scope, Access::Everything, budget.clone())?.ask(question, sink)?)
            }
            Backend::Remote(remote) => remote.ask(scope, budget, question, sink),
        }
    }

    pub fn collect<Q: Question>(
        &self,
        scope: &Scope,
        budget: &Budget,
        question: &Q,
    ) -> Result<(Vec<Q::Item>, Summary)> {
        let mut items = Vec::new();
        let summary = self.ask(scope, budget, question, &mut |item| {
            items.push(item);
            ControlFlow::Continue(())
        })?;
        Ok((items, summary))
    }
}
