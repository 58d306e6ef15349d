//! Logging in through an OpenID Connect provider, by the authorization code flow with PKCE.
//!
//! `/login` sends the browser to the provider, and keeps what is needed to finish in a cookie, so an
//! anonymous visitor costs no memory. `/login/callback` checks the provider's answer and starts a
//! session. From then on, [`LoginSite::user_of`] names the user of each request.

mod pages;
mod provider;
mod sessions;

use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use provider::{Attempt, MetadataCache};
use sessions::Sessions;
use symtrail_config::{Config, Login, User};
use tokio::sync::Semaphore;
use url::{Url, form_urlencoded};

use crate::opengrok::Parameters;
use crate::{Account, Failure, RequestContext, Routes, ServerState};

const SESSION_COOKIE: &str = "symtrail-session";
/// The attempt's `state` follows it, so that several tabs can log in at once.
const ATTEMPT_COOKIE: &str = "symtrail-login-";
const ATTEMPT_SECONDS: u64 = 600;
/// A longer address to return to would not fit in a cookie, so the home page takes its place.
const MAX_NEXT_BYTES: usize = 1000;
/// Each request to the provider blocks a thread, and anyone can cause one.
const MAX_PROVIDER_REQUESTS: usize = 16;

/// The first components of the routes that need no user. They show no project.
const PUBLIC: [&str; 6] = ["assets", "healthz", "login", "logout", "readyz", "webhook"];

pub fn router() -> Routes {
    Routes::default()
        .get("/login", start)
        .get("/login/callback", finish)
        .get("/login/style.css", pages::style)
        .get("/logout", confirm_logout)
        .post("/logout", log_out)
}

/// What the server remembers about logins.
pub struct Logins {
    sessions: Sessions,
    metadata: MetadataCache,
    provider_requests: Semaphore,
}

impl Default for Logins {
    fn default() -> Logins {
        let (sessions, metadata) = Default::default();
        Logins { sessions, metadata, provider_requests: Semaphore::new(MAX_PROVIDER_REQUESTS) }
    }
}

/// A server whose configuration has a login.
pub struct LoginSite<'a> {
    logins: &'a Logins,
    settings: &'a Login,
    /// The public address of the home page, with a final slash.
    home: Url,
}

impl<'a> LoginSite<'a> {
    pub fn of(state: &'a ServerState, config: &'a Config) -> Option<LoginSite<'a>> {
        let settings = config.login.as_ref()?;
        let origin = config.server.url.as_ref().expect("a login is refused without server.url");
        let home = Url::parse(&format!("{origin}{}/", state.base)).expect("both were validated");
        Some(LoginSite { logins: &state.logins, settings, home })
    }

    /// The user of the request's session, or an anonymous one where that is allowed. `path` is the
    /// request's without the base path, or `None` if it lies outside.
    pub fn user_of(&self, request: &Request, path: Option<&str>) -> Result<User, Box<Response>> {
        let headers = request.headers();
        let is_public = path.is_none_or(|it| PUBLIC.contains(&it.split('/').nth(1).unwrap_or("")));
        let session = cookie(headers, SESSION_COOKIE);
        let cause = match session.map(|id| self.logins.sessions.user(id, self.settings)) {
            Some(Ok(user)) => return Ok(user),
            _ if is_public => return Ok(User::default()),
            None if !self.settings.required => return Ok(User::default()),
            None => None,
            Some(Err(cause)) => Some(cause),
        };
        let next = request.uri().path_and_query().map(|address| address.as_str());
        if cause.is_none() && request.method() == Method::GET && wants_page(headers) {
            return Err(Redirect::to(&self.login_url(next)).into_response().into());
        }
        let message = cause.unwrap_or("this site needs a login, or a bearer token");
        let refusal = self.refusal(headers, Failure::new(StatusCode::UNAUTHORIZED, message), next);
        // Where anonymous users are welcome, a dead session must not lock the browser out.
        let forget =
            (!self.settings.required).then(|| self.set_cookie(SESSION_COOKIE, "", Some(0)));
        Err((AppendHeaders(forget), refusal).into_response().into())
    }

    fn login_url(&self, next: Option<&str>) -> String {
        let mut url = self.home.join("login").expect("it is a constant");
        if let Some(next) = next {
            url.query_pairs_mut().append_pair("next", next);
        }
        url.into()
    }

    fn callback_url(&self) -> Url {
        self.home.join("login/callback").expect("it is a constant")
    }

    /// Where to go after logging in, which must be on this site.
    fn destination(&self, next: Option<&str>) -> Result<Url, Failure> {
        let next = next.filter(|next| next.len() <= MAX_NEXT_BYTES).unwrap_or_default();
        let url =
            self.home.join(next).ok().filter(|it| it.as_str().starts_with(self.home.as_str()));
        url.ok_or_else(|| Failure::bad_request("the address in `next` leads to another site"))
    }

    /// A cookie without an age lasts until the browser is closed.
    fn set_cookie(
        &self,
        name: &str,
        value: &str,
        age: Option<u64>,
    ) -> (header::HeaderName, String) {
        let below = if name == SESSION_COOKIE { "" } else { "login/callback" };
        let mut line =
            format!("{name}={value}; Path={}{below}; HttpOnly; SameSite=Lax", self.home.path());
        line.extend((self.home.scheme() == "https").then_some("; Secure"));
        line.extend(age.map(|seconds| format!("; Max-Age={seconds}")));
        (header::SET_COOKIE, line)
    }

    fn refusal(&self, headers: &HeaderMap, failure: Failure, next: Option<&str>) -> Response {
        match wants_page(headers) {
            true => (
                failure.status,
                pages::notice(self, "You are not logged in", &failure.message, next),
            )
                .into_response(),
            false => failure.into_response(),
        }
    }
}

