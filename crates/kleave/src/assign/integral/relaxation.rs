//! The linear relaxation of a [`Problem`], in which units may be divided among their candidates.
//!
//! Candidates are generated as the prices ask for them. The rules that are no limits on sums come in
//! from outside: a limit on moves as the least penalty that keeps to it, and rows that must be apart
//! as bans on the groups that their rivals take.

use rustc_hash::{FxHashMap, FxHashSet};

use super::single_load::{Division, UsedGroups};
use crate::assign::transport::{Accuracy, MANY_GROUPS};
use crate::problem::{CLOSED, Candidates, Centres, Costs, Limits, Listing, MovePenalty, Part, Problem};
use crate::runtime::{Context, Error};
use crate::space::scan::SHORTLIST;

/// A quick solution lists candidates again only if this share of the units left their first one.
const UPSET: f64 = 0.1;
/// The sweeps of the method of multipliers for a quick solution, which the next one carries on, and
/// for a final one.
const SWEEPS: [usize; 2] = [18, 400];
/// The units of a large group.
const LARGE_GROUP: usize = 100;
/// The most times that bans are added for rows that must be apart.
const SEPARATIONS: usize = 4;
/// With this many units, the last few moves of a limit are not worth the solutions that they take, nor
/// spare candidates their memory.
const MANY_UNITS: usize = 50_000;
/// The penalty for moves is sought within this factor of where it starts, either way.
const PENALTY_RANGE: f64 = 1e6;

#[derive(Clone)]
pub(crate) struct Relaxation {
    pub division: Division,
    /// The problem's own, unless moves have a limit.
    pub move_penalty: MovePenalty,
    /// Whether the last solution met the limits.
    pub is_feasible: bool,
    /// Copies that may no longer be divided.
    pub(super) fixed: Vec<Part>,
    /// Pairs of a unit and a group.
    banned: FxHashSet<(u32, u32)>,
}

impl Relaxation {
    /// `prices` are a guess, or empty.
    pub fn new(problem: &Problem, mut prices: Vec<f64>) -> Self {
        prices.resize(problem.groups() * problem.units.width, 0.0);
        let (division, move_penalty) =
            (Division { prices, ..Division::default() }, problem.costs.move_penalty);
        Self { division, move_penalty, is_feasible: true, fixed: Vec::new(), banned: FxHashSet::default() }
    }

    /// The problem's costs with the penalty for moves that the solution has.
    pub fn costs(&self, problem: &Problem) -> Costs {
        Costs { move_penalty: self.move_penalty, ..problem.costs.clone() }
    }

    /// Whether an exact solution divides no row and is the best plan of whole ones.
    pub fn is_integral(problem: &Problem) -> bool {
        let is_count =
            |&load: &usize| (0..problem.units.len()).all(|unit| problem.units.loads(unit)[load] <= 1);
        let limited = limited_loads(problem);
        limited.len() <= 1
            && limited.iter().all(is_count)
            && problem.max_moved.is_none()
            && problem.units.most_apart < 2
    }

    /// Each (unit, group, copies) of the solution.
    pub fn shares(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let Division { candidates, shares, free, .. } = &self.division;
        let all = (0..free.len()).flat_map(|unit| candidates.span(unit).map(move |index| (unit, index)));
        let used = all.filter(|&(_, index)| shares[index] > 0.0);
        let fixed =
            self.fixed.iter().map(|part| (part.unit as usize, part.group as usize, part.copies as f64));
        used.map(|(unit, index)| (unit, candidates.all[index].group as usize, shares[index])).chain(fixed)
    }

    /// The cost of the solution, with what it lacks of the limits charged at their prices.
    pub fn value(&self, problem: &Problem) -> f64 {
        let (Division { candidates, shares, prices, .. }, width) = (&self.division, problem.units.width);
        let penalty = f64::from(problem.max_moved.is_none());
        let costs =
            candidates.all.iter().zip(shares).map(|(at, share)| share * (at.cost + penalty * at.penalty));
        let mut totals: Vec<_> = problem.base.loads.iter().map(|&load| load as f64).collect();
        for (unit, group, copies) in self.shares() {
            let loads = totals[group * width..].iter_mut().zip(problem.units.loads(unit));
            loads.for_each(|(total, &load)| *total += copies * load as f64);
        }
        let charge = |(index, total): (usize, f64)| {
            let (limits, group) = (&problem.limits[index % width], index / width);
            prices[index] * (total - total.max(limits.min[group] as f64).min(limits.max[group] as f64))
        };
        costs.sum::<f64>() + totals.into_iter().enumerate().map(charge).sum::<f64>().max(0.0)
    }

