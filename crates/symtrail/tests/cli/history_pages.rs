//! The site's pages about the past.

use crate::history::shop;
use crate::project::Project;
use crate::server::Server;

/// The shop, with a last commit whose every text is markup.
fn served() -> (Project, Server) {
    let project = shop();
    project.shell(
        "(echo '// <i>'; cat shop/basket.c) > new; mv new shop/basket.c
         GIT_AUTHOR_NAME='Eve \"&\" Co' git commit -qam '<script>x</script> https://example.invalid/a?b&c'",
    );
    project.run("index . --rev v1").succeeds();
    project.write("../site.toml", "[[links]]\npattern = 'bug (\\d+)'\nurl = '/bugs?id=$1'\n");
    let server = project.serve("--config ../site.toml");
    (project, server)
}

fn id(project: &Project, revision: &str) -> String {
    project.shell(&format!("git rev-parse {revision}")).stdout.trim().to_owned()
}

#[track_caller]
fn page(server: &Server, path: &str, parts: &[&str]) -> String {
    let reply = server.get(path);
    assert_eq!(reply.status, 200, "{}", reply.body);
    for part in parts {
        assert!(reply.body.contains(part), "{path} lacks {part}: {}", reply.body);
    }
    assert!(!reply.body.contains("<script>x") && !reply.body.contains("// <i>"), "{}", reply.body);
    reply.body
}

#[test]
fn a_log_is_paged_filtered_and_fed() {
    let (project, server) = served();
    let first = format!("value=\"/tree/shop/cart.c@{}\"", id(&project, "v1"));
    let link = "<a href=\"https://example.invalid/a?b&amp;c\"";
    let log = page(&server, "/history/tree/shop/basket.c", &["id=\"revisions\"", &first, link]);
    assert_eq!(log.matches("<tr id=").count(), 4);
    let second = page(&server, "/history/tree/?n=2&start=2", &["Keep notes", "start=0", "start=4"]);
    assert_eq!(second.matches("<tr id=").count(), 2);
    let bug = "<a href=\"/bugs?id=42\" rel=\"noreferrer\">bug 42</a>";
    let found = page(&server, "/history/tree/shop?q=author:berg", &["Add the tax", bug]);
    assert_eq!(found.matches("<tr id=").count(), 1);
    page(&server, "/history/tree/?symbol=tax&from=v1", &["first in <b>v1</b>", "10 + <b>tax</b>"]);
    let feed =
        page(&server, "/rss/tree/notes", &["<dc:creator>Tester", "Fri, 03 Jan 2020 12:00:00"]);
    assert_eq!(feed.matches("<item>").count(), 2);
    assert_eq!(page(&server, "/rss/tree/notes?also=/tree/shop", &[]).matches("<item>").count(), 5);
    assert_eq!(server.get("/history/tree/never.c").status, 404);
}

#[test]
fn differences_have_the_views_that_clients_read() {
    let (_project, server) = served();
    let diff = "/diff/tree/shop/basket.c?r1=/tree/shop/cart.c@v1&r2=/tree/shop/basket.c@v2";
    let hooks = ["<del class=\"d\">5</del>", "<span class=\"a it\">5</span>", "tax</a>()</mark>"];
    page(&server, diff, &hooks);
    page(&server, &format!("{diff}&format=u"), &hooks);
    assert!(!page(&server, &format!("{diff}&format=old"), &hooks[..1]).contains(hooks[1]));
    page(&server, &format!("{diff}&format=t"), &["@@ -1,6 +1,6 @@"]);
    let plain = server.get(&format!("{diff}&action=download")).body;
    assert_eq!(plain, "5c5\n<   return 10;\n---\n>   return 10 + tax();\n");
    page(&server, "/commit/tree/?r=HEAD", &["&lt;script&gt;", "// &lt;i&gt;", "1 changed file"]);
    page(&server, "/commit/tree/?r=v1", &["2 changed files", "it is empty"]);
    assert_eq!(server.get("/diff/tree/notes?r1=/other/notes@v1").status, 400);
    assert_eq!(server.get("/commit/tree/?r=--help").status, 404);
}

