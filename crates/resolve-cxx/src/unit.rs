//! Several questions about one file, which share what the resolver has worked out for it.

use rustc_hash::FxHashSet;
use symtrail_facts::{Binding, Declared, Program, Resolution, Unit};

use crate::CxxResolver;
use crate::edges::{Edges, Focus};
use crate::frame::{Frame, Links};
use crate::names::Usage;
use crate::session::Session;

pub struct UnitResolver<'a> {
    pub(crate) session: Session<'a>,
    frame: &'a Frame<'a>,
}

impl CxxResolver {
    pub fn with_unit<T>(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        ask: impl FnOnce(&mut UnitResolver<'_>) -> T,
    ) -> T {
        let Unit { file, text, analysis } = unit;
        let links = Links::new(analysis);
        let frame = Frame { text, analysis, links: &links, expansion: None };
        ask(&mut UnitResolver {
            session: Session::new(self, program, file, Some(&frame)),
            frame: &frame,
        })
    }
}

impl UnitResolver<'_> {
    /// The meanings of some occurrences, which are given by their indexes in the analysis.
    pub fn resolve(&mut self, occurrences: &[usize]) -> Vec<Option<Resolution>> {
        let Frame { text, analysis, .. } = self.frame;
        let asked = || occurrences.iter().map(|&index| analysis.occurrences.get(index));
        let free = asked().flatten().filter(|it| !matches!(it.binding, Binding::Local(_)));
        let names: FxHashSet<_> = free.map(|it| it.span.of(text)).collect();
        self.session.program.prefetch(&names.into_iter().collect::<Vec<_>>());
        asked().map(|occurrence| self.session.resolve(self.frame, occurrence?)).collect()
    }

    /// The symbol that one of the file's own declarations declares.
    pub fn identify(&mut self, declared: &Declared) -> Option<Resolution> {
        self.session.renew_budget();
        self.session.identify(declared.file, declared.declaration.clone())
    }

    pub fn edges(&mut self, focus: Focus<'_>) -> Edges {
        self.session.edges(self.frame, focus)
    }

    /// Whether the name at an offset is the argument of a macro that assigns to it.
    pub fn is_written_by_macro(&mut self, at: u32) -> bool {
        self.session.renew_budget();
        self.frame
            .expression_at(at)
            .is_some_and(|id| self.session.is_written_by_macro(self.frame, id))
    }

    /// How many arguments follow the name at an offset. It is unknown in the body of a macro, and
    /// where a pack is expanded.
    pub fn argument_count(&self, at: u32) -> Option<u8> {
        let arguments = Usage::of(self.frame, self.frame.expression_at(at)?).arguments?;
        let is_expanded = |&id| {
            let name = crate::frame::name_offset(self.frame.expression(id))
                .and_then(|at| self.frame.occurrence(at));
            let end = name.map_or(at, |it| it.span.end) as usize;
            self.frame.text[end..].trim_start_matches([')', ' ']).starts_with("...")
        };
        let last = arguments.last().map(|&id| match self.frame.expression(id) {
            symtrail_facts::Expression::Call { arguments, .. } => {
                arguments.last().copied().unwrap_or(id)
            }
            _ => id,
        });
        arguments.len().try_into().ok().filter(|_| !last.iter().any(is_expanded))
    }
}
