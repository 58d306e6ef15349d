//! The language server, over its pipes.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use symtrail_exchange::uri;

use crate::project::Project;

const SHOP: &str = "
//= cart.h
struct Base { virtual void add(int count); };
/// Holds *goods*.
struct Cart : Base {
  void add(int count);
  int size;
};
struct Order { void add(int count); };
//= cart.cpp
#include \"cart.h\"
void Cart::add(int count) { size += count; }
void Order::add(int count) {}
//= main [1].cpp
#include \"cart.h\"
void shop(Cart &cart, Order &order) {
  /* é😀 */ cart.add(1);
  order.add(2);
}
";
const MAIN: &str = "main [1].cpp";

struct Editor {
    process: Child,
    output: BufReader<ChildStdout>,
    root: PathBuf,
    /// All that was not the awaited response.
    heard: Vec<Value>,
    last_id: u32,
}

impl Editor {
    fn spawn(project: &Project, root: &str, arguments: &[&str]) -> Editor {
        let mut command = project.command();
        command.arg("lsp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Editor { process, output, root: project.path(root), heard: Vec::new(), last_id: 0 }
    }

    fn initialized(mut self, capabilities: Value) -> Editor {
        let params = json!({ "rootUri": uri::of(&self.root), "capabilities": capabilities });
        assert_eq!(self.ask("initialize", params)["result"]["serverInfo"]["name"], "symtrail");
        self.tell("initialized", json!({}));
        self
    }

    fn on(project: &Project) -> Editor {
        Editor::spawn(project, "", &[]).initialized(json!({}))
    }

    fn write(&mut self, bytes: &str) {
        self.process.stdin.as_ref().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Fails on anything but protocol.
    fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.heard.iter().position(&is_wanted) {
            return self.heard.remove(at);
        }
        let mut header = String::new();
        (0..2).for_each(|_| _ = self.output.read_line(&mut header).unwrap());
        let mut body =
            vec![0; header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        self.heard.push(serde_json::from_slice(&body).unwrap());
        self.next(is_wanted)
    }

    fn response(&mut self, id: Value) -> Value {
        self.next(|it| it.get("id") == Some(&id) && it["method"].is_null())
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.send(&request.to_string());
        self.last_id.into()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(id)
    }

    fn place(&self, path: &str, line: u32, character: u32) -> Value {
        let (uri, position) =
            (uri::of(&self.root.join(path)), json!({ "line": line, "character": character }));
        json!({ "textDocument": { "uri": uri }, "position": position })
    }

    #[track_caller]
    fn at(&mut self, method: &str, path: &str, line: u32, character: u32) -> Value {
        let mut response =
            self.ask(&format!("textDocument/{method}"), self.place(path, line, character));
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    /// As `PATH LINE:START-END`.
    #[track_caller]
    fn locations(&mut self, method: &str, path: &str, line: u32, character: u32) -> Vec<String> {
        let found = self.at(method, path, line, character);
        let show = |it: &Value| {
            let path = uri::path(it["uri"].as_str().unwrap()).unwrap();
            format!("{} {}", path.strip_prefix(&self.root).unwrap().display(), range(&it["range"]))
        };
        found.as_array().unwrap().iter().map(show).collect()
    }

    fn open(&mut self, path: &str, text: &str) {
        let uri = uri::of(&self.root.join(path));
        self.tell("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "text": text } }));
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn range(range: &Value) -> String {
    let (start, end) = (&range["start"], &range["end"]);
    format!("{}:{}-{}", start["line"], start["character"], end["character"])
}

fn each(list: &Value, pointer: &str) -> Vec<String> {
    let text = |it: &Value| it.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    list.as_array().unwrap().iter().map(text).collect()
}

#[test]
fn a_workspace_is_indexed_with_progress_and_navigated() {
    let project = Project::unindexed(SHOP);
    let mut editor = Editor::spawn(&project, "", &[])
        .initialized(json!({ "window": { "workDoneProgress": true } }));
    assert_eq!(editor.locations("definition", MAIN, 3, 8), ["cart.cpp 2:12-15"]);
    editor.next(|it| it["params"]["value"]["kind"] == "end");
    assert_eq!(editor.locations("definition", MAIN, 3, 11), ["cart.cpp 2:12-15"], "just after it");
    assert_eq!(editor.locations("definition", MAIN, 0, 12), ["cart.h 0:0-0"]);
    assert_eq!(editor.locations("declaration", MAIN, 3, 8), ["cart.h 6:20-23"]);
    assert_eq!(editor.locations("typeDefinition", MAIN, 3, 2), ["cart.h 6:7-12"]);
    assert_eq!(editor.locations("typeDefinition", "cart.cpp", 1, 5), ["cart.h 2:7-11"]);
    assert_eq!(editor.locations("implementation", "cart.h", 0, 8), ["cart.h 2:7-11"]);
    let mut uses = editor.place(MAIN, 3, 8);
    uses["context"] = json!({ "includeDeclaration": false });
    assert_eq!(editor.ask("textDocument/references", uses)["result"].as_array().unwrap().len(), 1);
    let highlights = editor.at("documentHighlight", MAIN, 3, 8);
    assert_eq!(
        highlights.as_array().unwrap().iter().map(|it| range(&it["range"])).collect::<Vec<_>>(),
        ["3:8-11"]
    );
}

#[test]
fn the_type_of_a_local_is_inferred() {
    let project = Project::with(
        "//= a.cpp\nstruct Cart {};\nCart *make();\nvoid f() { auto cart = make(); }\n\
         //= b.py\nclass Order: pass\ndef f():\n    order = Order()\n",
    );
    let mut editor = Editor::on(&project);
    assert_eq!(editor.locations("typeDefinition", "a.cpp", 2, 16), ["a.cpp 0:7-11"]);
    assert_eq!(editor.locations("typeDefinition", "b.py", 2, 4), ["b.py 0:6-11"]);
}

#[test]
fn positions_follow_the_agreed_encoding() {
    let project = Project::with(SHOP);
    for (encoding, start) in [("utf-8", 20), ("utf-16", 17), ("utf-32", 16)] {
        let capabilities = json!({ "general": { "positionEncodings": ["other", encoding] } });
        let mut editor = Editor::spawn(&project, "", &["--read-only"]).initialized(capabilities);
        let found = editor.locations("references", MAIN, 2, start);
        assert_eq!(
            found,
            ["cart.cpp 1:11-14", "cart.h 3:7-10", &format!("{MAIN} 2:{start}-{}", start + 3)]
        );
    }
}

#[test]
fn symbols_hovers_and_hierarchies() {
    let project = Project::with(SHOP);
    let symbols = json!({ "hierarchicalDocumentSymbolSupport": true });
    let abilities =
        json!({ "hover": { "contentFormat": ["markdown"] }, "documentSymbol": symbols });
    let mut editor =
        Editor::spawn(&project, "", &[]).initialized(json!({ "textDocument": abilities }));
    let hover = editor.at("hover", MAIN, 1, 10);
    let page = "```cpp\nstruct Cart : Base\n```\nstruct Cart, cart.h:3\n\nHolds \\*goods\\*.";
    assert_eq!(hover["contents"]["value"], page);
    let outline = editor.at("documentSymbol", "cart.h", 0, 0);
    assert_eq!(each(&outline, "/name"), ["Base", "Cart", "Order"]);
    assert_eq!(each(&outline[1]["children"], "/name"), ["add", "size"]);
    let found = editor.ask("workspace/symbol", json!({ "query": "Orde" }));
    assert_eq!(each(&found["result"], "/name"), ["Order"]);

    let item = json!({ "item": editor.at("prepareCallHierarchy", MAIN, 3, 8)[0] });
    let incoming = editor.ask("callHierarchy/incomingCalls", item)["result"].take();
    assert_eq!(each(&incoming, "/from/name"), ["shop"]);
    assert_eq!(range(&incoming[0]["fromRanges"][0]), "3:8-11");
    let outgoing =
        editor.ask("callHierarchy/outgoingCalls", json!({ "item": incoming[0]["from"] }));
    assert_eq!(each(&outgoing["result"], "/to/detail"), ["Cart::add", "Order::add"]);

    let item = json!({ "item": editor.at("prepareTypeHierarchy", MAIN, 1, 10)[0] });
    let bases = editor.ask("typeHierarchy/supertypes", item)["result"].take();
    assert_eq!(each(&bases, "/name"), ["Base"]);
    let derived = editor.ask("typeHierarchy/subtypes", json!({ "item": bases[0] }));
    assert_eq!(each(&derived["result"], "/name"), ["Cart"]);
}

fn check_unsaved_buffers(editor: &mut Editor) {
    let header =
        "#define MAKE(name) int made_##name;\r\nMAKE(x)\r\nstruct Order { void drop(); };\r\n";
    editor.open("cart.h", header);
    editor.open("new.cpp", "#include \"cart.h\"\nvoid f(Order o) { o.drop(); made_x = 1; }\n");
    assert_eq!(editor.locations("definition", "new.cpp", 1, 20), ["cart.h 2:20-24"]);
    assert_eq!(editor.locations("definition", "new.cpp", 1, 28), ["cart.h 1:5-6"]);
    assert_eq!(
        editor.locations("references", "cart.h", 2, 20),
        ["cart.h 2:20-24", "new.cpp 1:20-24"]
    );
    let mut change = editor.place("cart.h", 0, 0);
    change["contentChanges"] = json!([{ "text": format!("\n{header}") }]);
    editor.tell("textDocument/didChange", change);
    assert_eq!(editor.locations("definition", "new.cpp", 1, 20), ["cart.h 3:20-24"]);
    editor.tell("textDocument/didClose", editor.place("cart.h", 0, 0));
    assert_eq!(editor.locations("definition", "new.cpp", 1, 7), ["cart.h 6:7-12"]);
}

#[test]
fn unsaved_buffers_are_seen_from_every_file() {
    let project = Project::with(SHOP);
    check_unsaved_buffers(&mut Editor::on(&project));
    project.run("def drop").prints(&[]);
}

#[test]
fn a_server_answers_for_a_checkout_elsewhere() {
    let project = Project::with(SHOP);
    let server = project.serve("--read-only");
    project.shell("cp -r . ../checkout");
    let arguments = ["--server", &server.url];
    let mut editor = Editor::spawn(&project, "../checkout", &arguments).initialized(json!({}));
    check_unsaved_buffers(&mut editor);
    editor.open("large.c", &format!("int x;\nint y = x;\n/*{}*/\n", "\n".repeat(2 << 20)));
    assert_eq!(editor.locations("definition", "large.c", 1, 8), ["large.c 0:4-5"]);
}

#[test]
fn answers_keep_the_editors_spelling_of_a_linked_root() {
    let project = Project::with(SHOP);
    project.shell("ln -s tree ../link");
    let mut editor = Editor::spawn(&project, "../link", &[]).initialized(json!({}));
    assert_eq!(editor.locations("definition", MAIN, 3, 8), ["cart.cpp 2:12-15"]);
}

#[test]
fn a_saved_file_is_indexed() {
    let project = Project::with(SHOP);
    let mut editor = Editor::on(&project);
    assert_eq!(editor.locations("definition", MAIN, 3, 8), ["cart.cpp 2:12-15"]);
    project.write("cart.cpp", "#include \"cart.h\"\nvoid Order::add(int count) {}\n");
    editor.tell("textDocument/didSave", editor.place("cart.cpp", 0, 0));
    // Each request waits a while for the updater.
    assert!((0..200).any(|_| editor.locations("definition", MAIN, 3, 8) == ["cart.cpp 1:12-15"]));
}

#[test]
fn bad_messages_get_errors_and_the_server_lives_on() {
    let project = Project::with(SHOP);
    let mut editor = Editor::spawn(&project, "", &[]);
    let code = |response: Value| response["error"]["code"].as_i64();
    assert_eq!(code(editor.ask("workspace/symbol", json!({}))), Some(-32002));
    let mut editor = editor.initialized(json!({}));
    for (body, id, expected) in [
        ("{\"id\":", json!(null), -32700),
        ("[]", json!(null), -32600),
        ("{\"id\":\"a\"}", json!("a"), -32600),
        ("{\"id\":1.5,\"method\":\"shutdown\"}", json!(1.5), -32600),
    ] {
        editor.send(body);
        assert_eq!(code(editor.response(id)), Some(expected), "{body}");
    }
    for header in [
        "nonsense\r\n\r\n",
        "Content-Length: 99999999999999\r\n\r\n",
        "Content-Length: 1\r\n\r\n{}",
    ] {
        editor.write(header);
        assert_eq!(code(editor.response(json!(null))), Some(-32700), "{header}");
    }
    assert_eq!(code(editor.ask("textDocument/rename", json!({}))), Some(-32601));
    let (missing, outside) =
        (editor.place("missing.c", 0, 0), editor.place("/elsewhere/a.c", 0, 0));
    for params in [
        json!(null),
        json!([1]),
        missing,
        outside,
        editor.place(MAIN, 6, 0),
        editor.place(MAIN, u32::MAX, 0),
    ] {
        assert_eq!(
            code(editor.ask("textDocument/definition", params.clone())),
            Some(-32602),
            "{params}"
        );
    }
    editor.tell("textDocument/didOpen", json!(7));
    assert!(editor.locations("definition", MAIN, 5, 0).is_empty());
    assert!(editor.locations("definition", MAIN, 3, 999).is_empty());
    assert_eq!(editor.locations("definition", MAIN, 3, 8), ["cart.cpp 2:12-15"]);
    assert_eq!(code(editor.ask("shutdown", json!(null))), None);
    assert_eq!(code(editor.ask("workspace/symbol", json!({}))), Some(-32600));
    editor.tell("exit", json!(null));
    assert_eq!(editor.process.wait().unwrap().code(), Some(0));
}

#[test]
fn a_waiting_request_can_be_cancelled() {
    let project = Project::with(SHOP);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut editor = Editor::spawn(&project, "", &["--server", &url]).initialized(json!({}));
    let id = editor.request("textDocument/references", editor.place(MAIN, 3, 8));
    editor.tell("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.response(id)["error"]["code"], -32800);
    editor.tell("exit", json!(null));
    assert_eq!(editor.process.wait().unwrap().code(), Some(1));
}

#[test]
fn a_missing_folder_leaves_the_others_working() {
    let project = Project::with(SHOP);
    let mut editor = Editor::spawn(&project, "", &[]);
    let folders = ["../missing", ""].map(|path| json!({ "uri": uri::of(&project.path(path)) }));
    let response = editor.ask("initialize", json!({ "workspaceFolders": folders }));
    assert!(response["error"].is_null(), "{response}");
    let told = editor.next(|it| it["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("missing"), "{told}");
    assert_eq!(editor.locations("definition", MAIN, 3, 8), ["cart.cpp 2:12-15"]);
}

#[test]
fn inlay_hints_give_the_types_that_are_not_written() {
    let project = Project::with(
        "//= a.cpp\nstruct Cart {};\nCart *make();\nvoid f() {\n  /* é auto x */ auto cart = make();\n  \
         Cart *other = cart;\n  cart = other;\n  auto lost = unknown();\n}\n",
    );
    let mut editor = Editor::on(&project);
    let mut hints = |path: &str, first: u32| {
        let mut params = editor.place(path, 0, 0);
        params["range"] = json!({ "start": { "line": first, "character": 0 }, "end": { "line": 99, "character": 0 } });
        let found = editor.ask("textDocument/inlayHint", params)["result"].take();
        let show = |it: &Value| {
            let (line, character) = (&it["position"]["line"], &it["position"]["character"]);
            format!("{line}:{character}{}", it["label"].as_str().unwrap())
        };
        found.as_array().unwrap().iter().map(show).collect::<Vec<_>>()
    };
    assert_eq!(hints("a.cpp", 0), ["3:26: Cart *"]);
    assert_eq!(hints("a.cpp", 4), [""; 0]);
}
