//! The first queries of every fit: are the rows sound, how large are they, and what do they weigh?

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use crate::numeric::{ExactSum, FixedPoint, Masses, Scalar, Values, Weighing, with_values};
use crate::problem::{CentreRule, Quantity, Source};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Query, Rows, Shard, Shards};
use crate::space::{MAX_MAGNITUDE, Metric};

/// Up to this many values, sums keep every bit; it costs too little to notice.
const EXACT_VALUES: u64 = 1 << 14;

#[derive(Serialize, Deserialize)]
pub(crate) struct Survey;

#[derive(Serialize, Deserialize)]
pub(crate) struct Findings {
    rows: u64,
    single_precision: bool,
    /// Each column's extreme magnitudes, zero aside.
    largest: Vec<f64>,
    smallest: Vec<f64>,
    /// The row, column and value of the first one that cannot be used.
    fault: Option<(usize, usize, f64)>,
    /// The columns of a shard that differs from the first.
    other_dims: Option<usize>,
    weights: Amounts,
}

/// How a weight or a load is spread over the rows that have any.
#[derive(Serialize, Deserialize)]
pub(super) struct Amounts {
    rows: u64,
    least: f64,
    most: f64,
    total: ExactSum,
}

impl Amounts {
    pub fn of(values: &[f64]) -> Self {
        let positive = values.iter().copied().filter(|&value| value > 0.0);
        let (least, most) =
            positive.clone().fold((f64::INFINITY, 0.0), |(least, most), x| (x.min(least), x.max(most)));
        Self { rows: positive.clone().count() as u64, least, most, total: positive.collect() }
    }

    pub fn of_weights(rows: &Rows) -> Self {
        let count = rows.len().min(1);
        let ones = || Self {
            rows: rows.len() as u64,
            total: ExactSum::from_iter([rows.len() as f64]),
            ..Self::of(&[1.0][..count])
        };
        rows.weights().map_or_else(ones, Self::of)
    }

    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        (self.least, self.most) = (self.least.min(other.least), self.most.max(other.most));
        self.total.merge(&other.total);
    }

    /// Chooses the unit of mass, and sums the masses in it.
    pub fn weigh(&self, cx: Context, shards: &mut Shards, source: Source) -> Result<Masses, Error> {
        let (rows, total, (least, most)) =
            (self.rows, self.total.value(), if self.rows > 0 { (self.least, self.most) } else { (1.0, 1.0) });
        if !total.is_finite() {
            return Err(Error::TooHeavy { weight: total, largest: most });
        }
        let weighing = Weighing::new(least, most, total);
        let total = if weighing.uniform {
            rows as i64
        } else {
            shards.ask(cx, &Weigh(Quantity { source, weighing }))?
        };
        Ok(Masses {
            rows,
            total,
            lightest: weighing.mass(least),
            heaviest: weighing.mass(most).min(total),
            weighing,
        })
    }
}

impl Query for Survey {
    const TAG: u8 = 0;
    type Answer = Findings;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Findings, Error> {
        let rows = &shard.rows;
        let (largest, smallest) =
            with_values!(rows.values(), values => vectorised!(cx.level, magnitudes(values, rows.dims)));
        let is_sound = largest.iter().all(|&large| large <= MAX_MAGNITUDE);
        Ok(Findings {
            rows: rows.len() as u64,
            single_precision: matches!(rows.values(), Values::F32(_)),
            fault: if is_sound { None } else { first_fault(rows) },
            other_dims: None,
            largest,
            smallest,
            weights: Amounts::of_weights(rows),
        })
    }

    fn merge(all: &mut Findings, next: Findings) {
        all.fault =
            all.fault.or(next.fault.map(|(row, column, value)| (row + all.rows as usize, column, value)));
        let differs = (next.largest.len() != all.largest.len()).then_some(next.largest.len());
        all.other_dims = all.other_dims.or(differs).or(next.other_dims);
        all.rows += next.rows;
        all.single_precision &= next.single_precision;
        all.largest.iter_mut().zip(next.largest).for_each(|(a, b)| *a = a.max(b));
        all.smallest.iter_mut().zip(next.smallest).for_each(|(a, b)| *a = a.min(b));
        all.weights.merge(&next.weights);
    }
}

/// The total mass of the rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Weigh(Quantity);

impl Query for Weigh {
    const TAG: u8 = 1;
    type Answer = i64;

    fn answer(&self, shard: &mut Shard, _: Context) -> Result<i64, Error> {
        Ok((0..shard.rows.len()).map(|row| shard.attributes.mass(&self.0, row, shard.rows.weight(row))).sum())
    }

