//! The few groups that are worth considering for each unit. Nothing after this looks at all k.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::centres::Centres;
use super::costs::{CLOSED, Candidate, Costs};
use super::units::Units;
use crate::numeric::Values;
use crate::runtime::{Context, Error};
use crate::space::scan::{SHORTLIST, Scanner};
use crate::space::{NONE, PowerDiagram};

/// Up to this many groups, trying all is quicker than a scan, or else worth its time where the scan
/// can only guess.
const FEW_GROUPS: [usize; 2] = [6, 32];
/// The units that one thread lists at a time.
const BATCH: usize = 4096;

/// Every unit has at least one candidate. They are in order of cost with prices.
#[derive(Clone, Default)]
pub(crate) struct Candidates {
    pub all: Vec<Candidate>,
    ends: Vec<u32>,
}

/// What to list.
#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    pub centres: &'a Centres,
    /// For each group and load, what a unit of mass pays to join.
    pub prices: &'a [f64],
    /// How many of its best groups each unit gets, beyond its earlier one and those that are kept.
    pub width: usize,
    /// Groups that are listed only if they are kept, or if a unit has no other.
    pub shunned: &'a [bool],
}

/// The cells of the groups that one class may join.
struct Guide {
    groups: Vec<usize>,
    cells: Vec<PowerDiagram>,
    /// A unit's best groups may not be those of its best cells.
    is_guess: bool,
    /// For each cell, the nearest others, for such units and those that have rivals.
    neighbours: Vec<[u32; SHORTLIST]>,
    /// In place of cells, where costs have none: rankings of `groups` for each unit of the class, in order.
    rankings: Vec<Vec<(f64, u32)>>,
    members: Vec<usize>,
}

impl Guide {
    /// Adds the groups of some cells to a list.
    #[inline(always)]
    fn add(&self, cells: &[u32], list: &mut Vec<u32>) {
        for &cell in cells {
            if let Some(&group) = self.groups.get(cell as usize) {
                list.push(group as u32);
            }
        }
    }
}

impl Candidates {
    #[inline(always)]
    pub fn span(&self, unit: usize) -> Range<usize> {
        unit.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[unit] as usize
    }

    #[inline(always)]
    pub fn of(&self, unit: usize) -> &[Candidate] {
        &self.all[self.span(unit)]
    }

    /// Where a unit's candidate for a group is in `all`.
    pub fn find(&self, unit: usize, group: u32) -> Option<usize> {
        self.span(unit).find(|&index| self.all[index].group == group)
    }

    /// Adds the candidates of the next unit.
    pub fn push(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        self.all.extend(candidates);
        self.ends.push(self.all.len() as u32);
    }
}

impl Candidate {
    /// All that it costs a unit with these `loads`, prices included: its reduced cost.
    #[inline(always)]
    pub fn priced(&self, loads: &[i64], prices: &[f64]) -> f64 {
        let prices = &prices[self.group as usize * loads.len()..];
        loads
            .iter()
            .zip(prices)
            .fold(self.cost + self.drift + self.penalty, |sum, (&load, price)| sum + load as f64 * price)
    }
}

impl Costs {
    /// Lists the candidates of every unit. `kept` adds the groups that one must have among them.
    pub fn list(
        &self,
        cx: Context,
        units: &Units,
        listing: Listing,
        kept: &(dyn Fn(usize, &mut Vec<u32>) + Sync),
    ) -> Result<Candidates, Error> {
        let is_priced = listing.prices.iter().any(|&price| price != 0.0) || self.reach.is_none();
        let is_guess = (is_priced && !self.follows_cells()) || listing.width > SHORTLIST;
        let tries_all = self.k() <= FEW_GROUPS[usize::from(is_guess || units.most_apart > 1)]
            || listing.width > 4 * SHORTLIST;
        // Only cells tell apart the groups that share a depot.
        let tries_all = tries_all || (self.depots.is_some() && !self.gauge.is_quadratic());
        self.gauge.trim(listing.centres);
        let mut guides = FxHashMap::default();
        for unit in &units.all {
            guides
                .entry(unit.class)
                .or_insert_with(|| self.guide(cx, units, unit.class, listing, !tries_all, is_guess));
        }
        let guides =
            guides.into_iter().map(|(class, guide)| Ok((class, guide?))).collect::<Result<_, Error>>()?;
        let batches = (0..units.len()).step_by(BATCH).map(|first| first..units.len().min(first + BATCH));
        let lists =
            cx.map(batches.collect(), |batch| self.list_batch(cx, units, batch, listing, &guides, kept))?;
        let mut joined = Candidates::default();
        joined.all.reserve_exact(lists.iter().map(|list| list.all.len()).sum());
        for list in lists {
            joined.ends.extend(list.ends.iter().map(|end| joined.all.len() as u32 + end));
            joined.all.extend(list.all);
        }
        Ok(joined)
    }

