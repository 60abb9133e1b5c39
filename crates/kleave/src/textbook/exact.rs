//! Exact arithmetic on coordinates. Every finite `f64` is a whole multiple of a power of two, so
//! a table is a set of integer points on one fine grid.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

/// Whole numbers up to this are exact as `f64`.
pub(super) const EXACT_IN_F64: u128 = 1 << f64::MANTISSA_DIGITS;

/// Bits of the grid that one limb of a [`Sum`] covers. A limb has room for 2³² terms.
const LIMB_BITS: usize = 32;

/// The grid on which a table's values are integers.
pub(super) struct Grid {
    pub dims: usize,
    /// One step of the grid is `2^exponent`.
    pub exponent: i32,
    limbs: usize,
    /// The true values, by row number, when the `f64` rows only approximate them.
    wide: Option<Vec<u128>>,
}

/// A row: its number in the input and its values as `f64`.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub row: u32,
    pub values: &'a [f64],
}

impl Grid {
    /// The coarsest grid that holds these finite values.
    pub fn of_floats(values: &[f64], dims: usize) -> Self {
        let exponents = values.iter().filter(|&&x| x != 0.0).map(|&x| decompose(x).1);
        let (low, high) = exponents.fold((0, 0), |(low, high), e| (e.min(low), e.max(high)));
        Self { dims, exponent: low, limbs: (high - low) as usize / LIMB_BITS + 1, wide: None }
    }

    /// The grid and `f64` rows for integers, moved so that each column starts at zero.
    pub fn of_integers(values: &[i128], dims: usize) -> (Self, Vec<f64>) {
        let least = column_minima(values, dims);
        let moved: Vec<u128> =
            values.iter().zip(least.iter().cycle()).map(|(x, &low)| x.abs_diff(low)).collect();
        let rows: Vec<f64> = moved.iter().map(|&x| x as f64).collect();
        if moved.iter().all(|&x| x <= EXACT_IN_F64) {
            return (Self::of_floats(&rows, dims), rows);
        }
        (Self { dims, exponent: 0, limbs: 64 / LIMB_BITS + 1, wide: Some(moved) }, rows)
    }

    /// Whether the `f64` rows are rounded.
    pub fn is_rounded(&self) -> bool {
        self.wide.is_some()
    }

    fn wide_row(&self, point: Point) -> Option<&[u128]> {
        Some(&self.wide.as_ref()?[point.row as usize * self.dims..][..self.dims])
    }

    /// A point's coordinates in steps of the grid.
    pub fn steps(&self, point: Point) -> Vec<IBig> {
        if let Some(wide) = self.wide_row(point) {
            return wide.iter().map(|&x| x.into()).collect();
        }
        let steps = |&x: &f64| {
            let (mantissa, shift) = self.locate(x);
            IBig::from(mantissa) << shift
        };
        point.values.iter().map(steps).collect()
    }

    /// Orders by the first coordinate, then by the others.
    pub fn compare(&self, a: Point, b: Point) -> Ordering {
        match (self.wide_row(a), self.wide_row(b)) {
            (Some(a), Some(b)) => a.cmp(b),
            _ => a.values.partial_cmp(b.values).unwrap_or(Ordering::Equal),
        }
    }

    /// The mean of `count` points whose coordinates add up to `sum`.
    pub fn mean(&self, sum: &[IBig], count: usize) -> Vec<f64> {
        sum.iter().map(|total| quotient(total, &count.into(), self.exponent)).collect()
    }

    /// `x` as `mantissa << shift` steps.
    fn locate(&self, x: f64) -> (i64, usize) {
        if x == 0.0 {
            return (0, 0);
        }
        let (mantissa, exponent) = decompose(x);
        (mantissa, (exponent - self.exponent) as usize)
    }
}

/// An exact running sum of points that takes one native addition a coordinate.
pub(super) struct Sum<'a> {
    grid: &'a Grid,
    limbs: Vec<i128>,
}

impl<'a> Sum<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        Self { grid, limbs: vec![0; grid.dims * grid.limbs] }
    }

    /// Adds the point `sign` times, where `sign` is 1 or −1.
    pub fn add(&mut self, point: Point, sign: i64) {
        let columns = self.limbs.chunks_exact_mut(self.grid.limbs);
        if let Some(wide) = self.grid.wide_row(point) {
            for (limbs, &x) in columns.zip(wide) {
                limbs[0] += i128::from(sign) * i128::from(x as u64);
                limbs[64 / LIMB_BITS] += i128::from(sign) * (x >> 64) as i128;
            }
        } else {
            for (limbs, &x) in columns.zip(point.values) {
                let (mantissa, shift) = self.grid.locate(x);
                limbs[shift / LIMB_BITS] += i128::from(sign * mantissa) << (shift % LIMB_BITS);
            }
        }
    }

    /// Adds this sum to `total`, in steps of the grid, and starts again from zero.
    pub fn drain_into(&mut self, total: &mut [IBig]) {
        for (limbs, total) in self.limbs.chunks_exact_mut(self.grid.limbs).zip(total) {
            for (place, limb) in limbs.iter_mut().enumerate().filter(|(_, limb)| **limb != 0) {
                *total += IBig::from(std::mem::take(limb)) << (place * LIMB_BITS);
            }
        }
    }
}

/// The least value of each column.
pub(super) fn column_minima<T: Copy + Ord>(values: &[T], dims: usize) -> Vec<T> {
    let mut least = values[..dims].to_vec();
    for row in values.chunks_exact(dims) {
        least.iter_mut().zip(row).for_each(|(low, &x)| *low = x.min(*low));
    }
    least
}

/// A non-zero `x` as an odd mantissa and a power of two.
fn decompose(x: f64) -> (i64, i32) {
    let bits = x.to_bits();
    let (biased, fraction) = ((bits >> 52) as i32 & 0x7ff, (bits & ((1 << 52) - 1)) as i64);
    let (mantissa, exponent) =
        if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) };
    let zeros = mantissa.trailing_zeros();
    let odd = mantissa >> zeros;
    (if x < 0.0 { -odd } else { odd }, exponent + zeros as i32)
}

/// The number of bits in the magnitude of `x`.
pub(super) fn bit_length(x: &IBig) -> usize {
    x.unsigned_abs().bit_len()
}

/// `numerator / denominator × 2^exponent` to within four roundings, however long the integers are.
pub(super) fn quotient(numerator: &IBig, denominator: &IBig, exponent: i32) -> f64 {
    let leading = |x: &IBig| {
        let dropped = bit_length(x).saturating_sub(120);
        ((x >> dropped).to_f64().value(), dropped as i32)
    };
    let ((top, up), (bottom, down)) = (leading(numerator), leading(denominator));
    libm::scalbn(top / bottom, exponent + up - down)
}

/// The dot product of two integer vectors.
pub(super) fn dot(a: &[IBig], b: &[IBig]) -> IBig {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
