//! Evaluates labels against a model, and makes a model of a solution.

use std::borrow::Cow;

use super::evaluate::{Evaluation, Evaluator};
use super::fitted::{Fit, Group, Model};
use super::routes::Routes;
use crate::fit::{Found, Solution};
use crate::problem::{
    CentreRule, Centres, Data, Gauge, Init, LoadLimit, Method, NO_GROUP, Options, Route, Rules, Totals,
};
use crate::runtime::{Constraint, Context, Error, ErrorKind, Nearest, Violation};
use crate::shards::queries::Strays;
use crate::shards::{Boundaries, Labelling, Shards};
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

/// The end of a fit.
pub(crate) struct Conclusion {
    pub model: Model,
    pub labelling: Labelling,
    pub off_boundary: u64,
    pub violations: Vec<Violation>,
    is_hopeless: bool,
}

impl Conclusion {
    /// Evaluates what a method found. `data` holds the rows if they are here.
    pub fn new(
        cx: Context,
        shards: &mut Shards,
        options: &Options,
        rules: &Rules,
        found: Found,
        data: Option<&Data>,
    ) -> Result<Self, Error> {
        let Found { mut solution, labelling } = found;
        // On a ground the solution has the centres' numbers, and a model has their places.
        let routes = rules.gauge.ground.clone().map(|ground| {
            let points = solution.centres.take().unwrap_or_else(|| solution.cells.centres.clone());
            let (mut gauge, centres) = (Gauge::new(options), Centres { dims: 1, points });
            gauge.ground = Some(ground);
            let places = rules
                .given_places
                .clone()
                .filter(|_| rules.is_fixed)
                .unwrap_or_else(|| gauge.places(&centres));
            (solution.cells.dims, solution.cells.centres) = (places.dims, places.points);
            Routes { gauge, centres }
        });
        let boundaries = Boundaries {
            cells: solution.cells,
            by_distance: solution.by_distance,
            tree: solution.tree,
            enclaves: solution.enclaves,
            classes: solution.classes,
        };
        let mut model = Model::new(options.clone(), boundaries, solution.centres);
        let labelled = data
            .filter(|_| rules.is_connected || !rules.gauge.is_plain())
            .map(|data| Ok::<_, Error>((data, shards.labels(cx, &labelling)?)))
            .transpose()?;
        let labelled = labelled.as_ref().map(|(data, labels)| (*data, &labels[..]));
        let network = labelled.filter(|_| rules.is_connected);
        let evaluator = Evaluator {
            rules,
            labelling: &labelling,
            centres: &model.sites(),
            network,
            wants_distances: false,
        };
        let (mut evaluation, mut off_boundary) = evaluator.run(cx, shards)?;
        if let Some((data, labels)) = labelled.filter(|_| routes.is_none() && options.has_row_centres()) {
            model.find_centre_rows(data, labels)?;
        }
        if let Some((routes, (data, labels))) = routes.zip(labelled) {
            routes.remeasure(&mut evaluation, data, labels, rules.max_radius);
            let owners = routes.owners(cx, data, model.prices(), model.classes())?;
            off_boundary =
                labels.iter().zip(owners).filter(|&(&own, owner)| own != owner && own != NO_GROUP).count()
                    as u64;
            model.centre_rows = Some(routes.centres.numbers());
            model.cost_columns = data.costs.filter(|_| routes.gauge.is_table()).map(|costs| costs.1);
        } else if matches!(labelling, Labelling::Listed(_) | Labelling::Selected { .. }) {
            off_boundary =
                shards.ask(cx, &Strays(Cow::Borrowed(&labelling), Cow::Borrowed(&model.boundaries)))?;
        }
        let Evaluation { groups, loads, sse, mut violations, .. } = evaluation;
        let empty = (0..groups.len())
            .filter(|&group| groups[group].size == 0 && solution.fault.is_some() && !rules.may_be_empty);
        violations.extend(empty.map(|group| Violation {
            rule: Constraint::NonEmpty,
            group: Some(group),
            value: 0.0,
            limit: 1.0,
            rows: Vec::new(),
        }));
        (model.groups, model.loads, model.sse, model.weighted) =
            (groups, loads, sse, rules.totals.is_weighted);
        (model.iterations, model.converged) = (solution.iterations, solution.converged);
        Ok(Self {
            model,
            labelling,
            off_boundary,
            violations,
            is_hopeless: solution.fault == Some(ErrorKind::Infeasible),
        })
    }

    /// Refuses a plan that breaks a rule, so that none is ever returned.
    pub fn within_rules(mut self, cx: Context, shards: &mut Shards) -> Result<Self, Error> {
        if self.violations.is_empty() {
            return Ok(self);
        }
        let miss = |violation: &Violation| {
            (violation.value - violation.limit).abs() / violation.limit.max(violation.value)
        };
        self.violations.sort_by(|a, b| miss(b).total_cmp(&miss(a)));
        let sizes = self.model.groups.iter().map(|group| group.weight).collect();
        let nearest = Box::new(Nearest {
            labels: shards.labels(cx, &self.labelling)?,
            sizes,
            violations: self.violations,
        });
        Err(if self.is_hopeless { Error::Impossible(nearest) } else { Error::GaveUp(nearest) })
    }
}

impl Fit {
    /// The fit of a method that has no rules to check, and labels the rows itself.
    pub(crate) fn of_labels(
        options: &Options,
        data: &Data,
        solution: Solution,
        labels: Vec<u32>,
    ) -> Result<Self, Error> {
        let (cx, metric) = (Context::serial(&()), options.metric);
        let mut shards = Shards::of_data(cx, data, metric, 1)?;
        let rules = Rules::resolve(
            &Options::kmeans(1),
            Totals::gather(cx, &mut shards, metric)?,
            CentreRule::exact(metric),
        )?;
        let found = Found { solution, labelling: shards.listed(&labels) };
        let Conclusion { model, off_boundary, .. } =
            Conclusion::new(cx, &mut shards, options, &rules, found, None)?;
        Ok(Self { model, labels, off_boundary })
    }
}
