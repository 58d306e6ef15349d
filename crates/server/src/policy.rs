//! The access rules and groups, worked out for the current projects. A request uses one policy from
//! start to end, even if the configuration is reloaded meanwhile.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use symtrail_config::{Audience, Config, Provenance, User};
use symtrail_engine::Access;

use crate::query_limiter::QueryLimiter;
use crate::{Account, Banner, Group, Site};

pub struct Policy {
    pub config: Arc<Config>,
    pub limiter: Arc<QueryLimiter>,
    /// Unless the site is open, a project that is not among these is hidden from all.
    audiences: BTreeMap<String, Audience>,
    members: BTreeMap<String, BTreeSet<String>>,
    is_open: bool,
    /// What the latest users may see. Working it out costs a check for every project.
    recent_access: Mutex<VecDeque<(User, Access)>>,
}

const MAX_RECENT_USERS: usize = 32;

impl Policy {
    /// `hides_some` says that the index has projects that are not to be served.
    pub fn new(
        config: Arc<Config>,
        limiter: Arc<QueryLimiter>,
        projects: &BTreeMap<String, Provenance>,
        hides_some: bool,
    ) -> Policy {
        let mut members = BTreeMap::<_, BTreeSet<_>>::new();
        for project in projects.keys() {
            for group in config.groups.containing(project) {
                members.entry(group.clone()).or_default().insert(project.clone());
            }
        }
        let audience = |(name, provenance): (&String, _)| {
            (name.clone(), config.access.audience(name, provenance, &config.groups))
        };
        // A forge's private repository may reach the index before the next policy knows of it.
        let may_have_private =
            !config.forges.is_empty() || projects.values().any(|it| it.is_private);
        let audiences = projects.iter().map(audience).collect();
        Policy {
            is_open: config.access.is_open() && !hides_some && !may_have_private,
            recent_access: Mutex::default(),
            audiences,
            members,
            config,
            limiter,
        }
    }

    pub fn access_of(&self, user: &User) -> Access {
        // A few paths need no login, and an unknown address among them gets a page of the site.
        if user.name.is_none() && self.config.login.as_ref().is_some_and(|login| login.required) {
            return Access::Only(Arc::default());
        }
        if self.is_open {
            return Access::Everything;
        }
        if let Some((_, access)) = self.recent_access.lock().iter().find(|(known, _)| known == user)
        {
            return access.clone();
        }
        let admitting = self.audiences.iter().filter(|(_, audience)| audience.admits(user));
        let access = Access::Only(Arc::new(admitting.map(|(name, _)| name.clone()).collect()));
        let mut recent = self.recent_access.lock();
        recent.truncate(MAX_RECENT_USERS - 1);
        recent.push_front((user.clone(), access.clone()));
        access
    }

    /// The projects that the name of a project or a group stands for.
    pub fn projects_named(&self, name: &str, access: &Access) -> Vec<String> {
        let own = self.audiences.get_key_value(name).map(|(name, _)| name);
        let all = own.into_iter().chain(self.members.get(name).into_iter().flatten());
        all.filter(|project| access.allows(project)).cloned().collect()
    }

    pub fn site(&self, access: &Access, messages: &[symtrail_config::Banner]) -> Site {
        let banner = |banner: &symtrail_config::Banner| {
            let named = banner.projects.iter().flat_map(|name| self.projects_named(name, access));
            let projects: Vec<String> = named.collect();
            let (text, level) = (banner.text.clone(), banner.level.name().to_owned());
            (banner.projects.is_empty() || !projects.is_empty()).then_some(Banner {
                text,
                level,
                projects,
            })
        };
        let group = |(name, members): (&String, &BTreeSet<String>)| {
            let projects: Vec<_> = members.iter().filter(|it| access.allows(it)).cloned().collect();
            (!projects.is_empty()).then(|| Group { name: name.clone(), projects })
        };
        Site {
            title: self.config.server.title.clone(),
            banners: self.config.banners.iter().chain(messages).filter_map(banner).collect(),
            links: self.config.links.clone(),
            limits: self.config.limits,
            account: Account::None,
            is_restricted: !self.is_open,
            statuses: Vec::new(),
            groups: self.members.iter().filter_map(group).collect(),
        }
    }
}
