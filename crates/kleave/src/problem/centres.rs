//! The centres of the groups, and how a group's rows decide its centre.

use serde::{Deserialize, Serialize};

use crate::space::{Metric, PowerDiagram, squared};

/// Enough for a ball that is exact but for rounding, in few dimensions.
const BALL_STEPS: usize = 400;
/// Places a centre within a millionth of the way from where the radius stops it.
const HALVINGS: usize = 20;

/// One point a group, in working coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Centres {
    pub dims: usize,
    pub points: Vec<f64>,
}

impl Centres {
    /// The points of some rows or columns of a [`Ground`](super::Ground).
    pub fn numbered(numbers: Vec<u32>) -> Self {
        Self { dims: 1, points: numbers.into_iter().map(f64::from).collect() }
    }

    /// The inverse of [`Centres::numbered`].
    pub fn numbers(&self) -> Vec<usize> {
        self.points.iter().map(|&number| number as usize).collect()
    }

    pub fn k(&self) -> usize {
        self.points.len() / self.dims
    }

    #[inline(always)]
    pub fn point(&self, group: usize) -> &[f64] {
        &self.points[group * self.dims..][..self.dims]
    }

    pub fn point_mut(&mut self, group: usize) -> &mut [f64] {
        &mut self.points[group * self.dims..][..self.dims]
    }

    /// The centres of `groups[0]`, `groups[1]`… in that order.
    pub fn select(&self, groups: &[usize]) -> Self {
        Self {
            dims: self.dims,
            points: groups.iter().flat_map(|&group| self.point(group)).copied().collect(),
        }
    }

    /// Their Voronoi diagram.
    pub fn cells(&self) -> PowerDiagram {
        PowerDiagram::free(self.points.clone(), self.dims)
    }
}

impl From<PowerDiagram> for Centres {
    fn from(cells: PowerDiagram) -> Self {
        Self { dims: cells.dims, points: cells.centres }
    }
}

/// How a mean becomes a centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CentreRule {
    pub metric: Metric,
    /// Callers with `f32` rows see `f32` centres, and the labels must be the best for those.
    pub single_precision: bool,
}

impl CentreRule {
    /// Centres keep all their bits.
    pub fn exact(metric: Metric) -> Self {
        Self { metric, single_precision: false }
    }

    pub fn normalise(self, mean: &mut [f64]) {
        self.metric.normalise(mean);
        if self.single_precision {
            mean.iter_mut().for_each(|x| *x = f64::from(*x as f32));
        }
    }

    /// Takes `centre` from the mean of `points` to the nearest place found from which none is beyond
    /// the squared distance `reach`. If there is no such place, it takes the one that comes nearest.
    pub fn keep_within(self, points: &[&[f64]], reach: f64, centre: &mut [f64], present: &[f64]) {
        let covers = |centre: &[f64]| points.iter().all(|point| squared(point, centre) <= reach);
        if covers(centre) {
            return;
        }
        let (mean, middle) = (centre.to_vec(), self.enclosing_centre(points));
        let towards_mean = |from: &[f64]| {
            let (mut best, mut share) = (from.to_vec(), 0.0);
            for halving in 1..=HALVINGS {
                let tried = share + 1.0 / (1u64 << halving) as f64;
                let mut at: Vec<_> = from.iter().zip(&mean).map(|(x, mean)| x + tried * (mean - x)).collect();
                self.normalise(&mut at);
                if covers(&at) {
                    (best, share) = (at, tried);
                }
            }
            best
        };
        let places = [present, &middle].into_iter().filter(|place| covers(place)).map(towards_mean);
        let nearest = places.min_by(|a, b| squared(a, &mean).total_cmp(&squared(b, &mean)));
        centre.copy_from_slice(nearest.as_ref().unwrap_or(&middle));
    }

    /// The centre of the smallest ball around `points`, by pairwise Frank-Wolfe steps on the dual: the
    /// centre is a weighted mean, and weight passes from the nearest point that has any to the farthest.
    pub fn enclosing_centre(self, points: &[&[f64]]) -> Vec<f64> {
        let (mut centre, mut support) = (points[0].to_vec(), vec![(points[0], 1.0f64)]);
        let by_distance = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0);
        for _ in 0..BALL_STEPS {
            // The few points of the support are balanced before all are searched again.
            let distances = || support.iter().map(|(point, _)| squared(point, &centre)).zip(0..);
            let held = distances().filter(|&(_, index)| support[index].1 > 0.0);
            let (Some(near), Some(mut far)) = (held.min_by(by_distance), distances().max_by(by_distance))
            else {
                break;
            };
            if far.0 <= near.0 * (1.0 + 1e-13) {
                let all = points.iter().map(|point| squared(point, &centre)).zip(0..);
                let Some(next) = all.max_by(by_distance).filter(|next| next.0 > far.0) else { break };
                far = (next.0, support.len());
                support.push((points[next.1], 0.0));
            }
            let (from, to) = (support[near.1].0, support[far.1].0);
            let step = ((far.0 - near.0) / (2.0 * squared(from, to))).min(support[near.1].1);
            centre.iter_mut().zip(from.iter().zip(to)).for_each(|(x, (from, to))| *x += step * (to - from));
            support[near.1].1 -= step;
            support[far.1].1 += step;
        }
        self.normalise(&mut centre);
        centre
    }
}
