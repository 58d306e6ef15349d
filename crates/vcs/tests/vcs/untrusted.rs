//! Reading someone else's repository runs nothing that it names.

use symtrail_vcs::{Git, History, RepoPath, collect};

use crate::{Sandbox, path};

/// `$trap` is a program that leaves a file behind.
const TRAP: &str =
    r#"trap=$(realpath ..)/trap; printf '#!/bin/sh\ntouch "$0.ran"\n' > $trap; chmod +x $trap"#;

fn read_everything(sandbox: &Sandbox) {
    let (history, head) = sandbox.open();
    assert_eq!(sandbox.log("a"), ["two", "one"]);
    assert_eq!(sandbox.log(""), ["two", "one"]);
    assert_eq!(sandbox.blame("a"), ["one", "two"]);
    assert_eq!(history.contents(&path("a"), &head).unwrap().unwrap(), b"1\n2\n");
    if let Some(git) = Git::open(history.root()) {
        let first = git.resolve("HEAD~1").unwrap();
        assert_eq!(git.changes(&path(""), &first, &head).unwrap().len(), 1);
        assert!(git.commit_time(&first).unwrap() <= git.commit_time(&head).unwrap());
    }
    assert_eq!(history.commit(&head).unwrap().changes.len(), 1);
    assert_eq!(collect(|visit| history.commits(&head, &[], visit)).unwrap().len(), 2);
    assert_eq!(
        collect(|visit| history.log_lines(&path("a"), 1..=2, &head, visit)).unwrap().len(),
        2
    );
}

/// Also proves that the trap is armed, by springing it with an ordinary command.
fn assert_only_sprung_by(sandbox: &Sandbox, command: &str) {
    assert!(!sandbox.top().join("trap.ran").exists());
    sandbox.run(&format!("{command} || true"));
    assert!(sandbox.top().join("trap.ran").exists());
}

#[test]
fn git_settings_and_attributes() {
    let sandbox = Sandbox::with(&format!(
        r#"{TRAP}; git init -qb main; echo '* diff=x filter=x merge=x' > .gitattributes
        seq 1 > a; git add .; git commit -qm one; seq 2 > a; git commit -qam two
        git cat-file commit HEAD | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n x' > ../signed
        git reset -q $(git hash-object -wt commit ../signed); seq 3 > a
        for key in core.fsmonitor core.pager pager.log diff.external diff.x.textconv diff.x.command \
            filter.x.clean filter.x.smudge merge.x.driver gpg.program core.alternateRefsCommand
        do git config $key $trap; done
        for hook in post-index-change reference-transaction; do cp $trap .git/hooks/$hook; done
        git config log.showSignature true; git config color.ui always; git config log.follow true
        git config blame.ignoreRevsFile /absent; git config diff.orderFile /absent
        git config format.pretty oneline; git config i18n.logOutputEncoding UTF-16"#
    ));
    read_everything(&sandbox);
    let git = Git::open(&sandbox.tree()).unwrap();
    assert_eq!(git.ignored(&path("")).unwrap(), [""; 0]);
    assert_eq!(git.revisions("*").unwrap().len(), 1);
    assert_only_sprung_by(&sandbox, "git ls-files --others");
}

#[test]
fn ignore_patterns_are_not_read_from_outside() {
    let sandbox = Sandbox::with(
        "git init -q; echo secret > ../hidden; echo guess > patterns; touch secret guess
         git config core.excludesFile patterns",
    );
    let ignored = || Git::open(&sandbox.tree()).unwrap().ignored(&path("")).unwrap();
    assert_eq!(ignored(), ["guess"]);
    sandbox.run("git config core.excludesFile ../hidden; git check-ignore secret");
    assert_eq!(ignored(), [""; 0]);
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let sandbox = Sandbox::with(&format!(
        "{TRAP}; git init -q ../full; (cd ../full; seq 1 > a; git add .; git commit -qm one
         git config uploadpack.allowFilter true)
         git clone -qn --filter=blob:none file://$(realpath ../full) .
         git config remote.origin.uploadpack $trap"
    ));
    let git = Git::open(&sandbox.tree()).unwrap();
    let head = git.head().unwrap().unwrap();
    assert!(git.contents(&path("a"), &head).is_err());
    assert!(git.blame(&path("a"), &head).is_err());
    assert_only_sprung_by(&sandbox, "git show HEAD:a");
}

#[test]
#[ignore = "needs hg; .ci/steps/other-systems.sh runs it"]
fn mercurial_hooks_and_extensions() {
    let sandbox = Sandbox::with(&format!(
        r#"{TRAP}; hg init; seq 1 > a; hg commit -Am one; seq 2 > a; hg commit -m two
        echo "open('$trap.ran', 'w')" > ../extension.py
        printf '[hooks]\npre-log=%s\n[extensions]\nx=%s\n' $trap $(realpath ../extension.py) > .hg/hgrc"#
    ));
    read_everything(&sandbox);
    assert_only_sprung_by(&sandbox, "hg log");
}

#[test]
fn a_path_cannot_leave_the_repository() {
    assert!(RepoPath::new("a/../../b").is_err());
    assert_eq!(path("/./a//b/").as_str(), "a/b");
}
