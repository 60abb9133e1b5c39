//! Which rows come to the driver to be placed whole: an active set near the boundaries, or a sample.
//! The others stay in the group that the prices give them, which is their home.

use serde::{Deserialize, Serialize};

use super::rows::Rows;
use crate::numeric::{half_octaves, hash_row, lot};
use crate::problem::{Attributes, Centres, Code, Costs, Listing, Quantities, Quantity, RowTable, Units};
use crate::runtime::{Context, Error};

/// The classes of a row's lead over its next best group: two to each doubling.
pub(crate) const LEADS: usize = 64;
/// The class of a lead as large as [`Pricing::typical`].
const TYPICAL_LEAD: i64 = 44;
/// The rows that are priced at a time.
const BATCH: usize = 1 << 15;

/// All that decides a row's home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pricing {
    pub quantities: Quantities,
    pub costs: Costs,
    pub centres: Centres,
    pub prices: Vec<f64>,
    /// A usual cost for each unit of weight.
    pub typical: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Selection {
    /// The homes, and for each group how many classes of lead are taken. Without it all are.
    pub near: Option<(Pricing, Vec<u8>)>,
    /// One row in two to this power is taken, by a hash of its position.
    pub thinning: u8,
    /// The loads, with the mean mass of each. A row of several times that is taken as much more often.
    pub means: Vec<(Quantity, i64)>,
    /// A row with more of the first load than this is always taken.
    pub cutoff: i64,
}

/// Each row's home and class of lead.
pub(crate) struct Homes {
    pub pricing: Pricing,
    pub groups: Vec<u32>,
    pub leads: Vec<u8>,
}

/// Copies of some of a shard's rows, numbered as in the shard.
pub(crate) fn table_of(rows: &Rows, attributes: &Attributes, chosen: &[u32]) -> RowTable {
    let mut positions = vec![0.0; chosen.len() * rows.dims];
    positions
        .chunks_exact_mut(rows.dims)
        .zip(chosen)
        .for_each(|(point, &row)| rows.read(row as usize, point));
    RowTable {
        dims: rows.dims,
        positions,
        weights: chosen.iter().map(|&row| rows.weight(row as usize)).collect(),
        attributes: attributes.select(chosen),
        doublings: Vec::new(),
        numbers: chosen.iter().map(|&row| row.into()).collect(),
    }
}

impl Homes {
    pub fn find(cx: Context, rows: &Rows, attributes: &Attributes, pricing: &Pricing) -> Result<Self, Error> {
        let Pricing { quantities, costs, centres, prices, typical } = pricing;
        let (mut groups, mut leads) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for first in (0..rows.len()).step_by(BATCH) {
            let batch = Vec::from_iter(first as u32..rows.len().min(first + BATCH) as u32);
            let units = Units::of_rows(&table_of(rows, attributes, &batch), quantities);
            let listing = Listing { centres, prices, width: 2, shunned: &[] };
            let candidates = costs.list(cx.alone(), &units, listing, &|_, _| {})?;
            for unit in 0..units.len() {
                let (listed, loads) = (candidates.of(unit), units.loads(unit));
                let lead = listed
                    .get(1)
                    .map_or(f64::MAX, |next| next.priced(loads, prices) - listed[0].priced(loads, prices));
                // A change of prices sways a row in proportion to its loads.
                let sizes =
                    loads.iter().zip(&costs.loads_per_weight).map(|(&load, usual)| load as f64 / usual);
                let size = sizes.fold(units.all[unit].weight.max(costs.least_weight), f64::max);
                groups.push(listed[0].group);
                let class = half_octaves(lead / size) - half_octaves(*typical) + TYPICAL_LEAD;
                leads.push(class.clamp(0, LEADS as i64 - 1) as u8);
            }
        }
        Ok(Self { pricing: pricing.clone(), groups, leads })
    }
}

impl Selection {
    /// Whether a row is in the active set, be it thinned out or not.
    pub fn is_near(&self, homes: &Homes, row: usize) -> bool {
        self.near.as_ref().is_none_or(|(_, ends)| homes.leads[row] < ends[homes.groups[row] as usize])
    }

    /// The rows that are taken, each with the power of two that it stands for.
    pub fn choose(&self, rows: &Rows, attributes: &Attributes, homes: Option<&Homes>) -> (Vec<u32>, Vec<u8>) {
        let (mut point, mut taken) = (vec![0.0; rows.dims], (Vec::new(), Vec::new()));
        for row in 0..rows.len() {
            let mut masses =
                self.means.iter().map(|(load, mean)| (attributes.mass(load, row, rows.weight(row)), mean));
            // Rules between rows need all of those rows.
            let is_tied =
                [Code::Together, Code::Apart].iter().any(|&code| attributes.code(code, row).is_some());
            // A group's few pinned rows may be all that says where it belongs.
            let is_anchor = homes.is_none() && attributes.code(Code::Pin, row).is_some();
            let is_needed =
                is_tied || is_anchor || masses.clone().next().is_some_and(|(mass, _)| mass > self.cutoff);
            if !is_needed && homes.is_some_and(|homes| !self.is_near(homes, row)) {
                continue;
            }
            let mut doublings = if is_needed { 0 } else { self.thinning };
            if doublings > 0 {
                let heft = masses.by_ref().map(|(mass, mean)| (mass / mean).max(1).ilog2() as u8).max();
                doublings = doublings.saturating_sub(heft.unwrap_or(0));
                rows.read(row, &mut point);
                if lot(hash_row(&point), 2).leading_zeros() < doublings.into() {
                    continue;
                }
            }
            taken.0.push(row as u32);
            taken.1.push(doublings);
        }
        taken
    }
}
