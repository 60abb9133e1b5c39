//! The complete rule that gives every fitted row its group.

use serde::{Deserialize, Serialize};

use super::{Cut, Question, Shard, Shards};
use crate::Error;
use crate::cells::Cells;
use crate::context::Context;
use crate::data::with_values;
use crate::grid::{Grid, Weighing};
use crate::points::Points;
use crate::scan::Goal;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Labelling {
    /// Rows go to their best cell, but for the exceptions.
    Cells { grid: Grid, cells: Cells, exceptions: Option<Exceptions> },
    /// Rows go down a tree, to the first node that has a group.
    Tree { seed: u64, cuts: Vec<Cut>, groups: Vec<Option<u32>> },
}

/// The rows that do not simply go to their best cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exceptions {
    census: Census,
    /// For each point, its groups and how many of its copies each takes.
    shares: Vec<Vec<(u32, i64)>>,
    /// For each shard and point, the copies in earlier shards. Empty if no point is divided.
    earlier: Vec<Vec<i64>>,
}

impl Exceptions {
    /// `points` must be in their own order, and `weighing` must give their masses.
    pub fn new(
        cx: Context,
        shards: &mut Shards,
        census: Census,
        shares: Vec<Vec<(u32, i64)>>,
    ) -> Result<Option<Self>, Error> {
        let mut earlier = Vec::new();
        if shares.iter().any(|shares| shares.len() > 1) {
            let mut seen = vec![0; shares.len()];
            for counts in shards.ask(cx, &census)? {
                earlier.push(seen.clone());
                seen.iter_mut().zip(counts).for_each(|(seen, count)| *seen += count);
            }
        }
        Ok((!shares.is_empty()).then_some(Self { census, shares, earlier }))
    }

    /// Returns how many labels changed.
    fn apply(&self, cx: Context, shard: &Shard, labels: &mut [u32]) -> u64 {
        let mut seen = self.earlier.get(shard.index).cloned().unwrap_or_else(|| vec![0; self.shares.len()]);
        let mut changed = 0;
        self.census.visit(cx, shard, |row, point| {
            let mut rest = seen[point];
            let share = self.shares[point].iter().find(|&&(_, count)| {
                rest -= count;
                rest < 0
            });
            seen[point] += 1;
            if let Some(&(group, _)) = share {
                changed += u64::from(labels[row] != group);
                labels[row] = group;
            }
        });
        changed
    }
}

/// How many copies of some points each shard holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Census {
    pub weighing: Weighing,
    pub points: Points,
}

impl Census {
    /// Calls `found` with each row that is one of the points, and that point.
    fn visit(&self, cx: Context, shard: &Shard, mut found: impl FnMut(usize, usize)) {
        let rows = &shard.rows;
        let slots = (64 * self.points.len()).next_power_of_two();
        let mut is_possible = vec![false; slots];
        self.points.copies.iter().for_each(|copies| is_possible[copies.hash as usize & (slots - 1)] = true);
        with_values!(rows.values(), values => {
            for (row, (point, hash)) in values.chunks_exact(rows.dims).zip(rows.hashes(cx.level)).enumerate() {
                if is_possible[hash as usize & (slots - 1)]
                    && let Some(point) = self.points.find(point, hash, rows.mass(&self.weighing, row))
                {
                    found(row, point);
                }
            }
        });
    }
}

impl Question for Census {
    const TAG: u8 = 7;
    type Answer = Vec<Vec<i64>>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let mut counts = vec![0; self.points.len()];
        self.visit(cx, shard, |_, point| counts[point] += 1);
        Ok(vec![counts])
    }

    fn merge(counts: &mut Self::Answer, next: Self::Answer) {
        counts.extend(next);
    }
}

impl Shard<'_> {
    /// Each row's group, and how many rows are not in their best cell.
    pub(super) fn label(&mut self, cx: Context, labelling: &Labelling) -> Result<(Vec<u32>, u64), Error> {
        if let Some((_, labels, off_boundary)) = self.labels.take().filter(|(last, ..)| last == labelling) {
            return Ok((labels, off_boundary));
        }
        Ok(match labelling {
            Labelling::Cells { grid, cells, exceptions } => {
                let mut labels = self.pass(cx, grid, cells, Goal::Best)?.1.labels_by_row();
                let off_boundary =
                    exceptions.as_ref().map_or(0, |exceptions| exceptions.apply(cx, self, &mut labels));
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
