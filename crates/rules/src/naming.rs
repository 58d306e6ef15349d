//! Applies the rules that a tree switches on: from a spelling to its definitions, and back.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::text::Position;
use symtrail_facts::{Declaration, FileId, Flags, Kind, Language, Name, Program};

use crate::Rules;
use crate::file::{Form, Rule, RuleSet, Stage};
use crate::values::variable_of;

/// Longer names are nobody's spelling. The bound keeps the trial of their parts cheap.
const MAX_NAME: usize = 512;

/// The rules that are on for one program, which every method must be given. Threads share it.
pub struct Naming {
    sets: Vec<Arc<RuleSet>>,
    /// For each class, itself and all classes that it derives from.
    ancestors: Mutex<FxHashMap<Name, Arc<FxHashSet<Name>>>>,
}

/// A name as it is found in code, or as it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    /// With its qualifier, if it has one.
    pub name: &'a str,
    /// The language and the line of its place. Without them, every form is tried.
    pub place: Option<(Language, &'a str)>,
}

/// A definition that a rule covers.
#[derive(Clone, Debug)]
pub struct Meaning {
    pub rule: Arc<Rule>,
    /// The file or derived record that holds the declaration.
    pub file: FileId,
    pub declaration: Arc<Declaration>,
    /// The form by which it was found; none if by its own name.
    pub form: Option<Arc<Form>>,
    /// What the form's placeholder stood for.
    value: Name,
}

#[derive(Clone, Debug)]
pub struct Spelling {
    /// With the qualifier that it needs.
    pub name: Name,
    /// An index into [`Concept::meanings`].
    pub meaning: usize,
    /// None for the name of the definition itself.
    pub form: Option<Arc<Form>>,
}

/// One thing, with all its definitions and spellings.
#[derive(Clone, Debug, Default)]
pub struct Concept {
    pub meanings: Vec<Meaning>,
    pub spellings: Vec<Spelling>,
}

impl Meaning {
    /// Whether a definition of the very name that was asked for comes before this one.
    pub fn yields(&self) -> bool {
        self.form.as_ref().is_none_or(|form| form.yields)
    }

    /// In its rule's first form that holds on any line, and that says as much as the one it was found by.
    pub fn best_name(&self) -> Name {
        let variable = self.form.as_ref().map(|form| form.variable());
        let mut forms = self.rule.spellings.iter().filter(|form| !form.needs_line());
        let form = forms.find(|form| Some(form.variable()) == variable);
        form.map_or_else(|| self.declaration.name.clone(), |it| it.pattern().write(&self.value))
    }

    /// Equal for one definition, however many roots derive it.
    pub fn place(&self, program: &dyn Program) -> (Name, Position, Name) {
        let Declaration { position, name, .. } = &*self.declaration;
        (program.file(self.file).path.clone(), *position, name.clone())
    }
}

/// The file in which the places of a file or a derived record lie.
fn subject(program: &dyn Program, file: FileId) -> FileId {
    program.file(file).derived.map_or(file, |provenance| provenance.subject)
}

/// The files whose path ends with these components.
fn files_ending(program: &dyn Program, end: &str) -> Vec<FileId> {
    let base_name = end.rsplit('/').next().unwrap_or(end);
    let ends_so = |file: &FileId| {
        let file = program.file(*file);
        file.path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
    };
    program.files_named(base_name).iter().copied().filter(ends_so).collect()
}

/// `a::b::c`, `b::c` and `c`.
fn tails(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once("::")?.1))
}

impl Rules {
    pub fn naming(&self, program: &dyn Program) -> Naming {
        let is_on = |set: &&Arc<RuleSet>| {
            set.when.is_empty() || set.when.iter().any(|end| !files_ending(program, end).is_empty())
        };
        Naming {
            sets: self.sets.iter().filter(is_on).cloned().collect(),
            ancestors: Mutex::default(),
        }
    }
}

