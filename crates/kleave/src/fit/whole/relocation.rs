//! Improves a plan whose centres are rows. A few adjacent groups at a time are a small problem of their
//! own, which is annealed, or in which a centre is moved elsewhere and the descent is run again.

use super::descent::{Descent, Effort, Placement, Relaxed};
use crate::assign::integral::anneal_medoids;
use crate::assign::transport::Accuracy;
use crate::numeric::Random;
use crate::problem::{Centres, Part, Score, tidy};
use crate::runtime::{Context, Error};

/// The fewest and the most groups of a neighbourhood.
const GROUPS: [usize; 2] = [3, 10];
/// For each try, the units that all descents may handle between them: this many, and this many for each
/// of up to so many groups.
const WORK: [usize; 3] = [140_000, 400, 2000];
/// A few units get no more than this for each pair of them.
const PAIR_WORK: usize = 14;
/// Placing units whole takes this many times as long as the descent with divided ones.
const WHOLE_WORK: usize = 3;
const DIVIDED_ITERATIONS: usize = 6;
/// At first a neighbourhood may get dearer by up to this share, if there is this much work for each unit
/// to make up for it (threshold accepting).
const THRESHOLD: (f64, f64) = (0.015, 1000.0);

/// Groups with fewer units than this on average are annealed, about so many units at a time.
const SMALL_GROUP: f64 = 20.0;
const ANNEALED_UNITS: usize = 100;
/// That takes this many times as long as the descent with divided units.
const ANNEALING_WORK: usize = 3;

#[derive(Clone, Copy)]
enum Method {
    Annealing,
    Descent { threshold: f64 },
}

/// What came of solving some groups again.
struct Trial {
    work: usize,
    accepted: Option<(Centres, Vec<Part>)>,
}

