//! The shape that all questions share, so that a front can carry any of them alike.

use serde::Serialize;
use serde::de::DeserializeOwned;
use symtrail_api::{Result, Sink, Summary};
use utoipa::ToSchema;

use crate::View;

/// Its fields and those of its items are the native API, so they are public for good.
pub trait Question: Serialize + DeserializeOwned + ToSchema + Send + 'static {
    /// The last part of its route.
    const NAME: &'static str;

    type Item: Serialize + DeserializeOwned + ToSchema + Send + 'static;

    /// Fronts call [`View::ask`] instead.
    fn answer(&self, view: &View, sink: Sink<Self::Item>) -> Result<Summary>;
}

/// A front that serves all questions alike. The engine's `each_question` offers each one to it.
pub trait Service {
    fn offer<Q: Question>(&mut self);
}
