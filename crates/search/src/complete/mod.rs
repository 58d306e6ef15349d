//! Completes a part or an abbreviation of a symbol, a path or a word.

mod fit;
mod names;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Location, Page, Result, Sink, Summary};
use symtrail_documents::keys::{self, LONGEST_WORD};
use symtrail_facts::{FilePosition, Kind, Role};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use self::fit::{Fit, Typed};
use self::names::{Finder, Found, is_within};
use crate::ranking::{Ranked, ranked};

const DEFAULT_LIMIT: usize = 20;

/// What starts with a text, then what holds its words, and then what holds its letters in order,
/// all in any letter case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Complete {
    /// Such as `CGBuil`, `emitbuiltexp`, `Sema::Check`, `ext4 super` or `fs/ext4/su`.
    pub text: String,
    pub among: Among,
    /// Gives each symbol of a name, and not only the one that is used most.
    pub each_symbol: bool,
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
        let (qualifier, name) = split.filter(|_| self.among != Among::Words).unwrap_or(("", text));
        let owners = qualifier.split([':', '.']).filter(|part| !part.is_empty()).collect_vec();
        let (typed, mut found) = (Typed::new(name), Vec::new());
        for snapshot in
            view.snapshots().iter().take_while(|_| !text.is_empty() && !view.budget.is_spent())
        {
            let finder = Finder::new(snapshot, &view.budget)?;
            found.extend(match self.among {
                _ if text.contains('/') => Vec::new(),
                Among::Paths => Vec::new(),
                Among::Words => finder.names(Among::Words, &typed, page.end())?,
                _ if owners.is_empty() => finder.names(Among::Symbols, &typed, page.end())?,
                _ => finder.members(&owners, name, page.end())?,
            });
            if matches!(self.among, Among::All | Among::Paths) {
                found.extend(finder.paths(text)?);
            }
        }
        // Names that do not fit whole share what room there is for their further symbols.
        let share = if self.each_symbol { (page.end() / found.len().max(1)).max(1) } else { 1 };
        let mut completions = Vec::new();
        // A few more than are wanted, since a whole name may turn out to lie in another scope.
        for found in
            found.iter().k_smallest_by_key(page.end().saturating_add(8), |it| order(it, name))
        {
            if completions.len() >= page.end() || view.budget.is_spent() {
                break;
            }
            let most = if self.each_symbol && found.fit == Fit::Whole { usize::MAX } else { share };
            completions.extend(completions_of(view, found, &owners)?.into_iter().take(most));
        }
        let has_more = found.len() > completions.len() && completions.len() >= page.end();
        let mut summary =
            Summary { total: None, total_is_exact: false, ..page.serve(completions, sink)? };
        if has_more {
            summary.coverage = symtrail_api::Coverage::Capped;
        }
        Ok(crate::unless_late(summary, view))
    }
}

/// Lower is better.
fn order<'a>(found: &'a Found, typed: &str) -> impl Ord + use<'a> {
    let own = if found.among == Among::Paths { keys::base_name(&found.text) } else { &found.text };
    let (is_recased, popularity) = (!own.contains(typed), Reverse(found.files.checked_ilog2()));
    let length = (own.len(), found.text.len());
    let place = (&found.text, &found.snapshot.project);
    (found.fit, own != typed, found.is_secondary, is_recased, popularity, length, place)
}

/// For a name, one for each of its symbols, best first.
fn completions_of(view: &View, found: &Found, owners: &[&str]) -> Result<Vec<Completion>> {
    let Found { snapshot, among, text, .. } = found;
    let plain = Completion {
        text: text.clone(),
        among: *among,
        project: snapshot.project.clone(),
        files: found.files as u64,
        fuzzy: found.fit > Fit::Start,
        location: (*among == Among::Paths).then(|| Location {
            path: text.clone(),
            line: 1,
            column: 1,
            ..Location::default()
        }),
        ..Completion::default()
    };
    if *among != Among::Symbols {
        return Ok(vec![plain]);
    }
    let qualified = owners.iter().copied().chain([text.as_str()]).join("::");
    // Some names, such as those of make's targets, read as places. Those have no ranking.
    let ranking = |target: &str| match ranked(view, snapshot, target) {
        Err(Error::BadRequest(_) | Error::NoPath { .. }) => Ok(Default::default()),
        ranked => ranked,
    };
    // Resolving a qualified name takes long, so the containers as they are written come first.
    let all = ranking(text)?;
    let mut own = all.iter().filter(|it| is_within(&it.declaration, owners)).collect_vec();
    let by_resolver = if own.is_empty() { ranking(&qualified)? } else { Default::default() };
    own.extend(by_resolver.iter());
    // A prototype is no further symbol where its definition is known.
    let has_definition = |it: &Ranked| {
        let owner = it.declaration.container.rsplit([':', '.']).next();
        own.iter().map(|it| &it.declaration).any(|other| {
            other.role() == Role::Definition && other.container.rsplit([':', '.']).next() == owner
        })
    };
    let symbols =
        own.iter().filter(|it| it.declaration.role() == Role::Definition || !has_definition(it));
    let symbols = symbols.unique_by(|it| {
        let file = Some(it.file).filter(|_| it.declaration.role() == Role::Definition);
        (file, &it.declaration.container, it.declaration.kind)
    });
    let completion = |Ranked { file, declaration }: &&Ranked| {
        let separator = snapshot.header(*file)?.language.separator();
        Ok(Completion {
            kind: Some(declaration.kind),
            symbol: Some(declaration.qualified_name(separator)),
            location: Some(
                snapshot.location(FilePosition { file: *file, position: declaration.position }),
            ),
            ..plain.clone()
        })
    };
    symbols.map(completion).collect()
}
