//! Makes the document of a file from its path and bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use symtrail_api::{Error, Result};
use symtrail_documents::{Header, Stages, encode_facts, encode_file};
use symtrail_facts::{Depth, Language, text};
use symtrail_languages::{Ctags, analyse_or_note, unpack};
use symtrail_snapshot::manifest::Stamp;
use symtrail_snapshot::{Encodings, PathGlobs, ProjectSettings};
use symtrail_store::Document;

use crate::Costs;
use crate::category::category;

pub struct Analyser {
    pub limit: u64,
    overridden: PathGlobs,
    overrides: BTreeMap<String, Language>,
    encodings: Encodings,
    ctags: Option<Ctags>,
}

impl Analyser {
    pub fn new(settings: &ProjectSettings) -> Result<Analyser> {
        let overrides = settings.languages.iter().map(|(glob, name)| {
            let unknown =
                || Error::BadRequest(format!("there is no language {name:?}, for {glob}"));
            Ok((glob.clone(), Language::from_name(name).ok_or_else(unknown)?))
        });
        Ok(Analyser {
            limit: settings.max_file_size.min(ProjectSettings::LARGEST_FILE),
            overridden: PathGlobs::new(settings.languages.keys())?,
            encodings: settings.encodings()?,
            overrides: overrides.collect::<Result<_>>()?,
            ctags: settings
                .ctags
                .as_deref()
                .map(Ctags::new)
                .transpose()
                .map_err(|error| Error::Ctags(error.to_string()))?,
        })
    }

    /// The text, if it has one; the language; and what went wrong in reading the text, if anything.
    fn read<'a>(
        &self,
        path: &str,
        bytes: &'a [u8],
    ) -> (Option<Cow<'a, str>>, Language, Option<String>) {
        let note = match unpack(path, bytes, self.limit) {
            Ok(Some(inner)) => return (Some(inner.text.into()), inner.language, None),
            Ok(None) => None,
            Err(error) => Some(error.to_string()),
        };
        let text = self.encodings.decode(path, bytes);
        let advice = self.encodings.advice(path, bytes, &text);
        if note.is_some() || text::is_binary(&text) {
            return (None, Language::detect_binary(path, bytes), note.or(advice));
        }
        let chosen = self.overridden.fitting(path).map(|glob| self.overrides[glob]);
        let language = chosen.unwrap_or_else(|| Language::detect(path, &text));
        (Some(text), language, advice)
    }

    /// Makes the facts of a file again, for the language that its header gives.
    pub fn facts(&self, header: &Header, bytes: &[u8]) -> Vec<u8> {
        let text = self.read(&header.path, bytes).0.filter(|_| header.has_text).unwrap_or_default();
        encode_facts(header, &text, &analyse_or_note(&text, header.language, Depth::Index))
    }

    pub fn document(
        &self,
        path: &str,
        (bytes, hash): (&[u8], Stamp),
        modified: i64,
        costs: &mut Costs,
    ) -> (Header, Document) {
        let (decoded, language, note) = costs.time("decode", || self.read(path, bytes));
        let text = decoded.as_deref().unwrap_or_default();
        let mut analysis = costs.time("analyse", || analyse_or_note(text, language, Depth::Index));
        costs.add("analyse", Default::default(), text.len());
        if let Some(ctags) = &self.ctags
            && let Err(error) = costs.time("ctags", || ctags.define(text, language, &mut analysis))
        {
            analysis.note = Some(error.to_string());
        }
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        if line_ends == 0 && text.trim_end().contains('\r') {
            analysis.note = Some("its lines end in CR alone, so it is read as one line".into());
        }
        let header = Header {
            path: path.into(),
            language,
            category: category(path, text),
            has_text: decoded.is_some(),
            is_converted: decoded.is_some() && !std::ptr::eq(text.as_bytes(), bytes),
            generates: analysis.generates,
            size: bytes.len() as u64,
            lines: (line_ends + usize::from(!text.is_empty() && !text.ends_with('\n'))) as u32,
            modified,
            hash,
            derived: None,
            note: note.into_iter().chain(analysis.note.take()).reduce(|a, b| format!("{a}; {b}")),
        };
        let mut stages = Stages::default();
        let document = encode_file(&header, bytes, text, &analysis, &mut stages);
        costs.add("contents", stages.contents, document.contents.len());
        costs.add("facts", stages.facts, document.facts.len());
        costs.add("words", stages.words, text.len());
        costs.add("trigrams", stages.trigrams, text.len());
        (header, document)
    }
}
