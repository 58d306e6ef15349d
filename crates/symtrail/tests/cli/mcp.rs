//! The tools for agents, over pipes and over HTTP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::project::Project;

const SHOP: &str = "
//= cart.h
struct Cart {
  /// Puts goods in.
  void add(int count);
};
struct Order { void add(int count); };
//= cart.cpp
#include \"cart.h\"
void Cart::add(int count) {
}
template <class T> void fill(Cart &cart, Order &order, T &other) {
  cart.add(1);
  order.add(2);
  other.add(3);
}
";

struct Agent {
    process: Child,
    output: BufReader<ChildStdout>,
}

fn request(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

impl Agent {
    fn on(project: &Project, arguments: &[&str]) -> Agent {
        let mut command = project.command();
        command.arg("mcp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut agent = Agent { output: BufReader::new(process.stdout.take().unwrap()), process };
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        assert_eq!(
            agent.exchange(&request("initialize", hello))["result"]["protocolVersion"],
            "2025-06-18"
        );
        agent.write(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        agent
    }

    fn write(&mut self, line: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn exchange(&mut self, line: &str) -> Value {
        self.write(line);
        let mut reply = String::new();
        self.output.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply =
            self.exchange(&request("tools/call", json!({ "name": tool, "arguments": arguments })));
        let text = reply["result"]["content"][0]["text"].as_str().expect("a text").to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// The rows of all pages, without headings.
    fn all(&mut self, tool: &str, mut arguments: Value, max_bytes: usize) -> Vec<String> {
        arguments["max_bytes"] = max_bytes.into();
        let mut rows = Vec::new();
        loop {
            let page = self.call(tool, arguments.clone()).unwrap();
            assert!(page.len() <= max_bytes);
            rows.extend(
                page.lines().filter(|it| it.starts_with(char::is_numeric)).map(str::to_owned),
            );
            match page.rsplit_once("cursor \"") {
                Some((_, cursor)) => arguments["cursor"] = cursor.trim_end_matches("\".").into(),
                None => return rows,
            }
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

const CALLERS: &str = "cart.cpp\n5:8 in fill: cart.add(1);\n7:9 in fill (guess): other.add(3);";

#[test]
fn a_named_tree_is_indexed_and_answers_carry_scope_and_certainty() {
    let project = Project::unindexed(SHOP);
    let mut agent = Agent::on(&project, &["."]);
    let target = json!({ "target": "Cart::add" });
    assert_eq!(agent.call("callers", target.clone()).unwrap(), CALLERS);
    assert_eq!(
        agent.call("definition", target.clone()).unwrap(),
        "cart.cpp\n2:12 method Cart::add lines 2-3\n  // Puts goods in.\n  void Cart::add(int count)"
    );
    assert_eq!(
        agent.call("read", target).unwrap(),
        "cart.cpp method Cart::add\n2 void Cart::add(int count) {\n3 }"
    );
    assert_eq!(agent.call("outline", json!({})).unwrap(), "cart.cpp 8 lines\ncart.h 5 lines");
    assert_eq!(
        agent.call("references", json!({ "target": "absent" })).unwrap(),
        "Nothing found: nothing is called absent."
    );
}

#[test]
fn an_answer_says_when_the_time_ran_out() {
    let project = Project::with(SHOP);
    let answer =
        Agent::on(&project, &["--timeout", "0"]).call("references", json!({ "target": "add" }));
    assert_eq!(answer.unwrap(), "The time ran out; narrow the question.");
}

#[test]
fn pages_of_any_budget_hold_each_row_once() {
    let uses = "  total = total + next(total);\n".repeat(230);
    let project = Project::with(&format!("//= a.c\nint total;\nvoid f(void) {{\n{uses}}}\n"));
    let mut agent = Agent::on(&project, &[]);
    for (tool, arguments, count) in [
        ("references", json!({ "target": "total" }), 691),
        ("read", json!({ "path": "a.c", "first_line": 3, "last_line": 202 }), 200),
    ] {
        let whole = agent.all(tool, arguments.clone(), 100_000);
        assert_eq!(whole.len(), count);
        assert_eq!(agent.all(tool, arguments, 2_000), whole);
    }
}

#[test]
fn bad_messages_get_errors_and_the_server_lives_on() {
    let project = Project::with(SHOP);
    let mut agent = Agent::on(&project, &[]);
    for (line, code) in [
        ("{\"id\":".to_owned(), -32700),
        ("[1]".to_owned(), -32600),
        (" ".repeat(5 << 20), -32600),
        (request("no/such", json!({})), -32601),
        (request("tools/call", json!({ "name": "write" })), -32602),
    ] {
        assert_eq!(agent.exchange(&line)["error"]["code"], code, "{}", line.trim());
    }
    for (tool, arguments, cause) in [
        ("definition", json!({}), "missing field `target`"),
        ("definition", json!({ "name": "add" }), "unknown field `name`"),
        ("definition", json!({ "target": "cart.h:99:1" }), "no line 99"),
        ("definition", json!({ "target": "add", "cursor": "x" }), "not a cursor"),
        ("definition", json!({ "target": "add", "max_bytes": 1 }), "max_bytes must be"),
        ("definition", json!({ "target": "add", "project": "other" }), "no project"),
        ("outline", json!({ "path": "missing.c" }), "not in the index"),
        ("read", json!({ "path": "cart.h", "first_line": 9 }), "no line 9"),
    ] {
        let problem = agent.call(tool, arguments).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
    assert_eq!(agent.call("callers", json!({ "target": "Cart::add" })).unwrap(), CALLERS);
    drop(agent.process.stdin.take());
    assert!(agent.process.wait().unwrap().success());
}

#[test]
fn a_server_gives_the_same_answers_both_ways() {
    let project = Project::with(SHOP);
    let (server, arguments) = (project.serve("--read-only"), json!({ "target": "Cart::add" }));
    let mut agent = Agent::on(&project, &["--server", &server.url]);
    assert_eq!(agent.call("callers", arguments.clone()).unwrap(), CALLERS);
    let call = request("tools/call", json!({ "name": "callers", "arguments": arguments }));
    let mut headers = vec![
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ];
    assert_eq!(
        server.request("POST", "/mcp", &headers, &call).json()["result"]["content"][0]["text"],
        CALLERS
    );
    assert_eq!(server.request("POST", "/mcp", &headers, "{").status / 100, 4);
    headers.push(("origin", "http://other.invalid"));
    assert_eq!(server.request("POST", "/mcp", &headers, &call).status, 403);
}

#[test]
fn the_schemas_are_small_and_have_nothing_that_clients_refuse() {
    let project = Project::with(SHOP);
    let tools =
        Agent::on(&project, &[]).exchange(&request("tools/list", json!({})))["result"]["tools"]
            .take();
    assert!(tools.to_string().len() <= 12_000, "{}", tools.to_string().len());
    for tool in tools.as_array().unwrap() {
        for (name, property) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let values = property["enum"].as_array().into_iter().flatten();
            assert!(
                property["type"].is_string() && values.clone().all(Value::is_string),
                "{name}: {property}"
            );
        }
    }
}

#[test]
fn agents_find_messages_frames_shapes_and_expansions() {
    let project = Project::with(
        "//= a.c
#define TWICE(x) ((x) + (x))
void inner(char *p) { warn(\"disk %s is full\", p); }
#ifdef DEEP
void outer(void) { inner(0); use(TWICE(2)); }
#endif
",
    );
    let mut agent = Agent::on(&project, &[]);
    for (tool, arguments, expected) in [
        ("message", json!({ "text": "disk sda is full" }), "a.c\n2:28 in inner: void inner"),
        ("message", json!({ "text": "inner+0x1/0x2\nouter+0x3/0x4" }), "4:6 frame 2"),
        ("match", json!({ "pattern": "warn($_, $P)", "types": ["P=pointer"] }), "2:23 in inner"),
        ("explain", json!({ "what": "expansion", "target": "a.c:4:34" }), "(2) + (2)"),
        (
            "explain",
            json!({ "what": "conditions", "target": "outer", "defines": ["DEEP"] }),
            "(holds)",
        ),
    ] {
        let answer = agent.call(tool, arguments).unwrap();
        assert!(answer.contains(expected), "{answer}");
    }
}
