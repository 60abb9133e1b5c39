//! Unweighted set cover, by tabu search with weights on the elements (Zhang, Lü, Su, Li, Fang and Ma,
//! Vertex Weighting-Based Tabu Search for p-Center Problem, 2020).
//!
//! The search holds one set fewer than the best cover so far, and swaps sets until all elements are
//! covered again. Where no swap gains, the uncovered elements gain weight, which draws it on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::numeric::Random;
use crate::runtime::{Context, Error};

/// Each round of dropping sets and elements that others stand for lets the next drop more.
const REDUCTIONS: usize = 3;
/// From a larger cover, the set to drop is the best of this many drawn at random.
const DRAWS: usize = 256;

struct Search<'a> {
    sets: &'a [Vec<u32>],
    /// For each element: the sets that hold it, how many of those are chosen, and their numbers xor-ed,
    /// which names the set if there is only one.
    holders: Vec<Vec<u32>>,
    counts: Vec<u32>,
    owners: Vec<u32>,
    weights: Vec<i64>,
    /// For each set, the weight that adding it would cover or, if it is chosen, that dropping it would bare.
    scores: Vec<i64>,
    changed_at: Vec<usize>,
    /// Sets that changed at this step or later stay as they are, so that no swap is undone at once.
    tabu_from: usize,
    chosen: Vec<u32>,
    /// It may still list elements that have been covered since.
    uncovered: Vec<u32>,
    work: usize,
}

/// The fewest of the `sets` found that hold every one of the `elements` that any does, after about
/// `work` steps of arithmetic.
pub(crate) fn set_cover(
    cx: Context,
    mut sets: Vec<Vec<u32>>,
    elements: usize,
    work: usize,
    random: &mut Random,
) -> Result<Vec<u32>, Error> {
    for _ in 0..REDUCTIONS {
        cx.proceed()?;
        // Covering an element also covers each one that is in all of its sets.
        let mut holders = transpose(&sets, elements);
        drop_dominated(&mut holders, &sets, true);
        sets = transpose(&holders, sets.len());
        drop_dominated(&mut sets, &holders, false);
    }
    let (sets, holders) = (&sets[..], transpose(&sets, elements));
    let mut search = Search {
        sets,
        uncovered: (0..elements as u32).filter(|&element| !holders[element as usize].is_empty()).collect(),
        holders,
        counts: vec![0; elements],
        owners: vec![0; elements],
        weights: vec![1; elements],
        scores: sets.iter().map(|held| held.len() as i64).collect(),
        changed_at: vec![0; sets.len()],
        tabu_from: 1,
        chosen: Vec::new(),
        work: 0,
    };
    search.cover_greedily();
    let (mut best, mut is_stuck) = (Vec::new(), false);
    for step in 1.. {
        search.uncovered.retain(|&element| search.counts[element as usize] == 0);
        if search.uncovered.is_empty() {
            best.clone_from(&search.chosen);
        }
        if search.work > work || best.len() <= 1 {
            break;
        }
        cx.proceed()?;
        if search.uncovered.is_empty() {
            let set = search.least_needed(random);
            search.flip(set, false, step);
        } else {
            if is_stuck {
                search.weigh_uncovered();
            }
            is_stuck = search.swap(step, random) <= 0;
        }
    }
    best.sort_unstable();
    Ok(best)
}

/// For each of `count` numbers, the lists that hold it, in rising order.
fn transpose(lists: &[Vec<u32>], count: usize) -> Vec<Vec<u32>> {
    let mut transposed = vec![Vec::new(); count];
    (0..)
        .zip(lists)
        .for_each(|(list, held)| held.iter().for_each(|&number| transposed[number as usize].push(list)));
    transposed
}

/// Of two rising lists of which one holds all of the other, empties the larger or else the smaller.
/// `holders` has at least the lists that hold each number.
fn drop_dominated(lists: &mut [Vec<u32>], holders: &[Vec<u32>], drops_larger: bool) {
    for small in 0..lists.len() {
        let Some(&rarest) = lists[small].iter().min_by_key(|&&number| holders[number as usize].len()) else {
            continue;
        };
        for large in
            holders[rarest as usize].iter().map(|&large| large as usize).filter(|&large| large != small)
        {
            let (few, many) = (&lists[small], &lists[large]);
            // The ends of a list are the likeliest to be missing from another.
            let mut numbers = few.last().into_iter().chain(few);
            if !few.is_empty()
                && few.len() <= many.len()
                && numbers.all(|number| many.binary_search(number).is_ok())
            {
                lists[if drops_larger { large } else { small }] = Vec::new();
            }
        }
    }
}

