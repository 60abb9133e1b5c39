//! Stratified sampling. A simple random sample misses each region's mass, and its mean, by the square
//! root of its points: enough to rank the search's results wrongly.

use super::sample::{Sample, standing_for};
use crate::numeric::Values;
use crate::runtime::{Context, Error, vectorised};
use crate::space::scan::{Goal, Scan, Scanner};
use crate::space::{PowerDiagram, WIDE};

/// The points of a box, in few dimensions.
const BOX_POINTS: usize = 12;
/// In many: the points of the smallest sample in a region, and the most regions.
const REGION_POINTS: usize = 12;
const MAX_REGIONS: usize = 384;

pub(super) struct Strata {
    /// The points, with neighbours mostly near each other.
    order: Vec<usize>,
    /// In many dimensions, each point's region and each region's mean.
    regions: Vec<u32>,
    means: Vec<f64>,
}

impl Strata {
    pub fn new(cx: Context, sample: &Sample, smallest: usize) -> Result<Self, Error> {
        let values = Values::F64(&sample.values);
        let scanner = Scanner::with_boxes_of(cx.level, values, sample.dims, BOX_POINTS);
        let order = (0..sample.len()).map(|position| scanner.row(position)).collect();
        let mut strata = Self { order, regions: Vec::new(), means: Vec::new() };
        if sample.dims >= WIDE {
            // The points are in the order of their hashes, so the first few are a random choice.
            let count = (smallest / REGION_POINTS).min(MAX_REGIONS);
            let seeds = PowerDiagram::free(sample.values[..count * sample.dims].to_vec(), sample.dims);
            let query = Scan::new(&seeds, Goal::Best);
            strata.regions = vec![0; sample.len()];
            let runs = sample.values.chunks(1024 * sample.dims).zip(strata.regions.chunks_mut(1024));
            cx.map(runs.collect(), |(values, regions)| {
                scanner.label(cx, Values::F64(values), &query, regions)
            })?;
            strata.order.sort_by_key(|&point| strata.regions[point]);
            strata.means = means(cx, sample, &strata.regions, count);
        }
        Ok(strata)
    }

    /// The regions' means as points of their own, if there are enough of them for `k` groups. They
    /// are few and free of noise, so the search can afford to find which clumps belong together.
    pub fn summary(&self, sample: &Sample, k: usize) -> Option<Sample> {
        let mut masses = vec![0; self.means.len() / sample.dims];
        self.regions.iter().zip(&sample.masses).for_each(|(&region, mass)| masses[region as usize] += mass);
        let mut summary = Sample::empty(sample.dims, masses.len(), false);
        self.means
            .chunks_exact(sample.dims)
            .zip(masses)
            .for_each(|(mean, mass)| summary.push(mean, mass, None));
        (summary.len() >= 4 * k).then_some(summary)
    }

    /// Takes a point at every step of mass along the order, so that every region gets its due to
    /// within one point.
    pub fn thin(&self, cx: Context, sample: &Sample, size: usize) -> Sample {
        let claim = |&point: &usize| sample.masses[point] as f64 * sample.appeals[point].unwrap_or(1.0);
        let claims: Vec<_> = self.order.iter().map(claim).collect();
        let mut step = claims.iter().sum::<f64>() / size as f64;
        loop {
            let (mut thin, mut regions) = (Sample::empty(sample.dims, size, false), Vec::new());
            let (rate, mut passed, mut taken) = (1.0 / step, 0.5, 0);
            for (&point, claim) in self.order.iter().zip(&claims) {
                passed += claim * rate;
                let count = passed as i64 - std::mem::replace(&mut taken, passed as i64);
                if count > 0 {
                    let appeal = sample.appeals[point];
                    thin.push(
                        sample.row(point),
                        standing_for(sample.masses[point], count, step, appeal, u32::MAX / 2),
                        appeal,
                    );
                    regions.extend(self.regions.get(point));
                }
            }
            // Heavy points take several steps each.
            if 4 * thin.len() >= 3 * size {
                self.recentre(cx, &mut thin, &regions);
                return thin;
            }
            step = (step * (thin.len() + 1) as f64 / size as f64).max(step / 1024.0);
        }
    }

    /// Shifts the points of each region so that they have its true mean.
    fn recentre(&self, cx: Context, thin: &mut Sample, regions: &[u32]) {
        let dims = thin.dims;
        let found = means(cx, thin, regions, self.means.len() / dims);
        for (row, &region) in thin.values.chunks_exact_mut(dims).zip(regions) {
            let shifts = self.means[region as usize * dims..].iter().zip(&found[region as usize * dims..]);
            row.iter_mut().zip(shifts).for_each(|(x, (wanted, found))| *x += wanted - found);
        }
    }
}

fn means(cx: Context, sample: &Sample, regions: &[u32], count: usize) -> Vec<f64> {
    let (mut masses, mut means) = (vec![0; count], vec![0.0; count * sample.dims]);
    regions.iter().zip(&sample.masses).for_each(|(&region, mass)| masses[region as usize] += mass);
    vectorised!(
        cx.level,
        for (point, &region) in regions.iter().enumerate() {
            let share = sample.masses[point] as f64 / masses[region as usize] as f64;
            means[region as usize * sample.dims..]
                .iter_mut()
                .zip(sample.row(point))
                .for_each(|(mean, x)| *mean += share * x);
        }
    );
    means
}
