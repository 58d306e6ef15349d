//! The names of NEON and SVE intrinsics, from the lists of types and the prototypes of their records.

use super::field;
use crate::Record;

/// The type of a vector's elements, with the marks that change an intrinsic's name.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Element {
    /// `s`, `u`, `p`, `f` or `bf`. SVE also has `b` for predicates and `c` for counters.
    class: &'static str,
    bits: u32,
    is_quad: bool,
    hides_quad: bool,
    is_scalar: bool,
}

impl Element {
    fn code(self) -> String {
        format!("{}{}", self.class, self.bits)
    }
}

/// Reads a list such as `cUsQf`: each small letter is a size, after the capitals that modify it.
fn elements(list: &str, is_sve: bool) -> Vec<Element> {
    let specifications = list.split_inclusive(|it: char| it.is_ascii_lowercase());
    let element = |specification: &str| {
        let has = |mark| specification.contains(mark);
        let integer = match () {
            _ if has('P') && is_sve => "b",
            _ if has('Q') && is_sve => "c",
            _ if has('P') => "p",
            _ if has('U') => "u",
            _ => "s",
        };
        let (class, bits) = match specification.chars().next_back()? {
            'c' => (integer, 8),
            's' => (integer, 16),
            'i' => (integer, 32),
            'l' => (integer, 64),
            'k' | 'q' => (integer, 128),
            'h' => ("f", 16),
            'f' => ("f", 32),
            'd' => ("f", 64),
            'b' => ("bf", 16),
            _ => return None,
        };
        Some(Element {
            class,
            bits,
            is_quad: has('Q') || has('H'),
            hides_quad: has('H'),
            is_scalar: has('S'),
        })
    };
    specifications.filter_map(element).collect()
}

pub(super) fn neon(name: &str, record: &mut dyn Record, is_builtin: bool) -> Vec<String> {
    let prototype = field(record, "Prototype");
    // One builtin serves all types, unless a scalar in its prototype needs a type of its own.
    let has_scalar = prototype.split(['(', ')']).any(|it| it.contains('1') && !it.contains('*'));
    let is_generic =
        is_builtin && !has_scalar && matches!(field(record, "TargetGuard").as_str(), "" | "neon");
    let hides_sign = is_builtin && has_scalar && record.is_a("IInst");
    let code = |it: Element| {
        if hides_sign && !it.class.ends_with('f') { format!("i{}", it.bits) } else { it.code() }
    };
    let sources = elements(&field(record, "CartesianProductWith"), false);
    let mut names = Vec::new();
    for element in elements(&field(record, "Types"), false) {
        // A conversion between two given types already has them in its name.
        if name.starts_with("vcvt_")
            && name.matches("_f").count() + name.matches("_bf").count() == 2
        {
            names.push(name.to_owned());
            continue;
        }
        let typed = match name.rsplit_once("_x").filter(|(_, count)| count.parse::<u8>().is_ok()) {
            _ if is_generic => format!("{name}_v"),
            Some((stem, count)) => format!("{stem}_{}_x{count}", code(element)),
            None => format!("{name}_{}", code(element)),
        };
        let size = ["b", "h", "s", "d"]
            .get((element.bits / 8).ilog2() as usize)
            .filter(|_| element.is_scalar);
        let quad = if element.is_quad && !element.hides_quad { "q" } else { "" };
        let marked = typed.replacen('_', &format!("{quad}{}_", size.unwrap_or(&"")), 1);
        let others = sources.iter().filter(|it| it.is_quad == element.is_quad && **it != element);
        names.extend(others.map(|source| format!("{marked}_{}", source.code())));
        names.extend(sources.is_empty().then_some(marked));
    }
    names
}

/// The elements that a letter of an SVE prototype stands for, if they differ from the record's own.
fn modified(own: Element, letter: char) -> Element {
    let (class, bits) = match letter {
        'x' | 'K' => ("s", own.bits),
        'u' | 'L' => ("u", own.bits),
        'P' => ("b", own.bits),
        'h' | 'R' => (own.class, own.bits / 2),
        'q' | 'r' => (own.class, own.bits / 4),
        'e' => ("u", own.bits / 2),
        'b' | '@' => ("u", own.bits / 4),
        'o' => (own.class, own.bits * 4),
        'w' | 'j' => (own.class, 64),
        'g' | 'f' | 'n' | 'i' => ("u", 64),
        'z' | 'm' => ("u", 32),
        't' | 'k' => ("s", 32),
        'l' => ("s", 64),
        'O' => ("f", 16),
        'M' => ("f", 32),
        'N' => ("f", 64),
        '$' => ("bf", 16),
        _ => (own.class, own.bits),
    };
    Element { class, bits, ..own }
}

/// In `svadd[_{d}]`, braces stand for a type, and brackets enclose what the overloaded name leaves out.
pub(super) fn sve(name: &str, record: &mut dyn Record) -> Vec<String> {
    let (prototype, merge) = (field(record, "Prototype"), field(record, "MergeSuffix"));
    // `2.x` is a tuple of two vectors of `x`.
    let mut letters: Vec<char> = Vec::new();
    for (index, part) in prototype.split('.').enumerate() {
        letters.truncate(letters.len().saturating_sub(usize::from(index > 0)));
        letters.extend(part.chars());
    }
    let short: String = name.split(['[', ']']).step_by(2).collect();
    let mut all = elements(&field(record, "Types"), true);
    all.extend(all.is_empty().then(|| elements("i", true)).into_iter().flatten());
    let mut names = Vec::new();
    for own in all {
        for pattern in [name.replace(['[', ']'], ""), short.clone()] {
            let mut typed = pattern.replace("{d}", &own.code());
            for (index, &letter) in letters.iter().enumerate().take(4) {
                typed = typed.replace(&format!("{{{index}}}"), &modified(own, letter).code());
            }
            names.push(typed + &merge);
        }
    }
    names
}
