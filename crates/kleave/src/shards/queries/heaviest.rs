//! The rows that weigh most.

use serde::{Deserialize, Serialize};

use crate::numeric::Weighing;
use crate::runtime::{Context, Error};
use crate::shards::{Query, Shard};
use crate::space::lexicographic;

/// The masses and values of the `count` heaviest rows, heaviest first. Which of several rows that
/// tie for the last place are named depends on the shards.
#[derive(Serialize, Deserialize)]
pub(crate) struct Heaviest {
    pub weighing: Weighing,
    pub count: usize,
}

impl Query for Heaviest {
    const TAG: u8 = 32;
    type Answer = (usize, Vec<(i64, Vec<f64>)>);

    fn answer(&self, shard: &mut Shard, _: Context) -> Result<Self::Answer, Error> {
        let rows = &shard.rows;
        let mut masses: Vec<_> = (0..rows.len()).map(|row| (rows.mass(&self.weighing, row), row)).collect();
        if masses.len() > self.count {
            masses.select_nth_unstable_by(self.count, |a, b| b.0.cmp(&a.0));
            masses.truncate(self.count);
        }
        let read = |(mass, row)| {
            let mut point = vec![0.0; rows.dims];
            rows.read(row, &mut point);
            (mass, point.iter().map(|x| x + 0.0).collect())
        };
        let mut answer = (self.count, Vec::new());
        Self::merge(&mut answer, (self.count, masses.into_iter().map(read).collect()));
        Ok(answer)
    }

    fn merge((count, rows): &mut Self::Answer, next: Self::Answer) {
        rows.extend(next.1);
        rows.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| lexicographic(&a.1, &b.1)));
        rows.truncate(*count);
    }
}
