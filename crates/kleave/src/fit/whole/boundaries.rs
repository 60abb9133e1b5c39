//! The boundaries of a plan of whole rows, by which later rows find their groups.

use std::sync::Arc;

use super::descent::Placement;
use crate::assign::integral::Relaxation;
use crate::assign::transport::Accuracy;
use crate::fit::solution::Solution;
use crate::numeric::LIMB_BITS;
use crate::problem::{CLASSLESS, CLOSED, Centres, Costs, Limits, MovePenalty, Part, Problem};
use crate::runtime::{Context, Error, ErrorKind};
use crate::shards::queries::{Clearance, Statistics};
use crate::shards::{ByDistance, Enclave, Shards};
use crate::space::scan::owners;
use crate::space::{NONE, PowerDiagram, squared};

/// Where the prices of the boundaries come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PricedBy {
    /// The relaxation, if it has a price on weight alone.
    Relaxation,
    /// The weights that the groups have.
    Sizes,
}

/// The solution, with the groups in the given `order`.
pub(super) fn solution(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    problem: &Problem,
    placement: Placement,
    priced_by: PricedBy,
    order: &[usize],
) -> Result<Solution, Error> {
    let (k, state) = (problem.k(), &placement.relaxed);
    let served: Vec<_> = placement.parts.iter().copied().filter(|part| (part.group as usize) < k).collect();
    let mut costs = Costs { leave_out: None, ..problem.costs.clone() };
    for part in served.iter().filter(|part| problem.units.all[part.unit as usize].class != NONE) {
        costs.classes[part.group as usize] = problem.units.all[part.unit as usize].class;
    }
    let prices = &state.relaxation.division.prices;
    let is_priced_by_weight = costs.follows_cells() && costs.move_penalty.per_amount == 0.0;
    let is_enough = is_priced_by_weight || prices.iter().all(|&price| price == 0.0);
    // A plan that breaks a rule becomes an error, and its groups may admit none of their rows.
    let is_moot = served.is_empty() || !placement.score.is_feasible();
    let prices = match (is_enough && priced_by == PricedBy::Relaxation) || is_moot {
        true => (0..k).map(|group| costs.price_per_weight(prices, group)).collect(),
        false => prices_by_weight(
            cx,
            stats,
            &Problem { costs: costs.clone(), ..problem.clone() },
            &placement,
            &served,
        )?,
    };
    let mut cells = costs.cells(&state.centres, prices);
    close(&mut cells, &costs, stats);
    let cells = cells.select(order);
    let centres = costs.depots.as_ref().map(|depots| depots.centres.select(order).points);
    let is_straight = costs.gauge.ground.is_none();
    let enclaves =
        if is_straight { enclaves(cx, shards, problem, &served, &cells, order)? } else { Vec::new() };
    let by_distance = (is_straight && !costs.gauge.is_quadratic()).then(|| ByDistance {
        metric: costs.gauge.metric,
        depots: centres.clone().zip(costs.depots.as_ref().map(|depots| depots.tie_break)),
    });
    let classes: Vec<_> =
        order.iter().map(|&group| Some(costs.classes[group]).filter(|&class| class < CLASSLESS)).collect();
    let classes = if classes.iter().any(Option::is_some) { classes } else { Vec::new() };
    let fault = if placement.is_hopeless { ErrorKind::Infeasible } else { ErrorKind::GaveUp };
    let (iterations, converged, fault) =
        (state.iterations.max(1), state.converged, (!placement.score.is_feasible()).then_some(fault));
    Ok(Solution {
        cells,
        by_distance,
        centres,
        enclaves,
        classes,
        iterations,
        converged,
        fault,
        ..Solution::default()
    })
}

