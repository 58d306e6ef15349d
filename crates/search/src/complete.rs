//! Completes the start or an abbreviation of a symbol, a path or a word.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Location, Page, Result, Sink, Summary};
use symtrail_documents::keys::{self, Field, LONGEST_WORD, Trait, Usage};
use symtrail_documents::words::fold;
use symtrail_facts::{FileId, FilePosition, Kind, Program};
use symtrail_snapshot::{File, Question, Snapshot, View};
use symtrail_store::Posting;
use utoipa::ToSchema;

use crate::order::MAX_TO_WEIGH;
use crate::paths::StoredPath;
use crate::words::importance;

const DEFAULT_LIMIT: usize = 20;
/// A shorter abbreviation fits nearly everything.
const SHORTEST_ABBREVIATION: usize = 3;

/// What starts with a text, and then what holds its letters in order, in any letter case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Complete {
    /// Such as `CGBuil`, `emitbuiltexp`, `Sema::Check` or `fs/ext4/su`.
    pub text: String,
    pub among: Among,
    /// Without a limit, 20.
    #[serde(flatten)]
    pub page: Page,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Among {
    /// Symbols and paths.
    #[default]
    All,
    /// What is declared outside function bodies.
    Symbols,
    Paths,
    /// The tokens of all text.
    Words,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Completion {
    /// The unqualified name, the path or the word.
    pub text: String,
    /// Which of those it is.
    pub among: Among,
    #[schema(value_type = Option<String>)]
    pub kind: Option<Kind>,
    /// A symbol's name with its container.
    pub symbol: Option<String>,
    pub project: String,
    /// A symbol's best definition, or the start of a file.
    pub location: Option<Location>,
    /// How many files have the name or the word.
    pub files: u64,
    /// It does not start with the text.
    pub fuzzy: bool,
}

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
    /// With the number of runs of letters that the abbreviation is made of.
    Scattered(usize),
}

struct Found<'a> {
    snapshot: &'a Snapshot,
    among: Among,
    text: String,
    fit: Fit,
    files: usize,
    /// The documents that declare it, or its file; the best first.
    homes: Vec<u32>,
    is_secondary: bool,
}

impl Question for Complete {
    const NAME: &'static str = "complete";
    type Item = Completion;

    fn answer(&self, view: &View, sink: Sink<Completion>) -> Result<Summary> {
        let text = self.text.trim();
        if text.len() > LONGEST_WORD {
            return Err(Error::BadRequest(format!(
                "at most {LONGEST_WORD} bytes can be completed"
            )));
        }
        let page = Page { limit: self.page.limit.or(Some(DEFAULT_LIMIT)), ..self.page };
        let split = text.rsplit_once("::").or_else(|| text.rsplit_once('.'));
        let (owner, name) = split.filter(|_| self.among != Among::Words).unwrap_or(("", text));
        let owner = owner.rsplit([':', '.']).next().unwrap_or_default();
        let mut found = Vec::new();
        for snapshot in
            view.snapshots().iter().take_while(|_| !text.is_empty() && !view.budget.is_spent())
        {
            let secondary = snapshot.having(&Trait::Secondary.key())?;
            let finder = Finder { snapshot, secondary: &secondary };
            if self.among != Among::Paths && !text.contains('/') {
                let among = if self.among == Among::Words { Among::Words } else { Among::Symbols };
                found.extend(finder.names(among, owner, &fold(name), page.end())?);
            }
            if matches!(self.among, Among::All | Among::Paths) {
                found.extend(finder.paths(&fold(text))?);
            }
        }
        let best = found.iter().k_smallest_by_key(page.end().saturating_add(1), |it| {
            let own = if it.among == Among::Paths { keys::base_name(&it.text) } else { &it.text };
            let popularity = Reverse(it.files.checked_ilog2());
            let is_recased = !own.starts_with(name);
            (
                it.fit,
                it.is_secondary,
                is_recased,
                popularity,
                own.len(),
                &it.text,
                &it.snapshot.project,
            )
        });
        let completions = best.map(|it| it.completion(owner)).filter_map(Result::transpose);
        let completions: Vec<_> = completions.try_collect()?;
        let summary = page.serve(completions, sink)?;
        Ok(Summary { total: None, total_is_exact: false, ..summary })
    }
}

