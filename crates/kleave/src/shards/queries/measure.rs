//! Distances from rows to their centres.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::assign::Assign;
use crate::numeric::{ExactSum, FixedPoint, Scalar, Weighing, with_values};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Labelling, Query, Rows, Shard};
use crate::space::scan::Goal;
use crate::space::{PowerDiagram, lexicographic, squared};

/// The sizes and reaches of the groups, and their squared error.
#[derive(Serialize, Deserialize)]
pub(crate) struct Measure<'a> {
    labelling: Cow<'a, Labelling>,
    centres: Cow<'a, PowerDiagram>,
    weighing: Weighing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measures {
    pub groups: Vec<Measured>,
    pub sse: ExactSum,
    pub off_boundary: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub rows: u64,
    pub mass: i64,
    /// The squared distance to the farthest row.
    pub reach: f64,
}

impl<'a> Measure<'a> {
    pub fn new(labelling: &'a Labelling, centres: &'a PowerDiagram, fixed_point: &FixedPoint) -> Self {
        Self::weighed(labelling, centres, fixed_point.weighing)
    }

    pub fn weighed(labelling: &'a Labelling, centres: &'a PowerDiagram, weighing: Weighing) -> Self {
        Self { labelling: Cow::Borrowed(labelling), centres: Cow::Borrowed(centres), weighing }
    }

    #[inline(always)]
    fn add<T: Scalar>(
        &self,
        values: &[T],
        dims: usize,
        rows: &Rows,
        labels: &[u32],
        measures: &mut Measures,
    ) {
        let centres = &self.centres.centres[..];
        for (row, (point, &label)) in values.chunks_exact(dims).zip(labels).enumerate() {
            let Some(group) = measures.groups.get_mut(label as usize) else { continue };
            let cost = squared(point, &centres[label as usize * dims..][..dims]);
            group.rows += 1;
            group.mass += rows.mass(&self.weighing, row);
            group.reach = if cost > group.reach { cost } else { group.reach };
            measures.sse.add(rows.weight(row) * cost);
        }
    }
}

impl Query for Measure<'_> {
    const TAG: u8 = 8;
    type Answer = Measures;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Measures, Error> {
        let (labels, off_boundary) = shard.label(cx, &self.labelling)?;
        let groups = vec![Measured::default(); self.centres.k()];
        let (rows, mut measures) = (&shard.rows, Measures { groups, sse: ExactSum::default(), off_boundary });
        with_values!(rows.values(), values => match rows.dims {
            2 => self.add(values, 2, rows, &labels, &mut measures),
            3 => self.add(values, 3, rows, &labels, &mut measures),
            dims => vectorised!(cx.level, self.add(values, dims, rows, &labels, &mut measures)),
        });
        shard.labels = Some((self.labelling.clone().into_owned(), labels, off_boundary));
        Ok(measures)
    }

    fn merge(all: &mut Measures, next: Measures) {
        for (group, more) in all.groups.iter_mut().zip(next.groups) {
            *group = Measured {
                rows: group.rows + more.rows,
                mass: group.mass + more.mass,
                reach: group.reach.max(more.reach),
            };
        }
        all.sse.merge(&next.sse);
        all.off_boundary += next.off_boundary;
    }
}

/// The distinct values that lie farthest from their centres, farthest first.
#[derive(Serialize, Deserialize)]
pub(crate) struct Farthest<'a> {
    pub pass: Assign<'a>,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Outliers {
    count: usize,
    pub rows: Vec<Outlier>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Outlier {
    cost: f64,
    pub point: Vec<f64>,
    pub mass: i64,
    pub group: usize,
}

impl Outliers {
    fn trim(&mut self) {
        self.rows.sort_by(|a, b| {
            b.cost.total_cmp(&a.cost).then(lexicographic(&a.point, &b.point)).then(a.mass.cmp(&b.mass))
        });
        self.rows.dedup_by(|a, b| a.point == b.point);
        self.rows.truncate(self.count);
    }
}

impl Query for Farthest<'_> {
    const TAG: u8 = 9;
    type Answer = Outliers;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Outliers, Error> {
        let Assign { fixed_point, cells } = &self.pass;
        let (rows, pass) = shard.pass(cx, fixed_point, cells, Goal::Best)?;
        let mut outliers = Outliers { count: self.count, rows: Vec::new() };
        let (mut least, mut point) = (f64::MIN_POSITIVE, vec![0.0; rows.dims]);
        for (row, label) in pass.labels_by_row().into_iter().enumerate() {
            rows.read(row, &mut point);
            let (group, mass) = (label as usize, rows.mass(&fixed_point.weighing, row));
            let cost = squared(&point, cells.centre(group));
            if cost >= least && mass > 0 {
                outliers.rows.push(Outlier {
                    cost,
                    point: point.iter().map(|x| x + 0.0).collect(),
                    mass,
                    group,
                });
                if outliers.rows.len() > 2 * self.count + 16 {
                    outliers.trim();
                    least = outliers.rows.get(self.count - 1).map_or(least, |last| last.cost);
                }
            }
        }
        outliers.trim();
        Ok(outliers)
    }

    fn merge(all: &mut Outliers, next: Outliers) {
        all.rows.extend(next.rows);
        all.trim();
    }
}
