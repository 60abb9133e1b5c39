//! Choices that look random, and are the same every time.

/// More dots or links than this would add weight to the page, and nothing to see.
const MOST_MARKS: usize = 20_000;

/// All of `0..count` if that is few, else one at random from each of many equal stretches.
pub(super) fn sample(count: usize) -> Vec<usize> {
    let taken = count.min(MOST_MARKS);
    let start = |stretch: usize| stretch * count / taken;
    (0..taken).map(|i| start(i) + (scramble(i) % (start(i + 1) - start(i)) as u64) as usize).collect()
}

/// A number from 0 to 1.
pub(super) fn chance(index: usize) -> f64 {
    (scramble(index) % 1001) as f64 / 1000.0
}

/// A fixed stand-in for chance (the SplitMix64 mixer).
fn scramble(index: usize) -> u64 {
    let mut bits = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
