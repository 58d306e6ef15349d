//! The options of one build, from `--define`s and from a Kconfig `.config` file.

use rustc_hash::FxHashMap;
use symtrail_preprocessor::conditions::{Operand, evaluate_operands, number};

/// Kconfig's entry `A` is `CONFIG_A` to Make and to C.
pub(crate) const PREFIX: &str = "CONFIG_";

#[derive(Clone, Debug, Default)]
pub struct Configuration {
    values: FxHashMap<String, String>,
    /// Whether every Kconfig option that is not listed is off.
    is_complete: bool,
}

impl Configuration {
    /// A `.config` file replaces the options among the project's defines, and the given defines
    /// override both. The error names the first line that no `.config` file can have.
    pub fn new(
        of_project: &[String],
        dot_config: Option<&str>,
        given: &[String],
    ) -> Result<Configuration, String> {
        let mut values = FxHashMap::default();
        let lines = dot_config.unwrap_or_default().lines().flat_map(|it| it.split('\r'));
        for (line, number) in lines.map(str::trim).zip(1..) {
            // The third line names the architecture: `# Linux/x86 6.1.0 Kernel Configuration`.
            if let Some(title) =
                line.strip_prefix('#').and_then(|it| it.strip_suffix(" Configuration"))
            {
                let architecture =
                    title.split_whitespace().next().and_then(|it| it.split_once('/'));
                values.extend(architecture.map(|(_, it)| ("ARCH".to_owned(), it.to_owned())));
            } else if !line.is_empty() && !line.starts_with('#') {
                let is_name =
                    |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
                let setting = line.split_once('=').filter(|(name, _)| is_name(name));
                let (name, value) = setting.ok_or(format!(
                    "line {number} of the configuration is neither NAME=VALUE nor a comment"
                ))?;
                values.insert(name.to_owned(), value.trim_matches('"').to_owned());
            }
        }
        let kept = of_project.iter().filter(|it| dot_config.is_none() || !it.starts_with(PREFIX));
        for define in kept.chain(given) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            // C spells an option that is on as 1.
            let value = if name.starts_with(PREFIX) && value == "1" { "y" } else { value };
            values.insert(name.to_owned(), value.to_owned());
        }
        Ok(Configuration { values, is_complete: dot_config.is_some() })
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && !self.is_complete
    }

    /// The text of a variable. An option that is off has an empty one.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        let is_option = name.starts_with(PREFIX);
        match self.values.get(name).map(String::as_str) {
            Some("n") if is_option => Some(""),
            None if is_option && self.is_complete => Some(""),
            value => value,
        }
    }

    pub(crate) fn is_on(&self, name: &str) -> Option<bool> {
        self.value(name).map(|value| !value.is_empty())
    }

    /// Evaluates the condition of an `#if`. An option that is built as a module defines
    /// `NAME_MODULE` in place of `NAME`.
    pub fn holds_in_c(&self, condition: &str) -> Option<bool> {
        let is = |name: &str, wanted: &str| self.value(name).map(|it| i64::from(it == wanted));
        let is_defined = |name: &str| match name
            .strip_suffix("_MODULE")
            .filter(|it| self.value(it) == Some("m"))
        {
            Some(_) => Some(1),
            None => self.value(name).map(|it| i64::from(!matches!(it, "" | "m"))),
        };
        evaluate_operands(condition, &|operand| match operand {
            Operand::Defined(name) => is_defined(name),
            Operand::Name(name) => self.value(name).and_then(number).or_else(|| is_defined(name)),
            Operand::Call { name, argument, has_one_word: true } => match name {
                "IS_ENABLED" => self.is_on(argument).map(i64::from),
                "IS_BUILTIN" => is(argument, "y"),
                "IS_MODULE" => is(argument, "m"),
                // A module's code can be reached only from another module.
                "IS_REACHABLE" => is(argument, "y").filter(|_| self.value(argument) != Some("m")),
                _ => None,
            },
            Operand::Call { .. } => None,
        })
    }
}
