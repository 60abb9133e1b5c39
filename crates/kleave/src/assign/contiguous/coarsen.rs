//! A smaller network in which neighbours within a group move as one, so that annealing reshapes whole
//! groups in few steps. See Hendrickson and Leland, "A multilevel algorithm for partitioning graphs" (1995).

use std::sync::Arc;

use super::regions::{Layout, LinkedProblem};
use crate::numeric::Random;
use crate::problem::Problem;
use crate::space::{Links, NONE, members};

pub(super) struct Coarse {
    pub problem: Problem,
    pub links: Links,
    pub layout: Layout,
    /// For each fine unit, its coarse one.
    pub clusters: Vec<u32>,
}

/// Grows clusters of up to `size` units breadth first, from random seeds.
pub(super) fn coarsen(
    LinkedProblem { problem, links, .. }: LinkedProblem,
    layout: &Layout,
    size: usize,
    random: &mut Random,
) -> Coarse {
    let (units, labels) = (&*problem.units, &layout.labels);
    let (mut clusters, mut seeds) = (vec![NONE; labels.len()], Vec::from_iter(0..labels.len() as u32));
    random.shuffle(&mut seeds);
    let (mut coarse_labels, mut grown) = (Vec::new(), Vec::new());
    for seed in seeds {
        if clusters[seed as usize] != NONE {
            continue;
        }
        let is_alike = |other: u32| labels[other as usize] == labels[seed as usize];
        let (cluster, mut next) = (coarse_labels.len() as u32, 0);
        clusters[seed as usize] = cluster;
        grown.clear();
        grown.push(seed);
        while let Some(&unit) = grown.get(next) {
            for &other in links.of(unit) {
                if grown.len() < size && clusters[other as usize] == NONE && is_alike(other) {
                    clusters[other as usize] = cluster;
                    grown.push(other);
                }
            }
            next += 1;
        }
        // A small gap between earlier clusters joins one of them.
        let beside =
            links.of(seed).iter().filter(|&&other| is_alike(other)).map(|&other| clusters[other as usize]);
        match beside.min().filter(|&earlier| earlier < cluster && 3 * grown.len() <= size) {
            Some(earlier) => grown.iter().for_each(|&unit| clusters[unit as usize] = earlier),
            None => coarse_labels.push(labels[seed as usize]),
        }
    }
    let pairs = links.pairs().map(|link| link.map(|end| clusters[end as usize])).filter(|[a, b]| a != b);
    let units = Arc::new(units.merged(&members(&clusters, coarse_labels.len())));
    Coarse {
        problem: Problem { units, ..problem.clone() },
        links: Links::new(coarse_labels.len(), &pairs.collect::<Vec<_>>()),
        layout: Layout { labels: coarse_labels, centres: layout.centres.clone() },
        clusters,
    }
}
