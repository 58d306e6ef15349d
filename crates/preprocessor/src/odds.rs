//! How likely a preprocessor condition is to hold.
//!
//! Invariant: the odds are exactly 0 or 1 only where the site's settings or constants settle them.

use symtrail_facts::{Conventions, Preferences};

use crate::evaluator::{self, Operand, Value, number};

/// What compilers define for the usual platform.
const USUAL: &str = "__GNUC__ __STDC__ __STDC_VERSION__ __linux__ __linux __unix__ __unix __ELF__ \
    __x86_64__ __LP64__ _LP64 __SIZEOF_INT128__ __has_include __has_attribute __has_builtin \
    __cplusplus";
/// The versions that compilers of today report by default.
const USUAL_VERSIONS: [(&str, i64); 3] =
    [("__cplusplus", 201_703), ("__STDC_VERSION__", 201_710), ("__GNUC__", 12)];
/// Words in the names of options that builds turn on more often than not.
const OPTION_WORDS: [&str; 7] = ["CONFIG", "HAVE", "HAS", "ENABLE", "USE", "WITH", "UNIX"];
/// Words in the names of options that most builds leave off.
const RARE_WORDS: &str =
    "DEBUG TEST TESTING EXPENSIVE NO DISABLE BIG BE 32 32BIT X32 WIN32 ASAN MSAN TSAN UBSAN";

/// `defined` gives the odds of a macro for which the tree has evidence.
pub fn odds(
    condition: &str,
    preferences: &Preferences,
    defined: &mut dyn FnMut(&str) -> Option<f32>,
) -> f32 {
    if condition.is_empty() {
        return 1.0;
    }
    let with_any_version = odds_given(condition, preferences, &[], defined);
    if !USUAL_VERSIONS.iter().any(|(name, _)| condition.contains(name)) {
        return with_any_version;
    }
    let with_usual_versions = odds_given(condition, preferences, &USUAL_VERSIONS, defined);
    with_usual_versions + (with_any_version - with_usual_versions) / 4.0
}

/// `versions` holds values that are taken for granted, unless the site sets them.
fn odds_given(
    condition: &str,
    preferences: &Preferences,
    versions: &[(&str, i64)],
    defined: &mut dyn FnMut(&str) -> Option<f32>,
) -> f32 {
    let mut guess = |name: &str| {
        Value::odds(defined(name).unwrap_or_else(|| {
            let odds = by_name(name, &preferences.conventions);
            // A site that lists its options has most likely not set the others.
            if preferences.defines.is_empty() || odds > 0.9 { odds } else { odds / 2.0 }
        }))
    };
    let is_set = |name: &str| setting(preferences, name).is_some();
    let value = evaluator::evaluate(condition, &mut |operand| match operand {
        Operand::Name(name) => match setting(preferences, name) {
            Some(value) => number(value).map_or(Value::UNKNOWN, Value::number),
            None => {
                let guessed = guess(name);
                let version = versions.iter().find(|it| it.0 == name && guessed.odds > 0.5);
                version.map_or(guessed, |&(_, version)| Value::number(version))
            }
        },
        // A test such as `IS_ENABLED(option)` is taken to ask whether the option is set.
        Operand::Defined(name) | Operand::Call { argument: name, has_one_word: true, .. }
            if is_set(name) =>
        {
            Value::number(1)
        }
        Operand::Call { name, .. } if name.starts_with("__has_") => Value::odds(0.7),
        Operand::Defined(name) | Operand::Call { argument: name, .. } => guess(name),
    });
    value.odds
}

/// The odds of two things together. Rounding never turns a long product of guesses into a certainty.
pub fn both(first: f32, second: f32) -> f32 {
    if first == 0.0 || second == 0.0 { 0.0 } else { (first * second).max(1e-6) }
}

fn setting<'a>(preferences: &'a Preferences, name: &str) -> Option<&'a str> {
    preferences.defines.iter().rev().find_map(|define| {
        let (defined, value) = define.split_once('=').unwrap_or((define, "1"));
        (defined == name).then_some(value)
    })
}

/// Whether a macro's name is that of a build option, such as `HAVE_MMAP`.
pub fn is_option(name: &str) -> bool {
    name.split('_').any(|word| OPTION_WORDS.contains(&word))
}

/// The odds that a macro is defined, judged by its name alone.
fn by_name(name: &str, conventions: &Conventions) -> f32 {
    let has = |wanted: &str| name.split('_').any(|word| word == wanted);
    let mut usual = USUAL.split(' ').chain(conventions.usual_macros.iter().map(String::as_str));
    let mut rare = RARE_WORDS.split(' ').chain(conventions.rare_options.iter().map(String::as_str));
    match () {
        _ if usual.any(|usual| usual == name) => 0.95,
        _ if rare.any(has) => 0.2,
        _ if has("LITTLE") || has("64") || has("64BIT") => 0.8,
        _ if is_option(name) => 0.6,
        _ => 0.2,
    }
}
