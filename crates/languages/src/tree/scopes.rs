//! The nested scopes of a file, and the names that its functions and blocks bind in them.

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{Kind, Name};

use super::definitions::Definition;
use super::marks::{Marks, Part, Rules, ScopeKind, Usage, outer_first};
use super::{LimitExceeded, types};
use crate::analysis_builder::AnalysisBuilder;
use crate::{MAX_NESTING, qualify};

pub const FILE: usize = 0;

#[derive(Clone)]
pub struct Scope {
    pub span: Span,
    pub kind: ScopeKind,
    /// The file's scope is its own parent.
    pub parent: usize,
    /// The container of the declarations in this scope.
    pub container: Name,
    /// The index of the definition that opens it.
    pub definition: Option<usize>,
    /// The name of its class, or the type or package that it adds to.
    pub subject: Option<Span>,
    /// Whether a function or block lies around it, or it is one.
    pub is_private: bool,
    is_open_ended: bool,
}

#[derive(Clone, Copy)]
pub struct Bound {
    /// The offset of the name that introduces it.
    pub at: u32,
    pub kind: Kind,
    pub ty: Option<Span>,
    pub is_hoisted: bool,
    /// The text from the name to the end of its type or value, in which it is not yet known.
    pub introduction: Span,
}

pub struct Scopes<'a> {
    pub all: Vec<Scope>,
    pub separator: &'static str,
    /// Where the innermost scope changes, and to which.
    changes: Vec<(u32, usize)>,
    /// The scope that each definition opens.
    opened: FxHashMap<usize, usize>,
    /// Each list is in order of place.
    bound: FxHashMap<(usize, &'a str), Vec<Bound>>,
}

impl Scope {
    fn new(span: Span, kind: ScopeKind, subject: Option<Span>, rules: Rules) -> Scope {
        Scope {
            span,
            kind,
            subject,
            parent: FILE,
            container: Name::default(),
            definition: None,
            is_private: false,
            is_open_ended: rules.contains(Rules::OPEN_ENDED),
        }
    }
}

impl<'a> Scopes<'a> {
    pub fn build(
        builder: &AnalysisBuilder<'a>,
        marks: &Marks,
        definitions: &[Definition],
        separator: &'static str,
    ) -> Result<Scopes<'a>, LimitExceeded> {
        let named = definitions.iter().enumerate().filter_map(|(index, it)| {
            let scope = Scope::new(it.span, it.opens()?, Some(builder.span(it.name)), it.rules);
            Some(Scope { definition: Some(index), ..scope })
        });
        let marked = marks.scopes.iter().map(|it| {
            Scope::new(
                Span { end: it.part(Part::Value).unwrap_or(it.span).end, ..it.span },
                it.what,
                it.part(Part::Qualifier),
                it.rules,
            )
        });
        let mut found: Vec<Scope> = named.chain(marked).collect();
        found.sort_by_key(|scope| (outer_first(scope.span), scope.subject.is_none()));
        found.dedup_by_key(|scope| scope.span);

