//! Unweighted set cover, by local search with row weighting (Gao, Yao, Weise and Li, 2015).
//!
//! The search holds one set fewer than the best cover so far, and swaps sets until all elements are
//! covered again. Elements that stay uncovered gain weight, which draws it out of local optima.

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
        chosen: Vec::new(),
        work: 0,
    };
    search.cover_greedily();
    let (mut best, mut last_added) = (Vec::new(), u32::MAX);
    for step in 1.. {
        search.uncovered.retain(|&element| search.counts[element as usize] == 0);
        if search.uncovered.is_empty() {
            best.clone_from(&search.chosen);
        }
        if (search.work > work && !best.is_empty()) || best.len() <= 1 {
            break;
        }
        cx.proceed()?;
        let is_covered = search.uncovered.is_empty();
        search.drop_one(last_added, step, random);
        if !is_covered {
            last_added = search.add_one(step, random);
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
                _ => self.flip(set, true),
            }
        }
    }

    /// Drops the set that would be missed least, but not the one just added.
    fn drop_one(&mut self, last_added: u32, step: usize, random: &mut Random) {
        let count = self.chosen.len();
        let places = (0..count.min(DRAWS)).map(|draw| if count > DRAWS { random.below(count) } else { draw });
        let rank = |&place: &usize| {
            let set = self.chosen[place];
            (set == last_added, self.scores[set as usize], self.changed_at[set as usize])
        };
        let Some(place) = places.min_by_key(rank) else { return };
        let set = self.chosen.swap_remove(place);
        self.flip(set, false);
        self.changed_at[set as usize] = step;
        self.work += count.min(DRAWS);
    }

    /// Adds the best set for a random uncovered element, but not the one just dropped, and weighs the
    /// elements that are still uncovered.
    fn add_one(&mut self, step: usize, random: &mut Random) -> u32 {
        let holders = &self.holders[self.uncovered[random.below(self.uncovered.len())] as usize];
        let rank = |&&set: &&u32| {
            (
                self.changed_at[set as usize] < step,
                self.scores[set as usize],
                Reverse(self.changed_at[set as usize]),
            )
        };
        let set = *holders.iter().max_by_key(rank).expect("an uncovered element has holders");
        self.flip(set, true);
        self.changed_at[set as usize] = step;
        for element in self
            .uncovered
            .iter()
            .map(|&element| element as usize)
            .filter(|&element| self.counts[element] == 0)
        {
            self.weights[element] += 1;
            self.holders[element].iter().for_each(|&holder| self.scores[holder as usize] += 1);
            self.work += self.holders[element].len();
        }
        set
    }

    /// A set's own score is the same in size before and after.
    fn flip(&mut self, set: u32, is_added: bool) {
        let (own, sign) = (self.scores[set as usize], if is_added { -1 } else { 1 });
        self.chosen.extend(is_added.then_some(set));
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
