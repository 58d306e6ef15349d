//! What to try when a query finds nothing.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Result, Sink, Summary};
use symtrail_documents::keys::{self, Usage};
use symtrail_documents::words::{self, TokenKind};
use symtrail_query::{Field, Node, Term, edit_distance};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use crate::clauses::usage;
use crate::grep::{Case, Grep};
use crate::words::spellings;
use crate::{Form, Message, Search};

const MAX_SUGGESTIONS: usize = 3;
/// More unknown words than this are no typing mistake.
const MAX_UNKNOWN: usize = 3;
/// Fewer words than this are no line of a log.
const MIN_MESSAGE_WORDS: usize = 3;

/// "Did you mean": nearby queries that do find something, best first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Suggest {
    #[serde(flatten)]
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    #[serde(flatten)]
    pub form: Form,
    /// The query is the text of a `message` question, and no search.
    #[serde(default)]
    pub message: bool,
}

impl Question for Suggest {
    const NAME: &'static str = "suggest";
    type Item = Suggestion;

    fn answer(&self, view: &View, sink: Sink<Suggestion>) -> Result<Summary> {
        let (query, view) = self.form.read(view)?;
        let mut suggestions = Vec::new();
        let text = self.form.query.trim().trim_matches('"');
        if text.split_whitespace().count() >= MIN_MESSAGE_WORDS
            && text.len() <= crate::message::MAX_LENGTH
        {
            let message = Message { text: text.to_owned(), page: Page::first(1) };
            if !view.collect(&message)?.0.is_empty() {
                suggestions.push(Suggestion { form: text.into(), message: true });
            }
        }
        let with_query = |query: String| Form { query, ..self.form.clone() };
        let limits = symtrail_query::limits(&self.form.query);
        // `path:.cc` asks for a component of that name, where an extension is meant.
        let as_extension = self.form.query.replace("path:.", "path:*.");
        let rewritten = [as_extension].into_iter().chain(query.other_reading.clone());
        let rewritten = rewritten.chain(limits.into_iter().map(|(_, rest)| rest)).map(with_query);
        for form in rewritten.chain(self.nearby(&view, &query.root)?).filter(|it| *it != self.form)
        {
            let (lines_per_file, page) = (Some(0), Page::first(1));
            let search = Search { form, lines_per_file, page, ..Search::default() };
            if suggestions.len() < MAX_SUGGESTIONS
                && view.collect(&search).is_ok_and(|(found, _)| !found.is_empty())
            {
                suggestions.push(Suggestion { form: search.form, message: false });
            }
        }
        if let (true, Node::Term(Field::Full, Term::Word(word))) =
            (suggestions.is_empty(), &query.root)
        {
            let (patterns, page) = (vec![word.clone()], Page::first(1));
            let grep =
                Grep { patterns, fixed: true, case: Case::Insensitive, page, ..Grep::default() };
            if !view.collect(&grep)?.0.is_empty() {
                let form = replaced(self.form.clone(), word, &format!("*{word}*"));
                suggestions.push(Suggestion { form, message: false });
            }
        }
        let summary = Page::default().serve(suggestions, sink)?;
        Ok(crate::unless_late(summary, &view))
    }
}

