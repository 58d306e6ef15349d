//! Lowers the syntax tree of a language with type inference to [`Term`]s.
//!
//! It runs after the query has found the declarations and bound the locals. Each language has a
//! module with three functions, for values, types and patterns; this one holds what they share.
//! An expression is lowered together with a term for the type that its place expects, which is how
//! types reach the parameters of lambdas and the keys of literals.

mod csharp;
mod ecmascript;
mod flow;
mod functions;
mod go;
mod java;
mod kotlin;
mod python;
mod remainder;
mod rust;
mod stored;
mod typescript;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::text::{LineIndex, Span};
use symtrail_facts::{
    Analysis, Binding, ClassTerm, Declaration, Depth, Language, Modifiers, Name, Operation, Space,
    Term, TermId, Terms,
};
use tree_sitter::Node;

use super::imports::Imported;
use flow::Flow;
use functions::Body;

const NONE: TermId = TermId::NONE;

/// Lowering is recursive, so it stops at this depth of the tree to stay within a thread's stack.
/// Names that lie deeper are read from their punctuation.
const MAX_DEPTH: u32 = 150;

/// Longer string literals are neither keys nor tags of a union, so their text is not kept.
const MAX_TEXT: usize = 64;

/// How one language is lowered.
struct Syntax {
    /// Lowers a statement, or an expression with the type that is expected of it.
    value: for<'a> fn(&mut Lowering<'a>, Node<'a>, TermId) -> TermId,
    ty: for<'a> fn(&mut Lowering<'a>, Node<'a>) -> TermId,
    /// Gives the names in a pattern their parts of a value.
    pattern: for<'a> fn(&mut Lowering<'a>, Node<'a>, TermId),
    /// Narrows what a condition tests, given whether it holds.
    assume: for<'a> fn(&mut Lowering<'a>, Node<'a>, bool),
}

fn syntax(language: Language) -> Option<&'static Syntax> {
    Some(match language {
        Language::CSharp => &csharp::SYNTAX,
        Language::Go => &go::SYNTAX,
        Language::Java => &java::SYNTAX,
        _ if language.is_ecmascript() => &ecmascript::SYNTAX,
        Language::Kotlin => &kotlin::SYNTAX,
        Language::Python => &python::SYNTAX,
        Language::Rust => &rust::SYNTAX,
        _ => return None,
    })
}

pub fn is_lowered(language: Language) -> bool {
    syntax(language).is_some()
}

/// Gives each declaration its terms, and at full depth the analysis all of them.
pub fn lower(
    analysis: &mut Analysis,
    root: Node<'_>,
    text: &str,
    language: Language,
    depth: Depth,
    imported: &[Imported],
) {
    let Some(syntax) = syntax(language) else { return };
    let mut lowering = Lowering::new(analysis, text, language, syntax, imported);
    lowering.scoped(Span::new(0, text.len()), Name::default(), NONE, |it| it.value(root, NONE));
    let terms = lowering.terms;
    stored::attach(&mut analysis.declarations, &terms);
    if depth == Depth::Full {
        analysis.bodies.terms = terms;
    }
}

