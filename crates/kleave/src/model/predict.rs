//! Placing new rows.

use super::fitted::Model;
use crate::problem::{Code, Data};
use crate::runtime::{Context, Error, Monitor, vectorised};
use crate::shards::queries::check_values;
use crate::shards::{Boundaries, Locator, Rows};
use crate::space::{PowerDiagram, WIDE, squared};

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
    /// Each row's group, from 0. A row with a code of [`Data::with_within`] gets a group of that code,
    /// or [`NO_GROUP`](crate::NO_GROUP) if the plan has none.
    pub fn predict(&self, data: &Data, rule: Rule) -> Result<Vec<u32>, Error> {
        self.predict_watched(data, rule, &())
    }

    /// Like [`Model::predict`], with a way to cancel.
    pub fn predict_watched(&self, data: &Data, rule: Rule, monitor: &dyn Monitor) -> Result<Vec<u32>, Error> {
        let routed = self.on_routes(data, monitor, |cx, routes| {
            let prices = if rule == Rule::Nearest { &vec![0.0; self.k()] } else { self.prices() };
            let labels = routes.owners(cx, data, prices, self.classes())?;
            routes.expect_reached(&labels).map(|()| labels)
        })?;
        if let Some(labels) = routed {
            return Ok(labels);
        }
        let nearest = (rule == Rule::Nearest).then(|| {
            let cells = PowerDiagram::free(self.working_centres().to_vec(), self.boundaries.cells.dims);
            Boundaries { cells, classes: self.boundaries.classes.clone(), ..Boundaries::default() }
        });
        let locator = Locator::new(nearest.as_ref().unwrap_or(&self.boundaries), data.rows());
        self.for_runs(data, 1, monitor, |cx, rows, first, labels| {
            let within =
                data.codes[Code::Within as usize].map_or(&[][..], |codes| &codes[first..][..labels.len()]);
            locator.label(cx, rows, within, labels)
        })
    }

    /// The distance from each row to each centre, row after row; great-circle km on the sphere.
    pub fn transform(&self, data: &Data) -> Result<Vec<f64>, Error> {
        let routed = self.on_routes(data, &(), |_, routes| {
            Ok((0..data.rows() * self.k())
                .map(|pair| routes.distance(pair / self.k(), pair % self.k()))
                .collect())
        })?;
        if let Some(distances) = routed {
            return Ok(distances);
        }
        self.for_runs(data, self.k(), &(), |cx, rows, _, distances| {
            let mut point = vec![0.0; rows.dims];
            vectorised!(
                cx.level,
                for (row, distances) in distances.chunks_exact_mut(self.k()).enumerate() {
                    rows.read(row, &mut point);
                    for (distance, centre) in
                        distances.iter_mut().zip(self.working_centres().chunks_exact(rows.dims))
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

    /// Checks runs of rows that fit in the cache, and has `job` write `width` results for each row,
    /// given the number of the first.
    pub(super) fn for_runs<T: Send + Clone + Default>(
        &self,
        data: &Data,
        width: usize,
        monitor: &dyn Monitor,
        job: impl Fn(Context, &Rows, usize, &mut [T]) -> Result<(), Error> + Sync + Send,
    ) -> Result<Vec<T>, Error> {
        self.expect_columns(data)?;
        let run_rows = if data.dims < WIDE {
            (32 * self.k()).max(1 << 14)
        } else {
            ((1 << 17) / data.dims).max(256).next_multiple_of(64)
        };
        let mut results = vec![T::default(); data.rows() * width];
        Context::run(self.options.threads, data.rows() * data.dims * self.k().clamp(8, 64), monitor, |cx| {
            cx.map(
                results.chunks_mut(run_rows * width).zip((0..).step_by(run_rows)).collect(),
                |(results, first)| {
                    cx.proceed()?;
                    let part = data.slice(first..first + results.len() / width);
                    let mut run = || {
                        let rows = Rows::of_data(&part, self.metric())?;
                        // Wide scans bear any value and fetch rows while they work, so the check finds those in cache.
                        if rows.dims >= WIDE {
                            job(cx, &rows, first, results)?;
                            return check_values(cx.level, &rows);
                        }
                        check_values(cx.level, &rows)?;
                        job(cx, &rows, first, results)
                    };
                    run().map_err(|error| error.after_rows(first))
                },
            )
        })?;
        Ok(results)
    }
}
