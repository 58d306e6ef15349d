//! The configuration file: what it indexes, and what is said when it is wrong.

use crate::project::{Printed, Project};

const ROOT: &str = "
//= shop/cart.c
int total;
//= shop/old.bak
int total;
//= ledger/book.c
int total;
//= ledger/draft.c
int total;
";

const CONFIGURATION: &str = r#"index = "own-index"
source_root = "tree"

[defaults]
ignore = ["*.bak"]
languages = { "*.bak" = "c" }

[projects.accounts]
source = "tree/ledger"
ignore = ["draft.c"]
"#;

#[test]
fn paths_start_at_the_file_however_it_was_saved() {
    let windows = format!("\u{feff}\r\n{}", CONFIGURATION.replace('\n', "\r\n"));
    for text in [CONFIGURATION, &windows] {
        let project = Project::unindexed(ROOT);
        project.write("../symtrail.toml", text);
        let run = |arguments: &[&str]| {
            let mut command = project.command();
            command.env_remove("SYMTRAIL_INDEX").args(arguments);
            Printed::by(command.args(["--config", "../symtrail.toml"])).succeeds()
        };
        assert!(run(&["config", "check"]).stderr.contains("is valid, with 2 projects"));
        run(&["index"]);
        let found = run(&["def", "total", "--json"]).fields("project path");
        assert_eq!(
            itertools::sorted(found).collect::<Vec<_>>(),
            ["accounts book.c", "shop cart.c"]
        );
        assert!(project.path("../own-index").is_dir());
    }
}

#[test]
fn wrong_setting_is_named_with_its_line() {
    let project = Project::unindexed("");
    for (text, expected) in [
        ("\nsource_rot = 'x'", "2: source_rot: unknown field"),
        ("[server]\n\nlisten = 8080", "3: server.listen: invalid type"),
        ("[server]\nlisten = 'localhost'", "2: server.listen: it is an address and a port"),
        ("[server]\nhosts = [\n'a',\n'https://b',\n]", "4: server.hosts: \"https://b\" is not"),
        ("[server]\nwebhook_secret_file = 'none'", "2: server.webhook_secret_file: cannot read"),
        ("[server]\ntitle = 'a'\ntitle = 'b'", "3: title: duplicate key"),
        ("[server]\ntitle = unquoted", "2: server.title:"),
        ("[limits]\nquery_time = 20", "2: limits.query_time: 20 needs a unit"),
        ("[limits]\nconcurrent_queries = 0", "2: limits.concurrent_queries: it is at least 1"),
        (
            "[defaults]\nfetch_interval = 'soon'",
            "2: defaults.fetch_interval: \"soon\" is not a time",
        ),
        ("[defaults]\nmax_file_size = '2GiB'", "2: defaults.max_file_size: it is at most"),
        ("\n[projects.a]\nhistory = true", "2: projects.a: it needs a source"),
        ("[projects.'a/b']\nsource = 'x'", "1: projects.a/b: \"a/b\" cannot be the name"),
        ("[projects.a]\nsource = 'x'\nignore = ['[']", "3: projects.a.ignore: error parsing glob"),
        (
            "[defaults.languages]\n'*.x' = 'klingon'",
            "2: defaults.languages.*.x: there is no language",
        ),
        ("[groups.a]\npattern = '('", "2: groups.a.pattern: it is not a regular expression"),
        ("[groups.a]\nparent = 'b'\n[groups.b]\nparent = 'a'", "2: groups.a.parent: the parents"),
        ("[[links]]\npattern = 'a'\nurl = 'javascript:x'", "3: links.url: it starts with"),
        (
            "[[banners]]\ntext = 'a'\n[[banners]]\nlevel = 'info'",
            "3: banners: missing field `text`",
        ),
        ("[access]\ntrusted_proxies = ['proxy']", "2: access.trusted_proxies: \"proxy\" is not"),
        (
            "[[access.rules]]\nprojects = ['a']\n[[access.rules]]\ngroups = ['b']",
            "4: access.rules.groups: there is no group",
        ),
        ("[[access.rules]]\nprojects = ['a*']", "2: access.rules.projects: these are exact names"),
        ("[tokens.a]\nsha256 = 'the token itself'", "2: tokens.a.sha256: it is 64 hexadecimal"),
    ] {
        project.write("c.toml", text);
        project.run("config check c.toml").fails_with(&format!("c.toml:{expected}"));
    }
}

#[test]
fn missing_source_and_misspelled_project_get_warnings() {
    let project = Project::unindexed(ROOT);
    project.write("c.toml", "[projects.a]\nsource = 'gone'\n[[access.rules]]\nprojects = ['b']");
    let said = project.run("config check c.toml").succeeds().stderr;
    assert!(
        said.contains("a: cannot read") && said.contains("names \"b\", which is no project"),
        "{said}"
    );
}

#[test]
fn one_missing_source_does_not_stop_the_others() {
    let project = Project::unindexed(ROOT);
    project.write("c.toml", "[projects.a]\nsource = 'gone'\n[projects.shop]\nsource = 'shop'");
    project.run("index --config c.toml").fails_with("a is kept as it was");
    assert_eq!(project.fields("def total", "project path"), ["shop cart.c"]);
}

#[test]
fn examples_of_the_manual_are_valid() {
    let project = Project::unindexed("");
    for name in ["client-secret", "forge-token", "github-token", "webhook-secret"] {
        project.write(name, "a secret that is long enough");
    }
    let pages = [
        include_str!("../../../../docs/configuration.md"),
        include_str!("../../../../docs/operations.md"),
    ];
    let examples: Vec<_> = pages.iter().flat_map(|page| page.split("```toml").skip(1)).collect();
    assert!(examples.len() > 3);
    for example in examples {
        let example = example.split_once("```").unwrap().0;
        // `.ci/steps/gitea.sh` runs the example that has TLS, with a real certificate.
        project.write("c.toml", example.replace("\ntls_", "\n# tls_"));
        project.run("config check c.toml").succeeds();
    }
}
