//! One project, and what is to be done about it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symtrail_engine::index::{Origin, Run};

use crate::watch::{Change, Watch};
use crate::{ProjectSpec, Status};

/// Saving a file is several events, so an update waits for this much quiet, but no longer in all.
const DEBOUNCE: Duration = Duration::from_millis(15);
const MAX_DEBOUNCE: Duration = Duration::from_millis(500);

/// Past this many changed paths, comparing everything costs no more.
const MAX_PATHS: usize = 4096;

const MIN_POLL_INTERVAL: Duration = Duration::from_secs(2);
const MAX_RETRY_INTERVAL: Duration = Duration::from_secs(300);

/// All polling together takes one part in so many of a core's time.
const POLLING_SHARE: u32 = 10;

/// A kind of job, with threads of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Changes that the file system has reported, for which a person is waiting.
    Saved,
    /// Full comparisons of directories that are in the index.
    Rescan,
    /// Projects whose every file must be analysed.
    FirstRun,
    /// Projects that must be fetched, which may hang.
    Remote,
    Sweep,
}

pub struct ProjectState {
    pub spec: ProjectSpec,
    /// Whether an update with this spec has succeeded.
    pub is_applied: bool,
    is_indexed: bool,
    /// `None` if everything is to be compared.
    paths: Option<BTreeSet<String>>,
    /// When the first and the last of the waiting changes were noticed.
    noticed: Option<(Instant, Instant)>,
    /// No event-triggered update starts before this time.
    not_before: Instant,
    /// When everything is next compared, even if no change is reported.
    next_rescan: Option<Instant>,
    run: Option<Arc<Run>>,
    pub watch: Option<Watch>,
    /// Whether events may be missing from now on.
    has_lost_watch: bool,
    /// The numbers of the last ticket that was given out, and of the last that was served.
    requested: u64,
    served: u64,
    failures_in_a_row: u32,
    pub status: Status,
}

pub struct Update {
    pub spec: ProjectSpec,
    pub is_applied: bool,
    /// `None` if everything is to be compared.
    pub paths: Option<Vec<String>>,
    pub run: Arc<Run>,
    pub has_lost_watch: bool,
    ticket: u64,
    start: Instant,
}

impl ProjectState {
    pub fn new(spec: ProjectSpec, is_indexed: bool) -> ProjectState {
        ProjectState {
            status: Status { project: spec.source.name.clone(), ..Status::default() },
            spec,
            is_applied: false,
            is_indexed,
            paths: None,
            noticed: None,
            not_before: Instant::now(),
            next_rescan: None,
            run: None,
            watch: None,
            has_lost_watch: false,
            requested: 0,
            served: 0,
            failures_in_a_row: 0,
        }
    }

    pub fn lane(&self) -> Lane {
        match self.spec.source.origin {
            Origin::Remote(_) => Lane::Remote,
            _ if !self.is_indexed => Lane::FirstRun,
            _ if self.noticed.is_some() => Lane::Saved,
            _ => Lane::Rescan,
        }
    }

    pub fn wants_watch(&self) -> bool {
        self.spec.watch && self.lane() != Lane::Remote
    }

    pub fn is_polled(&self) -> bool {
        self.wants_watch() && !self.status.watched && self.status.checked_at.is_some()
    }

    /// Returns when its next update should start, or `None` while one is running.
    pub fn due(&self) -> Option<Instant> {
        let debounced = |(first, last): (Instant, Instant)| {
            (last + DEBOUNCE).min(first + MAX_DEBOUNCE).max(self.not_before)
        };
        let due = self.noticed.map(debounced).into_iter().chain(self.next_rescan).min();
        due.filter(|_| self.run.is_none())
    }

    fn rescan_by(&mut self, time: Option<Instant>) {
        self.next_rescan = self.next_rescan.into_iter().chain(time).min();
    }

    /// A project that is asked for again and again keeps its place in the queue.
    pub fn request(&mut self, ticket: u64) {
        self.requested = ticket;
        self.rescan_by(Some(Instant::now()));
    }

    pub fn outcome(&self, ticket: u64) -> Option<Result<(), String>> {
        (self.served >= ticket).then(|| self.status.error.clone().map_or(Ok(()), Err))
    }

    pub fn note(&mut self, change: Change) {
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

    pub fn start(&mut self, run: Run, now: Instant) -> Update {
        let is_rescan = self.next_rescan.take_if(|due| *due <= now).is_some();
        let paths = self.paths.replace(BTreeSet::new()).filter(|_| !is_rescan);
        self.noticed = None;
        Update {
            spec: self.spec.clone(),
            is_applied: self.is_applied,
            paths: paths.map(Vec::from_iter),
            run: self.run.insert(Arc::new(run)).clone(),
            has_lost_watch: std::mem::take(&mut self.has_lost_watch),
            ticket: self.requested,
            start: now,
        }
    }

    /// `outcome` says whether anything was published, and `polled` how many projects are polled.
    pub fn finish(&mut self, update: &Update, outcome: Result<bool, String>, polled: u32) {
        // The update may belong to an earlier project of the same name.
        if self.run.take_if(|run| Arc::ptr_eq(run, &update.run)).is_none() {
            return;
        }
        let (now, took) = (Instant::now(), update.start.elapsed());
        self.served = update.ticket;
        let wait = match outcome {
            Ok(has_changed) => {
                (self.is_applied, self.is_indexed) = (self.spec == update.spec, true);
                self.failures_in_a_row = 0;
                self.status.error = None;
                self.status.updates += u64::from(has_changed);
                self.status.checked_at = Some(jiff::Timestamp::now().as_second());
                // A build that writes ignored files must not keep a core busy.
                let rest = if has_changed || update.paths.is_none() { 0 } else { 3 };
                self.not_before = now + (took * rest).min(MIN_POLL_INTERVAL);
                let poll = took * POLLING_SHARE * polled.max(1);
                let poll = poll.clamp(MIN_POLL_INTERVAL, MAX_RETRY_INTERVAL);
                let wait = self.is_polled().then_some(poll).into_iter().chain(self.spec.interval);
                wait.min().filter(|_| update.paths.is_none())
            }
            Err(error) => {
                self.failures_in_a_row += 1;
                self.status.error = Some(error);
                self.status.failures += 1;
                (self.paths, self.has_lost_watch) = (None, true);
                let backoff = Duration::from_secs(1 << self.failures_in_a_row.min(9));
                let retry = backoff.max(took).min(MAX_RETRY_INTERVAL);
                self.not_before = now + retry;
                Some(retry)
            }
        };
        self.rescan_by(wait.and_then(|wait| now.checked_add(wait)));
    }

    pub fn is_settled(&self) -> bool {
        self.run.is_none()
            && self.requested <= self.served
            && (self.noticed.is_none() || self.failures_in_a_row > 0)
    }

    pub fn is_noteworthy(&self) -> bool {
        self.run.is_some() || self.status.error.is_some() || !self.is_indexed
    }

    pub fn status(&self) -> Status {
        Status { stage: self.run.as_ref().map(|run| run.progress.stage()), ..self.status.clone() }
    }

    pub fn cancel(&self) {
        self.run.iter().for_each(|run| run.budget.cancel());
    }

    /// Stops its update, and makes it wait for nothing.
    pub fn retire(&mut self) {
        self.cancel();
        (self.noticed, self.next_rescan, self.spec.watch) = (None, None, false);
    }
}
