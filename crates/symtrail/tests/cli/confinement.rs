//! Nothing in a source tree leads to the history of another project.

use crate::project::{Printed, Project};

/// `hidden` is a git repository, and `open` a plain directory beside it.
fn neighbours() -> Project {
    let project = Project::unindexed("//= hidden/s.c\nint zirconium;\n//= open/sub/s.c\nint a;\n");
    project.shell("cd hidden; git init -qb main; git add .; git commit -qm 'Add zirconium'");
    project
}

/// What `open` tells of the past of one of its files.
fn history_of(project: &Project, path: &str, revision: &str) -> String {
    let questions = [
        format!("show {revision}:{path}"),
        format!("log {path}"),
        format!("log {path} -L 1"),
        format!("blame {path}"),
        format!("diff {path}"),
        "log --grep *:*".into(),
    ];
    let printed = questions.map(|question| project.run(&format!("{question} --project open")));
    printed.into_iter().flat_map(|printed| [printed.stdout, printed.stderr]).collect()
}

#[test]
fn pointers_to_another_git_repository_are_refused_unless_they_are_trusted() {
    let own = "git init -qb main .; cp $H/refs/heads/main .git/refs/heads/";
    let tricks = [
        "echo \"gitdir: $H\" > .git".to_owned(),
        "ln -s $H .git".into(),
        "mkdir .git; cp $H/HEAD .git; echo $H > .git/commondir".into(),
        format!("{own}; echo $H/objects > .git/objects/info/alternates"),
        format!("{own}; rm -r .git/objects; ln -s $H/objects .git/"),
        format!("{own}; ln -s $H/objects/?? .git/objects/"),
        format!(
            "{own}; mkdir -p .git/x/info; echo ../x > .git/objects/info/alternates
             echo $H/objects > .git/x/info/alternates"
        ),
    ];
    for (trick, (directory, path)) in
        itertools::iproduct!(&tricks, [("open/sub", "sub/s.c"), ("open", "s.c")])
    {
        let project = neighbours();
        project.write("open/s.c", "int a;\n");
        project.shell(&format!("H=$PWD/hidden/.git; cd {directory}; {trick}"));
        project.run("index open").succeeds();
        let told = history_of(&project, path, "HEAD");
        assert!(!told.contains("zirconium"), "{trick}: {told}");
        assert!(told.contains("leads outside the project"), "{trick}: {told}");
        project.run("index open --trust-repository hidden").succeeds();
        let shown = project.run(&format!("show HEAD:{path}")).stdout;
        assert_eq!(shown, "int zirconium;\n", "{trick}");
    }
}

#[test]
fn the_work_tree_of_another_project_cannot_be_borrowed() {
    let project = neighbours();
    project.shell("git -C hidden worktree add -q ../linked; cp linked/.git open/sub/");
    project.run("index open linked").succeeds();
    assert!(!history_of(&project, "sub/s.c", "HEAD").contains("zirconium"));
    assert_eq!(project.fields("log s.c --project linked", "summary"), ["Add zirconium"]);
    let server = project.serve("--read-only");
    assert_eq!(server.get("/raw/open/sub/s.c?r=HEAD").status, 404);
}

#[test]
fn submodules_and_git_directories_inside_the_project_are_read() {
    let project = neighbours();
    project.shell(
        "git init -q outer; cd outer; mkdir part; git clone -q ../hidden apart
         git -c protocol.file.allow=always submodule -q add ../hidden part/module
         mkdir .repo; mv apart/.git .repo/apart.git; ln -s ../.repo/apart.git apart/.git",
    );
    project.run("index outer outer/part outer/part/module").succeeds();
    for (name, path) in [("module", "s.c"), ("part", "module/s.c"), ("outer", "apart/s.c")] {
        let log = project.fields(&format!("log {path} --project {name}"), "summary");
        assert_eq!(log, ["Add zirconium"], "{name}");
    }
}

const MOVE: &str = "
//= sec/plan.c
int one;
int two;
int three;
//= open/a.c
int a;
";

/// `start` makes a repository of the tree, and defines `move` and `commit`.
fn moved_file_starts_its_history_at_the_move(start: &str, source: &str) {
    let project = Project::unindexed(MOVE);
    project.shell(&format!(
        "{start}; commit Start
         echo 'int four;' >> sec/plan.c; commit 'Plan for zirconium'
         move sec/plan.c open/plan.c; commit Publish
         echo 'int five;' >> open/plan.c; commit Extend; {source}"
    ));
    project.run("index open").succeeds();
    assert_eq!(project.fields("log plan.c", "summary"), ["Extend", "Publish"]);
    assert_eq!(project.fields("log plan.c -L 4,5", "summary"), ["Extend", "Publish"]);
    let blamed = project.fields("blame plan.c -L 4,5", "summary original_line");
    assert_eq!(blamed, ["Publish 4", "Extend 5"]);
    assert!(!history_of(&project, "plan.c", "HEAD").contains("zirconium"));
}

#[test]
fn a_file_moved_in_from_another_directory_brings_no_commits() {
    let start =
        r#"git init -q; git add .; move() { git mv "$@"; }; commit() { git commit -qam "$1"; }"#;
    moved_file_starts_its_history_at_the_move(start, "true");
}

