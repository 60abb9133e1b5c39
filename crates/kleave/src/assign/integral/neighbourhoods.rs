//! Local search on a whole plan. Each neighbourhood of a few adjacent groups is a small problem of its
//! own for the tabu search, so time grows in proportion to k: POPMUSIC (Taillard and Voss, 2002).

use super::relaxation::Relaxation;
use super::tabu::{Choice, Reach, Tabu};
use crate::numeric::Random;
use crate::problem::{Candidates, Centres, Listing, Part, Partition, Problem, tidy};
use crate::runtime::{Context, Error};

/// The groups of a neighbourhood, unless there are at most half as many again in all.
const NEIGHBOURHOOD: usize = 24;
/// The most times that the groups are divided into neighbourhoods, while that mends limits.
const PASSES: usize = 12;
/// The nearest units that may fill a group without rows.
const FILLERS: usize = 8;

pub(crate) struct LocalSearch<'a> {
    pub problem: &'a Problem,
    pub centres: &'a Centres,
    /// Solved for these centres or ones near them. Its prices guide the search.
    pub relaxation: &'a Relaxation,
    pub reach: Reach,
}

impl LocalSearch<'_> {
    /// The best plan found from `parts`: the nearest to the limits, then the cheapest.
    pub fn improve(&self, cx: Context, parts: &[Part], random: &mut Random) -> Result<Vec<Part>, Error> {
        let (problem, k) = (self.problem, self.problem.k());
        let candidates = self.list(cx, parts)?;
        let mut members = vec![Vec::new(); problem.groups()];
        parts.iter().for_each(|&part| members[part.group as usize].push(part));
        let (mut spare, mut last_breach) =
            (problem.max_moved.map(|max| max - problem.moved(parts)), f64::INFINITY);
        let is_whole = 2 * k <= 3 * NEIGHBOURHOOD;
        for pass in 0..if is_whole { 1 } else { PASSES } {
            let breaches = problem.breaches(&problem.holding(&members.concat()));
            let is_breached = |group: &usize| breaches[*group] != [0.0; 2];
            let breach = breaches.iter().map(|[hard, soft]| hard + 0.01 * soft).sum::<f64>();
            // The second pass covers the seams of the first. Later ones only mend.
            let breached = (0..k).filter(is_breached).count();
            let is_stalled = breach > 0.7 * last_breach && (pass >= 2 || 8 * breached > k);
            if (pass >= 2 && breach == 0.0) || is_stalled {
                break;
            }
            last_breach = breach;
            let mut seeds = Vec::from_iter(0..k);
            random.shuffle(&mut seeds);
            seeds.sort_by_key(|group| !is_breached(group));
            let mut tiles =
                if is_whole { vec![Vec::from_iter(0..k)] } else { tile(&candidates, &members[..k], &seeds) };
            tiles.retain(|tile| pass < 2 || tile.iter().any(is_breached));
            tiles.iter_mut().for_each(|tile| tile.extend(k..problem.groups()));
            // Neighbourhoods that draw on one budget must take turns.
            let side_by_side = if spare.is_some() || problem.groups() > k { 1 } else { tiles.len().max(1) };
            for batch in tiles.chunks(side_by_side) {
                let seed = random.below(usize::MAX) as u64;
                let found = cx.map(batch.iter().collect(), |tile| {
                    self.search(
                        cx,
                        &candidates,
                        tile,
                        &members,
                        spare,
                        &mut Random::new(seed, tile[0] as u64),
                    )
                })?;
                for (tile, parts) in batch.iter().zip(found) {
                    let before: Vec<_> =
                        tile.iter().flat_map(|&group| std::mem::take(&mut members[group])).collect();
                    spare = spare.map(|spare| spare + problem.moved(&before) - problem.moved(&parts));
                    parts.into_iter().for_each(|part| members[part.group as usize].push(part));
                }
            }
        }
        Ok(tidy(members.concat()))
    }

    /// The candidates of each unit, with its present groups and any empty group nearby among them.
    fn list(&self, cx: Context, parts: &[Part]) -> Result<Candidates, Error> {
        let (problem, units) = (self.problem, &*self.problem.units);
        let (held, mut kept) = (problem.holding(parts), parts.to_vec());
        let used = |group: &usize| self.relaxation.shares().any(|share| share.1 == *group);
        let empty = (0..problem.k()).filter(|&group| !held.is_occupied[group] && !problem.may_be_empty);
        for group in empty.take(64).filter(|group| !used(group) || units.len() < 1000) {
            let admitted = (0..units.len()).filter(|&unit| problem.costs.admits(units, unit, group));
            let offer = |unit| (problem.costs.candidate(units, unit, self.centres, group, 0.0), unit as u32);
            let mut offers: Vec<_> = admitted.map(offer).filter(|((_, is_within), _)| *is_within).collect();
            offers.sort_by(|((a, _), _), ((b, _), _)| (a.cost + a.drift).total_cmp(&(b.cost + b.drift)));
            kept.extend(offers.iter().take(FILLERS).map(|&(_, unit)| Part {
                unit,
                group: group as u32,
                copies: 1,
            }));
        }
        kept.sort_unstable();
        let kept = |unit: usize, groups: &mut Vec<u32>| {
            let own = kept[kept.partition_point(|part| (part.unit as usize) < unit)..].iter();
            groups.extend(own.take_while(|part| part.unit as usize == unit).map(|part| part.group));
        };
        let (prices, width) = (&self.relaxation.division.prices[..], self.reach.groups);
        self.relaxation.costs(problem).list(
            cx,
            units,
            Listing { centres: self.centres, prices, width, shunned: &[] },
            &kept,
        )
    }

    /// The new parts of some `groups`.
    fn search(
        &self,
        cx: Context,
        candidates: &Candidates,
        groups: &[usize],
        members: &[Vec<Part>],
        spare_moves: Option<i64>,
        random: &mut Random,
    ) -> Result<Vec<Part>, Error> {
        let (problem, units, prices) = (self.problem, &*self.problem.units, &self.relaxation.division.prices);
        let place =
            |group: u32| groups.iter().position(|&own| own == group as usize).map(|place| place as u32);
        let (mut firm, mut loose) = (Vec::new(), Vec::new());
        groups
            .iter()
            .for_each(|&group| self.loosen(candidates, &members[group], &place, &mut firm, &mut loose));
        let max_moved = spare_moves.map(|spare| spare + problem.moved(&loose));
        let small = Problem { max_moved, ..problem.restrict(groups, &loose, firm.iter().copied()) };
        // With prices in the costs, sizes stay near equal although their limits would allow a cheaper plan.
        let is_priced = problem.evenness.is_some_and(|evenness| evenness.margin == 0);
        let choices = |part: &Part| {
            let (unit, copies) = (part.unit as usize, part.copies as f64);
            let choices = candidates.of(unit).iter().filter_map(|at| {
                let rank = copies * at.priced(units.loads(unit), prices);
                let cost = copies * (at.cost + at.drift + if max_moved.is_some() { 0.0 } else { at.penalty });
                let cost = if is_priced && max_moved.is_none() { rank } else { cost };
                let moved = part.copies * problem.costs.moved(units, unit, at.group as usize);
                Some(Choice { group: place(at.group)?, cost, rank, moved })
            });
            choices.collect::<Vec<_>>()
        };
        let choices: Vec<_> = loose.iter().map(choices).collect();

        // An overload must cost at least what the group's price says that room in it is worth.
        let costs = loose.iter().flat_map(|part| candidates.of(part.unit as usize).iter().take(2));
        let mut costs: Vec<_> =
            costs.map(|at| (at.cost + at.drift).abs()).filter(|cost| cost.is_normal()).collect();
        costs.sort_unstable_by(f64::total_cmp);
        let usual = costs.get(costs.len() / 2).copied().unwrap_or(1.0);
        let mean_loads: Vec<_> = (0..units.width)
            .map(|load| small.units.total(load).max(1) as f64 / loose.len().max(1) as f64)
            .collect();
        let mut penalties = Vec::new();
        for group in groups {
            let worth =
                |(mean, price): (&f64, &f64)| 0.25 * usual / mean + if is_priced { 0.0 } else { price.abs() };
            penalties.extend(mean_loads.iter().zip(&prices[group * units.width..]).map(worth).chain([usual]));
        }
        let partition = Partition::new(&small, loose.iter().filter_map(|part| place(part.group)).collect());
        let labels = Tabu::new(partition, choices, penalties).run(cx, self.reach, random)?;
        firm.extend(
            loose
                .iter()
                .zip(labels)
                .map(|(part, place)| Part { group: groups[place as usize] as u32, ..*part }),
        );
        Ok(tidy(firm))
    }

    /// Parts the members of a group that stay from those that are cheapest to move. Copies of a unit
    /// come loose in lots of 1, 1, 2, 4…, so that any number of them can move in a few steps.
    fn loosen(
        &self,
        candidates: &Candidates,
        members: &[Part],
        place: &impl Fn(u32) -> Option<u32>,
        firm: &mut Vec<Part>,
        loose: &mut Vec<Part>,
    ) {
        let (units, prices) = (&*self.problem.units, &self.relaxation.division.prices);
        let mut codes: Vec<_> = members.iter().flat_map(|part| units.apart(part.unit as usize)).collect();
        codes.sort_unstable();
        let is_repeated = |code| codes.get(codes.partition_point(|&other| other < code) + 1) == Some(&code);
        let mut leads = Vec::new();
        for &part in members {
            let (unit, mut own, mut next) = (part.unit as usize, 0.0, f64::INFINITY);
            for candidate in candidates.of(unit) {
                let priced = candidate.priced(units.loads(unit), prices);
                if candidate.group == part.group {
                    own = priced;
                } else if priced < next && place(candidate.group).is_some() {
                    next = priced;
                }
            }
            match next.is_finite() {
                true => {
                    leads.push((if units.apart(unit).any(is_repeated) { f64::MIN } else { next - own }, part))
                }
                false => firm.push(part),
            }
        }
        // Half are those nearest a boundary, and half those, often light, that lose least in all.
        let half = self.reach.units / 2;
        if leads.len() > self.reach.units {
            let felt =
                |part: &Part| units.all[part.unit as usize].weight.max(self.problem.costs.least_weight);
            leads.select_nth_unstable_by(half, |a, b| {
                (a.0 / felt(&a.1)).total_cmp(&(b.0 / felt(&b.1))).then(a.1.cmp(&b.1))
            });
            leads[half..].select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            firm.extend(leads.drain(2 * half..).map(|(_, part)| part));
        }
        leads.sort_unstable_by_key(|(_, part)| *part);
        for (_, part) in leads {
            let mut taken = 0;
            while taken < part.copies {
                let copies = taken.clamp(1, part.copies - taken);
                loose.push(Part { copies, ..part });
                taken += copies;
            }
        }
    }
}

/// Divides the groups into neighbourhoods, each grown breadth first from the next free one of `seeds`.
fn tile(candidates: &Candidates, members: &[Vec<Part>], seeds: &[usize]) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); members.len()];
    for part in members.iter().flatten() {
        let (own, listed) = (part.group as usize, candidates.of(part.unit as usize));
        for (rank, other) in listed.iter().map(|at| at.group as usize).enumerate() {
            let is_near = other < members.len() && other != own && (rank < 3 || members[other].is_empty());
            if is_near && !neighbours[own].contains(&other) {
                neighbours[own].push(other);
                neighbours[other].push(own);
            }
        }
    }
    let (mut is_taken, mut tiles) = (vec![false; members.len()], Vec::new());
    for &seed in seeds {
        let mut tile = Vec::from_iter((!std::mem::replace(&mut is_taken[seed], true)).then_some(seed));
        let mut visited = 0;
        while let Some(&group) = tile.get(visited) {
            for &next in &neighbours[group] {
                if tile.len() < NEIGHBOURHOOD && !std::mem::replace(&mut is_taken[next], true) {
                    tile.push(next);
                }
            }
            visited += 1;
        }
        tiles.extend(Some(tile).filter(|tile| !tile.is_empty()));
    }
    tiles
}
