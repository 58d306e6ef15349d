//! Decides what is due, and when. It touches neither the index nor the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use symtrail_engine::index::{Origin, Run};

use crate::watch::{Change, Watch};
use crate::{ProjectSpec, Status};

/// Saving a file is several events, so an update waits for this much quiet, but no longer in all.
const QUIET: Duration = Duration::from_millis(15);
const LONGEST_GATHERING: Duration = Duration::from_millis(500);

/// Past this many changed paths, comparing everything costs no more.
const MAX_PATHS: usize = 4096;

const SHORTEST_POLL: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(300);

/// A sweep waits for a pause, unless this many updates have left their waste.
const MAX_UNSWEPT: u32 = 8;
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Local,
    Remote,
}

#[derive(Default)]
pub struct Scheduler {
    posts: BTreeMap<String, ProjectState>,
    tickets: u64,
    unswept: u32,
    sweep_at: Option<Instant>,
    /// How many jobs have been handed out and not returned.
    pub at_work: usize,
    pub is_stopped: bool,
}

/// A project, and what is to be done about it.
struct ProjectState {
    charge: ProjectSpec,
    /// Whether an update with this charge has succeeded.
    is_applied: bool,
    /// None if everything is to be compared.
    paths: Option<BTreeSet<String>>,
    /// When the first and the last of the waiting changes were noticed.
    noticed: Option<(Instant, Instant)>,
    /// Events before this time wait for it.
    rests_until: Instant,
    /// When everything is next compared, unasked.
    round: Option<Instant>,
    run: Option<Arc<Run>>,
    watch: Option<Watch>,
    /// Whether events may be missing from now on.
    has_lost_watch: bool,
    /// The numbers of the last ticket that was given out, and of the last that was served.
    asked: u64,
    served: u64,
    failures_in_a_row: u32,
    status: Status,
}

pub enum Job {
    Update(Box<Update>),
    Sweep,
}

pub struct Update {
    pub charge: ProjectSpec,
    pub is_applied: bool,
    /// None for everything.
    pub paths: Option<Vec<String>>,
    pub run: Arc<Run>,
    pub has_lost_watch: bool,
    ticket: u64,
    start: Instant,
}

impl ProjectState {
    fn new(charge: ProjectSpec) -> ProjectState {
        ProjectState {
            status: Status { project: charge.source.name.clone(), ..Status::default() },
            charge,
            is_applied: false,
            paths: None,
            noticed: None,
            rests_until: Instant::now(),
            round: None,
            run: None,
            watch: None,
            has_lost_watch: false,
            asked: 0,
            served: 0,
            failures_in_a_row: 0,
        }
    }

    fn lane(&self) -> Lane {
        match self.charge.source.origin {
            Origin::Remote(_) => Lane::Remote,
            _ => Lane::Local,
        }
    }

    fn is_asked(&self) -> bool {
        self.asked > self.served
    }

    fn due(&self) -> Option<Instant> {
        let gathered = |(first, last): (Instant, Instant)| {
            (last + QUIET).min(first + LONGEST_GATHERING).max(self.rests_until)
        };
        self.noticed.map(gathered).into_iter().chain(self.round).min()
    }

    fn note(&mut self, change: Change) {
        match (change, &mut self.paths) {
            (Change::Path(path), Some(paths)) if paths.len() < MAX_PATHS => {
                paths.insert(path);
            }
            (change, paths) => {
                self.has_lost_watch |= matches!(change, Change::Unknown);
                *paths = None;
            }
        }
        let now = Instant::now();
        self.noticed = Some((self.noticed.map_or(now, |(first, _)| first), now));
    }

    fn cancel(&self) {
        self.run.iter().for_each(|run| run.budget.cancel());
    }
}

impl Scheduler {
    pub fn replace(&mut self, charges: Vec<ProjectSpec>) {
        let mut former = std::mem::take(&mut self.posts);
        for charge in charges {
            let name = charge.source.name.clone();
            let known = former.remove(&name);
            let differs = known.as_ref().is_none_or(|post| post.charge != charge);
            let post = match known {
                Some(post) => {
                    ProjectState { charge, is_applied: post.is_applied && !differs, ..post }
                }
                None => ProjectState::new(charge),
            };
            self.posts.insert(name.clone(), post);
            if differs {
                self.ask(&name);
            }
        }
        former.values().for_each(ProjectState::cancel);
    }

    pub fn ask(&mut self, project: &str) -> Option<u64> {
        let post = self.posts.get_mut(project)?;
        self.tickets += 1;
        post.asked = self.tickets;
        // A project that is asked for again and again keeps its place in the queue.
        post.round = post.round.into_iter().chain([Instant::now()]).min();
        Some(post.asked)
    }

    pub fn outcome(&self, project: &str, ticket: u64) -> Option<Result<(), String>> {
        let Some(post) = self.posts.get(project) else {
            return Some(Err(format!("{project} is no longer kept up to date")));
        };
        (post.served >= ticket).then(|| post.status.error.clone().map_or(Ok(()), Err))
    }

    pub fn notice(&mut self, path: &Path) {
        for post in self.posts.values_mut() {
            if let Some(change) = post.watch.as_ref().and_then(|watch| watch.change_at(path)) {
                post.note(change);
            }
        }
    }

    /// The file system has dropped events, or could not watch a new directory at these paths.
    pub fn lose_events(&mut self, paths: &[PathBuf]) {
        let is_hit =
            |it: &Watch| paths.is_empty() || paths.iter().any(|path| path.starts_with(&it.root));
        let hit = self.posts.values_mut().filter(|post| post.watch.as_ref().is_some_and(is_hit));
        hit.for_each(|post| post.note(Change::Unknown));
    }

