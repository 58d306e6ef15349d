//! The files that a `path:` term selects. As in OpenGrok, a path starts with its project's name.

use std::ops::ControlFlow;
use std::sync::Arc;

use regex::Regex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Error, Result};
use symtrail_documents::Header;
use symtrail_documents::keys::{self, Field};
use symtrail_documents::words::path_tokens;
use symtrail_query::{Term, path_glob};
use symtrail_snapshot::Snapshot;
use symtrail_store::{Bytes, Part};

use crate::token_search::{Phrase, Word};

pub enum PathTest {
    Phrase(Phrase),
    /// A wildcard matches if it fits one token of the path, or whole components as a glob.
    Token(Word, Option<Regex>),
}

impl PathTest {
    pub fn new(term: &Term, folds: bool) -> Result<PathTest> {
        Ok(match term {
            Term::Word(word) => {
                PathTest::Phrase(Phrase::new(std::slice::from_ref(word), 0, folds)?)
            }
            Term::Phrase { tokens, slop } => PathTest::Phrase(Phrase::new(tokens, *slop, folds)?),
            Term::Wildcard(glob) => {
                let glob = path_glob(glob, folds).map_err(Error::BadRequest)?;
                PathTest::Token(Word::new(term, folds)?, Some(glob))
            }
            _ => PathTest::Token(Word::new(term, folds)?, None),
        })
    }

    fn fits(&self, project: &str, path: &str) -> bool {
        let mut tokens = path_tokens(project).chain(path_tokens(path));
        match self {
            PathTest::Phrase(phrase) => !phrase.places(tokens).is_empty(),
            PathTest::Token(_, Some(glob))
                if glob.is_match(path) || glob.is_match(&[project, path].join("/")) =>
            {
                true
            }
            PathTest::Token(word, _) => tokens.any(|token| word.matcher.matches(token)),
        }
    }

    pub fn files(&self, snapshot: &Snapshot) -> Result<RoaringBitmap> {
        let (project, mut files) = (&snapshot.project, RoaringBitmap::new());
        let PathTest::Phrase(Phrase { words, .. }) = self else {
            let accept =
                |key: &[u8]| self.fits(project, &String::from_utf8_lossy(keys::text_of(key)));
            snapshot.terms(&Field::Path.starting_with(""), &accept, &mut |_, postings| {
                files.extend(postings.iter().map(|posting| posting.id));
                ControlFlow::Continue(())
            })?;
            return Ok(files);
        };
        files.clone_from(snapshot.files());
        for word in
            words.iter().filter(|word| !path_tokens(project).any(|it| word.matcher.matches(it)))
        {
            files &= snapshot.having(&Field::PathToken.key(&word.needle))?;
        }
        if matches!(&words[..], [word] if word.matcher.folds()) {
            return Ok(files);
        }
        let paths = StoredPath::all(snapshot, files.iter())?.into_iter();
        Ok(paths.filter(|it| self.fits(project, it.text())).map(|it| it.id).collect())
    }
}

/// A file's path, which costs less than its whole header.
pub struct StoredPath {
    pub id: u32,
    bytes: Bytes,
}

impl StoredPath {
    pub fn all(snapshot: &Snapshot, ids: impl Iterator<Item = u32>) -> Result<Vec<StoredPath>> {
        let ids: Vec<u32> = ids.collect();
        snapshot.reader.prefetch(&ids, &[Part::Header])?;
        let read = |id| {
            let header = snapshot.reader.part(id, Part::Header)?;
            let path =
                Header::path_of(&header).ok_or_else(|| Error::damaged(format!("document {id}")))?;
            Ok(StoredPath { id, bytes: header.slice_ref(path.as_bytes()) })
        };
        ids.into_iter().map(read).collect()
    }

    /// The binary logarithm of the number of files that include or import one of its name.
    pub fn includers(&self, snapshot: &Snapshot) -> Result<Option<u32>> {
        let key = Field::Imported.key(keys::base_name(self.text()));
        Ok(snapshot.postings(&key)?.len().checked_ilog2())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap_or_default()
    }
}

/// Each file's place among a snapshot's paths.
pub struct PathRanks(FxHashMap<u32, u32>);

impl PathRanks {
    /// Returns them if they are at hand, or worth making for so many files. For a word that much of
    /// the tree has, ranking every path once pays from the second query on.
    pub fn for_sorting(snapshot: &Snapshot, files: usize) -> Result<Option<Arc<PathRanks>>> {
        let make = || {
            let mut paths = StoredPath::all(snapshot, snapshot.files().iter())?;
            paths.sort_by(|a, b| a.bytes().cmp(b.bytes()));
            Ok(PathRanks(paths.iter().map(|path| path.id).zip(0..).collect()))
        };
        let is_much = files as u64 >= snapshot.files().len() / 8;
        (is_much || snapshot.has_memo::<PathRanks>()).then(|| snapshot.memo(make)).transpose()
    }

    pub fn of(&self, file: u32) -> Option<u32> {
        self.0.get(&file).copied()
    }
}
