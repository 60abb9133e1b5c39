//! The end of every fit: evaluates a solution, and makes a model of it.

use std::borrow::Cow;

use super::evaluate::{Evaluation, Evaluator};
use super::fitted::{Fit, Model};
use super::routes::Routes;
use crate::fit::{Found, Solution};
use crate::problem::{CentreRule, Centres, Data, Gauge, NO_GROUP, Options, Rules, Totals};
use crate::runtime::{Constraint, Context, Error, ErrorKind, Nearest, Violation};
use crate::shards::queries::Strays;
use crate::shards::{Boundaries, Labelling, Shards};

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
