//! Decides whether a request is meant for this server, and who has sent it.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use symtrail_config::{Config, Digest, User};

use crate::Failure;
use crate::query_limiter::Client;

const PROXY_SECRET: &str = "x-symtrail-proxy-secret";

/// A web page can point a name of its own at a private address, and then read what is served there.
/// The name in `Host` gives it away.
pub fn check_host(headers: &HeaderMap, config: &Config, on_loopback: bool) -> Result<(), Failure> {
    let hosts = &config.server.hosts;
    let Some(written) = headers.get(header::HOST).filter(|_| on_loopback || !hosts.is_empty())
    else {
        return Ok(());
    };
    let authority = Authority::try_from(written.as_bytes()).ok();
    let host = authority.as_ref().map_or("", Authority::host).to_ascii_lowercase();
    let host = host.trim_end_matches('.').trim_matches(['[', ']']);
    let is_ours = match host.parse::<IpAddr>() {
        Ok(address) => !on_loopback || address.to_canonical().is_loopback(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    };
    if is_ours || hosts.iter().any(|known| known.trim_end_matches('.').eq_ignore_ascii_case(host)) {
        return Ok(());
    }
    let message =
        format!("this server is not known as {host:?}; if it should be, add that to server.hosts");
    Err(Failure::new(StatusCode::FORBIDDEN, message))
}

/// A token takes precedence over the user that a proxy names.
pub fn identify(
    headers: &HeaderMap,
    config: &Config,
    peer: IpAddr,
) -> Result<(User, Client), Failure> {
    let has_secret = |secret: &symtrail_config::Secret| {
        headers.get(PROXY_SECRET).is_some_and(|sent| secret.is(sent.as_bytes()))
    };
    let is_proxy = config.access.trusts(peer) && config.access.proxy_secret.iter().all(has_secret);
    let token = bearer_token(headers)?;
    let user = match token.and_then(|token| owner(token, config)) {
        Some(owner) => owner,
        None => {
            let named = if is_proxy { named_by_proxy(headers, config)? } else { User::default() };
            // A proxy may pass on a token of its own, and OpenGrok's clients always send one.
            let knows_users = !config.tokens.is_empty()
                || config.access.user_header.is_some()
                || config.login.is_some();
            if token.is_some() && named.name.is_none() && knows_users {
                return Err(Failure::new(StatusCode::UNAUTHORIZED, "the token is not known here"));
            }
            named
        }
    };
    // Only the last address was added by the proxy itself.
    let forwarded = values(headers, "x-forwarded-for").last().filter(|_| is_proxy);
    let address = forwarded.and_then(|address| address.parse().ok()).unwrap_or(peer);
    let client = user.name.clone().map_or(Client::At(address), Client::Named);
    Ok((user, client))
}

/// A proxy may skip its own login for any header that looks like a token, so a token that cannot
/// be read must never count as no token. Other schemes, such as `Basic`, are the proxy's business.
fn bearer_token(headers: &HeaderMap) -> Result<Option<&str>, Failure> {
    let refusal = |message| Failure::new(StatusCode::UNAUTHORIZED, message);
    let value = match Vec::from_iter(headers.get_all(header::AUTHORIZATION))[..] {
        [] => return Ok(None),
        [value] => value,
        _ => return Err(refusal("the Authorization header is given more than once")),
    };
    let value = value.to_str().map_err(|_| refusal("the Authorization header is not ASCII"))?;
    let (scheme, token) = value.trim().split_once([' ', '\t']).unwrap_or((value.trim(), ""));
    Ok(scheme.eq_ignore_ascii_case("bearer").then(|| token.trim()))
}

/// Hashes are compared, so the time that this takes reveals nothing about a token.
fn owner(token: &str, config: &Config) -> Option<User> {
    let digest = Digest::of(token);
    let (name, token) = config.tokens.iter().find(|(_, token)| token.sha256 == digest)?;
    let name = Some(token.user.as_ref().unwrap_or(name).clone());
    Some(User { name, groups: token.user_groups.clone(), is_admin: token.admin })
}

fn named_by_proxy(headers: &HeaderMap, config: &Config) -> Result<User, Failure> {
    let Some(header) = &config.access.user_header else { return Ok(User::default()) };
    let name = match Vec::from_iter(headers.get_all(header))[..] {
        [] => "",
        [name] => str::from_utf8(name.as_bytes())
            .map_err(|_| Failure::bad_request(format!("{header} is not in UTF-8")))?,
        // The proxy has added its own to the client's, instead of replacing that.
        _ => return Err(Failure::bad_request(format!("{header} is given more than once"))),
    };
    if let Some(header) = &config.access.groups_header
        && headers.get_all(header).iter().any(|value| str::from_utf8(value.as_bytes()).is_err())
    {
        return Err(Failure::bad_request(format!("{header} is not in UTF-8")));
    }
    let groups = config.access.groups_header.iter().flat_map(|header| values(headers, header));
    let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    Ok(User { name, groups: groups.map(str::to_owned).collect(), is_admin: false })
}

/// Returns the comma-separated values of all headers with one name.
fn values<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines = headers.get_all(name).iter().filter_map(|it| str::from_utf8(it.as_bytes()).ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}
