//! How the files of a query divide by directory, language, kind and role.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use itertools::Itertools;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Result, Sink, Summary};
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::{FileId, Kind, Language, Role};
use symtrail_query::{Field, Occur, quote};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use crate::bounds::QueryBounds;
use crate::clauses::{Clauses, MatchFilter, Tree, What};
use crate::hits::FileScan;
use crate::paths::StoredPath;
use crate::{Form, files_in_language};

/// How many files are read, and for how long, where postings leave a count open. Facets come with
/// every page of results, so past this they give upper bounds.
const MAX_READ: usize = 400;
const READING_TIME: Duration = Duration::from_millis(500);
const DEFAULT_LIMIT: usize = 10;

/// Ways to narrow a query. Within a field, the values with the most files come first.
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
    /// If not, the number of files is an upper bound.
    pub exact: bool,
    /// What to add to the query's `filters` for these files alone.
    pub clause: String,
    /// Of a directory: its path, starting with its project's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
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
        let clauses = Clauses::new(&query, &view)?;
        let has_projects = !view.projects_in_scope().all_equal();
        let view = clauses.narrowed(&view);
        let mut tallies: Vec<Tally> =
            QueryBounds::all(&view, &clauses)?.into_iter().map(Tally::new).collect();
        read_open_files(&view, &mut tallies)?;
        tallies.retain(|tally| !tally.files.possible.is_empty());

        let mut counts = BTreeMap::<(FacetField, String), Count>::new();
        let is_one_project = tallies.iter().map(|it| &it.query_bounds.snapshot.project).all_equal();
        for (directory, count) in directories(&tallies, is_one_project)? {
            counts.insert((FacetField::Directory, directory), count);
        }
        for tally in &tallies {
            let mut add = |field, name: &str, files: &Files, within: &RoaringBitmap| {
                counts.entry((field, name.to_owned())).or_default().add(files, within);
            };
            for (language, files) in languages(&tally.query_bounds)? {
                add(FacetField::Language, language.name(), &tally.files, &files);
            }
            for (value, files) in &tally.values {
                let (field, name) = value.name();
                add(field, name, files, &tally.files.possible);
            }
        }
        let facets = counts.into_iter().filter(|(_, count)| count.possible > 0);
        let facets = facets.map(|((field, name), count)| facet(field, name, count, has_projects));
        let facets = facets.sorted_by_key(|it| (it.field, Reverse(it.files))).collect_vec();
        let fields = facets.chunk_by(|a, b| a.field == b.field);
        let best = fields.flat_map(|it| it.iter().take(self.limit.unwrap_or(DEFAULT_LIMIT)));
        let summary = Page::default().serve(best.cloned().collect(), sink)?;
        Ok(crate::unless_late(summary, &view))
    }
}

fn facet(field: FacetField, name: String, count: Count, has_projects: bool) -> Facet {
    let clause = match field {
        FacetField::Directory => format!("within:{}", quote(&name)),
        FacetField::Language => format!("lang:{name}"),
        // The role comes first, which spares resolving uses for their kinds.
        FacetField::Kind => format!("role:(definition OR declaration) kind:{name}"),
        FacetField::Role => format!("role:{name}"),
    };
    let within = (field == FacetField::Directory).then(|| name.clone());
    let value = match name.split_once('/') {
        Some((_, path)) if within.is_some() && !has_projects => path.to_owned(),
        _ => name,
    };
    Facet {
        field,
        value,
        files: count.possible,
        exact: count.sure == count.possible,
        clause,
        within,
    }
}

/// A value that narrows the places in a file, unlike a directory or a language.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Role(Role),
    Kind(Kind),
}

impl Value {
    fn name(self) -> (FacetField, &'static str) {
        match self {
            Value::Role(role) => (FacetField::Role, role.name()),
            Value::Kind(kind) => (FacetField::Kind, kind.name()),
        }
    }

    fn filters(self) -> Vec<MatchFilter> {
        match self {
            Value::Role(role) => vec![MatchFilter::Role(role)],
            Value::Kind(kind) => vec![MatchFilter::Declares, MatchFilter::Kind(kind)],
        }
    }
}

