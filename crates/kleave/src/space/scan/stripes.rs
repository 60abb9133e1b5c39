//! A column-by-column copy of rows that can be partitioned in place, eight rows at a time.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use crate::numeric::{COARSE, FINE, Scalar, Values, hash_row, hash_term, lot, with_values};
use crate::space::Plane;

/// The rows that one byte of a side mask covers.
pub(crate) const LANES: usize = 8;

pub(crate) struct Stripes {
    pub dims: usize,
    /// Padded, so that a vector may be read from any row on.
    stride: usize,
    /// The columns, then a stripe of tags: the bits of a row's lot and its number.
    data: Vec<f64>,
}

impl Stripes {
    /// Copies the first `kept` columns: all of them, or none to hold just the order of the rows.
    #[inline(always)]
    pub fn new(values: Values, dims: usize, kept: usize) -> Self {
        let rows = values.len() / dims;
        // The odd padding keeps stripes from falling on the same cache sets.
        let stride = rows + 9 * LANES;
        let mut data = vec![0.0; (kept + 1) * stride];
        for column in 0..kept {
            let stripe = &mut data[column * stride..][..rows];
            with_values!(values, values => copy_column(values, dims, column, stripe));
        }
        data[kept * stride..][..rows].iter_mut().zip(0..).for_each(|(tag, row)| *tag = f64::from_bits(row));
        Self { dims: kept, stride, data }
    }

    /// Gives each row its lot. The rows must still be in their first order.
    #[inline(always)]
    pub fn draw_lots(&mut self, values: Values, dims: usize, seed: u64) {
        let (columns, tags) = self.data.split_at_mut(self.dims * self.stride);
        let tags = &mut tags[..values.len() / dims];
        if self.dims == 0 {
            with_values!(values, values => for (tag, row) in tags.iter_mut().zip(values.chunks_exact(dims)) {
                *tag = f64::from_bits(hash_row(row));
            });
        } else {
            tags.fill(0.0);
        }
        for (column, stripe) in columns.chunks_exact(self.stride).enumerate() {
            for (tag, &x) in tags.iter_mut().zip(stripe) {
                *tag = f64::from_bits(tag.to_bits().wrapping_add(hash_term(x, column)));
            }
        }
        for (tag, row) in tags.iter_mut().zip(0..) {
            *tag = f64::from_bits(u64::from(lot(tag.to_bits(), seed)) << 32 | row);
        }
    }

