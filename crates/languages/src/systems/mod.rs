//! The small languages that systems trees are made of.
//!
//! Their definitions have a fixed shape, so each module finds them in one pass over the lexer's
//! names. No grammar is needed, and none would be fast enough.

pub mod assembly;
pub mod cmake;
pub mod device_tree;
pub mod kconfig;
pub mod make;
pub mod protobuf;

use rustc_hash::FxHashMap;
use symtrail_facts::{Binding, Kind, Role};

use crate::analysis_builder::AnalysisBuilder;

/// The parameters and variables of the macro or function being read.
#[derive(Default)]
struct Locals<'a>(FxHashMap<&'a str, (u32, Kind)>);

impl<'a> Locals<'a> {
    /// Introduces a name, or assigns to it if it is already known.
    fn define(&mut self, builder: &mut AnalysisBuilder<'a>, occurrence: usize, kind: Kind) {
        let at = builder.span(occurrence).start;
        let (first, _) = *self.0.entry(builder.word(occurrence)).or_insert((at, kind));
        self.bind(builder, occurrence);
        builder.analysis.occurrences[occurrence].role =
            if first == at { Role::Definition } else { Role::Write };
    }

    fn bind(&self, builder: &mut AnalysisBuilder<'a>, occurrence: usize) {
        if let Some(&(at, kind)) = self.0.get(builder.word(occurrence)) {
            let found = &mut builder.analysis.occurrences[occurrence];
            (found.binding, found.kind) = (Binding::Local(at), Some(kind));
        }
    }
}
