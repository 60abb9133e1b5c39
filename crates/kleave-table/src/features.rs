//! From a table to the numbers that the engine sees: chosen, completed and scaled.

use std::path::Path;

use kleave::{Column, Data, Metric, Model};
use kleave_io::{Table, listed};
use kleave_report::{Filled, Preparation, Skipped};
use rayon::prelude::*;

use crate::columns::choose::{Choice, Reason, Space, looks_like_codes};
use crate::columns::{coordinates, recall};
use crate::error::{Result, bail};
use crate::request::{Missing, Request, Scale, Selection, column_of};
use crate::{links, outliers};

/// The rows that can be placed, as a matrix, and an account of how it was made.
pub struct Features {
    /// The columns' names and scalings.
    pub(crate) columns: Vec<Column>,
    /// Where each of them is in the table.
    pub(crate) sources: Vec<usize>,
    pub(crate) metric: Metric,
    /// The table's latitude and longitude columns, if they are what is used.
    position: Option<[usize; 2]>,
    /// Scaled values, row after row.
    pub(crate) values: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    /// Each row's earlier group.
    pub(crate) previous: Option<Vec<Option<u32>>>,
    /// Pairs of rows of `values`.
    links: Option<Vec<[u32; 2]>>,
    /// The table's row for each row of `values`, unless all of them are there.
    placed: Option<Vec<u32>>,
    /// What was skipped, filled and scaled, for the summary.
    pub(crate) preparation: Preparation,
}

impl Features {
    /// Chooses and scales the columns for a fit. `taken` are columns that other options use.
    pub(crate) fn choose(table: &Table, request: &Request, taken: &[usize]) -> Result<Self> {
        let (selection, textbook) = (&request.selection, request.options.method.is_textbook());
        let weight = column_of(table, &selection.weight)?;
        let mut choice =
            Choice::new(table, request, &[taken, weight.as_slice(), table.id_column().as_slice()].concat())?;
        let scale = match request.scale {
            Scale::Auto if textbook || choice.is_plain_space(table) => Scale::None,
            Scale::Auto => Scale::Standard,
            scale => scale,
        };
        let fills = selection.missing == Missing::Fill && choice.space == Space::Attributes;
        drop_failed_geocodes(table, &mut choice, selection.missing, |lats, lons| {
            outliers::origin_is_apart(lats.iter().zip(lons).map(|(&lat, &lon)| [lat, lon]))
        })?;
        let positioned = match table.links().filter(|_| selection.missing == Missing::Fill) {
            Some(links) if choice.space == Space::Sphere => {
                links::position(&mut choice.used, links, Metric::Geographic)?
            }
            Some(links) if choice.is_plain_space(table) => {
                links::position(&mut choice.used, links, Metric::Euclidean)?
            }
            _ => 0,
        };
        let mut features = Self::complete(table, &mut choice, weight, selection.missing, |_| fills)?;
        features.preparation.positioned = positioned;
        features.links = table.links().map(|links| links::among(links, features.placed.as_deref()));
        if features.placed.as_ref().is_some_and(Vec::is_empty) {
            let needed = choice.used.iter().map(|(column, _)| *column).chain(weight);
            bail!(
                "{}: no row has a value in each of {}",
                table.file(),
                listed(needed.map(|column| &table.names()[column]))
            );
        }
        if textbook && choice.space == Space::Sphere {
            choice.used.reverse();
            features.metric = Metric::Euclidean;
        }

        let learn = |(source, values): &(usize, Vec<f64>)| {
            let mut column = unscaled(table, *source);
            column.log = scale == Scale::Log;
            if fills {
                column.fill_with_median(values);
            }
            if scale != Scale::None {
                column.standardise(values);
            }
            column
        };
        let columns = choice.used.par_iter().map(learn).collect();
        let coded = choice.used.iter().filter(|(column, values)| {
            scale != Scale::None
                && table.header(*column).is_some_and(|header| looks_like_codes(header, values))
        });
        let coded = listed(coded.map(|(column, _)| &table.names()[*column]));
        if !coded.is_empty() {
            features.preparation.notes.push(format!(
                "these look like category codes but count as amounts: {coded}; --exclude leaves them out"
            ));
        }
        let mut features = features.scaled(table, &choice, columns);
        if choice.is_position(table) {
            features.point_out_far_rows(table);
        }
        Ok(features)
    }

