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
int total_reserves;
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

const WORDS: [&str; 4] = ["total", "zirconium", "tot", "vault"];
const PATHS: [&str; 6] =
    ["", "vault", "vault/cart.c", "shop", "shop/cart.c", "shop/../vault/cart.c"];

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
    let values: &[&str] =
        if name.starts_with('*') { &PATHS[1..] } else { &["vault", "shop", "hush", "all"] };
    values.iter().flat_map(|value| addresses(&format!("{before}{value}{after}"))).collect()
}

fn queries() -> Vec<String> {
    let mut queries =
        vec![String::new(), "?a=true".into(), "?tag=vault".into(), "?repository=/vault".into()];
    for scope in ["", "&project=vault&projects=vault&projects%5B%5D=vault", "&searchall=true"] {
        for (field, word) in itertools::iproduct!(["full", "defs", "hist"], &WORDS[..3]) {
            queries.push(format!("?{field}={word}&q={word}&field={field}&caret=3{scope}"));
        }
    }
    queries.extend(PATHS.map(|path| format!("?path=/{path}")));
    queries.extend(
        PATHS.map(|path| format!("?r1=/{path}@HEAD&r2=/{path}@HEAD&r=HEAD&target={path}:1")),
    );
    queries
}

/// Each fills all fields that an operation requires with one word or path, in and out of a scope.
fn arguments(required: &[String]) -> Vec<Value> {
    let fill = |(value, projects): (&&str, &[&str])| {
        let mut fields = json!({ "projects": projects });
        for name in required {
            fields[name] = match &**name {
                "line" | "column" | "start" | "end" => json!(1),
                "from" | "to" | "commit" | "old" | "new" => json!("HEAD"),
                _ => json!(value),
            };
        }
        fields
    };
    let values = WORDS.iter().chain(&PATHS).chain(&["vault/cart.c:1:5", "cart.c"]);
    itertools::iproduct!(values, [&[][..], &["vault"]]).map(fill).collect()
}

/// The names of the required fields in a schema, and those of its fields that name what is asked.
fn subjects(schema: &Value, description: &Value) -> Vec<String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return subjects(description.pointer(&reference[1..]).unwrap(), description);
    }
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let required = list("required").map(|name| name.as_str().unwrap());
    let usual = ["path", "query", "target", "pattern", "text", "name", "prefix"].into_iter();
    let usual = usual.filter(|name| !schema["properties"][name].is_null());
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
        "GET" => queries().into_iter().map(|query| (query, String::new())).collect(),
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
    if project.program("git").arg("--version").output().is_ok() {
        project.shell("cd shop; git init -q; git add .; git commit -qm 'Add the total'");
        project
            .shell("cd vault; git init -q; git add .; git commit -qm 'Add the total of zirconium'");
    }
    project.run("index shop").succeeds();
    project.run("backup ../without").succeeds();
    project.run("index vault").succeeds();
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
            if gist(request.send(&with, &[("x-user", "ann")])) != expected
                && !expected.starts_with("401")
            {
                revealing.insert(route);
            }
            assert_eq!(
                gist(request.send(&with, &[])),
                expected,
                "{method} {} {}",
                request.address,
                request.body
            );
        }
    }
    // The requests must be such that a leak would show.
    let questions = routes.lines().filter_map(|line| line.strip_prefix("POST "));
    let questions =
        questions.filter(|route| route.starts_with("/api/v2/") && !route.contains("/admin/"));
    for route in questions.chain(["/metrics", "/api/v1/groups"]) {
        assert!(revealing.contains(route), "{route} answers alike with and without access");
    }
    assert!(with.request("GET", "/metrics", &ADMIN, "").body.contains("vault"));
}
