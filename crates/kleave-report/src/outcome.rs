//! Rows, their groups and the model behind them: what every kind of report starts from.

use std::sync::OnceLock;

use geo_types::MultiPolygon;
use kleave::{Cohesion, Column, Data, Error, Fit, Method, Metric, Model, Rule};

use crate::traits::Traits;
use crate::{Cluster, Preparation, Shown, Summary, Tiles};

/// Rows that have been given their groups.
///
/// `data` holds the placed rows as the engine saw them. The model's columns, if it has any, lead
/// back to the input's names and units.
#[derive(Clone)]
pub struct Outcome<'a> {
    pub(crate) model: &'a Model,
    pub(crate) data: Data<'a>,
    pub(crate) labels: &'a [u32],
    pub(crate) preparation: Preparation,
    pub(crate) sse: f64,
    pub(crate) off_boundary: u64,
    /// Whether these rows are newcomers to the model, to whom its limits need not apply.
    pub(crate) assigned: bool,
    /// Whether the model's groups count them already, beside its earlier rows.
    pub(crate) inserted: bool,
    #[expect(dead_code, reason = "no centre is a row yet")]
    pub(crate) ids: Option<&'a (dyn Fn(usize) -> String + Sync)>,
    pub(crate) shown: &'a [Shown],
    pub(crate) areas: Option<Vec<&'a MultiPolygon>>,
    pub(crate) tiles: Option<Tiles>,
    pub(crate) points: OnceLock<Vec<f64>>,
}

impl<'a> Outcome<'a> {
    /// A fit and the rows that it was made from.
    pub fn of_fit(fit: &'a Fit, data: Data<'a>, preparation: Preparation) -> Result<Self, Error> {
        let Fit { model, labels, off_boundary } = fit;
        if labels.len() != data.rows() {
            return Err(Error::Length { what: "the labels", found: labels.len(), expected: data.rows() });
        }
        if data.dims() != model.dims() {
            return Err(Error::Columns { found: data.dims(), expected: model.dims() });
        }
        Ok(Self {
            sse: model.sse(),
            off_boundary: *off_boundary,
            ..Self::new(model, data, labels, preparation)
        })
    }

    /// New rows that were placed in a model's groups.
    pub fn of_assignment(
        model: &'a Model,
        data: Data<'a>,
        labels: &'a [u32],
        preparation: Preparation,
    ) -> Result<Self, Error> {
        let (_, sse) = model.measure(&data, labels)?;
        let by_boundary = model.predict(&data, Rule::Boundary)?;
        let off_boundary = by_boundary.iter().zip(labels).filter(|(a, b)| a != b).count() as u64;
        Ok(Self { sse, off_boundary, assigned: true, ..Self::new(model, data, labels, preparation) })
    }

    fn new(model: &'a Model, data: Data<'a>, labels: &'a [u32], preparation: Preparation) -> Self {
        Self {
            model,
            data,
            labels,
            preparation,
            sse: 0.0,
            off_boundary: 0,
            assigned: false,
            inserted: false,
            ids: None,
            shown: &[],
            areas: None,
            tiles: None,
            points: OnceLock::new(),
        }
    }

    /// Says that the model has taken these rows in, so that its limits are checked on all that it holds.
    pub fn as_insertion(self) -> Self {
        Self { inserted: true, ..self }
    }

    /// Gives each row of the data the identifier by which the summary names it.
    pub fn with_ids(self, ids: &'a (dyn Fn(usize) -> String + Sync)) -> Self {
        Self { ids: Some(ids), ..self }
    }

    /// Adds columns to sum up for each group.
    pub fn with_shown(self, shown: &'a [Shown]) -> Result<Self, Error> {
        shown.iter().try_for_each(|column| self.expect_one_a_row("a column to show", column.values.len()))?;
        Ok(Self { shown, ..self })
    }

    /// Gives each row its own area, in degrees east and north or in the two columns of a plane.
    pub fn with_areas(self, areas: Vec<&'a MultiPolygon>) -> Result<Self, Error> {
        self.expect_one_a_row("the areas", areas.len())?;
        Ok(Self { areas: Some(areas), ..self })
    }

    /// Puts a street map behind the page's map. The page then makes requests to that host.
    pub fn with_tiles(self, tiles: Tiles) -> Self {
        Self { tiles: Some(tiles), ..self }
    }

    fn expect_one_a_row(&self, what: &'static str, found: usize) -> Result<(), Error> {
        let expected = self.data.rows();
        if found == expected { Ok(()) } else { Err(Error::Length { what, found, expected }) }
    }