/// The files that a click gives lie between `sure` and `possible`.
#[derive(Default)]
struct Files {
    sure: RoaringBitmap,
    possible: RoaringBitmap,
}

#[derive(Default)]
struct Count {
    sure: u64,
    possible: u64,
}

impl Count {
    fn add(&mut self, files: &Files, within: &RoaringBitmap) {
        self.sure += files.sure.intersection_len(within);
        self.possible += files.possible.intersection_len(within);
    }
}

/// What is known of the files of one snapshot.
struct Tally<'a> {
    query_bounds: QueryBounds<'a>,
    files: Files,
    /// Only those that some file is known to have, since a click on another might lead to nothing.
    values: BTreeMap<Value, Files>,
    /// The files of which postings do not tell all.
    open: RoaringBitmap,
}

impl<'a> Tally<'a> {
    /// If the query looks for one word and nothing else, its postings say how each file uses it.
    fn new(query_bounds: QueryBounds<'a>) -> Tally<'a> {
        let (sure, possible) =
            (query_bounds.bounds.sure.clone(), query_bounds.bounds.possible.clone());
        let (mut values, mut open) = (BTreeMap::<Value, Files>::new(), possible.clone());
        let leaves = query_bounds.clauses.leaves.iter().zip(&query_bounds.leaves);
        match leaves.filter(|(leaf, _)| leaf.is_wanted_place()).collect_vec()[..] {
            [] => open -= &sure,
            [(leaf, known)] if !has_choice(&query_bounds.clauses.root) => {
                if let What::Word(field, _) = leaf.what {
                    open -= &sure - &known.postings.made_in;
                    let postings = known.postings.files.iter();
                    for &(id, _, usage) in postings.clone().filter(|it| sure.contains(it.0)) {
                        let declares = usage.intersects(Usage::DEFINITION | Usage::DECLARATION);
                        open.extend((declares && usage.kind().is_none()).then_some(id));
                        let is_seen = |role: &&Role| {
                            usage.contains(Usage::role(**role))
                                && (field != Field::Defs || **role == Role::Definition)
                        };
                        let roles = Role::ALL.iter().filter(is_seen).map(|role| Value::Role(*role));
                        for value in roles.chain(usage.kind().map(Value::Kind)) {
                            values.entry(value).or_default().sure.insert(id);
                        }
                    }
                }
            }
            _ => {}
        }
        for files in values.values_mut() {
            files.sure -= &open;
        }
        Tally { query_bounds, files: Files { sure, possible }, values, open }
    }

    /// The values that a file has, or `None` if it does not match.
    fn read(&self, id: u32) -> Result<Option<Vec<Value>>> {
        let (file, root) =
            (self.query_bounds.snapshot.document(FileId(id))?, &self.query_bounds.clauses.root);
        let text = file.text()?;
        let mut scan = FileScan::new(&self.query_bounds, &file, &text);
        scan.wants_names = true;
        if scan.matches(root)?.is_none() {
            return Ok(None);
        }
        let seen = scan.seen().flat_map(|hit| {
            let kind = hit.kind().filter(|_| hit.role().is_some_and(Role::declares));
            hit.role().map(Value::Role).into_iter().chain(kind.map(Value::Kind))
        });
        let seen = seen.sorted().dedup().map(|value| (value, value.filters())).collect_vec();
        let mut own = Vec::new();
        for (value, filters) in seen {
            scan.filters = filters;
            own.extend(scan.matches(root)?.map(|_| value));
        }
        Ok(Some(own))
    }

    /// Adds what reading some of the open files has shown.
    fn settle(&mut self, read: Vec<(u32, Option<Vec<Value>>)>) {
        for (id, values) in read {
            self.open.remove(id);
            let Some(values) = values else {
                self.files.possible.remove(id);
                continue;
            };
            self.files.sure.insert(id);
            for value in values {
                self.values.entry(value).or_default().sure.insert(id);
            }
        }
    }

    /// Gives each value the unread files that may have it, and the files that match whatever it is.
    fn bound(&mut self, values: &[Value]) -> Result<()> {
        let regardless = self.query_bounds.possible_without_places();
        for value in values {
            let files = self.values.entry(*value).or_default();
            let unread = match self.open.is_empty() {
                true => RoaringBitmap::new(),
                false => self.query_bounds.possible_with(&value.filters())? & &self.open,
            };
            files.possible = &files.sure | unread | &regardless;
        }
        Ok(())
    }
}

fn has_choice(tree: &Tree<usize>) -> bool {
    let Tree::Group(parts) = tree else { return false };
    parts.iter().any(|(occur, part)| *occur == Occur::Optional || has_choice(part))
}

fn read_open_files(view: &View, tallies: &mut [Tally]) -> Result<()> {
    let open =
        tallies.iter().enumerate().flat_map(|(at, it)| it.open.iter().map(move |id| (at, id)));
    // Files from all over the tree show more values than neighbours do.
    let count: u64 = tallies.iter().map(|tally| tally.open.len()).sum();
    let open = open.step_by((count as usize).div_ceil(MAX_READ).max(1)).collect_vec();
    let mut hurried = view.clone();
    hurried.budget = view.budget.shortened(READING_TIME);
    let (mut read, mut nowhere) = (vec![Vec::new(); tallies.len()], |()| ControlFlow::Continue(()));
    let _: ControlFlow<()> = hurried.scan(
        &open,
        &mut Pager::new(Page::default(), &mut nowhere),
        |&(at, id)| Ok((at, id, tallies[at].read(id)?)),
        |(at, id, values), _| {
            read[at].push((id, values));
            ControlFlow::Continue(())
        },
    )?;
    tallies.iter_mut().zip(read).for_each(|(tally, read)| tally.settle(read));
    let values =
        tallies.iter().flat_map(|it| it.values.keys().copied()).sorted().dedup().collect_vec();
    let mut matching = tallies.iter_mut().filter(|tally| !tally.files.possible.is_empty());
    matching.try_for_each(|tally| tally.bound(&values))
}

fn languages(query_bounds: &QueryBounds) -> Result<Vec<(Language, RoaringBitmap)>> {
    let keys = Language::ALL.iter().map(|language| keys::language(*language)).collect_vec();
    let keys = keys.iter().map(Vec::as_slice).collect_vec();
    let postings = query_bounds.snapshot.reader.postings(&keys, &query_bounds.bounds.possible)?;
    let each = Language::ALL.iter().zip(postings).map(|(&language, postings)| match language {
        Language::C | Language::Cxx => {
            Ok((language, files_in_language(query_bounds.snapshot, language)?))
        }
        _ => Ok((language, postings.iter().map(|posting| posting.id).collect())),
    });
    each.collect()
}

/// The projects; or within one, the directories one level below that which all files share.
fn directories(tallies: &[Tally], is_one_project: bool) -> Result<BTreeMap<String, Count>> {
    let (mut counts, mut paths) = (BTreeMap::<String, Count>::new(), Vec::new());
    for Tally { query_bounds, files, .. } in tallies {
        if is_one_project {
            let own = StoredPath::all(query_bounds.snapshot, files.possible.iter())?;
            paths.extend(own.into_iter().map(|path| (files.sure.contains(path.id), path)));
        } else {
            counts
                .entry(query_bounds.snapshot.project.clone())
                .or_default()
                .add(files, &files.possible);
        }
    }
    let ends = paths.iter().map(|(_, path)| path.bytes()).minmax();
    let Some((first, last)) = ends.into_option() else { return Ok(counts) };
    let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
    let below = paths.iter().filter_map(|(is_sure, path)| {
        let end = shared + memchr::memchr(b'/', &path.bytes()[shared..])?;
        Some((&path.bytes()[..end], u64::from(*is_sure)))
    });
    let sums = below.into_grouping_map().fold_with(
        |_, _| Count::default(),
        |count, _, sure| Count { sure: count.sure + sure, possible: count.possible + 1 },
    );
    let project = &tallies[0].query_bounds.snapshot.project;
    let named = |(path, count)| (format!("{project}/{}", String::from_utf8_lossy(path)), count);
    Ok(sums.into_iter().map(named).collect())
}
