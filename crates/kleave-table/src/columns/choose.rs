//! Which columns a fit uses.

use kleave::{Metric, Route};
use kleave_io::{Table, listed};

use super::choice::{Choice, Reason, Space, Used};
use super::measures::{Sieve, is_sparse};
use super::{categories, coordinates, names};
use crate::error::{Result, bail, bail_usage};
use crate::request::{Missing, Request, Scale, columns_of};

/// `taken` are the columns that other options use, such as the weights.
pub fn choose(table: &Table, request: &Request, taken: &[usize]) -> Result<Choice> {
    let selection = &request.selection;
    let (asked, kinds) = (columns_of(table, &selection.columns)?, columns_of(table, &request.categories)?);
    let mut reasons = vec![(!asked.is_empty()).then_some(Reason::NotAsked); table.width()];
    taken.iter().for_each(|&column| reasons[column] = Some(Reason::Taken));
    for &column in &asked {
        if reasons[column].take().is_none() {
            bail_usage!("--columns names {} twice", table.names()[column]);
        }
    }
    for column in columns_of(table, &selection.exclude)? {
        reasons[column] = Some(Reason::Excluded);
    }
    let mut open = if asked.is_empty() { (0..table.width()).collect() } else { asked.clone() };
    open.retain(|column| reasons[*column].is_none() && !kinds.contains(column));

    let mut choice = match alone(table, request, &open)? {
        Some(_) if !kinds.is_empty() => bail_usage!(
            "a position or a vector is used alone: for --categories, leave it out with --exclude or --columns"
        ),
        Some((choice, others)) => {
            open.iter().for_each(|&column| reasons[column] = Some(others));
            choice
        }
        // Along links or by costs, the only columns that matter are those that draw the map.
        None if asked.is_empty() && kinds.is_empty() && request.options.route != Route::Straight => {
            open.iter().for_each(|&column| reasons[column] = Some(Reason::NotCoordinate));
            match x_and_y(table, &open) {
                Some(pair) => Choice { space: Space::Plane, ..Choice::exactly(table, &pair)? },
                None => Choice::nowhere(table),
            }
        }
        None if asked.is_empty() => {
            if !request.scale.is_stated() {
                beside_layout(table, &mut open)
                    .into_iter()
                    .for_each(|column| reasons[column] = Some(Reason::NotCoordinate));
            }
            let keeps_constants = request.metric == Some(Metric::Cosine);
            let by_default = request.scale == Scale::Auto && (keeps_constants || !table.has_names());
            let is_unscaled = kinds.is_empty() && (by_default || request.scale == Scale::None);
            Sieve { label: selection.label_column.as_deref(), is_unscaled, keeps_constants }
                .choose(table, &open)?
        }
        None => as_asked(table, &open, selection.missing)?,
    };
    for (at, &column) in kinds.iter().enumerate() {
        if kinds[..at].contains(&column) {
            bail_usage!("--categories names {} twice", table.names()[column]);
        }
        choice.used.extend(categories::indicators(table, column)?);
    }
    if asked.is_empty() && !kinds.is_empty() {
        choice.used.sort_by_key(|used| used.source);
    }
    let is_blank = |used: &Used| used.values.iter().all(|value| value.is_nan());
    if request.options.route != Route::Straight && choice.block.is_none() && choice.used.iter().any(is_blank)
    {
        choice = Choice::nowhere(table);
    }
    if !choice.is_nowhere() {
        choice.used.iter().for_each(|used| reasons[used.source] = None);
    }
    choice
        .skipped
        .extend(reasons.into_iter().enumerate().filter_map(|(column, reason)| Some((column, reason?))));
    choice.skipped.sort_unstable_by_key(|&(column, _)| column);
    if choice.used.is_empty() {
        let explained =
            |&(column, reason): &(usize, Reason)| format!("{} ({})", table.names()[column], reason.words());
        bail!(
            "{}: no column can be used: {}; name the columns with --columns, or the separator with --delimiter",
            table.file(),
            listed(choice.skipped.iter().map(explained))
        );
    }
    Ok(choice)
}

