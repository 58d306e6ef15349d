//! What only git has: revisions, trees, mirrors and ignored files; and repositories in bad shape.

use symtrail_vcs::git::{EntryKind, Remote};
use symtrail_vcs::{Error, Git, History, collect};

use crate::{Sandbox, path, summaries};

const TWO_COMMITS: &str =
    "git init -qb main; seq 3 > a; git add .; git commit -qm one; git tag v1.9
    seq 4 > a; git commit -qam two; git tag -am release v1.10";

fn names(git: &Git, pattern: &str) -> Vec<String> {
    git.revisions(pattern).unwrap().into_iter().map(|revision| revision.name).collect()
}

#[test]
fn globs_find_branches_and_tags_in_version_order() {
    let sandbox = Sandbox::with(TWO_COMMITS);
    sandbox.run("git tag v-tree HEAD^{tree}; git update-ref refs/remotes/origin/next HEAD");
    let git = Git::open(&sandbox.tree()).unwrap();
    assert_eq!(names(&git, "*"), ["main", "v1.9", "v1.10"]);
    assert_eq!(names(&git, "origin/*"), ["origin/next"]);
    assert_eq!(git.revisions("v1.1?").unwrap()[0].commit, git.head().unwrap().unwrap());
    assert_eq!(git.default_branch().unwrap().as_deref(), Some("main"));
    assert_eq!(git.commit(&git.resolve("main~1").unwrap()).unwrap().tags, ["v1.9"]);
    assert!(matches!(git.revisions("w*"), Err(Error::NoMatch { .. })));
}

#[test]
fn trees_and_blobs_need_no_checkout() {
    let sandbox = Sandbox::with(TWO_COMMITS);
    sandbox.run("ln -s a link; git add .; git commit -qm link; git clone -q --bare . ../bare");
    let git = Git::open(&sandbox.top().join("bare")).unwrap();
    let tree = git.tree(&git.head().unwrap().unwrap(), &path("")).unwrap();
    let kinds: Vec<_> = tree.iter().map(|entry| (&*entry.path, entry.kind)).collect();
    assert_eq!(kinds, [("a", EntryKind::File), ("link", EntryKind::Link)]);
    let blobs = git.blobs();
    assert!(matches!(blobs.read(&tree[0].id, 7), Err(Error::TooLarge { size: 8, .. })));
    assert!(matches!(blobs.read(&"1".repeat(40), 7), Err(Error::MissingObject { .. })));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..9).for_each(|_| assert_eq!(blobs.read(&tree[1].id, 8).unwrap(), b"a"))
            });
        }
    });
}

#[test]
fn only_untracked_files_are_ignored() {
    let sandbox = Sandbox::with(
        "git init -q; mkdir out kept new; touch out/x kept/tracked kept/other new/a.o new/a.c
         printf 'out\\nkept\\n*.o\\n' > .gitignore; git add -f kept/tracked",
    );
    let git = Git::open(&sandbox.tree()).unwrap();
    assert_eq!(git.ignored(&path("")).unwrap(), ["kept/other", "new/a.o", "out"]);
    assert_eq!(git.ignored(&path("new")).unwrap(), ["new/a.o"]);
    assert_eq!(git.head().unwrap(), None);
}

#[test]
fn blame_passes_over_listed_commits() {
    let sandbox = Sandbox::with(TWO_COMMITS);
    sandbox.run("sed -i 's/^/ /' a; git commit -qam indent");
    assert_eq!(sandbox.blame("a"), ["indent"; 4]);
    sandbox.run(
        "printf '\\xef\\xbb\\xbf%s # why\\r\\n\\r\\nnonsense\\r\\n%040d\\r\\n' $(git rev-parse HEAD) 1 \
         > .git-blame-ignore-revs; git add .; git commit -qm list",
    );
    assert_eq!(sandbox.blame("a"), ["one", "one", "one", "two"]);
}

#[test]
fn a_mirror_follows_its_source_and_survives_a_failed_fetch() {
    let sandbox = Sandbox::with(TWO_COMMITS);
    let remote = Remote::parse(&format!("file://{}", sandbox.tree().display())).unwrap();
    let directory = sandbox.top().join("mirror");
    assert_eq!(names(&remote.mirror(&directory).unwrap(), "*"), ["main", "v1.9", "v1.10"]);
    sandbox.run("git tag -d v1.9; git branch -m trunk; git commit -q --amend -m again");
    let git = remote.mirror(&directory).unwrap();
    assert_eq!(git.default_branch().unwrap().as_deref(), Some("trunk"));
    sandbox.run("rm -rf .git");
    assert!(matches!(remote.mirror(&directory), Err(Error::Fetch { .. })));
    assert_eq!(names(&git, "*"), ["trunk", "v1.10"]);
}

#[test]
fn rewritten_shallow_and_damaged_repositories() {
    let sandbox = Sandbox::with(TWO_COMMITS);
    let (history, old) = sandbox.open();
    sandbox.run(
        "git tag -d v1.10; git commit -q --amend -m again; git reflog expire --expire=all --all
                 git prune; git clone -q --depth 1 file://$PWD ../shallow",
    );
    let known = [old.clone(), history.resolve("v1.9").unwrap()];
    let new = history.head().unwrap().unwrap();
    assert_eq!(
        summaries(collect(|visit| history.commits(&new, &known, visit)).unwrap()),
        ["again"]
    );
    assert!(collect(|visit| history.commits(&old, &[], visit)).is_err());

    assert_eq!(history.cut_at().unwrap(), []);
    assert_eq!(Git::open(&sandbox.top().join("shallow")).unwrap().cut_at().unwrap(), [new]);

    sandbox.run("rm -rf .git/objects/??");
    assert!(history.head().unwrap_err().to_string().contains("damaged"));
    sandbox.run("echo nonsense > .git/refs/heads/main");
    assert!(history.head().is_err());
}
