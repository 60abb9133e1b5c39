//! Growing a tree of splits.
//!
//! A node's split depends on its rows alone, so many are tried in each round, ahead of need. The
//! order of the splits is then read off what is known, and is the same as if each had been tried
//! only in its turn.

mod opening;
mod order;
mod refine;
mod trial;

use crate::context::Context;
use crate::descent::CentreRule;
use crate::shard::{Cut, Facts, Labelling, Shards};
use crate::solution::{Found, Solution};
use crate::totals::Totals;
use crate::{Bisect, Error, Options, Plane, Split, Tree};
use order::Order;

struct Node {
    totals: Totals,
    /// With the weightless ones.
    rows: u64,
    centre: Vec<f64>,
    parent: usize,
    /// Its number on the shards, once they have made it.
    place: Option<usize>,
    /// Its squared error and the squared distance to its farthest row, where a rule needs them.
    extent: Option<(f64, f64)>,
    split: State,
}

enum State {
    Untried,
    /// All its rows are the same.
    Uniform,
    Tried(Trial),
}

struct Trial {
    plane: Plane,
    gain: f64,
    /// The first of two neighbouring nodes.
    children: usize,
    iterations: usize,
    converged: bool,
}

/// All that is known of a tree while it grows.
struct Growth<'a> {
    options: &'a Options,
    facts: &'a Facts,
    centres: CentreRule,
    nodes: Vec<Node>,
    /// The cuts that the shards have been told to make.
    cuts: Vec<Cut>,
}

pub(crate) fn fit(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    options: &Options,
    bisect: &Bisect,
) -> Result<Found, Error> {
    if let Some(k) = options.k.filter(|&k| facts.rows < k as u64) {
        return Err(Error::TooFewRows { rows: facts.rows, k });
    }
    let tree = grow(cx, shards, facts, options, bisect)?;
    if bisect.refine { refine::refine(cx, shards, facts, options, bisect, tree) } else { Ok(tree) }
}

pub(crate) fn grow(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    options: &Options,
    bisect: &Bisect,
) -> Result<Found, Error> {
    let mut growth = Growth {
        options,
        facts,
        centres: CentreRule::new(options.metric, facts),
        nodes: Vec::new(),
        cuts: Vec::new(),
    };
    growth.plant(cx, shards)?;
    let mut barred = Vec::new();
    loop {
        let order = Order::new(&growth, bisect, &barred)?;
        cx.report(
            "splitting",
            order.splits.len(),
            options.k.unwrap_or(0).max(order.splits.len() + order.to_try.len()),
        );
        if !order.to_measure.is_empty() || !order.to_try.is_empty() {
            growth.measure(cx, shards, &order.to_measure)?;
            growth.try_splits(cx, shards, &order.to_try)?;
            continue;
        }
        let leaves = order.splits.len() + 1;
        match (options.k, order.last_chosen) {
            // A half can have a larger radius than the whole, and mending it takes another split.
            (Some(k), Some(node)) if leaves > k => barred.push(node),
            (Some(k), _) if leaves > k || (leaves < k && !barred.is_empty()) => {
                return Err(Error::LimitsNeedMore { needed: leaves.max(k + 1), k });
            }
            _ => return Ok(growth.finish(&order.splits)),
        }
    }
}

impl Growth<'_> {
    /// A node's number on the shards, which make it with the next question if need be.
    fn place(&mut self, node: usize) -> usize {
        let parent = &self.nodes[self.nodes[node].parent];
        if let (None, Some(place), State::Tried(trial)) =
            (self.nodes[node].place, parent.place, &parent.split)
        {
            let children = trial.children;
            self.cuts.push(Cut { node: place, plane: trial.plane.clone() });
            self.nodes[children].place = Some(2 * self.cuts.len() - 1);
            self.nodes[children + 1].place = Some(2 * self.cuts.len());
        }
        self.nodes[node].place.expect("a node is made only by trying its parent, which places that")
    }

    fn finish(mut self, order: &[usize]) -> Found {
        // The nodes of the final tree, and each node's number among them.
        let (mut kept, mut numbers) = (vec![0], vec![0; self.nodes.len()]);
        let (mut splits, mut iterations, mut converged) = (Vec::new(), 1, true);
        for &node in order {
            let State::Tried(trial) = &self.nodes[node].split else { continue };
            splits.push(Split { node: numbers[node], plane: trial.plane.clone(), gain: trial.gain });
            (iterations, converged) = (iterations.max(trial.iterations), converged && trial.converged);
            for child in [trial.children, trial.children + 1] {
                numbers[child] = kept.len();
                kept.push(child);
            }
        }
        let centres = kept.iter().flat_map(|&node| &self.nodes[node].centre).copied().collect();
        let tree = Tree::new(splits, centres, self.options.metric);
        let places: Vec<_> = tree.leaves.iter().map(|&leaf| self.place(kept[leaf])).collect();
        let mut groups = vec![None; 2 * self.cuts.len() + 1];
        places.into_iter().zip(0..).for_each(|(place, group)| groups[place] = Some(group));
        Found {
            solution: Solution {
                cells: tree.cells(),
                tree: Some(tree),
                limits: Vec::new(),
                iterations,
                converged,
            },
            labelling: Labelling::Tree { seed: self.options.seed, cuts: self.cuts, groups },
        }
    }
}
