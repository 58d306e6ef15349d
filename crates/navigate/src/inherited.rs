//! Qualified names that code may write, though nothing is declared under them: inherited members,
//! and the members of a namespace that a macro names.

use std::collections::VecDeque;

use symtrail_api::Result;
use symtrail_facts::{FileId, Kind, Program, Relation};

use crate::Selection;
use crate::target::Choice;

/// How many classes are searched for an inherited member.
const MAX_CLASSES: usize = 200;
/// How many files are read to learn the namespaces that a name lies in.
const MAX_FILES: usize = 200;

impl<'a> Selection<'a> {
    /// What a qualified name that selects nothing stands for in code.
    pub(crate) fn written_otherwise(&self) -> Result<Option<Selection<'a>>> {
        let Choice::Qualified(written) = &self.choice else { return Ok(None) };
        let owner =
            written.strip_suffix(self.name.as_str()).map(|it| it.trim_end_matches([':', '.']));
        let is_declared = !self.snapshot.declarers(&self.name).all.is_empty();
        match owner.filter(|it| is_declared && !it.is_empty()) {
            Some(owner) if self.candidates()?.is_empty() => self
                .inherited(owner)?
                .map_or_else(|| self.in_macro_namespace(written), |it| Ok(Some(it))),
            _ => Ok(None),
        }
    }

    fn if_declared(&self, qualified: String) -> Result<Option<Selection<'a>>> {
        let selection = Selection::new(self.snapshot, &self.name, Choice::Qualified(qualified));
        Ok((!selection.candidates()?.is_empty()).then_some(selection))
    }

    /// The member of the nearest base of a class, or of the class behind a typedef.
    fn inherited(&self, class: &str) -> Result<Option<Selection<'a>>> {
        let (program, name) =
            (self.snapshot.program(), class.rsplit([':', '.']).next().unwrap_or(class));
        let classes = Selection::new(self.snapshot, name, Choice::Qualified(class.to_owned()));
        let types = classes.candidates()?.iter().filter(|it| {
            it.declaration().kind.is_type()
                && it.declaration().role() == symtrail_facts::Role::Definition
        });
        let mut open: VecDeque<_> = types.map(|it| it.declared.clone()).collect();
        for _ in 0..MAX_CLASSES {
            let Some(class) = open.pop_front() else { break };
            let relation = if class.declaration.kind == Kind::Typedef {
                Relation::Type
            } else {
                Relation::Bases
            };
            for base in program.resolver().related(program, &class, relation) {
                let qualified =
                    self.snapshot.identify(&base).map(|it| format!("{}::{}", it.symbol, self.name));
                if let Some(found) = qualified.map(|it| self.if_declared(it)).transpose()?.flatten()
                {
                    return Ok(Some(found));
                }
                open.push_back(base);
            }
        }
        Ok(None)
    }

    /// After `#define NS real` and `namespace NS {`, finds `NS::name` for `real::name`.
    fn in_macro_namespace(&self, written: &str) -> Result<Option<Selection<'a>>> {
        let snapshot = self.snapshot;
        let files = snapshot.declarers(&self.name).all.clone();
        let declarations = files
            .iter()
            .take(MAX_FILES)
            .flat_map(|it| snapshot.declarations(FileId(it), &self.name));
        let scopes: std::collections::BTreeSet<String> = declarations
            .flat_map(|it| it.container.split("::").map(str::to_owned).collect::<Vec<_>>())
            .collect();
        for scope in &scopes {
            for file in snapshot.declarers(scope).macros.iter().map(FileId) {
                for definition in
                    snapshot.declarations(file, scope).iter().filter(|it| it.kind == Kind::Macro)
                {
                    let source = snapshot.source(file, definition);
                    let Some(real) = source.split_whitespace().last() else { continue };
                    let parts: Vec<_> =
                        written.split("::").map(|it| if it == real { scope } else { it }).collect();
                    if let Some(found) = self.if_declared(parts.join("::"))? {
                        return Ok(Some(found));
                    }
                }
            }
        }
        Ok(None)
    }
}
