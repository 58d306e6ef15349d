//! Branches and tags, from work trees, bare repositories and URLs.

use crate::project::Project;

/// `scale` moves down a line in each release, `weigh` comes in v2, and `tare` is not committed.
pub fn released() -> Project {
    let project = Project::unindexed("//= lib/scale.c\nint scale;\n//= same.c\nint same;\n");
    project.shell(
        "git init -qb main; git add -A; git commit -qm First; git tag v1
         printf 'int weigh;\\nint scale;\\n' > lib/scale.c; git commit -qam Second; git tag -am Two v2
         printf '\\n\\nint scale;\\n' > lib/scale.c; git commit -qam Third; git tag v10
         echo 'int tare;' > tare.c",
    );
    project
}

fn names(project: &Project) -> Vec<String> {
    let status = project.run("status --json").records().remove(0);
    let revisions = status["revisions"].as_array().unwrap().iter();
    revisions.map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn tags_share_files_and_answer_apart() {
    let project = released();
    assert_eq!(project.fields("index . --rev v*", "revisions added"), ["4 5"]);
    assert_eq!(names(&project), ["worktree", "v1", "v2", "v10"]);
    project.run("def scale --rev v1").prints(&["lib/scale.c:1:5:int scale;"]);
    project.run("def scale --rev v2").prints(&["lib/scale.c:2:5:int scale;"]);
    project.run("def tare --rev v10").prints(&[]);
    project.run("def tare").prints(&["tare.c:1:5:int tare;"]);
    let again = project.run("index --rev main --json").records().remove(0);
    assert_eq!((&again["revisions"], &again["added"]), (&5.into(), &0.into()));
}

#[test]
fn a_revision_that_names_nothing_changes_nothing() {
    let project = released();
    project.index();
    project.run("index --rev v3").fails_with("no branch, tag or commit is named \"v3\"");
    project.run("index --rev w*").fails_with("no branch or tag matches");
    project.run("index --rev=--output=x").fails_with("no branch, tag or commit");
    project.index();
    assert_eq!(names(&project), ["worktree"]);
    Project::unindexed("//= a.c\n").run("index . --rev v1").fails_with("not in a git repository");
}

#[test]
fn removed_revisions_stay_away() {
    let project = released();
    project.run("index . --rev v* --rev main").succeeds();
    project.run("remove tree --rev v2").succeeds();
    project.shell("git tag -d v1; git branch -m trunk");
    assert!(project.index().stderr.contains("main is gone from the repository"));
    assert_eq!(names(&project), ["worktree", "v10", "main"]);
    project.run("index --rev v2").succeeds();
    project.run("remove tree --rev v1*").succeeds();
    project.index();
    assert_eq!(names(&project), ["worktree", "main", "v2"]);
}

#[test]
fn a_subdirectory_and_a_submodule_are_read_from_commits() {
    let project = released();
    project.shell(
        "git init -qb main ../gears; cd ../gears; echo 'int cog;' > cog.c; git add -A
         git commit -qm Cog; cd ../tree; git -c protocol.file.allow=always submodule -q add ../gears lib/gears
         ln -s scale.c lib/link.c; mkdir lib/out; touch lib/out/a lib/out/b
         git add -A; git commit -qm Gears; git tag v11; echo 'int wheel;' > lib/gears/cog.c",
    );
    project.run("index lib --rev v11 --ignore out").succeeds();
    project.run("def cog --rev v11").prints(&["gears/cog.c:1:5:int cog;"]);
    project.run("def same --rev v11").prints(&[]);
    let status = project.run("status --rev v11").stdout;
    assert!(status.contains("link to scale.c") && status.matches("out/").count() == 1, "{status}");
}

#[test]
fn a_url_is_mirrored_and_a_failed_fetch_loses_nothing() {
    let project = released();
    project.shell("git clone -q --bare . ../shop.git");
    let url = format!("file://{}", project.path("../shop.git").display());
    project.run_with(&["index", &url, "--rev", "v1"]).succeeds();
    assert_eq!(names(&project), ["main", "v1"]);
    assert_eq!(project.fields("index", "changed"), ["false"]);
    project.shell("git add -A; git commit -qm Tare; git push -q ../shop.git main");
    project.run("index").succeeds();
    project.shell("mv ../shop.git ../gone.git");
    project.run("index").fails_with("cannot fetch");
    project.run("def tare").prints(&["tare.c:1:5:int tare;"]);
    project.run("remove shop").succeeds();
    assert!(!project.path("../index/scratch/mirrors/shop.git").exists());

    project
        .shell("git -C ../gone.git symbolic-ref HEAD refs/heads/unborn; git init -q --bare ../new");
    project.run("index ../gone.git").succeeds();
    assert_eq!(names(&project), ["main"]);
    project.run("index ../new").fails_with("has no branches yet");
}

#[test]
fn a_damaged_repository_leaves_its_revisions_served() {
    let project = released();
    project.run("index . --rev v1").succeeds();
    project.shell("rm -rf .git/objects; echo 'int later;' > later.c");
    assert!(project.index().stderr.contains("branches and tags are kept as they were"));
    project.run("def later").prints(&["later.c:1:5:int later;"]);
    project.run("def scale --rev v1").prints(&["lib/scale.c:1:5:int scale;"]);
}