/// The typed text is folded.
fn fit(typed: &[u8], text: &[u8]) -> Option<Fit> {
    let starts = |text: &[u8], start: &[u8]| {
        text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
    };
    if starts(text, typed) {
        return Some(if text.len() == typed.len() { Fit::Whole } else { Fit::Start });
    }
    let holds = |mut rest: &[u8], text: &[u8]| {
        for byte in text {
            rest = rest.strip_prefix(&[byte.to_ascii_lowercase()]).unwrap_or(rest);
        }
        rest.is_empty()
    };
    if typed.len() < SHORTEST_ABBREVIATION || !holds(typed, text) {
        return None;
    }
    // Each run is the longest that leaves room for the rest.
    let (mut typed, mut text, mut runs) = (typed, text, 0);
    while !typed.is_empty() {
        let run = |at: usize| {
            typed.iter().zip(&text[at..]).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        let ends = (0..text.len()).map(|at| (run(at), Reverse(at))).filter(|it| it.0 > 0);
        let (length, Reverse(at)) = ends
            .filter(|&(length, Reverse(at))| holds(&typed[length..], &text[at + length..]))
            .max()?;
        runs += 1 + usize::from(runs == 0 && at > 0);
        (typed, text) = (&typed[length..], &text[at + length..]);
    }
    Some(Fit::Scattered(runs))
}

struct Finder<'a, 's> {
    snapshot: &'a Snapshot,
    secondary: &'s RoaringBitmap,
}

impl<'a> Finder<'a, '_> {
    /// Each wider range of keys is read only if the last gave too few.
    fn names(
        &self,
        among: Among,
        owner: &str,
        typed: &str,
        wanted: usize,
    ) -> Result<Vec<Found<'a>>> {
        let owners = (!owner.is_empty()).then(|| self.snapshot.mentioning(owner));
        if owners.as_ref().is_some_and(|it| it.is_empty()) {
            return Ok(Vec::new());
        }
        if owners.is_some() {
            return self.members(owner, typed);
        }
        let mut found = self.names_from(among, typed, typed)?;
        if typed.len() >= SHORTEST_ABBREVIATION && found.len() < wanted {
            found = self.names_from(among, &typed[..typed.ceil_char_boundary(1)], typed)?;
            if found.is_empty() {
                found = self.names_from(among, "", typed)?;
            }
        }
        Ok(found)
    }

    fn names_from(&self, among: Among, start: &str, typed: &str) -> Result<Vec<Found<'a>>> {
        let ways = if among == Among::Words { Usage::TOKEN } else { Usage::DECLARED };
        let fit = |key: &[u8]| fit(typed.as_bytes(), keys::text_of(key));
        let rank = |it: &Posting| {
            let usage = Usage::of(it.usage);
            (
                !usage.contains(Usage::DEFINED),
                self.secondary.contains(it.id),
                Reverse(importance(usage.kind())),
            )
        };
        let mut names = FxHashMap::<Vec<u8>, (usize, Vec<Posting>)>::default();
        let range = Field::Word.starting_with(start);
        self.snapshot.terms(
            &range,
            &|key| !start.is_empty() && start == typed || fit(key).is_some(),
            &mut |key, postings| {
                let (files, homes) = names.entry(key.to_vec()).or_default();
                *files += postings.len();
                homes.extend(postings.iter().filter(|it| Usage::of(it.usage).intersects(ways)));
                ControlFlow::Continue(())
            },
        )?;
        let found = names.into_iter().filter_map(|(key, (files, homes))| {
            let best = homes.into_iter().min_set_by_key(rank);
            let is_secondary = self.secondary.contains(best.first()?.id);
            let homes = best.iter().map(|it| it.id).collect();
            let (snapshot, text) = (self.snapshot, keys::spelling(&key).into_owned());
            Some(Found { snapshot, among, text, fit: fit(&key)?, files, homes, is_secondary })
        });
        Ok(found.collect())
    }

    /// What is declared in a container, by the files that declare the container.
    fn members(&self, owner: &str, typed: &str) -> Result<Vec<Found<'a>>> {
        const MAX_FILES: usize = 200;
        let (snapshot, mut found) = (self.snapshot, Vec::new());
        for id in snapshot.declarers(owner).defining.iter().take(MAX_FILES) {
            for declaration in snapshot.document(FileId(id))?.outline()? {
                if let Some(fit) = fit(typed.as_bytes(), fold(&declaration.name).as_bytes())
                    && is_within(&declaration.container, owner)
                {
                    let (among, text, homes) =
                        (Among::Symbols, declaration.name.to_string(), vec![id]);
                    let (files, is_secondary) =
                        (snapshot.mentioning(&text).len() as usize, self.secondary.contains(id));
                    found.push(Found { snapshot, among, text, fit, files, homes, is_secondary });
                }
            }
        }
        Ok(found.into_iter().unique_by(|it| it.text.clone()).collect())
    }

    /// A text without a slash is compared with the last component alone.
    fn paths(&self, typed: &str) -> Result<Vec<Found<'a>>> {
        let depth = typed.matches('/').count();
        let fit = |key: &[u8]| {
            let (typed, path) = (typed.as_bytes(), &key[1..]);
            let tail =
                memchr::memrchr_iter(b'/', path).nth(depth).map_or(path, |at| &path[at + 1..]);
            fit(typed, tail)
                .into_iter()
                .chain((depth > 0).then(|| fit(typed, path)).flatten())
                .min()
        };
        let mut found = Vec::new();
        self.snapshot.terms(
            &Field::Path.starting_with(""),
            &|key| fit(key).is_some(),
            &mut |key, postings| {
                found.extend(fit(key).zip(postings.first()).map(|(fit, posting)| Found {
                    snapshot: self.snapshot,
                    among: Among::Paths,
                    text: String::from_utf8_lossy(&key[1..]).into_owned(),
                    fit,
                    files: 1,
                    homes: vec![posting.id],
                    is_secondary: self.secondary.contains(posting.id),
                }));
                ControlFlow::Continue(())
            },
        )?;
        Ok(found)
    }
}

