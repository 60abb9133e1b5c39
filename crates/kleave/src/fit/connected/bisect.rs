//! Bisecting with every cluster in one piece, at every level of the tree.

use std::sync::Arc;

use super::graph::Graph;
use super::split::Divider;
use crate::fit::bisect::{Growth, Node, Splitter, State, Wanted};
use crate::numeric::Masses;
use crate::problem::{Bisect, Options};
use crate::runtime::{Context, Error};
use crate::space::{Pieces, Plane, Tree};

/// A side is a twig if it has at most one in this many of its cluster's nodes. Around a hub every split
/// takes off one twig, so when this many more are about as good, they are all taken without a search.
const TWIG: usize = 16;

/// Grows the tree, and returns it with the group of each node.
pub(super) fn grow_connected(
    cx: Context,
    graph: &Graph,
    options: &Options,
    bisect: &Bisect,
    masses: &Masses,
) -> Result<(Tree, Vec<u32>), Error> {
    let (growth, pieces) = (Growth::new(options, bisect, masses)?, &graph.links.components());
    if let Some(k) = options.k.filter(|&k| k < pieces.count()) {
        return Err(Error::TooManyPieces { pieces: pieces.count(), k });
    }
    let tries = options.tries.filter(|_| !bisect.refine).unwrap_or(1);
    let divider = Divider::new(graph, tries, options.seed);
    let mut splitter = AlongLinks { cx, graph, pieces, divider, clusters: Vec::new() };
    splitter.clusters.push(splitter.cluster((0..graph.len() as u32).collect()));
    let grown = growth.run(cx, &mut splitter)?;

    let clusters = splitter.clusters;
    let plane = |node: usize| match clusters[node].node.split {
        State::Tried { children, .. } => {
            Plane::between(&clusters[children].centre, &clusters[children + 1].centre)
        }
        _ => unreachable!("a split node was tried"),
    };
    let tree = grown.tree(options.metric, |node| clusters[node].centre.iter().copied(), plane);
    let mut labels = vec![0; graph.len()];
    for (&leaf, group) in tree.leaves.iter().zip(0..) {
        clusters[grown.nodes[leaf]].members().iter().for_each(|&node| labels[node as usize] = group);
    }
    Ok((tree, labels))
}

struct AlongLinks<'a> {
    cx: Context<'a>,
    graph: &'a Graph<'a>,
    pieces: &'a Pieces,
    divider: Divider<'a>,
    clusters: Vec<Cluster>,
}

struct Cluster {
    node: Node,
    /// Its nodes are the first `len` of these, so that a hub's ever smaller clusters share one list.
    nodes: Arc<Vec<u32>>,
    len: usize,
    centre: Vec<f64>,
}

impl Cluster {
    fn members(&self) -> &[u32] {
        &self.nodes[..self.len]
    }
}

/// A split's gain and its two sides.
type Division = (f64, [Cluster; 2]);

impl Splitter for AlongLinks<'_> {
    type ExactGain = ();

    fn node(&self, node: usize) -> &Node {
        &self.clusters[node].node
    }

    fn exact_gain(&self, _: usize) {}

    fn find(&mut self, wanted: &Wanted) -> Result<(), Error> {
        for &number in &wanted.extents {
            let (centre, extent) = self.graph.measure(self.clusters[number].members());
            (self.clusters[number].centre, self.clusters[number].node.extent) = (centre, Some(extent));
        }
        let found = self.cx.map(wanted.splits.clone(), |number| self.divisions(number))?;
        for (mut number, divisions) in wanted.splits.iter().copied().zip(found) {
            self.clusters[number].node.split = State::Indivisible;
            for (gain, sides) in divisions {
                let children = self.clusters.len();
                self.clusters[number].node.split = State::Tried { gain, children };
                self.clusters.extend(sides);
                number = children;
            }
        }
        Ok(())
    }
}

