//! A server that is left alone, and what its administrator does to it.

use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use symtrail_config::Digest;

use crate::project::Project;
use crate::server::{Reply, Server};

pub const ADMIN: [(&str, &str); 1] = [("authorization", "Bearer admin-token")];

const ROOT: &str = "
//= shop/cart.c
int total;
//= ledger/book.c
int total;
";

#[track_caller]
pub fn eventually(mut is_met: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// Adds an administrator's token.
pub fn configure(project: &Project, text: &str) {
    let token = format!("[tokens.admin]\nsha256 = '{}'\nadmin = true", Digest::of("admin-token"));
    project.write("../symtrail.toml", format!("{text}\n{token}\n"));
}

pub fn start(project: &Project, text: &str) -> Server {
    configure(project, text);
    let server = project.serve("--config ../symtrail.toml");
    eventually(|| server.get("/readyz").status == 200);
    server
}

/// The projects that define a name, in order.
pub fn defining(server: &Server, name: &str, headers: &[(&str, &str)]) -> Vec<String> {
    let body = json!({ "target": name }).to_string();
    let reply = server.request("POST", "/api/v2/definitions", headers, &body);
    assert_eq!(reply.status, 200, "{reply:?}");
    let items = reply.json()["items"].as_array().unwrap().clone();
    itertools::sorted(items.iter().map(|it| it["project"].as_str().unwrap().to_owned())).collect()
}

/// The final status of a task.
fn finish(server: &Server, accepted: Reply) -> u16 {
    assert_eq!(accepted.status, 202, "{accepted:?}");
    let path = accepted.headers["location"].to_str().unwrap().strip_prefix(&server.url).unwrap();
    let status = || server.request("GET", path, &ADMIN, "").status;
    eventually(|| status() != 202);
    let last = status();
    server.request("DELETE", path, &ADMIN, "");
    assert_eq!(status(), 404);
    last
}

fn signal(project: &Project, server: &Server, name: &str) {
    project.shell(&format!("kill -{name} {}", server.process.id()));
}

#[test]
fn server_answers_while_its_first_run_waits() {
    let project = Project::unindexed(ROOT);
    project.write("../index/symtrail.lock", "");
    let lock = std::fs::File::open(project.path("../index/symtrail.lock")).unwrap();
    lock.lock().unwrap();
    configure(&project, "source_root = 'tree'");
    let server = project.serve("--config ../symtrail.toml");
    assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 503));
    assert_eq!(defining(&server, "total", &[]), [""; 0]);
    let status = || server.request("GET", "/api/v2/admin/status", &ADMIN, "").body;
    eventually(|| status().contains("waiting for another run"));
    drop(lock);
    eventually(|| server.get("/readyz").status == 200);
    assert_eq!(defining(&server, "total", &[]), ["ledger", "shop"]);
}

#[test]
fn saved_files_new_directories_and_runs_beside_it_are_picked_up() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, "source_root = 'tree'");
    project.write("shop/cart.c", "int saved;");
    project.write("stock/shelf.c", "int saved;");
    project.write("../tools/make.c", "int saved;");
    project.run("index ../tools").succeeds();
    eventually(|| defining(&server, "saved", &[]) == ["shop", "stock", "tools"]);
    project.write("../tools/make.c", "int later;");
    eventually(|| defining(&server, "later", &[]) == ["tools"]);
    let metrics = server.get("/metrics").body;
    assert!(metrics.contains("symtrail_project_files{project=\"stock\"} 1"), "{metrics}");
    assert!(metrics.contains("requests_total{route=\"/api/v2/definitions\",status=\"200\"}"));
}

#[test]
fn reload_applies_a_right_configuration_and_keeps_the_old_for_a_wrong_one() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, "[projects.shop]\nsource = 'tree/shop'");
    let reload = || server.request("POST", "/api/v2/admin/reload", &ADMIN, "");
    configure(&project, "[projects.ledger]\nsource = 'tree/ledger'\nhistory = 'no'");
    let refusal = reload();
    assert!(
        refusal.status == 400 && refusal.body.contains(":3: projects.ledger.history"),
        "{refusal:?}"
    );
    assert_eq!(defining(&server, "total", &[]), ["shop"]);

    configure(&project, "[projects.ledger]\nsource = 'tree/ledger'");
    signal(&project, &server, "HUP");
    eventually(|| defining(&server, "total", &[]) == ["ledger"]);
    configure(&project, "source_root = 'tree'\n[server]\nbase_path = '/source'");
    assert_eq!(reload().json(), json!({ "needs_restart": ["server.base_path"] }));
    assert_eq!(defining(&server, "total", &[]), ["ledger", "shop"]);
}

