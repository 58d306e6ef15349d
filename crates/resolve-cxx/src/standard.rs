//! A model of the standard library, so that types carry through it with no system headers.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use symtrail_facts::{Declaration, Depth, FileId, Language, Name};

/// Stands for the model where a file is wanted. No answer ever points into it.
pub const FILE: FileId = FileId(u32::MAX);

#[derive(Default)]
struct Model {
    outline: Vec<Arc<Declaration>>,
    by_name: FxHashMap<Name, Vec<Arc<Declaration>>>,
}

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let analysis = symtrail_cxx::analyse(include_str!("standard.txt"), Language::Cxx, Depth::Index);
    let mut model = Model::default();
    for declaration in analysis.declarations.into_iter().map(Arc::new) {
        model.by_name.entry(declaration.name.clone()).or_default().push(declaration.clone());
        model.outline.push(declaration);
    }
    model
});

pub fn declarations(name: &str) -> Vec<Arc<Declaration>> {
    MODEL.by_name.get(name).cloned().unwrap_or_default()
}

pub fn outline() -> Vec<Arc<Declaration>> {
    MODEL.outline.clone()
}
