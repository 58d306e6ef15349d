//! The files of Python's modules.

use symtrail_facts::{FileId, Name, split_project};

use crate::lookup::Lookup;
use crate::paths::{
    base_name, can_see, directory, distance, is_same_project, is_within, join, root_of,
};

const ENDINGS: [&str; 4] = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];

impl Lookup<'_> {
    fn python_file_at(&self, stem: &str) -> Option<FileId> {
        ENDINGS.iter().find_map(|end| self.file_at(&join("", &format!("{stem}{end}"))))
    }

    /// A module of the package whose `__init__.py` a file is.
    pub fn python_submodule(&self, package: FileId, name: &str) -> Option<FileId> {
        let path = self.path(package);
        base_name(&path)
            .starts_with("__init__.")
            .then(|| self.python_file_at(&join(directory(&path), name)))?
    }

    /// The file of a dotted name, and whether no other could be meant.
    pub fn python_file(&self, from: FileId, dotted: &str) -> Option<(FileId, bool)> {
        let from = self.path(from);
        let name = dotted.trim_start_matches('.');
        let stem = name.replace('.', "/");
        if let Some(levels) = (dotted.len() - name.len()).checked_sub(1) {
            return Some((
                self.python_file_at(&join(directory(&from), &("../".repeat(levels) + &stem)))?,
                true,
            ));
        }
        let mut found = Vec::new();
        for (rank, end) in ENDINGS.iter().map(|end| format!("{stem}{end}")).enumerate() {
            for &file in self.program.files_named(base_name(&end)).iter() {
                let path = self.path(file);
                let Some(root) = root_of(&path, &end).filter(|_| can_see(&from, &path)) else {
                    continue;
                };
                let (is_own, is_around) = (is_same_project(&from, &path), is_within(&from, root));
                // Another project offers only what lies at its top, or in a directory of sources.
                let is_offered =
                    matches!(base_name(split_project(root).1), "" | "src" | "lib" | "python")
                        || rank % 2 == 0
                        || name.contains('.');
                // The modules of a package are not found by their last name alone.
                let is_root = split_project(root).1.is_empty()
                    || self.file_at(&join(root, "__init__.py")).is_none();
                if is_root
                    && (is_own || is_offered)
                    && (path != from || name.contains('.') || rank % 2 == 0)
                {
                    let is_near = is_own && (is_around || base_name(root) == "src");
                    let place = (
                        !is_near,
                        self.project_rank(&from, &path),
                        distance(&from, &format!("{root}/")),
                        rank,
                    );
                    found.push((place, Name::from(root), file));
                }
            }
        }
        let ((is_elsewhere, ..), root, file) = found.iter().min_by_key(|(rank, ..)| rank)?;
        Some((*file, !is_elsewhere || found.iter().all(|(_, other, _)| other == root)))
    }
}
