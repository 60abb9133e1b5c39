//! Rows of either floating-point width.

/// Numbers of either width, row after row.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// Single precision. Centres are then rounded to it too.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// A number type that rows may have: `f32` or `f64`.
pub trait Scalar: Copy + Into<f64> + Send + Sync + 'static {
    /// The gap between 1 and the next larger number.
    const EPSILON: f64;

    /// Wraps a slice of this type.
    fn values(values: &[Self]) -> Values<'_>;

    /// The nearest number of this type.
    fn rounded(value: f64) -> Self;
}

impl Scalar for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }

    fn values(values: &[Self]) -> Values<'_> {
        Values::F32(values)
    }
}

impl Scalar for f64 {
    const EPSILON: f64 = f64::EPSILON;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }

    fn values(values: &[Self]) -> Values<'_> {
        Values::F64(values)
    }
}

/// Runs `$body` with `$slice` bound to the numbers at their own width.
macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::numeric::Values::F32($slice) => $body,
            $crate::numeric::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use with_values;

impl Values<'_> {
    pub(crate) fn len(self) -> usize {
        with_values!(self, values => values.len())
    }
}
