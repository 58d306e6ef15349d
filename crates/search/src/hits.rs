//! Reads one file, and finds the places where a query's leaves match in it.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_api::{Named, Result};
use symtrail_documents::Mark;
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{Class, Declaration, Kind, Role, function_at};
use symtrail_navigate::{References, Selection};
use symtrail_query::{Field, Occur, Region};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Text};

use crate::bounds::QueryBounds;
use crate::clauses::{MatchFilter, Tree, What, group_holds};
use crate::token_search::{Haystack, Word};

#[derive(Clone)]
pub struct Hit {
    pub span: Span,
    /// Present where the match is exactly a name in code.
    pub named: Option<Box<Named>>,
    /// Whether `defs:` or `refs:` found it.
    pub field: Field,
    pub is_local: bool,
    /// Whether its letter case is as it was typed.
    pub is_exact: bool,
    /// The index of the leaf that found it.
    pub leaf: usize,
    /// For the place or the literal that pasted text leads to: its rank among those, from 0.
    pub pasted_rank: Option<usize>,
}

impl Hit {
    fn plain(span: Span) -> Hit {
        let (field, pasted_rank) = (Field::Full, None);
        Hit { span, named: None, field, is_local: false, is_exact: true, leaf: 0, pasted_rank }
    }

    pub fn marked(mark: &Mark, text: &str, field: Field) -> Hit {
        let named = Named::unresolved(mark.span.of(text), mark.role, mark.kind);
        Hit { named: Some(named.into()), field, is_local: mark.is_local, ..Hit::plain(mark.span) }
    }

    /// A name that a macro makes is shown at the word that stands for it.
    fn at(text: &Text, position: Position, named: Named, field: Field) -> Option<Hit> {
        let start = text.line_index().offset(position)? as usize;
        let rest = text.get(start..)?;
        let length = match rest.starts_with(&named.name) {
            true => named.name.len(),
            false => rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()),
        };
        Some(Hit {
            named: Some(named.into()),
            field,
            ..Hit::plain(Span::new(start, start + length))
        })
    }

    fn declared(text: &Text, declaration: &Declaration, field: Field) -> Option<Hit> {
        let named =
            Named::unresolved(&declaration.name, declaration.role(), Some(declaration.kind));
        Hit::at(text, declaration.position, named, field)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.named.as_ref()?.kind
    }

    pub fn role(&self) -> Option<Role> {
        self.named.as_ref().map(|named| named.role)
    }
}

/// Evaluates a query on one file.
pub struct FileScan<'a, 's> {
    query_bounds: &'a QueryBounds<'s>,
    file: &'a File<'a>,
    text: &'a Text,
    haystack: Haystack<'a>,
    /// Whether some `a->b` has been found side by side, or what pasted text leads to.
    pub has_exact_match: bool,
    /// Whether hits of plain text get the names that they start in.
    pub wants_names: bool,
    /// Further filters on all that the query looks for.
    pub filters: Vec<MatchFilter>,
    /// The hits of each leaf, which are kept only where a file is evaluated several times.
    known: FxHashMap<usize, Vec<Hit>>,
}

impl<'a, 's> FileScan<'a, 's> {
    pub fn new(query_bounds: &'a QueryBounds<'s>, file: &'a File, text: &'a Text) -> Self {
        let (haystack, known) = (Haystack::new(text), FxHashMap::default());
        FileScan {
            query_bounds,
            file,
            text,
            haystack,
            has_exact_match: false,
            wants_names: false,
            filters: Vec::new(),
            known,
        }
    }

