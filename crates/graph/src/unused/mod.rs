//! Finds the definitions that nothing calls, stores or names.
//!
//! Invariant: whatever might name a definition counts as a use of it. What could be used in a way
//! that no name shows is either left out or comes with a [`doubts`] reason.

mod doubts;
mod mentions;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::{Binding, Declaration, Declared, FileId, Kind, Language, Program, Role};
use symtrail_semantics::{Meaning, OpenFile, Opened};
use symtrail_snapshot::File;

use crate::graph::{CallGraph, Sought};
use crate::guesses::{are_akin, private_home};
use crate::model::Node;

/// If more files than this spell a name, it is taken to be used without reading the rest of them.
const MAX_FILES: usize = 300;

const ANY_USE: Usage = Usage::USE.union(Usage::CALL).union(Usage::WRITE);

pub struct Unused {
    pub declared: Declared,
    /// Why it may be used after all.
    pub doubt: Option<&'static str>,
}

impl<'v> CallGraph<'v> {
    /// The unused definitions of some kinds in one file, in order of place.
    pub fn unused_in(&self, file: &File<'v>, kinds: &[Kind]) -> Result<Vec<Unused>> {
        let mut definitions = file.outline()?;
        definitions.retain(|it| {
            it.role() == Role::Definition && kinds.contains(&it.kind) && !doubts::runs_unnamed(it)
        });
        let mut unsettled = Vec::new();
        for definition in definitions {
            if !is_surely_called(file, &definition)? {
                unsettled.push(definition);
            }
        }
        if unsettled.is_empty() {
            return Ok(Vec::new());
        }
        let opened = file.open()?;
        let own_uses = uses_by_name(&opened, &unsettled);
        let mut found = Vec::new();
        for definition in &unsettled {
            let declared = Declared { file: file.id, declaration: definition.clone().into() };
            let Some(node) = Node::declared_by(file.snapshot, &declared) else { continue };
            // A function that only calls itself is unused.
            let is_outside = |it: &&Meaning| {
                !definition.span.contains(opened.analysis.occurrences[it.index].span.start)
            };
            let mut uses =
                own_uses.get(definition.name.as_str()).into_iter().flatten().filter(is_outside);
            if uses.any(|it| may_mean(&opened, it, &node))
                || self.is_named(&node, Some(file.id))?
                || crate::test_name(file, definition.position, Some(&node.symbol))?.is_some()
                || self.has_used_relative(&node)?
            {
                continue;
            }
            match self.verdict(&opened, definition, &node)? {
                doubts::Verdict::Used => {}
                doubts::Verdict::Unused(doubt) => found.push(Unused { declared, doubt }),
            }
        }
        self.check()?;
        Ok(found)
    }

    /// Whether a method overrides a used one, or is overridden by one.
    fn has_used_relative(&self, method: &Node<'v>) -> Result<bool> {
        for relative in self.overridden(method)?.iter().chain(&*self.overriders(method)?) {
            let is_foreign = relative.key().0 != method.key().0;
            if is_foreign || self.is_named(relative, None)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether code in any file but one may name a symbol.
    fn is_named(&self, node: &Node<'v>, skipped: Option<FileId>) -> Result<bool> {
        let (home, owner) = (private_home(node), node.file()?.snapshot);
        // What `--project` leaves out of an answer still counts as a use.
        for snapshot in std::iter::once(owner).chain(owner.users()?) {
            let mut ids = snapshot.using(node.name(), ANY_USE)? & snapshot.files();
            if let Some(home) = home {
                ids &= RoaringBitmap::from_iter([home.0]);
            }
            let mut files = snapshot.sorted(&ids)?;
            files.retain(|it| {
                are_akin(it.header.language, node.language())
                    && (Some(it.id) != skipped || snapshot.project != owner.project)
            });
            let path = node.file()?.header.path.clone();
            files.sort_by_key(|it| {
                std::cmp::Reverse(symtrail_resolve_cxx::shared_depth(&path, it.path()))
            });
            for (count, file) in files.iter().enumerate() {
                self.check()?;
                if count == MAX_FILES {
                    self.note(format!(
                        "a name that over {MAX_FILES} files spell is taken to be used"
                    ));
                    return Ok(true);
                }
                let opened = file.open()?;
                let meanings = opened.resolve(&opened.spelled(node.name()));
                if meanings.iter().any(|it| may_mean(&opened, it, node)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether another file calls a name that has no other definition. This settles most functions
/// from the postings alone.
fn is_surely_called(file: &File, definition: &Declaration) -> Result<bool> {
    let (snapshot, name) = (file.snapshot, &definition.name);
    if snapshot.declarers(name).all.len() > 2
        || snapshot.declarers(name).defining.len() > 1
        || file.declarations(name)?.len() > 1
    {
        return Ok(false);
    }
    let is_free = definition.kind == Kind::Function
        && definition.container.is_empty()
        && crate::reading::is_native(file.header.language);
    let is_internal = definition.flags.contains(symtrail_facts::Flags::INTERNAL);
    Ok(is_free
        && !is_internal
        && snapshot.using(name, Usage::CALL)?.iter().any(|it| it != file.id.0))
}

/// The meanings of the occurrences in a file that are spelled like some of its definitions.
fn uses_by_name<'d>(
    opened: &Opened,
    definitions: &'d [Declaration],
) -> FxHashMap<&'d str, Vec<Meaning>> {
    let mut uses: FxHashMap<_, Vec<_>> =
        definitions.iter().map(|it| (it.name.as_str(), Vec::new())).collect();
    let occurrences = opened.analysis.occurrences.iter().enumerate();
    let wanted = occurrences
        .filter(|(_, it)| !it.role.declares() && uses.contains_key(it.span.of(&opened.text)));
    for meaning in opened.resolve(&wanted.map(|(index, _)| index).collect::<Vec<_>>()) {
        uses.get_mut(opened.name(meaning.index))
            .into_iter()
            .for_each(|it| it.push(meaning.clone()));
    }
    uses
}

fn may_mean(opened: &Opened, meaning: &Meaning, node: &Node) -> bool {
    let is_local = matches!(opened.analysis.occurrences[meaning.index].binding, Binding::Local(_));
    let Some(resolution) = meaning.resolution.clone() else {
        return !meaning.role.declares() && !is_local;
    };
    let own = &node.symbol.resolution;
    // A macro of the same name stands in for a function in some builds only.
    let is_open = match resolution.overload_is_open {
        true => resolution.symbol == own.symbol,
        false => {
            !resolution.symbol_is_certain
                || resolution.kind == Kind::Macro && own.kind != Kind::Macro
        }
    };
    // Without overloads, two definitions of one qualified name stand in different branches.
    let is_twin = resolution.symbol == own.symbol
        && resolution.target.file == own.target.file
        && !matches!(
            node.language(),
            Language::Cxx | Language::Java | Language::Kotlin | Language::CSharp
        );
    let is_alternative = is_twin || resolution.alternatives.contains(&own.target);
    let symbol = crate::Symbol { name: node.name().clone(), resolution };
    let sought = Sought::new(std::slice::from_ref(node), symtrail_resolve_cxx::edges::Part::Whole);
    !meaning.role.declares()
        && (is_open || is_alternative || sought.has_symbol(opened.file.snapshot, &symbol))
}
