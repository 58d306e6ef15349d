//! The requests to the OpenID provider, and the reading of its claims.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl,
    Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope,
    TokenResponse,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use symtrail_config::{Login, User};
use url::Url;

use super::LoginSite;
use crate::Failure;

/// How long the provider's metadata serves for starting logins. Finishing one always fetches it,
/// because the provider may have changed its keys.
const METADATA_LIFETIME: Duration = Duration::from_secs(300);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type FullIdToken = IdToken<
    OtherClaims,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;

/// The claims that the standard does not name, such as the groups.
#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

#[derive(Default)]
pub struct MetadataCache(Mutex<Option<(Instant, CoreProviderMetadata)>>);

/// The random values that tie the provider's answer to the browser that asked for it.
pub struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

/// Returns the provider's page at which the user logs in.
pub fn begin(site: &LoginSite) -> Result<(Url, Attempt), Failure> {
    let cached = site.logins.metadata.0.lock().clone().filter(|(fetched, metadata)| {
        fetched.elapsed() < METADATA_LIFETIME && **metadata.issuer() == site.settings.issuer
    });
    let metadata = cached.map_or_else(|| discover(site), |(_, metadata)| Ok(metadata))?;
    let scopes = site.settings.scopes.clone().unwrap_or_else(|| default_scopes(&metadata));
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let (url, state, nonce) = client(site, metadata)
        .authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        )
        .add_scopes(scopes.into_iter().filter(|scope| scope != "openid").map(Scope::new))
        .set_pkce_challenge(challenge)
        .url();
    let (state, nonce) = (state.into_secret(), nonce.secret().clone());
    Ok((url, Attempt { state, nonce, verifier: verifier.into_secret() }))
}

/// Exchanges the code for an ID token, and checks its signature, issuer, audience, time and nonce.
pub fn finish(site: &LoginSite, attempt: Attempt, code: &str) -> Result<User, Failure> {
    let (client, http) = (client(site, discover(site)?), |request| send(site.settings, request));
    let request = client.exchange_code(AuthorizationCode::new(code.to_owned()));
    let tokens = request
        .map_err(refused("the provider has no token endpoint"))?
        .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
        .request(&http)
        .map_err(refused("the provider gave no token for the code"))?;
    let token =
        tokens.id_token().ok_or_else(|| unauthorized("the provider sent no ID token".into()))?;
    let token: FullIdToken =
        token.to_string().parse().map_err(refused("the ID token is malformed"))?;
    let verified = token.claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce));
    let verified = verified.map_err(refused("the ID token is refused"))?;
    let mut sources = vec![json!(verified)];
    // Many providers give the profile or the groups only at their UserInfo endpoint.
    let wanted = [&site.settings.user_claim, &site.settings.groups_claim];
    if wanted.iter().any(|name| claim(&sources[0], name).is_none())
        && let Ok(request) =
            client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
    {
        let info = request.request::<OtherClaims, CoreGenderClaim, _>(&http);
        sources.push(json!(info.map_err(refused("the provider's UserInfo is refused"))?));
    }
    user(site.settings, &sources)
}

fn user(settings: &Login, sources: &[Value]) -> Result<User, Failure> {
    let Login { user_claim, groups_claim, .. } = settings;
    let named =
        sources.iter().find_map(|claims| Some((claim(claims, user_claim)?.as_str()?, claims)));
    let Some((name, claims)) = named.filter(|(name, _)| !name.is_empty()) else {
        let message = format!(
            "the provider gives no claim {user_claim:?}; see login.user_claim and login.scopes"
        );
        return Err(unauthorized(message));
    };
    // Anyone can type another person's address into a profile.
    if user_claim == "email" && claims["email_verified"] == false {
        return Err(unauthorized("the provider has not verified your email address".into()));
    }
    let groups = match sources.iter().find_map(|claims| claim(claims, groups_claim)) {
        Some(Value::Array(groups)) => {
            groups.iter().filter_map(Value::as_str).map(str::to_owned).collect()
        }
        other => Vec::from_iter(other.and_then(Value::as_str).map(str::to_owned)),
    };
    Ok(User { name: Some(name.to_owned()), groups, is_admin: false })
}

/// A name with dots, such as `realm_access.roles`, may also reach into objects.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |object, key| object.get(key)))
}

fn discover(site: &LoginSite) -> Result<CoreProviderMetadata, Failure> {
    let what = format!("the provider at login.issuer, {}, cannot be used", site.settings.issuer);
    let issuer = IssuerUrl::new(site.settings.issuer.clone()).map_err(refused(&what))?;
    let metadata = CoreProviderMetadata::discover(&issuer, &|request| send(site.settings, request));
    let metadata = metadata
        .map_err(|error| Failure { status: StatusCode::BAD_GATEWAY, ..refused(&what)(error) })?;
    *site.logins.metadata.0.lock() = Some((Instant::now(), metadata.clone()));
    Ok(metadata)
}

/// Some providers refuse a scope that they do not know, and `groups` is not a standard one.
fn default_scopes(metadata: &CoreProviderMetadata) -> Vec<String> {
    let is_offered = |name: &&str| match metadata.scopes_supported() {
        Some(scopes) => scopes.iter().any(|scope| scope.as_str() == *name),
        None => *name != "groups",
    };
    ["profile", "email", "groups"].into_iter().filter(is_offered).map(str::to_owned).collect()
}

fn client(site: &LoginSite, metadata: CoreProviderMetadata) -> Client {
    let takes_basic = metadata
        .token_endpoint_auth_methods_supported()
        .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
    let secret =
        site.settings.client_secret.as_ref().map(|it| ClientSecret::new(it.expose().into()));
    CoreClient::from_provider_metadata(
        metadata,
        ClientId::new(site.settings.client_id.clone()),
        secret,
    )
    .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
    .set_redirect_uri(RedirectUrl::from_url(site.callback_url()))
}

fn send(settings: &Login, request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
    let response = match request.body().is_empty() {
        true => settings.agent.run(request.map(drop)),
        false => settings.agent.run(request),
    };
    let (head, mut body) = response?.into_parts();
    Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
}

fn unauthorized(message: String) -> Failure {
    Failure::new(StatusCode::UNAUTHORIZED, message)
}

/// The library's errors keep their details in their sources.
fn refused<E: std::error::Error>(what: &str) -> impl Fn(E) -> Failure {
    move |error| {
        let mut message = format!("{what}: {error}");
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            message += &format!(": {cause}");
        }
        unauthorized(message)
    }
}