impl Suggest {
    fn nearby(&self, view: &View, root: &Node) -> Result<Vec<Form>> {
        let mut unknown = Vec::new();
        for (field, word) in root.wanted().into_iter().flat_map(plain_words).unique() {
            let ways = usage(field);
            let same = neighbours(view, &[keys::spellings_of(word)], word, 0, ways)?;
            if !same.iter().any(|it| field.folds() || it == word) {
                unknown.push((word, ways));
            }
        }
        let mut forms = Vec::new();
        if let Node::Term(field @ (Field::Full | Field::Defs), Term::Word(word)) = root {
            // A name that a macro makes is in no text, and a library's is defined elsewhere.
            let other = if *field == Field::Full { Field::Defs } else { Field::Refs };
            forms.push(Form::from(&*format!("{}:{word}", other.name())));
        }
        if !(1..=MAX_UNKNOWN).contains(&unknown.len()) {
            return Ok(forms);
        }
        let mut choices = Vec::new();
        for &(word, ways) in &unknown {
            let edits = if word.len() < 6 { 1 } else { 2 };
            choices.push(neighbours(view, &ranges_near(word), word, edits, ways)?);
        }
        for rank in 0..MAX_SUGGESTIONS {
            let chosen = choices.iter().map(|it| it.get(rank).or(it.first()));
            let pairs = unknown.iter().zip(chosen).filter_map(|(old, new)| Some((old.0, new?)));
            forms.push(pairs.fold(self.form.clone(), |form, (old, new)| replaced(form, old, new)));
        }
        Ok(forms.into_iter().unique().collect())
    }
}

fn plain_words(node: &Node) -> Vec<(Field, &str)> {
    let (field, words) = match node {
        Node::Term(field, Term::Word(word)) => (field, std::slice::from_ref(word)),
        Node::Term(field, Term::Phrase { tokens, .. } | Term::Qualified(tokens))
        | Node::Tokens(field, tokens) => (field, &tokens[..]),
        _ => return Vec::new(),
    };
    let is_text = matches!(field, Field::Full | Field::Defs | Field::Refs);
    words.iter().filter(|word| is_text && word.len() > 2).map(|word| (*field, &**word)).collect()
}

type KeyRange = (Vec<u8>, Vec<u8>);

/// The words with the same first letter, and each that differs only there. Reading every key for
/// more would take longer than the search did.
fn ranges_near(word: &str) -> Vec<KeyRange> {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    let (second, tail) = rest.split_at(rest.ceil_char_boundary(1));
    let changed =
        ('a'..='z').chain(['_']).flat_map(|c| [format!("{c}{rest}"), format!("{c}{word}")]);
    let typos = changed.chain([rest.to_owned(), format!("{second}{first}{tail}")]);
    let same_start = keys::Field::Word.starting_with(&words::fold(first));
    typos.map(|it| keys::spellings_of(&it)).chain([same_start]).collect()
}

/// The spellings near a word: the nearest first, then those that more files use.
fn neighbours(
    view: &View,
    ranges: &[KeyRange],
    word: &str,
    edits: u8,
    ways: Usage,
) -> Result<Vec<String>> {
    let letters = words::fold(word).chars().collect_vec();
    let distance = |text: &[u8]| edit_distance(&letters, str::from_utf8(text).ok()?, edits);
    let mut found = Vec::new();
    let lookups = view.snapshots().iter().cartesian_product(ranges);
    for (snapshot, range) in lookups.take_while(|_| !view.budget.is_spent()) {
        let near = spellings(snapshot, range, &|key| distance(keys::text_of(key)).is_some())?;
        for spelling in near.unwrap_or_default() {
            let files =
                spelling.postings.iter().filter(|it| Usage::of(it.usage).intersects(ways)).count();
            if files > 0 {
                found.push((
                    distance(words::fold(&spelling.text).as_bytes()),
                    Reverse(files),
                    spelling.text,
                ));
            }
        }
    }
    let best = found.into_iter().sorted().map(|(.., text)| text);
    let is_text = ways == Usage::TOKEN;
    Ok(best
        .unique_by(|it| if is_text { words::fold(it).into_owned() } else { it.clone() })
        .collect())
}

fn replaced(mut form: Form, old: &str, new: &str) -> Form {
    for text in [&mut form.query, &mut form.defs, &mut form.refs] {
        let found = words::tokens(text)
            .filter(|(span, kind)| *kind == TokenKind::Word && span.of(text) == old);
        for (span, _) in found.collect_vec().into_iter().rev() {
            text.replace_range(span.range(), new);
        }
    }
    form
}
