//! Finding a saved model's columns in a new table.

use anyhow::{Result, bail};
use kleave::{Column, Metric, Model};
use kleave_io::{Table, listed};

use super::choose::{Choice, resolve};
use super::coordinates;
use crate::args::Selection;

/// The table's columns in the order of the model's.
pub fn choice(table: &Table, selection: &Selection, model: &Model, taken: &[usize]) -> Result<Choice> {
    let geographic = model.metric() == Metric::Geographic;
    let mut is_open = vec![true; table.width()];
    resolve(table, &selection.exclude)?.iter().chain(taken).for_each(|&column| is_open[column] = false);
    let open: Vec<usize> = (0..table.width()).filter(|&column| is_open[column]).collect();

    let columns = if let Some([lat, lon]) = coordinates::given(table, selection)? {
        match (geographic, model.options().method.is_textbook()) {
            (true, _) => vec![lat, lon],
            (_, true) => vec![lon, lat],
            _ => bail!("the model was not fitted on coordinates; name its columns with --columns"),
        }
    } else if !selection.columns.is_empty() {
        resolve(table, &selection.columns)?
    } else {
        let found =
            model.columns().and_then(|saved| saved.iter().map(|column| find(table, column)).collect());
        let by_position = model.columns().is_some_and(|saved| saved.iter().all(|column| !column.named));
        // Coordinates are the same thing under any of their names.
        let pair = if geographic && (found.is_none() || by_position) {
            coordinates::named(table, &open)?
        } else {
            None
        };
        match (pair, found, model.columns()) {
            (Some(pair), ..) => pair.to_vec(),
            (None, Some(found), _) => found,
            (None, None, Some(saved)) => bail!(lacking(table, saved)),
            // A model fitted on a bare array knows only how many columns it had.
            (None, None, None) if open.len() == model.dims() => open,
            (None, None, None) => {
                Choice::numeric(table, &open, None)?.used.into_iter().map(|(column, _)| column).collect()
            }
        }
    };

    match columns[..] {
        _ if columns.len() != model.dims() => {
            let names = model
                .columns()
                .map(|saved| format!(" ({})", listed(saved.iter().map(|column| &column.name))));
            bail!(
                "{}: the model needs {} columns{}, not the {} in {}; name them in its order with --columns",
                table.file(),
                model.dims(),
                names.unwrap_or_default(),
                columns.len(),
                listed(columns.iter().map(|&column| &table.names()[column]))
            )
        }
        [lat, lon] if geographic => Choice::position(table, [lat, lon]),
        _ => Choice::exactly(table, &columns),
    }
}

fn find(table: &Table, column: &Column) -> Option<usize> {
    match column.named {
        true => table.loosely_named(&column.name).filter(|_| table.has_header()),
        false => column.name.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < table.width()),
    }
}

fn lacking(table: &Table, saved: &[Column]) -> String {
    let absent = saved.iter().filter(|column| find(table, column).is_none());
    let with_guess = absent.map(|column| match table.nearest_name(&column.name).filter(|_| column.named) {
        Some(near) => format!("{} (is it {near}?)", column.name),
        None => column.name.clone(),
    });
    let problem = match table.has_header() || saved.iter().all(|column| !column.named) {
        true => format!("it lacks {}", listed(with_guess)),
        false => "it has no header".to_owned(),
    };
    format!(
        "{}: the model needs the columns {}, but {problem}; --columns names others to use, in that order",
        table.file(),
        listed(saved.iter().map(|column| &column.name))
    )
}
