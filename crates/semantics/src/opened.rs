//! A file that has been analysed in full, so that its names can be resolved.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use symtrail_api::{Named, Record, Result};
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{
    Analysis, Binding, Declared, Depth, FilePosition, Function, Kind, Name, Program, RegionKind,
    Resolution, Role, Unit, function_at,
};
use symtrail_languages::{Ctags, analyse_or_note};
use symtrail_snapshot::parallel::{CORES, for_each_in_order};
use symtrail_snapshot::{File, Text};

use crate::regions::OpenRegions;

/// Occurrences are given by their indexes in the analysis.
pub struct Opened<'a> {
    pub file: File<'a>,
    pub text: Arc<Text>,
    pub analysis: Arc<Analysis>,
    /// Those of the analysis, under the names that macros give them.
    pub functions: Arc<[Function]>,
    open_regions: OnceLock<OpenRegions>,
}

/// What a stored file offers once names may be resolved.
pub trait OpenFile<'a> {
    /// Analyses the file in full, or takes its analysis from the cache.
    fn open(&self) -> Result<Opened<'a>>;

    /// What macros and generators declare in it, once for each name and place, in order of place.
    fn made(&self) -> Vec<Declared>;
}

impl<'a> OpenFile<'a> for File<'a> {
    fn open(&self) -> Result<Opened<'a>> {
        let text = self.text()?;
        let analysis = self.snapshot.caches.analyses.get_or(self.id, || {
            let mut analysis = analyse_or_note(&text, self.header.language, Depth::Full);
            if self.snapshot.settings().ctags.is_some() && Ctags::knows(self.header.language) {
                restore_declarations(self, &text, &mut analysis)?;
            }
            Ok(Arc::new(analysis))
        })?;
        let functions = self.functions()?;
        Ok(Opened { file: self.clone(), text, analysis, functions, open_regions: OnceLock::new() })
    }

    fn made(&self) -> Vec<Declared> {
        let mut made = Vec::new();
        for &file in self.snapshot.derived_in(self.id).iter() {
            let outline = self.snapshot.outline(file).into_iter();
            made.extend(outline.map(|declaration| Declared { file, declaration }));
        }
        let key = |it: &Declared| (it.declaration.position, it.declaration.name.clone());
        made.sort_by_key(|it| (key(it), it.declaration.role()));
        made.dedup_by_key(|it| key(it));
        made
    }
}

/// Puts back what Universal Ctags found while indexing, so that no question runs it.
fn restore_declarations(file: &File, text: &Text, analysis: &mut Analysis) -> Result<()> {
    let outline = file.outline()?;
    for (number, declaration) in outline.iter().enumerate() {
        let offset = text.line_index().offset(declaration.position);
        if let Some(index) = offset.and_then(|offset| analysis.occurrence_at(offset)) {
            let occurrence = &mut analysis.occurrences[index];
            occurrence.role = declaration.role();
            occurrence.kind = Some(declaration.kind);
            occurrence.binding = Binding::Declares(number as u32);
        }
    }
    analysis.declarations = outline;
    Ok(())
}

/// What an occurrence turns out to be.
#[derive(Clone, Debug)]
pub struct Meaning {
    pub index: usize,
    /// The parser's, unless a macro defines the name there.
    pub role: Role,
    pub resolution: Option<Resolution>,
}

