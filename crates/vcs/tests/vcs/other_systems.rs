//! The same small history gives the same answers from git, Mercurial and Subversion.

use symtrail_vcs::{ChangeKind, Error, collect};

use crate::{Sandbox, path, summaries};

/// `start` sets up the repository and defines `add`, `move` and `commit`.
fn check(start: &str) {
    let sandbox = Sandbox::with(&format!(
        "{start}
         mkdir old; seq 6 > old/list; echo x > other; add old other; commit 'Write <it>'
         move old new; commit 'Move the directory'
         sed -i s/2/two/ new/list; commit 'Spell two'
         echo y > other; commit 'Change another'
         move new/list 'new/-a@b c'; commit 'Rename'
         echo 7 >> 'new/-a@b c'; commit 'Add seven'"
    ));
    let name = "new/-a@b c";
    let log = ["Add seven", "Rename", "Spell two", "Move the directory", "Write <it>"];
    assert_eq!(sandbox.log(name), log);
    assert_eq!(sandbox.log("new")[..4], log[..4]);
    assert_eq!(sandbox.log("absent"), [""; 0]);

    let (history, head) = sandbox.open();
    let blame = history.blame(&path(name), &head).unwrap();
    let origin = |line: usize| &blame.origins[blame.lines[line - 1].origin];
    assert_eq!(
        [1, 2, 7].map(|line| &origin(line).summary),
        ["Write <it>", "Spell two", "Add seven"]
    );
    assert_eq!([1, 2, 7].map(|line| &origin(line).path), ["old/list", "new/list", name]);
    assert_eq!((&*origin(1).author, &origin(1).previous), ("Åsa", &None));
    let (before, old_name) = origin(2).previous.clone().unwrap();
    assert_eq!(
        history.contents(&path(&old_name), &before).unwrap().unwrap(),
        b"1\n2\n3\n4\n5\n6\n"
    );
    assert_eq!(history.contents(&path(name), &before).unwrap(), None);
    assert_eq!(history.contents(&path("new"), &head).unwrap(), None);
    assert!(matches!(history.blame(&path("new"), &head), Err(Error::NoSuchFile { .. })));

    let lines = collect(|visit| history.log_lines(&path(name), 2..=3, &head, visit)).unwrap();
    assert_eq!(summaries(lines), ["Spell two", "Write <it>"]);

    let new = collect(|visit| history.commits(&head, &[origin(2).commit.clone()], visit)).unwrap();
    let change = &history.commit(&new[1].id).unwrap().changes[0];
    assert_eq!((change.kind, &*change.path), (ChangeKind::Renamed, name));
    assert_eq!(change.path_before(), Some("new/list"));
    assert_eq!(summaries(new), ["Add seven", "Rename", "Change another"]);

    let children = history.list(&path(""), &head).unwrap().unwrap();
    let children: Vec<_> = children.iter().map(|it| (&*it.name, it.is_directory)).collect();
    assert_eq!(children, [("new", true), ("other", false)]);
    assert_eq!(history.list(&path("other"), &head).unwrap(), None);

    assert_eq!(history.resolve(head.as_str()).unwrap(), head);
    for revision in ["--help", "-r1", "all()", "0:2", ":/Rename", "99999", "", "a\nb", "a\0b"] {
        let found = history.resolve(revision);
        assert!(matches!(found, Err(Error::UnknownRevision { .. })), "{revision}: {found:?}");
    }
}

#[test]
fn git() {
    check(
        r#"git init -q; add() { git add "$@"; }; move() { git mv "$@"; }; commit() { git commit -qam "$1"; }"#,
    );
}

#[test]
#[ignore = "needs hg; .ci/steps/other-systems.sh runs it"]
fn mercurial() {
    check(
        r#"hg init; add() { hg add "$@"; }; move() { hg mv "$@"; }; commit() { hg commit -m "$1"; }"#,
    );
}

const SUBVERSION: &str = r#"svnadmin create ../store; url=file://$(realpath ../store)
    svn mkdir -m Start $url/trunk; svn checkout $url/trunk .
    export SVN_I_LOVE_CORRUPTED_WORKING_COPIES_SO_DISABLE_SLEEP_FOR_TIMESTAMPS=yes
    add() { svn add "$@"; }; move() { svn mv "$@"; }
    commit() { svn commit --username Åsa --no-auth-cache -m "$1"; }"#;

#[test]
#[ignore = "needs svn; .ci/steps/other-systems.sh runs it"]
fn subversion() {
    check(SUBVERSION);
}

#[test]
#[ignore = "needs svn; .ci/steps/other-systems.sh runs it"]
fn subversion_history_goes_on_past_a_branch() {
    let sandbox = Sandbox::with(&format!(
        "{SUBVERSION}
         echo 1 > a; add a; commit First; svn copy -m Branch $url/trunk $url/side
         svn switch $url/side; echo 2 >> a; commit Second"
    ));
    assert_eq!(sandbox.log("a"), ["Second", "Branch", "First"]);
    assert_eq!(sandbox.blame("a"), ["First", "Second"]);
    let (history, _) = sandbox.open();
    let first = history.resolve("r2").unwrap();
    assert_eq!(history.contents(&path("a"), &first).unwrap().unwrap(), b"1\n");
}