#[test]
fn any_commit_is_browsed_and_blamed() {
    let (project, server) = served();
    page(&server, "/xref/tree/shop/?r=v2~1", &["/xref/tree/shop/cart.c?rev=v2%7E1"]);
    page(
        &server,
        "/xref/tree/shop/cart.c?r=v2~1",
        &["is not indexed", "/s?defs=tax&amp;project=tree"],
    );
    assert!(
        !page(&server, "/xref/tree/shop/basket.c?r=HEAD", &["data-s="]).contains("not indexed")
    );
    assert!(server.get("/raw/tree/shop/cart.c?r=v2~1").body.ends_with("tax();\n}\n"));
    for missing in ["/raw/tree/shop?r=v2", "/raw/tree/notes?r=v9", "/xref/tree/shop/cart.c?r=v2"] {
        assert_eq!(server.get(missing).status, 404, "{missing}");
    }
    let changeset = format!("changeset: {}", id(&project, "v2~2"));
    let blamed = page(&server, "/xref/tree/shop/basket.c?a=true", &[&changeset, "Eve &quot;&amp;"]);
    assert_eq!(blamed.matches("<span class=\"blame ").count(), 7);
}

#[test]
fn a_line_is_followed_to_another_revision() {
    let (project, server) = served();
    let location = |path: &str| server.get(path).headers["location"].to_str().unwrap().to_owned();
    assert_eq!(
        location("/xref/tree/shop/basket.c?rev=v1&line=5-7"),
        "/xref/tree/shop/cart.c?rev=v1#4-6"
    );
    assert_eq!(location("/xref/tree/shop/cart.c?of=v1&line=1"), "/xref/tree/shop/basket.c#2");
    let pinned = format!("/xref/tree/shop/basket.c?r={}#3", id(&project, "HEAD"));
    assert_eq!(location("/xref/tree/shop/basket.c?pin=true&line=3"), pinned);
}

#[test]
fn opengroks_api_gives_history_and_annotations() {
    let (project, server) = served();
    let log =
        server.get("/api/v1/history?path=/tree/shop/basket.c&start=2&max=1&withFiles=true").json();
    let entry = serde_json::json!({
        "revision": id(&project, "v2~2"),
        "date": 1_577_966_400_000_u64,
        "author": "Åsa Berg <tester@example.invalid>",
        "tags": null,
        "message": "Add the tax to the total\n\nSee bug 42.",
        "files": ["/tree/shop/cart.c"],
    });
    assert_eq!(log, serde_json::json!({ "entries": [entry], "start": 2, "count": 1, "total": 4 }));
    let lines = server.get("/api/v1/annotation?path=/tree/shop/basket.c&revision=v2").json();
    let versions: Vec<_> = lines.as_array().unwrap().iter().map(|it| &it["version"]).collect();
    assert_eq!(versions, ["1/2", "1/2", "1/2", "1/2", "2/2", "1/2"]);
    assert_eq!(lines[4]["revision"], id(&project, "v2~2")[..8]);
    assert_eq!(
        server.get("/api/v1/search?hist=notes").json()["results"]["/tree/notes"][0]["line"],
        "Keep notes"
    );
    page(&server, "/search?hist=notes", &["Keep notes", "/commit/tree/notes?r="]);
    assert_eq!(
        Project::with("//= a.c\n").serve("").get("/api/v1/history?path=/tree/a.c").status,
        204
    );
}

/// A project `tree` whose `tree/app.c` is moved, and then rewritten past recognition.
fn moved() -> (Project, Server) {
    let project = Project::unindexed("");
    project.shell(
        "git init -qb main; mkdir tree
         for n in $(seq 40); do echo \"int old_$n;\"; done > tree/app.c
         echo 'int main(void) { return 1; }' > a.c; echo 'int main(void) { return 2; }' > z.c
         git add -A; git commit -qm 'Fix the start'; git tag v1
         git mv tree src; git commit -qm 'Move it'
         for n in $(seq 40); do echo \"long new_$n(void);\"; done > src/app.c; git commit -qam 'Fix the rest'
         echo 'int main(void) { return 3; }' > z.c; git commit -qam 'Change z'",
    );
    project.run("index . --rev v1").succeeds();
    let server = project.serve("--read-only");
    (project, server)
}

fn location(server: &Server, path: &str) -> String {
    server.get(path).headers["location"].to_str().unwrap().to_owned()
}

#[test]
fn the_picker_follows_a_file_that_moved_and_changed() {
    let (_project, server) = moved();
    page(&server, "/xref/tree/src/app.c", &["/xref/tree/src/app.c?of=worktree&#38;rev=v1"]);
    for route in ["xref", "history"] {
        let to_old = location(&server, &format!("/{route}/tree/src/app.c?of=worktree&rev=v1"));
        assert_eq!(to_old, format!("/{route}/tree/tree/app.c?rev=v1"));
    }
    assert_eq!(location(&server, "/xref/tree/tree/app.c?of=v1"), "/xref/tree/src/app.c");
    let missing = server.get("/xref/tree/src/app.c?rev=v1");
    assert!(missing.status == 404 && missing.body.contains("title=\"Revision\""), "{missing:?}");
}