#[test]
fn termination_ends_it_cleanly_and_its_log_is_json() {
    let project = Project::with(ROOT);
    configure(
        &project,
        "[server]\nlisten = '127.0.0.1:0'\nlog_format = 'json'\nlog_requests = true",
    );
    let log = std::fs::File::create(project.path("../log")).unwrap();
    let mut command = project.command();
    let process =
        command.args(["serve", "--config", "../symtrail.toml"]).stderr(log).spawn().unwrap();
    let mut server = Server { process, url: String::new() };
    let logged = |start: &str| {
        let log = std::fs::read_to_string(project.path("../log")).unwrap();
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let mut events = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.find(|event| event["message"].as_str().unwrap().starts_with(start))
    };
    eventually(|| logged("Serving on ").is_some());
    server.url =
        logged("Serving").unwrap()["message"].as_str().unwrap()["Serving on ".len()..].into();
    server.request("GET", "healthz?q=private", &ADMIN, "");
    signal(&project, &server, "TERM");
    assert!(server.process.wait().unwrap().success());
    let request = logged("request").unwrap();
    assert_eq!(
        json!([request["path"], request["status"], request["user"]]),
        json!(["/healthz", 200, "admin"])
    );
}

#[test]
fn projects_are_added_and_deleted_as_opengroks_tools_do() {
    let project = Project::unindexed(ROOT);
    let server = start(&project, "source_root = 'tree'\n[defaults]\nwatch = false");
    let ask =
        |method, path: &str, body| server.request(method, &format!("/api/v1/{path}"), &ADMIN, body);
    project.write("stock/shelf.c", "int total;");
    assert_eq!(finish(&server, ask("POST", "projects", "stock")), 201);
    assert_eq!(finish(&server, ask("DELETE", "projects/shop/data", "")), 204);
    assert_eq!(finish(&server, ask("DELETE", "projects/shop", "")), 204);
    project.write("ledger/book.c", "int edited;");
    assert_eq!(finish(&server, ask("PUT", "projects/ledger/indexed", "")), 200);
    assert_eq!(defining(&server, "total", &[]), ["stock"]);
    assert_eq!(ask("POST", "projects", "../tree").status, 404);
    std::fs::remove_file(project.path("stock/shelf.c")).unwrap();
    assert_eq!(finish(&server, ask("POST", "projects", "stock")), 500);
    assert_eq!(finish(&server, ask("POST", "projects", "shop")), 201);
    assert_eq!(defining(&server, "total", &[]), ["shop", "stock"]);
    assert!(ask("GET", "configuration/sourceRoot", "").body.ends_with("/tree"));
}

#[test]
fn messages_and_groups_are_served() {
    let project = Project::unindexed(ROOT);
    let groups = "[groups.retail]\npattern = 'sh.p'\n[groups.books]\nprojects = ['ledger']\nparent = 'retail'";
    let server = start(&project, &format!("source_root = 'tree'\n{groups}"));
    let ask = |method, path: &str, body: &str| {
        server.request(method, &format!("/api/v1/{path}"), &ADMIN, body)
    };
    assert_eq!(server.get("/api/v1/groups").json(), json!(["books", "retail"]));
    assert_eq!(server.get("/api/v1/groups/retail/allprojects").json(), json!(["ledger", "shop"]));
    assert_eq!(ask("GET", "groups/retail/pattern", "").body, "sh.p");
    assert_eq!(
        ["ship", "shops"].map(|name| ask("POST", "groups/retail/match", name).status),
        [200, 204]
    );

    for (text, duration, status) in
        [("syncing", "PT10M", 201), ("past", "PT0S", 201), ("x", "soon", 400)]
    {
        let message = json!({ "text": text, "tags": ["shop"], "messageLevel": "warning", "duration": duration });
        assert_eq!(ask("POST", "messages", &message.to_string()).status, status);
    }
    let listed = || server.get("/api/v1/messages?tag=shop").json().as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(listed().iter().map(|it| &it["text"])), ["syncing"]);
    ask("DELETE", "messages?tag=shop", "another text");
    assert_eq!(listed().len(), 1);
    assert_eq!(ask("DELETE", "messages?tag=shop", "").status, 204);
    assert_eq!(listed().len(), 0);
}

