//! On generated histories with merges and renames, log and blame equal git's own.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;
use symtrail_vcs::{ChangeKind, collect};

use crate::{Sandbox, path};

type Files = BTreeMap<String, Vec<String>>;

const NAMES: [&str; 6] = ["a", "src/b c", "src/é", "-d", "src/deep/[e]*", "f\"g\\"];

/// A `git fast-import` stream, and the files of its last commit, which merges all that is open.
fn generate(random: &mut Rng) -> (String, Files) {
    let mut stream = String::new();
    let mut tips: Vec<(usize, Files)> = Vec::new();
    for number in 1.. {
        let line = |random: &mut Rng| format!("line {number} {}", random.u64(..));
        let is_closing = number > 30;
        if is_closing && tips.len() == 1 {
            break;
        }
        let (mut parents, mut files) = (Vec::new(), Files::new());
        if !tips.is_empty() {
            let chosen = random.usize(..tips.len());
            let forks = !is_closing && random.u8(..4) == 0;
            let tip = if forks { tips[chosen].clone() } else { tips.swap_remove(chosen) };
            (parents, files) = (vec![tip.0], tip.1);
            if !forks && !tips.is_empty() && (is_closing || random.u8(..3) == 0) {
                let (other, theirs) = tips.swap_remove(random.usize(..tips.len()));
                parents.push(other);
                files.extend(theirs.into_iter().filter(|_| random.bool()));
            }
        }
        for _ in 0..random.usize(usize::from(parents.len() < 2)..3) {
            let fresh = format!("{}{number}", NAMES[random.usize(..NAMES.len())]);
            match (random.choice(files.keys()).cloned(), random.u8(..10)) {
                (None, _) | (_, 0) => {
                    drop(files.insert(fresh, (0..8).map(|_| line(random)).collect()))
                }
                (Some(name), 1 | 2) => {
                    let lines = files.remove(&name).unwrap();
                    files.insert(fresh, lines);
                }
                (Some(name), _) => {
                    let lines = files.get_mut(&name).unwrap();
                    let at = random.usize(..lines.len());
                    lines.splice(at..at + random.usize(..2), [line(random)]);
                }
            }
        }
        let time = 1_600_000_000 + number * 60;
        write!(stream, "commit refs/heads/main\nmark :{number}\n").unwrap();
        write!(stream, "committer A <a@example.org> {time} +0000\ndata <<.\n{number}\n.\n")
            .unwrap();
        for (keyword, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(stream, "{keyword} :{parent}").unwrap();
        }
        stream.push_str("deleteall\n");
        for (name, lines) in &files {
            writeln!(stream, "M 100644 inline {name}\ndata <<.\n{}\n.", lines.join("\n")).unwrap();
        }
        tips.push((number, files));
    }
    (stream, tips.remove(0).1)
}

#[test]
fn log_and_blame_equal_gits() {
    let (mut merges_shown, mut renames_followed) = (0, 0);
    for seed in 0..12 {
        let (stream, files) = generate(&mut Rng::with_seed(seed));
        let sandbox = Sandbox::with("git init -qb main");
        std::fs::write(sandbox.top().join("stream"), stream).unwrap();
        sandbox.run("git fast-import --quiet < ../stream");
        let git = |arguments: &str| -> Vec<String> {
            let output = sandbox.run(&format!("git --literal-pathspecs {arguments}"));
            output.lines().map(str::to_owned).collect()
        };
        let (history, head) = sandbox.open();
        assert_eq!(sandbox.log(""), git("log --format=%s"), "seed {seed}");
        assert_eq!(sandbox.log("src"), git("log --format=%s -- src"), "seed {seed}");
        for name in files.keys() {
            let log = collect(|visit| history.log(&path(name), &head, visit)).unwrap();
            let (merges, plain): (Vec<_>, Vec<_>) = log.iter().partition(|it| it.parents.len() > 1);
            let ids: Vec<_> = plain.iter().map(|commit| commit.id.to_string()).collect();
            assert_eq!(ids, git(&format!("log --follow --format=%H -- '{name}'")), "seed {seed}");

            // Git lists no merge when it follows a file, so those are checked by what they mean.
            let shown: BTreeSet<_> = merges.iter().map(|merge| merge.id.to_string()).collect();
            for merge in &merges {
                let file = path(&merge.changes[0].path);
                let own = history.contents(&file, &merge.id).unwrap();
                assert!(merge.parents.iter().all(|it| history.contents(&file, it).unwrap() != own));
            }

            let blame = history.blame(&path(name), &head).unwrap();
            let ours = blame.lines.iter().map(|it| (&blame.origins[it.origin], it.line));
            let theirs = git(&format!("blame --root -lsn main -- '{name}'"));
            assert_eq!(blame.lines.len(), theirs.len());
            for ((origin, line), theirs) in ours.zip(theirs) {
                assert!(theirs.starts_with(origin.commit.as_str()), "seed {seed}: {theirs}");
                let then = history.contents(&path(&origin.path), &origin.commit).unwrap().unwrap();
                let then = String::from_utf8(then).unwrap();
                assert!(theirs.ends_with(then.lines().nth(line as usize - 1).unwrap()));
                let is_merge = history.commit(&origin.commit).unwrap().parents.len() > 1;
                if is_merge && origin.path == *name {
                    assert!(shown.contains(origin.commit.as_str()), "seed {seed}: {theirs}");
                }
            }
            merges_shown += merges.len();
            let kinds = log.iter().map(|commit| commit.changes[0].kind);
            renames_followed += kinds.filter(|&kind| kind == ChangeKind::Renamed).count();
        }
    }
    assert!(merges_shown > 5 && renames_followed > 5, "{merges_shown}, {renames_followed}");
}
