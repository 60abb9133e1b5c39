//! Brings rows from the shards to be placed whole. Few rows come all at once. Of many, first a sample
//! comes, then ever narrower and denser active sets near the boundaries, and the rest stay at home.

use std::borrow::Cow;
use std::sync::Arc;

use super::boundaries::{PricedBy, solution};
use super::choice::choose_groups;
use super::cover::cover;
use super::descent::{Descent, Effort, Placement};
use super::doorsteps::with_doorsteps;
use super::setup::{Handover, Setup};
use crate::assign::contiguous::{Network, fewest_on_forest};
use crate::assign::integral::Relaxation;
use crate::assign::transport::MANY_GROUPS;
use crate::fit::divided::converge;
use crate::fit::search::{Initialisation, Search};
use crate::fit::solution::Found;
use crate::problem::{
    Base, CLOSED, Centres, Code, Costs, Count, Limits, LoadRule, Membership, Options, Problem, Quantities,
    RowTable, Rules, Units, at_most, presolve,
};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Gather, Gathered, LeadCounts, Leads, Statistics, Unsettled};
use crate::shards::{LEADS, Labelling, Pricing, Selection, Shards};
use crate::space::ranks;

/// A sample has this many rows, or this many for each group if that is more.
const SAMPLE_ROWS: [usize; 2] = [8192, 32];
/// An active set holds this many times the square root of a group's rows in the last stage: a few times
/// the number that its noise puts on the wrong side of a boundary.
const WIDTH: f64 = 4.0;
/// With several loads, prices also sway rows far from a boundary, so it holds at least this share.
const LEAST_SHARE: f64 = 0.12;
/// The most times that an active set is renewed because the boundaries have left it.
const RENEWALS: usize = 12;

pub(crate) struct WholeFit<'a> {
    options: &'a Options,
    rules: &'a Rules,
    stats: &'a Statistics,
    quantities: Quantities,
    /// Kept while several numbers of groups are tried.
    everything: Option<Stage>,
    /// Under a radius, units of `everything` from which all are within reach.
    cover: Vec<usize>,
}

/// Gathered rows as units.
struct Stage {
    selection: Selection,
    units: Arc<Units>,
    members: Membership,
    counts: Vec<[u64; 2]>,
    base: Option<Base>,
    /// What counts as moved in the base.
    moved: i64,
    /// Present if groups must be connected and these are all the rows.
    network: Option<Network>,
}

impl Stage {
    fn is_everything(&self) -> bool {
        self.counts.iter().all(|[rows, taken]| rows == taken)
    }
}

impl<'a> WholeFit<'a> {
    pub fn new(options: &'a Options, rules: &'a Rules, stats: &'a Statistics) -> Self {
        let quantities = Quantities {
            loads: rules.loads.iter().map(|rule| rule.quantity).collect(),
            moved: rules.moved.quantity,
        };
        Self { options, rules, stats, quantities, everything: None, cover: Vec::new() }
    }

    /// Finds centres that keep the radius, for the attempts to start from, and returns their number.
    pub fn cover(&mut self, cx: Context, shards: &mut Shards) -> Result<usize, Error> {
        let Rules { gauge, max_radius, given, .. } = self.rules;
        if let Some(reach) = gauge.reach(*max_radius).filter(|_| max_radius.is_some() && given.is_none()) {
            let stage = self.gather(cx, shards, self.selection(i64::MAX, None, 0))?;
            self.cover = cover(cx, &stage.units, gauge, reach, self.options.seed)?;
            self.everything = Some(stage);
        }
        Ok(self.cover.len())
    }

    /// The best `k` of the `listed` groups, as judged on a sample.
    pub fn choose(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        listed: usize,
        k: usize,
    ) -> Result<Vec<usize>, Error> {
        let rules = self.rules;
        let thinning = if rules.max_radius.is_some() || rules.gauge.ground.is_some() {
            0
        } else {
            (rules.totals.rows / SAMPLE_ROWS[0] as u64).max(1).ilog2() as u8
        };
        let units = self.gather(cx, shards, self.selection(i64::MAX, None, thinning))?.units;
        choose_groups(cx, rules, units, listed, k)
    }

