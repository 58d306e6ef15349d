//! Subversion, through the `svn` program, which asks the working copy's server.
//!
//! Invariant: a path reaches `svn` only inside an escaped URL with a peg revision. Paths are
//! relative to the working copy's top wherever that was at the time, so history goes on past the
//! copy that made a branch. It ends where a file was copied in from outside that directory.

use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use roxmltree::{Document, Node};

use crate::confinement::{Checked, Confinement};
use crate::model::{below, pair_renames};
use crate::process::{self, Program};
use crate::*;

const SVN: &str = "svn";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');

/// How `svn` says that a path does not exist in a revision, whatever the language of its messages.
const NOT_FOUND: [&str; 4] = ["W170000", "E160013", "E195012", "E160006"];

pub(crate) struct Subversion {
    root: PathBuf,
    stop: Stop,
    permissions: Permissions,
    checked: Checked<()>,
}

/// A file or directory in one revision.
struct PeggedPath {
    /// With its peg revision.
    url: String,
    /// From the top of the repository, with no leading slash.
    path: String,
    /// Likewise, the top of the working copy.
    top: String,
    is_directory: bool,
}

impl Subversion {
    pub fn open(directory: &Path) -> Option<Subversion> {
        let (stop, permissions, checked) = Default::default();
        let repository = Subversion { root: directory.to_owned(), stop, permissions, checked };
        directory.join(".svn/wc.db").is_file().then_some(repository)
    }

    /// A working copy can name any URL, and `svn` would read it with this user's credentials. So one
    /// below the project's root must be of the same repository as the root, as most externals are.
    fn check_layout(&self) -> Result<()> {
        let mut confinement = Confinement::new(&self.root, &self.permissions);
        let own = self.root.join(".svn");
        confinement.check(&own, &own, &["pristine"])?;
        let is_above =
            |project: &&PathBuf| self.root.starts_with(project) && self.root != **project;
        let Some(project) = self.permissions.project.as_ref().filter(is_above) else {
            return Ok(());
        };
        let item = |directory: &Path, name: &str| {
            let info =
                self.unconfined(directory, "info").args(["--no-newline", "--show-item", name]);
            info.text()
        };
        let url = item(&self.root, "url")?;
        let outer = project.ancestors().find_map(Subversion::open);
        let outer = outer.map(|outer| item(&outer.root, "repos-root-url")).transpose()?;
        let holds = |prefix: &String| below(prefix.trim_end_matches('/'), &url).is_some();
        let mut allowed =
            self.permissions.trusted.iter().chain(&outer).filter(|it| it.contains("://"));
        match allowed.any(holds) && !percent_decode_str(&url).decode_utf8_lossy().contains("/../") {
            true => Ok(()),
            false => Err(confinement.refusal(&own)),
        }
    }

    fn unconfined(&self, directory: &Path, name: &str) -> Program {
        // In another locale, `svn` fails on every name that the locale cannot spell.
        let svn = Program::new(SVN, directory, &self.stop).env("LC_ALL", "C.UTF-8");
        svn.args([name, "--non-interactive"])
    }

    fn command(&self, name: &str) -> Program {
        self.unconfined(&self.root, name).requiring(self.check())
    }

    /// The URL, the path in the repository, and whether it is a directory.
    fn info(&self, target: &str, at: &CommitId) -> Result<Option<(String, String, bool)>> {
        let xml = match self.command("info").args(["--xml", "-r", at.as_str(), "--", target]).text()
        {
            Err(Error::Failed { message, .. })
                if NOT_FOUND.iter().any(|it| message.contains(it)) =>
            {
                return Ok(None);
            }
            other => other?,
        };
        let document = parse(&xml)?;
        Ok(elements(document.root(), "entry").next().map(|entry| {
            let path = percent_decode_str(text(entry, "relative-url")).decode_utf8_lossy();
            let is_directory = entry.attribute("kind") == Some("dir");
            (text(entry, "url").into(), path.trim_start_matches("^/").into(), is_directory)
        }))
    }

    fn place(&self, path: &RepoPath, at: &CommitId) -> Result<Option<PeggedPath>> {
        let Some((top_url, top, _)) = self.info(".", at)? else { return Ok(None) };
        let url = format!("{top_url}/{}@{at}", utf8_percent_encode(path.as_str(), ESCAPED));
        Ok(self.info(&url, at)?.map(|(_, path, is_directory)| PeggedPath {
            url,
            path,
            top,
            is_directory,
        }))
    }

    fn file(&self, path: &RepoPath, at: &CommitId) -> Result<Option<PeggedPath>> {
        Ok(self.place(path, at)?.filter(|place| !place.is_directory))
    }

