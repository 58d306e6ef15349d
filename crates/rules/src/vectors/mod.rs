//! The names of vector intrinsics. One record stands for an operation on many types, and each type
//! gives it another name, by a scheme that the architecture's specification lays down.

mod arm;
mod riscv;

use serde::Deserialize;
use symtrail_facts::Name;

use crate::Record;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scheme {
    /// `vaddq_s32`, as a program writes it.
    Neon,
    /// `vaddvq_s32` or `vld1q_v`, as the compiler's builtin behind it is called.
    NeonBuiltin,
    /// `svadd_s32_m`, and the overloaded `svadd_m`.
    Sve,
    /// `vadd_vv_i32m1`, and the overloaded `vadd`.
    Rvv,
}

impl Scheme {
    /// The names that a record gives to the operation which it calls `name`.
    pub fn names(self, name: &str, record: &mut dyn Record) -> Vec<Name> {
        let names = match self {
            Scheme::Neon => arm::neon(name, record, false),
            Scheme::NeonBuiltin => arm::neon(name, record, true),
            Scheme::Sve => arm::sve(name, record),
            Scheme::Rvv => riscv::names(name, record),
        };
        names.into_iter().map(Name::from).collect()
    }
}

fn field(record: &mut dyn Record, name: &str) -> Name {
    record.strings(name).pop().unwrap_or_default()
}
