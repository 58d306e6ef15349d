//! The grammar: recursive descent over paired tokens, a module for each construct.
//!
//! Nothing backtracks. Where only headers could settle an ambiguity, [`shapes`] and [`words`] look
//! ahead and decide by form. A rule never passes a closing bracket, which belongs to the
//! [`Parser::group`] that passed its partner, and every loop takes at least one token each round.

mod actions;
mod declarations;
mod declarators;
mod expressions;
mod functions;
mod initialisers;
mod invocations;
mod locals;
mod modules;
mod names;
mod namespaces;
mod prototypes;
mod records;
mod shapes;
mod specifiers;
mod statements;
mod templates;
mod words;

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Analysis, Declaration, Depth, Detail, Expression, ExpressionId, Flags, Kind, Name, Occurrence,
    Scope,
};

use crate::finish::pending_position;
use crate::scan::{Include, Scanned, Token};
use crate::{Level, Lex, Site};
use locals::Locals;

/// How many rules may be under way inside each other. A block or a parenthesis takes two or three.
const MAX_NESTING: u32 = 400;

/// The expression that stands for all that are not worth describing.
const UNKNOWN: ExpressionId = ExpressionId(0);

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// The index of the next token.
    at: usize,
    is_cxx: bool,
    is_full: bool,
    nesting: u32,
    analysis: Analysis,
    alternatives: Vec<(u32, u32)>,
    /// The includes that have not been passed yet, the last first.
    includes: Vec<Include>,
    sites: Vec<Site>,
    /// Added to the offset of an unnamed record to give its number.
    first_number: u32,
    locals: Locals<'a>,
    /// The variables with no initialiser so far: the token, and the index of the declaration.
    tentative: FxHashMap<&'a str, (usize, usize)>,
    prototypes: prototypes::TypedPrototypes<'a>,
    surroundings: DeclarationContext<'a>,
    /// Whether this is inside a function, a lambda or a macro, where nothing is stored.
    in_body: bool,
    /// Whether a `>` would end a list of template arguments.
    in_angles: bool,
    body: functions::Body,
    /// The innermost entry of `Bodies::scopes`.
    scope: Option<u32>,
    /// The values of the list in brackets or braces that was read last as an initialiser.
    last_list: Vec<ExpressionId>,
}

