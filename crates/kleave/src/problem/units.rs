//! Units: the things that get a group. A unit is one row, or several that stay together, and it may
//! have identical copies that go their own ways.

use serde::{Deserialize, Serialize};

use super::attributes::{Quantity, RowTable};
use super::data::Code;
use crate::space::NONE;

/// One row of a unit. Absent codes are [`NONE`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub weight: f64,
    /// What counts as moved if it leaves its earlier group.
    pub amount: i64,
    pub earlier: u32,
    pub apart: u32,
    /// Its place in the [`RowTable`].
    pub row: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    /// Of one copy, as are the loads.
    pub weight: f64,
    pub copies: i64,
    pub pin: u32,
    /// Its code to stay within.
    pub class: u32,
    /// Where its sites begin and end.
    sites: [u32; 2],
}

/// Some copies of a unit, in one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub unit: u32,
    pub group: u32,
    pub copies: i64,
}

impl Part {
    /// As (unit, group, copies), the form in which divided units come too.
    pub fn share(&self) -> (usize, usize, f64) {
        (self.unit as usize, self.group as usize, self.copies as f64)
    }
}

/// The quantities that units keep of their rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quantities {
    pub loads: Vec<Quantity>,
    pub moved: Quantity,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Units {
    pub dims: usize,
    /// The number of loads.
    pub width: usize,
    pub all: Vec<Unit>,
    sites: Vec<Site>,
    site_positions: Vec<f64>,
    /// Each unit's mean position. It is empty while every unit has one site.
    means: Vec<f64>,
    loads: Vec<i64>,
    /// The most rows that must all be apart.
    pub most_apart: usize,
    /// Positions are row numbers, which have no mean.
    is_numbered: bool,
}

impl Units {
    pub fn new(dims: usize, width: usize) -> Self {
        Self { dims, width, ..Self::default() }
    }

    /// No units yet, of the same kind as these.
    fn emptied(&self) -> Self {
        Self {
            most_apart: self.most_apart,
            is_numbered: self.is_numbered,
            ..Self::new(self.dims, self.width)
        }
    }

    /// One unit for each row, in their order.
    pub fn of_rows(table: &RowTable, quantities: &Quantities) -> Self {
        let mut units = Self::new(table.dims, quantities.loads.len());
        (0..table.len() as u32).for_each(|row| units.push(table, quantities, &[row], 1));
        units
    }

    /// The same units on a [`Ground`](super::Ground): each row's point is its number.
    pub fn numbered(self) -> Self {
        let site_positions: Vec<_> = self.sites.iter().map(|site| f64::from(site.row)).collect();
        let firsts = self.all.iter().map(|unit| site_positions[unit.sites[0] as usize]);
        let means = if self.means.is_empty() { Vec::new() } else { firsts.collect() };
        Self { dims: 1, site_positions, means, is_numbered: true, ..self }
    }

    /// Adds a unit made of some rows.
    pub fn push(&mut self, table: &RowTable, quantities: &Quantities, rows: &[u32], copies: i64) {
        let code = |code, row: &u32| table.attributes.code(code, *row as usize);
        let shared = |of| rows.iter().find_map(|row| code(of, row)).unwrap_or(NONE);
        let total = |quantity| rows.iter().map(|&row| table.mass(quantity, row as usize)).sum::<i64>();
        self.loads.extend(quantities.loads.iter().map(total));
        let site = |row: &u32| {
            let [earlier, apart] = [Code::Previous, Code::Apart].map(|of| code(of, row).unwrap_or(NONE));
            let (weight, amount) =
                (table.weights[*row as usize], table.mass(&quantities.moved, *row as usize));
            (Site { weight, amount, earlier, apart, row: *row }, table.position(*row as usize))
        };
        self.push_sites(rows.iter().map(site), copies, shared(Code::Pin), shared(Code::Within));
    }

    /// Rows that have a weight of 1, a single load of 1 and no codes.
    pub fn plain(dims: usize, site_positions: Vec<f64>) -> Self {
        let rows = 0..(site_positions.len() / dims) as u32;
        let site = |row| Site { weight: 1.0, amount: 1, earlier: NONE, apart: NONE, row };
        let unit = |row| Unit { weight: 1.0, copies: 1, pin: NONE, class: NONE, sites: [row, row + 1] };
        let (sites, all) = (rows.clone().map(site).collect(), rows.clone().map(unit).collect());
        Self { all, sites, site_positions, loads: vec![1; rows.len()], ..Self::new(dims, 1) }
    }

    fn push_sites<'a>(
        &mut self,
        sites: impl Iterator<Item = (Site, &'a [f64])>,
        copies: i64,
        pin: u32,
        class: u32,
    ) {
        let (first, dims) = (self.sites.len(), self.dims);
        for (site, position) in sites {
            self.sites.push(site);
            // Adding zero makes −0 and 0 one value.
            self.site_positions.extend(position.iter().map(|x| x + 0.0));
        }
        let (sites, positions) = (&self.sites[first..], &self.site_positions[first * dims..]);
        let weight: f64 = sites.iter().map(|site| site.weight).sum();
        if sites.len() > 1 && self.means.is_empty() {
            self.means = self.site_positions[..first * dims].to_vec();
        }
        if self.sites.len() > self.all.len() + 1 && self.is_numbered {
            self.means.push(positions[0]);
        } else if self.sites.len() > self.all.len() + 1 {
            let share =
                |site: &Site| if weight > 0.0 { site.weight / weight } else { 1.0 / sites.len() as f64 };
            self.means.extend((0..dims).map(|axis| {
                let offsets = sites.iter().zip(positions.chunks_exact(dims));
                positions[axis]
                    + offsets.map(|(site, at)| share(site) * (at[axis] - positions[axis])).sum::<f64>()
            }));
        }
        self.all.push(Unit { weight, copies, pin, class, sites: [first as u32, self.sites.len() as u32] });
    }

