//! Turns OpenGrok's `configuration.xml` into a configuration of ours, and says what is lost.
//!
//! Invariant: no project becomes visible to more people than it was.

mod beans;
mod export;
mod patterns;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use beans::Bean;
pub use export::{Exported, export, read_exported};
pub use patterns::{globs, language};
use toml::{Table, Value};

use crate::values::{self, NamePattern};
use crate::{Digest, Error};

/// Settings that tune what this program does not have, or record what it finds out by itself.
const WITHOUT_EFFECT: &[&str] = &[
    "annotationCacheEnabled",
    "apiTimeout",
    "cachePages",
    "cmds",
    "compressXref",
    "connectTimeout",
    "ctags",
    "ctagsLanguages",
    "ctagsTimeout",
    "ctagsWatcherThreads",
    "fetchHistoryWhenNotInCache",
    "generateHtml",
    "handleHistoryOfRenamedFiles",
    "handleRenamedFiles",
    "historyBasedReindex",
    "historyCache",
    "historyCacheEnabled",
    "historyCacheTime",
    "historyFileParallelism",
    "historyParallelism",
    "indexed",
    "luceneLocking",
    "mergeCommitsEnabled",
    "name",
    "navigateWindowEnabled",
    "nestingMaximum",
    "optimizeDatabase",
    "path",
    "printProgress",
    "projectsEnabled",
    "quickContextScan",
    "ramBufferSize",
    "remoteScmSupported",
    "repositories",
    "scanningDepth",
    "tagsEnabled",
    "verbose",
    "webappCtags",
    "allowLeadingWildcard",
];

/// Settings that are read by name below.
const CARRIED: &[&str] = &[
    "authenticationTokens",
    "bugPage",
    "bugPattern",
    "dataRoot",
    "groups",
    "historyEnabled",
    "ignoredNames",
    "includedNames",
    "indexingParallelism",
    "pluginStack",
    "projects",
    "reviewPage",
    "reviewPattern",
    "sourceRoot",
    "pluginDirectory",
];

pub struct Import {
    /// In TOML.
    pub text: String,
    /// What could not be carried over, a sentence each.
    pub losses: Vec<String>,
}

/// Where an index goes that is to be in OpenGrok's data root, whose own files must stay.
pub fn index_in(data_root: &Path) -> PathBuf {
    data_root.join("symtrail")
}

const PLUGINS_CANNOT_RUN: &str = "authorization plugins cannot run here, so every project is \
                                  hidden until you write [access] rules";

/// With no plugin directory in its configuration, OpenGrok loads the plugins that lie beside its
/// data root. Returns why the site must stay closed, unless it is certain that there are none.
pub fn default_plugins(data_root: &Path) -> Option<String> {
    let real = data_root.canonicalize().ok();
    let parents = [Some(data_root), real.as_deref()].into_iter().flatten().filter_map(Path::parent);
    let reason = |parent: &Path| {
        let parent = Path::new(".").join(parent);
        let directory = parent.join("plugins");
        let shown = directory.display();
        match directory.read_dir().map(|mut entries| entries.next().is_some()) {
            Ok(false) => None,
            Ok(true) => Some(format!("OpenGrok loads what is in {shown}; {PLUGINS_CANNOT_RUN}")),
            Err(error) if error.kind() == ErrorKind::NotFound && parent.is_dir() => None,
            Err(_) => Some(format!(
                "this machine cannot tell whether OpenGrok has authorization plugins in {shown}, so \
                 every project is hidden; if it has none, set access.other_projects to \"everyone\""
            )),
        }
    };
    parents.into_iter().find_map(reason)
}

pub fn import(path: &Path) -> Result<Import, Error> {
    let xml = crate::read_text(path).map_err(Error::Unreadable)?;
    let wrong = |line: u32, problem: String| Error::Wrong {
        path: path.to_owned(),
        line: line as usize,
        key: String::new(),
        problem,
    };
    // XML allows nothing before its declaration.
    let skipped = xml[..xml.len() - xml.trim_start().len()].matches('\n').count() as u32;
    let document = roxmltree::Document::parse(xml.trim_start())
        .map_err(|error| wrong(skipped + error.pos().row, format!("it is not XML: {error}")))?;
    let root = document.root_element().first_element_child().map(Bean::of);
    let root = root.filter(|root| root.class().ends_with(".configuration.Configuration"));
    let root = root.ok_or_else(|| wrong(1, "it is not a configuration of OpenGrok".into()))?;
    if root.get(export::INDEX).is_some() {
        return Err(wrong(
            1,
            "symtrail wrote it, and it lacks the access rules; copy the TOML file".into(),
        ));
    }
    let mut importer = Importer { root, skipped, losses: Vec::new() };
    let text = toml::to_string(&importer.all()).expect("a table is plain data");
    Ok(Import { text, losses: importer.losses })
}

