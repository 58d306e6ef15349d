//! Names that a program has, though nothing is declared under them: inherited members, the members
//! of a namespace that a macro names, and the functions that a macro renames.

use std::collections::VecDeque;

use symtrail_api::Result;
use symtrail_facts::{FileId, Flags, Kind, Language, Name, Program, Relation, Role};
use symtrail_macros::expand_at;

use crate::Selection;
use crate::declared::innermost;
use crate::target::Choice;

/// How many classes are searched for an inherited member.
const MAX_CLASSES: usize = 256;
/// How many files are read to learn the namespaces that a name lies in, or the macros that give it.
const MAX_FILES: usize = 200;
/// How many definitions are expanded to see if they are renamed. Each reads all that its file includes.
const MAX_DEFINITIONS: usize = 8;

impl<'a> Selection<'a> {
    /// What a name that selects nothing stands for in code.
    pub(crate) fn written_otherwise(&self) -> Result<Option<Selection<'a>>> {
        let Choice::Qualified(written) = &self.choice else { return self.renamed() };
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
        let (program, name) = (self.snapshot.program(), innermost(class).unwrap_or(class));
        let classes = Selection::new(self.snapshot, name, Choice::Qualified(class.to_owned()));
        let types = classes.candidates()?.iter().filter(|it| it.declaration().kind.is_type());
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

    /// For a name that nothing declares, the definition whose own name a macro replaces with it.
    fn renamed(&self) -> Result<Option<Selection<'a>>> {
        let snapshot = self.snapshot;
        if !matches!(self.choice, Choice::Spelled) || !snapshot.declarers(&self.name).all.is_empty()
        {
            return Ok(None);
        }
        for written in self.macros_that_stand_for_it() {
            let namesakes = Selection::new(snapshot, &written, Choice::Spelled);
            let definitions = namesakes.candidates()?.iter().filter(|it| {
                it.declaration().role() == Role::Definition && it.declaration().kind != Kind::Macro
            });
            for definition in definitions.take(MAX_DEFINITIONS) {
                let position = definition.declaration().position;
                let Some(offset) = definition.file.text()?.line_index().offset(position) else {
                    continue;
                };
                let expansion =
                    expand_at(snapshot.program(), definition.file.id, offset, &[], false);
                // A macro that may not be in force there is taken to rename only what is linked.
                let is_linked = !definition.declaration().flags.contains(Flags::INTERNAL);
                let is_renamed = expansion.is_ok_and(|it| {
                    it.tokens == [self.name.clone()]
                        && (is_linked || it.macros.iter().all(|used| used.is_sure))
                });
                if is_renamed {
                    return Ok(Selection::declared_by(snapshot, definition.declared.clone()));
                }
            }
        }
        Ok(None)
    }

    fn macros_that_stand_for_it(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for file in self.snapshot.mentioning(&self.name).iter().take(MAX_FILES) {
            if !matches!(self.snapshot.file(FileId(file)).language, Language::C | Language::Cxx) {
                continue;
            }
            let text = self.snapshot.text(FileId(file));
            for directive in text.lines().filter_map(|it| it.trim_start().strip_prefix('#')) {
                let words: Vec<_> = directive.split_whitespace().take(3).collect();
                if let ["define", written, built] = words[..]
                    && built == self.name
                {
                    names.push(written.into());
                }
            }
        }
        names.dedup();
        names
    }
}