    /// All the rows of a connected fit, as units with links.
    pub fn nodes(
        &mut self,
        cx: Context,
        shards: &mut Shards,
    ) -> Result<(&Arc<Units>, &Membership, &Network), Error> {
        let stage = self.gather(cx, shards, self.selection(i64::MAX, None, 0))?;
        let Stage { units, members, network, .. } = self.everything.insert(stage);
        Ok((units, members, network.as_ref().expect("a connected fit has links")))
    }

    /// Drops the numbers of groups that are too few for the network: for its pieces, or on a tree for an
    /// upper limit.
    pub fn narrow(&mut self, cx: Context, shards: &mut Shards, count: Count) -> Result<Count, Error> {
        let rules = self.rules;
        let is_bound = rules.links.is_some() && !rules.leave_out && !rules.totals.has(Code::Pin);
        let (Count::Fewest(range), true) = (&count, is_bound) else { return Ok(count) };
        let (units, _, Network { links, .. }) = self.nodes(cx, shards)?;
        let by_load = rules.loads.iter().enumerate().filter_map(|(load, LoadRule { limit, masses, .. })| {
            let max = at_most(limit.stated(0, masses)[1]? / masses.weighing.unit);
            fewest_on_forest(units, links, load, max)
        });
        let least = by_load.fold(links.components().count(), usize::max);
        Ok(Count::Fewest(least.clamp(*range.start(), *range.end())..=*range.end()))
    }

    /// The best plan found with `k` groups, whether or not it is within the rules.
    pub fn attempt(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        k: usize,
        effort: Effort,
    ) -> Result<Found, Error> {
        let (rules, setup) = (self.rules, Setup::new(cx, shards, self.options, self.rules, k)?);
        let sample = SAMPLE_ROWS[0].max(SAMPLE_ROWS[1] * k);
        // A centre is held back by its farthest rows.
        let is_large = rules.totals.rows > if k > MANY_GROUPS { 4 } else { 2 } * sample as u64
            && rules.gauge.is_plain()
            && rules.max_radius.is_none();
        let first = is_large.then(|| self.first_stage(cx, shards, &setup, sample)).transpose()?;
        // Groups that share a depot meet everywhere, and a group is held together by all its rows.
        let has_frontier = |(handover, _): &(Handover, f64)| {
            !rules.shares_depots()
                && !rules.is_connected
                && (!rules.leave_out || setup.lacks_only_room(handover))
        };
        if let Some((handover, share)) = first.clone().filter(has_frontier) {
            return self.refine(cx, shards, &setup, handover, share, effort);
        }
        let stage = match self.everything.take() {
            Some(stage) if stage.selection.cutoff == setup.cutoff => stage,
            _ => self.gather(cx, shards, self.selection(setup.cutoff, None, 0))?,
        };
        let found = self.solve(cx, &setup, &stage, first.map(|first| first.0).as_ref(), effort);
        let found =
            found.and_then(|(problem, placement)| self.finish(cx, shards, &stage, &problem, placement));
        self.everything = Some(stage);
        found
    }

    fn solve(
        &self,
        cx: Context,
        setup: &Setup,
        stage: &Stage,
        earlier: Option<&Handover>,
        effort: Effort,
    ) -> Result<(Problem, Placement), Error> {
        setup.clashes(&stage.units, &stage.members).check(stage.is_everything())?;
        let problem = setup.problem(
            cx,
            Arc::clone(&stage.units),
            (stage.base.clone(), stage.moved),
            earlier,
            &self.cover,
        )?;
        let network = stage.network.as_ref().filter(|_| effort > Effort::Divided);
        let solve =
            |problem| setup.solve(cx, problem, (&stage.members, network), earlier, &self.cover, effort);
        // Rows at a centre's address stay with it, unless no plan within the rules is found that way.
        match with_doorsteps(cx, &problem, self.rules)?.map(solve) {
            Some(Ok(found)) if found.1.score.is_feasible() => Ok(found),
            Some(Err(Error::Cancelled)) => Err(Error::Cancelled),
            _ => solve(problem),
        }
    }

