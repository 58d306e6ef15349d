//! Logs, blame, differences, old files and the history of a symbol.

use crate::project::{Printed, Project};
use crate::revisions::released;

const DAYS: &str = r#"day() { export GIT_AUTHOR_DATE="2020-01-0$1T12:00:00Z" GIT_COMMITTER_DATE="2020-01-0$1T12:00:00Z"; }"#;

/// `total` is written, changed and moved; `shop/` is only a part of the repository.
pub fn shop() -> Project {
    let project = Project::unindexed(
        "//= shop/cart.c\nint tax(void) {\n  return 1;\n}\nint total(void) {\n  return 10;\n}\n//= notes\n",
    );
    project.shell(&format!(
        "{DAYS}; git init -qb main; git add -A; day 1; git commit -qm 'Write the cart'; git tag v1
         sed 's/10;/10 + tax();/' shop/cart.c > new; mv new shop/cart.c
         day 2; GIT_AUTHOR_NAME='Åsa Berg' git commit -qam 'Add the tax to the total' -m 'See bug 42.'
         echo private > notes; day 3; git commit -qam 'Keep notes'
         git mv shop/cart.c shop/basket.c; day 4; git commit -qm 'Rename the cart'; git tag v2"
    ));
    project
}

#[test]
fn a_work_tree_may_differ_from_its_commit() {
    let project = shop();
    project.shell("(echo '// new'; cat shop/basket.c) > new; mv new shop/basket.c; echo x > loose");
    project.index();
    let blamed = project.fields("blame shop/basket.c -L 1,6", "line original_line summary");
    assert_eq!(blamed[..2], ["1 - -", "2 1 Write the cart"]);
    assert_eq!(blamed[5..], ["6 5 Add the tax to the total"]);
    assert_eq!(project.fields("blame shop/basket.c -L 6", "previous/path"), ["shop/cart.c"]);
    assert_eq!(project.fields("blame loose", "text commit"), ["x -"]);
    assert_eq!(project.fields("log --symbol tax", "summary"), ["Write the cart"]);
    assert_eq!(project.fields("log --symbol total", "author"), ["Åsa Berg", "Tester"]);
    assert_eq!(project.fields("diff shop/basket.c", "added removed new_commit"), ["1 0 -"]);
    project.run("log shop/basket.c -L 1").prints(&[]);
    project.run("blame shop/basket.c -L 9").fails_with("has 7 lines");
}

#[test]
fn any_commit_can_be_read_and_compared() {
    let project = shop();
    project.index();
    assert_eq!(
        project.fields("log shop/basket.c", "path"),
        ["shop/basket.c", "shop/cart.c", "shop/cart.c"]
    );
    assert_eq!(project.fields("log shop --rev v1", "summary"), ["Write the cart"]);
    assert_eq!(project.fields("blame shop/cart.c --rev v1 -L 5", "text"), ["  return 10;"]);
    project.run("show v1:shop/").prints(&["cart.c"]);
    assert!(project.run("show v1:shop/cart.c").stdout.ends_with("  return 10;\n}\n"));
    project.run("diff shop/basket.c v1 v2 -U 0").prints(&[
        "--- a/shop/cart.c",
        "+++ b/shop/basket.c",
        "@@ -5,1 +5,1 @@",
        "-  return 10;",
        "+  return 10 + tax();",
    ]);
    assert_eq!(
        project.fields("diff . v1 v2", "kind path"),
        ["modified notes", "renamed shop/basket.c"]
    );
    assert!(project.run("show v2~2").stdout.contains("    See bug 42.\n\n--- a/shop/cart.c\n"));
    project.run("log nowhere.c").fails_with("nor in any commit");
    project.run("log ../secret").fails_with("not a path inside the repository");
    project.run("log --rev=--all").fails_with("no branch, tag or commit");
}

