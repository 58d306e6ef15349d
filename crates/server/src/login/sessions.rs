//! The sessions of users who have logged in.
//!
//! They are kept in memory, so logging out really ends one, and no key has to be stored. A cookie
//! is `START.RANDOM`, where the start is in seconds since 1970; the server keeps only its hash.

use std::collections::HashMap;

use axum::http::StatusCode;
use jiff::Timestamp;
use parking_lot::Mutex;
use symtrail_config::{Digest, Login, User};

use crate::Failure;

/// Past this, a user's oldest session ends, so that one account cannot fill the memory.
const MAX_SESSIONS_PER_USER: usize = 100;

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Digest, Session>>);

struct Session {
    user: User,
    start: i64,
    /// After a reload with another provider, the same name may be another person's.
    issuer: String,
}

fn has_expired(start: i64, settings: &Login) -> bool {
    let age = Timestamp::now().as_second().saturating_sub(start);
    u64::try_from(age).is_ok_and(|age| age > settings.session_time.as_secs())
}

impl Sessions {
    /// Returns the value of the cookie.
    pub fn start(&self, user: User, settings: &Login) -> Result<String, Failure> {
        let failed = |error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error);
        let start = Timestamp::now().as_second();
        let cookie = format!("{start}.{}", symtrail_config::new_token().map_err(failed)?);
        let mut sessions = self.0.lock();
        sessions.retain(|_, session| !has_expired(session.start, settings));
        let own: Vec<_> = sessions.iter().filter(|(_, it)| it.user.name == user.name).collect();
        let oldest = own.iter().min_by_key(|(_, session)| session.start).map(|it| it.0.clone());
        if let Some(oldest) = oldest.filter(|_| own.len() >= MAX_SESSIONS_PER_USER) {
            sessions.remove(&oldest);
        }
        sessions
            .insert(Digest::of(&cookie), Session { user, start, issuer: settings.issuer.clone() });
        Ok(cookie)
    }

    /// The error says why the session is refused.
    pub fn user(&self, cookie: &str, settings: &Login) -> Result<User, &'static str> {
        let start = cookie.split_once('.').and_then(|(start, _)| start.parse().ok());
        if start.is_some_and(|start| has_expired(start, settings)) {
            return Err("the session has expired");
        }
        let sessions = self.0.lock();
        let session = sessions.get(&Digest::of(cookie)).filter(|it| it.issuer == settings.issuer);
        session.map(|session| session.user.clone()).ok_or(
            "the session is not known: its cookie was altered, it was logged out, or the server has restarted",
        )
    }

    pub fn end(&self, cookie: &str) {
        self.0.lock().remove(&Digest::of(cookie));
    }
}