    /// One column from `start` on, with at least a vector of padding.
    #[inline(always)]
    pub fn stripe(&self, column: usize, start: usize) -> &[f64] {
        &self.data[column * self.stride + start..(column + 1) * self.stride]
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> usize {
        self.data[self.dims * self.stride + position].to_bits() as u32 as usize
    }

    #[inline(always)]
    pub fn read(&self, position: usize, row: &mut [f64]) {
        row.iter_mut().enumerate().for_each(|(column, x)| *x = self.data[column * self.stride + position]);
    }

    /// The vectors that cover `span` of a column; the last may reach beyond it.
    #[inline(always)]
    fn vectors(&self, column: usize, span: &Range<usize>) -> &[[f64; LANES]] {
        self.stripe(column, span.start)[..span.len().next_multiple_of(LANES)].as_chunks().0
    }

    /// The positions in `span` whose lot is at most `limit`.
    #[inline(always)]
    pub fn drawn<S: Simd>(&self, simd: S, span: &Range<usize>, limit: u32) -> Vec<usize> {
        let bound = u64x8::splat(simd, u64::from(limit) << 32 | u64::from(u32::MAX));
        let mut positions = Vec::new();
        for (tags, first) in self.vectors(self.dims, span).iter().zip(span.clone().step_by(LANES)) {
            let mut hits = f64x8::load_array_ref(simd, tags).to_bits().simd_le(bound).to_bitmask();
            while hits != 0 {
                positions.push(first + hits.trailing_zeros() as usize);
                hits &= hits - 1;
            }
        }
        positions.truncate(positions.partition_point(|&position| position < span.end));
        positions
    }

    #[inline(always)]
    pub fn bounds<S: Simd>(&self, simd: S, column: usize, span: &Range<usize>) -> (f64, f64) {
        let (vectors, rest) = self.stripe(column, span.start)[..span.len()].as_chunks::<LANES>();
        let (mut low, mut high) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
        for vector in vectors {
            let x = f64x8::load_array_ref(simd, vector);
            (low, high) = (low.min(x), high.max(x));
        }
        rest.iter().fold((low.reduce_min(), high.reduce_max()), |(low, high), &x| (low.min(x), high.max(x)))
    }

    /// Marks the rows of `span` that are at most `pivot` in one column.
    #[inline(always)]
    pub fn mark_below<S: Simd>(
        &self,
        simd: S,
        span: &Range<usize>,
        column: usize,
        pivot: f64,
        marks: &mut Vec<u8>,
    ) {
        marks.resize(span.len().div_ceil(LANES), 0);
        for (mark, vector) in marks.iter_mut().zip(self.vectors(column, span)) {
            *mark = f64x8::load_array_ref(simd, vector).simd_le(pivot).to_bitmask() as u8;
        }
        clear_beyond(span, marks);
    }

    /// Marks the rows of `span` on the first side of a plane, as [`Plane::height`] would.
    #[inline(always)]
    pub fn mark_first_side<S: Simd>(&self, simd: S, span: &Range<usize>, plane: &Plane, marks: &mut [u8]) {
        match self.dims {
            1 => self.mark_in::<S, 1>(simd, span, plane, marks),
            2 => self.mark_in::<S, 2>(simd, span, plane, marks),
            3 => self.mark_in::<S, 3>(simd, span, plane, marks),
            4 => self.mark_in::<S, 4>(simd, span, plane, marks),
            5 => self.mark_in::<S, 5>(simd, span, plane, marks),
            6 => self.mark_in::<S, 6>(simd, span, plane, marks),
            _ => self.mark_in::<S, 7>(simd, span, plane, marks),
        }
        clear_beyond(span, marks);
    }

    #[inline(always)]
    fn mark_in<S: Simd, const D: usize>(
        &self,
        simd: S,
        span: &Range<usize>,
        plane: &Plane,
        marks: &mut [u8],
    ) {
        let columns: [_; D] = std::array::from_fn(|column| &self.vectors(column, span)[..marks.len()]);
        let axes: [_; D] = std::array::from_fn(|column| (plane.origin[column], plane.normal[column]));
        for (index, mark) in marks.iter_mut().enumerate() {
            let mut height = f64x8::splat(simd, 0.0);
            for (column, &(origin, normal)) in columns.iter().zip(&axes) {
                height += (f64x8::load_array_ref(simd, &column[index]) - origin) * normal;
            }
            *mark = height.simd_le(0.0).to_bitmask() as u8;
        }
    }

    /// The sums of the high and low digits of one column, over the marked rows of `span`.
    #[inline(always)]
    pub fn sum_digits<S: Simd>(
        &self,
        simd: S,
        span: &Range<usize>,
        column: usize,
        scale: f64,
        marks: &[u8],
    ) -> (i64, i64) {
        let (mut highs, mut lows) = (u64x8::splat(simd, 0), u64x8::splat(simd, 0));
        let zero = f64x8::splat(simd, 0.0);
        for (vector, &mark) in self.vectors(column, span).iter().zip(marks) {
            let scaled = mask64x8::from_bitmask(simd, mark.into())
                .select(f64x8::load_array_ref(simd, vector) * scale, zero);
            let coarse = scaled + COARSE;
            highs += coarse.to_bits();
            lows += (scaled - (coarse - COARSE) + FINE).to_bits();
        }
        let terms = (marks.len() * LANES) as u64;
        let total = |sums: u64x8<S>, base: f64| {
            sums.reduce_sum().wrapping_sub(terms.wrapping_mul(base.to_bits())) as i64
        };
        (total(highs, COARSE), total(lows, FINE))
    }

    /// Moves the marked rows to the front of `span`, and returns where the others begin.
    #[inline(always)]
    pub fn partition<S: Simd>(
        &mut self,
        simd: S,
        span: &Range<usize>,
        marks: &[u8],
        spare: &mut Vec<f64>,
    ) -> usize {
        let marked = count_marks(marks);
        let others = span.len() - marked;
        if spare.len() < others + LANES {
            *spare = vec![0.0; others + LANES];
        }
        let whole = span.len() / LANES;
        for stripe in self.data.chunks_exact_mut(self.stride) {
            let stripe = &mut stripe[span.clone()];
            let (mut front, mut back) = (0, 0);
            for (index, &mark) in marks[..whole].iter().enumerate() {
                let x = f64x8::from_slice(simd, &stripe[index * LANES..][..LANES]);
                // The lanes beyond the kept ones land on rows that have been read already.
                x.compress(mask64x8::from_bitmask(simd, mark.into()))
                    .store_slice(&mut stripe[front..][..LANES]);
                x.compress(mask64x8::from_bitmask(simd, (!mark).into()))
                    .store_slice(&mut spare[back..][..LANES]);
                front += mark.count_ones() as usize;
                back += mark.count_zeros() as usize;
            }
            for offset in whole * LANES..stripe.len() {
                let (x, is_marked) = (stripe[offset], usize::from(marks[whole] >> (offset % LANES) & 1));
                (stripe[front], spare[back]) = (x, x);
                (front, back) = (front + is_marked, back + 1 - is_marked);
            }
            stripe[marked..].copy_from_slice(&spare[..others]);
        }
        span.start + marked
    }
}

#[inline(always)]
pub(crate) fn count_marks(marks: &[u8]) -> usize {
    let (words, rest) = marks.as_chunks::<8>();
    let in_words: usize = words.iter().map(|&word| u64::from_ne_bytes(word).count_ones() as usize).sum();
    in_words + rest.iter().map(|mark| mark.count_ones() as usize).sum::<usize>()
}

#[inline(always)]
fn clear_beyond(span: &Range<usize>, marks: &mut [u8]) {
    if let Some(last) = marks.last_mut() {
        *last &= u8::MAX >> (span.len().wrapping_neg() % LANES);
    }
}

#[inline(always)]
fn copy_column<T: Scalar>(values: &[T], dims: usize, column: usize, stripe: &mut [f64]) {
    stripe.iter_mut().zip(values.chunks_exact(dims)).for_each(|(x, row)| *x = row[column].into());
}
