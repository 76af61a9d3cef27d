//! Sets of bits, as registers hold them.

/// `bits` where the condition holds, and otherwise none.
#[inline]
pub fn bits_if<Word: Default>(condition: bool, bits: Word) -> Word {
    if condition { bits } else { Word::default() }
}

/// The places of the bits that are set, from the lowest.
#[inline]
pub fn bits_of(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut left = mask.into();
    std::iter::from_fn(move || {
        let place = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(place)
    })
}
