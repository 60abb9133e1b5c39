//! Centres for a limit on the radius: a few units from which all others are within reach.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::assign::set_cover;
use crate::numeric::Random;
use crate::problem::{Centres, Gauge, Problem, Units};
use crate::runtime::{Context, Error};
use crate::space::{NONE, squared};

/// The most pairs of units within reach that are held, and the distances measured to find them.
const PAIRS: usize = 4_000_000;
const DISTANCES: usize = 200_000_000;
/// The arithmetic that the search gets for each unit, and in all.
const WORK: [usize; 2] = [90_000, 270_000_000];
/// Where there would be more pairs, units within these shares of the radius stand for each other.
const SPACINGS: [f64; 5] = [0.0, 0.04, 0.08, 0.16, 0.32];

/// Points sorted into cubes by their first three coordinates, to find those near another.
struct Grid {
    side: f64,
    cubes: FxHashMap<[i64; 3], Vec<u32>>,
}

impl Grid {
    fn cube(&self, point: &[f64]) -> [i64; 3] {
        std::array::from_fn(|axis| point.get(axis).map_or(0, |x| (x / self.side).floor() as i64))
    }

    fn insert(&mut self, point: &[f64], number: usize) {
        self.cubes.entry(self.cube(point)).or_default().push(number as u32);
    }

    /// All that lie within one side of `point`, and some more. Its own cube comes first.
    fn near(&self, point: &[f64]) -> impl Iterator<Item = usize> {
        let (cube, around) = (self.cube(point), 3usize.pow(point.len().min(3) as u32));
        let shifted = move |code: usize| {
            std::array::from_fn(|axis| {
                cube[axis].wrapping_add([0, -1, 1][code / 3usize.pow(axis as u32) % 3])
            })
        };
        (0..around)
            .filter_map(move |code| self.cubes.get(&shifted(code)))
            .flatten()
            .map(|&number| number as usize)
    }
}

/// The fewest units found that have every unit of their class within the length `reach`.
/// Empty if there are too many neighbours to tell, as in many dimensions.
pub(super) fn cover(
    cx: Context,
    units: &Units,
    gauge: &Gauge,
    reach: f64,
    seed: u64,
) -> Result<Vec<usize>, Error> {
    for spacing in if gauge.ground.is_some() { &SPACINGS[..1] } else { &SPACINGS } {
        cx.proceed()?;
        let Some(net) = net(units, spacing * spacing * reach) else { continue };
        let sets = match gauge.ground {
            Some(_) => neighbours_on_ground(units, gauge, reach),
            None => neighbours(units, &net, (1.0 - spacing) * (1.0 - spacing) * reach),
        };
        let Some(sets) = sets else { continue };
        let work = (WORK[0] * net.len()).min(WORK[1]);
        let chosen = set_cover(cx, sets, net.len(), work, &mut Random::new(seed, 0))?;
        return Ok(chosen.into_iter().map(|set| net[set as usize]).collect());
    }
    Ok(Vec::new())
}

/// Some units, such that each other one has one of its class within the squared distance `apart`.
fn net(units: &Units, apart: f64) -> Option<Vec<usize>> {
    if apart == 0.0 {
        return Some((0..units.len()).collect());
    }
    let (mut grid, mut net, mut distances) =
        (Grid { side: apart.sqrt(), cubes: FxHashMap::default() }, Vec::new(), 0);
    for unit in 0..units.len() {
        let stands_for = |other: usize| {
            distances += 1;
            units.all[other].class == units.all[unit].class
                && units.sites(unit).all(|(_, at)| squared(at, units.position(other)) <= apart)
        };
        if !grid.near(units.position(unit)).any(stands_for) {
            grid.insert(units.position(unit), unit);
            net.push(unit);
        }
        (distances < DISTANCES).then_some(())?;
    }
    Some(net)
}