    /// Centres and prices for divided rows, and the share of the rows that may lie on the wrong side of them.
    fn first_stage(
        &self,
        cx: Context,
        shards: &mut Shards,
        setup: &Setup,
        sample: usize,
    ) -> Result<(Handover, f64), Error> {
        let (rules, k) = (self.rules, setup.k);
        let can_divide = rules.loads.len() == 1
            && (k <= MANY_GROUPS || rules.totals.weight.weighing.uniform)
            && rules.totals.weight.rows >= 2 * k as u64
            && !rules.may_be_empty;
        if (Rules { is_connected: false, ..rules.clone() }).are_on_weight_alone()
            && can_divide
            && (rules.given.is_none() || setup.oversized.is_empty())
            && !rules.shares_depots()
        {
            return Ok((self.divide_on_shards(cx, shards, setup)?, 0.0));
        }
        let mut thinning = (rules.totals.rows / sample as u64).ilog2() as u8;
        let stage = loop {
            let stage = self.gather(cx, shards, self.selection(setup.cutoff, None, thinning))?;
            // A hash takes all copies of a row or none, so repeated rows leave fewer than were meant.
            if thinning == 0 || 3 * stage.units.len() >= sample {
                break stage;
            }
            thinning = thinning.saturating_sub(2);
        };
        let (problem, placement) = self.solve(cx, setup, &stage, None, Effort::Divided)?;
        let noise = if thinning == 0 { 0.0 } else { WIDTH * (k as f64 / stage.units.len() as f64).sqrt() };
        Ok((handover(&problem, &placement), noise))
    }

    /// With only weights to meet, the shards find the exact optimum for divided rows themselves.
    fn divide_on_shards(&self, cx: Context, shards: &mut Shards, setup: &Setup) -> Result<Handover, Error> {
        let (rules, open, mut stats) = (self.rules, setup.k - setup.oversized.len(), self.stats.clone());
        stats.masses.total -= setup.oversized.iter().map(|row| row.0).sum::<i64>();
        stats.masses.rows -= setup.oversized.len() as u64;
        (stats.masses.heaviest, stats.masses.weighing.cutoff) =
            (stats.masses.heaviest.min(setup.cutoff), setup.cutoff);
        stats.fixed_point.weighing = stats.masses.weighing;
        let limits = if rules.is_even {
            Limits::about_share(open, stats.masses.total, 0)
        } else {
            setup.limits[0].clone()
        };
        let limits = limits.for_divided_rows(stats.masses.total, stats.masses.lightest);
        let initialisation =
            rules.given.as_ref().map_or(Initialisation::Free, |given| Initialisation::Exactly(given.cells()));
        let search =
            Search { options: self.options, stats: &stats, k: open, limits: Some(&limits), initialisation };
        let cells = converge(cx, shards, &search, rules.is_fixed)?.0.cells;
        let prices = cells.prices.iter().map(|price| price * stats.masses.weighing.unit);
        let mut handover = Handover {
            costs: Costs::new(rules, setup.k),
            prices: prices.collect(),
            centres: Centres::from(cells),
            is_settled: false,
        };
        handover.costs.classes[open..].fill(CLOSED);
        handover.centres.points.extend(setup.oversized.iter().flat_map(|row| &row.1));
        handover.prices.resize(setup.k, 0.0);
        Ok(handover)
    }