    /// Solves afresh for these centres, starting from the last prices.
    pub fn solve(
        &mut self,
        cx: Context,
        problem: &Problem,
        centres: &Centres,
        accuracy: Accuracy,
    ) -> Result<(), Error> {
        self.division.free = problem.units.all.iter().map(|unit| unit.copies).collect();
        self.division.held.clone_from(&problem.base.loads);
        self.fixed.clear();
        self.banned.clear();
        self.solve_within_moves(cx, problem, centres, accuracy)?;
        for _ in 0..SEPARATIONS {
            if !self.ban_rivals(problem) {
                break;
            }
            self.generate(cx, problem, centres, accuracy)?;
        }
        Ok(())
    }

    /// Ends at the least penalty found that keeps to the limit on moves, or else at the highest.
    fn solve_within_moves(
        &mut self,
        cx: Context,
        problem: &Problem,
        centres: &Centres,
        accuracy: Accuracy,
    ) -> Result<(), Error> {
        let Some(limit) = problem.max_moved.map(|limit| limit as f64) else {
            return self.generate(cx, problem, centres, accuracy);
        };
        let usual = problem.costs.move_penalty.per_amount;
        let (precision, enough) = if accuracy == Accuracy::Exact && problem.units.len() < MANY_UNITS {
            (1.002, 0.999 * limit)
        } else {
            (1.1, 0.97 * limit)
        };
        // The last solution's penalty is nearly right, so steps away from it start small.
        let (mut too_low, mut high_enough, mut step) = (None, None, 1.1f64);
        loop {
            let penalty = self.move_penalty.per_amount;
            self.generate(cx, problem, centres, accuracy)?;
            let moved = |(unit, group, copies): (_, _, f64)| {
                copies * problem.costs.moved(&problem.units, unit, group) as f64
            };
            let moved: f64 = self.shares().map(moved).sum();
            if (enough..=limit).contains(&moved) || high_enough == Some(penalty) {
                return Ok(());
            }
            let miss = (moved.max(1.0) / limit.max(1.0)).max(limit / moved.max(1.0));
            step = step.max(miss * miss).min(64.0);
            *(if moved > limit { &mut too_low } else { &mut high_enough }) = Some(penalty);
            self.move_penalty.per_amount = match (too_low, high_enough) {
                (Some(low), Some(high)) if high > low * precision => low.sqrt() * high.sqrt(),
                (Some(_), Some(high)) => high,
                (Some(low), None) => (low * step).min(usual * PENALTY_RANGE),
                (None, _) => (penalty / step).max(usual / PENALTY_RANGE),
            };
            if self.move_penalty.per_amount == penalty {
                return Ok(());
            }
            step = (step * step).min(64.0);
        }
    }

    /// Lists candidates and solves in turn, until no better candidate turns up: column generation.
    pub(super) fn generate(
        &mut self,
        cx: Context,
        problem: &Problem,
        centres: &Centres,
        accuracy: Accuracy,
    ) -> Result<(), Error> {
        let (limited, is_exact) = (limited_loads(problem), accuracy == Accuracy::Exact);
        let (mut blocks, mut earlier) = (vec![0; problem.groups()], Vec::new());
        let mut aim = limited.first().map(|&load| first_aim(problem, load));
        self.relist(cx, problem, centres, false, &[])?;
        // Only the flow is exact, so only it is worth the last few candidates.
        let mut listings = if is_exact && limited.len() == 1 { 40 } else { 3 };
        loop {
            self.is_feasible = true;
            match (&limited[..], &mut aim) {
                (&[load], Some(aim)) => {
                    let (totals, stuck) =
                        self.division.solve_flow(cx, problem, load, aim, accuracy, &mut earlier)?;
                    if !stuck.is_empty() {
                        let mut is_stuck = vec![false; problem.groups()];
                        stuck.iter().for_each(|&group| is_stuck[group as usize] = true);
                        if self.relist(cx, problem, centres, true, &is_stuck)?
                            || (problem.evenness.is_some()
                                && split_blocks(problem, &mut blocks, &is_stuck, &totals, aim))
                        {
                            continue;
                        }
                        self.is_feasible = false;
                    }
                }
                ([], _) => {
                    self.division.prices.fill(0.0);
                    (0..problem.units.len()).for_each(|unit| self.division.place(problem, unit));
                    return Ok(());
                }
                _ => {
                    self.is_feasible =
                        self.division.solve_by_multipliers(cx, problem, SWEEPS[usize::from(is_exact)])?
                }
            }
            listings -= 1;
            let Division { candidates, shares, free, .. } = &self.division;
            let upset = (0..free.len()).filter(|&unit| shares[candidates.span(unit).start] == 0.0).count();
            let is_near = !is_exact && (upset as f64) < UPSET * free.len() as f64;
            if listings == 0 || is_near || !self.relist(cx, problem, centres, true, &[])? {
                return Ok(());
            }
        }
    }

