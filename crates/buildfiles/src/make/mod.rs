//! Finds the lines of makefiles that bring a file into the build, by the conventions of Kbuild.
//!
//! A line lists objects or directories in a variable. `obj-y` and its like are built; `name-y` holds
//! the parts of `name.o`; any other variable counts where it is used. In a makefile that is not
//! Kbuild's, a line that names the file is taken to build it.

mod expand;
mod parse;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Configuration, Files, Requirement, Route, all, around};
use expand::{ANYTHING, Scope, fits};
use parse::{Assignment, Makefile};

/// The variables whose contents Kbuild builds, before their `-y` or `-m`.
const BUILT: [&str; 10] =
    ["obj", "lib", "core", "drivers", "libs", "net", "head", "subdir", "extra", "always"];
/// How many variables may lie between a file and one that is built.
const MAX_DEPTH: usize = 8;
/// A file that is built in more ways than this shows only so many, those that hold first.
const MAX_ROUTES: usize = 16;

pub struct Makefiles<'a> {
    files: Files<'a>,
    configuration: &'a Configuration,
    by_directory: RefCell<FxHashMap<String, Rc<[Makefile]>>>,
}

impl<'a> Makefiles<'a> {
    pub fn new(files: Files<'a>, configuration: &'a Configuration) -> Makefiles<'a> {
        Makefiles { files, configuration, by_directory: RefCell::default() }
    }

    fn in_directory(&self, directory: &str) -> Rc<[Makefile]> {
        let read = || {
            ["Kbuild", "GNUmakefile", "Makefile", "makefile", "Makefile.am"]
                .into_iter()
                .filter_map(|name| Makefile::read(self.files, directory, name))
                .map(|it| if directory.is_empty() { it.without_modes() } else { it })
                .collect()
        };
        self.by_directory.borrow_mut().entry(directory.to_owned()).or_insert_with(read).clone()
    }

    /// The ways in which a source file is built. With none, no makefile names it.
    pub fn routes(&self, path: &str) -> Vec<Route> {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let mut routes = self.routes_to(&format!("{stem}.o"));
        if routes.is_empty() {
            routes = self.routes_to(path);
        }
        routes
    }

    /// The ways in which the directory around a file is entered, for a file that no line names.
    pub fn routes_around(&self, path: &str) -> Vec<Route> {
        around(path).next().map(|(directory, _)| self.routes_into(directory)).unwrap_or_default()
    }

    fn routes_into(&self, directory: &str) -> Vec<Route> {
        if directory.is_empty() {
            return vec![Route::new()];
        }
        let routes = self.routes_to(&format!("{directory}/"));
        match directory.rsplit_once('/') {
            _ if !routes.is_empty() => routes,
            Some((parent, _)) => {
                // A makefile elsewhere may include this one, or list its directory.
                let is_kbuild = self.in_directory("").iter().any(Makefile::is_kbuild);
                let own = self.in_directory(directory);
                let unlisted = own.first().filter(|_| is_kbuild).map(|it| Requirement {
                    path: it.path.clone(),
                    line: 1,
                    condition: format!("some makefile brings in {directory}/"),
                    holds: None,
                });
                let mut routes = self.routes_into(parent);
                routes.iter_mut().for_each(|route| route.extend(unlisted.clone()));
                routes
            }
            None => {
                let root = self.in_directory("");
                let unlisted = root.iter().find(|it| it.is_kbuild()).map(|it| Requirement {
                    path: it.path.clone(),
                    line: 1,
                    condition: format!("no line brings in {directory}/"),
                    holds: (!self.configuration.is_empty()).then_some(false),
                });
                vec![Vec::from_iter(unlisted)]
            }
        }
    }

    /// The lines in the makefiles around a path that name it, each after the way to its makefile.
    fn routes_to(&self, path: &str) -> Vec<Route> {
        let mut routes = Vec::new();
        for (directory, rest) in around(path) {
            let enclosing = around(&format!("{directory}/x"))
                .map(|(it, _)| self.in_directory(it))
                .collect::<Vec<_>>();
            let scope =
                Scope::new(enclosing.iter().flat_map(|it| it.iter()).collect(), self.configuration);
            for makefile in self.in_directory(directory).iter() {
                let mut found = lines_naming(makefile, &scope, rest, 0);
                // The makefile of an architecture is included from the root, and writes paths from there.
                if found.is_empty() && rest != path {
                    found = lines_naming(makefile, &scope, path, 0);
                }
                let outer = if found.is_empty() { Vec::new() } else { self.routes_into(directory) };
                routes.extend(
                    found.iter().flat_map(|inner| {
                        outer.iter().map(move |outer| [&outer[..], inner].concat())
                    }),
                );
            }
        }
        best(routes)
    }
}

fn best(mut routes: Vec<Route>) -> Vec<Route> {
    routes.sort_by_key(|route| match all(route.iter().map(|it| it.holds)) {
        Some(true) => 0,
        None => 1,
        Some(false) => 2,
    });
    routes.truncate(MAX_ROUTES);
    routes
}