    /// The figures of the groups. It prints as a short text, and has a JSON form.
    pub fn summary(&self) -> Summary {
        let (model, k) = (self.model, self.model.k());
        let cohesion = self.data.links().and_then(|_| Cohesion::measure(&self.data, self.labels, k).ok());
        let split_above = match &model.options().method {
            Method::Bisect(bisect) => bisect.max_size,
            _ => None,
        };
        let traits = (model.metric() == Metric::Euclidean).then(|| Traits::of(self));
        let mut groups = self.measure(self.labels, model.working_centres());
        let centres = model.working_centres().chunks_exact(model.working_centres().len() / k);
        for ((group, planned), centre) in groups.iter_mut().zip(model.groups()).zip(centres) {
            (group.min_size, group.max_size) = (planned.min, planned.max.or(split_above));
            group.gaps = traits.as_ref().map(|traits| traits.gaps(centre, k == 1)).unwrap_or_default();
        }
        self.show(self.labels, &mut groups);
        let (rules, violations) = self.check(&groups);
        let (moves, dissolved) = self.compare(&mut groups).unzip();
        let weight: f64 = groups.iter().map(|group| group.weight).sum();
        Summary {
            method: if self.assigned { "assign" } else { model.options().method.name() },
            rows: self.data.rows() as u64 + self.preparation.unplaced,
            left_out: self.data.rows() as u64 - groups.iter().map(|group| group.size).sum::<u64>(),
            off_boundary: self.off_boundary,
            columns: self.columns(),
            metric: model.metric(),
            preparation: self.preparation.clone(),
            k,
            converged: model.converged(),
            iterations: model.iterations(),
            sse: self.sse,
            cost: self.sse,
            mean_distance: groups.iter().map(|group| group.mean_distance * group.weight).sum::<f64>()
                / weight.max(f64::MIN_POSITIVE),
            rules,
            violations,
            moved: moves.as_ref().map(|moves| moves.iter().map(|step| step.rows).sum()),
            new_rows: self.data.previous().map(|groups| groups.iter().filter(|g| g.is_none()).count() as u64),
            moves,
            links: cohesion.as_ref().map(|cohesion| cohesion.links),
            cut_links: cohesion.as_ref().map(|cohesion| cohesion.cut_links),
            groups,
            dissolved: dissolved.unwrap_or_default(),
            weighted: self.data.weights().is_some(),
            headings: self.headings(),
            traits,
        }
    }

    /// A row's group, unless it was left out.
    pub(crate) fn group(&self, row: usize) -> Option<usize> {
        Some(self.labels[row] as usize).filter(|&group| group < self.model.k())
    }

    /// Whether the rows are the nodes of a network that says nothing of where they lie.
    pub(crate) fn has_no_positions(&self) -> bool {
        let data = &self.data;
        let is_constant =
            |column: usize| (1..data.rows()).all(|row| data.get(row, column) == data.get(0, column));
        data.links().is_some() && (0..data.dims()).all(is_constant)
    }

    /// A value of the fit in the input's units.
    pub(crate) fn unscale(&self, column: usize, value: f64) -> f64 {
        self.model.columns().map_or(value, |columns| columns[column].invert(value))
    }

    fn columns(&self) -> Vec<String> {
        match (self.model.columns(), self.model.metric()) {
            (Some(columns), _) => columns.iter().map(|column| column.name.clone()).collect(),
            (None, Metric::Geographic) => vec!["latitude".into(), "longitude".into()],
            (None, _) => (0..self.model.dims()).map(|column| format!("x{column}")).collect(),
        }
    }

    /// A bare position would read as one more figure.
    fn headings(&self) -> Vec<String> {
        let Some(columns) = self.model.columns() else { return self.columns() };
        let heading = |(index, column): (usize, &Column)| match self.model.metric() {
            _ if column.named => column.name.clone(),
            Metric::Geographic => ["latitude", "longitude"][index].into(),
            _ => format!("column {}", column.name),
        };
        columns.iter().enumerate().map(heading).collect()
    }

    /// What a present or earlier group is called.
    pub(crate) fn cluster(&self, group: usize) -> Cluster {
        let name = match group.checked_sub(self.model.k()) {
            None => self.model.names().map(|names| &names[group]),
            Some(beyond) => self.preparation.dissolved.get(beyond),
        };
        name.map_or(Cluster::Number(group + 1), |name| Cluster::Name(name.clone()))
    }
}
