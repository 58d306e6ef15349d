//! Records the places where C++ may call a function without naming it.

use symtrail_facts::{Action, ActionKind, ExpressionId, Qualities, Root, Storage, Type};

use super::{Parser, UNKNOWN};

impl Parser<'_> {
    /// Records an action at a token. C has none but `return`.
    #[inline]
    pub(super) fn act(&mut self, token: usize, kind: impl FnOnce() -> ActionKind) {
        if self.is_full && self.is_cxx {
            self.analysis.actions.push(Action { span: self.tokens[token].span, kind: kind() });
        }
    }

    pub(super) fn test(&mut self, token: usize, value: ExpressionId) {
        if value != UNKNOWN {
            self.act(token, || ActionKind::Test { value });
        }
    }

    pub(super) fn returns(&mut self, token: usize, value: ExpressionId) {
        if self.is_full && value != UNKNOWN {
            let kind = ActionKind::Return { value, result: self.body.written_result };
            self.analysis.actions.push(Action { span: self.tokens[token].span, kind });
        }
    }

    /// Reads the initialiser of a variable or field, if it has one, and records its construction.
    pub(super) fn initialised_object(
        &mut self,
        ty: &Type,
        name: usize,
        storage: Storage,
    ) -> ExpressionId {
        let before = self.at;
        self.last_list.clear();
        let value = self.initialiser(ty, Some(name));
        let has = |quality| ty.qualities.contains(quality);
        let is_array = has(Qualities::ARRAY) && ty.indirections == 1 && self.at == before;
        let is_object =
            ty.indirections == 0 && !has(Qualities::FUNCTION) && ty.root != Root::Builtin;
        // A field without an initialiser is constructed by each constructor of its class.
        let is_made_here = self.at > before || storage == Storage::Variable;
        if self.is_full && self.is_cxx && is_made_here && (is_object || is_array) {
            let arguments = std::mem::take(&mut self.last_list);
            let object = match ty.root {
                Root::Deduced => value,
                _ => self.typed(&Type { indirections: 0, ..ty.clone() }),
            };
            let storage = if has(Qualities::REFERENCE) { Storage::Reference } else { storage };
            self.act(name, || ActionKind::Construction { object, arguments, storage });
        }
        value
    }
}