impl Naming {
    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.sets.iter().flat_map(|set| &set.rules)
    }

    /// In the order in which they are shown. A path belongs to the last one that holds it.
    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.sets.iter().flat_map(|set| &set.stages)
    }

    /// The files that may test this name piece by piece, with the part of it that they test.
    pub fn guessed_in(&self, program: &dyn Program, name: &str) -> Vec<(FileId, Name)> {
        let mut found = Vec::new();
        for guess in self.sets.iter().flat_map(|set| &set.guesses) {
            for part in guess.name.read(name) {
                let files = guess.files.iter().flat_map(|end| files_ending(program, end));
                found.extend(files.map(|file| (file, part.clone())));
            }
        }
        found
    }

    /// The definitions for which this is another spelling, in the order of the rules.
    pub fn meanings(&self, program: &dyn Program, written: Written<'_>) -> Vec<Meaning> {
        self.meanings_by(program, written, &|_| true)
    }

    /// The same, by some of the forms only.
    pub fn meanings_by(
        &self,
        program: &dyn Program,
        written: Written<'_>,
        admits: &dyn Fn(&Form) -> bool,
    ) -> Vec<Meaning> {
        let mut found = Vec::new();
        for rule in self.rules().filter(|_| written.name.len() <= MAX_NAME) {
            for form in rule.spellings.iter().filter(|form| admits(form)) {
                if written.place.is_none_or(|(language, _)| form.holds_in(language)) {
                    found.extend(self.read(program, rule, form, written));
                }
            }
        }
        found
    }

    fn read(
        &self,
        program: &dyn Program,
        rule: &Arc<Rule>,
        form: &Arc<Form>,
        written: Written<'_>,
    ) -> Vec<Meaning> {
        // The longest name that is defined wins: `llvm.memcpy.inline.p0` is no `llvm.memcpy`.
        let shortened = |name| {
            std::iter::successors(Some(name), |name: &&str| Some(name.rsplit_once(form.suffix?)?.0))
        };
        // `Intrinsic::abs` is not the builtin `abs`, though `X86::BIabs` is `BIabs`.
        let is_bare = form.is_bare();
        let tails = tails(written.name)
            .filter(|tail| !is_bare || tail.contains("::") || tail.len() == written.name.len());
        let values = tails.flat_map(shortened).flat_map(|name| form.pattern().read(name));
        for value in values {
            if written.place.is_some_and(|(_, line)| !form.holds_on(line)) {
                break;
            }
            let mut found = match form.variable() == rule.variable() {
                true => self.definitions(program, rule, &rule.definition.name.write(&value)),
                false => self.records_with(program, rule, form.variable(), &value),
            };
            found.retain(|it| form.spells_those_in(&program.file(it.file).path));
            for meaning in &mut found {
                meaning.form = Some(form.clone());
                meaning.value = value.clone();
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// The rules that cover a declaration.
    pub fn meanings_of(
        &self,
        program: &dyn Program,
        file: FileId,
        declaration: &Arc<Declaration>,
    ) -> Vec<Meaning> {
        self.rules().filter_map(|rule| self.fit(program, rule, file, declaration.clone())).collect()
    }

    /// What a name stands for, be it a definition's own name or another spelling.
    pub fn concept_named(&self, program: &dyn Program, name: &str) -> Concept {
        let (mut found, on_some_lines): (Vec<_>, _) = self
            .meanings(program, Written { name, place: None })
            .into_iter()
            .partition(|meaning| meaning.form.as_ref().is_some_and(|form| !form.needs_line()));
        if found.is_empty() {
            found.extend(self.rules().flat_map(|rule| self.definitions(program, rule, name)));
        }
        self.concept(program, if found.is_empty() { on_some_lines } else { found })
    }

    /// Adds the definitions that share a spelling with these, as a builtin's row and its intrinsic.
    pub fn concept(&self, program: &dyn Program, first: Vec<Meaning>) -> Concept {
        let mut concept = Concept::default();
        let (mut places, mut names) = (FxHashSet::default(), FxHashSet::default());
        let mut pending = std::collections::VecDeque::from(first);
        while let Some(meaning) = pending.pop_front() {
            if !places.insert((Arc::as_ptr(&meaning.rule), meaning.place(program))) {
                continue;
            }
            for (name, form) in spellings(program, &meaning) {
                let is_unconditional = form.as_ref().is_some_and(|form| !form.needs_line());
                if is_unconditional && names.insert(name.clone()) {
                    let written = Written { name: &name, place: None };
                    pending.extend(self.meanings_by(program, written, &|it| !it.needs_line()));
                }
                concept.spellings.push(Spelling { name, meaning: concept.meanings.len(), form });
            }
            concept.meanings.push(meaning);
        }
        concept
    }

    fn definitions(&self, program: &dyn Program, rule: &Arc<Rule>, name: &str) -> Vec<Meaning> {
        if rule.definition.name.read(name).is_empty() {
            return Vec::new();
        }
        let declarers = program.declarers(name);
        let files =
            declarers.defining.iter().map(FileId).filter(|&file| fits_file(program, rule, file));
        let declared = files.flat_map(|file| {
            program.declarations(file, name).into_iter().map(move |found| (file, found))
        });
        in_order(program, declared.filter_map(|(file, found)| self.fit(program, rule, file, found)))
    }

    /// The records for which a rule has stored this value.
    fn records_with(
        &self,
        program: &dyn Program,
        rule: &Arc<Rule>,
        variable: &str,
        value: &str,
    ) -> Vec<Meaning> {
        let mut found = Vec::new();
        for file in program.declarers(value).all.iter().map(FileId) {
            let source = program.file(file);
            let Some(derived) = source.derived.filter(|_| source.language == Language::TableGen)
            else {
                continue;
            };
            let stored = program.declarations(file, value);
            for stored in stored.iter().filter(|stored| variable_of(stored) == Some(variable)) {
                for holder in [file, derived.subject] {
                    let records = program.declarations(holder, &stored.container).into_iter();
                    let records = records.filter(|record| record.position == stored.position);
                    found.extend(
                        records.filter_map(|record| self.fit(program, rule, holder, record)),
                    );
                }
            }
        }
        in_order(program, found.into_iter())
    }

    fn fit(
        &self,
        program: &dyn Program,
        rule: &Arc<Rule>,
        file: FileId,
        declaration: Arc<Declaration>,
    ) -> Option<Meaning> {
        let shape = &rule.definition;
        let value = shape.name.read(&declaration.name).pop()?;
        // A `def` in a multiclass is only the end of the names that it makes.
        let is_part = declaration.kind == Kind::Record && !declaration.container.is_empty();
        let derives_from = |class: &Name| {
            bases(&declaration).any(|base| self.ancestors(program, base).contains(class))
        };
        let fits = declaration.flags.contains(Flags::DEFINITION)
            && !is_part
            && shape.kind.is_none_or(|kind| kind == declaration.kind)
            && fits_file(program, rule, file)
            && shape
                .class
                .as_ref()
                .is_none_or(|class| declaration.kind == Kind::Record && derives_from(class));
        fits.then(|| Meaning { rule: rule.clone(), file, declaration, form: None, value })
    }

    fn ancestors(&self, program: &dyn Program, class: &Name) -> Arc<FxHashSet<Name>> {
        if let Some(known) = self.ancestors.lock().get(class) {
            return known.clone();
        }
        let mut found = FxHashSet::from_iter([class.clone()]);
        let mut pending = vec![class.clone()];
        while let Some(name) = pending.pop() {
            for file in program.declarers(&name).defining.iter().map(FileId) {
                if program.file(file).language != Language::TableGen {
                    continue;
                }
                let declarations = program.declarations(file, &name);
                for class in declarations.iter().filter(|found| found.kind == Kind::Class) {
                    pending
                        .extend(bases(class).filter(|&base| found.insert(base.clone())).cloned());
                }
            }
        }
        self.ancestors.lock().entry(class.clone()).or_insert(Arc::new(found)).clone()
    }
}

fn fits_file(program: &dyn Program, rule: &Rule, file: FileId) -> bool {
    let (shape, file) = (&rule.definition, program.file(file));
    (shape.class.is_none() || file.language == Language::TableGen)
        && (!shape.generated || file.derived.is_some())
        && shape.paths.as_ref().is_none_or(|paths| paths.matches(&file.path))
}

fn bases(declaration: &Declaration) -> impl Iterator<Item = &Name> {
    let bases = declaration.detail.iter().flat_map(|detail| &detail.bases);
    bases.filter_map(|base| Some(&base.path.last()?.name))
}

/// Orders by place, never by file id, and drops what several roots have derived alike.
fn in_order(program: &dyn Program, meanings: impl Iterator<Item = Meaning>) -> Vec<Meaning> {
    let mut placed: Vec<_> = meanings.map(|meaning| (meaning.place(program), meaning)).collect();
    placed.sort_by(|(a, _), (b, _)| a.cmp(b));
    placed.dedup_by(|(a, _), (b, _)| a == b);
    placed.into_iter().map(|(_, meaning)| meaning).collect()
}

/// The definition's own name, then its other spellings.
///
/// The value by which it was found stays fixed: one record makes `__builtin_popcount` and
/// `__builtin_popcountl`, which are two builtins.
fn spellings(program: &dyn Program, meaning: &Meaning) -> Vec<(Name, Option<Arc<Form>>)> {
    let Meaning { rule, declaration: own, .. } = meaning;
    let mut stored = Vec::new();
    if !rule.values.is_empty() {
        for &record in program.derived_in(subject(program, meaning.file)).iter() {
            let is_own = |found: &Arc<Declaration>| {
                found.position == own.position && found.container == own.name
            };
            stored.extend(program.outline(record).into_iter().filter(is_own));
        }
        stored.sort_by(|a, b| a.name.cmp(&b.name));
    }
    let mut found = vec![(own.name.clone(), None)];
    let path = &program.file(meaning.file).path;
    for form in rule.spellings.iter().filter(|form| form.spells_those_in(path)) {
        let variable = form.variable();
        let mut values = if meaning.form.as_ref().is_some_and(|by| by.variable() == variable) {
            vec![meaning.value.clone()]
        } else if variable == rule.variable() {
            rule.definition.name.read(&own.name)
        } else {
            let stored = stored.iter().filter(|stored| variable_of(stored) == Some(variable));
            stored.map(|stored| stored.name.clone()).collect()
        };
        values.dedup();
        found.extend(values.iter().map(|value| (form.pattern().write(value), Some(form.clone()))));
    }
    found
}
