//! Asks the engine for the figures of any grouping of the rows, and puts them in the input's terms.

use kleave::{Data, Error, Evaluation, Init, Method, Model, NO_GROUP, Options, Route};

use crate::group::{ByName, Limits};
use crate::{GroupSummary, Outcome};

/// The groups that the rows were in before.
#[derive(Clone)]
pub(crate) struct Earlier {
    labels: Vec<u32>,
    /// The groups that remain, if their centres are fixed.
    fixed: Option<Evaluation>,
    /// All of them about their own best centres, unless none needs that.
    free: Option<(Model, Evaluation)>,
}

pub(crate) fn has_fixed_centres(model: &Model) -> bool {
    matches!(&model.options().method, Method::Balance(balance) if balance.fixed_centres)
}

/// The model of the `k` groups that `labels` make, with the best centres by another model's measure.
fn adopt(like: &Model, data: &Data, labels: &[u32], k: usize) -> Result<Model, Error> {
    let plain = Options::kmeans(k);
    // Costs to fixed centres say nothing of any other centre.
    let route = if has_fixed_centres(like) && like.options().route == Route::Costs {
        Route::Straight
    } else {
        like.options().route
    };
    let options = Options {
        method: plain.method,
        k: plain.k,
        init: Init::Auto,
        route,
        max_iter: plain.max_iter,
        ..like.options().clone()
    };
    Ok(options.check()?.adopt(data, labels)?.model)
}

impl Earlier {
    pub fn of(model: &Model, data: &Data) -> Result<Option<Self>, Error> {
        let Some(previous) = data.previous() else { return Ok(None) };
        let labels: Vec<_> = previous.iter().map(|group| group.unwrap_or(NO_GROUP)).collect();
        let all = previous.iter().flatten().map(|&group| group as usize + 1).fold(model.k(), usize::max);
        let is_fixed = has_fixed_centres(model);
        let kept = || labels.iter().map(|&label| if (label as usize) < model.k() { label } else { NO_GROUP });
        let fixed = is_fixed.then(|| model.evaluate(data, &kept().collect::<Vec<_>>())).transpose()?;
        let measure = || {
            adopt(model, data, &labels, all)
                .and_then(|free| Ok((free.clone(), free.evaluate(data, &labels)?)))
        };
        let free = (!is_fixed || all > model.k()).then(measure).transpose()?;
        Ok(Some(Self { labels, fixed, free }))
    }
}

impl Outcome<'_> {
    /// The groups of an evaluation about these centres, which are in the units of the data.
    pub(crate) fn describe(&self, found: &Evaluation, centres: &[f64]) -> Vec<GroupSummary> {
        // The rows have a column of their own.
        let loads = || found.loads.iter().filter(|load| load.name != kleave::LoadLimit::ROWS);
        let groups = found.groups.iter().zip(centres.chunks_exact(self.model.dims())).enumerate();
        let describe = |(index, (group, centre)): (usize, (&kleave::Group, &[f64]))| GroupSummary {
            cluster: self.cluster(index),
            size: group.size,
            weight: group.weight,
            center: centre.iter().enumerate().map(|(column, &x)| self.unscale(column, x)).collect(),
            center_id: None,
            radius: group.radius.unwrap_or(0.0),
            mean_distance: found.mean_distances[index],
            min_size: group.min,
            max_size: group.max,
            pieces: found.cohesion.as_ref().map(|cohesion| cohesion.pieces[index]),
            border_nodes: found.cohesion.as_ref().map(|cohesion| cohesion.border_nodes[index]),
            totals: ByName(loads().map(|load| (load.name.clone(), load.totals[index])).collect()),
            means: ByName::default(),
            shares: ByName::default(),
            change: None,
            load_limits: loads().map(|load| Limits { min: load.min[index], max: load.max[index] }).collect(),
            gaps: Vec::new(),
        };
        groups.map(describe).collect()
    }

    /// The earlier groups on today's rows, the dissolved ones last.
    pub(crate) fn earlier_groups(&self) -> Option<Vec<GroupSummary>> {
        let Earlier { labels, fixed, free } = self.earlier.as_ref()?;
        let mut groups: Vec<_> =
            fixed.iter().flat_map(|found| self.describe(found, &self.model.centres())).collect();
        let others = free.iter().flat_map(|(model, found)| self.describe(found, &model.centres()));
        groups.extend(others.skip(groups.len()));
        self.show(labels, &mut groups);
        Some(groups)
    }

    /// Adds the figures of the columns that are shown.
    pub(crate) fn show(&self, labels: &[u32], groups: &mut [GroupSummary]) {
        for column in self.shown {
            let tallies = column.tally(labels, groups.len());
            groups.iter_mut().zip(tallies).for_each(|(group, tally)| group.show(column, &tally));
        }
    }
}
