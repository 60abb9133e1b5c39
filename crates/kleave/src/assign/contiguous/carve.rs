//! Cutting a spanning forest into groups from its leaves up, which suits hubs and trees.
//!
//! Under an upper limit, each node keeps its lightest branches that fit and sheds the others. For one
//! load, no division of the forest has fewer groups (Kundu and Misra, 1977). Under lower limits alone, a
//! branch is cut off as soon as it is enough, which gives the most (Perl and Schach, 1981).

use super::regions::LinkedProblem;
use crate::problem::Units;
use crate::space::{Links, NONE};

/// Labels for a start. Units that are left over, or in groups beyond the problem's, have [`NONE`].
pub(super) fn carve(LinkedProblem { problem, links, .. }: LinkedProblem) -> Vec<u32> {
    let (units, k) = (&*problem.units, problem.k());
    let loosest = |load: usize| {
        let limits = &problem.limits[load];
        [limits.min[..k].iter().min(), limits.max[..k].iter().max()].map(|limit| limit.copied().unwrap_or(0))
    };
    let (mut labels, _) = cut_forest(units, links, &Vec::from_iter((0..units.width).map(loosest)));
    labels.iter_mut().filter(|label| **label as usize >= k).for_each(|label| *label = NONE);
    labels
}

/// The fewest connected groups with at most `max` of one load, if the network has no cycle.
pub(crate) fn fewest_on_forest(units: &Units, links: &Links, load: usize, max: i64) -> Option<usize> {
    let ranges = (0..units.width).map(|other| [0, if other == load { max } else { i64::MAX }]);
    let is_forest =
        links.count() < links.nodes() && links.count() + links.components().count() == links.nodes();
    is_forest.then(|| cut_forest(units, links, &Vec::from_iter(ranges)).1)
}

/// Returns the labels and their number. `ranges` has the limits of each load.
fn cut_forest(units: &Units, links: &Links, ranges: &[[i64; 2]]) -> (Vec<u32>, usize) {
    let (width, forest) = (units.width, links.breadth_first(0..links.nodes() as u32));
    let has_max = (0..width).any(|load| ranges[load][1] < units.total(load));
    let mut held: Vec<i64> = (0..units.len()).flat_map(|unit| units.loads(unit)).copied().collect();
    let (mut labels, mut count) = (vec![NONE; units.len()], 0);
    let mut cut_off = |node: u32| (labels[node as usize], count) = (count, count + 1);
    for family in forest.chunk_by(|a, b| a[1] == b[1] && a[0] != a[1]).rev() {
        let (parent, mut children) =
            (family[0][1] as usize, Vec::from_iter(family.iter().map(|link| link[0])));
        let fullness = |node: &u32| {
            let shares = held[*node as usize * width..].iter().zip(ranges);
            shares.map(|(&total, range)| total as f64 / range[1].max(1) as f64).fold(0.0, f64::max)
        };
        children.sort_by(|a, b| fullness(a).total_cmp(&fullness(b)));
        for child in children {
            let (first, is_root) = (child as usize * width, child as usize == parent);
            let is_cut = match has_max {
                true => {
                    is_root
                        || (0..width)
                            .any(|load| held[parent * width + load] + held[first + load] > ranges[load][1])
                }
                false => (0..width).all(|load| held[first + load] >= ranges[load][0]),
            };
            if is_cut {
                cut_off(child);
            } else if !is_root {
                (0..width).for_each(|load| held[parent * width + load] += held[first + load]);
            }
        }
    }
    for [node, parent] in forest.into_iter().map(|link| link.map(|end| end as usize)) {
        labels[node] = if labels[node] == NONE { labels[parent] } else { labels[node] };
    }
    (labels, count as usize)
}
