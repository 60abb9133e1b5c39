//! Size limits as whole masses, checked against the data.

use super::options::{Balance, Bound, MAX_GROUPS};
use crate::numeric::Masses;
use crate::runtime::Error;

/// Forgives the rounding of decimal input: 95% of 100 is 95, not a hair above it.
const DECIMAL_SLACK: f64 = 1e-15;

/// The least and most mass of each group. They can be met if rows may be divided.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limits {
    pub min: Vec<i64>,
    pub max: Vec<i64>,
}

pub(crate) fn at_most(mass: f64) -> i64 {
    (mass * (1.0 + DECIMAL_SLACK)).floor() as i64
}

pub(crate) fn at_least(mass: f64) -> i64 {
    (mass * (1.0 - DECIMAL_SLACK)).ceil() as i64
}

impl Balance {
    /// Whether any limit replaces the default of equal sizes.
    pub(crate) fn has_limits(&self) -> bool {
        self.min_size.is_some() || self.max_size.is_some() || self.tolerance.is_some()
    }
}

impl Limits {
    /// Without `k`, the limits decide the number of groups.
    pub fn resolve(balance: &Balance, k: Option<usize>, masses: &Masses) -> Result<Self, Error> {
        let k = match (k, &balance.min_size, &balance.max_size) {
            (Some(k), ..) => k,
            (_, Some(Bound::Each(sizes)), _) | (_, _, Some(Bound::Each(sizes))) => sizes.len(),
            (_, _, Some(Bound::All(max))) => fewest_groups(*max, masses)?,
            _ => return Err(Error::MissingK),
        };
        if masses.rows < k as u64 {
            return Err(Error::TooFewRows { rows: masses.rows, k });
        }
        let mut limits = Self::asked(balance, k, masses);
        if balance.has_limits() {
            limits.check_heaviest(balance, masses)?;
        }
        limits.check(masses)?;
        // Room that can never be used would only risk overflow in sums of limits.
        let spare = masses.total - limits.min.iter().sum::<i64>();
        limits.max.iter_mut().zip(&limits.min).for_each(|(max, min)| *max = (*max).min(min + spare));
        if balance.has_limits() && limits.max.iter().all(|&max| max < masses.heaviest) {
            let (weight, rest) = (masses.heaviest, masses.total - masses.heaviest);
            let required = masses.total - spare - limits.min.iter().max().unwrap_or(&0);
            let [weight, rest, required] = [weight, rest, required].map(|mass| masses.weighing.shown(mass));
            return Err(Error::Starved { weight, rest, required });
        }
        Ok(limits)
    }

    /// The limits of `k` groups, whether or not they can be met.
    pub fn asked(balance: &Balance, k: usize, masses: &Masses) -> Self {
        let (total, unit) = (masses.total, masses.weighing.unit);
        let (floor, ceiling) = (total / k as i64, (total + k as i64 - 1) / k as i64);
        let mean = total as f64 / k as f64;
        let (least, most) = match balance.tolerance {
            Some(share) => {
                (floor.min(at_least(mean - mean * share)), ceiling.max(at_most(mean + mean * share)))
            }
            None if balance.has_limits() => (0, total),
            None => (floor, ceiling),
        };
        let stated = |bound: &Option<Bound>, group| {
            bound.as_ref().and_then(|bound| bound.of(group)).map(|size| size / unit)
        };
        let min = (0..k).map(|group| {
            stated(&balance.min_size, group).map_or(0, at_least).max(least).max(masses.lightest)
        });
        let max =
            (0..k).map(|group| stated(&balance.max_size, group).map_or(total, at_most).min(most).min(total));
        Self { min: min.collect(), max: max.collect() }
    }

    fn check_heaviest(&self, balance: &Balance, masses: &Masses) -> Result<(), Error> {
        let max = self.max.iter().copied().max().unwrap_or(0);
        if masses.heaviest <= max {
            return Ok(());
        }
        let (weight, max) = (masses.weighing.shown(masses.heaviest), masses.weighing.shown(max));
        Err(match balance.tolerance.filter(|_| balance.max_size.is_none()) {
            Some(share) => {
                let k_possible = (masses.total as f64 * (1.0 + share) / masses.heaviest as f64) as usize;
                Error::HeavyShare { weight, max, k_possible }
            }
            None => Error::HeavyRow { weight, max },
        })
    }

