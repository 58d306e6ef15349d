//! Tokens, which are kept only as hashes, and secrets that are shared with another program.

use std::fmt;
use std::path::Path;

use aws_lc_rs::rand::{SecureRandom, SystemRandom};
use aws_lc_rs::{digest, hmac};
use serde::Deserialize;

/// SHA-256. A token is long and random, so a slow hash would add nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(Vec<u8>);

impl Digest {
    pub fn of(text: impl AsRef<[u8]>) -> Digest {
        Digest(digest::digest(&digest::SHA256, text.as_ref()).as_ref().to_vec())
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Digest, &'static str> {
        let bytes = hex::decode(text).ok().filter(|bytes| bytes.len() == digest::SHA256_OUTPUT_LEN);
        bytes.map(Digest).ok_or("it is 64 hexadecimal digits, as `symtrail token` prints them")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

pub fn new_token() -> std::io::Result<String> {
    let mut bytes = [0; 32];
    let failed = |_| std::io::Error::other("the system gives no random numbers");
    SystemRandom::new().fill(&mut bytes).map_err(failed)?;
    Ok(format!("symtrail_{}", hex::encode(bytes)))
}

/// A shared secret. It is kept only as an HMAC key, so it cannot be printed.
#[derive(Clone, Debug)]
pub struct Secret {
    key: hmac::Key,
    tag: hmac::Tag,
}

impl Secret {
    const MIN_LENGTH: usize = 16;

    pub(crate) fn read(path: &Path) -> Result<Secret, String> {
        let text = crate::read_text(path)?;
        let secret = text.trim().as_bytes();
        if secret.len() < Secret::MIN_LENGTH {
            return Err(format!(
                "{} needs at least {} characters",
                path.display(),
                Secret::MIN_LENGTH
            ));
        }
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        Ok(Secret { tag: hmac::sign(&key, secret), key })
    }

    /// It takes the same time however much of the guess is right.
    pub fn is(&self, guess: &[u8]) -> bool {
        hmac::verify(&self.key, guess, self.tag.as_ref()).is_ok()
    }

    /// Whether a signature, in hexadecimal, is the message's HMAC-SHA256.
    pub fn signs(&self, message: &[u8], signature: &[u8]) -> bool {
        hex::decode(signature).is_ok_and(|tag| hmac::verify(&self.key, message, &tag).is_ok())
    }
}

/// A token or a password that is sent to another service. Debug output does not show it.
#[derive(Clone)]
pub struct Credential(String);

impl Credential {
    pub(crate) fn read(path: &Path) -> Result<Credential, String> {
        let text = crate::read_text(path)?.trim().to_owned();
        match !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() || c == ' ') {
            true => Ok(Credential(text)),
            false => Err(format!("{} must hold the secret alone, on one line", path.display())),
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("***")
    }
}