impl AlongLinks<'_> {
    fn cluster(&self, nodes: Vec<u32>) -> Cluster {
        let (centre, extent) = self.graph.measure(&nodes);
        let piece = |node: u32| self.pieces.of_node[node as usize];
        let node = Node {
            extent: Some(extent),
            is_in_pieces: self.pieces.count() > 1 && nodes.iter().any(|&node| piece(node) != piece(nodes[0])),
            ..Node::new(self.graph.mass(&nodes))
        };
        Cluster { node, len: nodes.len(), nodes: Arc::new(nodes), centre }
    }

    /// The split of a cluster, if it has one, and perhaps those of its first side, and so on.
    fn divisions(&self, number: usize) -> Result<Vec<Division>, Error> {
        self.cx.proceed()?;
        let (parent, cx) = (&self.clusters[number], self.cx.alone());
        let labels = match parent.node.is_in_pieces {
            true => Some(self.divider.divide_pieces(cx, parent.members(), &self.pieces.of_node)),
            false => self.divider.divide(cx, number, parent.members())?,
        };
        let Some(labels) = labels else { return Ok(Vec::new()) };
        let mut sides = [0, 1].map(|side| {
            let (mut nodes, mut kept) = (vec![0; labels.len()], 0);
            for (&node, &label) in parent.members().iter().zip(&labels) {
                nodes[kept] = node;
                kept += usize::from(label == side);
            }
            self.cluster(nodes[..kept].to_vec())
        });
        sides.sort_by_key(|side| std::cmp::Reverse(side.len));
        let sse = |cluster: &Cluster| cluster.node.extent.unwrap_or_default().sse;
        let gain = (sse(parent) - sse(&sides[0]) - sse(&sides[1])).max(0.0);
        let is_twig = !parent.node.is_in_pieces && sides[1].len * TWIG <= parent.len;
        let more = if is_twig { self.prune(&sides[0], 0.5 * gain) } else { Vec::new() };
        Ok(std::iter::once((gain, sides)).chain(more).collect())
    }

    /// Splits that each take one twig of a breadth-first tree off a cluster, the best first. None, unless
    /// many twigs have at least the `least` gain.
    fn prune(&self, cluster: &Cluster, least: f64) -> Vec<Division> {
        let (graph, nodes) = (self.graph, cluster.members());
        let links = graph.links.among(nodes);
        let hub = (0..nodes.len() as u32).max_by_key(|&node| links.of(node).len()).unwrap_or_default();
        let tree = links.breadth_first([hub]);
        let mut sizes = vec![1; nodes.len()];
        tree[1..].iter().rev().for_each(|&[node, parent]| sizes[parent as usize] += sizes[node as usize]);
        // Each node of a twig is listed under the twig's top.
        let (mut tops, mut twigs) = (vec![None; nodes.len()], vec![Vec::new(); nodes.len()]);
        for [node, parent] in tree[1..].iter().map(|link| link.map(|end| end as usize)) {
            tops[node] = tops[parent].or((sizes[node] * TWIG <= nodes.len()).then_some(node));
            tops[node].into_iter().for_each(|top: usize| twigs[top].push(nodes[node]));
        }
        let whole = graph.moments(nodes);
        let gains = twigs.into_iter().map(|twig| (graph.moments(&twig).gain(&whole), twig));
        let mut twigs: Vec<_> = gains.filter(|(gain, _)| *gain > 0.0 && *gain >= least).collect();
        twigs.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Half stay, since the gains of the rest change as the centre moves.
        let twigs: Vec<Vec<u32>> =
            twigs.split_off(twigs.len() / 2).into_iter().map(|(_, twig)| twig).collect();
        if twigs.len() < TWIG / 2 {
            return Vec::new();
        }

        let mut taken = twigs.concat();
        taken.sort_unstable();
        let mut rest =
            self.cluster(nodes.iter().copied().filter(|node| taken.binary_search(node).is_err()).collect());
        let shared = Arc::new([rest.members(), &twigs.concat()].concat());
        let (mut moments, mut divisions) = (graph.moments(rest.members()), Vec::new());
        for mut twig in twigs {
            twig.sort_unstable();
            let (more, twig) = (graph.moments(&twig), self.cluster(twig));
            let gain = more.gain(&moments);
            moments.add(&more);
            let (node, centre) = (Node::new(rest.node.mass + twig.node.mass), graph.centre(&moments));
            let larger = Cluster { node, nodes: shared.clone(), len: rest.len + twig.len, centre };
            divisions.push((gain, [std::mem::replace(&mut rest, larger), twig]));
        }
        divisions.reverse();
        divisions
    }
}