    fn check(&self, masses: &Masses) -> Result<(), Error> {
        let sum = |sizes: &[i64]| sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size));
        let (k, rows, total) = (self.k(), masses.rows, masses.total);
        let counts_rows = self.are_alike() && masses.weighing.uniform && masses.weighing.unit == 1.0;
        let (min, max) = (self.min[0] as u64, self.max[0] as u64);
        if sum(&self.max) < total {
            return Err(if counts_rows && max > 0 {
                Error::Overfull {
                    rows,
                    k,
                    max,
                    k_needed: rows.div_ceil(max),
                    size_needed: rows.div_ceil(k as u64),
                }
            } else {
                Error::no_room(masses.weighing, total, sum(&self.max))
            });
        }
        if sum(&self.min) > total {
            return Err(if counts_rows {
                Error::Underfull { rows, k, min, k_possible: rows / min, size_possible: rows / k as u64 }
            } else {
                let required = self.min.iter().map(|&min| masses.weighing.shown(min)).sum();
                Error::TooLittle { total: masses.weighing.shown(total), required }
            });
        }
        match self.min.iter().zip(&self.max).find(|(min, max)| min > max) {
            Some((&min, &max)) => {
                Err(Error::EmptyRange { min: masses.weighing.shown(min), max: masses.weighing.shown(max) })
            }
            None => Ok(()),
        }
    }

    pub fn k(&self) -> usize {
        self.min.len()
    }

    /// How far a mass lies outside a group's limits.
    #[inline(always)]
    pub fn excess(&self, group: usize, mass: i64) -> i64 {
        (mass - self.max[group]).max(self.min[group] - mass).max(0)
    }

    /// The sum of the groups' squared excesses.
    pub fn breach(&self, masses: &[i64]) -> f64 {
        let excesses = masses.iter().enumerate().map(|(group, &mass)| self.excess(group, mass) as f64);
        excesses.map(|excess| excess * excess).sum()
    }

    pub fn admits(&self, masses: &[i64]) -> bool {
        self.breach(masses) == 0.0
    }

    /// Widens each group's limits just enough for its mass.
    pub fn widen(&mut self, masses: &[i64]) {
        for (group, &mass) in masses.iter().enumerate() {
            (self.min[group], self.max[group]) = (self.min[group].min(mass), self.max[group].max(mass));
        }
    }

    /// Whether all groups have the same limits, so that their order is free.
    pub fn are_alike(&self) -> bool {
        self.min.iter().all(|&min| min == self.min[0]) && self.max.iter().all(|&max| max == self.max[0])
    }

    /// The same limits for a sample whose mass is `part` where all rows have `whole`.
    pub fn scaled(&self, whole: i64, part: i64) -> Self {
        if whole == part {
            return self.clone();
        }
        let scale = |size: &i64| {
            ((i128::from(*size) * i128::from(part) + i128::from(whole / 2)) / i128::from(whole)) as i64
        };
        let mut min: Vec<_> = self.min.iter().map(|size| scale(size).max(1)).collect();
        let mut max: Vec<_> = self.max.iter().map(|size| scale(size).max(1)).collect();
        while min.iter().sum::<i64>() > part.max(self.k() as i64) {
            min.iter_mut().for_each(|min| *min = (*min - 1).max(1));
        }
        while max.iter().fold(0i64, |sum, &max| sum.saturating_add(max)) < part {
            max.iter_mut().for_each(|max| *max += 1);
        }
        Self { min, max }
    }

    /// Sizes within the limits that add up to `total` and are as even as those allow.
    pub fn targets(&self, total: i64) -> Vec<f64> {
        let at = |even: f64| {
            self.min.iter().zip(&self.max).map(move |(&min, &max)| even.clamp(min as f64, max as f64))
        };
        let (mut low, mut high) = (0.0, total as f64);
        for _ in 0..50 {
            let even = 0.5 * (low + high);
            *(if at(even).sum::<f64>() < total as f64 { &mut low } else { &mut high }) = even;
        }
        at(high).collect()
    }

    /// The limits as a model records them, in weight. One that nobody asked for is left out.
    pub fn shown(&self, balance: &Balance, masses: &Masses) -> Vec<[Option<f64>; 2]> {
        let is_implied = balance.tolerance.is_some() || (!balance.has_limits() && masses.weighing.uniform);
        let show = |bound: &Option<Bound>, group: usize, mass: i64| match is_implied {
            true => Some(masses.weight(mass)),
            false => bound.as_ref().and_then(|bound| bound.of(group)),
        };
        (0..self.k())
            .map(|g| [show(&balance.min_size, g, self.min[g]), show(&balance.max_size, g, self.max[g])])
            .collect()
    }
}

fn fewest_groups(max_size: f64, masses: &Masses) -> Result<usize, Error> {
    let max = at_most(max_size / masses.weighing.unit).min(masses.total);
    if max < masses.heaviest {
        return Err(Error::HeavyRow { weight: masses.weight(masses.heaviest), max: max_size });
    }
    match ((masses.total + max - 1) / max) as usize {
        needed if needed > MAX_GROUPS => Err(Error::LimitsNeedMore { needed, k: MAX_GROUPS }),
        needed => Ok(needed),
    }
}
