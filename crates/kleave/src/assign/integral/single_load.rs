//! The relaxation with one limited load, which is a transportation problem and is solved exactly.

use std::ops::Range;

use super::grain::Grain;
use crate::assign::transport::{Accuracy, Edges, Flow, MANY_GROUPS, retreat};
use crate::problem::{Candidates, Limits, Problem, Units};
use crate::runtime::{Context, Error};
use crate::space::Multiplicity;

/// Costs for each unit of mass that differ by this share do so only because masses are rounded weights.
const ALIKE: f64 = 1e-9;

/// Divided units and their prices, as either method of the relaxation finds them.
#[derive(Clone, Default)]
pub(crate) struct Division {
    pub candidates: Candidates,
    /// For each candidate, the copies of its unit that are there.
    pub shares: Vec<f64>,
    /// For each group and load, what a unit of mass pays to join.
    pub prices: Vec<f64>,
    /// For each unit, the copies that may be divided.
    pub free: Vec<i64>,
    /// For each group and load, all that is not among the shares.
    pub held: Vec<i64>,
}

/// The groups that a division uses at each position. Units that share one get the same list, so that they
/// stay one point of the flow.
pub(super) struct UsedGroups {
    groups: Vec<u32>,
    spans: Vec<Range<usize>>,
}

impl UsedGroups {
    pub fn new(units: &Units, candidates: &Candidates, shares: &[f64]) -> Self {
        let (mut groups, mut spans, mut used) = (Vec::new(), Vec::new(), Vec::new());
        for alike in Vec::from_iter(0..units.len()).chunk_by(|&a, &b| units.position(a) == units.position(b))
        {
            let listed = alike.iter().flat_map(|&unit| candidates.span(unit));
            used.extend(listed.filter(|&index| shares[index] > 0.0).map(|index| candidates.all[index].group));
            used.sort_unstable();
            used.dedup();
            spans.resize(spans.len() + alike.len(), groups.len()..groups.len() + used.len());
            groups.append(&mut used);
        }
        Self { groups, spans }
    }

    pub fn of(&self, unit: usize) -> &[u32] {
        &self.groups[self.spans[unit].clone()]
    }
}

impl Division {
    /// Puts a unit wholly at its best candidate.
    pub(super) fn place(&mut self, problem: &Problem, unit: usize) {
        let (span, loads) = (self.candidates.span(unit), problem.units.loads(unit));
        let priced = |index: &usize| self.candidates.all[*index].priced(loads, &self.prices);
        let best = span.clone().min_by(|a, b| priced(a).total_cmp(&priced(b))).unwrap_or(span.start);
        self.shares[span].fill(0.0);
        self.shares[best] = self.free[unit] as f64;
    }

    /// Meets `limits` on one load at the least cost. Returns each group's total, and the groups that
    /// hold too much and have no candidate elsewhere. `earlier` has the prices that the last call
    /// began from, if that had fewer candidates.
    pub(super) fn solve_flow(
        &mut self,
        cx: Context,
        problem: &Problem,
        load: usize,
        limits: &Limits,
        accuracy: Accuracy,
        earlier: &mut Vec<f64>,
    ) -> Result<(Vec<i64>, Vec<u32>), Error> {
        let (units, groups) = (&*problem.units, problem.groups());
        let of_load = |group: usize| group * units.width + load;
        let mut totals: Vec<_> = (0..groups).map(|group| self.held[of_load(group)]).collect();
        let mass = |unit: usize| units.loads(unit)[load] * self.free[unit];
        // Where the load is the weight, the prices already keep light units in their cells.
        let drift = f64::from(problem.costs.weight_load != Some(load));
        let offers = |unit: usize| {
            let each = units.loads(unit)[load] as f64;
            self.candidates
                .of(unit)
                .iter()
                .map(move |at| (at.group, (at.cost + drift * at.drift + at.penalty) / each))
        };
        // Rows of several weights at one place are one point of the flow.
        let are_alike = |&a: &usize, &b: &usize| {
            let is_same =
                |(a, b): ((u32, f64), (u32, f64))| a.0 == b.0 && (a.1 - b.1).abs() <= ALIKE * a.1.abs();
            units.loads(a)[load] != units.loads(b)[load]
                && self.candidates.of(a).len() == self.candidates.of(b).len()
                && offers(a).zip(offers(b)).all(is_same)
        };
        let (loaded, mut others): (Vec<_>, Vec<_>) = (0..units.len()).partition(|&unit| mass(unit) > 0);
        let (mut grain, mut edges) = (Grain::of(problem, load), Edges::default());
        let (mut points, mut supplies) = (Vec::new(), Vec::new());
        for alike in loaded.chunk_by(are_alike) {
            let (exact, first) = (alike.iter().map(|&unit| mass(unit)).sum::<i64>(), alike[0]);
            let supply = match (self.candidates.of(first), &mut grain) {
                (_, None) => exact,
                ([only], _) => {
                    totals[only.group as usize] += exact;
                    0
                }
                (_, Some(grain)) => grain.round(exact),
            };
            if supply == 0 {
                others.extend(alike);
                continue;
            }
            let each = if alike.len() == 1 && supply == exact { units.loads(first)[load] } else { supply };
            edges.push_point(offers(first));
            supplies.push(Multiplicity { hash: 0, each, count: supply / each });
            points.push((alike, exact));
        }
        let limits = &grain.map_or_else(|| limits.clone(), |grain| grain.limits(limits, &totals));
        let mut prices: Vec<_> = (0..groups).map(|group| self.prices[of_load(group)]).collect();
        if !earlier.is_empty() && groups > MANY_GROUPS {
            retreat(&edges, &supplies, &totals, limits, earlier, &mut prices);
        }
        earlier.clone_from(&prices);
        let mut flow = Flow::default();
        let stuck = flow.solve(cx, &mut edges, &supplies, &totals, limits, &mut prices)?.concat();
        if accuracy == Accuracy::Exact && stuck.is_empty() {
            flow.move_inside(limits, edges.typical_cost(), &mut prices);
        }
        for (point, (alike, exact)) in points.into_iter().enumerate() {
            // The units and the flows are laid end to end, so that few units are divided.
            let (mut passed, mut start) = (0, 0);
            for (place, edge) in edges.of(point).iter().enumerate() {
                totals[edge.group as usize] += edge.flow;
                passed += edge.flow;
                let end =
                    (i128::from(passed) * i128::from(exact) / i128::from(supplies[point].mass())) as i64;
                let mut before = 0;
                for &unit in alike {
                    let after = before + mass(unit);
                    let overlap = (end.min(after) - start.max(before)).max(0);
                    self.shares[self.candidates.span(unit).start + place] =
                        overlap as f64 / units.loads(unit)[load] as f64;
                    before = after;
                }
                start = end;
            }
        }
        self.prices.fill(0.0);
        prices.into_iter().enumerate().for_each(|(group, price)| self.prices[of_load(group)] = price);
        others.into_iter().for_each(|unit| self.place(problem, unit));
        Ok((totals, stuck))
    }
}
