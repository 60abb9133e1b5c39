//! Balance from earlier groups. A row pays a charge for leaving its group, and a new row pays none.

use super::lloyd::{CentreRule, Lloyd, Purpose};
use super::partitional::{converge, fit_partitional, given_centres, most_groups};
use super::solution::Solution;
use crate::assign::integral::{FEW_POINTS, Held, MoveLimit, Seated, Task, pair_off};
use crate::fit::search::{Initialisation, Search};
use crate::fit::weighted::{Aside, interleave, terms, with_fewest_groups};
use crate::model::Fit;
use crate::numeric::{ClusterSums, Random};
use crate::problem::{Balance, Data, Limits, Moves, Options, at_most};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::{PowerDiagram, lexicographic, squared};

/// The starts that are tried where some group has no earlier rows, on up to this many points in all.
const MAX_STARTS: usize = 16;
const START_POINTS: usize = 100_000;
/// A charge of this many mean squared radii only breaks ties.
const TOKEN_CHARGE: f64 = 1e-6;

impl Fit {
    /// The rows that have left their earlier group, if `data`, the fitted rows, has any.
    pub fn moved(&self, data: &Data) -> Option<u64> {
        let pairs = data.previous?.iter().zip(&self.labels);
        Some(pairs.filter(|&(earlier, label)| earlier.is_some_and(|group| group != *label)).count() as u64)
    }
}

/// One fit from earlier groups.
struct Replan<'a> {
    options: &'a Options,
    balance: &'a Balance,
    data: &'a Data<'a>,
    previous: &'a [Option<u32>],
    stats: Statistics,
    /// The rows in working coordinates.
    values: Vec<f64>,
    given: Option<PowerDiagram>,
}

/// Earlier group `i` is present group `i`. The rows of those from k up must all move.
pub(crate) fn fit_replan(
    cx: Context,
    shards: &mut Shards,
    options: &Options,
    balance: &Balance,
    data: &Data,
    previous: &[Option<u32>],
) -> Result<Fit, Error> {
    let stats = Statistics::gather(cx, shards)?;
    let (given, values) = (given_centres(options, &stats)?, options.metric.embed(data)?);
    let k = given.as_ref().map(PowerDiagram::k).or(options.k);
    let mut least = Limits::resolve(balance, k, &stats.masses)?.k();
    let most = most_groups(balance, k, least, &stats);
    if most > least {
        least = previous.iter().flatten().fold(least, |k, &group| k.max(group as usize + 1)).min(most);
    }
    let replan = Replan { options, balance, data, previous, stats, values, given };
    with_fewest_groups(least, most, |k| replan.run(cx, shards, k))
}

