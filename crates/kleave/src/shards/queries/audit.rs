//! What `evaluate` needs beyond sizes and squared error.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::numeric::Weighing;
use crate::problem::{Code, NO_GROUP, Quantity};
use crate::runtime::{Context, Error};
use crate::shards::{Boundaries, Labelling, Locator, Query, Shard};
use crate::space::{PowerDiagram, squared};

/// A distance is summed as a whole number of this many parts of its group's radius.
pub(crate) const DISTANCE_PARTS: f64 = (1u64 << 60) as f64;

#[derive(Serialize, Deserialize)]
pub(crate) struct Audit<'a> {
    pub labelling: Cow<'a, Labelling>,
    pub centres: Cow<'a, PowerDiagram>,
    pub loads: Vec<Quantity>,
    pub moved: Quantity,
    /// Rows that lie farther from their centres than this are listed.
    pub max_radius: Option<f64>,
    /// If distances are wanted: the weighing of the weights, and each group's radius.
    pub distances: Option<(Weighing, Vec<f64>)>,
}

/// A row that a rule has something to say about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Remark {
    /// Its code under that rule.
    pub code: u32,
    pub label: u32,
    pub row: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Audited {
    rows: u64,
    /// For each group and load.
    pub loads: Vec<i64>,
    /// For each group, the sum of mass times distance.
    pub distances: Vec<i128>,
    pub moved: i64,
    /// The pairs of a group and a code to stay within.
    pub classes: BTreeSet<(u32, u32)>,
    /// The rows beyond the radius, those away from their pins, and all that have a code to be together or apart.
    pub remarks: [Vec<Remark>; 4],
}

/// Places in [`Audited::remarks`].
const BEYOND: usize = 0;
const UNPINNED: usize = 1;
const TOGETHER: usize = 2;
const APART: usize = 3;

impl Query for Audit<'_> {
    const TAG: u8 = 38;
    type Answer = Audited;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Audited, Error> {
        let (metric, (rows, attributes, labels)) = (shard.metric, shard.labelled(cx, &self.labelling)?);
        let (k, mut point) = (self.centres.k(), vec![0.0; rows.dims]);
        let (loads, distances) = (vec![0; k * self.loads.len()], vec![0; k]);
        let mut found = Audited { rows: rows.len() as u64, loads, distances, ..Audited::default() };
        for (row, &label) in labels.iter().enumerate() {
            let (weight, code) = (rows.weight(row), |code| attributes.code(code, row));
            let mut remark = |list: usize, code: Option<u32>| {
                found.remarks[list].extend(code.map(|code| Remark { code, label, row: row as u64 }))
            };
            remark(UNPINNED, code(Code::Pin).filter(|&pin| pin != label));
            remark(TOGETHER, code(Code::Together));
            if code(Code::Previous).is_some_and(|earlier| earlier != label) {
                found.moved += attributes.mass(&self.moved, row, weight);
            }
            if label == NO_GROUP {
                continue;
            }
            remark(APART, code(Code::Apart));
            if self.max_radius.is_some() || self.distances.is_some() {
                rows.read(row, &mut point);
                let distance = metric.distance(squared(&point, self.centres.centre(label as usize)));
                remark(BEYOND, self.max_radius.filter(|&max| distance > max).and(Some(label)));
                if let Some((weighing, radii)) = &self.distances {
                    let parts = (distance / radii[label as usize] * DISTANCE_PARTS) as i64;
                    found.distances[label as usize] += i128::from(weighing.mass(weight)) * i128::from(parts);
                }
            }
            found.classes.extend(code(Code::Within).map(|class| (label, class)));
            let totals = found.loads[label as usize * self.loads.len()..].iter_mut();
            totals.zip(&self.loads).for_each(|(total, load)| *total += attributes.mass(load, row, weight));
        }
        Ok(found)
    }

    fn merge(all: &mut Audited, next: Audited) {
        for (remarks, more) in all.remarks.iter_mut().zip(next.remarks) {
            remarks.extend(more.into_iter().map(|remark| Remark { row: all.rows + remark.row, ..remark }));
        }
        all.rows += next.rows;
        all.loads.iter_mut().zip(next.loads).for_each(|(total, more)| *total += more);
        all.distances.iter_mut().zip(next.distances).for_each(|(total, more)| *total += more);
        all.moved += next.moved;
        all.classes.extend(next.classes);
    }
}

/// How many rows have a group that is not the one that the boundaries give them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Strays<'a>(pub Cow<'a, Labelling>, pub Cow<'a, Boundaries>);

impl Query for Strays<'_> {
    const TAG: u8 = 39;
    type Answer = u64;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<u64, Error> {
        let (rows, attributes, labels) = shard.labelled(cx, &self.0)?;
        let mut located = vec![0; rows.len()];
        Locator::new(&self.1, rows.len()).label(cx, rows, attributes.codes(Code::Within), &mut located)?;
        Ok(labels
            .iter()
            .zip(located)
            .filter(|&(&label, located)| label != located && label != NO_GROUP)
            .count() as u64)
    }

    fn merge(count: &mut u64, next: u64) {
        *count += next;
    }
}