    fn guide(
        &self,
        cx: Context,
        units: &Units,
        class: u32,
        listing: Listing,
        scans: bool,
        is_guess: bool,
    ) -> Result<Guide, Error> {
        let admits = |group: usize| match self.classes[group] {
            own if class == NONE => own != CLOSED,
            own => own == class || own == NONE,
        };
        let is_open = |&group: &usize| admits(group) && listing.shunned.get(group) != Some(&true);
        let mut guide = Guide {
            groups: (0..self.k()).filter(is_open).collect(),
            cells: Vec::new(),
            is_guess,
            neighbours: Vec::new(),
            rankings: Vec::new(),
            members: Vec::new(),
        };
        if scans && guide.groups.len() > SHORTLIST && !self.gauge.is_quadratic() {
            guide.members = (0..units.len()).filter(|&unit| units.all[unit].class == class).collect();
            let points: Vec<_> =
                guide.members.iter().flat_map(|&unit| units.position(unit)).copied().collect();
            let prices: Vec<_> =
                guide.groups.iter().map(|&group| self.price_per_weight(listing.prices, group)).collect();
            // A unit with unusual loads, or under a radius, may do better at a group that is merely near.
            let unpriced =
                (is_guess && prices.iter().any(|&price| price != 0.0)).then(|| vec![0.0; prices.len()]);
            let count = listing.width + 2 * usize::from(is_guess || units.most_apart > 1);
            let centres = listing.centres.select(&guide.groups);
            for prices in unpriced.into_iter().chain([prices]) {
                guide.rankings.push(self.gauge.nearest(cx, &points, &centres, &prices, count)?);
            }
        } else if scans && guide.groups.len() > SHORTLIST {
            let cells = |prices| self.cells(listing.centres, prices).select(&guide.groups);
            let (nearest, price) =
                (cells(vec![0.0; self.k()]), |group| self.price_per_weight(listing.prices, group));
            // A unit with the usual loads for its weight finds its best group in this diagram.
            guide.cells.push(cells((0..self.k()).map(price).collect()));
            if is_guess || units.most_apart > 1 {
                guide.neighbours = shortlists(cx, &nearest.centres, &nearest)?;
            }
            // The cheapest groups may all be out of reach.
            guide
                .cells
                .extend(Some(nearest).filter(|nearest| self.reach.is_some() && *nearest != guide.cells[0]));
        }
        Ok(guide)
    }

