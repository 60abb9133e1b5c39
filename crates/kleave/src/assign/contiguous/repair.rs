//! From groups in pieces to groups that hold together.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Graph;
use crate::space::{NONE, Pieces, PowerDiagram, squared};

/// Makes every group one piece. Each keeps its heaviest piece, and
/// the other nodes join the group that reaches them from the nearest centre.
///
/// No group may be empty, and the network may not have more components than groups. `components`
/// can be left out for a network in one piece.
pub(crate) fn repair(graph: &Graph, labels: &mut [u32], cells: &PowerDiagram, components: Option<&Pieces>) {
    let pieces = graph.links.pieces(labels);
    if pieces.count() == cells.k() {
        return;
    }
    let mut sizes = vec![(0, 0); pieces.count()];
    for (node, &piece) in (0..).zip(&pieces.of_node) {
        let (mass, nodes) = &mut sizes[piece as usize];
        (*mass, *nodes) = (*mass + graph.mass(node), *nodes + 1);
    }
    let mut heaviest_first: Vec<usize> = (0..pieces.count()).collect();
    heaviest_first.sort_by_key(|&piece| Reverse(sizes[piece]));
    let mut kept = vec![0; cells.k()];
    for &piece in heaviest_first.iter().rev() {
        kept[labels[pieces.first_nodes[piece] as usize] as usize] = piece;
    }
    if let Some(components) = components {
        let component = |piece: usize| components.of_node[pieces.first_nodes[piece] as usize] as usize;
        cover(&mut kept, &heaviest_first, components.count(), component, |piece| sizes[piece]);
    }
    let mut owners = vec![NONE; pieces.count()];
    (0..).zip(&kept).for_each(|(group, &piece)| owners[piece] = group);
    labels.iter_mut().zip(&pieces.of_node).for_each(|(label, &piece)| *label = owners[piece as usize]);
    adopt_strays(graph, labels, cells);
}

/// Gives each component without a group the lightest group that another component can spare.
fn cover(
    kept: &mut [usize],
    heaviest_first: &[usize],
    components: usize,
    component: impl Fn(usize) -> usize,
    size: impl Fn(usize) -> (i64, u32),
) {
    let mut groups_in = vec![0; components];
    kept.iter().for_each(|&piece| groups_in[component(piece)] += 1);
    let mut lightest_first: Vec<usize> = (0..kept.len()).collect();
    lightest_first.sort_by_key(|&group| size(kept[group]));
    let mut donors = lightest_first.into_iter();
    for &piece in heaviest_first {
        if groups_in[component(piece)] == 0
            && let Some(group) = donors.find(|&group| groups_in[component(kept[group])] > 1)
        {
            groups_in[component(kept[group])] -= 1;
            groups_in[component(piece)] = 1;
            kept[group] = piece;
        }
    }
}

/// Grows the groups along links over the nodes labelled [`NONE`].
fn adopt_strays(graph: &Graph, labels: &mut [u32], cells: &PowerDiagram) {
    // Squared distances are not negative, so their bits are in the same order as their values.
    let offer = |node: u32, group: u32| {
        Reverse((squared(graph.point(node), cells.centre(group as usize)).to_bits(), node, group))
    };
    let mut offers = BinaryHeap::new();
    for stray in graph.nodes().filter(|&node| labels[node as usize] == NONE) {
        let groups = graph.links.of(stray).iter().map(|&other| labels[other as usize]);
        offers.extend(groups.filter(|&group| group != NONE).map(|group| offer(stray, group)).max());
    }
    while let Some(Reverse((_, node, group))) = offers.pop() {
        if labels[node as usize] == NONE {
            labels[node as usize] = group;
            let strays = graph.links.of(node).iter().filter(|&&other| labels[other as usize] == NONE);
            offers.extend(strays.map(|&stray| offer(stray, group)));
        }
    }
}