#[test]
#[ignore = "needs hg; .ci/steps/other-systems.sh runs it"]
fn mercurial_keeps_to_the_project() {
    let start = r#"hg init; hg add; move() { hg mv "$@"; }; commit() { hg commit -u a -m "$1"; }"#;
    moved_file_starts_its_history_at_the_move(start, "true");
    let share =
        "hg --config extensions.share= share -U ../../hidden ../../shared; mv ../../shared/.hg .";
    for trick in ["ln -s ../../hidden/.hg .", share] {
        let project = neighbours();
        project.shell(&format!(
            "cd hidden; rm -rf .git; hg init; hg commit -u a -Am zirconium; cd ../open/sub; {trick}"
        ));
        project.run("index open").succeeds();
        assert!(!history_of(&project, "sub/s.c", "tip").contains("zirconium"), "{trick}");
        project.run("index open --trust-repository hidden").succeeds();
        assert_eq!(project.run("show tip:sub/s.c").stdout, "int zirconium;\n", "{trick}");
    }
}

#[test]
#[ignore = "needs svn; .ci/steps/other-systems.sh runs it"]
fn subversion_keeps_to_the_project() {
    let checkout = "svnadmin create $S; url=file://$(realpath $S); svn checkout $url .; svn add *";
    let start = format!(
        r#"S=../store; {checkout}; move() {{ svn mv "$@"; }}; commit() {{ svn commit -m "$1"; svn up; }}"#
    );
    moved_file_starts_its_history_at_the_move(&start, "true");
    moved_file_starts_its_history_at_the_move(&start, "rm -rf .svn open; svn checkout $url/open");
    for trick in ["ln -s", "cp -r"] {
        let project = neighbours();
        project.shell(&format!(
            "cd hidden; rm -rf .git; S=../store; {checkout}; svn commit -m zirconium; svn up
             cd ../open/sub; {trick} ../../hidden/.svn ."
        ));
        project.run("index open").succeeds();
        assert!(!history_of(&project, "sub/s.c", "1").contains("zirconium"), "{trick}");
        let url = format!("file://{}", project.path("store").display());
        project
            .run(&format!("index open --trust-repository hidden --trust-repository {url}"))
            .succeeds();
        // `svn` itself does not follow a link at `.svn`.
        let printed = project.run("show 1:sub/s.c");
        assert!(printed.stdout == "int zirconium;\n" || trick == "ln -s", "{printed:?}");
    }
}

#[test]
fn plugins_in_the_default_place_keep_an_imported_site_closed() {
    let project = Project::unindexed("//= data/x\n//= src/shop/a.c\n");
    let is_closed = |data_root: &str| {
        let xml = format!(
            r#"<java><object class="org.opengrok.indexer.configuration.Configuration">
            <void property="dataRoot"><string>{}</string></void></object></java>"#,
            project.path(data_root).display()
        );
        project.write("c.xml", xml);
        project.run("import-opengrok c.xml").succeeds().stdout.contains("\"nobody\"")
    };
    assert!(!is_closed("data"));
    assert!(is_closed("another/machine/data"));
    project.write("plugins/auth.jar", "");
    assert!(is_closed("data"));
    project.run("index -s src -d data -P -W written.xml").succeeds();
    assert!(project.shell("cat written.toml").stdout.contains("other_projects = \"nobody\""));
}

#[test]
fn a_credential_that_cannot_be_read_is_refused() {
    let project = Project::with("//= a.c\n");
    let server = crate::operating::start(&project, "");
    let status = |headers: &[_]| server.request("GET", "/healthz", headers, "").status;
    for value in ["Bearer", "Bearer\tx", "bearer x"] {
        assert_eq!(status(&[("authorization", value)]), 401, "{value}");
    }
    assert_eq!(status(&[("authorization", "Basic eDp5"), ("authorization", "Bearer x")]), 401);
    assert_eq!(status(&[("authorization", "Basic eDp5")]), 200);
    let unreadable = b"GET /healthz HTTP/1.0\r\nAuthorization: Bearer \xe9\r\n\r\n";
    assert!(server.exchange(unreadable).contains(" 401 "));
}

#[test]
fn a_body_past_the_limit_is_refused_in_json() {
    let project = Project::with("//= a.c\n");
    let server = project.serve("");
    let (headers, body) = (
        [("content-type", "application/json"), ("accept", "application/json, text/event-stream")],
        " ".repeat((16 << 20) + 1),
    );
    for path in ["/api/v2/search", "/mcp"] {
        let reply = server.request("POST", path, &headers, &body);
        assert_eq!(reply.status, 413);
        assert!(reply.json()["message"].as_str().unwrap().contains("16777216 bytes"), "{path}");
    }
}

#[test]
fn no_control_sequence_is_printed_against_the_users_wish() {
    let project = Project::with("//= a.c\n// needle \u{9b}31m \u{7f} \u{202e} é\n");
    let printed = project.run("grep needle --json");
    assert!(printed.stdout.contains(r"\u009b31m \u007f \u202e é"), "{}", printed.stdout);
    assert_eq!(printed.fields("text"), ["// needle \u{9b}31m \u{7f} \u{202e} é"]);
    let is_coloured = |arguments: &[&str]| {
        let mut command = project.command();
        command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").args(arguments);
        Printed::by(&mut command).stderr.contains('\x1b')
    };
    assert!(is_coloured(&["symbols", "absent.c"]));
    assert!(!is_coloured(&["symbols", "absent.c", "--color", "never"]));
    assert!(!is_coloured(&["--color=never", "no-such-command"]));
}