    /// Narrows the active set from a `share` of the rows, places its rows whole, and renews it until the
    /// rows outside are where the final prices put them.
    fn refine(
        &self,
        cx: Context,
        shards: &mut Shards,
        setup: &Setup,
        mut last: Handover,
        mut share: f64,
        effort: Effort,
    ) -> Result<Found, Error> {
        let (rows, k) = (self.rules.totals.rows, setup.k);
        let narrowest = WIDTH * (k as f64 / rows as f64).sqrt();
        let narrowest = if self.rules.loads.len() > 1 { narrowest.max(LEAST_SHARE) } else { narrowest };
        let most_units = 4.0 * SAMPLE_ROWS[0].max(SAMPLE_ROWS[1] * k) as f64;
        let (mut renewals, mut is_last) = (0, false);
        loop {
            let thinning = libm::log2(share.min(1.0) * rows as f64 / most_units).ceil().max(0.0) as u8;
            is_last |= thinning == 0 || share <= narrowest;
            share = share.max(narrowest);
            // Most of the rows would cost as much as all, and might need renewing.
            share = if is_last && share > 0.5 { 1.0 } else { share };
            let pricing = self.pricing(&last);
            let ends = ends(&shards.ask(cx, &Leads(Cow::Borrowed(&pricing)))?, setup, share);
            let selection =
                self.selection(setup.cutoff, Some((pricing, ends)), if is_last { 0 } else { thinning });
            let stage = self.gather(cx, shards, selection)?;
            let is_narrowing = !is_last && !stage.is_everything();
            let (problem, placement) = self.solve(
                cx,
                setup,
                &stage,
                Some(&last),
                if is_narrowing { Effort::Divided } else { effort },
            )?;
            let descent = Descent { problem: &problem, options: self.options, effort };
            // While some of the active set are left out, no more room is to be had for the others.
            let is_full =
                !self.rules.leave_out || placement.parts.iter().any(|part| part.group as usize == k);
            let is_met = placement.score.is_feasible() && !descent.is_lopsided(&placement.parts) && is_full;
            if is_narrowing {
                (last, share) = (handover(&problem, &placement), share / 3.0);
            } else if !is_met && !stage.is_everything() {
                share *= 4.0;
            } else {
                last = handover(&problem, &placement);
                // Weighted rows end up across the boundaries anyway, so a few more do no harm.
                // The prices of several loads are only roughly known, and never settle all rows.
                let allowed = match Relaxation::is_integral(&problem) {
                    true => 0,
                    false => rows / if problem.units.width > 1 { 25 } else { 200 },
                };
                let unsettled = Unsettled(Cow::Borrowed(&stage.selection), Cow::Owned(self.pricing(&last)));
                let is_final = stage.is_everything() || renewals == RENEWALS;
                let unsettled = if is_final { 0 } else { shards.ask(cx, &unsettled)? };
                if unsettled <= allowed {
                    return self.finish(cx, shards, &stage, &problem, placement);
                }
                // Steps within the tolerance would unsettle a few more rows each time.
                last.is_settled = allowed == 0 && placement.relaxed.converged && unsettled <= rows / 1000;
                (renewals, share) = (renewals + 1, share * 1.5);
            }
        }
    }

    fn pricing(&self, handover: &Handover) -> Pricing {
        let Handover { costs, centres, prices, .. } = handover.clone();
        Pricing {
            quantities: self.quantities.clone(),
            typical: centres.cells().typical_distance(),
            costs,
            centres,
            prices,
        }
    }

    fn selection(&self, cutoff: i64, near: Option<(Pricing, Vec<u8>)>, thinning: u8) -> Selection {
        let mean =
            |rule: &LoadRule| (rule.quantity, (rule.masses.total / self.rules.totals.rows as i64).max(1));
        Selection { near, thinning, means: self.rules.loads.iter().map(mean).collect(), cutoff }
    }

    fn gather(&self, cx: Context, shards: &mut Shards, selection: Selection) -> Result<Stage, Error> {
        let fixed_point = &self.stats.fixed_point;
        let query = Gather { selection: Cow::Borrowed(&selection), fixed_point: Cow::Borrowed(fixed_point) };
        let Gathered { table, counts, sums, loads, moved } = shards.ask(cx, &query)?;
        // Each node has links of its own, and each oversized row a group.
        let is_oversized = |table: &RowTable, row| {
            self.quantities.loads.first().is_some_and(|load| table.mass(load, row) > selection.cutoff)
        };
        let is_numbered = self.rules.gauge.ground.is_some();
        let (units, members) = presolve(table, &self.quantities, |table, row| {
            self.rules.is_connected || is_numbered || is_oversized(table, row)
        })?;
        let units = if is_numbered { units.numbered() } else { units };
        let base = selection.near.as_ref().map(|_| {
            let mut base = Base::empty(sums.masses.len(), &units);
            for (group, totals) in loads.chunks_exact(units.width + 1).enumerate() {
                base.loads[group * units.width..][..units.width].copy_from_slice(&totals[..units.width]);
                base.is_occupied[group] = totals[units.width] > 0 || sums.masses[group] > 0;
                if sums.masses[group] > 0 {
                    base.weights[group] = self.stats.masses.weight(sums.masses[group]);
                    sums.mean(fixed_point, group, &mut base.origins[group * units.dims..][..units.dims]);
                }
            }
            base
        });
        let links = self.rules.links.as_ref().filter(|_| counts.iter().all(|[rows, taken]| rows == taken));
        let network = links.map(|links| Network::new(&units, &members, links));
        Ok(Stage { selection, units: Arc::new(units), members, counts, base, moved, network })
    }