#[test]
fn mirror_is_fetched_on_a_signed_webhook_and_on_schedule() {
    let project = Project::unindexed(ROOT);
    let commit = |name: &str| {
        project.write("new.c", format!("int {name};"));
        project.shell("git init -q; git add .; git commit -qm Change");
    };
    commit("first");
    project.write("../secret", "a secret that is long enough\n");
    let configuration = |interval: &str| {
        let source = format!("source = 'file://{}'", project.path("../tree").display());
        format!(
            "[server]\nwebhook_secret_file = 'secret'\n[projects.mirror]\n{source}\nfetch_interval = '{interval}'"
        )
    };
    let server = start(&project, &configuration("never"));
    assert_eq!(defining(&server, "first", &[]), ["mirror"]);

    commit("second");
    let payload = r#"{"repository":{"name":"tree"}}"#;
    let signature = [(
        "x-hub-signature-256",
        "sha256=e27508e04dad15520d827b0024506bcaa617fe7d1f526dfd71f76d041edefa99",
    )];
    assert_eq!(server.request("POST", "/webhook", &[], payload).status, 403);
    assert_eq!(server.request("POST", "/webhook", &signature, "{}").status, 403);
    assert_eq!(
        server.request("POST", "/webhook", &[("x-gitlab-token", "a guess")], payload).status,
        403
    );
    assert_eq!(defining(&server, "second", &[]), [""; 0]);
    assert_eq!(server.request("POST", "/webhook", &signature, payload).status, 202);
    eventually(|| defining(&server, "second", &[]) == ["mirror"]);

    commit("third");
    server.request(
        "POST",
        "/webhook/mirror",
        &[("x-gitlab-token", "a secret that is long enough")],
        "",
    );
    eventually(|| defining(&server, "third", &[]) == ["mirror"]);

    configure(&project, &configuration("1s"));
    server.request("POST", "/api/v2/admin/reload", &ADMIN, "");
    for name in ["fourth", "fifth"] {
        commit(name);
        eventually(|| defining(&server, name, &[]) == ["mirror"]);
    }
}

/// A query that holds its turn, because its client never reads the answer.
fn stall(server: &Server, user: &str) -> std::net::TcpStream {
    let mut stream = std::net::TcpStream::connect(&server.url["http://".len()..]).unwrap();
    let body = r#"{"path":"long.txt"}"#;
    let headers = format!("host: localhost\r\nx-user: {user}\r\naccept: application/x-ndjson");
    let length = body.len();
    write!(
        stream,
        "POST /api/v2/read HTTP/1.1\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}"
    )
    .unwrap();
    stream
}

fn with_limits(project: &Project, limits: &str) -> Server {
    project.write("long.txt", format!("{}\n", "-".repeat(400)).repeat(100_000));
    project.index();
    start(project, &format!("[access]\nuser_header = 'X-User'\n[limits]\n{limits}"))
}

#[test]
fn too_many_queries_are_refused() {
    let project = Project::unindexed("");
    let server = with_limits(
        &project,
        "concurrent_queries = 2\nqueries_per_user = 1\nwaiting_time = '50ms'",
    );
    let ask = |user| server.request("POST", "/api/v2/projects", &[("x-user", user)], "");
    let run = |count| {
        eventually(|| server.get("/metrics").body.contains(&format!("queries_running {count}")))
    };
    let first = stall(&server, "ann");
    run(1);
    assert_eq!((ask("ann").status, ask("bob").status), (429, 200));
    let second = stall(&server, "bob");
    run(2);
    let refusal = ask("eve");
    assert!(refusal.status == 503 && refusal.headers.contains_key("retry-after"), "{refusal:?}");
    drop((first, second));
    run(0);
    assert_eq!(ask("ann").status, 200);
}

#[test]
fn costly_query_past_the_limit_is_stopped() {
    let project = Project::unindexed("");
    let server = with_limits(&project, "costly_queries = 0\ncostly_time = '1ms'");
    let refusal = server.post("/api/v2/read", &json!({ "path": "long.txt" }));
    assert!(refusal.status == 503 && refusal.body.contains("costly"), "{refusal:?}");
}