struct Importer<'a> {
    root: Bean<'a>,
    /// How many blank lines come before the XML.
    skipped: u32,
    losses: Vec<String>,
}

/// Leaves out what is absent or empty.
fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Table {
    let is_empty = |value: &Value| {
        value.as_array().is_some_and(Vec::is_empty) || value.as_table().is_some_and(Table::is_empty)
    };
    let given = entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    given.filter(|(_, value)| !is_empty(value)).collect()
}

impl<'a> Importer<'a> {
    fn report_loss(&mut self, at: Bean, what: String) {
        self.losses.push(format!("line {}: {what}", self.skipped + at.line()));
    }

    fn report_unknown(&mut self, bean: Bean, carried: &[&str], owner: &str) {
        for (name, value) in bean.properties() {
            if !carried.contains(&name) && !WITHOUT_EFFECT.contains(&name) {
                self.report_loss(value, format!("{name}{owner} has no counterpart"));
            }
        }
        for (name, call) in bean.calls().filter(|(name, _)| *name != "addGroup") {
            self.report_loss(call, format!("the call of {name}{owner} has no counterpart"));
        }
    }

    fn all(&mut self) -> Table {
        let root = self.root;
        self.report_unknown(root, CARRIED, "");
        let source_root = root.text_of("sourceRoot");
        let index = root.text_of("dataRoot").map(|data| index_in(Path::new(data)));
        let threads = root.text_of("indexingParallelism").and_then(|it| it.parse::<u16>().ok());
        let has_projects = root.text_of("projectsEnabled") == Some("true")
            || root.get("projects").is_some_and(|projects| projects.members().next().is_some());
        let defaults = self.settings(root, None);
        let projects = match source_root.map(Path::new) {
            Some(source) if !has_projects => {
                let name = source.file_name().and_then(|name| name.to_str()).unwrap_or("source");
                let mut own = table([("source", source_root.map(Into::into))]);
                own.extend(self.differing(root, source, &defaults));
                table([(name, Some(own.into()))])
            }
            source => self.projects(source, &defaults),
        };
        table([
            ("index", index.map(|index| index.display().to_string().into())),
            ("source_root", source_root.filter(|_| has_projects).map(Into::into)),
            ("threads", threads.filter(|count| *count > 0).map(|count| i64::from(count).into())),
            ("defaults", Some(defaults.into())),
            ("projects", Some(projects.into())),
            ("groups", Some(self.groups().into())),
            ("links", Some(self.links().into())),
            ("access", Some(self.access().into())),
            ("tokens", Some(self.tokens().into())),
        ])
    }

    fn settings(&self, bean: Bean, source: Option<&Path>) -> Table {
        let patterns = |path: &[&str]| {
            let filter = path.iter().try_fold(self.root, |bean, name| bean.get(name));
            let items = filter.and_then(|filter| filter.get("items")).map(Bean::texts);
            items.unwrap_or_default().into_iter().flat_map(|pattern| globs(pattern, source))
        };
        let ignored = patterns(&["ignoredNames"])
            .chain(patterns(&["ignoredNames", "ignoredDirs"]))
            .chain(patterns(&["ignoredNames", "ignoredFiles"]));
        let history = bean.text_of("historyEnabled").map(|enabled| (enabled == "true").into());
        table([
            ("history", history),
            ("ignore", Some(Vec::from_iter(BTreeSet::from_iter(ignored)).into())),
            ("include", Some(Vec::from_iter(patterns(&["includedNames"])).into())),
        ])
    }

    fn differing(&self, bean: Bean, source: &Path, defaults: &Table) -> Table {
        let settings = self.settings(bean, Some(source)).into_iter();
        settings.filter(|(key, value)| defaults.get(key) != Some(value)).collect()
    }

