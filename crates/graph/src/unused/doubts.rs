//! The ways in which a definition that no code names can still be used.

use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::{
    Class, Declaration, Declared, FileId, Flags, Kind, Language, Program, Relation, Role,
};
use symtrail_resolve_cxx::is_source;
use symtrail_semantics::Opened;

use super::ANY_USE;
use crate::graph::CallGraph;
use crate::guesses::{are_akin, private_home};
use crate::model::Node;
use crate::reading::is_native;
use crate::test_names::annotations;

/// The functions that a loader, a runtime or a test runner starts.
const ENTRY_POINTS: &[&str] = &[
    "main",
    "Main",
    "wmain",
    "WinMain",
    "wWinMain",
    "DllMain",
    "_start",
    "JNI_OnLoad",
    "JNI_OnUnload",
    "LLVMFuzzerTestOneInput",
    "LLVMFuzzerInitialize",
    "TestMain",
    "constructor",
];

/// The methods that C++ itself, or its standard library, calls by convention.
const CONVENTIONS: &[&str] = &[
    "begin",
    "end",
    "rbegin",
    "rend",
    "size",
    "empty",
    "data",
    "get",
    "swap",
    "lock",
    "unlock",
    "try_lock",
    "lock_shared",
    "unlock_shared",
    "push_back",
    "push_front",
    "insert",
    "allocate",
    "deallocate",
    "min",
    "max",
    "await_ready",
    "await_suspend",
    "await_resume",
    "await_transform",
    "get_return_object",
    "initial_suspend",
    "final_suspend",
    "return_value",
    "return_void",
    "yield_value",
    "unhandled_exception",
    "parse",
    "format",
    "PrintTo",
    "SetUpTestSuite",
    "TearDownTestSuite",
];

/// The private methods that Java's serialisation calls.
const SERIALISATION: &[&str] =
    &["readObject", "readObjectNoData", "readResolve", "writeObject", "writeReplace"];

/// The attributes and decorators that do not make anything call a function.
const INERT_ANNOTATIONS: &[&str] = &[
    "inline",
    "must_use",
    "allow",
    "cfg",
    "cold",
    "doc",
    "track_caller",
    "derive",
    "deprecated",
    "staticmethod",
    "classmethod",
    "property",
    "Deprecated",
    "SuppressWarnings",
    "Nullable",
    "NonNull",
];

/// How many files are read in search of a macro that pastes one part of a name.
const MAX_PASTING_FILES: usize = 200;

