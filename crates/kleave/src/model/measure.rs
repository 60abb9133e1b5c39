//! Evaluates labels against a model.

use super::evaluate::{Evaluation, Evaluator};
use super::fitted::{Group, Model};
use crate::problem::{CentreRule, Data, Init, LoadLimit, Method, NO_GROUP, Options, Route, Rules, Totals};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::space::squared;

impl Model {
    /// The figures of the groups that `labels` make of `data` about this model's centres, and which of
    /// the model's rules they break. Limits about a mean follow the mean of these rows, and a limit on a
    /// load that they do not have is passed over. A label may be [`NO_GROUP`].
    ///
    /// ```
    /// use kleave::{Balance, Constraint, Data, Options};
    ///
    /// let data = Data::new(&[0.0, 1.0, 10.0, 11.0], 1)?;
    /// let model = Options::new(Balance::default().max_size(2.0)).fit(&data)?.model;
    /// let found = model.evaluate(&data, &[0, 0, 0, 1])?;
    /// assert_eq!((&found.violations[0].rule, found.violations[0].value), (&Constraint::MaxSize, 3.0));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn evaluate(&self, data: &Data, labels: &[u32]) -> Result<Evaluation, Error> {
        data.expect_labels(labels, self.k())?;
        self.expect_columns(data)?;
        let mut options = Options { k: Some(self.k()), init: Init::Auto, ..self.options.clone() };
        if let Method::Balance(balance) = &mut options.method {
            let is_known =
                |name: &str| name == LoadLimit::ROWS || data.loads.iter().any(|load| load.name == name);
            balance.loads.retain(|limit| is_known(&limit.name));
            balance.max_moves.take_if(|moves| moves.load().is_some_and(|name| !is_known(name)));
        }
        Context::run(options.threads, data.rows() * data.dims * 16, &(), |cx| {
            let mut shards = Shards::of_data(cx, data, options.metric, cx.threads)?;
            shards.check_values(cx)?;
            let rules = Rules::resolve(
                &options,
                Totals::gather(cx, &mut shards, options.metric)?,
                CentreRule::exact(options.metric),
            )?;
            let (labelling, network) = (shards.listed(labels), data.links.map(|_| (data, labels)));
            let evaluator = Evaluator {
                rules: &rules,
                labelling: &labelling,
                centres: &self.sites(),
                network,
                wants_distances: true,
            };
            let mut found = evaluator.run(cx, &mut shards)?.0;
            if options.route != Route::Straight {
                self.routes(cx, data)?.remeasure(&mut found, data, labels, rules.max_radius);
            }
            Ok(found)
        })
    }

    /// The groups that `labels` make of `data`, with this model's limits, and their squared error.
    pub fn measure(&self, data: &Data, labels: &[u32]) -> Result<(Vec<Group>, f64), Error> {
        let Evaluation { groups, sse, .. } = self.evaluate(data, labels)?;
        let limited = groups.into_iter().zip(&self.groups).map(|(group, own)| Group {
            min: own.min,
            max: own.max,
            ..group
        });
        Ok((limited.collect(), sse))
    }

    /// The distance from each row to the centre of its label, or NaN if that is [`NO_GROUP`].
    pub fn distances(&self, data: &Data, labels: &[u32]) -> Result<Vec<f64>, Error> {
        data.expect_labels(labels, self.k())?;
        if let Some(distances) = self.on_routes(data, &(), |_, routes| Ok(routes.distances(labels)))? {
            return Ok(distances);
        }
        let (sites, metric) = (self.sites(), self.metric());
        self.for_runs(data, 1, &(), |_, rows, first, distances| {
            let mut point = vec![0.0; rows.dims];
            for (row, (distance, &label)) in distances.iter_mut().zip(&labels[first..]).enumerate() {
                rows.read(row, &mut point);
                *distance = if label == NO_GROUP {
                    f64::NAN
                } else {
                    metric.distance(squared(&point, sites.centre(label as usize)))
                };
            }
            Ok(())
        })
    }

    pub(crate) fn expect_columns(&self, data: &Data) -> Result<(), Error> {
        if data.dims == self.dims() {
            Ok(())
        } else {
            Err(Error::Columns { found: data.dims, expected: self.dims() })
        }
    }
}
