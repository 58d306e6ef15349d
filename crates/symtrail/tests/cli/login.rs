//! Logging in through a mock of an OpenID provider. `.ci/steps/gitea.sh` uses a real one, with TLS.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use aws_lc_rs::{digest, hmac};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};

use crate::operating::{ADMIN, configure, defining, eventually, start};
use crate::project::Project;
use crate::server::{Reply, Server, mock};

const ROOT: &str = "//= shop/a.c\nint total;\n//= vault/a.c\nint total;\n";
const SECRET: &str = "the secret of the client";
const SITE: &str = "https://code.example.org";
const BROWSER: (&str, &str) = ("accept", "text/html");

/// What the provider knows of the login that is under way.
#[derive(Default)]
struct Grant {
    /// The parameters with which the browser was sent to it.
    request: HashMap<String, String>,
    /// These replace the usual claims of the ID token. `key` replaces the key that signs it.
    claims: Value,
}

struct Site {
    project: Project,
    server: Server,
    issuer: String,
    grant: Arc<Mutex<Grant>>,
}

fn id_token(issuer: &str, grant: &Grant) -> String {
    let now = jiff::Timestamp::now().as_second();
    let mut claims = json!({
        "iss": issuer, "aud": "symtrail", "sub": "1", "iat": now, "exp": now + 600,
        "nonce": grant.request["nonce"], "preferred_username": "bob",
    });
    claims.as_object_mut().unwrap().extend(grant.claims.as_object().unwrap().clone());
    let [head, body] =
        [&json!({ "alg": "HS256" }), &claims].map(|it| BASE64.encode(it.to_string()));
    let key =
        hmac::Key::new(hmac::HMAC_SHA256, claims["key"].as_str().unwrap_or(SECRET).as_bytes());
    format!(
        "{head}.{body}.{}",
        BASE64.encode(hmac::sign(&key, format!("{head}.{body}").as_bytes()))
    )
}

fn provider(grant: Arc<Mutex<Grant>>) -> String {
    mock::start(move |asked| {
        let (issuer, grant) = (&asked.origin, grant.lock().unwrap());
        let body = match asked.path.as_str() {
            "/keys" => json!({ "keys": [] }),
            "/userinfo" => json!({ "sub": "1", "realm": { "roles": ["auditors"] } }),
            "/token" => {
                let hash =
                    digest::digest(&digest::SHA256, asked.parameters["code_verifier"].as_bytes());
                if BASE64.encode(hash) != grant.request["code_challenge"] {
                    return (400, vec![], json!({ "error": "invalid_grant" }));
                }
                json!({ "access_token": "a", "token_type": "bearer", "id_token": id_token(issuer, &grant) })
            }
            _ => json!({
                "issuer": issuer,
                "authorization_endpoint": format!("{issuer}/authorize"),
                "token_endpoint": format!("{issuer}/token"),
                "userinfo_endpoint": format!("{issuer}/userinfo"),
                "jwks_uri": format!("{issuer}/keys"),
                "response_types_supported": ["code"],
                "subject_types_supported": ["public"],
                "id_token_signing_alg_values_supported": ["HS256"],
            }),
        };
        (200, vec![], body)
    })
}

fn configuration(issuer: &str, login: &str) -> String {
    format!(
        "source_root = 'tree'\nserver.url = '{SITE}'
         [login]\nissuer = '{issuer}'\nclient_id = 'symtrail'\nclient_secret_file = 'secret'\n{login}
         [access]\nuser_header = 'X-User'\nother_projects = 'everyone'
         rules = [{{ projects = ['vault'], users = ['ann'], user_groups = ['auditors'] }}]"
    )
}

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.headers.get(name).unwrap_or_else(|| panic!("no {name}: {reply:?}")).to_str().unwrap()
}

fn cookie(reply: &Reply) -> String {
    header(reply, "set-cookie").split(';').next().unwrap().to_owned()
}

impl Site {
    fn with(login: &str) -> Site {
        let (project, grant) = (Project::unindexed(ROOT), Arc::<Mutex<Grant>>::default());
        let issuer = provider(grant.clone());
        project.write("../secret", format!("{SECRET}\r\n"));
        Site { server: start(&project, &configuration(&issuer, login)), project, issuer, grant }
    }

    /// Returns the address to which the provider sends the browser back, and the browser's cookie.
    fn authorize(&self, claims: Value) -> (String, String) {
        let started = self.server.get("/login?next=%2Fsearch%3Ffull%3Da%26n%3D1");
        let url = url::Url::parse(header(&started, "location")).unwrap();
        let request: HashMap<String, String> = url.query_pairs().into_owned().collect();
        assert_eq!(request["redirect_uri"], format!("{SITE}/login/callback"));
        let callback = format!("/login/callback?code=c&state={}", request["state"]);
        *self.grant.lock().unwrap() = Grant { request, claims };
        (callback, cookie(&started))
    }

    fn log_in(&self, claims: Value) -> Reply {
        let (callback, cookie) = self.authorize(claims);
        self.server.request("GET", &callback, &[("cookie", &cookie)], "")
    }

    fn seen_with(&self, session: &str) -> String {
        defining(&self.server, "total", &[("cookie", session)]).join(" ")
    }

    #[track_caller]
    fn refuses(&self, session: &str, cause: &str) {
        let reply =
            self.server.request("GET", "/raw/shop/a.c", &[("cookie", session), BROWSER], "");
        assert!(reply.status == 401 && reply.body.contains(cause), "{reply:?}");
    }
}