impl Search<'_> {
    fn cover_greedily(&mut self) {
        let mut queue: BinaryHeap<_> =
            self.scores.iter().zip(0u32..).map(|(&score, set)| (score, Reverse(set))).collect();
        while let Some((score, Reverse(set))) = queue.pop().filter(|&(score, _)| score > 0) {
            match self.scores[set as usize] {
                fresh if fresh < score => queue.push((fresh, Reverse(set))),
                _ => self.flip(set, true, 0),
            }
        }
    }

    /// The set that would be missed least, of those that may change if there are any.
    fn least_needed(&mut self, random: &mut Random) -> u32 {
        let count = self.chosen.len();
        self.work += count.min(DRAWS);
        let places = (0..count.min(DRAWS)).map(|draw| if count > DRAWS { random.below(count) } else { draw });
        let rank = |&set: &u32| (self.is_tabu(set), self.scores[set as usize], self.changed_at[set as usize]);
        places.map(|place| self.chosen[place]).min_by_key(rank).expect("a cover of two sets lost only one")
    }

    fn is_tabu(&self, set: u32) -> bool {
        self.changed_at[set as usize] >= self.tabu_from
    }

    /// Makes the best swap that covers a random uncovered element. Returns the weight that it gains.
    fn swap(&mut self, step: usize, random: &mut Random) -> i64 {
        self.tabu_from = step.saturating_sub(1 + random.below(2)).max(1);
        let least_needed = self.least_needed(random);
        let element = self.uncovered[random.below(self.uncovered.len())];
        // The chosen sets that an entrant overlaps, with the weight that it would take over from each.
        let (mut relieved, mut best) = (Vec::new(), None);
        for &entrant in &self.holders[element as usize] {
            relieved.clear();
            relieved.push((least_needed, 0));
            for element in self.sets[entrant as usize].iter().map(|&element| element as usize) {
                if self.counts[element] == 1 {
                    match relieved.iter_mut().find(|(set, _)| *set == self.owners[element]) {
                        Some((_, weight)) => *weight += self.weights[element],
                        None => relieved.push((self.owners[element], self.weights[element])),
                    }
                }
            }
            self.work += 3 * self.sets[entrant as usize].len() + 2;
            for &(leaver, weight) in &relieved {
                let loss = self.scores[leaver as usize] - weight - self.scores[entrant as usize];
                let ages = [entrant, leaver].map(|set| self.changed_at[set as usize]);
                let swap = (self.is_tabu(entrant) || self.is_tabu(leaver), loss, ages, entrant, leaver);
                best = Some(best.map_or(swap, |best| swap.min(best)));
            }
        }
        let (_, loss, _, entrant, leaver) = best.expect("an uncovered element has holders");
        self.flip(entrant, true, step);
        self.flip(leaver, false, step);
        -loss
    }

    fn weigh_uncovered(&mut self) {
        for &element in &self.uncovered {
            let holders = &self.holders[element as usize];
            self.weights[element as usize] += 1;
            holders.iter().for_each(|&holder| self.scores[holder as usize] += 1);
            self.work += holders.len();
        }
    }

    /// A set's own score is the same in size before and after.
    fn flip(&mut self, set: u32, is_added: bool, step: usize) {
        let (own, sign) = (self.scores[set as usize], if is_added { -1 } else { 1 });
        self.changed_at[set as usize] = step;
        if is_added {
            self.chosen.push(set);
        } else {
            self.work += self.chosen.len() / 4;
            self.chosen.retain(|&other| other != set);
        }
        for &element in &self.sets[set as usize] {
            let (index, weight) = (element as usize, self.weights[element as usize]);
            let others = self.counts[index] - u32::from(!is_added);
            let owner = self.owners[index] ^ if is_added { 0 } else { set };
            if others == 0 {
                self.holders[index].iter().for_each(|&holder| self.scores[holder as usize] += sign * weight);
                self.uncovered.extend((!is_added).then_some(element));
                self.work += self.holders[index].len();
            } else if others == 1 {
                self.scores[owner as usize] += sign * weight;
            }
            (self.counts[index], self.owners[index]) =
                (others + u32::from(is_added), self.owners[index] ^ set);
        }
        self.scores[set as usize] = own;
        self.work += 2 * self.sets[set as usize].len() + 16;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cover_is_as_small_as_the_best_of_all_subsets() {
        let random = &mut Random::new(0, 0);
        for _ in 0..200 {
            let mut draw = || Vec::from_iter((0..20).filter(|_| random.below(4) == 0));
            let sets: Vec<Vec<u32>> = (0..12).map(|_| draw()).collect();
            let held = |choice: u32| {
                let chosen = sets.iter().zip(0..).filter(|(_, set)| choice >> set & 1 == 1);
                chosen.flat_map(|(held, _)| held).fold(0u32, |all, element| all | 1 << element)
            };
            let all = held(u32::MAX);
            let fewest = (0..1 << 12).filter(|&choice| held(choice) == all).map(u32::count_ones).min();
            let found = Context::run(Some(1), 0, &(), |cx| set_cover(cx, sets.clone(), 20, 50_000, random));
            let choice = found.unwrap().iter().fold(0u32, |choice, set| choice | 1 << set);
            assert_eq!((held(choice), Some(choice.count_ones())), (all, fewest), "{sets:?}");
        }
    }
}
