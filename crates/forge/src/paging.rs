//! Reads every page of a listing, within the forge's rate limit.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use symtrail_config::Forge;
use ureq::http::{HeaderMap, Response};

use crate::{Error, Repository, api};

/// A listing sleeps through a rate limit that ends this soon. For a longer one it fails.
const MAX_SLEEP: Duration = Duration::from_secs(60);
/// GitHub asks for this pause after a rate limit that names no time.
const DEFAULT_PAUSE: Duration = Duration::from_secs(60);
/// No forge's rate limit lasts longer, so a later time comes from a wrong clock.
const MAX_PAUSE: Duration = Duration::from_secs(3600);
const MAX_ATTEMPTS: u32 = 3;
const MAX_PAGES: usize = 10_000;
const MAX_PAGE_BYTES: u64 = 32 << 20;

/// The repositories by their paths. It fails unless it has them all.
pub fn list(forge: &Forge) -> Result<BTreeMap<String, Repository>, Error> {
    let (address, first) = api::listing(forge);
    let (mut found, mut asked, mut query) = (BTreeMap::new(), HashSet::new(), first.to_owned());
    loop {
        if !asked.insert(query.clone()) || asked.len() > MAX_PAGES {
            return Err(Error::Malformed("its pages do not end".into()));
        }
        let page = get(forge, &format!("{address}?{query}"))?;
        found.extend(
            api::repositories(forge, page.body())?.into_iter().map(|it| (it.path.clone(), it)),
        );
        let Some(next) = next_query(page.headers()) else {
            let total = number(page.headers(), &["x-total-count", "x-total"]).unwrap_or(0) as usize;
            let incomplete = Error::Incomplete { found: found.len(), total };
            return if found.len() < total { Err(incomplete) } else { Ok(found) };
        };
        query = next;
        until_reset(page.headers()).map_or(Ok(()), sleep)?;
    }
}

fn get(forge: &Forge, url: &str) -> Result<Response<Vec<u8>>, Error> {
    let mut attempts = 0;
    loop {
        let headers = api::headers(forge).into_iter();
        let request =
            headers.fold(forge.agent.get(url), |it, (name, value)| it.header(name, value));
        let (head, body) = request.call()?.into_parts();
        let response = Response::from_parts(
            head,
            body.into_with_config().limit(MAX_PAGE_BYTES).read_to_vec()?,
        );
        attempts += 1;
        match refusal(forge, &response) {
            None => return Ok(response),
            Some(Error::RateLimited(pause)) if attempts < MAX_ATTEMPTS => sleep(pause * attempts)?,
            Some(error) => return Err(error),
        }
    }
}

fn sleep(pause: Duration) -> Result<(), Error> {
    if pause > MAX_SLEEP {
        return Err(Error::RateLimited(pause));
    }
    std::thread::sleep(pause);
    Ok(())
}

fn refusal(forge: &Forge, response: &Response<Vec<u8>>) -> Option<Error> {
    let (status, headers) = (response.status().as_u16(), response.headers());
    if status == 200 {
        return None;
    }
    let message = message(forge, response.body());
    let retry_after = number(headers, &["retry-after"]).map(Duration::from_secs);
    let pause = retry_after.max(until_reset(headers)).map(|pause| pause.min(MAX_PAUSE));
    let is_limit = pause.is_some() || message.to_lowercase().contains("rate limit");
    Some(match status {
        429 | 403 if status == 429 || is_limit => {
            Error::RateLimited(pause.unwrap_or(DEFAULT_PAUSE))
        }
        401 | 403 if forge.token.is_none() => Error::TokenMissing(status),
        401 => Error::TokenRefused,
        404 => Error::NotFound,
        300..=399 => Error::Redirected(status),
        _ => Error::Refused { status, message },
    })
}

/// The forge's own words for a refusal. Some quote the token in them.
fn message(forge: &Forge, body: &[u8]) -> String {
    let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    let text =
        ["message", "error_description", "error"].iter().find_map(|name| body[name].as_str());
    let text = text.unwrap_or("no reason is given").to_owned();
    let text = forge.token.iter().fold(text, |text, token| text.replace(token.expose(), "***"));
    text.chars().filter(|c| !c.is_control()).take(300).collect()
}

/// How long to wait if no request is left. GitHub's headers start with `x-`, and GitLab's do not.
fn until_reset(headers: &HeaderMap) -> Option<Duration> {
    number(headers, &["x-ratelimit-remaining", "ratelimit-remaining"]).filter(|left| *left == 0)?;
    let reset = number(headers, &["x-ratelimit-reset", "ratelimit-reset"])?;
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    Some(Duration::from_secs(reset.saturating_sub(now).max(1)).min(MAX_PAUSE))
}

fn number(headers: &HeaderMap, names: &[&str]) -> Option<u64> {
    names.iter().find_map(|name| headers.get(*name)?.to_str().ok()?.trim().parse().ok())
}

/// The query of the `next` link. The rest of the link is not used: it has the forge's public name,
/// which need not be the one that we were told to trust with the token.
fn next_query(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all("link").iter().filter_map(|line| line.to_str().ok());
    let mut links = lines.flat_map(|line| line.split('<')).filter_map(|link| link.split_once('>'));
    let (url, _) =
        links.find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))?;
    Some(url.split_once('?').unwrap_or_default().1.to_owned())
}
