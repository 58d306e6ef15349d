//! Questions that help to read code as its compiler and its build see it: what a macro's use
//! becomes, what must be set for something to be built, and where the frames of a backtrace lie.

mod conditions;
mod expand;
mod frames;

pub use conditions::{BuildSystem, Condition, Conditions};
pub use expand::{ChosenMacro, Expand, Expansion, ExpansionStep};
pub use frames::{FrameSource, Frames, is_backtrace};

/// Offers this crate's questions to a front that serves them all alike.
pub fn each_question(service: &mut impl symtrail_snapshot::Service) {
    service.offer::<Expand>();
    service.offer::<Conditions>();
    service.offer::<Frames>();
}
