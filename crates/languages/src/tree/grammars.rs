//! Each language's grammar and query, compiled when the first file of that language is read.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use symtrail_facts::Language;
use tree_sitter::Query;

use super::marks::{Capture, Rules};

pub struct Grammar {
    pub language: tree_sitter::Language,
    pub query: Query,
    /// The meaning of each of the query's captures, and the rules that each pattern sets.
    pub captures: Vec<Capture>,
    pub rules: Vec<Rules>,
    /// Every word that the grammar spells out, reserved or not.
    pub words: FxHashSet<String>,
}

macro_rules! grammars {
    ($($language:ident => $grammar:expr, $($query:literal),+;)*) => {
        fn source(language: Language) -> Option<(tree_sitter::Language, &'static str)> {
            match language {
                $(Language::$language => Some((
                    $grammar.into(),
                    concat!($(include_str!(concat!("../../queries/", $query, ".scm"))),+),
                )),)*
                _ => None,
            }
        }
    };
}

grammars! {
    CSharp => tree_sitter_c_sharp::LANGUAGE, "csharp";
    Go => tree_sitter_go::LANGUAGE, "go";
    Java => tree_sitter_java::LANGUAGE, "java";
    JavaScript => tree_sitter_javascript::LANGUAGE, "javascript", "ecmascript", "jsx";
    Kotlin => tree_sitter_kotlin_ng::LANGUAGE, "kotlin";
    Lua => tree_sitter_lua::LANGUAGE, "lua";
    ObjectiveC => tree_sitter_objc::LANGUAGE, "objc";
    Perl => ts_parser_perl::LANGUAGE, "perl";
    Php => tree_sitter_php::LANGUAGE_PHP, "php";
    Python => tree_sitter_python::LANGUAGE, "python";
    Ruby => tree_sitter_ruby::LANGUAGE, "ruby";
    Rust => tree_sitter_rust::LANGUAGE, "rust";
    Scala => tree_sitter_scala::LANGUAGE, "scala";
    Shell => tree_sitter_bash::LANGUAGE, "sh";
    Swift => tree_sitter_swift::LANGUAGE, "swift";
    Tsx => tree_sitter_typescript::LANGUAGE_TSX, "typescript", "ecmascript", "jsx";
    TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "typescript", "ecmascript";
}

/// The tree-sitter grammar of a language, without the cost of compiling its query.
pub fn grammar(language: Language) -> Option<tree_sitter::Language> {
    source(language).map(|(grammar, _)| grammar)
}

impl Grammar {
    pub fn of(language: Language) -> Option<&'static Grammar> {
        // A component's script may be in either language, and TypeScript's grammar reads both.
        let is_component = matches!(language, Language::Vue | Language::Svelte);
        let language = if is_component { Language::TypeScript } else { language };
        const COUNT: usize = Language::ALL.len();
        static GRAMMARS: [OnceLock<Option<Grammar>>; COUNT] = [const { OnceLock::new() }; COUNT];
        let compile = || {
            let (grammar, query) = source(language)?;
            // The queries are part of the program, and a test compiles each of them.
            let broken = |error| panic!("the query for {} is wrong: {error}", language.name());
            Some(Grammar::compile(grammar, query).unwrap_or_else(broken))
        };
        GRAMMARS[language as usize].get_or_init(compile).as_ref()
    }

    fn compile(language: tree_sitter::Language, source: &str) -> Result<Grammar, String> {
        let query = Query::new(&language, source).map_err(|error| error.to_string())?;
        let capture = |name: &&str| Capture::named(name).ok_or_else(|| format!("unknown @{name}"));
        let captures = query.capture_names().iter().map(capture).collect::<Result<_, _>>()?;
        let rules = (0..query.pattern_count())
            .map(|pattern| Rules::set_by(query.property_settings(pattern)))
            .collect::<Result<_, _>>()?;
        let words = (0..language.node_kind_count() as u16)
            .filter(|&id| language.node_kind_is_visible(id) && !language.node_kind_is_named(id))
            .filter_map(|id| language.node_kind_for_id(id).map(str::to_owned))
            .collect();
        Ok(Grammar { language, query, captures, rules, words })
    }
}
