//! Naming rules: data that says which other spellings a definition answers to.
//!
//! Invariant: no code here knows a code base. What LLVM or Linux calls a thing is in a rule file.
//! The exception is `vectors`, which has the naming schemes of Arm's and RISC-V's vector intrinsics.
//! Only the `values` of a rule are used while indexing; all the rest is applied when asked.

mod file;
mod naming;
mod pattern;
mod values;
mod vectors;

use std::sync::{Arc, LazyLock};

pub use file::{Form, Rule, RuleError, Stage};
pub use naming::{Concept, Meaning, Naming, Spelling, Written};
pub use values::{Record, is_value};

use file::RuleSet;
use symtrail_facts::Conventions;

const SHIPPED: [(&str, &str); 2] = [
    ("llvm.toml", include_str!("../shipped/llvm.toml")),
    ("linux.toml", include_str!("../shipped/linux.toml")),
];

/// The rule files of a site. The default holds those that ship with symtrail.
#[derive(Clone, Debug)]
pub struct Rules {
    sets: Vec<Arc<RuleSet>>,
}

impl Default for Rules {
    fn default() -> Rules {
        static RULES: LazyLock<Rules> = LazyLock::new(|| {
            let mut rules = Rules { sets: Vec::new() };
            for (path, text) in SHIPPED {
                rules.add(path, text).expect("the shipped rules are tested");
            }
            rules
        });
        RULES.clone()
    }
}

impl Rules {
    /// Adds a rule file, which replaces an earlier one of the same `name`. Errors cite `path`.
    pub fn add(&mut self, path: &str, text: &str) -> Result<(), RuleError> {
        let set = RuleSet::parse(path, text)?;
        self.sets.retain(|earlier| earlier.name != set.name);
        self.sets.push(Arc::new(set));
        Ok(())
    }

    /// What all the files say of builds. Unlike their rules, this holds in every tree.
    pub fn conventions(&self) -> Conventions {
        let joined = |list: fn(&Conventions) -> &Vec<String>| {
            self.sets.iter().flat_map(|set| list(&set.build)).cloned().collect()
        };
        Conventions {
            usual_macros: joined(|it| &it.usual_macros),
            forced_includes: joined(|it| &it.forced_includes),
            rare_options: joined(|it| &it.rare_options),
            auxiliary_directories: joined(|it| &it.auxiliary_directories),
            rare_file_suffixes: joined(|it| &it.rare_file_suffixes),
            fallback_directory_suffixes: joined(|it| &it.fallback_directory_suffixes),
        }
    }

    fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.sets.iter().flat_map(|set| &set.rules)
    }
}
