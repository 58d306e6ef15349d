//! Who sees which project.

use serde_json::json;

use crate::operating::{ADMIN, configure, defining, start};
use crate::project::{Printed, Project};

const ROOT: &str = "
//= docs/a.c
int total;
//= shop/a.c
int total;
//= vault-eu/a.c
int total;
//= forgotten/a.c
int total;
";

const RULES: &str = "
[groups.finance]
[groups.vaults]
pattern = 'vault-.*'
parent = 'finance'

[[access.rules]]
projects = ['docs']
everyone = true
[[access.rules]]
projects = ['shop']
users = ['*']
[[access.rules]]
groups = ['finance']
users = ['ann', 'nightly']
user_groups = ['auditors']
";

fn configuration(access: &str) -> String {
    let headers = "user_header = 'X-User'\ngroups_header = 'X-Groups'";
    format!("source_root = 'tree'\n[access]\n{headers}\n{access}\n{RULES}")
}

#[test]
fn users_see_what_rules_grant_and_no_more() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, &configuration(""));
    let seen = |headers: &[_]| defining(&server, "total", headers).join(" ");
    assert_eq!(seen(&[]), "docs");
    assert_eq!(seen(&[("x-user", ""), ("x-groups", "auditors")]), "docs");
    assert_eq!(seen(&[("x-user", "bob")]), "docs shop");
    assert_eq!(seen(&[("x-user", "bob"), ("authorization", "Bearer the-proxys-own")]), "docs shop");
    assert_eq!(seen(&[("x-user", "ann")]), "docs shop vault-eu");
    assert_eq!(seen(&[("x-user", "bob"), ("x-groups", "staff, auditors")]), "docs shop vault-eu");
    assert_eq!(seen(&ADMIN), "docs forgotten shop vault-eu");
    let status = |headers: &[_]| server.request("POST", "/api/v2/projects", headers, "").status;
    assert_eq!(status(&[("x-user", "ann"), ("x-user", "bob")]), 400);
    assert_eq!(status(&[("authorization", "Bearer wrong")]), 401);
}

#[test]
fn only_a_trusted_proxy_names_users() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, &configuration("trusted_proxies = ['192.0.2.0/24']"));
    assert_eq!(
        defining(&server, "total", &[("x-user", "ann"), ("x-forwarded-for", "192.0.2.1")]),
        ["docs"]
    );

    project.write("../secret", "known only to the proxy");
    let server = start(&project, &configuration("proxy_secret_file = 'secret'"));
    let seen = |secret| {
        defining(&server, "total", &[("x-user", "bob"), ("x-symtrail-proxy-secret", secret)])
    };
    assert_eq!(seen("a guess"), ["docs"]);
    assert_eq!(seen("known only to the proxy"), ["docs", "shop"]);
}

#[test]
fn new_token_works_from_the_command_line() {
    let project = Project::unindexed(ROOT);
    let made = project.run("token nightly").succeeds();
    let token = made.stderr.split_whitespace().last().unwrap();
    assert!(!made.stdout.contains(token));
    let server = start(&project, &(configuration("other_projects = 'users'") + &made.stdout));
    let mut command = project.command();
    command.env_remove("SYMTRAIL_INDEX").env("SYMTRAIL_TOKEN", token);
    command.args(["def", "total", "--json", "--server", &server.url]);
    assert_eq!(Printed::by(&mut command).records().len(), 4);
    assert_eq!(defining(&server, "total", &[]), ["docs"]);
    let bearer = format!("Bearer {token}");
    assert_eq!(
        server.request("POST", "/api/v2/admin/reload", &[("authorization", &bearer)], "").status,
        403
    );
}

#[test]
fn routes_that_change_something_need_a_token_even_on_an_open_site() {
    let project = Project::with(ROOT);
    let (routes, server) = (project.run("serve --list-routes").stdout, project.serve(""));
    let routes = routes.lines().map(|line| line.split_once(' ').unwrap());
    let is_admin = |(method, path): &(&str, &str)| {
        path.contains("/admin/") || *method != "GET" && path.starts_with("/api/v1/")
    };
    let routes: Vec<_> = routes.filter(is_admin).collect();
    assert!(routes.len() > 10);
    for (method, path) in routes {
        let reply = server.request(method, &path.replace(['{', '}'], ""), &ADMIN, "tree");
        assert_eq!(reply.status, 401, "{method} {path}");
    }
}

#[test]
fn metrics_and_messages_keep_to_what_a_user_may_see() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, &configuration(""));
    for message in [
        json!({ "text": "both", "tags": ["docs", "vault-eu"] }),
        json!({ "text": "vault", "tags": ["finance"] }),
    ] {
        server.request("POST", "/api/v1/messages", &ADMIN, &message.to_string());
    }
    for path in ["/metrics", "/api/v1/messages"] {
        let (own, all) = (server.get(path).body, server.request("GET", path, &ADMIN, "").body);
        assert!(own.contains("docs") && all.contains("vault"), "{own}{all}");
        assert!(!own.contains("vault") && !own.contains("index_bytes"), "{own}");
    }
}

#[test]
fn foreign_hosts_are_refused_on_loopback() {
    let project = Project::with(ROOT);
    let server = start(&project, "[server]\nhosts = ['Code.example.org']");
    let status = |host| server.request("GET", "/healthz", &[("host", host)], "").status;
    for host in ["localhost:1", "127.0.0.1", "[::1]:80", "a.localhost", "code.example.org.:443"] {
        assert_eq!(status(host), 200, "{host}");
    }
    for host in
        ["example.org", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1", "a b"]
    {
        assert_eq!(status(host), 403, "{host}");
    }
}

#[test]
fn file_that_has_lost_its_rules_does_not_open_the_site() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, &configuration(""));
    for (text, status, seen) in [("", 400, 1), ("access.other_projects = 'everyone'", 200, 4)] {
        configure(&project, text);
        assert_eq!(server.request("POST", "/api/v2/admin/reload", &ADMIN, "").status, status);
        assert_eq!(defining(&server, "total", &[]).len(), seen);
    }
}
