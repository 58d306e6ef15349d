//! What the stores share in making, reading and merging postings. Documents are inverted in groups,
//! and inside a group each is known by its ordinal.

mod dictionary;
mod inverter;
pub mod merging;

pub use dictionary::{Dictionary, DictionaryWriter, decode_postings};
pub(crate) use inverter::Groups;
pub use inverter::{Inverter, MOST_DOCUMENTS, memory_share};

pub(crate) fn put_varint(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[inline]
pub(crate) fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let (value, length) = match **bytes {
        [byte @ 0..0x80, ..] => (byte.into(), 1),
        _ => integer_encoding::VarInt::decode_var(bytes)?,
    };
    *bytes = &bytes[length..];
    Some(value)
}
