//! Changes that lift a fit out of its local optimum.

use super::sample::Sample;
use super::starts::by_halving;
use crate::numeric::{Random, Values};
use crate::runtime::{Context, Error, vectorised};
use crate::space::scan::{Goal, Scan, Scanner};
use crate::space::{PowerDiagram, squared};

/// How well each centre serves the sample.
pub(super) struct CentreUse {
    labels: Vec<u32>,
    /// Each point's mass times its squared distance.
    costs: Vec<f64>,
    errors: Vec<f64>,
    /// What each group's rows would lose by going to their runners-up.
    worths: Vec<f64>,
}

impl CentreUse {
    pub fn new(cx: Context, sample: &Sample, scanner: &Scanner, cells: &PowerDiagram) -> Result<Self, Error> {
        let (mut labels, mut gaps) = (vec![0; sample.len()], vec![0.0; sample.len()]);
        scanner.scan(cx, Values::F64(&sample.values), &Scan::new(cells, Goal::Gap), &mut |ranked| {
            for (position, (&group, &gap)) in (ranked.start..).zip(ranked.groups(0).iter().zip(ranked.gaps()))
            {
                (labels[scanner.row(position)], gaps[scanner.row(position)]) = (group, gap);
            }
        })?;
        let (mut errors, mut worths) = (vec![0.0; cells.k()], vec![0.0; cells.k()]);
        let mut costs = gaps;
        vectorised!(
            cx.level,
            for (point, cost) in costs.iter_mut().enumerate() {
                let (group, mass) = (labels[point] as usize, sample.masses[point] as f64);
                worths[group] += mass * *cost;
                *cost = mass * squared(sample.row(point), cells.centre(group));
                errors[group] += *cost;
            }
        );
        Ok(Self { labels, costs, errors, worths })
    }

    /// Adds a centre to each of about the `count` groups with the most error.
    pub fn grow(
        &self,
        sample: &Sample,
        cells: &PowerDiagram,
        count: usize,
        random: &mut Random,
    ) -> PowerDiagram {
        let mut drawn: Vec<_> = self.errors.iter().map(|error| (error * random.unit(), None)).collect();
        for (point, (&label, &cost)) in self.labels.iter().zip(&self.costs).enumerate() {
            let (rest, choice) = &mut drawn[label as usize];
            if *rest >= 0.0 && cost > 0.0 {
                (*rest, *choice) = (*rest - cost, Some(point));
            }
        }
        let groups = noisy_order(&self.errors, 0.6, random).into_iter().rev();
        let points = groups.filter_map(|group| drawn[group].1).take(count);
        PowerDiagram::free(
            cells.centres.iter().chain(points.flat_map(|point| sample.row(point))).copied().collect(),
            cells.dims,
        )
    }

    /// Keeps `k` centres, dropping those that are worth least. Close neighbours cover for each other,
    /// so only one of them goes.
    pub fn shrink(&self, cells: &PowerDiagram, k: usize, random: &mut Random) -> PowerDiagram {
        let (mut is_spared, mut is_kept, mut left) =
            (vec![false; cells.k()], vec![true; cells.k()], cells.k());
        for group in noisy_order(&self.worths, 0.1, random) {
            if left > k && !is_spared[group] {
                is_kept[group] = false;
                left -= 1;
                let others = (0..cells.k()).filter(|&other| is_kept[other]);
                let apart = others.map(|other| (squared(cells.centre(group), cells.centre(other)), other));
                apart
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .into_iter()
                    .for_each(|(_, nearest)| is_spared[nearest] = true);
            }
        }
        cells.select(&(0..cells.k()).filter(|&group| is_kept[group]).collect::<Vec<_>>())
    }

    /// Moves a centre from where rows are scarce to where error is high.
    pub fn relocate(&self, sample: &Sample, cells: &mut PowerDiagram, random: &mut Random) {
        let [a, b] = [0; 2].map(|_| random.below(cells.k()));
        let group = if cells.prices[a] <= cells.prices[b] { a } else { b };
        let point =
            if random.below(2) == 0 { random.weighted(&self.costs) } else { random.below(sample.len()) };
        let host = self.labels[point] as usize;
        let middle: Vec<_> =
            sample.row(point).iter().zip(cells.centre(host)).map(|(x, c)| 0.5 * (x + c)).collect();
        cells.centre_mut(group).copy_from_slice(&middle);
        cells.prices[group] = cells.prices[host];
    }

    /// Divides the rows of a few neighbouring groups afresh.
    pub fn redivide(
        &self,
        cx: Context,
        sample: &Sample,
        targets: &[f64],
        cells: &mut PowerDiagram,
        random: &mut Random,
    ) {
        let seed = if random.below(2) == 0 { random.weighted(&self.errors) } else { random.below(cells.k()) };
        let apart: Vec<_> =
            (0..cells.k()).map(|group| squared(cells.centre(group), cells.centre(seed))).collect();
        let mut near = noisy_order(&apart, 0.5, random);
        near.truncate(2 + random.below(6));
        random.shuffle(&mut near);
        let members = (0..sample.len()).filter(|&point| near.contains(&(self.labels[point] as usize)));
        let old = cells.select(&near);
        let groups: Vec<_> = near.iter().map(|&group| (group, targets[group])).collect();
        by_halving(cx, sample, members, &groups, random, &mut cells.centres);
        for &group in &near {
            cells.prices[group] = old.prices[old.owner(cells.centre(group)) as usize];
        }
    }
}

/// The indices from least to greatest value, each value first raised by up to `noise` of itself.
fn noisy_order(values: &[f64], noise: f64, random: &mut Random) -> Vec<usize> {
    let keys: Vec<_> = values.iter().map(|value| value * (1.0 + noise * random.unit())).collect();
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    order
}
