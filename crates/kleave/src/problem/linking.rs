//! Links for rows that have only positions, and positions for rows that have only links.

use super::data::Data;
use crate::numeric::ExactSum;
use crate::runtime::Error;
use crate::space::{Links, Metric, bridges, natural_neighbours};

/// Links each place to its natural neighbours: those whose Voronoi cells share a stretch of border with
/// its own. The network is in one piece. Rows need one or two columns.
///
/// ```
/// let square = kleave::Data::new(&[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0], 2)?;
/// let links = kleave::natural_links(&square, kleave::Metric::Euclidean)?;
/// assert_eq!(links, [[0, 1], [0, 2], [1, 3], [2, 3]]);
/// # Ok::<(), kleave::Error>(())
/// ```
pub fn natural_links(data: &Data, metric: Metric) -> Result<Vec<[u32; 2]>, Error> {
    if data.dims > 2 {
        let needs = "links, or rows that are places with two coordinates";
        return Err(Error::Needs { option: "keeping groups connected", needs });
    }
    let weight = |row: usize| data.weights.map_or(0, |weights| weights[row].to_bits());
    let mut links = natural_neighbours(&metric.embed(data)?, metric.working_dims(data.dims)?, weight);
    links.iter_mut().for_each(|link| link.sort_unstable());
    links.sort_unstable();
    Ok(links)
}

/// The links to add so that the network of `data` is in one piece, shortest first. Each separate piece
/// is linked to the nearest other, at their closest rows, until one is left.
///
/// ```
/// let data = kleave::Data::new(&[0.0, 1.0, 5.0, 7.0], 1)?.with_links(&[[0, 1]])?;
/// assert_eq!(kleave::joining_links(&data, kleave::Metric::Euclidean)?, [[2, 3], [1, 2]]);
/// # Ok::<(), kleave::Error>(())
/// ```
pub fn joining_links(data: &Data, metric: Metric) -> Result<Vec<[u32; 2]>, Error> {
    let pieces = Links::new(data.rows(), data.links.unwrap_or_default()).components();
    let mut links = bridges(&metric.embed(data)?, metric.working_dims(data.dims)?, &pieces);
    links.iter_mut().for_each(|link| link.sort_unstable());
    Ok(links)
}

/// Gives each row that holds a NaN the mean position of its linked neighbours, and returns how many
/// got one. Rows next to known ones go first, then the rows next to those, and so on. A piece of the
/// network with no known position stays as it is.
///
/// ```
/// let mut rows = [0.0, f64::NAN, 4.0, f64::NAN];
/// let placed = kleave::position_by_links(&mut rows, 1, &[[0, 1], [1, 2]], kleave::Metric::Euclidean)?;
/// assert_eq!((placed, rows[1], rows[3].is_nan()), (1, 2.0, true));
/// # Ok::<(), kleave::Error>(())
/// ```
pub fn position_by_links(
    values: &mut [f64],
    dims: usize,
    links: &[[u32; 2]],
    metric: Metric,
) -> Result<usize, Error> {
    let rows = Data::new(values, dims)?.with_links(links)?.rows();
    let mut known: Vec<bool> = values.chunks_exact(dims).map(|row| !row.iter().any(|x| x.is_nan())).collect();
    if !known.contains(&false) {
        return Ok(0);
    }
    let zeroed: Vec<f64> = values.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect();
    let mut points = metric.embed(&Data::new(&zeroed, dims)?)?;
    let (links, width) = (Links::new(rows, links), points.len() / rows);
    let mut wave: Vec<u32> = (0..rows as u32).filter(|&node| known[node as usize]).collect();
    let mut placed = 0;
    while !wave.is_empty() {
        wave = wave
            .iter()
            .flat_map(|&node| links.of(node))
            .copied()
            .filter(|&node| !known[node as usize])
            .collect();
        wave.sort_unstable();
        wave.dedup();
        for &node in &wave {
            let sources = links.of(node).iter().map(|&other| other as usize).filter(|&other| known[other]);
            let point = |other: usize| &points[other * width..][..width];
            let first = sources.clone().next().unwrap_or_default();
            // Copying keeps a node behind one site exactly on that site, which a mean may miss by a rounding.
            let (position, shown) = if sources
                .clone()
                .all(|other| values[other * dims..][..dims] == values[first * dims..][..dims])
            {
                (point(first).to_vec(), values[first * dims..][..dims].to_vec())
            } else {
                let count = sources.clone().count() as f64;
                let sum = |axis: usize| {
                    sources.clone().map(|other| point(other)[axis]).collect::<ExactSum>().value()
                };
                let mut mean: Vec<f64> = (0..width).map(|axis| sum(axis) / count).collect();
                metric.normalise(&mut mean);
                let shown = metric.project(&mean);
                (mean, shown)
            };
            points[node as usize * width..][..width].copy_from_slice(&position);
            values[node as usize * dims..][..dims].copy_from_slice(&shown);
        }
        wave.iter().for_each(|&node| known[node as usize] = true);
        placed += wave.len();
    }
    Ok(placed)
}
