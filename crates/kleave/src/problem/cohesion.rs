//! How well any groups hold together along links.

use std::collections::BTreeSet;

use super::data::{Code, Data};
use crate::runtime::Error;
use crate::space::Links;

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
