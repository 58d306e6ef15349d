//! The character sets that a project's settings name for its files. None is ever guessed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};
use symtrail_api::{Error, Result};
use symtrail_facts::text;

use crate::PathGlobs;

pub struct Encodings {
    globs: PathGlobs,
    by_glob: BTreeMap<String, &'static Encoding>,
}

impl Encodings {
    /// `labels` maps globs to the labels of the WHATWG Encoding Standard.
    pub fn new(labels: &BTreeMap<String, String>) -> Result<Encodings> {
        let named = |(glob, label): (&String, &String)| {
            let encoding =
                Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                    let examples = "windows-1252, shift_jis, gbk, euc-kr, koi8-r or utf-16le";
                    Error::BadRequest(format!(
                        "{label:?} is not a character set such as {examples}"
                    ))
                })?;
            Ok((glob.clone(), encoding))
        };
        let by_glob = labels.iter().map(named).collect::<Result<_>>()?;
        Ok(Encodings { globs: PathGlobs::new(labels.keys())?, by_glob })
    }

    /// The character set of a file that has no byte-order mark.
    pub fn of(&self, path: &str) -> &'static Encoding {
        self.globs.fitting(path).map_or(UTF_8, |glob| self.by_glob[glob])
    }

    /// As [`text::decode`], in the file's character set.
    pub fn decode<'a>(&self, path: &str, bytes: &'a [u8]) -> Cow<'a, str> {
        match self.of(path) {
            encoding if encoding == UTF_8 => text::decode(bytes),
            encoding => encoding.decode(bytes).0.replace("\r\n", "\n").into(),
        }
    }

    /// Says what to set if a file was probably read in the wrong character set.
    pub fn advice(&self, path: &str, bytes: &[u8], decoded: &str) -> Option<String> {
        // Valid UTF-8 is not copied in decoding, so most files need no second look.
        let is_binary = text::is_binary(decoded);
        if is_binary || std::ptr::eq(decoded.as_bytes(), bytes) {
            return wide_text_advice(bytes).filter(|_| is_binary);
        }
        let (_, encoding, has_bad_bytes) = self.of(path).decode(bytes);
        has_bad_bytes.then(|| {
            let name = encoding.name();
            format!("bytes that are not {name} were replaced; name its character set with --encoding GLOB=LABEL")
        })
    }
}

/// Source code is mostly ASCII, so as UTF-16 or UTF-32 most of its units are one printable byte
/// and zeros.
fn wide_text_advice(bytes: &[u8]) -> Option<String> {
    const SAMPLE_BYTES: usize = 1024;
    const MIN_UNITS: usize = 4;
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let is_text = |width: usize, is_big_endian: bool| {
        let number = |unit: &[u8]| match is_big_endian {
            true => unit.iter().fold(0, |number, byte| number << 8 | u32::from(*byte)),
            false => unit.iter().rfold(0, |number, byte| number << 8 | u32::from(*byte)),
        };
        let units: Vec<u32> = sample.chunks_exact(width).map(number).collect();
        let ascii = units.iter().filter(|unit| matches!(unit, 9..=13 | 32..=126)).count();
        units.len() >= MIN_UNITS && ascii * 2 > units.len() && !units.contains(&0)
    };
    let remedy = if is_text(4, false) || is_text(4, true) {
        "UTF-32, which cannot be read; convert it to UTF-8"
    } else if is_text(2, false) {
        "UTF-16; read it with --encoding GLOB=utf-16le"
    } else if is_text(2, true) {
        "UTF-16; read it with --encoding GLOB=utf-16be"
    } else {
        return None;
    };
    Some(format!("it is taken for binary, but looks like {remedy}"))
}
