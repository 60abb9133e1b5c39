//! Finding and checking the columns of a position.

use std::collections::{BTreeMap, HashMap};

use kleave_io::{Numbers, Table, listed, quoted};

use super::names::{Axis, axis, plane_axis};
use super::pair;
use crate::error::{Error, Result, bail};
use crate::request::Selection;

/// The columns that `--lat` and `--lon` name.
pub fn given(table: &Table, selection: &Selection) -> Result<Option<[usize; 2]>> {
    let Some([lat, lon]) = &selection.position else {
        return Ok(None);
    };
    let columns = [table.column(lat)?, table.column(lon)?];
    if columns[0] == columns[1] && table.numbers(&columns[..1])[0].is_numeric() {
        bail!("--lat and --lon both name column {}, which holds one number a row", table.names()[columns[0]]);
    }
    Ok(Some(columns))
}

/// The one pair among `columns` that is named like latitude and longitude, or twice a column that holds both.
/// Values alone never decide.
pub fn named(table: &Table, columns: &[usize]) -> Result<Option<[usize; 2]>> {
    if let Some(pair) = table.position().filter(|pair| pair.iter().all(|column| columns.contains(column))) {
        return Ok(Some(pair));
    }
    let mut found: [Vec<(usize, String)>; 2] = Default::default();
    for &column in columns {
        if let Some((axis, rest)) = table.header(column).and_then(axis) {
            found[usize::from(axis == Axis::Longitude)].push((column, rest));
        }
    }
    if found.iter().any(Vec::is_empty) {
        return in_one_column(table, columns);
    }
    if found.iter().any(|named| named.len() > 1) {
        // A second pair in words, such as 40°26'46"N, is no rival to one in numbers.
        for named in &mut found {
            let read = table.degrees(&named.iter().map(|(column, _)| *column).collect::<Vec<_>>());
            if read.iter().any(Numbers::is_numeric) {
                let mut numeric = read.iter().map(Numbers::is_numeric);
                named.retain(|_| numeric.next() == Some(true));
            }
        }
    }

    let [lats, lons] = &found;
    let mut by_rest: HashMap<&str, Vec<usize>> = HashMap::new();
    lons.iter().for_each(|(column, rest)| by_rest.entry(rest).or_default().push(*column));
    let partners = |(lat, rest): &(usize, String)| {
        let lat = *lat;
        by_rest.get(rest.as_str()).into_iter().flatten().map(move |&lon| [lat, lon])
    };
    let pairs: Vec<[usize; 2]> = lats.iter().flat_map(partners).take(2).collect();
    match (&lats[..], &lons[..], &pairs[..]) {
        ([(lat, _)], [(lon, _)], _) => Ok(Some([*lat, *lon])),
        // `long_term_debt` beside `lat` and `lon` has no partner.
        ([_], _, [pair]) | (_, [_], [pair]) => Ok(Some(*pair)),
        _ => {
            let [lats, lons] =
                [lats, lons].map(|named| listed(named.iter().map(|(column, _)| &table.names()[*column])));
            bail!(
                "{}: several columns look like coordinates (latitude: {lats}; longitude: {lons}); \
                 choose a pair with --lat and --lon, or other columns with --columns",
                table.file()
            )
        }
    }
}

fn in_one_column(table: &Table, columns: &[usize]) -> Result<Option<[usize; 2]>> {
    match columns.iter().copied().filter(|&column| pair::holds_positions(table, column)).collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [column] => Ok(Some([column; 2])),
        ref several => Err(ambiguous(table, several)),
    }
}

fn ambiguous(table: &Table, columns: &[usize]) -> Error {
    Error::Data(format!(
        "{}: several columns look like coordinates ({}); choose with --columns",
        table.file(),
        listed(columns.iter().map(|&column| &table.names()[column]))
    ))
}

/// The one pair of numeric columns among `columns` that is named like x and y on a projected map.
pub fn projected(table: &Table, columns: &[usize]) -> Result<Option<[usize; 2]>> {
    if let Some(pair) =
        table.plane_position().filter(|pair| pair.iter().all(|column| columns.contains(column)))
    {
        return Ok(Some(pair));
    }
    let mut by_rest: BTreeMap<String, [Option<usize>; 2]> = BTreeMap::new();
    for &column in columns {
        if let Some((axis, rest)) = table.header(column).and_then(plane_axis) {
            by_rest.entry(rest).or_default()[axis].get_or_insert(column);
        }
    }
    let mut pairs: Vec<_> = by_rest.into_values().filter_map(|[x, y]| Some([x?, y?])).collect();
    pairs.retain(|pair| table.numbers(pair).iter().all(Numbers::is_numeric));
    if pairs.len() > 1 {
        return Err(ambiguous(table, pairs.as_flattened()));
    }
    Ok(pairs.pop())
}

/// Whether the columns hold numbers that no angle has.
pub fn exceed_angles(table: &Table, pair: [usize; 2]) -> bool {
    let mut columns = table.degrees(&pair).into_iter().filter_map(|numbers| numbers.into_values().ok());
    columns.any(|values| values.iter().any(|value| value.abs() > 360.0))
}

/// Refuses an angle that is off the globe. Returns a note if the pair is valid but looks swapped.
pub fn check(table: &Table, pair: [usize; 2], [lats, lons]: [&[f64]; 2]) -> Result<Option<String>> {
    let [lat, lon] = pair.map(|column| &table.names()[column]);
    let beyond = |values: &[f64], limit: f64| values.iter().position(|value| value.abs() > limit);
    let swap_fits = || beyond(lons, 90.0).is_none() && beyond(lats, 360.0).is_none();
    let swap = match pair[0] == pair[1] {
        true => {
            "latitude and longitude look swapped: name the column for their order, lat_lon or lon_lat".into()
        }
        false => {
            format!("latitude and longitude look swapped: try --lat {} --lon {}", quoted(lon), quoted(lat))
        }
    };
    for (values, column, limit, what) in
        [(lats, pair[0], 90.0, "latitude"), (lons, pair[1], 360.0, "longitude")]
    {
        if let Some(row) = beyond(values, limit) {
            let hint =
                if limit == 90.0 && lons[row].abs() <= 90.0 && values[row].abs() <= 360.0 && swap_fits() {
                    format!("; {swap}")
                } else if values[row].abs() > 360.0 && pair[0] != pair[1] {
                    format!(
                        "; for projected coordinates, give --columns {} --scale none",
                        quoted(format!("{lon},{lat}"))
                    )
                } else {
                    String::new()
                };
            bail!(table.cell_error(
                row,
                column,
                format_args!("is not a {what}, which lies within ±{limit}{hint}")
            ));
        }
    }
    let polar = lats.iter().filter(|lat| !(-60.0..=72.0).contains(*lat) && !lat.is_nan()).count();
    Ok((polar * 2 > lats.len() && swap_fits())
        .then(|| format!("most rows lie near a pole; if they should not, {swap}")))
}