impl Replan<'_> {
    fn mass(&self, row: usize) -> i64 {
        self.data.weights.map_or(1, |weights| self.stats.masses.weighing.mass(weights[row]))
    }

    fn run(&self, cx: Context, shards: &mut Shards, k: usize) -> Result<Fit, Error> {
        let Self { options, balance, data, previous, stats, .. } = self;
        let (limits, dims) = (Limits::resolve(balance, Some(k), &stats.masses)?, stats.fixed_point.dims());
        let (aside, rest, sizes) = terms(cx, shards, stats, balance, &limits)?;
        let (heavy_rows, claimed) = self.claim(cx, &aside, k)?;
        let (order, open) = interleave(k, &claimed);
        let kept = |row: usize| {
            let group = *order.get(previous[row]? as usize)?;
            (group < open.len()).then_some(group as u32)
        };
        let mass =
            |row: usize| Some(self.mass(row)).filter(|&mass| mass <= rest.masses.heaviest).unwrap_or(0);
        let held = Held::new(&self.values, dims, mass, kept);

        // A weightless row has no reason to move, and takes no room.
        let mut labels: Vec<_> =
            previous.iter().map(|earlier| earlier.filter(|&group| (group as usize) < k)).collect();
        (0..labels.len())
            .filter(|&row| mass(row) > 0 && kept(row).is_none())
            .for_each(|row| labels[row] = None);
        heavy_rows.iter().zip(&claimed).for_each(|(&row, &group)| labels[row] = Some(group as u32));
        let forced = previous
            .iter()
            .zip(&labels)
            .filter(|(earlier, label)| earlier.is_some() && earlier != label)
            .count();

        let mut task = Task::new(held.points.clone(), &rest.fixed_point, sizes.relaxed(), options.seed);
        task.anchors.groups.clone_from(&held.earlier);
        let seated = self.seat(cx, shards, &rest, &mut task, &open, forced)?;

        // Later rows pay no charge, so their boundaries are those that need none.
        let mut cells = self.transportation(cx, shards, &rest, &task, &seated.cells)?;
        let fixed =
            self.given.as_ref().filter(|_| balance.fixed_centres).map(|given| given.select(&claimed).centres);
        aside.extend(
            &mut cells,
            &stats.fixed_point,
            CentreRule::new(options.metric, stats),
            fixed.as_deref(),
        );
        let cells = cells.select(&order);
        let rows = held.labels(&seated.seats).into_iter().zip(labels).zip(self.values.chunks_exact(dims));
        let labels = rows.map(|((seat, kept), row)| {
            seat.map(|group| open[group as usize] as u32).or(kept).unwrap_or_else(|| cells.owner(row))
        });
        let labels = labels.collect();
        let Seated { iterations, converged, .. } = seated;
        let limits = limits.shown(balance, &stats.masses);
        Solution { cells, tree: None, limits, iterations, converged }.with_labels(options, data, labels)
    }

    /// The rows set aside, heaviest first, and their groups: their earlier ones where they can be.
    fn claim(&self, cx: Context, aside: &Aside, k: usize) -> Result<(Vec<usize>, Vec<usize>), Error> {
        let Some(&(lightest, _)) = aside.rows.last() else { return Ok((Vec::new(), Vec::new())) };
        let dims = self.stats.fixed_point.dims();
        let value = |row: usize| &self.values[row * dims..][..dims];
        let mut rows: Vec<_> = (0..self.previous.len()).filter(|&row| self.mass(row) >= lightest).collect();
        rows.sort_by(|&a, &b| {
            let by_value = lexicographic(value(a), value(b));
            self.mass(b).cmp(&self.mass(a)).then(by_value).then(self.previous[a].cmp(&self.previous[b]))
        });
        let (mut is_free, mut members) = (vec![true; k], vec![0usize; k]);
        let claim = |&row: &usize| {
            let group = self.previous[row]? as usize;
            is_free.get_mut(group).is_some_and(std::mem::take).then_some(group)
        };
        let mut claimed: Vec<_> = rows.iter().map(claim).collect();
        // The others take the nearest given centres, or else the groups that have fewest rows to displace.
        let mut free: Vec<_> = (0..k).filter(|&group| is_free[group]).collect();
        let homeless = rows.iter().zip(&claimed).filter(|(_, group)| group.is_none());
        let homeless: Vec<_> = homeless.flat_map(|(&row, _)| value(row)).copied().collect();
        if let Some(given) = self.given.as_ref().filter(|_| !homeless.is_empty()) {
            let nearest = pair_off(cx, &self.stats.fixed_point, &homeless, &given.select(&free))?;
            free = nearest.into_iter().map(|place| free[place]).collect();
        } else {
            let earlier = self.previous.iter().flatten().filter(|&&group| (group as usize) < k);
            earlier.for_each(|&group| members[group as usize] += 1);
            free.sort_by_key(|&group| members[group]);
        }
        claimed
            .iter_mut()
            .filter(|group| group.is_none())
            .zip(free)
            .for_each(|(group, free)| *group = Some(free));
        Ok((rows, claimed.into_iter().flatten().collect()))
    }

    /// Sets the charge, and returns the best of the descents. `forced` rows have moved already.
    fn seat(
        &self,
        cx: Context,
        shards: &mut Shards,
        stats: &Statistics,
        task: &mut Task,
        open: &[usize],
        forced: usize,
    ) -> Result<Seated, Error> {
        let lloyd =
            Lloyd { fixed: self.balance.fixed_centres, ..Lloyd::new(self.options, stats, Purpose::Trial) };
        let (means, unknown) = earlier_means(task, lloyd);
        let mut starts = match &self.given {
            Some(given) => vec![given.select(open)],
            None => draw_starts(task, means, &unknown, self.options.tries),
        };
        // From no prices at all, the flow would move a great many rows one at a time.
        if task.points.len() > FEW_POINTS {
            starts = starts
                .iter()
                .map(|start| self.transportation(cx, shards, stats, task, start))
                .collect::<Result<_, _>>()?;
        }
        let (rows, mass) = task
            .points
            .copies
            .iter()
            .fold((0, 0), |(rows, mass), copies| (rows + copies.count, mass + copies.mass()));
        let (mean_mass, diameter) = (mass as f64 / rows as f64, squared_diameter(task, &starts[0]));
        let spread =
            mean_squared_radius(task, &starts[0]).unwrap_or(diameter / (open.len() * open.len()) as f64);
        task.anchors.charge = spread * mean_mass;
        task.anchors.least_toll = if self.balance.max_moves.is_some() { 0.0 } else { spread };
        let mut known = if self.balance.max_moves.is_some() { None } else { task.keep_as_even() };
        if let Some(limit) = self.balance.max_moves {
            let allowed = limit.rows(self.previous.iter().flatten().count());
            let charges =
                [TOKEN_CHARGE * task.anchors.charge, 2.0 * open.len() as f64 * diameter * mean_mass];
            let mut frugal = task.clone();
            frugal.anchors.charge = charges[1];
            let fewest = frugal.assign(cx, starts[0].clone())?;
            let least = forced + task.moves(&fewest.seats) as usize;
            if least > allowed {
                return Err(Error::TooFewMoves {
                    allowed,
                    least,
                    is_proven: task.fixed_point.weighing.uniform,
                });
            }
            task.move_limit = Some(MoveLimit { rows: (allowed - forced) as i64, charges });
            (task.sizes.window, known) = (fewest.window, Some(fewest.seats));
            // With moves to spare, the best plan may lie nearer to a fresh one than to the earlier one.
            if self.given.is_none() && allowed > least && open.len() > 1 && self.options.tries != Some(1) {
                starts.extend(self.fresh_start(cx, shards, task, &starts[0])?);
            }
        }
        let alone = if starts.len() > 1 { cx.alone() } else { cx };
        let found =
            cx.map(starts, |start| match task.settle(alone, lloyd, start, spread, known.clone()) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                seated => Ok(seated),
            })?;
        let rank = |found: &Result<Seated, Error>| found.as_ref().map_or(f64::INFINITY, |seated| seated.cost);
        found.into_iter().min_by(|a, b| rank(a).total_cmp(&rank(b))).expect("there is a start")
    }

    /// The same centres, with the prices that meet the limits where no row pays a charge.
    fn transportation(
        &self,
        cx: Context,
        shards: &mut Shards,
        stats: &Statistics,
        task: &Task,
        cells: &PowerDiagram,
    ) -> Result<PowerDiagram, Error> {
        let initialisation = Initialisation::Exactly(PowerDiagram::free(cells.centres.clone(), cells.dims));
        let search = Search {
            options: self.options,
            stats,
            k: cells.k(),
            limits: Some(&task.sizes.aim),
            initialisation,
        };
        Ok(converge(cx, shards, &search, true)?.0.cells)
    }

    /// The centres of a fit that knows no earlier groups, each in the place of the one nearest to it.
    fn fresh_start(
        &self,
        cx: Context,
        shards: &mut Shards,
        task: &Task,
        earlier: &PowerDiagram,
    ) -> Result<Option<PowerDiagram>, Error> {
        if task.fixed_point.weighing.cutoff != i64::MAX {
            return Ok(None);
        }
        let options = Options { k: Some(earlier.k()), ..self.options.clone() };
        let fresh = match fit_partitional(cx, shards, &self.stats, &options, Some(self.balance)) {
            Err(Error::NoPlanFound { .. }) => return Ok(None),
            found => found?.solution.cells,
        };
        let order = pair_off(cx, &task.fixed_point, &earlier.centres, &fresh)?;
        Ok(Some(fresh.select(&order)))
    }
}

