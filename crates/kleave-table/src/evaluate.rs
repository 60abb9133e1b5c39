//! Judging groups that exist already about the centres of a saved model.

use kleave::{Balance, Fit, Method, Metric, Model, Options};
use kleave_io::Table;

use crate::error::Result;
use crate::explain::Explainer;
use crate::features::Features;
use crate::grouping::{Grouping, Origin};
use crate::limits::{self, Side};
use crate::request::Request;
use crate::shown::Descriptions;
use crate::{areas, links, saved};

/// Judges the groups of [`Request::labels`] by the model's rules and the request's, with the model's
/// columns, scaling and centres.
pub fn evaluate_with_model(table: Table, mut request: Request, mut model: Model) -> Result<Grouping> {
    request.options.route = model.options().route;
    request.check()?;
    let mut table = areas::locate(table, &request.selection, model.metric() == Metric::Geographic)?;
    let loads = limits::name_loads(&table, &mut request.options)?;
    let sources = saved::rule_sources(&table, &mut request, &model, true, loads)?;
    let stated = request.options.clone();
    if let Some(balance) = limits::balance_of(&mut request.options) {
        balance.connected |= model.options().method.is_connected();
    }
    links::attach(&mut table, &mut request)?;
    let mut features = Features::for_model(&table, &request, &sources, &model)?;
    features.links = table.links().map(|links| links::among(links, &features.placed));
    areas::link(&table, &mut request, &mut features)?;
    let naming = saved::follow(&table, &mut request, &mut features, &model, false)?;
    if let Method::Balance(stated) = stated.method
        && stated != Balance::default()
    {
        model.set_method(with_rules(model.options(), stated, &features))?;
    }
    let descriptions = Descriptions::read(&table, &request.selection, &features.placed)?;
    let explainer = Explainer { table: &table, features: &features, order: None, names: &naming.names };
    model.evaluate(&features.data()?, &naming.labels).map_err(|cause| explainer.explain(cause))?;
    let origin = Origin::Evaluation(Fit { model, labels: naming.labels, off_boundary: 0 });
    Ok(Grouping { table, features, descriptions, selection: request.selection, origin })
}

/// A model's rules and the `stated` ones. Where both give a limit, the tighter one holds.
fn with_rules(saved: &Options, stated: Balance, features: &Features) -> Balance {
    let mut rules = match &saved.method {
        Method::Balance(balance) => balance.clone(),
        Method::Bisect(bisect) => Balance {
            max_size: bisect.max_size.map(Into::into),
            max_radius: bisect.max_radius,
            ..Balance::default()
        },
        Method::KMeans => Balance::default(),
    };
    let least = |a: Option<f64>, b| a.into_iter().chain(b).reduce(f64::min);
    limits::tighten(&mut rules.min_size, stated.min_size, Side::Min, features.total_size());
    limits::tighten(&mut rules.max_size, stated.max_size, Side::Max, features.total_size());
    rules.loads.extend(stated.loads);
    limits::merge(&mut rules.loads, |load| features.total(load));
    Balance {
        tolerance: least(rules.tolerance, stated.tolerance),
        max_radius: least(rules.max_radius, stated.max_radius),
        max_moves: stated.max_moves.or(rules.max_moves).filter(|_| features.previous.is_some()),
        connected: saved.method.is_connected() || stated.connected,
        textbook: false,
        ..rules
    }
}
