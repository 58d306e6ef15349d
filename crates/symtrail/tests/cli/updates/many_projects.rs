//! Projects that share files, and indexes of many projects.

use crate::project::Project;

/// Text that does not pack away to nothing.
fn source(seed: u32) -> String {
    let mixed = |line: u32| (seed * 1000 + line).wrapping_mul(2_654_435_761);
    (0..150)
        .map(|line| format!("int name_{:x}(void) {{ return {line}; }}\n", mixed(line)))
        .collect()
}

/// Returns a source root whose project `one` is indexed, and has macros and commits.
fn with_original() -> Project {
    let project = Project::unindexed("//= one/get.h\n#define GET(name) int get_##name(void)\n");
    project.write("one/total.c", "#include \"get.h\"\nGET(total) { return 0; }\n");
    (0..20).for_each(|number| project.write(&format!("one/src/{number}.c"), source(number)));
    project.shell(
        "cd one; touch -t 200101010000 total.c; git init -q; git add .; git commit -qm Begin",
    );
    project.run("index one").succeeds();
    project
}

fn index_bytes(project: &Project) -> u64 {
    let files = project.path("../index").read_dir().unwrap();
    files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_fork_is_nearly_free_shows_nothing_of_its_original_and_outlives_it() {
    let project = with_original();
    project.shell("git clone -q one fork; touch -t 200202020000 fork/total.c");
    project.shell(
        "cd one; git checkout -qb secret; git commit -q --allow-empty -m Secret; git checkout -q -",
    );
    project.run("index one --rev secret").succeeds();
    let before = index_bytes(&project);
    assert_eq!(project.fields("index fork", "added shared commits"), ["22 22 0"]);
    assert!(
        index_bytes(&project) - before < before / 20,
        "{} after {before}",
        index_bytes(&project)
    );

    project.run("index fork --index ../alone").succeeds();
    let assert_as_alone = || {
        for question in [
            "search get_total OR GET",
            "search defs:get_total",
            "log --grep Begin",
            "refs get_total",
        ] {
            let ask =
                |index| project.run(&format!("{question} --json --project fork --index {index}"));
            assert_eq!(ask("../index").succeeds().stdout, ask("../alone").stdout, "{question}");
        }
    };
    assert_as_alone();
    project.run("log --grep Secret --project fork").prints(&[]);
    project.run("remove one").succeeds();
    assert_as_alone();
    project.write("fork/new.c", "int added;");
    project.run("index").succeeds();
    project.run("index --index ../alone").succeeds();
    assert_as_alone();
    project.run("verify").succeeds();
}

#[test]
fn a_project_that_analyses_otherwise_shares_no_analysis() {
    let project = with_original();
    project.shell("cp -r one other");
    assert_eq!(project.fields("index other --language *.c=plain", "shared"), ["0"]);
    assert_eq!(project.fields("def get_total", "project"), ["one"]);
}

#[test]
fn a_vendored_copy_shares_the_stored_contents() {
    let project = with_original();
    let before = index_bytes(&project);
    project.shell("mkdir -p app/vendor; cp -r one/src app/vendor/one");
    let report = project.run("index app --json").records().remove(0);
    let data = report["stages"]["contents"]["bytes"].as_u64().unwrap();
    assert!(index_bytes(&project) + data < before * 2);
    project.run("remove one").succeeds();
    project.run("verify").succeeds();
    assert_eq!(project.fields("def name_0", "path line"), ["vendor/one/0.c 1"]);
}

#[test]
fn among_many_projects_each_question_finds_what_asking_each_project_finds() {
    let project = Project::unindexed("");
    for number in 0..40 {
        let text = format!(
            "#define GET(it) int get_##it(void)\nGET(n{number});\nint word{} = {number}; // common\n",
            number % 13
        );
        project.write(&format!("p{number}/main.c"), text);
        project.write(&format!("p{number}/LICENSE"), "the same everywhere");
    }
    project.run("index --source-root .").succeeds();
    project.write("p5/main.c", "int replaced;");
    project.run("index --project p5").succeeds();
    for (question, count) in [
        ("search word5", 2),
        ("search common", 39),
        ("search word1*", 12),
        ("search refs:get_n7 word7 -l", 1),
        ("search word3 OR replaced", 4),
        ("search everywhere", 40),
        ("grep -w word12", 3),
        ("grep ord1", 12),
        ("def get_n31", 1),
    ] {
        let found = itertools::sorted(project.fields(question, "project path"));
        assert_eq!(found.len(), count, "{question}");
        let by_name = |names: std::ops::Range<u32>| {
            let names = itertools::join(names.map(|it| format!("--project p{it}")), " ");
            project.fields(&format!("{question} {names}"), "project path")
        };
        assert!(
            found.eq(itertools::sorted([0..14, 14..28, 28..40].map(by_name).concat())),
            "{question}"
        );
    }
    assert!(project.run("search word5 --explain").stderr.matches(" files, ").count() <= 2);
    assert_eq!(project.fields("status P3", "project").len(), 11);

    let server = project.serve("--read-only");
    let home = server.get("/?filter=p39").body;
    assert!(home.contains("/xref/p39") && !home.contains("/xref/p38"));
}
