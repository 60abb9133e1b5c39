//! The relaxation with one limited load, which is a transportation problem and is solved exactly.

use super::grain::Grain;
use crate::assign::transport::{Accuracy, Edges, Flow, MANY_GROUPS, retreat};
use crate::problem::{Candidates, Limits, Problem};
use crate::runtime::{Context, Error};
use crate::space::Multiplicity;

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
        let (mut loaded, mut others, mut supplies) = (Vec::new(), Vec::new(), Vec::new());
        let mut grain = Grain::of(problem, load);
        for unit in 0..units.len() {
            let exact = Multiplicity { hash: 0, each: units.loads(unit)[load], count: self.free[unit] };
            let supply = match (self.candidates.of(unit), &mut grain) {
                (_, None) => exact,
                ([only], _) => {
                    totals[only.group as usize] += exact.mass();
                    Multiplicity { count: 0, ..exact }
                }
                (_, Some(grain)) => Multiplicity { each: grain.round(exact.mass()), count: 1, ..exact },
            };
            if supply.mass() > 0 { &mut loaded } else { &mut others }.push(unit);
            supplies.extend(Some(supply).filter(|supply| supply.mass() > 0));
        }
        let limits = &grain.map_or_else(|| limits.clone(), |grain| grain.limits(limits, &totals));
        let mut edges = Edges::default();
        edges.rebuild(
            loaded.len(),
            groups,
            |_| false,
            |point, groups| {
                groups.extend(self.candidates.of(loaded[point]).iter().map(|candidate| candidate.group));
            },
        );
        let indices = || loaded.iter().flat_map(|&unit| self.candidates.span(unit));
        // Where the load is the weight, the prices already keep light units in their cells.
        let drift = f64::from(problem.costs.weight_load != Some(load));
        for (edge, index) in edges.all.iter_mut().zip(indices()) {
            let (candidate, each) =
                (self.candidates.all[index], units.loads(loaded[edge.point as usize])[load]);
            edge.cost = (candidate.cost + drift * candidate.drift + candidate.penalty) / each as f64;
        }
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
        for (edge, index) in edges.all.iter().zip(indices()) {
            let (supply, free) = (supplies[edge.point as usize], self.free[loaded[edge.point as usize]]);
            self.shares[index] = edge.flow as f64 / supply.each as f64 * (free / supply.count) as f64;
            totals[edge.group as usize] += edge.flow;
        }
        self.prices.fill(0.0);
        prices.into_iter().enumerate().for_each(|(group, price)| self.prices[of_load(group)] = price);
        others.into_iter().for_each(|unit| self.place(problem, unit));
        Ok((totals, stuck))
    }
}
