//! Macros in expressions: when a name means one, what type it has, and which of its arguments
//! name members. Bodies are read as expressions, never expanded as text.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use symtrail_facts::text::Span;

use symtrail_cxx::MacroBody;
use symtrail_facts::{Expression, ExpressionId, Flags, Kind, Language};

use crate::frame::{Expansion, Frame, Links, pasted_parts};
use crate::lookup::Want;
use crate::names::{Candidates, Choice};
use crate::session::{Found, Session};
use crate::types::{Context, Ty};

/// A longer macro is a table and no expression, so it is not read for its type.
const MAX_DEFINITION_BYTES: u32 = 16 * 1024;
/// How many macros may be read inside each other.
pub const MAX_EXPANSION_DEPTH: usize = 12;

pub struct Macro {
    pub text: String,
    pub body: MacroBody,
    pub links: Links,
    language: Language,
    list: OnceLock<Box<Macro>>,
}

impl Macro {
    pub fn new(text: String, is_cxx: bool) -> Macro {
        let language = if is_cxx { Language::Cxx } else { Language::C };
        let body = symtrail_cxx::analyse_macro(&text, language);
        Macro { links: Links::new(&body.analysis), text, body, language, list: OnceLock::new() }
    }

    /// The same macro, read as elements of an initialiser list.
    pub fn as_list(&self) -> &Macro {
        self.list.get_or_init(|| {
            let (text, language) = (self.text.clone(), self.language);
            let body = symtrail_cxx::analyse_list_macro(&text, language);
            Box::new(Macro {
                links: Links::new(&body.analysis),
                text,
                body,
                language,
                list: OnceLock::new(),
            })
        })
    }

    /// The text after its name and parameters.
    pub fn replacement(&self) -> &str {
        let name = self.body.analysis.occurrences.first();
        let rest = &self.text[name.map_or(0, |it| it.span.end as usize)..];
        rest.strip_prefix('(').and_then(|it| it.split_once(')')).map_or(rest, |it| it.1)
    }

    /// Whether a name in it has `##` on either side.
    pub fn is_pasted(&self, name: Span) -> bool {
        pasted_parts(&self.text, name.end).next().is_some()
            || self.text[..name.start as usize].trim_end().ends_with("##")
    }

    pub fn frame<'f>(
        &'f self,
        name: &'f str,
        caller: &'f Frame<'f>,
        at: u32,
        arguments: &'f [ExpressionId],
    ) -> Frame<'f> {
        let (parameters, site) = (&self.body.parameters[..], caller.site(at));
        let expansion = Some(Expansion { name, parameters, caller, arguments, site, list: None });
        Frame { text: &self.text, analysis: &self.body.analysis, links: &self.links, expansion }
    }
}

