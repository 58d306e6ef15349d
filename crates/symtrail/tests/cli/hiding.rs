//! To a user without access, every route answers as a server does that never had the project.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use crate::operating::{ADMIN, configure};
use crate::project::Project;
use crate::server::{Reply, Server};

/// The two projects share names, so that counts and ranks would show the hidden one.
const ROOT: &str = "
//= shop/cart.c
int total(void) { return puts(\"total is due\"); }
int checkout(void) { return total(); }
//= vault/cart.c
int total(void) { return puts(\"total is zirconium\"); }
int zirconium(void) { return total() + total(); }
#define RESERVES(name) int name##_reserves
RESERVES(total);
//= vault/kinds.cpp
struct tot {};
struct heir : tot {};
";

const OPEN: &str = "
[groups.all]
pattern = '.*'
[[access.rules]]
projects = ['shop']
everyone = true
";

const HIDDEN: &str = "
[groups.hush]
projects = ['vault']
[[banners]]
text = 'zirconium is late'
projects = ['hush', 'vault']
[[access.rules]]
groups = ['hush']
users = ['ann']
";

const WORDS: [&str; 3] = ["total", "zirconium", "tot"];
const PATHS: [&str; 4] = ["vault", "vault/cart.c", "shop/cart.c", "shop/../vault/cart.c"];

struct Request {
    method: String,
    address: String,
    body: String,
}

impl Request {
    fn send(&self, server: &Server, who: &[(&str, &str)]) -> Reply {
        let accepted =
            if self.address == "/mcp" { "application/json, text/event-stream" } else { "*/*" };
        let headers = [who, &[("content-type", "application/json"), ("accept", accepted)]].concat();
        server.request(&self.method, &self.address, &headers, &self.body)
    }
}

fn addresses(route: &str) -> Vec<String> {
    let Some((before, rest)) = route.split_once('{') else { return vec![route.to_owned()] };
    let (name, after) = rest.split_once('}').unwrap();
    let values: &[&str] = match name {
        "group" => &["hush", "all"],
        "field" => &["indexed"],
        _ if name.starts_with('*') => &PATHS,
        _ => &["vault", "shop"],
    };
    values.iter().flat_map(|value| addresses(&format!("{before}{value}{after}"))).collect()
}

/// A route whose path names a subject needs few.
fn queries(route: &str) -> Vec<String> {
    let revisions = "?a=true&r=HEAD&r1=/vault/cart.c@HEAD&r2=/shop/cart.c@HEAD";
    let mut queries = vec![String::new(), "?full=total&tag=vault&repository=/vault".into()];
    if route.contains('{') {
        queries.push(revisions.into());
        return queries;
    }
    let asking =
        |word| format!("?full={word}&field=full&caret=3&name={word}&target={word}&text={word}");
    queries.extend(WORDS.map(asking));
    queries.push(asking("total") + "&project=vault&projects=vault&projects%5B%5D=vault");
    queries.extend(["defs", "hist"].map(|field| format!("?{field}=total&searchall=true")));
    queries.extend(PATHS[..2].iter().map(|path| format!("?path=/{path}")));
    queries
}

/// Each fills all fields that an operation requires with one word or path, in and out of a scope.
fn arguments(required: &[String]) -> Vec<Value> {
    let fill = |(value, projects): (&&str, &[&str])| {
        let mut fields = json!({ "projects": projects });
        for name in required {
            fields[name] = match &**name {
                "line" | "column" | "start" | "end" => json!(1),
                "at" | "from" | "to" | "commit" | "old" | "new" => json!("v1"),
                "file" => json!("vault/cart.c"),
                "path" if required.contains(&"file".into()) => continue,
                "patterns" => json!([value]),
                "relation" => json!("derived"),
                _ => json!(value),
            };
        }
        fields
    };
    let anywhere =
        WORDS.iter().chain(&PATHS[..3]).chain(&["vault/cart.c:1:5", "vault/cart.c:4:1", ""]);
    let scoped = ["total", "cart.c"].iter().map(|value| (value, &["vault"][..]));
    let between_functions = json!({ "projects": [], "from": "zirconium", "to": "total" });
    let filled = anywhere.map(|value| (value, &[][..])).chain(scoped).map(fill);
    filled.chain([between_functions]).collect()
}

/// The names of the required fields in a schema, and those of its fields that name what is asked.
fn subjects(schema: &Value, description: &Value) -> Vec<String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return subjects(description.pointer(&reference[1..]).unwrap(), description);
    }
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let required = list("required").map(|name| name.as_str().unwrap());
    let usual =
        ["path", "file", "query", "target", "pattern", "patterns", "text", "name", "prefix"]
            .into_iter();
    let usual = usual
        .filter(|name| schema["properties"].get(name).is_some_and(|it| it["type"] != "boolean"));
    let parts = list("allOf").flat_map(|part| subjects(part, description));
    required.chain(usual).map(str::to_owned).chain(parts).collect()
}

fn bodies(route: &str, server: &Server) -> Vec<Value> {
    if route == "/mcp" {
        let call = |method, params| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let body = call("tools/list", json!({})).to_string();
        let tools =
            Request { method: "POST".into(), address: route.into(), body }.send(server, &[]).json();
        let calls = tools["result"]["tools"].as_array().unwrap().iter().flat_map(|tool| {
            let all = arguments(&subjects(&tool["inputSchema"], &tool["inputSchema"])).into_iter();
            all.map(|mut arguments| {
                let projects = arguments.as_object_mut().unwrap().remove("projects").unwrap();
                projects.get(0).into_iter().for_each(|name| arguments["project"] = name.clone());
                call("tools/call", json!({ "name": tool["name"], "arguments": arguments }))
            })
        });
        return calls.collect();
    }
    let description = server.get("/api/v2/openapi.json").json();
    let operation = &description["paths"][route]["post"];
    arguments(&subjects(
        &operation["requestBody"]["content"]["application/json"]["schema"],
        &description,
    ))
}

fn requests(method: &str, route: &str, server: &Server) -> Vec<Request> {
    let variants: Vec<(String, String)> = match method {
        "GET" => queries(route).into_iter().map(|query| (query, String::new())).collect(),
        _ => bodies(route, server).iter().map(|body| (String::new(), body.to_string())).collect(),
    };
    let request = |(address, (query, body)): (String, &(String, String))| Request {
        method: method.to_owned(),
        address: address + query,
        body: body.clone(),
    };
    itertools::iproduct!(addresses(route), &variants).map(request).collect()
}

#[test]
fn no_route_shows_a_trace_of_a_hidden_project() {
    let project = Project::unindexed(ROOT);
    let has_git = project.program("git").arg("--version").output().is_ok();
    if has_git {
        project.shell("cd shop; git init -q; git add .; git commit -qm 'Add the total'");
        project
            .shell("cd vault; git init -q; git add .; git commit -qm 'Add the total of zirconium'");
    }
    let index = |name: &str| {
        if has_git {
            project.shell(&format!("git -C {name} tag v1"));
        }
        project.run(&format!("index {name} {}", if has_git { "--rev v1" } else { "" })).succeeds();
    };
    index("shop");
    project.run("backup ../without").succeeds();
    index("vault");
    configure(&project, OPEN);
    let without = project.serve("--read-only --config ../symtrail.toml --index ../without");
    configure(&project, &format!("[access]\nuser_header = 'X-User'\n{OPEN}{HIDDEN}"));
    let with = project.serve("--read-only --config ../symtrail.toml");

    let noise =
        Regex::new(r#"127\.0\.0\.1(:|%3A)\d+|"time":\d+|[\d.,]+\s?(ms|milliseconds)\b"#).unwrap();
    let gist = |reply: Reply| {
        let headers = ["location", "etag"].map(|name| reply.headers.get(name));
        noise.replace_all(&format!("{} {headers:?} {}", reply.status, reply.body), "").into_owned()
    };
    let routes = project.run("serve --list-routes").succeeds().stdout + "GET /{*unknown}";
    let mut revealing = BTreeSet::new();
    for (method, route) in routes.lines().map(|line| line.split_once(' ').unwrap()) {
        for request in requests(method, route, &with) {
            let expected = gist(request.send(&without, &[]));
            // Going first, the user with access fills any cache that users share.
            let full = gist(request.send(&with, &[("x-user", "ann")]));
            // A comparison is refused, in words that differ, for names that no naming rule covers.
            if full != expected && (full.starts_with("200") || route == "/api/v2/comparison") {
                revealing.insert(route);
            }
            assert_eq!(
                gist(request.send(&with, &[])),
                expected,
                "{method} {} {}",
                request.address,
                request.body
            );
            // A route that needs a token has not looked at the request.
            if expected.starts_with("401") {
                break;
            }
        }
    }
    // The requests must be such that a leak would show.
    let questions = routes.lines().filter_map(|line| line.strip_prefix("POST "));
    let questions =
        questions.filter(|route| route.starts_with("/api/v2/") && !route.contains("/admin/"));
    let others =
        ["/", "/search", "/xref/{*path}", "/mcp", "/metrics", "/api/v1/search", "/api/v1/groups"];
    let blind: Vec<_> = questions.chain(others).filter(|it| !revealing.contains(it)).collect();
    // Without git, questions about history have no answer for anyone.
    assert!(blind.is_empty() || !has_git, "these answer alike with and without access: {blind:?}");
    assert!(with.request("GET", "/metrics", &ADMIN, "").body.contains("vault"));
}
