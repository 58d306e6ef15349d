//! Git LFS commits a small pointer in place of a file, and puts the file itself in the work tree.

use aws_lc_rs::digest::{SHA256, digest};

/// The specification keeps pointers below this size.
const MAX_POINTER_BYTES: usize = 1024;

/// Whether the committed bytes are an LFS pointer to exactly these contents.
pub fn is_pointer_to(committed: &[u8], contents: &[u8]) -> bool {
    let is_pointer = committed.len() < MAX_POINTER_BYTES
        && committed.starts_with(b"version https://git-lfs.github.com/spec/");
    is_pointer && {
        let wanted = format!("oid sha256:{}", hex::encode(digest(&SHA256, contents)));
        String::from_utf8_lossy(committed).lines().any(|line| line == wanted)
    }
}
