//! Which projects a project uses, and which use it, as one reader sees them.
//!
//! Invariant: a project that the reader may not see is dropped before anything is chosen, so the
//! answer is that of an index which never had it.

use std::collections::{BTreeSet, VecDeque};
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_api::Result;
use symtrail_dependencies::{Need, Provider, Strength, choose};
use symtrail_documents::keys::Field;
use symtrail_store::{KeyRange, Project};

use crate::context::{installed_for, is_library};
use crate::interfaces::{self, NEEDS, OFFERS, StoredInterface, named_key, term};
use crate::manifest::roots::among_roots;
use crate::{Published, ViewContext};

/// With more offers than this, one scan of all needs is cheaper than a lookup of each offer.
const MAX_LOOKUPS: usize = 256;

/// That one project uses another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub project: String,
    /// None for its default revision.
    pub rev: Option<String>,
    pub reason: String,
    /// The other projects that fit as well.
    pub rivals: Vec<String>,
    pub is_guess: bool,
}

/// Each need of a revision that some project offers, with all who do, whoever may see them.
type Offered = Vec<(Need, Vec<(String, Strength)>)>;

/// A project's name and its interfaces.
type Stored = (String, Vec<StoredInterface>);

/// What is known of the interfaces in one published state. It is the same for every reader.
#[derive(Default)]
pub(crate) struct InterfaceCache {
    /// By the id of their document.
    stored: Mutex<FxHashMap<u32, Arc<Stored>>>,
    offered: Mutex<FxHashMap<(String, String), Arc<Offered>>>,
}

impl Published {
    fn interface_document(&self, id: u32) -> Result<Arc<Stored>> {
        if let Some(known) = self.interfaces.stored.lock().get(&id) {
            return Ok(known.clone());
        }
        let stored = Arc::new(interfaces::read_document(&*self.reader, id)?);
        self.interfaces.stored.lock().insert(id, stored.clone());
        Ok(stored)
    }

    fn stored_interfaces(&self, project: &Project) -> Result<Arc<Stored>> {
        let id = project.attachments.get(interfaces::ATTACHMENT);
        id.map_or_else(|| Ok(Arc::default()), |&id| self.interface_document(id))
    }

    /// The project whose interface a document is, unless a newer document has replaced it.
    fn project_with_interface(&self, id: u32) -> Result<Option<String>> {
        let name = &self.interface_document(id)?.0;
        let project = self.reader.catalogue().projects.get(name);
        let is_current =
            project.is_some_and(|it| it.attachments.get(interfaces::ATTACHMENT) == Some(&id));
        Ok(is_current.then(|| name.clone()))
    }

    fn offered(&self, name: &str, project: &Project, revision: &str) -> Result<Arc<Offered>> {
        let key = (name.to_owned(), revision.to_owned());
        if let Some(known) = self.interfaces.offered.lock().get(&key) {
            return Ok(known.clone());
        }
        let stored = self.stored_interfaces(project)?;
        let needs =
            stored.1.iter().find(|it| it.revision == revision).map_or(&[][..], |it| &it.needs);
        let mut offered = Vec::new();
        if !needs.is_empty() {
            let terms: Vec<Vec<u8>> = needs.iter().map(|need| term(OFFERS, &need.key)).collect();
            let terms: Vec<&[u8]> = terms.iter().map(Vec::as_slice).collect();
            for (need, postings) in needs
                .iter()
                .zip(among_roots(&*self.reader, |roots| self.reader.postings(&terms, roots))?)
            {
                let strength =
                    |usage| if usage == 0 { Strength::Reachable } else { Strength::Published };
                let mut providers = Vec::new();
                for it in postings {
                    let other = self.project_with_interface(it.id)?.filter(|other| other != name);
                    providers.extend(other.map(|other| (other, strength(it.usage))));
                }
                providers.sort();
                offered.extend((!providers.is_empty()).then(|| (need.clone(), providers)));
            }
        }
        let offered = Arc::new(offered);
        self.interfaces.offered.lock().insert(key, offered.clone());
        Ok(offered)
    }

    /// The projects that need something which this one offers. They may get it from another.
    fn possible_users(&self, name: &str, project: &Project) -> Result<BTreeSet<String>> {
        let (offers, _) = interfaces::read_offers(&*self.reader, project)?;
        let keys =
            offers.iter().map(|it| term(NEEDS, &it.key)).chain([term(NEEDS, &named_key(name))]);
        let keys: FxHashSet<Vec<u8>> = keys.collect();
        let mut found = RoaringBitmap::new();
        among_roots(&*self.reader, |roots| {
            if keys.len() <= MAX_LOOKUPS {
                let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
                found.extend(self.reader.postings(&keys, roots)?.iter().flatten().map(|it| it.id));
                return Ok(());
            }
            let (start, end) = Field::Attached.starting_with(NEEDS);
            let range = KeyRange { start: &start, end: &end, accept: &|key| keys.contains(key) };
            self.reader.terms(range, roots, &mut |_, postings| {
                found.extend(postings.iter().map(|it| it.id));
                ControlFlow::Continue(())
            })
        })?;
        let users = found.iter().filter_map(|id| self.project_with_interface(id).transpose());
        users.filter(|user| !user.as_ref().is_ok_and(|user| user == name)).collect()
    }
}

impl ViewContext {
    fn is_alone(&self) -> bool {
        self.published.reader.catalogue().projects.len() < 2
    }

    /// The needs of a project's default revision that another project offers.
    pub fn offered_keys(&self, name: &str) -> Result<FxHashSet<symtrail_facts::Name>> {
        let project = self.project(name).filter(|_| !self.is_alone());
        let Some((project, revision)) = project.and_then(|it| Some((it, it.revisions.first()?)))
        else {
            return Ok(FxHashSet::default());
        };
        let offered = self.published.offered(name, project, &revision.name)?;
        let visible =
            offered.iter().filter(|(_, all)| all.iter().any(|(it, _)| self.project(it).is_some()));
        Ok(visible.map(|(need, _)| need.key.clone()).collect())
    }