/// The namespace or record whose members are being read.
#[derive(Clone)]
struct DeclarationContext<'a> {
    container: Name,
    /// The length of the part of the container that is outside all records.
    namespace_length: usize,
    /// The name that constructors have.
    record: &'a str,
    owner: Option<u32>,
    level: Level,
    /// The flags that each declaration here inherits, such as C linkage.
    flags: Flags,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, scanned: Scanned, depth: Depth) -> Parser<'a> {
        let Scanned { tokens, mut analysis, alternatives, mut includes, is_cxx, .. } = scanned;
        includes.reverse();
        if depth == Depth::Full {
            analysis.bodies.expressions.push(Expression::Unknown);
        }
        Parser {
            text,
            tokens,
            at: 0,
            is_cxx,
            is_full: depth == Depth::Full,
            nesting: 0,
            analysis,
            alternatives,
            includes,
            sites: Vec::new(),
            first_number: 0,
            locals: Locals::default(),
            tentative: FxHashMap::default(),
            prototypes: Default::default(),
            surroundings: DeclarationContext {
                container: Name::default(),
                namespace_length: 0,
                record: "",
                owner: None,
                level: Level::Namespace,
                flags: if is_cxx { Flags::empty() } else { Flags::C_LINKAGE },
            },
            in_body: false,
            in_angles: false,
            body: functions::Body::default(),
            scope: None,
            last_list: Vec::new(),
        }
    }

    pub fn file(mut self) -> Analysis {
        self.declarations();
        self.analysis.imports.sort_by_key(|import| import.span.start);
        self.sites.sort_by_key(|site| site.span.start);
        Analysis { sites: self.sites, ..self.analysis }
    }

    #[inline]
    fn kind_at(&self, index: usize) -> Lex {
        self.tokens.get(index).map_or(Lex::End, |token| token.kind)
    }

    #[inline]
    fn kind(&self) -> Lex {
        self.tokens[self.at].kind
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Lex {
        self.kind_at(self.at + ahead)
    }

    #[inline]
    fn text_at(&self, index: usize) -> &'a str {
        self.tokens[index].span.of(self.text)
    }

    #[inline]
    fn offset_at(&self, index: usize) -> u32 {
        self.tokens[index].span.start
    }

    /// From a token to the last one that was taken.
    fn span_from(&self, index: usize) -> Span {
        let start = self.offset_at(index);
        Span { start, end: self.tokens[self.at.saturating_sub(1)].span.end.max(start) }
    }

    /// The index after a token, or after the whole group that it opens.
    #[inline]
    fn after(&self, index: usize) -> usize {
        let token = &self.tokens[index];
        let last = if token.kind.opens() { token.link as usize } else { index };
        (last + 1).min(self.tokens.len() - 1)
    }

    /// Passes a token or a whole group, but never a closing bracket.
    #[inline]
    fn skip(&mut self) {
        if !self.kind().closes() {
            self.at = self.after(self.at);
        }
    }

    /// Takes a token that is no bracket, if it is next.
    #[inline]
    fn eat(&mut self, kind: Lex) -> bool {
        let is_next = self.kind() == kind;
        // Not `+= usize::from(is_next)`: in some loops, Rust 1.95's optimiser drops that step, and
        // `int *restrict const p` then never ends.
        if is_next {
            self.at += 1;
        }
        is_next
    }

    /// Applies a rule up to the end of the group.
    #[inline]
    fn repeat(&mut self, mut rule: impl FnMut(&mut Self)) {
        while !self.kind().closes() {
            let before = self.at;
            rule(self);
            if self.at == before {
                self.skip();
            }
        }
    }

    /// Applies a rule inside the brackets that open here, and goes on after them whatever it took.
    #[inline]
    fn group<T: Default>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let end = self.after(self.at);
        self.at += 1;
        let in_angles = std::mem::take(&mut self.in_angles);
        let result = self.nested(rule).unwrap_or_default();
        self.in_angles = in_angles;
        self.at = end;
        result
    }

    /// Applies a rule that may come back to itself, unless the stack has had enough of that.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.nesting >= MAX_NESTING {
            self.note_depth();
            return None;
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        Some(result)
    }

    #[cold]
    fn note_depth(&mut self) {
        let note = "nested too deeply to parse in full: the innermost names count as plain uses";
        self.analysis.note.get_or_insert_with(|| note.into());
    }

    /// The occurrence of a name's token.
    #[inline]
    fn occurrence(&mut self, index: usize) -> &mut Occurrence {
        &mut self.analysis.occurrences[self.tokens[index].link as usize]
    }

    /// Whether anything will read the types here. An index has no use for those inside functions.
    #[inline]
    fn keeps_types(&self) -> bool {
        self.is_full || !self.in_body
    }

    #[inline]
    fn emit(&mut self, expression: impl FnOnce(&Self) -> Expression) -> ExpressionId {
        if !self.is_full {
            return UNKNOWN;
        }
        let expression = expression(self);
        self.analysis.bodies.expressions.push(expression);
        ExpressionId(self.analysis.bodies.expressions.len() as u32 - 1)
    }

    /// A member of the surroundings, named at a token, that spans from `start` to here.
    fn new_declaration(
        &self,
        name: usize,
        start: usize,
        kind: Kind,
        flags: Flags,
        mut detail: Detail,
    ) -> Declaration {
        detail.owner = self.surroundings.owner;
        Declaration {
            name: self.text_at(name).into(),
            container: self.surroundings.container.clone(),
            kind,
            flags: flags | self.surroundings.flags,
            position: pending_position(self.offset_at(name)),
            span: self.span_from(start),
            detail: (detail != Detail::default()).then(|| Box::new(detail)),
        }
    }

    fn declare(&mut self, name: usize, declaration: Declaration) {
        if !self.in_body {
            return self.analysis.declarations.push(declaration);
        }
        if self.kind_at(name) != Lex::Tilde {
            self.mark_local(name, declaration.kind, declaration.role());
        }
        if self.is_full {
            self.analysis.bodies.members.push(declaration);
        }
    }

    /// Applies a rule among other surroundings, and records the text that it takes as their scope.
    fn within<T>(
        &mut self,
        surroundings: DeclarationContext<'a>,
        rule: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.surroundings, surroundings);
        let scope = self.open_scope("");
        let result = rule(self);
        self.close_scope(scope);
        self.surroundings = outer;
        result
    }

    /// Starts a scope here for the surroundings, or for what a qualifier names within them.
    fn open_scope(&mut self, qualifier: &str) -> Option<u32> {
        if !self.is_full {
            return None;
        }
        let scope = Scope {
            span: self.tokens[self.at].span,
            parent: self.scope,
            container: joined(&self.surroundings.container, qualifier),
            owner: self.surroundings.owner,
            is_const: false,
        };
        self.scope = Some(self.analysis.bodies.scopes.len() as u32);
        self.analysis.bodies.scopes.push(scope);
        self.scope
    }

    fn close_scope(&mut self, scope: Option<u32>) {
        if let Some(index) = scope {
            let scope = &mut self.analysis.bodies.scopes[index as usize];
            scope.span.end = self.tokens[self.at.saturating_sub(1)].span.end.max(scope.span.start);
            self.scope = scope.parent;
        }
    }
}

fn joined(container: &str, name: &str) -> Name {
    let mut joined = Name::from(container);
    if !container.is_empty() && !name.is_empty() {
        joined.push_str("::");
    }
    joined.push_str(name);
    joined
}
