//! What is known of a file without unpacking it.

use serde::{Deserialize, Serialize};
use symtrail_facts::{Language, Name, Provenance};

/// Stored with postcard, so its fields are fixed for the life of the index format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// Relative to the project's root, with `/`. A derived record has its subject's.
    pub path: Name,
    #[serde(with = "by_position")]
    pub language: Language,
    pub category: FileCategory,
    /// Binary files have no text, unless they unpack to some.
    pub has_text: bool,
    /// Whether the text is other than the bytes: decoded, with other line ends, or unpacked.
    pub is_converted: bool,
    /// Whether macros or generators may make further names here.
    pub generates: bool,
    pub size: u64,
    pub lines: u32,
    /// When it was written, in seconds since 1970, as seen when these contents were first indexed.
    /// That may have been in another project, so a snapshot gives the header with its own time.
    pub modified: i64,
    /// The start of the BLAKE3 hash of the bytes.
    pub hash: [u8; 16],
    pub derived: Option<Provenance>,
    /// Why the analysis is incomplete, if it is.
    pub note: Option<String>,
}

/// How much a file matters to a reader of the tree. Earlier ones rank higher.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileCategory {
    #[default]
    Primary,
    Generated,
    Vendored,
    Test,
}

impl Header {
    pub fn encode(&self) -> Vec<u8> {
        symtrail_store::packing::serialise(self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Header> {
        postcard::from_bytes(bytes).ok()
    }

    /// The path of an encoded header, at less cost than all of it.
    pub fn path_of(bytes: &[u8]) -> Option<&str> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn base_name(&self) -> &str {
        crate::keys::base_name(&self.path)
    }
}

mod by_position {
    use serde::{Deserialize, Deserializer, Serializer};
    use symtrail_facts::Language;

    pub fn serialize<S: Serializer>(language: &Language, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u8(*language as u8)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Language, D::Error> {
        let known = Language::ALL.get(usize::from(u8::deserialize(from)?));
        Ok(known.copied().unwrap_or(Language::Plain))
    }
}
