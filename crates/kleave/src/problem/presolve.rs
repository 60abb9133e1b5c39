//! Turns rows into units, in an order that depends on their values alone, and back.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::attributes::RowTable;
use super::data::{Code, NO_GROUP};
use super::units::{Part, Quantities, Units};
use crate::runtime::{Clash, Error};
use crate::space::lexicographic;

/// The rows behind each unit.
#[derive(Clone, Default)]
pub(crate) struct Membership {
    /// Places in the table, unit after unit.
    rows: Vec<u32>,
    starts: Vec<u32>,
    /// The table's [`RowTable::numbers`], for messages.
    numbers: Vec<u64>,
}

/// Makes one unit of rows that stay together, and also of identical rows that are not to be `kept_single`.
pub(crate) fn presolve(
    table: RowTable,
    quantities: &Quantities,
    kept_single: impl Fn(&RowTable, usize) -> bool,
) -> Result<(Units, Membership), Error> {
    let code = |code, row: u32| table.attributes.code(code, row as usize);
    let order = curve_order(&table);
    let (mut fellows, mut rivals) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for &row in &order {
        code(Code::Together, row).into_iter().for_each(|set| fellows.entry(set).or_default().push(row));
        code(Code::Apart, row).into_iter().for_each(|set| *rivals.entry(set).or_insert(0) += 1);
    }
    let mut units = Units::new(table.dims, quantities.loads.len());
    units.most_apart = rivals.into_values().max().unwrap_or(0);
    let mut members = Membership { rows: Vec::with_capacity(order.len()), ..Membership::default() };
    let is_free = |row: u32| code(Code::Together, row).is_none() && code(Code::Apart, row).is_none();
    let are_copies =
        |&a: &u32, &b: &u32| compare(&table, a, b).is_eq() && is_free(a) && !kept_single(&table, a as usize);
    for copies in order.chunk_by(are_copies) {
        let together = code(Code::Together, copies[0]).map(|set| &fellows[&set][..]);
        match together {
            Some(rows) if rows[0] != copies[0] => continue,
            Some(rows) => {
                check_together(&table, rows)?;
                units.push(&table, quantities, rows, 1);
            }
            None => {
                let count = copies.iter().map(|&row| table.copies(row as usize)).sum();
                units.push(&table, quantities, &copies[..1], count);
            }
        }
        members.starts.push(members.rows.len() as u32);
        members.rows.extend(together.unwrap_or(copies));
    }
    members.starts.push(members.rows.len() as u32);
    Ok((units, Membership { numbers: table.numbers, ..members }))
}

impl Membership {
    /// A unit's places in the table.
    pub fn rows(&self, unit: usize) -> &[u32] {
        &self.rows[self.starts[unit] as usize..self.starts[unit + 1] as usize]
    }

    /// The number among all rows of the one at this place in the table.
    pub fn number(&self, row: u32) -> usize {
        self.numbers[row as usize] as usize
    }

    /// The label of each row of the table. `parts` are in order, and group `k` holds those left out.
    pub fn labels(&self, units: &Units, parts: &[Part], k: usize) -> Vec<u32> {
        let mut labels = vec![NO_GROUP; self.rows.len()];
        for parts in parts.chunk_by(|a, b| a.unit == b.unit) {
            let unit = parts[0].unit as usize;
            let mut rows = self.rows(unit).iter();
            for part in parts.iter().take_while(|part| (part.group as usize) < k) {
                let taken = rows.by_ref().take(part.copies as usize * units.sites(unit).len());
                taken.for_each(|&row| labels[row as usize] = part.group);
            }
        }
        labels
    }
}

fn check_together(table: &RowTable, rows: &[u32]) -> Result<(), Error> {
    let causes = [(Code::Pin, Clash::TogetherPins), (Code::Within, Clash::TogetherWithin)];
    for (code, cause) in causes.into_iter().chain([(Code::Apart, Clash::TogetherApart)]) {
        let coded = rows.iter().filter_map(|&row| Some((table.attributes.code(code, row as usize)?, row)));
        let mut coded: Vec<_> = coded.collect();
        coded.sort_unstable();
        if let Some(pair) = coded.windows(2).find(|pair| (pair[0].0 == pair[1].0) == (code == Code::Apart)) {
            return Err(Error::clash(
                cause,
                pair.iter().map(|&(_, row)| table.numbers[row as usize] as usize),
            ));
        }
    }
    Ok(())
}

/// The codes of `together` and `apart` are mere names, so they have no say.
fn compare(table: &RowTable, a: u32, b: u32) -> Ordering {
    let (a, b, attributes) = (a as usize, b as usize, &table.attributes);
    lexicographic(table.position(a), table.position(b)).then_with(|| {
        let amounts = |row: usize| {
            [table.weights[row]].into_iter().chain(attributes.loads.iter().map(move |load| load.1[row]))
        };
        let codes = |row| {
            let [previous, pin, within, together, apart] = Code::ALL.map(|code| attributes.code(code, row));
            (previous, pin, within, together.is_some(), apart.is_some())
        };
        amounts(a).partial_cmp(amounts(b)).unwrap_or(Ordering::Equal).then(codes(a).cmp(&codes(b)))
    })
}

/// The rows along a Z-order curve through their first dimensions, which keeps neighbours close in
/// memory. Only rows that agree in everything are left in the caller's order.
fn curve_order(table: &RowTable) -> Vec<u32> {
    const BITS: usize = 10;
    let axes = table.dims.min(3);
    let spaced: Vec<u64> = (0..1 << BITS)
        .map(|cell: u64| (0..BITS).map(|bit| (cell >> bit & 1) << (bit * axes)).sum())
        .collect();
    let mut keys: Vec<u64> = (0..table.len() as u64).collect();
    for axis in 0..axes {
        let column = table.positions.chunks_exact(table.dims).map(|point| point[axis]);
        let (low, high) =
            column.clone().fold((f64::MAX, f64::MIN), |(low, high), x| (x.min(low), x.max(high)));
        let cells_a_unit = (spaced.len() - 1) as f64 / (high - low).max(1e-300);
        let cells = column.map(|x| spaced[((x - low) * cells_a_unit) as usize]);
        keys.iter_mut().zip(cells).for_each(|(key, cell)| *key |= cell << (32 + axis));
    }
    keys.sort_unstable();
    for cell in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|cell| cell.len() > 1) {
        cell.sort_by(|&a, &b| compare(table, a as u32, b as u32));
    }
    keys.into_iter().map(|key| key as u32).collect()
}

/// How many of some masses, heaviest first, each exceed an equal share of what the others leave. Those
/// get groups of their own. The last of the `k` groups takes all that is left, so they are fewer than k.
pub(crate) fn count_oversized(masses: impl IntoIterator<Item = i64>, mut total: i64, k: usize) -> usize {
    let is_oversized = |&(mass, groups): &(i64, usize)| {
        let is_over = i128::from(mass) * groups as i128 > i128::from(total);
        total -= mass;
        is_over
    };
    masses.into_iter().zip((2..=k).rev()).take_while(is_oversized).count()
}
