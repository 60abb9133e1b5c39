//! Bisecting with every cluster in one piece, at every level of the tree.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::split::{Cluster, Sides, Splitter, split_components};
use crate::assign::contiguous::Graph;
use crate::problem::{Bisect, Options, SplitBy};
use crate::runtime::{Context, Error};
use crate::space::{Pieces, Plane, Split, Tree};

/// Why a leaf would be split, from the least pressing reason to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Cannot,
    Optional,
    BreaksLimit,
    InPieces,
}

/// The greatest is split next: by need, then by merit, then the older.
type Rank = (Need, u64, Reverse<usize>);

/// A cluster with its trial split.
struct Leaf {
    cluster: Cluster,
    rank: Rank,
    sides: Vec<u32>,
}

struct Grower<'a> {
    bisect: &'a Bisect,
    max_mass: i64,
    components: &'a Pieces,
    splitter: Splitter<'a>,
}

impl Grower<'_> {
    /// A `last` leaf needs no trial split, unless it is forced to have one.
    fn leaf(&self, cluster: Cluster, last: bool) -> Result<Leaf, Error> {
        let mass = cluster.sites.total_mass();
        let breaks_limit =
            mass > self.max_mass || self.bisect.max_radius.is_some_and(|limit| cluster.spread.radius > limit);
        let apart =
            (self.components.count() > 1).then(|| split_components(&cluster, &self.components.of_node));
        let (need, sides) = match apart.flatten() {
            None if breaks_limit => (Need::BreaksLimit, self.splitter.split(&cluster)?),
            None if last => (Need::Cannot, None),
            None => (Need::Optional, self.splitter.split(&cluster)?),
            sides => (Need::InPieces, sides),
        };
        if let Some(max) = self.bisect.max_size.filter(|_| sides.is_none() && mass > self.max_mass) {
            let size = cluster.sites.nodes().map(|node| cluster.sites.weight(node)).sum();
            return Err(Error::Unsplittable { size, max });
        }
        let need = if sides.is_some() { need } else { Need::Cannot };
        let Sides { labels, gain } = sides.unwrap_or(Sides { labels: Vec::new(), gain: 0.0 });
        let merit = match self.bisect.split_by {
            SplitBy::Gain => gain,
            SplitBy::Sse => cluster.spread.sse,
            SplitBy::Size => mass as f64,
        };
        Ok(Leaf { rank: (need, merit.to_bits(), Reverse(cluster.number)), cluster, sides: labels })
    }
}

impl Leaf {
    fn side(&self, side: u32) -> Vec<u32> {
        let (mut nodes, mut kept) = (vec![0; self.sides.len()], 0);
        for (&node, &label) in self.cluster.nodes.iter().zip(&self.sides) {
            nodes[kept] = node;
            kept += usize::from(label == side);
        }
        nodes.truncate(kept);
        nodes.shrink_to_fit();
        nodes
    }
}

/// Grows the tree, and returns it with the group of each row.
pub(super) fn grow_connected(
    cx: Context,
    graph: &Graph,
    components: &Pieces,
    options: &Options,
    bisect: &Bisect,
    max_mass: i64,
) -> Result<(Tree, Vec<u32>), Error> {
    let k = options.k.unwrap_or(1);
    let tries = options.tries.filter(|_| !bisect.refine).unwrap_or(1);
    let grower = Grower {
        bisect,
        max_mass,
        components,
        splitter: Splitter::new(graph, tries, options.seed, cx.monitor),
    };
    let root = grower.leaf(Cluster::new(graph, 0, graph.nodes().collect()), k == 1)?;
    let (mut splits, mut centres) = (Vec::new(), root.cluster.spread.centre.clone());
    let mut leaves = BTreeMap::from([(root.rank, root)]);
    while let Some(top) = leaves.last_entry()
        && (top.key().0 > Need::Optional || (top.key().0 == Need::Optional && splits.len() + 1 < k))
    {
        cx.proceed()?;
        cx.report("splitting", splits.len(), (k - 1).max(splits.len() + 1));
        let parent = top.remove();
        let children = cx.map(vec![0, 1], |side| {
            let cluster = Cluster::new(graph, 2 * splits.len() + 1 + side as usize, parent.side(side));
            grower.leaf(cluster, splits.len() + 2 >= k)
        })?;
        let [first, second] = [0, 1].map(|side| &children[side].cluster.spread);
        splits.push(Split {
            node: parent.cluster.number,
            plane: Plane::between(&first.centre, &second.centre),
            gain: (parent.cluster.spread.sse - first.sse - second.sse).max(0.0),
        });
        centres.extend(first.centre.iter().chain(&second.centre));
        leaves.extend(children.into_iter().map(|leaf| (leaf.rank, leaf)));
    }
    if leaves.len() > k && options.k.is_some() {
        return Err(Error::LimitsNeedMore { needed: leaves.len(), k });
    }

    let tree = Tree::new(splits, centres, options.metric);
    let (groups, mut labels) = (tree.groups_of_nodes(), vec![0; graph.len()]);
    for Leaf { cluster, .. } in leaves.into_values() {
        let group = groups[cluster.number].unwrap_or_default();
        cluster.sites.rows.iter().for_each(|&row| labels[row as usize] = group);
    }
    Ok((tree, labels))
}
