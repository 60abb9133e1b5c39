//! From the best groups of divided rows to those of whole ones.

use super::aside::Aside;
use crate::assign::integral::{FEW_POINTS, Seated, Sizes, Task};
use crate::assign::transport::Transportation;
use crate::fit::search::{Initialisation, Search};
use crate::fit::{Assignment, Found, Lloyd, Outcome, Purpose, Solution, converge};
use crate::numeric::{Random, hash_row};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Assign, Collect, Gaps};
use crate::shards::{BINS, Census, Exceptions, Labelling, Shards};
use crate::space::scan::owners;
use crate::space::{Gatherer, PowerDiagram, UniqueRows, ranks};

/// Up to this many rows, all of them are seated.
const ALL_ROWS: u64 = 1 << 14;
/// Other starts are tried for about this many points in all, and in batches of a fixed width.
const RESTART_POINTS: usize = 12_000;
const MAX_RESTARTS: usize = 32;
const BATCH: usize = 4;

/// How the fitted groups and the rows set aside make up the result.
pub(super) struct Ending {
    pub aside: Aside,
    /// The order of the groups, unless it is that of their centres.
    pub order: Option<Vec<usize>>,
    /// The centres of the rows set aside, unless they are the rows themselves.
    pub centres: Option<Vec<f64>>,
}

pub(super) fn finish(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
    sizes: &Sizes,
    ending: Ending,
) -> Result<Found, Error> {
    let Search { options, stats, .. } = *search;
    let (divided, rule) = converge(cx, shards, search, fixed)?;
    let Assignment::Transportation(transportation) = rule else {
        unreachable!("a search with limits has prices")
    };
    let lloyd = Lloyd { fixed, ..Lloyd::new(options, stats, Purpose::Result { sorted: false }) };
    let remaining = Lloyd { max_iter: options.max_iter - divided.iterations, ..lloyd };
    let mut shares = band_shares(&transportation, search);
    let (task, mut seated, is_everything) = loop {
        let is_everything = shares.iter().all(|&share| share >= 1.0);
        let mut task = gather(cx, shards, search, &divided.cells, &shares, sizes)?;
        // A thin band is widened before the limits are, and before any long search.
        task.is_thorough = is_everything;
        match task.settle(cx, remaining, divided.cells.clone(), divided.mse, None) {
            Err(Error::NoPlanFound { .. }) if !is_everything => {
                shares.iter_mut().for_each(|share| *share *= 4.0)
            }
            seated => break (task, seated?, is_everything),
        }
    };
    if is_everything
        && !matches!(search.initialisation, Initialisation::Exactly(_))
        && options.tries != Some(1)
    {
        seated = restart(cx, &task, lloyd, &divided, seated)?;
    }

    let mut cells = seated.cells.clone();
    // Rows outside the band stay in the cells that they were in when it was gathered.
    let mut homes = if is_everything { cells.clone() } else { divided.cells };
    for cells in [&mut cells, &mut homes] {
        ending.aside.extend(cells, &stats.fixed_point, lloyd.centres, ending.centres.as_deref());
    }
    let order = ending.order.unwrap_or_else(|| match sizes.aim.are_alike() {
        true => cells.sorted_order(options.metric),
        false => (0..cells.k()).collect(),
    });
    let (cells, homes) = (cells.select(&order), homes.select(&order));
    let mut fixed_point = stats.fixed_point.clone();
    fixed_point.weighing.cutoff = i64::MAX;
    let (points, shares) = strays(cx, &task.points, &seated, &ending.aside, &homes, &ranks(&order))?;
    let exceptions = Exceptions::new(cx, shards, Census { weighing: fixed_point.weighing, points }, shares)?;
    let iterations = if fixed { 1 } else { (divided.iterations + seated.iterations).min(options.max_iter) };
    let solution =
        Solution { cells, tree: None, limits: Vec::new(), iterations, converged: seated.converged };
    Ok(Found { solution, labelling: Labelling::Cells { fixed_point, cells: homes, exceptions } })
}

/// The share of each group's mass that is seated: enough to make up for its divided rows.
fn band_shares(transportation: &Transportation, search: &Search) -> Vec<f64> {
    let (masses, k) = (&search.stats.masses, search.k);
    if masses.rows <= ALL_ROWS {
        return vec![1.0; k];
    }
    let (flows, mut upsets) = (transportation.flows().collect::<Vec<_>>(), vec![0.0; k]);
    for parts in flows.chunk_by(|a, b| a.0 == b.0).filter(|parts| parts.len() > 1) {
        let mass = parts.iter().map(|part| part.2).sum::<i64>().min(masses.heaviest);
        parts.iter().for_each(|part| upsets[part.1] += mass as f64 * k as f64 / masses.total as f64);
    }
    let passing = upsets.iter().sum::<f64>() / k as f64 + 4.0 * (k as f64 / masses.rows as f64).sqrt();
    upsets.iter().map(|upset| upset + passing).collect()
}