    /// The projects that a revision uses itself, in order. Without a name it is the default one.
    pub fn direct_uses(&self, name: &str, revision: Option<&str>) -> Result<Vec<Use>> {
        let Some(project) = self.project(name).filter(|_| !self.is_alone()) else {
            return Ok(Vec::new());
        };
        let Some(revision) = revision.or(project.revisions.first().map(|it| &*it.name)) else {
            return Ok(Vec::new());
        };
        let named = project.settings["uses"].as_array().into_iter().flatten();
        let named: Vec<&str> = named.filter_map(|it| it.as_str()).collect();
        let offered = self.published.offered(name, project, revision)?;
        let mut others = FxHashMap::default();
        for (other, _) in offered.iter().flat_map(|(_, providers)| providers) {
            let Some(it) = self.project(other).filter(|_| !others.contains_key(other.as_str()))
            else {
                continue;
            };
            let is_installed_here = installed_for(it).any(|user| user == name);
            // Settings replace what is inferred, and what is installed uses nothing but its like.
            if (named.is_empty() || named.contains(&&**other) || is_installed_here)
                && (installed_for(project).next().is_none() || is_library(it))
            {
                others.insert(
                    other.as_str(),
                    (it, is_installed_here, self.published.stored_interfaces(it)?),
                );
            }
        }
        let needs = offered.iter().map(|(need, providers)| {
            let visible = providers.iter().filter_map(|(other, strength)| {
                let (it, is_installed_here, stored) = others.get(other.as_str())?;
                Some(Provider {
                    project: other,
                    strength: *strength,
                    is_library: is_library(it),
                    is_installed_here: *is_installed_here,
                    versions: versions(it, &stored.1, &need.key),
                })
            });
            (need, visible.collect())
        });
        let inferred = choose(&needs.collect::<Vec<_>>()).into_iter().map(|it| Use {
            project: it.project.to_owned(),
            rev: (it.revision > 0)
                .then(|| others[it.project].0.revisions[it.revision].name.clone()),
            reason: it.need.reason(),
            is_guess: !it.rivals.is_empty() || it.lacks_version,
            rivals: it.rivals.iter().map(|rival| (*rival).to_owned()).collect(),
        });
        let mut inferred: Vec<Use> = inferred.collect();
        let mut uses = Vec::new();
        for other in named.into_iter().filter(|it| *it != name && self.project(it).is_some()) {
            let rev =
                inferred.extract_if(.., |it| it.project == other).next().and_then(|it| it.rev);
            let reason = "its settings name it".to_owned();
            uses.push(Use {
                project: other.to_owned(),
                rev,
                reason,
                rivals: Vec::new(),
                is_guess: false,
            });
        }
        uses.append(&mut inferred);
        Ok(uses)
    }

    /// All that a revision uses, directly or not, nearest first and each project once. Where a choice
    /// is open, `favourite` is taken.
    pub fn all_uses(
        &self,
        name: &str,
        revision: Option<&str>,
        favourite: Option<&str>,
    ) -> Result<Vec<Use>> {
        let (mut all, mut seen) = (Vec::<Use>::new(), FxHashSet::from_iter([name.to_owned()]));
        let mut open = VecDeque::from([(name.to_owned(), revision.map(str::to_owned), false)]);
        while let Some((user, revision, is_guess)) = open.pop_front() {
            for mut next in self.direct_uses(&user, revision.as_deref())? {
                if let Some(rival) =
                    next.rivals.iter_mut().find(|it| Some(it.as_str()) == favourite)
                {
                    std::mem::swap(rival, &mut next.project);
                    next.rev = None;
                }
                next.is_guess |= is_guess;
                if seen.insert(next.project.clone()) {
                    open.push_back((next.project.clone(), next.rev.clone(), next.is_guess));
                    all.push(next);
                }
            }
        }
        Ok(all)
    }

    /// The projects whose default revisions use one directly, or may, in order of name.
    pub fn direct_users(&self, name: &str) -> Result<Vec<(String, Use)>> {
        let Some(project) = self.project(name).filter(|_| !self.is_alone()) else {
            return Ok(Vec::new());
        };
        let mut users = Vec::new();
        for user in self.published.possible_users(name, project)? {
            let is_it =
                |it: &Use| it.project == name || it.rivals.iter().any(|rival| rival == name);
            users.extend(
                self.direct_uses(&user, None)?.into_iter().find(is_it).map(|it| (user, it)),
            );
        }
        Ok(users)
    }

    /// The projects that use one, directly or not, in order of name.
    pub fn all_users(&self, name: &str) -> Result<BTreeSet<String>> {
        let (mut all, mut open) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(next) = open.pop() {
            let users = self.direct_users(&next)?.into_iter().map(|(user, _)| user);
            open.extend(users.filter(|user| user != name && all.insert(user.clone())));
        }
        Ok(all)
    }
}

/// The version of a package in each revision: what its manifest says, else the revision's name.
fn versions<'a>(project: &'a Project, stored: &'a [StoredInterface], key: &str) -> Vec<&'a str> {
    let version = |revision: &'a symtrail_store::Revision| {
        let packages =
            stored.iter().filter(|it| it.revision == revision.name).flat_map(|it| &it.packages);
        let mut declared = packages.filter(|it| it.key == key && !it.version.is_empty());
        declared.next().map_or(revision.name.as_str(), |it| &it.version)
    };
    project.revisions.iter().map(version).collect()
}
