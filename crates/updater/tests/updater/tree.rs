//! A directory, and what an index says of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use symtrail_engine::Engine;
use symtrail_engine::index::Source;
use symtrail_store::embedded::EmbeddedStore;
use tempfile::TempDir;

pub struct Tree(TempDir);

impl Tree {
    pub fn with(files: &[(&str, &str)]) -> Tree {
        let tree = Tree(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    /// Beside the tree, which is `shop`.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.beside("shop").join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    pub fn source(&self) -> Source {
        Source::expected("shop", self.beside("shop").to_str().unwrap(), Default::default())
    }

    pub fn engine(&self, index: &str) -> Arc<Engine> {
        Arc::new(Engine::new(Arc::new(EmbeddedStore::new(self.beside(index)))))
    }

    pub fn git(&self, directory: &str, arguments: &str) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"]);
        let output = git.args(arguments.split(' ')).current_dir(self.path(directory)).output();
        assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
    }
}

/// The text of each indexed file.
pub fn contents(engine: &Engine) -> BTreeMap<String, String> {
    let view =
        engine.view_even_if_missing(&<_>::default(), <_>::default(), <_>::default()).unwrap();
    let files = view.snapshots().iter().flat_map(|it| it.sorted(it.files()).unwrap());
    files
        .map(|it| (it.path().to_owned(), String::from_utf8(it.bytes().unwrap()).unwrap()))
        .collect()
}
