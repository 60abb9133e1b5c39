//! How a table's columns became the numbers of a fit. A model keeps this to treat new rows alike.

use serde::{Deserialize, Serialize};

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

impl Column {
    /// A column that is used as it is.
    pub fn unscaled(name: impl Into<String>) -> Self {
        Self { name: name.into(), named: true, fill: None, log: false, shift: 0.0, scale: 1.0 }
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