#[test]
fn nothing_outside_the_project_is_shown() {
    let project = shop();
    project.shell("git init -qb main ../other; git -C ../other commit -q --allow-empty -m Hidden; ln -s ../../other shop/link");
    project.run("index shop").succeeds();
    assert_eq!(project.fields("log", "summary").len(), 3);
    assert_eq!(project.fields("log --grep *:*", "summary").len(), 3);
    project.run("log --grep notes").prints(&[]);
    project.run("show v2~1").fails_with("changes nothing in shop");
    project.run("log link").fails_with("nor in any commit");
    project.run("index --ignore cart.c").succeeds();
    project.run("show v1:cart.c").fails_with("left out");
    assert_eq!(project.fields("diff . v1 v2", "kind path"), ["added basket.c"]);
    project.run("index --no-history").succeeds();
    project.run("log").fails_with("turned off");
    project.run("log --grep cart").prints(&[]);
    Project::with("//= a.c\n").run("log").fails_with("in no git, Mercurial or Subversion");
}

#[test]
fn commits_are_found_by_words_authors_dates_and_ids() {
    let project = shop();
    project.run("index . --rev v1").succeeds();
    let found =
        |query: &str| project.run_with(&["log", "--json", "--grep", query]).fields("summary");
    assert_eq!(found("CART"), ["Rename the cart", "Write the cart"]);
    assert_eq!(found("cart -rename OR not*"), ["Keep notes", "Write the cart"]);
    assert_eq!(found("\"bug 42\""), ["Add the tax to the total"]);
    assert_eq!(found("\"42 bug\""), [""; 0]);
    assert_eq!(found("author:åsa"), ["Add the tax to the total"]);
    assert_eq!(found("after:2020-01-03 before:2020-01-04"), ["Keep notes"]);
    assert_eq!(found("cart rev:v1"), ["Write the cart"]);
    assert_eq!(
        found(project.shell("git rev-parse --short=8 v2").stdout.trim()),
        ["Rename the cart"]
    );
    assert_eq!(project.fields("log notes --grep *:*", "summary"), ["Keep notes", "Write the cart"]);
}

#[test]
fn a_search_selects_files_by_their_commits() {
    let project = shop();
    project.run("index . --rev v1").succeeds();
    let found = |query: &str| {
        project
            .run_with(&["search", "--json", "--sort", "path", query])
            .fields("path commits/0/summary")
    };
    assert_eq!(found("hist:cart"), ["notes Write the cart", "shop/basket.c Rename the cart"]);
    assert_eq!(found("hist:cart after:2020-01-02"), ["shop/basket.c Rename the cart"]);
    assert_eq!(found("hist:tax"), ["shop/basket.c Add the tax to the total"]);
    assert_eq!(found("hist:cart -hist:notes"), ["shop/basket.c Rename the cart"]);
    assert_eq!(
        found("author:tester before:2020-01-04"),
        ["notes Keep notes", "shop/basket.c Add the tax to the total"]
    );
    assert_eq!(found("hist:cart path:shop rev:v1"), ["shop/cart.c Write the cart"]);
    assert_eq!(found("hist:notes rev:v1"), [""; 0]);
    let id = project.shell("git rev-parse --short=8 v2~1").stdout;
    assert_eq!(found(&format!("hist:{}", id.trim())), ["notes Keep notes"]);
    assert!(Project::with("//= a.c\n").run("search hist:a1").stderr.contains("no commit of tree"));
}

#[test]
fn commits_select_a_file_after_it_has_moved_twice() {
    let project = shop();
    project.shell(&format!(
        "{DAYS}; mkdir lib; git mv shop/basket.c lib/bag.c; echo '// moved' >> lib/bag.c
         day 5; git commit -qam 'Move it again'
         echo 'int other;' > shop/cart.c; git add -A; day 6; git commit -qm 'Reuse the name'"
    ));
    project.index();
    let found = |query: &str| {
        project.run_with(&["search", "--json", query]).fields("path commits/0/summary")
    };
    assert_eq!(found("hist:tax path:lib"), ["lib/bag.c Add the tax to the total"]);
    assert_eq!(found("hist:reuse"), ["shop/cart.c Reuse the name"]);
    assert_eq!(found("(hist:reuse OR hist:tax) path:lib"), ["lib/bag.c Add the tax to the total"]);
}