    /// The places to show, or None if the file does not match.
    pub fn matches(&mut self, tree: &Tree<usize>) -> Result<Option<Vec<Hit>>> {
        match tree {
            Tree::Leaf(index) => {
                let (leaf, bounds) = (
                    &self.query_bounds.clauses.leaves[*index],
                    &self.query_bounds.leaves[*index].bounds,
                );
                let is_shown = leaf.is_wanted && leaf.is_shown;
                let is_narrowed = leaf.is_wanted_place() && !self.filters.is_empty();
                let is_sure = bounds.sure.contains(self.file.id.0) && !is_narrowed;
                if is_sure && !is_shown {
                    return Ok(Some(Vec::new()));
                }
                let hits = self.hits(*index)?;
                Ok((is_sure || !hits.is_empty()).then(|| if is_shown { hits } else { Vec::new() }))
            }
            // A filter must hold for each token, and not only where the phrase starts.
            Tree::Tokens(all, together)
                if (!self.filters.is_empty()
                    || !self.query_bounds.clauses.leaves[*together].filters.is_empty())
                    && self.matches(all)?.is_none() =>
            {
                Ok(None)
            }
            Tree::Tokens(all, together) => match self.hits(*together)? {
                hits if hits.is_empty() => self.matches(all),
                hits => {
                    self.has_exact_match = true;
                    Ok(Some(hits))
                }
            },
            Tree::Group(parts) => {
                let (mut hits, mut is_met) = (Vec::new(), false);
                for (occur, part) in parts {
                    match (occur, self.matches(part)?) {
                        (Occur::Required, None) | (Occur::Forbidden, Some(_)) => return Ok(None),
                        (_, found) => {
                            is_met |= found.is_some();
                            hits.extend(found.into_iter().flatten());
                        }
                    }
                }
                Ok(is_met.then_some(hits))
            }
        }
    }

    /// The places of all that the query wants, whether or not the file matches as a whole.
    pub fn wanted(&mut self, tree: &Tree<usize>) -> Result<Vec<Hit>> {
        let Tree::Group(parts) = tree else { return Ok(self.matches(tree)?.unwrap_or_default()) };
        let wanted = parts.iter().filter(|it| it.0 != Occur::Forbidden);
        wanted.map(|(_, part)| self.wanted(part)).flatten_ok().collect()
    }

    /// The hits of all leaves that have been evaluated, if it `wants_names`.
    pub fn seen(&self) -> impl Iterator<Item = &Hit> {
        self.known.values().flatten()
    }

    fn hits(&mut self, index: usize) -> Result<Vec<Hit>> {
        let mut hits = self.known.get(&index).cloned().map_or_else(|| self.find(index), Ok)?;
        if self.wants_names {
            self.known.entry(index).or_insert_with(|| hits.clone());
        }
        for filter in
            self.filters.iter().filter(|_| self.query_bounds.clauses.leaves[index].is_wanted)
        {
            self.narrow(&mut hits, &Tree::Leaf(filter.clone()), true)?;
        }
        self.has_exact_match |= hits.iter().any(|hit| hit.pasted_rank.is_some());
        Ok(hits)
    }

    fn find(&self, index: usize) -> Result<Vec<Hit>> {
        let (leaf, known) =
            (&self.query_bounds.clauses.leaves[index], &self.query_bounds.leaves[index]);
        if !known.bounds.possible.contains(self.file.id.0) {
            return Ok(Vec::new());
        }
        let text = self.text;
        let has_made = known.postings.made_in.contains(self.file.id.0);
        let mut hits = match &leaf.what {
            What::Word(field, word) => self.word(*field, word, has_made)?,
            What::Phrase(Field::Full, phrase) => self.spans(phrase.find(&self.haystack), index)?,
            What::Phrase(field, phrase) => {
                let marks = self.file.marks()?;
                let names = marks.names.iter().filter(|mark| admits(*field, mark.role));
                self.spans(phrase.among(text, &names.map(|mark| mark.span).collect_vec()), index)?
            }
            What::Pattern(pattern) => self.spans(pattern.find(text.as_bytes()), index)?,
            What::Qualified(field, ..) => match &known.selection {
                Some(selection) => self.qualified(*field, selection)?,
                None => Vec::new(),
            },
            What::Place(place) if place.line <= text.line_index().count() => {
                let line = text.line_index().line(place.line).unwrap_or_default();
                let position = Position { line: place.line, column: place.column.unwrap_or(1) };
                let start = text.line_index().offset(position).unwrap_or(line.start);
                let start = text.floor_char_boundary(start as usize);
                vec![Hit {
                    pasted_rank: Some(0),
                    ..Hit::plain(Span::new(start, line.end as usize))
                }]
            }
            What::Literals(literals) => {
                let own = literals.iter().enumerate().filter(|(_, it)| it.0 == self.file.id);
                own.map(|(rank, it)| Hit { pasted_rank: Some(rank), ..Hit::plain(it.1) }).collect()
            }
            _ => Vec::new(),
        };
        hits.iter_mut().for_each(|hit| hit.leaf = index);
        for (occur, filter) in &leaf.filters {
            if !hits.is_empty() {
                self.narrow(&mut hits, filter, *occur == Occur::Required)?;
            }
        }
        Ok(hits)
    }

