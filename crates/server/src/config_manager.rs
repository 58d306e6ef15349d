//! Applies a configuration: it tells the updater which projects to follow, and builds the policy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use symtrail_config::{Config, Provenance};
use symtrail_engine::Engine;
use symtrail_forge::{Expansion, Listings};
use symtrail_store::{Catalogue, Error, Protection};
use symtrail_updater::{IndexUpdater, ProjectSpec, Status};

use crate::policy::Policy;
use crate::query_limiter::QueryLimiter;

/// Lists the projects to keep up to date, and for each that cannot be listed, the reason.
pub type Planner =
    Box<dyn Fn(&Config, &Catalogue) -> Vec<Result<ProjectSpec, String>> + Send + Sync>;

pub struct ConfigManager {
    pub engine: Arc<Engine>,
    /// None if the index is only read.
    pub updater: Option<IndexUpdater>,
    pub(crate) listings: Listings,
    planner: Planner,
    policy: RwLock<Arc<Policy>>,
    /// The lock is held through a whole refresh, so that an older one never undoes a newer one.
    tracked: Mutex<Tracked>,
}

#[derive(Default)]
struct Tracked {
    /// As it was written. The policy's copy also has a table for each repository of a forge.
    config: Arc<Config>,
    /// The projects that their forges no longer have, and that are still in the index.
    removed: Vec<String>,
    forge_problems: Vec<String>,
    is_listing: bool,
    /// The last catalogue that could be read.
    catalogue: Catalogue,
    specs: Vec<ProjectSpec>,
    /// Projects that an administrator has deleted, and whose sources may still be there.
    deleted: BTreeSet<String>,
    /// The current warnings. Each is logged once, when it first appears.
    warnings: BTreeSet<String>,
}

impl ConfigManager {
    pub fn new(
        engine: Arc<Engine>,
        updater: Option<IndexUpdater>,
        planner: Planner,
        config: Arc<Config>,
    ) -> ConfigManager {
        let limiter = Arc::new(QueryLimiter::new(config.limits));
        let policy =
            RwLock::new(Arc::new(Policy::new(config.clone(), limiter, &BTreeMap::new(), true)));
        let tracked = Mutex::new(Tracked { config, ..Tracked::default() });
        let listings = Listings::default();
        let manager = ConfigManager { engine, updater, listings, planner, policy, tracked };
        manager.refresh();
        manager
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.policy.read().clone()
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        self.updater.as_ref().map(IndexUpdater::statuses).unwrap_or_default()
    }

    pub(crate) fn noteworthy_statuses(&self) -> Vec<Status> {
        self.updater.as_ref().map(IndexUpdater::noteworthy).unwrap_or_default()
    }

    pub(crate) fn specs(&self) -> Vec<ProjectSpec> {
        self.tracked.lock().specs.clone()
    }

    /// It is empty before there is an index, if this server is going to build one.
    pub(crate) fn catalogue(&self) -> Result<Catalogue, Error> {
        match self.engine.store().read() {
            Err(Error::Missing { .. }) if self.updater.is_some() => Ok(Catalogue::default()),
            reader => Ok(reader?.catalogue().clone()),
        }
    }

    /// Notices projects that have come or gone, in a source root or in the index.
    pub(crate) fn refresh(&self) {
        self.apply(&mut self.tracked.lock());
    }

    /// Lists the forges that are due, and removes the projects that they no longer have.
    pub(crate) fn list_forges(&self) {
        let config = self.tracked.lock().config.clone();
        if !self.listings.update(&config, || self.catalogue().unwrap_or_default()) {
            return;
        }
        self.refresh();
        let removed = std::mem::take(&mut self.tracked.lock().removed);
        for name in removed.iter().filter(|_| self.updater.is_some()) {
            match self.engine.indexer().remove(name, &[]) {
                Ok(()) => tracing::info!("{name} is removed, as its forge no longer lists it"),
                Err(error) => tracing::warn!("{name} cannot be removed: {error}"),
            }
        }
    }

    /// Whether the projects of some forge are not known yet.
    pub(crate) fn is_listing(&self) -> bool {
        self.tracked.lock().is_listing
    }

    pub(crate) fn forge_problems(&self) -> Vec<String> {
        self.tracked.lock().forge_problems.clone()
    }

