//! The texts that the editor has open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use symtrail_facts::text::decode;

/// By real path. A clone is cheap, and is what one request sees.
pub type Buffers = BTreeMap<PathBuf, Buffer>;

#[derive(Clone)]
pub struct Buffer {
    /// As the editor spells it.
    pub uri: String,
    pub text: Arc<str>,
    /// It stays so after a save, which a server's index never sees.
    pub has_differed_from_disk: bool,
}

impl Buffer {
    pub fn opened(uri: String, path: &std::path::Path, text: &str) -> Buffer {
        let buffer = Buffer::changed(uri, text);
        let on_disk = path.is_file().then(|| std::fs::read(path).ok()).flatten();
        let is_same = on_disk.is_some_and(|bytes| decode(&bytes) == *buffer.text);
        Buffer { has_differed_from_disk: !is_same, ..buffer }
    }

    pub fn changed(uri: String, text: &str) -> Buffer {
        // In this protocol a lone CR ends a line too.
        let text = decode(text.as_bytes()).replace('\r', "\n").into();
        Buffer { uri, text, has_differed_from_disk: true }
    }
}