    /// Text gets the name that it starts in only where a filter asks about that.
    fn spans(&self, spans: Vec<Span>, leaf: usize) -> Result<Vec<Hit>> {
        let is_about_names =
            |it: &MatchFilter| matches!(it, MatchFilter::Kind(_) | MatchFilter::Role(_));
        let filters = &self.query_bounds.clauses.leaves[leaf].filters;
        let wants_names =
            self.wants_names || filters.iter().any(|it| it.1.any_leaf(&is_about_names));
        if spans.is_empty() || !wants_names {
            return Ok(spans.into_iter().map(Hit::plain).collect());
        }
        let marks = self.file.marks()?;
        let hit = |span: Span| match marks.name_at(span.start) {
            Some(mark) => Hit { span, ..Hit::marked(mark, self.text, Field::Full) },
            None => Hit::plain(span),
        };
        Ok(spans.into_iter().map(hit).collect())
    }

    fn word(&self, field: Field, word: &Word, has_made: bool) -> Result<Vec<Hit>> {
        let (text, marks) = (self.text, self.file.marks()?);
        let fits = |name: &str| word.matcher.matches(name);
        let mut hits = if field == Field::Full {
            let hit = |span: Span| match marks.name_at(span.start).filter(|it| it.span == span) {
                Some(mark) => Hit::marked(mark, text, field),
                None => Hit::plain(span),
            };
            word.find(&self.haystack).into_iter().map(hit).collect_vec()
        } else {
            let names = marks.names.iter().filter(|it| admits(field, it.role));
            let names = names.filter(|mark| text.get(mark.span.range()).is_some_and(fits));
            names.map(|mark| Hit::marked(mark, text, field)).collect_vec()
        };
        // Operators, destructors and what Universal Ctags finds are declared with no name in code.
        let mut declarations: Vec<Arc<Declaration>> = match word.matcher.word() {
            _ if field == Field::Full => Vec::new(),
            Some(name) if !word.matcher.folds() => self.file.declarations(name)?,
            _ => {
                self.file.outline()?.into_iter().filter(|it| fits(&it.name)).map(Arc::new).collect()
            }
        };
        if has_made {
            let made = self.file.made().into_iter().map(|it| it.declaration);
            declarations.extend(made.filter(|it| fits(&it.name)));
        }
        let marked = hits.len();
        let admitted = declarations.iter().filter(|it| admits(field, it.role()));
        for declaration in admitted {
            let Some(hit) = Hit::declared(text, declaration, field) else { continue };
            let is_wanted =
                declaration.role() == Role::Definition && word.finds_made_as(&declaration.name);
            match hits[..marked].binary_search_by_key(&hit.span.start, |it| it.span.start) {
                Ok(same) if hits[same].role().is_none_or(|role| Some(role) > hit.role()) => {
                    hits[same] = hit
                }
                Err(_) if field != Field::Full || is_wanted => hits.push(hit),
                _ => {}
            }
        }
        if let Some(typed) = word.typed.as_ref().filter(|_| word.matcher.folds()) {
            hits.iter_mut().for_each(|hit| hit.is_exact = hit.span.of(text) == typed);
        }
        Ok(hits)
    }

