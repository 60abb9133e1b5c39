//! Placing new rows.

use crate::cells::{Cells, squared};
use crate::{Data, Error, Model};

/// How a new row finds its group. Its answer never depends on the other rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// By the boundaries of the fit: the tree, or centres and prices.
    #[default]
    Boundary,
    /// By the nearest centre.
    Nearest,
}

impl Model {
    /// Each row's group, from 0.
    pub fn predict(&self, data: &Data, rule: Rule) -> Result<Vec<u32>, Error> {
        self.expect_columns(data)?;
        let points = self.metric().embed(data)?;
        let rows = points.chunks_exact(self.cells.dims);
        let free = Cells::free(self.cells.centres.clone(), self.cells.dims);
        Ok(match (rule, &self.tree) {
            (Rule::Nearest, _) => rows.map(|row| free.owner(row)).collect(),
            (Rule::Boundary, None) => rows.map(|row| self.cells.owner(row)).collect(),
            (Rule::Boundary, Some(tree)) => {
                let groups = tree.groups_of_nodes();
                let descend = |row: &[f64]| {
                    let splits = tree.splits.iter().enumerate();
                    splits.fold(0, |node, (i, s)| {
                        if s.node == node { 2 * i + 1 + usize::from(s.plane.height(row) > 0.0) } else { node }
                    })
                };
                rows.filter_map(|row| groups[descend(row)]).collect()
            }
        })
    }

    /// The distance from each row to each centre, row after row; great-circle km on the sphere.
    pub fn transform(&self, data: &Data) -> Result<Vec<f64>, Error> {
        self.expect_columns(data)?;
        let points = self.metric().embed(data)?;
        let centres = || self.cells.centres.chunks_exact(self.cells.dims);
        let rows = points.chunks_exact(self.cells.dims);
        Ok(rows
            .flat_map(|row| centres().map(|centre| self.metric().distance(squared(row, centre))))
            .collect())
    }

    /// Sets the threads that placing rows may use; `None` uses every core.
    pub fn set_threads(&mut self, threads: Option<usize>) {
        self.options.threads = threads;
    }
}
