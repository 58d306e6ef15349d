//! Mercurial, through the `hg` program.
//!
//! Invariant: no configuration file is read, so no hook or alias is either, and the only extensions
//! are some that ship with Mercurial. Names reach a revision set only as quoted strings, and paths
//! only as `path:` patterns.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::confinement::{Checked, Confinement};
use crate::model::{below, pair_renames, timestamp};
use crate::process::{self, Program};
use crate::*;

const HG: &str = "hg";

/// One [`Changeset`] a line.
const TEMPLATE: &str = "{dict(node, user, date, desc, tags, file_adds, file_mods, file_dels, \
                        file_copies, p1=p1.node, p2=p2.node, name=person(user))|json}\\n";

/// What a repository can require, and the extension of Mercurial's own that provides it.
const EXTENSIONS: [(&str, &str); 4] = [
    ("exp-sparse", "sparse"),
    ("largefiles", "largefiles"),
    ("lfs", "lfs"),
    ("narrowhg-experimental", "narrow"),
];

pub(crate) struct Mercurial {
    root: PathBuf,
    stop: Stop,
    permissions: Permissions,
    checked: Checked<()>,
}

impl Mercurial {
    pub fn open(directory: &Path) -> Option<Mercurial> {
        let (stop, permissions, checked) = Default::default();
        let repository = Mercurial { root: directory.to_owned(), stop, permissions, checked };
        directory.join(".hg/requires").is_file().then_some(repository)
    }

    fn check_layout(&self) -> Result<()> {
        let mut confinement = Confinement::new(&self.root, &self.permissions);
        let (own, pointer) = (self.root.join(".hg"), self.root.join(".hg/sharedpath"));
        confinement.check(&own, &own, &["hgrc"])?;
        if let Some(shared) = confinement.read_pointer(&pointer)? {
            // Mercurial expands `~` and variables, and a requirement decides where the path starts.
            if shared.contains(['~', '$']) {
                return Err(confinement.refusal(&pointer));
            }
            for base in [&own, &self.root] {
                confinement.check_named(
                    base,
                    shared.trim_end_matches('\n'),
                    &pointer,
                    &["hgrc"],
                )?;
            }
        }
        Ok(())
    }

    /// The options that turn on the extensions without which Mercurial refuses this repository.
    fn extensions(&self) -> Vec<String> {
        let own = self.root.join(".hg");
        let read = |path: PathBuf| path.is_file().then(|| std::fs::read_to_string(path).ok())?;
        let shared = read(own.join("sharedpath")).map(|path| own.join(path.trim_end()));
        let store = shared.as_ref().unwrap_or(&own).join("store");
        let lists = [own, store].map(|directory| read(directory.join("requires")));
        let required: Vec<&str> = lists.iter().flatten().flat_map(|list| list.lines()).collect();
        let needed = EXTENSIONS.iter().filter(|(requirement, _)| required.contains(requirement));
        needed.map(|(_, extension)| format!("--config=extensions.{extension}=")).collect()
    }

    fn command(&self, name: &str) -> Program {
        Program::new(HG, &self.root, &self.stop)
            .requiring(self.check())
            .args(self.extensions())
            .without_env(&["HGPLAINEXCEPT"])
            .env("HGPLAIN", "+strictflags")
            .env("HGRCPATH", "")
            .env("HGRCSKIPREPO", "1")
            .env("HGENCODING", "utf-8")
            .args(["--noninteractive", "--config", "subrepos.allowed=false", name])
    }

