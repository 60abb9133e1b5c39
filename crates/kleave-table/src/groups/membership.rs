//! A column that names each row's group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use kleave_io::{Table, folded, listed};

use crate::codes::Codes;
use crate::error::{Result, bail};
use crate::features::Features;

/// The group of each row that is placed. Names that differ only in case or spacing are one group.
pub struct Membership {
    column: usize,
    codes: Codes,
    /// The group that each value stands for.
    groups: Vec<String>,
}

impl Membership {
    /// A group is spelt as among the `known` names, or else as most rows spell it.
    pub fn read(table: &Table, column: usize, known: &[String], features: &mut Features) -> Result<Self> {
        let codes = Codes::read(table, column, features.placed.table_rows())?;
        let mut by_count: Vec<_> = codes.values.iter().zip(codes.counts()).collect();
        by_count.sort_by_key(|&(_, rows)| Reverse(rows));
        let mut spellings = HashMap::new();
        for name in known.iter().chain(by_count.into_iter().map(|(name, _)| name)) {
            spellings.entry(folded(name)).or_insert(name);
        }
        let known: HashSet<_> = known.iter().collect();
        let groups = codes
            .values
            .iter()
            .map(|name| if known.contains(name) { name } else { spellings[&folded(name)] });
        let groups: Vec<String> = groups.cloned().collect();

        let respelt = codes.values.iter().zip(&groups).filter(|(name, group)| name != group);
        let respelt = listed(respelt.map(|(name, group)| format!("{name} as {group}")));
        if !respelt.is_empty() {
            let header = &table.names()[column];
            features
                .preparation
                .notes
                .push(format!("names in column {header} are read in one spelling: {respelt}"));
        }
        Ok(Self { column, codes, groups })
    }

    /// The groups, from the one with most rows down.
    pub fn names(&self) -> Vec<String> {
        let mut counts = BTreeMap::new();
        for (group, rows) in self.groups.iter().zip(self.codes.counts()) {
            *counts.entry(group).or_insert(0) += rows;
        }
        let mut groups: Vec<_> = counts.into_iter().collect();
        groups.sort_by_key(|&(_, rows)| Reverse(rows));
        groups.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// Each row's group among `names`. Any other is an error, in which `list` says where those come from.
    pub fn among(
        &self,
        names: &[String],
        list: &str,
        table: &Table,
        features: &Features,
    ) -> Result<Vec<Option<u32>>> {
        let groups = self.numbered(names).0;
        if let Some(row) =
            groups.iter().position(|group| group.is_some_and(|group| group as usize >= names.len()))
        {
            let problem = format_args!("is not one of the groups of {list}: {}", listed(names));
            bail!(table.cell_error(features.table_row(row), self.column, problem));
        }
        Ok(groups)
    }

    /// The file and the column, for a message.
    pub fn place(&self, table: &Table) -> String {
        format!("{}: column {}", table.file(), table.names()[self.column])
    }

    /// Each row's group among `kept`, followed by those that are not kept, and the names of those.
    pub fn numbered(&self, kept: &[String]) -> (Vec<Option<u32>>, Vec<String>) {
        let mut numbers: HashMap<_, _> = kept.iter().cloned().zip(0..).collect();
        let others: Vec<_> = self.names().into_iter().filter(|name| !numbers.contains_key(name)).collect();
        numbers.extend(others.iter().cloned().zip(kept.len() as u32..));
        let of_value: Vec<u32> = self.groups.iter().map(|group| numbers[group]).collect();
        (self.codes.rows.iter().map(|code| Some(of_value[(*code)? as usize])).collect(), others)
    }
}
