//! Functions that are declared through a typedef, as in `static open_t disk_open;`.
//!
//! Such a declaration reads like that of a variable. It is taken for a function's if the same file
//! has the typedef, or goes on to define a function of that name.

use rustc_hash::FxHashMap;
use symtrail_facts::{Declaration, Detail, Flags, Kind, Qualities};

use super::Parser;
use super::declarators::Declarator;

#[derive(Default)]
pub(super) struct TypedPrototypes<'a> {
    /// What a function of each typedef's type is like, and whether it is variadic.
    function_types: FxHashMap<&'a str, (Detail, bool)>,
    /// The variables that may yet turn out to be functions: the token, and the index of the declaration.
    open: FxHashMap<&'a str, (usize, usize)>,
}

impl Parser<'_> {
    /// Notes a typedef whose declarator is that of a function.
    pub(super) fn function_type(&mut self, declarator: &Declarator) {
        if let Some((name, signature)) = declarator.name.zip(declarator.function.as_ref())
            && !self.in_body
        {
            let (ty, parameters) =
                (Some(declarator.ty.clone()), Some(signature.parameters.clone()));
            let detail = Detail { ty, parameters, ..Detail::default() };
            self.prototypes
                .function_types
                .insert(self.text_at(name), (detail, signature.is_variadic));
        }
    }

    /// Looks at a variable outside classes that has no initialiser, just before it is declared.
    pub(super) fn variable_or_prototype(&mut self, name: usize, variable: &mut Declaration) {
        let Some(ty) = variable.detail.as_ref().and_then(|it| it.ty.as_ref()) else { return };
        if ty.indirections > 0
            || ty.qualities.intersects(Qualities::REFERENCE | Qualities::FUNCTION)
        {
            return;
        }
        let typedef = match &ty.path[..] {
            [only] => self.prototypes.function_types.get(only.name.as_str()),
            _ => None,
        };
        if let Some((detail, is_variadic)) = typedef {
            make_prototype(variable, detail.clone(), *is_variadic);
        } else {
            let index = self.analysis.declarations.len();
            self.prototypes.open.insert(self.text_at(name), (name, index));
        }
    }

    /// Looks at the definition of a function outside classes.
    pub(super) fn settle_prototype(&mut self, name: usize, function: &Declaration) {
        if let Some((first, index)) = self.prototypes.open.remove(self.text_at(name))
            && !self.are_in_rival_arms(first, name)
            && let Some(detail) = function.detail.as_deref()
            && let earlier = &mut self.analysis.declarations[index]
            && earlier.container == function.container
        {
            make_prototype(earlier, detail.clone(), function.flags.contains(Flags::VARIADIC));
        }
    }
}

fn make_prototype(variable: &mut Declaration, detail: Detail, is_variadic: bool) {
    (variable.kind, variable.detail) = (Kind::Function, Some(detail.into()));
    variable.flags -= Flags::DEFINITION;
    variable.flags.set(Flags::VARIADIC, is_variadic);
}
