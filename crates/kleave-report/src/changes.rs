//! How the groups differ from earlier ones.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Change, Cluster, GroupSummary, Outcome};

/// The rows that went from one group to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    /// Their earlier group.
    pub from: Cluster,
    /// Their present group, unless they were left out.
    pub to: Option<Cluster>,
    /// How many they are.
    pub rows: u64,
}

impl Move {
    pub(crate) fn destination(&self) -> String {
        self.to.as_ref().map_or("left out".into(), Cluster::to_string)
    }
}

impl Outcome<'_> {
    /// The earlier group of a row that is no longer in it.
    pub(crate) fn left(&self, row: usize) -> Option<usize> {
        self.data.previous()?[row].map(|from| from as usize).filter(|&from| Some(from) != self.group(row))
    }

    pub(crate) fn is_new(&self, row: usize) -> bool {
        self.data.previous().is_some_and(|previous| previous[row].is_none())
    }

    /// Gives each group its [`Change`]. Returns the moves, most rows first, and the groups that are no more.
    pub(crate) fn compare(&self, groups: &mut Vec<GroupSummary>) -> Option<(Vec<Move>, Vec<GroupSummary>)> {
        let (previous, k) = (self.data.previous()?, groups.len());
        let earlier = self.earlier_groups()?;
        let change = |group: &GroupSummary| Change { before: group.into(), came: 0, went: 0, new_rows: 0 };
        let mut changes: Vec<_> = earlier.iter().map(change).collect();
        let mut pairs = BTreeMap::new();
        for row in 0..previous.len() {
            if let Some(from) = self.left(row) {
                *pairs.entry((from, self.group(row))).or_insert(0) += 1;
            } else if let Some(group) = self.group(row) {
                changes[group].new_rows += u64::from(self.is_new(row));
            }
        }
        for (&(from, to), rows) in &pairs {
            changes[from].went += rows;
            to.into_iter().for_each(|to| changes[to].came += rows);
        }
        groups.extend(earlier.into_iter().skip(k).map(GroupSummary::emptied));
        groups.iter_mut().zip(changes).for_each(|(group, change)| group.change = Some(change));
        let mut dissolved = groups.split_off(k);
        dissolved.retain(|group| group.change.as_ref().is_some_and(|change| change.went > 0));

        let describe = |((from, to), rows): ((usize, Option<usize>), u64)| Move {
            from: self.cluster(from),
            to: to.map(|to| self.cluster(to)),
            rows,
        };
        let mut moves: Vec<_> = pairs.into_iter().map(describe).collect();
        moves.sort_by_key(|step| std::cmp::Reverse(step.rows));
        Some((moves, dissolved))
    }
}

impl GroupSummary {
    /// The same group with no rows.
    fn emptied(mut self) -> Self {
        self.totals.0.iter_mut().for_each(|(_, total)| *total = 0.0);
        self.means.0.clear();
        self.shares.0.clear();
        let (pieces, border_nodes) = (self.pieces.map(|_| 0), self.border_nodes.map(|_| 0));
        Self { size: 0, weight: 0.0, radius: 0.0, mean_distance: 0.0, pieces, border_nodes, ..self }
    }
}
