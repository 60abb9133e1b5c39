//! Rows heavier than an equal share, which get groups of their own while the rest are fitted.

use crate::fit::CentreRule;
use crate::numeric::{FixedPoint, LIMB_BITS};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::{Heaviest, Statistics};
use crate::space::PowerDiagram;

#[derive(Default)]
pub(crate) struct Aside {
    /// Their masses and values, heaviest first.
    pub rows: Vec<(i64, Vec<f64>)>,
}

impl Aside {
    /// Sets rows aside one at a time, and returns what is true of the others.
    pub fn find(
        cx: Context,
        shards: &mut Shards,
        stats: &Statistics,
        k: usize,
    ) -> Result<(Self, Statistics), Error> {
        let mut rest = stats.clone();
        let is_heavy =
            |mass: i64, total: i64, groups: usize| i128::from(mass) * groups as i128 > i128::from(total);
        if !is_heavy(stats.masses.heaviest, stats.masses.total, k) {
            return Ok((Self::default(), rest));
        }
        let (_, mut rows) = shards.ask(cx, &Heaviest { weighing: stats.masses.weighing, count: k })?;
        let mut count = 0;
        // The last group takes all that is left, so this stops short of k.
        while is_heavy(rows[count].0, rest.masses.total, k - count) {
            rest.masses.total -= rows[count].0;
            count += 1;
        }
        rest.masses.rows -= count as u64;
        rest.masses.heaviest = rows[count].0;
        rest.masses.weighing.cutoff = rows[count].0;
        rest.fixed_point.weighing = rest.masses.weighing;
        rows.truncate(count);
        Ok((Self { rows }, rest))
    }

    pub fn values(&self) -> Vec<f64> {
        self.rows.iter().flat_map(|(_, row)| row).copied().collect()
    }

    /// Adds a cell for each row, at `centres` or else around the row. Its price is so high that no
    /// other row, now or later, joins a group that is too heavy already.
    pub fn extend(
        &self,
        cells: &mut PowerDiagram,
        fixed_point: &FixedPoint,
        rule: CentreRule,
        centres: Option<&[f64]>,
    ) {
        let mut own = self.values();
        own.chunks_exact_mut(cells.dims).for_each(|centre| rule.normalise(centre));
        let extents = fixed_point.scales.iter().map(|scale| libm::scalbn(1.0, LIMB_BITS) / scale);
        let extent = cells.centres.iter().fold(extents.fold(1.0, f64::max), |most, x| most.max(x.abs()));
        let dearest = cells.prices.iter().copied().fold(0.0, f64::max);
        cells.centres.extend(centres.unwrap_or(&own));
        let price = 2.0 * dearest + 8.0 * cells.dims as f64 * extent * extent;
        cells.prices.extend(self.rows.iter().map(|_| price));
    }
}

/// Where each group of a fit comes from: `claimed` are those of the rows set aside, which follow
/// all the others. Also returns the groups that are not claimed.
pub(crate) fn interleave(k: usize, claimed: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let mut order = vec![usize::MAX; k];
    claimed.iter().zip(k - claimed.len()..).for_each(|(&group, source)| order[group] = source);
    let open: Vec<_> = (0..k).filter(|&group| order[group] == usize::MAX).collect();
    open.iter().enumerate().for_each(|(source, &group)| order[group] = source);
    (order, open)
}
