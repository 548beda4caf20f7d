//! A small set that may answer "yes" for a key that it lacks, and never "no" for one that it has.

/// Each key sets `PROBES` bits, and the filter has twice as many for it.
pub struct BloomFilter<const PROBES: usize>(Box<[u64]>);

/// A key with its bits spread evenly.
#[derive(Clone, Copy)]
pub struct Key(u64);

impl Key {
    pub fn new(value: u64) -> Self {
        // The multiplier is 2^64 divided by the golden ratio.
        let product = u128::from(value) * 0x9E37_79B9_7F4A_7C15;
        Self((product >> 64) as u64 ^ product as u64)
    }

    /// The bits that stand for the key in a filter of this many words.
    fn bits(self, words: usize) -> impl Iterator<Item = (usize, u64)> {
        let (mut hash, step) = (self.0 as u32, (self.0 >> 32) as u32 | 1);
        std::iter::repeat_with(move || {
            let bit = (u64::from(hash) * (words as u64 * 64)) >> 32;
            hash = hash.wrapping_mul(step).wrapping_add(step);
            (bit as usize / 64, 1 << (bit % 64))
        })
    }
}

impl<const PROBES: usize> BloomFilter<PROBES> {
    pub fn of(keys: &[Key]) -> Self {
        let mut words = vec![0; (2 * PROBES * keys.len()).div_ceil(64)];
        for key in keys {
            for (word, bit) in key.bits(words.len()).take(PROBES) {
                words[word] |= bit;
            }
        }
        Self(words.into())
    }

    pub fn may_hold(&self, key: Key) -> bool {
        let mut bits = key.bits(self.0.len()).take(PROBES);
        !self.0.is_empty() && bits.all(|(word, bit)| self.0[word] & bit != 0)
    }
}
