//! Recognises test functions, and names them as their runners do.

use symtrail_api::Result;
use symtrail_facts::text::Position;
use symtrail_facts::{Language, function_at};
use symtrail_snapshot::File;

use crate::Symbol;

/// How many lines before a function are searched for its annotations.
const MAX_ANNOTATION_LINES: usize = 500;

/// If the function whose name is at a position is a test, returns the name that selects it in
/// GoogleTest, Catch2, Boost.Test, pytest, Go, Cargo or JUnit.
pub fn test_name(
    file: &File,
    position: Position,
    symbol: Option<&Symbol>,
) -> Result<Option<String>> {
    let (path, language) = (file.path(), file.header.language);
    let base_name = path.rsplit('/').next().unwrap_or(path);
    let (name, qualified) = symbol.map_or(("", ""), |it| (&it.name, &it.resolution.symbol));
    let may_be_test = match language {
        Language::Python => {
            let is_collected = base_name.starts_with("test") || base_name.ends_with("_test.py");
            let selector = || format!("{path}::{}", qualified.replace('.', "::"));
            return Ok((is_collected && name.starts_with("test")).then(selector));
        }
        Language::Go => {
            let is_test = ["Test", "Fuzz", "Example", "Benchmark"].iter().any(|prefix| {
                name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
            });
            let is_run = is_test && base_name.ends_with("_test.go") && name != "TestMain";
            return Ok(is_run.then(|| name.to_owned()));
        }
        Language::C | Language::Cxx => {
            symbol.is_none() || matches!(name, "TestBody" | "test_method")
        }
        language => matches!(language, Language::Rust | Language::Java | Language::Kotlin),
    };
    if !may_be_test {
        return Ok(None);
    }
    let (text, functions) = (file.text()?, file.functions()?);
    let offset = text.line_index().offset(position).unwrap_or_default();
    let Some(function) = function_at(&functions, offset) else { return Ok(None) };
    let start = function.span.start.min(offset) as usize;
    let has =
        |names: &[&str]| annotations(&text, start, offset as usize).any(|it| names.contains(&it));
    Ok(match language {
        Language::Rust => {
            has(&["test", "rstest", "test_case"]).then(|| cargo_name(path, qualified))
        }
        Language::Java | Language::Kotlin => {
            let is_test = has(&["Test", "ParameterizedTest", "RepeatedTest", "TestFactory"]);
            let class = qualified.rsplit_once('.').filter(|_| is_test);
            class.map(|(class, method)| format!("{class}#{method}"))
        }
        _ => {
            let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
            macro_test(&text[start..]).or_else(|| macro_test(text[line_start..].trim_start()))
        }
    })
}

/// The last parts of the names of the attributes, annotations or decorators of a function, which
/// stand in its head or on the lines just before that.
pub fn annotations(text: &str, start: usize, name: usize) -> impl Iterator<Item = &str> {
    let mut first = text[..start].rfind('\n').map_or(0, |end| end + 1);
    // How many brackets are open at the start of a line, as they are inside a long annotation.
    let (mut line_start, mut open) = (first, 0_usize);
    for line in text[..first].split_inclusive('\n').rev().take(MAX_ANNOTATION_LINES) {
        line_start -= line.len();
        let line = line.trim();
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        if open == 0 && line.ends_with(['}', ';']) {
            break;
        }
        let count = |brackets: [char; 2]| line.matches(brackets).count();
        open = (open + count([')', ']'])).saturating_sub(count(['(', '[']));
        match line.starts_with("#[") || line.starts_with('@') {
            true if open == 0 || line.ends_with(']') => (first, open) = (line_start, 0),
            false if open == 0 => break,
            _ => {}
        }
    }
    let lines = text[first..name].lines().map(str::trim_start);
    let code = lines.filter(|line| !line.starts_with(['/', '*']));
    code.flat_map(|line| line.split('@').skip(1).chain(line.split("#[").skip(1))).filter_map(
        |rest| {
            let is_path = |it: char| it.is_alphanumeric() || matches!(it, '_' | ':' | '.');
            rest.split(|it| !is_path(it)).next()?.rsplit([':', '.']).next()
        },
    )
}

/// The path of a Rust test within its crate.
fn cargo_name(path: &str, qualified: &str) -> String {
    let mut modules: Vec<&str> = path.trim_end_matches(".rs").split('/').collect();
    let root = modules.iter().rposition(|it| *it == "src");
    // Each file or directory in `tests` and in `src/bin` is a crate of its own.
    let skipped = match root {
        Some(root) if modules.get(root + 1) == Some(&"bin") => root + 3,
        Some(root) => root + 1,
        None => modules.iter().position(|it| *it == "tests").map_or(modules.len(), |it| it + 2),
    };
    modules.drain(..skipped.min(modules.len()));
    modules.pop_if(|last| matches!(*last, "mod" | "lib" | "main"));
    modules.push(qualified);
    modules.join("::")
}

/// The name of the test that a text starts to define with a macro.
fn macro_test(text: &str) -> Option<String> {
    let (name, rest) = text.split_once('(')?;
    if matches!(name.trim(), "TEST_CASE" | "SCENARIO") {
        return Some(rest.split('"').nth(1)?.to_owned());
    }
    let mut arguments = rest.split_once(')')?.0.split(',').map(str::trim);
    let (first, second) = (arguments.next()?, arguments.next());
    Some(match name.trim() {
        "TEST" | "TEST_F" | "GTEST_TEST" => format!("{first}.{}", second?),
        // The instances of a parameterised test have a prefix and a number of their own.
        "TEST_P" => format!("*{first}.{}/*", second?),
        "TYPED_TEST" | "TYPED_TEST_P" => format!("*{first}/*.{}", second?),
        "BOOST_AUTO_TEST_CASE" | "BOOST_FIXTURE_TEST_CASE" => first.to_owned(),
        _ => return None,
    })
}
