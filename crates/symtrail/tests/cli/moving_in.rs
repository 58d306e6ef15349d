//! OpenGrok's configuration, and the flags of its indexer.

use crate::operating::{ADMIN, configure, defining};
use crate::project::{Printed, Project};

const XML: &str = include_str!("../data/opengrok.xml");

const ROOT: &str = "
//= shop/cart.c
int total;
//= shop/generated/table.c
int total;
//= shop/lib/node_modules/left.c
int total;
//= shop/rules.tmpl
int ruled(void) { return 0; }
//= ledger/book.c
int total;
//= ledger/generated/kept.c
int total;
//= .cache/hidden.c
int total;
";

fn totals(project: &Project, index: &str) -> Vec<String> {
    let mut places = project.fields(&format!("def total --index {index}"), "project path");
    places.sort();
    places
}

const KEPT: [&str; 3] = ["ledger book.c", "ledger generated/kept.c", "shop cart.c"];

#[test]
fn configuration_is_carried_over_and_losses_are_listed() {
    let project = Project::unindexed("");
    project.write("../configuration.xml", XML);
    let printed = project.run("import-opengrok ../configuration.xml -o ../new.toml").succeeds();
    let losses =
        ["line 72: webappLAF", "line 66: tabSize of the project ledger", "line 43: authorization"];
    assert_eq!(printed.stderr.lines().count(), losses.len(), "{}", printed.stderr);
    assert!(losses.iter().all(|loss| printed.stderr.contains(loss)), "{}", printed.stderr);
    let expected = toml::toml! {
        index = "/var/opengrok/data/symtrail"
        source_root = "/var/opengrok/src"
        links = [{ pattern = "\\bBUG-(\\d+)\\b", url = "https://bugs.example.org/show?id=$1" }]
        [defaults]
        ignore = ["**/shop/generated/**", "*.min.js", "node_modules"]
        [projects]
        ledger = { history = false }
        shop = { ignore = ["**/shop/generated/**", "*.min.js", "/generated/**", "node_modules"] }
        [groups]
        retail = { pattern = "shop.*" }
        "back office" = { pattern = "ledger", parent = "retail" }
        [access]
        other_projects = "nobody"
        [tokens.opengrok-1]
        sha256 = (symtrail_config::Digest::of("old-token").to_string())
        admin = true
    };
    let text = std::fs::read_to_string(project.path("../new.toml")).unwrap();
    assert_eq!(text.parse::<toml::Table>().unwrap(), expected);
    project.run("config check ../new.toml").succeeds();
    project.run("import-opengrok ../configuration.xml -o ../new.toml").fails_with("exists");
}

#[test]
fn what_is_no_configuration_is_refused_with_its_line() {
    let project = Project::unindexed("");
    project.write("cut.xml", XML.replace("</java>", "</jav>"));
    project.run("import-opengrok cut.xml").fails_with("cut.xml:74: it is not XML");
    project.write("other.xml", "<project><name/></project>");
    project.run("import-opengrok other.xml").fails_with("not a configuration of OpenGrok");
}

#[test]
fn typical_call_of_the_indexer_works_and_leaves_its_data_alone() {
    let project = Project::unindexed(ROOT);
    project.write("../data/index/segments_1", "Lucene's");
    project.write("../configuration.xml", "OpenGrok's");
    let call = "index -s . -d ../data -H -P -S -G -m 256 -T 1 -W ../configuration.xml \
        -U http://localhost/source -i d:node_modules -i */shop/generated/* -A .TMPL:CAnalyzerFactory";
    let printed = project.run(call).succeeds();
    assert!(printed.stderr.contains("no effect here: --assignTags --memory --search --uri"));
    assert_eq!(totals(&project, "../data/symtrail"), KEPT);
    assert_eq!(project.fields("def ruled --index ../data/symtrail", "path"), ["rules.tmpl"]);
    assert_eq!(
        project.shell("cat ../data/index/* ../configuration.xml").stdout,
        "Lucene'sOpenGrok's"
    );
    assert!(project.shell("cat ../configuration.toml").stdout.contains("data/symtrail"));
    project.run("index -s . -d ../data -P --checkIndex").succeeds();
}

#[test]
fn trailing_arguments_choose_projects_and_without_projects_there_is_one() {
    let project = Project::unindexed(ROOT);
    project.run("index -s . -d ../some -P ledger").succeeds();
    assert_eq!(totals(&project, "../some"), KEPT[..2]);
    project.run("index -s . -d ../one -I b*.c").succeeds();
    assert_eq!(totals(&project, "../one"), ["tree ledger/book.c"]);
    project.run("index -s . -d ../none -P -n").succeeds();
    assert!(!project.path("../none").exists());
}