    /// Each entry is parsed as it arrives, so that a page of a long log does not wait for the rest.
    fn walk(&self, mut place: PeggedPath, range: &str, visit: Visitor) -> Result<()> {
        let log = self.command("log").args(["--xml", "--verbose", "-r", range, "--", &place.url]);
        let mut output = log.start()?;
        let mut xml = String::new();
        while let Some(line) = output.until(b'\n')? {
            if line.starts_with("<logentry") {
                xml.clear();
            }
            xml.extend([&line, "\n"]);
            if line.starts_with("</logentry>") {
                let commit = place.step_back(parse(&xml)?.root_element())?;
                // The rest of the repository may be other projects, with other readers.
                if visit(commit).is_break() || below(&place.top, &place.path).is_none() {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl PeggedPath {
    /// Reads a log entry, and moves to where this place was before it.
    fn step_back(&mut self, entry: Node) -> Result<Commit> {
        let id = CommitId::printed_by(SVN, entry.attribute("revision").unwrap_or_default())?;
        let (path_before, top_before) = (source(entry, &self.path), source(entry, &self.top));
        let old = |path: &str| below(&top_before, path).map(str::to_owned);
        let mut changes = Vec::new();
        for node in elements(entry, "path").filter(|node| node.attribute("kind") != Some("dir")) {
            let Some(path) = below(&self.top, absolute(node.text())) else { continue };
            let old_path = node.attribute("copyfrom-path").and_then(|it| old(absolute(Some(it))));
            let kind = match node.attribute("action") {
                _ if old_path.is_some() => ChangeKind::Copied,
                Some("A") => ChangeKind::Added,
                Some("D") => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            changes.push(Change { kind, path: path.to_owned(), old_path });
        }
        pair_renames(&mut changes);
        let here = below(&self.top, &self.path);
        changes.retain(|change| here.is_some_and(|here| below(here, &change.path).is_some()));
        if let Some(path) = here.filter(|_| !self.is_directory && path_before != self.path) {
            // A file also moves with a directory around it, and is then not listed itself.
            let old_path = old(&path_before).filter(|old| old != path);
            match changes.first_mut() {
                Some(change) => change.old_path = old_path,
                None if old(&path_before).is_none() => {
                    changes.push(Change {
                        kind: ChangeKind::Added,
                        path: path.to_owned(),
                        old_path,
                    });
                }
                None => {
                    let kind =
                        old_path.as_ref().map_or(ChangeKind::Modified, |_| ChangeKind::Renamed);
                    changes.push(Change { kind, path: path.to_owned(), old_path });
                }
            }
        }
        (self.path, self.top) = (path_before, top_before);
        let parent = number(&id).checked_sub(1).filter(|&parent| parent > 0);
        Ok(Commit {
            id,
            parents: parent.and_then(|it| CommitId::parse(&it.to_string())).into_iter().collect(),
            author: text(entry, "author").to_owned(),
            email: String::new(),
            date: text(entry, "date").parse().unwrap_or_default(),
            message: text(entry, "msg").trim_end().to_owned(),
            tags: Vec::new(),
            changes,
        })
    }
}

impl History for Subversion {
    fn system(&self) -> System {
        System::Subversion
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

    /// A commit updates only the files it changed, so the newest revision is looked for everywhere.
    fn head(&self) -> Result<Option<CommitId>> {
        let options = ["--recursive", "--show-item", "last-changed-revision"];
        let listing = self.command("info").args(options).text()?;
        let numbers =
            listing.lines().filter_map(|line| line.split(' ').next()?.parse::<u64>().ok());
        Ok(numbers.max().filter(|&it| it > 0).and_then(|it| CommitId::parse(&it.to_string())))
    }

    fn resolve(&self, revision: &str) -> Result<CommitId> {
        let id = match revision.strip_prefix('r').unwrap_or(revision).parse::<u32>() {
            Ok(number) => CommitId::parse(&number.to_string()),
            Err(_) if revision.eq_ignore_ascii_case("HEAD") => self.head()?,
            Err(_) => None,
        };
        match id {
            Some(id) if self.info(".", &id)?.is_some() => Ok(id),
            _ => Err(Error::UnknownRevision { revision: revision.to_owned() }),
        }
    }

    fn log(&self, path: &RepoPath, from: &CommitId, visit: Visitor) -> Result<()> {
        let place = self.place(path, from)?;
        place.map_or(Ok(()), |place| self.walk(place, &format!("{from}:1"), visit))
    }

    /// Subversion has no such log, so the lines are traced through each version of the file.
    fn log_lines(
        &self,
        path: &RepoPath,
        mut lines: RangeInclusive<u32>,
        from: &CommitId,
        visit: Visitor,
    ) -> Result<()> {
        let file = self.file(path, from)?.ok_or_else(|| path.missing_at(from))?;
        let text_at = |commit: &Commit| {
            let cat = self.command("cat").args(["--ignore-keywords", "-r", commit.id.as_str()]);
            let bytes = process::contents(cat.args(["--", &file.url]))?;
            Ok::<_, Error>(String::from_utf8_lossy(&bytes).into_owned())
        };
        let mut log = collect(|visit| self.log(path, from, visit))?.into_iter().peekable();
        let mut text = log.peek().map(text_at).transpose()?.unwrap_or_default();
        while let Some(commit) = log.next() {
            let before = log.peek().map(text_at).transpose()?.unwrap_or_default();
            let traced = diff::trace_back(&before, &text, lines);
            if traced.is_changed && visit(commit).is_break() {
                break;
            }
            let Some(earlier) = traced.lines else { break };
            (lines, text) = (earlier, before);
        }
        Ok(())
    }

    /// A commit's parent is here the one before it that changed the working copy.
    fn commits(&self, tip: &CommitId, known: &[CommitId], visit: Visitor) -> Result<()> {
        let newest = known.iter().max_by_key(|id| number(id));
        let first = newest.map_or(0, number) + 1;
        let top = self.place(&RepoPath::default(), tip)?.filter(|_| first <= number(tip));
        let Some(top) = top else { return Ok(()) };
        let commits = collect(|visit| self.walk(top, &format!("{tip}:{first}"), visit))?;
        let mut commits = commits.into_iter().peekable();
        while let Some(commit) = commits.next() {
            let parent = commits.peek().map(|next| &next.id).or(newest).cloned();
            if visit(Commit { parents: Vec::from_iter(parent), ..commit }).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn commit(&self, id: &CommitId) -> Result<Commit> {
        let mut found = None;
        if let Some(top) = self.place(&RepoPath::default(), id)? {
            self.walk(top, id.as_str(), &mut |commit| {
                found = Some(commit);
                ControlFlow::Break(())
            })?;
        }
        found.ok_or_else(|| Error::UnknownRevision { revision: id.to_string() })
    }

    fn blame(&self, path: &RepoPath, at: &CommitId) -> Result<Blame> {
        let file = self.file(path, at)?.ok_or_else(|| path.missing_at(at))?;
        let xml = self.command("blame").args(["--xml", "--force", "--", &file.url]).text()?;
        let document = parse(&xml)?;
        let ids = elements(document.root(), "commit")
            .filter_map(|commit| CommitId::parse(commit.attribute("revision")?));
        let log = collect(|visit| self.walk(file, &format!("{at}:1"), visit))?;
        // Lines from before the file was copied in belong to the commit that brought it.
        let oldest = log.last().map(|commit| &commit.id);
        let ids = ids.map(|id| oldest.filter(|it| number(&id) < number(it)).cloned().unwrap_or(id));
        Blame::from_log(SVN, path, &log, ids.zip(1..))
    }

    fn contents(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<u8>>> {
        let cat = |file: PeggedPath| process::contents(self.command("cat").args(["--", &file.url]));
        self.file(path, at)?.map(cat).transpose()
    }

    fn list(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<Child>>> {
        let Some(place) = self.place(path, at)?.filter(|place| place.is_directory) else {
            return Ok(None);
        };
        let xml = self.command("list").args(["--xml", "--", &place.url]).text()?;
        let document = parse(&xml)?;
        let child = |entry: Node| Child {
            name: text(entry, "name").to_owned(),
            is_directory: entry.attribute("kind") == Some("dir"),
        };
        Ok(Some(elements(document.root(), "entry").map(child).collect()))
    }
}

/// Where `path` was before a log entry: the innermost copy around it decides.
fn source(entry: Node, path: &str) -> String {
    let copies = elements(entry, "path").filter_map(|node| {
        Some((
            below(absolute(node.text()), path)?,
            absolute(Some(node.attribute("copyfrom-path")?)),
        ))
    });
    match copies.min_by_key(|(rest, _)| rest.len()) {
        Some((rest, from)) => format!("{from}/{rest}").trim_matches('/').to_owned(),
        None => path.to_owned(),
    }
}

fn absolute(path: Option<&str>) -> &str {
    path.unwrap_or_default().trim_start_matches('/')
}

fn number(id: &CommitId) -> u64 {
    id.as_str().parse().unwrap_or(0)
}

fn parse(xml: &str) -> Result<Document<'_>> {
    Document::parse(xml).map_err(|error| Error::output(SVN, error))
}

fn elements<'a, 'x>(node: Node<'a, 'x>, name: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |node| node.has_tag_name(name))
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    elements(node, name).next().and_then(|node| node.text()).unwrap_or_default()
}
