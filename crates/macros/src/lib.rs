//! Finds the names that a tree's own macros make.
//!
//! The parser reports the *sites* outside functions where a macro is used or a table is included.
//! Each is expanded by itself, the result is parsed as if it stood there, and the declarations get
//! the places of the tokens that gave them their names.
//!
//! Invariant: a derivation depends only on its origin, the inputs that it lists and the program's
//! preferences; not on file ids, nor on what was derived before.

mod definition;
mod environment;
mod expand;
mod expansion;
mod full_expansion;
mod harvest;
mod library;
mod namespaces;
mod preprocess;
mod skeleton;
mod table;
mod token;

use symtrail_cxx::{Level, Lex, Site, SiteKind};
use symtrail_facts::{Derivation, FileId, Import, ImportKind, Kind, Name, Program};

use definition::Definition;
use environment::{Environment, MacroSite};
use expand::{DEEPEST, Expander, TOKENS_PER_FILE, TOKENS_PER_USE};
use expansion::Expansion;
pub use full_expansion::{ExpansionError, FullExpansion, Step, UsedMacro, expand_at};
use harvest::Harvest;
use library::{Library, undefinitions};
use namespaces::{Namespaces, nested};

/// One serves all files of one program, on all threads.
#[derive(Default)]
pub struct Deriver {
    library: Library,
}

impl Deriver {
    pub fn derive(&self, program: &dyn Program, file: FileId) -> Derivation {
        let (text, declarations) = (program.text(file), program.outline(file));
        let mut expander = Expander::new(Environment::new(program, &self.library, file));
        let mut harvest = Harvest::new(program, file, &text, &declarations);
        let mut defines = declarations.iter().filter(|it| it.kind == Kind::Macro).peekable();
        let mut undefines = undefinitions(&text).peekable();
        let mut note = None;
        let mut namespaces = Namespaces::default();
        let mut inner_includes = Vec::new();
        for mut site in program.sites(file) {
            namespaces.enclose(&mut site);
            let site = &site;
            let environment = &mut expander.environment;
            loop {
                let define = defines.next_if(|define| define.span.start < site.span.start);
                let until = define.map_or(site.span.start, |define| define.span.start);
                while let Some((_, name)) = undefines.next_if(|(offset, _)| *offset < until) {
                    environment.undefine(name);
                }
                let Some(define) = define else { break };
                let condition = define.detail.as_ref().map(|detail| detail.condition.clone());
                let source = define.span.of(&text);
                let definition = Definition::new(source, file, condition.unwrap_or_default());
                environment.define(&define.name, definition);
            }
            let expansion = expand(site, &text, &mut expander);
            if let Some(culprit) = &expansion.failure
                && (note.is_none() || culprit.is_empty())
            {
                note = Some(describe(culprit, &text[..site.name.start as usize]));
            }
            let has_braces = expansion.closed_braces + expansion.open_braces.len() > 0;
            if has_braces && site.level == Level::Namespace && site.kind != SiteKind::Include {
                let is_usual = expander.environment.is_usual(site.name.of(&text));
                namespaces.follow(site, &expansion, is_usual, text.len() as u32);
            }
            if site.kind == SiteKind::Include && site.level == Level::Namespace {
                inner_includes.push((site.span, site.container.clone()));
            }
            harvest.add(site, expansion);
            if expander.is_exhausted() {
                break;
            }
        }
        let is_quoted = |it: &&Import| it.kind == ImportKind::Include { quoted: true };
        for include in program.imports(file).iter().filter(is_quoted) {
            let by_macros = namespaces.all.iter().filter(|it| it.span.contains(include.span.start));
            let written = inner_includes.iter().find(|(span, _)| *span == include.span);
            let written = written.map(|(span, container)| nested("", container, *span));
            let written = written.filter(|it| !it.is_empty());
            if (written.is_some() || by_macros.clone().next().is_some())
                && let Some(header) =
                    expander.environment.include(&program.file(file).path, &include.path, true)
                && header != file
            {
                // The declarations of a table have been made in the namespace already.
                match written.filter(|_| self.library.table(program, header).is_none()) {
                    Some(around) => harvest.enclose(header, around.iter()),
                    None if by_macros.clone().next().is_some() => {
                        harvest.enclose(header, by_macros)
                    }
                    None => {}
                }
            }
        }
        namespaces.all.into_iter().for_each(|opened| harvest.add_namespace(opened));
        let mut inputs: Vec<_> = expander.environment.inputs.into_iter().collect();
        inputs.sort();
        Derivation { records: harvest.finish(), inputs, note }
    }
}

fn expand(site: &Site, text: &str, expander: &mut Expander) -> Expansion {
    let mut expansion = Expansion::default();
    let environment = &mut expander.environment;
    let (program, origin, name) = (environment.program, environment.origin, site.name.of(text));
    environment.place = MacroSite {
        offset: site.name.start,
        name: name.into(),
        condition: site.condition.clone(),
        is_cxx: site.is_cxx,
    };
    if site.kind != SiteKind::Include {
        let tokens = token::code(site.span.of(text), site.span.start, origin);
        // `MODULE_AUTHOR("...")` and its like: a string gives no name.
        let is_label = site.level == Level::Namespace
            && matches!(site.kind, SiteKind::Invocation { body: None })
            && tokens.len() > 3
            && tokens[2..tokens.len() - 1].iter().all(|token| token.kind == Lex::String)
            && environment.local(name).is_none();
        if !is_label {
            let before = expander.replacements;
            expansion.add(expander, &tokens, origin, &[]);
            if expander.replacements == before {
                expansion = Expansion::failed(expansion.failure);
            }
        }
        return expansion;
    }
    let quoted = text[..site.name.start as usize].ends_with('"');
    if let Some(file) = environment.include(&program.file(origin).path, name, quoted)
        && let Some(table) = environment.library.table(program, file)
        && (site.level != Level::Namespace || table.is_steered(expander))
    {
        table.expand(&[file], expander, &mut expansion);
    }
    expansion
}

fn describe(culprit: &Name, before: &str) -> String {
    let line = 1 + memchr::memchr_iter(b'\n', before.as_bytes()).count();
    if culprit.is_empty() {
        return format!(
            "macros expand to over {TOKENS_PER_FILE} tokens: \
             the names that they make from line {line} on are missing"
        );
    }
    format!(
        "{culprit} at line {line} expands to over {TOKENS_PER_USE} tokens or nests too deeply \
         (the limit for macros is {DEEPEST}): the names that it makes are missing"
    )
}
