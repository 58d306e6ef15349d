//! What `GET /api/v1/configuration` answers, and how `index -R` reads that answer back.
//!
//! OpenGrok's tools fetch the server's configuration and hand it to the indexer unread. Ours cannot
//! be said in OpenGrok's terms, so the XML has two more properties, which name the index and the
//! configuration file.

use std::path::{Path, PathBuf};

use super::beans::Bean;
use crate::Config;

const CLASS: &str = "org.opengrok.indexer.configuration.Configuration";
pub(super) const INDEX: &str = "symtrailIndex";
const FILE: &str = "symtrailConfiguration";

/// Where a server of ours keeps its index and its configuration.
pub struct Exported {
    pub index: String,
    pub file: Option<PathBuf>,
}

pub fn export(config: &Config, index: &str) -> String {
    let shown = |path: &Path| Some(std::path::absolute(path).ok()?.display().to_string());
    let index =
        if index.contains("://") { Some(index.to_owned()) } else { shown(Path::new(index)) };
    let texts = [
        ("dataRoot", index.clone()),
        ("sourceRoot", config.source_root.as_deref().and_then(shown)),
        (FILE, config.path.as_deref().and_then(shown)),
        (INDEX, index),
    ];
    let properties = texts.into_iter().filter_map(|(name, text)| {
        let text = text?.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        Some(format!("  <void property=\"{name}\"><string>{text}</string></void>\n"))
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<java class=\"java.beans.XMLDecoder\">\n \
         <object class=\"{CLASS}\">\n  \
         <void property=\"projectsEnabled\"><boolean>true</boolean></void>\n{} </object>\n</java>\n",
        String::from_iter(properties)
    )
}

/// Returns `None` unless the file was written by [`export`].
pub fn read_exported(path: &Path) -> Option<Exported> {
    let xml = crate::read_text(path).ok()?;
    let document = roxmltree::Document::parse(xml.trim_start()).ok()?;
    let root = Bean::of(document.root_element().first_element_child()?);
    Some(Exported { index: root.text_of(INDEX)?.into(), file: root.text_of(FILE).map(Into::into) })
}