    /// One unit for each part, in which its copies move as one. Groups get the numbers of `renumber`.
    pub fn of_parts(&self, parts: &[Part], renumber: impl Fn(u32) -> u32) -> Self {
        let mut units = self.emptied();
        for &Part { unit, copies, .. } in parts {
            let Unit { pin, class, .. } = self.all[unit as usize];
            units.loads.extend(self.loads(unit as usize).iter().map(|load| load * copies));
            let sites = self.sites(unit as usize).map(|(site, position)| {
                let (weight, amount) = (site.weight * copies as f64, site.amount * copies);
                (Site { weight, amount, earlier: renumber(site.earlier), ..*site }, position)
            });
            units.push_sites(sites, 1, renumber(pin), class);
        }
        units
    }

    /// One unit for each cluster of single units, which must be free to share a group.
    pub fn merged(&self, clusters: &[Vec<u32>]) -> Self {
        let mut units = self.emptied();
        for cluster in clusters {
            let members = || cluster.iter().map(|&unit| unit as usize);
            units.loads.extend(
                (0..self.width).map(|load| members().map(|unit| self.loads(unit)[load]).sum::<i64>()),
            );
            let shared =
                |code: fn(&Unit) -> u32| members().map(|unit| code(&self.all[unit])).min().unwrap_or(NONE);
            let sites = members().flat_map(|unit| self.sites(unit)).map(|(site, position)| (*site, position));
            units.push_sites(sites, 1, shared(|unit| unit.pin), shared(|unit| unit.class));
        }
        units
    }

    /// One unit for each part, with nothing but its position, its class, and its weight in units of `unit`
    /// as the only load.
    pub fn loaded_by_weight(&self, parts: &[Part], unit: f64) -> Self {
        let mut units = Self::new(self.dims, 1);
        for part in parts {
            let Unit { weight, class, .. } = self.all[part.unit as usize];
            units.loads.push((weight / unit).round() as i64);
            let site = Site { weight, amount: 0, earlier: NONE, apart: NONE, row: part.unit };
            units.push_sites(
                [(site, self.position(part.unit as usize))].into_iter(),
                part.copies,
                NONE,
                class,
            );
        }
        units
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The units with their copies.
    pub fn count(&self) -> i64 {
        self.all.iter().map(|unit| unit.copies).sum()
    }

    /// The mean position of each unit, one after another.
    #[inline(always)]
    pub fn positions(&self) -> &[f64] {
        if self.means.is_empty() { &self.site_positions } else { &self.means }
    }

    #[inline(always)]
    pub fn position(&self, unit: usize) -> &[f64] {
        &self.positions()[unit * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub fn loads(&self, unit: usize) -> &[i64] {
        &self.loads[unit * self.width..][..self.width]
    }

    /// The total of one load.
    pub fn total(&self, load: usize) -> i64 {
        (0..self.len()).map(|unit| self.loads(unit)[load] * self.all[unit].copies).sum()
    }

    /// A unit's rows with their positions.
    #[inline(always)]
    pub fn sites(&self, unit: usize) -> impl ExactSizeIterator<Item = (&Site, &[f64])> + Clone {
        let [first, end] = self.all[unit].sites.map(|site| site as usize);
        let positions = self.site_positions[first * self.dims..end * self.dims].chunks_exact(self.dims);
        self.sites[first..end].iter().zip(positions)
    }

    /// The codes under which a unit's rows must be apart from others.
    #[inline(always)]
    pub fn apart(&self, unit: usize) -> impl Iterator<Item = u32> + Clone {
        let [first, end] = if self.most_apart > 1 { self.all[unit].sites } else { [0; 2] };
        self.sites[first as usize..end as usize].iter().map(|site| site.apart).filter(|&code| code != NONE)
    }

    /// What counts as moved if one copy of a unit has this label.
    #[inline(always)]
    pub fn moved(&self, unit: usize, label: u32) -> i64 {
        let movers = self.sites(unit).filter(|(site, _)| site.earlier != NONE && site.earlier != label);
        movers.map(|(site, _)| site.amount).sum()
    }

    /// The earlier group of a unit's heaviest row that has one.
    pub fn earlier(&self, unit: usize) -> Option<u32> {
        let known = self.sites(unit).map(|(site, _)| site).filter(|site| site.earlier != NONE);
        known.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|site| site.earlier)
    }
}

/// Puts parts in order, and joins those of one unit in one group.
pub(crate) fn tidy(mut parts: Vec<Part>) -> Vec<Part> {
    parts.retain(|part| part.copies > 0);
    parts.sort();
    parts.dedup_by(|next, kept| {
        let is_same = (next.unit, next.group) == (kept.unit, kept.group);
        kept.copies += if is_same { next.copies } else { 0 };
        is_same
    });
    parts
}
