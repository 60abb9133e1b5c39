//! Rows, their groups and the model behind them: what every kind of report starts from.

use std::collections::BTreeMap;

use kleave::{Cohesion, Column, Data, Error, Fit, Group, Method, Metric, Model, Rule};

use crate::traits::Traits;
use crate::{Cluster, GroupSummary, Move, Preparation, Summary};

/// Rows that have been given their groups.
///
/// `data` holds the placed rows as the engine saw them. The model's columns, if it has any, lead
/// back to the input's names and units.
#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    pub(crate) model: &'a Model,
    pub(crate) data: Data<'a>,
    pub(crate) labels: &'a [u32],
    pub(crate) preparation: Preparation,
    pub(crate) groups: Vec<Group>,
    pub(crate) sse: f64,
    pub(crate) off_boundary: u64,
    /// Whether these rows are newcomers to the model, to whom its limits need not apply.
    pub(crate) assigned: bool,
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
        let (groups, sse, off_boundary) = (model.groups().to_vec(), model.sse(), *off_boundary);
        Ok(Self { model, data, labels, preparation, groups, sse, off_boundary, assigned: false })
    }

    /// New rows that were placed in a model's groups.
    pub fn of_assignment(
        model: &'a Model,
        data: Data<'a>,
        labels: &'a [u32],
        preparation: Preparation,
    ) -> Result<Self, Error> {
        let (mut groups, sse) = model.measure(&data, labels)?;
        groups.iter_mut().for_each(|group| (group.min, group.max) = (None, None));
        let by_boundary = model.predict(&data, Rule::Boundary)?;
        let off_boundary = by_boundary.iter().zip(labels).filter(|(a, b)| a != b).count() as u64;
        Ok(Self { model, data, labels, preparation, groups, sse, off_boundary, assigned: true })
    }

    /// The figures of the groups. It prints as a short text, and has a JSON form.
    pub fn summary(&self) -> Summary {
        let centres = self.model.centres();
        let groups = self.groups.iter().zip(centres.chunks_exact(self.model.dims())).enumerate();
        let moves = self.moves();
        let cohesion =
            self.data.links().and_then(|_| Cohesion::measure(&self.data, self.labels, self.model.k()).ok());
        let split_above = match &self.model.options().method {
            Method::Bisect(bisect) if !self.assigned => bisect.max_size,
            _ => None,
        };
        Summary {
            method: if self.assigned { "assign" } else { self.model.options().method.name() },
            rows: self.data.rows() as u64 + self.preparation.unplaced,
            off_boundary: self.off_boundary,
            columns: self.columns(),
            metric: self.model.metric(),
            preparation: self.preparation.clone(),
            k: self.model.k(),
            converged: self.model.converged(),
            iterations: self.model.iterations(),
            sse: self.sse,
            moved: moves.as_ref().map(|moves| moves.iter().map(|step| step.rows).sum()),
            new_rows: self.data.previous().map(|groups| groups.iter().filter(|g| g.is_none()).count() as u64),
            moves,
            links: cohesion.as_ref().map(|cohesion| cohesion.links),
            cut_links: cohesion.as_ref().map(|cohesion| cohesion.cut_links),
            groups: groups
                .map(|(index, (group, centre))| GroupSummary {
                    cluster: self.cluster(index),
                    size: group.size,
                    weight: group.weight,
                    center: centre.iter().enumerate().map(|(column, &x)| self.unscale(column, x)).collect(),
                    radius: group.radius.unwrap_or(0.0),
                    min_size: group.min,
                    max_size: group.max.or(split_above),
                    pieces: cohesion.as_ref().map(|cohesion| cohesion.pieces[index]),
                    border_nodes: cohesion.as_ref().map(|cohesion| cohesion.border_nodes[index]),
                })
                .collect(),
            weighted: self.data.weights().is_some(),
            headings: self.headings(),
            traits: (self.model.metric() == Metric::Euclidean).then(|| Traits::of(self)),
        }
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

    /// The earlier group of a row that is no longer in it.
    pub(crate) fn left(&self, row: usize) -> Option<usize> {
        self.data.previous()?[row].filter(|&from| from != self.labels[row]).map(|from| from as usize)
    }

    /// The rows that changed group, most first.
    fn moves(&self) -> Option<Vec<Move>> {
        let mut counts = BTreeMap::new();
        for row in 0..self.data.previous()?.len() {
            if let Some(from) = self.left(row) {
                *counts.entry((from, self.labels[row] as usize)).or_insert(0) += 1;
            }
        }
        let describe = |((from, to), rows)| Move { from: self.cluster(from), to: self.cluster(to), rows };
        let mut moves: Vec<_> = counts.into_iter().map(describe).collect();
        moves.sort_by_key(|step| std::cmp::Reverse(step.rows));
        Some(moves)
    }
}