struct Lowering<'a> {
    text: &'a str,
    language: Language,
    syntax: &'static Syntax,
    analysis: &'a mut Analysis,
    lines: LineIndex,
    /// In the order of their occurrences.
    imported: &'a [Imported],
    /// The containers that hold imports. Other functions need no scope.
    importing: FxHashSet<Name>,
    terms: Terms,
    /// The term of each local, by the offset of its name.
    locals: FxHashMap<u32, TermId>,
    /// The union of all that is assigned to a variable or field, by its container and name.
    assigned: FxHashMap<(Name, &'a str), TermId>,
    /// The members of Python's classes that have been lowered, by container and name.
    defined: FxHashSet<(Name, &'a str)>,
    /// Names that mean the same share one term.
    shared: FxHashMap<(&'a str, TermId, Space), TermId>,
    /// The value and the test of each node that a condition may narrow, by the node's id.
    lowered: FxHashMap<usize, TermId>,
    scope: TermId,
    owner: Owner,
    body: Body,
    flow: Flow<'a>,
    depth: u32,
}

/// The class or `impl` block whose members are being lowered.
#[derive(Clone, Default)]
struct Owner {
    /// A [`Term::This`].
    this: TermId,
    container: Name,
    implements: TermId,
    /// Those that all of its members have.
    modifiers: Modifiers,
}

/// Shorter ways to the children of a node.
trait Children<'a> {
    fn field(self, name: &str) -> Option<Node<'a>>;
    fn fields(self, name: &str) -> Vec<Node<'a>>;
    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'a>>;
    fn first(self) -> Option<Node<'a>>;
    fn last(self) -> Option<Node<'a>>;
    /// The first child of a kind, which may be a keyword.
    fn find(self, kind: &str) -> Option<Node<'a>>;
    fn has(self, kind: &str) -> bool;
    fn is(self, kind: &str) -> bool;
}

impl<'a, T: Into<Option<Node<'a>>>> Children<'a> for T {
    fn field(self, name: &str) -> Option<Node<'a>> {
        self.into()?.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'a>> {
        let Some(node) = self.into() else { return Vec::new() };
        node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
    }

    fn parts(self) -> Vec<Node<'a>> {
        let Some(node) = self.into().filter(|it| it.named_child_count() > 0) else {
            return Vec::new();
        };
        node.named_children(&mut node.walk()).filter(|it| it.is_error() || !it.is_extra()).collect()
    }

    fn first(self) -> Option<Node<'a>> {
        self.parts().into_iter().next()
    }

    fn last(self) -> Option<Node<'a>> {
        self.parts().pop()
    }

    fn find(self, kind: &str) -> Option<Node<'a>> {
        let node = self.into()?;
        node.children(&mut node.walk()).find(|child| child.kind() == kind)
    }

    fn has(self, kind: &str) -> bool {
        self.find(kind).is_some()
    }

    fn is(self, kind: &str) -> bool {
        self.into().is_some_and(|node| node.kind() == kind)
    }
}

fn span(node: Node<'_>) -> Span {
    node.byte_range().into()
}

/// Some modifiers if a condition holds, and none otherwise.
fn when(condition: bool, modifiers: Modifiers) -> Modifiers {
    if condition { modifiers } else { Modifiers::empty() }
}

fn no_narrowing<'a>(_: &mut Lowering<'a>, _: Node<'a>, _: bool) {}

impl<'a> Lowering<'a> {
    fn new(
        analysis: &'a mut Analysis,
        text: &'a str,
        language: Language,
        syntax: &'static Syntax,
        imported: &'a [Imported],
    ) -> Self {
        let terms = Terms {
            all: vec![Term::Unknown],
            of_occurrences: vec![NONE; analysis.occurrences.len()],
            of_declarations: vec![NONE; analysis.declarations.len()],
            shorthands: Vec::new(),
        };
        let importing = analysis.imports.iter().map(|it| it.container.clone()).collect();
        let (locals, assigned, shared, lowered, owner, body, flow) = Default::default();
        let lines = LineIndex::new(text);
        Lowering {
            text,
            language,
            syntax,
            analysis,
            lines,
            imported,
            importing,
            terms,
            locals,
            assigned,
            defined: FxHashSet::default(),
            shared,
            lowered,
            scope: NONE,
            owner,
            body,
            flow,
            depth: 0,
        }
    }

