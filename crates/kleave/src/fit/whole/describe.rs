//! The centres and boundaries of groups that are given.

use std::borrow::Cow;
use std::sync::Arc;

use super::boundaries::{PricedBy, solution};
use super::descent::{Placement, Relaxed};
use crate::fit::solution::Solution;
use crate::problem::{Centres, Costs, NO_GROUP, Part, Problem, Quantities, Rules, Units, tidy};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Gather, Statistics};
use crate::shards::{Labelling, Selection, Shards};

/// Boundaries are fitted to about this many rows, or this many for each group if that is more.
const BOUNDARY_ROWS: [usize; 2] = [8192, 32];

/// The best solution that has the `k` groups of a listed labelling.
pub(crate) fn describe(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    rules: &Rules,
    labelling: &Labelling,
    k: usize,
) -> Result<Solution, Error> {
    let query = Gather {
        selection: Cow::Owned(Selection::default()),
        fixed_point: Cow::Borrowed(&stats.fixed_point),
    };
    let (table, labels) = (shards.ask(cx, &query)?.table, shards.labels(cx, labelling)?);
    let units = Units::of_rows(&table, &Quantities { loads: Vec::new(), moved: rules.moved.quantity });
    let units = if rules.gauge.ground.is_some() { units.numbered() } else { units };
    let costs = Costs { loads_per_weight: Vec::new(), weight_load: None, ..Costs::new(rules, k) };
    let problem = Problem { is_fixed: rules.is_fixed, ..Problem::new(Arc::new(units), costs, Vec::new()) };
    let placed = labels.iter().enumerate().filter(|(_, label)| **label != NO_GROUP);
    let shares: Vec<_> = placed.map(|(row, &label)| (row, label as usize, 1.0)).collect();
    // A group without rows keeps its given centre, or else has no better place than the first row's.
    let mut centres = rules
        .given
        .clone()
        .unwrap_or_else(|| Centres { dims: problem.units.dims, points: problem.units.position(0).repeat(k) });
    problem.recentre(&shares, &mut centres);
    let step = shares.len().div_ceil(BOUNDARY_ROWS[0].max(BOUNDARY_ROWS[1] * k)).max(1);
    let parts = shares.iter().step_by(step).map(|&(unit, group, _)| Part {
        unit: unit as u32,
        group: group as u32,
        copies: 1,
    });
    let relaxed = Relaxed { converged: true, ..Relaxed::new(&problem, centres, Vec::new()) };
    let placement =
        Placement { relaxed, parts: tidy(parts.collect()), score: Default::default(), is_hopeless: false };
    solution(cx, shards, stats, &problem, placement, PricedBy::Sizes, &Vec::from_iter(0..k))
}
