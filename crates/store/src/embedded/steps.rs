//! Ascending ordinals as an exponential Golomb code of the steps between them.
//!
//! Bits fill each byte from its lowest. The first four give the order `k`. For each ordinal, take
//! how many were skipped before it, plus `2^k`; if that has `n` bits below its highest, the code is
//! `n - k` zeros, a one, and those `n` bits. Zeros fill the last byte.

const ORDER_BITS: u32 = 4;

/// There must be at least one.
pub fn encode(bytes: &mut Vec<u8>, ordinals: &[u16]) {
    let skips = ordinals.iter().scan(0, |next, &ordinal| {
        Some(u64::from(ordinal) - std::mem::replace(next, u64::from(ordinal) + 1))
    });
    let logarithms: usize = skips.clone().map(|skipped| (skipped + 1).ilog2() as usize).sum();
    let order = ((logarithms / ordinals.len()) as u32).min((1 << ORDER_BITS) - 1);
    let (mut pending, mut filled) = (u64::from(order), ORDER_BITS);
    for value in skips.map(|skipped| skipped + (1 << order)) {
        let width = value.ilog2();
        pending |= ((value - (1 << width)) << 1 | 1) << (filled + width - order);
        filled += 2 * width - order + 1;
        let whole = filled / 8;
        bytes.extend_from_slice(&pending.to_le_bytes());
        bytes.truncate(bytes.len() - 8 + whole as usize);
        (pending, filled) = (pending >> (whole * 8), filled % 8);
    }
    bytes.extend((filled > 0).then_some(pending as u8));
}

/// Returns None where the bytes are damaged, or `visit` does.
pub fn decode(bytes: &[u8], mut visit: impl FnMut(usize) -> Option<()>) -> Option<()> {
    let order = u32::from(*bytes.first()?) % (1 << ORDER_BITS);
    let (mut at, mut next) = (ORDER_BITS as usize, 0);
    loop {
        let rest = bytes.get(at / 8..)?;
        let short = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let word = rest.first_chunk().map_or_else(short, |it| u64::from_le_bytes(*it)) >> (at % 8);
        if word == 0 {
            return (rest.len() <= 1).then_some(());
        }
        let zeros = word.trailing_zeros();
        let width = Some(zeros + order).filter(|&width| width <= u16::BITS)?;
        let value = 1 << width | (word >> (zeros + 1)) & ((1 << width) - 1);
        next += value as usize - (1 << order) + 1;
        at += (zeros + 1 + width) as usize;
        visit(next - 1)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinals_of_any_density_come_back() {
        let mut draw = fastrand::Rng::with_seed(1);
        let drawn = (0..16).map(|bits| {
            let some = (0..=u16::MAX).filter(|_| draw.u32(..1 << bits) == 0);
            some.collect::<Vec<_>>()
        });
        let edges = [vec![0], vec![u16::MAX], vec![0, u16::MAX], vec![0, 1, 2, 3, 4, u16::MAX]];
        for ordinals in drawn.chain(edges).filter(|it| !it.is_empty()) {
            let (mut bytes, mut back) = (Vec::new(), Vec::new());
            encode(&mut bytes, &ordinals);
            decode(&bytes, |it| u16::try_from(it).ok().map(|it| back.push(it))).unwrap();
            assert_eq!(back, ordinals);
        }
    }
}