    fn merge(total: &mut i64, next: i64) {
        *total += next;
    }
}

/// What a fit knows of its rows before it starts.
#[derive(Clone, Debug)]
pub(crate) struct Statistics {
    /// With the weightless ones.
    pub rows: u64,
    pub fixed_point: FixedPoint,
    pub masses: Masses,
    pub single_precision: bool,
}

impl Shards<'_> {
    /// Refuses rows that are here and have NaN, infinity or a value too large to square.
    pub(crate) fn check_values(&self, cx: Context) -> Result<(), Error> {
        let mut earlier = 0;
        for shard in if let Self::Local(shards) = self { &shards[..] } else { &[] } {
            check_values(cx.level, &shard.rows).map_err(|error| error.after_rows(earlier))?;
            earlier += shard.rows.len();
        }
        Ok(())
    }
}

impl Statistics {
    pub fn centre_rule(&self, metric: Metric) -> CentreRule {
        CentreRule { metric, single_precision: self.single_precision }
    }

    pub fn gather(cx: Context, shards: &mut Shards) -> Result<Self, Error> {
        let found = shards.ask(cx, &Survey)?;
        let dims = found.largest.len();
        let largest = found.largest.iter().copied().fold(0.0, f64::max);
        let weight = found.weights.total.value();
        if let Some(other) = found.other_dims {
            return Err(Error::Columns { found: other, expected: dims });
        } else if let Some((row, column, value)) = found.fault {
            return Err(Error::BadValue { row, column, value });
        } else if found.rows == 0 {
            return Err(Error::NoRows);
        } else if found.weights.rows == 0 {
            return Err(Error::NoWeight);
        } else if largest > 0.0 && largest < 1.0 / MAX_MAGNITUDE {
            return Err(Error::TooSmall { largest });
        } else if !(weight * largest * largest * 4.0 * dims as f64).is_finite() {
            return Err(Error::TooHeavy { weight, largest });
        }
        let masses = found.weights.weigh(cx, shards, Source::Weight)?;
        let fixed_point = FixedPoint::new(
            &found.largest,
            &found.smallest,
            &masses,
            found.rows * dims as u64 <= EXACT_VALUES,
        );
        Ok(Self { rows: found.rows, fixed_point, masses, single_precision: found.single_precision })
    }
}

/// Refuses rows with NaN, infinity or a value too large to square.
pub(crate) fn check_values(level: Level, rows: &Rows) -> Result<(), Error> {
    #[inline(always)]
    fn all_sound<T: Scalar>(values: &[T]) -> bool {
        values.iter().fold(0, |most, &x| x.into().abs().to_bits().max(most)) <= MAX_MAGNITUDE.to_bits()
    }
    let is_sound = with_values!(rows.values(), values => vectorised!(level, all_sound(values)));
    let fault = if is_sound { None } else { first_fault(rows) };
    fault.map_or(Ok(()), |(row, column, value)| Err(Error::BadValue { row, column, value }))
}

fn first_fault(rows: &Rows) -> Option<(usize, usize, f64)> {
    fn find<T: Scalar>(values: &[T]) -> Option<(usize, f64)> {
        values.iter().map(|&x| x.into()).enumerate().find(|(_, x)| x.is_nan() || x.abs() > MAX_MAGNITUDE)
    }
    let (index, value) = with_values!(rows.values(), values => find(values))?;
    Some((index / rows.dims, index % rows.dims, value))
}

/// Each column's largest magnitude, infinite if it holds NaN, and its smallest above zero.
#[inline(always)]
fn magnitudes<T: Scalar>(values: &[T], dims: usize) -> (Vec<f64>, Vec<f64>) {
    // Several rows side by side fill the vectors. As integers, NaN is the largest and, less one, zero is too.
    let width = dims * if dims < 64 { 32 } else { 1 };
    let (mut most, mut least) = (vec![0u64; width], vec![u64::MAX; width]);
    for run in values.chunks(width) {
        for ((most, least), &x) in most.iter_mut().zip(&mut least).zip(run) {
            let bits = x.into().abs().to_bits();
            (*most, *least) = (bits.max(*most), bits.wrapping_sub(1).min(*least));
        }
    }
    let magnitude = |bits: u64| f64::from_bits(bits.min(f64::INFINITY.to_bits()));
    let largest = |column| most[column..].iter().step_by(dims).fold(0.0, |a, &b| magnitude(b).max(a));
    let smallest = |column| {
        least[column..]
            .iter()
            .step_by(dims)
            .fold(f64::INFINITY, |a, &b| magnitude(b.saturating_add(1)).min(a))
    };
    ((0..dims).map(largest).collect(), (0..dims).map(smallest).collect())
}
