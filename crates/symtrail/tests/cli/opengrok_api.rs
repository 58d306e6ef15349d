use serde_json::json;

use crate::project::Project;

const SHOP: &str = "
//= shop/cart.c
int total(int n) {
  if (total(n) > 9) return n & 1;
}
//= shop/docs/total.txt
Nothing to see.
//= web/app.py
def total(): pass
";

fn shop() -> Project {
    let project = Project::unindexed(SHOP);
    project.write("shop/logo.png", b"\x89PNG\0");
    project.shell("git -C shop init -qb main; git -C shop add -A; git -C shop commit -qm Start");
    project.run("index --source-root .").succeeds();
    project
}

#[test]
fn search_has_opengroks_fields_and_types() {
    let project = shop();
    let server = project.serve("--read-only");
    let search = |query: &str| server.get(&format!("/api/v1/search?{query}"));
    let mut found = search("full=total&projects=shop&sort=path&defs=ignored").json();
    assert!(found["time"].take().is_u64());
    let lines = json!([
        { "line": "int <b>total</b>(int n) {", "lineNumber": "1", "tag": "function" },
        { "line": "  if (<b>total</b>(n) &gt; 9) return n &amp; 1;", "lineNumber": "2", "tag": null },
    ]);
    let results = json!({ "/shop/cart.c": lines });
    assert_eq!(
        found,
        json!({ "time": null, "resultCount": 1, "results": results, "startDocument": 0, "endDocument": 0 })
    );

    let second = search("def=total&start=1&maxresults=1&sort=fullpath").json();
    assert_eq!((&second["resultCount"], &second["endDocument"]), (&json!(2), &json!(1)));
    assert_eq!(second["results"]["/web/app.py"][0]["lineNumber"], "1");
    assert_eq!(search("path=total").json()["results"]["/shop/docs/total.txt"][0]["line"], "...");
    assert_eq!(search("full=total&projects=none").json()["resultCount"], 0);
    for bad in ["", "full=total&start=-1", "full=regex:/(/"] {
        assert!(search(bad).status == 400 && search(bad).json()["message"].is_string(), "{bad}");
    }
}

#[test]
fn a_suggestion_replaces_the_word_at_the_caret() {
    let project = shop();
    let reply = project
        .serve("--read-only")
        .get("/api/v1/suggest?field=defs&defs=a+tot+b&caret=5&projects[]=web")
        .json();
    let (spot, phrase) = (
        reply["identifier"].as_str().unwrap(),
        reply["suggestions"][0]["phrase"].as_str().unwrap(),
    );
    assert_eq!(reply["queryText"].as_str().unwrap().replace(spot, phrase), "a total b");
}

#[test]
fn files_are_read_listed_and_described() {
    let project = shop();
    let server = project.serve("--read-only");
    let get = |path: &str| server.get(&format!("/api/v1/{path}"));
    assert_eq!(get("file/content?path=web/app.py").body, "def total(): pass\n");
    let as_text = server.request(
        "GET",
        "/api/v1/file/content?path=/shop/logo.png",
        &[("accept", "text/plain")],
        "",
    );
    assert_eq!(as_text.status, 406);
    assert_eq!(get("file/genre?path=/shop/cart.c").body, "PLAIN");
    let statuses = [
        "file/genre",
        "file/genre?path=/shop/logo.png",
        "file/content?path=/shop/../../index/root.json",
    ];
    assert_eq!(statuses.map(|path| get(path).status), [406, 404, 404]);
    assert_eq!(
        get("file/defs?path=/shop/cart.c").json()[0],
        json!({
            "symbol": "total", "type": "function", "line": 1, "lineStart": 4, "lineEnd": 9,
            "text": "int total(int n) {", "signature": "(int n)", "namespace": null,
        })
    );
    let listed = get("list?path=/shop").json();
    let row =
        |at: usize| ["path", "isDirectory", "numLines", "size"].map(|it| listed[at][it].clone());
    assert_eq!(
        json!([row(0), row(1)]),
        json!([["/shop/docs", true, null, null], ["/shop/cart.c", false, 3, 55]])
    );
    assert!(listed[0]["date"].is_i64());
}

#[test]
fn projects_and_their_repositories_are_named() {
    let project = shop();
    let server = project.serve("--read-only");
    for (path, expected) in [
        ("projects/indexed", json!(["shop", "web"])),
        ("projects/web/files", json!(["/web/app.py"])),
        ("projects/shop/repositories", json!(["/shop"])),
        ("projects/shop/repositories/type", json!(["git"])),
        ("projects/none/repositories", json!([])),
        ("projects/web/property/indexed", json!(true)),
        ("repositories/property/branch?repository=/shop", json!("main")),
    ] {
        assert_eq!(server.get(&format!("/api/v1/{path}")).json(), expected, "{path}");
    }
    assert_eq!(server.get("/api/v1/projects/none/property/indexed").status, 404);
    assert!(server.get("/api/v1/system/indextime").body.ends_with(".000+00:00\""));
}
