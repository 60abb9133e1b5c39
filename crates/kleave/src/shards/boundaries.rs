//! The rule by which a model gives a row its group from its position.

use serde::{Deserialize, Serialize};

use super::leaves::Leaves;
use super::rows::Rows;
use crate::numeric::with_values;
use crate::problem::NO_GROUP;
use crate::runtime::{Context, Error};
use crate::space::scan::{Goal, Scan, Scanner, owners};
use crate::space::{Metric, PowerDiagram, Tree, squared};

/// Below this many rows, preparing a fast scan takes longer than the plain one.
const FEW_ROWS: usize = 8;

/// A ball about a row that has a group to itself. Within it, that group overrides the cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enclave {
    /// The group, from 0.
    pub group: u32,
    /// Its middle, in working coordinates.
    pub point: Vec<f64>,
    /// A straight distance in working coordinates. No two enclaves overlap.
    pub radius: f64,
}

/// A row belongs to the least distance plus price, with no square.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ByDistance {
    pub metric: Metric,
    /// If groups share fixed centres: those, and what the distance to a group's own site counts beside them.
    pub depots: Option<(Vec<f64>, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boundaries {
    pub cells: PowerDiagram,
    pub by_distance: Option<ByDistance>,
    /// If there is one, it decides in place of the cells.
    pub tree: Option<Tree>,
    pub enclaves: Vec<Enclave>,
    /// Each group's code to stay within. Empty without that rule.
    pub classes: Vec<Option<u32>>,
}

impl ByDistance {
    /// The best of some `groups`, which are not none.
    fn owner(&self, cells: &PowerDiagram, point: &[f64], groups: impl Iterator<Item = usize>) -> u32 {
        let mut best = (f64::INFINITY, 0);
        for group in groups {
            let (own, price) = (squared(point, cells.centre(group)), cells.prices[group]);
            let priced = price
                + match &self.depots {
                    Some((depots, share)) => {
                        let depot = &depots[group * cells.dims..][..cells.dims];
                        self.metric.distance(squared(point, depot)) + share * self.metric.distance(own)
                    }
                    // An arc takes longer to work out than its chord, and is no shorter.
                    None if own.sqrt() + price > best.0 => continue,
                    None => self.metric.distance(own),
                };
            best = if priced < best.0 { (priced, group as u32) } else { best };
        }
        best.1
    }
}

/// Boundaries made ready for many rows.
pub(crate) struct Locator<'a> {
    boundaries: &'a Boundaries,
    scan: Option<Scan<'a>>,
    groups_of_nodes: Vec<Option<u32>>,
}

impl<'a> Locator<'a> {
    pub fn new(boundaries: &'a Boundaries, rows: usize) -> Self {
        let scan = (rows >= FEW_ROWS && boundaries.tree.is_none() && boundaries.by_distance.is_none())
            .then(|| Scan::new(&boundaries.cells, Goal::Best));
        Self {
            boundaries,
            scan,
            groups_of_nodes: boundaries.tree.as_ref().map_or(Vec::new(), Tree::groups_of_nodes),
        }
    }

    /// Writes each row's group. `within` holds the rows' codes to stay within, if they have any.
    pub fn label(
        &self,
        cx: Context,
        rows: &Rows,
        within: &[Option<u32>],
        labels: &mut [u32],
    ) -> Result<(), Error> {
        let Boundaries { cells, by_distance, tree, enclaves, classes } = self.boundaries;
        if let Some(tree) = tree {
            let mut leaves = Leaves::new(cx.level, rows, None);
            tree.splits.iter().for_each(|split| leaves.divide(cx.level, rows, split.node, &split.plane));
            leaves.label(&self.groups_of_nodes, labels);
        } else if let Some(rule) = by_distance {
            let mut point = vec![0.0; rows.dims];
            for (row, label) in labels.iter_mut().enumerate() {
                rows.read(row, &mut point);
                *label = rule.owner(cells, &point, 0..cells.k());
            }
        } else if let Some(scan) = &self.scan {
            Scanner::once(cx.level, rows.values(), rows.dims, cells.k()).label(
                cx,
                rows.values(),
                scan,
                labels,
            )?;
        } else {
            with_values!(rows.values(), values => {
                labels.iter_mut().zip(values.chunks_exact(rows.dims)).for_each(|(label, row)| *label = cells.owner(row));
            });
        }
        let points = |chosen: &[usize]| {
            let mut points = vec![0.0; chosen.len() * rows.dims];
            points.chunks_exact_mut(rows.dims).zip(chosen).for_each(|(point, &row)| rows.read(row, point));
            points
        };
        if !enclaves.is_empty() {
            let places =
                PowerDiagram::free(enclaves.iter().flat_map(|at| &at.point).copied().collect(), rows.dims);
            let points = points(&Vec::from_iter(0..rows.len()));
            for ((label, point), nearest) in
                labels.iter_mut().zip(points.chunks_exact(rows.dims)).zip(owners(cx, &points, &places)?)
            {
                let Enclave { group, point: middle, radius } = &enclaves[nearest as usize];
                *label = if squared(point, middle) <= radius * radius { *group } else { *label };
            }
        }
        let is_astray = |&row: &usize| within[row].is_some() && classes[labels[row] as usize] != within[row];
        let mut strays: Vec<_> = (0..within.len().min(if classes.is_empty() { 0 } else { usize::MAX }))
            .filter(is_astray)
            .collect();
        strays.sort_by_key(|&row| within[row]);
        for fellows in strays.chunk_by(|&a, &b| within[a] == within[b]) {
            let groups: Vec<_> =
                (0..cells.k()).filter(|&group| classes[group] == within[fellows[0]]).collect();
            // A code that no group has leaves its rows without one.
            let found = if groups.is_empty() {
                Vec::new()
            } else if let Some(rule) = by_distance {
                let owner = |point| rule.owner(cells, point, groups.iter().copied());
                points(fellows).chunks_exact(rows.dims).map(owner).collect()
            } else {
                let places = owners(cx, &points(fellows), &cells.select(&groups))?;
                places.into_iter().map(|place| groups[place as usize] as u32).collect()
            };
            for (index, &row) in fellows.iter().enumerate() {
                labels[row] = found.get(index).copied().unwrap_or(NO_GROUP);
            }
        }
        Ok(())
    }
}