#[test]
fn a_filtered_log_reaches_past_a_move_and_stays_at_its_commit() {
    let (project, server) = moved();
    page(&server, "/history/tree/src/app.c", &["moved from <code>tree/app.c"]);
    page(&server, "/history/tree/src/app.c?q=fix", &["Fix the start", "Fix the rest"]);
    let at = id(&project, "HEAD~2");
    let earlier = page(
        &server,
        &format!("/history/tree/?r={at}&q=fix"),
        &["Fix the start", &format!("name=\"rev\" value=\"{at}")],
    );
    assert!(!earlier.contains("Fix the rest"));
    assert_eq!(
        project.fields("log src/app.c --grep fix", "summary"),
        ["Fix the rest", "Fix the start"]
    );
    project.shell("git commit -q --allow-empty -m 'Not yet indexed'");
    page(&server, "/history/tree/?q=indexed", &["Not yet indexed"]);
}

#[test]
fn a_symbols_history_stays_with_that_symbol() {
    let (project, server) = moved();
    assert_eq!(project.fields("since z.c:1:5", "definition/path"), ["z.c", "z.c"]);
    page(&server, "/history/tree/?symbol=z.c:1:5", &["Change z", "symbol=z.c%3A1%3A5&#38;rev=v1"]);
}

#[test]
fn what_is_not_committed_gets_no_permalink() {
    let (project, server) = moved();
    project.shell("echo 'int fresh;' > new.c; (echo 'int top;'; git show HEAD:a.c) > a.c");
    project.index();
    assert_eq!(location(&server, "/xref/tree/new.c?pin=true"), "/xref/tree/new.c?uncommitted=1");
    assert_eq!(
        location(&server, "/xref/tree/a.c?pin=true&line=1"),
        "/xref/tree/a.c?uncommitted=1#1"
    );
    assert!(
        location(&server, "/xref/tree/a.c?pin=true&line=2")
            .ends_with(&format!("{}#1", id(&project, "HEAD")))
    );
    page(&server, "/xref/tree/a.c?uncommitted=1", &["not committed yet"]);
}

#[test]
fn a_commit_lists_its_files_opens_at_one_and_keeps_the_revision() {
    let project = Project::unindexed("");
    project.shell("git init -qb main; for n in $(seq 100 224); do echo \"int v$n; // n\" > f$n.c; done; git add -A; git commit -qm All; git tag v1");
    project.run("index . --rev v1").succeeds();
    let (server, id) = (project.serve("--read-only"), id(&project, "HEAD"));
    page(
        &server,
        "/xref/tree/f222.c?a=true&rev=v1",
        &[&format!("r={id}&amp;file=f222.c&amp;rev=v1#f-f222.c")],
    );
    let parts = [
        "id=\"f-f222.c\"",
        "file=f100.c#f-f100.c",
        "name=\"rev\" value=\"v1\"",
        "<span class=\"c\">// n",
        "/s?defs=v222",
    ];
    page(&server, &format!("/commit/tree/?r={id}&file=f222.c&rev=v1"), &parts);
}

#[test]
fn in_a_larger_repository_a_parent_is_the_last_commit_of_the_project() {
    let project = Project::unindexed("//= sub/a.c\nint a;\n//= other.c\n");
    project.shell(
        "git init -qb main; git add -A; git commit -qm One; echo x > other.c; git commit -qam Other
         echo 'int b;' > sub/a.c; git commit -qam Two",
    );
    project.run("index sub").succeeds();
    let first = format!("/commit/sub/?r={}", id(&project, "HEAD~2"));
    page(&project.serve("--read-only"), "/commit/sub/?r=HEAD", &[&first]);
}

#[test]
fn a_directory_named_like_its_project_is_not_the_root() {
    let (project, server) = moved();
    project.shell("git tag old v1");
    let listing = page(&server, "/xref/tree/tree/?r=old", &["app.c"]);
    assert!(!listing.contains("z.c"));
    assert!(!page(&server, "/history/tree/tree/", &["Move it"]).contains("Change z"));
    assert!(!page(&server, "/diff/tree/tree/?r1=v1&r2=HEAD", &["tree/app.c"]).contains("z.c"));
    assert_eq!(server.get("/xref/tree/tree/").status, 404);
}
