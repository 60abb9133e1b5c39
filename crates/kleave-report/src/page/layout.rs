//! Places for the nodes of a network that has none, such that linked nodes lie close.
//!
//! Each piece starts from the principal axes of its nodes' hops to some pivots (Harel and Koren's embedding),
//! and is improved by stress majorisation against its links and those pivots. Pieces are packed in lines.

use kleave::Data;

use super::principal::PrincipalAxes;
use super::sample::{chance, sample};
use crate::numbers::ends;

/// Nodes times pivots. Up to 1,000 nodes are all pivots, which gives the full stress.
const MOST_HOPS: usize = 1_000_000;
const FEWEST_PIVOTS: usize = 8;
const MOST_ROUNDS: usize = 60;
/// Terms of the stress in all rounds together: a few tenths of a second.
const MOST_TERMS: usize = 40_000_000;
/// The room between pieces, in links.
const GAP: f64 = 1.5;

type Place = [f64; 2];

/// A place for each node, in which a link is about 1 long.
pub(super) fn layout(nodes: usize, links: &[[u32; 2]]) -> Vec<Place> {
    let mut neighbours = vec![Vec::new(); nodes];
    for [a, b] in links.iter().filter(|[a, b]| a != b).map(|link| link.map(|end| end as usize)) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let (mut pieces, mut hops) = (Vec::new(), vec![u32::MAX; nodes]);
    for node in 0..nodes {
        if hops[node] == u32::MAX {
            pieces.push(walk(&neighbours, node, &mut hops));
        }
    }
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    let pivots = (MOST_HOPS / nodes.max(1)).max(FEWEST_PIVOTS);
    let rounds = (MOST_TERMS / (nodes * pivots.min(nodes) + 2 * links.len()).max(1)).min(MOST_ROUNDS);
    let mut places = vec![[0.0; 2]; nodes];
    for piece in &pieces {
        let pivots = Pivots::spread(&neighbours, piece, pivots.min(piece.len()), &mut hops);
        pivots.embed(piece, &mut places);
        (0..rounds).for_each(|_| pivots.relax(&neighbours, piece, &mut places));
    }
    pack(&pieces, &mut places);
    places
}

/// Sets the hops from `start` of the nodes not yet reached, and returns them, the nearest first.
fn walk(neighbours: &[Vec<usize>], start: usize, hops: &mut [u32]) -> Vec<usize> {
    let (mut reached, mut done) = (vec![start], 0);
    hops[start] = 0;
    while let Some(&node) = reached.get(done) {
        for &next in &neighbours[node] {
            if hops[next] == u32::MAX {
                hops[next] = hops[node] + 1;
                reached.push(next);
            }
        }
        done += 1;
    }
    reached
}

struct Pivots {
    nodes: Vec<usize>,
    /// For each node of the piece, its hops to each pivot.
    hops: Vec<f32>,
}

impl Pivots {
    /// Each is the node farthest from those before it.
    fn spread(neighbours: &[Vec<usize>], piece: &[usize], count: usize, scratch: &mut [u32]) -> Self {
        let (mut nodes, mut hops) = (Vec::new(), vec![0.0; piece.len() * count]);
        let mut nearest = vec![u32::MAX; piece.len()];
        for pivot in 0..count {
            let farthest = (0..piece.len()).max_by_key(|&index| nearest[index]).expect("a piece has a node");
            nodes.push(piece[farthest]);
            piece.iter().for_each(|&node| scratch[node] = u32::MAX);
            walk(neighbours, piece[farthest], scratch);
            for (index, &node) in piece.iter().enumerate() {
                hops[index * count + pivot] = scratch[node] as f32;
                nearest[index] = nearest[index].min(scratch[node]);
            }
        }
        Self { nodes, hops }
    }

