//! What one use of a macro becomes, token for token, with the definitions that were chosen.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use symtrail_cxx::Lex;
use symtrail_facts::text::LineIndex;
use symtrail_facts::{FileId, Name, Program};

use crate::definition::Definition;
use crate::environment::{Environment, MacroSite};
use crate::expand::{DEEPEST, Macros, Replacer, TOKENS_PER_USE};
use crate::library::Library;
use crate::preprocess::{NO_FILE, Preprocessor, Table};
use crate::token::{self, Token};

/// Each step expands the use anew, and nobody reads more of them than this.
const MAX_STEPS: usize = 100;
/// The arguments of a use lie within so many bytes after its name.
const MAX_USE_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ExpansionError {
    #[error("no macro {0} is in force there")]
    NoMacro(Name),
    #[error("{0} is a macro with parameters, and is not given the arguments that it takes")]
    NoArguments(Name),
    #[error("{0} expands to over {TOKENS_PER_USE} tokens, or nests over {DEEPEST} deep")]
    TooLarge(Name),
}

pub struct FullExpansion {
    pub tokens: Vec<Name>,
    /// In the order of their first use.
    pub macros: Vec<UsedMacro>,
    /// The first replacements, if they were asked for.
    pub steps: Vec<Step>,
    pub replacements: usize,
    /// Whether a limit or the deadline has left some of the file's includes unread.
    pub is_cut: bool,
}

pub struct UsedMacro {
    pub name: Name,
    /// The file and the offset of its definition's name. None if the compiler or a setting defines it.
    pub definition: Option<(FileId, u32)>,
    /// Whether the includes and conditions that lead to this definition are settled.
    pub is_sure: bool,
}

pub struct Step {
    pub replaced: Name,
    /// All of the use after this replacement.
    pub tokens: Vec<Name>,
}

/// The macros at the use, with a record of those that are replaced.
struct AtUse<'a, 'p> {
    table: &'a Table,
    /// Chooses by paths, for a header that relies on the files which include it.
    fallback: Option<Environment<'p>>,
    line: u32,
    path: Name,
    counter: usize,
    /// No more are replaced than this, so that a step can be shown.
    limit: usize,
    replaced: Vec<UsedMacro>,
    latest: Option<UsedMacro>,
}

impl Macros for AtUse<'_, '_> {
    fn lookup(&mut self, token: &Token, is_called: bool) -> Option<Arc<Definition>> {
        if self.replaced.len() >= self.limit {
            return None;
        }
        let name = token.text.clone();
        if let Some(it) = self.table.0.get(&name) {
            let definition =
                Some((it.definition.home, it.offset)).filter(|(file, _)| *file != NO_FILE);
            self.latest = Some(UsedMacro { name, definition, is_sure: it.is_sure });
            return Some(it.definition.clone());
        }
        let value = match name.as_str() {
            "__LINE__" => self.line.to_string(),
            "__FILE__" => format!("{:?}", self.path),
            "__COUNTER__" => {
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            _ => {
                let fallback = self.fallback.as_mut()?;
                let found = fallback.lookup(token, is_called)?;
                let mut declarations = fallback.program.declarations(found.home, &name).into_iter();
                let declared = declarations
                    .find(|it| fallback.program.source(found.home, it) == found.source());
                let definition = declared.map(|it| (found.home, it.span.start));
                self.latest = Some(UsedMacro { name, definition, is_sure: false });
                return Some(Arc::new(Definition::faithful(found.source(), found.home)));
            }
        };
        let definition = Definition::faithful(&format!("#define {name} {value}"), NO_FILE);
        self.latest = Some(UsedMacro { name, definition: None, is_sure: true });
        Some(Arc::new(definition))
    }

    fn will_replace(&mut self, _: &Token) {
        self.replaced.extend(self.latest.take());
    }
}

/// Expands the use whose name starts at an offset. `defines` are added to the project's own.
pub fn expand_at(
    program: &dyn Program,
    file: FileId,
    offset: u32,
    defines: &[String],
    with_steps: bool,
) -> Result<FullExpansion, ExpansionError> {
    let (text, source, library) = (program.text(file), program.file(file), Library::default());
    let rest = &text[offset as usize..];
    let tokens = tokens_of_use(&rest[..rest.floor_char_boundary(MAX_USE_BYTES)], offset, file);
    let name = tokens.first().map(|token| token.text.clone()).unwrap_or_default();
    let preprocessor = Preprocessor::up_to(program, file, offset, defines);
    let lines = LineIndex::new(&text);
    let run = |limit: usize| {
        let fallback = (!preprocessor.table.0.contains_key(&name)).then(|| {
            let mut environment = Environment::new(program, &library, file);
            let is_cxx = source.language == symtrail_facts::Language::Cxx;
            environment.place =
                MacroSite { offset, name: name.clone(), is_cxx, ..MacroSite::default() };
            environment
        });
        // Compilers give `__LINE__` the line on which the arguments end.
        let takes_arguments = preprocessor
            .table
            .0
            .get(&name)
            .is_some_and(|it| it.definition.body().parameters.is_some());
        let line = lines
            .position(tokens.last().filter(|_| takes_arguments).map_or(offset, |last| last.at))
            .line;
        let (table, path) = (&preprocessor.table, source.own_path().into());
        let at_use = AtUse {
            table,
            fallback,
            line,
            path,
            counter: 0,
            limit,
            replaced: Vec::new(),
            latest: None,
        };
        let (mut replacer, mut out) = (Replacer::new(at_use), Vec::new());
        replacer
            .row(&mut &tokens[..], &mut out)
            .map_err(|_| ExpansionError::TooLarge(name.clone()))?;
        Ok((out.into_iter().map(|token| token.text).collect::<Vec<_>>(), replacer.environment))
    };
    let (tokens, AtUse { replaced, latest, .. }) = run(usize::MAX)?;
    if replaced.is_empty() {
        let is_macro =
            latest.is_some_and(|it| it.name == name) || preprocessor.table.0.contains_key(&name);
        return Err(if is_macro {
            ExpansionError::NoArguments(name)
        } else {
            ExpansionError::NoMacro(name)
        });
    }
    let mut steps = Vec::new();
    for (index, it) in replaced.iter().enumerate().take(if with_steps { MAX_STEPS } else { 0 }) {
        steps.push(Step { replaced: it.name.clone(), tokens: run(index + 1)?.0 });
    }
    let (replacements, mut seen) = (replaced.len(), FxHashSet::default());
    let macros = replaced.into_iter().filter(|it| seen.insert(it.name.clone())).collect();
    Ok(FullExpansion { tokens, macros, steps, replacements, is_cut: preprocessor.is_cut })
}

/// A name, and the list in parentheses after it, if there is one.
fn tokens_of_use(text: &str, offset: u32, file: FileId) -> Vec<Token> {
    let (mut all, mut depth) = (token::faithful(text, offset, file).peekable(), 0);
    let mut tokens = Vec::from_iter(all.next());
    while let Some(token) =
        all.next_if(|next| depth > 0 || tokens.len() == 1 && next.kind == Lex::OpenParen)
    {
        depth += i32::from(token.kind == Lex::OpenParen) - i32::from(token.kind == Lex::CloseParen);
        tokens.push(token);
    }
    tokens
}
