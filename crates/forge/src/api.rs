//! What differs among the forges: the address of the listing, the headers, and the fields.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use symtrail_config::{Forge, ForgeKind};

use crate::{Error, Repository};

/// The address of the listing, and the query of its first page.
///
/// Where the forge can, it sorts the oldest first, so that a new repository shifts no page.
pub fn listing(forge: &Forge) -> (String, &'static str) {
    let Forge { url, organization, .. } = forge;
    match forge.kind {
        ForgeKind::GitHub => {
            // GitHub's own hosts have the API under a name of its own, and Enterprise Server a path.
            let api = match url.strip_prefix("https://") {
                Some(host) if host == "github.com" || host.ends_with(".ghe.com") => {
                    format!("https://api.{host}")
                }
                _ => format!("{url}/api/v3"),
            };
            let query = "type=all&sort=created&direction=asc&per_page=100";
            (format!("{api}/orgs/{organization}/repos"), query)
        }
        ForgeKind::GitLab => (
            format!("{url}/api/v4/groups/{}/projects", organization.replace('/', "%2F")),
            "include_subgroups=true&with_shared=false&order_by=id&sort=asc&per_page=100",
        ),
        ForgeKind::Gitea => (format!("{url}/api/v1/orgs/{organization}/repos"), "limit=50&page=1"),
    }
}

pub fn headers(forge: &Forge) -> Vec<(&'static str, String)> {
    let mut headers = match forge.kind {
        ForgeKind::GitHub => vec![
            ("accept", "application/vnd.github+json".into()),
            ("x-github-api-version", "2022-11-28".into()),
        ],
        _ => vec![("accept", "application/json".into())],
    };
    let scheme = if forge.kind == ForgeKind::Gitea { "token" } else { "Bearer" };
    headers.extend(
        forge.token.iter().map(|it| ("authorization", format!("{scheme} {}", it.expose()))),
    );
    headers
}

/// A repository of GitHub, or of Gitea, which has the same fields and a few more.
#[derive(Deserialize)]
struct Repo {
    name: String,
    private: bool,
    #[serde(default)]
    fork: bool,
    #[serde(default)]
    archived: bool,
    /// GitHub's: `public`, `internal` or `private`.
    visibility: Option<String>,
    #[serde(default)]
    internal: bool,
    #[serde(default)]
    empty: bool,
    owner: Option<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    /// On Gitea, no repository is more public than its organisation.
    visibility: Option<String>,
}

#[derive(Deserialize)]
struct GitLabProject {
    path_with_namespace: String,
    visibility: Option<String>,
    /// `enabled`, `private` or `disabled`. A public project can keep its code to its members.
    repository_access_level: Option<String>,
    forked_from_project: Option<IgnoredAny>,
    #[serde(default)]
    archived: bool,
    #[serde(default)]
    empty_repo: bool,
}

pub fn repositories(forge: &Forge, page: &[u8]) -> Result<Vec<Repository>, Error> {
    let found: Vec<Repository> = match forge.kind {
        ForgeKind::GitLab => {
            let projects = parse::<GitLabProject>(page)?.into_iter();
            projects
                .map(|project| project.into_repository(&forge.organization))
                .collect::<Result<_, _>>()?
        }
        _ => parse::<Repo>(page)?.into_iter().map(Repo::into_repository).collect(),
    };
    match found.iter().find(|repository| !Forge::is_path(&repository.path)) {
        Some(odd) => {
            Err(Error::Malformed(format!("{:?} is not the name of a repository", odd.path)))
        }
        None => Ok(found),
    }
}

fn parse<T: DeserializeOwned>(page: &[u8]) -> Result<Vec<T>, Error> {
    serde_json::from_slice(page).map_err(|error| Error::Malformed(error.to_string()))
}

impl Repo {
    fn into_repository(self) -> Repository {
        let visibilities = [self.visibility, self.owner.and_then(|owner| owner.visibility)];
        let is_limited = visibilities.iter().flatten().any(|visibility| visibility != "public");
        Repository {
            path: self.name,
            is_private: self.private || self.internal || is_limited,
            is_fork: self.fork,
            is_archived: self.archived,
            is_empty: self.empty,
        }
    }
}

impl GitLabProject {
    fn into_repository(self, group: &str) -> Result<Repository, Error> {
        let (full, prefix) = (&self.path_with_namespace, format!("{group}/"));
        let parts = full.split_at_checked(prefix.len());
        let Some((_, path)) = parts.filter(|(start, _)| start.eq_ignore_ascii_case(&prefix)) else {
            return Err(Error::Malformed(format!("{full:?} is not in the group {group}")));
        };
        let access = self.repository_access_level.as_deref().unwrap_or("enabled");
        Ok(Repository {
            path: path.to_owned(),
            is_private: self.visibility.as_deref() != Some("public") || access != "enabled",
            is_fork: self.forked_from_project.is_some(),
            is_archived: self.archived,
            is_empty: self.empty_repo || access == "disabled",
        })
    }
}