fn is_within(container: &str, owner: &str) -> bool {
    owner.is_empty() || container.rsplit([':', '.']).next() == Some(owner)
}

impl Found<'_> {
    fn best_home(&self) -> Result<Option<File<'_>>> {
        let (snapshot, mut ranked) = (self.snapshot, Vec::new());
        let homes = StoredPath::all(snapshot, self.homes.iter().copied())?;
        for home in &homes {
            let includers =
                if homes.len() <= MAX_TO_WEIGH { home.includers(snapshot)? } else { None };
            ranked.push((
                Reverse(includers),
                home.text().matches('/').count(),
                home.bytes(),
                home.id,
            ));
        }
        ranked.into_iter().min().map(|(.., id)| snapshot.document(FileId(id))).transpose()
    }

    fn completion(&self, owner: &str) -> Result<Option<Completion>> {
        let snapshot = self.snapshot;
        let mut completion = Completion {
            text: self.text.clone(),
            among: self.among,
            project: snapshot.project.clone(),
            files: self.files as u64,
            fuzzy: matches!(self.fit, Fit::Scattered(_)),
            ..Completion::default()
        };
        if self.among == Among::Paths {
            completion.location = Some(Location { path: self.text.clone(), line: 1, column: 1 });
        } else if self.among == Among::Symbols {
            let Some(home) = self.best_home()? else { return Ok(None) };
            let declarations = home.declarations(&self.text)?.into_iter();
            let best = declarations.filter(|it| is_within(&it.container, owner));
            let Some(best) = best.min_by_key(|it| (it.role(), Reverse(importance(Some(it.kind)))))
            else {
                return Ok(None);
            };
            let separator =
                if best.container.is_empty() { "" } else { home.header.language.separator() };
            completion.kind = Some(best.kind);
            completion.symbol = Some(format!("{}{separator}{}", best.container, best.name));
            completion.location =
                Some(snapshot.location(FilePosition { file: home.id, position: best.position }));
        }
        Ok(Some(completion))
    }
}
