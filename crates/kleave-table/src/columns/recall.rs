//! Finding a saved model's columns in a new table.

use kleave::{Column, Metric, Model};
use kleave_io::{Table, listed};

use super::choice::{Choice, NOWHERE, Used};
use super::measures::Sieve;
use super::{categories, coordinates};
use crate::codes::Codes;
use crate::error::{Error, Result, bail};
use crate::request::{Selection, columns_of};

/// The table's columns in the order of the model's.
pub fn choice(table: &Table, selection: &Selection, model: &Model, taken: &[usize]) -> Result<Choice> {
    if matches!(model.columns(), Some([column]) if column.name == NOWHERE) {
        return Ok(Choice::nowhere(table));
    }
    let geographic = model.metric() == Metric::Geographic;
    let mut is_open = vec![true; table.width()];
    columns_of(table, &selection.exclude)?.iter().chain(taken).for_each(|&column| is_open[column] = false);
    let open: Vec<usize> = (0..table.width()).filter(|&column| is_open[column]).collect();

    let asked = columns_of(table, &selection.columns)?;
    let as_saved = |column: &Column| (column.log, column.shift, column.scale) == (false, 0.0, 1.0);
    let is_unscaled = model.columns().unwrap_or_default().iter().all(as_saved);
    if is_unscaled && let Some(choice) = vectors(table, model, if asked.is_empty() { &open } else { &asked })?
    {
        return Ok(choice);
    } else if asked.is_empty()
        && let Some(choice) = with_indicators(table, model.columns().unwrap_or_default())?
    {
        return Ok(choice);
    }

    let columns = if let Some([lat, lon]) = coordinates::given(table, selection)? {
        match (geographic, model.options().method.is_textbook()) {
            (true, _) => vec![lat, lon],
            (_, true) => vec![lon, lat],
            _ => bail!("the model was not fitted on coordinates; name its columns with --columns"),
        }
    } else if !asked.is_empty() {
        if geographic && asked.len() == 1 { asked.repeat(2) } else { asked }
    } else {
        match by_name(table, model, &open, "; --columns names others to use, in that order")? {
            Some(found) => found,
            // A model fitted on a bare array knows only how many columns it had.
            None if open.len() == model.dims() => open,
            None => Sieve::default().choose(table, &open)?.sources(),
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
        _ if is_unscaled => {
            Choice::singles(table, &columns)?.map_or_else(|| Choice::exactly(table, &columns), Ok)
        }
        _ => Choice::exactly(table, &columns),
    }
}

/// The column of vectors among `columns` that has the model's name for it, or else the only one of its width.
fn vectors(table: &Table, model: &Model, columns: &[usize]) -> Result<Option<Choice>> {
    let first = model.columns().and_then(<[_]>::first);
    let stem = first.and_then(|column| column.name.strip_suffix("[0]"));
    if first.is_some_and(|column| column.named && (stem.is_none() || find(table, column).is_some())) {
        return Ok(None);
    }
    let lists: Vec<_> =
        columns.iter().copied().filter(|&column| table.vector_width(column) == Some(model.dims())).collect();
    let named = stem.and_then(|stem| table.loosely_named(stem)).filter(|column| columns.contains(column));
    match (named, &lists[..]) {
        (Some(column), _) | (None, &[column]) => match Choice::vectors(table, column)? {
            Some(choice) if choice.used.len() != model.dims() => bail!(
                "{}: column {} has {} numbers a row, but the model needs {}",
                table.file(),
                table.names()[column],
                choice.used.len(),
                model.dims()
            ),
            choice => Ok(choice),
        },
        _ => Ok(None),
    }
}

/// The `saved` columns, if the table has them all and some are indicators of its categories.
pub fn with_indicators(table: &Table, saved: &[Column]) -> Result<Option<Choice>> {
    let locate = |column| {
        find(table, column)
            .map(|at| (at, None))
            .or_else(|| categories::find(table, &column.name).map(|(at, value)| (at, Some(value))))
    };
    let found: Option<Vec<_>> = saved.iter().map(locate).collect();
    let Some(found) = found.filter(|found| found.iter().any(|(_, value)| value.is_some())) else {
        return Ok(None);
    };
    let mut used = Vec::new();
    for run in found.chunk_by(|a, b| a.0 == b.0) {
        let (source, is_category) = (run[0].0, run[0].1.is_some());
        if is_category {
            let codes = Codes::read(table, source, 0..table.len())?;
            let values = run.iter().filter_map(|(_, value)| *value);
            used.extend(values.map(|value| Used::whole(table, source, categories::flags(&codes, value))));
        } else {
            used.extend(Choice::exactly(table, &vec![source; run.len()])?.used);
        }
    }
    Ok(Some(Choice { used, ..Choice::default() }))
}

/// Where a model's columns are among the `headers` of a frame called `name`, in the model's order.
/// `None` means that its features are made from the frame's cells, as indicators and vectors are.
///
/// An array has only empty headers. It holds just the model's columns, unless the model goes by position.
pub fn find_columns(model: &Model, name: &str, headers: Vec<String>) -> Result<Option<Vec<usize>>> {
    let table = Table::from_rows(name, headers, vec![Vec::new()])?;
    let all: Vec<usize> = (0..table.width()).collect();
    let saved = model.columns().unwrap_or_default();
    let is_array = all.iter().all(|&column| table.header(column).is_none());
    let by_position = saved.iter().all(|column| !column.named);
    if (is_array || by_position) && saved.iter().any(|column| find(&table, column).is_none()) {
        return Ok(Some(all));
    }
    let is_derived = |column: &Column| {
        let list = column.name.strip_suffix("[0]").and_then(|stem| table.loosely_named(stem));
        find(&table, column).is_none() && (list.is_some() || categories::find(&table, &column.name).is_some())
    };
    if saved.iter().any(is_derived) {
        return Ok(None);
    }
    // A frame has no order of its own that could tell two columns of one name apart.
    for column in saved.iter().filter(|column| column.named) {
        if all.iter().filter(|&&at| table.header(at) == Some(&column.name)).count() > 1 {
            bail!("{name}: the model needs one column named {}, but there are several", column.name);
        }
    }
    Ok(Some(by_name(&table, model, &all, "")?.unwrap_or(all)))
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
    let absent = saved
        .iter()
        .filter(|column| find(table, column).is_none() && categories::find(table, &column.name).is_none());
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