impl Opened<'_> {
    pub fn unit(&self) -> Unit<'_> {
        Unit { file: self.file.id, text: &self.text, analysis: &self.analysis }
    }

    pub fn name(&self, index: usize) -> &str {
        self.analysis.occurrences[index].span.of(&self.text)
    }

    pub fn position(&self, index: usize) -> Position {
        self.text.line_index().position(self.analysis.occurrences[index].span.start)
    }

    /// The occurrences of one spelling.
    pub fn spelled(&self, name: &str) -> Vec<usize> {
        (0..self.analysis.occurrences.len()).filter(|&index| self.name(index) == name).collect()
    }

    /// Every resolution of an occurrence passes through here. A long file is shared among the cores.
    pub fn resolve(&self, indexes: &[usize]) -> Vec<Meaning> {
        // Each part finds the file's includes and its commonest types again.
        const MIN_PART: usize = 2000;
        if indexes.len() < 4 * MIN_PART {
            return self.resolve_part(indexes);
        }
        let size = indexes.len().div_ceil(2 * *CORES).max(MIN_PART);
        let (parts, mut meanings) = (indexes.chunks(size).collect::<Vec<_>>(), Vec::new());
        let resolve = |part: &&[usize]| self.resolve_part(part);
        for_each_in_order(&parts, resolve, |mut part| {
            meanings.append(&mut part);
            ControlFlow::Continue(())
        });
        meanings
    }

    fn resolve_part(&self, indexes: &[usize]) -> Vec<Meaning> {
        let program = self.file.snapshot.program();
        self.meanings(indexes, program.resolver().resolve(program, self.unit(), indexes))
    }

    /// Completes what the resolver has said of some occurrences with naming rules, imported indexes
    /// and the definitions that macros make.
    pub fn meanings(
        &self,
        indexes: &[usize],
        mut resolutions: Vec<Option<Resolution>>,
    ) -> Vec<Meaning> {
        let snapshot = self.file.snapshot;
        self.apply_naming(indexes, &mut resolutions);
        snapshot.record_error(self.overrule(indexes, &mut resolutions));
        for resolution in resolutions.iter_mut().flatten() {
            if snapshot.program().is_guessed(resolution.target.file) {
                (resolution.certain, resolution.symbol_is_certain, resolution.overload_is_open) =
                    (false, false, false);
            }
        }
        let made = self.made_definitions(indexes);
        let meanings = indexes.iter().zip(resolutions).map(|(&index, resolution)| {
            let occurrence = &self.analysis.occurrences[index];
            let is_open = !made.is_empty() && occurrence.binding == Binding::Free;
            let key = is_open.then(|| (self.position(index), self.name(index).into()));
            match key.and_then(|key| made.get(&key)).and_then(|it| snapshot.identify(it)) {
                Some(own) => Meaning { index, role: Role::Definition, resolution: Some(own) },
                None => {
                    let is_here = |it: &Resolution| {
                        it.kind == Kind::Local
                            && occurrence.binding == Binding::Free
                            && it.target
                                == FilePosition {
                                    file: self.file.id,
                                    position: self.position(index),
                                }
                    };
                    let is_made_local = resolution.as_ref().is_some_and(is_here);
                    let role = if is_made_local { Role::Definition } else { occurrence.role };
                    Meaning { index, role, resolution }
                }
            }
        });
        meanings.collect()
    }

    /// The type of the variable, field or parameter at an occurrence, with qualified names.
    pub fn type_at(&self, index: usize) -> Option<String> {
        let program = self.file.snapshot.program();
        program.resolver().type_at(program, self.unit(), index)
    }

    pub fn resolve_all(&self) -> Vec<Meaning> {
        self.resolve(&(0..self.analysis.occurrences.len()).collect::<Vec<_>>())
    }

    /// Translates the id that release 0.1.0 gave to the symbol of one of some occurrences.
    pub fn current_id(&self, former: u64, indexes: &[usize]) -> Option<u64> {
        let program = self.file.snapshot.program();
        let before = program.resolver().resolve_with_former_ids(program, self.unit(), indexes);
        let found = before.iter().position(|it| it.as_ref().is_some_and(|it| it.id == former))?;
        Some(self.resolve(&indexes[found..=found]).pop()?.resolution?.id)
    }

    /// What macros define in this file under the names of some occurrences.
    fn made_definitions(&self, indexes: &[usize]) -> FxHashMap<(Position, Name), Declared> {
        let snapshot = self.file.snapshot;
        let records = snapshot.derived_in(self.file.id);
        let mut made = FxHashMap::default();
        if records.is_empty() {
            return made;
        }
        for name in itertools::Itertools::unique(indexes.iter().map(|&index| self.name(index))) {
            let declarers = snapshot.declarers(name);
            for &file in records.iter().filter(|record| declarers.defining.contains(record.0)) {
                for declaration in snapshot.declarations(file, name) {
                    if declaration.role() == Role::Definition {
                        let key = (declaration.position, declaration.name.clone());
                        made.entry(key).or_insert(Declared { file, declaration });
                    }
                }
            }
        }
        made
    }

    /// Without the line's text and the arms around it, for lists of all names in a file.
    pub fn brief_record(&self, meaning: &Meaning) -> Record {
        let occurrence = &self.analysis.occurrences[meaning.index];
        let named = Named::unresolved(self.name(meaning.index), meaning.role, occurrence.kind);
        let function = function_at(&self.functions, occurrence.span.start);
        Record {
            scope: function.map(|function| function.name.to_string()),
            named: Some(self.file.snapshot.explain(named, meaning.resolution.as_ref())),
            ..self.file.record_at(self.position(meaning.index))
        }
    }

    pub fn record(&self, meaning: &Meaning) -> Record {
        self.text.with_line(self.record_without_text(meaning))
    }

    /// For the many names of one file. A line may be long, so [`Text::with_line`] should copy it only
    /// for the records that are really given.
    pub fn record_without_text(&self, meaning: &Meaning) -> Record {
        let mut record = self.brief_record(meaning);
        if let Some(named) = &mut record.named {
            let offset = self.analysis.occurrences[meaning.index].span.start;
            (named.cases, named.condition) = self.arms_at(offset);
        }
        record
    }

    /// The labels of the innermost `case` arm around an offset, and the condition of all `#if` arms.
    pub fn arms_at(&self, offset: u32) -> (Vec<String>, Option<String>) {
        let regions = &self.analysis.regions;
        let open = self.open_regions.get_or_init(|| OpenRegions::of(regions));
        let (mut cases, mut conditions) = (&[][..], Vec::new());
        for region in open.around(regions, offset) {
            match &region.kind {
                RegionKind::Case { labels } => cases = labels,
                RegionKind::Conditional { condition } => conditions.push(condition),
            }
        }
        let is_compound = conditions.len() > 1;
        let operands = conditions.iter().map(|it| match is_compound && it.contains("||") {
            true => format!("({it})"),
            false => it.to_string(),
        });
        let condition = Some(itertools::join(operands, " && ")).filter(|it| !it.is_empty());
        (self.labels_for(offset, cases), condition)
    }

    /// Every record in an arm repeats its labels, so a long stack of them would make an answer
    /// quadratic. There, a label's record has only that label, and the others' lists end in `…`.
    fn labels_for(&self, offset: u32, labels: &[Span]) -> Vec<String> {
        const MAX_BESIDE_A_LABEL: usize = 64;
        const MAX_LABELS: usize = 1000;
        let own = labels.get(labels.partition_point(|label| label.end <= offset));
        let own = own.filter(|it| it.contains(offset) && labels.len() > MAX_BESIDE_A_LABEL);
        let shown = own.map_or(&labels[..labels.len().min(MAX_LABELS)], std::slice::from_ref);
        let rest = (shown.len() < labels.len()).then(|| "…".to_owned());
        shown.iter().map(|label| label.of(&self.text).to_owned()).chain(rest).collect()
    }
}