    /// Only those that differ from the defaults, since the source root brings the others.
    fn projects(&mut self, source_root: Option<&Path>, defaults: &Table) -> Table {
        let mut projects = Table::new();
        for (key, project) in self.root.get("projects").into_iter().flat_map(Bean::members) {
            let Some(name) = project.text_of("name").or(key) else { continue };
            let Some(root) = source_root else {
                self.report_loss(
                    project,
                    format!("the project {name} has no sourceRoot to be found in"),
                );
                continue;
            };
            self.report_unknown(
                project,
                &["historyEnabled", "groups"],
                &format!(" of the project {name}"),
            );
            let path = project.text_of("path").unwrap_or(name).trim_matches('/');
            let source = root.join(path);
            let mut own =
                table([("source", (path != name).then(|| source.display().to_string().into()))]);
            own.extend(self.differing(project, &source, defaults));
            projects.extend(table([(name, Some(own.into()))]));
        }
        projects
    }

    fn groups(&mut self) -> Table {
        let members =
            |bean: Option<Bean<'a>>| bean.into_iter().flat_map(Bean::members).map(|it| it.1);
        let listed = members(self.root.get("groups")).chain(self.root.added_groups());
        let mut waiting: Vec<_> = listed.map(|group| (group, None)).collect();
        let mut groups = Table::new();
        while let Some((group, around)) = waiting.pop() {
            let Some(name) = group.text_of("name") else { continue };
            let parent = around.or_else(|| group.get("parent")?.text_of("name"));
            if !groups.contains_key(name) {
                let inner = members(group.get("subgroups")).chain(group.added_groups());
                waiting.extend(inner.map(|inner| (inner, Some(name))));
                let mut pattern = group.text_of("pattern");
                if let Some(Err(error)) = pattern.map(|it| NamePattern::try_from(it.to_owned())) {
                    self.report_loss(
                        group,
                        format!("the pattern of the group {name} is left out: {error}"),
                    );
                    pattern = None;
                }
                groups.insert(name.into(), table([("pattern", pattern.map(Into::into))]).into());
            }
            if let (Some(Value::Table(own)), Some(parent)) = (groups.get_mut(name), parent) {
                own.insert("parent".into(), parent.into());
            }
        }
        groups
    }

    fn links(&mut self) -> Vec<Table> {
        let mut links = Vec::new();
        for (kind, usual) in
            [("bug", r"\b([12456789][0-9]{6})\b"), ("review", r"\b(\d{4}/\d{3})\b")]
        {
            let Some(page) = self.root.get(&format!("{kind}Page")) else { continue };
            let Some(url) = page.text() else { continue };
            let pattern = self.root.text_of(&format!("{kind}Pattern")).unwrap_or(usual);
            let link = crate::Link {
                pattern: pattern.into(),
                url: format!("{}$1", url.replace('$', "$$")),
            };
            if link.check(&<_>::default()).is_ok() {
                links.push(table([
                    ("pattern", Some(link.pattern.into())),
                    ("url", Some(link.url.into())),
                ]));
            } else {
                let cause =
                    values::regex(pattern).err().unwrap_or("it is not a web address".into());
                self.report_loss(
                    page,
                    format!("{kind}Page and {kind}Pattern are left out: {cause}"),
                );
            }
        }
        links
    }

    /// Plugins are Java, and all those in the plugin directory are loaded, listed or not.
    fn access(&mut self) -> Table {
        let stack = self.root.get("pluginStack");
        let stacks = stack.into_iter().chain(stack.and_then(|stack| stack.get("stack")));
        let listed = stacks.into_iter().find(|stack| stack.members().next().is_some());
        let directory = self.root.get("pluginDirectory").filter(|it| it.text().is_some());
        let named = listed.or(directory).map(|bean| (bean, PLUGINS_CANNOT_RUN.to_owned()));
        let plugins = named.or_else(|| {
            let data_root = self.root.get("dataRoot")?;
            Some((data_root, default_plugins(Path::new(data_root.text()?))?))
        });
        let Some((bean, reason)) = plugins else { return Table::new() };
        self.report_loss(bean, reason);
        table([("other_projects", Some("nobody".into()))])
    }

    fn tokens(&self) -> Table {
        let tokens = self.root.get("authenticationTokens").map(Bean::texts).unwrap_or_default();
        let entry = |(number, token): (usize, &str)| {
            let hash = Digest::of(token).to_string();
            let own = table([("sha256", Some(hash.into())), ("admin", Some(true.into()))]);
            (format!("opengrok-{}", number + 1), own.into())
        };
        BTreeSet::from_iter(tokens).into_iter().enumerate().map(entry).collect()
    }
}
