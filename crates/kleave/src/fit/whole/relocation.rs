//! Improves a plan whose centres are rows. A few adjacent groups at a time are a small problem of their
//! own, in which a centre is moved elsewhere and the descent is run again.

use super::descent::{Descent, Effort, Placement, Relaxed};
use crate::numeric::Random;
use crate::problem::{Centres, Part, tidy};
use crate::runtime::{Context, Error};

/// The fewest and the most groups of a neighbourhood.
const GROUPS: [usize; 2] = [3, 8];
/// The units that all neighbourhoods may hold between them, for each try.
const WORK: usize = 60_000;
/// Nor does a group need to be in more neighbourhoods than this, for each try.
const VISITS: usize = 160;
const DIVIDED_ITERATIONS: usize = 6;

impl Descent<'_> {
    pub fn relocate(&self, cx: Context, first: Placement, random: &mut Random) -> Result<Placement, Error> {
        let (problem, k) = (self.problem, self.problem.k());
        // These rules tie all groups together.
        if problem.max_moved.is_some()
            || problem.groups() > k
            || problem.costs.depots.is_some()
            || self.options.method.is_connected()
        {
            return Ok(first);
        }
        let (mut state, mut members) = (first.relaxed.clone(), vec![Vec::new(); k]);
        first.parts.iter().for_each(|&part| members[part.group as usize].push(part));
        let usual = WORK.min(VISITS * problem.units.len());
        let allowed = match self.effort {
            Effort::Full => usual.saturating_mul(self.options.tries.unwrap_or(1)),
            _ => usual / 8,
        };
        let (mut work, mut is_changed) = (0, false);
        while work < allowed {
            let size = (GROUPS[0] + random.below(GROUPS[1] - GROUPS[0] + 1)).min(k);
            let near = problem.costs.gauge.nearest(
                cx,
                &state.centres.points,
                &state.centres,
                &vec![0.0; k],
                size,
            )?;
            let (mut seeds, mut is_taken, mut tiles) = (Vec::from_iter(0..k), vec![false; k], Vec::new());
            random.shuffle(&mut seeds);
            for seed in seeds {
                let tile = near[seed * size..][..size].iter().map(|near| near.1 as usize);
                let tile: Vec<_> = tile.filter(|&group| group < k).collect();
                if work < allowed && tile.iter().all(|&group| !is_taken[group]) {
                    tile.iter().for_each(|&group| is_taken[group] = true);
                    work += 1 + tile.iter().map(|&group| members[group].len()).sum::<usize>();
                    tiles.extend(Some(tile).filter(|tile| !tile.is_empty()));
                }
            }
            let seed = random.below(usize::MAX) as u64;
            let found = cx.map(tiles.iter().zip(0..).collect(), |(tile, number)| {
                self.solve_again(cx.alone(), tile, &members, &state, &mut Random::new(seed, number))
            })?;
            for (tile, (centres, parts)) in
                tiles.iter().zip(found).filter_map(|(tile, found)| Some((tile, found?)))
            {
                for (place, &group) in tile.iter().enumerate() {
                    state.centres.point_mut(group).copy_from_slice(centres.point(place));
                    members[group] =
                        tidy(parts.iter().copied().filter(|part| part.group as usize == group).collect());
                }
                is_changed = true;
            }
            cx.report("searching", work.min(allowed), allowed);
        }
        if !is_changed {
            return Ok(first);
        }
        let found = self.whole(cx, state, Some(tidy(members.concat())), random)?;
        Ok(if found.score.beats(&first.score) { found } else { first })
    }

    /// The centres and parts of some `groups`, if better ones turn up.
    fn solve_again(
        &self,
        cx: Context,
        groups: &[usize],
        members: &[Vec<Part>],
        state: &Relaxed,
        random: &mut Random,
    ) -> Result<Option<(Centres, Vec<Part>)>, Error> {
        let loose: Vec<_> = groups.iter().flat_map(|&group| &members[group]).copied().collect();
        if loose.is_empty() {
            return Ok(None);
        }
        let small = self.problem.restrict(groups, &loose, std::iter::empty());
        let places =
            groups.iter().zip(0..).flat_map(|(&group, place)| members[group].iter().map(move |_| place));
        let present: Vec<_> = places.zip(0..).map(|(group, unit)| Part { unit, group, copies: 1 }).collect();
        let mut centres = state.centres.select(groups);
        let score = small.score(&centres, &present);
        // A centre goes to any row, or two go to rows of their own.
        let is_far = random.below(2) == 0;
        for _ in 0..if is_far { 1 } else { 2 } {
            let Part { unit, group, .. } = present[random.below(present.len())];
            let group = if is_far { random.below(groups.len()) } else { group as usize };
            centres.point_mut(group).copy_from_slice(small.units.position(unit as usize));
        }
        let quick = Descent { problem: &small, effort: Effort::Quick, ..*self };
        let start = quick.divided(cx, Relaxed::new(&small, centres, Vec::new()), DIVIDED_ITERATIONS)?;
        let found = quick.whole(cx, start, None, random)?;
        let part =
            |part: &Part| Part { group: groups[part.group as usize] as u32, ..loose[part.unit as usize] };
        Ok(found.score.beats(&score).then(|| (found.relaxed.centres, found.parts.iter().map(part).collect())))
    }
}
