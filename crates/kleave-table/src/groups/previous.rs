//! The column of earlier groups.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use kleave_io::Table;

use crate::error::Result;
use crate::features::Features;

/// The earlier group of each row that is placed. A new row has an empty name.
pub struct Previous(Vec<String>);

impl Previous {
    pub fn read(table: &Table, column: usize, features: &Features) -> Result<Self> {
        let mut names = group_names(table, column)?;
        let rows = 0..features.rows();
        Ok(Self(rows.map(|row| std::mem::take(&mut names[features.table_row(row)])).collect()))
    }

    /// The groups, from the one with most rows down.
    pub fn names(&self) -> Vec<String> {
        let mut counts = BTreeMap::new();
        self.0
            .iter()
            .filter(|name| !name.is_empty())
            .for_each(|name| *counts.entry(name).or_insert(0usize) += 1);
        let mut groups: Vec<_> = counts.into_iter().collect();
        groups.sort_by_key(|&(_, rows)| Reverse(rows));
        groups.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// Each row's group among `kept`, followed by those that are not kept, and the names of those.
    pub fn numbered(&self, kept: &[String]) -> (Vec<Option<u32>>, Vec<String>) {
        let mut numbers: HashMap<_, _> = kept.iter().cloned().zip(0..).collect();
        let dissolved: Vec<_> = self.names().into_iter().filter(|name| !numbers.contains_key(name)).collect();
        numbers.extend(dissolved.iter().cloned().zip(kept.len() as u32..));
        (self.0.iter().map(|name| numbers.get(name).copied()).collect(), dissolved)
    }
}

/// A column's cells as names of groups. Where all are numbers, 3.0 is the group 3 and NA is none,
/// since that is how data frames write whole numbers with gaps. Among words, NA may be a name.
pub fn group_names(table: &Table, column: usize) -> Result<Vec<String>> {
    let mut names = table.texts(column)?;
    let Ok(numbers) = table.numbers(&[column]).remove(0).into_values() else { return Ok(names) };
    for (name, number) in names.iter_mut().zip(numbers) {
        if number.is_nan() {
            name.clear();
        } else if name.ends_with(".0") || name.ends_with(",0") {
            name.truncate(name.len() - 2);
        }
    }
    Ok(names)
}
