//! Finding a saved model's columns in a new table.

use kleave::{Column, Metric, Model};
use kleave_io::{Table, listed};

use super::choose::{Choice, resolve};
use super::coordinates;
use crate::error::{Error, Result, bail};
use crate::request::Selection;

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
        match by_name(table, model, &open, "; --columns names others to use, in that order")? {
            Some(found) => found,
            // A model fitted on a bare array knows only how many columns it had.
            None if open.len() == model.dims() => open,
            None => Choice::numeric(table, &open, None)?.used.into_iter().map(|(column, _)| column).collect(),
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

/// Where a model's columns are among the `headers` of a frame called `name`, in the model's order.
///
/// An array has only empty headers. It holds just the model's columns, unless the model goes by position.
pub fn find_columns(model: &Model, name: &str, headers: Vec<String>) -> Result<Vec<usize>> {
    let table = Table::from_rows(name, headers, vec![Vec::new()])?;
    let all: Vec<usize> = (0..table.width()).collect();
    let saved = model.columns().unwrap_or_default();
    let is_array = all.iter().all(|&column| table.header(column).is_none());
    let by_position = saved.iter().all(|column| !column.named);
    if (is_array || by_position) && saved.iter().any(|column| find(&table, column).is_none()) {
        return Ok(all);
    }
    // A frame has no order of its own that could tell two columns of one name apart.
    for column in saved.iter().filter(|column| column.named) {
        if all.iter().filter(|&&at| table.header(at) == Some(&column.name)).count() > 1 {
            bail!("{name}: the model needs one column named {}, but there are several", column.name);
        }
    }
    Ok(by_name(&table, model, &all, "")?.unwrap_or(all))
}

/// The columns that have the names of the model's, or `None` if it knows none. `advice` ends the
/// message for a column that is absent.
fn by_name(table: &Table, model: &Model, open: &[usize], advice: &str) -> Result<Option<Vec<usize>>> {
    let found = model.columns().and_then(|saved| saved.iter().map(|column| find(table, column)).collect());
    let by_position = model.columns().is_some_and(|saved| saved.iter().all(|column| !column.named));
    // Coordinates are the same thing under any of their names.
    if model.metric() == Metric::Geographic
        && (found.is_none() || by_position)
        && let Some(pair) = coordinates::named(table, open)?
    {
        return Ok(Some(pair.to_vec()));
    }
    match (found, model.columns()) {
        (None, Some(saved)) => Err(Error::Data(lacking(table, saved) + advice)),
        (found, _) => Ok(found),
    }
}

fn find(table: &Table, column: &Column) -> Option<usize> {
    if !column.named {
        return column.name.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < table.width());
    }
    let alike = table.loosely_named(&column.name).filter(|&alike| table.header(alike).is_some())?;
    // A frame may have both `a` and `A`.
    Some((alike..table.width()).find(|&at| table.header(at) == Some(&column.name)).unwrap_or(alike))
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
        "{}: the model needs the columns {}, but {problem}",
        table.file(),
        listed(saved.iter().map(|column| &column.name))
    )
}
