//! What the stores share in making, reading and merging postings. Documents are inverted in groups,
//! and inside a group each is known by its ordinal.

mod dictionary;
mod inverter;
pub mod merging;

pub use dictionary::{Dictionary, DictionaryWriter, decode_postings};
pub(crate) use inverter::Groups;
pub use inverter::{Inverter, MAX_DOCUMENTS, memory_share};