    pub fn set_watch(&mut self, project: &str, watch: Watch) {
        if let Some(post) = self.posts.get_mut(project) {
            post.watch = Some(watch);
        }
    }

    pub fn set_watched(&mut self, project: &str, is_reported: bool) {
        if let Some(post) = self.posts.get_mut(project) {
            post.status.watched = is_reported;
        }
    }

    /// The directories whose watches are of use.
    pub fn watched_roots(&self) -> BTreeSet<PathBuf> {
        let wanted = |post: &&ProjectState| post.charge.watch && post.lane() == Lane::Local;
        let watches = self.posts.values().filter(wanted).filter_map(|post| post.watch.as_ref());
        watches.map(|watch| watch.root.clone()).collect()
    }

    /// A job that is due, or else the time at which one will be.
    pub fn take(&mut self, lane: Lane, threads: Option<usize>) -> Result<Job, Option<Instant>> {
        let now = Instant::now();
        let sweep_at = self.sweep_at.filter(|_| lane == Lane::Local);
        let idle = self.posts.values_mut().filter(|post| post.lane() == lane && post.run.is_none());
        let due = idle.filter_map(|post| Some((post.due()?, post)));
        // Someone who has saved a file does not wait behind the rounds of other projects.
        let next = due.min_by_key(|(due, post)| (*due > now || post.noticed.is_none(), *due));
        let job = match next {
            _ if sweep_at.is_some() && self.unswept >= MAX_UNSWEPT => Job::Sweep,
            Some((due, post)) if due <= now => {
                let is_round = post.round.take_if(|round| *round <= now).is_some();
                let paths = post.paths.replace(BTreeSet::new()).filter(|_| !is_round);
                let run = Run { threads, may_move: true, ..Run::default() };
                post.noticed = None;
                Job::Update(Box::new(Update {
                    charge: post.charge.clone(),
                    is_applied: post.is_applied,
                    paths: paths.map(Vec::from_iter),
                    run: post.run.insert(Arc::new(run)).clone(),
                    has_lost_watch: std::mem::take(&mut post.has_lost_watch),
                    ticket: post.asked,
                    start: now,
                }))
            }
            _ if sweep_at.is_some_and(|due| due <= now) => Job::Sweep,
            next => return Err(next.map(|(due, _)| due).into_iter().chain(sweep_at).min()),
        };
        if matches!(job, Job::Sweep) {
            (self.unswept, self.sweep_at) = (0, None);
        }
        self.at_work += 1;
        Ok(job)
    }

    /// `outcome` says whether anything was published.
    pub fn finish(&mut self, update: &Update, outcome: Result<bool, String>) {
        let (now, took) = (Instant::now(), update.start.elapsed());
        // A round also clears up after a sweep that failed, or a process that was killed.
        if outcome == Ok(true) || outcome.is_ok() && update.paths.is_none() {
            self.unswept += u32::from(outcome == Ok(true));
            self.sweep_at = Some(now + PAUSE);
        }
        let is_ours =
            |it: &&mut ProjectState| it.run.as_ref().is_some_and(|it| Arc::ptr_eq(it, &update.run));
        let Some(post) = self.posts.get_mut(&update.charge.source.name).filter(is_ours) else {
            return;
        };
        (post.run, post.served) = (None, update.ticket);
        let wait = match outcome {
            Ok(has_changed) => {
                post.is_applied = post.charge == update.charge;
                post.failures_in_a_row = 0;
                post.status.error = None;
                post.status.updates += u64::from(has_changed);
                post.status.checked_at = Some(jiff::Timestamp::now().as_second());
                // A build that writes ignored files must not keep a core busy.
                let rest = if has_changed || update.paths.is_none() { 0 } else { 3 };
                post.rests_until = now + (took * rest).min(SHORTEST_POLL);
                let polls = post.charge.watch && post.lane() == Lane::Local && !post.status.watched;
                let poll = polls.then(|| (took * 10).clamp(SHORTEST_POLL, LONGEST_RETRY));
                let wait = poll.into_iter().chain(post.charge.interval).min();
                wait.filter(|_| update.paths.is_none())
            }
            Err(error) => {
                post.failures_in_a_row += 1;
                post.status.error = Some(error);
                post.status.failures += 1;
                (post.paths, post.has_lost_watch) = (None, true);
                let retry = Duration::from_secs(1 << post.failures_in_a_row.min(9)).max(took);
                post.rests_until = now + retry.min(LONGEST_RETRY);
                Some(retry.min(LONGEST_RETRY))
            }
        };
        post.round = wait.and_then(|it| now.checked_add(it)).into_iter().chain(post.round).min();
    }

    pub fn is_settled(&self) -> bool {
        let is_waiting =
            |post: &ProjectState| post.noticed.is_some() && post.failures_in_a_row == 0;
        !self.posts.values().any(|post| post.run.is_some() || post.is_asked() || is_waiting(post))
    }

    pub fn statuses(&self) -> Vec<Status> {
        let status = |post: &ProjectState| Status {
            stage: post.run.as_ref().map(|run| run.progress.stage()),
            ..post.status.clone()
        };
        self.posts.values().map(status).collect()
    }

    pub fn stop(&mut self) {
        self.is_stopped = true;
        self.posts.values().for_each(ProjectState::cancel);
    }
}
