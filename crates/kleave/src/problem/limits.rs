//! The limits on one load as whole masses, checked against its total.

use super::options::{Bound, LoadLimit};
use crate::numeric::Masses;
use crate::runtime::{Clash, Error};

/// Forgives the rounding of decimal input: 95% of 100 is 95, not a hair above it.
const DECIMAL_SLACK: f64 = 1e-15;

/// The least and most mass of each group.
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

fn sum(sizes: &[i64]) -> i64 {
    sizes.iter().fold(0, |sum, &size| sum.saturating_add(size))
}

impl LoadLimit {
    /// The least and the most that it states for a group, in the load's own units.
    pub(crate) fn stated(&self, group: usize, masses: &Masses) -> [Option<f64>; 2] {
        [&self.min, &self.max].map(|bound| match bound.as_ref()? {
            Bound::Share(share) => Some(share * masses.weight(masses.total)),
            bound => bound.of(group),
        })
    }
}

impl Limits {
    pub fn alike(k: usize, min: i64, max: i64) -> Self {
        Self { min: vec![min; k], max: vec![max; k] }
    }

    /// Equal shares of `total`, give or take `margin` or else the rounding of a share.
    pub fn about_share(k: usize, total: i64, margin: i64) -> Self {
        let (floor, ceiling) = (total / k as i64, (total + k as i64 - 1) / k as i64);
        Self::alike(k, (ceiling - margin).clamp(0, floor), (floor + margin).max(ceiling))
    }

    /// The limits of `k` groups, whether or not they can be met.
    pub fn asked(limit: &LoadLimit, k: usize, masses: &Masses) -> Self {
        let (total, unit) = (masses.total, masses.weighing.unit);
        let (equal, mean) = (Self::about_share(k, total, 0), total as f64 / k as f64);
        let (least, most) = limit.tolerance.map_or((0, total), |share| {
            (equal.min[0].min(at_least(mean - mean * share)), equal.max[0].max(at_most(mean + mean * share)))
        });
        let range = |group| {
            let [min, max] = limit.stated(group, masses);
            let max = max.map_or(total, |max| at_most(max / unit));
            (min.map_or(0, |min| at_least(min / unit)).max(least), max.min(most).min(total))
        };
        let (min, max) = (0..k).map(range).unzip();
        Self { min, max }
    }

    /// Refuses limits that not even divided rows could meet, or that one row rules out by itself.
    /// `rows` counts the rows of no mass too. With `leave_out`, rows need not fit.
    pub fn check(&self, limit: &LoadLimit, masses: &Masses, rows: u64, leave_out: bool) -> Result<(), Error> {
        let (k, total, shown) = (self.k(), masses.total, |mass| masses.weighing.shown(mass));
        let counts_rows = self.are_alike() && masses.rows == rows && total == rows as i64;
        let counts_rows = counts_rows && masses.weighing.unit == 1.0;
        let (least, most) = (self.min[0] as u64, self.max.iter().copied().max().unwrap_or(0));
        let stated_most = (0..k).filter_map(|group| limit.stated(group, masses)[1]).reduce(f64::max);
        if masses.heaviest > most && most > 0 && !leave_out {
            let weight = shown(masses.heaviest);
            return Err(match (stated_most.filter(|&max| max < weight), limit.tolerance) {
                (None, Some(share)) => {
                    let k_possible = (total as f64 * (1.0 + share) / masses.heaviest as f64) as usize;
                    Error::HeavyShare { weight, max: shown(most), k_possible }
                }
                (max, _) => Error::HeavyRow { weight, max: max.unwrap_or(shown(most)) },
            });
        }
        if sum(&self.max) < total && !leave_out {
            let (max, size_needed) = (most as u64, rows.div_ceil(k as u64));
            return Err(match counts_rows && max > 0 {
                true => Error::Overfull { rows, k, max, k_needed: rows.div_ceil(max), size_needed },
                false => Error::no_room(masses.weighing, total, sum(&self.max)),
            });
        }
        if sum(&self.min) > total {
            let required = self.min.iter().map(|&min| shown(min)).sum();
            let (k_possible, size_possible) = (rows / least.max(1), rows / k as u64);
            return Err(match counts_rows {
                true => Error::Underfull { rows, k, min: least, k_possible, size_possible },
                false => Error::TooLittle { total: shown(total), required },
            });
        }
        if let Some(group) = (0..k).find(|&group| self.min[group] > self.max[group]) {
            let [min, max] = limit.stated(group, masses);
            let [min, max] = [(min, self.min[group]), (max, self.max[group])]
                .map(|(stated, mass)| stated.filter(|_| limit.tolerance.is_none()).unwrap_or(shown(mass)));
            return Err(Error::EmptyRange { min, max });
        }
        let required = sum(&self.min) - self.min.iter().max().unwrap_or(&0);
        if total - masses.heaviest < required && !leave_out {
            let (weight, rest) = (shown(masses.heaviest), shown(total - masses.heaviest));
            return Err(Error::Starved { weight, rest, required: shown(required) });
        }
        Ok(())
    }

