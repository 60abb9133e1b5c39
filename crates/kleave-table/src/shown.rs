//! The columns that describe rows and groups without forming them: `--show` and `--id`.

use std::collections::HashSet;

use kleave_io::Table;
use kleave_report::{Cells, Shown};

use crate::error::Result;
use crate::features::Features;
use crate::placed::Placed;
use crate::request::{Selection, column_of, columns_of, without_repeats};

/// A column that could name the rows is looked for among this many.
const NAME_COLUMNS: usize = 16;

/// Read before the fit, so that a bad cell does not waste it.
pub struct Descriptions {
    pub shown: Vec<Shown>,
    /// The column that names the rows.
    pub id: Option<usize>,
    /// A placed row's id, or else its number in the table from 1.
    pub id_of: Box<dyn Fn(usize) -> String + Send + Sync>,
}

impl Descriptions {
    pub fn read(table: &Table, selection: &Selection, placed: &Placed) -> Result<Self> {
        let columns = without_repeats(table, columns_of(table, &selection.show)?);
        let read = |(&column, numbers): (&usize, kleave_io::Numbers)| {
            let values = match numbers.is_numeric() {
                true => Cells::Numbers(placed.keep(numbers.into_values()?)),
                false => Cells::Texts(placed.keep(table.texts(column)?)),
            };
            Ok(Shown { name: table.names()[column].clone(), values })
        };
        let shown = columns.iter().zip(table.numbers(&columns)).map(read).collect::<Result<_>>()?;
        let id = column_of(table, &selection.id)?;
        let (ids, placed) =
            (id.or(table.id_column()).map(|column| table.texts(column)).transpose()?, placed.clone());
        let id_of = move |row| {
            let row = placed.table_row(row);
            ids.as_ref().map_or_else(|| (row + 1).to_string(), |ids| ids[row].clone())
        };
        Ok(Self { shown, id, id_of: Box::new(id_of) })
    }
}

/// A column of words that tell most rows apart. One whose header says `name` comes first.
pub fn name_column(table: &Table, features: &Features) -> Option<usize> {
    // Features are no names, and reading them again would take as long as the rest of a report.
    // A feature under another name is only derived from its column, or stands in for a missing position.
    let own = features.sources.iter().zip(&features.columns);
    let own: HashSet<_> =
        own.filter(|&(&at, column)| column.name == table.names()[at]).map(|(&at, _)| at).collect();
    let mut columns: Vec<_> = (0..table.width()).filter(|column| !own.contains(column)).collect();
    columns.sort_by_key(|&column| !table.names()[column].to_lowercase().contains("name"));
    columns.into_iter().take(NAME_COLUMNS).find(|&column| {
        table.vector_width(column).is_none()
            && !table.numbers(&[column])[0].is_numeric()
            && table.codes(column).is_ok_and(|(texts, _)| 2 * texts.len() > table.len())
    })
}
