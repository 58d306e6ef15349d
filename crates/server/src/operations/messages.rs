//! Banners that tools post for a while, as during a sync. They do not outlast the process.

use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::Query;
use axum::http::StatusCode;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_config::{Banner, Level, parse_duration};

use super::Admin;
use crate::{Failure, RequestContext};

/// The tag of a message for every page.
const MAIN: &str = "main";

const MAX_MESSAGES: usize = 500;
const MAX_TEXT_BYTES: usize = 4096;
const DEFAULT_DURATION: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Messages(Mutex<Vec<Message>>);

struct Message {
    text: String,
    level: Level,
    /// Projects and groups, or [`MAIN`].
    tags: Vec<String>,
    created: Timestamp,
    expiration: Timestamp,
}

impl Messages {
    fn current(&self) -> MutexGuard<'_, Vec<Message>> {
        let (mut messages, now) = (self.0.lock(), Timestamp::now());
        messages.retain(|message| message.expiration > now);
        messages
    }

    pub fn banners(&self) -> Vec<Banner> {
        let banner = |Message { text, level, tags, .. }: &Message| {
            let projects =
                if tags.iter().any(|tag| tag == MAIN) { Vec::new() } else { tags.clone() };
            Banner { text: text.clone(), level: *level, projects }
        };
        self.current().iter().map(banner).collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Posted {
    text: String,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    message_level: Level,
    duration: Option<String>,
}

pub(super) async fn add(admin: Admin, body: Bytes) -> Result<StatusCode, Failure> {
    let Posted { text, mut tags, message_level: level, duration } =
        serde_json::from_slice(&body).map_err(Failure::bad_request)?;
    if text.trim().is_empty() || text.len() > MAX_TEXT_BYTES {
        return Err(Failure::bad_request(format!("the text has from 1 to {MAX_TEXT_BYTES} bytes")));
    }
    let duration = duration.as_deref().map_or(Ok(DEFAULT_DURATION), parse_duration);
    let created = Timestamp::now();
    let expiration = created.checked_add(duration.map_err(Failure::bad_request)?);
    let expiration = expiration.map_err(Failure::bad_request)?;
    tags.extend(tags.is_empty().then(|| MAIN.to_owned()));
    let mut messages = admin.state.messages.current();
    messages.retain(|message| (&message.text, &message.tags) != (&text, &tags));
    if messages.len() >= MAX_MESSAGES {
        return Err(Failure::bad_request(format!("there are {MAX_MESSAGES} messages already")));
    }
    messages.push(Message { text, level, tags, created, expiration });
    Ok(StatusCode::CREATED)
}

#[derive(Deserialize)]
pub(super) struct Tagged {
    tag: Option<String>,
}

/// With a body, only the messages that have that text.
pub(super) async fn delete(
    admin: Admin,
    Query(Tagged { tag }): Query<Tagged>,
    text: String,
) -> Result<StatusCode, Failure> {
    let tag = tag.ok_or_else(|| Failure::bad_request("say which messages with ?tag="))?;
    let is_meant = |it: &Message| it.tags.contains(&tag) && (text.is_empty() || it.text == text);
    admin.state.messages.current().retain(|message| !is_meant(message));
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn list(
    context: RequestContext,
    Query(Tagged { tag }): Query<Tagged>,
) -> Json<Vec<Value>> {
    let is_visible = |tag: &&String| {
        *tag == MAIN
            || context.user.is_admin
            || !context.policy.projects_named(tag, &context.access).is_empty()
    };
    let date = |time: Timestamp| time.strftime("%B %-d, %Y at %-I:%M:%S %p UTC").to_string();
    let describe = |message: &Message| {
        let tags: Vec<&String> = message.tags.iter().filter(is_visible).collect();
        let is_wanted = tag.as_ref().map_or(!tags.is_empty(), |tag| tags.contains(&tag));
        is_wanted.then(|| {
            json!({
                "text": message.text,
                "messageLevel": message.level,
                "tags": tags,
                "created": date(message.created),
                "expiration": date(message.expiration),
                "expired": false,
            })
        })
    };
    Json(context.state.messages.current().iter().filter_map(describe).collect())
}
