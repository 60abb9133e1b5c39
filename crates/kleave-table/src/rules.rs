//! The columns that rules read: loads, pins, and the codes of rows that stay together, apart or within.

use std::collections::HashMap;

use kleave::{Data, ExactSum, Load, RuleColumns};
use kleave_io::Table;
use kleave_report::Filled;

use crate::codes::Codes;
use crate::error::{Result, bail};
use crate::limits::load_name;
use crate::placed::{Placed, amounts, gaps};
use crate::request::{Missing, Ties, column_of, without_repeats};

/// A load's name, its column and its values.
type Amounts = (String, usize, Vec<f64>);
type Borrowed<'a> = Vec<Load<'a>>;

self_cell::self_cell! {
    /// The engine borrows a list that itself borrows the values.
    struct Loads {
        owner: Vec<Amounts>,
        #[covariant]
        dependent: Borrowed,
    }
}

/// The columns of the rules, before it is known which rows are placed.
#[derive(Default)]
pub struct RuleSources {
    pub loads: Vec<usize>,
    /// A model's names for its loads, which hold for the same columns in another spelling.
    pub saved_loads: Vec<String>,
    pub pin: Option<usize>,
    pub together: Option<usize>,
    pub apart: Option<usize>,
    pub within: Option<usize>,
}

/// Their values for the placed rows.
pub struct Rules {
    loads: Loads,
    /// These name groups, so they are read with the other names of groups.
    pub pins: Option<Vec<Option<u32>>>,
    together: Option<Vec<Option<u32>>>,
    apart: Option<Vec<Option<u32>>>,
    within: Option<Vec<Option<u32>>>,
    /// What a model keeps, to read new rows alike.
    pub columns: RuleColumns,
}

impl RuleSources {
    pub fn new(table: &Table, ties: &Ties, loads: Vec<usize>) -> Result<Self> {
        Ok(Self {
            loads: without_repeats(table, loads),
            saved_loads: Vec::new(),
            pin: column_of(table, &ties.pin)?,
            together: column_of(table, &ties.together)?,
            apart: column_of(table, &ties.apart)?,
            within: column_of(table, &ties.within)?,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.loads
            .iter()
            .copied()
            .chain([self.pin, self.together, self.apart, self.within].into_iter().flatten())
    }

    /// The loads of the whole table, and what was filled in.
    pub fn read_loads(&self, table: &Table, missing: Missing) -> Result<(Vec<Amounts>, Vec<Filled>)> {
        let (mut loads, mut filled) = (Vec::new(), Vec::new());
        for &column in &self.loads {
            let (values, blanks) = amounts(table, column, "load", missing)?;
            let saved = self.saved_loads.iter().find(|name| table.loosely_named(name) == Some(column));
            loads.push((saved.cloned().unwrap_or_else(|| load_name(table, column)), column, values));
            filled.extend(blanks);
        }
        Ok((loads, filled))
    }
}

/// The rows in which a load is empty, each with its column.
pub fn load_gaps(loads: &[Amounts]) -> impl Iterator<Item = (usize, usize)> {
    loads.iter().flat_map(|(_, column, values)| gaps(*column, values))
}

impl Rules {
    pub fn read(table: &Table, sources: &RuleSources, loads: Vec<Amounts>, placed: &Placed) -> Result<Self> {
        let codes = |column: Option<usize>| {
            column.map(|column| Codes::read(table, column, placed.table_rows())).transpose()
        };
        let name = |column: Option<usize>| column.map(|column| table.names()[column].clone());
        let (within_values, within) = codes(sources.within)?.map(|codes| (codes.values, codes.rows)).unzip();
        let loads = loads.into_iter().map(|(name, column, values)| (name, column, placed.keep(values)));
        Ok(Self {
            loads: Loads::new(loads.collect(), |loads| {
                loads.iter().map(|(name, _, values)| Load { name, values }).collect()
            }),
            pins: None,
            together: codes(sources.together)?.map(|codes| codes.rows),
            apart: codes(sources.apart)?.map(|codes| codes.rows),
            within,
            columns: RuleColumns {
                pin: name(sources.pin),
                together: name(sources.together),
                apart: name(sources.apart),
                within: name(sources.within),
                within_values: within_values.unwrap_or_default(),
                ..RuleColumns::default()
            },
        })
    }

    /// Numbers the values of `within` as a fit did that had the `known` ones. Others are refused if
    /// `must_be_known`, and otherwise come after those.
    pub fn recode_within(
        &mut self,
        table: &Table,
        placed: &Placed,
        known: &[String],
        must_be_known: bool,
    ) -> Result<()> {
        let (Some(codes), Some(header)) = (&mut self.within, &self.columns.within) else { return Ok(()) };
        let mut values = known.to_vec();
        let known_codes: HashMap<_, _> = known.iter().zip(0..).collect();
        let recode = |value: &String| {
            known_codes.get(value).copied().unwrap_or_else(|| {
                values.push(value.clone());
                values.len() as u32 - 1
            })
        };
        let recoded: Vec<u32> = self.columns.within_values.iter().map(recode).collect();
        codes.iter_mut().flatten().for_each(|code| *code = recoded[*code as usize]);
        if must_be_known
            && let Some(row) =
                codes.iter().position(|code| code.is_some_and(|code| code as usize >= known.len()))
        {
            bail!(table.cell_error(
                placed.table_row(row),
                table.column(header)?,
                "is a value that no group of the plan stays within"
            ));
        }
        self.columns.within_values = values;
        Ok(())
    }

    /// The values of the load with this name.
    pub fn load(&self, name: &str) -> Option<&[f64]> {
        self.loads.borrow_dependent().iter().find(|load| load.name == name).map(|load| load.values)
    }

    pub fn attach<'a>(&'a self, data: Data<'a>) -> Result<Data<'a>, kleave::Error> {
        let data = data.with_loads(self.loads.borrow_dependent())?;
        let data = self.pins.as_ref().map_or(Ok(data), |pins| data.with_pins(pins))?;
        let data = self.together.as_ref().map_or(Ok(data), |codes| data.with_together(codes))?;
        let data = self.apart.as_ref().map_or(Ok(data), |codes| data.with_apart(codes))?;
        self.within.as_ref().map_or(Ok(data), |codes| data.with_within(codes))
    }
}

/// The sum of some amounts, or else the number of `rows`.
pub fn total(amounts: Option<&[f64]>, rows: usize) -> f64 {
    amounts.map_or(rows as f64, |amounts| amounts.iter().copied().collect::<ExactSum>().value())
}