#[test]
fn only_new_commits_are_read_and_rewritten_ones_go() {
    let project = shop();
    assert_eq!(project.fields("index . --rev v1", "commits"), ["4"]);
    assert_eq!(project.fields("index", "commits changed"), ["0 false"]);
    project.shell(
        "git switch -qc side v2~2; git commit -q --allow-empty -m Aside; git switch -q main
         git merge -q side -m Typo",
    );
    assert_eq!(project.fields("index --rev side", "commits"), ["2"]);
    assert_eq!(project.fields("log --grep *:* --rev side", "commit").len(), 3);
    project.shell("git commit -q --amend -m Merge");
    assert_eq!(project.fields("index", "commits"), ["1"]);
    project.run("log --grep typo").prints(&[]);
    assert_eq!(project.fields("log --grep *:*", "commit").len(), 6);

    project.run("copy-index ../index ../copy").succeeds();
    project.shell("rm -rf .git");
    assert_eq!(project.fields("log --grep aside --index ../copy", "summary"), ["Aside"]);
}

/// Branches grow, merge, go back and are rewritten between runs of `index`.
#[test]
fn each_revision_has_the_commits_that_git_lists() {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut pick = |count: u32| random.next_u32() % count;
    let project = Project::unindexed("");
    project
        .shell("git init -qb b0; git commit -q --allow-empty -m 0; git branch b1; git branch b2");
    for round in 0..10 {
        let steps = (0..8).map(|step| {
            let (name, other) = (format!("{round}.{step}"), pick(3));
            let action = match pick(8) {
                0 | 1 => format!("git merge -q --no-ff b{other} -m {name}"),
                2 => format!("git commit -q --allow-empty --amend -m {name}"),
                3 => format!("git reset -q --hard b{other}~2 || true"),
                _ => format!("for n in 1 2 3; do git commit -q --allow-empty -m {name}; done"),
            };
            format!("git switch -q b{}; {action} || true", pick(3))
        });
        project.shell(&itertools::join(steps, "\n"));
        project.run("index . --rev b*").succeeds();
        for branch in ["b0", "b1", "b2"] {
            let mut ours = project.fields(&format!("log --grep *:* --rev {branch}"), "commit");
            ours.sort();
            let theirs = project.shell(&format!("git rev-list {branch} | sort")).stdout;
            assert_eq!(ours, theirs.lines().collect::<Vec<_>>(), "round {round}, {branch}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_missing_or_stuck_git_is_named() {
    let project = shop();
    let run = |arguments: &[&str]| {
        Printed::by(project.command().env("PATH", project.path("../bin")).args(arguments))
    };
    assert!(run(&["index", "."]).succeeds().stderr.contains("`git` program was not found"));
    run(&["log"]).fails_with("`git` program was not found");
    project.shell(
        r#"mkdir ../bin; printf '#!/bin/sh\nexec %s 600\n' "$(command -v sleep)" > ../bin/git; chmod +x ../bin/git"#,
    );
    run(&["blame", "notes", "--timeout", "0.2"]).fails_with("the time ran out");
}

#[test]
fn a_shallow_clone_says_so_and_may_deepen() {
    let project = shop();
    project.shell("git clone -q --depth 1 file://$PWD ../shallow");
    project.run("index ../shallow").succeeds();
    assert!(project.run("log").stderr.contains("shallow clone"));
    project.shell("git -C ../shallow fetch -q --unshallow");
    project.run("index").succeeds();
    assert_eq!(project.fields("log --grep *:*", "commit").len(), 4);
}

#[test]
fn a_submodule_has_its_own_commits_in_each_revision() {
    let project = released();
    project.shell(
        "git init -qb main ../gears; cd ../gears; echo 'int cog;' > cog.c; git add -A
         git commit -qm 'Cut the cog'; cd ../tree
         git -c protocol.file.allow=always submodule -q add ../gears gears; git commit -qm Gears; git tag v11
         echo 'int wheel;' >> gears/cog.c; git -C gears commit -qam 'Cut the wheel'",
    );
    project.run("index . --rev v11").succeeds();
    assert_eq!(project.fields("log gears/cog.c", "summary"), ["Cut the wheel", "Cut the cog"]);
    assert_eq!(project.fields("log gears/cog.c --rev v11", "summary"), ["Cut the cog"]);
    assert_eq!(project.fields("log --grep cut", "repository"), ["gears", "gears"]);
    assert_eq!(
        project.fields("log --grep cut --rev v11 --files", "changes/0/path"),
        ["gears/cog.c"]
    );
}

#[test]
fn a_name_has_a_first_and_a_last_revision() {
    let project = released();
    project.run("index . --rev v*").succeeds();
    let lifetime = project.fields("since weigh", "rev definition/line first last");
    assert_eq!(
        lifetime,
        ["v1 - false false", "v2 1 true true", "v10 - false false", "worktree - false false"]
    );
    assert_eq!(project.fields("since lib/scale.c:3", "definition/line"), ["1", "2", "3", "3"]);
    project.run("since nothing").prints(&[]);
}

#[test]
fn references_that_only_moved_are_no_change() {
    let project = shop();
    project.run("index . --rev v*").succeeds();
    project.run("diff-refs tax v1 v2").prints(&["+ shop/basket.c:5:15:  return 10 + tax();"]);
    assert_eq!(project.fields("diff-refs tax v2 v1", "change scope rev"), ["deleted total v2"]);
    project.run("diff-refs tax v2").prints(&[]);
    project.run("diff-refs tax v3").fails_with("\"v3\" is not indexed");
}

/// The script defines `add`, `move` and `commit` in a new work tree.
fn check_other_system(start: &str) {
    let project = Project::unindexed("//= a.c\nint f(void) {\n  return 1;\n}\n");
    project.shell(&format!(
        "{start}; add a.c; commit 'First one'; move a.c b.c
         printf 'int f(void) {{\\n  return 2;\\n}}\\n' > b.c; commit 'Second one'"
    ));
    assert_eq!(project.fields("index .", "commits"), ["2"]);
    assert_eq!(project.fields("blame b.c", "summary"), ["First one", "Second one", "First one"]);
    let first = project.fields("log b.c", "commit").remove(1);
    assert_eq!(project.fields(&format!("diff b.c {first}"), "old_path added"), ["a.c 1"]);
    assert_eq!(project.fields(&format!("show {first}:a.c"), "text")[1], "  return 1;");
    project
        .shell(&format!("{}; echo >> b.c; commit 'Third one'", start.split_once('\n').unwrap().1));
    assert_eq!(project.fields("index", "commits"), ["1"]);
    assert_eq!(project.fields("log --grep one", "commit").len(), 3);
}

#[test]
#[ignore = "needs hg; .ci/steps/other-systems.sh runs it"]
fn mercurial() {
    check_other_system(
        r#"hg init
        add() { hg add "$@"; }; move() { hg mv "$@"; }; commit() { hg commit -u Tester -m "$1"; }"#,
    );
}

#[test]
#[ignore = "needs svn; .ci/steps/other-systems.sh runs it"]
fn subversion() {
    check_other_system(
        r#"svnadmin create ../store; svn checkout file://$(realpath ../store) .
        add() { svn add "$@"; }; move() { svn mv "$@"; }; commit() { svn commit -m "$1"; }"#,
    );
}
