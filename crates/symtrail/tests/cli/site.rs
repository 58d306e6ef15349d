//! The site's routes, redirects and markup, as bookmarks and clients meet them.

use crate::project::Project;
use crate::server::Server;

const TREE: &str = "//= lib/ring.h
/// Adds one.
int ring_push(int value);
//= lib/ring.c
#include \"ring.h\"
static int count;
int ring_push(int value) {
  int count = value; // <b> https://example.org/a?b&c.
  return count;
}
int ring_size(void) { return count + missing; }
//= app/deep/er/main.c
#include \"../../../lib/ring.h\"
int main(void) { return ring_push(7); }
//= lib/README.md
# Ring
[code](ring.c#L3) [up](../../../../etc/passwd) [bad](javascript:alert(1)) <script>x</script>
![far](https://example.org/a.png)
";

fn site() -> (Project, Server) {
    let project = Project::with(TREE);
    let server = project.serve("--read-only --base-path /source");
    (project, server)
}

#[track_caller]
fn page(server: &Server, path: &str, status: u16, parts: &[&str]) -> String {
    let reply = server.get(path);
    assert_eq!(reply.status, status, "{path}: {}", reply.body);
    for part in parts {
        assert!(reply.body.contains(part), "{path} lacks {part}:\n{}", reply.body);
    }
    reply.body
}

#[test]
fn redirects_lead_where_opengrok_leads() {
    let (_project, server) = site();
    for (path, location) in [
        ("/xref/tree/lib", "/xref/tree/lib/"),
        ("/xref/tree", "/xref/tree/"),
        ("/xref/tree/lib/ring.c?mo=20", "/xref/tree/lib/ring.c?fi=2#2"),
        ("/xref/tree/lib/ring.c?h=ring_size", "/xref/tree/lib/ring.c#ring_size"),
        ("/search?full=&project=tree", "/"),
        ("/s?defs=ring_size&project=tree", "/xref/tree/lib/ring.c?fi=ring_size#ring_size"),
        ("//search?q=missing", "/xref/tree/lib/ring.c?fi=7#7"),
        ("/search?path=main.c", "/xref/tree/app/deep/er/main.c"),
    ] {
        let reply = server.get(path);
        assert_eq!(reply.status, 302, "{path}");
        assert_eq!(reply.headers["location"], format!("/source{location}"), "{path}");
    }
    page(&server, "/search?q=missing&xrd=1", 200, &["1–1 of 1", "<b>missing</b>"]);
}

#[test]
fn a_file_links_each_name_to_its_own_definition() {
    let (_project, server) = site();
    let file = [
        "cross reference for /tree/lib/ring.c",
        "<a class=\"l\" name=\"3\" href=\"#3\">3</a>",
        "xf intelliWindow-symbol\" data-definition-place=\"def\" name=\"ring_push\"",
        "<span class=\"scope-signature\" hidden>int ring_push(int value)</span>",
        "href=\"/source/xref/tree/lib/ring.h\">",
        "// &lt;b&gt; <a class=\"url\" href=\"https://example.org/a?b&amp;c\"",
        "return</span> <a class=\"v\" href=\"#4\"",
        "return</span> <a class=\"v\" href=\"#2\"",
        "<a class=\"v u\" href=\"/source/s?defs=missing&amp;project=tree\"",
    ];
    page(&server, "/xref/tree/lib/ring.c", 200, &file);
    page(&server, "/xref/lib/ring.c", 200, &file);
    page(&server, "/xref/tree/app/deep/er/main.c", 200, &["/source/xref/tree/lib/ring.c#3\""]);
}

#[test]
fn lines_matching_gives_scope_and_kind_and_tells_symbols_apart() {
    let (_project, server) = site();
    let row =
        "href=\"/source/xref/tree/lib/ring.c#4\"><span class=\"l\">4</span>   int <b>count</b>";
    let parts =
        ["Lines Matching refs:count", row, ">in ring_push()</a>  <i class=\"tag\">local</i><br/>"];
    let body = page(&server, "/more/tree/lib/ring.c?refs=count", 200, &parts);
    let symbols = body.split("class=\"hit\" data-symbol=\"").skip(1).map(|rest| &rest[..1]);
    assert_eq!(symbols.collect::<String>(), "1221");
}

#[test]
fn searches_are_paged_sorted_and_narrowed() {
    let (_project, server) = site();
    let files = |query: &str| {
        let body = page(&server, &format!("/search?xrd=1&sort=fullpath&{query}"), 200, &[]);
        let name = |cell: &str| cell.split("</a>").next()?.rsplit('>').next().map(str::to_owned);
        body.split("<td class=\"f\">").skip(1).filter_map(name).collect::<Vec<_>>()
    };
    assert_eq!(files("refs=ring_push"), ["main.c", "ring.c", "ring.h"]);
    assert_eq!(files("refs=ring_push&n=1&start=1"), ["ring.c"]);
    assert_eq!(files("refs=ring_push&within=tree/lib"), ["ring.c", "ring.h"]);
    assert_eq!(files("refs=ring_push&filter=role:call"), ["main.c"]);
    assert_eq!(files("full=main+OR+missing&within=tree/lib"), ["ring.c"]);
    assert_eq!(files("refs=ring_push&start=4000000000"), [""; 0]);
}

#[test]
fn a_directory_folds_chains_and_keeps_its_readme_harmless() {
    let (_project, server) = site();
    page(
        &server,
        "/xref/tree/",
        200,
        &["id=\"dirlist\"", "/source/xref/tree/app/deep/er/\">app/deep/er/<"],
    );
    let readme = [
        "href=\"/source/xref/tree/lib/ring.c#3\">code",
        "href=\"/source/xref/tree/etc/passwd\">up",
        "href=\"#\">bad",
        "&lt;script&gt;",
    ];
    assert!(!page(&server, "/xref/tree/lib/", 200, &readme).contains("example.org"));
}

#[test]
fn raw_gives_the_bytes_as_text_that_cannot_run() {
    let project = Project::unindexed("//= a b.svg\n\u{feff}<svg/>\r\n");
    project.index();
    let server = project.serve("--read-only");
    let reply = server.get("/raw/tree/a%20b.svg");
    assert_eq!(reply.body, "\u{feff}<svg/>\r\n");
    assert_eq!(reply.headers["content-type"], "text/plain; charset=utf-8");
    let since = [("if-modified-since", reply.headers["last-modified"].to_str().unwrap())];
    assert_eq!(server.request("GET", "/raw/tree/a%20b.svg", &since, "").status, 304);
    let download = server.get("/download/tree/a%20b.svg");
    assert_eq!(download.headers["content-disposition"], "attachment; filename*=UTF-8''a%20b.svg");
}

#[test]
fn bad_addresses_and_queries_are_explained() {
    let (project, server) = site();
    project.write("../secret", "hidden");
    for path in ["/raw/tree/%2e%2e/secret", "/raw/tree/lib", "/xref/tree/none.c", "/nothing"] {
        page(&server, path, 404, &["Not found"]);
    }
    page(&server, "/search?full=count&rev=v9", 404, &["v9"]);
    page(&server, "/search?full=regex:/(/", 400, &["<title>Search Error</title>", "column"]);
    page(&server, "/search?full=a&n=-1", 400, &["whole number"]);
    page(&server, "/symbol?target=main&show=all", 400, &["references"]);
    page(&server, "/symbol", 400, &["target"]);
}

#[test]
fn a_huge_file_or_line_is_shown_in_part() {
    let project = Project::unindexed("");
    project.write("lines.txt", "word\n".repeat(70_001));
    project.write("line.txt", "é".repeat(15_000));
    project.index();
    let server = project.serve("--read-only");
    let last = page(&server, "/xref/tree/lines.txt?fi=70001", 200, &["name=\"70001\""]);
    assert!(!last.contains("name=\"70000\""));
    page(&server, "/xref/tree/line.txt", 200, &["10,000 more bytes"]);
}
