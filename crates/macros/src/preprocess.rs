//! Follows a file's directives and includes as a compiler would, to learn the macros at one place.
//!
//! Indexing cannot afford this for every file, and chooses definitions by their paths instead.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_cxx::Lex;
use symtrail_facts::text::Span;
use symtrail_facts::{FileId, Language, Name, Preferences, Program};
use symtrail_preprocessor::conditions::{Operand, evaluate_operands};
use symtrail_preprocessor::includes::{Candidates, Target};
use symtrail_preprocessor::{odds, paths};

use crate::definition::Definition;
use crate::expand::{Macros, Replacer};
use crate::token::{self, Token, lexemes};

/// GCC refuses includes that nest deeper than this.
const MAX_INCLUDE_DEPTH: usize = 200;
/// The largest files of Linux and LLVM read about 3,000 headers. Headers that include each other
/// with no guard would read without end.
const MAX_INCLUDES: usize = 50_000;

/// The home of the macros that no file defines.
pub const NO_FILE: FileId = FileId(u32::MAX);

#[derive(Clone)]
pub struct Defined {
    pub definition: Arc<Definition>,
    /// Of its name, in its home.
    pub offset: u32,
    /// Whether the includes and conditions that lead to it are settled.
    pub is_sure: bool,
}

/// The macros that are in force.
#[derive(Clone, Default)]
pub struct Table(pub FxHashMap<Name, Defined>);

impl Macros for &Table {
    fn lookup(&mut self, name: &Token, _: bool) -> Option<Arc<Definition>> {
        self.0.get(&name.text).map(|it| it.definition.clone())
    }
}

/// One directive: its word, and all of it from the `#` on.
struct Directive {
    word: Span,
    span: Span,
}

/// An `#if` that has not ended yet.
struct Conditional {
    is_active: bool,
    has_been_taken: bool,
    is_sure: bool,
}

pub struct Preprocessor<'a> {
    program: &'a dyn Program,
    root: Name,
    /// Whether the user has listed the options of a build, so that all others are off.
    is_configured: bool,
    pub table: Table,
    directives: FxHashMap<FileId, Arc<[Directive]>>,
    candidates: FxHashMap<Name, Arc<Candidates>>,
    /// The files that said `#pragma once`.
    once: FxHashSet<FileId>,
    includes: usize,
    /// Whether a limit or the deadline has left includes unread.
    pub is_cut: bool,
}

fn directives(text: &str) -> Arc<[Directive]> {
    let (mut found, mut lexemes) = (Vec::new(), lexemes(text).peekable());
    while let Some(hash) = lexemes.find(|it| it.kind == Lex::Hash && it.starts_line) {
        let Some(word) = lexemes.next_if(|it| !it.starts_line) else { continue };
        let last =
            std::iter::from_fn(|| lexemes.next_if(|it| !it.starts_line)).last().unwrap_or(word);
        found.push(Directive {
            word: word.span,
            span: Span { start: hash.span.start, end: last.span.end },
        });
    }
    found.into()
}

