//! Simulated annealing over connected partitions, by flips of one unit across a border and by cuts of
//! spanning trees.
//!
//! Limits are met as by an augmented Lagrangian: a penalty grows as the temperature falls, and each
//! group's price for a load rises while it has too much. The prices let a mild penalty do, under which
//! units can still pass through a group that is full.

use super::border::{Border, MAX_VISITS};
use super::regions::{Change, Layout, LinkedProblem, Regions, STRAIN_UNIT};
use super::tree_cut::{Cutter, Terms};
use crate::numeric::Random;
use crate::runtime::{Context, Error};

/// Trees are cut only in groups of up to this many units. In larger ones their cuts are too ragged to
/// compete, unless the network has so few links that it is nearly a tree itself.
const TREE_UNITS: usize = 40;
/// They then get this share of the work that flips get.
const TREE_WORK: f64 = 0.5;
/// A price changes by this share of the pressure for each average unit of surplus, in each sweep.
const PRICE_STEP: f64 = 0.2;

/// How long a run is, and how far it may stray from its start.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// How often each unit on a border is tried.
    pub sweeps: usize,
    /// The first and last temperature, as multiples of what a typical flip costs.
    pub heat: [f64; 2],
    /// The last pressure, as a multiple of an average unit's cost.
    pub pressure: f64,
    /// A factor on both, which makes the cost count less.
    pub boost: f64,
    /// Whether to return the best plan met, not the last.
    pub keeps_best: bool,
}

/// Returns the plan, and the work done.
pub(super) fn anneal(
    cx: Context,
    instance: LinkedProblem,
    start: Layout,
    schedule: Schedule,
    random: &mut Random,
) -> Result<(Layout, usize), Error> {
    let (problem, count) = (instance.problem, start.labels.len());
    let [unit_cost, flip_cost] = start.usual_costs(problem).map(|cost| schedule.boost * cost);
    let mut walk = Walk {
        best_labels: start.labels.clone(),
        regions: Regions::new(instance, start),
        terms: Terms {
            pressure: 0.0,
            temperature: 0.0,
            prices: vec![0.0; problem.groups() * problem.units.width],
        },
        border: Border::new(count),
        cutter: Cutter::default(),
        active: (0..count as u32).collect(),
        is_active: vec![true; count],
        total: Change::default(),
        best: (0, 0.0),
        changed: Vec::new(),
        moved: Vec::new(),
        work: 4 * count,
    };
    let is_sparse = instance.links.count() < count + count / 2;
    let cuts = if count <= TREE_UNITS * problem.k() || is_sparse { TREE_WORK } else { 0.0 };
    for sweep in 0..schedule.sweeps {
        cx.proceed()?;
        let between = |[first, last]: [f64; 2]| {
            first * libm::pow(last / first, sweep as f64 / (schedule.sweeps - 1) as f64)
        };
        walk.terms.temperature = flip_cost * between(schedule.heat);
        walk.terms.pressure = between([0.5 * flip_cost * schedule.heat[0], unit_cost * schedule.pressure]);
        let before = walk.work;
        walk.flip_all(random);
        let end = walk.work + (cuts * (walk.work - before) as f64) as usize;
        while walk.work < end {
            walk.recombine(random);
        }
        for (index, price) in walk.terms.prices.iter_mut().enumerate() {
            let surplus =
                walk.regions.surplus((index / problem.units.width) as u32, index % problem.units.width);
            let step = PRICE_STEP * walk.terms.pressure * surplus.clamp(-1.0, 1.0);
            // Where limits cannot be met, prices would grow without end.
            *price = (*price + step).clamp(-8.0 * unit_cost, 8.0 * unit_cost);
        }
    }
    let labels = if schedule.keeps_best { walk.best_labels } else { walk.regions.partition.labels };
    let mut layout = Layout { labels, centres: walk.regions.centres };
    layout.recentre(problem);
    Ok((layout, walk.work))
}

struct Walk<'a> {
    regions: Regions<'a>,
    terms: Terms,
    border: Border,
    cutter: Cutter,
    /// The units that may lie on a border.
    active: Vec<u32>,
    is_active: Vec<bool>,
    /// Since the start.
    total: Change,
    /// The least penalty, then cost, that `total` has had.
    best: (i64, f64),
    best_labels: Vec<u32>,
    /// The units that may differ from `best_labels`.
    changed: Vec<u32>,
    /// The units of the move in hand, with their new groups.
    moved: Vec<(u32, u32)>,
    work: usize,
}