        let file =
            Scope::new(Span { start: 0, end: u32::MAX }, ScopeKind::Module, None, Rules::empty());
        let (opened, bound) = Default::default();
        let mut scopes =
            Scopes { all: vec![file], separator, changes: vec![(0, FILE)], opened, bound };
        let mut open = vec![FILE];
        for scope in found {
            scopes.close(&mut open, scope.span.start, scope.is_open_ended);
            if open.len() > MAX_NESTING {
                return Err(LimitExceeded::TooDeep);
            }
            let parent = open[open.len() - 1];
            // In `f = () => {}`, the function's scope is the definition's.
            let owner = scopes.all[parent].definition.map(|index| &definitions[index]);
            if scope.definition.is_some() || owner.is_none_or(|it| it.value != Some(scope.span)) {
                open.push(scopes.push(builder, Scope { parent, ..scope }, definitions));
            }
        }
        scopes.close(&mut open, u32::MAX, false);
        Ok(scopes)
    }

    fn close(&mut self, open: &mut Vec<usize>, at: u32, ends_open_ended: bool) {
        while let [.., parent, last] = open[..] {
            let scope = &mut self.all[last];
            if ends_open_ended && scope.is_open_ended {
                scope.span.end = scope.span.end.min(at);
            } else if scope.span.end > at {
                break;
            }
            self.changes.push((scope.span.end, parent));
            open.pop();
        }
    }

    fn push(
        &mut self,
        builder: &AnalysisBuilder<'a>,
        mut scope: Scope,
        definitions: &[Definition],
    ) -> usize {
        let (index, parent) = (self.all.len(), &self.all[scope.parent]);
        scope.span.end =
            if scope.is_open_ended { parent.span.end } else { scope.span.end.min(parent.span.end) };
        scope.is_private =
            parent.is_private || matches!(scope.kind, ScopeKind::Block | ScopeKind::Function);
        scope.container = match (scope.definition, scope.subject) {
            (Some(definition), _) => {
                self.opened.insert(definition, index);
                let definition = &definitions[definition];
                let container =
                    self.container(builder, definition, self.home(scope.parent, definition.rules));
                qualify(&container, builder.word(definition.name), self.separator)
            }
            (None, Some(subject)) => {
                let mut path = types::path(subject.of(builder.text));
                if scope.kind == ScopeKind::Class {
                    path.drain(..path.len().saturating_sub(1));
                }
                qualify(&parent.container, &path.join(self.separator), self.separator)
            }
            (None, None) => parent.container.clone(),
        };
        self.changes.push((scope.span.start, index));
        self.all.push(scope);
        index
    }

    pub fn at(&self, offset: u32) -> usize {
        self.changes[self.changes.partition_point(|&(from, _)| from <= offset) - 1].1
    }

    /// A scope and those around it, from the inside out.
    pub fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| (scope != FILE).then(|| self.all[scope].parent))
    }

    pub fn nearest(&self, scope: usize, kind: ScopeKind) -> Option<usize> {
        self.outwards(scope).find(|&scope| self.all[scope].kind == kind)
    }

    /// The scope in which a definition stands, which is not the one that it opens.
    pub fn around(&self, definition: usize, at: u32) -> usize {
        self.opened.get(&definition).map_or_else(|| self.at(at), |&own| self.all[own].parent)
    }

    /// The scope to which a definition belongs that stands in this one.
    pub fn home(&self, scope: usize, rules: Rules) -> usize {
        let is_home = |&scope: &usize| match self.all[scope].kind {
            ScopeKind::Module => true,
            _ if rules.contains(Rules::IN_FILE) => false,
            ScopeKind::Class => true,
            _ if rules.contains(Rules::IN_CLASS) => false,
            ScopeKind::Function => true,
            ScopeKind::Block => !rules.contains(Rules::IN_FUNCTION),
        };
        self.outwards(scope).find(is_home).unwrap_or(FILE)
    }

    pub fn container(
        &self,
        builder: &AnalysisBuilder<'a>,
        definition: &Definition,
        home: usize,
    ) -> Name {
        let written = definition.qualifier.map(|span| types::path(span.of(builder.text)));
        let written = written.unwrap_or_default().join(self.separator);
        qualify(&self.all[home].container, &written, self.separator)
    }

    pub fn bind(&mut self, scope: usize, name: &'a str, bound: Bound) {
        let namesakes = self.bound.entry((scope, name)).or_default();
        namesakes.insert(namesakes.partition_point(|other| other.at < bound.at), bound);
    }

    /// What a name means at a place, if a function or block binds it.
    pub fn lookup(&self, name: &'a str, at: u32, usage: Usage) -> Option<Bound> {
        let mut is_deferred = false;
        for scope in self.outwards(self.at(at)) {
            if let Some(namesakes) = self.bound.get(&(scope, name)) {
                let is_visible = |bound: &&Bound| {
                    (usage == Usage::Any || !matches!(bound.kind, Kind::Local | Kind::Argument))
                        && (!bound.introduction.contains(at) || (bound.is_hoisted && is_deferred))
                };
                let (earlier, later) =
                    namesakes.split_at(namesakes.partition_point(|it| it.at <= at));
                // Few can be hidden at once; the limit keeps a long run of namesakes linear.
                let earlier = earlier.iter().rev().take(MAX_NESTING);
                let hoisted = later.first().filter(|it| it.is_hoisted);
                if let Some(&bound) = earlier.chain(hoisted).find(is_visible) {
                    return Some(bound);
                }
            }
            is_deferred |= self.all[scope].kind == ScopeKind::Function;
        }
        None
    }
}