/// A position or a vector among the `open` columns, and why the others are then left out.
fn alone(table: &Table, request: &Request, open: &[usize]) -> Result<Option<(Choice, Reason)>> {
    if let Some(position) = position(table, request, open)? {
        return Ok(Some((position, Reason::NotCoordinate)));
    }
    let is_asked = !request.selection.columns.is_empty();
    match open.iter().copied().filter(|&column| table.vector_width(column).is_some()).collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [_] if request.scale.is_stated() => bail_usage!("a column of vectors is never scaled"),
        [column] if !is_asked || open.len() == 1 => {
            Ok(Choice::vectors(table, column)?.map(|choice| (choice, Reason::NotVector)))
        }
        ref lists => bail!(
            "{}: a column of vectors is used alone, so give --columns just one of {}",
            table.file(),
            listed(lists.iter().map(|&column| &table.names()[column]))
        ),
    }
}

/// The position that the request names, or else that the `open` columns hold.
fn position(table: &Table, request: &Request, open: &[usize]) -> Result<Option<Choice>> {
    let (is_asked, rescales) = (!request.selection.columns.is_empty(), request.scale.is_stated());
    let given = coordinates::given(table, &request.selection)?;
    let angles = match request.metric {
        Some(Metric::Geographic) => Some(given.map_or_else(|| as_angles(table, request, open), Ok)?),
        Some(Metric::Cosine) if given.is_some() => {
            bail_usage!("--metric cosine cannot be combined with --lat and --lon")
        }
        _ if given.is_some() => given,
        Some(Metric::Cosine) => return Ok(None),
        _ if is_asked && (open.len() > 2 || rescales) => return Ok(None),
        // A file's own geometry comes before columns that are only named like a position.
        _ if table.has_geometry()
            && table.plane_position().is_some_and(|pair| pair.iter().all(|at| open.contains(at))) =>
        {
            None
        }
        _ => coordinates::named(table, open)?
            .filter(|pair| !is_asked || open.iter().all(|column| pair.contains(column))),
    };
    let plane = |pair: [usize; 2]| {
        Ok(Some(Choice {
            space: Space::Plane,
            ..Choice::exactly(table, if is_asked { open } else { &pair })?
        }))
    };
    match angles {
        Some(_) if rescales => {
            bail_usage!(
                "coordinates are never scaled; to treat them as plain numbers, name them with --columns"
            )
        }
        Some([lat, lon]) if request.metric == Some(Metric::Euclidean) => plane([lon, lat]),
        Some(pair)
            if is_asked
                && request.metric.is_none()
                && request.scale == Scale::None
                && coordinates::exceed_angles(table, pair) =>
        {
            plane(pair)
        }
        Some(pair) => Choice::position(table, pair).map(Some),
        None if rescales => Ok(None),
        None => coordinates::projected(table, open)?.map_or(Ok(None), plane),
    }
}

/// The latitude and longitude for `--metric geographic`. Where nothing names them so, they are y and x.
fn as_angles(table: &Table, request: &Request, open: &[usize]) -> Result<[usize; 2]> {
    if let Some(pair) = coordinates::named(table, open)? {
        return Ok(pair);
    }
    let columns = match coordinates::projected(table, open)?.or(x_and_y(table, open)) {
        Some(pair) => pair.to_vec(),
        None if request.selection.columns.is_empty() => Sieve::default().choose(table, open)?.sources(),
        None => open.to_vec(),
    };
    match columns[..] {
        [x, y] => Ok([y, x]),
        _ => bail!(
            "{}: --metric geographic needs a position; name its columns with --lat and --lon",
            table.file()
        ),
    }
}

/// The columns named just x and y, if both are `open`.
fn x_and_y(table: &Table, open: &[usize]) -> Option<[usize; 2]> {
    let [x, y] = ["x", "y"].map(|axis| table.named(axis).filter(|column| open.contains(column)));
    Some([x?, y?])
}

fn as_asked(table: &Table, columns: &[usize], missing: Missing) -> Result<Choice> {
    let choice = Choice::exactly(table, columns)?;
    for used in &choice.used {
        let empty = used.values.iter().filter(|value| value.is_nan()).count();
        if missing == Missing::Fill && is_sparse(empty, table.len()) {
            bail!(
                "{}: column {} is empty in {empty} of {} rows, too many to fill in (over 20%); \
                 leave it out, or give --missing skip to group only the complete rows",
                table.file(),
                used.column.name,
                table.len()
            );
        }
    }
    Ok(choice)
}

/// A network's `x` and `y` are where its nodes are, whatever colours or counts they also have.
/// Takes those other columns out of `open`.
fn beside_layout(table: &Table, open: &mut Vec<usize>) -> Vec<usize> {
    if table.links().is_none() || x_and_y(table, open).is_none() {
        return Vec::new();
    }
    open.extract_if(.., |column| !table.header(*column).is_some_and(names::is_xyz)).collect()
}
