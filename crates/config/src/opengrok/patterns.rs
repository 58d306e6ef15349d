//! Translates OpenGrok's patterns for files into globs.

use std::path::Path;

use symtrail_facts::Language;

/// The globs that fit, in the project at `root`, what an `-i` or `-I` pattern does.
///
/// Such a pattern knows `*`, which crosses slashes, and `?`. With a slash it is matched against the
/// absolute path, or against its end if it has no wildcard.
pub fn globs(pattern: &str, root: Option<&Path>) -> Vec<String> {
    let pattern = ["f:", "d:"].iter().find_map(|it| pattern.strip_prefix(it)).unwrap_or(pattern);
    let pattern = pattern.trim_end_matches('/');
    if !pattern.contains('/') {
        return Vec::from_iter((!pattern.is_empty()).then(|| escape(pattern)));
    }
    let is_anchored = pattern.starts_with('/') && pattern.contains(['*', '?']);
    let names: Vec<&str> = pattern.split('/').filter(|name| !name.is_empty()).collect();
    let names = names.strip_prefix(&["*"]).filter(|_| !is_anchored).unwrap_or(&names);
    let above: Vec<_> =
        root.iter().flat_map(|it| it.iter().skip(1)).filter_map(|it| it.to_str()).collect();
    let mut globs = Vec::new();
    // The pattern may start above the project's root.
    for length in (1..=above.len()).filter(|length| !is_anchored || *length == above.len()) {
        let (start, rest) = names.split_at(length.min(names.len()));
        let fits = |(name, real): (&&str, &&str)| name == real || *name == "*";
        if !rest.is_empty() && start.iter().zip(&above[above.len() - length..]).all(fits) {
            globs.push(format!("/{}", joined(rest)));
        }
    }
    if !is_anchored && !names.is_empty() {
        globs.push(format!("**/{}", joined(names)));
    }
    globs
}

fn joined(names: &[&str]) -> String {
    let name = |name: &&str| match name.strip_prefix('*') {
        Some("") => "**".to_owned(),
        Some(_) => format!("**/{}", escape(name)),
        None => escape(name),
    };
    itertools::join(names.iter().map(name), "/")
}

fn escape(name: &str) -> String {
    let one = |c: char| if "[]{}\\".contains(c) { format!("[{c}]") } else { c.to_string() };
    name.chars().map(one).collect()
}

/// What `-A .ext:NAME` or `-A prefix.:NAME` says, as a glob and the name of a language.
pub fn language(mapping: &str) -> Result<(String, String), String> {
    let unusable = || format!("{mapping:?} is neither .EXTENSION:ANALYZER nor PREFIX.:ANALYZER");
    let (files, analyser) = mapping.rsplit_once(':').ok_or_else(unusable)?;
    // OpenGrok ignores the letter case of both.
    let any_case = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => escape(&c.to_string()),
    };
    let glob: String = files.chars().map(any_case).collect();
    let glob = match (files.starts_with('.'), files.ends_with('.')) {
        (true, _) => format!("*{glob}"),
        (_, true) => format!("{glob}*"),
        _ => return Err(unusable()),
    };
    let name = analyser.rsplit('.').next().unwrap_or(analyser);
    let name = name.trim_end_matches("Factory").trim_end_matches("Analyzer");
    let of_type =
        || Language::ALL.iter().copied().find(|it| it.type_name().eq_ignore_ascii_case(name));
    let language =
        Language::from_name(name).or_else(of_type).or((name == "-").then_some(Language::Plain));
    let language =
        language.ok_or_else(|| format!("no language here is like the analyzer {analyser}"))?;
    Ok((glob, language.name().to_owned()))
}
