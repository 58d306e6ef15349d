//! The edges of the call graph that resolving a called name does not show: virtual calls, calls
//! through pointers, implicit calls, the calls in macros, and the stores of functions.
//!
//! [`calls`] visits the expressions that the [`Focus`] selects. [`macros`] enters the macros that
//! they use, [`pointers`] finds what an expression can hold, and [`objects`] and [`operators`] find
//! the calls that spell no name.
//!
//! Invariant: a focus only leaves edges out. It never changes an edge that it keeps.

mod calls;
mod focus;
mod macros;
mod objects;
mod operators;
mod pointers;

use std::rc::Rc;
use std::sync::Arc;

pub use focus::Focus;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::text::Span;
use symtrail_facts::{Name, Resolution};

use crate::frame::Frame;
use crate::names::Choice;
use crate::scopes::ScopeId;
use crate::session::{Key, Session};
use crate::temporaries::Category;
use crate::types::Ty;

/// A resolved symbol with the unqualified name under which it is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: Name,
    pub resolution: Resolution,
}

/// A function, or something that can hold one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub symbol: Arc<Symbol>,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    /// The function, field or variable itself.
    Whole,
    /// A parameter of the function, or of whichever function the field or variable holds.
    Parameter(u8),
    /// What the function returns.
    Result,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// The callee itself runs.
    Static,
    /// The callee or one of its overriders runs. `receiver` is the qualified name of the object's
    /// class, if that is a class derived from the callee's.
    Virtual { receiver: Option<Name> },
    /// Whatever the callee holds runs.
    Pointer,
}

/// How the source writes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// As a callee with arguments.
    Call,
    /// As a type with arguments: `T(a)`.
    Construction,
    /// Not at all, or as an operator.
    Implicit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallEdge {
    /// The token in the file at which it is shown. For a call in a macro, that is the macro's use.
    pub span: Span,
    pub callee: Endpoint,
    pub dispatch: Dispatch,
    pub syntax: Syntax,
    /// The macros that it lies in, outermost first.
    pub via: Vec<Name>,
}

/// A function, or what one holder has, is copied into another holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreEdge {
    /// The name of the value in the file, or else the use of the macro that names it.
    pub span: Span,

    pub value: Endpoint,
    pub target: Endpoint,
}

#[derive(Clone, Debug, Default)]
pub struct Edges {
    pub calls: Vec<CallEdge>,
    pub stores: Vec<StoreEdge>,
    /// Whether a use of a macro was too large to be followed to its end.
    pub is_cut: bool,
}

impl Endpoint {
    fn whole(symbol: Arc<Symbol>) -> Endpoint {
        Endpoint { symbol, part: Part::Whole }
    }

    /// Whether it is a function, and not something that holds one.
    pub fn is_function(&self) -> bool {
        self.part == Part::Whole && self.symbol.resolution.kind.is_callable()
    }
}

/// Whether a name has the parts that macros paste names from, as `size_show` and `visitCall` do.
pub fn may_be_pasted(name: &str) -> bool {
    let mut inner = name.chars().skip(1);
    inner.any(|it| it == '_' || it.is_ascii_digit() || it.is_ascii_uppercase())
}

/// An operator's name, the scope of its use, and its operands.
type OperatorUse = (Name, ScopeId, Vec<Ty>, Vec<Category>);

/// The state of one pass over a file.
#[derive(Default)]
pub struct Pass {
    edges: Edges,
    /// Whether one function is read for its callees. Otherwise the edges are for finding callers,
    /// and those that a search by name finds anyway, or could never find, are left out.
    is_for_callees: bool,
    /// If it is set, no other implicit call is wanted.
    only_operator: Option<Name>,
    /// The macros that are being read, outermost first.
    via: Vec<Name>,
    /// The name of the outermost of them in the file.
    site: Span,
    /// Whether another `#if` arm defines one of them differently.
    is_doubtful: bool,
    /// How many macros have been entered for the present use.
    expansions: u32,
    /// The calls in the file whose result becomes a variable or a result, and is no temporary.
    elided: FxHashSet<symtrail_facts::ExpressionId>,
    /// The names of the file's functions and variables, with spaces between them.
    own_names: Option<String>,
    active_macros: FxHashMap<Key, bool>,
    function_names: FxHashMap<Name, bool>,
    virtual_methods: FxHashMap<Key, bool>,
    functions: FxHashMap<u32, Option<Arc<Symbol>>>,
    operators: FxHashMap<OperatorUse, Option<Rc<Choice>>>,
}

impl Pass {
    /// Where something at a span of a frame is shown.
    fn shown_at(&self, frame: &Frame<'_>, span: Span) -> Span {
        if frame.expansion.is_some() { self.site } else { span }
    }

    fn add_call(&mut self, span: Span, callee: Endpoint, dispatch: Dispatch, syntax: Syntax) {
        let edge = CallEdge { span, callee, dispatch, syntax, via: self.via.clone() };
        let mut here = self.edges.calls.iter().rev().take_while(|it| it.span == span);
        let is_same = |it: &CallEdge| {
            it.callee.symbol.resolution.id == edge.callee.symbol.resolution.id
                && (it.callee.part, &it.dispatch) == (edge.callee.part, &edge.dispatch)
        };
        if !here.any(is_same) {
            self.edges.calls.push(edge);
        }
    }
}

impl Session<'_> {
    pub fn edges(&mut self, unit: &Frame<'_>, focus: Focus<'_>) -> Edges {
        let mut pass = Pass {
            is_for_callees: matches!(focus, Focus::Body(_)),
            only_operator: if let Focus::Operator(name) = focus { Some(name.into()) } else { None },
            elided: objects::elided_results(unit),
            ..Pass::default()
        };
        let selected = focus.select(unit);
        self.visit(unit, Some(&selected), &mut pass);
        for function in unit.analysis.functions.iter().filter(|it| focus.has_members_of(it)) {
            self.renew_budget();
            self.visit_members(unit, function, &mut pass);
        }
        pass.edges.calls.sort_by_key(|edge| edge.span.start);
        pass.edges.stores.sort_by_key(|edge| edge.span.start);
        pass.edges.stores.dedup();
        pass.edges
    }

    fn symbol_of(&mut self, choice: &Choice, pass: &Pass) -> Option<Arc<Symbol>> {
        let name = choice.found.first()?.declaration.name.clone();
        let mut resolution = self.conclude(choice)?;
        resolution.certain &= !pass.is_doubtful;
        Some(Arc::new(Symbol { name, resolution }))
    }
}
