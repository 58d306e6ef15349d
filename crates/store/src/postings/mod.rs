//! What the stores share in making, reading and merging postings. Documents are inverted in groups,
//! and inside a group each is known by its ordinal.

mod dictionary;
mod inverter;
pub mod merging;

pub(crate) use dictionary::take_term;
pub use dictionary::{Dictionary, DictionaryWriter, decode_postings};
pub use inverter::{Inverter, MAX_DOCUMENTS, memory_share};

/// A writer reserves few ids at first, as most updates are small, and then four times as many each time.
pub const MIN_RESERVED_IDS: u32 = 16;
pub const MAX_RESERVED_IDS: u32 = 4096;
