//! The first questions of every fit: are the rows sound, how large are they, and what do they weigh?

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use crate::numeric::{ExactSum, FixedPoint, Masses, Scalar, Values, Weighing, with_values};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Query, Rows, Shard, Shards};
use crate::space::MAX_MAGNITUDE;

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
    weighted: bool,
    weighty_rows: u64,
    lightest: f64,
    heaviest: f64,
    weight: ExactSum,
}

impl Query for Survey {
    const TAG: u8 = 0;
    type Answer = Findings;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Findings, Error> {
        let rows = &shard.rows;
        let (largest, smallest) =
            with_values!(rows.values(), values => vectorised!(cx.level, magnitudes(values, rows.dims)));
        let is_sound = largest.iter().all(|&large| large <= MAX_MAGNITUDE);
        let (mut weighty_rows, mut lightest, mut heaviest, mut weight) =
            (0, f64::INFINITY, 0.0f64, ExactSum::default());
        let mut weigh = |each: f64, count: usize| {
            if each > 0.0 && count > 0 {
                (lightest, heaviest) = (lightest.min(each), heaviest.max(each));
                weighty_rows += count as u64;
                weight.add(each * count as f64);
            }
        };
        match rows.weights() {
            Some(weights) => weights.iter().for_each(|&each| weigh(each, 1)),
            None => weigh(1.0, rows.len()),
        }
        Ok(Findings {
            rows: rows.len() as u64,
            single_precision: matches!(rows.values(), Values::F32(_)),
            fault: if is_sound { None } else { first_fault(rows) },
            other_dims: None,
            weighted: rows.weights().is_some(),
            largest,
            smallest,
            weighty_rows,
            lightest,
            heaviest,
            weight,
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
        all.weighted |= next.weighted;
        all.weighty_rows += next.weighty_rows;
        (all.lightest, all.heaviest) = (all.lightest.min(next.lightest), all.heaviest.max(next.heaviest));
        all.weight.merge(&next.weight);
    }
}

/// The total mass of the rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Weigh(pub Weighing);

impl Query for Weigh {
    const TAG: u8 = 1;
    type Answer = i64;

    fn answer(&self, shard: &mut Shard, _: Context) -> Result<i64, Error> {
        Ok((0..shard.rows.len()).map(|row| shard.rows.mass(&self.0, row)).sum())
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
    pub weighted: bool,
    pub single_precision: bool,
}

impl Statistics {
    pub fn gather(cx: Context, shards: &mut Shards) -> Result<Self, Error> {
        let found = shards.ask(cx, &Survey)?;
        let dims = found.largest.len();
        let largest = found.largest.iter().copied().fold(0.0, f64::max);
        let weight = found.weight.value();
        if let Some(other) = found.other_dims {
            return Err(Error::Columns { found: other, expected: dims });
        } else if let Some((row, column, value)) = found.fault {
            return Err(Error::BadValue { row, column, value });
        } else if found.rows == 0 {
            return Err(Error::NoRows);
        } else if found.weighty_rows == 0 {
            return Err(Error::NoWeight);
        } else if largest > 0.0 && largest < 1.0 / MAX_MAGNITUDE {
            return Err(Error::TooSmall { largest });
        } else if !(weight * largest * largest * 4.0 * dims as f64).is_finite() {
            return Err(Error::TooHeavy { weight, largest });
        }
        let weighing = Weighing::new(found.lightest, found.heaviest, weight);
        let masses = Masses {
            rows: found.weighty_rows,
            total: if weighing.uniform {
                found.weighty_rows as i64
            } else {
                shards.ask(cx, &Weigh(weighing))?
            },
            lightest: weighing.mass(found.lightest),
            heaviest: weighing.mass(found.heaviest),
            weighing,
        };
        let fixed_point = FixedPoint::new(
            &found.largest,
            &found.smallest,
            &masses,
            found.rows * dims as u64 <= EXACT_VALUES,
        );
        Ok(Self {
            rows: found.rows,
            fixed_point,
            masses,
            weighted: found.weighted,
            single_precision: found.single_precision,
        })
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