    fn descend<T: Default>(
        &mut self,
        node: Option<Node<'a>>,
        lower: impl FnOnce(&mut Self, Node<'a>) -> T,
    ) -> T {
        let Some(node) = node.filter(|_| self.depth < MAX_DEPTH) else { return T::default() };
        self.depth += 1;
        let result = lower(self, node);
        self.depth -= 1;
        result
    }

    fn value(&mut self, node: impl Into<Option<Node<'a>>>, expected: TermId) -> TermId {
        self.descend(node.into(), |it, node| {
            let term = (it.syntax.value)(it, node, expected);
            if it.flow.is_in_condition() {
                it.lowered.insert(node.id(), term);
            }
            term
        })
    }

    fn ty(&mut self, node: impl Into<Option<Node<'a>>>) -> TermId {
        self.descend(node.into(), self.syntax.ty)
    }

    fn pattern(&mut self, node: impl Into<Option<Node<'a>>>, value: TermId) {
        self.descend(node.into(), |it, node| (it.syntax.pattern)(it, node, value));
    }

    /// Lowers the children of a node that has no type itself.
    fn children(&mut self, node: impl Into<Option<Node<'a>>>) -> TermId {
        self.values(node.into().parts(), NONE);
        NONE
    }

    fn values(&mut self, nodes: Vec<Node<'a>>, expected: TermId) -> Vec<TermId> {
        nodes.into_iter().map(|node| self.value(node, expected)).collect()
    }

    fn types(&mut self, nodes: Vec<Node<'a>>) -> Vec<TermId> {
        nodes.into_iter().map(|node| self.ty(node)).collect()
    }

    fn text(&self, node: impl Into<Option<Node<'a>>>) -> &'a str {
        node.into().and_then(|node| self.text.get(node.byte_range())).unwrap_or_default()
    }

    fn add(&mut self, term: Term) -> TermId {
        self.terms.all.push(term);
        TermId(self.terms.all.len() as u32 - 1)
    }

    /// An id for a term that others refer to before it is known.
    fn reserve(&mut self) -> TermId {
        self.add(Term::Unknown)
    }

    fn set(&mut self, id: TermId, term: Term) -> TermId {
        if id.is_some() {
            self.terms.all[id.0 as usize] = term;
        }
        id
    }

    fn term(&mut self, id: TermId) -> &mut Term {
        &mut self.terms.all[id.0 as usize]
    }

    /// Makes a term of one operand, unless that is unknown.
    fn wrap(&mut self, make: impl FnOnce(TermId) -> Term, operand: TermId) -> TermId {
        if operand.is_some() { self.add(make(operand)) } else { NONE }
    }

    fn operation(&mut self, operation: Operation, operand: TermId) -> TermId {
        self.wrap(|operand| Term::Operation(operation, operand), operand)
    }

    fn part(&mut self, of: TermId, index: usize) -> TermId {
        self.wrap(|of| Term::Part { of, index: index as u32 }, of)
    }

    fn union(&mut self, mut members: Vec<TermId>) -> TermId {
        members.dedup();
        match members[..] {
            [] => NONE,
            [only] => only,
            _ => self.add(Term::Union(members)),
        }
    }

    fn builtin(&mut self, name: &'a str, arguments: Vec<TermId>) -> TermId {
        if !arguments.is_empty() {
            return self.add(Term::Builtin { name: name.into(), arguments });
        }
        self.share((name, NONE, Space::Type), Term::Builtin { name: name.into(), arguments })
    }

    fn share(&mut self, key: (&'a str, TermId, Space), term: Term) -> TermId {
        if let Some(&known) = self.shared.get(&key) {
            return known;
        }
        let id = self.add(term);
        self.shared.insert(key, id);
        id
    }

    fn nothing(&mut self) -> TermId {
        self.share(("", NONE, Space::Type), Term::Nothing)
    }

    /// A list, array or set of some elements. The first few stand for all.
    fn collection(&mut self, name: &'a str, mut elements: Vec<TermId>) -> TermId {
        elements.truncate(4);
        let element = self.union(elements);
        self.builtin(name, vec![element])
    }

    /// A string literal, given its text without the quotes.
    fn string(&mut self, content: &str) -> TermId {
        self.add(Term::Text(if content.len() > MAX_TEXT { "" } else { content }.into()))
    }

    fn apply(&mut self, generic: TermId, arguments: Vec<TermId>) -> TermId {
        self.wrap(|generic| Term::Apply { generic, arguments }, generic)
    }

    fn index(&mut self, of: TermId, index: Option<Node<'a>>) -> TermId {
        let (number, index) = (self.text(index).parse(), self.value(index, NONE));
        match number {
            Ok(number) => self.part(of, number),
            Err(_) => self.wrap(|of| Term::Index { of, index }, of),
        }
    }

    fn arithmetic(&mut self, node: Node<'a>) -> TermId {
        let left = self.value(node.field("left"), NONE);
        let right = self.value(node.field("right"), NONE);
        self.add(Term::Arithmetic(left, right))
    }

    /// The index of the occurrence that a node is. A sigil or quotes may surround the name.
    fn occurrence(&self, node: impl Into<Option<Node<'a>>>) -> Option<usize> {
        let Span { start, end } = span(node.into()?);
        let index = self.analysis.occurrences.partition_point(|it| it.span.start < start);
        self.analysis.occurrences.get(index).filter(|it| it.span.end <= end).map(|_| index)
    }

    fn word(&self, occurrence: usize) -> &'a str {
        self.analysis.occurrences[occurrence].span.of(self.text)
    }

    /// Records that a term is the meaning of an occurrence.
    fn note(&mut self, occurrence: usize, term: TermId) -> TermId {
        self.terms.of_occurrences[occurrence] = term;
        term
    }

    /// A plain name, with the type that earlier tests and assignments have given it.
    fn name(&mut self, node: impl Into<Option<Node<'a>>>, space: Space) -> TermId {
        let node = node.into();
        let Some(occurrence) = self.occurrence(node) else { return NONE };
        let term = self.name_at(occurrence, space);
        let Some(narrowed) = self.narrowed(node).filter(|_| space == Space::Value) else {
            return term;
        };
        if self.analysis.occurrences[occurrence].binding == Binding::Free {
            narrowed
        } else {
            self.note(occurrence, narrowed)
        }
    }

    fn name_at(&mut self, occurrence: usize, space: Space) -> TermId {
        let found = self.analysis.occurrences[occurrence];
        let origin = match found.binding {
            Binding::Local(at) => self.analysis.occurrence_at(at).unwrap_or(occurrence),
            _ => occurrence,
        };
        let term = match self.analysis.occurrences[origin].binding {
            Binding::Declares(index) => self.declared(index as usize, space),
            Binding::Local(at) => self.local(at),
            Binding::Free => self.free_name(self.word(occurrence), space),
        };
        self.note(occurrence, term)
    }

    fn free_name(&mut self, name: &'a str, space: Space) -> TermId {
        let scope = self.scope;
        self.share((name, scope, space), Term::Name { name: name.into(), scope, space })
    }

    fn declared(&mut self, index: usize, space: Space) -> TermId {
        let Declaration { name, position, .. } = &self.analysis.declarations[index];
        self.add(Term::Declared { name: name.clone(), position: *position, space })
    }

    fn local(&mut self, at: u32) -> TermId {
        let all = &mut self.terms.all;
        *self.locals.entry(at).or_insert_with(|| {
            all.push(Term::Unknown);
            TermId(all.len() as u32 - 1)
        })
    }

    /// A member whose name is not in the text, such as a method that an operator calls.
    fn member_called(&mut self, owner: TermId, name: &str, space: Space) -> TermId {
        self.add(Term::Member { owner, name: name.into(), scope: self.scope, space })
    }

    fn member(&mut self, owner: TermId, name: Option<Node<'a>>, space: Space) -> TermId {
        match self.occurrence(name) {
            Some(occurrence) => {
                let term = self.member_called(owner, self.word(occurrence), space);
                self.note(occurrence, term)
            }
            None => self.member_called(owner, self.text(name), space),
        }
    }

    /// A key of a literal whose type is `owner`.
    fn key(&mut self, owner: TermId, name: Option<Node<'a>>, otherwise: TermId) -> TermId {
        let Some(occurrence) = self.occurrence(name) else { return NONE };
        let term = self.add(Term::Key { owner, name: self.word(occurrence).into(), otherwise });
        self.note(occurrence, term)
    }

    /// The field that a name stands for, beside the variable that it also is.
    fn shorthand(&mut self, owner: TermId, name: Option<Node<'a>>) -> TermId {
        let Some(occurrence) = self.occurrence(name) else { return NONE };
        let term = self.member_called(owner, self.word(occurrence), Space::Value);
        self.terms.shorthands.push((occurrence as u32, term));
        term
    }

    fn property(&mut self, name: Option<Node<'a>>, value: TermId, modifiers: Modifiers) -> TermId {
        let found = self.occurrence(name).map(|index| self.analysis.occurrences[index].span);
        let position = found.map(|it| self.lines.position(it.start)).unwrap_or_default();
        let name = found.map_or("", |it| it.of(self.text)).into();
        self.add(Term::Property { name, position, value, modifiers })
    }

    /// A member that has no name in the text.
    fn special(&mut self, name: &str, value: TermId) -> TermId {
        let (position, modifiers) = Default::default();
        self.add(Term::Property { name: name.into(), position, value, modifiers })
    }

    /// The index of the declaration that a name makes.
    fn declaration(&self, name: impl Into<Option<Node<'a>>>) -> Option<usize> {
        match self.analysis.occurrences[self.occurrence(name)?].binding {
            Binding::Declares(index) => Some(index as usize),
            _ => None,
        }
    }

    /// Gives the name that a node introduces its type. Returns the term by which others refer to it.
    fn define(
        &mut self,
        name: impl Into<Option<Node<'a>>>,
        value: TermId,
        modifiers: Modifiers,
    ) -> TermId {
        let Some(occurrence) = self.occurrence(name) else { return NONE };
        let found = self.analysis.occurrences[occurrence];
        match found.binding {
            Binding::Declares(index) => {
                let is_member = self.analysis.declarations[index as usize].container
                    == self.owner.container
                    || modifiers.contains(Modifiers::EXTENSION);
                let Owner { this: owner, implements, modifiers: common, .. } =
                    if is_member { self.owner.clone() } else { Owner::default() };
                let modifiers = modifiers | common;
                if is_member && self.language == Language::Python {
                    self.defined.insert((self.owner.container.clone(), self.word(occurrence)));
                }
                let item = self.add(Term::Item { value, owner, implements, modifiers });
                self.terms.of_declarations[index as usize] = item;
                self.note(occurrence, value);
                self.declared(index as usize, Space::Any)
            }
            Binding::Local(at) => {
                let local = self.local(at);
                if at == found.span.start {
                    self.set(local, Term::Same(value));
                }
                self.note(occurrence, local)
            }
            Binding::Free => NONE,
        }
    }

    fn bind(&mut self, name: impl Into<Option<Node<'a>>>, value: TermId) -> TermId {
        self.define(name, value, Modifiers::empty())
    }

    /// Defines a member of a type without a name, and returns the term that the type lists.
    fn nested(&mut self, name: Option<Node<'a>>, value: TermId, modifiers: Modifiers) -> TermId {
        if self.declaration(name).is_some() {
            return self.define(name, value, modifiers | Modifiers::NESTED);
        }
        let property = self.property(name, value, modifiers);
        self.occurrence(name).map_or(NONE, |occurrence| self.note(occurrence, property))
    }

    /// A type without a name.
    fn record(&mut self, bases: Vec<TermId>, mut members: Vec<TermId>) -> TermId {
        members.retain(|member| member.is_some());
        self.add(Term::Class(Box::new(ClassTerm { generics: Vec::new(), bases, members })))
    }

    fn type_parameter(
        &mut self,
        name: impl Into<Option<Node<'a>>>,
        bounds: Vec<TermId>,
        default: TermId,
    ) -> TermId {
        let Some(occurrence) = self.occurrence(name) else { return NONE };
        let at = self.analysis.occurrences[occurrence].span.start;
        let (local, name) = (self.local(at), self.word(occurrence).into());
        self.set(local, Term::TypeParameter { name, at, bounds, default });
        self.note(occurrence, local)
    }

    /// Adds the bounds of a `where` clause to a type parameter.
    fn constrain(&mut self, parameter: TermId, more: Vec<TermId>) {
        if let Term::TypeParameter { bounds, .. } = self.term(parameter) {
            bounds.extend(more);
        }
    }

    /// The qualified name of what a node declares, which is the container of all inside it.
    fn container_of(&self, name: impl Into<Option<Node<'a>>>) -> Option<Name> {
        let declaration = &self.analysis.declarations[self.declaration(name)?];
        Some(declaration.qualified_name(self.language.separator()).into())
    }

    fn container(&self) -> Name {
        match &self.terms.all[self.scope.0 as usize] {
            Term::Scope { container, .. } => container.clone(),
            _ => Name::default(),
        }
    }

    fn scoped<T>(
        &mut self,
        span: Span,
        container: Name,
        this: TermId,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let parent = self.scope;
        self.scope = self.add(Term::Scope { parent, container, this });
        let result = lower(self);
        self.lower_remainder(span);
        self.scope = parent;
        result
    }

    fn owned_by<T>(&mut self, owner: Owner, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.owner, owner);
        let result = lower(self);
        self.owner = outer;
        result
    }

    /// Lowers a class. `members` lowers its body, and returns the members that the class must list.
    /// A class without a name must list all, and is then the term that is returned.
    fn class(
        &mut self,
        body: Node<'a>,
        name: Option<Node<'a>>,
        mut class: ClassTerm,
        modifiers: Modifiers,
        members: impl FnOnce(&mut Self) -> Vec<TermId>,
    ) -> TermId {
        let value = self.reserve();
        let own = match self.declaration(name) {
            Some(index) => {
                self.define(name, value, modifiers);
                self.declared(index, Space::Type)
            }
            None => value,
        };
        let this = self.add(Term::This(own));
        let container = self.container_of(name);
        let owner = Owner {
            this,
            container: container.clone().unwrap_or_else(|| self.container_inside(body)),
            implements: NONE,
            modifiers: when(container.is_none(), Modifiers::NESTED),
        };
        let container = container.unwrap_or_default();
        let listed = self.owned_by(owner, |it| it.scoped(span(body), container, this, members));
        class.members.extend(listed.into_iter().filter(|it| it.is_some()));
        self.set(value, Term::Class(Box::new(class)));
        own
    }

    /// The container of the first declaration in a block.
    fn container_inside(&self, block: Node<'a>) -> Name {
        let start = self.lines.position(span(block).start);
        let declarations = &self.analysis.declarations;
        let first = declarations.get(declarations.partition_point(|it| it.position < start));
        first.map(|it| it.container.clone()).unwrap_or_default()
    }

    fn is_in_unnamed_class(&self) -> bool {
        self.owner.modifiers.contains(Modifiers::NESTED)
    }
}
