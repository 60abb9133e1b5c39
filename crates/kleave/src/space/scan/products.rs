//! Dot products of 8-bit codes: a few rows with all centres, or one row with a few.
//!
//! AVX-512 multiplies and adds 64 pairs of bytes in one instruction (VNNI), four times its rate in
//! `f32`. Other CPUs get the same whole numbers through 16-bit products. The instruction wants one
//! side unsigned, so that side is raised by 128, and 128 times the other's sum is taken off again.

#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::_mm512_dpbusd_epi32;

use fearless_simd::{Level, dispatch, f32x16, i16x32, i32x16, prelude::*, u8x64};

use super::codes::{Code, Codes, LINE};

/// The centres in one vector, each with four bytes.
pub(super) const LANES: usize = 16;
/// Four vectors by six rows make 24 sums, which leaves registers for the operands.
const VECTORS: usize = 4;
const ROWS: usize = 6;
/// The centres that are scored together.
pub(crate) const PANEL: usize = VECTORS * LANES;
/// The rows that are scored while a panel is in the nearest cache.
pub(crate) const BATCH: usize = 4 * ROWS;
const RAISE: u8 = 128;

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn vnni(token: Avx512, sums: [i32; LANES], unsigned: [u8; LINE], signed: [u8; LINE]) -> [i32; LANES] {
        let [unsigned, signed] = [u8x64::load_array(token, unsigned), u8x64::load_array(token, signed)];
        let sums =
            _mm512_dpbusd_epi32(i32x16::load_array(token, sums).into(), unsigned.into(), signed.into());
        i32x16::simd_from(token, sums).to_array()
    }
);

/// Adds to each lane the products of its four pairs of bytes.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: i32x16<S>, unsigned: u8x64<S>, signed: u8x64<S>) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = simd.level().as_avx512() {
        return i32x16::load_array(
            simd,
            vnni(token, sums.to_array(), unsigned.to_array(), signed.to_array()),
        );
    }
    let (a, b): (i16x32<S>, i16x32<S>) = (unsigned.bitcast(), signed.bitcast());
    let low_byte = i16x32::splat(simd, 0xff);
    sums + (a & low_byte).pairwise_dot_product((b << 8) >> 8)
        + ((a >> 8) & low_byte).pairwise_dot_product(b >> 8)
}

/// The dot products of a row with some of `centres`.
#[inline(always)]
pub(crate) fn dots<S: Simd, const N: usize>(
    simd: S,
    row: Code,
    centres: &Codes,
    groups: [u32; N],
) -> [f32; N] {
    let lines = row.bytes.as_chunks::<LINE>().0;
    let mut others = [lines; N];
    for (other, group) in others.iter_mut().zip(groups) {
        *other = &centres.get(group as usize).bytes.as_chunks().0[..lines.len()];
    }
    let mut sums = [i32x16::splat(simd, 0); N];
    for (index, line) in lines.iter().enumerate() {
        let raised = u8x64::load_array_ref(simd, line) ^ RAISE;
        for (sum, other) in sums.iter_mut().zip(others) {
            *sum = add_products(simd, *sum, raised, u8x64::load_array_ref(simd, &other[index]));
        }
    }
    let mut dots = [0.0; N];
    for ((dot, sum), group) in dots.iter_mut().zip(sums).zip(groups) {
        let centre = centres.headers[group as usize];
        *dot = (sum.reduce_sum() - i32::from(RAISE) * centre.sum) as f32 * (centre.step * row.header.step);
    }
    dots
}

/// A centre's score for a row is `bias + slope × the row's level + factor × their dot product`.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub bias: f32,
    pub slope: f32,
    pub factor: f32,
}

/// Four columns of every centre in a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Strip([[u8; LINE]; VECTORS]);

/// Some centres, interleaved so that a vector holds four columns of sixteen of them.
pub(crate) struct Panel {
    strips: Vec<Strip>,
    biases: [f32; PANEL],
    slopes: [f32; PANEL],
    factors: [f32; PANEL],
}

