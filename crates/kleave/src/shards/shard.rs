//! Some of the rows, with the caches that queries keep between them.

use super::labelling::Labelling;
use super::leaves::{Cut, Leaves};
use super::pass::{Pass, UNPLACED};
use super::rows::Rows;
use crate::numeric::{ClusterSums, FixedPoint};
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;
use crate::space::scan::{Goal, Scanner};

/// Some of the rows, with caches.
pub(crate) struct Shard<'a> {
    pub(super) index: usize,
    pub(super) rows: Rows<'a>,
    pub(super) hashes: Option<Vec<u64>>,
    pass: Option<Pass>,
    leaves: Option<Leaves>,
    pub(super) labels: Option<(Labelling, Vec<u32>, u64)>,
}

impl<'a> Shard<'a> {
    pub fn new(index: usize, rows: Rows<'a>) -> Self {
        Self { index, rows, hashes: None, pass: None, leaves: None, labels: None }
    }
}

impl<'a> Shard<'a> {
    /// Brings the pass up to date with `cells`.
    pub(super) fn pass(
        &mut self,
        cx: Context,
        fixed_point: &FixedPoint,
        cells: &PowerDiagram,
        goal: Goal,
    ) -> Result<(&Rows<'a>, &mut Pass), Error> {
        self.leaves = None;
        let (rows, k) = (&self.rows, cells.k());
        let pass = match self.pass.take() {
            Some(pass) if pass.fixed_point == *fixed_point && pass.totals.masses.len() == k => pass,
            stale => Pass {
                scanner: stale
                    .map_or_else(|| Scanner::new(cx.level, rows.values(), rows.dims, k), |pass| pass.scanner),
                fixed_point: fixed_point.clone(),
                cells: PowerDiagram::default(),
                labels: vec![UNPLACED; rows.len()],
                bins: Vec::new(),
                totals: ClusterSums::new(fixed_point, k),
                rarities: Vec::new(),
            },
        };
        let pass = self.pass.insert(pass);
        if pass.cells != *cells || (goal == Goal::Gap && pass.bins.is_empty()) {
            pass.run(cx, rows, cells, goal)?;
        }
        Ok((rows, pass))
    }
}

impl<'a> Shard<'a> {
    /// Brings the tree up to date with `cuts`.
    pub(super) fn leaves(
        &mut self,
        cx: Context,
        seed: u64,
        cuts: &[Cut],
    ) -> Result<(&Rows<'a>, &mut Leaves), Error> {
        self.pass = None;
        self.leaves
            .take_if(|leaves| leaves.seed != seed || leaves.made.iter().zip(cuts).any(|(a, b)| a != b));
        let leaves = self.leaves.get_or_insert_with(|| Leaves::new(cx.level, &self.rows, Some(seed)));
        for cut in cuts.iter().skip(leaves.made.len()) {
            cx.proceed()?;
            leaves.divide(cx.level, &self.rows, cut.node, &cut.plane);
            leaves.made.push(cut.clone());
        }
        Ok((&self.rows, leaves))
    }
}

impl Shard<'_> {
    /// Each row's group, and how many rows are not in their best cell.
    pub(super) fn label(&mut self, cx: Context, labelling: &Labelling) -> Result<(Vec<u32>, u64), Error> {
        if let Some((_, labels, off_boundary)) = self.labels.take().filter(|(last, ..)| last == labelling) {
            return Ok((labels, off_boundary));
        }
        Ok(match labelling {
            Labelling::Cells { fixed_point, cells, exceptions } => {
                let mut labels = self.pass(cx, fixed_point, cells, Goal::Best)?.1.labels_by_row();
                let off_boundary = exceptions
                    .as_ref()
                    .map_or(0, |exceptions| exceptions.apply(cx, &self.rows, self.index, &mut labels));
                (labels, off_boundary)
            }
            Labelling::Tree { seed, cuts, groups } => {
                let mut labels = vec![0; self.rows.len()];
                self.leaves(cx, *seed, cuts)?.1.label(groups, &mut labels);
                (labels, 0)
            }
        })
    }

    pub fn take_labels(&mut self, cx: Context, labelling: &Labelling) -> Result<Vec<u32>, Error> {
        Ok(self.label(cx, labelling)?.0)
    }
}