    /// Reads the configuration file again. If it is wrong, the old one stays in force. The answer
    /// lists the keys whose change needs a restart.
    pub(crate) fn reload(&self) -> Result<Vec<&'static str>, String> {
        let mut tracked = self.tracked.lock();
        let old = tracked.config.clone();
        let path = old.path.as_ref().ok_or("the server was started without --config")?;
        let new = Config::load(path).map_err(|error| error.to_string()).and_then(|new| {
            let refusal = "it has no access rules any more; if all may see everything, \
                           set access.other_projects to \"everyone\"";
            let drops_login = old.login.is_some() && new.login.is_none();
            if new.access.is_unstated() && (!old.access.is_open() || drops_login) {
                return Err(format!("{}: {refusal}", path.display()));
            }
            if old.server.tls.is_some() != new.server.tls.is_some() {
                return Err(format!(
                    "{}: TLS is turned on or off only by a restart",
                    path.display()
                ));
            }
            Ok(new)
        });
        let new = new.inspect_err(|error| {
            tracing::error!("{error}; the old configuration stays in force")
        })?;
        let fixed = [
            ("index", old.index != new.index),
            ("cache_size", old.cache_bytes() != new.cache_bytes()),
            ("threads", old.threads != new.threads),
            ("server.listen", old.server.listen != new.server.listen),
            ("server.base_path", old.server.base_path != new.server.base_path),
            ("server.log_format", old.server.log_format != new.server.log_format),
        ];
        let waiting: Vec<_> = fixed.iter().filter(|it| it.1).map(|(key, _)| *key).collect();
        waiting.iter().for_each(|key| tracing::warn!("{key} changes only with a restart"));
        tracked.config = Arc::new(new);
        self.listings.request();
        self.apply(&mut tracked);
        tracing::info!("the configuration was reloaded");
        Ok(waiting)
    }

    /// Stops or resumes the updates of a project.
    pub(crate) fn set_deleted(&self, project: &str, is_deleted: bool) {
        let mut tracked = self.tracked.lock();
        match is_deleted {
            true => tracked.deleted.insert(project.to_owned()),
            false => tracked.deleted.remove(project),
        };
        self.apply(&mut tracked);
    }

    fn with_forges(&self, tracked: &mut Tracked) -> Arc<Config> {
        tracked.is_listing = self.listings.is_starting(&tracked.config);
        if tracked.config.forges.is_empty() {
            (tracked.removed, tracked.forge_problems) = Default::default();
            return tracked.config.clone();
        }
        let Expansion { config, removed, problems } =
            self.listings.expand(&tracked.config, &tracked.catalogue);
        (tracked.removed, tracked.forge_problems) = (removed, problems);
        Arc::new(config)
    }

    fn apply(&self, tracked: &mut Tracked) {
        let mut warnings = BTreeSet::new();
        match self.catalogue() {
            Ok(catalogue) => tracked.catalogue = catalogue,
            Err(error) => drop(warnings.insert(error.to_string())),
        }
        let config = self.with_forges(tracked);
        warnings.extend(tracked.forge_problems.iter().cloned());
        tracked.specs.clear();
        // A server that only reads needs a plan only to tell whether a project has been dropped.
        let may_be_dropped = |(name, stored): (&String, Protection)| {
            config.path.is_some() && stored.is_configured && !config.projects.contains_key(name)
        };
        let needs_plan =
            self.updater.is_some() || tracked.catalogue.projects.protections().any(may_be_dropped);
        let plan =
            if needs_plan { (self.planner)(&config, &tracked.catalogue) } else { Vec::new() };
        for planned in plan {
            match planned {
                Ok(spec) if tracked.deleted.contains(&spec.source.name) => {}
                Ok(spec) => tracked.specs.push(spec),
                Err(warning) => drop(warnings.insert(warning)),
            }
        }
        let provenance =
            |name: &String| config.projects.get(name).map(|it| it.provenance()).unwrap_or_default();
        let names = tracked.specs.iter().map(|spec| &spec.source.name);
        let mut projects: BTreeMap<_, _> =
            names.map(|name| (name.clone(), provenance(name))).collect();
        let mut hides_some = false;
        for (name, stored) in tracked.catalogue.projects.protections() {
            // Its access rules may have been deleted with its table.
            let is_dropped = may_be_dropped((name, stored)) && !projects.contains_key(name);
            hides_some |= is_dropped;
            if !is_dropped {
                // What was fetched in private stays hidden until an update has replaced it.
                let Provenance { forge, is_private } = provenance(name);
                projects.insert(
                    name.clone(),
                    Provenance { forge, is_private: is_private || stored.is_private },
                );
            } else if !tracked.removed.contains(name) {
                warnings.insert(format!(
                    "{name} is no longer configured, so it is hidden; `symtrail remove {name}` frees its space"
                ));
            }
        }
        if !tracked.is_listing {
            warnings.extend(config.warnings(|name| {
                projects.contains_key(name) || config.projects.contains_key(name)
            }));
        }
        warnings.difference(&tracked.warnings).for_each(|warning| tracing::warn!("{warning}"));
        tracked.warnings = warnings;

        let limiter = Some(self.policy().limiter.clone()).filter(|it| it.limits == config.limits);
        let limiter = limiter.unwrap_or_else(|| Arc::new(QueryLimiter::new(config.limits)));
        *self.policy.write() = Arc::new(Policy::new(config, limiter, &projects, hides_some));
        self.updater.iter().for_each(|updater| updater.keep(tracked.specs.clone()));
    }
}