    /// Lists candidates at the present prices, keeping those in use, or with `extends` all. Returns
    /// whether a unit has a new best one or, if some groups are stuck, a new way out of those.
    fn relist(
        &mut self,
        cx: Context,
        problem: &Problem,
        centres: &Centres,
        extends: bool,
        is_stuck: &[bool],
    ) -> Result<bool, Error> {
        let (old, old_shares) =
            (std::mem::take(&mut self.division.candidates), std::mem::take(&mut self.division.shares));
        let (units, is_first, limited) = (&*problem.units, old.all.is_empty(), limited_loads(problem).len());
        // The flow starts again from the prices, and must not keep a unit beyond the radius for old times' sake.
        let carries_shares = extends || (limited > 1 && problem.costs.reach.is_none());
        // Among many groups, the best few candidates alone can leave a group with no way in or out, and
        // finding each such group costs a flow.
        let keeps_used = problem.k() > MANY_GROUPS && problem.costs.reach.is_none() && limited == 1;
        let used =
            (keeps_used && !is_first && !carries_shares).then(|| UsedGroups::new(units, &old, &old_shares));
        let kept = |unit: usize, groups: &mut Vec<u32>| {
            let span = if is_first || !carries_shares { 0..0 } else { old.span(unit) };
            groups.extend(
                span.filter(|&index| extends || old_shares[index] > 0.0).map(|index| old.all[index].group),
            );
            groups.extend(
                used.iter().flat_map(|used| used.of(unit)).filter(|&&group| (group as usize) < problem.k()),
            );
        };
        let width = match units.width {
            // Each further candidate takes a wider search, and few units of a large group lie at a corner.
            0 | 1 if problem.costs.gauge.paths().is_some() && units.len() > LARGE_GROUP * problem.k() => 2,
            // Without limits or rivals, a unit has no use for its second best.
            _ if units.len() >= MANY_UNITS && limited == 0 && Self::is_integral(problem) => 1,
            0 | 1 => SHORTLIST,
            _ => SHORTLIST + 2,
        };
        let listing = Listing { centres, prices: &self.division.prices, width, shunned: is_stuck };
        let listed = self.costs(problem).list(cx, units, listing, &kept)?;
        self.division.candidates =
            if self.banned.is_empty() { listed } else { self.without_bans(&listed, units.len()) };
        self.division.shares = vec![0.0; self.division.candidates.all.len()];
        let mut is_better = false;
        for unit in 0..units.len() {
            let Division { candidates, shares, prices, free, .. } = &mut self.division;
            let (mut carried, mut least, mut is_in_stuck) = (0.0, f64::INFINITY, false);
            for index in if is_first || !carries_shares { 0..0 } else { old.span(unit) } {
                let Some(new) = candidates.find(unit, old.all[index].group) else { continue };
                (shares[new], carried) = (old_shares[index], carried + old_shares[index]);
                least = least.min(candidates.all[new].priced(units.loads(unit), prices));
                is_in_stuck |=
                    shares[new] > 0.0 && is_stuck.get(old.all[index].group as usize) == Some(&true);
            }
            is_better |= match is_stuck {
                _ if !extends || free[unit] == 0 => false,
                [] => candidates.of(unit)[0].priced(units.loads(unit), prices) < least - 1e-12 * least.abs(),
                _ => is_in_stuck && candidates.of(unit).len() > old.of(unit).len(),
            };
            if (carried - free[unit] as f64).abs() > 1e-9 {
                self.division.place(problem, unit);
            }
        }
        Ok(is_better)
    }

    fn without_bans(&self, listed: &Candidates, units: usize) -> Candidates {
        let mut allowed = Candidates::default();
        for unit in 0..units {
            let open = listed.of(unit).iter().filter(|at| !self.banned.contains(&(unit as u32, at.group)));
            allowed.push(open.clone().chain(listed.of(unit).first().filter(|_| open.count() == 0)).copied());
        }
        allowed
    }

