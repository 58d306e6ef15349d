//! Says which macro a name stands for at one place of one file, and records what was looked up.
//!
//! The file's own definitions count from where they stand. For the others a compiler would follow
//! every include, but that makes hundreds of headers inputs of each file. So only direct and quoted
//! includes are followed, and beyond them the paths decide.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::{FileId, Import, ImportKind, Input, Name, Program, SourceFile};

use crate::definition::Definition;
use crate::library::{Definer, Definers, Library};
use crate::token::{Token, is_capitals};
use symtrail_preprocessor::conditions::{exclude_each_other, implies};
use symtrail_preprocessor::paths::{
    self, base_name, directory, is_header, publisher, shared_depth,
};

/// How many headers are searched for the include that leads to a macro.
const MAX_HEADERS: usize = 100;

/// Where a definition may lie that no include is known to lead to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    /// Under an `include` directory that serves the file.
    Served,
    AnyHeader,
}

type Definitions = Arc<[Arc<Definition>]>;

pub struct Environment<'a> {
    pub program: &'a dyn Program,
    pub library: &'a Library,
    pub origin: FileId,
    pub inputs: FxHashSet<Input>,
    /// What the file and its tables have defined so far. An empty list records an `#undef`.
    locals: FxHashMap<Name, Vec<Arc<Definition>>>,
    pub place: MacroSite,
    file: Arc<SourceFile>,
    chosen: FxHashMap<(Name, FileId, Reach), Option<Definitions>>,
    /// The file and the headers that it reaches by quoted includes, nearest first.
    headers: Vec<(Arc<SourceFile>, Arc<[Import]>)>,
    /// How many of them have had their includes added.
    followed: usize,
    seen: FxHashSet<FileId>,
}

/// The site that is being expanded.
#[derive(Default)]
pub struct MacroSite {
    /// Of the macro's name, or of the included path.
    pub offset: u32,
    pub name: Name,
    pub condition: Name,
    pub is_cxx: bool,
}