#[test]
fn names_and_groups_from_the_provider_feed_the_access_rules() {
    let site = Site::with("");
    let finished = site.log_in(json!({}));
    assert_eq!(header(&finished, "location"), format!("{SITE}/search?full=a&n=1"));
    assert!(header(&finished, "set-cookie").ends_with("HttpOnly; SameSite=Lax; Secure"));
    assert_eq!(site.seen_with(&cookie(&finished)), "shop");
    for claims in [json!({ "preferred_username": "ann" }), json!({ "groups": ["x", "auditors"] })] {
        assert_eq!(site.seen_with(&cookie(&site.log_in(claims))), "shop vault");
    }
    assert_eq!(defining(&site.server, "total", &ADMIN), ["shop", "vault"]);
    assert_eq!(defining(&site.server, "total", &[("x-user", "ann")]), ["shop", "vault"]);

    let site = Site::with("groups_claim = 'realm.roles'");
    assert_eq!(site.seen_with(&cookie(&site.log_in(json!({})))), "shop vault");
}

#[test]
fn every_route_that_shows_anything_needs_the_login() {
    let site = Site::with("");
    let routes = site.project.run("serve --list-routes").succeeds().stdout;
    let mut open = Vec::new();
    for (method, route) in routes.lines().map(|line| line.split_once(' ').unwrap()) {
        if site.server.request(method, &route.replace(['{', '}', '*'], ""), &[], "").status != 401 {
            open.push(route.split('/').nth(1).unwrap());
        }
    }
    open.sort();
    open.dedup();
    assert_eq!(open, ["assets", "healthz", "login", "logout", "readyz", "webhook"]);
    assert_eq!(site.server.get("/assets/../raw/shop/a.c").status, 404);
    for path in ["/login/none", "/healthz/none", "/assets"] {
        assert!(!site.server.get(path).body.contains("shop"), "{path}");
    }
    let sent = site.server.request("GET", "/xref/shop/a.c?a=true", &[BROWSER], "");
    assert_eq!(
        header(&sent, "location"),
        format!("{SITE}/login?next=%2Fxref%2Fshop%2Fa.c%3Fa%3Dtrue")
    );
    assert_eq!(defining(&Site::with("required = false").server, "total", &[]), ["shop"]);
}

#[test]
fn a_session_that_is_altered_ended_or_expired_opens_nothing() {
    let site = Site::with("");
    let session = cookie(&site.log_in(json!({})));
    site.refuses(&format!("{session}0"), "altered");
    site.refuses(&session.replacen('=', "=9", 1), "altered");
    assert_eq!(site.server.request("POST", "/logout", &[("cookie", &session)], "").status, 200);
    site.refuses(&session, "logged out");

    let session = cookie(&site.log_in(json!({})));
    configure(&site.project, &configuration(&site.issuer, "session_time = '1s'"));
    assert_eq!(site.server.request("POST", "/api/v2/admin/reload", &ADMIN, "").status, 200);
    eventually(|| site.server.request("GET", "/", &[("cookie", &session)], "").status == 401);
    site.refuses(&session, "expired");
}

#[test]
fn a_wrong_token_from_the_provider_starts_no_session() {
    let site = Site::with("");
    for (claims, cause) in [
        (json!({ "iss": "https://other.example.org" }), "issuer"),
        (json!({ "aud": "another" }), "audience"),
        (json!({ "exp": 1000 }), "expired"),
        (json!({ "nonce": "replayed" }), "nonce"),
        (json!({ "key": "a forger's" }), "signature"),
        (json!({ "preferred_username": "" }), "user_claim"),
    ] {
        let reply = site.log_in(claims);
        assert!(reply.status == 401 && reply.body.to_lowercase().contains(cause), "{reply:?}");
        assert!(!reply.headers.contains_key("set-cookie"));
    }
    let ((callback, _), (_, another)) = (site.authorize(json!({})), site.authorize(json!({})));
    let reply = site.server.request("GET", &callback, &[("cookie", &another)], "");
    assert!(reply.status == 400 && reply.body.contains("not started in this browser"), "{reply:?}");

    let site = Site::with("user_claim = 'email'");
    let reply = site.log_in(json!({ "email": "ann", "email_verified": false }));
    assert!(reply.body.contains("not verified"), "{reply:?}");
}

#[test]
fn a_wrong_issuer_and_a_way_to_another_site_are_refused() {
    let site = Site::with("");
    for next in [
        "//example.net",
        "/%5Cexample.net",
        "https://code.example.org.example.net/",
        "javascript:1",
    ] {
        let reply = site.server.get(&format!("/login?next={next}"));
        assert!(reply.status == 400 && reply.body.contains("another site"), "{next}: {reply:?}");
    }
    let server = start(&site.project, &configuration(&format!("{}/realm", site.issuer), ""));
    let reply = server.get("/login");
    assert!(reply.status == 502 && reply.body.contains("unexpected issuer"), "{reply:?}");

    for (text, cause) in [
        (configuration("http://example.org", ""), "login.issuer: it must start with https://"),
        ("[login]\nissuer = 'https://example.org'".into(), "it needs server.url"),
        ("server.tls_key_file = 'secret'".into(), "TLS needs both"),
        (
            "server = { tls_key_file = 'secret', tls_certificate_file = 'secret' }".into(),
            "no certificate",
        ),
    ] {
        configure(&site.project, &text);
        site.project.run("config check ../symtrail.toml").fails_with(cause);
    }
}