    fn finish(
        &self,
        cx: Context,
        shards: &mut Shards,
        stage: &Stage,
        problem: &Problem,
        placement: Placement,
    ) -> Result<Found, Error> {
        let (rules, k) = (self.rules, problem.k());
        let mut labels = stage.members.labels(&problem.units, &placement.parts, k);
        let is_named =
            rules.given.is_some() || rules.totals.has(Code::Previous) || rules.totals.has(Code::Pin);
        let is_sorted = !is_named
            && rules.loads.iter().all(|rule| Limits::asked(&rule.limit, k, &rule.masses).are_alike());
        let order = match is_sorted {
            true => rules.gauge.places(&placement.relaxed.centres).cells().sorted_order(self.options.metric),
            false => Vec::from_iter(0..k),
        };
        let numbers = ranks(&order);
        labels.iter_mut().for_each(|label| *label = numbers.get(*label as usize).copied().unwrap_or(*label));
        let mut rest = &labels[..];
        let of_shard = |[_, taken]: &[u64; 2]| rest.split_off(..*taken as usize).unwrap_or_default().to_vec();
        let labels = stage.counts.iter().map(of_shard).collect();
        let labelling = match stage.is_everything() {
            true => Labelling::Listed(labels),
            false => Labelling::Selected { selection: Box::new(stage.selection.clone()), labels, numbers },
        };
        let priced_by = if rules.is_connected { PricedBy::Sizes } else { PricedBy::Relaxation };
        let solution = solution(cx, shards, self.stats, problem, placement, priced_by, &order)?;
        Ok(Found { solution, labelling })
    }
}

fn handover(problem: &Problem, placement: &Placement) -> Handover {
    let (relaxation, centres) = (&placement.relaxed.relaxation, placement.relaxed.centres.clone());
    Handover {
        costs: relaxation.costs(problem),
        centres,
        prices: relaxation.division.prices.clone(),
        is_settled: false,
    }
}

/// For each group, how many classes of lead hold `share` of its rows, and enough mass to meet its limit
/// and to make up for a heavy row that is rounded here or nearby.
fn ends(counts: &[LeadCounts], setup: &Setup, share: f64) -> Vec<u8> {
    let heaviest = |counts: &LeadCounts| counts.heaviest.min(setup.cutoff) as f64;
    let usual = counts.iter().map(heaviest).sum::<f64>() / counts.len() as f64;
    let end = |(group, counts): (usize, &LeadCounts)| {
        let [rows, held] = [&counts.rows, &counts.masses].map(|classes| classes.iter().sum::<i64>() as f64);
        let max = setup.limits.first().and_then(|limits| limits.max.get(group));
        let overload = max.map_or(0.0, |&max| (held - max as f64).max(0.0));
        let mut wanted = [share * rows, share * held + 1.5 * overload + 0.25 * (heaviest(counts) + usual)];
        let is_enough = |(&rows, &mass): (&i64, &i64)| {
            wanted = [wanted[0] - rows as f64, wanted[1] - mass as f64];
            wanted[0] < 0.0 && wanted[1] <= 0.0
        };
        counts.rows.iter().zip(&counts.masses).position(is_enough).map_or(LEADS, |last| last + 1) as u8
    };
    counts.iter().enumerate().map(end).collect()
}