/// Later rows pay no penalty, and their loads are not known. So these are the prices under which
/// position alone gives each group the weight that it has.
fn prices_by_weight(
    cx: Context,
    stats: &Statistics,
    problem: &Problem,
    placement: &Placement,
    served: &[Part],
) -> Result<Vec<f64>, Error> {
    let (k, unit, state) = (problem.k(), stats.masses.weighing.unit, &placement.relaxed);
    let is_open = |&Part { unit, group, .. }: &Part| {
        problem.costs.classes[group as usize] != CLOSED
            && problem.costs.admits(&problem.units, unit as usize, group as usize)
    };
    let open: Vec<_> = served.iter().copied().filter(is_open).collect();
    let (units, mut sizes) = (problem.units.loaded_by_weight(&open, unit), vec![0; k]);
    open.iter()
        .enumerate()
        .for_each(|(index, part)| sizes[part.group as usize] += units.loads(index)[0] * part.copies);
    let guess = (0..k)
        .map(|group| problem.costs.price_per_weight(&state.relaxation.division.prices, group) * unit)
        .collect();
    let (loads_per_weight, move_penalty) = (vec![1.0 / unit], MovePenalty::default());
    let costs =
        Costs { reach: None, move_penalty, loads_per_weight, weight_load: Some(0), ..problem.costs.clone() };
    let limits = vec![Limits { min: sizes.clone(), max: sizes }];
    let problem =
        Problem { is_fixed: true, may_be_empty: true, ..Problem::new(Arc::new(units), costs, limits) };
    let mut relaxation = Relaxation::new(&problem, guess);
    relaxation.solve(cx, &problem, &state.centres, Accuracy::Exact)?;
    Ok((0..k).map(|group| problem.costs.price_per_weight(&relaxation.division.prices, group)).collect())
}

/// Gives each closed group so high a price that no row, now or later, falls in its cell.
fn close(cells: &mut PowerDiagram, costs: &Costs, stats: &Statistics) {
    let extents = stats.fixed_point.scales.iter().map(|scale| libm::scalbn(1.0, LIMB_BITS) / scale);
    let extent = cells.centres.iter().fold(extents.fold(1.0, f64::max), |most, x| most.max(x.abs()));
    let open = cells.prices.iter().zip(&costs.classes).filter(|(_, class)| **class != CLOSED);
    let price = 2.0 * open.map(|(price, _)| *price).fold(0.0, f64::max)
        + 8.0 * cells.dims as f64 * extent * extent
        + costs.gauge.greatest_cost().unwrap_or(0.0);
    let closed = cells.prices.iter_mut().zip(&costs.classes).filter(|(_, class)| **class == CLOSED);
    closed.for_each(|(closed, _)| *closed = price);
}

/// A ball for each row that has a group to itself but lies outside that group's cell. It reaches
/// halfway to the nearest other row.
fn enclaves(
    cx: Context,
    shards: &mut Shards,
    problem: &Problem,
    served: &[Part],
    cells: &PowerDiagram,
    order: &[usize],
) -> Result<Vec<Enclave>, Error> {
    let (units, mut members) = (&*problem.units, vec![(0, 0); problem.k()]);
    for part in served {
        let (rows, unit) = &mut members[part.group as usize];
        (*rows, *unit) =
            (*rows + part.copies * units.sites(part.unit as usize).len() as i64, part.unit as usize);
    }
    let alone = order
        .iter()
        .zip(0..)
        .filter(|&(&old, _)| members[old].0 == 1 && !problem.base.is_occupied[old] && !problem.may_be_empty);
    let mut alone: Vec<_> = alone.map(|(&old, group)| (members[old].1, group)).collect();
    alone.sort_unstable();
    alone.dedup_by(|a, b| units.position(a.0) == units.position(b.0));
    let places = Centres {
        dims: units.dims,
        points: alone.iter().flat_map(|&(unit, _)| units.position(unit)).copied().collect(),
    };
    let owners = owners(cx, &places.points, cells)?;
    // Where distances are summed the cells cannot tell, and a ball too many does no harm.
    let is_stray = |&index: &usize| owners[index] != alone[index].1 || !problem.costs.gauge.is_quadratic();
    let strays: Vec<_> = (0..alone.len()).filter(is_stray).collect();
    if strays.is_empty() {
        return Ok(Vec::new());
    }
    let places = places.select(&strays);
    let clearances = shards.ask(cx, &Clearance(places.cells()))?;
    let enclave = |(index, clearance): (usize, f64)| {
        let others = (0..places.k())
            .map(|other| squared(places.point(index), places.point(other)))
            .filter(|&apart| apart > 0.0);
        let radius = 0.5 * others.fold(clearance, f64::min).min(f64::MAX).sqrt();
        Enclave { group: alone[strays[index]].1, point: places.point(index).to_vec(), radius }
    };
    Ok(clearances.into_iter().enumerate().map(enclave).collect())
}
