//! The queries that bring rows to the driver to be placed whole. See [`Selection`].

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::numeric::{ClusterSums, FixedPoint};
use crate::problem::{Code, RowTable};
use crate::runtime::{Context, Error};
use crate::shards::{LEADS, Pricing, Query, Selection, Shard, table_of};
use crate::space::scan::owners;
use crate::space::{PowerDiagram, squared};

/// For each home, the rows and their mass of the first load in each class of lead, and the heaviest.
#[derive(Serialize, Deserialize)]
pub(crate) struct Leads<'a>(pub Cow<'a, Pricing>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LeadCounts {
    pub rows: Vec<i64>,
    pub masses: Vec<i64>,
    pub heaviest: i64,
}

impl Query for Leads<'_> {
    const TAG: u8 = 34;
    type Answer = Vec<LeadCounts>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let (rows, attributes, homes) = shard.homes(cx, &self.0)?;
        let none = LeadCounts { rows: vec![0; LEADS], masses: vec![0; LEADS], heaviest: 0 };
        let (mut counts, load) = (vec![none; self.0.costs.groups()], self.0.quantities.loads.first());
        for (row, (&group, &lead)) in homes.groups.iter().zip(&homes.leads).enumerate() {
            let mass = load.map_or(1, |load| attributes.mass(load, row, rows.weight(row)));
            let counts = &mut counts[group as usize];
            counts.rows[usize::from(lead)] += 1;
            counts.masses[usize::from(lead)] += mass;
            counts.heaviest = counts.heaviest.max(mass);
        }
        Ok(counts)
    }

    fn merge(all: &mut Self::Answer, next: Self::Answer) {
        for (counts, more) in all.iter_mut().zip(next) {
            counts.rows.iter_mut().zip(more.rows).for_each(|(sum, more)| *sum += more);
            counts.masses.iter_mut().zip(more.masses).for_each(|(sum, more)| *sum += more);
            counts.heaviest = counts.heaviest.max(more.heaviest);
        }
    }
}

/// The selected rows, and the sums of those that they do not stand for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Gather<'a> {
    pub selection: Cow<'a, Selection>,
    pub fixed_point: Cow<'a, FixedPoint>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Gathered {
    pub table: RowTable,
    /// For each shard, its rows and how many of them are in the table.
    pub counts: Vec<[u64; 2]>,
    /// By home, the sums of the rows outside the active set.
    pub sums: ClusterSums,
    /// By home, the total of each load and then the number of rows. They are those of all rows less what
    /// the table stands for, so that a sample errs only in what it moves.
    pub loads: Vec<i64>,
    /// What counts as moved among the same rows, since their homes are not their earlier groups.
    pub moved: i64,
}

impl Query for Gather<'_> {
    const TAG: u8 = 35;
    type Answer = Gathered;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Gathered, Error> {
        let (chosen, doublings) = shard.select(cx, &self.selection)?;
        let table = RowTable { doublings, ..table_of(&shard.rows, &shard.attributes, &chosen) };
        let counts = vec![[shard.rows.len(), chosen.len()].map(|count| count as u64)];
        let Some((pricing, _)) = &self.selection.near else {
            return Ok(Gathered {
                table,
                counts,
                sums: ClusterSums::new(&self.fixed_point, 0),
                loads: Vec::new(),
                moved: 0,
            });
        };
        let (rows, attributes, homes) = shard.homes(cx, pricing)?;
        let (k, quantities) = (pricing.costs.groups(), &pricing.quantities.loads);
        let mut moved = 0;
        let (mut sums, mut loads) =
            (ClusterSums::new(&self.fixed_point, k), vec![0; k * (quantities.len() + 1)]);
        let (mut point, mut taken) = (vec![0.0; rows.dims], chosen.iter().enumerate().peekable());
        for (row, &home) in homes.groups.iter().enumerate() {
            let taken = taken.next_if(|(_, chosen)| **chosen as usize == row);
            let (times, weight) = (1 - taken.map_or(0, |(place, _)| table.copies(place)), rows.weight(row));
            if taken.is_none() && !self.selection.is_near(homes, row) {
                rows.read(row, &mut point);
                sums.add(&self.fixed_point, home as usize, &point, self.fixed_point.weighing.mass(weight));
            }
            let masses = quantities.iter().map(|load| attributes.mass(load, row, weight)).chain([1]);
            let totals = loads[home as usize * (quantities.len() + 1)..].iter_mut();
            totals.zip(masses).for_each(|(total, mass)| *total += times * mass);
            if attributes
                .code(Code::Previous, row)
                .is_some_and(|earlier| earlier != pricing.costs.label(home as usize))
            {
                moved += times * attributes.mass(&pricing.quantities.moved, row, weight);
            }
        }
        Ok(Gathered { table, counts, sums, loads, moved })
    }

    fn merge(all: &mut Gathered, next: Gathered) {
        all.table.append(next.table, all.counts.iter().map(|count| count[0]).sum());
        all.counts.extend(next.counts);
        all.moved += next.moved;
        all.sums.merge(&next.sums);
        all.loads.iter_mut().zip(next.loads).for_each(|(total, more)| *total += more);
    }
}

/// How many of the rows that were not selected have another home under a new pricing.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unsettled<'a>(pub Cow<'a, Selection>, pub Cow<'a, Pricing>);

impl Query for Unsettled<'_> {
    const TAG: u8 = 36;
    type Answer = u64;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<u64, Error> {
        let Some((pricing, _)) = &self.0.near else { return Ok(0) };
        let (chosen, _) = shard.select(cx, &self.0)?;
        let mut old = shard.homes(cx, pricing)?.2.groups.clone();
        let new = &shard.homes(cx, &self.1)?.2.groups;
        chosen.into_iter().for_each(|row| old[row as usize] = new[row as usize]);
        Ok(old.iter().zip(new).filter(|(old, new)| old != new).count() as u64)
    }

    fn merge(count: &mut u64, next: u64) {
        *count += next;
    }
}

/// For each of some centres, the least squared distance above 0 to a row that has no nearer one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Clearance(pub PowerDiagram);

impl Query for Clearance {
    const TAG: u8 = 37;
    type Answer = Vec<f64>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<f64>, Error> {
        let (rows, mut least) = (&shard.rows, vec![f64::INFINITY; self.0.k()]);
        for first in (0..rows.len()).step_by(1 << 14) {
            let mut points = vec![0.0; (rows.len() - first).min(1 << 14) * rows.dims];
            points.chunks_exact_mut(rows.dims).zip(first..).for_each(|(point, row)| rows.read(row, point));
            for (point, owner) in points.chunks_exact(rows.dims).zip(owners(cx, &points, &self.0)?) {
                let (distance, least) =
                    (squared(point, self.0.centre(owner as usize)), &mut least[owner as usize]);
                *least = if distance > 0.0 { distance.min(*least) } else { *least };
            }
        }
        Ok(least)
    }

    fn merge(least: &mut Vec<f64>, next: Vec<f64>) {
        least.iter_mut().zip(next).for_each(|(least, more)| *least = more.min(*least));
    }
}