pub enum Verdict {
    Used,
    /// With the reason for doubt, if there is one.
    Unused(Option<&'static str>),
}

/// Whether the language or the system runs a definition without any code naming it.
pub fn runs_unnamed(definition: &Declaration) -> bool {
    let name = definition.name.as_str();
    let is_operator = name
        .strip_prefix("operator")
        .is_some_and(|it| !it.starts_with(|it: char| it.is_alphanumeric() || it == '_'));
    definition.kind.is_callable()
        && (ENTRY_POINTS.contains(&name)
            || is_operator
            || name.starts_with('~')
            || name.starts_with("__") && name.ends_with("__")
            || definition.container.rsplit([':', '.']).next() == Some(name))
}

impl<'v> CallGraph<'v> {
    pub(super) fn verdict(
        &self,
        opened: &Opened<'v>,
        definition: &Declaration,
        node: &Node<'v>,
    ) -> Result<Verdict> {
        let (language, text) = (opened.file.header.language, &opened.text);
        let at = text.line_index().offset(definition.position).unwrap_or_default() as usize;
        let start = (definition.span.start as usize).min(at);
        let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let head = &text[if is_native(language) { start } else { line_start }..at];
        let rest = text.get(at..definition.span.end as usize).unwrap_or_default();
        let tail = rest.split('{').next().unwrap_or_default();
        let marks: Vec<_> = annotations(text, start, at).filter(|_| !is_native(language)).collect();
        let implements = definition
            .detail
            .as_ref()
            .is_some_and(|it| language == Language::Rust && !it.bases.is_empty());
        let overrides = implements && definition.kind.is_callable()
            || marks.contains(&"Override")
            || words(head).chain(words(tail)).any(|it| it == "override");
        let is_started = language == Language::Go && definition.name == "init"
            || words(head).chain(words(tail)).any(|it| {
                is_native(language)
                    && matches!(it.trim_matches('_'), "constructor" | "destructor" | "used")
            });
        let is_implied = match language {
            Language::Java => SERIALISATION.contains(&&*definition.name),
            // A stub only describes what another file defines.
            Language::Python => opened.file.path().ends_with(".pyi"),
            Language::Kotlin => words(head).any(|it| it == "operator"),
            _ => language.is_ecmascript() && is_expression(&text[..start], definition),
        };
        let overridden = self.overridden(node)?;
        if is_started || is_implied || overrides && overridden.is_empty() {
            return Ok(Verdict::Used);
        }
        let is_abstract =
            |it: &Node| it.declared().is_some_and(|it| it.declaration.role() == Role::Declaration);
        Ok(Verdict::Unused(if marks.iter().any(|it| !INERT_ANNOTATIONS.contains(it)) {
            Some("an annotation may register it")
        } else if has_unknown_base(node) {
            Some("it may override a method of a class that is not indexed")
        } else if overridden.iter().any(is_abstract)
            || language == Language::Rust && (implements || is_in_interface(opened, definition))
        {
            Some("it belongs to an interface, so it cannot be removed by itself")
        } else if language == Language::Cxx && CONVENTIONS.contains(&&*definition.name) {
            Some("the language or a library may call it by convention")
        } else if is_native(language) && may_be_pasted(node)? {
            Some("a macro may paste its name together")
        } else if is_exported(language, definition, head, node) {
            Some("it is exported, so code that is not indexed may use it")
        } else if is_spelled_elsewhere(node)? {
            Some("a string, or code in another language, spells its name")
        } else if language == Language::Rust && is_in_macro_call(opened, start) {
            Some("the macro around it may register it")
        } else if is_native(language) && has_stand_in(node) {
            Some("a macro or a variable of the same name may stand for it")
        } else if !is_native(language) && !symtrail_resolve::has_inference(language) {
            Some("names in its language are resolved by guesses")
        } else if is_found_by_name(language, definition) && may_be_sought(node)? {
            Some("its language finds methods by name as it runs, and code may ask for this name")
        } else if is_named_where_visible(node)? {
            Some("other code uses its name, which may lead here in some build or template")
        } else {
            None
        }))
    }
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_')
}

/// Whether a function of JavaScript is a value, as in `return function later() {}`.
fn is_expression(before: &str, definition: &Declaration) -> bool {
    let before = before.trim_end();
    let line = before.rsplit('\n').next().unwrap_or_default();
    definition.kind == Kind::Function
        && !line.contains("//")
        && (before.ends_with(['(', '[', ',', '=', '?', ':', '&', '|', '!'])
            || before.ends_with("=>")
            || words(line).next_back() == Some("return"))
}

/// Whether a function may be renamed, as by `#define print lib_print`, or declared by another file's
/// typedef, which makes it look like a variable.
fn has_stand_in(function: &Node) -> bool {
    let (program, name) = (function.snapshot.program(), function.name());
    let home = function.symbol.resolution.target.file;
    let is_visible = |&file: &FileId| file == home || !is_source(&program.file(file).path);
    let declarers = program.declarers(name);
    let files = declarers.all.iter().map(FileId).filter(is_visible);
    let mut namesakes = files.flat_map(|file| program.declarations(file, name));
    function.kind() == Kind::Function
        && namesakes.any(|it| matches!(it.kind, Kind::Macro | Kind::Variable))
}

/// Whether another file uses the name, and might see the definition under other `#if`s or `#[cfg]`s.
/// A header is read by itself, so its templates and macros do not lead to what its includer defines.
fn is_named_where_visible(node: &Node) -> Result<bool> {
    let (snapshot, language) = (node.snapshot, node.language());
    let mut others = snapshot.using(node.name(), ANY_USE)?;
    others.remove(node.symbol.resolution.target.file.0);
    Ok(match language {
        Language::C | Language::Cxx if private_home(node).is_some() => {
            let mut files = others.iter().map(|it| snapshot.file(FileId(it)));
            files.any(|it| is_native(it.language) && !is_source(&it.path))
        }
        Language::C | Language::Cxx => node.kind() != Kind::Method && !others.is_empty(),
        _ => language == Language::Rust && !others.is_empty(),
    })
}

fn is_in_interface(opened: &Opened, definition: &Declaration) -> bool {
    let mut all = opened.analysis.declarations.iter();
    all.any(|it| it.kind == Kind::Interface && it.span.contains(definition.span.start))
}

/// Whether a bracket that follows a `!` is open at an offset.
fn is_in_macro_call(opened: &Opened, offset: usize) -> bool {
    let (text, tokens) = (&opened.text[..offset], &opened.analysis.tokens);
    let is_code = |at: usize| {
        let token = tokens.get(tokens.partition_point(|it| it.span.end as usize <= at));
        !token.is_some_and(|it| {
            it.span.contains(at as u32) && matches!(it.class, Class::Comment | Class::String)
        })
    };
    let mut open = Vec::new();
    for (at, bracket) in text.match_indices(['(', '[', '{', ')', ']', '}']) {
        match bracket {
            _ if !is_code(at) => {}
            "(" | "[" | "{" => open.push(text[..at].trim_end().ends_with('!')),
            _ => drop(open.pop()),
        }
    }
    open.contains(&true)
}

/// Whether any object with a method of this name would serve a call, whatever its class.
fn is_found_by_name(language: Language, definition: &Declaration) -> bool {
    (language == Language::Python || language.is_ecmascript()) && definition.kind == Kind::Method
}

/// Whether code uses a name for any symbol, or a string has a start of it, as in `"_visit_%s"`.
fn may_be_sought(node: &Node) -> Result<bool> {
    let (snapshot, name) = (node.snapshot, node.name().as_str());
    for (at, _) in name.match_indices('_') {
        let start = &name[..=at];
        if start.contains(char::is_alphabetic) && !snapshot.using(start, Usage::STRING)?.is_empty()
        {
            return Ok(true);
        }
    }
    Ok(!snapshot.using(name, ANY_USE)?.is_empty())
}

/// Whether the class of a method, or one of its bases, has a base that cannot be found.
fn has_unknown_base(method: &Node) -> bool {
    const MAX_CLASSES: usize = 64;
    let (program, own) = (method.snapshot.program(), &method.symbol.resolution.symbol);
    let Some(name) = method.container() else { return false };
    let files = program.declarers(name).defining.clone();
    let named = files.iter().map(FileId).take(MAX_CLASSES).flat_map(|file| {
        program
            .declarations(file, name)
            .into_iter()
            .map(move |declaration| Declared { file, declaration })
    });
    let is_own = |it: &Declared| {
        it.declaration.kind.is_record() && own.starts_with(it.declaration.container.as_str())
    };
    let mut open: Vec<_> = named.filter(is_own).collect();
    for _ in 0..MAX_CLASSES {
        let Some(class) = open.pop() else { return false };
        let bases = program.resolver().related(program, &class, Relation::Bases);
        if bases.len() < class.declaration.detail.as_ref().map_or(0, |it| it.bases.len()) {
            return true;
        }
        open.extend(bases);
    }
    true
}

fn is_exported(language: Language, definition: &Declaration, head: &str, node: &Node) -> bool {
    let has = |word| words(head).any(|it| it == word);
    let name = definition.name.as_str();
    match language {
        Language::C | Language::Cxx => {
            let program = node.snapshot.program();
            let is_header = |file| !is_source(&program.file(file).path);
            let is_marked = words(head).any(|it| {
                ["EXPORT", "API", "export", "visibility", "visible", "weak", "asmlinkage"]
                    .iter()
                    .any(|mark| it.contains(mark))
            });
            let declares_it = |file: FileId| {
                let namesakes = program.declarations(file, name).into_iter();
                let mut nodes = namesakes.filter_map(|declaration| {
                    Node::declared_by(node.snapshot, &Declared { file, declaration })
                });
                nodes.any(|it| it.key() == node.key())
            };
            private_home(node).is_none()
                && (is_marked
                    || head.contains("\"C\"")
                    || name.starts_with("Java_")
                    || program
                        .declarers(name)
                        .all
                        .iter()
                        .map(FileId)
                        .any(|it| is_header(it) && declares_it(it)))
        }
        Language::Rust => has("pub") && !head.contains("pub(") || has("extern"),
        Language::Go => name.starts_with(char::is_uppercase),
        Language::Python => !name.starts_with('_'),
        Language::JavaScript | Language::TypeScript | Language::Tsx => {
            has("export")
                || definition.kind != Kind::Function && !has("private") && !name.starts_with('#')
        }
        _ => !has("private") && !has("local") && !definition.flags.contains(Flags::INTERNAL),
    }
}

/// Whether a string holds the name, as for `dlsym` or `getattr`, or code in an unrelated language does.
fn is_spelled_elsewhere(node: &Node) -> Result<bool> {
    let snapshot = node.snapshot;
    let in_strings = snapshot.using(node.name(), Usage::STRING)?;
    if let Some(home) = private_home(node) {
        return Ok(in_strings.contains(home.0));
    }
    let mut in_code = snapshot.using(node.name(), ANY_USE)?.into_iter();
    Ok(!in_strings.is_empty()
        || in_code.any(|it| !are_akin(snapshot.file(FileId(it)).language, node.language())))
}

/// Whether some macro has `##` after a start of the name, or before an end of it, while the rest of
/// the name is a word in code.
fn may_be_pasted(node: &Node) -> Result<bool> {
    let (name, program) = (node.name().as_str(), node.snapshot.program());
    let starts_word = |at: usize| {
        let (before, after) = name.split_at(at);
        before.ends_with('_')
            || after.starts_with(|it: char| it == '_' || it.is_uppercase() || it.is_numeric())
    };
    let cuts: Vec<_> =
        name.char_indices().map(|(at, _)| at).filter(|&at| at > 0 && starts_word(at)).collect();
    let home = private_home(node);
    let is_word = |part: &str| {
        // The argument may be a keyword, which is no name.
        let files = node.snapshot.record_error(node.snapshot.using(part, Usage::CODE));
        let files = files.unwrap_or_default();
        part.starts_with(char::is_numeric)
            || home.map_or(!files.is_empty(), |home| files.contains(home.0))
    };
    let is_pasted = |part: &str, is_start: bool| {
        let files = program.mentioning(part);
        files
            .iter()
            .map(FileId)
            .filter(|&it| is_native(program.file(it).language))
            .take(MAX_PASTING_FILES)
            .any(|file| {
                let text = program.text(file);
                text.match_indices(part).any(|(at, _)| match is_start {
                    true => text[at + part.len()..].trim_start().starts_with("##"),
                    false => text[..at].trim_end().ends_with("##"),
                })
            })
    };
    // The argument is the middle of the name, and the macro has what is on either side of it.
    let bounds = || [0].into_iter().chain(cuts.iter().copied()).chain([name.len()]);
    for (start, end) in bounds().flat_map(|start| bounds().map(move |end| (start, end))) {
        if start < end && end - start < name.len() && is_word(&name[start..end]) {
            let (before, after) = (&name[..start], &name[end..]);
            let fits = |part: &str, is_start| {
                part.is_empty()
                    || is_pasted(part, is_start)
                    || is_word(part.trim_matches('_'))
                        && is_pasted("_", is_start)
                        && part.contains('_')
            };
            if fits(before, true) && fits(after, false) {
                return Ok(true);
            }
        }
    }
    node.snapshot.check().map(|()| false)
}
