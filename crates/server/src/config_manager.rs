//! Puts a configuration into force: it tells the updater what to keep, and makes the policy.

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
    /// Held through a whole review, so that an older one never undoes a newer one.
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The last that could be read.
    catalogue: Catalogue,
    charges: Vec<ProjectSpec>,
    /// Projects that an administrator has deleted, and whose sources may still be there.
    withdrawn: BTreeSet<String>,
    /// Each is logged once, when it first holds.
    warnings: BTreeSet<String>,
}

impl ConfigManager {
    pub fn new(
        engine: Arc<Engine>,
        updater: Option<IndexUpdater>,
        planner: Planner,
        config: Arc<Config>,
    ) -> ConfigManager {
        let turns = Arc::new(QueryLimiter::new(config.limits));
        let policy = RwLock::new(Arc::new(Policy::new(config, turns, &BTreeSet::new(), true)));
        let manager = ConfigManager { engine, updater, planner, policy, memory: Mutex::default() };
        manager.review();
        manager
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.policy.read().clone()
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        self.updater.as_ref().map(IndexUpdater::statuses).unwrap_or_default()
    }

    pub(crate) fn charges(&self) -> Vec<ProjectSpec> {
        self.memory.lock().charges.clone()
    }

    /// Empty before there is an index.
    pub(crate) fn catalogue(&self) -> Result<Catalogue, Error> {
        match self.engine.store().read() {
            Err(Error::Missing { .. }) => Ok(Catalogue::default()),
            reader => Ok(reader?.catalogue().clone()),
        }
    }

    /// Notices projects that have come or gone, in a source root or in the index.
    pub(crate) fn review(&self) {
        let mut memory = self.memory.lock();
        self.apply(self.policy().config.clone(), &mut memory);
    }

    /// Reads the configuration file again. If it is wrong, the old one stays in force. The answer
    /// lists the keys whose change needs a restart.
    pub(crate) fn reload(&self) -> Result<Vec<&'static str>, String> {
        let mut memory = self.memory.lock();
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
        self.apply(Arc::new(new), &mut memory);
        tracing::info!("the configuration was reloaded");
        Ok(waiting)
    }

    /// Stops or resumes keeping a project.
    pub(crate) fn withdraw(&self, project: &str, is_withdrawn: bool) {
        let mut memory = self.memory.lock();
        match is_withdrawn {
            true => memory.withdrawn.insert(project.to_owned()),
            false => memory.withdrawn.remove(project),
        };
        self.apply(self.policy().config.clone(), &mut memory);
    }

    fn apply(&self, config: Arc<Config>, memory: &mut Memory) {
        let mut warnings = BTreeSet::new();
        match self.catalogue() {
            Ok(catalogue) => memory.catalogue = catalogue,
            Err(error) => drop(warnings.insert(error.to_string())),
        }
        memory.charges.clear();
        for planned in (self.planner)(&config, &memory.catalogue) {
            match planned {
                Ok(charge) if memory.withdrawn.contains(&charge.source.name) => {}
                Ok(charge) => memory.charges.push(charge),
                Err(warning) => drop(warnings.insert(warning)),
            }
        }
        let mut projects: BTreeSet<String> =
            memory.charges.iter().map(|charge| charge.source.name.clone()).collect();
        let mut hides_some = false;
        for (name, project) in &memory.catalogue.projects {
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
        warnings.extend(config.doubts(|name| projects.contains(name)));
        warnings.difference(&memory.warnings).for_each(|warning| tracing::warn!("{warning}"));
        memory.warnings = warnings;

        let turns = Some(self.policy().turns.clone()).filter(|it| it.limits == config.limits);
        let turns = turns.unwrap_or_else(|| Arc::new(QueryLimiter::new(config.limits)));
        *self.policy.write() = Arc::new(Policy::new(config, turns, &projects, hides_some));
        self.updater.iter().for_each(|updater| updater.keep(memory.charges.clone()));
    }
}
