//! The files that a pattern must be tried on: those that its plan and its path filters leave.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::Arc;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use itertools::{Either, Itertools};
use roaring::RoaringBitmap;
use symtrail_documents::keys::{self, Field, LONGEST_WORD, Trait};
use symtrail_documents::trigrams;
use symtrail_facts::{FileId, Language};
use symtrail_query::Plan;
use symtrail_store::{KeyRange, Part, TrigramPlan};

use super::Grep;
use crate::snapshot::read_header;
use crate::{Error, File, Result, Snapshot, View};

/// The longest words of a pattern are the rarest, and each lookup costs as much as a few files.
const MOST_WORDS: usize = 4;
const FEW_FILES: u64 = 4;

impl Snapshot {
    /// Those of some files that may satisfy a plan.
    pub(crate) fn satisfying(&self, plan: &Plan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        if let Some(stored) = stored(plan) {
            return Ok(self.reader.trigrams(&stored, within)?);
        }
        let mut found = RoaringBitmap::new();
        match plan {
            Plan::Word(text) | Plan::Prefix(text) => {
                let is_whole = matches!(plan, Plan::Word(_));
                let (start, end) = if is_whole {
                    keys::spellings_of(text)
                } else {
                    Field::Word.starting_with(text)
                };
                let range = KeyRange { start: &start, end: &end, accept: &|_| true };
                self.reader.terms(range, within, &mut |_, postings| {
                    found.extend(postings.iter().map(|posting| posting.id));
                    ControlFlow::Continue(())
                })?;
                // A folded letter can be a third as long as its spelling.
                if !is_whole || text.len() > LONGEST_WORD / 3 {
                    found |= self.having(&Trait::LongWords.key())? & within;
                }
            }
            Plan::Any(parts) => {
                for part in parts {
                    found |= self.satisfying(part, &(within - &found))?;
                }
            }
            Plan::All(parts) => {
                let (trigrams, mut others): (_, Vec<&Plan>) = parts
                    .iter()
                    .partition_map(|part| stored(part).map_or(Either::Right(part), Either::Left));
                others.sort_by_key(|part| match part {
                    Plan::Word(text) | Plan::Prefix(text) => Reverse(text.len()),
                    _ => Reverse(usize::MAX),
                });
                others.truncate(MOST_WORDS);
                // One rare word spares reading a dozen lists of trigrams.
                let word = others.iter().position(|part| matches!(part, Plan::Word(_)));
                found = match word {
                    Some(word) => self.satisfying(others.remove(word), within)?,
                    None => within.clone(),
                };
                if word.is_none() || found.len() > FEW_FILES {
                    found = self.reader.trigrams(&TrigramPlan::All(trigrams), &found)?;
                }
                for part in others {
                    found = self.satisfying(part, &found)?;
                }
            }
            Plan::Trigram(_) => found.clone_from(within),
        }
        Ok(found)
    }
}

/// None if the plan asks for words.
fn stored(plan: &Plan) -> Option<TrigramPlan> {
    Some(match plan {
        Plan::Trigram(it) => TrigramPlan::Trigram(*trigrams::of(&String::from_iter(it)).first()?),
        Plan::All(parts) => TrigramPlan::All(parts.iter().map(stored).collect::<Option<_>>()?),
        Plan::Any(parts) => TrigramPlan::Any(parts.iter().map(stored).collect::<Option<_>>()?),
        Plan::Word(_) | Plan::Prefix(_) => return None,
    })
}

/// In order of project and path.
pub fn candidates<'a>(grep: &Grep, plan: &Plan, view: &'a View) -> Result<Vec<File<'a>>> {
    let filter = PathFilter::new(grep)?;
    let mut named = Vec::new();
    for path in &grep.paths {
        let readings = view.readings(path).into_iter();
        let mut found = readings.map(|(snapshot, path)| Ok((snapshot, snapshot.files_at(&path)?)));
        let found = found.find(
            |it| !matches!(it, Result::<(_, RoaringBitmap)>::Ok((_, files)) if files.is_empty()),
        );
        match found {
            Some(found) => named.push(found?),
            None if matches!(path.as_str(), "." | "./") => {
                named.extend(view.snapshots().iter().map(|it| (it, it.files().clone())));
            }
            None => return Err(view.no_path(path)),
        }
    }
    let mut files = Vec::new();
    for snapshot in view.snapshots() {
        let own = named.iter().filter(|(it, _)| it.project == snapshot.project);
        let within = match grep.paths.is_empty() {
            true => snapshot.files().clone(),
            false => own.fold(RoaringBitmap::new(), |all, (_, files)| all | files),
        };
        let ids = snapshot.satisfying(plan, &within)?.iter().collect_vec();
        snapshot.reader.expect(&ids, &[Part::Header])?;
        let first = files.len();
        for id in ids {
            // A scan would only push what is worth keeping out of the cache.
            let header = Arc::new(read_header(&*snapshot.reader, id)?);
            if header.has_text && filter.admits(&header.path) {
                files.push(File { snapshot, id: FileId(id), header });
            }
        }
        // Ids mostly follow paths, and this sort is quick on such runs.
        files[first..].sort_by(|a, b| a.path().cmp(b.path()));
        let ids = files[first..].iter().map(|file| file.id.0).collect_vec();
        snapshot.reader.expect(&ids, &[Part::Contents, Part::Facts])?;
    }
    Ok(files)
}

struct PathFilter {
    globs: Override,
    types: Types,
}

impl PathFilter {
    fn new(grep: &Grep) -> Result<PathFilter> {
        let bad = |error: ignore::Error| Error::BadRequest(error.to_string());
        let mut globs = OverrideBuilder::new(".");
        for glob in &grep.globs {
            globs.add(glob).map_err(bad)?;
        }
        let mut types = TypesBuilder::new();
        if !grep.types.is_empty() || !grep.not_types.is_empty() {
            let known = types.add_defaults().definitions();
            let is_new = |it: &&Language| known.iter().all(|known| known.name() != it.name());
            for language in Language::ALL.iter().filter(is_new) {
                for extension in language.extensions() {
                    types.add(language.name(), &format!("*.{extension}")).map_err(bad)?;
                }
            }
        }
        for name in &grep.types {
            types.select(name);
        }
        for name in &grep.not_types {
            types.negate(name);
        }
        Ok(PathFilter { globs: globs.build().map_err(bad)?, types: types.build().map_err(bad)? })
    }

    /// As in ripgrep, a glob that names a file outweighs its type.
    fn admits(&self, path: &str) -> bool {
        let mut directories = path.match_indices('/').map(|(end, _)| &path[..end]);
        if !self.globs.is_empty() && directories.any(|it| self.globs.matched(it, true).is_ignore())
        {
            return false;
        }
        let by_glob = self.globs.matched(path, false);
        by_glob.is_whitelist()
            || !by_glob.is_ignore()
                && (self.types.is_empty() || !self.types.matched(path, false).is_ignore())
    }
}
