//! Lets names lead to definitions that are spelled otherwise, as a tree's naming rules say.
//!
//! Invariant: where the language's own rules settle a definition, no naming rule replaces it.

mod devices;
mod finder;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Declared, FilePosition, Language, Program, Resolution, Role};
use symtrail_rules::{Form, Meaning, Written};
use symtrail_snapshot::Snapshot;

use crate::Opened;

pub use devices::driver_of;
pub use finder::{Finder, Hit};

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// A name with the qualifiers before it. Returns `None` after `.` or `->`.
pub fn written(text: &str, span: Span) -> Option<Cow<'_, str>> {
    const MAX_QUALIFIERS: usize = 8;
    let (mut before, mut name) = (&text[..span.start as usize], Cow::from(span.of(text)));
    if before.ends_with('.') || before.ends_with("->") {
        return None;
    }
    for _ in 0..MAX_QUALIFIERS {
        let Some(rest) = before.trim_ascii_end().strip_suffix("::") else { break };
        let length = rest.bytes().rev().take_while(|&byte| is_name_byte(byte)).count();
        before = &rest[..rest.len() - length];
        name = format!("{}::{name}", &rest[before.len()..]).into();
    }
    Some(name)
}

pub fn declared(meaning: &Meaning) -> Declared {
    Declared { file: meaning.file, declaration: meaning.declaration.clone() }
}

/// The definitions that the first of these rules gives, as one answer for a file at a path.
pub fn settle(snapshot: &Snapshot, meanings: &[Meaning], from: &str) -> Option<Resolution> {
    let rule = &meanings.first()?.rule;
    let mut rivals: Vec<_> = meanings.iter().filter(|it| Arc::ptr_eq(&it.rule, rule)).collect();
    rivals.sort_by_cached_key(|it| {
        let path = &snapshot.file(it.file).path;
        let shared = path.split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count();
        let preferred = snapshot.preferences().paths.iter().position(|it| path.starts_with(it));
        let category = snapshot.header(it.file).map(|header| header.category).unwrap_or_default();
        (category, Reverse(shared), preferred.unwrap_or(usize::MAX))
    });
    let best = snapshot.identify(&declared(rivals[0]))?;
    let is_same =
        |it: &&Meaning| snapshot.identify(&declared(it)).is_some_and(|it| it.id == best.id);
    let place = |it: &&Meaning| FilePosition { file: it.file, position: it.declaration.position };
    Some(Resolution {
        target: place(&rivals[0]),
        certain: rivals.len() == 1,
        symbol_is_certain: rivals[1..].iter().all(is_same),
        overload_is_open: false,
        alternatives: rivals[1..].iter().map(place).collect(),
        ..best
    })
}

impl Opened<'_> {
    /// Puts the rules' answers in the place of those that the resolver lacks or has guessed.
    pub fn apply_naming(&self, indexes: &[usize], resolutions: &mut [Option<Resolution>]) {
        let (snapshot, language) = (self.file.snapshot, self.file.header.language);
        let naming = snapshot.record_error(snapshot.naming()).filter(|it| !it.is_empty());
        if naming.is_none() && language != Language::DeviceTree {
            return;
        }
        let mut known = FxHashMap::default();
        for (&index, resolution) in indexes.iter().zip(resolutions) {
            let (occurrence, name) = (self.analysis.occurrences[index], self.name(index));
            if language == Language::DeviceTree
                && self.text[..occurrence.span.start as usize].ends_with('"')
            {
                *resolution = driver_of(snapshot, name);
                continue;
            }
            // IR declares each intrinsic that it calls.
            let is_open = occurrence.binding == Binding::Free
                || (language == Language::LlvmIr && occurrence.role != Role::Definition);
            let Some(naming) = naming.as_ref().filter(|_| is_open) else { continue };
            let defining = &snapshot.program().declarers(name).defining;
            let is_settled = |it: &Resolution| {
                it.symbol_is_certain && (it.kind.is_local() || defining.contains(it.target.file.0))
            };
            let written = written(&self.text, occurrence.span);
            let Some(written) = written.filter(|_| !resolution.as_ref().is_some_and(is_settled))
            else {
                continue;
            };
            let has_rival = resolution.is_some() && !defining.is_empty();
            let line = self.text.line(self.position(index).line);
            let place = Written { name: &written, place: Some((language, line)) };
            let by = |admits: &dyn Fn(&Form) -> bool| {
                let meanings = naming.meanings_by(snapshot, place, admits);
                let is_sure = defining.is_empty() || !meanings.first()?.yields();
                let found = settle(snapshot, &meanings, self.file.path())?;
                Some(Resolution { certain: found.certain && is_sure, ..found })
            };
            let anywhere = known
                .entry((written.clone(), has_rival))
                .or_insert_with(|| by(&|form| !(form.needs_line() || form.yields && has_rival)));
            if let Some(found) = anywhere.clone().or_else(|| by(&Form::needs_line)) {
                *resolution = Some(found);
            }
        }
    }
}