    fn walk(&self, revisions: &str, visit: Visitor) -> Result<()> {
        let mut output = self.command("log").args(["-T", TEMPLATE, "-r", revisions]).start()?;
        while let Some(line) = output.until(b'\n')? {
            let changeset: Changeset = serde_json::from_str(&without_lone_surrogates(&line))
                .map_err(|_| Error::output(HG, &line))?;
            if visit(changeset.into_commit()?).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn look_up(&self, revisions: &str) -> Result<Option<CommitId>> {
        Ok(node(&self.command("log").args(["-T", "{node}", "-r", revisions]).text()?))
    }

    /// The files at or below a path.
    fn files(&self, path: &RepoPath, at: &CommitId) -> Result<Vec<String>> {
        let command = self.command("files").args(["-0", "-r", at.as_str(), "--", &pattern(path)]);
        let listing = match command.text_if_found() {
            Err(Error::Failed { message, .. }) if message.contains("no such file in rev") => None,
            other => other?,
        };
        Ok(listing.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect())
    }

    fn is_file(&self, path: &RepoPath, at: &CommitId) -> Result<bool> {
        Ok(self.files(path, at)? == [path.as_str()])
    }
}

impl History for Mercurial {
    fn system(&self) -> System {
        System::Mercurial
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn stop(&mut self, stop: Stop) {
        self.stop = stop;
    }

    fn permit(&mut self, permissions: Permissions) {
        (self.permissions, self.checked) = (permissions, Checked::default());
    }

    fn check(&self) -> Result<()> {
        self.checked.get_or(|| self.check_layout())
    }

    fn head(&self) -> Result<Option<CommitId>> {
        self.look_up(".")
    }

    fn resolve(&self, revision: &str) -> Result<CommitId> {
        let is_name = !revision.is_empty() && !revision.starts_with('-');
        let found = is_name.then(|| self.look_up(&format!("present({})", quote(revision))));
        let found = found.transpose()?.flatten();
        found.ok_or_else(|| Error::UnknownRevision { revision: revision.to_owned() })
    }

    fn log(&self, path: &RepoPath, from: &CommitId, visit: Visitor) -> Result<()> {
        let (files, from_name) = (quote(&pattern(path)), quote(from.as_str()));
        if !self.is_file(path, from)? {
            let touching = if path.is_root() { "all()".into() } else { format!("file({files})") };
            return self.walk(
                &format!("reverse(::{from_name} and {touching})"),
                &mut |mut commit| {
                    commit.changes.retain(|change| path.relative(&change.path).is_some());
                    visit(commit)
                },
            );
        }
        // Branches can know the file by different names at the same time.
        let mut names = BTreeSet::from([path.as_str().to_owned()]);
        self.walk(&format!("reverse(follow({files}, {from_name}))"), &mut |mut commit| {
            commit.changes.retain(|it| it.kind != ChangeKind::Deleted && names.contains(&it.path));
            names.extend(commit.changes.iter().filter_map(|change| change.old_path.clone()));
            visit(commit)
        })
    }

    fn log_lines(
        &self,
        path: &RepoPath,
        lines: RangeInclusive<u32>,
        from: &CommitId,
        visit: Visitor,
    ) -> Result<()> {
        let (file, from) = (quote(&pattern(path)), quote(from.as_str()));
        let (first, last) = lines.into_inner();
        let revisions = format!("reverse(followlines({file}, {first}:{last}, startrev={from}))");
        self.walk(&revisions, &mut |commit| visit(Commit { changes: Vec::new(), ..commit }))
    }

    fn commits(&self, tip: &CommitId, known: &[CommitId], visit: Visitor) -> Result<()> {
        let known: String = known.iter().map(|id| format!(" + present('{id}')")).collect();
        self.walk(&format!("reverse(only('{tip}', null{known}))"), visit)
    }

    fn commit(&self, id: &CommitId) -> Result<Commit> {
        let mut found = None;
        self.walk(&quote(id.as_str()), &mut |commit| {
            found = Some(commit);
            ControlFlow::Break(())
        })?;
        found.ok_or_else(|| Error::UnknownRevision { revision: id.to_string() })
    }

    fn blame(&self, path: &RepoPath, at: &CommitId) -> Result<Blame> {
        if !self.is_file(path, at)? {
            return Err(path.missing_at(at));
        }
        let output = self
            .command("annotate")
            .args(["--text", "-T", "{lines % '{node} {lineno}\\n'}", "-r", at.as_str(), "--"])
            .arg(pattern(path))
            .text()?;
        let line = |line: &str| {
            let (id, number) = line.split_once(' ')?;
            Some((node(id)?, number.parse().ok()?))
        };
        let lines: Option<Vec<_>> = output.lines().map(line).collect();
        let log = collect(|visit| self.log(path, at, visit))?;
        Blame::from_log(HG, path, &log, lines.ok_or_else(|| Error::output(HG, &output))?)
    }

    fn contents(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<u8>>> {
        let cat = self.command("cat").args(["-r", at.as_str(), "--", &pattern(path)]);
        self.is_file(path, at)?.then(|| process::contents(cat)).transpose()
    }

    fn list(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<Child>>> {
        let child = |file: &String| {
            let rest = below(path.as_str(), file).filter(|rest| !rest.is_empty())?;
            let name = rest.split('/').next()?.to_owned();
            Some(Child { name, is_directory: rest.contains('/') })
        };
        let children: BTreeSet<_> = self.files(path, at)?.iter().filter_map(child).collect();
        Ok((path.is_root() || !children.is_empty()).then(|| children.into_iter().collect()))
    }
}

#[derive(Deserialize)]
struct Changeset {
    node: String,
    p1: String,
    p2: String,
    name: String,
    user: String,
    date: (f64, i64),
    desc: String,
    tags: Vec<String>,
    file_adds: Vec<String>,
    file_mods: Vec<String>,
    file_dels: Vec<String>,
    file_copies: BTreeMap<String, String>,
}

impl Changeset {
    fn into_commit(mut self) -> Result<Commit> {
        let mut changes = Vec::new();
        for (paths, kind) in [
            (self.file_adds, ChangeKind::Added),
            (self.file_mods, ChangeKind::Modified),
            (self.file_dels, ChangeKind::Deleted),
        ] {
            for path in paths {
                let old_path = self.file_copies.remove(&path);
                let kind = if old_path.is_some() { ChangeKind::Copied } else { kind };
                changes.push(Change { kind, path, old_path });
            }
        }
        pair_renames(&mut changes);
        let email = self.user.split(['<', '>']).find(|part| part.contains('@'));
        self.tags.retain(|tag| tag != "tip");
        Ok(Commit {
            id: CommitId::printed_by(HG, &self.node)?,
            parents: [node(&self.p1), node(&self.p2)].into_iter().flatten().collect(),
            author: self.name,
            email: email.unwrap_or_default().to_owned(),
            date: timestamp(Some(self.date.0 as i64)),
            message: self.desc,
            tags: self.tags,
            changes,
        })
    }
}

/// Mercurial writes a byte that is not UTF-8 as half of a surrogate pair, which JSON readers refuse.
/// It becomes the replacement character, as it does in the names of indexed files.
fn without_lone_surrogates(json: &str) -> String {
    let (mut cleaned, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        cleaned.push_str(&rest[..start]);
        let escape = &rest[start..];
        let unit =
            escape.get(..6).and_then(|it| u16::from_str_radix(it.strip_prefix("\\u")?, 16).ok());
        let (length, replacement) = match unit {
            Some(0xd800..=0xdbff) => (12, None),
            Some(0xdc00..=0xdfff) => (6, Some("\u{fffd}")),
            _ => (2, None),
        };
        let (escape, after) = escape.split_at_checked(length).unwrap_or((escape, ""));
        cleaned.push_str(replacement.unwrap_or(escape));
        rest = after;
    }
    cleaned + rest
}

/// All zeros stands for no commit, and all `f` for the working directory.
fn node(text: &str) -> Option<CommitId> {
    let is_only = |digit| text.bytes().all(|byte| byte == digit);
    CommitId::parse(text).filter(|_| !is_only(b'0') && !is_only(b'f'))
}

fn pattern(path: &RepoPath) -> String {
    format!("path:{}", if path.is_root() { "." } else { path.as_str() })
}

/// A string in the language of revision sets.
fn quote(text: &str) -> String {
    let escaped: String = text.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("'{escaped}'")
}
