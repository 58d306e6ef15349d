//! Finds the names and paths of one snapshot that fit a typed text, from its keys.

use std::ops::ControlFlow;

use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Budget, Result};
use symtrail_documents::keys::{self, Field, Trait, Usage};
use symtrail_documents::words::fold;
use symtrail_facts::{Declaration, FileId, Flags, Program};
use symtrail_query::Plan;
use symtrail_snapshot::Snapshot;

use super::Among;
use super::fit::{Fit, Typed, has_in_order};
use crate::words::spellings;

/// How many of the files that define a class are read for its members.
const MAX_OWNER_FILES: usize = 32;
/// How many declarations are read to find the names that a namespace holds.
const MAX_MEMBER_CHECKS: usize = 4000;

/// A name, a word or a path that fits.
pub struct Found<'a> {
    pub snapshot: &'a Snapshot,
    pub among: Among,
    pub text: String,
    pub fit: Fit,
    /// How many files have it.
    pub files: usize,
    /// The documents that declare it, or its file.
    documents: Vec<u32>,
    /// Whether those are all tests, or generated or vendored files.
    pub is_secondary: bool,
}

pub struct Finder<'a> {
    snapshot: &'a Snapshot,
    budget: &'a Budget,
    secondary: RoaringBitmap,
}

/// Whether a declaration lies in the scopes that were typed before its name, in any letter case.
pub fn is_within(declaration: &Declaration, owners: &[&str]) -> bool {
    let mut own = declaration.container.rsplit([':', '.']).filter(|part| !part.is_empty());
    // The container of `void B::c() {}` may lack a namespace that `using` has opened.
    let may_lack = |number| number > 0 && declaration.flags.contains(Flags::QUALIFIED);
    let mut owners = owners.iter().rev().enumerate();
    owners.all(|(number, owner)| own.next().map_or(may_lack(number), |it| fold(it) == fold(owner)))
}