#[test]
fn index_reads_the_configuration_of_opengrok() {
    let project = Project::unindexed(ROOT);
    project.write(
        "../configuration.xml",
        XML.replace("/var/opengrok/src", project.path("../tree").to_str().unwrap()),
    );
    project.run("index -R ../configuration.xml").succeeds();
    assert_eq!(totals(&project, "../index"), KEPT);
}

#[test]
fn groups_that_are_added_by_a_method_are_carried_over() {
    let project = Project::unindexed("");
    let group = |name: &str, inner: &str| {
        format!(
            r#"<void method="addGroup"><object class="org.opengrok.indexer.configuration.Group">
            <void property="name"><string>{name}</string></void>
            <void property="pattern"><string>{name}.*</string></void>{inner}</object></void>"#
        )
    };
    let (groups, unknown) = (group("all", &group("web", "")), r#"<void method="other"/>"#);
    let class = "org.opengrok.indexer.configuration.Configuration";
    project.write(
        "c.xml",
        format!(r#"<java><object class="{class}">{groups}{unknown}</object></java>"#),
    );
    let printed = project.run("import-opengrok c.xml").succeeds();
    let expected = toml::toml! {
        groups.all = { pattern = "all.*" }
        groups.web = { pattern = "web.*", parent = "all" }
    };
    assert_eq!(printed.stdout.parse::<toml::Table>().unwrap(), expected);
    assert!(printed.stderr.contains("the call of other has no counterpart"), "{}", printed.stderr);
}

/// The requests and commands are those in the source of `opengrok-mirror` and
/// `opengrok-reindex-project`, which no package registry has.
#[test]
fn the_steps_of_opengroks_mirror_and_reindex_tools_work() {
    let project = Project::unindexed("//= ../up/a.c\nint total;\n//= ledger/b.c\nint total;\n");
    project.shell(
        "(cd ../up; git init -qb main; git add .; git commit -qm One)
         git clone -q ../up shop; git clone -q ../up shop/libs/inner
         git -C shop -c protocol.file.allow=always submodule -q add ../up module",
    );
    configure(&project, "index = 'index'\nsource_root = 'tree'\ndefaults.ignore = ['module']");
    project.run("index --config ../symtrail.toml").succeeds();
    let server = project.serve("--read-only --config ../symtrail.toml");
    let get = |path: &str| {
        let reply = server.request("GET", &format!("/api/v1/{path}"), &ADMIN, "");
        assert_eq!(reply.status, 200, "{reply:?}");
        reply
    };
    project.shell("cd ../up; echo 'int pulled;' >> a.c; git commit -qam Two");
    project.write("ledger/b.c", "int pulled;\n");

    let root = get("configuration/sourceRoot").body;
    assert_eq!(get("projects/shop/property/indexed").json(), true);
    let repositories = get("projects/shop/repositories").json();
    assert_eq!(repositories, serde_json::json!(["/shop", "/shop/libs/inner"]));
    for path in repositories.as_array().unwrap().iter().map(|it| it.as_str().unwrap()) {
        assert_eq!(get(&format!("repositories/property/type?repository={path}")).body, "git");
        project.shell(&format!("git -C {root}{path} pull -q --ff-only"));
    }

    project.write("../fetched.xml", get("configuration").body);
    let java = concat!(env!("CARGO_MANIFEST_DIR"), "/../../packaging/opengrok-java.sh");
    let arguments =
        "-Dx=y -jar opengrok.jar -R ../fetched.xml -l on -Q off --style d --mandoc m -H shop";
    let mut command = project.program(java);
    command.env("SYMTRAIL", env!("CARGO_BIN_EXE_symtrail")).env_remove("SYMTRAIL_INDEX");
    Printed::by(command.args(arguments.split(' '))).succeeds();
    assert_eq!(
        itertools::sorted(project.fields("def pulled", "path")).as_slice(),
        ["a.c", "libs/inner/a.c"]
    );
    assert_eq!(defining(&server, "total", &[]), ["ledger", "shop", "shop"]);
    project.run("import-opengrok ../fetched.xml").fails_with("lacks the access rules");
    assert_eq!(server.get("/api/v1/configuration").status, 401);
    assert!(server.get("/metrics/prometheus").body.contains("symtrail_project_files"));
    assert!(server.get("/status.jsp").body.contains("is running"));
}
