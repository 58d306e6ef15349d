//! Trigrams over the characters that tokens are made of, with case folded.
//!
//! What is no part of a token (see [`crate::words`]) is skipped, so a piece of text has only
//! trigrams of the text that it is cut from, and a phrase has those of every way of spacing it.

use std::cell::RefCell;

use symtrail_store::TRIGRAM_BITS;

use crate::words::{BYTES, Byte, fold_char};

const SYMBOL_BITS: u32 = TRIGRAM_BITS / 3;
const MASK: u32 = (1 << TRIGRAM_BITS) - 1;

/// ASCII symbols come first, which keeps the part of the table that most text touches in cache.
/// Zero is for what is skipped.
const SYMBOLS: ([u8; 256], u8) = {
    let (mut table, mut next, mut at) = ([0; 256], 1, 128);
    while at > 0 {
        at -= 1;
        if (at as u8).is_ascii_uppercase() {
            table[at] = table[at + 32];
        } else if !matches!(BYTES[at], Byte::Dropped) {
            table[at] = next;
            next += 1;
        }
    }
    (table, next)
};

/// What a character counts as, or None if it is skipped. Letters beyond ASCII share symbols.
pub fn symbol(c: char) -> Option<u8> {
    let c = if c.is_ascii() { c } else { fold_char(c) };
    if c.is_ascii() {
        return Some(SYMBOLS.0[c as usize]).filter(|&symbol| symbol != 0);
    }
    let spare = (1 << SYMBOL_BITS) - u32::from(SYMBOLS.1);
    c.is_alphabetic().then(|| SYMBOLS.1 + (u32::from(c) % spare) as u8)
}

pub fn trigram(symbols: [u8; 3]) -> u32 {
    symbols.iter().fold(0, |trigram, &symbol| trigram << SYMBOL_BITS | u32::from(symbol))
}

/// The distinct trigrams of a short text, ascending.
pub fn of(text: &str) -> Vec<u32> {
    let symbols: Vec<u8> = text.chars().filter_map(symbol).collect();
    let mut trigrams: Vec<u32> = symbols.array_windows().copied().map(trigram).collect();
    trigrams.sort_unstable();
    trigrams.dedup();
    trigrams
}

thread_local! {
    /// A bit for each trigram, all clear between files.
    static SEEN: RefCell<Vec<u64>> = RefCell::new(vec![0; 1 << (TRIGRAM_BITS - 6)]);
}

/// How many bytes of a file are taken at a time. It is a power of two.
const PIECE: usize = 1024;

/// The same as [`of`] for a whole file, in no order.
///
/// A processor would often guess wrong whether a byte is skipped, or a trigram new. So both loops
/// write every value, and only move on from those that are kept.
pub(crate) fn of_file(mut text: &str) -> Vec<u32> {
    SEEN.with_borrow_mut(|seen| {
        let seen = &mut seen[..1 << (TRIGRAM_BITS - 6)];
        let (mut trigrams, mut window) = (Vec::new(), 0u32);
        let (mut symbols, mut fresh) = ([0_u8; PIECE], [0_u32; PIECE]);
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(PIECE));
            let mut length = 0;
            let mut take = |symbol: u8| {
                symbols[length % PIECE] = symbol;
                length += usize::from(symbol != 0);
            };
            match piece.is_ascii() {
                true => piece.bytes().for_each(|byte| take(SYMBOLS.0[usize::from(byte)])),
                false => piece.chars().for_each(|c| take(symbol(c).unwrap_or(0))),
            }
            let mut count = 0;
            for &symbol in &symbols[..length] {
                window = window << SYMBOL_BITS | u32::from(symbol);
                let trigram = window & MASK;
                let (word, bit) = (&mut seen[(trigram >> 6) as usize], 1 << (trigram & 63));
                fresh[count % PIECE] = trigram;
                count += usize::from(*word & bit == 0);
                *word |= bit;
            }
            trigrams.extend_from_slice(&fresh[..count]);
        }
        trigrams.iter().for_each(|&trigram| seen[(trigram >> 6) as usize] = 0);
        // The first windows are not full.
        trigrams.drain(..trigrams.partition_point(|it| it >> (2 * SYMBOL_BITS) == 0));
        trigrams
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_quotes_make_no_difference() {
        assert_eq!(of("ÉCLAIR->x"), of("\"éclair\" - >\n X"));
        assert_ne!(of("a->b"), of("a.b"));
        assert!(of("a b").is_empty());
    }

    #[test]
    fn a_file_has_the_trigrams_of_its_text() {
        for text in ["", "ab", "aaaa", &"int größe = size(1);\n".repeat(500)] {
            let mut found = of_file(text);
            found.sort_unstable();
            assert_eq!(found, of(text));
        }
    }
}