impl<'a> Environment<'a> {
    pub fn new(program: &'a dyn Program, library: &'a Library, origin: FileId) -> Environment<'a> {
        let file = program.file(origin);
        Environment {
            program,
            library,
            origin,
            inputs: FxHashSet::default(),
            locals: FxHashMap::default(),
            place: MacroSite::default(),
            chosen: FxHashMap::default(),
            headers: vec![(file.clone(), program.imports(origin))],
            followed: 0,
            seen: FxHashSet::from_iter([origin]),
            file,
        }
    }

    pub fn define(&mut self, name: &str, definition: Definition) {
        /// No file has so many arms for one macro, and each use looks through them.
        const MAX_ARMS: usize = 64;
        let arms = self.locals.entry(name.into()).or_default();
        arms.retain(|earlier| !implies(&earlier.condition, &definition.condition));
        if arms.len() < MAX_ARMS {
            arms.push(Arc::new(definition));
        }
    }

    pub fn undefine(&mut self, name: &str) {
        self.locals.entry(name.into()).or_default().clear();
    }

    /// The definition that the file or one of its tables has given.
    pub fn local(&self, name: &str) -> Option<&Arc<Definition>> {
        self.arm(self.locals.get(name)?, name)
    }

    pub fn lookup(&mut self, token: &Token, is_called: bool) -> Option<Arc<Definition>> {
        let name = &token.text;
        if let Some(arms) = self.locals.get(name) {
            let arm = self.arm(arms, name);
            if arm.is_some() || arms.is_empty() {
                return arm.cloned();
            }
        }
        // Somewhere in a large tree, nearly every common word is a macro. The less a name looks
        // like one, the nearer its definition must be.
        let looks_like_macro = is_capitals(name) || name.starts_with('_');
        let reach = match () {
            _ if *name == self.place.name => Reach::AnyHeader,
            _ if is_called && looks_like_macro && !token.is_written => Reach::AnyHeader,
            _ if is_called || is_capitals(name) => Reach::Served,
            // An attribute, which the parser might take for the name.
            _ if name.starts_with("__") && !token.is_written => Reach::Served,
            _ => return None,
        };
        let key = (name.clone(), token.home, reach);
        if !self.chosen.contains_key(&key) {
            self.inputs.insert(Input::Declared(name.clone()));
            let definers = self.library.definers(self.program, name);
            let chosen = definers.and_then(|all| self.choose(&all, name, token.home, reach));
            self.chosen.insert(key.clone(), chosen);
        }
        self.arm(self.chosen[&key].as_ref()?, name).cloned()
    }

    /// Whether a plain C++ build has the definition that a macro in the source stands for.
    pub fn is_usual(&mut self, name: &str) -> bool {
        let token = Token::new(name, symtrail_cxx::Lex::Name, self.place.offset, self.origin);
        let defines = &self.program.preferences().defines;
        self.lookup(&token, true).is_some_and(|definition| definition.holds(defines, true))
    }

    /// The best of one file's definitions: the last that a plain build would see here.
    fn arm<'d>(&self, arms: &'d [Arc<Definition>], name: &str) -> Option<&'d Arc<Definition>> {
        let MacroSite { condition, is_cxx, .. } = &self.place;
        let mut possible = arms.iter().filter(|arm| !exclude_each_other(&arm.condition, condition));
        if arms.len() == 1 {
            return possible.next();
        }
        possible.max_by_key(|arm| {
            // A use in the source is worth a name even if only some builds make it.
            let is_silent = name == self.place.name && arm.body().pieces.is_empty();
            let is_implied = !arm.condition.is_empty() && implies(condition, &arm.condition);
            (is_implied, !is_silent, arm.holds(&self.program.preferences().defines, *is_cxx))
        })
    }

    pub fn include(&mut self, from: &str, written: &str, quoted: bool) -> Option<FileId> {
        self.inputs.insert(Input::File(base_name(written).into()));
        self.library.included(self.program, from, written, quoted)
    }

    fn choose(
        &mut self,
        definers: &Definers,
        name: &str,
        home: FileId,
        reach: Reach,
    ) -> Option<Definitions> {
        let (program, origin, file) = (self.program, self.origin, self.file.clone());
        let offered = |definer: &Definer| {
            let definitions = (definer.id != origin).then(|| definer.definitions(program, name));
            definitions.filter(|definitions| !definitions.is_empty()).cloned()
        };
        let served = |definer: &Definer| {
            publisher(&definer.file.path).filter(|it| paths::is_under(&file.path, it)).map(str::len)
        };
        let preferred = |definer: &Definer| {
            let preference = paths::preference(program.preferences(), &definer.file.path);
            (preference > 0 && publisher(&definer.file.path).is_some())
                .then_some(Reverse(preference))
        };
        let home_file = program.file(home);
        let is_familiar = |headers: &[(Arc<SourceFile>, Arc<[Import]>)], path: &str| {
            headers.iter().flat_map(|(_, imports)| imports.iter()).any(|import| {
                let written = directory(&import.path);
                !written.is_empty() && directory(path).ends_with(written)
            })
        };
        // A header that includes this file may wrap what it declares, as `tgmath.h` does for `math.h`.
        let is_wrapper = |definer: &Definer| {
            let is_origin = |import: &Import| {
                let before = file.path.strip_suffix(import.path.as_str());
                before.is_some_and(|it| it.is_empty() || it.ends_with('/'))
            };
            name.starts_with(char::is_lowercase)
                && program.imports(definer.id).iter().any(is_origin)
        };
        let guessed = |definer: &Definer| offered(definer).filter(|_| !is_wrapper(definer));
        let mut plausible: Vec<_> = (definers.0.iter())
            .filter(|definer| match reach {
                // Another project's macro needs more evidence than its name.
                _ if let Some(project) = definer.file.project() => {
                    is_header(&definer.file.path)
                        && (home_file.project() == Some(project)
                            || reach == Reach::AnyHeader
                                && is_familiar(&self.headers, &definer.file.path))
                }
                Reach::Served => served(definer).is_some() || preferred(definer).is_some(),
                Reach::AnyHeader => is_header(&definer.file.path),
            })
            .collect();
        let favourites = plausible.iter().filter_map(|&it| Some((preferred(it)?, it)));
        if let Some((_, favourite)) = favourites.min_by_key(|(rank, _)| *rank)
            && let Some(definitions) = offered(favourite)
        {
            return Some(definitions);
        }
        if let ([_], [only]) = (&definers.0[..], &plausible[..]) {
            return guessed(only);
        }
        let at_home = definers.0.iter().find(|definer| definer.id == home).and_then(offered);
        if let Some(definitions) = at_home.or_else(|| self.included(definers, home, &offered)) {
            return Some(definitions);
        }
        plausible.sort_by_cached_key(|definer| {
            let path = &definer.file.path;
            let is_elsewhere = definer.file.project() != home_file.project();
            let nearness = (
                Reverse(served(definer)),
                !is_familiar(&self.headers, path),
                Reverse(shared_depth(&file.path, path)),
            );
            (is_elsewhere, nearness, path.matches('/').count(), path.len(), path)
        });
        plausible.into_iter().find_map(guessed)
    }

    /// The definitions in the nearest file that an include is seen to lead to.
    fn included(
        &mut self,
        definers: &Definers,
        home: FileId,
        offered: &dyn Fn(&Definer) -> Option<Definitions>,
    ) -> Option<Definitions> {
        let among = |this: &mut Self, from: &SourceFile, imports: &[Import], before: u32| {
            let mut earlier = imports.iter().rev().filter(|import| import.span.start < before);
            earlier.find_map(|import| {
                let ImportKind::Include { quoted } = import.kind else { return None };
                let namesakes = definers.named(base_name(&import.path));
                namesakes.first()?;
                let file = this.include(&from.path, &import.path, quoted)?;
                namesakes.iter().find(|definer| definer.id == file).and_then(offered)
            })
        };
        let mut index = 0;
        while let Some((file, imports)) = self.header(index) {
            let before = if index == 0 { self.place.offset } else { u32::MAX };
            let mut found = among(self, &file, &imports, before);
            if found.is_none() && index == 0 && home != self.origin {
                let (file, imports) = (self.program.file(home), self.program.imports(home));
                found = among(self, &file, &imports, u32::MAX);
            }
            if found.is_some() {
                return found;
            }
            index += 1;
        }
        None
    }

    fn header(&mut self, index: usize) -> Option<(Arc<SourceFile>, Arc<[Import]>)> {
        while self.headers.len() <= index && self.headers.len() < MAX_HEADERS {
            let (file, imports) = self.headers.get(self.followed)?.clone();
            self.followed += 1;
            for import in imports.iter() {
                if import.kind == (ImportKind::Include { quoted: true })
                    && let Some(id) = self.include(&file.path, &import.path, true)
                    && self.seen.insert(id)
                {
                    self.headers.push((self.program.file(id), self.program.imports(id)));
                }
            }
        }
        self.headers.get(index).cloned()
    }
}
