use serde_json::json;

use crate::project::Project;

const TREE: &str =
    "//= a.c\nint twice(int n) { return n + n; }\nint four(void) { return twice(2); }\n";

#[test]
fn a_server_gives_the_same_output_as_the_index() {
    let project = Project::with(TREE);
    let server = project.serve("--base-path /source");
    for command in [
        "def twice",
        "refs n --json",
        "refs n --limit 1",
        "callers twice --pretty",
        "def none",
        "symbols b.c",
    ] {
        let (local, remote) =
            (project.run(command), project.run(&format!("{command} --server {}", server.url)));
        assert_eq!(
            (local.status, local.stdout, local.stderr),
            (remote.status, remote.stdout, remote.stderr)
        );
    }
}

#[test]
fn a_long_answer_is_streamed_whole() {
    let project = Project::with(&format!("//= a.c\n{}", "extern int many;\n".repeat(2000)));
    let server = project.serve("");
    assert_eq!(
        project.run(&format!("refs many --server {}", server.url)).stdout.lines().count(),
        2000
    );
}

#[test]
fn a_question_is_a_post_and_a_mistake_has_a_message() {
    let project = Project::with(TREE);
    let server = project.serve("");
    let answer =
        server.post("//api/v2/definitions", &json!({ "target": "twice", "projects": ["tree"] }));
    assert_eq!(answer.json()["items"][0]["symbol"], "twice");
    assert_eq!(answer.json()["summary"]["coverage"], "complete");
    assert!(
        answer.headers["content-security-policy"].to_str().unwrap().contains("default-src 'none'")
    );
    for (body, status, part) in [
        (json!({}), 400, "missing field `target`"),
        (json!({ "target": "" }), 400, "a target has"),
        (json!({ "target": "a", "projects": ["other"] }), 404, "no project"),
        (json!({ "target": "../../etc/passwd:1" }), 404, "not in the index"),
    ] {
        let reply = server.post("/api/v2/definitions", &body);
        assert!(
            reply.status == status && reply.json()["message"].as_str().unwrap().contains(part),
            "{reply:?}"
        );
    }
}

#[test]
fn the_description_has_every_type_that_it_refers_to() {
    let project = Project::with(TREE);
    let reply = project.serve("").get("/api/v2/openapi.json");
    let description = reply.json();
    assert!(description["paths"]["/api/v2/references"]["post"]["description"].is_string());
    for reference in reply.body.split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
}

#[test]
fn an_unreachable_server_is_named_without_its_password() {
    let project = Project::with(TREE);
    let url = project.serve("").url.clone();
    let printed = project.run(&format!("def twice --server {}", url.replace("//", "//me:secret@")));
    assert!(!printed.stderr.contains("secret"));
    printed.fails_with(&format!("cannot ask the server at {url}"));
}