fn wants_page(headers: &HeaderMap) -> bool {
    headers
        .get(header::ACCEPT)
        .and_then(|it| it.to_str().ok())
        .is_some_and(|it| it.contains("text/html"))
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Another application on the host may have set a cookie that is not text.
    let pairs = headers
        .get_all(header::COOKIE)
        .iter()
        .flat_map(|it| it.as_bytes().split(|byte| *byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs.find(|(own, value)| *own == name && !value.is_empty()).map(|(_, value)| value)
}

fn site_of(context: &RequestContext) -> Result<LoginSite<'_>, Failure> {
    let site = LoginSite::of(&context.state, &context.policy.config);
    site.ok_or_else(|| Failure::not_found("this server has no [login] in its configuration"))
}

/// Runs a step that talks to the provider, and turns its failure into a page.
async fn with_provider(
    context: RequestContext,
    headers: HeaderMap,
    step: impl FnOnce(&LoginSite, &HeaderMap) -> Result<Response, Failure> + Send + 'static,
) -> Result<Response, Failure> {
    let work = move || {
        let site = site_of(&context)?;
        let permit = site.logins.provider_requests.try_acquire();
        let permit =
            permit.map_err(|_| Failure::busy("too many logins are under way; try again shortly"));
        Ok(permit.and_then(|_permit| step(&site, &headers)).unwrap_or_else(|failure| {
            tracing::warn!("a login failed: {}", failure.message.escape_debug());
            site.refusal(&headers, failure, None)
        }))
    };
    tokio::task::spawn_blocking(work).await?
}

async fn start(
    context: RequestContext,
    query: Parameters,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let step = move |site: &LoginSite, _: &HeaderMap| {
        let next = site.destination(query.get("next"))?;
        let (url, Attempt { state, nonce, verifier }) = provider::begin(site)?;
        let next: String = form_urlencoded::byte_serialize(next.as_str().as_bytes()).collect();
        let (name, value) =
            (format!("{ATTEMPT_COOKIE}{state}"), format!("{nonce}:{verifier}:{next}"));
        let cookie = site.set_cookie(&name, &value, Some(ATTEMPT_SECONDS));
        Ok(([cookie], Redirect::to(url.as_str())).into_response())
    };
    with_provider(context, headers, step).await
}

async fn finish(
    context: RequestContext,
    query: Parameters,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let step = move |site: &LoginSite, headers: &HeaderMap| {
        let state = query.get("state").unwrap_or_default();
        let name = format!("{ATTEMPT_COOKIE}{state}");
        let fields: Vec<&str> = cookie(headers, &name).unwrap_or_default().split(':').collect();
        let [nonce, verifier, next] = fields[..] else {
            let message = "this login was not started in this browser, or over ten minutes ago";
            return Err(Failure::bad_request(message));
        };
        let Some(code) = query.get("code") else {
            let cause =
                query.get("error_description").or(query.get("error")).unwrap_or("no reason");
            let message = format!("the provider refused the login: {cause:.300}");
            return Err(Failure::new(StatusCode::UNAUTHORIZED, message));
        };
        let next = form_urlencoded::parse(next.as_bytes()).next().map(|(next, _)| next);
        let next = site.destination(next.as_deref())?;
        let attempt =
            Attempt { state: state.into(), nonce: nonce.into(), verifier: verifier.into() };
        let user = provider::finish(site, attempt, code)?;
        tracing::info!(user = user.name, "logged in");
        let session = site.logins.sessions.start(user, site.settings)?;
        let cookies =
            [site.set_cookie(SESSION_COOKIE, &session, None), site.set_cookie(&name, "", Some(0))];
        Ok((AppendHeaders(cookies), Redirect::to(next.as_str())).into_response())
    };
    with_provider(context, headers, step).await
}

async fn confirm_logout(context: RequestContext) -> Result<Html<String>, Failure> {
    let site = site_of(&context)?;
    Ok(match &context.site().account {
        Account::LoggedIn(name) => pages::confirm_logout(&site, name),
        _ => pages::notice(&site, "You are not logged in", "this browser has no session", None),
    })
}

/// It shows a page of its own, since the home page would log the user in again at once.
async fn log_out(context: RequestContext, headers: HeaderMap) -> Result<Response, Failure> {
    let site = site_of(&context)?;
    // A form on another site arrives without the cookie, and so logs nobody out.
    let forget = cookie(&headers, SESSION_COOKIE).map(|id| {
        site.logins.sessions.end(id);
        site.set_cookie(SESSION_COOKIE, "", Some(0))
    });
    let page =
        pages::notice(&site, "You are logged out", "your session with the provider goes on", None);
    Ok((AppendHeaders(forget), page).into_response())
}
