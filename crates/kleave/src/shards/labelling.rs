//! The complete rule that gives every fitted row its group.

use serde::{Deserialize, Serialize};

use super::leaves::Cut;
use super::rows::Rows;
use super::selection::Selection;
use crate::numeric::{FixedPoint, Weighing, with_values};
use crate::runtime::Context;
use crate::space::{PowerDiagram, UniqueRows};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Labelling {
    /// Rows go to their best cell, but for the exceptions.
    Cells { fixed_point: FixedPoint, cells: PowerDiagram, exceptions: Option<Exceptions> },
    /// Rows go down a tree, to the first node that has a group.
    Tree { seed: u64, cuts: Vec<Cut>, groups: Vec<Option<u32>> },
    /// The labels of each shard.
    Listed(Vec<Vec<u32>>),
    /// The labels of each shard's selected rows. The others have the number of their home.
    Selected { selection: Box<Selection>, labels: Vec<Vec<u32>>, numbers: Vec<u32> },
}

/// The rows that do not simply go to their best cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exceptions {
    pub(super) census: Census,
    /// For each point, its groups and how many of its copies each takes.
    pub(super) shares: Vec<Vec<(u32, i64)>>,
    /// For each shard and point, the copies in earlier shards. Empty if no point is divided.
    pub(super) earlier: Vec<Vec<i64>>,
}

impl Exceptions {
    /// Returns how many labels changed.
    pub(super) fn apply(&self, cx: Context, rows: &Rows, shard: usize, labels: &mut [u32]) -> u64 {
        let mut seen = self.earlier.get(shard).cloned().unwrap_or_else(|| vec![0; self.shares.len()]);
        let mut changed = 0;
        self.census.visit(cx, rows, |row, point| {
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
    pub points: UniqueRows,
}

impl Census {
    /// Calls `found` with each row that is one of the points, and that point.
    pub(super) fn visit(&self, cx: Context, rows: &Rows, mut found: impl FnMut(usize, usize)) {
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
