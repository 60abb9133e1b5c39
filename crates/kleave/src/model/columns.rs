//! How a table's columns became the numbers of a fit. A model keeps this to treat new rows alike.

use serde::{Deserialize, Serialize};

use crate::numeric::ExactSum;

/// One column that a fit used, and its scaling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its header, or its 1-based position in a table without one.
    pub name: String,
    /// Whether `name` is a header.
    pub named: bool,
    /// What stands in for an empty cell, in the input's units.
    pub fill: Option<f64>,
    /// Whether values first become sign(x)·ln(1 + |x|).
    pub log: bool,
    /// Subtracted next.
    pub shift: f64,
    /// Divided by last.
    pub scale: f64,
}

/// The columns of a table that a fit's rules read, by which they are found again among new rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleColumns {
    /// The column that names a row's group.
    pub pin: Option<String>,
    /// The column whose values stay together.
    pub together: Option<String>,
    /// The column whose values stay apart.
    pub apart: Option<String>,
    /// The column that groups stay within.
    pub within: Option<String>,
    /// The value of that column for each code.
    pub within_values: Vec<String>,
    /// The column of the links that gives their lengths.
    pub link_length: Option<String>,
    /// What links or costs call each group's centre. Empty if distance is straight.
    pub centre_ids: Vec<String>,
}

impl Column {
    /// A column that is used as it is.
    pub fn unscaled(name: impl Into<String>) -> Self {
        Self { name: name.into(), named: true, fill: None, log: false, shift: 0.0, scale: 1.0 }
    }

    /// Sets `fill` to the median of `values`, in which NaN stands for an empty cell.
    pub fn fill_with_median(&mut self, values: &[f64]) {
        let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let count = known.len();
        self.fill = (count > 0).then(|| {
            let (below, &mut middle, _) = known.select_nth_unstable_by(count / 2, f64::total_cmp);
            let lower = below.iter().copied().max_by(f64::total_cmp).filter(|_| count.is_multiple_of(2));
            lower.map_or(middle, |lower| lower.midpoint(middle))
        });
    }

    /// Sets `shift` and `scale` so that `values` become standard scores, whatever their order.
    /// Two distinct values become 0 and 1 instead, so that a rare flag does not take a group.
    ///
    /// ```
    /// let mut column = kleave::Column::unscaled("visits");
    /// column.standardise(&[2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]);
    /// assert_eq!((column.apply(5.0), column.apply(9.0)), (0.0, 2.0));
    /// ```
    pub fn standardise(&mut self, values: &[f64]) {
        (self.shift, self.scale) = (0.0, 1.0);
        let known = || values.iter().filter(|value| !value.is_nan()).map(|&value| self.apply(value));
        let (low, high) =
            known().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        if low > high {
            return;
        }
        let (shift, scale) = if known().all(|value| value == low || value == high) {
            (low, high - low)
        } else {
            // In units of a power of two near the largest value, squares neither overflow nor vanish.
            let unit = libm::scalbn(1.0, libm::ilogb(low.abs().max(high.abs())));
            let all = || values.iter().map(|&value| self.apply(value) / unit).filter(|value| !value.is_nan());
            let count = all().count() as f64;
            let mean = all().collect::<ExactSum>().value() / count;
            let squares: ExactSum = all().map(|value| (value - mean) * (value - mean)).collect();
            (mean * unit, (squares.value() / count).sqrt() * unit)
        };
        // Adding zero turns −0 into 0, which would otherwise depend on the order of the rows.
        (self.shift, self.scale) = (shift + 0.0, if scale > 0.0 { scale.min(f64::MAX) } else { 1.0 });
    }

    /// From the input's units to the fit's. NaN stands for an empty cell.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let value = if value.is_nan() { self.fill.unwrap_or(value) } else { value };
        let value = if self.log { libm::log1p(value.abs()).copysign(value) } else { value };
        (value - self.shift) / self.scale
    }

    /// From the fit's units to the input's.
    pub fn invert(&self, scaled: f64) -> f64 {
        let value = scaled * self.scale + self.shift;
        if self.log { libm::expm1(value.abs()).copysign(value) } else { value }
    }
}
