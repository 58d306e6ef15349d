//! Chooses, for each need of a project, the project that supplies it.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::interface::{Need, Strength};
use crate::versions;

/// A project that offers what a need asks for.
#[derive(Clone, Debug)]
pub struct Provider<'a> {
    pub project: &'a str,
    pub strength: Strength,
    pub is_library: bool,
    /// Whether it was found installed for the project that asks.
    pub is_installed_here: bool,
    /// The version of the package in each revision, the default one first. It may be a tag's name.
    pub versions: Vec<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chosen<'a> {
    pub project: &'a str,
    /// The index of the revision among the provider's.
    pub revision: usize,
    pub need: &'a Need,
    /// The other projects that fit as well. With any, the choice is a guess.
    pub rivals: Vec<&'a str>,
    /// Whether several of its revisions are indexed, and none has a version that was asked for.
    pub lacks_version: bool,
}

/// The revision that has a version which is asked for: the default one, else the newest such.
fn choose_revision(versions: &[&str], requirement: &str) -> Option<usize> {
    let parsed =
        versions.iter().enumerate().filter_map(|(index, it)| Some((index, versions::parse(it)?)));
    let fitting = parsed.filter(|(_, version)| versions::satisfies(version, requirement));
    fitting
        .max_by_key(|(index, version)| (*index == 0, version.clone(), Reverse(*index)))
        .map(|it| it.0)
}

/// Returns the projects in the order of their use. The providers of each need are in order of name.
///
/// Requirements of manifests come first, then the needs that one project alone can supply. A project
/// that is chosen for those settles the needs that several could supply.
pub fn choose<'a>(needs: &[(&'a Need, Vec<Provider<'a>>)]) -> Vec<Chosen<'a>> {
    let best_of = |(need, providers): &(&'a Need, Vec<Provider<'a>>)| {
        let ranked =
            providers.iter().map(|it| (it, choose_revision(&it.versions, &need.requirement)));
        // A project's own sources serve its users better than an installed copy of them.
        let best = ranked.max_set_by_key(|(it, revision)| {
            (revision.is_some(), !it.is_library, it.is_installed_here, it.strength)
        });
        let chosen = |(it, revision): &(&Provider<'a>, Option<usize>)| Chosen {
            project: it.project,
            revision: revision.unwrap_or(0),
            need,
            rivals: best
                .iter()
                .map(|(rival, _)| rival.project)
                .filter(|rival| *rival != it.project)
                .collect(),
            lacks_version: revision.is_none()
                && it.versions.len() > 1
                && versions::parse(&need.requirement).is_some(),
        };
        best.first().map(chosen)
    };
    let mut open: Vec<_> = needs.iter().filter_map(|it| Some((best_of(it)?, &it.1))).collect();
    open.sort_by_key(|(it, _)| (!it.rivals.is_empty(), it.need.requirement.is_empty()));
    let mut chosen: Vec<Chosen> = Vec::new();
    for (next, providers) in open {
        // A library holds many packages, so having one of them settles nothing about a project.
        let is_better = |provider: &Provider| {
            provider.is_library
                && providers.iter().any(|it| it.project == next.project && !it.is_library)
        };
        let settles = |it: &Provider| {
            !is_better(it) && chosen.iter().any(|known| known.project == it.project)
        };
        if !providers.iter().any(settles) {
            chosen.push(next);
        }
    }
    chosen
}

/// The few names that are spelled most like one that names no project, the nearest first.
pub fn nearest_names<'a>(
    unknown: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Vec<&'a str> {
    const MAX_NAMED: usize = 5;
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &name.to_lowercase());
    let names = names.into_iter().map(|name| (likeness(name), name.as_str()));
    names.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(MAX_NAMED).map(|(_, name)| name).collect()
}
