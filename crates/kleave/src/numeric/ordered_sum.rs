//! Floating-point sums over the columns of a row, in an order that no vector width changes.

/// From this many dimensions on, a vector holds eight dimensions of one row, not one dimension of
/// several rows.
pub(crate) const WIDE: usize = 8;

/// Adds `term(0)`, `term(1)`… in the one order that defines results: in sequence below [`WIDE`]
/// dimensions, else in eight interleaved sums. No CPU's vector width can change a bit of it.
#[inline(always)]
pub(crate) fn sum_over<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    if a.len() < WIDE {
        return a.iter().zip(b).fold(0.0, |sum, (&a, &b)| sum + term(a, b));
    }
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<WIDE>(), b.as_chunks::<WIDE>());
    let mut lanes = [0.0; WIDE];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..WIDE {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    a_rest.iter().zip(b_rest).fold(fold_lanes(lanes), |sum, (&a, &b)| sum + term(a, b))
}

#[inline(always)]
pub(crate) fn fold_lanes(l: [f64; WIDE]) -> f64 {
    ((l[0] + l[4]) + (l[2] + l[6])) + ((l[1] + l[5]) + (l[3] + l[7]))
}
