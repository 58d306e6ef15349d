//! Metrics for Prometheus. Those of a project go only to users who may see it.

use std::collections::HashSet;
use std::time::Duration;

use axum::extract::Query;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use symtrail_engine::Access;
use symtrail_updater::Status;

use super::{health, run_blocking};
use crate::{Failure, RequestContext, ServerState};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BUCKETS: [f64; 9] = [0.005, 0.02, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];

type Labels = Vec<(&'static str, String)>;

/// By the pattern of the route, which names no project and has few values.
pub struct Requests {
    counts: Family<Labels, Counter>,
    times: Family<Labels, Histogram>,
}

impl Default for Requests {
    fn default() -> Requests {
        let histogram: fn() -> Histogram = || Histogram::new(BUCKETS);
        Requests { counts: Family::default(), times: Family::new_with_constructor(histogram) }
    }
}

impl Requests {
    pub fn count(&self, route: &str, status: u16, time: Duration) {
        let mut labels = vec![("route", route.to_owned())];
        self.times.get_or_create(&labels).observe(time.as_secs_f64());
        labels.push(("status", status.to_string()));
        self.counts.get_or_create(&labels).inc();
    }
}

/// With more projects than this, only the failing ones have series of their own, unless a scrape
/// names a group. Six series for each of ten thousand would weigh on Prometheus.
const MAX_PROJECTS_WITH_SERIES: usize = 1000;

#[derive(serde::Deserialize)]
pub(super) struct Selection {
    /// The name of a group, or of one project.
    group: Option<String>,
}

pub(super) async fn show(
    context: RequestContext,
    Query(selection): Query<Selection>,
) -> Result<Response, Failure> {
    let state = context.state.clone();
    let text = run_blocking(&state, move |state| {
        let mut registry = Registry::with_prefix("symtrail");
        register_projects(&mut registry, state, &context, selection.group.as_deref());
        // These add up what is done in all projects.
        if context.user.is_admin || context.access == Access::Everything {
            register_server(&mut registry, state, &context);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("a string takes all");
        text
    });
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text.await?).into_response())
}

fn register_server(registry: &mut Registry, state: &ServerState, context: &RequestContext) {
    let Requests { counts, times } = &state.requests;
    registry.register("http_requests", "Requests answered", counts.clone());
    registry.register("http_request_seconds", "Time until the answer starts", times.clone());
    let (running, waiting) = context.policy.limiter.load();
    let gauges = [
        ("queries_running", "Queries that run", Some(running as u64)),
        ("queries_waiting", "Queries that wait for a turn", Some(waiting as u64)),
        ("cache_bytes", "Memory that all caches take", Some(symtrail_cache::used_bytes())),
        ("index_bytes", "Size of the index", health::index_bytes(state)),
    ];
    for (name, help, value) in gauges {
        value.into_iter().for_each(|it| registry.register(name, help, ConstGauge::new(it as i64)));
    }
}

fn register_projects(
    registry: &mut Registry,
    state: &ServerState,
    context: &RequestContext,
    group: Option<&str>,
) {
    let (catalogue, statuses) = (state.manager.catalogue().unwrap_or_default(), context.statuses());
    let names: Vec<&String> =
        catalogue.projects.keys().filter(|it| context.access.allows(it)).collect();
    let count = |test: fn(&Status) -> bool| statuses.iter().filter(|it| test(it)).count();
    for (name, help, total) in [
        ("projects", "Projects in the index", names.len()),
        (
            "projects_checked",
            "Projects compared with their sources since the start",
            count(|it| it.checked_at.is_some()),
        ),
        (
            "projects_watched",
            "Projects whose changes the file system reports",
            count(|it| it.watched),
        ),
        ("projects_failing", "Projects whose last update failed", count(|it| it.error.is_some())),
    ] {
        registry.register(name, help, ConstGauge::new(total as i64));
    }
    let failed = || statuses.iter().filter(|it| it.error.is_some()).map(|it| it.project.clone());
    let chosen: Option<HashSet<String>> = match group {
        Some(group) => {
            Some(context.policy.projects_named(group, &context.access).into_iter().collect())
        }
        None => (names.len() > MAX_PROJECTS_WITH_SERIES).then(|| failed().collect()),
    };
    let has_series = |name: &str| chosen.as_ref().is_none_or(|chosen| chosen.contains(name));

    let labels = |project: &str| vec![("project", project.to_owned())];
    let mut gauge = |name: &str, help: &str| {
        let family = Family::<Labels, Gauge>::default();
        registry.register(format!("project_{name}"), help, family.clone());
        move |project: &str, value: i64| _ = family.get_or_create(&labels(project)).set(value)
    };
    let files = gauge("files", "Files in the default revision");
    let failing = gauge("failing", "Whether the last update failed");
    let watched = gauge("watched", "Whether the file system reports changes");
    let checked = gauge("checked_timestamp_seconds", "When the index last equalled the source");
    let (updates, failures) = <(Family<Labels, Counter>, Family<Labels, Counter>)>::default();
    for name in names.into_iter().filter(|name| has_series(name)) {
        files(name, catalogue.projects[name].revisions.first().map_or(0, |it| it.files as i64));
    }
    for status in statuses.iter().filter(|status| has_series(&status.project)) {
        failing(&status.project, status.error.is_some().into());
        watched(&status.project, status.watched.into());
        checked(&status.project, status.checked_at.unwrap_or_default());
        updates.get_or_create(&labels(&status.project)).inc_by(status.updates);
        failures.get_or_create(&labels(&status.project)).inc_by(status.failures);
    }
    registry.register("project_updates", "Updates that published something", updates);
    registry.register("project_update_failures", "Updates that failed", failures);
}
