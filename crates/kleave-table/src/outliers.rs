//! Positions that are probably mistakes: a failed geocode at 0, 0, and rows far from all the rest.

use kleave::{Data, Metric, Model};
use kleave_io::{Table, listed};
use rayon::prelude::*;

use crate::columns::choice::{Choice, Space, Used};
use crate::error::{Result, bail};
use crate::request::Missing;

/// 0° N, 0° E is open sea, 570 km from land. Rows nearer to it than this many km may be at sea too.
const OPEN_SEA: f64 = 500.0;
/// The share of the rows, from the middle out, whose reach sets the scale for being far.
const BULK: f64 = 0.95;
/// Fewer rows have no bulk to be far from.
const FEWEST_ROWS: usize = 5;
/// The farthest rows that are examined.
const MOST_FAR_ROWS: usize = 20;
/// The rows that one task embeds.
const BLOCK: usize = 16_384;

/// Great-circle km between two positions, each a latitude and a longitude.
fn km(from: [f64; 2], to: [f64; 2]) -> f64 {
    let [[lat, lon], [to_lat, to_lon]] = [from, to].map(|angles| angles.map(f64::to_radians));
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let half_chord = (haversine(to_lat - lat) + lat.cos() * to_lat.cos() * haversine(to_lon - lon)).sqrt();
    2.0 * kleave::EARTH_RADIUS * half_chord.min(1.0).asin()
}

/// Empties the positions at exactly 0, 0, if `is_apart` finds that no real row would be there.
pub fn drop_failed_geocodes(
    table: &Table,
    choice: &mut Choice,
    missing: Missing,
    is_apart: impl FnOnce(&[f64], &[f64]) -> bool,
) -> Result<()> {
    let (Space::Sphere, [Used { source, values: lats, .. }, Used { values: lons, .. }]) =
        (choice.space, &mut choice.used[..])
    else {
        return Ok(());
    };
    let failed: Vec<_> = (0..lats.len()).filter(|&row| lats[row] == 0.0 && lons[row] == 0.0).collect();
    if failed.is_empty() || !is_apart(lats, lons) {
        return Ok(());
    } else if missing == Missing::Error {
        let problem = "with a longitude of 0 is a failed geocode, which --missing error forbids";
        bail!(table.cell_error(failed[0], *source, problem));
    }
    failed.iter().for_each(|&row| (lats[row], lons[row]) = (f64::NAN, f64::NAN));
    let places = listed(failed.iter().map(|&row| table.place(row).to_string()));
    choice.notes.push(format!("0, 0 is taken for a failed geocode, and so for no position: {places}"));
    Ok(())
}

/// Whether 0, 0 stands apart from these positions, as what geocoders give when they fail. On a grid
/// that covers the sea it does not: its nearest neighbour has none that is much nearer.
pub fn origin_is_apart(positions: impl Iterator<Item = [f64; 2]> + Clone) -> bool {
    let nearest = |from: [f64; 2]| {
        let others = positions.clone().filter(|&to| to != from && to != [0.0; 2]);
        let known = others.map(|to| (km(from, to), to)).filter(|(distance, _)| !distance.is_nan());
        known.min_by(|a, b| a.partial_cmp(b).expect("none is NaN"))
    };
    nearest([0.0; 2]).is_some_and(|(gap, neighbour)| {
        gap > OPEN_SEA && nearest(neighbour).is_some_and(|(spacing, _)| gap > 2.0 * spacing)
    })
}

/// Whether 0, 0 lies far outside each of a model's groups. No new row has a say, since a row's group
/// never depends on the others.
pub fn origin_is_outside(model: &Model) -> bool {
    let weight: f64 = model.groups().iter().map(|group| group.weight).sum();
    // A cut tree keeps no radii, and few rows lie beyond three times the root mean square.
    let typical = 3.0 * (model.sse() / weight).sqrt();
    let centres = model.centres();
    let mut groups = centres.as_chunks().0.iter().zip(model.groups());
    groups.all(|(&centre, group)| km([0.0; 2], centre) > group.radius.unwrap_or(typical) + OPEN_SEA)
}

/// The rows that are farther from every row at another position than most rows are from the middle of
/// them all, in order. `values` holds the positions, row after row.
pub fn far_rows(values: &[f64], dims: usize, metric: Metric) -> Vec<usize> {
    let rows = values.len() / dims;
    let blocks = values.par_chunks(BLOCK * dims).map(|block| metric.embed(&Data::new(block, dims)?));
    // The fit reports the values that it refuses.
    let Some(blocks) = blocks.collect::<Result<Vec<_>, _>>().ok().filter(|_| rows >= FEWEST_ROWS) else {
        return Vec::new();
    };
    let width = blocks[0].len() / rows.min(BLOCK);
    let point = |row: usize| &blocks[row / BLOCK][row % BLOCK * width..][..width];
    let squared = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();

    let sum = |axis| blocks.iter().map(|block| block[axis..].iter().step_by(width).sum::<f64>()).sum::<f64>();
    let middle: Vec<f64> = (0..width).into_par_iter().map(|axis| sum(axis) / rows as f64).collect();
    let mut by_distance: Vec<(f64, usize)> = (0..rows)
        .into_par_iter()
        .with_min_len(BLOCK)
        .map(|row| (squared(point(row), &middle), row))
        .collect();
    let edge = (BULK * (rows - 1) as f64) as usize;
    let (_, &mut (reach, _), outer) = by_distance.select_nth_unstable_by(edge, |a, b| a.0.total_cmp(&b.0));

    // A row beyond twice the reach is more than the reach from all of the bulk, so only outer rows can be near it.
    let mut far: Vec<_> = outer.iter().copied().filter(|&(distance, _)| distance > 4.0 * reach).collect();
    far.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let is_alone = |&row: &usize| {
        let gaps = outer.iter().map(|&(_, other)| squared(point(row), point(other)));
        gaps.filter(|&gap| gap > 0.0).all(|gap| gap > reach)
    };
    let mut far: Vec<_> = far.into_iter().take(MOST_FAR_ROWS).map(|(_, row)| row).filter(is_alone).collect();
    far.sort_unstable();
    far
}
