//! Reads the configuration file, and converts OpenGrok's configuration.
//!
//! Invariant: a [`Config`] has been checked in full, so one that is wrong never comes into force.
//! Each error names its key and line. `docs/configuration.md` describes the keys.

mod access;
mod error;
mod forges;
mod groups;
mod login;
pub mod opengrok;
mod projects;
mod secret;
mod site;
mod tls;
mod values;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

pub use access::{Access, Audience, Provenance, Rule, Token, User};
pub use error::Error;
use error::{Checked, Key};
pub use forges::{Forge, ForgeKind};
pub use groups::{Group, Groups};
pub use login::Login;
pub use projects::Project;
pub use secret::{Credential, Digest, Secret, new_token};
use serde::Deserialize;
pub use site::{Banner, Level, Limits, Link, LogFormat, Server, base_path};
pub use values::parse_duration;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// None for the defaults, which hold where there is no file.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    pub index: Option<String>,
    pub source_root: Option<PathBuf>,
    pub threads: Option<NonZeroU16>,
    cache_size: Option<values::Size>,
    pub server: Server,
    pub limits: Limits,
    pub banners: Vec<Banner>,
    pub links: Vec<Link>,
    pub defaults: Project,
    pub projects: BTreeMap<String, Project>,
    pub forges: BTreeMap<String, Forge>,
    pub groups: Groups,
    pub login: Option<Login>,
    pub access: Access,
    pub tokens: BTreeMap<String, Token>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Config, Error> {
        Config::parse(&read_text(path).map_err(Error::Unreadable)?, path)
    }

    /// Relative paths in the text start at the directory of `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Config, Error> {
        let mut config: Config =
            toml::from_str(text).map_err(|error| Error::of_toml(path, text, &error))?;
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let directory = absolute.parent().unwrap_or(Path::new(""));
        config.validate(directory).map_err(|problem| problem.locate(path, text))?;
        Ok(Config { path: Some(path.to_owned()), ..config })
    }

    /// Checks what types cannot, makes paths absolute, and reads the files that are named.
    fn validate(&mut self, directory: &Path) -> Checked {
        let top = Key::default();
        if let Some(index) = self.index.as_mut().filter(|index| !index.contains("://")) {
            *index = directory.join(&index).display().to_string();
        }
        self.source_root = self.source_root.as_ref().map(|root| directory.join(root));
        self.server.validate(&top.at("server"), directory)?;
        self.limits.check(&top.at("limits"))?;
        for (number, link) in self.links.iter().enumerate() {
            link.check(&top.at("links").at(number))?;
        }
        let key = top.at("defaults");
        key.at("source").ensure(self.defaults.source.is_none(), "only a project has a source")?;
        self.defaults.validate(&key, directory)?;
        for (name, project) in &mut self.projects {
            let key = top.at("projects").at(name);
            key.check(
                symtrail_engine::index::Source::expected(name, "", <_>::default()).check_name(),
            )?;
            let in_root = self.source_root.as_ref().map(|it| it.join(name).display().to_string());
            project.source = project.source.take().or(in_root);
            key.ensure(project.source.is_some(), "it needs a source, as there is no source_root")?;
            project.validate(&key, directory)?;
        }
        for (name, forge) in &mut self.forges {
            forge.validate(&top.at("forges").at(name), directory)?;
        }
        if let Some(login) = &mut self.login {
            let problem = "it needs server.url, to which the provider sends users back";
            top.at("login").ensure(self.server.url.is_some(), problem)?;
            login.validate(&top.at("login"), directory)?;
        }
        self.groups.check(&top.at("groups"))?;
        self.access.validate(&top.at("access"), directory, &self.groups, &self.forges)?;
        access::check_tokens(&self.tokens, &top.at("tokens"))
    }

    /// Returns how many bytes all caches may take together, if the file says so.
    pub fn cache_bytes(&self) -> Option<u64> {
        self.cache_size.map(|size| size.0)
    }

    pub fn names_sources(&self) -> bool {
        self.source_root.is_some() || !self.projects.is_empty() || !self.forges.is_empty()
    }

    /// The table of a project, with the defaults for what it leaves out.
    pub fn project(&self, name: &str) -> Project {
        self.projects.get(name).cloned().unwrap_or_default().or(&self.defaults)
    }

    /// Lists the names of projects in rules, groups and banners that do not exist.
    pub fn warnings(&self, exists: impl Fn(&str) -> bool) -> Vec<String> {
        let in_rules = self.access.rules.iter().map(|it| ("an access rule".into(), &it.projects));
        let in_groups =
            self.groups.iter().map(|(name, it)| (format!("the group {name}"), &it.projects));
        let in_banners = self.banners.iter().map(|it| ("a banner".into(), &it.projects));
        let mut warnings = Vec::new();
        for (place, names) in in_rules.chain(in_groups).chain(in_banners) {
            let is_known =
                |name: &str| exists(name) || place == "a banner" && self.groups.has(name);
            let unknown = names.iter().filter(|name| !is_known(name));
            warnings
                .extend(unknown.map(|name| format!("{place} names {name:?}, which is no project")));
        }
        warnings
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    let bytes =
        std::fs::read(path).map_err(|it| format!("cannot read {}: {it}", path.display()))?;
    Ok(symtrail_facts::text::decode(&bytes).into_owned())
}
