//! The native API: each question of the engine is a POST to `/api/v2/NAME`.
//!
//! The body holds the question's fields and the scope's. The answer is `{"items", "summary"}`, or,
//! for a client that accepts NDJSON, a line for each item and a last one for the summary or an error.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use symtrail_engine::{Coverage, Error, Question, Scope, Service, Summary, View};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use utoipa::ToSchema;

use crate::{Failure, RequestContext, Routes, openapi};

pub const PREFIX: &str = "/api/v2";
pub const NDJSON: &str = "application/x-ndjson";

/// The most bytes of items in an answer that is not streamed.
const MAX_ANSWER_BYTES: usize = 16 << 20;
const CHUNK: usize = 32 << 10;

/// What every request may hold beside its question.
#[derive(Deserialize, ToSchema)]
pub(crate) struct RequestOptions {
    #[serde(flatten)]
    scope: Scope,
    /// Cuts the answer after this many milliseconds, if that is sooner than the server would.
    timeout_ms: Option<u64>,
}

/// Receives each item as JSON.
type Emit<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;
type Answerer = fn(&View, &[u8], Emit) -> symtrail_engine::Result<Summary>;

fn parse<T: DeserializeOwned>(body: &[u8]) -> symtrail_engine::Result<T> {
    let body = if body.is_empty() { b"{}" } else { body };
    serde_json::from_slice(body)
        .map_err(|error| Error::BadRequest(format!("bad request body: {error}")))
}

fn answer<Q: Question>(view: &View, body: &[u8], emit: Emit) -> symtrail_engine::Result<Summary> {
    let mut json = Vec::new();
    view.ask(&parse::<Q>(body)?, &mut |item| {
        json.clear();
        serde_json::to_writer(&mut json, &item).expect("items are plain data");
        emit(&json)
    })
}

impl Service for Routes {
    fn offer<Q: Question>(&mut self) {
        *self = route(std::mem::take(self), Q::NAME, answer::<Q>);
    }
}

fn route(routes: Routes, name: &str, answerer: Answerer) -> Routes {
    routes.post(&format!("{PREFIX}/{name}"), move |context, headers, body| {
        ask(answerer, context, headers, body)
    })
}

pub fn router() -> Routes {
    let description = async |context: RequestContext| Json(openapi::description(&context.base));
    let mut routes = Routes::default().get(&format!("{PREFIX}/openapi.json"), description);
    symtrail_engine::each_question(&mut routes);
    routes
}

async fn ask(
    answerer: Answerer,
    context: RequestContext,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Failure> {
    let RequestOptions { scope, timeout_ms } = parse(&body)?;
    let (limits, timeout) =
        (context.policy.config.limits, timeout_ms.map_or(Duration::MAX, Duration::from_millis));
    if headers.get(header::ACCEPT).is_some_and(|accepted| accepted == NDJSON) {
        return stream(answerer, context, scope, timeout.min(limits.stream_time), body).await;
    }
    let whole = move |view: &View| {
        let mut json = br#"{"items":["#.to_vec();
        let mut is_cut = false;
        let mut summary = answerer(view, &body, &mut |item| {
            is_cut = json.len() > MAX_ANSWER_BYTES;
            if is_cut {
                return ControlFlow::Break(());
            }
            json.extend(json.last().filter(|last| **last != b'[').map(|_| b','));
            json.extend_from_slice(item);
            ControlFlow::Continue(())
        })?;
        if is_cut {
            summary.coverage = Coverage::Capped;
            summary.notes.push(format!(
                "the answer is cut at {MAX_ANSWER_BYTES} bytes; page it, or accept {NDJSON}"
            ));
        }
        json.extend(format!(r#"],"summary":{}}}"#, json!(summary)).bytes());
        Ok(json)
    };
    let json = context.run_within(timeout.min(limits.query_time), scope, whole).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}

/// A failure before the first chunk gets a status of its own.
async fn stream(
    answerer: Answerer,
    context: RequestContext,
    scope: Scope,
    time: Duration,
    body: Bytes,
) -> Result<Response, Failure> {
    let (sender, mut receiver) = mpsc::channel::<Result<Vec<u8>, Failure>>(2);
    let (chunks, runtime) = (sender.clone(), tokio::runtime::Handle::current());
    let deadline = tokio::time::Instant::now() + time;
    let work = move |view: &View| {
        let mut chunk = Vec::new();
        let summary = answerer(view, &body, &mut |item| {
            [br#"{"item":"#, item, b"}\n"].iter().for_each(|part| chunk.extend_from_slice(part));
            if chunk.len() < CHUNK {
                return ControlFlow::Continue(());
            }
            // A client that stops reading holds its thread no longer than the deadline.
            match runtime
                .block_on(async { tokio::time::timeout_at(deadline, chunks.reserve()).await })
            {
                Ok(Ok(permit)) => permit.send(Ok(std::mem::take(&mut chunk))),
                _ => return ControlFlow::Break(()),
            }
            ControlFlow::Continue(())
        })?;
        chunk.extend(format!("{}\n", json!({ "summary": summary })).bytes());
        Ok(chunk)
    };
    tokio::spawn(async move {
        tokio::select! {
            last = context.run_within(time, scope, work) => drop(sender.send(last).await),
            () = sender.closed() => {}
        }
    });
    let first = receiver.recv().await.transpose()?.map(Ok);
    let error_line =
        |failure: Failure| format!("{}\n", json!({ "error": failure.message })).into_bytes();
    let chunks = tokio_stream::iter(first).chain(ReceiverStream::new(receiver));
    let body = Body::from_stream(
        chunks.map(move |chunk| Ok::<_, Infallible>(chunk.unwrap_or_else(error_line))),
    );
    Ok(([(header::CONTENT_TYPE, NDJSON)], body).into_response())
}
