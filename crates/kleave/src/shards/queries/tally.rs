//! What the rules need to know about all rows, and whether the shards belong together.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::survey::Amounts;
use crate::numeric::ExactSum;
use crate::problem::{Code, Source, Totals};
use crate::runtime::{Context, Error};
use crate::shards::{Query, Shard, Shards};
use crate::space::Metric;

#[derive(Serialize, Deserialize)]
pub(crate) struct Tally(Metric);

#[derive(Serialize, Deserialize)]
pub(crate) struct Tallies {
    /// The numbers of the shards, and why they do not make one table if they do not.
    shards: Range<usize>,
    fault: Option<String>,
    rows: u64,
    dims: usize,
    weights: Amounts,
    is_weighted: bool,
    /// Each load's name, its amounts, and its total among the rows that have an earlier group.
    loads: Vec<(String, Amounts, ExactSum)>,
    earlier_rows: u64,
    highest: [Option<u32>; Code::ALL.len()],
    classes: BTreeSet<u32>,
}

impl Query for Tally {
    const TAG: u8 = 33;
    type Answer = Tallies;

    fn answer(&self, shard: &mut Shard, _: Context) -> Result<Tallies, Error> {
        let (attributes, previous) = (&shard.attributes, shard.attributes.codes(Code::Previous));
        let loads = attributes.loads.iter().map(|(name, values)| {
            let earlier = values.iter().zip(previous).filter_map(|(&value, group)| group.and(Some(value)));
            (name.clone(), Amounts::of(values), earlier.collect())
        });
        let mut classes = BTreeSet::new();
        classes.extend(attributes.codes(Code::Within).iter().flatten());
        Ok(Tallies {
            shards: shard.index..shard.index + 1,
            fault: (shard.metric != self.0)
                .then(|| format!("worker {} was made with another metric", shard.index)),
            rows: shard.rows.len() as u64,
            dims: shard.rows.dims,
            weights: Amounts::of_weights(&shard.rows),
            is_weighted: shard.rows.weights().is_some(),
            loads: loads.collect(),
            earlier_rows: previous.iter().flatten().count() as u64,
            highest: Code::ALL.map(|code| attributes.codes(code).iter().copied().max().flatten()),
            classes,
        })
    }

    fn merge(all: &mut Tallies, next: Tallies) {
        let (last, first) = (all.shards.end - 1, next.shards.start);
        let is_alike = all.loads.iter().map(|load| &load.0).eq(next.loads.iter().map(|load| &load.0));
        all.fault = (all.fault.take().or(next.fault))
            .or((first != last + 1)
                .then(|| format!("worker {first} follows worker {last}: number them 0, 1, 2…")))
            .or((!is_alike).then(|| format!("workers {last} and {first} have different loads")));
        all.shards.end = next.shards.end;
        for (load, more) in all.loads.iter_mut().zip(next.loads) {
            load.1.merge(&more.1);
            load.2.merge(&more.2);
        }
        all.rows += next.rows;
        all.weights.merge(&next.weights);
        all.is_weighted |= next.is_weighted;
        all.earlier_rows += next.earlier_rows;
        all.highest.iter_mut().zip(next.highest).for_each(|(highest, more)| *highest = more.max(*highest));
        all.classes.extend(next.classes);
    }
}

impl Totals {
    /// The first query of a fit, so that nothing is computed on shards that disagree.
    pub(crate) fn gather(cx: Context, shards: &mut Shards, metric: Metric) -> Result<Self, Error> {
        let found = shards.ask(cx, &Tally(metric))?;
        if let Some(fault) = found.fault.or((found.shards.start != 0).then(|| "there is no worker 0".into()))
        {
            return Err(Error::Transport(fault));
        }
        let (mut loads, mut earlier) = (Vec::new(), Vec::new());
        for (index, (name, amounts, of_earlier)) in found.loads.into_iter().enumerate() {
            let masses =
                amounts.weigh(cx, shards, Source::Load(index)).map_err(|error| error.in_load(&name))?;
            loads.push((name, masses));
            earlier.push(of_earlier.value());
        }
        let Tallies { rows, dims, is_weighted, highest, .. } = found;
        let weight = found.weights.weigh(cx, shards, Source::Weight)?;
        let (earlier, classes) = ((found.earlier_rows, earlier), found.classes.len());
        Ok(Self { rows, dims, weight, is_weighted, loads, earlier, highest, classes })
    }
}