    /// Finds a model's columns and treats them as its fit did.
    pub(crate) fn for_model(table: &Table, selection: &Selection, model: &Model) -> Result<Self> {
        let weight = column_of(table, &selection.weight)?;
        let mut choice = recall::choice(table, selection, model, weight.as_slice())?;
        drop_failed_geocodes(table, &mut choice, selection.missing, |_, _| {
            outliers::origin_is_outside(model)
        })?;
        let bare = || choice.used.iter().map(|(source, _)| unscaled(table, *source)).collect();
        let columns: Vec<Column> = model.columns().map_or_else(bare, <[Column]>::to_vec);
        let fills = |index: usize| selection.missing == Missing::Fill && columns[index].fill.is_some();
        let features = Self::complete(table, &mut choice, weight, selection.missing, fills)?;
        Ok(features.scaled(table, &choice, columns))
    }

    /// Removes from `choice` the rows with an empty cell that is not to be filled.
    fn complete(
        table: &Table,
        choice: &mut Choice,
        weight: Option<usize>,
        missing: Missing,
        fills: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (mut weights, filled) =
            weight.map(|column| amounts(table, column, "weight", missing)).transpose()?.unzip();
        let weighing = weight.zip(weights.as_ref());
        let required = choice.used.iter().enumerate().filter(|(index, _)| !fills(*index));
        let mut is_placed = Vec::new();
        for (column, values) in required.map(|(_, (column, values))| (*column, values)).chain(weighing) {
            let Some(row) = values.iter().position(|value| value.is_nan()) else { continue };
            if missing == Missing::Error {
                bail!(table.cell_error(row, column, "is an empty cell, which --missing error forbids"));
            }
            is_placed.resize(table.len(), true);
            is_placed.iter_mut().zip(values).for_each(|(placed, value)| *placed &= !value.is_nan());
        }
        let placed = (!is_placed.is_empty()).then(|| {
            for values in choice.used.iter_mut().map(|(_, values)| values).chain(&mut weights) {
                let mut keep = is_placed.iter();
                values.retain(|_| keep.next() == Some(&true));
            }
            (0..table.len() as u32).filter(|&row| is_placed[row as usize]).collect()
        });

        let name = |column: usize| table.names()[column].clone();
        let skipped = |&(column, reason): &(usize, Reason)| Skipped {
            column: name(column),
            reason: reason.words().into(),
        };
        let preparation = Preparation {
            source: Path::new(table.file()).file_name().map(|name| name.to_string_lossy().into_owned()),
            unplaced: is_placed.iter().filter(|placed| !**placed).count() as u64,
            skipped: choice.skipped.iter().map(skipped).collect(),
            weight: weight.map(name),
            filled: filled.flatten().into_iter().collect(),
            notes: [table.notes(), &choice.notes].concat(),
            ..Preparation::default()
        };
        Ok(Self {
            columns: Vec::new(),
            sources: Vec::new(),
            metric: if choice.space == Space::Sphere { Metric::Geographic } else { Metric::Euclidean },
            position: (choice.space == Space::Sphere).then(|| [choice.used[0].0, choice.used[1].0]),
            values: Vec::new(),
            weights,
            previous: None,
            links: None,
            placed,
            preparation,
        })
    }

    fn scaled(mut self, table: &Table, choice: &Choice, columns: Vec<Column>) -> Self {
        let dims = columns.len();
        let mut values = vec![0.0; self.placed.as_ref().map_or(table.len(), Vec::len) * dims];
        values.par_chunks_mut(dims).enumerate().with_min_len(4096).for_each(|(row, slots)| {
            for ((slot, column), (_, source)) in slots.iter_mut().zip(&columns).zip(&choice.used) {
                *slot = column.apply(source[row]);
            }
        });
        for (column, (_, source)) in columns.iter().zip(&choice.used) {
            let cells = source.iter().filter(|value| value.is_nan()).count() as u64;
            let filled = column.fill.filter(|_| cells > 0).map(|value| Filled {
                column: column.name.clone(),
                cells,
                value,
            });
            self.preparation.filled.extend(filled);
        }
        self.preparation.scaling = if columns.iter().any(|column| column.log) {
            Some("logarithms, then standard scores".into())
        } else {
            columns
                .iter()
                .any(|column| (column.shift, column.scale) != (0.0, 1.0))
                .then(|| "standard scores".into())
        };
        Self { columns, sources: choice.used.iter().map(|(source, _)| *source).collect(), values, ..self }
    }