    /// Where rows that must be apart share a group, deals their best groups out among them, first to
    /// those that would lose most, and bans each from the others'. Returns whether any did.
    fn ban_rivals(&mut self, problem: &Problem) -> bool {
        let (units, Division { candidates, shares, prices, .. }) = (&*problem.units, &self.division);
        let mut rivals = FxHashMap::<_, Vec<_>>::default();
        (0..units.len())
            .for_each(|unit| units.apart(unit).for_each(|code| rivals.entry(code).or_default().push(unit)));
        let before = self.banned.len();
        for rivals in rivals.into_values() {
            let used =
                rivals.iter().flat_map(|&unit| candidates.span(unit)).filter(|&index| shares[index] > 0.25);
            let mut used: Vec<_> = used.map(|index| candidates.all[index].group).collect();
            used.sort_unstable();
            if used.windows(2).all(|pair| pair[0] != pair[1] || pair[0] as usize == problem.k()) {
                continue;
            }
            let ranked = |&unit: &usize| {
                let mut ranked: Vec<_> = candidates
                    .of(unit)
                    .iter()
                    .map(|at| (at.priced(units.loads(unit), prices), at.group))
                    .collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                (ranked.get(1).map_or(f64::INFINITY, |next| next.0 - ranked[0].0), unit as u32, ranked)
            };
            let (mut by_regret, mut taken) =
                (rivals.iter().map(ranked).collect::<Vec<_>>(), FxHashSet::default());
            by_regret.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, unit, ranked) in by_regret {
                let free =
                    ranked.iter().find(|(_, group)| *group as usize == problem.k() || taken.insert(*group));
                let Some(&(_, group)) = free.filter(|(_, group)| (*group as usize) < problem.k()) else {
                    continue;
                };
                self.banned
                    .extend(rivals.iter().map(|&other| (other as u32, group)).filter(|ban| ban.0 != unit));
            }
        }
        self.banned.len() > before
    }
}

/// The loads whose limits could bind.
fn limited_loads(problem: &Problem) -> Vec<usize> {
    let is_limited = |&load: &usize| {
        let (limits, total) = (&problem.limits[load], problem.total(load));
        limits.min.iter().any(|&min| min > 0) || limits.max.iter().any(|&max| max < total)
    };
    (0..problem.units.width).filter(is_limited).collect()
}

/// The limits that divided units are to meet on a single load.
fn first_aim(problem: &Problem, load: usize) -> Limits {
    let (units, k, total) = (&*problem.units, problem.k(), problem.total(load));
    let mut aim = problem.limits[load].clone();
    if let Some(evenness) = problem.evenness {
        let (open, others): (Vec<_>, Vec<_>) = (0..aim.k()).partition(|&group| is_open(problem, group));
        let rest = total - others.iter().map(|&group| aim.max[group]).sum::<i64>();
        share_among(&mut aim, &open, rest.max(0), evenness.margin);
    }
    // A least size of one row keeps every group occupied.
    let lightest =
        (0..units.len()).map(|unit| units.loads(unit)[load]).min().filter(|_| !problem.may_be_empty);
    let mut divided = aim.for_divided_rows(total, lightest.unwrap_or(0));
    if aim.k() > k {
        let mut occupied = aim.select(&Vec::from_iter(0..k)).for_divided_rows(total, lightest.unwrap_or(0));
        occupied.min.push(aim.min[k]);
        occupied.max.push(aim.max[k].min(total));
        divided = occupied;
    }
    divided
}

fn is_open(problem: &Problem, group: usize) -> bool {
    problem.costs.classes.get(group).is_some_and(|&class| class != CLOSED)
}

fn share_among(aim: &mut Limits, groups: &[usize], total: i64, margin: i64) {
    let equal = Limits::about_share(groups.len().max(1), total, margin);
    groups.iter().for_each(|&group| (aim.min[group], aim.max[group]) = (equal.min[0], equal.max[0]));
}

/// Where other rules rule out equal sizes, groups that cannot pass on what they hold become a block of
/// their own, and each block aims for equal sizes within itself. Repeated, this gives the most even
/// sizes there are (Fujishige, 1980). Returns whether the aim changed.
fn split_blocks(
    problem: &Problem,
    blocks: &mut [usize],
    is_stuck: &[bool],
    totals: &[i64],
    aim: &mut Limits,
) -> bool {
    let (before, key) = (aim.clone(), |group: usize, blocks: &[usize]| (blocks[group], is_stuck[group]));
    let mut open: Vec<_> = (0..aim.k()).filter(|&group| is_open(problem, group)).collect();
    open.sort_by_key(|&group| key(group, blocks));
    let old = blocks.to_vec();
    for (number, block) in open.chunk_by(|&a, &b| key(a, &old) == key(b, &old)).enumerate() {
        let total = block.iter().map(|&group| totals[group]).sum();
        share_among(aim, block, total, problem.evenness.map_or(0, |evenness| evenness.margin));
        block.iter().for_each(|&group| blocks[group] = number);
    }
    blocks != old && *aim != before
}
