//! A `[forges.NAME]` table: an organisation whose repositories all become projects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use symtrail_engine::PathGlobs;
use ureq::Agent;

use crate::error::{Checked, Key};
use crate::projects::ForgeOrigin;
use crate::values::{self, Interval};
use crate::{Credential, Project};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    #[serde(alias = "forgejo")]
    Gitea,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forge {
    pub kind: ForgeKind,
    /// The address of the site, without a final slash.
    #[serde(default)]
    pub url: String,
    /// On GitLab, the full path of a group.
    #[serde(alias = "organisation")]
    pub organization: String,
    token_file: Option<PathBuf>,
    #[serde(skip)]
    pub token: Option<Credential>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    /// `include` and `exclude`, compiled.
    #[serde(skip)]
    globs: [PathGlobs; 2],
    #[serde(default)]
    pub forks: bool,
    #[serde(default)]
    pub archived: bool,
    #[serde(default)]
    prefix: String,
    list_interval: Option<Interval>,
    ca_file: Option<PathBuf>,
    /// The settings of each of its projects.
    #[serde(default)]
    defaults: Project,
    #[serde(skip, default = "Agent::new_with_defaults")]
    pub agent: Agent,
}

impl Forge {
    const DEFAULT_INTERVAL: Duration = Duration::from_secs(600);
    /// GitLab can take most of a minute for one page of a large group.
    const TIMEOUT: Duration = Duration::from_secs(60);

    pub(crate) fn validate(&mut self, key: &Key, directory: &Path) -> Checked {
        let written = match (self.url.as_str(), self.kind) {
            ("", ForgeKind::GitHub) => "https://github.com",
            ("", ForgeKind::GitLab) => "https://gitlab.com",
            ("", ForgeKind::Gitea) => {
                return key.ensure(false, "it needs the url of the Gitea site");
            }
            (written, _) => written,
        };
        let url = key.at("url").check(values::web_url(written))?;
        self.url = url.as_str().trim_end_matches('/').to_owned();
        let is_name = Forge::is_path(&self.organization)
            && (self.kind == ForgeKind::GitLab || !self.organization.contains('/'));
        key.at("organization")
            .ensure(is_name, "it is the name as it stands in the forge's URLs")?;
        let is_prefix = !self.prefix.contains(|c: char| c == '/' || c == '\\' || c.is_control());
        key.at("prefix").ensure(is_prefix, "the name of a project has no slash")?;
        let token = self.token_file.as_ref().map(|path| Credential::read(&directory.join(path)));
        self.token = key.at("token_file").check(token.transpose())?;
        let compile = |name, globs: &[String]| {
            key.at(name).check(PathGlobs::new(globs.iter().map(|glob| glob.to_lowercase())))
        };
        self.globs = [compile("include", &self.include)?, compile("exclude", &self.exclude)?];
        self.ca_file = self.ca_file.as_ref().map(|path| directory.join(path));
        let agent =
            symtrail_client::http::agent(&self.url, self.ca_file.as_deref(), Some(Forge::TIMEOUT));
        self.agent = key.at("ca_file").check(agent)?;
        let key = key.at("defaults");
        key.at("source").ensure(self.defaults.source.is_none(), "the forge gives the sources")?;
        self.defaults.validate(&key, directory)
    }

    /// Whether a text is made of names that forges allow, and so is safe as a part of a URL.
    pub fn is_path(text: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
        text.split('/').all(|name| !matches!(name, "" | "." | "..") && name.chars().all(is_plain))
    }

    /// `None` means that it is listed only at the start, on a reload and on a webhook.
    pub fn list_interval(&self) -> Option<Duration> {
        self.list_interval.map_or(Some(Forge::DEFAULT_INTERVAL), |Interval(interval)| interval)
    }

    /// Whether the patterns admit a repository. Here and below, `path` is below the organisation.
    pub fn admits(&self, path: &str) -> bool {
        let ([include, exclude], path) = (&self.globs, path.to_lowercase());
        include.admits(&path) && exclude.fitting(&path).is_none()
    }

    pub fn project_name(&self, path: &str) -> String {
        format!("{}{}", self.prefix, path.replace('/', "-"))
    }

    /// It is built here, and not taken from the listing, so that the token goes to no other host.
    pub fn clone_url(&self, path: &str) -> String {
        format!("{}/{}/{path}.git", self.url, self.organization)
    }

    /// The inverse of [`Forge::clone_url`].
    pub fn path_in<'a>(&self, clone_url: &'a str) -> Option<&'a str> {
        clone_url
            .strip_prefix(&format!("{}/{}/", self.url, self.organization))?
            .strip_suffix(".git")
    }

    /// The table that a repository would have if it were written out. `name` is the forge's.
    pub fn project(&self, name: &str, path: &str, is_private: bool) -> Project {
        let mut project = self.defaults.clone();
        project.source = Some(self.clone_url(path));
        project.forge = Some(ForgeOrigin {
            name: name.to_owned(),
            is_private,
            git_user: if self.kind == ForgeKind::GitHub { "x-access-token" } else { "oauth2" },
            token: self.token.clone(),
            ca_file: self.ca_file.clone(),
        });
        project
    }
}
