//! SCIP, read and written one document at a time, since an index can be larger than memory.

mod locate;
mod read;
mod symbol;
mod write;

pub use locate::Located;
pub use read::{Document, Error, Reader};
pub use symbol::{Described, describe, global_symbol, is_local};
pub use write::{Mark, Writer};

/// The fields of the outermost message.
const METADATA: u32 = 1;
const DOCUMENTS: u32 = 2;
