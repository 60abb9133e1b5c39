//! Rows, their groups and the model behind them: what every kind of report starts from.

use geo_types::MultiPolygon;
use kleave::{Column, Data, Error, Evaluation, Fit, LoadTotals, Metric, Model, Objective, Rule};

use crate::measure::Earlier;
use crate::traits::Traits;
use crate::{Cluster, Preparation, Shown, Summary, Tiles};

/// How rows came by their groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Fit,
    /// They are newcomers to the model, whom its limits did not bind.
    Assignment,
    /// They are newcomers that the model's groups now count, beside its earlier rows.
    Insertion,
    /// They had them already.
    Evaluation,
}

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
    pub(crate) origin: Origin,
    pub(crate) found: Evaluation,
    pub(crate) earlier: Option<Earlier>,
    /// For newcomers, the totals that are held to the plan's limits.
    pub(crate) held: Vec<LoadTotals>,
    pub(crate) off_boundary: u64,
    pub(crate) ids: Option<&'a (dyn Fn(usize) -> String + Sync)>,
    pub(crate) shown: &'a [Shown],
    pub(crate) areas: Option<Vec<&'a MultiPolygon>>,
    pub(crate) tiles: Option<Tiles>,
}

impl<'a> Outcome<'a> {
    /// A fit and the rows that it was made from.
    pub fn of_fit(fit: &'a Fit, data: Data<'a>, preparation: Preparation) -> Result<Self, Error> {
        Ok(Self {
            off_boundary: fit.off_boundary,
            ..Self::new(Origin::Fit, &fit.model, data, &fit.labels, preparation)?
        })
    }

    /// New rows that were placed in a model's groups.
    pub fn of_assignment(
        model: &'a Model,
        data: Data<'a>,
        labels: &'a [u32],
        preparation: Preparation,
    ) -> Result<Self, Error> {
        let mut outcome = Self::new(Origin::Assignment, model, data, labels, preparation)?.count_strays()?;
        outcome.hold_to_plan();
        Ok(outcome)
    }

    /// Groups that the rows had already, judged by a model's centres and rules.
    pub fn of_evaluation(
        model: &'a Model,
        data: Data<'a>,
        labels: &'a [u32],
        preparation: Preparation,
    ) -> Result<Self, Error> {
        Self::new(Origin::Evaluation, model, data, labels, preparation)?.count_strays()
    }

    fn new(
        origin: Origin,
        model: &'a Model,
        data: Data<'a>,
        labels: &'a [u32],
        preparation: Preparation,
    ) -> Result<Self, Error> {
        Ok(Self {
            found: model.evaluate(&data, labels)?,
            earlier: Earlier::of(model, &data)?,
            held: Vec::new(),
            model,
            data,
            labels,
            preparation,
            origin,
            off_boundary: 0,
            ids: None,
            shown: &[],
            areas: None,
            tiles: None,
        })
    }

    fn count_strays(self) -> Result<Self, Error> {
        let by_boundary = self.model.predict(&self.data, Rule::Boundary)?;
        let is_stray =
            |row: &usize| self.group(*row).is_some_and(|group| group != by_boundary[*row] as usize);
        Ok(Self { off_boundary: (0..by_boundary.len()).filter(is_stray).count() as u64, ..self })
    }

    /// Says that the model has taken these newcomers in, so that its limits are checked on all that it holds.
    pub fn as_insertion(mut self) -> Self {
        self.origin = Origin::Insertion;
        self.hold_to_plan();
        self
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
        let (model, found, k) = (self.model, &self.found, self.model.k());
        let (traits, centres) = (Traits::of(self), model.centres());
        let mut groups = self.describe(found, &centres);
        for (group, centre) in groups.iter_mut().zip(centres.chunks_exact(model.dims())) {
            group.gaps = traits.as_ref().map(|traits| traits.gaps(centre, k == 1)).unwrap_or_default();
        }
        groups.iter_mut().zip(self.centre_ids()).for_each(|(group, id)| group.center_id = Some(id));
        self.show(self.labels, &mut groups);
        let (moves, dissolved) = self.compare(&mut groups).unzip();
        let cohesion = &found.cohesion;
        Summary {
            method: match self.origin {
                Origin::Fit => model.options().method.name(),
                Origin::Assignment | Origin::Insertion => "assign",
                Origin::Evaluation => "evaluate",
            },
            rows: self.data.rows() as u64 + self.preparation.unplaced,
            left_out: found.left_out,
            off_boundary: self.off_boundary,
            columns: self.columns(),
            metric: model.metric(),
            preparation: self.preparation.clone(),
            k,
            converged: model.converged(),
            iterations: model.iterations(),
            sse: found.sse,
            cost: found.cost,
            mean_distance: found.mean_distance,
            rules: self.rules(),
            violations: self.violations(),
            moved: moves.as_ref().map(|moves| moves.iter().map(|step| step.rows).sum()),
            new_rows: self.data.previous().map(|groups| groups.iter().filter(|g| g.is_none()).count() as u64),
            moves,
            links: cohesion.as_ref().map(|cohesion| cohesion.links),
            cut_links: cohesion.as_ref().map(|cohesion| cohesion.cut_links),
            groups,
            dissolved: dissolved.unwrap_or_default(),
            weighted: self.data.weights().is_some(),
            headings: if self.has_no_positions() { Vec::new() } else { self.headings() },
            route: self.route(),
            unit: self.unit(),
            sums_distances: model.options().summed() == Objective::Distance,
            traits,
        }
    }

    /// A row's identifier, or its number from 1.
    pub(crate) fn id(&self, row: usize) -> String {
        self.ids.map_or_else(|| (row + 1).to_string(), |id| id(row))
    }

    /// A row's group, unless it was left out.
    pub(crate) fn group(&self, row: usize) -> Option<usize> {
        Some(self.labels[row] as usize).filter(|&group| group < self.model.k())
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