/// The chains of lines in one makefile by which a word gets into something that is built.
fn lines_naming(makefile: &Makefile, scope: &Scope, word: &str, depth: usize) -> Vec<Route> {
    let mut routes = Vec::new();
    for assignment in makefile.assignments.iter().filter(|_| depth < MAX_DEPTH) {
        let is_named = match word.strip_prefix('$') {
            Some(variable) => assignment.uses(variable),
            None => scope
                .words(&assignment.value, false)
                .iter()
                .any(|it| is_spelling(assignment, it, word)),
        };
        if !is_named {
            continue;
        }
        let (stem, selector) = assignment.stem_and_selector();
        let outer = match selector {
            Some(_) if BUILT.contains(&stem) => vec![Route::new()],
            _ if !makefile.is_kbuild() => vec![Route::new()],
            _ => {
                let whole = format!("{stem}.o");
                let mut outer = Vec::new();
                if selector.is_some() && whole != word {
                    outer = lines_naming(makefile, scope, &whole, depth + 1);
                }
                for variable in [format!("${stem}-y"), format!("${}", assignment.name)] {
                    if outer.is_empty() && variable != word {
                        outer = lines_naming(makefile, scope, &variable, depth + 1);
                    }
                }
                outer
            }
        };
        let own = requirements(makefile, scope, assignment, word);
        routes.extend(outer.into_iter().map(|outer| [outer, own.clone()].concat()));
        routes = best(routes);
    }
    routes
}

/// Whether a word of a line is a path, or could be once its variables are known.
fn is_spelling(assignment: &Assignment, written: &str, path: &str) -> bool {
    let written = written.trim_start_matches("./");
    let is_directory_list = assignment.name.to_ascii_lowercase().starts_with("subdir");
    let path = if is_directory_list && !written.ends_with('/') {
        path.trim_end_matches('/')
    } else {
        path
    };
    // A word that is nearly all variable would fit any file.
    let is_telling =
        written.trim_end_matches(".o").contains(|it: char| it != ANYTHING && it != '/');
    is_telling && fits(written, path)
}

/// The conditionals around an assignment, and then the assignment itself.
fn requirements(makefile: &Makefile, scope: &Scope, assignment: &Assignment, word: &str) -> Route {
    let requirement = |path: &str, line, condition: String, holds| Requirement {
        path: path.to_owned(),
        line,
        condition,
        holds,
    };
    let guards = assignment
        .guards
        .iter()
        .map(|it| requirement(&it.path, it.line, it.to_string(), scope.passes(it)));
    let selector = assignment.stem_and_selector().1.filter(|it| it.contains('$'));
    let is_selected = selector
        .map_or(Some(true), |it| scope.text(it).map(|it| matches!(it.trim(), "y" | "m" | "objs")));
    let is_spelled_out = word.starts_with('$')
        || scope
            .words(&assignment.value, false)
            .iter()
            .any(|it| !it.contains(ANYTHING) && is_spelling(assignment, it, word));
    let is_listed = match is_spelled_out {
        true => Some(true),
        false => {
            let words = scope.words(&assignment.value, true);
            let mut fitting =
                words.iter().filter(|it| is_spelling(assignment, it, word)).peekable();
            if fitting.peek().is_none() {
                Some(false)
            } else {
                fitting.any(|it| !it.contains(ANYTHING)).then_some(true)
            }
        }
    };
    let variable = (!is_spelled_out).then(|| {
        format!(
            "{} is {word}",
            assignment.value.split_whitespace().find(|it| it.contains('$')).unwrap_or_default()
        )
    });
    let condition =
        selector.map(str::to_owned).into_iter().chain(variable).collect::<Vec<_>>().join(", and ");
    let own =
        requirement(&assignment.path, assignment.line, condition, all([is_selected, is_listed]));
    let replaced = replacement(makefile, scope, assignment).map(|it| {
        requirement(
            &it.path,
            it.line,
            format!("{} is not replaced here", assignment.name),
            Some(false),
        )
    });
    guards.chain([own]).chain(replaced).collect()
}

/// A later line that gives an assignment's variable a new value, as `file-$(CONFIG_A) := a.o` may
/// after `file-y := b.o`.
fn replacement<'m>(
    makefile: &'m Makefile,
    scope: &Scope,
    earlier: &Assignment,
) -> Option<&'m Assignment> {
    let name = scope.text(&earlier.name)?;
    let later = makefile.assignments.iter().skip_while(|it| !std::ptr::eq(*it, earlier));
    later.skip(1).find(|it| {
        matches!(it.operator.as_str(), ":=" | "=")
            && !it.value.contains('$')
            && scope.text(&it.name).as_ref() == Some(&name)
            && all(it.guards.iter().map(|guard| scope.passes(guard))) == Some(true)
    })
}
