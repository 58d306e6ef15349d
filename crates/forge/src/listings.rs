//! Keeps the latest listing of each forge, and adds its repositories to a configuration.
//!
//! No listing is stored. Until a forge has answered, the projects that the index has from it stand
//! in for its listing, so a server that starts during an outage loses nothing.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use symtrail_config::{Config, Forge};
use symtrail_engine::ProjectSettings;
use symtrail_store::Catalogue;

use crate::{Error, Repository, paging};

/// A burst of webhooks causes one listing in this time, and so cannot use up a rate limit.
const MIN_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

/// By the address of the organisation and the name of its table.
#[derive(Default)]
pub struct Listings(Mutex<BTreeMap<(String, String), Listing>>);

#[derive(Default)]
struct Listing {
    /// `None` until one listing has been complete.
    repositories: Option<BTreeMap<String, Repository>>,
    /// Why the last attempt failed, if it did.
    error: Option<String>,
    /// When the last attempt ended, and how long the forge must then be left alone.
    attempt: Option<(Instant, Duration)>,
    is_requested: bool,
}

pub struct Expansion {
    /// With a table for each repository.
    pub config: Config,
    /// The indexed projects that the latest listing, if it was complete, no longer has.
    pub removed: Vec<String>,
    /// The listings that failed, and the repositories whose names are taken.
    pub problems: Vec<String>,
}

/// A project of the index.
struct Indexed<'a> {
    source: &'a str,
    forge: Option<String>,
    is_private: bool,
}

fn indexed(catalogue: &Catalogue) -> BTreeMap<&str, Indexed<'_>> {
    let projects = catalogue.projects.iter().map(|(name, project)| {
        let ProjectSettings { forge, private, .. } =
            ProjectSettings::of(project).unwrap_or_default();
        (name.as_str(), Indexed { source: &project.source, forge, is_private: private })
    });
    projects.collect()
}

fn key(name: &str, forge: &Forge) -> (String, String) {
    (forge.clone_url(""), name.to_owned())
}

/// The path and the privacy of each repository that the index has from a forge.
fn known<'a>(
    indexed: &BTreeMap<&str, Indexed<'a>>,
    name: &str,
    forge: &Forge,
) -> Vec<(&'a str, bool)> {
    let own = indexed.values().filter(|project| project.forge.as_deref() == Some(name));
    own.filter_map(|project| Some((forge.path_in(project.source)?, project.is_private))).collect()
}

impl Listing {
    fn is_due(&self, forge: &Forge) -> bool {
        let Some((ended, pause)) = self.attempt else { return true };
        let retry = self.error.as_ref().map(|_| RETRY_INTERVAL);
        let interval = forge.list_interval().into_iter().chain(retry).min();
        let interval = if self.is_requested {
            Some(MIN_INTERVAL.min(interval.unwrap_or(MIN_INTERVAL)))
        } else {
            interval
        };
        interval.is_some_and(|interval| ended.elapsed() >= interval.max(pause))
    }
}

impl Listings {
    /// Makes every forge due, as soon as its rate limit allows.
    pub fn request(&self) {
        self.0.lock().values_mut().for_each(|listing| listing.is_requested = true);
    }

    /// Whether some forge has not been tried yet.
    pub fn is_starting(&self, config: &Config) -> bool {
        let listings = self.0.lock();
        let is_tried = |key| listings.get(&key).is_some_and(|it: &Listing| it.attempt.is_some());
        !config.forges.iter().all(|(name, forge)| is_tried(key(name, forge)))
    }

    /// Lists the forges that are due, and returns whether there were any. It can take minutes.
    pub fn update(&self, config: &Config, catalogue: impl Fn() -> Catalogue) -> bool {
        let mut has_listed = false;
        for (name, forge) in &config.forges {
            {
                let mut listings = self.0.lock();
                let listing = listings.entry(key(name, forge)).or_default();
                if !listing.is_due(forge) {
                    continue;
                }
                listing.is_requested = false;
            }
            let catalogue = catalogue();
            let outcome = list_confirmed(forge, &known(&indexed(&catalogue), name, forge));
            let pause =
                if let Err(Error::RateLimited(pause)) = outcome { pause } else { Duration::ZERO };
            let mut listings = self.0.lock();
            let listing = listings.entry(key(name, forge)).or_default();
            listing.attempt = Some((Instant::now(), pause));
            listing.error = outcome.as_ref().err().map(ToString::to_string);
            listing.repositories = outcome.ok().or(listing.repositories.take());
            has_listed = true;
        }
        has_listed
    }

    pub fn expand(&self, config: &Config, catalogue: &Catalogue) -> Expansion {
        let (mut expanded, mut removed, mut problems) = (config.clone(), Vec::new(), Vec::new());
        // Reading the index unpacks every project, which a site with no forge must not pay for.
        let (indexed, listings) = (LazyCell::new(|| indexed(catalogue)), self.0.lock());
        for (name, forge) in &config.forges {
            let listing = listings.get(&key(name, forge));
            problems.extend(listing.and_then(|listing| listing.error.as_ref()).map(|error| {
                format!(
                    "the forge {name} ({}) is not listed, and keeps its projects: {error}",
                    forge.url
                )
            }));
            let listed = listing.and_then(|listing| listing.repositories.as_ref());
            let wanted = match listed {
                Some(listed) => wanted(forge, listed),
                None => known(&indexed, name, forge),
            };
            for (path, is_private) in wanted {
                let project = forge.project_name(path);
                let is_anothers = |it: &Indexed| match &it.forge {
                    Some(other) => other != name && config.forges.contains_key(other),
                    None => it.source != forge.clone_url(path),
                };
                let is_taken = expanded.projects.contains_key(&project)
                    || indexed.get(project.as_str()).is_some_and(is_anothers)
                    || config.source_root.as_ref().is_some_and(|root| root.join(&project).is_dir());
                if is_taken {
                    problems.push(format!(
                        "{path} of the forge {name} is left out, because another project is called \
                         {project}; exclude it, or set a prefix"
                    ));
                } else {
                    expanded.projects.insert(project, forge.project(name, path, is_private));
                }
            }
            let is_current =
                listed.is_some() && listing.is_some_and(|listing| listing.error.is_none());
            let own =
                indexed.iter().filter(|(_, it)| is_current && it.forge.as_ref() == Some(name));
            removed.extend(own.map(|(project, _)| (*project).to_owned()));
        }
        removed.retain(|project| !expanded.projects.contains_key(project));
        Expansion { config: expanded, removed, problems }
    }
}

fn wanted<'a>(forge: &Forge, listed: &'a BTreeMap<String, Repository>) -> Vec<(&'a str, bool)> {
    let is_wanted = |it: &&Repository| {
        !it.is_empty
            && (forge.forks || !it.is_fork)
            && (forge.archived || !it.is_archived)
            && forge.admits(&it.path)
    };
    listed.values().filter(is_wanted).map(|it| (it.path.as_str(), it.is_private)).collect()
}

/// When a repository is deleted between two pages, the later pages shift and another one is skipped.
/// So a repository that the index has counts as gone only if a second listing lacks it too.
fn list_confirmed(
    forge: &Forge,
    known: &[(&str, bool)],
) -> Result<BTreeMap<String, Repository>, Error> {
    let mut found = paging::list(forge)?;
    if known.iter().any(|(path, _)| !found.contains_key(*path)) {
        found.extend(paging::list(forge)?);
    }
    Ok(found)
}
