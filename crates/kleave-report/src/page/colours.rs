//! Colours that tell neighbouring groups apart, for colour-blind readers too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::frame::WIDTH;
use super::nodes::Nodes;
use super::scene::Scene;

/// Mostly from the palettes of Okabe and Ito and of Paul Tol. Earlier ones are preferred.
pub(super) const PALETTE: [u32; 12] = [
    0x0072b2, 0xe69f00, 0x009e73, 0x882255, 0x56b4e9, 0xd55e00, 0x332288, 0xcc79a7, 0x999933, 0x6b4416,
    0x9a7fe8, 0x39424e,
];

/// Linear RGB as seen with normal vision, protanopia, deuteranopia and tritanopia (Machado,
/// Oliveira and Fernandes, 2009).
const VISIONS: [[[f64; 3]; 3]; 4] = [
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
];
/// The two steps from linear RGB to Oklab, in which distance is perceived difference.
const TO_CONES: [[f64; 3]; 3] =
    [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]];
const TO_OKLAB: [[f64; 3]; 3] =
    [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];

/// Colours this far apart in Oklab are plainly different. Beyond it, variety matters more.
const PLAIN_DIFFERENCE: f64 = 0.09;
/// Up to this many groups each have a colour of their own.
const MOST_UNIQUE: usize = 8;
/// The width of the squares in which dots look for their neighbours.
const SQUARE: i64 = WIDTH / 250;