    /// Gives lines and no names, since notes go on the page.
    fn point_out_far_rows(&mut self, table: &Table) {
        let far = outliers::far_rows(&self.values, self.columns.len(), self.metric);
        if !far.is_empty() {
            let places = listed(far.into_iter().map(|row| table.place(self.table_row(row)).to_string()));
            self.preparation.notes.push(format!("far from all other rows, so check the position: {places}"));
        }
    }

    /// The table's latitude and longitude columns, whether or not they are used.
    pub fn position(&self, table: &Table) -> Option<[usize; 2]> {
        self.position.or_else(|| coordinates::named(table, &Vec::from_iter(0..table.width())).ok()?)
    }

    /// The columns' names and scalings.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of rows that can be placed.
    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.columns.len()
    }

    /// The table's row for a row of the matrix.
    pub fn table_row(&self, row: usize) -> usize {
        self.placed.as_ref().map_or(row, |placed| placed[row] as usize)
    }

    /// The table's row for each row of the matrix.
    pub(crate) fn table_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.rows()).map(|row| self.table_row(row))
    }

    /// The matrix, with all that is known of its rows.
    pub(crate) fn data(&self) -> Result<Data<'_>, kleave::Error> {
        let data = Data::new(&self.values, self.columns.len())?;
        let data = self.links.as_ref().map_or(Ok(data), |links| data.with_links(links))?;
        let data = self.previous.as_ref().map_or(Ok(data), |previous| data.with_previous(previous))?;
        self.weights.as_ref().map_or(Ok(data), |weights| data.with_weights(weights))
    }
}

/// A column of amounts such as weights, and what was filled in. An empty cell is 0 if cells are filled.
pub(crate) fn amounts(
    table: &Table,
    column: usize,
    kind: &str,
    missing: Missing,
) -> Result<(Vec<f64>, Option<Filled>)> {
    let mut values = table.numbers(&[column]).remove(0).into_values()?;
    if let Some(row) = values.iter().position(|&value| value < 0.0) {
        bail!(table.cell_error(row, column, format_args!("is negative, which a {kind} cannot be")));
    }
    let blanks = values.iter_mut().filter(|value| missing == Missing::Fill && value.is_nan());
    let cells = blanks.map(|value| *value = 0.0).count() as u64;
    Ok((values, (cells > 0).then(|| Filled { column: table.names()[column].clone(), cells, value: 0.0 })))
}

/// Empties the positions at exactly 0, 0, if `is_apart` finds that no real row would be there.
fn drop_failed_geocodes(
    table: &Table,
    choice: &mut Choice,
    missing: Missing,
    is_apart: impl FnOnce(&[f64], &[f64]) -> bool,
) -> Result<()> {
    let (Space::Sphere, [(column, lats), (_, lons)]) = (choice.space, &mut choice.used[..]) else {
        return Ok(());
    };
    let failed: Vec<_> = (0..lats.len()).filter(|&row| lats[row] == 0.0 && lons[row] == 0.0).collect();
    if failed.is_empty() || !is_apart(lats, lons) {
        return Ok(());
    } else if missing == Missing::Error {
        let problem = "with a longitude of 0 is a failed geocode, which --missing error forbids";
        bail!(table.cell_error(failed[0], *column, problem));
    }
    failed.iter().for_each(|&row| (lats[row], lons[row]) = (f64::NAN, f64::NAN));
    let places = listed(failed.iter().map(|&row| table.place(row).to_string()));
    choice.notes.push(format!("0, 0 is taken for a failed geocode, and so for no position: {places}"));
    Ok(())
}

fn unscaled(table: &Table, source: usize) -> Column {
    Column { named: table.header(source).is_some(), ..Column::unscaled(&table.names()[source]) }
}
