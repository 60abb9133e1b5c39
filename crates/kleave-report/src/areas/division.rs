//! The two ways in which a model divides space: by sites with prices, and by a tree of planes.

use kleave::Tree;

use super::chart::{Place, padded};

/// A corner of a convex piece, on the chart and in the space of the fit.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub at: [f64; 2],
    pub place: Place,
}

/// A convex polygon and the group that owns it.
pub(super) type Piece = (u32, Vec<Corner>);

/// A rule that gives every place to a group.
pub(super) trait Division {
    /// What is still undecided in some part of space.
    type Open;

    fn whole(&self) -> Self::Open;

    /// What is still undecided within `radius` of `middle`.
    fn narrow(&self, open: &Self::Open, middle: Place, radius: f64) -> Self::Open;

    /// The group that owns everything, if one does.
    fn owner(&self, open: &Self::Open) -> Option<u32>;

    /// Cuts a convex polygon along the boundaries, unless more than `most` pieces might come of it.
    fn cut(&self, open: &Self::Open, polygon: Vec<Corner>, most: usize) -> Option<Vec<Piece>>;
}

/// A centre, or a row that claims the space around it.
struct Site {
    place: Place,
    price: f64,
    group: u32,
}

impl Site {
    fn score(&self, place: Place) -> f64 {
        squared(self.place, place) + self.price
    }
}

/// A place belongs to the site with the least squared distance + price.
pub(super) struct Sites(Vec<Site>);

impl Sites {
    /// `places` are in working coordinates, one after another.
    pub fn new(places: &[f64], prices: &[f64], groups: &[u32]) -> Self {
        let places = places.chunks_exact(places.len() / groups.len()).map(padded);
        let site = |((place, &price), &group)| Site { place, price, group };
        let mut sites: Vec<_> = places.zip(prices).zip(groups).map(site).collect();
        let key = |site: &Site| (site.place, site.price, site.group);
        sites.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("the engine checks that values are finite"));
        // Of the sites that share a place, the cheapest takes all.
        sites.dedup_by_key(|site| site.place);
        Self(sites)
    }
}

impl Division for Sites {
    type Open = Vec<usize>;

    fn whole(&self) -> Vec<usize> {
        (0..self.0.len()).collect()
    }

    fn narrow(&self, open: &Vec<usize>, middle: Place, radius: f64) -> Vec<usize> {
        let scores = open.iter().map(|&site| (self.0[site].score(middle), site));
        let (least, best) = scores.clone().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        // The gap between two scores changes by at most twice the sites' distance for each step.
        let apart = |site: usize| squared(self.0[site].place, self.0[best].place).sqrt();
        scores
            .filter(|&(score, site)| score - least <= 2.0 * radius * apart(site))
            .map(|(_, site)| site)
            .collect()
    }

    fn owner(&self, open: &Vec<usize>) -> Option<u32> {
        let group = self.0[*open.first()?].group;
        open.iter().all(|&site| self.0[site].group == group).then_some(group)
    }

    fn cut(&self, open: &Vec<usize>, polygon: Vec<Corner>, most: usize) -> Option<Vec<Piece>> {
        let cell = |&index: &usize| {
            let site = &self.0[index];
            let mut rivals = open.iter().filter(|&&rival| rival != index).map(|&rival| &self.0[rival]);
            let left = rivals.try_fold(polygon.clone(), |left, rival| {
                below(&left, |place| site.score(place) - rival.score(place))
            });
            Some((site.group, left?))
        };
        (open.len() <= most).then(|| open.iter().filter_map(cell).collect())
    }
}

enum Node {
    Leaf(u32),
    Fork { origin: Place, normal: Place, first: usize },
}

/// A place belongs to the leaf that the planes lead it to.
pub(super) struct Planes(Vec<Node>);

impl Planes {
    pub fn new(tree: &Tree) -> Self {
        let mut nodes: Vec<_> = (0..=2 * tree.splits().len()).map(|_| Node::Leaf(0)).collect();
        tree.leaves().iter().zip(0..).for_each(|(&leaf, group)| nodes[leaf] = Node::Leaf(group));
        for (index, split) in tree.splits().iter().enumerate() {
            let (origin, normal) = (padded(&split.plane.origin), padded(&split.plane.normal));
            nodes[split.node] = Node::Fork { origin, normal, first: 2 * index + 1 };
        }
        Self(nodes)
    }
}

impl Division for Planes {
    type Open = usize;

    fn whole(&self) -> usize {
        0
    }

    fn narrow(&self, open: &usize, middle: Place, radius: f64) -> usize {
        let mut node = *open;
        while let Node::Fork { origin, normal, first } = self.0[node] {
            let height = height(origin, normal, middle);
            if height.abs() <= radius * squared(normal, [0.0; 3]).sqrt() {
                break;
            }
            node = first + usize::from(height > 0.0);
        }
        node
    }

    fn owner(&self, open: &usize) -> Option<u32> {
        if let Node::Leaf(group) = self.0[*open] { Some(group) } else { None }
    }

    fn cut(&self, open: &usize, polygon: Vec<Corner>, most: usize) -> Option<Vec<Piece>> {
        let (mut pieces, mut pending) = (Vec::new(), vec![(*open, polygon)]);
        while let Some((node, polygon)) = pending.pop() {
            match self.0[node] {
                Node::Leaf(_) if pieces.len() == most => return None,
                Node::Leaf(group) => pieces.push((group, polygon)),
                Node::Fork { origin, normal, first } => {
                    for (child, sign) in [(first, 1.0), (first + 1, -1.0)] {
                        let side = below(&polygon, |place| sign * height(origin, normal, place));
                        pending.extend(side.map(|side| (child, side)));
                    }
                }
            }
        }
        Some(pieces)
    }
}

/// The part of a convex polygon in which a linear function is not positive, if there is one.
fn below(polygon: &[Corner], height: impl Fn(Place) -> f64) -> Option<Vec<Corner>> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    let mut last = polygon.last().map(|corner| (corner, height(corner.place)))?;
    for corner in polygon {
        let next = (corner, height(corner.place));
        // Going from the lower end gives both pieces that share this side the same crossing.
        let ((from, low), (to, high)) = if last.1 < next.1 { (last, next) } else { (next, last) };
        if low < 0.0 && high > 0.0 {
            let share = low / (low - high);
            kept.push(Corner {
                at: between(from.at, to.at, share),
                place: between(from.place, to.place, share),
            });
        }
        if next.1 <= 0.0 {
            kept.push(*corner);
        }
        last = next;
    }
    (kept.len() > 2).then_some(kept)
}

fn height(origin: Place, normal: Place, place: Place) -> f64 {
    (0..3).map(|axis| (place[axis] - origin[axis]) * normal[axis]).sum()
}

pub(super) fn squared(a: Place, b: Place) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum()
}

pub(super) fn between<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
    std::array::from_fn(|axis| from[axis] + share * (to[axis] - from[axis]))
}
