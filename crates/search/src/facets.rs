//! How the files of a query divide by directory, language, kind and role.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Result, Sink, Summary};
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::{Language, Role};
use symtrail_query::escape;
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use crate::Form;
use crate::bounds::Survey;
use crate::clauses::Clauses;
use crate::paths::StoredPath;

const DEFAULT_LIMIT: usize = 10;

/// Ways to narrow a query, counted from postings with no file read. Within a field, the values
/// with the most files come first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Facets {
    #[serde(flatten)]
    pub form: Form,
    /// The most values of each field; 10 unless it is given.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Facet {
    pub field: FacetField,
    pub value: String,
    pub files: u64,
    /// If not, the number of files is an estimate.
    pub exact: bool,
    /// What to add to the query for these files alone.
    pub clause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FacetField {
    /// One level below the directory that all the files share.
    Directory,
    Language,
    /// Of what the files define or declare under the names asked for.
    Kind,
    Role,
}

impl Question for Facets {
    const NAME: &'static str = "facets";
    type Item = Facet;

    fn answer(&self, view: &View, sink: Sink<Facet>) -> Result<Summary> {
        let (query, view) = self.form.read(view)?;
        let clauses = Clauses::new(&query.root)?;
        let surveys = Survey::all(&view, &clauses)?;
        let mut counts = BTreeMap::<(FacetField, String), u64>::new();
        for (directory, files) in directories(&surveys)? {
            counts.insert((FacetField::Directory, directory), files as u64);
        }
        for survey in surveys.iter().filter(|it| !it.bounds.possible.is_empty()) {
            for ((field, value), files) in groups(survey)? {
                *counts.entry((field, value.to_owned())).or_default() +=
                    files.intersection_len(&survey.bounds.possible);
            }
        }
        let is_sure = surveys.iter().all(|it| it.bounds.sure == it.bounds.possible);
        let is_one_word = clauses.leaves.iter().filter(|it| it.what.has_places()).count() == 1;
        let facets = counts.into_iter().filter(|it| it.1 > 0).map(|((field, value), files)| {
            let (clause, exact) = match field {
                FacetField::Directory => {
                    (format!("path:/{}/**", value.split('/').map(escape).join("/")), is_sure)
                }
                FacetField::Language => (format!("lang:{value}"), is_sure),
                // Postings do not tell the kinds of a name that a file declares in several ways.
                FacetField::Kind => {
                    (format!("kind:{value} role:(definition OR declaration)"), false)
                }
                FacetField::Role => (format!("role:{value}"), is_sure && is_one_word),
            };
            Facet { field, value, files, exact, clause }
        });
        let facets = facets.sorted_by_key(|it| (it.field, Reverse(it.files))).collect_vec();
        let fields = facets.chunk_by(|a, b| a.field == b.field);
        let best = fields.flat_map(|it| it.iter().take(self.limit.unwrap_or(DEFAULT_LIMIT)));
        Page::default().serve(best.cloned().collect(), sink)
    }
}

fn groups(survey: &Survey) -> Result<BTreeMap<(FacetField, &'static str), RoaringBitmap>> {
    let mut groups = BTreeMap::<_, RoaringBitmap>::new();
    let keys = Language::ALL.iter().map(|language| keys::language(*language)).collect_vec();
    let keys = keys.iter().map(Vec::as_slice).collect_vec();
    let postings = survey.snapshot.reader.postings(&keys, &survey.bounds.possible)?;
    for (language, postings) in Language::ALL.iter().zip(postings) {
        let files = postings.iter().map(|posting| posting.id).collect();
        groups.insert((FacetField::Language, language.name()), files);
    }
    let leaves = survey.clauses.leaves.iter().zip(&survey.leaves);
    for &(id, _, usage) in leaves.filter(|it| it.0.is_wanted).flat_map(|it| &it.1.postings.files) {
        let roles = Role::ALL.iter().filter(|role| usage.contains(Usage::role(**role)));
        let roles = roles.map(|role| (FacetField::Role, role.name()));
        for group in roles.chain(usage.kind().map(|kind| (FacetField::Kind, kind.name()))) {
            groups.entry(group).or_default().insert(id);
        }
    }
    Ok(groups)
}

/// With several projects, a directory starts with its project's name.
fn directories(surveys: &[Survey]) -> Result<Vec<(String, usize)>> {
    let matching = surveys.iter().filter(|it| !it.bounds.possible.is_empty()).collect_vec();
    let [survey] = matching[..] else {
        let count = |it: &&Survey| (it.snapshot.project.clone(), it.bounds.possible.len() as usize);
        return Ok(matching.iter().map(count).collect());
    };
    let paths = StoredPath::all(survey.snapshot, survey.bounds.possible.iter())?;
    let (first, last) =
        paths.iter().map(StoredPath::bytes).minmax().into_option().unwrap_or_default();
    let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
    let below = paths
        .iter()
        .map(StoredPath::bytes)
        .filter_map(|path| Some(&path[..shared + memchr::memchr(b'/', &path[shared..])?]));
    let project =
        if surveys.len() > 1 { format!("{}/", survey.snapshot.project) } else { String::new() };
    let named = |(path, files)| (format!("{project}{}", String::from_utf8_lossy(path)), files);
    Ok(below.counts().into_iter().map(named).collect())
}