impl Panel {
    /// Holds the centres from `first` on. Places beyond the last centre score infinity.
    pub fn new(centres: &Codes, dims: usize, first: usize, terms: impl Fn(usize) -> Terms) -> Self {
        let strips = vec![Strip([[RAISE; LINE]; VECTORS]); dims.div_ceil(4)];
        let mut panel =
            Self { strips, biases: [f32::INFINITY; PANEL], slopes: [0.0; PANEL], factors: [0.0; PANEL] };
        for (place, group) in (first..centres.headers.len()).take(PANEL).enumerate() {
            let (centre, Terms { bias, slope, factor }) = (centres.get(group), terms(group));
            (panel.biases[place], panel.slopes[place]) = (bias, slope);
            panel.factors[place] = factor * centre.header.step;
            for (strip, bytes) in panel.strips.iter_mut().zip(centre.bytes.as_chunks::<4>().0) {
                strip.0.as_flattened_mut().as_chunks_mut().0[place] = bytes.map(|byte| byte ^ RAISE);
            }
        }
        panel
    }

    #[inline(always)]
    fn score<S: Simd, const R: usize, const V: usize>(
        &self,
        simd: S,
        rows: &[(Code, f32)],
        first_vector: usize,
        mut found: impl FnMut(usize, usize, f32x16<S>),
    ) {
        let mut words: [&[[u8; 4]]; R] = [&[]; R];
        let mut sums = [[i32x16::splat(simd, 0); V]; R];
        for row in 0..R {
            // A short run repeats its last row.
            let code = rows[row.min(rows.len() - 1)].0;
            words[row] = &code.bytes.as_chunks().0[..self.strips.len()];
            sums[row] = [i32x16::splat(simd, -i32::from(RAISE) * code.header.sum); V];
        }
        for (index, strip) in self.strips.iter().enumerate() {
            let mut centres = [u8x64::splat(simd, 0); V];
            for (vector, centres) in centres.iter_mut().enumerate() {
                *centres = u8x64::load_array_ref(simd, &strip.0[first_vector + vector]);
            }
            for row in 0..R {
                let word = i32x16::splat(simd, i32::from_ne_bytes(words[row][index])).bitcast();
                for vector in 0..V {
                    sums[row][vector] = add_products(simd, sums[row][vector], centres[vector], word);
                }
            }
        }
        for (row, (sums, (code, level))) in sums.into_iter().zip(rows).enumerate() {
            for (sum, vector) in sums.into_iter().zip(first_vector..) {
                let load = |terms: &[f32; PANEL]| f32x16::from_slice(simd, &terms[vector * LANES..][..LANES]);
                let dots = sum.to_float::<f32x16<S>>() * code.header.step;
                found(
                    row,
                    vector,
                    load(&self.biases) + load(&self.slopes) * *level + load(&self.factors) * dots,
                );
            }
        }
    }
}

/// The score of every centre for a batch of rows.
pub(crate) struct Scores {
    /// Row after row, a whole number of panels each.
    all: Vec<[f32; LANES]>,
    /// For each row, the least score in each lane.
    least: [[f32; LANES]; BATCH],
}

impl Scores {
    pub fn new(panels: &[Panel]) -> Self {
        Self { all: vec![[0.0; LANES]; BATCH * panels.len() * VECTORS], least: [[0.0; LANES]; BATCH] }
    }

    /// Scores at most [`BATCH`] rows, each given with its level.
    pub fn fill(&mut self, level: Level, panels: &[Panel], rows: &[(Code, f32)]) {
        dispatch!(level, simd => self.fill_with(simd, panels, rows));
    }

