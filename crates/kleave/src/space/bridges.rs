//! The shortest links that join the separate pieces of a network.
//!
//! They are a minimum spanning tree over the pieces, by Borůvka's method: in each round every piece
//! takes its shortest link to another. A k-d tree finds those, skipping boxes that hold only the
//! asking piece (March, Ram and Gray, "Fast Euclidean minimum spanning tree", 2010).

use std::ops::Range;

use super::links::{NONE, Pieces, Sets};
use super::power_diagram::{lexicographic, squared};

/// Boxes of so few points are searched point by point.
const LEAF: usize = 16;

/// One link fewer than there are pieces, shortest first. Ties go by position, not by the order of rows.
pub(crate) fn bridges(points: &[f64], dims: usize, pieces: &Pieces) -> Vec<[u32; 2]> {
    if pieces.count() < 2 {
        return Vec::new();
    }
    let mut tree = KdTree::new(points, dims);
    let (mut sets, mut links) = (Sets::default(), Vec::new());
    sets.reset(pieces.count());
    while links.len() + 1 < pieces.count() {
        let owners: Vec<u32> = pieces.of_node.iter().map(|&piece| sets.find(piece)).collect();
        tree.mark_owners(0, &owners);
        // The largest piece need not ask: a mainland is reached by its islands' links.
        let mut sizes = vec![0; pieces.count()];
        owners.iter().for_each(|&owner| sizes[owner as usize] += 1);
        let largest =
            tree.rows.iter().map(|&row| owners[row as usize]).max_by_key(|&owner| sizes[owner as usize]);
        let mut shortest = vec![(f64::INFINITY, [NONE; 2]); pieces.count()];
        let mut askers = Vec::new();
        for &row in tree.rows.iter().filter(|&&row| Some(owners[row as usize]) != largest) {
            let best = &mut shortest[owners[row as usize] as usize];
            askers.extend((best.1[0] == NONE).then_some(owners[row as usize]));
            tree.nearest_foreign(0, row, &owners, best);
        }
        for (length, link) in askers.into_iter().map(|owner| shortest[owner as usize]) {
            let [a, b] = link.map(|row| sets.find(owners[row as usize]));
            if a != b {
                sets.join_roots(a, b);
                links.push((length, link));
            }
        }
    }
    links.sort_by(|a, b| a.0.total_cmp(&b.0));
    links.into_iter().map(|(_, link)| link).collect()
}

struct KdTree<'a> {
    points: &'a [f64],
    dims: usize,
    /// Arranged so that each box is one range.
    rows: Vec<u32>,
    boxes: Vec<KdBox>,
}

struct KdBox {
    span: Range<usize>,
    /// The least and greatest value of each coordinate.
    bounds: Vec<[f64; 2]>,
    children: Option<[usize; 2]>,
    /// The piece of all its points, or [`NONE`] if they differ.
    owner: u32,
}

impl<'a> KdTree<'a> {
    fn new(points: &'a [f64], dims: usize) -> Self {
        let point = |row: u32| &points[row as usize * dims..][..dims];
        let mut rows: Vec<u32> = (0..(points.len() / dims) as u32).collect();
        rows.sort_by(|&a, &b| lexicographic(point(a), point(b)));
        let mut tree = Self { points, dims, rows, boxes: Vec::new() };
        tree.add_box(0..tree.rows.len());
        tree
    }

    fn point(&self, row: u32) -> &'a [f64] {
        &self.points[row as usize * self.dims..][..self.dims]
    }

    fn add_box(&mut self, span: Range<usize>) -> usize {
        let mut bounds = vec![[f64::INFINITY, f64::NEG_INFINITY]; self.dims];
        for &row in &self.rows[span.clone()] {
            bounds
                .iter_mut()
                .zip(self.point(row))
                .for_each(|(ends, &x)| *ends = [ends[0].min(x), ends[1].max(x)]);
        }
        let width = |axis: &usize| bounds[*axis][1] - bounds[*axis][0];
        let widest = (0..self.dims).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or_default();
        let (number, middle) = (self.boxes.len(), span.start + span.len() / 2);
        self.boxes.push(KdBox { span: span.clone(), bounds, children: None, owner: NONE });
        if span.len() > LEAF {
            let value = |row: &u32| self.points[*row as usize * self.dims + widest] + 0.0;
            self.rows[span.clone()]
                .select_nth_unstable_by(span.len() / 2, |a, b| value(a).total_cmp(&value(b)));
            self.boxes[number].children =
                Some([span.start..middle, middle..span.end].map(|half| self.add_box(half)));
        }
        number
    }

    fn mark_owners(&mut self, number: usize, owners: &[u32]) -> u32 {
        let common = |a, b| if a == b { a } else { NONE };
        let KdBox { span, children, .. } = &self.boxes[number];
        let owner = match *children {
            Some([a, b]) => common(self.mark_owners(a, owners), self.mark_owners(b, owners)),
            None => {
                self.rows[span.clone()].iter().map(|&row| owners[row as usize]).reduce(common).unwrap_or(NONE)
            }
        };
        self.boxes[number].owner = owner;
        owner
    }

    /// Lowers `best`, a squared length and a link, to that from `row` to any other piece in a box.
    fn nearest_foreign(&self, number: usize, row: u32, owners: &[u32], best: &mut (f64, [u32; 2])) {
        let (KdBox { span, children, .. }, point, own) =
            (&self.boxes[number], self.point(row), owners[row as usize]);
        let Some(children) = children else {
            for &other in self.rows[span.clone()].iter().filter(|&&other| owners[other as usize] != own) {
                let length = squared(point, self.point(other));
                *best = if length < best.0 { (length, [row, other]) } else { *best };
            }
            return;
        };
        let gap = |child: usize| {
            let sides = self.boxes[child].bounds.iter().zip(point);
            sides.map(|(&[low, high], &x)| x - x.clamp(low, high)).map(|gap| gap * gap).sum::<f64>()
        };
        let [first, second] = children.map(|child| (gap(child), child));
        for (gap, child) in if first.0 <= second.0 { [first, second] } else { [second, first] } {
            if gap < best.0 && self.boxes[child].owner != own {
                self.nearest_foreign(child, row, owners, best);
            }
        }
    }
}
