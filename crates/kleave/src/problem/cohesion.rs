//! What can be said of any groups, or any rows, once their links are known.

use std::collections::BTreeSet;

use super::data::{Code, Data};
use crate::numeric::ExactSum;
use crate::runtime::Error;
use crate::space::{Links, Metric, bridges, natural_neighbours};

/// How well groups hold together along links. Repeated links count once, and self-links not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cohesion {
    /// The distinct links.
    pub links: u64,
    /// Those that join two groups.
    pub cut_links: u64,
    /// For each group, the pieces that it falls into when it may use only its own links.
    pub pieces: Vec<u64>,
    /// For each group, its nodes that have a link to another group.
    pub border_nodes: Vec<u64>,
    /// The rows that lie outside the largest piece of their group.
    pub outlying_rows: u64,
}

impl Cohesion {
    /// Measures the `k` groups that `labels` make of `data`.
    ///
    /// ```
    /// let data = kleave::Data::new(&[0.0, 9.0, 1.0], 1)?.with_links(&[[0, 1], [1, 2]])?;
    /// let cohesion = kleave::Cohesion::measure(&data, &[0, 1, 0], 2)?;
    /// assert_eq!((cohesion.cut_links, cohesion.pieces), (2, vec![2, 1]));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn measure(data: &Data, labels: &[u32], k: usize) -> Result<Self, Error> {
        data.expect_labels(labels, k)?;
        let links = Links::new(data.rows(), data.links.unwrap_or_default());
        let (mut pieces, mut border_nodes, mut cut_ends) = (vec![0; k], vec![0; k], 0);
        let (found, mut largest) = (links.pieces(labels), vec![0; k]);
        let mut sizes = vec![0; found.count()];
        found.of_node.iter().for_each(|&piece| sizes[piece as usize] += 1);
        let mut outlying_rows = 0;
        for (&node, size) in found.first_nodes.iter().zip(sizes) {
            let group = labels[node as usize] as usize;
            if group < k {
                outlying_rows += largest[group].min(size);
                (pieces[group], largest[group]) = (pieces[group] + 1, largest[group].max(size));
            }
        }
        for (node, &label) in (0..).zip(labels) {
            let foreign = links.of(node).iter().filter(|&&other| labels[other as usize] != label).count();
            border_nodes
                .get_mut(label as usize)
                .into_iter()
                .for_each(|nodes| *nodes += u64::from(foreign > 0));
            cut_ends += foreign as u64;
        }
        Ok(Self { links: links.count() as u64, cut_links: cut_ends / 2, pieces, border_nodes, outlying_rows })
    }

    /// Each group's pieces, if rows that stay together count as linked. Pieces of pinned rows alone, with
    /// those that stay with them, do not count.
    pub(crate) fn pieces_under_rules(&self, data: &Data, labels: &[u32]) -> Vec<u64> {
        let [together, pins] =
            [Code::Together, Code::Pin].map(|code| data.codes[code as usize].unwrap_or_default());
        if together.is_empty() && pins.is_empty() {
            return self.pieces.clone();
        }
        let mut sets: Vec<_> =
            together.iter().zip(0..).filter_map(|(set, row)| Some([(*set)?, row])).collect();
        sets.sort_unstable();
        let fellows =
            sets.windows(2).filter(|pair| pair[0][0] == pair[1][0]).map(|pair| [pair[0][1], pair[1][1]]);
        let pairs: Vec<_> = data.links.unwrap_or_default().iter().copied().chain(fellows).collect();
        let found = Links::new(data.rows(), &pairs).pieces(labels);
        let set = |row: usize| together.get(row).copied().flatten();
        let is_pinned = |row: &usize| pins.get(*row).is_some_and(Option::is_some);
        let pinned_sets: BTreeSet<_> = (0..data.rows()).filter(is_pinned).filter_map(set).collect();
        let mut is_free = vec![false; found.count()];
        for (row, &piece) in found.of_node.iter().enumerate() {
            is_free[piece as usize] |=
                !is_pinned(&row) && set(row).is_none_or(|set| !pinned_sets.contains(&set));
        }
        let mut pieces = vec![0; self.pieces.len()];
        for (&node, is_free) in found.first_nodes.iter().zip(is_free) {
            pieces
                .get_mut(labels[node as usize] as usize)
                .into_iter()
                .for_each(|count| *count += u64::from(is_free));
        }
        pieces
    }
}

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
