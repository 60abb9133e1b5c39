//! Placing new rows.

use super::fitted::Model;
use crate::numeric::with_values;
use crate::problem::Data;
use crate::runtime::{Context, Error, vectorised};
use crate::shards::queries::check_values;
use crate::shards::{Leaves, Rows};
use crate::space::scan::{Goal, Scan, Scanner};
use crate::space::{PowerDiagram, WIDE, squared};

/// Below this many rows, preparing a fast scan takes longer than the plain one.
const FEW_ROWS: usize = 8;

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
        if let (Rule::Boundary, Some(tree)) = (rule, &self.tree) {
            let groups = tree.groups_of_nodes();
            return self.for_runs(data, 1, |cx, rows, labels| {
                let mut leaves = Leaves::new(cx.level, rows, None);
                tree.splits.iter().for_each(|split| leaves.divide(cx.level, rows, split.node, &split.plane));
                leaves.label(&groups, labels);
                Ok(())
            });
        }
        let free =
            (rule == Rule::Nearest).then(|| PowerDiagram::free(self.cells.centres.clone(), self.cells.dims));
        let cells = free.as_ref().unwrap_or(&self.cells);
        let query = (data.rows() >= FEW_ROWS).then(|| Scan::new(cells, Goal::Best));
        self.for_runs(data, 1, |cx, rows, labels| match &query {
            Some(query) => Scanner::once(cx.level, rows.values(), rows.dims, cells.k()).label(cx, rows.values(), query, labels),
            None => {
                with_values!(rows.values(), values => {
                    labels.iter_mut().zip(values.chunks_exact(rows.dims)).for_each(|(label, row)| *label = cells.owner(row));
                });
                Ok(())
            }
        })
    }

    /// The distance from each row to each centre, row after row; great-circle km on the sphere.
    pub fn transform(&self, data: &Data) -> Result<Vec<f64>, Error> {
        self.for_runs(data, self.k(), |cx, rows, distances| {
            let mut point = vec![0.0; rows.dims];
            vectorised!(
                cx.level,
                for (row, distances) in distances.chunks_exact_mut(self.k()).enumerate() {
                    rows.read(row, &mut point);
                    for (distance, centre) in
                        distances.iter_mut().zip(self.cells.centres.chunks_exact(rows.dims))
                    {
                        *distance = self.metric().distance(squared(&point, centre));
                    }
                }
            );
            Ok(())
        })
    }

    /// Sets the threads that placing rows may use; `None` uses every core.
    pub fn set_threads(&mut self, threads: Option<usize>) {
        self.options.threads = threads;
    }

    /// Checks runs of rows that fit in the cache, and has `job` write `width` results for each row.
    fn for_runs<T: Send + Clone + Default>(
        &self,
        data: &Data,
        width: usize,
        job: impl Fn(Context, &Rows, &mut [T]) -> Result<(), Error> + Sync + Send,
    ) -> Result<Vec<T>, Error> {
        self.expect_columns(data)?;
        let run_rows = if data.dims < WIDE {
            (32 * self.k()).max(1 << 14)
        } else {
            ((1 << 17) / data.dims).max(256).next_multiple_of(64)
        };
        let mut results = vec![T::default(); data.rows() * width];
        Context::run(self.options.threads, data.rows() * data.dims * self.k().clamp(8, 64), &(), |cx| {
            cx.map(
                results.chunks_mut(run_rows * width).zip((0..).step_by(run_rows)).collect(),
                |(results, first)| {
                    let part = data.slice(first..first + results.len() / width);
                    let mut run = || {
                        let rows = Rows::of_data(&part, self.metric())?;
                        // Wide scans bear any value and fetch rows while they work, so the check finds those in cache.
                        if rows.dims >= WIDE {
                            job(cx, &rows, results)?;
                            return check_values(cx.level, &rows);
                        }
                        check_values(cx.level, &rows)?;
                        job(cx, &rows, results)
                    };
                    run().map_err(|error| error.after_rows(first))
                },
            )
        })?;
        Ok(results)
    }
}
