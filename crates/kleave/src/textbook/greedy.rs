//! One round of the textbook balance rule: rows go in order to the nearest group with room.
//!
//! A block of rows is measured against the open groups at once, in floating point. Closing a group
//! changes the answer only for rows that chose it, and integers settle what rounding leaves open.

use dashu_int::IBig;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::exact::{EXACT_IN_F64, column_minima};

const LANES: usize = 8;
/// Vectors in a block: enough independent work to hide the latency of one.
const VECTORS: usize = 2;
const BLOCK: usize = LANES * VECTORS;

/// The rows, and the groups of the latest round.
pub(super) struct Greedy<'a> {
    values: &'a [i64],
    dims: usize,
    origin: Vec<i64>,
    /// The rows less `origin`: block by block, and within a block dimension by dimension.
    blocks: Vec<[f64; BLOCK]>,
    /// How far rounding can move a distance. `None` when squared distances are exact in `f64`.
    slack: Option<f64>,
    sizes: Vec<usize>,
    sums: Vec<i128>,
    pub labels: Vec<u32>,
}

/// For each row of a block, the nearest open group and the two least squared distances.
struct Nearest {
    group: [f64; BLOCK],
    least: [f64; BLOCK],
    second: [f64; BLOCK],
}

impl<'a> Greedy<'a> {
    pub fn new(values: &'a [i64], dims: usize, k: usize) -> Self {
        let count = values.len() / dims;
        let origin = column_minima(values, dims);
        let mut blocks = vec![[0.0; BLOCK]; count.div_ceil(BLOCK) * dims];
        let mut extent = vec![0.0; dims];
        let mut sums = vec![0; k * dims];
        for (index, row) in values.chunks_exact(dims).enumerate() {
            for (j, &x) in row.iter().enumerate() {
                let moved = x.abs_diff(origin[j]) as f64;
                blocks[index / BLOCK * dims + j][index % BLOCK] = moved;
                extent[j] = moved.max(extent[j]);
                sums[j] += i128::from(x);
            }
        }
        let diagonal: f64 = extent.iter().map(|x| x * x).sum();
        let slack =
            (diagonal >= EXACT_IN_F64 as f64).then(|| diagonal.sqrt() * (dims + 8) as f64 * f64::EPSILON);
        let sizes = (0..k).map(|group| count / k + usize::from(group < count % k)).collect();
        Self { values, dims, origin, blocks, slack, sizes, sums, labels: vec![0; count] }
    }

    /// Fills the groups around `centres` and returns their means, rounded down.
    pub fn round(&mut self, centres: &[i64]) -> Vec<i64> {
        dispatch!(Level::new(), simd => self.fill(simd, centres));
        let groups = self.sums.chunks_exact(self.dims).zip(&self.sizes);
        groups
            .flat_map(|(sum, &size)| sum.iter().map(move |total| total.div_euclid(size as i128) as i64))
            .collect()
    }

    /// The latest groups' SSE about `centres`, less the rows' own squares, which no round changes.
    pub fn score(&self, centres: &[i64]) -> IBig {
        let sizes = self.sizes.iter().flat_map(|&size| std::iter::repeat_n(size as i128, self.dims));
        let terms = centres.iter().zip(&self.sums).zip(sizes);
        terms.map(|((&centre, sum), size)| IBig::from(centre) * (size * i128::from(centre) - 2 * sum)).sum()
    }

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, centres: &[i64]) {
        let dims = self.dims;
        let rounded: Vec<f64> =
            centres.iter().zip(self.origin.iter().cycle()).map(|(x, &low)| x.abs_diff(low) as f64).collect();
        let mut room = self.sizes.clone();
        let mut open: Vec<u32> = (0..room.len() as u32).collect();
        for (labels, (block, rows)) in self
            .labels
            .chunks_mut(BLOCK)
            .zip(self.blocks.chunks_exact(dims).zip(self.values.chunks(BLOCK * dims)))
        {
            let mut nearest = measure(simd, block, &rounded, &open);
            for (lane, label) in labels.iter_mut().enumerate() {
                let row = &rows[lane * dims..][..dims];
                let mut group = nearest.group[lane] as u32;
                if room[group as usize] == 0 {
                    nearest = measure(simd, block, &rounded, &open);
                    group = nearest.group[lane] as u32;
                }
                if let Some(slack) = self.slack {
                    let doubt = (nearest.least[lane].sqrt() + 2.0 * slack).powi(2);
                    if nearest.second[lane] <= doubt {
                        group = exactly_nearest(row, centres, open.iter().copied());
                    }
                }
                room[group as usize] -= 1;
                if room[group as usize] == 0 {
                    open.retain(|&other| other != group);
                }
                if group != *label {
                    for (j, &x) in row.iter().enumerate() {
                        self.sums[*label as usize * dims + j] -= i128::from(x);
                        self.sums[group as usize * dims + j] += i128::from(x);
                    }
                    *label = group;
                }
            }
        }
    }
}

#[inline(always)]
fn measure<S: Simd>(simd: S, block: &[[f64; BLOCK]], centres: &[f64], open: &[u32]) -> Nearest {
    let (zero, far) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::INFINITY));
    let (mut best, mut least, mut second) = ([zero; VECTORS], [far; VECTORS], [far; VECTORS]);
    for &group in open {
        let mut distance = [zero; VECTORS];
        for (column, &centre) in block.iter().zip(&centres[group as usize * block.len()..]) {
            for (distance, lanes) in distance.iter_mut().zip(column.as_chunks::<LANES>().0) {
                let difference = f64x8::from_slice(simd, lanes) - centre;
                *distance += difference * difference;
            }
        }
        let group = f64x8::splat(simd, f64::from(group));
        for v in 0..VECTORS {
            best[v] = distance[v].simd_lt(least[v]).select(group, best[v]);
            second[v] = second[v].min(distance[v].max(least[v]));
            least[v] = least[v].min(distance[v]);
        }
    }
    let mut nearest = Nearest { group: [0.0; BLOCK], least: [0.0; BLOCK], second: [0.0; BLOCK] };
    for v in 0..VECTORS {
        best[v].store_slice(&mut nearest.group[v * LANES..][..LANES]);
        least[v].store_slice(&mut nearest.least[v * LANES..][..LANES]);
        second[v].store_slice(&mut nearest.second[v * LANES..][..LANES]);
    }
    nearest
}

/// The first of `groups` whose centre is nearest to `row`.
pub(super) fn exactly_nearest(row: &[i64], centres: &[i64], groups: impl Iterator<Item = u32>) -> u32 {
    // A sum of squares of 64-bit differences needs more than 128 bits: the carries come first.
    let squared_distance = |&group: &u32| {
        row.iter().zip(&centres[group as usize * row.len()..]).fold(
            (0u64, 0u128),
            |(carries, sum), (x, &centre)| {
                let (sum, carry) = sum.overflowing_add(u128::from(x.abs_diff(centre)).pow(2));
                (carries + u64::from(carry), sum)
            },
        )
    };
    groups.min_by_key(squared_distance).unwrap_or(0)
}