impl<'a> Finder<'a> {
    pub fn new(snapshot: &'a Snapshot, budget: &'a Budget) -> Result<Finder<'a>> {
        Ok(Finder { snapshot, budget, secondary: snapshot.having(&Trait::Secondary.key())? })
    }

    /// Each wider range of keys is read only if those before it gave too few names.
    pub fn names(&self, among: Among, typed: &Typed, wanted: usize) -> Result<Vec<Found<'a>>> {
        let letters = typed.letters.as_str();
        let mut found = self.names_from(among, typed, letters, &|_| true)?;
        if found.len() >= wanted || !typed.is_long_enough() {
            return Ok(found);
        }
        // Reading every key takes longest, so trigrams first tell whether any file has the words.
        let plan = Plan::all(typed.words.iter().map(|word| Plan::of_text(word)));
        if !self.snapshot.satisfying(&plan, self.snapshot.files())?.is_empty() {
            found.extend(self.names_from(among, typed, "", &|name| typed.is_inside(name))?);
        }
        for start in [&letters[..letters.ceil_char_boundary(1)], ""] {
            if found.len() < if start.is_empty() { 1 } else { wanted } {
                let is_abbreviated = |name: &[u8]| has_in_order(letters.as_bytes(), name);
                found.extend(self.names_from(among, typed, start, &is_abbreviated)?);
            }
        }
        Ok(found.into_iter().unique_by(|it| it.text.clone()).collect())
    }

    fn names_from(
        &self,
        among: Among,
        typed: &Typed,
        start: &str,
        accept: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<Vec<Found<'a>>> {
        let ways = if among == Among::Words { Usage::TOKEN } else { Usage::DECLARED };
        let mut names = FxHashMap::<Vec<u8>, (usize, Vec<u32>)>::default();
        let range = Field::Word.starting_with(start);
        self.snapshot.terms(&range, &|key| accept(keys::text_of(key)), &mut |key, postings| {
            let (files, documents) = names.entry(key.to_vec()).or_default();
            *files += postings.len();
            let having = postings.iter().filter(|it| Usage::of(it.usage).intersects(ways));
            documents.extend(having.map(|posting| posting.id));
            if self.budget.is_spent() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let found = names.into_iter().filter(|(_, (_, documents))| !documents.is_empty());
        let found = found.filter_map(|(key, (files, documents))| {
            let text = keys::spelling(&key).into_owned();
            // The spelling shows where the words of `fillSuper` start.
            let fit =
                typed.fit(if text.is_ascii() { text.as_bytes() } else { keys::text_of(&key) })?;
            Some(self.found(among, text, fit, files, documents))
        });
        Ok(found.collect())
    }

    fn found(
        &self,
        among: Among,
        text: String,
        fit: Fit,
        files: usize,
        documents: Vec<u32>,
    ) -> Found<'a> {
        let is_secondary = documents.iter().all(|&id| self.secondary.contains(id));
        Found { snapshot: self.snapshot, among, text, fit, files, documents, is_secondary }
    }

    /// The names that are declared in some scopes, the outermost of which is first. The members of
    /// a class are in the few files that define it, and those of a namespace are found by name.
    pub fn members(&self, owners: &[&str], start: &str, wanted: usize) -> Result<Vec<Found<'a>>> {
        let (snapshot, typed, mut found) = (self.snapshot, &Typed::new(start), Vec::new());
        let range = keys::spellings_of(owners[owners.len() - 1]);
        let postings = spellings(snapshot, &range, &|_| true)?
            .into_iter()
            .flatten()
            .flat_map(|it| it.postings);
        let (mut mentioning, mut defining) = (RoaringBitmap::new(), RoaringBitmap::new());
        for posting in postings {
            mentioning.insert(posting.id);
            defining
                .extend(Usage::of(posting.usage).contains(Usage::DEFINED).then_some(posting.id));
        }
        if mentioning.is_empty() {
            return Ok(found);
        }
        if !typed.letters.is_empty() {
            let mut named = self.names_from(Among::Symbols, typed, &typed.letters, &|_| true)?;
            named.sort_by(|a, b| (a.fit, b.files, &a.text).cmp(&(b.fit, a.files, &b.text)));
            let mut checks = 0;
            for name in named {
                let may_hold =
                    |id: &&u32| mentioning.contains(**id) || !snapshot.files().contains(**id);
                let mut documents = name.documents.iter().filter(may_hold).inspect(|_| checks += 1);
                let holds = |id: &u32| {
                    snapshot
                        .declarations(FileId(*id), &name.text)
                        .iter()
                        .any(|it| is_within(it, owners))
                };
                // The modules of other languages are no containers, so ranking decides for a whole name.
                if name.text == start || documents.any(holds) {
                    found.push(name);
                }
                if checks > MAX_MEMBER_CHECKS || found.len() > wanted + 2 {
                    break;
                }
            }
        }
        if found.len() >= wanted {
            return Ok(found);
        }
        for id in defining.iter().take(MAX_OWNER_FILES) {
            for declaration in snapshot.document(FileId(id))?.outline()? {
                if is_within(&declaration, owners)
                    && let Some(fit) = typed.fit(declaration.name.as_bytes())
                {
                    let files = snapshot.mentioning(&declaration.name).len() as usize;
                    found.push(self.found(
                        Among::Symbols,
                        declaration.name.to_string(),
                        fit,
                        files,
                        vec![id],
                    ));
                }
            }
        }
        Ok(found.into_iter().unique_by(|it| it.text.clone()).collect())
    }

    /// A path may be typed as it is printed: behind its project's name, its source's path, or `./`.
    pub fn paths(&self, text: &str) -> Result<Vec<Found<'a>>> {
        let Snapshot { project, source, .. } = self.snapshot;
        let text = text.strip_prefix(source.as_str()).unwrap_or(text);
        let text = text.trim_start_matches("./").trim_start_matches("../").trim_start_matches('/');
        let below =
            text.strip_prefix(project.as_str()).and_then(|rest| rest.strip_prefix(['/', ' ']));
        let readings = [text].into_iter().chain(below).map(Typed::new).collect_vec();
        let fit = |key: &[u8]| {
            let fit = readings.iter().filter_map(|typed| typed.fit_path(&key[1..])).min()?;
            // All of a path is a better fit than the end of a longer one.
            let is_all = |typed: &Typed| typed.letters.as_bytes().eq_ignore_ascii_case(&key[1..]);
            let is_end = fit == Fit::Whole && text.contains('/') && !readings.iter().any(is_all);
            Some(if is_end { Fit::Start } else { fit })
        };
        let mut found = Vec::new();
        let range = Field::Path.starting_with("");
        self.snapshot.terms(&range, &|key| fit(key).is_some(), &mut |key, postings| {
            found.extend(fit(key).zip(postings.first()).map(|(fit, posting)| {
                let path = String::from_utf8_lossy(&key[1..]).into_owned();
                self.found(Among::Paths, path, fit, 1, vec![posting.id])
            }));
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }
}
