//! The text by which a compressed file or an archive is searched.
//!
//! Invariant: the result depends on the path and the bytes only, and nothing is written to disk.

use std::io::{self, Cursor, Read};

use symtrail_facts::{Language, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unpacked {
    /// The decoded text of a compressed file, or an archive's member names, one a line.
    pub text: String,
    /// The language of the file inside, or the archive's own type.
    pub language: Language,
}

#[derive(Debug, thiserror::Error)]
pub enum UnpackError {
    #[error("it unpacks to more than {limit} bytes, so its content is not searched")]
    TooLarge { limit: u64 },
    #[error("it is not a sound {format} file ({source}), so its content is not searched")]
    Damaged { format: &'static str, source: io::Error },
}

/// None if the file is not packed, or holds neither text nor an archive. At most `limit` bytes
/// are unpacked, and what an archive holds is never opened.
pub fn unpack(path: &str, bytes: &[u8], limit: u64) -> Result<Option<Unpacked>, UnpackError> {
    let language = Language::detect_binary(path, bytes);
    let damaged = |source| UnpackError::Damaged { format: language.name(), source };
    let reader: Box<dyn Read> = match language {
        Language::Gzip => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        Language::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(bytes)),
        _ => return list(language, bytes),
    };
    let mut inner = Vec::new();
    reader.take(limit.saturating_add(1)).read_to_end(&mut inner).map_err(damaged)?;
    if inner.len() as u64 > limit {
        return Err(UnpackError::TooLarge { limit });
    }
    let is_suffix =
        |it: &str| ["gz", "bz", "bz2"].iter().any(|known| it.eq_ignore_ascii_case(known));
    let inner_path = path.rsplit_once('.').filter(|(_, it)| is_suffix(it)).map_or(path, |it| it.0);
    if let Some(members) = list(Language::detect_binary(inner_path, &inner), &inner)? {
        return Ok(Some(members));
    }
    let text = text::decode(&inner);
    let language = Language::detect(inner_path, &text);
    Ok((!text::is_binary(&text)).then(|| Unpacked { text: text.into_owned(), language }))
}

fn list(language: Language, bytes: &[u8]) -> Result<Option<Unpacked>, UnpackError> {
    let text = match language {
        Language::Zip | Language::Jar => zip_members(bytes),
        Language::Tar => tar_members(bytes),
        _ => return Ok(None),
    };
    let text = text.map_err(|source| UnpackError::Damaged { format: language.name(), source })?;
    Ok(Some(Unpacked { text, language }))
}

fn zip_members(bytes: &[u8]) -> io::Result<String> {
    Ok(zip::ZipArchive::new(Cursor::new(bytes))?.file_names_raw().map(line).collect())
}

fn tar_members(bytes: &[u8]) -> io::Result<String> {
    let mut archive = tar::Archive::new(Cursor::new(bytes));
    archive.entries_with_seek()?.map(|entry| Ok(line(&entry?.path_bytes()))).collect()
}

fn line(name: &[u8]) -> String {
    String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}") + "\n"
}
