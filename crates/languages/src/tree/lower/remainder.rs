//! Gives terms to the names that a language's lowering has passed over: those in imports, and those
//! that the grammar has only as tokens, as in a macro's arguments or after a syntax error.

use symtrail_facts::text::Span;
use symtrail_facts::{Binding, CallTerm, Language, Role, Space, Term, TermId};

use super::{Lowering, NONE};

/// How far back the start of a call's arguments is sought.
const MAX_ARGUMENTS: usize = 400;

impl Lowering<'_> {
    pub fn lower_remainder(&mut self, span: Span) {
        let from = |at| self.analysis.occurrences.partition_point(|it| it.span.start < at);
        for occurrence in from(span.start)..from(span.end) {
            let binding = self.analysis.occurrences[occurrence].binding;
            if self.terms.of_occurrences[occurrence] == NONE
                && !matches!(binding, Binding::Declares(_))
            {
                let term = self.in_import(occurrence).unwrap_or_else(|| self.in_tokens(occurrence));
                self.note(occurrence, term);
            }
        }
    }

    fn in_import(&mut self, occurrence: usize) -> Option<TermId> {
        let index = self.imported.binary_search_by_key(&occurrence, |it| it.occurrence).ok()?;
        let imported = &self.imported[index];
        let module = self.add(Term::Import { path: imported.path.clone(), scope: self.scope });
        Some(
            imported
                .member
                .as_ref()
                .map_or(module, |it| self.member_called(module, it, Space::Any)),
        )
    }

    fn in_tokens(&mut self, occurrence: usize) -> TermId {
        let span = self.analysis.occurrences[occurrence].span;
        let before = self.text[..span.start as usize].trim_end();
        let after = &self.text[span.end as usize..];
        let is_rust = self.language == Language::Rust;
        let space = match after.as_bytes() {
            [b'!', b'(' | b'[' | b'{' | b' ', ..] if is_rust => Space::Macro,
            _ if before.ends_with('$') => Space::Value,
            _ if before.ends_with('@') => Space::Type,
            [b'(', ..] => Space::Call(NONE),
            [b':', b':', b'<', ..] => Space::Any,
            [b':', b':', ..] => Space::Qualifier,
            [b':', ..] if is_rust && before.ends_with(['{', ',']) => return self.reserve(),
            _ if is_rust && self.word(occurrence).starts_with(char::is_uppercase) => Space::Any,
            _ => Space::Value,
        };
        if space == Space::Macro {
            self.analysis.occurrences[occurrence].role = Role::Call;
        }
        let dot = before.strip_suffix('.').filter(|rest| !rest.ends_with('.'));
        let Some(rest) = dot.or_else(|| before.strip_suffix("::")) else {
            return self.name_at(occurrence, space);
        };
        let mut owner = self.ending_at(rest.trim_end().len());
        if dot.is_none() {
            owner = self.wrap(Term::ClassOf, owner);
        }
        self.member_called(owner, self.word(occurrence), space)
    }

    /// The name, or the call of a name, that ends at an offset.
    fn ending_at(&mut self, end: usize) -> TermId {
        let before = &self.text[..end];
        let name = |it: &Self, end: usize| {
            let occurrence = it.analysis.occurrence_at(end.checked_sub(1)? as u32)?;
            Some(it.terms.of_occurrences[occurrence])
        };
        if let Some(term) = name(self, end) {
            return term;
        }
        let word = before.rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        match word {
            "self" | "this" | "Self" => return self.owner.this,
            "crate" | "super" => return self.free_name(word, Space::Qualifier),
            _ if !before.ends_with(')') => return NONE,
            _ => {}
        }
        let mut depth = 0;
        let length = before.bytes().rev().take(MAX_ARGUMENTS).position(|byte| {
            depth += i32::from(byte == b')') - i32::from(byte == b'(');
            depth == 0
        });
        let callee = length.and_then(|length| name(self, end - length - 1)).unwrap_or(NONE);
        self.wrap(|callee| Term::Call(Box::new(CallTerm { callee, ..CallTerm::default() })), callee)
    }
}