impl<'a> Preprocessor<'a> {
    /// Reads a file up to an offset. The `#if` arms around that offset count as taken.
    pub fn up_to(
        program: &'a dyn Program,
        file: FileId,
        offset: u32,
        defines: &[String],
    ) -> Preprocessor<'a> {
        let (source, preferences) = (program.file(file), program.preferences());
        let mut this = Preprocessor {
            program,
            root: source.path.clone(),
            is_configured: !defines.is_empty() || !preferences.defines.is_empty(),
            table: Table::default(),
            directives: FxHashMap::default(),
            candidates: FxHashMap::default(),
            once: FxHashSet::default(),
            includes: 0,
            is_cut: false,
        };
        // The tree's own build headers are for its main program, and not for its tools.
        let forced = preferences.conventions.forced_includes.iter();
        let forced = forced.filter(|_| !paths::is_auxiliary(preferences, &source.path));
        let forced: Vec<_> = forced.filter_map(|it| this.find(&source.path, it, false)).collect();
        let mut prelude = include_str!("predefined.txt").to_owned();
        prelude += match source.language {
            Language::Cxx => "#define __cplusplus 201703L\n",
            _ => "#define __STDC_VERSION__ 201710L\n",
        };
        let usual = preferences.conventions.usual_macros.iter().filter(|_| !forced.is_empty());
        for define in usual.chain(&preferences.defines).chain(defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            prelude += &format!("#define {name} {}\n", value.replace('\n', " "));
        }
        this.read(NO_FILE, &prelude, None, true, 0);
        forced.into_iter().for_each(|(header, _)| this.include(header, true, 1));
        this.read(file, &program.text(file), Some(offset), true, 0);
        this
    }

    fn find(&mut self, from: &str, written: &str, quoted: bool) -> Option<(FileId, bool)> {
        let (program, known) = (self.program, &mut self.candidates);
        let candidates = |written: &str| {
            known
                .entry(written.into())
                .or_insert_with(|| Arc::new(Candidates::of(program, written)))
                .clone()
        };
        Target::new(program, from, written, quoted, candidates).choose(from, &self.root)
    }

    fn include(&mut self, file: FileId, is_sure: bool, depth: usize) {
        self.includes += 1;
        self.is_cut |= depth > MAX_INCLUDE_DEPTH
            || self.includes > MAX_INCLUDES
            || self.program.is_interrupted();
        if !self.is_cut && !self.once.contains(&file) {
            self.read(file, &self.program.text(file), None, is_sure, depth);
        }
    }

    fn read(&mut self, file: FileId, text: &str, until: Option<u32>, is_sure: bool, depth: usize) {
        let all = self.directives.entry(file).or_insert_with(|| directives(text)).clone();
        let all = &all[..all.partition_point(|it| until.is_none_or(|until| it.span.start < until))];
        let (forced, skipped) = until.map(|_| arms_around_end(all, text)).unwrap_or_default();
        let mut open: Vec<Conditional> = Vec::new();
        for (index, directive) in all.iter().enumerate() {
            let word = directive.word.of(text);
            let operand = Span { start: directive.word.end, end: directive.span.end };
            if matches!(word, "if" | "ifdef" | "ifndef") {
                // Within an arm that is not taken, no arm is.
                let (is_active, is_sure) =
                    open.last().map_or((true, is_sure), |it| (it.is_active, it.is_sure));
                open.push(Conditional { is_active: false, has_been_taken: !is_active, is_sure });
            }
            match (word, open.last_mut()) {
                (
                    "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else",
                    Some(it),
                ) => {
                    let (holds, is_sure) = match () {
                        _ if forced.contains(&index) => (true, true),
                        _ if it.has_been_taken || skipped.contains(&index) => (false, true),
                        _ => self.test(word, operand.of(text), file),
                    };
                    (it.is_active, it.has_been_taken) = (holds, it.has_been_taken || holds);
                    it.is_sure &= is_sure;
                }
                ("endif", _) => drop(open.pop()),
                (_, Some(Conditional { is_active: false, .. })) => {}
                (_, around) => {
                    let is_sure = around.map_or(is_sure, |it| it.is_sure);
                    self.obey(file, text, directive, is_sure, depth);
                }
            }
        }
    }

    fn obey(
        &mut self,
        file: FileId,
        text: &str,
        directive: &Directive,
        is_sure: bool,
        depth: usize,
    ) {
        let operand = Span { start: directive.word.end, end: directive.span.end }.of(text);
        let Some(first) = token::faithful(operand, directive.word.end, file).next() else { return };
        match directive.word.of(text) {
            "define" => {
                let definition = Arc::new(Definition::faithful(directive.span.of(text), file));
                self.table.0.insert(first.text, Defined { definition, offset: first.at, is_sure });
            }
            "undef" => drop(self.table.0.remove(&first.text)),
            "pragma" if first.text == "once" => drop(self.once.insert(file)),
            "include" | "include_next" | "import" => {
                let expanded = (first.kind == Lex::Name)
                    .then(|| self.expanded(token::faithful(operand, 0, file).collect(), ""));
                let written = expanded.as_deref().unwrap_or(operand).trim();
                if let Some((header, is_clear)) = self.header(file, written) {
                    self.include(header, is_sure && is_clear, depth + 1);
                }
            }
            _ => {}
        }
    }

    /// The file that `"a.h"` or `<a.h>` names.
    fn header(&mut self, from: FileId, written: &str) -> Option<(FileId, bool)> {
        let path = written.get(1..)?.split(['"', '>']).next()?;
        self.find(&self.program.file(from).path, path, written.starts_with('"'))
    }

    fn expanded(&self, tokens: Vec<Token>, separator: &str) -> String {
        let (mut replacer, mut rest, mut out) =
            (Replacer::new(&self.table), &tokens[..], Vec::new());
        while !rest.is_empty() && replacer.row(&mut rest, &mut out).is_ok() {}
        out.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(separator)
    }

    /// Whether an arm is taken, and whether that is settled.
    fn test(&mut self, word: &str, operand: &str, file: FileId) -> (bool, bool) {
        let condition = match word {
            "else" => return (true, true),
            "ifdef" | "elifdef" => format!("defined {operand}"),
            "ifndef" | "elifndef" => format!("!defined {operand}"),
            _ => operand.to_owned(),
        };
        let mut tokens: Vec<Token> = token::faithful(&condition, 0, file).collect();
        for index in 0..tokens.len() {
            // What `defined` asks about is not expanded.
            if tokens[index].text == "defined" {
                let name = tokens[index + 1..].iter_mut().take(2).find(|it| it.kind == Lex::Name);
                name.into_iter().for_each(|name| name.is_painted = true);
            } else if tokens[index].text.starts_with("__has_include")
                && tokens.get(index + 1).is_some_and(|it| it.kind == Lex::OpenParen)
            {
                let written = condition[tokens[index + 1].at as usize + 1..].trim_start();
                let answer =
                    if self.header(file, written).is_some() { "__has_it" } else { "__lacks_it" };
                tokens[index].text = answer.into();
            }
        }
        let is_sure = std::cell::Cell::new(true);
        let assumed = |name: &str| {
            let (is_set, is_settled) = self.assume(name);
            is_sure.set(is_sure.get() && is_settled);
            i64::from(is_set)
        };
        let holds = evaluate_operands(&self.expanded(tokens, " "), &|operand| {
            Some(match operand {
                Operand::Defined(name)
                    if self.table.0.contains_key(name) || name.starts_with("__has_") =>
                {
                    1
                }
                Operand::Defined(name) | Operand::Name(name) => assumed(name),
                // A recent compiler has the attributes and builtins that headers ask for, but no sanitizer.
                Operand::Call { name, .. } => {
                    (name.starts_with("__has_") && name != "__has_feature").into()
                }
            })
        });
        (holds == Some(true), is_sure.get() && holds.is_some())
    }

    /// Whether a name that is not defined here counts as set by the build, and whether that is known.
    /// A name that the tree defines somewhere, such as a guard, is no option of the build.
    fn assume(&self, name: &str) -> (bool, bool) {
        let preferences: &Preferences = self.program.preferences();
        if self.is_configured
            || name.starts_with("__")
            || !self.program.declarers(name).macros.is_empty()
        {
            return (false, true);
        }
        (odds::odds(name, preferences, &mut |_| None) > 0.5, false)
    }
}

/// The directives that open the arms in which a text ends, and those that open the arms before them.
fn arms_around_end(directives: &[Directive], text: &str) -> (FxHashSet<usize>, FxHashSet<usize>) {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (index, directive) in directives.iter().enumerate() {
        match directive.word.of(text) {
            "if" | "ifdef" | "ifndef" => open.push(vec![index]),
            "elif" | "elifdef" | "elifndef" | "else" => {
                open.iter_mut().rev().take(1).for_each(|it| it.push(index))
            }
            "endif" => drop(open.pop()),
            _ => {}
        }
    }
    (open.iter_mut().filter_map(Vec::pop).collect(), open.concat().into_iter().collect())
}