/// For each of the `net`, the places in it of those that it has within `reach`.
fn neighbours(units: &Units, net: &[usize], reach: f64) -> Option<Vec<Vec<u32>>> {
    let mut grid = Grid { side: reach.sqrt().max(1e-150), cubes: FxHashMap::default() };
    net.iter().enumerate().for_each(|(place, &unit)| grid.insert(units.position(unit), place));
    let within = |&centre: &usize| {
        let (at, class) = (units.position(centre), units.all[centre].class);
        let is_covered = |&place: &usize| {
            [class, NONE].contains(&units.all[net[place]].class)
                && units.sites(net[place]).all(|(_, site)| squared(site, at) <= reach)
        };
        grid.near(at).filter(is_covered).map(|place| place as u32).collect::<Vec<_>>()
    };
    // A few units tell how many pairs there would be.
    let step = net.len().div_ceil(64);
    let probes = || net.iter().step_by(step);
    let (pairs, distances) = (
        probes().map(|unit| within(unit).len()).sum::<usize>(),
        probes().map(|&unit| grid.near(units.position(unit)).count()).sum::<usize>(),
    );
    (pairs * step <= PAIRS + 8 * net.len() && distances * step <= DISTANCES)
        .then(|| net.iter().map(within).collect())
}

/// For each unit, itself and those that it has within `reach` along links or by costs.
fn neighbours_on_ground(units: &Units, gauge: &Gauge, reach: f64) -> Option<Vec<Vec<u32>>> {
    let row = |unit: usize| units.position(unit)[0] as u32;
    let (unit_at, mut pairs): (FxHashMap<_, _>, _) =
        ((0..units.len()).map(|unit| (row(unit), unit)).collect(), 0);
    let within = |centre: usize| {
        let mut near = match gauge.paths() {
            Some(paths) => paths
                .within(row(centre), reach)
                .iter()
                .filter_map(|node| unit_at.get(node).copied())
                .collect(),
            None => Vec::from_iter(0..units.len()),
        };
        near.retain(|&unit| {
            let is_near =
                || units.sites(unit).all(|(_, site)| gauge.length(site, units.position(centre)) <= reach);
            let is_known = gauge.paths().is_some() && units.sites(unit).len() == 1;
            unit == centre
                || ([units.all[centre].class, NONE].contains(&units.all[unit].class)
                    && (is_known || is_near()))
        });
        near.sort_unstable();
        pairs += near.len();
        (pairs <= PAIRS + 8 * units.len()).then(|| near.into_iter().map(|unit| unit as u32).collect())
    };
    (0..units.len()).map(within).collect()
}

/// Centres at the units of a `cover`. Groups beyond those share the fullest cells, and `others` gives
/// the centres that neither does.
pub(super) fn covering_start(
    cx: Context,
    problem: &Problem,
    cover: &[usize],
    mut others: Centres,
    random: &mut Random,
) -> Result<Centres, Error> {
    let (units, mut free) = (&*problem.units, Vec::from_iter((0..problem.k()).rev()));
    let places = Centres {
        dims: units.dims,
        points: cover.iter().flat_map(|&unit| units.position(unit)).copied().collect(),
    };
    let mut cells = vec![Vec::new(); cover.len()];
    problem
        .costs
        .gauge
        .owners(cx, units.positions(), &places)?
        .into_iter()
        .enumerate()
        .for_each(|(unit, cell)| cells[cell as usize].push(unit));
    // A cell's size in groups, by the load that needs most.
    let room: Vec<_> = problem
        .limits
        .iter()
        .map(|limits| limits.max.iter().map(|&max| max as f64).sum::<f64>() / limits.k() as f64)
        .collect();
    let size = |cell: &Vec<usize>| {
        let total = |load: usize| {
            cell.iter().map(|&unit| (units.loads(unit)[load] * units.all[unit].copies) as f64).sum::<f64>()
        };
        (0..units.width)
            .map(|load| total(load) / room[load].max(1.0))
            .fold(1e-9 * cell.len() as f64, f64::max)
    };
    // Each cell's first centre comes before any second one.
    let mut claims: BinaryHeap<_> =
        cells.iter().map(size).enumerate().map(|(cell, size)| (true, size.to_bits(), cell, 1)).collect();
    while let Some((is_first, size, cell, count)) = claims.pop().filter(|_| !free.is_empty()) {
        let unit = if is_first {
            Some(cover[cell])
        } else {
            cells[cell].get(random.below(cells[cell].len())).copied()
        };
        let suits = |unit: usize| {
            free.iter()
                .rposition(|&group| problem.costs.admits(units, unit, group))
                .map(|place| (unit, place))
        };
        let Some((unit, place)) = unit.and_then(suits) else { continue };
        others.point_mut(free.remove(place)).copy_from_slice(units.position(unit));
        let (share, count) =
            if is_first { (1.0, 1) } else { (f64::from(count) / f64::from(count + 1), count + 1) };
        claims.push((false, (f64::from_bits(size) * share).to_bits(), cell, count));
    }
    Ok(others)
}
