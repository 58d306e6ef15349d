//! Who the users are, and which projects each may see.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Checked, Key};
use crate::values::Network;
use crate::{Digest, Forge, Groups, Secret};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    pub user_header: Option<String>,
    pub groups_header: Option<String>,
    trusted_proxies: Option<Vec<Network>>,
    proxy_secret_file: Option<PathBuf>,
    #[serde(skip)]
    pub proxy_secret: Option<Secret>,
    /// Who sees the projects that no rule covers.
    other_projects: Option<Others>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Others {
    Everyone,
    Users,
    Nobody,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub projects: Vec<String>,
    /// Groups of projects.
    groups: Vec<String>,
    /// Forges, all of whose projects it covers.
    forges: Vec<String>,
    /// Narrows `forges` to their private repositories, or to their public ones.
    private: Option<bool>,
    /// `*` is every user who has a name.
    users: Vec<String>,
    user_groups: Vec<String>,
    /// Whether it admits those who have no name too.
    everyone: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub sha256: Digest,
    /// Without it, the token's own name.
    pub user: Option<String>,
    #[serde(default)]
    pub user_groups: Vec<String>,
    #[serde(default)]
    pub admin: bool,
}

/// The default is an anonymous user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct User {
    pub name: Option<String>,
    pub groups: Vec<String>,
    /// An administrator sees every project.
    pub is_admin: bool,
}

/// What a forge says of a project. The default is a project that comes from no forge.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub forge: Option<String>,
    pub is_private: bool,
}

/// Those who may see one project.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    everyone: bool,
    users: Vec<String>,
    groups: Vec<String>,
}

impl Audience {
    pub fn admits(&self, user: &User) -> bool {
        let is_named = |name: &String| self.users.iter().any(|it| it == "*" || it == name);
        let is_member = || user.groups.iter().any(|group| self.groups.contains(group));
        self.everyone
            || user.is_admin
            || user.name.as_ref().is_some_and(|it| is_named(it) || is_member())
    }
}

impl Access {
    /// Once there is a rule, a project that was forgotten or misspelled is hidden.
    fn others(&self) -> Others {
        let default = if self.rules.is_empty() { Others::Everyone } else { Others::Nobody };
        self.other_projects.unwrap_or(default)
    }

    /// Whether everyone sees everything.
    pub fn is_open(&self) -> bool {
        self.rules.is_empty() && self.others() == Others::Everyone
    }

    /// Whether nothing is said of who sees what, as in a file that was cut short.
    pub fn is_unstated(&self) -> bool {
        self.rules.is_empty() && self.other_projects.is_none()
    }

    pub fn audience(&self, project: &str, provenance: &Provenance, groups: &Groups) -> Audience {
        let around: Vec<&String> = groups.containing(project).collect();
        let covers = |rule: &&Rule| {
            rule.projects.iter().any(|name| name == project)
                || provenance.forge.as_ref().is_some_and(|forge| rule.forges.contains(forge))
                    && rule.private.is_none_or(|private| private == provenance.is_private)
                || rule.groups.iter().any(|group| around.contains(&group))
        };
        let rules: Vec<&Rule> = self.rules.iter().filter(covers).collect();
        let others = (rules.is_empty() && !provenance.is_private).then(|| self.others());
        let all_users = (others == Some(Others::Users)).then(|| "*".to_owned());
        Audience {
            everyone: others == Some(Others::Everyone) || rules.iter().any(|rule| rule.everyone),
            users: rules.iter().flat_map(|rule| &rule.users).cloned().chain(all_users).collect(),
            groups: rules.iter().flat_map(|rule| &rule.user_groups).cloned().collect(),
        }
    }

    /// Whether a proxy at an address may say who the user is.
    pub fn trusts(&self, peer: IpAddr) -> bool {
        let peer = peer.to_canonical();
        match &self.trusted_proxies {
            Some(networks) => networks.iter().any(|Network(network)| network.contains(&peer)),
            None => peer.is_loopback(),
        }
    }

    pub(crate) fn validate(
        &mut self,
        key: &Key,
        directory: &Path,
        groups: &Groups,
        forges: &BTreeMap<String, Forge>,
    ) -> Checked {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let is_name = |header: &String| !header.is_empty() && header.chars().all(is_plain);
        let headers = [("user_header", &self.user_header), ("groups_header", &self.groups_header)];
        for (name, header) in headers {
            key.at(name).ensure(header.iter().all(is_name), "it is the name of an HTTP header")?;
        }
        let has_user = self.groups_header.is_none() || self.user_header.is_some();
        key.at("groups_header").ensure(has_user, "it needs user_header too")?;
        let secret = self.proxy_secret_file.as_ref().map(|it| Secret::read(&directory.join(it)));
        self.proxy_secret = key.at("proxy_secret_file").check(secret.transpose())?;
        for (number, rule) in self.rules.iter().enumerate() {
            let key = key.at("rules").at(number);
            let covers_some =
                [&rule.projects, &rule.groups, &rule.forges].iter().any(|it| !it.is_empty());
            key.ensure(covers_some, "a rule needs projects or groups, or forges")?;
            let has_forges = rule.private.is_none() || !rule.forges.is_empty();
            key.at("private").ensure(has_forges, "it narrows forges, and the rule names none")?;
            for (number, name) in rule.forges.iter().enumerate() {
                let problem = format!("there is no table [forges.{name}]");
                key.at("forges").at(number).ensure(forges.contains_key(name), problem)?;
            }
            let is_exact = !rule.projects.iter().any(|name| name.contains('*'));
            let problem = "these are exact names; use a group with a pattern, or other_projects";
            key.at("projects").ensure(is_exact, problem)?;
            for (number, name) in rule.groups.iter().enumerate() {
                let problem =
                    format!("there is no group of projects {name:?}; for users, write user_groups");
                key.at("groups").at(number).ensure(groups.has(name), problem)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn check_tokens(tokens: &BTreeMap<String, Token>, key: &Key) -> Checked {
    for (number, (name, token)) in tokens.iter().enumerate() {
        let key = key.at(name).at("sha256");
        key.ensure(token.sha256 != Digest::of(""), "it is the hash of an empty token")?;
        if let Some((twin, _)) = tokens.iter().take(number).find(|it| it.1.sha256 == token.sha256) {
            return key.ensure(false, format!("the token {twin} has the same hash"));
        }
    }
    Ok(())
}