/// The rows nearest the boundaries, up to the given share of each group.
fn gather(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    cells: &PowerDiagram,
    shares: &[f64],
    sizes: &Sizes,
) -> Result<Task, Error> {
    let fixed_point = &search.stats.fixed_point;
    let (mut frozen, masses) = shards.ask(cx, &Gaps(Assign::new(fixed_point, cells)))?;
    let bins = masses.chunks_exact(BINS).enumerate().map(|(group, masses)| {
        // A row that is divided lies on a boundary, but counts here as all in one cell.
        let (held, max) = (frozen.masses[group], sizes.aim.max[group]);
        let wanted = shares[group] * held.min(max) as f64 + (held - max).max(0) as f64;
        Collect::bins_holding(masses, if shares[group] < 1.0 { wanted } else { f64::INFINITY })
    });
    let collect = Collect {
        pass: Assign::new(fixed_point, cells),
        bins: bins.collect(),
        last_layer: 0,
        mean_mass: i64::MAX,
    };
    let points = shards.ask(cx, &collect)?.swap_remove(0);
    for (point, home) in owners(cx, &points.values, cells)?.into_iter().enumerate() {
        frozen.add(fixed_point, home as usize, points.row(point), -points.copies[point].mass());
    }
    Ok(Task { frozen, ..Task::new(points, fixed_point, sizes.clone(), search.options.seed) })
}

/// With few rows to a group, the best centres for divided rows are not the best for whole ones. So
/// the centres are shaken and settled again, and the best result gets a thorough search.
fn restart(
    cx: Context,
    task: &Task,
    lloyd: Lloyd,
    divided: &Outcome,
    first: Seated,
) -> Result<Seated, Error> {
    let (points, k) = (task.points.len(), first.cells.k());
    let restarts =
        if points > FEW_POINTS || k == 1 { 0 } else { (RESTART_POINTS / points).min(MAX_RESTARTS) };
    let mut task = task.clone();
    task.sizes.window = first.window.clone();
    let mut best = None;
    for batch in 0..restarts / BATCH {
        let leader: &Seated = best.as_ref().unwrap_or(&first);
        let found = cx.map((batch * BATCH..(batch + 1) * BATCH).collect(), |number| {
            let (cx, random) = (cx.alone(), &mut Random::new(task.seed, 1 << 62 | number as u64));
            let quick =
                Task { is_thorough: false, seed: task.seed.wrapping_add(number as u64), ..task.clone() };
            let mut cells = leader.cells.clone();
            // A few centres go part of the way to a row of their own, and now and then to any row.
            for _ in 0..1 + k / 4 {
                let seat = leader.seats[random.below(leader.seats.len())];
                let centre = cells.centre_mut(seat.group as usize);
                centre
                    .iter_mut()
                    .zip(task.points.row(seat.point as usize))
                    .for_each(|(c, x)| *c = 0.5 * (*c + x));
                lloyd.centres.normalise(centre);
            }
            if number % 2 == 1 {
                cells.centre_mut(random.below(k)).copy_from_slice(task.points.row(random.below(points)));
                cells = quick.approach(cx, lloyd, cells, divided.mse)?;
            }
            match quick.settle(cx, lloyd, cells, divided.mse, None) {
                Err(Error::NoPlanFound { .. }) => Ok(None),
                seated => seated.map(Some),
            }
        })?;
        let cheapest = found.into_iter().flatten().min_by(|a, b| a.cost.total_cmp(&b.cost));
        best = cheapest.filter(|found| found.cost < leader.cost).or(best);
    }
    best.map_or(Ok(first), |best| task.settle(cx, lloyd, best.cells, divided.mse, Some(best.seats)))
}

type Shares = Vec<Vec<(u32, i64)>>;

/// The points that are not all in their cells among `homes`, and their groups, renumbered by `ranks`.
fn strays(
    cx: Context,
    points: &UniqueRows,
    seated: &Seated,
    aside: &Aside,
    homes: &PowerDiagram,
    ranks: &[u32],
) -> Result<(UniqueRows, Shares), Error> {
    let (owners, mut strays, mut heavy) =
        (owners(cx, &points.values, homes)?, UniqueRows::new(points.dims), Gatherer::new(points.dims));
    let mut seats = Vec::new();
    for shares in seated.seats.chunk_by(|a, b| a.point == b.point) {
        let point = shares[0].point as usize;
        if shares.iter().any(|seat| ranks[seat.group as usize] != owners[point]) {
            strays.push(points.row(point), points.copies[point]);
            seats.extend(
                shares.iter().map(|seat| {
                    (points.row(point), points.copies[point].each, seat.group as usize, seat.rows)
                }),
            );
        }
    }
    for ((mass, row), group) in aside.rows.iter().zip(seated.cells.k()..) {
        heavy.add(row, hash_row(row), *mass);
        seats.push((row, *mass, group, 1));
    }
    strays.merge(heavy.finish());
    let mut shares = vec![Vec::new(); strays.len()];
    for (row, each, group, rows) in seats {
        shares[strays.find(row, hash_row(row), each).expect("it was just added")].push((ranks[group], rows));
    }
    Ok((strays, shares))
}
