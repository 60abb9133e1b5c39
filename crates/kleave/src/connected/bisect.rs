//! Bisecting with every cluster in one piece, at every level of the tree.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::graph::{Graph, Spread};
use super::links::members;
use super::split::{Sides, Splitter, split_pieces};
use crate::context::Context;
use crate::{Bisect, Error, Options, Plane, Split, SplitBy, Tree};

/// The whole network is borrowed, and its parts are owned.
enum Nodes<'a> {
    Whole(&'a Graph),
    Part(Graph),
}

impl Deref for Nodes<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        match self {
            Self::Whole(graph) => graph,
            Self::Part(graph) => graph,
        }
    }
}

/// Why a leaf would be split, from the least pressing reason to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Cannot,
    Optional,
    BreaksLimit,
    InPieces,
}

/// A cluster with its trial split.
struct Leaf<'a> {
    graph: Nodes<'a>,
    spread: Spread,
    need: Need,
    sides: Option<Sides>,
}

struct Grower<'a> {
    bisect: &'a Bisect,
    max_mass: i64,
    splitter: Splitter<'a>,
}

impl Grower<'_> {
    /// A leaf that `may_scatter` is not known to be in one piece. A `last` one needs no trial split
    /// unless it is forced to have one.
    fn leaf<'a>(&self, graph: Nodes<'a>, may_scatter: bool, last: bool) -> Result<Leaf<'a>, Error> {
        let spread = graph.spread(graph.nodes());
        let too_heavy = graph.total_mass() > self.max_mass;
        let too_wide = self.bisect.max_radius.is_some_and(|limit| spread.radius > limit);
        let (need, sides) = if may_scatter && graph.links.components().count() > 1 {
            (Need::InPieces, Some(split_pieces(&graph, &spread)))
        } else if last && !too_heavy && !too_wide {
            (Need::Cannot, None)
        } else {
            match self.splitter.split(&graph, &spread)? {
                None if too_heavy => {
                    let size = graph.nodes().map(|node| graph.weight(node)).sum();
                    return Err(Error::Unsplittable { size, max: self.bisect.max_size.unwrap_or_default() });
                }
                None => (Need::Cannot, None),
                sides => (if too_heavy || too_wide { Need::BreaksLimit } else { Need::Optional }, sides),
            }
        };
        Ok(Leaf { graph, spread, need, sides })
    }

    /// The greatest rank is split next. The older leaf wins a tie.
    fn rank(&self, leaf: &Leaf, node: usize) -> (Need, u64, std::cmp::Reverse<usize>) {
        let merit = match self.bisect.split_by {
            SplitBy::Gain => leaf.sides.as_ref().map_or(0.0, |sides| sides.gain),
            SplitBy::Sse => leaf.spread.sse,
            SplitBy::Size => leaf.graph.total_mass() as f64,
        };
        (leaf.need, merit.to_bits(), std::cmp::Reverse(node))
    }
}

/// Grows the tree, and returns it with the group of each row.
pub(super) fn grow(
    cx: Context,
    graph: &Graph,
    options: &Options,
    bisect: &Bisect,
    max_mass: i64,
) -> Result<(Tree, Vec<u32>), Error> {
    let k = options.k.unwrap_or(1);
    let tries = options.tries.filter(|_| !bisect.refine).unwrap_or(1);
    let grower = Grower {
        bisect,
        max_mass,
        splitter: Splitter { nodes: graph.len(), tries, seed: options.seed, monitor: cx.monitor },
    };
    let components = graph.links.components().count();
    super::expect_groups_for(components, options.k)?;
    let root = grower.leaf(Nodes::Whole(graph), components > 1, k == 1)?;
    let (mut splits, mut centres) = (Vec::new(), root.spread.centre.clone());
    let mut leaves = BTreeMap::from([(grower.rank(&root, 0), root)]);
    while let Some(top) = leaves.last_entry()
        && let (need, _, std::cmp::Reverse(node)) = *top.key()
        && (need > Need::Optional || (need == Need::Optional && splits.len() + 1 < k))
    {
        cx.proceed()?;
        cx.report("splitting", splits.len(), (k - 1).max(splits.len() + 1));
        let parent = top.remove();
        let sides = members(parent.sides.as_ref().map_or(&[], |sides| &sides.labels), 2);
        let child = |side: usize| {
            grower.leaf(
                Nodes::Part(parent.graph.part(&sides[side])),
                need == Need::InPieces,
                splits.len() + 2 >= k,
            )
        };
        let children = cx.map(vec![0, 1], child)?;
        let [first, second] = [0, 1].map(|side| &children[side]);
        splits.push(Split {
            node,
            plane: Plane::between(&first.spread.centre, &second.spread.centre),
            gain: (parent.spread.sse - first.spread.sse - second.spread.sse).max(0.0),
        });
        for (leaf, node) in children.into_iter().zip(2 * splits.len() - 1..) {
            centres.extend(&leaf.spread.centre);
            leaves.insert(grower.rank(&leaf, node), leaf);
        }
    }
    if leaves.len() > k && options.k.is_some() {
        return Err(Error::LimitsNeedMore { needed: leaves.len(), k });
    }

    let tree = Tree::new(splits, centres, options.metric);
    let (groups, mut labels) = (tree.groups_of_nodes(), vec![0; graph.len()]);
    for ((_, _, node), leaf) in leaves {
        leaf.graph.rows.iter().for_each(|&row| labels[row as usize] = groups[node.0].unwrap_or_default());
    }
    Ok((tree, labels))
}