impl Walk<'_> {
    /// Offers each unit on a border to one of the groups beyond it.
    fn flip_all(&mut self, random: &mut Random) {
        let (links, outside) = (self.regions.links, self.regions.outside());
        let (mut kept, listed, turn) = (0, self.active.len(), random.below(1 << 20));
        for index in 0..listed {
            let (unit, regions) = (self.active[index], &self.regions);
            let (own, ends) = (regions.label(unit), links.of(unit));
            let (early, late) = ends.split_at((turn + index) % ends.len().max(1));
            let across = late.iter().chain(early).map(|&end| regions.label(end)).find(|&group| group != own);
            let leaving = outside.filter(|&outside| outside != own);
            let to = if (turn + index) % 3 == 0 { leaving.or(across) } else { across.or(leaving) };
            let Some(to) = to.filter(|_| ends.len() <= MAX_VISITS) else {
                self.is_active[unit as usize] = false;
                continue;
            };
            self.active[kept] = unit;
            kept += 1;
            self.work += 1;
            let rise = self.energy(self.regions.change(unit, to)) + self.price(unit, to);
            if rise > 16.0 * self.terms.temperature {
                continue;
            }
            let allowed = self.terms.temperature * random.luck();
            if rise <= allowed
                && let Some(leavers) = self.border.leavers(&self.regions, unit)
            {
                self.work += 3;
                self.moved.extend(leavers.iter().map(|&unit| (unit, to)));
                self.attempt(allowed);
            }
        }
        self.active.drain(kept..listed);
        self.work += 8;
    }

    /// Merges two linked groups and cuts them apart elsewhere. Now and then they stay merged and a third
    /// is cut, which moves a group far.
    fn recombine(&mut self, random: &mut Random) {
        let (regions, k) = (&self.regions, self.regions.problem.k() as u32);
        let mut pick = |draws: usize| {
            let mut draw = || random.below(k as usize) as u32;
            (0..draws).map(|_| draw()).find(|&group| regions.strain(group) > 0).unwrap_or_else(draw)
        };
        let (a, third) = (pick(1), pick(4));
        let contacts: Vec<u32> = regions.contacts(a).filter(|&group| group < k).collect();
        self.work += 4 + regions.members(a).len() / 2;
        let Some(&b) = contacts.get(random.below(contacts.len())) else { return };
        let third = Some(third).filter(|&c| c != a && c != b && random.below(6) == 0);
        self.work +=
            self.cutter.draw(regions, third.map_or([a, b], |c| [c, c]), random.below(2) == 0, random);
        let allowed = self.terms.temperature * random.luck();
        let Some((rise, sides)) = self.cutter.cut(regions, [third.unwrap_or(a), b], &self.terms, random)
        else {
            return;
        };
        if third.is_some() {
            self.moved.extend(regions.members(b).iter().map(|&unit| (unit, a)));
        } else if rise > allowed {
            return;
        }
        self.moved.extend(sides.filter(|&(unit, group)| regions.label(unit) != group));
        self.attempt(allowed);
    }

    #[inline(always)]
    fn energy(&self, change: Change) -> f64 {
        change.cost + self.terms.pressure / STRAIN_UNIT * change.penalty() as f64
    }

    /// What a unit would pay in another group over its own.
    #[inline(always)]
    fn price(&self, unit: u32, to: u32) -> f64 {
        let (regions, width) = (&self.regions, self.regions.per_unit.len());
        let [old, new] = [regions.label(unit), to].map(|group| &self.terms.prices[group as usize * width..]);
        let amounts = regions.problem.units.loads(unit as usize).iter().zip(&regions.per_unit);
        amounts
            .zip(old.iter().zip(new))
            .map(|((&amount, per_unit), (old, new))| amount as f64 * per_unit * (new - old))
            .sum()
    }

    /// Makes the move in hand, and takes it back if the energy rose by more than is `allowed`.
    fn attempt(&mut self, allowed: f64) {
        let (mut change, mut paid) = (Change::default(), 0.0);
        for index in 0..self.moved.len() {
            let (unit, to) = self.moved[index];
            paid += self.price(unit, to);
            change.add(self.regions.shift(&[unit], to));
        }
        self.work += 2 * self.moved.len();
        if self.energy(change) + paid > allowed {
            self.moved.clear();
            return self.regions.partition.rewind(0);
        }
        self.regions.partition.commit();
        for (unit, _) in self.moved.drain(..) {
            self.changed.push(unit);
            for &near in self.regions.links.of(unit).iter().chain([&unit]) {
                if !std::mem::replace(&mut self.is_active[near as usize], true) {
                    self.active.push(near);
                }
            }
        }
        self.total.add(change);
        if (self.total.penalty(), self.total.cost) < self.best {
            self.best = (self.total.penalty(), self.total.cost);
            self.changed
                .drain(..)
                .for_each(|unit| self.best_labels[unit as usize] = self.regions.label(unit));
        }
    }
}
