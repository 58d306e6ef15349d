//! The names of RISC-V vector intrinsics, without their `__riscv_` and their policy suffixes.

use super::field;
use crate::Record;

#[derive(Clone, Copy)]
struct Vector {
    /// `i`, `u`, `f` or `bf`.
    class: &'static str,
    bits: i32,
    /// The base-2 logarithm of how many registers it fills.
    log_registers: i32,
}

impl Vector {
    fn with_bits(self, bits: i32) -> Vector {
        let shift = bits.max(1).ilog2() as i32 - self.bits.max(1).ilog2() as i32;
        Vector { bits, log_registers: self.log_registers + shift, ..self }
    }

    /// How many bits of a register go to one element of a mask. A legal type has at most 64.
    fn ratio(self) -> Option<i32> {
        let is_legal = (-3..=3).contains(&self.log_registers) && (8..=64).contains(&self.bits);
        is_legal.then(|| (self.bits << 3) >> (self.log_registers + 3)).filter(|ratio| *ratio <= 64)
    }
}

/// The part of a name for one descriptor, such as `Uw` or `(Log2EEW:3)v`. None for an illegal type.
fn code(own: Vector, descriptor: &str) -> Option<String> {
    let (transformer, letters) =
        descriptor.strip_prefix('(').and_then(|it| it.split_once(')')).unwrap_or(("", descriptor));
    let base = letters.chars().next_back()?;
    let mut vector = own.with_bits(
        own.bits * ['w', 'q', 'o'].iter().position(|it| *it == base).map_or(1, |it| 2 << it),
    );
    let mut tuple = String::new();
    if let Some((kind, number)) = transformer.split_once(':') {
        let number: i32 = number.parse().ok().filter(|it| (-8..=64).contains(it))?;
        let is_allowed = match kind {
            "FixedSEW" => number != vector.bits,
            "LFixedLog2LMUL" => number > vector.log_registers,
            "SFixedLog2LMUL" => number < vector.log_registers,
            "SEFixedLog2LMUL" => number <= vector.log_registers,
            "Tuple" => number << vector.log_registers.clamp(0, 8) <= 8,
            _ => (3..=6).contains(&number),
        };
        is_allowed.then_some(())?;
        match kind {
            "Log2EEW" => vector = Vector { class: "i", ..vector.with_bits(1 << number) },
            "FixedSEW" => vector.bits = number,
            "Tuple" => tuple = format!("x{number}"),
            _ => vector.log_registers = number,
        }
    }
    for letter in letters.chars() {
        match letter {
            'U' => vector.class = "u",
            'I' => vector.class = "i",
            'F' => vector.class = "f",
            'Y' => vector.class = "bf",
            'S' => vector.log_registers = 0,
            _ => {}
        }
    }
    let (Vector { class, bits, log_registers }, ratio) = (vector, vector.ratio()?);
    Some(match base {
        'm' => format!("b{ratio}"),
        'e' => format!("{class}{bits}"),
        _ if log_registers < 0 => format!("{class}{bits}mf{}{tuple}", 1 << -log_registers),
        _ => format!("{class}{bits}m{}{tuple}", 1 << log_registers),
    })
}

/// The codes of a string of descriptors, each after an underscore.
fn suffix(own: Vector, descriptors: &str) -> Option<String> {
    let mut is_inside = false;
    let parts = descriptors.split_inclusive(|it: char| {
        is_inside = it == '(' || is_inside && it != ')';
        !is_inside && it.is_ascii_lowercase()
    });
    parts.map(|descriptor| Some(format!("_{}", code(own, descriptor)?))).collect()
}

pub(super) fn names(name: &str, record: &mut dyn Record) -> Vec<String> {
    let [full, short, overloaded] =
        ["Suffix", "OverloadedSuffix", "OverloadedName"].map(|it| field(record, it));
    let overloaded =
        if overloaded.is_empty() { name.split('_').next().unwrap_or(name) } else { &overloaded };
    let sizes: Vec<i32> =
        record.strings("Log2LMUL").iter().filter_map(|it| it.parse().ok()).collect();
    let mut names = Vec::new();
    for letter in field(record, "TypeRange").chars() {
        let (class, bits) = match letter {
            'c' => ("i", 8),
            's' => ("i", 16),
            'i' => ("i", 32),
            'l' => ("i", 64),
            'x' => ("f", 16),
            'y' => ("bf", 16),
            'f' => ("f", 32),
            'd' => ("f", 64),
            _ => continue,
        };
        let vectors = sizes.iter().map(|&log_registers| Vector { class, bits, log_registers });
        for own in vectors.filter(|it| it.ratio().is_some()) {
            names.extend(suffix(own, &full).map(|it| format!("{name}{it}")));
            names.extend(suffix(own, &short).map(|it| format!("{overloaded}{it}")));
        }
    }
    names
}