    fn embed(&self, piece: &[usize], places: &mut [Place]) {
        let data = Data::new(&self.hops, self.nodes.len()).expect("every node has hops to every pivot");
        let axes = PrincipalAxes::of(&data, &sample(piece.len()));
        // A hop adds about a half to the distance from each pivot.
        let scale = 2.0 / (self.nodes.len() as f64).sqrt();
        for (&node, hops) in piece.iter().zip(self.hops.chunks_exact(self.nodes.len())) {
            let place = axes.project(&hops.iter().map(|&hops| f64::from(hops)).collect::<Vec<_>>());
            // Nodes with the same hops would never part.
            places[node] = [0, 1].map(|axis| scale * place[axis] + 0.3 * chance(2 * node + axis));
        }
    }

    /// Moves each node to the weighted mean of where its neighbours and the pivots would have it.
    fn relax(&self, neighbours: &[Vec<usize>], piece: &[usize], places: &mut [Place]) {
        let stands_for = piece.len() as f64 / self.nodes.len() as f64;
        for (&node, hops) in piece.iter().zip(self.hops.chunks_exact(self.nodes.len())) {
            let far = self.nodes.iter().zip(hops).filter(|&(_, &hops)| hops > 1.0);
            let far =
                far.map(|(&pivot, &hops)| (pivot, f64::from(hops), stands_for / f64::from(hops * hops)));
            let (mut sum, mut weights) = ([0.0; 2], 0.0);
            for (other, wanted, weight) in neighbours[node].iter().map(|&next| (next, 1.0, 1.0)).chain(far) {
                let step = [0, 1].map(|axis| places[node][axis] - places[other][axis]);
                let stretch = wanted / (step[0] * step[0] + step[1] * step[1]).sqrt().max(1e-9);
                (0..2).for_each(|axis| sum[axis] += weight * (places[other][axis] + stretch * step[axis]));
                weights += weight;
            }
            if weights > 0.0 {
                places[node] = sum.map(|sum| sum / weights);
            }
        }
    }
}

/// Sets the pieces side by side, in lines of a width that suits a page.
fn pack(pieces: &[Vec<usize>], places: &mut [Place]) {
    let bounds = |piece: &Vec<usize>| [0, 1].map(|axis| ends(piece.iter().map(|&node| places[node][axis])));
    let boxes: Vec<_> =
        pieces.iter().map(bounds).map(|sides| sides.map(|(low, high)| (low, high - low + GAP))).collect();
    let width = (1.8 * boxes.iter().map(|[x, y]| x.1 * y.1).sum::<f64>()).sqrt();
    let (mut left, mut top, mut bottom) = (0.0, 0.0, 0f64);
    for (piece, [x, y]) in pieces.iter().zip(boxes) {
        if left > 0.0 && left + x.1 > width {
            (left, top) = (0.0, bottom);
        }
        for &node in piece {
            places[node] = [left + places[node][0] - x.0, y.0 - top - places[node][1]];
        }
        (left, bottom) = (left + x.1, bottom.max(top + y.1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apart(a: Place, b: Place) -> f64 {
        libm::hypot(a[0] - b[0], a[1] - b[1])
    }

    #[test]
    fn a_mesh_comes_out_flat_with_all_pivots_or_few() {
        for side in [6, 36] {
            let across = (0..side * side).filter(|node| node % side > 0).map(|node| [node - 1, node]);
            let links: Vec<_> = across.chain((side..side * side).map(|node| [node - side, node])).collect();
            let places = layout((side * side) as usize, &links);
            let (shortest, longest) =
                ends(links.iter().map(|&[a, b]| apart(places[a as usize], places[b as usize])));
            assert!(shortest > 0.6 && longest < 1.8, "links run from {shortest} to {longest}");
            assert!(apart(places[0], places[places.len() - 1]) > 1.3 * f64::from(side - 1));
        }
    }

    #[test]
    fn the_leaves_of_a_star_and_lone_nodes_all_lie_apart() {
        let links: Vec<_> = (1..9).map(|leaf| [0, leaf]).chain([[9, 10], [10, 9], [11, 11]]).collect();
        let places = layout(14, &links);
        for (index, &place) in places.iter().enumerate() {
            assert!(
                places[..index].iter().all(|&other| apart(place, other) > 0.5),
                "node {index} of {places:?}"
            );
        }
    }
}
