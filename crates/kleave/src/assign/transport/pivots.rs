//! A warm start: carries prices over from one set of centres to the next.
//!
//! A centre that lies far from its boundaries, drawn off by outliers or rows across a sea, changes
//! its costs there by far more than rows differ. Its price makes up for that at the middle of its
//! boundaries, which would otherwise jump across whole groups.

use super::active_set::ActiveSet;
use crate::numeric::select_rows;
use crate::runtime::{Context, vectorised};
use crate::space::{PowerDiagram, squared};

/// A lead below this share of a point's cost is a tie.
const TIE: f64 = 1e-9;

#[derive(Default)]
pub(super) struct Pivots {
    /// The middle of each group's boundaries.
    middles: Vec<f64>,
    /// The centres that the prices were last set for.
    centres: Vec<f64>,
}

impl Pivots {
    /// Finds the middles: means of the points, weighted by how near they are to changing group.
    pub fn locate(&mut self, cx: Context, active: &ActiveSet, cells: &PowerDiagram) {
        let stride = (active.real / (64 * cells.k())).max(1);
        let nearly = |point: usize| {
            let (lead, groups) = active.edges.lead(point, &cells.prices);
            (lead, point, groups.map(|group| group as usize))
        };
        // The flow leaves the last point that it moved on a boundary, however far that is from all others.
        let is_clear = |&(gap, point, _): &(f64, usize, _)| gap > TIE * active.edges.of(point)[0].cost;
        let mut gaps: Vec<_> = (0..active.real).step_by(stride).map(nearly).filter(is_clear).collect();
        let mut probes: Vec<_> = gaps.iter().step_by(gaps.len() / 32 + 1).map(|gap| gap.0).collect();
        probes.sort_unstable_by(f64::total_cmp);
        let typical =
            probes.get(probes.len() / 2).copied().filter(|gap| *gap > 0.0 && gap.is_finite()).unwrap_or(1.0);
        // A group that was far too small when the active set was gathered may hold only coreset points.
        let mut is_missed = vec![true; cells.k()];
        gaps.iter().flat_map(|gap| gap.2).for_each(|group| is_missed[group] = false);
        if is_missed.contains(&true) {
            let held = active.edges.all.iter().filter(|edge| edge.flow > 0 && is_missed[edge.group as usize]);
            gaps.extend(held.map(|edge| nearly(edge.point as usize)).filter(is_clear));
        }
        let mut weights = vec![0.0; cells.k()];
        self.middles.clear();
        self.middles.resize(cells.centres.len(), 0.0);
        vectorised!(
            cx.level,
            for &(gap, point, groups) in &gaps {
                let weight = typical / (gap + typical);
                for group in groups {
                    weights[group] += weight;
                    let sums = self.middles[group * cells.dims..].iter_mut().zip(active.points.row(point));
                    sums.for_each(|(sum, x)| *sum += weight * x);
                }
            }
        );
        for (group, (middle, weight)) in self.middles.chunks_exact_mut(cells.dims).zip(weights).enumerate() {
            middle
                .iter_mut()
                .zip(cells.centre(group))
                .for_each(|(sum, centre)| *sum = if weight > 0.0 { *sum / weight } else { *centre });
        }
        self.centres.clone_from(&cells.centres);
    }

    /// Without an active set to tell: the groups whose centres move most lie apart from the others, and
    /// their boundaries run through the bulk of the rows.
    pub fn assume(&mut self, cells: &PowerDiagram) {
        let mut mean = vec![0.0; cells.dims];
        for centre in cells.centres.chunks_exact(cells.dims) {
            mean.iter_mut().zip(centre).for_each(|(sum, x)| *sum += x / cells.k() as f64);
        }
        self.middles = mean.repeat(cells.k());
        self.centres.clone_from(&cells.centres);
    }

    /// Keeps each group's score at its middle as it was, unless no limit binds it.
    pub fn follow(&mut self, cells: &mut PowerDiagram) {
        let pivots = self.middles.chunks_exact(cells.dims).zip(self.centres.chunks_exact(cells.dims));
        for (group, (middle, before)) in pivots.enumerate() {
            if cells.prices[group] != 0.0 {
                cells.prices[group] += squared(middle, before) - squared(middle, cells.centre(group));
            }
        }
        self.centres.clone_from(&cells.centres);
    }

    /// Follows a change in the order of the groups.
    pub fn reorder(&mut self, order: &[usize]) {
        for points in [&mut self.middles, &mut self.centres] {
            *points = select_rows(points, points.len() / order.len(), order);
        }
    }

    pub fn are_unknown(&self) -> bool {
        self.middles.is_empty()
    }

    pub fn forget(&mut self) {
        self.middles.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assign::transport::flow::Flow;
    use crate::problem::Limits;
    use crate::shards::Shards;
    use crate::shards::queries::{Assign, Collect, Gaps, Statistics};

    #[test]
    fn a_far_group_that_holds_only_coreset_points_keeps_its_size_when_it_moves() {
        let (cx, limits) = (Context::serial(&()), Limits::alike(3, 10_000, 10_000));
        let (rows, masses) =
            (Vec::from_iter((0..30_000).map(|row| f64::from(row) / 30_000.0)), vec![1; 30_000]);
        let shards = &mut Shards::of_points(&rows, &masses, 1);
        let fixed_point = &Statistics::gather(cx, shards).unwrap().fixed_point;
        // The far cell is empty, so the rows that are gathered all lie between the other two.
        let mut cells = PowerDiagram::free(vec![1.0 / 6.0, 0.5, 100.0], 1);
        let (totals, bins) = shards.ask(cx, &Gaps(Assign::new(fixed_point, &cells))).unwrap();
        let bins = bins.chunks(bins.len() / 3).map(|bins| Collect::bins_holding(bins, 200.0)).collect();
        let query = Collect { pass: Assign::new(fixed_point, &cells), bins, last_layer: 4, mean_mass: 1 };
        let layers = shards.ask(cx, &query).unwrap();
        let mut active = ActiveSet::new(cx, layers, fixed_point, &cells, &limits, &totals).unwrap();
        active.solve(cx, &mut Flow::default(), &mut cells, &limits).unwrap();

        let mut pivots = Pivots::default();
        pivots.locate(cx, &active, &cells);
        cells.centres[2] = 90.0;
        pivots.follow(&mut cells);
        let held = rows.iter().filter(|&&row| cells.owner(&[row]) == 2).count();
        assert!((9000..11_000).contains(&held), "{held}");
    }
}
