//! The assignment problem: one centre for each of some points.

use crate::assign::integral::Relaxation;
use crate::assign::transport::Accuracy;
use crate::problem::{Centres, Costs, Limits, Problem};
use crate::runtime::{Context, Error};

/// Gives each of `points` a centre of its own, at the least cost in all. The centres that
/// are left follow in their order.
pub(super) fn pair_off(
    cx: Context,
    costs: &Costs,
    points: &[f64],
    centres: &Centres,
) -> Result<Vec<usize>, Error> {
    let problem = Problem::of_points(
        costs.centre_rule,
        centres.dims,
        points.to_vec(),
        Limits::alike(centres.k(), 0, 1),
    );
    let mut problem = Problem { is_fixed: true, may_be_empty: true, ..problem };
    problem.costs.gauge = costs.gauge.clone();
    let mut relaxation = Relaxation::new(&problem, Vec::new());
    relaxation.solve(cx, &problem, centres, Accuracy::Exact)?;
    let mut order: Vec<_> = relaxation.rounded(None).iter().map(|part| part.group as usize).collect();
    let mut is_free = vec![true; centres.k()];
    order.iter().for_each(|&centre| is_free[centre] = false);
    order.extend((0..centres.k()).filter(|&centre| is_free[centre]));
    Ok(order)
}
