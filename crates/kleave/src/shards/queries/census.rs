//! Counts the copies of some rows in each shard, so that copies can be dealt out among groups.

use crate::runtime::{Context, Error};
use crate::shards::{Census, Exceptions, Query, Shard, Shards};

impl Query for Census {
    const TAG: u8 = 7;
    type Answer = Vec<Vec<i64>>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let mut counts = vec![0; self.points.len()];
        self.visit(cx, &shard.rows, |_, point| counts[point] += 1);
        Ok(vec![counts])
    }

    fn merge(counts: &mut Self::Answer, next: Self::Answer) {
        counts.extend(next);
    }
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
}