impl Session<'_> {
    /// The definitions of a macro that are in view, best first.
    pub fn macros(&mut self, name: &str) -> Rc<[Found]> {
        if let Some(known) = self.memo.macros.get(name) {
            return known.clone();
        }
        let found = self.unranked_macros(name);
        let found: Rc<[Found]> = self.ranked(found).into();
        self.memo.macros.insert(name.into(), found.clone());
        found
    }

    pub fn unranked_macros(&self, name: &str) -> Vec<Found> {
        let definers = &self.program.declarers(name).macros;
        // Most names are no macro anywhere. The asking file's text may be newer than the postings.
        if definers.is_empty() && !self.declares_itself(name) {
            return Vec::new();
        }
        let has_others = definers.iter().any(|file| file != self.file.0);
        let mut files = if has_others { self.view().among(definers) } else { Vec::new() };
        files.retain(|&file| file != self.file);
        let files = std::iter::once(self.file).chain(files);
        let is_offered = |it: &Found| it.file == self.file || !it.has(Flags::WITHDRAWN);
        let found = files.flat_map(|it| self.found_in(it, name));
        found.filter(|it| it.kind() == Kind::Macro && is_offered(it)).collect()
    }

    fn read_macro(&self, definition: &Found) -> Option<Arc<Macro>> {
        let span = definition.declaration.span;
        if span.end.saturating_sub(span.start) > MAX_DEFINITION_BYTES {
            return None;
        }
        let is_cxx = self.unit.is_some_and(|unit| unit.is_cxx());
        if let Some(unit) = self.unit.filter(|_| definition.file == self.file) {
            return Some(Arc::new(Macro::new(unit.text.get(span.range())?.into(), is_cxx)));
        }
        Some(self.cxx.macros.get_or_make((definition.key(), is_cxx), || {
            Arc::new(Macro::new(
                self.program.source(definition.file, &definition.declaration),
                is_cxx,
            ))
        }))
    }

    pub fn macro_body(&mut self, definition: &Found) -> Option<Arc<Macro>> {
        if let Some(known) = self.memo.macro_bodies.get(&definition.key()) {
            return known.clone();
        }
        let body = self.read_macro(definition);
        self.memo.macro_bodies.insert(definition.key(), body.clone());
        body
    }

    /// The definitions that can be in force for the name at an offset, best first.
    pub fn macros_at(&mut self, frame: &Frame<'_>, at: u32, name: &str) -> Vec<Found> {
        let all = self.macros(name);
        if all.is_empty() || frame.is_expanding(name) {
            return Vec::new();
        }
        let end = frame.occurrence(at).map_or(0, |occurrence| occurrence.span.end as usize);
        let last_part =
            pasted_parts(frame.text, end as u32).last().filter(|_| frame.expansion.is_some());
        let end = last_part
            .map_or(end, |it| it.as_ptr() as usize - frame.text.as_ptr() as usize + it.len());
        let is_called = frame.text[end..].trim_start().starts_with('(');
        let applies = |it: &&Found| is_called || it.detail().parameters.is_none();
        let mut found: Vec<_> = all.iter().filter(applies).cloned().collect();
        self.keep_in_force(frame.site(at), &mut found);
        found
    }

    /// In the asking file, a later definition replaces an earlier one under the same conditions.
    pub fn keep_in_force(&self, site: u32, found: &mut Vec<Found>) {
        let own_start = |it: &Found| (it.file == self.file).then_some(it.declaration.span.start);
        let before: Vec<_> = found
            .iter()
            .filter(|it| own_start(it).is_some_and(|start| start <= site))
            .cloned()
            .collect();
        if !before.is_empty() || found.iter().any(|it| it.file != self.file) {
            found.retain(|it| own_start(it).is_none_or(|start| start <= site));
        }
        let replaces = |later: &Found, earlier: &Found| {
            let condition = &later.detail().condition;
            own_start(later) > own_start(earlier)
                && (condition.is_empty()
                    || earlier.file == self.file && *condition == earlier.detail().condition)
        };
        found.retain(|earlier| !before.iter().any(|later| replaces(later, earlier)));
    }

    /// The macro that a name means, if it wins over the other things that were found.
    pub fn macro_choice(
        &mut self,
        frame: &Frame<'_>,
        at: u32,
        name: &str,
        others: &mut Candidates,
    ) -> Option<Choice> {
        let mut found = self.macros_at(frame, at, name);
        others.found.retain(|it| found.is_empty() || it.file != super::standard::FILE);
        if !others.found.is_empty() {
            // `#define f f` only says that `f` exists, and one that calls `f` stands in for it.
            found.retain(|it| !self.names_itself(it) && !self.renames(it, &others.found[0]));
            let site = frame.site(at);
            found.retain(|it| it.file != self.file || it.declaration.span.start <= site);
        }
        let odds = self.odds(found.first()?);
        let rival = others.found.iter().map(|it| self.odds(it)).reduce(f32::max);
        // Only a definition that is always made is sure to hide a declaration.
        if rival.is_some_and(|rival| odds < 1.0 && rival >= odds) {
            others.is_guess |= odds > 0.0;
            return None;
        }
        let is_guess = rival.is_some_and(|rival| rival > 0.0 && odds < 1.0);
        Some(Choice { found: found.into(), is_guess, ..Choice::default() })
    }

    /// Whether a macro gives a function a name that nothing declares, as `#define open open_v2` may.
    /// It has then renamed the function's own declarations too, so the written name means those.
    fn renames(&mut self, definition: &Found, function: &Found) -> bool {
        if definition.detail().parameters.is_some()
            || function.kind() != Kind::Function
            || self.is_system_header(function.file)
        {
            return false;
        }
        self.macro_body(definition).is_some_and(|code| {
            let name = code.replacement().trim();
            // A name that starts with `_` may be the compiler's own.
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|it| it.is_alphanumeric() || it == '_')
                && self.program.declarers(name).all.is_empty()
        })
    }

    pub fn names_itself(&mut self, definition: &Found) -> bool {
        definition.detail().parameters.is_none()
            && self.macro_body(definition).is_some_and(|it| {
                let mut words = it.text.split_whitespace().rev();
                [words.next(), words.next()] == [Some(definition.declaration.name.as_str()); 2]
            })
    }

    /// Reads a macro's body as it stands for one use.
    pub fn within<T: Default>(
        &mut self,
        definition: &Found,
        (caller, at, arguments): (&Frame<'_>, u32, &[ExpressionId]),
        read: impl FnOnce(&mut Self, &Frame<'_>, &MacroBody) -> T,
    ) -> T {
        let depth = caller.depth();
        let Some(code) = self.macro_body(definition).filter(|_| depth < MAX_EXPANSION_DEPTH) else {
            return T::default();
        };
        let frame = code.frame(&definition.declaration.name, caller, at, arguments);
        self.step(|session| read(session, &frame, &code.body))
    }

    /// The type of the first definition that has one.
    pub fn expanded_type(
        &mut self,
        definitions: &[Found],
        frame: &Frame<'_>,
        at: u32,
        arguments: &[ExpressionId],
    ) -> Ty {
        let mut types = definitions.iter().take(3).map(|definition| {
            let ty = self.within(definition, (frame, at, arguments), |session, inner, body| {
                body.value.map(|value| session.type_of(inner, value)).unwrap_or_default()
            });
            // `#define old new`, and then `old(a)`.
            let is_applied = definition.detail().parameters.is_none() && !arguments.is_empty();
            Ty { is_function: ty.is_function && !is_applied, ..ty }
        });
        types.find(|ty| !ty.is_unknown()).unwrap_or_default()
    }

    pub fn macro_as_type(&mut self, name: &str, context: Context<'_>) -> Option<Ty> {
        let (frame, at) = context.code.or(self.unit.map(|unit| (unit, 0)))?;
        let definitions = self.macros(name);
        (!definitions.is_empty() && !frame.is_expanding(name))
            .then(|| self.expanded_type(&definitions, frame, at, &[]))
    }

    /// The call of which an expression is an argument, or the start of one as `a` is in `a.b[1]`.
    pub fn call_around<'f>(
        frame: &Frame<'f>,
        mut id: ExpressionId,
    ) -> Option<(u32, &'f [ExpressionId], usize)> {
        loop {
            match frame.user(id)? {
                (user, Expression::Member { arrow: false, .. } | Expression::Operation { .. }) => {
                    id = user
                }
                (_, Expression::Call { callee, arguments }) => {
                    let Expression::Name { at } = *frame.expression(*callee) else { return None };
                    return Some((at, arguments, arguments.iter().position(|&it| it == id)?));
                }
                _ => return None,
            }
        }
    }

    /// The record whose member a name is, if it is passed to a macro such as `offsetof`.
    pub fn record_of_argument(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Option<Ty> {
        let Expression::Name { at: own } = *frame.expression(id) else { return None };
        let (at, arguments, index) = Self::call_around(frame, id)?;
        let record = self.record_for(frame, at, arguments, index)?;
        // A macro may also take a parameter both ways, or for a member of something else.
        let is_member = match record.scope() {
            Some(scope) => !self.qualified(scope, &frame.spelling(own), Want::Anything).is_empty(),
            None => frame.binder(own).is_none(),
        };
        is_member.then_some(record)
    }

    fn record_for(
        &mut self,
        frame: &Frame<'_>,
        callee: u32,
        arguments: &[ExpressionId],
        index: usize,
    ) -> Option<Ty> {
        let name = frame.name(callee);
        if matches!(name, "offsetof" | "__builtin_offsetof") {
            return (index == 1).then(|| self.type_of(frame, arguments[0]).with_pointers(0));
        }
        let definitions = self.macros_at(frame, callee, name);
        let definition = definitions.first()?;
        if !self.takes_member(definition, index) {
            return None;
        }
        self.within(definition, (frame, callee, arguments), |session, inner, body| {
            let mut best = None;
            for id in uses_of_parameter(inner, body, index) {
                best = match *inner.expression(id) {
                    Expression::Member { receiver, arrow, .. } => {
                        let receiver = session.type_of(inner, receiver);
                        Some(if arrow { session.pointee(receiver) } else { receiver })
                    }
                    _ => Self::call_around(inner, id)
                        .and_then(|(at, arguments, index)| {
                            session.record_for(inner, at, arguments, index)
                        })
                        .or(best),
                };
                if best.is_some_and(|record: Ty| record.scope().is_some()) {
                    break;
                }
            }
            best
        })
    }

    /// Whether a word is passed to a macro that only makes other names or strings of it.
    pub fn is_pasted_argument(&mut self, frame: &Frame<'_>, id: ExpressionId) -> bool {
        let Some((callee, arguments, index)) = Self::call_around(frame, id) else { return false };
        let definitions = self.macros_at(frame, callee, frame.name(callee));
        let Some(definition) = definitions.first() else { return false };
        self.within(definition, (frame, callee, arguments), |session, inner, body| {
            let Some(&parameter) = body.parameters.get(index) else { return false };
            let later = body.analysis.occurrences.iter().filter(|it| it.span.start > parameter);
            let mut uses =
                later.filter(|it| it.span.of(inner.text) == inner.name(parameter)).peekable();
            uses.peek().is_some()
                && uses.all(|it| {
                    inner.text[..it.span.start as usize].trim_end().ends_with('#')
                        || inner.text[it.span.end as usize..].trim_start().starts_with("##")
                        || inner
                            .expression_at(it.span.start)
                            .is_some_and(|id| session.is_pasted_argument(inner, id))
                })
        })
    }

    /// Whether a parameter is used as the name of a member, here or in a macro that it is passed to.
    /// This is asked for every argument of every macro, so it is kept and needs no types.
    fn takes_member(&mut self, definition: &Found, index: usize) -> bool {
        let key = (definition.key(), index);
        if let Some(&known) = self.memo.takes_member.get(&key) {
            return known;
        }
        self.memo.takes_member.insert(key.clone(), false);
        let Some(code) = self.macro_body(definition) else { return false };
        let frame = Frame {
            text: &code.text,
            analysis: &code.body.analysis,
            links: &code.links,
            expansion: None,
        };
        let takes = uses_of_parameter(&frame, &code.body, index).into_iter().any(|id| {
            matches!(frame.expression(id), Expression::Member { .. })
                || Self::call_around(&frame, id).is_some_and(|(at, _, index)| {
                    match frame.name(at) {
                        "offsetof" | "__builtin_offsetof" => index == 1,
                        name => self.macros(name).first().is_some_and(|inner| {
                            self.step(|session| session.takes_member(inner, index))
                        }),
                    }
                })
        });
        self.memo.takes_member.insert(key, takes);
        takes
    }
}

/// The expressions in a macro's body that spell one of its parameters.
pub fn uses_of_parameter(frame: &Frame<'_>, body: &MacroBody, index: usize) -> Vec<ExpressionId> {
    let Some(name) = body.parameters.get(index).map(|&at| frame.name(at)) else {
        return Vec::new();
    };
    let uses = body.analysis.occurrences.iter().filter(|it| it.span.of(frame.text) == name);
    uses.filter_map(|occurrence| frame.expression_at(occurrence.span.start)).collect()
}