    /// Refuses limits under which some group could have no row, where every row has some mass.
    pub fn check_occupied(&self, limit: &LoadLimit, masses: &Masses) -> Result<(), Error> {
        if let Some(group) = self.max.iter().position(|&max| max < masses.lightest) {
            let max = limit.stated(group, masses)[1].unwrap_or(masses.weighing.shown(self.max[group]));
            return Err(Error::Clash {
                cause: Clash::NoRowFits { max },
                rows: Vec::new(),
                group: Some(group),
            });
        }
        let needed = self.min.iter().fold(0i64, |sum, &min| sum.saturating_add(min.max(masses.lightest)));
        if needed > masses.total { Err(Error::clash(Clash::NoRowToSpare, [])) } else { Ok(()) }
    }

    /// The limits for divided rows: every group gets at least the `lightest` mass if there is enough,
    /// and room that can never be used is dropped, since it would only risk overflow in sums.
    pub fn for_divided_rows(&self, total: i64, lightest: i64) -> Self {
        let raised = self.min.iter().zip(&self.max).map(|(&min, &max)| min.max(lightest.min(max)));
        let min =
            Some(raised.collect::<Vec<_>>()).filter(|min| sum(min) <= total).unwrap_or(self.min.clone());
        let spare = (total - sum(&min)).max(0);
        Self { max: self.max.iter().zip(&min).map(|(&max, min)| max.min(min + spare)).collect(), min }
    }

    /// Whether the limits leave room for `total`, and ask for no more.
    pub fn suit(&self, total: i64) -> bool {
        (sum(&self.min)..=sum(&self.max)).contains(&total)
    }

    /// The limits of `groups[0]`, `groups[1]`… in that order.
    pub fn select(&self, groups: &[usize]) -> Self {
        let (min, max) = groups.iter().map(|&group| (self.min[group], self.max[group])).unzip();
        Self { min, max }
    }

    pub fn k(&self) -> usize {
        self.min.len()
    }

    /// How far a mass lies outside a group's limits.
    #[inline(always)]
    pub fn excess(&self, group: usize, mass: i64) -> i64 {
        (mass - self.max[group]).max(self.min[group] - mass).max(0)
    }

    pub fn admits(&self, masses: &[i64]) -> bool {
        masses.iter().enumerate().all(|(group, &mass)| self.excess(group, mass) == 0)
    }

    /// Brings the limits of the first `k` groups in by a `margin`, or by half of what `total` leaves them.
    pub fn narrow(&mut self, k: usize, total: i64, margin: i64) {
        let [up, down] = [total - sum(&self.min), sum(&self.max) - total]
            .map(|room| margin.min(room / k as i64 / 2).max(0));
        for (min, max) in self.min.iter_mut().zip(&mut self.max).take(k) {
            let third = (*max - *min).max(0) / 3;
            *min += if *min > 0 { up.min(third) } else { 0 };
            *max -= if *max < total { down.min(third) } else { 0 };
        }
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
        // This only makes up for rounding. Limits that do not suit the whole are for the caller to mend.
        if !self.suit(whole) {
            return Self { min, max };
        }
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
}