impl Moves {
    /// The limit as a number, where `earlier` rows had a group.
    fn rows(self, earlier: usize) -> usize {
        match self {
            Self::Rows(rows) => rows.min(earlier),
            Self::Share(share) => at_most(share * earlier as f64) as usize,
        }
    }
}

/// The centres of the earlier groups, and the groups that have no rows to give them one.
fn earlier_means(task: &Task, lloyd: Lloyd) -> (PowerDiagram, Vec<usize>) {
    let (k, dims) = (task.sizes.aim.k(), task.points.dims);
    let (mut totals, mut cells) =
        (ClusterSums::new(&task.fixed_point, k), PowerDiagram::free(vec![0.0; k * dims], dims));
    for (point, copies) in task.points.copies.iter().enumerate() {
        if let Some(group) = task.anchors.of(point) {
            totals.add(&task.fixed_point, group as usize, task.points.row(point), copies.mass());
        }
    }
    let (known, unknown): (Vec<_>, _) = (0..k).partition(|&group| totals.masses[group] > 0);
    for group in known {
        totals.mean(&task.fixed_point, group, cells.centre_mut(group));
        lloyd.centres.normalise(cells.centre_mut(group));
    }
    (cells, unknown)
}

/// Gives the `unknown` groups centres at rows that are new, or far from their own centre, in several ways.
fn draw_starts(
    task: &Task,
    means: PowerDiagram,
    unknown: &[usize],
    tries: Option<usize>,
) -> Vec<PowerDiagram> {
    if unknown.is_empty() {
        return vec![means];
    }
    let points = &task.points;
    let known: Vec<_> = (0..means.k()).filter(|group| unknown.binary_search(group).is_err()).collect();
    let distance = |point: usize| match task.anchors.of(point) {
        Some(group) => squared(points.row(point), means.centre(group as usize)),
        None => known
            .iter()
            .map(|&group| squared(points.row(point), means.centre(group)))
            .reduce(f64::min)
            .unwrap_or(1.0),
    };
    let costs: Vec<_> =
        (0..points.len()).map(|point| points.copies[point].mass() as f64 * distance(point)).collect();
    let draw = |number: usize| {
        let (mut cells, mut costs, mut random) =
            (means.clone(), costs.clone(), Random::new(task.seed, number as u64));
        for &group in unknown {
            let centre = points.row(random.weighted(&costs));
            cells.centre_mut(group).copy_from_slice(centre);
            for (point, cost) in costs.iter_mut().enumerate() {
                *cost = cost.min(points.copies[point].mass() as f64 * squared(points.row(point), centre));
            }
        }
        cells
    };
    (0..tries.unwrap_or(START_POINTS / points.len()).clamp(1, MAX_STARTS)).map(draw).collect()
}

/// The mean squared distance from a row to the centre of its earlier group, unless that is zero.
fn mean_squared_radius(task: &Task, cells: &PowerDiagram) -> Option<f64> {
    let (mut error, mut mass) = (0.0, 0.0);
    for (point, copies) in task.points.copies.iter().enumerate() {
        if let Some(group) = task.anchors.of(point) {
            error += copies.mass() as f64 * squared(task.points.row(point), cells.centre(group as usize));
            mass += copies.mass() as f64;
        }
    }
    (error > 0.0).then(|| error / mass)
}

/// At least the squared distance between any row and any centre, and above zero.
fn squared_diameter(task: &Task, cells: &PowerDiagram) -> f64 {
    let all = task.points.values.chunks_exact(cells.dims).chain(cells.centres.chunks_exact(cells.dims));
    let farthest = all.map(|row| squared(row, task.points.row(0))).fold(0.0, f64::max);
    if farthest > 0.0 { 4.0 * farthest } else { 1.0 }
}
