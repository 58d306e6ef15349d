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

#[test]
fn a_name_starts_with_its_definition_and_a_files_name_with_that_file() {
    let (_project, server) = site();
    let card = ["class=\"card definition\"", "<pre>int ring_push(int value)</pre>", "Adds one."];
    page(&server, "/search?full=ring_push&xrd=1", 200, &card);
    page(&server, "/search?full=RING_PUSH&xrd=1", 200, &card);
    page(&server, "/search?full=Main.c&xrd=1", 200, &["named-files", ">app/deep/er/main.c</a>"]);
}

#[test]
fn an_empty_answer_names_each_limit_and_a_doubtful_query_its_other_reading() {
    let (_project, server) = site();
    let path = "/search?full=count+path:.cc&type=foo&within=tree/app&filter=role:call";
    let chips = [
        ">tree/app</a>",
        ">role:call</a>",
        ">path:.cc</a>",
        ">type:foo</a>",
        "name=\"filter\" value=\"role:call\"",
    ];
    page(&server, path, 200, &chips);
    page(&server, "/search?full=return+-count&xrd=1", 200, &["exactly this text instead"]);
    page(
        &server,
        "/search?full=return+count;&xrd=1&precedence=1",
        200,
        &["<b>return count;</b>", "as a query instead"],
    );
    page(&server, "/search?full=ring_push(&xrd=1&within=tree/lib", 200, &["1–2 of 2"]);
}

#[test]
fn the_box_searches_by_shape() {
    let (_project, server) = site();
    page(
        &server,
        "/search?full=ring_push($X)&mode=match",
        200,
        &["Matches 1–1 of 1", "<b>ring_push(7)</b>"],
    );
    page(&server, "/search?full=ring_push($X&mode=match", 400, &["is not closed"]);
}

#[test]
fn results_come_as_csv_whose_cells_stay_text() {
    let project = Project::with("//= =a.txt\n =word(\"1\", 2)\n@word\n");
    let reply = project.serve("--read-only").get("/search?full=word&format=csv");
    let rows = [
        "\u{feff}project,revision,path,line,column,function,text",
        "tree,,'=a.txt,1,3,,\"' =word(\"\"1\"\", 2)\"",
        "tree,,'=a.txt,2,2,,'@word",
    ];
    assert_eq!(reply.body.lines().collect::<Vec<_>>(), rows);
}

#[test]
fn a_match_far_to_the_right_is_brought_forward() {
    let project = Project::with(&format!("//= a.txt\n{}needle\n", "hay ".repeat(50)));
    let shown = format!("…{}<b>needle</b>", "hay ".repeat(10));
    page(&project.serve("--read-only"), "/search?full=needle&xrd=1", 200, &[&shown]);
}

#[test]
fn a_readme_keeps_harmless_html_and_its_links_keep_their_places() {
    let project = Project::with(
        "//= README.md
<p align=\"center\" onclick=\"x()\"><img src=\"logo.svg\"><img src=\"//far/a.png\"><b>Hi</b></p>

[a](docs/guide.md#set-up) [b](a.c#L10-L20) [c](docs#intro) <a href=\"javascript:x()\">d</a>
//= docs/guide.md
# Guide

## Set `up`
",
    );
    let server = project.serve("--read-only");
    let parts = [
        "<p align=\"center\"><img src=\"/raw/tree/logo.svg\"><img><b>Hi</b></p>",
        "/xref/tree/docs/guide.md?section=set-up\"",
        "/xref/tree/a.c#10-20\"",
        "/xref/tree/docs#readme-intro\"",
        "<a>d</a>",
    ];
    page(&server, "/xref/tree/", 200, &parts);
    assert_eq!(
        server.get("/xref/tree/docs/guide.md?section=set-up").headers["location"],
        "/xref/tree/docs/guide.md#3"
    );
    page(&server, "/index.jsp", 200, &["search-box"]);
    page(&server, "/xref/tree/;jsessionid=0A1B", 200, &["dirlist"]);
}
