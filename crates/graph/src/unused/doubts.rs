//! The ways in which a definition that no code names can still be used.

use symtrail_api::Result;
use symtrail_facts::{
    Declaration, Declared, FileId, Flags, Kind, Language, Program, Relation, Role,
};
use symtrail_resolve_cxx::is_source;
use symtrail_semantics::Opened;

use super::mentions::{
    has_stand_in, is_named_where_visible, is_spelled_elsewhere, may_be_pasted, may_be_sought,
};
use crate::graph::CallGraph;
use crate::guesses::private_home;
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
        } else if language == Language::Rust && is_in_macro_call(opened, start)? {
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

fn is_in_interface(opened: &Opened, definition: &Declaration) -> bool {
    let mut all = opened.analysis.declarations.iter();
    all.any(|it| it.kind == Kind::Interface && it.span.contains(definition.span.start))
}

/// Whether a bracket that follows a `!` is open at an offset.
fn is_in_macro_call(opened: &Opened, offset: usize) -> Result<bool> {
    let (text, marks) = (&opened.text[..offset], opened.file.marks()?);
    let mut open = Vec::new();
    for (at, bracket) in text.match_indices(['(', '[', '{', ')', ']', '}']) {
        match bracket {
            _ if marks.class_at(at as u32).is_some() => {}
            "(" | "[" | "{" => open.push(text[..at].trim_end().ends_with('!')),
            _ => drop(open.pop()),
        }
    }
    Ok(open.contains(&true))
}

/// Whether any object with a method of this name would serve a call, whatever its class.
fn is_found_by_name(language: Language, definition: &Declaration) -> bool {
    (language == Language::Python || language.is_ecmascript()) && definition.kind == Kind::Method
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