    fn qualified(&self, field: Field, selection: &Selection) -> Result<Vec<Hit>> {
        let own = selection.candidates()?.iter().filter(|it| it.file.id == self.file.id);
        let mut records: Vec<_> = own.map(|candidate| candidate.record()).try_collect()?;
        if field == Field::Refs || selection.is_plain() {
            records.extend(References::default().within(selection, &self.file.open()?)?);
        }
        let hits = records.into_iter().filter_map(|record| {
            let position = Position { line: record.line, column: record.column };
            Hit::at(self.text, position, record.named.filter(|it| admits(field, it.role))?, field)
        });
        Ok(hits.collect())
    }

    fn narrow(&self, hits: &mut Vec<Hit>, filter: &Tree<MatchFilter>, keeps: bool) -> Result<()> {
        if filter.any_leaf(&|it| matches!(it, MatchFilter::Kind(_))) {
            resolve(self.file, hits, |_, named| named.kind.is_none())?;
        }
        let (marks, functions) = (self.file.marks()?, self.file.functions()?);
        hits.retain(|hit| {
            keeps
                == passes(filter, &|it| match it {
                    MatchFilter::In(region) => {
                        *region
                            == match marks.class_at(hit.span.start) {
                                Some(Class::Comment) => Region::Comment,
                                Some(Class::String) => Region::String,
                                _ => Region::Code,
                            }
                    }
                    MatchFilter::Scope(name) => function_at(&functions, hit.span.start)
                        .is_some_and(|function| name.matcher.matches(&function.name)),
                    MatchFilter::Kind(kind) => hit.kind() == Some(*kind),
                    MatchFilter::Role(role) => hit.role() == Some(*role),
                    MatchFilter::Declares => hit.role().is_some_and(Role::declares),
                })
        });
        Ok(())
    }
}

fn admits(field: Field, role: Role) -> bool {
    field != Field::Defs || role == Role::Definition
}

fn passes(filter: &Tree<MatchFilter>, test: &impl Fn(&MatchFilter) -> bool) -> bool {
    match filter {
        Tree::Leaf(leaf) | Tree::Tokens(_, leaf) => test(leaf),
        Tree::Group(parts) => group_holds(parts, |part| passes(part, test)),
    }
}

/// Adds the symbol and the target to some of the hits that are names. It parses the file.
pub fn resolve(file: &File, hits: &mut [Hit], wants: impl Fn(Field, &Named) -> bool) -> Result<()> {
    let named =
        hits.iter_mut().filter_map(|it| Some((it.span.start, it.field, it.named.as_mut()?)));
    let named =
        named.filter(|(_, field, named)| named.id.is_none() && wants(*field, named)).collect_vec();
    if named.is_empty() {
        return Ok(());
    }
    let (opened, snapshot) = (file.open()?, file.snapshot);
    let made = std::cell::LazyCell::new(|| file.made());
    let (mut indexes, mut occurring) = (Vec::new(), Vec::new());
    for (offset, _, named) in named {
        match opened.analysis.occurrence_at(offset).filter(|&it| opened.name(it) == named.name) {
            Some(index) => {
                indexes.push(index);
                occurring.push(named);
            }
            None => {
                let position = opened.text.line_index().position(offset);
                let mut here = made.iter().filter(|it| it.declaration.position == position);
                let declared = here.find(|it| it.declaration.name == named.name);
                let resolution = declared.and_then(|it| snapshot.identify(it));
                **named = snapshot.explain(Named::clone(named), resolution.as_ref());
            }
        }
    }
    for (named, meaning) in occurring.into_iter().zip(opened.resolve(&indexes)) {
        // A constructor resolves to its class, but what the line declares is a method.
        let declared = named.kind.filter(|_| named.role.declares());
        **named = snapshot.explain(Named::clone(named), meaning.resolution.as_ref());
        (named.role, named.kind) = (named.role.min(meaning.role), declared.or(named.kind));
    }
    Ok(())
}