    #[inline(always)]
    fn fill_with<S: Simd>(&mut self, simd: S, panels: &[Panel], rows: &[(Code, f32)]) {
        self.least = [[f32::INFINITY; LANES]; BATCH];
        // Narrower vectors come with fewer registers.
        let is_widest = S::f32s::LEN == LANES;
        let (run, stride) = (if is_widest { ROWS } else { 4 }, panels.len() * VECTORS);
        for (number, panel) in panels.iter().enumerate() {
            for (rows, first) in rows.chunks(run).zip((0..).step_by(run)) {
                let mut keep = |row: usize, vector: usize, scores: f32x16<S>| {
                    let least = &mut self.least[first + row];
                    f32x16::load_array_ref(simd, least).min(scores).store_array(least);
                    scores.store_array(&mut self.all[(first + row) * stride + number * VECTORS + vector]);
                };
                if is_widest {
                    panel.score::<S, ROWS, VECTORS>(simd, rows, 0, &mut keep);
                } else {
                    for vector in 0..VECTORS {
                        panel.score::<S, 4, 1>(simd, rows, vector, &mut keep);
                    }
                }
            }
        }
    }

    /// A score that at least `count` centres reach, for a count up to sixteen. For 1 it is the least.
    #[inline(always)]
    pub fn reached_by<S: Simd>(&self, simd: S, row: usize, count: usize) -> f32 {
        let least = f32x16::load_array_ref(simd, &self.least[row]);
        if count == 1 {
            return least.reduce_min();
        }
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let mut ranks = zero;
        for &other in &self.least[row] {
            ranks += least.simd_ge(other).select(one, zero);
        }
        ranks.simd_ge(count as f32).select(least, f32x16::splat(simd, f32::INFINITY)).reduce_min()
    }

    /// The best centre whose mark is not `mark`. There is one for each place in the panels.
    #[inline(always)]
    pub fn best_unlike<S: Simd>(&self, simd: S, row: usize, marks: &[f32], mark: f32) -> Option<Scored> {
        let (stride, infinity) = (self.all.len() / BATCH, f32x16::splat(simd, f32::INFINITY));
        let scores = &self.all[row * stride..][..stride];
        let mut least = infinity;
        for (scores, marks) in scores.iter().zip(marks.as_chunks().0) {
            let is_alike = f32x16::load_array_ref(simd, marks).simd_eq(mark);
            least = least.min(is_alike.select(infinity, f32x16::load_array_ref(simd, scores)));
        }
        let least = Some(least.reduce_min()).filter(|least| least.is_finite())?;
        let lane = |(number, scores): (usize, &[f32; LANES])| {
            let hits = f32x16::load_array_ref(simd, scores).simd_eq(least).to_bitmask();
            (hits != 0).then(|| number * LANES + hits.trailing_zeros() as usize)
        };
        scores.iter().enumerate().find_map(lane).map(|group| Scored::new(least, group))
    }

    /// Lists the centres that score at most `limit`, which must be finite, with the best first.
    #[inline(always)]
    pub fn list<S: Simd>(&self, simd: S, row: usize, limit: f32, found: &mut Vec<Scored>) {
        found.clear();
        let stride = self.all.len() / BATCH;
        for (number, panel) in self.all[row * stride..][..stride].as_chunks::<VECTORS>().0.iter().enumerate()
        {
            let mut hits = 0;
            for (vector, scores) in panel.iter().enumerate() {
                hits |= f32x16::load_array_ref(simd, scores).simd_le(limit).to_bitmask() << (vector * LANES);
            }
            while hits != 0 {
                let place = hits.trailing_zeros() as usize;
                found.push(Scored::new(panel.as_flattened()[place], number * PANEL + place));
                hits &= hits - 1;
            }
        }
        found.sort_unstable();
    }
}

/// A score and its centre in one word, which sorts by the score and then by the centre.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Scored(i64);

impl Scored {
    #[inline(always)]
    fn new(score: f32, group: usize) -> Self {
        Self(i64::from(Self::flip(score.to_bits() as i32)) << 32 | group as i64)
    }

    /// Negative floats sort backwards as integers, so their bits are inverted, and back again.
    #[inline(always)]
    fn flip(bits: i32) -> i32 {
        bits ^ ((bits >> 31) as u32 >> 1) as i32
    }

    #[inline(always)]
    pub fn score(self) -> f32 {
        f32::from_bits(Self::flip((self.0 >> 32) as i32) as u32)
    }

    #[inline(always)]
    pub fn group(self) -> u32 {
        self.0 as u32
    }
}