impl Descent<'_> {
    pub fn relocate(&self, cx: Context, first: Placement, random: &mut Random) -> Result<Placement, Error> {
        let (problem, k, count) = (self.problem, self.problem.k(), self.problem.units.len());
        // These rules tie all groups together.
        if problem.max_moved.is_some() || problem.groups() > k || problem.costs.depots.is_some() {
            return Ok(first);
        }
        let usual = (WORK[0] + WORK[1] * k.min(WORK[2])).min(count.saturating_mul(PAIR_WORK * count));
        let allowed = match self.effort {
            Effort::Full => usual.saturating_mul(self.options.tries.unwrap_or(1)),
            _ => usual / 16,
        };
        let (mut centres, mut members) = (first.relaxed.centres.clone(), vec![Vec::new(); k]);
        first.parts.iter().for_each(|&part| members[part.group as usize].push(part));
        let (mut work, mut annealed, mut best) = (0, 0, first);
        while work < allowed {
            // The smaller the groups, the more annealing gains, and the less descents do.
            let share = (1.0 - count as f64 / (SMALL_GROUP * k as f64)).min(0.7);
            let is_annealing = best.score.is_feasible() && (annealed as f64) < share * (work + 1) as f64;
            let size = match is_annealing {
                true => (ANNEALED_UNITS * k / count).max(GROUPS[0]) * (2 + random.below(3)) / 3,
                false => GROUPS[0] + random.below(GROUPS[1] - GROUPS[0] + 1),
            };
            let tiles = self.tiles(cx, &centres, &members, size.min(k), allowed - work, random)?;
            let left = (allowed - work) as f64;
            let threshold = THRESHOLD.0 * left / (allowed as f64).max(THRESHOLD.1 * count as f64);
            let seed = random.below(usize::MAX) as u64;
            let trials = cx.map(tiles.iter().zip(0..).collect(), |(tile, number)| {
                self.solve_again(
                    cx.alone(),
                    tile,
                    &members,
                    &centres,
                    if is_annealing { Method::Annealing } else { Method::Descent { threshold } },
                    &mut Random::new(seed, number),
                )
            })?;
            let done = trials.iter().map(|trial| trial.work).sum::<usize>().max(1 + count / 8);
            (work, annealed) = (work + done, annealed + if is_annealing { done } else { 0 });
            for (tile, (found, parts)) in
                tiles.iter().zip(trials).filter_map(|(tile, trial)| Some((tile, trial.accepted?)))
            {
                for (place, &group) in tile.iter().enumerate() {
                    centres.point_mut(group).copy_from_slice(found.point(place));
                    members[group] =
                        tidy(parts.iter().copied().filter(|part| part.group as usize == group).collect());
                }
            }
            let parts = members.concat();
            let score = problem.score(&centres, &parts);
            if score.beats(&best.score) {
                (best.parts, best.score, best.relaxed.centres) = (tidy(parts), score, centres.clone());
            }
            cx.report("searching", work.min(allowed), allowed);
        }
        let polished = self.whole(cx, best.relaxed.clone(), Some(best.parts.clone()), random)?;
        if !best.score.beats(&polished.score) {
            return Ok(polished);
        }
        best.relaxed.relaxation.solve(cx, problem, &best.relaxed.centres, Accuracy::Exact)?;
        Ok(best)
    }

    /// Neighbourhoods that share no group, for about as much work as there is `room` for.
    fn tiles(
        &self,
        cx: Context,
        centres: &Centres,
        members: &[Vec<Part>],
        size: usize,
        mut room: usize,
        random: &mut Random,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let k = members.len();
        let near = self.problem.costs.gauge.neighbours(cx, centres, size)?;
        let (mut seeds, mut is_taken, mut tiles) = (Vec::from_iter(0..k), vec![false; k], Vec::new());
        random.shuffle(&mut seeds);
        for seed in seeds {
            let tile = near[seed * size..][..size].iter().map(|&near| near as usize);
            let tile: Vec<_> = tile.filter(|&group| group < k).collect();
            let units: usize = tile.iter().map(|&group| members[group].len()).sum();
            if room > 0 && units > 0 && tile.iter().all(|&group| !is_taken[group]) {
                tile.iter().for_each(|&group| is_taken[group] = true);
                room = room.saturating_sub(units * (1 + WHOLE_WORK));
                tiles.push(tile);
            }
        }
        Ok(tiles)
    }

    /// Solves some `groups` as a problem of their own.
    fn solve_again(
        &self,
        cx: Context,
        groups: &[usize],
        members: &[Vec<Part>],
        centres: &Centres,
        method: Method,
        random: &mut Random,
    ) -> Result<Trial, Error> {
        let loose: Vec<_> = groups.iter().flat_map(|&group| &members[group]).copied().collect();
        let small = self.problem.restrict(groups, &loose, std::iter::empty());
        let places =
            groups.iter().zip(0..).flat_map(|(&group, place)| members[group].iter().map(move |_| place));
        let present: Vec<_> = places.zip(0..).map(|(group, unit)| Part { unit, group, copies: 1 }).collect();
        let (quick, before) =
            (Descent { problem: &small, effort: Effort::Quick, ..*self }, centres.select(groups));
        let mut trial = match method {
            Method::Annealing => quick.anneal(cx, before, present, random)?,
            Method::Descent { threshold } => quick.displace(cx, before, &present, threshold, random)?,
        };
        for part in trial.accepted.iter_mut().flat_map(|accepted| &mut accepted.1) {
            *part = Part { group: groups[part.group as usize] as u32, ..loose[part.unit as usize] };
        }
        Ok(trial)
    }

    fn anneal(
        &self,
        cx: Context,
        mut centres: Centres,
        mut parts: Vec<Part>,
        random: &mut Random,
    ) -> Result<Trial, Error> {
        let (problem, work) = (self.problem, parts.len() * ANNEALING_WORK);
        let before = problem.score(&centres, &parts);
        let labels = anneal_medoids(cx, problem, parts.iter().map(|part| part.group).collect(), random)?;
        parts.iter_mut().zip(labels).for_each(|(part, group)| part.group = group);
        problem.recentre(&Vec::from_iter(parts.iter().map(Part::share)), &mut centres);
        Ok(Trial {
            work,
            accepted: problem.score(&centres, &parts).beats(&before).then_some((centres, parts)),
        })
    }

    /// Moves a centre or two and descends again. The result may cost a share of `threshold` more.
    fn displace(
        &self,
        cx: Context,
        before: Centres,
        present: &[Part],
        threshold: f64,
        random: &mut Random,
    ) -> Result<Trial, Error> {
        let (small, score) = (self.problem, self.problem.score(&before, present));
        let bar = Score { cost: score.cost * (1.0 + threshold * random.unit()), ..score };
        // A centre goes to any row, or two go to rows of their own.
        let (is_far, mut centres) = (random.below(2) == 0, before.clone());
        for _ in 0..if is_far { 1 } else { 2 } {
            let Part { unit, group, .. } = present[random.below(present.len())];
            let group = if is_far { random.below(small.k()) } else { group as usize };
            centres.point_mut(group).copy_from_slice(small.units.position(unit as usize));
        }
        let start = self.divided(cx, Relaxed::new(small, centres, Vec::new()), DIVIDED_ITERATIONS)?;
        // Whole units cost no less than divided ones, and the same centres seldom do better a second time.
        let is_in_vain =
            start.relaxation.value(small) >= bar.cost || (start.centres == before && random.below(4) > 0);
        if is_in_vain && score.is_feasible() && score.uneven == 0.0 {
            return Ok(Trial { work: present.len(), accepted: None });
        }
        let found = self.whole(cx, start, None, random)?;
        let accepted = found.score.beats(&bar).then_some((found.relaxed.centres, found.parts));
        Ok(Trial { work: present.len() * (1 + WHOLE_WORK), accepted })
    }
}