    fn list_batch(
        &self,
        cx: Context,
        units: &Units,
        batch: Range<usize>,
        listing: Listing,
        guides: &FxHashMap<u32, Guide>,
        kept: &(dyn Fn(usize, &mut Vec<u32>) + Sync),
    ) -> Result<Candidates, Error> {
        cx.proceed()?;
        let (mut by_class, mut scanned) =
            (Vec::from_iter(batch.clone()), vec![[[NONE; SHORTLIST]; 2]; batch.len()]);
        by_class.sort_by_key(|&unit| units.all[unit].class);
        for fellows in by_class.chunk_by(|&a, &b| units.all[a].class == units.all[b].class) {
            for (diagram, cells) in guides[&units.all[fellows[0]].class].cells.iter().enumerate() {
                let places = || fellows.chunk_by(|&a, &b| units.position(a) == units.position(b));
                let positions: Vec<_> =
                    places().flat_map(|alike| units.position(alike[0])).copied().collect();
                for (alike, list) in places().zip(shortlists(cx, &positions, cells)?) {
                    alike.iter().for_each(|unit| scanned[unit - batch.start][diagram] = list);
                }
            }
        }
        let (mut listed, mut seen) = (Candidates::default(), vec![usize::MAX; self.k() + 1]);
        listed.all.reserve(batch.len() * listing.width.min(self.k()));
        let (mut groups, mut found, mut beyond) = (Vec::new(), Vec::new(), Vec::new());
        for (unit, scanned) in batch.zip(&scanned) {
            let (guide, pin) = (&guides[&units.all[unit].class], units.all[unit].pin);
            let rivals = if units.apart(unit).next().is_some() { units.most_apart - 1 } else { 0 };
            kept(unit, &mut groups);
            let firm = groups.len();
            let earlier = units.sites(unit).map(|(site, _)| site.earlier);
            earlier
                .chain([pin])
                .filter(|&group| (group as usize) < self.k())
                .for_each(|group| groups.push(group));
            if self.leave_out.is_some() {
                groups.push(self.k() as u32);
            }
            let always = groups.len();
            if let Some(place) =
                guide.members.binary_search(&unit).ok().filter(|_| pin == NONE && rivals <= 2)
            {
                for ranking in &guide.rankings {
                    let count = ranking.len() / guide.members.len();
                    let ranked = ranking[place * count..][..count].iter();
                    groups.extend(ranked.filter_map(|at| Some(*guide.groups.get(at.1 as usize)? as u32)));
                }
                // One that reaches no centre needs a candidate all the same.
                groups.extend((groups.len() == always).then_some(guide.groups[0] as u32));
            } else if pin == NONE && (guide.cells.is_empty() || rivals > 2) {
                groups.extend(guide.groups.iter().map(|&group| group as u32));
            } else if pin == NONE {
                let cells = scanned[..guide.cells.len()].as_flattened();
                guide.add(cells, &mut groups);
                // Each rival may take one group, for which the neighbours of one more cell make up.
                for &cell in &cells[..if guide.is_guess { cells.len() } else { rivals }] {
                    guide.add(guide.neighbours.get(cell as usize).map_or(&[], |near| near), &mut groups);
                }
            }
            for (index, group) in groups.drain(..).map(|group| group as usize).enumerate() {
                if std::mem::replace(&mut seen[group], unit) != unit && self.admits(units, unit, group) {
                    let price = self.weight_load.map_or(0.0, |load| {
                        self.loads_per_weight[load] * listing.prices[group * units.width + load]
                    });
                    let (candidate, is_within) = self.candidate(units, unit, listing.centres, group, price);
                    let ranked =
                        (candidate.priced(units.loads(unit), listing.prices), index < always, candidate);
                    let is_allowed =
                        is_within || index < firm || (self.is_reach_soft && self.leave_out.is_none());
                    if is_allowed { &mut found } else { &mut beyond }.push(ranked);
                }
            }
            if found.is_empty() {
                found.extend(beyond.iter().min_by(|a, b| a.2.cost.total_cmp(&b.2.cost)));
            }
            beyond.clear();
            found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.2.group.cmp(&b.2.group)));
            let mut room = listing.width + rivals;
            for &(_, is_kept, candidate) in &found {
                let counts = room > 0 && listing.shunned.get(candidate.group as usize) != Some(&true);
                room -= usize::from(counts);
                if counts || is_kept {
                    listed.all.push(candidate);
                }
            }
            listed.ends.push(listed.all.len() as u32);
            found.clear();
        }
        Ok(listed)
    }
}

fn shortlists(cx: Context, points: &[f64], cells: &PowerDiagram) -> Result<Vec<[u32; SHORTLIST]>, Error> {
    let values = Values::F64(points);
    Scanner::new(cx.level, values, cells.dims, cells.k()).shortlists(cx, values, cells)
}