/// For each of the fit's groups, those next to it in the picture.
pub(super) fn neighbours(scene: &Scene, nodes: &Nodes) -> Vec<BTreeSet<usize>> {
    let mut neighbours = vec![BTreeSet::new(); nodes.leaves.len()];
    let mut meet = |a: usize, b: usize| {
        if a != b {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
    };
    let mut corners = BTreeMap::new();
    for (group, &leaf) in nodes.leaves.iter().enumerate() {
        for corner in scene.areas.get(leaf).into_iter().flatten().flatten() {
            meet(group, corners.insert((corner.x, corner.y), group).unwrap_or(group));
        }
    }
    // Every dot spreads over a grid until it meets another.
    let (columns, lines) = (WIDTH / SQUARE + 1, scene.frame.height / SQUARE + 1);
    let mut owners = vec![None; (columns * lines) as usize];
    let dots = scene.dots.iter().filter_map(|dot| Some((dot.at.x / SQUARE, dot.at.y / SQUARE, dot.group?)));
    let mut front: VecDeque<_> = dots.collect();
    while let Some((x, y, group)) = front.pop_front() {
        if (0..columns).contains(&x) && (0..lines).contains(&y) {
            match &mut owners[(y * columns + x) as usize] {
                Some(owner) => meet(*owner, group),
                free => {
                    *free = Some(group);
                    front.extend([(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(dx, dy)| (x + dx, y + dy, group)));
                }
            }
        }
    }
    neighbours
}

/// Each node's place in the palette.
pub(super) fn choose(nodes: &Nodes, neighbours: &[BTreeSet<usize>]) -> Vec<usize> {
    let k = nodes.leaves.len();
    let mut painter = Painter::new(k <= MOST_UNIQUE);
    let mut of_groups = vec![None; k];
    if nodes.splits.is_empty() {
        // Those with the most neighbours have the least choice, so they choose first.
        let mut order: Vec<_> = (0..k).collect();
        order.sort_by_key(|&group| {
            std::cmp::Reverse(if painter.unique { 0 } else { neighbours[group].len() })
        });
        for group in order {
            of_groups[group] =
                Some(painter.pick(neighbours[group].iter().filter_map(|&other| of_groups[other])));
        }
        return of_groups.into_iter().flatten().collect();
    }
    // At a split the larger child keeps the colour and gains no neighbour but its sibling, so
    // choosing well for the smaller one keeps every level right.
    let mut colours = vec![painter.pick([]); nodes.len()];
    of_groups.fill(Some(colours[0]));
    for (index, &parent) in nodes.splits.iter().enumerate() {
        let mut children = [2 * index + 1, 2 * index + 2];
        children.sort_by_key(|&child| nodes.groups(child).len());
        let groups = nodes.groups(children[0]);
        let around =
            groups.iter().flat_map(|&group| &neighbours[group]).filter_map(|&other| of_groups[other]);
        (colours[children[0]], colours[children[1]]) =
            (painter.pick(around.chain([colours[parent]])), colours[parent]);
        groups.iter().for_each(|&group| of_groups[group] = Some(colours[children[0]]));
    }
    colours
}

struct Painter {
    differences: [[f64; PALETTE.len()]; PALETTE.len()],
    uses: [usize; PALETTE.len()],
    unique: bool,
}

impl Painter {
    fn new(unique: bool) -> Self {
        Self {
            differences: PALETTE.map(|a| PALETTE.map(|b| difference(a, b))),
            uses: [0; PALETTE.len()],
            unique,
        }
    }

    /// The least used of the colours that differ plainly from those around, or the nearest to that.
    fn pick(&mut self, around: impl IntoIterator<Item = usize>) -> usize {
        let around: BTreeSet<_> = around.into_iter().collect();
        let fault = |&colour: &usize| {
            let least =
                around.iter().map(|&other| self.differences[colour][other]).fold(PLAIN_DIFFERENCE, f64::min);
            (
                self.unique && self.uses[colour] > 0,
                (1e4 * (PLAIN_DIFFERENCE - least)) as u32,
                self.uses[colour],
            )
        };
        let colour = (0..PALETTE.len()).min_by_key(fault).unwrap_or(0);
        self.uses[colour] += 1;
        colour
    }
}

/// How different two colours are to the reader who finds them most alike.
fn difference(a: u32, b: u32) -> f64 {
    let apart = |vision: &[[f64; 3]; 3]| {
        let (a, b) = (perceived(a, vision), perceived(b, vision));
        a.iter().zip(b).fold(0.0, |length, (a, b)| libm::hypot(length, a - b))
    };
    VISIONS.iter().map(apart).fold(f64::INFINITY, f64::min)
}

fn perceived(colour: u32, vision: &[[f64; 3]; 3]) -> [f64; 3] {
    let times =
        |matrix: &[[f64; 3]; 3], v: [f64; 3]| matrix.map(|row| row[0] * v[0] + row[1] * v[1] + row[2] * v[2]);
    let linear = [16, 8, 0].map(|shift| libm::pow(f64::from((colour >> shift) & 0xff) / 255.0, 2.2));
    times(&TO_OKLAB, times(&TO_CONES, times(vision, linear).map(|x| x.clamp(0.0, 1.0))).map(libm::cbrt))
}

#[cfg(test)]
mod tests {
    use kleave::{Data, Options};

    use super::*;
    use crate::{Outcome, Preparation};

    #[test]
    fn red_and_green_that_look_alike_to_some_count_as_alike() {
        assert!(difference(0xc8553d, 0x6a8a3a) < 0.05);
        assert!(difference(0x0072b2, 0xe69f00) > 0.2);
    }

    #[test]
    fn groups_that_touch_look_different_at_every_level() {
        let (side, differences) = (40, Painter::new(false).differences);
        let values: Vec<f64> =
            (0..side * side).flat_map(|i| [(i % side) as f64, (i / side) as f64]).collect();
        let data = Data::new(&values, 2).unwrap();
        for options in [Options::bisect(60), Options::balance(40), Options::kmeans(7)] {
            let fit = options.fit(&data).unwrap();
            let outcome = Outcome::of_fit(&fit, data, Preparation::default()).unwrap();
            let nodes = Nodes::of(&outcome);
            let colours = choose(&nodes, &neighbours(&Scene::new(&outcome, &nodes), &nodes));
            let mut shown = vec![0; fit.model.k()];
            for node in 0..nodes.len() {
                nodes.groups(node).iter().for_each(|&group| shown[group] = node);
                let is_level = if nodes.splits.is_empty() { node + 1 == nodes.len() } else { node % 2 == 0 };
                let beside = (0..side * side - side)
                    .flat_map(|row| [[row, row + side], [row, row + usize::from(row % side < side - 1)]]);
                for [a, b] in beside.map(|rows| rows.map(|row| shown[fit.labels[row] as usize])) {
                    let apart = differences[colours[a]][colours[b]];
                    assert!(!is_level || a == b || apart > 0.07, "nodes {a} and {b} differ by {apart}");
                }
            }
        }
    }
}
