//! The caller's own costs from rows to possible centres.

use super::metric::MAX_MAGNITUDE;
use crate::numeric::{Values, with_values};
use crate::runtime::{Context, Error};

/// The columns that are turned at once: enough to use the cache lines that a row brings in.
const BAND: usize = 16;

/// One column after another, since a centre is always weighed against many rows.
pub(crate) struct CostTable {
    rows: usize,
    costs: Vec<f64>,
    /// The greatest cost of a pair that is allowed.
    pub greatest: f64,
    pub has_gaps: bool,
}

impl CostTable {
    /// Checks and keeps the `chosen` columns of a table that has `width` costs in a row.
    pub fn new(cx: Context, table: Values, width: usize, chosen: &[u32]) -> Result<Self, Error> {
        let rows = table.len() / width;
        let mut costs = vec![0.0; rows * chosen.len()];
        let bands = costs.chunks_mut((rows * BAND).max(1)).zip(chosen.chunks(BAND));
        let bands = cx.map(bands.collect(), |(band, columns)| {
            cx.proceed()?;
            let (mut greatest, mut has_gaps) = (0.0f64, false);
            with_values!(table, table => for row in 0..rows {
                for (place, &column) in columns.iter().enumerate() {
                    let value = Into::<f64>::into(table[row * width + column as usize]) + 0.0;
                    if (0.0..=MAX_MAGNITUDE).contains(&value) {
                        greatest = greatest.max(value);
                    } else if value == f64::INFINITY {
                        has_gaps = true;
                    } else {
                        return Err(Error::BadCost { row, column: column as usize, value });
                    }
                    band[place * rows + row] = value;
                }
            });
            Ok((greatest, has_gaps))
        })?;
        let greatest = bands.iter().map(|band| band.0).fold(0.0, f64::max);
        Ok(Self { rows, costs, greatest, has_gaps: bands.iter().any(|band| band.1) })
    }

    /// Infinite if the pair is forbidden.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.costs[column * self.rows + row]
    }
}
