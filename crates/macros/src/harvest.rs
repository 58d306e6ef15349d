//! Parses expansions, keeps the declarations that are of use, and gives them places in the source.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_cxx::{Level, Site, SiteKind, analyse_expansion};
use symtrail_facts::text::{LineIndex, Span};
use symtrail_facts::{
    Declaration, DerivedRecord, FileId, Flags, Function, Import, ImportKind, Kind, Name, Program,
    Root,
};

use crate::expansion::{Expansion, Word};
use crate::namespaces::nested;
use crate::skeleton::ALIAS;
use crate::token::lexemes;
use symtrail_preprocessor::conditions::both;

/// Unnamed records in the source are numbered by their offsets, which stay below this.
const FIRST_NUMBER: u32 = 1 << 31;

pub struct Harvest<'a> {
    program: &'a dyn Program,
    origin: FileId,
    text: &'a Arc<str>,
    /// What the origin declares by itself, in order of place.
    own: &'a [Arc<Declaration>],
    reserved_names: OnceCell<FxHashSet<&'a str>>,
    subjects: FxHashMap<FileId, Subject>,
    next_number: u32,
}

struct Subject {
    text: Arc<str>,
    lines: LineIndex,
    record: DerivedRecord,
}

impl<'a> Harvest<'a> {
    pub fn new(
        program: &'a dyn Program,
        origin: FileId,
        text: &'a Arc<str>,
        own: &'a [Arc<Declaration>],
    ) -> Harvest<'a> {
        let (reserved_names, subjects) = Default::default();
        Harvest { program, origin, text, own, reserved_names, subjects, next_number: FIRST_NUMBER }
    }

    pub fn add(&mut self, site: &Site, mut expansion: Expansion) {
        if !expansion.has_words() {
            return;
        }
        let body = match site.kind {
            SiteKind::Invocation { body } => body,
            SiteKind::Include => None,
            SiteKind::NamespaceName => return self.add_real_namespace(site, &expansion.text),
        };
        let length = expansion.text.len() as u32;
        expansion.text.push_str(if body.is_some() { "{ } ;" } else { ";" });
        let parsed = analyse_expansion(&expansion.text, site, self.next_number);
        self.next_number = FIRST_NUMBER | self.next_number.wrapping_add(length);
        let whole = Span { end: body.unwrap_or(site.span).end, ..site.span };
        let is_alone = parsed.declarations.len() == 1;
        let is_closed = expansion.open_braces.is_empty() && site.kind != SiteKind::Include;
        for import in parsed.imports.into_iter().filter(|_| is_closed) {
            self.subject(self.origin).record.imports.push(Import { span: site.span, ..import });
        }
        for mut declaration in parsed.declarations {
            let offset = declaration.position.column - 1;
            let Some(word) = expansion.word(offset) else { continue };
            let row = expansion.row(offset);
            let rest = declaration.span.of(&expansion.text);
            if !declaration.kind.is_type() && rest.contains(ALIAS) {
                declaration.flags |= Flags::DEFINITION;
            }
            // A table's plain declarations are its own, unless the include puts them in a scope.
            let is_moved = site.level != Level::Namespace || !site.container.is_empty();
            let is_new = row.is_expanded || is_moved || site.kind != SiteKind::Include;
            if !(is_new && self.is_of_use(&declaration, word)) {
                continue;
            }
            let has_body = declaration.kind.is_callable()
                && declaration.flags.contains(Flags::DEFINITION)
                && site.kind != SiteKind::Include
                && if body.is_some() { declaration.span.end > length } else { is_alone };
            let ends = [declaration.span.start, declaration.span.end.saturating_sub(1)];
            let [first, last] = ends.map(|offset| expansion.row(offset));
            declaration.span = match site.kind {
                SiteKind::Invocation { .. } | SiteKind::NamespaceName => whole,
                SiteKind::Include if first.file != row.file || last.file != row.file => row.span,
                SiteKind::Include => Span {
                    start: first.span.start.min(row.span.start),
                    end: last.span.end.max(row.span.end),
                },
            };
            let condition = both(&site.condition, &row.condition);
            if !condition.is_empty() {
                declaration.detail.get_or_insert_default().condition = condition.into();
            }
            let (origin, own) = (self.origin, self.own);
            let subject = self.subject(row.file);
            let line = |offset| subject.lines.position(offset).line;
            // A compiler places a pasted name on the line of the macro's name.
            let strays = word.is_pasted && line(word.at) != line(row.span.start);
            let at = if strays { row.span.start } else { word.at };
            declaration.position = subject.lines.position(at);
            let end = declaration.span.end as usize;
            declaration.span.end = subject.text.floor_char_boundary(end) as u32;
            if row.file == origin && repeats(own, &declaration) {
                continue;
            }
            let functions = &mut subject.record.functions;
            if has_body && functions.last().is_none_or(|last| last.span.end <= whole.start) {
                functions.push(Function { name: declaration.name.clone(), at, span: whole });
            }
            subject.record.declarations.push(declaration);
        }
    }

    /// It is defined at the macro that opens it, unless that has the name for an argument.
    pub fn add_namespace(&mut self, opened: Import) {
        let Subject { lines, record, .. } = self.subject(self.origin);
        let position = lines.position(opened.span.start);
        let is_it = |it: &Declaration| it.position.line == position.line && it.name == opened.path;
        if !record.declarations.iter().any(is_it) {
            record.declarations.push(Declaration {
                name: opened.path.clone(),
                container: opened.container.clone(),
                kind: Kind::Namespace,
                flags: Flags::DEFINITION,
                position,
                span: opened.span,
                detail: None,
            });
        }
        record.imports.push(opened);
    }

    /// Declares the namespace that a macro in `namespace MACRO {` stands for. Each of the two uses
    /// the other, so that code may write either name.
    fn add_real_namespace(&mut self, site: &Site, expansion: &str) {
        let real: String = expansion.split(' ').collect();
        let written = site.name.of(self.text);
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_')
        };
        if real == written || !real.split("::").all(is_name) {
            return;
        }
        let Subject { lines, record, .. } = self.subject(self.origin);
        let parts = nested(&site.container, &real, site.name);
        record.declarations.extend(parts.iter().map(|part| Declaration {
            name: part.path.clone(),
            container: part.container.clone(),
            kind: Kind::Namespace,
            flags: Flags::DEFINITION,
            position: lines.position(site.name.start),
            span: site.name,
            detail: None,
        }));
        let qualified = |name: &str| match site.container.as_str() {
            "" => Name::from(name),
            container => format!("{container}::{name}").into(),
        };
        let usings = [(written, &*real), (&real, written)].map(|(user, used)| Import {
            kind: ImportKind::Everything,
            path: qualified(used),
            container: qualified(user),
            span: site.name,
            condition: Name::default(),
        });
        record.imports.extend(usings);
    }

    /// Records the namespaces that are open where the origin includes a header.
    pub fn enclose<'i>(&mut self, header: FileId, around: impl Iterator<Item = &'i Import>) {
        let span = Span { start: 0, end: u32::MAX };
        self.subject(header).record.imports =
            around.map(|it| Import { span, ..it.clone() }).collect();
    }

    fn is_of_use(&self, declaration: &Declaration, word: Word) -> bool {
        let name = declaration.name.as_str();
        let ty = declaration.detail.as_ref().and_then(|detail| detail.ty.as_ref());
        match declaration.kind {
            // No code can refer to a name that is made unique by a number.
            _ if name.contains("__COUNTER__") || name.contains("__LINE__") => false,
            Kind::Namespace => word.is_written,
            // `extern typeof(f) f` says nothing new, and would make a variable of a function.
            Kind::Variable if !declaration.flags.contains(Flags::DEFINITION) && !word.is_pasted => {
                ty.is_some_and(|ty| !matches!(ty.root, Root::Deduced | Root::Of(_)))
            }
            // Entries for the linker, such as `__initcall_probe`, would crowd out real names.
            Kind::Variable if word.is_pasted && name.starts_with("__") => {
                let path = &self.program.file(self.origin).path;
                let is_shared = path.ends_with(".h") && !declaration.flags.contains(Flags::STATIC);
                is_shared || self.reserved_names().contains(name)
            }
            _ => true,
        }
    }

    /// The names with two leading underscores that the origin spells out.
    fn reserved_names(&self) -> &FxHashSet<&'a str> {
        self.reserved_names.get_or_init(|| {
            let text: &'a str = self.text;
            let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
            let starts = memchr::memmem::find_iter(text.as_bytes(), "__")
                .filter(|&start| !text.as_bytes()[..start].last().is_some_and(is_word));
            let words = starts.map(|start| &text[start..]);
            words.filter_map(|rest| Some(lexemes(rest).next()?.span.of(rest))).collect()
        })
    }

    fn subject(&mut self, file: FileId) -> &mut Subject {
        self.subjects.entry(file).or_insert_with(|| {
            let text =
                if file == self.origin { self.text.clone() } else { self.program.text(file) };
            let (declarations, functions, imports) = Default::default();
            let record = DerivedRecord { subject: file, declarations, functions, imports };
            Subject { lines: LineIndex::new(&text), text, record }
        })
    }

    pub fn finish(self) -> Vec<DerivedRecord> {
        let mut records: Vec<_> = self.subjects.into_values().map(|it| it.record).collect();
        records.retain(|record| !(record.declarations.is_empty() && record.imports.is_empty()));
        records.sort_by_cached_key(|record| self.program.file(record.subject).path.clone());
        for record in &mut records {
            drop_repeats(&mut record.declarations);
        }
        records
    }
}

fn repeats(own: &[Arc<Declaration>], made: &Declaration) -> bool {
    let from = own.partition_point(|declaration| declaration.position < made.position);
    let mut there = own[from..].iter().take_while(|it| it.position == made.position);
    there.any(|declaration| declaration.name == made.name)
}

/// Keeps one of the declarations of a symbol at one place, a definition if there is one.
fn drop_repeats(declarations: &mut Vec<Declaration>) {
    declarations.sort_by_key(|it| (it.position, it.role()));
    let mut seen = FxHashSet::default();
    declarations.retain(|it| {
        let detail = it.detail.as_deref();
        let parameters = detail.iter().flat_map(|detail| detail.parameters.iter().flatten());
        let overload: Vec<_> = parameters.map(|parameter| parameter.ty.clone()).collect();
        let (owner, is_const) = (detail.and_then(|it| it.owner), it.flags & Flags::CONST);
        let symbol = (it.name.clone(), it.container.clone(), it.kind, owner, overload, is_const);
        seen.insert((it.position, symbol, detail.map_or(0, |it| it.type_parameters.len())))
    });
}
