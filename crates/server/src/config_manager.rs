//! Applies a configuration: it tells the updater which projects to follow, and builds the policy.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use symtrail_config::Config;
use symtrail_engine::{Engine, ProjectSettings};
use symtrail_store::{Catalogue, Error};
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
    planner: Planner,
    policy: RwLock<Arc<Policy>>,
    /// The lock is held through a whole refresh, so that an older one never undoes a newer one.
    tracked: Mutex<Tracked>,
}

#[derive(Default)]
struct Tracked {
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
        let policy = RwLock::new(Arc::new(Policy::new(config, limiter, &BTreeSet::new(), true)));
        let manager = ConfigManager { engine, updater, planner, policy, tracked: Mutex::default() };
        manager.refresh();
        manager
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.policy.read().clone()
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        self.updater.as_ref().map(IndexUpdater::statuses).unwrap_or_default()
    }

    pub(crate) fn specs(&self) -> Vec<ProjectSpec> {
        self.tracked.lock().specs.clone()
    }

    /// Empty before there is an index.
    pub(crate) fn catalogue(&self) -> Result<Catalogue, Error> {
        match self.engine.store().read() {
            Err(Error::Missing { .. }) => Ok(Catalogue::default()),
            reader => Ok(reader?.catalogue().clone()),
        }
    }

    /// Notices projects that have come or gone, in a source root or in the index.
    pub(crate) fn refresh(&self) {
        let mut tracked = self.tracked.lock();
        self.apply(self.policy().config.clone(), &mut tracked);
    }

    /// Reads the configuration file again. If it is wrong, the old one stays in force. The answer
    /// lists the keys whose change needs a restart.
    pub(crate) fn reload(&self) -> Result<Vec<&'static str>, String> {
        let mut tracked = self.tracked.lock();
        let old = self.policy().config.clone();
        let path = old.path.as_ref().ok_or("the server was started without --config")?;
        let new = Config::load(path).map_err(|error| error.to_string()).and_then(|new| {
            let refusal = "it has no access rules any more; if all may see everything, \
                           set access.other_projects to \"everyone\"";
            match new.access.is_unstated() && !old.access.is_open() {
                true => Err(format!("{}: {refusal}", path.display())),
                false => Ok(new),
            }
        });
        let new = new.inspect_err(|error| {
            tracing::error!("{error}; the old configuration stays in force")
        })?;
        let fixed = [
            ("index", old.index != new.index),
            ("threads", old.threads != new.threads),
            ("server.listen", old.server.listen != new.server.listen),
            ("server.base_path", old.server.base_path != new.server.base_path),
            ("server.log_format", old.server.log_format != new.server.log_format),
        ];
        let waiting: Vec<_> = fixed.iter().filter(|it| it.1).map(|(key, _)| *key).collect();
        waiting.iter().for_each(|key| tracing::warn!("{key} changes only with a restart"));
        self.apply(Arc::new(new), &mut tracked);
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
        self.apply(self.policy().config.clone(), &mut tracked);
    }

    fn apply(&self, config: Arc<Config>, tracked: &mut Tracked) {
        let mut warnings = BTreeSet::new();
        match self.catalogue() {
            Ok(catalogue) => tracked.catalogue = catalogue,
            Err(error) => drop(warnings.insert(error.to_string())),
        }
        tracked.specs.clear();
        for planned in (self.planner)(&config, &tracked.catalogue) {
            match planned {
                Ok(spec) if tracked.deleted.contains(&spec.source.name) => {}
                Ok(spec) => tracked.specs.push(spec),
                Err(warning) => drop(warnings.insert(warning)),
            }
        }
        let mut projects: BTreeSet<String> =
            tracked.specs.iter().map(|spec| spec.source.name.clone()).collect();
        let mut hides_some = false;
        for (name, project) in &tracked.catalogue.projects {
            // Its access rules may have been deleted with its table.
            let is_dropped = config.path.is_some()
                && !config.projects.contains_key(name)
                && !projects.contains(name)
                && ProjectSettings::of(project).is_ok_and(|settings| settings.configured);
            hides_some |= is_dropped;
            match is_dropped {
                true => warnings.insert(format!(
                    "{name} is no longer configured, so it is hidden; `symtrail remove {name}` frees its space"
                )),
                false => projects.insert(name.clone()),
            };
        }
        warnings.extend(config.warnings(|name| projects.contains(name)));
        warnings.difference(&tracked.warnings).for_each(|warning| tracing::warn!("{warning}"));
        tracked.warnings = warnings;

        let limiter = Some(self.policy().limiter.clone()).filter(|it| it.limits == config.limits);
        let limiter = limiter.unwrap_or_else(|| Arc::new(QueryLimiter::new(config.limits)));
        *self.policy.write() = Arc::new(Policy::new(config, limiter, &projects, hides_some));
        self.updater.iter().for_each(|updater| updater.keep(tracked.specs.clone()));
    }
}
